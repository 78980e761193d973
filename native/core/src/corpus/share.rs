//! One of N shares of a corpus. The files lie end to end, and are cut into N equal runs of bytes; each cut then moves
//! to a nearby end of a record. A cut depends only on the files, so two tasks find the same one without a word.

use std::{ops::Range, sync::OnceLock};

use super::{Corpus, Input, InputFormat, parquet, text};
use crate::failure::Result;

/// The part of a file that is read, in the units of a [`super::Position`]'s offset.
pub struct Span {
    pub start: u64,
    /// `None` is the file's end.
    pub end: Option<u64>,
    /// The part of the file's size that it stands for.
    pub bytes: Range<u64>,
    lines_before: OnceLock<u64>,
}

impl Span {
    pub(super) fn whole(bytes: u64) -> Self {
        Self { start: 0, end: None, bytes: 0..bytes, lines_before: OnceLock::new() }
    }
}

/// A place between two records.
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
        if let Some(Input { span, .. }) = self.inputs.first_mut() {
            (span.start, span.bytes.start) = (start.offset, start.byte);
        }
        if let Some(Input { span, .. }) = self.inputs.last_mut().filter(|_| end.offset > 0) {
            (span.end, span.bytes.end) = (Some(end.offset), end.byte.max(span.bytes.start));
        }
        Ok(())
    }

    fn boundary(&self, index: u32, count: u32) -> Result<Boundary> {
        if index == 0 {
            return Ok(Boundary::before(0));
        }
        let mut byte = (u128::from(self.bytes()) * u128::from(index) / u128::from(count)) as u64;
        for (number, input) in self.inputs.iter().enumerate() {
            if byte < input.source.bytes {
                return self.boundary_near(number, byte);
            }
            byte -= input.source.bytes;
        }
        Ok(Boundary::before(self.inputs.len()))
    }

    /// Never earlier for a later byte.
    fn boundary_near(&self, number: usize, byte: u64) -> Result<Boundary> {
        let (input, reading) = (&self.inputs[number], self.reading);
        let in_text = |find: &dyn Fn(&[u8], usize) -> Option<usize>| {
            let text = input.source.map()?;
            let found = find(&text[input.body.0 as usize..], byte.saturating_sub(input.body.0) as usize);
            let offset = found.map(|offset| input.body.0 + offset as u64).filter(|&offset| offset < input.source.bytes);
            input.source.expect_unchanged().map(|()| offset.map(|offset| (offset, offset)))
        };
        let found = match input.format {
            _ if byte == 0 => Some((0, 0)),
            InputFormat::Parquet => {
                let row = parquet::row_near(input, input.field(reading.text_field)?, byte)?;
                row.map(|row| (row, if row == 0 { 0 } else { byte }))
            }
            InputFormat::Jsonl if input.is_plain() => in_text(&text::line_start_from)?,
            InputFormat::Text if input.is_plain() && reading.split != text::TextSplit::File => {
                in_text(&|bytes, from| text::document_start_from(bytes, from, reading))?
            }
            // Only reading such a file from its start tells where a record begins. It goes where its middle lies.
            _ => (byte <= input.source.bytes / 2).then_some((0, 0)),
        };
        Ok(found.map_or(Boundary::before(number + 1), |(offset, byte)| Boundary { input: number, offset, byte }))
    }
}

impl Input {
    /// Of its span.
    pub fn bytes_to_read(&self) -> u64 {
        self.span.bytes.end - self.span.bytes.start
    }

    /// The lines or rows before its span. In text they have to be counted, so ask only when a line must be named.
    pub fn lines_before(&self) -> Result<u64> {
        let Span { start, lines_before, .. } = &self.span;
        if *start == 0 || self.format == InputFormat::Parquet {
            return Ok(*start);
        }
        let text = self.source.map()?;
        Ok(*lines_before.get_or_init(|| memchr::memchr_iter(b'\n', &text[..*start as usize]).count() as u64))
    }
}
