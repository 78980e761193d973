//! The shards that a task wrote, and the joining of some of them into new ones.

use std::path::PathBuf;

use bytes::Bytes;

use base::{
    failure::{Failure, FailureCode, Result},
    model::Split,
    task::Task,
};
use corpus::CorpusPosition;
use manifest::{
    Manifest, WrittenShard,
    sources::{self, Origin, Sources},
};
use storage::{FileReader, ReadMode, access};

use super::record::TaskArray;
use crate::{
    DocumentStart,
    output::{AppendFile, OutputFolder},
    pipeline::{DocumentChunk, Pipeline, ShardSink, ShardStyle, SinkSettings, Splits},
};

/// Where a task stopped, which tells the merge where the next began.
pub const END_FILE: &str = "shardscope.end.json";

/// What a task wrote.
pub struct TaskOutput {
    pub index: u32,
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub style: ShardStyle,
    /// Where the task's part of the corpus starts. The task numbers its files and lines from there.
    pub start: CorpusPosition,
}

pub fn damaged_output(index: u32, file: &std::path::Path) -> Failure {
    let folder = file.parent().unwrap_or(file).display();
    let cause = format!("is missing or damaged, though task {index} finished.");
    Failure::at(FailureCode::CannotResume, file, cause, format!("Delete {folder} and run that task again."))
}

impl TaskOutput {
    pub fn read(array: &TaskArray, index: u32, folder: PathBuf) -> Result<Self> {
        let manifest = Manifest::read(&folder).and_then(std::result::Result::ok);
        let manifest = manifest.ok_or_else(|| damaged_output(index, &folder.join(manifest::FILE)))?;
        Ok(Self { index, folder, manifest, style: array.record.plan.style(), start: CorpusPosition::default() })
    }

    pub fn damaged_output(&self, file: &str) -> Failure {
        damaged_output(self.index, &self.folder.join(file))
    }

    pub fn task_shards(&self, split: Split) -> impl Iterator<Item = TaskShard<'_>> {
        self.manifest
            .shards
            .iter()
            .filter(move |shard| shard.split == split)
            .map(|shard| TaskShard { output: self, shard })
    }
}

#[derive(Clone, Copy)]
pub struct TaskShard<'a> {
    pub output: &'a TaskOutput,
    pub shard: &'a WrittenShard,
}

impl TaskShard<'_> {
    pub fn bytes(&self) -> u64 {
        self.output.style.bytes_of(self.shard.tokens)
    }

    pub fn ensure_present(&self) -> Result<()> {
        let sizes = std::iter::once(self.bytes()).chain(self.shard.sidecars.iter().map(|sidecar| sidecar.bytes));
        let is_there =
            |file, bytes| access::metadata(self.output.folder.join(file)).is_ok_and(|found| found.len() == bytes);
        let lost = self.shard.files().zip(sizes).find(|&(file, bytes)| !is_there(file, bytes));
        lost.map_or(Ok(()), |(file, _)| Err(self.output.damaged_output(file)))
    }

    /// Verifies the checksum. Otherwise damaged data would be copied and get a new, valid checksum.
    fn read(&self) -> Result<Bytes> {
        let reader = FileReader::open(&self.output.folder.join(&self.shard.file), ReadMode::Mapped)?;
        let file = reader.read(0, reader.size())?;
        let is_intact = file.len() as u64 == self.bytes() && manifest::hex(crc32fast::hash(&file)) == self.shard.crc32;
        if is_intact { Ok(file) } else { Err(self.output.damaged_output(&self.shard.file)) }
    }

    /// Copies the documents with their separators. The sources file gives the offset of each.
    fn copy_to(&self, pipeline: &mut Pipeline) -> Result<()> {
        let (file, origins, dtype) =
            (self.read()?, self.origins()?.collect::<Result<Vec<_>>>()?, self.output.style.dtype);
        let all = &file[self.output.style.bytes_of(0) as usize..];
        let first_byte = |origin: &Origin| origin.token_offset as usize * dtype.width();
        for (origin, end) in origins.iter().zip(origins.iter().skip(1).map(first_byte).chain([all.len()])) {
            let ids = all.get(first_byte(origin)..end).ok_or_else(|| self.output.damaged_output(sources::FILE))?;
            let start = Some(DocumentStart { origin: Some(*origin), ..DocumentStart::default() });
            pipeline.write(DocumentChunk { ids, dtype, start, ends: true, separated: false })?;
        }
        Ok(())
    }

    /// Where its documents came from, counted from the start of the corpus.
    fn origins(&self) -> Result<impl Iterator<Item = Result<Origin>>> {
        let (TaskOutput { folder, manifest, start, .. }, damaged_output) =
            (self.output, || self.output.damaged_output(sources::FILE));
        let sources = Sources::open(folder, manifest, self.shard).map_err(|_| damaged_output())?;
        Ok((0..self.shard.documents).map(move |number| {
            let origin = sources.origin(number).ok_or_else(damaged_output)?;
            let line = origin.line + if origin.input == 0 { start.line } else { 0 };
            Ok(Origin { input: start.input as u32 + origin.input, line, ..origin })
        }))
    }
}

