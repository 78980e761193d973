//! A text file of any format as chunks that end between records: mapped where it can be read in place, streamed
//! where it has to be decompressed or transcoded.

use std::io::{self, Read};

use bytes::Bytes;

use super::{
    Batching, Cut, Input, InputFormat, Visit,
    decode::{Stream, undecodable},
    record::Lines,
};
use crate::failure::{Failure, FailureCode, Result};

/// A record is held in memory, unless it is plain text that can be read in place.
const LONGEST_RECORD: usize = 1 << 30;
const LONGEST_SAMPLED_RECORD: usize = 64 << 20;
/// Text packs some 3 to 20 times. Past this ratio, and a record's limit in size, a file is a decompression bomb.
const HIGHEST_RATIO: u64 = 500;

pub struct Chunk {
    pub bytes: Bytes,
    /// In the decoded text.
    pub offset: u64,
    pub file_position: u64,
    pub last: bool,
    /// Only in a sample: the chunk stops inside a record.
    pub cut_short: bool,
    /// Lines of a header before it, which no other chunk counts.
    pub skipped_lines: u64,
}

impl Chunk {
    pub fn lines(&self) -> Lines<'_> {
        Lines::new(&self.bytes, self.skipped_lines)
    }

    pub fn read_by<'a>(self, read: impl FnOnce(&Self, Visit) -> Result<u64> + Send + 'a) -> Cut<'a> {
        let (end, file_position, last) = (Some(self.offset + self.bytes.len() as u64), self.file_position, self.last);
        Cut { read: Box::new(move |visit| read(&self, visit)), end, file_position, last }
    }
}

pub struct Feed<'a> {
    input: &'a Input,
    batching: Batching<'a>,
    pending: Bytes,
    offset: u64,
    /// What is still to be decoded.
    stream: Option<Stream>,
    skipped_lines: u64,
}

impl<'a> Feed<'a> {
    /// `from` is 0, or the end of an earlier chunk.
    pub fn open(input: &'a Input, batching: Batching<'a>, from: u64) -> Result<Self> {
        let (offset, skipped_lines) = if from == 0 { input.body } else { (from, 0) };
        let mut feed = Self { input, batching, pending: Bytes::new(), offset, stream: None, skipped_lines };
        if !input.is_plain() {
            let mut stream = Stream::open(input)?;
            io::copy(&mut stream.text.by_ref().take(offset), &mut io::sink())
                .map_err(|error| undecodable(input, &error))?;
            feed.stream = Some(stream);
        } else if input.source.bytes > offset {
            let end = input.span.end.unwrap_or(input.source.bytes);
            feed.pending = Bytes::from_owner(input.source.map()?).slice(offset as usize..end as usize);
        }
        Ok(feed)
    }

    /// `cut` finds a record boundary, usually the first at or after the given size.
    pub fn next(&mut self, cut: impl Fn(&[u8], usize) -> Option<usize>) -> Result<Chunk> {
        let longest = match self.batching.sample {
            true => LONGEST_SAMPLED_RECORD,
            false if self.input.is_plain() && self.input.format == InputFormat::Text => usize::MAX,
            false => LONGEST_RECORD,
        };
        loop {
            let searched = self.pending.len().min(longest);
            if let Some(end) = cut(&self.pending[..searched], self.batching.bytes) {
                return Ok(self.take(end, false, false));
            }
            if searched == longest && !self.batching.sample {
                let hint = "Only plain UTF-8 text can have a longer one. Check --input-format and --split.";
                return Err(self.over_limit("a record is over 1 GiB.", hint));
            }
            if searched == longest || self.stream.is_none() {
                return Ok(self.take(searched, self.input.span.end.is_none(), searched == longest));
            }
            self.read_more(longest)?;
        }
    }

    fn over_limit(&self, cause: &str, hint: &str) -> Failure {
        Failure::at(FailureCode::OverLimit, &self.input.source.path, cause, hint)
    }

    fn take(&mut self, length: usize, last: bool, cut_short: bool) -> Chunk {
        let offset = self.offset;
        self.offset += length as u64;
        let file_position = match &self.stream {
            Some(stream) => stream.file_position(),
            None if self.input.is_plain() => self.offset,
            None => self.input.source.bytes,
        };
        let skipped_lines = std::mem::take(&mut self.skipped_lines);
        Chunk { bytes: self.pending.split_to(length), offset, file_position, last, cut_short, skipped_lines }
    }

    /// Doubles what is pending, so that searching a long record again and again stays linear.
    fn read_more(&mut self, longest: usize) -> Result<()> {
        let Some(stream) = &mut self.stream else { return Ok(()) };
        let usual = self.batching.bytes + self.batching.bytes / 8;
        let wanted = self.pending.len().max(usual).min(longest - self.pending.len());
        let mut buffer = Vec::with_capacity(self.pending.len() + wanted);
        buffer.extend_from_slice(&std::mem::take(&mut self.pending));
        let read = stream.text.by_ref().take(wanted as u64).read_to_end(&mut buffer);
        let read = read.map_err(|error| undecodable(self.input, &error))?;
        if self.offset > (LONGEST_RECORD as u64).max(HIGHEST_RATIO * stream.file_position()) {
            let cause = "it unpacks to over 1 GiB, at over 500 times its size.";
            return Err(self.over_limit(cause, "No real text packs so well. Leave it out, or unpack it yourself."));
        }
        self.pending = buffer.into();
        if read < wanted {
            self.stream = None;
        }
        Ok(())
    }
}
