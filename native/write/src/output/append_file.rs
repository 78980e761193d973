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
/// Below this, a call of its own costs more than a copy.
const MIN_DIRECT_BYTES: usize = 32 << 10;
const WRITEBACK_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedFile {
    pub partial: usize,
    pub bytes: u64,
    /// Of what follows any header. Journals before version 3 have none.
    #[serde(default)]
    pub crc32: Option<u32>,
}

/// The start of some bytes: its length and its checksum.
#[derive(Clone, Copy, Default)]
pub struct Prefix {
    bytes: usize,
    crc32: u32,
}

impl Prefix {
    /// All of `bytes`, which start with this prefix.
    pub fn extended_to(self, bytes: &[u8]) -> Self {
        let mut checksum = Hasher::new_with_initial(self.crc32);
        checksum.update(&bytes[self.bytes..]);
        Self { bytes: bytes.len(), crc32: checksum.finalize() }
    }

    pub fn bytes_since(self, earlier: Self) -> usize {
        self.bytes - earlier.bytes
    }
}

pub struct AppendFile {
    /// Error messages name the folder, since the file itself is hidden.
    folder: PathBuf,
    path: PathBuf,
    file: BufWriter<File>,
    partial: usize,
    pub bytes: u64,
    header_bytes: u64,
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
        Ok(Self { header_bytes, ..created })
    }

    pub fn reopen(partials: &Partials, saved: SavedFile, header_bytes: u64, task: &Task) -> Result<Self> {
        let path = partials.path(saved.partial);
        let checksum = verify::saved_part(&path, header_bytes..saved.bytes, saved.crc32, task)?;
        let open = || {
            let mut file = access::open_with(&path, File::options().write(true))?;
            file.set_len(saved.bytes)?;
            file.seek(io::SeekFrom::End(0)).map(|_| file)
        };
        Ok(Self {
            header_bytes,
            ..Self::on(partials, disk::change(&path, open)?, saved.partial, saved.bytes, checksum)
        })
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
            header_bytes: 0,
            checksum,
            written_back: bytes,
            synced: None,
        }
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        disk::change(&self.folder, || self.file.write_all(bytes))?;
        self.checksum.update(bytes);
        self.count(bytes.len());
        Ok(())
    }

    /// Appends the part of `bytes` between two of its prefixes. A long part is neither copied nor read on this thread.
    pub fn append_between(&mut self, bytes: &[u8], from: Prefix, to: Prefix) -> Result<()> {
        let part = &bytes[from.bytes..to.bytes];
        if part.len() < MIN_DIRECT_BYTES {
            return self.append(part);
        }
        disk::change(&self.folder, || self.file.flush().and_then(|()| self.file.get_mut().write_all(part)))?;
        // A CRC is linear, so the shorter prefix cancels out of the longer one.
        let so_far = self.checksum.clone().finalize() ^ from.crc32;
        self.checksum = Hasher::new_with_initial_len(so_far, self.bytes - self.header_bytes);
        self.checksum.combine(&Hasher::new_with_initial_len(to.crc32, part.len() as u64));
        self.count(part.len());
        Ok(())
    }

    fn count(&mut self, appended: usize) {
        self.bytes += appended as u64;
        // Writeback lags by one buffer, so that no page is flushed and then modified again.
        let settled = self.bytes.saturating_sub(BUFFER_BYTES as u64) / WRITEBACK_BYTES * WRITEBACK_BYTES;
        if settled > self.written_back {
            advice::start_writeback(self.file.get_ref(), self.written_back, settled - self.written_back);
            self.written_back = settled;
        }
    }

    /// Makes what has been appended durable.
    pub fn save(&mut self) -> Result<SavedFile> {
        if self.synced != Some(self.bytes) {
            disk::change(&self.folder, || self.file.flush().and_then(|()| storage::sync(self.file.get_ref())))?;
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
