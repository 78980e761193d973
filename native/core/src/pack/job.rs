//! A tokenizing job: workers read and encode batches, and this thread writes them in order. A shard gets its name
//! only after a checkpoint records it, so a resumed job never redoes one.

use std::{path::Path, sync::Mutex};

use super::{
    OnBadRecord, TokenizeOptions, TokenizeReport, array,
    encode::{Encoded, Worker},
    folder::OutputFolder,
    forecast,
    journal::{self, Checkpoint, Closed, Entry, Header, Journal},
    ledger::{self, BadRecord, Ledger},
    manifest::{self, Manifest},
    plan::Plan,
    report,
    shuffle::{self, Shuffled, Spool},
    sources,
    writer::Packer,
};
use crate::{
    corpus::{Batching, Corpus, Position},
    failure::{Failure, FailureCode, Result},
    parallel,
    task::{Phase, Task},
    tokenizer::{Ids, Tokenizer},
    walk,
    wording::counted,
};

/// How finely a job is cut. Tests make these tiny. No output depends on them.
#[derive(Clone, Copy)]
pub struct Grain {
    pub batch_bytes: usize,
    /// Of ids, between checkpoints when no shard closes.
    pub checkpoint_bytes: u64,
}

impl Default for Grain {
    fn default() -> Self {
        Self { batch_bytes: 1 << 20, checkpoint_bytes: 256 << 20 }
    }
}

/// After this much input, the job warns of what the rest will bring.
const FORECAST_BYTES: u64 = 8 << 20;

pub(super) struct Setting<'a> {
    pub options: &'a TokenizeOptions,
    pub corpus: &'a Corpus<'a>,
    pub tokenizer: &'a Tokenizer,
    pub plan: &'a Plan,
    pub grain: Grain,
    pub task: &'a Task,
    /// For a task of an array, its number.
    pub share: Option<u32>,
}

pub fn tokenize(options: &TokenizeOptions, tokenizer: &Tokenizer, grain: Grain, task: &Task) -> Result<TokenizeReport> {
    options.check_output()?;
    tokenizer.expect_encoder()?;
    let separator =
        tokenizer.separator_at(options.format.convention().separator_trails, options.separator.as_deref())?;
    let corpus = options.corpus()?;
    let notes = corpus.field_notes()?;
    let plan = Plan::new(options, &corpus, tokenizer, separator);
    let out = walk::absolute(&options.out)?;
    let setting = Setting { options, corpus: &corpus, tokenizer, plan: &plan, grain, task, share: None };
    let manifest = setting.run_in(&out).map_err(|failure| journal::with_resume_hint(failure, &out))?;
    Ok(report::report(manifest, &out, plan, tokenizer, corpus.ignored, notes, task))
}

impl Setting<'_> {
    pub fn run_in(&self, out: &Path) -> Result<Manifest> {
        let (options, mut folder) = (self.options, OutputFolder::lock(out)?);
        let Some(journal) = options.resume.then(|| folder.take_journal()).transpose()?.flatten() else {
            let finished = Manifest::read(&folder.path).and_then(std::result::Result::ok).filter(|_| options.resume);
            if let Some((earlier, manifest)) =
                finished.and_then(|manifest| Some((Plan::of_finished(&manifest)?, manifest)))
            {
                match self.expect_plan(&earlier, &folder) {
                    Ok(()) => return Ok(manifest),
                    Err(failure) if !options.overwrite => return Err(failure),
                    Err(_) => {}
                }
            }
            folder.start_afresh(&|file| options.format.is_file_of(&options.name, file), options.overwrite)?;
            return Job::new(self, folder)?.run();
        };
        self.expect_plan(&journal.header.plan, &folder)?;
        folder.resume(&journal)?;
        for closed in &journal.closed {
            folder.take_over_closed(closed, self.plan.style().bytes_of(closed.shard.tokens))?;
        }
        if journal.checkpoint.done {
            return self.finish(folder, &journal.checkpoint, journal.closed);
        }
        Job::reopen(self, folder, journal)?.run()
    }

    fn expect_plan(&self, earlier: &Plan, folder: &OutputFolder) -> Result<()> {
        self.plan.difference(earlier).map_or(Ok(()), |difference| Err(journal::other_job(&folder.path, &difference)))
    }

    fn finish(&self, mut folder: OutputFolder, last: &Checkpoint, closed: Vec<Closed>) -> Result<Manifest> {
        for (saved, name) in [(Some(last.packer.sources), sources::FILE), (last.ledger.list, ledger::FILE)] {
            saved.map_or(Ok(()), |saved| folder.take_over(saved.partial, name, saved.bytes))?;
        }
        if self.share.is_some() {
            folder.publish_bytes(array::END_FILE, serde_json::json!(last.position).to_string().as_bytes())?;
        }
        if !self.plan.tokenizer.built_in && self.share.is_none_or(|index| index == 0) {
            folder.publish_bytes(manifest::TOKENIZER_FILE, &self.tokenizer.json)?;
        }
        let mut shards: Vec<_> = closed.into_iter().map(|closed| closed.shard).collect();
        shards.sort_by_key(|shard| shard.split as usize);
        let manifest = report::manifest(self.plan.clone(), &last.ledger.tally, shards);
        folder.finish(&manifest).map(|()| manifest)
    }
}

