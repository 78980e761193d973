//! Runs a mix: workers fetch its documents, and this thread counts and writes them in order.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, SpecialToken, Split},
    parallel,
    task::{Phase, Task},
    text::{Opt, Text, text},
    wording::percent,
};
use cleaning::Documents;
use dataset::LoadTokenizer;
use formats::ShardFormat;
use manifest::{Manifest, MixRecord, MixedSource, WrittenShard};
use storage::walk;
use tokenizer::TokenizerInfo;
use write::{
    convert,
    derived::{self, DerivedJob, SetWriter},
};

use super::{
    MixOptions,
    fetch::{self, Fetched, Fetcher},
    recipe::{self, MixPlan, Source},
    schedule::{Pick, Pool, Schedule},
    token_files::TokenFiles,
};
use crate::origins::Origins;

/// More would only wait for the one thread that writes.
const MAX_WORKERS: usize = 8;
const MAX_STRETCHES: u64 = 100;
const MIN_DOCUMENTS_PER_STRETCH: u64 = 100;
const TOLERATED_MISS: f64 = 0.005;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MixReport {
    pub out: String,
    /// These two include validation.
    pub documents: u64,
    pub tokens: u64,
    /// Always 0.
    pub skipped: u64,
    pub seconds: f64,
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub tokenizer: Option<TokenizerInfo>,
    pub separator: Option<SpecialToken>,
    #[serde(flatten)]
    pub record: MixRecord,
    /// None in a dry run.
    pub shards: Vec<WrittenShard>,
    pub notes: Vec<Text>,
}

#[derive(Default, Serialize, Deserialize)]
struct Counts {
    /// For each source, the documents and tokens of validation and of train.
    sources: Vec<[(u64, u64); 2]>,
    train_tokens: u64,
    repeats: u64,
    stretches: Vec<Vec<u64>>,
}

impl Counts {
    fn add(&mut self, mix: &Mix, pick: Pick, tokens: u64, is_repeat: bool, stretch_tokens: u64) {
        let (split, sources) = (mix.split(pick), mix.pools.len());
        self.sources.resize(sources, Default::default());
        let own = &mut self.sources[pick.source][split as usize];
        *own = (own.0 + 1, own.1 + tokens);
        self.repeats += u64::from(is_repeat);
        if split == Split::Train {
            if self.stretches.len() as u64 <= (self.train_tokens / stretch_tokens).min(MAX_STRETCHES - 1) {
                self.stretches.push(vec![0; sources]);
            }
            self.stretches.last_mut().into_iter().for_each(|stretch| stretch[pick.source] += tokens);
            self.train_tokens += tokens;
        }
    }

    fn totals(&self) -> (u64, u64) {
        self.sources.iter().flatten().fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1))
    }
}

struct Mix<'a> {
    options: &'a MixOptions,
    sources: &'a [Source],
    plan: MixPlan<'a>,
    pools: Vec<Pool>,
    origins: Vec<Origins<'a>>,
    task: &'a Task,
}

/// Reads the sources to find their documents, and writes nothing.
pub fn dry_run(options: &MixOptions, load: LoadTokenizer, task: &Task) -> Result<MixReport> {
    let sources = &recipe::open_sources(options, load, task)?;
    let mix = Mix::new(options, sources, MixPlan::new(options, sources, load)?, task)?;
    let (expected, stretch_tokens) = mix.expect(u64::MAX)?;
    mix.report(&expected, mix.record(&mix.expect(stretch_tokens)?.0, &expected), None)
}

