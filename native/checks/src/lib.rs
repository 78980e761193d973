//! Validation: runs the checks during a scan, and gives a verdict. Only the trainer checks may ask which format they
//! are reading.

mod checks;
mod grams;
mod probe;
mod share;
mod thresholds;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{FailureCode, Result},
    model::{CheckResult, Code, Finding, Report, Verdict},
    task::{Task, Throttle},
};
use dataset::{Dataset, Shard};
use scan::{Counts, Coverage, InOrder, Observer, Scan, ScannedSegment, Stats};

use self::probe::{Context, ScannedShard, Started};

pub use checks::{Trainer, TrainerOptions, TrainerReport};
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
}

#[derive(Debug, Serialize, TS)]
pub struct Validation {
    pub verdict: Verdict,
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
}

impl Observer for Probes<'_> {
    fn segment(&self, scanned: &ScannedSegment) -> InOrder<'_> {
        let merges: Vec<_> = self.started.iter().map(|probe| probe.segment(scanned)).collect();
        Box::new(|| merges.into_iter().for_each(|merge| merge()))
    }

    fn shard(&self, index: usize, counts: &Counts) {
        let (report, throttle) = &mut *self.report.lock().unwrap();
        let scanned = ScannedShard { index, shard: &self.context.dataset.shards[index], counts };
        self.started.iter().for_each(|probe| probe.shard(&scanned, report));
        if throttle.is_due() {
            self.context.task.offer(&report.listed(&codes()));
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

/// The parts of a shard that do not decode.
fn undecodable(index: usize, shard: &Shard, task: &Task) -> Result<Vec<Finding>> {
    let damage = shard.tensor()?.find_damage(task)?;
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
    let context = Context {
        dataset,
        sampled: coverage != Coverage::Whole,
        quick: coverage == Coverage::Sample,
        thresholds: thresholds(&options.thresholds.clone().unwrap_or_default())?,
        trainer: options.trainer,
        trainer_report: OnceLock::new(),
        task,
    };
    let started = checks::ALL
        .iter()
        .filter_map(|check| (check.start)(&context, &mut report).transpose())
        .collect::<Result<_>>()?;
    let probes = Probes { context: &context, started, report: Mutex::new((report, Throttle::default())) };
    let scan = scan::scan(dataset, coverage, &[&probes], on_progress, task)?;
    let (mut report, _) = probes.report.into_inner().unwrap();
    probes.started.iter().try_for_each(|probe| probe.finish(&scan, &mut report))?;
    let findings = report.listed(&codes());
    Ok(Validation {
        verdict: findings.first().map_or(Verdict::Ok, |finding| finding.severity.into()),
        sampled: context.sampled,
        findings,
        checks: codes().into_iter().map(|code| report.result_of(code)).collect(),
        verdicts: report.verdicts().to_vec(),
        thresholds: context.thresholds.clone(),
        trainer: context.trainer_report.get().copied(),
        stats: scan.stats(dataset, scan::DEFAULT_TOP_TOKENS),
    })
}
