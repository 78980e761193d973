//! Reads a container's bytes, plain or compressed. Buffers grow as data arrives, never to a size that a header claims.

use std::{
    io::{self, Read},
    ops::Range,
};

use bytes::Bytes;

use storage::FileReader;

use super::fault::{Fault, ParseResult};

const BLOCK_BYTES: u64 = 128 << 10;

pub trait ReadDeclared {
    /// Reads a range that a header declares. A file too short for it is [`Fault::Truncated`], not a [`Fault::Failed`].
    fn read_declared(&self, offset: u64, length: u64) -> ParseResult<Bytes>;
}

impl ReadDeclared for FileReader {
    fn read_declared(&self, offset: u64, length: u64) -> ParseResult<Bytes> {
        offset.checked_add(length).filter(|&end| end <= self.size()).ok_or(Fault::Truncated)?;
        Ok(self.read(offset, length)?)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Codec {
    Zstd,
    Gzip,
    Lz4,
}

/// A range of the file. Offsets into it count decompressed bytes.
#[derive(Debug, Clone)]
pub struct ByteRange {
    pub range: Range<u64>,
    pub codec: Option<Codec>,
}

impl ByteRange {
    pub fn cursor(&self, file: &FileReader, offset: u64) -> ParseResult<RangeCursor> {
        let blocks = |skipped| {
            let unread = file.cursor(self.range.start.saturating_add(skipped)..self.range.end);
            io::BufReader::with_capacity(BLOCK_BYTES as usize, unread)
        };
        let mut cursor = RangeCursor(match self.codec {
            None => return Ok(RangeCursor(Box::new(blocks(offset)))),
            Some(Codec::Zstd) => Box::new(zstd::Decoder::new(blocks(0))?),
            Some(Codec::Gzip) => Box::new(flate2::read::GzDecoder::new(blocks(0))),
            Some(Codec::Lz4) => Box::new(lz4_flex::frame::FrameDecoder::new(blocks(0))),
        });
        cursor.skip(offset).map(|()| cursor)
    }

    pub fn read(&self, file: &FileReader, offset: u64, length: u64) -> ParseResult<Bytes> {
        if self.codec.is_some() {
            return Ok(self.cursor(file, offset)?.take(length)?.into());
        }
        let start = self.range.start.checked_add(offset);
        file.read_declared(
            start.filter(|start| start.saturating_add(length) <= self.range.end).ok_or(Fault::Truncated)?,
            length,
        )
    }
}

/// A forward-only reader of the decompressed bytes.
pub struct RangeCursor(Box<dyn Read>);

impl RangeCursor {
    pub fn take(&mut self, length: u64) -> ParseResult<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(BLOCK_BYTES) as usize);
        let count = self.0.by_ref().take(length).read_to_end(&mut bytes)?;
        if count as u64 == length { Ok(bytes) } else { Err(Fault::Truncated) }
    }

    fn skip(&mut self, length: u64) -> ParseResult<()> {
        if io::copy(&mut self.0.by_ref().take(length), &mut io::sink())? == length {
            Ok(())
        } else {
            Err(Fault::Truncated)
        }
    }

    /// Reading to the end also makes a decompressor verify its checksum.
    pub fn is_at_end(&mut self) -> ParseResult<bool> {
        Ok(self.0.read(&mut [0])? == 0)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.downcast() {
            Ok(failure) => Self::Failed(failure),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Self::Truncated,
            Err(error) => Self::Damaged(format!("it does not decompress ({})", error.to_string().to_lowercase())),
        }
    }
}
