//! Validation: runs the checks during a scan, and gives a verdict. Only the check of index files may ask which format it
//! is reading.

pub mod benchmarks;
mod checks;
mod garbled;
mod grams;
mod probe;
mod share;
pub mod shingles;
mod thresholds;

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{FailureCode, Result},
    model::{CheckResult, Code, Finding, Report, SkipCause, Verdict},
    task::{Task, Throttle},
};
use dataset::{Dataset, MAX_PLAUSIBLE_IDS, Shard, TokenizerCandidate, masks::runs_within};
use formats::Damage;
use scan::{Counts, Coverage, InOrder, Observer, Scan, ScannedSegment, Stats};

use self::probe::{Context, ScannedShard, Started};

pub use checks::{TrainerOptions, TrainerReport};
pub use garbled::Garbling;
pub use thresholds::{Threshold, thresholds};

#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ValidateOptions {
    pub dataset: u32,
    /// Headers and samples only.
    #[ts(optional)]
    pub quick: Option<bool>,
    #[ts(optional)]
    pub trainer: Option<TrainerOptions>,
    /// By the names in `Validation.thresholds`.
    #[ts(optional)]
    pub thresholds: Option<BTreeMap<String, f64>>,
    #[ts(optional)]
    pub benchmarks: Option<BenchmarkFiles>,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BenchmarkFiles {
    pub paths: Vec<PathBuf>,
    /// The field that holds their items.
    pub text_field: String,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Validation {
    pub verdict: Verdict,
    /// The checks that were skipped for want of a tokenizer. While there are any, a verdict of `ok` proves little.
    #[ts(type = "string[]")]
    pub unverified: Vec<Code>,
    /// The widely used tokenizers that the ids look like and do not exceed, best first.
    pub tokenizer_candidates: Vec<TokenizerCandidate>,
    /// Whether only headers and samples were read.
    pub sampled: bool,
    pub findings: Vec<Finding>,
    pub checks: Vec<CheckResult>,
    /// One for each of the dataset's shards.
    pub verdicts: Vec<Verdict>,
    pub thresholds: Vec<Threshold>,
    pub trainer: Option<TrainerReport>,
    /// From the same pass over the data, with the 100 most frequent tokens.
    pub stats: Stats,
}

/// Every code, in the order that reports list them.
pub fn codes() -> Vec<Code> {
    let mut codes: Vec<_> = checks::ALL.iter().flat_map(|check| check.codes).copied().collect();
    codes.sort_by_key(|code| code.0.severity);
    codes
}

struct Probes<'a> {
    context: &'a Context<'a>,
    started: Vec<Started<'a>>,
    report: Mutex<(Report, Throttle)>,
    /// The masked padding of the current shard, by id.
    padding: Mutex<BTreeMap<u32, u64>>,
}

impl Observer for Probes<'_> {
    /// The probes get the documents without their masked padding.
    fn segment(&self, scanned: &ScannedSegment) -> InOrder<'_> {
        let padding = scanned.masked.map_or(&[][..], |masked| &masked.padding);
        let unpadded =
            scanned.documents.filter(|_| !padding.is_empty()).map(|it| it.without(padding, scanned.separators));
        let scanned = ScannedSegment { documents: unpadded.as_ref().or(scanned.documents), ..*scanned };
        let run = |in_parts: bool, scanned: &ScannedSegment| {
            // The later checks do more for each token. Run first, they hide the wait for memory.
            let probes = self.started.iter().rev().filter(|probe| probe.reads_in_parts() == in_parts);
            Vec::from_iter(probes.map(|probe| probe.segment(scanned)))
        };
        let mut merges = run(false, &scanned);
        scanned.for_each_part(|part| merges.extend(run(true, part)));
        let mut padded = BTreeMap::new();
        for run in runs_within(padding, scanned.segment.span()) {
            scanned.segment.slice(run).iter().for_each(|id| *padded.entry(id).or_insert(0) += 1);
        }
        Box::new(move || {
            let mut padding = self.padding.lock().unwrap();
            padded.into_iter().for_each(|(id, count)| *padding.entry(id).or_default() += count);
            merges.into_iter().for_each(|merge| merge());
        })
    }

    fn shard(&self, index: usize, counts: &Counts) {
        let ((report, throttle), dataset) = (&mut *self.report.lock().unwrap(), self.context.dataset);
        let padding = std::mem::take(&mut *self.padding.lock().unwrap());
        let padding = Counts { tokens: padding.values().sum(), ids: padding.into_iter().collect() };
        let content = (padding.tokens > 0).then(|| counts.without(&padding));
        let scanned =
            ScannedShard { index, shard: &dataset.shards[index], counts, content: content.as_ref().unwrap_or(counts) };
        self.started.iter().for_each(|probe| probe.shard(&scanned, report));
        if throttle.is_due() {
            self.context.task.offer(&dataset.listed(report, &codes()));
        }
    }
}

