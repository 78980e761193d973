//! Writes a set of whole documents that come from other sets. The caller chooses the documents and their order.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use base::{
    failure::{Failure, Result},
    model::{Dtype, Split},
    task::{Phase, Task},
    text::{Opt, Text},
};
use manifest::{
    Manifest, TokenizerRecord,
    sources::{self, Origin},
};
use storage::walk;
use tokenizer::Tokenizer;

use crate::{
    DocumentStart, OutputFormat,
    output::{AppendFile, JobOutput, Journal, OutputFolder, Partials, folder, journal, occupants},
    pipeline::{DocumentChunk, Pipeline, SavedPipeline, ShardSink, ShardStyle, SinkSettings, Splits},
    plan::{Plan, Setting},
    separator_notes::SeparatorNotes,
    tokenize::DocumentMarks,
};

/// A journal's request has one of these keys.
pub const MIX: &str = "mix";
pub const RETOKENIZE: &str = "retokenize";
const CHECKPOINT_BYTES: usize = 256 << 20;

/// Everything that decides the output. Journals store it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DerivedPlan {
    pub name: String,
    pub format: OutputFormat,
    pub dtype: Dtype,
    pub shard_tokens: u64,
    pub tokenizer: Option<TokenizerRecord>,
    /// For a format that records one.
    pub tokenizer_name: Option<String>,
    pub marks: Option<DocumentMarks>,
    /// For each source, a checksum of its files and of how they are read.
    pub inputs: Vec<String>,
    pub recipe: Option<Recipe>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    pub weights: Option<Vec<f64>>,
    pub tokens: Option<u64>,
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
pub struct DerivedState {
    pipeline: SavedPipeline,
    /// The caller's.
    counts: Value,
    /// Whether only the renames and the manifest remain.
    done: bool,
}

impl Plan for DerivedPlan {
    const KIND: &str = "derive";
    const SAVES_OPEN_FILES: bool = true;
    type State = DerivedState;

    fn settings(&self) -> Vec<Setting> {
        let recipe = self.recipe.as_ref();
        vec![
            Setting::option(Opt::Name, &self.name),
            Setting::shown_as(Opt::Format, self.format, self.format.word()),
            Setting::option(Opt::ShardTokens, self.shard_tokens),
            Setting::option(Opt::Weights, recipe.map(|it| &it.weights)),
            Setting::option(Opt::Tokens, recipe.map(|it| it.tokens)),
            Setting::option(Opt::Seed, recipe.map(|it| it.seed)),
            Setting::checksum("the element type", self.dtype),
            Setting::checksum("the tokenizer", self.tokenizer.as_ref().map(|it| &it.crc32)),
            Setting::checksum("the separator", &self.marks),
            Setting::checksum("the input", &self.inputs),
        ]
    }
}

impl DerivedPlan {
    pub fn style(&self) -> ShardStyle {
        ShardStyle { format: self.format, dtype: self.dtype, tokenizer: self.tokenizer_name.clone() }
    }

    pub fn marks_per_document(&self) -> u64 {
        self.marks.as_ref().map_or(0, |marks| marks.placed(self.format).tokens_per_document())
    }

    /// Where the marks do not suit the format's trainer.
    pub fn warnings(&self, tokenizer: Option<&Tokenizer>) -> Vec<Text> {
        let notes = tokenizer.zip(self.marks.as_ref()).map(|(tokenizer, marks)| {
            let notes = SeparatorNotes { format: self.format, tokenizer, separator: marks.placed(self.format) };
            [notes.ordinary(), notes.unsuited("The marks are the source's: for that trainer, tokenize it with")]
        });
        notes.into_iter().flatten().flatten().collect()
    }

    /// Fails unless the job may write to the folder.
    pub fn check_output(&self, out: &Path) -> Result<()> {
        occupants::check_choices(out, &self.name, self.shard_tokens)?;
        occupants::ensure_free(&walk::absolute(out)?, &|file| self.format.is_file_of(&self.name, file), &[])
    }

