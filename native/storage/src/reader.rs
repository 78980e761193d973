//! The engine's only file reader. It reads by offset: in place from a mapping if it has one, and otherwise by copying.

use std::{fs::File, io, ops::Range, path::Path, sync::Arc};

use bytes::Bytes;

use base::{
    failure::{Failure, FailureCode, Result},
    task::{Cancellation, Task},
    wording::{counted, exact},
};

use crate::{Mapping, SourceFile, access, advice, loader::ReadTracker};

/// Direct I/O needs the file offset, the length and the buffer aligned to this.
const DIRECT_IO_ALIGNMENT: usize = 4096;
const BLOCK_BYTES: u64 = 256 << 10;

/// The expected access pattern. It affects speed and the page cache, never the bytes read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ReadMode {
    /// Small reads, such as of headers. The kernel reads nothing ahead.
    Scattered,
    /// Like `Scattered`, but with direct I/O where available, so that the page cache is left unchanged.
    BypassPageCache,
    /// From start to end.
    Sequential,
    /// In place from a mapping. Falls back to `Sequential` if the file system refuses to map the file.
    Mapped,
}

/// An open file. Threads may share it, and clones share the descriptor and the mapping.
#[derive(Clone)]
pub struct FileReader {
    pub source: SourceFile,
    mode: ReadMode,
    pub(crate) file: Arc<File>,
    direct: Option<Arc<File>>,
    pub(crate) mapping: Option<Mapping>,
    /// The mapped bytes. `None` if there is no mapping, or after [`Self::copying`].
    in_place: Option<Bytes>,
    pub(crate) tracker: Option<Arc<ReadTracker>>,
    cancellation: Option<Cancellation>,
}

impl FileReader {
    /// Opens whatever is at the path now. [`SourceFile::reader`] also checks that the file is unchanged.
    pub fn open(path: &Path, mode: ReadMode) -> Result<Self> {
        let unreadable = |error| Failure::reading(path, &error);
        let file = access::open(path).map_err(unreadable)?;
        let source = SourceFile::from_metadata(path, &file.metadata().map_err(unreadable)?);
        if matches!(mode, ReadMode::Scattered | ReadMode::BypassPageCache) {
            advice::set_read_ahead(&file, advice::ReadAhead::Off);
        }
        // Mapping can fail: FUSE in direct-io mode, for example, refuses every shared mapping.
        let mapping = (mode == ReadMode::Mapped).then(|| Mapping::of(&source, &file).ok()).flatten();
        Ok(Self {
            direct: (mode == ReadMode::BypassPageCache).then(|| open_direct(path)).flatten().map(Arc::new),
            in_place: mapping.clone().map(Bytes::from_owner),
            file: Arc::new(file),
            source,
            mode,
            mapping,
            tracker: None,
            cancellation: None,
        })
    }

    /// Opens another file in the same mode, and with the same cancellation.
    pub fn open_another(&self, path: &Path) -> Result<Self> {
        Ok(Self { cancellation: self.cancellation.clone(), ..Self::open(path, self.mode)? })
    }

    /// Every read fails once the task is cancelled, so a parser needs no task of its own.
    pub fn with_cancellation(self, task: &Task) -> Self {
        Self { cancellation: Some(task.cancellation()), ..self }
    }

    /// A reader whose reads are all copies, so that the file's pages do not count towards the process's memory.
    pub fn copying(&self) -> Self {
        Self { in_place: None, ..self.clone() }
    }

    pub fn size(&self) -> u64 {
        self.source.bytes
    }

    /// The whole file, if it is read in place.
    pub fn mapped(&self) -> Option<&Bytes> {
        self.in_place.as_ref()
    }

    /// Fails if the range goes past the end of the file.
    pub fn read(&self, offset: u64, length: u64) -> Result<Bytes> {
        self.read_around(offset, length, [0, 0])
    }

    /// Reads a range, clipped to the end of the file.
    pub fn read_up_to(&self, range: Range<u64>) -> Result<Bytes> {
        let start = range.start.min(self.size());
        self.read(start, range.end.clamp(start, self.size()) - start)
    }