/// Always reads the data. A damaged frame aborts the scan, which is then repeated without the damaged shards.
/// `on_progress` is as for [`scan::scan`].
pub fn validate(
    dataset: &Dataset,
    options: &ValidateOptions,
    on_progress: &dyn Fn(Arc<Scan>),
    task: &Task,
) -> Result<Validation> {
    let (coverage, mut report) =
        (if options.quick == Some(true) { Coverage::Sample } else { Coverage::Whole }, dataset.header_report.clone());
    match validate_part(dataset, options, coverage, report.clone(), on_progress, task) {
        Err(failure) if failure.code == FailureCode::CorruptFrame => {
            let mut intact = Vec::new();
            for (index, shard) in dataset.shards.iter().enumerate().filter(|(_, shard)| shard.tokens() > 0) {
                let found = undecodable(index, shard, task)?;
                intact.extend(found.is_empty().then_some(index));
                found.into_iter().for_each(|finding| report.add(finding));
            }
            validate_part(dataset, options, Coverage::Shards(&intact), report, on_progress, task)
        }
        outcome => outcome,
    }
}

/// The parts of a shard, and of its masks, that do not decode.
fn undecodable(index: usize, shard: &Shard, task: &Task) -> Result<Vec<Finding>> {
    let mut damage = shard.tensor()?.find_damage(task)?;
    if let Some(masks) = shard.masks()?.filter(|_| damage.is_empty()) {
        for (mask, tensor) in shard.contents.masks.iter().zip(masks.into_tensors()) {
            let in_mask = |it: Damage| Damage { cause: format!("in \"{}\", {}", mask.name, it.cause), ..it };
            damage.extend(tensor.find_damage(task)?.into_iter().map(in_mask));
        }
    }
    Ok(damage.into_iter().map(|damage| Finding::from(damage).in_shard(index, &shard.file)).collect())
}

fn validate_part(
    dataset: &Dataset,
    options: &ValidateOptions,
    coverage: Coverage,
    mut report: Report,
    on_progress: &dyn Fn(Arc<Scan>),
    task: &Task,
) -> Result<Validation> {
    let is_left_out = |index: &usize| {
        dataset.shards[*index].tokens() > 0
            && matches!(coverage, Coverage::Shards(intact) if intact.binary_search(index).is_err())
    };
    let undecodable: Vec<_> = (0..dataset.shards.len()).filter(is_left_out).collect();
    let context = Context {
        dataset,
        sampled: coverage == Coverage::Sample,
        undecodable: &undecodable,
        thresholds: thresholds(&options.thresholds.clone().unwrap_or_default())?,
        trainer: options.trainer.as_ref(),
        benchmarks: options.benchmarks.as_ref(),
        trainer_report: OnceLock::new(),
        task,
    };
    let started = checks::ALL
        .iter()
        .filter_map(|check| (check.start)(&context, &mut report).transpose())
        .collect::<Result<_>>()?;
    let probes = Probes {
        context: &context,
        started,
        report: Mutex::new((report, Throttle::default())),
        padding: Mutex::default(),
    };
    let scan = scan::scan(dataset, coverage, &[&probes], on_progress, task)?;
    let (mut report, _) = probes.report.into_inner().unwrap();
    probes.started.iter().try_for_each(|probe| probe.finish(&scan, &mut report))?;
    let findings = dataset.listed(&report, &codes());
    let checks: Vec<_> = codes().into_iter().map(|code| report.result_of(code)).collect();
    let unverified = checks.iter().filter(|check| check.skip_cause == Some(SkipCause::NeedsTokenizer));
    let highest = scan.counts.ids.iter().map(|&(id, _)| id).rfind(|&id| id < MAX_PLAUSIBLE_IDS);
    Ok(Validation {
        verdict: findings.first().map_or(Verdict::Ok, |finding| finding.severity.into()),
        unverified: unverified.map(|check| check.code).collect(),
        tokenizer_candidates: dataset.recognition()?.candidates(highest.unwrap_or(0)),
        sampled: context.sampled,
        findings,
        checks,
        verdicts: report.verdicts().to_vec(),
        thresholds: context.thresholds.clone(),
        trainer: context.trainer_report.get().copied(),
        stats: scan.stats(dataset, scan::DEFAULT_TOP_TOKENS),
    })
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
