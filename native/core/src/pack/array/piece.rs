//! The shards that a task wrote, and the joining of some of them into new ones.

use std::path::PathBuf;

use super::record::Array;
use crate::{
    access,
    corpus::Position,
    dataset::Split,
    failure::{Failure, FailureCode, Result},
    memory::{Mapping, SourceFile},
    pack::{
        OutputFolder,
        log::Log,
        manifest::{self, Manifest, WrittenShard},
        output::{ShardWriter, Style},
        sources::{self, Origin, Sources},
    },
    task::Task,
};

/// Where a task stopped, which tells the merge where the next began.
pub const END_FILE: &str = "shardscope.end.json";

/// What a task wrote.
pub struct Share {
    pub index: u32,
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub style: Style,
    /// A task counts files and lines from the start of its share, which lies here in the corpus.
    pub start: Position,
}

pub fn spoiled(index: u32, file: &std::path::Path) -> Failure {
    let folder = file.parent().unwrap_or(file).display();
    let cause = format!("is missing or damaged, though task {index} finished.");
    Failure::at(FailureCode::CannotResume, file, cause, format!("Delete {folder} and run that task again."))
}

impl Share {
    pub fn read(array: &Array, index: u32, folder: PathBuf) -> Result<Self> {
        let manifest = Manifest::read(&folder).and_then(std::result::Result::ok);
        let manifest = manifest.ok_or_else(|| spoiled(index, &folder.join(manifest::FILE)))?;
        Ok(Self { index, folder, manifest, style: array.record.plan.style(), start: Position::default() })
    }

    pub fn spoiled(&self, file: &str) -> Failure {
        spoiled(self.index, &self.folder.join(file))
    }

    pub fn pieces(&self, split: Split) -> impl Iterator<Item = Piece<'_>> {
        self.manifest.shards.iter().filter(move |shard| shard.split == split).map(|shard| Piece { share: self, shard })
    }
}

#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub share: &'a Share,
    pub shard: &'a WrittenShard,
}

impl Piece<'_> {
    pub fn bytes(&self) -> u64 {
        self.share.style.bytes_of(self.shard.tokens)
    }

    pub fn expect_present(&self) -> Result<()> {
        let sizes = std::iter::once(self.bytes()).chain(self.shard.sidecars.iter().map(|sidecar| sidecar.bytes));
        let is_there =
            |file, bytes| access::metadata(self.share.folder.join(file)).is_ok_and(|found| found.len() == bytes);
        let lost = self.shard.files().zip(sizes).find(|&(file, bytes)| !is_there(file, bytes));
        lost.map_or(Ok(()), |(file, _)| Err(self.share.spoiled(file)))
    }

    /// Checked, since damage that is copied would get a checksum that vouches for it.
    fn read(&self) -> Result<Mapping> {
        let file = SourceFile::with_head(&self.share.folder.join(&self.shard.file), 0)?.0.map()?;
        let is_intact = file.len() as u64 == self.bytes() && manifest::hex(crc32fast::hash(&file)) == self.shard.crc32;
        if is_intact { Ok(file) } else { Err(self.share.spoiled(&self.shard.file)) }
    }

    /// Where its documents came from, counted from the start of the corpus.
    fn origins(&self) -> Result<impl Iterator<Item = Result<Origin>>> {
        let (Share { folder, manifest, start, .. }, spoiled) = (self.share, || self.share.spoiled(sources::FILE));
        let sources = Sources::open(folder, manifest, self.shard).map_err(|_| spoiled())?;
        Ok((0..self.shard.documents).map(move |number| {
            let origin = sources.origin(number).ok_or_else(spoiled)?;
            let line = origin.line + if origin.input == 0 { start.line } else { 0 };
            Ok(Origin { input: start.input as u32 + origin.input, line, ..origin })
        }))
    }
}

/// A folder that is put together from pieces, in the order of its set.
pub struct Assembly {
    pub folder: OutputFolder,
    style: Style,
    sources: Log,
    shards: Vec<WrittenShard>,
}

impl Assembly {
    pub fn new(mut folder: OutputFolder, style: Style) -> Result<Self> {
        let mut sources = Log::create(&mut folder)?;
        sources.append(sources::HEADER_IN_SET_ORDER)?;
        Ok(Self { folder, style, sources, shards: vec![] })
    }

    /// Lists a shard that stays as it is, under a new name. Returns each of its files' old and new names.
    pub fn keep(&mut self, piece: Piece, name: String) -> Result<Vec<(String, String)>> {
        piece.origins()?.try_for_each(|origin| self.sources.append(bytemuck::bytes_of(&origin?)))?;
        let (mut shard, names) = (piece.shard.clone(), self.style.format.files_with(name));
        let files = std::iter::once(&mut shard.file).chain(shard.sidecars.iter_mut().map(|sidecar| &mut sidecar.file));
        let renames = files.zip(names).map(|(file, name)| (std::mem::replace(file, name.clone()), name)).collect();
        self.shards.push(shard);
        Ok(renames)
    }

    /// Writes the pieces' documents to shards that close at `shard_tokens`. `name` takes a shard's number among them,
    /// and whether it is the only one.
    pub fn join(
        &mut self,
        pieces: &[Piece],
        shard_tokens: u64,
        name: &dyn Fn(usize, bool) -> String,
        task: &Task,
    ) -> Result<()> {
        let (mut open, mut number, width) = (None::<ShardWriter>, 0, self.style.dtype.width());
        for piece in pieces {
            task.proceed()?;
            let (file, origins) = (piece.read()?, piece.origins()?.collect::<Result<Vec<_>>>()?);
            let ids = &file[self.style.bytes_of(0) as usize..];
            let start = |origin: &Origin| origin.token_offset as usize * width;
            for (origin, end) in origins.iter().zip(origins.iter().skip(1).map(start).chain([ids.len()])) {
                if let Some(full) = open.take_if(|shard| shard.tokens >= shard_tokens) {
                    self.close(full, name(number, false), piece.shard.split)?;
                    number += 1;
                }
                let shard = match &mut open {
                    Some(shard) => shard,
                    vacant => vacant.insert(ShardWriter::create(&mut self.folder, &self.style)?),
                };
                self.sources.append(bytemuck::bytes_of(&Origin { token_offset: shard.tokens as u32, ..*origin }))?;
                shard.append(ids.get(start(origin)..end).ok_or_else(|| piece.share.spoiled(sources::FILE))?)?;
                shard.end_document()?;
            }
            task.advance(piece.bytes(), 0, 0);
        }
        open.map_or(Ok(()), |last| self.close(last, name(number, number == 0), pieces[0].shard.split))
    }

    fn close(&mut self, shard: ShardWriter, name: String, split: Split) -> Result<()> {
        let closed = shard.close(&self.style, name, split, || Log::create(&mut self.folder))?;
        self.folder.publish_closed(&closed)?;
        self.shards.push(closed.shard);
        Ok(())
    }

    /// Writes the manifest, with this folder's shards in it.
    pub fn finish(self, manifest: Manifest) -> Result<()> {
        let Self { mut folder, mut sources, shards, .. } = self;
        let partial = folder.partial_path(sources.save()?.partial);
        drop(sources);
        folder.publish_synced(partial, sources::FILE.into())?;
        folder.finish(&Manifest { shards, ..manifest })
    }
}
