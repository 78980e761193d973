//! A Parquet file's footer and columns. The footer and the pages count the rows three times over, and all must agree: a
//! count that is too low would silently lose documents.

use std::sync::Arc;

use parquet::{
    basic::Type,
    column::{page::PageReader, reader::ColumnReaderImpl},
    data_type::ByteArrayType,
    errors::ParquetError,
    file::{metadata::ParquetMetaData, serialized_reader::SerializedPageReader},
    schema::types::ColumnDescPtr,
};

use base::{
    failure::Result,
    wording::{counted, exact},
};
use formats::{
    container::fault,
    parquet::{PageHeader, chunk_range, read_footer},
};

use super::pages::PageSource;
use crate::{
    Input,
    damage::{catch_damage, failure_of},
    field::{Field, SAMPLED_VALUES, sampled_string},
};

pub struct ParquetFile<'a> {
    input: &'a Input,
    pub footer: ParquetMetaData,
    pages: Arc<PageSource>,
}

impl<'a> ParquetFile<'a> {
    pub fn open(input: &'a Input) -> Result<Self> {
        let reader = input.source.reader(input.read_mode)?;
        let footer = read_footer(&reader).and_then(|footer| {
            let promised = footer.file_metadata().num_rows();
            let held = footer.row_groups().iter().map(|group| i128::from(group.num_rows())).sum::<i128>();
            let contradiction = || format!("it promises {promised} rows, and its row groups hold {held}").into();
            if held == promised.into() { Ok(footer) } else { Err(contradiction()) }
        });
        let footer = footer.map_err(|fault| failure_of(input, "its footer", fault))?;
        Ok(Self { input, footer, pages: Arc::new(PageSource(reader)) })
    }

    /// One for each leaf of the schema.
    pub fn fields(&self) -> Vec<Field> {
        let describe = |column: &ColumnDescPtr| {
            // Parquet's own levels inside a list mean nothing to the user.
            let mut name = column.path().string();
            if column.max_rep_level() > 0 {
                name = name.replace(".list.element", "[]").replace(".list.item", "[]");
                name += if name.contains("[]") { "" } else { "[]" };
            }
            let kind = column.physical_type();
            Field::new(name, kind == Type::BYTE_ARRAY, kind.to_string().to_lowercase())
        };
        self.footer.file_metadata().schema_descr().columns().iter().map(describe).collect()
    }

    pub fn column_of(&self, field: &str) -> usize {
        self.fields().iter().position(|column| column.name == field).unwrap_or(0)
    }

    pub fn page_reader(&self, group: usize, column: usize) -> std::result::Result<Box<dyn PageReader>, ParquetError> {
        let group = self.footer.row_group(group);
        let rows = usize::try_from(group.num_rows())?;
        Ok(Box::new(SerializedPageReader::new(self.pages.clone(), group.column(column), rows, None)?))
    }

    /// Checks a column chunk's page headers against the footer and the limit on decompression, before any page is
    /// decompressed. Returns about how much text it holds.
    pub fn check_pages(&self, number: usize, column: usize) -> Result<u64> {
        let (group, file) = (self.footer.row_group(number), &self.pages.0);
        let measure = || {
            let chunk = group.columns().get(column).ok_or("it lacks the column")?;
            let (mut rest, [mut values, mut bytes, mut bytes_per_entry]) = (chunk_range(chunk, file)?, [0_u64; 3]);
            while !rest.is_empty() {
                let page = PageHeader::read(file, rest.clone())?;
                (rest.start, bytes) = (page.end, bytes.saturating_add(page.decompressed_bytes));
                match page.is_dictionary {
                    true => bytes_per_entry = page.decompressed_bytes / page.values.max(1),
                    false => values = values.saturating_add(page.values),
                }
            }
            let rows = fault::unsigned(group.num_rows())?;
            if chunk.column_descr().max_rep_level() == 0 && values != rows {
                return Err(
                    format!("its pages hold {}, and the footer says {}", counted(values, "row"), exact(rows)).into()
                );
            }
            let stated = chunk.unencoded_byte_array_data_bytes().map(fault::unsigned).transpose()?;
            Ok((bytes, stated, bytes_per_entry.saturating_mul(values)))
        };
        let (bytes, stated, from_dictionary) =
            measure().map_err(|fault| failure_of(self.input, &format!("row group {}", exact(number as u64)), fault))?;
        self.input.ensure_no_bomb(bytes.max(stated.unwrap_or(0)), file.size())?;
        // With a dictionary, a few bytes can stand for any amount of text.
        Ok(stated.unwrap_or(from_dictionary).max(bytes))
    }

    /// The fields, with the first strings of each.
    pub fn sampled_fields(&self) -> Result<Vec<Field>> {
        let (mut fields, schema) = (self.fields(), self.footer.file_metadata().schema_descr());
        let Some(group) = self.footer.row_groups().iter().position(|group| group.num_rows() > 0) else {
            return Ok(fields);
        };
        for (index, field) in fields.iter_mut().enumerate() {
            if schema.column(index).physical_type() == Type::BYTE_ARRAY {
                let (mut levels, mut values) = ([vec![], vec![]], vec![]);
                self.check_pages(group, index)?;
                catch_damage(self.input, || {
                    let [definitions, repetitions] = levels.each_mut().map(Some);
                    ColumnReaderImpl::<ByteArrayType>::new(schema.column(index), self.page_reader(group, index)?)
                        .read_records(SAMPLED_VALUES, definitions, repetitions, &mut values)
                })?;
                field.strings = values.iter().take(SAMPLED_VALUES).map(|it| sampled_string(it.data())).collect();
                field.other = "empty".into();
            }
        }
        Ok(fields)
    }
}
