//! Reads one record batch's column of ids. The Arrow crate would copy the whole batch, which may be the whole file, so
//! this locates the buffers itself and reads them in parts.

use std::{ops::Range, sync::Arc};

use arrow_ipc::{CompressionType, MetadataVersion, RecordBatch};
use arrow_schema::Fields;

use base::wording::exact;
use storage::FileReader;

use super::schema::{ColumnPosition, ListLayout, holds_bits, integer_lists};
use crate::container::{
    builder::{COMPRESSED_PART_BYTES, ContainerBuilder, Decoded, Nulls, PIECE_TOKENS},
    byte_range::{ByteRange, Codec, ReadDeclared},
    fault::{Fault, ParseResult, unsigned},
};

/// A compressed buffer starts with its decompressed length, or with this when it was left as it is.
const NOT_COMPRESSED: i64 = -1;
/// zstd's highest compression ratio, which is higher than LZ4's.
pub const MAX_RATIO: u64 = 1 << 15;

pub struct BatchReader<'a> {
    pub file: &'a FileReader,
    pub fields: &'a Fields,
    pub header: RecordBatch<'a>,
    pub version: MetadataVersion,
    pub body: Range<u64>,
    pub number: u64,
}

/// Where each row starts among a batch's values.
enum RowBounds {
    Offsets(ByteRange, u64),
    Fixed(u64),
}

