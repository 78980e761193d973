//! A file's elements, read on demand: in place where they can be, and otherwise through the chunk cache.

mod element;
mod pieces;
mod summary;
mod values;

use std::{ops::Range, sync::Arc};

use bytes::Bytes;

pub use element::{Bf16, Element, Elements, F16, HeldIds};
pub use summary::{TensorStats, summarize};
pub use values::{ValueOptions, values};

use self::pieces::Pieces;
use crate::{
    failure::{Failure, FailureCode, Result},
    formats::{Contents, Layout},
    memory::{ChunkKey, Handle},
    stream::{Frame, FrameIndex},
    wording::{counted, exact},
};

/// Elements of a column-major array that lie closer than this are fetched by one read.
const GATHER_GAP: u64 = 4096;
const MOST_GATHERED: u64 = 1 << 20;

/// Threads may share it.
pub struct LazyTensor {
    pub handle: Handle,
    pub layout: Layout,
    pub frames: Option<Arc<FrameIndex>>,
    pub pieces: Option<Pieces>,
    /// The shape, when it takes that to put the elements in row-major order.
    transposed: Option<Vec<u64>>,
    /// Names its chunks in the cache.
    file: String,
}

impl LazyTensor {
    pub fn new(handle: Handle, layout: Layout, contents: &Contents, file: String) -> Self {
        let is_transposed = contents.column_major && contents.shape.iter().filter(|&&length| length > 1).count() > 1;
        let transposed = is_transposed.then(|| contents.shape.clone());
        let pieces = contents.container.as_ref().map(Pieces::of);
        Self { handle, layout, frames: contents.frames.clone(), pieces, transposed, file }
    }

    pub fn get<T: Element>(&self, index: u64) -> Result<T> {
        Ok(self.range(index..index.saturating_add(1))?[0])
    }

    /// In row-major order. Nothing is copied when the range lies in the mapping, or in one chunk.
    pub fn range<T: Element>(&self, range: Range<u64>) -> Result<Elements<T>> {
        self.range_around(range, [0, 0])
    }

    fn range_around<T: Element>(&self, range: Range<u64>, margins: [u64; 2]) -> Result<Elements<T>> {
        if T::DTYPE != self.layout.dtype {
            let cause = format!("its elements are {}, not {}.", self.layout.dtype.name(), T::DTYPE.name());
            return Err(Failure::at(FailureCode::BadOption, &self.handle.source.path, cause, "Ask for its own type."));
        }
        Ok(Elements::new(self.ordered(range, margins)?, self.layout.big_endian))
    }

    /// Integers as token ids, with so many more before and after. A value that no id can hold reads as an id of
    /// 2^31 or more, which no vocabulary has.
    pub fn ids(&self, range: Range<u64>, margins: [u64; 2]) -> Result<HeldIds> {
        Ok(HeldIds::new(self.ordered(range, margins)?, self.layout))
    }

    /// Whether [`Self::ids`] gives the very bytes that are stored.
    pub fn stores_plain_ids(&self) -> bool {
        HeldIds::is_plain(self.layout) && self.transposed.is_none()
    }

    /// In the file's own order of bytes and of elements, decompressed.
    pub fn stored(&self, range: Range<u64>) -> Result<Bytes> {
        self.expect_inside(&range)?;
        self.fetch(range, [0, 0])
    }

    fn expect_inside(&self, range: &Range<u64>) -> Result<()> {
        if range.start <= range.end && range.end <= self.layout.elements {
            return Ok(());
        }
        let held = counted(self.layout.elements, "element");
        let cause = format!("cannot read elements {} to {}: it holds {held}.", exact(range.start), exact(range.end));
        Err(Failure::at(FailureCode::OutOfRange, &self.handle.source.path, cause, "Positions count from 0."))
    }

    fn ordered(&self, range: Range<u64>, margins: [u64; 2]) -> Result<Bytes> {
        let whole = range.start.wrapping_sub(margins[0])..range.end.saturating_add(margins[1]);
        self.expect_inside(&range).and_then(|()| self.expect_inside(&whole))?;
        match &self.transposed {
            Some(shape) => self.gather(shape, whole),
            None => self.fetch(range, margins),
        }
    }

    fn width(&self) -> u64 {
        self.layout.dtype.width() as u64
    }

