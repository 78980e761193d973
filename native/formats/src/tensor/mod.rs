//! A file's elements, read on demand: in place where they can be, and otherwise through the chunk cache.

mod damage;
mod element;
pub(crate) mod float8;
mod pieces;
mod sequential;
mod summary;
mod values;

use std::{ops::Range, sync::Arc};

use bytes::Bytes;

use base::{
    failure::{Failure, FailureCode, Result},
    wording::{counted, exact},
};
use storage::{ChunkKey, FileReader, Loader, SourceFile};

use self::pieces::Pieces;
use crate::{
    Contents, Layout,
    archive::{Frame, FrameIndex},
};

pub use element::{Bf16, Element, Elements, F16, IdBuffer};
pub use sequential::{read_sequentially, read_sequentially_from};
pub use summary::{TensorStats, summarize};
pub use values::{ValueOptions, values};

/// Elements of a column-major array that lie closer than this are fetched by one read.
const GATHER_GAP: u64 = 4096;
const MAX_GATHERED: u64 = 1 << 20;

/// Threads may share it.
pub struct LazyTensor {
    pub reader: FileReader,
    pub loader: Arc<Loader>,
    pub layout: Layout,
    pub frames: Option<Arc<FrameIndex>>,
    pub pieces: Option<Pieces>,
    /// The shape of a column-major array, which is needed to return its elements in row-major order.
    transposed: Option<Vec<u64>>,
    /// The file name that the cache shows for its chunks.
    file: String,
}

impl LazyTensor {
    pub fn open(
        loader: &Arc<Loader>,
        source: &SourceFile,
        layout: Layout,
        contents: &Contents,
        file: String,
    ) -> Result<Self> {
        let is_transposed = contents.column_major && contents.shape.iter().filter(|&&length| length > 1).count() > 1;
        let transposed = is_transposed.then(|| contents.shape.clone());
        let pieces = contents.container.as_ref().map(Pieces::of);
        let (reader, frames) = (loader.open(source)?, contents.frames.clone());
        Ok(Self { reader, loader: loader.clone(), layout, frames, pieces, transposed, file })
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
            return Err(Failure::at(FailureCode::BadOption, &self.reader.source.path, cause, "Ask for its own type."));
        }
        Ok(Elements::new(self.ordered(range, margins)?, self.layout.big_endian))
    }

    /// Reads integers as token ids, with `margins` extra ids before and after. A negative value reads as its two's
    /// complement and a huge one saturates, so both are outside every vocabulary.
    pub fn ids(&self, range: Range<u64>, margins: [u64; 2]) -> Result<IdBuffer> {
        Ok(IdBuffer::new(self.ordered(range, margins)?, self.layout))
    }

    /// Whether [`Self::ids`] returns the stored bytes unchanged.
    pub fn stores_plain_ids(&self) -> bool {
        IdBuffer::is_plain(self.layout) && self.transposed.is_none()
    }

    /// The decompressed bytes, in the file's own byte order and element order.
    pub fn stored(&self, range: Range<u64>) -> Result<Bytes> {
        self.ensure_inside(&range)?;
        self.fetch(range, [0, 0])
    }

    fn ensure_inside(&self, range: &Range<u64>) -> Result<()> {
        if range.start <= range.end && range.end <= self.layout.elements {
            return Ok(());
        }
        let held = counted(self.layout.elements, "element");
        let cause = format!("cannot read elements {} to {}: it holds {held}.", exact(range.start), exact(range.end));
        Err(Failure::at(FailureCode::OutOfRange, &self.reader.source.path, cause, "Positions count from 0."))
    }

    fn ordered(&self, range: Range<u64>, margins: [u64; 2]) -> Result<Bytes> {
        let whole = range.start.wrapping_sub(margins[0])..range.end.saturating_add(margins[1]);
        self.ensure_inside(&range).and_then(|()| self.ensure_inside(&whole))?;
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
        if self.frames.is_none() && self.pieces.is_none() && self.reader.mapped().is_some() {
            let (offset, length) = (self.layout.byte_offset(range.start), (range.end - range.start) * width);
            return self.reader.read_around(offset, length, margins.map(|margin| margin * width));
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
        let (loader, width) = (&self.loader, self.width());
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
        Ok((start, loader.cache.get(key, &self.file, || self.reader.read(key.offset, key.bytes))?))
    }

    fn chunk_key(&self, content: &Range<u64>) -> ChunkKey {
        ChunkKey {
            file: self.reader.source.key(),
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
            (self.reader.read(stored.start, stored.end - stored.start)?, content.end - content.start);
        let outcome = match zstd::bulk::decompress(&stored, length as usize) {
            Ok(bytes) if bytes.len() as u64 == length => Ok(bytes),
            Ok(_) => Err("it holds less than it claims".to_owned()),
            Err(error) => Err(error.to_string()),
        };
        index.record(number, outcome.as_ref().map(drop).map_err(String::clone));
        outcome.map(Bytes::from).map_err(|why| self.corrupt(frame, &why))
    }

    pub(crate) fn corrupt(&self, frame: &Frame, why: &str) -> Failure {
        let damage = frame.corrupt(why);
        Failure::at(FailureCode::CorruptFrame, &self.reader.source.path, damage.cause, damage.hint)
    }

    fn gather(&self, shape: &[u64], range: Range<u64>) -> Result<Bytes> {
        let stored_at = |index: u64| {
            shape.iter().rev().fold((index, 0), |(rest, at), &length| (rest / length, at * length + rest % length)).1
        };
        let mut wanted: Vec<_> = range.map(stored_at).zip(0..).collect();
        wanted.sort_unstable();
        let width = self.width() as usize;
        let mut bytes = vec![0; wanted.len() * width];
        for run in wanted.chunk_by(|a, b| b.0 - a.0 < GATHER_GAP && a.0 / MAX_GATHERED == b.0 / MAX_GATHERED) {
            let first = run[0].0;
            let stored = self.fetch(first..run[run.len() - 1].0 + 1, [0, 0])?;
            for &(at, place) in run {
                bytes[place * width..][..width].copy_from_slice(&stored[(at - first) as usize * width..][..width]);
            }
        }
        Ok(bytes.into())
    }
}