impl RowBounds {
    /// Where each of these rows starts. One past the last row gives the end of the values.
    fn read(&self, file: &FileReader, rows: Range<u64>) -> ParseResult<Vec<u64>> {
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

impl BatchReader<'_> {
    /// A node's length and its count of nulls.
    fn node(&self, index: usize) -> ParseResult<(u64, u64)> {
        let node = self.header.nodes().filter(|nodes| index < nodes.len()).ok_or("it lacks a column")?.get(index);
        Ok((unsigned(node.length())?, unsigned(node.null_count())?))
    }

    /// Locates a buffer, which must hold at least `items` values of `width` bytes.
    fn buffer(&self, index: usize, items: u64, width: u64) -> ParseResult<ByteRange> {
        let buffer = self.header.buffers().filter(|all| index < all.len()).ok_or("it lacks a buffer")?.get(index);
        let (start, mut bytes) =
            (self.body.start.saturating_add(unsigned(buffer.offset())?), unsigned(buffer.length())?);
        let mut stored = ByteRange { range: start..start.saturating_add(bytes), codec: None };
        if stored.range.end > self.body.end {
            return Err("a buffer lies outside it".into());
        }
        if let Some(compression) = self.header.compression().filter(|_| bytes >= 8) {
            let claimed =
                i64::from_le_bytes(*self.file.read_declared(start, 8)?.first_chunk().expect("eight bytes were read"));
            (stored.range.start, bytes) = (start + 8, bytes - 8);
            if claimed != NOT_COMPRESSED {
                bytes = unsigned(claimed)?.min(bytes.saturating_mul(MAX_RATIO));
                stored.codec = Some(match compression.codec() {
                    CompressionType::LZ4_FRAME => Codec::Lz4,
                    CompressionType::ZSTD => Codec::Zstd,
                    _ => return Err("its compression codec is unknown".into()),
                });
            }
        }
        if items.saturating_mul(width) > bytes {
            Err("a buffer is too short for its values".into())
        } else {
            Ok(stored)
        }
    }

    fn position(&self, column: usize) -> ParseResult<ColumnPosition> {
        let position = ColumnPosition::of(self.fields, column, self.version);
        let mut added = self.header.variadicBufferCounts().into_iter().flatten().take(position.views);
        let buffer = added.try_fold(position.buffer, |sum, count| sum.checked_add(u32::try_from(count).ok()? as usize));
        Ok(ColumnPosition { buffer: buffer.ok_or("its buffer counts are invalid")?, ..position })
    }

    /// The first of `items` whose bit in a validity bitmap is clear.
    fn first_null(&self, buffer: usize, items: Range<u64>) -> ParseResult<Option<u64>> {
        let bytes = items.end.div_ceil(8);
        let bits = self.buffer(buffer, bytes, 1)?.read(self.file, 0, bytes)?;
        Ok(items.into_iter().find(|item| bits[(item / 8) as usize] >> (item % 8) & 1 == 0))
    }

    pub fn add_to(&self, builder: &mut ContainerBuilder) -> ParseResult<()> {
        self.add_rows(builder).map_err(|fault| match fault {
            Fault::Truncated => "a buffer holds less than it claims".into(),
            fault => fault,
        })
    }

    fn add_rows(&self, builder: &mut ContainerBuilder) -> ParseResult<()> {
        let (lists, dtype) = integer_lists(self.fields[builder.chosen].data_type()).expect("it holds integers");
        let (position, width) = (self.position(builder.chosen)?, dtype.width() as u64);
        let ((rows, null_rows), (slots, null_ids)) = (self.node(position.node)?, self.node(position.node + 1)?);
        if rows != unsigned(self.header.length())? {
            return Err("the column and the batch have different numbers of rows".into());
        }
        if rows == 0 {
            return Ok(());
        }
        let (bounds, child) = match lists {
            ListLayout::Fixed(length) if rows.saturating_mul(length) > slots => {
                return Err("its rows lack values".into());
            }
            ListLayout::Fixed(length) => (RowBounds::Fixed(length), position.buffer + 1),
            ListLayout::Offsets(width) => {
                (RowBounds::Offsets(self.buffer(position.buffer + 1, rows + 1, width)?, width), position.buffer + 2)
            }
        };
        let is_bits = holds_bits(self.fields[builder.chosen].data_type());
        let values = self.buffer(child + 1, if is_bits { slots.div_ceil(8) } else { slots }, width)?;
        let starts = bounds.read(self.file, 0..rows + 1)?;
        let used = starts[0]..starts[rows as usize];
        if !starts.is_sorted() || used.end > slots {
            return Err("its row offsets decrease, or point past the last value".into());
        }

        let first_row = (null_rows > 0).then(|| self.first_null(position.buffer, 0..rows)).transpose()?.flatten();
        let first_id = (null_ids > 0).then(|| self.first_null(child, used.clone())).transpose()?.flatten();
        let first = first_row.map(|row| starts[row as usize]).into_iter().chain(first_id).min();
        builder.add_nulls(Nulls { rows: null_rows, ids: null_ids, first: first.map(|at| at - used.start) });
        for sibling in 0..builder.columns.len() {
            if builder.columns[sibling].is_per_token() {
                let lengths = [used.end - used.start, self.values_in(sibling, rows)?];
                builder.check_per_token_length(sibling, &format!("record batch {}", exact(self.number)), lengths);
            }
        }

        let step = if values.codec.is_some() { COMPRESSED_PART_BYTES / width } else { PIECE_TOKENS };
        let buffers = Arc::new((bounds, values));
        // A batch with only empty rows still gets one part.
        for start in (used.start..used.end.max(used.start + 1)).step_by(step as usize) {
            let end = used.end.min(start + step);
            let row_at = |value| starts.partition_point(|&start| start < value) as u64;
            let (own_rows, buffers) =
                (row_at(start)..if end == used.end { rows } else { row_at(end) }, buffers.clone());
            let first_row = Some(builder.rows + own_rows.start);
            let decode = move |file: &FileReader| {
                let (bounds, values) = &*buffers;
                let starts =
                    bounds.read(file, own_rows.clone())?.into_iter().map(|at| at.saturating_sub(start)).collect();
                let ids = if is_bits {
                    let bytes = values.read(file, start / 8, end.div_ceil(8) - start / 8)?;
                    (start..end).map(|bit| bytes[(bit / 8 - start / 8) as usize] >> (bit % 8) & 1).collect()
                } else {
                    values.read(file, start * width, (end - start) * width)?.into()
                };
                Ok(Decoded { ids, starts })
            };
            builder.add_part(("record batch", self.number), first_row, end - start, Box::new(decode));
        }
        builder.rows += rows;
        Ok(())
    }

    /// How many values the rows of another list column hold. The buffer may also have values that no row uses.
    fn values_in(&self, column: usize, rows: u64) -> ParseResult<u64> {
        match integer_lists(self.fields[column].data_type()).expect("it holds integers").0 {
            ListLayout::Fixed(length) => Ok(rows.saturating_mul(length)),
            ListLayout::Offsets(width) => {
                let offsets = self.buffer(self.position(column)?.buffer + 1, rows + 1, width)?;
                let starts = RowBounds::Offsets(offsets, width).read(self.file, 0..rows + 1)?;
                Ok(starts[rows as usize].saturating_sub(starts[0]))
            }
        }
    }
}