    /// Fails if only `overwrite` or `resume` could write there.
    pub fn ensure_no_output(&self, out: &Path) -> Result<()> {
        let out = walk::absolute(out)?;
        folder::ensure_unused(&out, folder::earlier_output(&out, self.format, &self.name).len())
    }

    fn sink_settings(&self) -> SinkSettings<'_> {
        SinkSettings {
            style: self.style(),
            separator: self.marks.as_ref().map(|marks| marks.placed(self.format)),
            splits: Splits::All(Split::Train),
            shard_tokens: self.shard_tokens,
            name: Box::new(|split, number, is_only| self.format.final_name(&self.name, split, number, is_only)),
        }
    }
}

pub struct DerivedJob<'a> {
    pub plan: &'a DerivedPlan,
    pub out: &'a Path,
    /// What restarts the job, under [`MIX`] or [`RETOKENIZE`].
    pub request: Value,
    /// The one that the plan records.
    pub tokenizer: Option<&'a Tokenizer>,
    /// Whether any origin is marked as a repeat.
    pub has_repeats: bool,
    pub overwrite: bool,
    pub resume: bool,
    pub task: &'a Task,
}

/// `Counts` is saved with each checkpoint, so after resuming it covers exactly the documents that are written.
pub struct SetWriter<'a, Counts> {
    pub counts: Counts,
    pipeline: Pipeline<'a>,
    unsaved_bytes: usize,
    output: &'a mut JobOutput<DerivedPlan>,
}

impl<Counts: Serialize> SetWriter<'_, Counts> {
    /// How many are written, by this run and earlier ones.
    pub fn documents(&self) -> u64 {
        self.pipeline.sink.documents
    }

    /// Takes a document's text without marks. Update the counts first.
    pub fn write(&mut self, ids: &[u8], dtype: Dtype, split: Split, origin: Origin) -> Result<()> {
        let start = Some(DocumentStart { origin: Some(origin), split: Some(split), ..DocumentStart::default() });
        self.pipeline.write(DocumentChunk { ids, dtype, start, ends: true, separated: true })?;
        self.unsaved_bytes += ids.len();
        let is_due = !self.pipeline.sink.closed.is_empty() || self.unsaved_bytes >= CHECKPOINT_BYTES;
        if is_due { self.checkpoint(false).map(drop) } else { Ok(()) }
    }

    /// The split's next document starts a new shard.
    pub fn end_shard(&mut self, split: Split) -> Result<()> {
        self.pipeline.sink.close(split, false)
    }

    /// A file in the output folder that goes when the job ends. `fill` gets the function that appends to it.
    pub fn scratch_file(
        &self,
        fill: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
    ) -> Result<PathBuf> {
        let partials = &self.output.folder.partials;
        let mut file = AppendFile::create(partials)?;
        fill(&mut |bytes| file.append(bytes))?;
        Ok(partials.path(file.save()?.partial))
    }

    fn checkpoint(&mut self, done: bool) -> Result<DerivedState> {
        let state = DerivedState { pipeline: self.pipeline.save()?, counts: json!(self.counts), done };
        self.unsaved_bytes = 0;
        self.output.checkpoint(std::mem::take(&mut self.pipeline.sink.closed), &state).map(|()| state)
    }
}

