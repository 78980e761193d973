//! Divides a corpus into N shares. The files are treated as one run of bytes and cut into N equal parts, and each cut
//! then moves to a nearby record boundary. Cuts depend only on the files, so tasks agree on them without communicating.

use std::{ops::Range, sync::OnceLock};

use base::{
    failure::Result,
    model::{InputFormat, TextSplit},
};
use storage::ReadMode;

use crate::{Corpus, CorpusPosition, Input, chunker::MAX_RECORD_BYTES, parquet, text};

/// The part of a file that is read, in the units of a [`super::CorpusPosition`]'s offset.
pub struct InputSpan {
    pub start: u64,
    /// `None` is the file's end.
    pub end: Option<u64>,
    /// The bytes of the file that the span accounts for in progress.
    pub bytes: Range<u64>,
    lines_before: OnceLock<u64>,
}

impl InputSpan {
    pub(super) fn whole(bytes: u64) -> Self {
        Self { start: 0, end: None, bytes: 0..bytes, lines_before: OnceLock::new() }
    }
}

/// A position between two records.
#[derive(Clone, Copy, PartialEq)]
struct Boundary {
    input: usize,
    offset: u64,
    byte: u64,
}

impl Boundary {
    fn before(input: usize) -> Self {
        Self { input, offset: 0, byte: 0 }
    }
}

impl Corpus<'_> {
    /// Keeps only share `index` of `count`, which may be empty.
    pub fn keep_share(&mut self, index: u32, count: u32) -> Result<()> {
        let (start, end) = (self.boundary(index, count)?, self.boundary(index + 1, count)?);
        self.inputs.truncate(if start == end { start.input } else { end.input + usize::from(end.offset > 0) });
        self.inputs.drain(..start.input);
        self.inputs.iter_mut().try_for_each(|input| input.ensure_inspected(self.options))?;
        if let Some(Input { span, .. }) = self.inputs.first_mut() {
            (span.start, span.bytes.start) = (start.offset, start.byte);
        }
        if let Some(Input { span, .. }) = self.inputs.last_mut().filter(|_| end.offset > 0) {
            (span.end, span.bytes.end) = (Some(end.offset), end.byte.max(span.bytes.start));
        }
        Ok(())
    }

    /// A place near `byte` from which an input can be read, and the byte of the file that it is at. `None` if the file
    /// can be read only from its start.
    pub fn position_near(&self, input: usize, byte: u64) -> Result<Option<(CorpusPosition, u64)>> {
        let found = Some(self.boundary_near(input, byte)?).filter(|found| found.input == input && found.offset > 0);
        Ok(found.map(|Boundary { offset, byte, .. }| (CorpusPosition { input, offset, line: 0 }, byte)))
    }

    fn boundary(&mut self, index: u32, count: u32) -> Result<Boundary> {
        if index == 0 {
            return Ok(Boundary::before(0));
        }
        let mut byte = (u128::from(self.bytes()) * u128::from(index) / u128::from(count)) as u64;
        for (number, input) in self.inputs.iter_mut().enumerate() {
            if byte < input.source.bytes {
                input.ensure_inspected(self.options)?;
                return self.boundary_near(number, byte);
            }
            byte -= input.source.bytes;
        }
        Ok(Boundary::before(self.inputs.len()))
    }

    /// Finds a boundary near `byte`. It must be monotonic in `byte`, or shares would overlap.
    fn boundary_near(&self, number: usize, byte: u64) -> Result<Boundary> {
        let (input, options) = (&self.inputs[number], self.options);
        let in_text = |find: &dyn Fn(&[u8], usize) -> Option<usize>| {
            // Include some earlier text, which decides where a self-overlapping marker starts.
            let offset = input
                .find_from(byte, 2 * options.marker.len() as u64 + 1, find)?
                .filter(|&offset| offset < input.source.bytes);
            input.source.ensure_unchanged().map(|()| offset.map(|offset| (offset, offset)))
        };
        let found = match input.format {
            _ if byte == 0 => Some((0, 0)),
            InputFormat::Parquet => {
                let row = parquet::row_near(input, input.field()?, byte)?;
                row.map(|row| (row, if row == 0 { 0 } else { byte }))
            }
            InputFormat::Jsonl if input.is_plain() => in_text(&text::line_start_from)?,
            InputFormat::Text if input.is_plain() && options.split != TextSplit::File => {
                in_text(&|bytes, from| text::document_start_from(bytes, from, options))?
            }
            // Records in such a file can only be found from its start, so it goes whole to the share that holds its
            // midpoint.
            _ => (byte <= input.source.bytes / 2).then_some((0, 0)),
        };
        Ok(found.map_or(Boundary::before(number + 1), |(offset, byte)| Boundary { input: number, offset, byte }))
    }
}

impl Input {
    /// The size of its span.
    pub fn bytes_to_read(&self) -> u64 {
        self.span.bytes.end - self.span.bytes.start
    }

    /// The number of lines or rows before its span. For text this reads all of them, so call it only to report a line.
    pub fn lines_before(&self) -> Result<u64> {
        let InputSpan { start, lines_before, .. } = &self.span;
        if *start == 0 || self.format == InputFormat::Parquet {
            return Ok(*start);
        }
        if let Some(&lines) = lines_before.get() {
            return Ok(lines);
        }
        let mut lines = 0;
        self.source.reader(ReadMode::Sequential)?.for_each_block(0..*start, |text| {
            lines += memchr::memchr_iter(b'\n', text).count() as u64;
            Ok(())
        })?;
        Ok(*lines_before.get_or_init(|| lines))
    }

    /// Calls `find` on the text from `context` bytes before `byte`, with a growing lookahead until it succeeds.
    fn find_from(&self, byte: u64, context: u64, find: &dyn Fn(&[u8], usize) -> Option<usize>) -> Result<Option<u64>> {
        let (reader, byte) = (self.source.reader(self.read_mode)?, byte.max(self.body.0));
        let (start, mut lookahead) = (byte.saturating_sub(context).max(self.body.0), 1 << 16);
        loop {
            let found = find(&reader.read_up_to(start..byte + lookahead)?, (byte - start) as usize);
            // Give up here: without a mapping, the job will refuse a record this long anyway.
            let is_too_long = reader.mapped().is_none() && lookahead >= MAX_RECORD_BYTES as u64;
            if found.is_some() || byte + lookahead >= reader.size() || is_too_long {
                return Ok(found.map(|offset| start + offset as u64));
            }
            lookahead *= 4;
        }
    }
}
