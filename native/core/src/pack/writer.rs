//! Deals encoded documents out to the train and validation shards.

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::{
    folder::{OutputFolder, shard_name},
    journal::Closed,
    log::{Log, Saved},
    manifest::{self, OptionsRecord, WrittenShard},
    sources::{self, Origin},
};
use crate::{
    dataset::Split,
    failure::{Failure, FailureCode, Result},
    formats::{Dtype, llmc},
    wording::exact,
};

/// A document's separator and ids as a shard stores them, or a fragment of that.
pub struct Part<'a> {
    pub bytes: &'a [u8],
    /// Given with the first part of a document.
    pub origin: Option<Origin>,
    pub ends: bool,
}

struct OpenShard {
    log: Log,
    payload: Hasher,
    documents: u64,
}

impl OpenShard {
    fn payload_bytes(&self) -> u64 {
        self.log.bytes - llmc::HEADER_BYTES as u64
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedShard {
    log: Saved,
    crc32: u32,
    documents: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedPacker {
    pub documents: u64,
    /// Validation, then train.
    open: [Option<SavedShard>; 2],
    numbers: [usize; 2],
    pub sources: Saved,
}

pub struct Packer {
    options: OptionsRecord,
    dtype: Dtype,
    pub documents: u64,
    open: [Option<OpenShard>; 2],
    /// Of the next shard of each split.
    numbers: [usize; 2],
    sources: Log,
    /// Whole and synced, and waiting for a checkpoint before they get their names.
    pub closed: Vec<Closed>,
}

impl Packer {
    pub fn new(folder: &mut OutputFolder, options: OptionsRecord, dtype: Dtype) -> Result<Self> {
        let mut sources = Log::create(folder)?;
        sources.append(sources::HEADER)?;
        Ok(Self { options, dtype, documents: 0, open: [None, None], numbers: [0, 0], sources, closed: vec![] })
    }

    pub fn reopen(folder: &OutputFolder, options: OptionsRecord, dtype: Dtype, saved: SavedPacker) -> Result<Self> {
        let reopen = |SavedShard { log, crc32, documents }| {
            let payload = Hasher::new_with_initial_len(crc32, log.bytes.saturating_sub(llmc::HEADER_BYTES as u64));
            Ok(OpenShard { log: Log::reopen(folder, log)?, payload, documents })
        };
        let [val, train] = saved.open.map(|shard| shard.map(reopen).transpose());
        let (documents, numbers, sources) = (saved.documents, saved.numbers, Log::reopen(folder, saved.sources)?);
        Ok(Self { options, dtype, documents, open: [val?, train?], numbers, sources, closed: vec![] })
    }

    /// Only between documents.
    pub fn save(&mut self) -> Result<SavedPacker> {
        let save = |shard: &mut OpenShard| {
            Ok(SavedShard {
                log: shard.log.save()?,
                crc32: shard.payload.clone().finalize(),
                documents: shard.documents,
            })
        };
        let [val, train] = self.open.each_mut().map(|shard| shard.as_mut().map(save).transpose());
        Ok(SavedPacker {
            documents: self.documents,
            open: [val?, train?],
            numbers: self.numbers,
            sources: self.sources.save()?,
        })
    }

    pub fn add(&mut self, folder: &mut OutputFolder, Part { bytes, origin, ends }: Part) -> Result<()> {
        self.documents += u64::from(origin.is_some());
        let (val_every, width) = (self.options.val_every, self.dtype.width() as u64);
        let split =
            if val_every > 0 && (self.documents - 1).is_multiple_of(val_every) { Split::Val } else { Split::Train };
        if origin.is_some() && self.documents == 2 {
            self.close_if_full(Split::Val)?;
        }
        let shard = match &mut self.open[split as usize] {
            Some(shard) => shard,
            vacant => {
                let mut log = Log::create(folder)?;
                log.append(&[0; llmc::HEADER_BYTES])?;
                vacant.insert(OpenShard { log, payload: Hasher::new(), documents: 0 })
            }
        };
        if (shard.payload_bytes() + bytes.len() as u64) / width > llmc::MOST_TOKENS {
            let message =
                format!("A document takes a shard past {} tokens, the format's limit.", exact(llmc::MOST_TOKENS));
            let hint = "Lower --shard-tokens, or cut the document up with --split.";
            return Err(Failure::new(FailureCode::OverLimit, message, hint));
        }
        if let Some(origin) = origin {
            shard.documents += 1;
            self.sources.append(bytemuck::bytes_of(&Origin {
                token_offset: (shard.payload_bytes() / width) as u32,
                ..origin
            }))?;
        }
        shard.log.append(bytes)?;
        shard.payload.update(bytes);
        // The first document's split depends on whether there is a second, so its shard stays open until then.
        if ends && (self.documents > 1 || split == Split::Train) { self.close_if_full(split) } else { Ok(()) }
    }

    pub fn close_all(&mut self) -> Result<()> {
        if self.documents == 1 && self.open[Split::Val as usize].is_some() {
            self.open.swap(Split::Val as usize, Split::Train as usize);
        }
        self.close(Split::Val).and_then(|()| self.close(Split::Train))
    }

    fn close_if_full(&mut self, split: Split) -> Result<()> {
        let full_bytes = self.options.shard_tokens * self.dtype.width() as u64;
        let is_full = self.open[split as usize].as_ref().is_some_and(|shard| shard.payload_bytes() >= full_bytes);
        if is_full { self.close(split) } else { Ok(()) }
    }

    fn close(&mut self, split: Split) -> Result<()> {
        let Some(shard) = self.open[split as usize].take() else { return Ok(()) };
        let tokens = shard.payload_bytes() / self.dtype.width() as u64;
        let header = llmc::header(self.dtype, tokens as i32);
        let mut checksum = Hasher::new();
        checksum.update(&header);
        checksum.combine(&shard.payload);
        let file = shard_name(&self.options.name, split, self.numbers[split as usize]);
        self.numbers[split as usize] += 1;
        let written =
            WrittenShard { file, split, tokens, documents: shard.documents, crc32: manifest::hex(checksum.finalize()) };
        self.closed.push(Closed { partial: shard.log.close_with_header(&header)?.partial, shard: written });
        Ok(())
    }
}