    fn fetch(&self, range: Range<u64>, margins: [u64; 2]) -> Result<Bytes> {
        let width = self.width();
        if self.frames.is_none() && self.pieces.is_none() && self.handle.is_mapped() {
            let (offset, length) = (self.layout.byte_offset(range.start), (range.end - range.start) * width);
            return self.handle.read_around(offset, length, margins.map(|margin| margin * width));
        }
        let (start, end) = ((range.start - margins[0]) * width, (range.end + margins[1]) * width);
        let mut joined = Vec::new();
        while start + (joined.len() as u64) < end {
            let at = start + joined.len() as u64;
            let (first, chunk) = self.chunk_at(at)?;
            let part = chunk.slice((at - first) as usize..chunk.len().min((end - first) as usize));
            if part.len() as u64 == end - start {
                return Ok(part);
            }
            joined.reserve_exact((end - at) as usize);
            joined.extend_from_slice(&part);
        }
        Ok(joined.into())
    }

    /// The chunk that holds a byte of the data, and where it starts. A frame can only be decompressed from its start,
    /// so each frame is one chunk, whatever the chunk size.
    fn chunk_at(&self, byte: u64) -> Result<(u64, Bytes)> {
        let (loader, width) = (&self.handle.loader, self.width());
        let key = |content: &Range<u64>| self.chunk_key(content);
        if let Some(Pieces { container, .. }) = &self.pieces {
            let piece = container.holding(byte / width);
            return Ok((container.pieces[piece].tokens.start * width, self.piece(piece)?.0));
        }
        if let Some(index) = &self.frames {
            let number = index.holding(byte);
            let content = &index.frames[number].content;
            return Ok((content.start, loader.cache.get(key(content), &self.file, || self.decompress(index, number))?));
        }
        let settings = loader.settings();
        let size = settings.chunk_elements.min(settings.cache_bytes / width) * width;
        let start = byte / size * size;
        let key = key(&(start..start.saturating_add(size).min(self.layout.data_bytes())));
        Ok((start, loader.cache.get(key, &self.file, || self.handle.read(key.offset, key.bytes))?))
    }

    fn chunk_key(&self, content: &Range<u64>) -> ChunkKey {
        ChunkKey {
            file: self.handle.key,
            offset: self.layout.data_offset + content.start,
            first_element: content.start / self.width(),
            elements: (content.end - content.start) / self.width(),
            bytes: content.end - content.start,
        }
    }

    fn decompress(&self, index: &FrameIndex, number: usize) -> Result<Bytes> {
        let frame @ Frame { stored, content } = &index.frames[number];
        if let Some(Err(why)) = index.outcome(number) {
            return Err(self.corrupt(frame, &why));
        }
        let (stored, length) =
            (self.handle.read(stored.start, stored.end - stored.start)?, content.end - content.start);
        let outcome = match zstd::bulk::decompress(&stored, length as usize) {
            Ok(bytes) if bytes.len() as u64 == length => Ok(bytes),
            Ok(_) => Err("it holds less than it claims".to_owned()),
            Err(error) => Err(error.to_string()),
        };
        index.record(number, outcome.as_ref().map(drop).map_err(String::clone));
        outcome.map(Bytes::from).map_err(|why| self.corrupt(frame, &why))
    }

    /// Whether a frame decompresses, or why not.
    pub fn verify(&self, index: &FrameIndex, number: usize) -> Result<std::result::Result<(), String>> {
        if index.outcome(number).is_none()
            && let Err(failure) = self.chunk_at(index.frames[number].content.start)
            && failure.code != FailureCode::CorruptFrame
        {
            return Err(failure);
        }
        Ok(index.outcome(number).unwrap_or(Ok(())))
    }

    pub(crate) fn corrupt(&self, frame: &Frame, why: &str) -> Failure {
        let damage = frame.corrupt(why);
        Failure::at(FailureCode::CorruptFrame, &self.handle.source.path, damage.cause, damage.hint)
    }

    fn gather(&self, shape: &[u64], range: Range<u64>) -> Result<Bytes> {
        let stored_at = |index: u64| {
            shape.iter().rev().fold((index, 0), |(rest, at), &length| (rest / length, at * length + rest % length)).1
        };
        let mut wanted: Vec<_> = range.map(stored_at).zip(0..).collect();
        wanted.sort_unstable();
        let width = self.width() as usize;
        let mut bytes = vec![0; wanted.len() * width];
        for run in wanted.chunk_by(|a, b| b.0 - a.0 < GATHER_GAP && a.0 / MOST_GATHERED == b.0 / MOST_GATHERED) {
            let first = run[0].0;
            let stored = self.fetch(first..run[run.len() - 1].0 + 1, [0, 0])?;
            for &(at, place) in run {
                bytes[place * width..][..width].copy_from_slice(&stored[(at - first) as usize * width..][..width]);
            }
        }
        Ok(bytes.into())
    }
}
