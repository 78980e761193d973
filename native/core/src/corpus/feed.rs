//! A text or JSONL file as chunks that end between records: mapped where it can be read in place, streamed where
//! it has to be decompressed or transcoded.

use std::{
    io::{self, BufRead, BufReader, Read},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use encoding_rs::{Decoder, DecoderResult};

use super::{Batching, Input, input::Compression};
use crate::{
    failure::{Failure, FailureCode, Result},
    wording::exact,
};

pub const BOM: &[u8] = b"\xEF\xBB\xBF";
/// A streamed record has to be held in memory. This also stops a decompression bomb.
const LONGEST_STREAMED_RECORD: usize = 1 << 30;
const LONGEST_SAMPLED_RECORD: usize = 64 << 20;

pub struct Chunk {
    pub bytes: Bytes,
    /// In the decoded text.
    pub offset: u64,
    pub file_position: u64,
    pub last: bool,
    /// Only in a sample: the chunk stops inside a record.
    pub cut_short: bool,
}

type Stream = (Box<dyn Read + Send>, Arc<AtomicU64>);

pub struct Feed<'a> {
    input: &'a Input,
    batching: Batching,
    pending: Bytes,
    offset: u64,
    /// What is still to be decoded, and how much of the file that has consumed.
    stream: Option<Stream>,
}

impl<'a> Feed<'a> {
    pub fn open(input: &'a Input, batching: Batching) -> Result<Self> {
        let mut feed = Self { input, batching, pending: Bytes::new(), offset: 0, stream: None };
        if input.compression.is_some() || input.encoding.is_some() {
            feed.stream = Some(decoded(input)?);
            feed.read_more()?;
        } else if input.source.bytes > 0 {
            feed.pending = Bytes::from_owner(input.source.map()?);
        }
        if feed.pending.starts_with(BOM) {
            feed.take(BOM.len(), false, false);
        }
        Ok(feed)
    }

    /// `cut` finds the first record boundary at or after a given size.
    pub fn next(&mut self, cut: impl Fn(&[u8], usize) -> Option<usize>) -> Result<Chunk> {
        let longest = if self.batching.sample { LONGEST_SAMPLED_RECORD } else { usize::MAX };
        loop {
            let searched = self.pending.len().min(longest);
            if let Some(end) = cut(&self.pending[..searched], self.batching.bytes) {
                return Ok(self.take(end, false, false));
            }
            if searched == longest || self.stream.is_none() {
                return Ok(self.take(searched, true, searched == longest));
            }
            if searched >= LONGEST_STREAMED_RECORD {
                let cause = "a record is over 1 GiB, the limit for compressed and UTF-16 files.";
                let hint = "Save the file as plain UTF-8, or split it into documents with --split-on.";
                return Err(Failure::at(FailureCode::OverLimit, &self.input.source.path, cause, hint));
            }
            self.read_more()?;
        }
    }

    fn take(&mut self, length: usize, last: bool, cut_short: bool) -> Chunk {
        let offset = self.offset;
        self.offset += length as u64;
        let file_position = match &self.stream {
            Some((_, consumed)) => consumed.load(Relaxed),
            None if self.input.compression.is_some() || self.input.encoding.is_some() => self.input.source.bytes,
            None => self.offset,
        };
        Chunk { bytes: self.pending.split_to(length), offset, file_position, last, cut_short }
    }

    /// Doubles what is pending, so that searching a long record again and again stays linear.
    fn read_more(&mut self) -> Result<()> {
        let Some((stream, _)) = &mut self.stream else { return Ok(()) };
        let room = LONGEST_STREAMED_RECORD.saturating_sub(self.pending.len()).max(1);
        let wanted = self.pending.len().max(self.batching.bytes + self.batching.bytes / 8).max(BOM.len()).min(room);
        let mut buffer = Vec::with_capacity(self.pending.len() + wanted);
        buffer.extend_from_slice(&std::mem::take(&mut self.pending));
        let read =
            stream.take(wanted as u64).read_to_end(&mut buffer).map_err(|error| undecodable(self.input, &error))?;
        self.pending = buffer.into();
        if read < wanted {
            self.stream = None;
        }
        Ok(())
    }
}

/// `FILE, line N` for a place in the decoded text. Lines are counted only here, off the fast path.
pub fn place(input: &Input, offset: u64) -> String {
    let count_lines = || -> Option<u64> {
        let mut text = BufReader::with_capacity(1 << 20, decoded(input).ok()?.0.take(offset));
        let mut line = 1;
        while let Some(bytes) = text.fill_buf().ok().filter(|bytes| !bytes.is_empty()) {
            let length = bytes.len();
            line += memchr::memchr_iter(b'\n', bytes).count() as u64;
            text.consume(length);
        }
        Some(line)
    };
    let path = input.source.path.display();
    count_lines().map_or_else(|| path.to_string(), |line| format!("{path}, line {line}"))
}

pub fn not_utf8(input: &Input, offset: u64) -> Failure {
    let message = format!("{}: the text is not UTF-8 at byte {}.", place(input, offset), exact(offset));
    let hint = "Convert the file from its encoding, for example with `iconv -f windows-1252 -t utf-8`.";
    Failure::new(FailureCode::BadRecord, message, hint)
}

pub fn undecodable(input: &Input, error: &io::Error) -> Failure {
    if error.raw_os_error().is_some() {
        return Failure::reading(&input.source.path, error);
    }
    let hint = "The file is cut short or damaged. Fetch it again.";
    Failure::at(FailureCode::Unreadable, &input.source.path, format!("cannot be decoded: {error}."), hint)
}

pub fn decoded(input: &Input) -> Result<Stream> {
    let consumed = Arc::new(AtomicU64::new(0));
    let file = Counted(input.source.open()?, consumed.clone());
    let mut stream: Box<dyn Read + Send> = match input.compression {
        None => Box::new(file),
        Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(file)),
        Some(Compression::Zstd) => {
            let mut decoder = zstd::Decoder::new(file).map_err(Failure::internal)?;
            // Corpora are often packed with `--long=31`.
            decoder.window_log_max(31).map_err(Failure::internal)?;
            Box::new(decoder)
        }
    };
    if let Some(encoding) = input.encoding {
        let decoder = Some(encoding.new_decoder_without_bom_handling());
        stream = Box::new(Transcoded { source: BufReader::new(stream), decoder, text: io::Cursor::default() });
    }
    Ok((stream, consumed))
}

struct Counted(std::fs::File, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.fetch_add(read as u64, Relaxed);
        Ok(read)
    }
}

/// To UTF-8, strictly. `encoding_rs_io` would put U+FFFD in place of a fault, which alters the text silently.
struct Transcoded<R> {
    source: BufReader<R>,
    decoder: Option<Decoder>,
    text: io::Cursor<String>,
}

impl<R: Read> Read for Transcoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder
            && self.text.position() == self.text.get_ref().len() as u64
        {
            let bytes = self.source.fill_buf()?;
            let last = bytes.is_empty();
            let mut text = String::with_capacity(3 * bytes.len() + 16);
            let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut text, last);
            if matches!(result, DecoderResult::Malformed(..)) {
                let cause = format!("it is not valid {}", decoder.encoding().name());
                return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
            }
            self.source.consume(read);
            self.text = io::Cursor::new(text);
            self.decoder.take_if(|_| last);
        }
        self.text.read(buffer)
    }
}
