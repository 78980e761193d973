//! What a check has to provide, and what it is given.

use std::sync::Mutex;

use base::{
    failure::Result,
    model::{Code, Finding, Report, SkipCause},
    task::Task,
    text::{Opt, Text, text},
};
use dataset::{Dataset, Shard};
use scan::{Counts, InOrder, Scan, ScannedSegment};
use tokenizer::Tokenizer;

use crate::{BenchmarkFiles, OnceLock, Threshold, TrainerOptions, TrainerReport, thresholds::ThresholdInfo};

pub struct Check {
    /// The codes that it lists in a report. It may also raise those of another check.
    pub codes: &'static [Code],
    pub thresholds: &'static [ThresholdInfo],
    /// Runs the part of the check that needs no scan, and returns a probe if it has more to do during the scan. If the
    /// check cannot run, it records why in the report.
    pub start: for<'a> fn(&'a Context<'a>, &mut Report) -> Result<Option<Started<'a>>>,
}

pub struct Context<'a> {
    pub dataset: &'a Dataset,
    /// Whether only samples are read.
    pub sampled: bool,
    /// The shards that are left out because they do not decode.
    pub undecodable: &'a [usize],
    pub thresholds: Vec<Threshold>,
    pub trainer: Option<&'a TrainerOptions>,
    pub benchmarks: Option<&'a BenchmarkFiles>,
    /// What the trainer's check has worked out.
    pub trainer_report: OnceLock<TrainerReport>,
    pub task: &'a Task,
}

impl<'a> Context<'a> {
    pub fn limit(&self, threshold: &ThresholdInfo) -> f64 {
        self.thresholds.iter().find(|it| it.name == threshold.name).expect("a check lists its thresholds").value
    }

    /// How many shards have tokens.
    pub fn readable_shards(&self) -> usize {
        self.dataset.shards.iter().filter(|shard| shard.tokens() > 0).count() - self.undecodable.len()
    }

    /// The tokenizer, or none after noting that these checks cannot run.
    pub fn tokenizer_for(&self, codes: &[Code], report: &mut Report) -> Option<&'a Tokenizer> {
        report.require(
            self.dataset.tokenizer(),
            codes,
            SkipCause::NeedsTokenizer,
            text!("No tokenizer is known. Name it with {}.", Opt::Tokenizer),
        )
    }

    /// As [`Self::tokenizer_for`], for checks that encode text.
    pub fn encoder_for(&self, codes: &[Code], report: &mut Report) -> Option<&'a Tokenizer> {
        let able = Some(self.tokenizer_for(codes, report)?).filter(|tokenizer| tokenizer.ensure_can_encode().is_ok());
        report.require(
            able,
            codes,
            SkipCause::CannotCheck,
            text!("The tokenizer can only decode. Name one that encodes with {}.", Opt::Tokenizer),
        )
    }

    pub fn separator_for(&self, codes: &[Code], report: &mut Report) -> Option<u32> {
        let cause = if self.dataset.tokenizer().is_some() { SkipCause::CannotCheck } else { SkipCause::NeedsTokenizer };
        report.require(
            self.dataset.separator(),
            codes,
            cause,
            text!("No separator is known. Name it with {}.", Opt::Separator),
        )
    }

    /// For checks of documents, which an index can give without a separator.
    pub fn documents_for(&self, codes: &[Code], report: &mut Report) -> Option<()> {
        if self.dataset.indexed { Some(()) } else { self.separator_for(codes, report).map(drop) }
    }

    pub fn whole_data_for(&self, codes: &[Code], report: &mut Report) -> Option<()> {
        for &code in codes.iter().filter(|_| !self.undecodable.is_empty()) {
            report.limit(code, "The shards that do not decode were left out.");
        }
        report.require(
            (!self.sampled).then_some(()),
            codes,
            SkipCause::CannotCheck,
            "It needs all of the data, and only samples were read.",
        )
    }

    /// A token as a message names it: `220 (" ")`.
    pub fn name_of(&self, id: u32) -> String {
        let label = self.dataset.tokenizer().and_then(|tokenizer| tokenizer.vocabulary.label(id));
        label.map_or_else(|| self.dataset.value_of(id).to_string(), |label| format!("{id} ({label:?})"))
    }
}

