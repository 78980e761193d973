//! A tokenizing job: workers read and encode batches, and this thread feeds them to the pipeline in order.

use std::{path::Path, sync::Mutex};

use serde::{Deserialize, Serialize};
use serde_json::json;

use base::{
    failure::{Failure, FailureCode, Result},
    model::OnBadRecord,
    parallel::{self, Backlog},
    task::{Phase, Task},
    text::{Opt, Text, text},
    wording::counted,
};
use corpus::{Batching, Corpus, CorpusPosition};
use manifest::{Manifest, sources};
use storage::walk;
use tokenizer::{Ids, Tokenizer};

use super::{
    DocumentMarks, TokenizeOptions, TokenizePlan, TokenizeReport, append,
    encode::{BatchEncoder, Encoded},
    forecast,
    records::{BadRecord, RecordLog, SavedRecordLog},
    report,
    unfinished::TokenizeRequest,
};
use crate::{
    output::{JobOutput, OutputFolder, Partials, journal, verify},
    pipeline::{Pipeline, SavedPipeline, ShardSink},
    plan::Plan,
    tasks,
};

/// The sizes of batches and checkpoints. Tests make these tiny. The output does not depend on them.
#[derive(Clone, Copy)]
pub struct BatchSizes {
    pub batch_bytes: usize,
    /// Bytes of ids between checkpoints, when no shard closes.
    pub checkpoint_bytes: u64,
}

impl Default for BatchSizes {
    fn default() -> Self {
        Self { batch_bytes: 1 << 20, checkpoint_bytes: 256 << 20 }
    }
}

/// After this much input, the job gives its warnings. One that ends sooner has them in its report.
const FORECAST_BYTES: u64 = 8 << 20;

/// Ids that may wait in memory while earlier files are still being unpacked, or while the disk is slow.
const BACKLOG_BYTES_PER_THREAD: usize = 32 << 20;

/// Sizes the encoders' caches.
const PRESUMED_PIPE_BYTES: u64 = 1 << 30;

pub(crate) struct JobContext<'a> {
    pub options: &'a TokenizeOptions,
    pub corpus: &'a Corpus<'a>,
    pub tokenizer: &'a Tokenizer,
    pub plan: &'a TokenizePlan,
    pub sizes: BatchSizes,
    pub task: &'a Task,
    /// For a task of an array, its number.
    pub task_index: Option<u32>,
}

pub fn tokenize(
    options: &TokenizeOptions,
    tokenizer: &Tokenizer,
    sizes: BatchSizes,
    task: &Task,
) -> Result<TokenizeReport> {
    options.check_output()?;
    if options.resume {
        let hint = text!("Start it again, with {} if the folder holds a part of its output.", Opt::Overwrite);
        options.ensure_no_pipe("be resumed").map_err(|failure| failure.with_hint(hint))?;
    }
    if options.append {
        return append::append(options, tokenizer, sizes, task);
    }
    let marks = DocumentMarks::choose(options.marks(), tokenizer)?;
    let corpus = options.corpus(task)?;
    options.ensure_free_folder(&corpus)?;
    corpus.ensure_fields()?;
    let plan = TokenizePlan::new(options, &corpus, tokenizer, marks);
    let out = walk::absolute(&options.out)?;
    let context = JobContext { options, corpus: &corpus, tokenizer, plan: &plan, sizes, task, task_index: None };
    let manifest = context.run_in(&out).map_err(|failure| context.with_next_step(failure, &out))?;
    Ok(report::report(manifest, &out, plan, tokenizer, corpus.ignored, task))
}

#[derive(Serialize, Deserialize)]
pub struct TokenizeState {
    position: CorpusPosition,
    pub records: SavedRecordLog,
    pipeline: SavedPipeline,
    /// Whether only the renames and the manifest remain.
    done: bool,
}