struct Job<'a> {
    setting: &'a Setting<'a>,
    packer: Packer,
    ledger: Ledger,
    spool: Option<Spool>,
    position: Position,
    closed: Vec<Closed>,
    /// Written with the first checkpoint, so that a job that fails before one leaves nothing.
    header: Option<Header>,
    unsaved_bytes: u64,
    // Declared last, so that the files are closed before the folder clears them away.
    folder: OutputFolder,
}

impl<'a> Job<'a> {
    fn new(setting: &'a Setting, mut folder: OutputFolder) -> Result<Self> {
        let header = Header {
            format_version: journal::VERSION,
            plan: setting.plan.clone(),
            paths: setting.options.inputs.iter().map(|path| walk::absolute(path)).collect::<Result<_>>()?,
            tokenizer_source: setting.tokenizer.source.clone(),
            replaces: folder.replaced.clone(),
        };
        Ok(Self {
            setting,
            packer: Packer::new(&mut folder, setting.plan, setting.tokenizer.dtype())?,
            ledger: Ledger::default(),
            spool: setting.options.shuffle.map(|_| Spool::new(&mut folder)).transpose()?,
            position: Position::default(),
            closed: vec![],
            header: Some(header),
            unsaved_bytes: 0,
            folder,
        })
    }

    fn reopen(setting: &'a Setting, folder: OutputFolder, Journal { checkpoint, closed, .. }: Journal) -> Result<Self> {
        Ok(Self {
            setting,
            packer: Packer::reopen(&folder, setting.plan, setting.tokenizer.dtype(), checkpoint.packer)?,
            ledger: Ledger::reopen(&folder, checkpoint.ledger)?,
            spool: checkpoint.spool.map(|saved| Spool::reopen(&folder, saved)).transpose()?,
            position: checkpoint.position,
            closed,
            header: None,
            unsaved_bytes: 0,
            folder,
        })
    }

    fn run(mut self) -> Result<Manifest> {
        self.encode()?;
        let tally = self.ledger.tally;
        if tally.documents == 0 && self.setting.share.is_none() {
            let (empty, bad) = (counted(tally.empty, "record"), tally.bad);
            let message = format!("The corpus holds no text: {empty} null or empty, and {bad} bad.");
            return Err(Failure::new(FailureCode::EmptyInput, message, "Check the input files and --text-field."));
        }
        if let Some(seed) = self.setting.options.shuffle.filter(|_| tally.documents > 0) {
            self.shuffle(seed)?;
        }
        self.setting.task.enter(Phase::Syncing);
        self.packer.close_all(&mut self.folder)?;
        let last = self.checkpoint(true)?;
        let Self { setting, folder, closed, packer, ledger, spool, .. } = self;
        drop((packer, ledger, spool));
        setting.finish(folder, &last, closed)
    }

