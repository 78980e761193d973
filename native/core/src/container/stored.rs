//! A container's bytes, plain or compressed. Nothing is allocated on a header's word: buffers grow as data arrives.

use std::{
    fmt,
    io::{self, Read},
    ops::Range,
};

use bytes::Bytes;

use super::fault::{Fault, Outcome};
use crate::failure::{Failure, Result};

const BLOCK_BYTES: u64 = 128 << 10;

/// A file, however it is read: by a peek, through the loader, or from memory.
#[derive(Clone, Copy)]
pub struct FileBytes<'a> {
    pub length: u64,
    /// It is only asked for ranges inside the file.
    pub fetch: &'a dyn Fn(Range<u64>) -> Result<Bytes>,
}

impl FileBytes<'_> {
    pub(super) fn read(self, offset: u64, length: u64) -> Outcome<Bytes> {
        let end = offset.checked_add(length).filter(|&end| end <= self.length).ok_or(Fault::Cut)?;
        Ok((self.fetch)(offset..end)?)
    }

    /// Fewer bytes where the file ends.
    pub(super) fn read_up_to(self, offset: u64, length: u64) -> Outcome<Bytes> {
        self.read(offset, length.min(self.length.saturating_sub(offset)))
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
pub struct Stored {
    pub range: Range<u64>,
    pub codec: Option<Codec>,
}

impl Stored {
    pub fn cursor<'a>(&self, file: FileBytes<'a>, offset: u64) -> Outcome<Cursor<'a>> {
        let blocks = |skipped| Blocks {
            file,
            unread: self.range.start.saturating_add(skipped)..self.range.end,
            block: Bytes::new(),
        };
        let mut cursor = Cursor(match self.codec {
            None => return Ok(Cursor(Box::new(blocks(offset)))),
            Some(Codec::Zstd) => Box::new(zstd::Decoder::new(blocks(0))?),
            Some(Codec::Gzip) => Box::new(flate2::read::GzDecoder::new(blocks(0))),
            Some(Codec::Lz4) => Box::new(lz4_flex::frame::FrameDecoder::new(blocks(0))),
        });
        cursor.skip(offset).map(|()| cursor)
    }

    pub fn read(&self, file: FileBytes, offset: u64, length: u64) -> Outcome<Bytes> {
        if self.codec.is_some() {
            return Ok(self.cursor(file, offset)?.take(length)?.into());
        }
        let start = self.range.start.checked_add(offset);
        file.read(start.filter(|start| start.saturating_add(length) <= self.range.end).ok_or(Fault::Cut)?, length)
    }
}

/// Reads forwards.
pub struct Cursor<'a>(Box<dyn Read + 'a>);

impl Cursor<'_> {
    pub fn take(&mut self, length: u64) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(BLOCK_BYTES) as usize);
        let count = self.0.by_ref().take(length).read_to_end(&mut bytes)?;
        if count as u64 == length { Ok(bytes) } else { Err(Fault::Cut) }
    }

    fn skip(&mut self, length: u64) -> Outcome<()> {
        if io::copy(&mut self.0.by_ref().take(length), &mut io::sink())? == length { Ok(()) } else { Err(Fault::Cut) }
    }

    /// Asking also makes a decompressor verify its checksum.
    pub fn is_at_end(&mut self) -> Outcome<bool> {
        Ok(self.0.read(&mut [0])? == 0)
    }
}

struct Blocks<'a> {
    file: FileBytes<'a>,
    unread: Range<u64>,
    block: Bytes,
}

impl Read for Blocks<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let end = self.unread.end.min(self.file.length).min(self.unread.start.saturating_add(BLOCK_BYTES));
        if self.block.is_empty() && self.unread.start < end {
            self.block = (self.file.fetch)(self.unread.start..end).map_err(|it| io::Error::other(Carried(it)))?;
            self.unread.start = end;
        }
        let count = buffer.len().min(self.block.len());
        buffer[..count].copy_from_slice(&self.block.split_to(count));
        Ok(count)
    }
}

/// Takes a failure of the disk through a decompressor, so that it is not mistaken for damage.
#[derive(Debug)]
struct Carried(Failure);

impl fmt::Display for Carried {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl std::error::Error for Carried {}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.downcast() {
            Ok(Carried(failure)) => Self::Failed(failure),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Self::Cut,
            Err(error) => Self::Damaged(format!("it does not decompress ({})", error.to_string().to_lowercase())),
        }
    }
}
