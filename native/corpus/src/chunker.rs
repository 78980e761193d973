//! Cuts a text file of any format into chunks that end between records. Plain UTF-8 is read in place if the file can be
//! mapped; anything else is decoded into a buffer.

use std::io::{self, Read};

use bytes::Bytes;

use base::{
    failure::{Failure, FailureCode, Result},
    model::InputFormat,
    text::{Opt, text},
};

use crate::{
    Batching, FilePart, Input, Visit,
    decode::{DecodedStream, undecodable},
    record::Lines,
};

/// The limit on one record, which is held in memory. Plain text that is read in place has no limit.
pub const MAX_RECORD_BYTES: usize = 1 << 30;
const MAX_SAMPLED_RECORD_BYTES: usize = 64 << 20;

pub struct TextChunk {
    pub bytes: Bytes,
    /// The chunk's offset in the decoded text.
    pub offset: u64,
    pub file_position: u64,
    pub last: bool,
    /// Whether the chunk stops inside a record, which happens only in a sample.
    pub cut_short: bool,
    /// The header lines before the chunk, which no other chunk counts.
    pub skipped_lines: u64,
}

impl TextChunk {
    pub fn lines(&self) -> Lines<'_> {
        Lines::new(&self.bytes, self.skipped_lines)
    }

    pub fn read_by<'a>(self, read: impl FnOnce(&Self, Visit) -> Result<u64> + Send + 'a) -> FilePart<'a> {
        let (end, file_position, last) = (Some(self.offset + self.bytes.len() as u64), self.file_position, self.last);
        FilePart { read: Box::new(move |visit| read(&self, visit)), end, file_position, last }
    }
}

pub struct TextChunker<'a> {
    input: &'a Input,
    batching: Batching<'a>,
    pending: Bytes,
    offset: u64,
    /// The rest of the input. `None` if all of it is already in `pending`.
    stream: Option<DecodedStream>,
    is_mapped: bool,
    skipped_lines: u64,
}

impl<'a> TextChunker<'a> {
    /// `from` is 0, or the end of an earlier chunk.
    pub fn open(input: &'a Input, batching: Batching<'a>, from: u64) -> Result<Self> {
        let (offset, skipped_lines) = if from == 0 { input.body } else { (from, 0) };
        let mut chunker =
            Self { input, batching, pending: Bytes::new(), offset, stream: None, is_mapped: false, skipped_lines };
        if !input.is_plain() {
            let mut stream = DecodedStream::open(input, 0..input.source.bytes)?;
            io::copy(&mut stream.text.by_ref().take(offset), &mut io::sink())
                .map_err(|error| undecodable(input, &error))?;
            chunker.stream = Some(stream);
        } else if input.source.bytes > offset {
            let end = input.span.end.unwrap_or(input.source.bytes);
            match input.source.reader(input.read_mode)?.mapped() {
                Some(bytes) => {
                    (chunker.pending, chunker.is_mapped) = (bytes.slice(offset as usize..end as usize), true)
                }
                None => chunker.stream = Some(DecodedStream::open(input, offset..end)?),
            }
        }
        Ok(chunker)
    }

    /// `cut` finds a record boundary, usually the first at or after the given size.
    pub fn next(&mut self, cut: impl Fn(&[u8], usize) -> Option<usize>) -> Result<TextChunk> {
        let max_bytes = match self.batching.sample {
            true => MAX_SAMPLED_RECORD_BYTES,
            false if self.is_mapped && self.input.format == InputFormat::Text => usize::MAX,
            false => MAX_RECORD_BYTES,
        };
        loop {
            let searched = self.pending.len().min(max_bytes);
            if let Some(end) = cut(&self.pending[..searched], self.batching.bytes) {
                return Ok(self.take(end, false, false));
            }
            if searched == max_bytes && !self.batching.sample {
                let hint = text!(
                    "Check {} and {}. Only a plain UTF-8 text file that can be memory-mapped may have longer records.",
                    Opt::InputFormat,
                    Opt::Split
                );
                let path = &self.input.source.path;
                return Err(Failure::at(FailureCode::OverLimit, path, "a record is over 1 GiB.", hint));
            }
            if searched == max_bytes || self.stream.is_none() {
                return Ok(self.take(searched, self.input.span.end.is_none(), searched == max_bytes));
            }
            self.read_more(max_bytes)?;
        }
    }

    fn take(&mut self, length: usize, last: bool, cut_short: bool) -> TextChunk {
        let offset = self.offset;
        self.offset += length as u64;
        let file_position = match &self.stream {
            _ if self.input.is_plain() => self.offset,
            Some(stream) => stream.file_position(),
            None => self.input.bytes(),
        };
        let skipped_lines = std::mem::take(&mut self.skipped_lines);
        TextChunk { bytes: self.pending.split_to(length), offset, file_position, last, cut_short, skipped_lines }
    }

    /// Doubles the buffer, so that searching a long record repeatedly takes linear time overall.
    fn read_more(&mut self, max_bytes: usize) -> Result<()> {
        let Some(stream) = &mut self.stream else { return Ok(()) };
        let usual = self.batching.bytes + self.batching.bytes / 8;
        let wanted = self.pending.len().max(usual).min(max_bytes - self.pending.len());
        let mut buffer = Vec::with_capacity(self.pending.len() + wanted);
        buffer.extend_from_slice(&std::mem::take(&mut self.pending));
        let read = stream.text.by_ref().take(wanted as u64).read_to_end(&mut buffer);
        let read = read.map_err(|error| undecodable(self.input, &error))?;
        self.input.ensure_no_bomb(self.offset, stream.file_position())?;
        self.pending = buffer.into();
        if read < wanted {
            self.stream = None;
        }
        Ok(())
    }
}
