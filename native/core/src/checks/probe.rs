//! What a check that reads tokens has to provide.

use std::sync::Mutex;

use super::{Code, Finding, Report, TrainerOptions, thresholds::Thresholds};
use crate::{
    dataset::{Dataset, Shard},
    failure::Result,
    scan::{Counts, InOrder, Scan, Seen},
    task::Task,
    tokenizer::Tokenizer,
};

pub struct Context<'a> {
    pub dataset: &'a Dataset,
    /// Whether only samples of each shard are read.
    pub sampled: bool,
    pub thresholds: &'a Thresholds,
    pub trainer: Option<TrainerOptions>,
    pub task: &'a Task,
}

impl<'a> Context<'a> {
    /// The tokenizer, or none after noting that these checks cannot run.
    pub fn tokenizer_for(&self, codes: &[Code], report: &mut Report) -> Option<&'a Tokenizer> {
        report.require(self.dataset.tokenizer(), codes, "No tokenizer is known. Name it with --tokenizer.")
    }

    /// As [`Self::tokenizer_for`], for checks that encode text.
    pub fn encoder_for(&self, codes: &[Code], report: &mut Report) -> Option<&'a Tokenizer> {
        let able = Some(self.tokenizer_for(codes, report)?).filter(|tokenizer| tokenizer.expect_encoder().is_ok());
        report.require(able, codes, "The tokenizer can only decode. Name one that encodes with --tokenizer.")
    }

    pub fn separator_for(&self, codes: &[Code], report: &mut Report) -> Option<u32> {
        report.require(self.dataset.separator(), codes, "No separator is known. Name it with --separator.")
    }

    /// For checks of documents, which an index can give without a separator. Gives the separator, if there is one.
    pub fn documents_for(&self, codes: &[Code], report: &mut Report) -> Option<Option<u32>> {
        if self.dataset.indexed { Some(self.dataset.separator()) } else { self.separator_for(codes, report).map(Some) }
    }

    pub fn whole_data_for(&self, codes: &[Code], report: &mut Report) -> Option<()> {
        report.require((!self.sampled).then_some(()), codes, "It needs all of the data, and only samples were read.")
    }

    /// A token as a message names it: `220 (" ")`.
    pub fn name_of(&self, id: u32) -> String {
        let label = self.dataset.tokenizer().and_then(|tokenizer| tokenizer.vocabulary.label(id));
        label.map_or_else(|| id.to_string(), |label| format!("{id} ({label:?})"))
    }
}

/// A shard that has just been read.
pub struct Subject<'a> {
    pub index: usize,
    pub shard: &'a Shard,
    pub counts: &'a Counts,
}

impl Subject<'_> {
    pub fn finding(&self, code: Code, message: impl Into<String>) -> Finding {
        Finding::of(code, message).in_shard(self.index, self.shard)
    }
}

pub trait Probe: Sync {
    /// What it takes from one segment.
    type Look: Send;
    type State: Default + Send;

    /// On any thread, in any order. The heavy work belongs here.
    fn look(&self, seen: &Seen) -> Self::Look;

    /// Segment after segment.
    fn merge(&self, state: &mut Self::State, look: Self::Look);

    /// After a shard's last segment.
    fn shard(&self, state: &mut Self::State, subject: &Subject, report: &mut Report);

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

/// Makes a probe, or says in the report why its checks cannot run.
pub type Start = for<'a> fn(&'a Context<'a>, &mut Report) -> Result<Option<Started<'a>>>;
pub type Started<'a> = Box<dyn Running + 'a>;

/// A probe with its state, and its types hidden.
pub trait Running: Sync {
    fn segment(&self, seen: &Seen) -> InOrder<'_>;
    fn shard(&self, subject: &Subject, report: &mut Report);
    fn finish(&self, scan: &Scan, report: &mut Report) -> Result<()>;
}

impl<P: Probe> Running for (P, Mutex<P::State>) {
    fn segment(&self, seen: &Seen) -> InOrder<'_> {
        let look = self.0.look(seen);
        Box::new(move || self.0.merge(&mut self.1.lock().unwrap(), look))
    }

    fn shard(&self, subject: &Subject, report: &mut Report) {
        self.0.shard(&mut self.1.lock().unwrap(), subject, report);
    }

    fn finish(&self, scan: &Scan, report: &mut Report) -> Result<()> {
        self.0.finish(&mut self.1.lock().unwrap(), scan, report)
    }
}