pub fn mix(options: &MixOptions, load: LoadTokenizer, task: &Task) -> Result<MixReport> {
    let sources = &recipe::open_sources(options, load, task)?;
    let plan = MixPlan::new(options, sources, load)?;
    let &MixOptions { ref out, overwrite, resume, .. } = options;
    if !resume {
        if overwrite { Ok(()) } else { plan.output.ensure_no_output(out) }.and_then(|()| plan.ensure_room(options))?;
    }
    sources.iter().try_for_each(|source| convert::ensure_intact(&source.dataset, task))?;
    let mix = Mix::new(options, sources, plan, task)?;
    let (expected, stretch_tokens) = mix.expect(u64::MAX)?;
    let inherits_repeats = sources.iter().any(|source| source.dataset.has_repeats());
    let job = DerivedJob {
        plan: &mix.plan.output,
        out,
        request: json!({ derived::MIX: mix.request() }),
        tokenizer: mix.plan.tokenizer,
        has_repeats: expected.repeats > 0 || inherits_repeats,
        overwrite,
        resume,
        task,
    };
    let describe = |counts, manifest| Manifest {
        inputs: mix.origins.iter().flat_map(|origins| origins.inputs.clone()).collect(),
        mix: Some(mix.record(&counts, &expected).into()),
        ..manifest
    };
    let mut manifest = job.run(|writer| mix.write(writer, &expected, stretch_tokens), describe)?;
    let record = manifest.mix.take().ok_or_else(|| Failure::internal("the mix has no record"))?;
    mix.report(&expected, *record, Some(manifest))
}

impl<'a> Mix<'a> {
    fn new(options: &'a MixOptions, sources: &'a [Source], plan: MixPlan<'a>, task: &'a Task) -> Result<Self> {
        let pool = |(source, &share): (&Source, &f64)| {
            let (documents, own_marks) = (Documents::find(&source.dataset, task)?, source.marks_per_document());
            let pool = Pool { documents, share, own_marks, new_marks: plan.output.marks_per_document() };
            if pool.train().is_empty() {
                let message = format!("No document begins in the train shards of {}.", source.path);
                let hint = text!("If another token separates its documents, name it with {}.", Opt::Separator);
                return Err(Failure::new(FailureCode::EmptyInput, message, hint));
            }
            Ok(pool)
        };
        let pools: Vec<_> = sources.iter().zip(&plan.shares).map(pool).collect::<Result<_>>()?;
        let origins = sources.iter().zip(&pools).map(|(source, pool)| Origins::of(&source.dataset, &pool.documents));
        Ok(Self { options, sources, plan, origins: origins.collect(), pools, task })
    }

    /// The job may be resumed from another working folder.
    fn request(&self) -> MixOptions {
        MixOptions {
            sets: self.sources.iter().map(|source| source.path.clone().into()).collect(),
            tokenizer: self.sources[0].dataset.opened_as.tokenizer.clone(),
            ..self.options.clone()
        }
    }

    /// Validation first, source by source.
    fn picks(&self) -> impl Iterator<Item = Pick> {
        let val = self.pools.iter().enumerate().flat_map(|(source, pool)| {
            (0..pool.documents.first_train).map(move |document| Pick { source, document, is_repeat: false })
        });
        val.chain(Schedule::new(&self.pools, self.options.seed, self.options.tokens))
    }

    fn split(&self, pick: Pick) -> Split {
        if pick.document < self.pools[pick.source].documents.first_train { Split::Val } else { Split::Train }
    }

    /// The counts that the documents' lengths promise, and the size of stretch that suits them.
    fn expect(&self, stretch_tokens: u64) -> Result<(Counts, u64)> {
        let mut counts = Counts::default();
        for pick in self.picks() {
            self.task.check_cancelled()?;
            counts.add(self, pick, self.pools[pick.source].tokens(pick.document), pick.is_repeat, stretch_tokens);
        }
        let stretches = (counts.totals().0 / MIN_DOCUMENTS_PER_STRETCH).clamp(1, MAX_STRETCHES);
        let suited = counts.train_tokens.div_ceil(stretches).max(1);
        Ok((counts, suited))
    }

