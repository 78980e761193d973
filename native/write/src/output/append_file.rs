//! An append-only partial file. Resuming verifies it, and truncates it to a saved length.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
    path::PathBuf,
};

use bytes::Bytes;
use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use base::{failure::Result, task::Task};
use manifest::WrittenSidecar;
use storage::{FileReader, ReadMode, access, advice};

use super::{Partials, disk, partial::Partial, verify};

const BUFFER_BYTES: usize = 256 << 10;
const WRITEBACK_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedFile {
    pub partial: usize,
    pub bytes: u64,
    /// Of what follows any header. Journals before version 3 have none.
    #[serde(default)]
    pub crc32: Option<u32>,
}

pub struct AppendFile {
    /// Error messages name the folder, since the file itself is hidden.
    folder: PathBuf,
    path: PathBuf,
    file: BufWriter<File>,
    partial: usize,
    pub bytes: u64,
    /// Of what follows the header.
    pub checksum: Hasher,
    written_back: u64,
    synced: Option<u64>,
}

impl AppendFile {
    pub fn create(partials: &Partials) -> Result<Self> {
        Self::with_room_for_header(partials, 0)
    }

    pub fn with_room_for_header(partials: &Partials, header_bytes: u64) -> Result<Self> {
        let Partial { file, number, .. } = partials.create()?;
        let mut created = Self::on(partials, file, number, 0, Hasher::new());
        if header_bytes > 0 {
            created.append(&vec![0; header_bytes as usize])?;
            created.checksum.reset();
        }
        Ok(created)
    }

    pub fn reopen(partials: &Partials, saved: SavedFile, header_bytes: u64, task: &Task) -> Result<Self> {
        let path = partials.path(saved.partial);
        let checksum = verify::saved_part(&path, header_bytes..saved.bytes, saved.crc32, task)?;
        let open = || {
            let mut file = access::open_with(&path, File::options().write(true))?;
            file.set_len(saved.bytes)?;
            file.seek(io::SeekFrom::End(0)).map(|_| file)
        };
        Ok(Self::on(partials, disk::change(&path, open)?, saved.partial, saved.bytes, checksum))
    }

    fn on(partials: &Partials, file: File, partial: usize, bytes: u64, checksum: Hasher) -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, file);
        let path = partials.path(partial);
        Self {
            folder: partials.folder.clone(),
            path,
            file,
            partial,
            bytes,
            checksum,
            written_back: bytes,
            synced: None,
        }
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        disk::change(&self.folder, || self.file.write_all(bytes))?;
        self.bytes += bytes.len() as u64;
        self.checksum.update(bytes);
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
        Ok(SavedFile { partial: self.partial, bytes: self.bytes, crc32: Some(self.checksum.clone().finalize()) })
    }

    /// Syncs the file and returns its contents, memory-mapped if possible.
    pub fn save_and_read(&mut self) -> Result<Bytes> {
        self.save()?;
        FileReader::open(&self.path, ReadMode::Mapped)?.read(0, self.bytes)
    }

    /// Saves it for the last time. Returns its number, and its entry in a manifest.
    pub fn close_as(mut self, file: String) -> Result<(usize, WrittenSidecar)> {
        let SavedFile { partial, bytes, .. } = self.save()?;
        Ok((partial, WrittenSidecar { file, bytes, crc32: manifest::hex(self.checksum.finalize()) }))
    }

    /// Writes over the file's first bytes, and saves it for the last time.
    pub fn close_with_header(mut self, header: &[u8]) -> Result<SavedFile> {
        disk::change(&self.folder, || self.file.rewind().and_then(|()| self.file.write_all(header)))?;
        self.synced = None;
        self.save()
    }
}
