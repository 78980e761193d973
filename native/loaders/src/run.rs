//! A training run's order of data. Its steps count as the trainer's console prints them.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    text::{Opt, Text, text},
    wording::{counted, exact},
};
use dataset::Dataset;

use crate::{
    Consumed, Slot, Trainer, files,
    order::{Plan, Walk},
    settings::{COMMON, Origin, SEED, Settings, TRAIN_ITERS, VERSION},
    setup::{Setup, bad_setting, unknown_order},
};

#[derive(Debug, Clone, PartialEq)]
pub struct RunOptions {
    pub trainer: Trainer,
    pub settings: Settings,
    pub consumed: Vec<Consumed>,
    pub obstacle: Option<Obstacle>,
}

/// Something in a log that no loader here replays.
#[derive(Debug, Clone, PartialEq)]
pub struct Obstacle {
    /// The first step that it affects.
    pub step: u64,
    pub reason: String,
}

impl Obstacle {
    fn failure(&self) -> Failure {
        let message = format!("The order cannot be known: {}.", self.reason);
        unknown_order(message, "If the log is wrong about that, leave it out and give the settings yourself.")
    }
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunInfo {
    pub trainer: Trainer,
    /// The trainer, and the version of its loader that is replayed.
    pub loader: String,
    pub settings: Settings,
    /// The train files, in the order in which the loader lists them.
    pub files: Vec<String>,
    /// What else is assumed.
    pub notes: Vec<Text>,
    pub first_step: u64,
    /// Null if the loader starts over without end, and the run's length is not known.
    pub last_step: Option<u64>,
    pub steps_per_epoch: u64,
}

pub struct Row {
    pub step: u64,
    pub slot: Slot,
    /// Its inputs, as positions of the dataset.
    pub pieces: Vec<Range<u64>>,
}

impl Row {
    pub fn tokens(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.end - piece.start).sum()
    }

    /// Where one of its inputs is in the dataset.
    pub fn position(&self, index: u64) -> u64 {
        self.pieces.iter().flat_map(Range::clone).nth(index as usize).unwrap_or(0)
    }
}

pub struct Run {
    pub options: RunOptions,
    pub info: RunInfo,
    plan: Plan,
}

/// A seed may go to a loader that has no use for one. Any other such setting shows a misunderstanding.
fn drop_unused(setup: &mut Setup) -> Result<()> {
    let loader = setup.loader;
    let is_used = |name: &str| COMMON.iter().chain(loader.settings).any(|key| key.name == name);
    for (name, setting) in setup.settings.clone() {
        if setting.origin != Origin::Given || is_used(&name) {
            continue;
        }
        if name != SEED.name {
            let names: Vec<_> = loader.settings.iter().map(|key| key.name).collect();
            let hint = format!("Leave it out. Besides the sizes, its settings are: {}.", names.join(", "));
            return Err(bad_setting(format!("{}'s order has no setting \"{name:.60}\".", loader.title), hint));
        }
        setup.settings.remove(&name);
        setup.note(format!("{} does not shuffle, so the seed makes no difference.", loader.title));
    }
    Ok(())
}

impl Run {
    pub fn new(dataset: &Dataset, options: RunOptions, task: &Task) -> Result<Self> {
        options.obstacle.iter().filter(|it| it.step == 0).try_for_each(|it| Err(it.failure()))?;
        let (loader, settings, consumed) = (options.trainer.loader(), options.settings.clone(), &options.consumed);
        let mut setup = Setup { dataset, task, loader, version: "", files: vec![], consumed, settings, notes: vec![] };
        drop_unused(&mut setup)?;
        let name: String = setup.or(VERSION, loader.versions[0].name)?;
        let version = loader.versions.iter().find(|version| version.name == name).ok_or_else(|| {
            let names: Vec<_> = loader.versions.iter().map(|version| version.name).collect();
            let hint = text!("Set {} to one of: {}.", Opt::Loader, names.join(", "));
            bad_setting(format!("{} has no loader \"{name:.60}\".", loader.title), hint)
        })?;
        setup.version = version.name;
        files::choose(&mut setup)?;
        let mut plan = (loader.plan)(&mut setup)?;
        if let Some(set_to) = setup.get::<u64>(TRAIN_ITERS)? {
            let steps = set_to + plan.extra_steps;
            if plan.end.as_ref().is_none_or(|(end, _)| steps <= *end) {
                plan = plan.ending(steps, format!("it was set to {}", counted(set_to, "iteration")));
            }
        }
        if let Some((0, reason)) = &plan.end {
            let hint = text!("Check {}, {} and {}.", Opt::MicroBatch, Opt::SeqLen, Opt::WorldSize);
            return Err(bad_setting(text!("The run has no step: {}.", reason.clone()), hint));
        }
        let info = RunInfo {
            trainer: options.trainer,
            loader: format!("{}, {}", loader.title, version.about),
            files: setup.shards().map(|shard| shard.file.clone()).collect(),
            settings: setup.settings,
            notes: setup.notes,
            first_step: version.first_step,
            last_step: plan.end.as_ref().map(|(steps, _)| version.first_step + steps - 1),
            steps_per_epoch: plan.epoch,
        };
        Ok(Self { options, info, plan })
    }