    fn write(&self, writer: &mut SetWriter<Counts>, expected: &Counts, stretch_tokens: u64) -> Result<()> {
        let (task, output, mut fetchers, mut first_input) = (self.task, &self.plan.output, Vec::new(), 0);
        task.start_new_pass(Phase::Mixing, 0);
        for ((Source { dataset, .. }, pool), origins) in self.sources.iter().zip(&self.pools).zip(&self.origins) {
            let files = TokenFiles::of(dataset, &|fill| writer.scratch_file(fill), task)?;
            fetchers.push(Fetcher { dataset, pool, files, origins, first_input, dtype: output.dtype });
            first_input += origins.inputs.len() as u32;
        }
        let (width, (documents, tokens)) = (output.dtype.width() as u64, writer.counts.totals());
        task.start_new_pass(Phase::Mixing, width * expected.totals().1);
        task.advance(width * tokens, documents, tokens);
        task.count_as_earlier_work();

        // Buffers are reused, since fresh ones cost a page fault for every 4 KiB.
        let spare_buffers = Mutex::new(Vec::new());
        let fetch = |picks: Vec<Pick>| {
            let mut buffer = spare_buffers.lock().unwrap().pop().unwrap_or_default();
            Ok((fetch::fetch(&fetchers, &picks, &mut buffer)?, buffer))
        };
        let batches = fetch::batches(self.picks().skip(writer.documents() as usize), &self.pools).map(Ok);
        let workers = parallel::thread_count(self.options.threads).min(MAX_WORKERS);
        parallel::in_order(
            task,
            workers,
            batches,
            || &fetch,
            |(fetched, buffer): (Vec<Fetched>, Vec<u32>)| {
                let before = writer.counts.totals();
                for Fetched { pick, bytes, origin } in fetched {
                    let (split, dtype) = (self.split(pick), fetchers[pick.source].files.dtype());
                    if split == Split::Val && pick.document == 0 {
                        writer.end_shard(Split::Val)?;
                    }
                    let tokens = (bytes.len() / dtype.width()) as u64 + output.marks_per_document();
                    writer.counts.add(self, pick, tokens, origin.is_repeat(), stretch_tokens);
                    writer.write(&bytemuck::cast_slice(&buffer)[bytes], dtype, split, origin)?;
                }
                let (documents, tokens) = writer.counts.totals();
                task.advance(width * (tokens - before.1), documents - before.0, tokens - before.1);
                spare_buffers.lock().unwrap().push(buffer);
                Ok(())
            },
        )?;
        self.sources.iter().flat_map(|source| &source.dataset.shards).try_for_each(|shard| shard.ensure_unchanged())
    }

    fn record(&self, counts: &Counts, expected: &Counts) -> MixRecord {
        let describe = |(index, (source, pool)): (usize, (&Source, &Pool))| {
            let [(val_documents, val_tokens), (documents, tokens)] = counts.sources[index];
            let one_epoch: u64 = pool.train().map(|document| pool.tokens(document)).sum();
            MixedSource {
                name: source.name.clone(),
                path: source.path.clone(),
                weight: pool.share,
                tokens,
                documents,
                epochs: expected.sources[index][Split::Train as usize].1 as f64 / one_epoch as f64,
                val_tokens,
                val_documents,
                inputs: self.origins[index].inputs.len(),
            }
        };
        MixRecord {
            seed: self.options.seed,
            budget: self.options.tokens,
            sources: self.sources.iter().zip(&self.pools).enumerate().map(describe).collect(),
            repeats: counts.repeats,
            stretches: counts.stretches.clone(),
        }
    }

    fn report(&self, expected: &Counts, record: MixRecord, manifest: Option<Manifest>) -> Result<MixReport> {
        let (output, train) = (&self.plan.output, record.sources.iter().map(|it| it.tokens).sum::<u64>() as f64);
        let missed = record.sources.iter().filter(|it| (it.tokens as f64 / train - it.weight).abs() > TOLERATED_MISS);
        let missed = missed.map(|MixedSource { name, tokens, weight, .. }| {
            let (got, asked) = (percent(*tokens as f64 / train), percent(*weight));
            text!("{} got {} and not {}, since whole documents are too long for so small a mix.", name, got, asked)
        });
        let advice = manifest.as_ref().and_then(output.format.convention().advice);
        let (documents, tokens) = manifest.as_ref().map_or(expected.totals(), |it| (it.documents, it.tokens));
        Ok(MixReport {
            out: walk::absolute(&self.options.out)?.display().to_string(),
            documents,
            tokens,
            skipped: 0,
            seconds: self.task.seconds(),
            format: output.format.convention().format,
            dtype: output.dtype,
            tokenizer: self.plan.tokenizer.map(|tokenizer| tokenizer.info()),
            separator: output.marks.as_ref().map(|marks| marks.separator.clone()),
            notes: self.plan.warnings.iter().cloned().chain(missed).chain(advice.map(Text::from)).collect(),
            record,
            shards: manifest.map_or(vec![], |manifest| manifest.shards),
        })
    }
}
