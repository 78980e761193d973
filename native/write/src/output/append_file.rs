//! An append-only partial file. Resuming truncates it to a saved length.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
    path::PathBuf,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use base::failure::Result;
use storage::{FileReader, ReadMode, access, advice};

use super::{Partials, disk, journal, partial::Partial};

const BUFFER_BYTES: usize = 256 << 10;
const WRITEBACK_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedFile {
    pub partial: usize,
    pub bytes: u64,
}

pub struct AppendFile {
    /// Error messages name the folder, since the file itself is hidden.
    folder: PathBuf,
    path: PathBuf,
    file: BufWriter<File>,
    partial: usize,
    pub bytes: u64,
    written_back: u64,
    synced: Option<u64>,
}

impl AppendFile {
    pub fn create(partials: &Partials) -> Result<Self> {
        let Partial { file, number, .. } = partials.create()?;
        Ok(Self::on(partials, file, SavedFile { partial: number, bytes: 0 }))
    }

    pub fn reopen(partials: &Partials, saved: SavedFile) -> Result<Self> {
        let path = partials.path(saved.partial);
        if !access::metadata(&path).is_ok_and(|metadata| metadata.len() >= saved.bytes) {
            return Err(journal::lost(&path));
        }
        let open = || {
            let mut file = access::open_with(&path, File::options().write(true))?;
            file.set_len(saved.bytes)?;
            file.seek(io::SeekFrom::End(0)).map(|_| file)
        };
        Ok(Self::on(partials, disk::change(&path, open)?, saved))
    }

    fn on(partials: &Partials, file: File, SavedFile { partial, bytes }: SavedFile) -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, file);
        let path = partials.path(partial);
        Self { folder: partials.folder.clone(), path, file, partial, bytes, written_back: bytes, synced: None }
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        disk::change(&self.folder, || self.file.write_all(bytes))?;
        self.bytes += bytes.len() as u64;
        // Writeback lags by one buffer, so that no page is flushed and then modified again.
        let settled = self.bytes.saturating_sub(BUFFER_BYTES as u64) / WRITEBACK_BYTES * WRITEBACK_BYTES;
        if settled > self.written_back {
            advice::start_writeback(self.file.get_ref(), self.written_back, settled - self.written_back);
            self.written_back = settled;
        }
        Ok(())
    }

    /// Makes what has been appended durable.
    pub fn save(&mut self) -> Result<SavedFile> {
        if self.synced != Some(self.bytes) {
            disk::change(&self.folder, || self.file.flush().and_then(|()| self.file.get_ref().sync_all()))?;
            self.synced = Some(self.bytes);
        }
        Ok(SavedFile { partial: self.partial, bytes: self.bytes })
    }

    /// Syncs the file and returns its contents, memory-mapped if possible.
    pub fn save_and_read(&mut self) -> Result<Bytes> {
        self.save()?;
        FileReader::open(&self.path, ReadMode::Mapped)?.read(0, self.bytes)
    }

    /// Writes over the file's first bytes, and saves it for the last time.
    pub fn close_with_header(mut self, header: &[u8]) -> Result<SavedFile> {
        disk::change(&self.folder, || self.file.rewind().and_then(|()| self.file.write_all(header)))?;
        self.synced = None;
        self.save()
    }
}