/// Builds a folder from the tasks' shards, which must be added in the dataset's order.
pub struct Assembly {
    /// `None` while the sink owns it, during [`Self::join`].
    sources: Option<AppendFile>,
    style: ShardStyle,
    shards: Vec<WrittenShard>,
    pub folder: OutputFolder,
}

impl Assembly {
    pub fn new(folder: OutputFolder, style: ShardStyle) -> Result<Self> {
        let mut sources = AppendFile::create(&folder.partials)?;
        sources.append(sources::HEADER_IN_SET_ORDER)?;
        Ok(Self { folder, style, sources: Some(sources), shards: vec![] })
    }

    /// Adds a shard unchanged, under a new name. Returns the old and the new name of each of its files.
    pub fn keep(&mut self, task_shard: TaskShard, name: String) -> Result<Vec<(String, String)>> {
        if let Some(sources) = &mut self.sources {
            task_shard.origins()?.try_for_each(|origin| sources.append(bytemuck::bytes_of(&origin?)))?;
        }
        let mut shard = task_shard.shard.clone();
        let renames = self.style.format.rename(&mut shard, name);
        self.shards.push(shard);
        Ok(renames)
    }

    /// Writes the documents of some shards of one split to shards that close at `shard_tokens`. `name` takes a
    /// shard's number among them, and whether it is the only one.
    pub fn join(
        &mut self,
        task_shards: &[TaskShard],
        shard_tokens: u64,
        name: &dyn Fn(usize, bool) -> String,
        task: &Task,
    ) -> Result<()> {
        let Some(first) = task_shards.first() else { return Ok(()) };
        let settings = SinkSettings {
            style: self.style.clone(),
            separator: None,
            splits: Splits::All(first.shard.split),
            shard_tokens,
            name: Box::new(|_, number, _| name(number, false)),
        };
        let mut pipeline = Pipeline::new(ShardSink::new(&self.folder.partials, settings, self.sources.take()));
        for task_shard in task_shards {
            task.check_cancelled()?;
            task_shard.copy_to(&mut pipeline)?;
            task.advance(task_shard.bytes(), 0, 0);
        }
        pipeline.sink.close_all()?;
        let ShardSink { mut closed, sources, .. } = pipeline.sink;
        // Rename it here, since the sink may have closed it as full before knowing that it was the only one.
        if let [only] = &mut closed[..] {
            self.style.format.rename(&mut only.shard, name(0, true));
        }
        closed.iter().try_for_each(|closed| self.folder.publish_closed(closed))?;
        self.shards.extend(closed.into_iter().map(|closed| closed.shard));
        self.sources = sources;
        Ok(())
    }

    /// Writes the manifest, with this folder's shards in it.
    pub fn finish(self, manifest: Manifest) -> Result<()> {
        let Self { mut folder, sources, shards, .. } = self;
        if let Some(saved) = sources.map(|mut sources| sources.save()).transpose()? {
            folder.publish_synced(folder.partials.path(saved.partial), sources::FILE.into())?;
        }
        folder.finish(&Manifest { shards, ..manifest })
    }
}
