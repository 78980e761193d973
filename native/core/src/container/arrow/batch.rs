//! One record batch's column of ids. The crate's reader would copy a whole batch, which may be a whole file, so its
//! buffers are found here and read in parts.

use std::{ops::Range, sync::Arc};

use arrow_ipc::{CompressionType, MetadataVersion, RecordBatch};
use arrow_schema::Fields;

use super::schema::{Lists, Place, integer_lists};
use crate::{
    container::{
        FileBytes,
        fault::{Fault, Outcome, unsigned},
        stored::{Codec, Stored},
        survey::{COMPRESSED_PART_BYTES, Decoded, Nulls, PIECE_TOKENS, Survey},
    },
    wording::exact,
};

/// A compressed buffer starts with its decompressed length, or with this when it was left as it is.
const NOT_COMPRESSED: i64 = -1;
/// zstd's, which is higher than LZ4's.
const MOST_RATIO: u64 = 1 << 15;

pub struct Batch<'a> {
    pub file: FileBytes<'a>,
    pub fields: &'a Fields,
    pub header: RecordBatch<'a>,
    pub version: MetadataVersion,
    pub body: Range<u64>,
    pub number: u64,
}

/// Rows' bounds among a batch's values.
enum Bounds {
    Offsets(Stored, u64),
    Fixed(u64),
}

impl Bounds {
    /// Where each of these rows starts. The row after the last is the end.
    fn read(&self, file: FileBytes, rows: Range<u64>) -> Outcome<Vec<u64>> {
        let (stored, width) = match self {
            Self::Fixed(length) => return Ok(rows.map(|row| row * length).collect()),
            Self::Offsets(stored, width) => (stored, width),
        };
        let bytes = stored.read(file, rows.start * width, (rows.end - rows.start) * width)?;
        match width {
            4 => bytes.as_chunks().0.iter().map(|&it| unsigned(i32::from_le_bytes(it))).collect(),
            _ => bytes.as_chunks().0.iter().map(|&it| unsigned(i64::from_le_bytes(it))).collect(),
        }
    }
}

