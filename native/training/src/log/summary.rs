//! A log as a screen shows it: a binned curve, its spikes, and what it says of one step.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use loaders::{Trainer, settings::Settings};

use super::Log;
use crate::spikes::Spike;

const CURVE_POINTS: u64 = 500;
const MAX_LISTED: usize = 1000;

/// The highest loss among some steps.
#[derive(Debug, Serialize, TS)]
pub struct CurvePoint {
    pub step: u64,
    pub loss: f32,
    pub trend: f32,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LogSummary {
    /// What kind of log it is, which is the evidence for `trainer`.
    pub kind: String,
    pub trainer: Option<Trainer>,
    /// Those of the latest start.
    pub settings: Settings,
    pub notes: Vec<String>,
    /// How many steps have a loss.
    pub points: u64,
    pub first_step: u64,
    pub last_step: u64,
    /// How often the steps go back. A step that is logged again counts with its latest loss.
    pub restarts: u64,
    pub curve: Vec<CurvePoint>,
    /// The largest first, at most 1,000 of `spikeCount`.
    pub spikes: Vec<Spike>,
    pub spike_count: u64,
    /// Spikes of an earlier attempt that are gone after a restart.
    pub replaced_spikes: Vec<Spike>,
    /// The first and last step of each run of losses that are NaN or infinite.
    pub non_finite: Vec<(u64, u64)>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LoggedLoss {
    /// It stands for the steps from `first_step` to `step`.
    pub first_step: u64,
    pub step: u64,
    /// Null if it is NaN or infinite.
    pub loss: Option<f32>,
    pub trend: Option<f32>,
    /// A spike at this step that a restart replaced.
    pub replaced: Option<ReplacedLoss>,
}

#[derive(Debug, Serialize, TS)]
pub struct ReplacedLoss {
    pub loss: f32,
    /// That start's settings, where they differ from those that are replayed by default.
    pub settings: BTreeMap<String, String>,
}

impl Log {
    /// The curve covers the steps of `range`, both ends included, or else all.
    pub fn summary(&self, range: Option<(u64, u64)>) -> LogSummary {
        let logged = Vec::from_iter(self.reading.records.iter().filter_map(|it| Some((it.step, it.loss?))));
        let (first_step, last_step) = (logged[0].0, logged[logged.len() - 1].0);
        let mut spikes = self.trend.spikes(&self.steps, &self.losses);
        let runs = logged.chunk_by(|a, b| a.1.is_finite() == b.1.is_finite()).filter(|run| !run[0].1.is_finite());
        let spike_count = spikes.len() as u64;
        spikes.truncate(MAX_LISTED);
        LogSummary {
            kind: self.reading.evidence.clone(),
            trainer: self.trainer(),
            settings: self.settings_at(None),
            notes: self.reading.notes.clone(),
            points: logged.len() as u64,
            first_step,
            last_step,
            restarts: self.restarts,
            curve: self.curve(range.unwrap_or((first_step, last_step))),
            spikes,
            spike_count,
            replaced_spikes: self.replaced_spikes(),
            non_finite: runs.map(|run| (run[0].0, run[run.len() - 1].0)).take(MAX_LISTED).collect(),
        }
    }

    fn curve(&self, (first, last): (u64, u64)) -> Vec<CurvePoint> {
        let bin = |index: usize| (self.steps[index] - first) / (last.saturating_sub(first) / CURVE_POINTS + 1);
        let inside = self.steps.partition_point(|&step| step < first)..self.steps.partition_point(|&step| step <= last);
        let indexes = Vec::from_iter(inside);
        let bins = indexes.chunk_by(|&a, &b| bin(a) == bin(b));
        let highest = bins.filter_map(|bin| bin.iter().max_by(|&&a, &&b| self.losses[a].total_cmp(&self.losses[b])));
        highest
            .map(|&it| CurvePoint { step: self.steps[it], loss: self.losses[it], trend: self.trend.level[it] })
            .collect()
    }

    fn replaced_spikes(&self) -> Vec<Spike> {
        let mut losses = self.losses.clone();
        for record in &self.replaced {
            if let Some((index, loss)) =
                self.steps.binary_search(&record.step).ok().zip(record.loss.filter(|it| it.is_finite()))
            {
                losses[index] = losses[index].max(loss);
            }
        }
        let is_gone = |spike: &Spike| {
            self.steps.binary_search(&spike.step).is_ok_and(|it| !self.trend.is_exceeded(it, self.losses[it]))
        };
        self.trend.spikes(&self.steps, &losses).into_iter().filter(is_gone).take(MAX_LISTED).collect()
    }

    fn replaced_at(&self, step: u64) -> Option<ReplacedLoss> {
        let index = self.steps.binary_search(&step).ok().filter(|&it| !self.trend.is_exceeded(it, self.losses[it]))?;
        let records = self.replaced[self.replaced.partition_point(|record| record.step < step)..].iter();
        let mut losses = records.take_while(|record| record.step == step).filter_map(|it| Some((it.loss?, it.at)));
        let (loss, at) = losses.find(|&(loss, _)| loss.is_finite() && self.trend.is_exceeded(index, loss))?;
        let (latest, keys) = (self.settings_at(Some(step)), self.trainer().map(|trainer| trainer.info().settings));
        let earlier = self.reading.statements.before(at).into_iter().map(|(name, setting)| (name, setting.value));
        let differs = |(name, value): &(String, String)| {
            keys.iter().flatten().any(|key| key.name == name) && latest.get(name).is_none_or(|it| it.value != *value)
        };
        Some(ReplacedLoss { loss, settings: earlier.filter(differs).collect() })
    }

    /// The loss that covers a step, if there is one.
    pub fn loss_at(&self, step: u64) -> Option<LoggedLoss> {
        let records = &self.reading.records;
        let index = records.partition_point(|record| record.step < step);
        let record =
            records.get(index).filter(|record| record.step == step || (self.reading.spans_steps && index > 0))?;
        let first_step = if self.reading.spans_steps && index > 0 { records[index - 1].step + 1 } else { record.step };
        let trend = self.steps.binary_search(&record.step).ok().map(|index| self.trend.level[index]);
        Some(LoggedLoss {
            first_step,
            step: record.step,
            loss: Some(record.loss?).filter(|loss| loss.is_finite()),
            trend,
            replaced: self.replaced_at(record.step),
        })
    }
}
