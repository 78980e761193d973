//! Small reads of a file that is being opened: its header, and the starts of its frames.

use std::{fs::File, io, ops::Range, path::Path};

use super::{SourceFile, file::read_at, hints};
use crate::{
    access,
    failure::{Failure, Result},
};

/// Direct reads start and end on a block, in the file and in memory.
const BLOCK: usize = 4096;

pub struct Peek {
    pub source: SourceFile,
    file: File,
    direct: Option<File>,
}

impl Peek {
    /// With `traceless`, reads go round the page cache where the system can, and leave it as it was.
    pub fn open(path: &Path, traceless: bool) -> Result<Self> {
        let open = || -> io::Result<_> {
            let file = access::open(path)?;
            hints::no_read_ahead(&file);
            let source = SourceFile::from_metadata(path, &file.metadata()?);
            Ok(Self { source, file, direct: traceless.then(|| open_direct(path)).flatten() })
        };
        open().map_err(|error| Failure::reading(path, &error))
    }

    pub fn is_traceless(&self) -> bool {
        self.direct.is_some()
    }

    /// The range is cut to the file's length.
    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let length = range.end.min(self.source.bytes).saturating_sub(range.start) as usize;
        if let Some(bytes) = self.direct.as_ref().and_then(|file| read_direct(file, range.start, length)) {
            return Ok(bytes);
        }
        let mut bytes = vec![0; length];
        self.source.fill(&self.file, range.start, &mut bytes).map(|()| bytes)
    }
}

#[allow(unused_variables)]
fn open_direct(path: &Path) -> Option<File> {
    #[cfg(target_os = "linux")]
    return access::open_flagged(path, File::options().read(true), libc::O_DIRECT).ok();
    #[cfg(not(target_os = "linux"))]
    None
}

fn read_direct(file: &File, offset: u64, length: usize) -> Option<Vec<u8>> {
    let lead = (offset % BLOCK as u64) as usize;
    let span = (lead + length).next_multiple_of(BLOCK);
    let mut room = vec![0; span + BLOCK];
    let start = room.as_ptr().align_offset(BLOCK);
    let blocks = room.get_mut(start..start + span)?;
    let filled = read_at(file, offset - lead as u64, blocks).ok()?;
    blocks[..filled].get(lead..lead + length).map(<[u8]>::to_vec)
}
