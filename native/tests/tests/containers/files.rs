//! Writes containers. Arrow and Parquet come from their crates' writers, and MDS from its description.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, DictionaryArray, FixedSizeListArray, LargeListArray, ListArray, RecordBatch, StringViewArray,
    types::{ArrowPrimitiveType, Int8Type, Int32Type, Int64Type, UInt16Type},
};
use arrow_ipc::{
    CompressionType,
    writer::{FileWriter, IpcWriteOptions, StreamWriter},
};
use parquet::{
    basic::Compression,
    data_type,
    file::{
        properties::{EnabledStatistics, WriterProperties, WriterVersion},
        writer::SerializedFileWriter,
    },
    schema::parser::parse_message_type,
};
use serde_json::{Value, json};

use base::model::Dtype;

pub type IdRows = [Vec<u32>];
/// Rows and ids that may be null.
pub type Sparse = Vec<Option<Vec<Option<u32>>>>;

pub fn sparse(rows: &IdRows) -> Sparse {
    rows.iter().map(|row| Some(row.iter().copied().map(Some).collect())).collect()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

/// A shard with the column `tokens`, and with `labelled` a string before it.
pub struct Mds {
    pub encoding: &'static str,
    pub dtype: Dtype,
    pub labelled: bool,
}

pub const FOUNDRY: Mds = Mds { encoding: "ndarray:int32", dtype: Dtype::Int32, labelled: false };

impl Mds {
    pub fn settings(&self) -> Value {
        let own = usize::from(!self.labelled);
        json!({
            "column_encodings": &["str", self.encoding][own..],
            "column_names": &["id", "tokens"][own..],
            "column_sizes": &[(); 2][own..],
        })
    }

    fn sample(&self, row: &[u32]) -> Vec<u8> {
        let length = (row.len() as u32).to_le_bytes();
        let size = [1 << 8, 1 << 16].iter().filter(|&&limit| row.len() >= limit).count();
        let shape = [&[4 + size as u8], &length[..1 << size]].concat();
        let mut value = match self.encoding {
            "bytes" => vec![],
            "ndarray" => [&[self.dtype.bits() as u8][..], &shape].concat(),
            _ => shape,
        };
        value.extend(row.iter().flat_map(|&id| u64::from(id).to_le_bytes().into_iter().take(self.dtype.width())));
        let label = format!("row of {}", row.len()).into_bytes();
        let values = &[label, value][usize::from(!self.labelled)..];
        values.iter().flat_map(|value| (value.len() as u32).to_le_bytes()).chain(values.concat()).collect()
    }

    pub fn shard(&self, rows: &IdRows) -> Vec<u8> {
        let (settings, samples) = (self.settings().to_string(), rows.iter().map(|row| self.sample(row)));
        let (mut words, mut data) = (vec![rows.len(), 8 + 4 * rows.len() + settings.len()], Vec::new());
        for sample in samples {
            data.extend(sample);
            words.push(words[1] + data.len());
        }
        words.into_iter().flat_map(|word| (word as u32).to_le_bytes()).chain(settings.bytes()).chain(data).collect()
    }
}

pub fn typed<T: ArrowPrimitiveType<Native: TryFrom<u32>>>(rows: &Sparse) -> Vec<Option<Vec<Option<T::Native>>>> {
    let ids = |row: &Vec<Option<u32>>| row.iter().map(|id| id.and_then(|id| id.try_into().ok())).collect();
    rows.iter().map(|row| row.as_ref().map(ids)).collect()
}

pub fn list(rows: &Sparse) -> ArrayRef {
    Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(typed::<Int32Type>(rows)))
}

fn large_list(rows: &Sparse) -> ArrayRef {
    Arc::new(LargeListArray::from_iter_primitive::<Int64Type, _, _>(typed::<Int64Type>(rows)))
}

pub fn fixed_list(rows: &Sparse) -> ArrayRef {
    let length = rows[0].as_ref().unwrap().len() as i32;
    Arc::new(FixedSizeListArray::from_iter_primitive::<UInt16Type, _, _>(typed::<UInt16Type>(rows), length))
}

#[derive(Clone, Copy)]
pub struct Arrow {
    pub is_file: bool,
    pub compression: Option<CompressionType>,
    pub batch_rows: usize,
}

pub const DATASETS: Arrow = Arrow { is_file: false, compression: None, batch_rows: 1000 };

impl Arrow {
    pub fn of_columns(self, columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
        let table = RecordBatch::try_from_iter(columns).unwrap();
        let options = IpcWriteOptions::try_new(8, false, arrow_ipc::MetadataVersion::V5).unwrap();
        let (options, rows) = (options.try_with_compression(self.compression).unwrap(), table.num_rows());
        let batches = (0..rows).step_by(self.batch_rows).map(|at| table.slice(at, self.batch_rows.min(rows - at)));
        if self.is_file {
            let mut writer = FileWriter::try_new_with_options(vec![], &table.schema(), options).unwrap();
            batches.for_each(|batch| writer.write(&batch).unwrap());
            return writer.into_inner().unwrap();
        }
        let mut writer = StreamWriter::try_new_with_options(vec![], &table.schema(), options).unwrap();
        batches.for_each(|batch| writer.write(&batch).unwrap());
        writer.into_inner().unwrap()
    }

