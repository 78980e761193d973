//! Lays documents out as shards: it chooses their split, places their separators, and closes each shard that is full.

use serde::{Deserialize, Serialize};

use base::{
    failure::Result,
    model::{Dtype, Split, recode},
    task::Task,
};
use manifest::sources::{self, Origin};

use super::{
    DocumentChunk, DocumentStart,
    shard_writer::{SavedShard, ShardStyle, ShardWriter},
};
use crate::output::{AppendFile, ClosedShard, Partials, Prefix, SavedFile};

#[derive(Debug, Clone, Copy)]
pub struct Separator {
    pub id: u32,
    /// Whether it goes after its document, as opposed to before.
    pub trails: bool,
    /// A token for the document's other end.
    pub paired: Option<u32>,
}

impl Separator {
    /// The id that goes after a document, or else before it.
    pub fn id_at(self, after: bool) -> Option<u32> {
        if self.trails == after { Some(self.id) } else { self.paired }
    }

    pub fn tokens_per_document(self) -> u64 {
        1 + u64::from(self.paired.is_some())
    }
}

/// For the documents that do not bring their own split.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Splits {
    /// The first document and every nth after it go to validation, unless there is only one. 0 sends none.
    EveryNthToVal(u64),
    /// The same for documents that follow `earlier` others.
    EveryNthAfter {
        nth: u64,
        earlier: u64,
    },
    All(Split),
}

/// Takes a shard's split, its number in that split, and whether it was the split's only one when the job ended.
pub type NameShard<'a> = Box<dyn Fn(Split, usize, bool) -> String + 'a>;

pub struct SinkSettings<'a> {
    pub style: ShardStyle,
    /// `None` leaves the ids as they come.
    pub separator: Option<Separator>,
    pub splits: Splits,
    /// A shard closes after the document that brings it to this many tokens.
    pub shard_tokens: u64,
    pub name: NameShard<'a>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedSink {
    documents: u64,
    /// Validation, then train.
    open: [Option<SavedShard>; 2],
    numbers: [usize; 2],
    pub sources: Option<SavedFile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    train_sources: Option<SavedFile>,
}

pub struct ShardSink<'a> {
    pub partials: Partials,
    settings: SinkSettings<'a>,
    recoded: Vec<u8>,
    pub documents: u64,
    /// The current document's split.
    split: Split,
    open: [Option<ShardWriter>; 2],
    /// The number of the next shard of each split.
    numbers: [usize; 2],
    /// The sources file, to which each document's origin is appended.
    pub sources: Option<AppendFile>,
    /// If the sources file is in the set's order, train's origins wait here until validation has all of its own.
    train_sources: Option<AppendFile>,
    /// Shards that are complete and synced, but not yet renamed.
    pub closed: Vec<ClosedShard>,
}

impl<'a> ShardSink<'a> {
    pub fn new(partials: &Partials, settings: SinkSettings<'a>, sources: Option<AppendFile>) -> Self {
        Self {
            partials: partials.clone(),
            settings,
            recoded: vec![],
            documents: 0,
            split: Split::Train,
            open: [None, None],
            numbers: [0, 0],
            sources,
            train_sources: None,
            closed: vec![],
        }
    }

    /// Starts a sources file with this header.
    pub fn with_sources(partials: &Partials, settings: SinkSettings<'a>, header: &[u8; 16]) -> Result<Self> {
        let mut sources = AppendFile::create(partials)?;
        sources.append(header)?;
        let train_sources = (header != sources::HEADER).then(|| AppendFile::create(partials)).transpose()?;
        Ok(Self { train_sources, ..Self::new(partials, settings, Some(sources)) })
    }

    pub fn reopen(partials: &Partials, settings: SinkSettings<'a>, saved: SavedSink, task: &Task) -> Result<Self> {
        let reopen = |file: Option<SavedFile>| file.map(|it| AppendFile::reopen(partials, it, 0, task)).transpose();
        let [val, train] = saved
            .open
            .map(|shard| shard.map(|it| ShardWriter::reopen(partials, &settings.style, it, task)).transpose());
        Ok(Self {
            documents: saved.documents,
            open: [val?, train?],
            numbers: saved.numbers,
            train_sources: reopen(saved.train_sources)?,
            ..Self::new(partials, settings, reopen(saved.sources)?)
        })
    }

    /// Call only between documents.
    pub fn save(&mut self) -> Result<SavedSink> {
        let [val, train] = self.open.each_mut().map(|shard| shard.as_mut().map(ShardWriter::save).transpose());
        let sources = self.sources.as_mut().map(AppendFile::save).transpose()?;
        let train_sources = self.train_sources.as_mut().map(AppendFile::save).transpose()?;
        Ok(SavedSink { documents: self.documents, open: [val?, train?], numbers: self.numbers, sources, train_sources })
    }

