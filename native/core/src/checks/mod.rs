//! Validation. A check is a line in [`table`] and the code that raises its findings: in `structure` when names and
//! headers are enough, otherwise a probe that joins the scan.

mod audits;
mod containers;
mod finding;
mod frames;
mod manual;
mod probe;
mod probes;
mod report;
mod share;
mod sidecars;
mod structure;
mod table;
mod thresholds;
mod trainers;

use std::{collections::BTreeMap, sync::Mutex};

use serde::Deserialize;
use ts_rs::TS;

pub use finding::{Finding, Place, Severity};
pub use manual::manual;
pub use report::{CheckStatus, Report, Validation, Verdict};
pub use sidecars::changed_sidecar;
pub use structure::from_headers;
pub use table::Code;
pub use trainers::{Trainer, TrainerOptions};

use self::{
    probe::{Context, Started, Subject},
    thresholds::Thresholds,
};
use crate::{
    dataset::Dataset,
    failure::{FailureCode, Result},
    scan::{self, Counts, Coverage, InOrder, Observer, Seen},
    task::{Pacer, Task},
};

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

struct Probes<'a> {
    context: &'a Context<'a>,
    started: Vec<Started<'a>>,
    report: Mutex<(Report, Pacer)>,
}

impl Observer for Probes<'_> {
    fn segment(&self, seen: &Seen) -> InOrder<'_> {
        let merges: Vec<_> = self.started.iter().map(|probe| probe.segment(seen)).collect();
        Box::new(|| merges.into_iter().for_each(|merge| merge()))
    }

    fn shard(&self, index: usize, counts: &Counts) {
        let (report, pacer) = &mut *self.report.lock().unwrap();
        let subject = Subject { index, shard: &self.context.dataset.shards[index], counts };
        self.started.iter().for_each(|probe| probe.shard(&subject, report));
        if pacer.is_due() {
            self.context.task.offer(&report.listed());
        }
    }
}

/// Always reads the data. A damaged frame stops a scan, so the shards that have one are then left out of another.
pub fn validate(dataset: &Dataset, options: &ValidateOptions, task: &Task) -> Result<Validation> {
    let coverage = if options.quick == Some(true) { Coverage::Sample } else { Coverage::Whole };
    match validate_part(dataset, options, coverage, vec![], task) {
        Err(failure) if failure.code == FailureCode::CorruptFrame => {
            let (mut damage, mut whole) = (Vec::new(), Vec::new());
            for (index, shard) in dataset.shards.iter().enumerate().filter(|(_, shard)| shard.tokens() > 0) {
                let mut found = frames::damaged_frames(index, shard, task)?;
                found.extend(containers::damaged_pieces(index, shard, task)?);
                whole.extend(found.is_empty().then_some(index));
                damage.extend(found);
            }
            validate_part(dataset, options, Coverage::Shards(&whole), damage, task)
        }
        outcome => outcome,
    }
}

fn validate_part(
    dataset: &Dataset,
    options: &ValidateOptions,
    coverage: Coverage,
    known: Vec<Finding>,
    task: &Task,
) -> Result<Validation> {
    let thresholds = Thresholds::with(options.thresholds.iter().flatten())?;
    let sampled = coverage != Coverage::Whole;
    let context = Context { dataset, sampled, thresholds: &thresholds, trainer: options.trainer, task };
    let mut report = from_headers(dataset);
    known.into_iter().for_each(|finding| report.add(finding));
    frames::floats(dataset, coverage == Coverage::Sample, &mut report, task)?;
    audits::run(dataset, coverage == Coverage::Sample, &mut report, task)?;
    let started =
        probes::ALL.iter().filter_map(|start| start(&context, &mut report).transpose()).collect::<Result<_>>()?;

    let probes = Probes { context: &context, started, report: Mutex::new((report, Pacer::default())) };
    let scan = scan::scan(dataset, coverage, &[&probes], task)?;
    let (mut report, _) = probes.report.into_inner().unwrap();
    probes.started.iter().try_for_each(|probe| probe.finish(&scan, &mut report))?;
    Ok(report.conclude(&context, scan.stats(dataset, scan::USUAL_TOP_TOKENS)))
}