impl DerivedJob<'_> {
    /// `fill` writes the documents after those that are written. `describe` completes the manifest.
    pub fn run<Counts: Default + Serialize + DeserializeOwned>(
        &self,
        fill: impl FnOnce(&mut SetWriter<Counts>) -> Result<()>,
        describe: impl FnOnce(Counts, Manifest) -> Manifest,
    ) -> Result<Manifest> {
        let out = walk::absolute(self.out)?;
        let run = || {
            let (plan, folder) = (self.plan, OutputFolder::lock(&out)?);
            let (mut output, saved) = match folder.journal_to_resume::<DerivedPlan>(self.resume)? {
                Some(journal) => JobOutput::resume(folder, plan, journal, self.task).map(|it| (it.0, Some(it.1)))?,
                None => {
                    let is_ours = |file: &str| plan.format.is_file_of(&plan.name, file);
                    (JobOutput::start(folder, plan, self.request.clone(), &is_ours, self.overwrite)?, None)
                }
            };
            let last = match saved {
                Some(last @ DerivedState { done: true, .. }) => last,
                _ => {
                    let partials = output.folder.partials.clone();
                    let (pipeline, counts) = self.pipeline(&partials, saved)?;
                    let written =
                        self.write(SetWriter { counts, pipeline, unsaved_bytes: 0, output: &mut output }, fill);
                    written.inspect_err(|failure| output.folder.abandon_after(failure))?
                }
            };
            let manifest = describe(journal::parse(&last.counts, &out)?, self.manifest(&output));
            self.finish(output.folder, &last, &manifest).map(|()| manifest)
        };
        run().map_err(|failure: Failure| journal::with_resume_hint(failure, &out))
    }

    fn pipeline<Counts: Default + DeserializeOwned>(
        &self,
        partials: &Partials,
        saved: Option<DerivedState>,
    ) -> Result<(Pipeline<'_>, Counts)> {
        let settings = self.plan.sink_settings();
        let Some(DerivedState { pipeline, counts, .. }) = saved else {
            let sink = ShardSink::with_sources(partials, settings, sources::header_in_set_order(self.has_repeats))?;
            return Ok((Pipeline::new(sink), Counts::default()));
        };
        Ok((Pipeline::reopen(partials, settings, pipeline, self.task)?, journal::parse(&counts, &partials.folder)?))
    }

    fn write<Counts: Serialize>(
        &self,
        mut writer: SetWriter<Counts>,
        fill: impl FnOnce(&mut SetWriter<Counts>) -> Result<()>,
    ) -> Result<DerivedState> {
        fill(&mut writer)?;
        self.task.enter(Phase::Syncing);
        writer.pipeline.sink.close_all()?;
        writer.checkpoint(true)
    }

    fn manifest(&self, output: &JobOutput<DerivedPlan>) -> Manifest {
        let (DerivedPlan { format, dtype, tokenizer, marks, .. }, shards) = (self.plan.clone(), output.shards());
        Manifest {
            format: format.convention().format,
            dtype,
            tokenizer,
            separator_trails: marks.as_ref().is_some_and(|marks| marks.placed(format).trails),
            paired_token: marks.as_ref().and_then(|marks| marks.paired_token.clone()),
            separator: marks.map(|marks| marks.separator),
            documents: shards.iter().map(|shard| shard.documents).sum(),
            tokens: shards.iter().map(|shard| shard.tokens).sum(),
            shards,
            ..Manifest::default()
        }
    }

    fn finish(&self, mut folder: OutputFolder, last: &DerivedState, manifest: &Manifest) -> Result<()> {
        if let Some(saved) = last.pipeline.sink.sources {
            folder.publish_verified(saved, sources::FILE, self.task)?;
        }
        if let (Some(tokenizer), Some(TokenizerRecord { built_in: false, .. })) = (self.tokenizer, &self.plan.tokenizer)
        {
            folder.publish_bytes(manifest::TOKENIZER_FILE, &tokenizer.json)?;
        }
        folder.finish(manifest)
    }
}

/// The request of the unfinished job in a folder, if it is under `key`, with its whole shards and their tokens.
pub fn unfinished<Request: DeserializeOwned>(folder: &Path, key: &str) -> Result<Option<(Request, usize, u64)>> {
    let Some(Journal { header, closed, .. }) = Journal::read(folder)? else { return Ok(None) };
    let tokens = closed.iter().map(|closed| closed.shard.tokens).sum();
    let request = header.request.get(key).map(|request| journal::parse(request, folder)).transpose()?;
    Ok(request.map(|request| (request, closed.len(), tokens)))
}