    pub fn write(&mut self, DocumentChunk { mut ids, dtype, start, ends, separated }: DocumentChunk) -> Result<()> {
        if let Some(start) = start {
            self.begin_document(start)?;
        }
        let SinkSettings { style, separator, .. } = &self.settings;
        let shard = open_shard(&mut self.open[self.split as usize], &self.partials, style)?;
        let separate =
            |shard: &mut ShardWriter, after: bool| match separator.filter(|_| separated).and_then(|it| it.id_at(after))
            {
                Some(id) => shard.append(&u64::from(id).to_le_bytes()[..style.dtype.width()]),
                None => Ok(()),
            };
        if start.is_some() {
            separate(shard, false)?;
        }
        if dtype.width() != style.dtype.width() {
            recode(ids, dtype, style.dtype, &mut self.recoded);
            ids = &self.recoded;
        }
        shard.append(ids)?;
        if !ends {
            return Ok(());
        }
        separate(shard, true)?;
        shard.end_document()?;
        if self.is_first_undecided() { Ok(()) } else { self.close_if_full(self.split) }
    }

    pub fn dtype(&self) -> Dtype {
        self.settings.style.dtype
    }

    /// Writes chunks that lie in `ids` as a shard holds them, with their separators. Each comes with the prefix of
    /// `ids` that ends with it. Neighbours that go to the same shard are written in one piece.
    pub fn write_laid_out<'c>(
        &mut self,
        ids: &[u8],
        chunks: impl Iterator<Item = (DocumentChunk<'c>, Prefix)>,
    ) -> Result<()> {
        let (mut written, mut counted) = (Prefix::default(), Prefix::default());
        let mut flush = |sink: &mut Self, to: Prefix| {
            let from = std::mem::replace(&mut written, to);
            sink.open[sink.split as usize].as_mut().map_or(Ok(()), |shard| shard.append_counted(ids, from, to))
        };
        for (DocumentChunk { start, ends, .. }, through) in chunks {
            if let Some(start) = start {
                if self.split_of(start) != self.split {
                    flush(self, counted)?;
                }
                self.begin_document(start)?;
            }
            let shard = open_shard(&mut self.open[self.split as usize], &self.partials, &self.settings.style)?;
            shard.count(through.bytes_since(std::mem::replace(&mut counted, through)))?;
            if ends {
                shard.end_document()?;
                if self.is_full(self.split) {
                    flush(self, counted)?;
                    if !self.is_first_undecided() {
                        self.close(self.split, false)?;
                    }
                }
            }
        }
        flush(self, counted)
    }

    /// Closes the last shard of each split.
    pub fn close_all(&mut self) -> Result<()> {
        if self.is_first_undecided() {
            self.open.swap(Split::Val as usize, Split::Train as usize);
        }
        if let Some((mut train, sources)) = self.train_sources.take().zip(self.sources.as_mut()) {
            train.save_and_read()?.chunks(1 << 20).try_for_each(|origins| sources.append(origins))?;
        }
        [Split::Val, Split::Train]
            .into_iter()
            .try_for_each(|split| self.close(split, self.numbers[split as usize] == 0))
    }

    /// The split of the next document.
    fn split_of(&self, start: DocumentStart) -> Split {
        let every_nth =
            |nth, number: u64| if nth > 0 && number.is_multiple_of(nth) { Split::Val } else { Split::Train };
        start.split.unwrap_or(match self.settings.splits {
            Splits::EveryNthToVal(nth) => every_nth(nth, self.documents),
            Splits::EveryNthAfter { nth, earlier } => every_nth(nth, earlier + self.documents),
            Splits::All(split) => split,
        })
    }

    fn begin_document(&mut self, start: DocumentStart) -> Result<()> {
        if self.is_first_undecided() {
            self.close_if_full(Split::Val)?;
        }
        self.split = self.split_of(start);
        self.documents += 1;
        let sources = self.train_sources.as_mut().filter(|_| self.split == Split::Train).or(self.sources.as_mut());
        let Some((sources, origin)) = sources.zip(start.origin) else { return Ok(()) };
        // The cast is safe: a document starts before its shard is full, and with a sources file `shard_tokens` fits 32
        // bits.
        let token_offset = self.open[self.split as usize].as_ref().map_or(0, |shard| shard.tokens as u32);
        sources.append(bytemuck::bytes_of(&Origin { token_offset, ..origin }))
    }

    /// The first document stays in validation only if there is a second, so its shard stays open until then.
    fn is_first_undecided(&self) -> bool {
        self.documents == 1 && matches!(self.settings.splits, Splits::EveryNthToVal(1..))
    }

    fn is_full(&self, split: Split) -> bool {
        self.open[split as usize].as_ref().is_some_and(|it| it.tokens >= self.settings.shard_tokens)
    }

    fn close_if_full(&mut self, split: Split) -> Result<()> {
        if self.is_full(split) { self.close(split, false) } else { Ok(()) }
    }

    /// Closes the split's open shard, if it has one.
    pub fn close(&mut self, split: Split, is_only: bool) -> Result<()> {
        let Some(shard) = self.open[split as usize].take() else { return Ok(()) };
        let file = (self.settings.name)(split, self.numbers[split as usize], is_only);
        self.numbers[split as usize] += 1;
        self.closed.push(shard.close(&self.partials, &self.settings.style, file, split)?);
        Ok(())
    }
}

fn open_shard<'s>(
    slot: &'s mut Option<ShardWriter>,
    partials: &Partials,
    style: &ShardStyle,
) -> Result<&'s mut ShardWriter> {
    match slot {
        Some(shard) => Ok(shard),
        vacant => Ok(vacant.insert(ShardWriter::create(partials, style)?)),
    }
}