    fn encode(&mut self) -> Result<()> {
        let &Setting { options, corpus, tokenizer, plan, grain, task, .. } = self.setting;
        let left: u64 = corpus.inputs.iter().skip(self.position.input).map(|input| input.bytes_to_read()).sum();
        task.expect_bytes(left);
        task.advance(0, self.ledger.tally.documents, self.ledger.tally.tokens);
        task.enter(Phase::Tokenizing);

        // Buffers go round, since fresh ones cost a page fault for every 4 KiB of output.
        let spare_buffers = &Mutex::new(Vec::new());
        let new_worker = || {
            let mut worker = Worker::new(tokenizer, options, plan.separator.id, left, task);
            move |batch| {
                let spare = spare_buffers.lock().unwrap().pop();
                worker.encode(batch, spare.unwrap_or_else(|| Ids::new(tokenizer.dtype())))
            }
        };
        let safe_cut = |text: &[u8], from| tokenizer.safe_cut(text, from);
        let batching = Batching {
            bytes: grain.batch_bytes,
            sample: false,
            takes_bytes: tokenizer.takes_bytes(),
            safe_cut: Some(&safe_cut),
        };
        let (batches, is_fresh, mut read) = (corpus.batches(batching, self.position), self.header.is_some(), 0);
        parallel::in_order(task, parallel::thread_count(options.threads), batches, new_worker, |encoded: Encoded| {
            let earlier = read;
            read += encoded.input_bytes;
            let mut ids = self.write(encoded)?;
            ids.clear();
            spare_buffers.lock().unwrap().push(ids);
            if is_fresh && (earlier..read).contains(&FORECAST_BYTES) {
                let tally = self.ledger.tally;
                let to_come = plan.style().bytes_of(tally.tokens) as f64 * (left - read) as f64 / read as f64;
                let warnings = [
                    forecast::too_little_disk(options, to_come as u64),
                    forecast::many_unknown(tally.unknown_tokens, tally.tokens),
                ];
                task.offer(&warnings.into_iter().flatten().collect::<Vec<_>>());
            }
            Ok(())
        })
    }

    fn write(&mut self, mut encoded: Encoded) -> Result<Ids> {
        let input = &self.setting.corpus.inputs[self.position.input];
        for (line, problem) in std::mem::take(&mut encoded.bad) {
            let line = input.lines_before()? + self.position.line + line + 1;
            if self.setting.options.on_bad_record == OnBadRecord::Stop {
                return Err(problem.at(input, line));
            }
            let record = BadRecord { file: input.source.path.display().to_string(), line, cause: problem.cause };
            self.ledger.list(&mut self.folder, &record)?;
        }
        for part in encoded.parts(self.position) {
            self.setting.task.proceed()?;
            match &mut self.spool {
                Some(spool) => spool.add(part)?,
                None => self.packer.add(&mut self.folder, part)?,
            }
        }
        let Encoded { ids, tally, input_bytes, advance, .. } = encoded;
        self.ledger.tally.add(&tally);
        self.setting.task.advance(input_bytes, tally.documents, tally.tokens);
        let is_between_documents = self.position.advance(advance);
        self.wrote(ids.as_bytes().len(), is_between_documents).map(|()| ids)
    }

    fn shuffle(&mut self, seed: u64) -> Result<()> {
        let Some(saved) = self.checkpoint(false)?.spool else { return Ok(()) };
        let (spool, task) = (Shuffled::open(&self.folder, saved, seed)?, self.setting.task);
        let share_left = 1.0 - self.packer.documents as f64 / self.ledger.tally.documents as f64;
        task.start_over(Phase::Shuffling, (spool.bytes as f64 * share_left) as u64);
        let (threads, batches) =
            (parallel::thread_count(self.setting.options.threads), spool.batches(self.packer.documents));
        let new_worker = || |extents: Vec<_>| Ok((spool.load(&extents)?, extents));
        parallel::in_order(task, threads, batches, new_worker, |(bytes, extents)| {
            let mut is_between_documents = true;
            for part in shuffle::parts(&extents, &bytes) {
                is_between_documents = part.ends;
                self.packer.add(&mut self.folder, part)?;
            }
            task.advance(bytes.len() as u64, 0, 0);
            self.wrote(bytes.len(), is_between_documents)
        })
    }

    fn wrote(&mut self, bytes: usize, is_between_documents: bool) -> Result<()> {
        self.unsaved_bytes += bytes as u64;
        let is_due = !self.packer.closed.is_empty() || self.unsaved_bytes >= self.setting.grain.checkpoint_bytes;
        if is_between_documents && is_due { self.checkpoint(false).map(drop) } else { Ok(()) }
    }

    fn checkpoint(&mut self, done: bool) -> Result<Checkpoint> {
        let checkpoint = Checkpoint {
            position: self.position,
            closed: std::mem::take(&mut self.packer.closed),
            packer: self.packer.save()?,
            ledger: self.ledger.save()?,
            spool: self.spool.as_mut().map(Spool::save).transpose()?,
            partials: self.folder.partials,
            done,
        };
        let header = self.header.take().map(|header| Entry::Job(Box::new(header)));
        self.folder.journal(
            &header.into_iter().chain([Entry::Checkpoint(Box::new(checkpoint.clone()))]).collect::<Vec<_>>(),
        )?;
        self.unsaved_bytes = 0;
        for closed in &checkpoint.closed {
            self.folder.publish_closed(closed)?;
            self.closed.push(closed.clone());
        }
        Ok(checkpoint)
    }
}