impl JobContext<'_> {
    pub fn run_in(&self, out: &Path) -> Result<Manifest> {
        let (options, folder) = (self.options, OutputFolder::lock(out)?);
        if let Some(journal) = folder.journal_to_resume::<TokenizePlan>(options.resume)? {
            let (output, state) = JobOutput::resume(folder, self.plan, journal, self.task)?;
            if state.done {
                self.count_earlier_work(state.records.counts.documents, state.records.counts.tokens);
                return self.finish(output, &state);
            }
            let records = RecordLog::reopen(&output.folder.partials, state.records, self.task)?;
            let pipeline =
                Pipeline::reopen(&output.folder.partials, self.plan.sink_settings(), state.pipeline, self.task)?;
            return Job { context: self, records, position: state.position, unsaved_bytes: 0, output }.run(pipeline);
        }
        if let Some(manifest) = self.finished_in(out)? {
            return Ok(manifest);
        }
        let request = json!(TokenizeRequest::of(options, self.tokenizer)?);
        let output =
            JobOutput::start(folder, self.plan, request, &|file| options.is_own_file(file), options.overwrite)?;
        let pipeline = self.new_pipeline(&output.folder.partials)?;
        Job {
            context: self,
            records: RecordLog::default(),
            position: CorpusPosition::default(),
            unsaved_bytes: 0,
            output,
        }
        .run(pipeline)
    }

    pub fn with_next_step(&self, failure: Failure, folder: &Path) -> Failure {
        match failure.code {
            _ if !self.plan.reads_pipe() => journal::with_resume_hint(failure, folder),
            FailureCode::Cancelled if !self.options.append => failure.with_hint(text!(
                "It read a pipe, so it cannot be resumed. Start again, with {} if it left any shards.",
                Opt::Overwrite
            )),
            _ => failure,
        }
    }

    /// Resuming a job that has finished gives its result again.
    fn finished_in(&self, out: &Path) -> Result<Option<Manifest>> {
        let manifest = self.options.resume.then(|| Manifest::read(out)?.ok()).flatten();
        let Some((earlier, manifest)) = manifest.and_then(|it| Some((TokenizePlan::of_finished(&it)?, it))) else {
            return Ok(None);
        };
        let intact = self.plan.ensure_same(&earlier, out).and_then(|()| {
            self.task.start_new_pass(Phase::Verifying, 0);
            manifest.shards.iter().try_for_each(|shard| verify::shard(shard, false, |name| out.join(name), self.task))
        });
        match intact {
            Err(failure) if self.options.overwrite && failure.code == FailureCode::CannotResume => Ok(None),
            Err(failure) => Err(failure),
            Ok(()) => {
                self.count_earlier_work(manifest.documents, manifest.tokens);
                Ok(Some(manifest))
            }
        }
    }

    fn count_earlier_work(&self, documents: u64, tokens: u64) {
        self.task.advance(0, documents, tokens);
        self.task.count_as_earlier_work();
    }

    fn new_pipeline(&self, partials: &Partials) -> Result<Pipeline<'_>> {
        let header = if self.plan.splits_by_place() { sources::HEADER } else { sources::HEADER_IN_SET_ORDER };
        let pipeline = Pipeline::new(ShardSink::with_sources(partials, self.plan.sink_settings(), header)?);
        if self.options.shuffle.is_some() { pipeline.spooled() } else { Ok(pipeline) }
    }

    fn finish(&self, output: JobOutput<TokenizePlan>, last: &TokenizeState) -> Result<Manifest> {
        let (mut manifest, mut folder) =
            (report::manifest(self.plan.clone(), &last.records.counts, output.shards()), output.folder);
        // A pipe's size is known only now.
        manifest.inputs.iter_mut().zip(&self.corpus.inputs).for_each(|(record, input)| record.bytes = input.bytes());
        for (saved, name) in [(last.pipeline.sink.sources, sources::FILE), (last.records.list, manifest::SKIPPED_FILE)]
        {
            saved.map_or(Ok(()), |saved| folder.publish_verified(saved, name, self.task))?;
        }
        if self.task_index.is_some() {
            folder.publish_bytes(tasks::END_FILE, json!(last.position).to_string().as_bytes())?;
        }
        if !self.plan.tokenizer.built_in && self.task_index.is_none_or(|index| index == 0) {
            folder.publish_bytes(manifest::TOKENIZER_FILE, &self.tokenizer.json)?;
        }
        folder.finish(&manifest).map(|()| manifest)
    }
}

struct Job<'a> {
    context: &'a JobContext<'a>,
    records: RecordLog,
    position: CorpusPosition,
    unsaved_bytes: u64,
    // Declared last, so that the other files are closed before dropping the folder deletes them.
    output: JobOutput<TokenizePlan>,
}

