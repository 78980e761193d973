//! Deals encoded documents out to the train and validation shards.

use serde::{Deserialize, Serialize};

use super::{
    folder::OutputFolder,
    journal::Closed,
    log::{Log, Saved},
    manifest::OptionsRecord,
    output::{SavedShard, ShardWriter, Style, recode},
    plan::Plan,
    sources::{self, Origin},
};
use crate::{dataset::Split, failure::Result, formats::Dtype};

/// A document's separator and then its ids, in the tokenizer's element type, or a fragment of that.
pub struct Part<'a> {
    pub bytes: &'a [u8],
    /// Given with the first part of a document.
    pub origin: Option<Origin>,
    pub ends: bool,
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
    style: Style,
    /// The type of the ids that come in.
    encoded_as: Dtype,
    recoded: Vec<u8>,
    /// The separator as it is stored, where it goes after its document.
    trailer: Option<Vec<u8>>,
    pub documents: u64,
    open: [Option<ShardWriter>; 2],
    /// Of the next shard of each split.
    numbers: [usize; 2],
    sources: Log,
    /// Whole and synced, and waiting for a checkpoint before they get their names.
    pub closed: Vec<Closed>,
}

impl Packer {
    pub fn new(folder: &mut OutputFolder, plan: &Plan, encoded_as: Dtype) -> Result<Self> {
        let mut sources = Log::create(folder)?;
        sources.append(sources::HEADER)?;
        Ok(Self::on(plan, encoded_as, sources))
    }

    pub fn reopen(folder: &OutputFolder, plan: &Plan, encoded_as: Dtype, saved: SavedPacker) -> Result<Self> {
        let packer = Self::on(plan, encoded_as, Log::reopen(folder, saved.sources)?);
        let reopen = |shard| ShardWriter::reopen(folder, &packer.style, shard);
        let [val, train] = saved.open.map(|shard| shard.map(reopen).transpose());
        Ok(Self { documents: saved.documents, open: [val?, train?], numbers: saved.numbers, ..packer })
    }

    fn on(plan: &Plan, encoded_as: Dtype, sources: Log) -> Self {
        let style = plan.style();
        let separator = plan.separator.id.to_le_bytes()[..style.dtype.width()].to_vec();
        Self {
            options: plan.options.clone(),
            trailer: style.format.convention().separator_trails.then_some(separator),
            style,
            encoded_as,
            recoded: vec![],
            documents: 0,
            open: [None, None],
            numbers: [0, 0],
            sources,
            closed: vec![],
        }
    }

    /// Only between documents.
    pub fn save(&mut self) -> Result<SavedPacker> {
        let [val, train] = self.open.each_mut().map(|shard| shard.as_mut().map(ShardWriter::save).transpose());
        Ok(SavedPacker {
            documents: self.documents,
            open: [val?, train?],
            numbers: self.numbers,
            sources: self.sources.save()?,
        })
    }

    pub fn add(&mut self, folder: &mut OutputFolder, Part { mut bytes, origin, ends }: Part) -> Result<()> {
        self.documents += u64::from(origin.is_some());
        let val_every = self.options.val_every;
        let split =
            if val_every > 0 && (self.documents - 1).is_multiple_of(val_every) { Split::Val } else { Split::Train };
        if origin.is_some() && self.documents == 2 {
            self.close_if_full(folder, Split::Val)?;
        }
        let shard = match &mut self.open[split as usize] {
            Some(shard) => shard,
            vacant => vacant.insert(ShardWriter::create(folder, &self.style)?),
        };
        if let Some(origin) = origin {
            // A document starts before its shard is full, and `shard_tokens` fits 32 bits.
            self.sources.append(bytemuck::bytes_of(&Origin { token_offset: shard.tokens as u32, ..origin }))?;
            bytes = &bytes[if self.trailer.is_some() { self.encoded_as.width() } else { 0 }..];
        }
        if self.encoded_as.width() != self.style.dtype.width() {
            recode(bytes, self.encoded_as, self.style.dtype, &mut self.recoded);
            bytes = &self.recoded;
        }
        shard.append(bytes)?;
        if !ends {
            return Ok(());
        }
        self.trailer.iter().try_for_each(|separator| shard.append(separator))?;
        shard.end_document()?;
        // The first document's split depends on whether there is a second, so its shard stays open until then.
        if self.documents > 1 || split == Split::Train { self.close_if_full(folder, split) } else { Ok(()) }
    }

    pub fn close_all(&mut self, folder: &mut OutputFolder) -> Result<()> {
        if self.documents == 1 && self.open[Split::Val as usize].is_some() {
            self.open.swap(Split::Val as usize, Split::Train as usize);
        }
        [Split::Val, Split::Train].into_iter().try_for_each(|split| {
            let sole_name = self.style.format.sole_name(split).filter(|_| self.numbers[split as usize] == 0);
            self.close(folder, split, sole_name)
        })
    }

    fn close_if_full(&mut self, folder: &mut OutputFolder, split: Split) -> Result<()> {
        let is_full = self.open[split as usize].as_ref().is_some_and(|it| it.tokens >= self.options.shard_tokens);
        if is_full { self.close(folder, split, None) } else { Ok(()) }
    }

    fn close(&mut self, folder: &mut OutputFolder, split: Split, name: Option<String>) -> Result<()> {
        let Some(shard) = self.open[split as usize].take() else { return Ok(()) };
        let number = &mut self.numbers[split as usize];
        let file = name.unwrap_or_else(|| self.style.format.shard_name(&self.options.name, split, *number));
        *number += 1;
        self.closed.push(shard.close(&self.style, file, split, || Log::create(folder))?);
        Ok(())
    }
}