    /// The steps that can be replayed. For a run with no known end, those of its first epoch.
    pub fn steps(&self) -> Range<u64> {
        let RunInfo { first_step, last_step, steps_per_epoch, .. } = self.info;
        let end = last_step.map_or(first_step + steps_per_epoch, |last| last + 1);
        first_step..self.options.obstacle.as_ref().map_or(end, |obstacle| end.min(obstacle.step)).max(first_step)
    }

    /// How many steps have rows that cannot be known, and are passed over by [`Self::visit`].
    pub fn unknown_steps(&self) -> u64 {
        self.plan.unknown.iter().map(|steps| steps.end - steps.start).sum()
    }

    fn ensure_step(&self, step: u64) -> Result<()> {
        /// No run comes near it, and some loaders take time in proportion to the step.
        const MAX_STEP: u64 = 100_000_000;
        let (first, title) = (self.info.first_step, self.info.trainer.loader().title);
        let out_of_range = |cause: Text, hint: String| {
            Err(Failure::new(FailureCode::OutOfRange, text!("There is no step {}: {}.", exact(step), cause), hint))
        };
        self.options.obstacle.iter().filter(|it| it.step <= step).try_for_each(|it| Err(it.failure()))?;
        match &self.plan.end {
            _ if step < first => out_of_range(format!("{title} counts from 1").into(), "Take step 1.".into()),
            Some((steps, reason)) if step - first >= *steps => out_of_range(
                text!("the run ends with step {}, since {}", exact(first + steps - 1), reason.clone()),
                "Choose an earlier step, or check the run's settings.".into(),
            ),
            _ if step > MAX_STEP => {
                out_of_range(format!("the limit is {}", exact(MAX_STEP)).into(), "Check it.".into())
            }
            _ if self.plan.unknown.iter().any(|steps| steps.contains(&(step - first))) => Err(unknown_order(
                format!(
                    "The rows of step {} cannot be known: the batch size changed between two lines of the log.",
                    exact(step)
                ),
                "Choose a step that the log has a line for.",
            )),
            _ => Ok(()),
        }
    }

    /// Calls `visit` with each piece that every `stride`th of some [`Self::steps`] reads, in no particular order.
    pub fn visit(
        &self,
        dataset: &Dataset,
        (steps, stride): (Range<u64>, u64),
        task: &Task,
        mut visit: impl FnMut(u64, Slot, Range<u64>),
    ) -> Result<()> {
        let first = self.info.first_step;
        let steps = (steps.start - first..steps.end - first).step_by(stride as usize);
        let visit = &mut |step, slot, span| visit(first + step, slot, span);
        self.plan.order.visit(&mut Walk { dataset, task, steps, visit })
    }

    /// Like [`Self::visit`], but gives whole rows, by step and slot.
    pub fn rows_of(&self, dataset: &Dataset, steps: (Range<u64>, u64), task: &Task) -> Result<Vec<Row>> {
        let mut rows: Vec<Row> = Vec::new();
        self.visit(dataset, steps, task, |step, slot, span| match rows.last_mut() {
            Some(row) if (row.step, row.slot) == (step, slot) => row.pieces.push(span),
            _ => rows.push(Row { step, slot, pieces: vec![span] }),
        })?;
        rows.sort_by_key(|row| (row.step, row.slot));
        Ok(rows)
    }

    pub fn rows(&self, dataset: &Dataset, step: u64, task: &Task) -> Result<Vec<Row>> {
        self.ensure_step(step)?;
        self.rows_of(dataset, (step..step + 1, 1), task)
    }
}