/// A shard that has just been read.
pub struct ScannedShard<'a> {
    pub index: usize,
    pub shard: &'a Shard,
    pub counts: &'a Counts,
    /// The same without masked padding.
    pub content: &'a Counts,
}

impl ScannedShard<'_> {
    pub fn finding(&self, code: Code, message: impl Into<Text>) -> Finding {
        Finding::of(code, message).in_shard(self.index, &self.shard.file)
    }
}

pub trait Probe: Sync {
    /// What the probe computes from one segment.
    type SegmentResult: Send;
    type State: Default + Send;

    /// Set by a probe that reads all over a segment. It then gets the segment in parts, cut between documents, which all
    /// such probes read in turn while the part is in the CPU cache. `counts` and `masked` stay those of the whole.
    const READS_IN_PARTS: bool = false;

    /// Called on any thread, in any order. The heavy work belongs here.
    fn scan_segment(&self, scanned: &ScannedSegment) -> Self::SegmentResult;

    /// Called for each segment, in stream order.
    fn merge(&self, state: &mut Self::State, result: Self::SegmentResult);

    /// After a shard's last segment.
    fn shard(&self, state: &mut Self::State, scanned: &ScannedShard, report: &mut Report);

    fn finish(&self, _state: &mut Self::State, _scan: &Scan, _report: &mut Report) -> Result<()> {
        Ok(())
    }

    fn started<'a>(self) -> Result<Option<Started<'a>>>
    where
        Self: Sized + 'a,
    {
        Ok(Some(Box::new((self, Mutex::default()))))
    }
}

/// A probe that needs only the counts of each shard and of the set.
pub trait OfCounts: Sync {
    type State: Default + Send;

    fn shard(&self, _state: &mut Self::State, _scanned: &ScannedShard, _report: &mut Report) {}

    fn finish(&self, state: &mut Self::State, scan: &Scan, report: &mut Report);
}

impl<T: OfCounts> Probe for T {
    type SegmentResult = ();
    type State = T::State;

    fn scan_segment(&self, _: &ScannedSegment) {}

    fn merge(&self, _: &mut Self::State, (): ()) {}

    fn shard(&self, state: &mut Self::State, scanned: &ScannedShard, report: &mut Report) {
        OfCounts::shard(self, state, scanned, report);
    }

    fn finish(&self, state: &mut Self::State, scan: &Scan, report: &mut Report) -> Result<()> {
        OfCounts::finish(self, state, scan, report);
        Ok(())
    }
}

pub type Started<'a> = Box<dyn Running + 'a>;

/// A probe and its state, type-erased.
pub trait Running: Sync {
    fn reads_in_parts(&self) -> bool;
    fn segment(&self, scanned: &ScannedSegment) -> InOrder<'_>;
    fn shard(&self, scanned: &ScannedShard, report: &mut Report);
    fn finish(&self, scan: &Scan, report: &mut Report) -> Result<()>;
}

impl<P: Probe> Running for (P, Mutex<P::State>) {
    fn reads_in_parts(&self) -> bool {
        P::READS_IN_PARTS
    }

    fn segment(&self, scanned: &ScannedSegment) -> InOrder<'_> {
        let result = self.0.scan_segment(scanned);
        Box::new(move || self.0.merge(&mut self.1.lock().unwrap(), result))
    }

    fn shard(&self, scanned: &ScannedShard, report: &mut Report) {
        self.0.shard(&mut self.1.lock().unwrap(), scanned, report);
    }

    fn finish(&self, scan: &Scan, report: &mut Report) -> Result<()> {
        self.0.finish(&mut self.1.lock().unwrap(), scan, report)
    }
}