impl Batch<'_> {
    /// A node's length and its count of nulls.
    fn node(&self, index: usize) -> Outcome<(u64, u64)> {
        let node = self.header.nodes().filter(|nodes| index < nodes.len()).ok_or("it lacks a column")?.get(index);
        Ok((unsigned(node.length())?, unsigned(node.null_count())?))
    }

    /// A buffer, which must hold at least so many items.
    fn buffer(&self, index: usize, items: u64, width: u64) -> Outcome<Stored> {
        let buffer = self.header.buffers().filter(|all| index < all.len()).ok_or("it lacks a buffer")?.get(index);
        let (start, mut bytes) =
            (self.body.start.saturating_add(unsigned(buffer.offset())?), unsigned(buffer.length())?);
        let mut stored = Stored { range: start..start.saturating_add(bytes), codec: None };
        if stored.range.end > self.body.end {
            return Err("a buffer lies outside it".into());
        }
        if let Some(compression) = self.header.compression().filter(|_| bytes >= 8) {
            let claimed = i64::from_le_bytes(*self.file.read(start, 8)?.first_chunk().expect("eight bytes were read"));
            (stored.range.start, bytes) = (start + 8, bytes - 8);
            if claimed != NOT_COMPRESSED {
                bytes = unsigned(claimed)?.min(bytes.saturating_mul(MOST_RATIO));
                stored.codec = Some(match compression.codec() {
                    CompressionType::LZ4_FRAME => Codec::Lz4,
                    CompressionType::ZSTD => Codec::Zstd,
                    _ => return Err("its compression is of no known kind".into()),
                });
            }
        }
        if items.saturating_mul(width) > bytes {
            Err("a buffer is too short for its values".into())
        } else {
            Ok(stored)
        }
    }

    fn place(&self, column: usize) -> Outcome<Place> {
        let place = Place::of(self.fields, column, self.version);
        let mut added = self.header.variadicBufferCounts().into_iter().flatten().take(place.views);
        let buffer = added.try_fold(place.buffer, |sum, count| sum.checked_add(u32::try_from(count).ok()? as usize));
        Ok(Place { buffer: buffer.ok_or("it counts its buffers wrongly")?, ..place })
    }

    /// The first clear bit of a validity bitmap, among some items.
    fn first_null(&self, buffer: usize, items: Range<u64>) -> Outcome<Option<u64>> {
        let bytes = items.end.div_ceil(8);
        let bits = self.buffer(buffer, bytes, 1)?.read(self.file, 0, bytes)?;
        Ok(items.into_iter().find(|item| bits[(item / 8) as usize] >> (item % 8) & 1 == 0))
    }

    pub fn survey(&self, survey: &mut Survey) -> Outcome<()> {
        self.survey_rows(survey).map_err(|fault| match fault {
            Fault::Cut => "a buffer holds less than it claims".into(),
            fault => fault,
        })
    }

    fn survey_rows(&self, survey: &mut Survey) -> Outcome<()> {
        let (lists, dtype) = integer_lists(self.fields[survey.chosen].data_type()).expect("it holds integers");
        let (place, width) = (self.place(survey.chosen)?, dtype.width() as u64);
        let ((rows, null_rows), (slots, null_ids)) = (self.node(place.node)?, self.node(place.node + 1)?);
        if rows != unsigned(self.header.length())? {
            return Err("the column has not as many rows as the batch".into());
        }
        if rows == 0 {
            return Ok(());
        }
        let (bounds, child) = match lists {
            Lists::Fixed(length) if rows.saturating_mul(length) > slots => return Err("its rows lack values".into()),
            Lists::Fixed(length) => (Bounds::Fixed(length), place.buffer + 1),
            Lists::Offsets(width) => {
                (Bounds::Offsets(self.buffer(place.buffer + 1, rows + 1, width)?, width), place.buffer + 2)
            }
        };
        let values = self.buffer(child + 1, slots, width)?;
        let starts = bounds.read(self.file, 0..rows + 1)?;
        let used = starts[0]..starts[rows as usize];
        if !starts.is_sorted() || used.end > slots {
            return Err("its rows' offsets fall, or pass the last value".into());
        }

        let first_row = (null_rows > 0).then(|| self.first_null(place.buffer, 0..rows)).transpose()?.flatten();
        let first_id = (null_ids > 0).then(|| self.first_null(child, used.clone())).transpose()?.flatten();
        let first = first_row.map(|row| starts[row as usize]).into_iter().chain(first_id).min();
        survey.add_nulls(Nulls { rows: null_rows, ids: null_ids, first: first.map(|at| at - used.start) });
        for sibling in 0..survey.columns.len() {
            if survey.columns[sibling].is_sibling() {
                let lengths = [used.end - used.start, self.values_in(sibling, rows)?];
                survey.compare_sibling(sibling, &format!("record batch {}", exact(self.number)), lengths);
            }
        }

        let step = if values.codec.is_some() { COMPRESSED_PART_BYTES / width } else { PIECE_TOKENS };
        let buffers = Arc::new((bounds, values));
        // A batch of empty rows is a part too.
        for start in (used.start..used.end.max(used.start + 1)).step_by(step as usize) {
            let end = used.end.min(start + step);
            let row_at = |value| starts.partition_point(|&start| start < value) as u64;
            let (own_rows, buffers) =
                (row_at(start)..if end == used.end { rows } else { row_at(end) }, buffers.clone());
            let first_row = Some(survey.rows + own_rows.start);
            let decode = move |file: FileBytes| {
                let (bounds, values) = &*buffers;
                let starts =
                    bounds.read(file, own_rows.clone())?.into_iter().map(|at| at.saturating_sub(start)).collect();
                Ok(Decoded { ids: values.read(file, start * width, (end - start) * width)?.into(), starts })
            };
            survey.add_part(("record batch", self.number), first_row, end - start, Box::new(decode));
        }
        survey.rows += rows;
        Ok(())
    }

    /// In all rows of another column of lists. A writer may keep values that no row uses.
    fn values_in(&self, column: usize, rows: u64) -> Outcome<u64> {
        match integer_lists(self.fields[column].data_type()).expect("it holds integers").0 {
            Lists::Fixed(length) => Ok(rows.saturating_mul(length)),
            Lists::Offsets(width) => {
                let offsets = self.buffer(self.place(column)?.buffer + 1, rows + 1, width)?;
                let starts = Bounds::Offsets(offsets, width).read(self.file, 0..rows + 1)?;
                Ok(starts[rows as usize].saturating_sub(starts[0]))
            }
        }
    }
}