impl Job<'_> {
    fn run(mut self, mut pipeline: Pipeline) -> Result<Manifest> {
        let &JobContext { options, tokenizer, task, task_index, .. } = self.context;
        self.encode(&mut pipeline)?;
        let counts = self.records.counts.clone();
        if counts.documents == 0 && task_index.is_none() {
            let (empty, bad) = (counted(counts.empty, "record"), counts.bad);
            return Err(report::no_text(format!("The corpus holds no text: {empty} null or empty, and {bad} bad.")));
        }
        if let Some(seed) = options.shuffle.filter(|_| counts.documents > 0) {
            self.checkpoint(&mut pipeline, false)?;
            let wrote = |pipeline: &mut Pipeline, bytes, is_between_documents| {
                self.wrote(pipeline, bytes, is_between_documents)
            };
            pipeline.shuffle(seed, tokenizer.dtype(), parallel::thread_count(options.threads), task, wrote)?;
        }
        task.enter(Phase::Syncing);
        pipeline.sink.close_all()?;
        let last = self.checkpoint(&mut pipeline, true)?;
        drop((pipeline, self.records));
        self.context.finish(self.output, &last)
    }

    fn encode(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let &JobContext { options, corpus, tokenizer, plan, sizes, task, .. } = self.context;
        let left: u64 = corpus.inputs.iter().skip(self.position.input).map(|input| input.bytes_to_read()).sum();
        let all = corpus.inputs.iter().map(|input| input.bytes_to_read()).sum();
        task.start_new_pass(Phase::Tokenizing, if plan.reads_pipe() { 0 } else { all });
        task.advance(all - left, 0, 0);
        self.context.count_earlier_work(self.records.counts.documents, self.records.counts.tokens);
        // Buffers are reused, since fresh ones cost a page fault for every 4 KiB of output.
        let spare_buffers = &Mutex::new(Vec::new());
        let expected_bytes = if plan.reads_pipe() { PRESUMED_PIPE_BYTES } else { left };
        let new_worker = || {
            let mut encoder = BatchEncoder::new(tokenizer, options, plan.separator(), expected_bytes, task);
            move |batch| {
                let spare = spare_buffers.lock().unwrap().pop();
                encoder.encode(batch, spare.unwrap_or_else(|| Ids::new(tokenizer.dtype())))
            }
        };
        let safe_cut = |text: &[u8], from| tokenizer.safe_cut(text, from);
        let batching = Batching {
            bytes: sizes.batch_bytes,
            sample: false,
            takes_bytes: tokenizer.takes_bytes(),
            safe_cut: Some(&safe_cut),
        };
        let (files, is_fresh, mut read) =
            (corpus.batches_by_file(batching, self.position), self.position == CorpusPosition::default(), 0);
        let threads = parallel::thread_count(options.threads);
        let backlog = Backlog { max_bytes: threads * BACKLOG_BYTES_PER_THREAD, bytes_of: Encoded::bytes };
        parallel::in_order_across(task, threads, files, backlog, new_worker, |encoded: Encoded| {
            let earlier = read;
            read += encoded.input_bytes;
            let mut ids = self.write(pipeline, encoded)?;
            ids.clear();
            spare_buffers.lock().unwrap().push(ids);
            if !is_fresh && earlier == 0 {
                // The first batch also accounts for the part of its file that was skipped.
                task.count_as_earlier_work();
            }
            if is_fresh && (earlier..read).contains(&FORECAST_BYTES) {
                let counts = &self.records.counts;
                let to_come =
                    plan.style().bytes_of(counts.tokens) as f64 * left.saturating_sub(read) as f64 / read as f64;
                let warnings = [
                    forecast::too_little_disk(options, to_come as u64),
                    forecast::many_unknown(counts.unknown_tokens, counts.tokens),
                    forecast::lost_text(&counts.lost_text, "the start of the corpus"),
                ];
                let of_sample = warnings.into_iter().flatten().map(Text::from);
                task.offer(
                    &report::warnings_before_start(plan, tokenizer).into_iter().chain(of_sample).collect::<Vec<_>>(),
                );
            }
            Ok(())
        })
    }

    fn write(&mut self, pipeline: &mut Pipeline, mut encoded: Encoded) -> Result<Ids> {
        let input = &self.context.corpus.inputs[self.position.input];
        for (line, problem) in std::mem::take(&mut encoded.bad) {
            let line = input.lines_before()? + self.position.line + line + 1;
            if self.context.options.on_bad_record == OnBadRecord::Stop {
                return Err(problem.at(input, line));
            }
            let record = BadRecord { file: input.source.path.display().to_string(), line, cause: problem.cause };
            self.records.list(&self.output.folder.partials, &record)?;
        }
        let task = self.context.task;
        let chunks = encoded.chunks(self.position).take_while(|_| task.check_cancelled().is_ok());
        pipeline.write_laid_out(encoded.ids.as_bytes(), encoded.ids.dtype(), chunks)?;
        task.check_cancelled()?;
        let Encoded { ids, counts, input_bytes, advance, .. } = encoded;
        self.records.counts.add(&counts);
        self.context.task.advance(input_bytes, counts.documents, counts.tokens);
        let is_between_documents = self.position.advance(advance);
        self.wrote(pipeline, counts.tokens as usize * ids.dtype().width(), is_between_documents).map(|()| ids)
    }

    fn wrote(&mut self, pipeline: &mut Pipeline, bytes: usize, is_between_documents: bool) -> Result<()> {
        self.unsaved_bytes += bytes as u64;
        let is_due = !pipeline.sink.closed.is_empty() || self.unsaved_bytes >= self.context.sizes.checkpoint_bytes;
        if is_between_documents && is_due { self.checkpoint(pipeline, false).map(drop) } else { Ok(()) }
    }

    fn checkpoint(&mut self, pipeline: &mut Pipeline, done: bool) -> Result<TokenizeState> {
        let state =
            TokenizeState { position: self.position, pipeline: pipeline.save()?, records: self.records.save()?, done };
        self.unsaved_bytes = 0;
        self.output.checkpoint(std::mem::take(&mut pipeline.sink.closed), &state).map(|()| state)
    }
}