    /// Reads a range plus `before` and `after` bytes of margin. The margins are seldom touched, so in a mapping the
    /// loader does not count them as read.
    pub fn read_around(&self, offset: u64, length: u64, [before, after]: [u64; 2]) -> Result<Bytes> {
        let whole =
            self.checked_range(offset.wrapping_sub(before), length.saturating_add(before).saturating_add(after))?;
        let Some(bytes) = &self.in_place else {
            let mut copy = vec![0; (whole.end - whole.start) as usize];
            return self.read_into(whole.start, &mut copy).map(|()| copy.into());
        };
        self.before_read(offset..offset + length, true)?;
        Ok(bytes.slice(whole.start as usize..whole.end as usize))
    }

    /// Fills `buffer` with a positioned read, even if the file is mapped.
    pub fn read_into(&self, mut offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        self.before_read(self.checked_range(offset, buffer.len() as u64)?, false)?;
        if let Some(bytes) = self.direct.as_ref().and_then(|file| read_direct(file, offset, buffer.len())) {
            buffer.copy_from_slice(&bytes);
            return Ok(());
        }
        while !buffer.is_empty() {
            match read_at(&self.file, offset, buffer) {
                Ok(0) => return Err(Failure::changed(&self.source.path)),
                Ok(count) => (offset, buffer) = (offset + count as u64, &mut buffer[count..]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Failure::reading(&self.source.path, &error)),
            }
        }
        Ok(())
    }

    /// Reads a range block by block, reusing one small buffer.
    pub fn for_each_block(&self, range: Range<u64>, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut buffer = vec![0; BLOCK_BYTES.min(range.end - range.start) as usize];
        range.clone().step_by(BLOCK_BYTES as usize).try_for_each(|offset| {
            let block = &mut buffer[..BLOCK_BYTES.min(range.end - offset) as usize];
            self.read_into(offset, block).and_then(|()| visit(block))
        })
    }

    /// For a library that needs `Read`. A read error is an `io::Error` that wraps the [`Failure`].
    pub fn cursor(&self, range: Range<u64>) -> FileCursor {
        FileCursor { reader: self.clone(), offset: range.start, end: range.end.min(self.size()) }
    }

    fn before_read(&self, range: Range<u64>, in_place: bool) -> Result<()> {
        self.cancellation.iter().try_for_each(Cancellation::check)?;
        self.tracker.iter().filter(|_| !range.is_empty()).for_each(|tracker| tracker.track(self, &range, in_place));
        Ok(())
    }

    fn checked_range(&self, offset: u64, length: u64) -> Result<Range<u64>> {
        let end = offset.checked_add(length).filter(|&end| end <= self.size());
        end.map(|end| offset..end).ok_or_else(|| {
            let (requested, size) = (counted(length, "byte"), exact(self.size()));
            let cause = format!("cannot read {requested} at byte {}: the file has {size}.", exact(offset));
            Failure::at(FailureCode::OutOfRange, &self.source.path, cause, "Read inside the file.")
        })
    }
}

/// An unbuffered `Read` over a range of a file. Seek positions count from the start of the file, not of the range.
pub struct FileCursor {
    reader: FileReader,
    offset: u64,
    end: u64,
}

impl io::Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.end.saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        if count > 0 {
            self.reader.read_into(self.offset, &mut buffer[..count]).map_err(io::Error::other)?;
        }
        self.offset += count as u64;
        Ok(count)
    }
}

impl io::Seek for FileCursor {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let offset = match to {
            io::SeekFrom::Start(offset) => Some(offset),
            io::SeekFrom::End(by) => self.end.checked_add_signed(by),
            io::SeekFrom::Current(by) => self.offset.checked_add_signed(by),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    std::os::windows::fs::FileExt::seek_read(file, buffer, offset)
}

#[allow(unused_variables)]
fn open_direct(path: &Path) -> Option<File> {
    #[cfg(target_os = "linux")]
    return access::open_flagged(path, File::options().read(true), libc::O_DIRECT).ok();
    #[cfg(not(target_os = "linux"))]
    None
}

fn read_direct(file: &File, offset: u64, length: usize) -> Option<Vec<u8>> {
    let padding = (offset % DIRECT_IO_ALIGNMENT as u64) as usize;
    let span = (padding + length).next_multiple_of(DIRECT_IO_ALIGNMENT);
    let mut buffer = vec![0; span + DIRECT_IO_ALIGNMENT];
    let start = buffer.as_ptr().align_offset(DIRECT_IO_ALIGNMENT);
    let blocks = buffer.get_mut(start..start + span)?;
    let filled = read_at(file, offset - padding as u64, blocks).ok()?;
    blocks[..filled].get(padding..padding + length).map(<[u8]>::to_vec)
}
