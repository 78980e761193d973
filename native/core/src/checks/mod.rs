//! Validation. A check is a line in [`table`] and the code that raises its findings: in `structure` when the
//! headers are enough, otherwise a [`Probe`] that joins the scan.

mod checksum;
mod finding;
mod id_range;
mod report;
mod structure;
mod table;

pub use finding::{Finding, Severity};
pub use report::{Report, Validation};
pub use structure::from_headers;
pub use table::Code;

use crate::{
    dataset::Dataset,
    failure::Result,
    scan::{self, Observer},
    task::Task,
};

trait Probe: Observer {
    fn finish(&mut self, report: &mut Report);
}

/// Makes a probe, or says in the report why its check cannot run.
type StartProbe = for<'a> fn(&'a Dataset, &mut Report) -> Option<Box<dyn Probe + 'a>>;

const PROBES: &[StartProbe] = &[id_range::start, checksum::start];

/// Always reads the data.
pub fn validate(dataset: &Dataset, task: &Task) -> Result<Validation> {
    let mut report = from_headers(dataset);
    let mut probes: Vec<_> = PROBES.iter().filter_map(|start| start(dataset, &mut report)).collect();
    let observers: Vec<&dyn Observer> = probes.iter().map(|probe| probe.as_ref() as &dyn Observer).collect();
    let scan = scan::scan(dataset, scan::Coverage::Whole, &observers, task)?;
    probes.iter_mut().for_each(|probe| probe.finish(&mut report));
    Ok(report.conclude(scan.stats(dataset, scan::USUAL_TOP_TOKENS)))
}
