//! The pages of one column in one row group: where they are, and the ids in them.

use std::{ops::Range, sync::Arc};

use bytes::Bytes;
use parquet::{
    basic::{Compression, Type},
    column::reader::ColumnReaderImpl,
    data_type::{BoolType, DataType, Int32Type, Int64Type},
    errors::ParquetError,
    file::{metadata::ColumnChunkMetaData, serialized_reader::SerializedPageReader},
    schema::types::ColumnDescPtr,
};

use base::{
    model::Dtype,
    wording::{counted, exact},
};
use storage::FileReader;

use super::PageHeader;
use crate::container::{
    builder::{Decoded, Nulls, PIECE_TOKENS},
    byte_range::ReadDeclared,
    fault::{ParseResult, catch_panic},
};

/// Writers aim at a megabyte a page, and DuckDB at a hundred.
const MAX_PAGE_BYTES: u64 = 1 << 29;
const MAX_PAGE_LEVELS: u64 = 1 << 27;

#[derive(Clone)]
pub struct ColumnChunk {
    pub column: ColumnDescPtr,
    pub dtype: Dtype,
    pub compression: Compression,
    pub range: Range<u64>,
    pub decompressed_bytes: u64,
    /// The number of levels: one for each id, null and empty row.
    pub levels: u64,
}

/// Consecutive pages.
#[derive(Clone)]
pub struct PageRun {
    dictionary: Range<u64>,
    pages: Range<u64>,
    pub levels: u64,
}

struct Page {
    end: u64,
    /// `None` for a dictionary.
    levels: Option<u64>,
}

impl ColumnChunk {
    fn page_at(&self, file: &FileReader, offset: u64) -> ParseResult<Page> {
        let page = PageHeader::read(file, offset..self.range.end)?;
        let levels = (!page.is_dictionary).then_some(page.values);
        if page.decompressed_bytes > self.decompressed_bytes.min(MAX_PAGE_BYTES)
            || levels.is_some_and(|levels| levels > self.levels.min(MAX_PAGE_LEVELS))
        {
            return Err(page.impossible(offset).into());
        }
        Ok(Page { end: page.end, levels })
    }

    /// Reads only the pages' headers.
    pub fn runs(&self, file: &FileReader) -> ParseResult<Vec<PageRun>> {
        let (mut runs, mut dictionary, mut offset) = (Vec::<PageRun>::new(), 0..0, self.range.start);
        while offset < self.range.end {
            let Page { end, levels } = self.page_at(file, offset)?;
            match (levels, runs.last_mut()) {
                (None, _) if offset == self.range.start => dictionary = offset..end,
                (None, _) => return Err("a dictionary page follows another page".into()),
                // Skip an empty page, which the crate would treat as the end of the column.
                (Some(0), _) => {}
                (Some(more), Some(run)) if run.pages.end == offset && run.levels + more <= PIECE_TOKENS => {
                    (run.pages.end, run.levels) = (end, run.levels + more);
                }
                (Some(levels), _) => runs.push(PageRun { dictionary: dictionary.clone(), pages: offset..end, levels }),
            }
            offset = end;
        }
        match runs.iter().map(|run| run.levels).sum() {
            levels if levels == self.levels => Ok(runs),
            levels => {
                Err(format!("its pages hold {}, the footer says {}", counted(levels, "value"), exact(self.levels))
                    .into())
            }
        }
    }

    /// Nulls are counted and left out.
    pub fn decode(&self, file: &FileReader, run: &PageRun) -> ParseResult<(Decoded, Nulls)> {
        let [dictionary, pages] =
            [&run.dictionary, &run.pages].map(|it| file.read_declared(it.start, it.end - it.start));
        let pages = Bytes::from([dictionary?, pages?].concat());
        match self.column.physical_type() {
            Type::BOOLEAN => self.decode_as::<BoolType>(pages, run.levels),
            Type::INT32 => self.decode_as::<Int32Type>(pages, run.levels),
            _ => self.decode_as::<Int64Type>(pages, run.levels),
        }
    }

    fn decode_as<T: DataType<T: bytemuck::NoUninit>>(
        &self,
        pages: Bytes,
        levels: u64,
    ) -> ParseResult<(Decoded, Nulls)> {
        let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
        catch_panic(|| -> Result<_, ParquetError> {
            // Present these pages to the crate as a column chunk of their own.
            let chunk = ColumnChunkMetaData::builder(self.column.clone()).set_compression(self.compression);
            let chunk = chunk.set_data_page_offset(0).set_total_compressed_size(pages.len() as i64).build()?;
            let pages = SerializedPageReader::new(Arc::new(pages), &chunk, 0, None)?;
            let mut reader = ColumnReaderImpl::<T>::new(self.column.clone(), Box::new(pages));
            reader.read_records(usize::MAX, Some(&mut definitions), Some(&mut repetitions), &mut values)
        })?;
        if [definitions.len(), repetitions.len()] != [levels as usize; 2] {
            return Err("a page holds fewer values than it claims".into());
        }
        let (starts, nulls) = self.rows(&definitions, &repetitions)?;
        let (stored, width): (&[u8], _) = (bytemuck::cast_slice(&values), self.dtype.width());
        // Narrower integers are stored in 32 bits.
        let ids = match width < size_of::<T::T>() {
            true => stored.chunks_exact(size_of::<T::T>()).flat_map(|id| &id[..width]).copied().collect(),
            false => stored.to_vec(),
        };
        Ok((Decoded { ids, starts }, nulls))
    }

    /// The definition level of an empty list. A lower level is a null row, and one between this and the maximum is a
    /// null id.
    pub fn empty_level(&self) -> i16 {
        self.column.repeated_ancestor_def_level() - 1
    }

    fn rows(&self, definitions: &[i16], repetitions: &[i16]) -> ParseResult<(Vec<u64>, Nulls)> {
        let (present, empty) = (self.column.max_def_level(), self.empty_level());
        let (mut starts, mut nulls, mut tokens) = (Vec::new(), Nulls::default(), 0);
        for (&definition, &repetition) in definitions.iter().zip(repetitions) {
            if repetition == 0 {
                starts.push(tokens);
            }
            if definition == present {
                tokens += 1;
            } else if definition > present {
                return Err("a definition level is out of range".into());
            } else if definition != empty {
                *if definition < empty { &mut nulls.rows } else { &mut nulls.ids } += 1;
                nulls.first.get_or_insert(tokens);
            }
        }
        Ok((starts, nulls))
    }
}
