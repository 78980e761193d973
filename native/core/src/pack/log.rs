//! A partial file that only grows, so that resuming is cutting it back to a saved length.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use super::{
    disk,
    folder::{OutputFolder, Partial},
    journal,
};
use crate::{
    access,
    failure::Result,
    memory::{Mapping, SourceFile, hints},
};

const BUFFER_BYTES: usize = 256 << 10;
const WRITEBACK_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Saved {
    pub partial: usize,
    pub bytes: u64,
}

pub struct Log {
    /// The folder, which is what a message about a hidden file should name.
    folder: PathBuf,
    path: PathBuf,
    file: BufWriter<File>,
    partial: usize,
    pub bytes: u64,
    written_back: u64,
    synced: Option<u64>,
}

impl Log {
    pub fn create(folder: &mut OutputFolder) -> Result<Self> {
        let Partial { file, number, .. } = folder.create_partial()?;
        Ok(Self::on(folder, file, Saved { partial: number, bytes: 0 }))
    }

    pub fn reopen(folder: &OutputFolder, saved: Saved) -> Result<Self> {
        let path = folder.partial_path(saved.partial);
        if !access::metadata(&path).is_ok_and(|metadata| metadata.len() >= saved.bytes) {
            return Err(journal::lost(&path));
        }
        let open = || {
            let mut file = access::open_with(&path, File::options().write(true))?;
            file.set_len(saved.bytes)?;
            file.seek(io::SeekFrom::End(0)).map(|_| file)
        };
        Ok(Self::on(folder, disk::change(&path, open)?, saved))
    }

    fn on(folder: &OutputFolder, file: File, Saved { partial, bytes }: Saved) -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, file);
        let path = folder.partial_path(partial);
        Self { folder: folder.path.clone(), path, file, partial, bytes, written_back: bytes, synced: None }
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        disk::change(&self.folder, || self.file.write_all(bytes))?;
        self.bytes += bytes.len() as u64;
        // A step behind, so that no page is sent to the disk and then written to again.
        let settled = self.bytes.saturating_sub(BUFFER_BYTES as u64) / WRITEBACK_BYTES * WRITEBACK_BYTES;
        if settled > self.written_back {
            hints::start_writeback(self.file.get_ref(), self.written_back, settled - self.written_back);
            self.written_back = settled;
        }
        Ok(())
    }

    /// Makes what has been appended durable.
    pub fn save(&mut self) -> Result<Saved> {
        if self.synced != Some(self.bytes) {
            disk::change(&self.folder, || self.file.flush().and_then(|()| self.file.get_ref().sync_all()))?;
            self.synced = Some(self.bytes);
        }
        Ok(Saved { partial: self.partial, bytes: self.bytes })
    }

    pub fn save_and_map(&mut self) -> Result<Mapping> {
        self.save()?;
        SourceFile::with_head(&self.path, 0)?.0.map()
    }

    /// Writes over the file's first bytes, and saves it for the last time.
    pub fn close_with_header(mut self, header: &[u8]) -> Result<Saved> {
        disk::change(&self.folder, || self.file.rewind().and_then(|()| self.file.write_all(header)))?;
        self.synced = None;
        self.save()
    }
}
