//! A compressed or non-UTF-8 file as a stream of UTF-8.

use std::{
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use encoding_rs::{Decoder, DecoderResult};

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
    wording::exact,
};
use formats::foreign;
use storage::{FileCursor, ReadMode};

use crate::Input;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        // `pzstd` starts with a skippable frame.
        let is_skippable = matches!(head, [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..]);
        let is_zstd = head.starts_with(foreign::ZSTD) || is_skippable;
        head.starts_with(foreign::GZIP).then_some(Self::Gzip).or(is_zstd.then_some(Self::Zstd))
    }
}

pub struct DecodedStream {
    pub text: Box<dyn Read + Send>,
    consumed: Arc<AtomicU64>,
}

impl DecodedStream {
    /// Reads a byte range of the file. Only for plain UTF-8 may the range start after byte 0.
    pub fn open(input: &Input, bytes: Range<u64>) -> Result<Self> {
        let consumed = Arc::new(AtomicU64::new(bytes.start));
        let stored: Box<dyn Read + Send> = match &input.pipe {
            Some(pipe) => Box::new(pipe.reader()),
            None => Box::new(input.source.reader(ReadMode::Sequential)?.cursor(bytes)),
        };
        let file = CountingReader(stored, consumed.clone());
        let mut text: Box<dyn Read + Send> = match input.compression {
            None => Box::new(file),
            Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Some(Compression::Zstd) => {
                let mut decoder = zstd::Decoder::new(file).map_err(Failure::internal)?;
                // Corpora are often compressed with zstd's `--long=31`.
                decoder.window_log_max(31).map_err(Failure::internal)?;
                Box::new(decoder)
            }
        };
        if let Some(encoding) = input.encoding {
            let decoder = Some(encoding.new_decoder_without_bom_handling());
            text = Box::new(Utf8Transcoder {
                source: BufReader::new(text),
                decoder,
                offset: 0,
                text: io::Cursor::default(),
            });
        }
        Ok(Self { text, consumed })
    }

    /// How much of the file has been read.
    pub fn file_position(&self) -> u64 {
        self.consumed.load(Relaxed)
    }
}

pub fn head(input: &Input, length: usize) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    let read = DecodedStream::open(input, 0..input.source.bytes)?.text.take(length as u64).read_to_end(&mut head);
    read.map(|_| head).map_err(|error| undecodable(input, &error))
}

pub fn undecodable(input: &Input, error: &io::Error) -> Failure {
    if let Some(failure) = error.get_ref().and_then(|cause| cause.downcast_ref::<Failure>()) {
        return failure.clone();
    }
    let hint = match error.get_ref().is_some_and(|cause| cause.is::<EncodingError>()) {
        true => text!("Name its real encoding with {}, or fetch it again if it is damaged.", Opt::Encoding),
        false if input.is_pipe() => "It is cut short or damaged. Check the command before the pipe.".into(),
        false => "The file is cut short or damaged. Fetch it again.".into(),
    };
    Failure::at(FailureCode::Unreadable, &input.source.path, format!("cannot be decoded: {error}."), hint)
}

/// Keeps its offset in the file where its owner can see it.
pub struct CountingReader<R = FileCursor>(pub R, pub Arc<AtomicU64>);

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.fetch_add(read as u64, Relaxed);
        Ok(read)
    }
}

impl Seek for CountingReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to).inspect(|&offset| self.1.store(offset, Relaxed))
    }
}

#[derive(Debug)]
struct EncodingError(&'static str, u64);

impl std::fmt::Display for EncodingError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "it is not {} at byte {}", self.0, exact(self.1))
    }
}

impl std::error::Error for EncodingError {}

/// Converts to UTF-8 and fails on malformed input. `encoding_rs_io` would silently substitute U+FFFD.
struct Utf8Transcoder<R> {
    source: BufReader<R>,
    decoder: Option<Decoder>,
    offset: u64,
    text: io::Cursor<String>,
}

impl<R: Read> Read for Utf8Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder
            && self.text.position() == self.text.get_ref().len() as u64
        {
            let bytes = self.source.fill_buf()?;
            let last = bytes.is_empty();
            let mut text = String::with_capacity(3 * bytes.len() + 16);
            let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut text, last);
            self.offset += read as u64;
            if let DecoderResult::Malformed(length, after) = result {
                let malformed =
                    EncodingError(decoder.encoding().name(), self.offset - u64::from(length) - u64::from(after));
                return Err(io::Error::new(io::ErrorKind::InvalidData, malformed));
            }
            self.source.consume(read);
            self.text = io::Cursor::new(text);
            self.decoder.take_if(|_| last);
        }
        self.text.read(buffer)
    }
}