    pub fn shard(self, rows: &IdRows) -> Vec<u8> {
        self.of_columns(vec![("input_ids", list(&sparse(rows)))])
    }

    /// The columns before the ids are those whose buffers are the hardest to count.
    fn behind_other_columns(self, ids: ArrayRef) -> Vec<u8> {
        let texts = (0..ids.len()).map(|_| "too long to lie in its view");
        let sources: DictionaryArray<Int8Type> = texts.clone().collect();
        let texts = StringViewArray::from_iter_values(texts);
        self.of_columns(vec![("text", Arc::new(texts)), ("source", Arc::new(sources)), ("input_ids", ids)])
    }
}

pub struct Parquet {
    /// The physical type of an id, and its annotation.
    pub element: (&'static str, &'static str),
    pub properties: WriterProperties,
    pub group_rows: usize,
}

impl Default for Parquet {
    fn default() -> Self {
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        Self { element: ("int32", ""), properties, group_rows: 1000 }
    }
}

impl Parquet {
    /// The footer gives no way to count the ids.
    pub fn without_statistics() -> Self {
        let properties = WriterProperties::builder()
            .set_writer_version(WriterVersion::PARQUET_2_0)
            .set_dictionary_enabled(false)
            .set_compression(Compression::ZSTD(Default::default()))
            .set_statistics_enabled(EnabledStatistics::None);
        Self { element: ("int64", ""), properties: properties.build(), group_rows: 1000 }
    }

    pub fn of_columns(&self, columns: &[(&str, &Sparse)]) -> Vec<u8> {
        let (physical, annotation) = self.element;
        let field = |(name, _): &(&str, _)| {
            format!(
                "optional group {name} (LIST) {{ repeated group list {{ optional {physical} element {annotation}; }} }}"
            )
        };
        let schema = parse_message_type(&format!("message m {{ {} }}", columns.iter().map(field).collect::<String>()));
        let mut file =
            SerializedFileWriter::new(vec![], schema.unwrap().into(), self.properties.clone().into()).unwrap();
        for first in (0..columns[0].1.len()).step_by(self.group_rows) {
            let mut group = file.next_row_group().unwrap();
            for (_, rows) in columns {
                let (ids, definitions, repetitions) = levels(&rows[first..rows.len().min(first + self.group_rows)]);
                let (mut column, levels) =
                    (group.next_column().unwrap().unwrap(), (Some(&definitions[..]), Some(&repetitions[..])));
                if physical == "int32" {
                    let ids: Vec<_> = ids.iter().map(|&id| id as i32).collect();
                    column.typed::<data_type::Int32Type>().write_batch(&ids, levels.0, levels.1).unwrap();
                } else {
                    column.typed::<data_type::Int64Type>().write_batch(&ids, levels.0, levels.1).unwrap();
                }
                column.close().unwrap();
            }
            group.close().unwrap();
        }
        file.into_inner().unwrap()
    }

    pub fn shard(&self, rows: &IdRows) -> Vec<u8> {
        self.of_columns(&[("input_ids", &sparse(rows))])
    }
}

fn levels(rows: &[Option<Vec<Option<u32>>>]) -> (Vec<i64>, Vec<i16>, Vec<i16>) {
    let (mut definitions, mut repetitions) = (Vec::new(), Vec::new());
    for row in rows {
        match row.as_deref() {
            None => definitions.push(0),
            Some([]) => definitions.push(1),
            Some(ids) => definitions.extend(ids.iter().map(|id| 2 + i16::from(id.is_some()))),
        }
        repetitions.push(0);
        repetitions.resize(definitions.len(), 1);
    }
    (rows.iter().flatten().flatten().flatten().map(|&id| id.into()).collect(), definitions, repetitions)
}

/// The same rows in each kind of file, by name. A batch or a row group has `group_rows`.
pub fn every_kind(rows: &IdRows, group_rows: usize) -> Vec<(&'static str, Dtype, Vec<u8>)> {
    let bytes = Mds { encoding: "bytes", dtype: Dtype::Int64, labelled: false };
    let labelled = Mds { encoding: "ndarray", dtype: Dtype::Uint16, labelled: true };
    let arrow = |is_file, compression| Arrow { is_file, compression, batch_rows: group_rows };
    let (lz4, zstandard) = (Some(CompressionType::LZ4_FRAME), Some(CompressionType::ZSTD));
    let narrow = Parquet { element: ("int32", "(UINT_16)"), group_rows, ..Parquet::default() };
    vec![
        ("foundry.mds", Dtype::Int32, FOUNDRY.shard(rows)),
        ("bytes.mds", Dtype::Int64, bytes.shard(rows)),
        ("labelled.mds.zstd", Dtype::Uint16, zstd(&labelled.shard(rows))),
        ("stream.arrow", Dtype::Int32, arrow(false, None).shard(rows)),
        ("lz4.arrow", Dtype::Int32, arrow(true, lz4).shard(rows)),
        ("wide.arrow", Dtype::Int64, arrow(false, zstandard).behind_other_columns(large_list(&sparse(rows)))),
        ("narrow.parquet", Dtype::Uint16, narrow.shard(rows)),
        ("uncounted.parquet", Dtype::Int64, Parquet { group_rows, ..Parquet::without_statistics() }.shard(rows)),
    ]
}
