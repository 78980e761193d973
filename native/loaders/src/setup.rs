//! What a loader plans its order from: the dataset, its files and the run's settings. It records what it assumes.

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    text::{Opt, Text, text},
    wording::{counted, exact},
};
use dataset::{Dataset, Shard};

use crate::{
    Candidate, Consumed, Demands, Loader, Sizes,
    settings::{self, *},
};

/// More than the largest published batches.
const MAX_STEP_TOKENS: u64 = 1 << 26;
const MAX_STEP_ROWS: u64 = 1 << 18;
/// Of the tables that a replay builds, at four bytes each.
const MAX_TABLE_ENTRIES: u64 = 1 << 31;

pub struct Setup<'a> {
    pub dataset: &'a Dataset,
    pub task: &'a Task,
    pub loader: &'static Loader,
    pub version: &'static str,
    /// The indexes of the train shards, in the run's order.
    pub files: Vec<usize>,
    pub consumed: &'a [Consumed],
    pub settings: Settings,
    pub notes: Vec<Text>,
}

pub fn bad_setting(message: impl Into<Text>, hint: impl Into<Text>) -> Failure {
    Failure::new(FailureCode::BadOption, message, hint)
}

pub fn unknown_order(message: impl Into<Text>, hint: impl Into<Text>) -> Failure {
    Failure::new(FailureCode::UnknownOrder, message, hint)
}

pub fn ensure_table_fits(entries: u64, hint: impl Into<Text>) -> Result<()> {
    if entries > MAX_TABLE_ENTRIES {
        let [entries, max] = [entries, MAX_TABLE_ENTRIES].map(exact);
        let message = format!("The order of this run takes tables of {entries} entries, and the limit is {max}.");
        return Err(Failure::new(FailureCode::OverLimit, message, hint));
    }
    Ok(())
}

pub fn ensure_step_fits(rows: u64, tokens: u64) -> Result<()> {
    if !(1..=MAX_STEP_ROWS).contains(&rows) || !(1..=MAX_STEP_TOKENS).contains(&tokens) {
        let message = format!(
            "A step of {} and {} cannot be replayed. It may have from 1 to {} rows, and up to {} tokens.",
            counted(rows, "row"),
            counted(tokens, "token"),
            exact(MAX_STEP_ROWS),
            exact(MAX_STEP_TOKENS)
        );
        let hint = text!("Check {}, {}, {} and {}.", Opt::MicroBatch, Opt::SeqLen, Opt::WorldSize, Opt::GradAccum);
        return Err(Failure::new(FailureCode::OverLimit, message, hint));
    }
    Ok(())
}

impl<'a> Setup<'a> {
    pub fn shards(&self) -> impl Iterator<Item = &'a Shard> + Clone {
        self.files.iter().map(|&index| &self.dataset.shards[index])
    }

    pub fn get<T: Value>(&self, key: Key) -> Result<Option<T>> {
        self.settings.get(key.name).map(|setting| settings::parse(key, setting)).transpose()
    }

    pub fn need<T: Value>(&self, key: Key) -> Result<T> {
        self.get(key)?.ok_or_else(|| self.missing(key))
    }

    pub fn missing(&self, key: Key) -> Failure {
        let message = format!("{}'s order depends on {}, which is not known.", self.loader.title, key.about);
        unknown_order(message, text!("Give it with {}, or give a log that has it with {}.", key.mention(), Opt::Log))
    }

    /// Sets it, unless it is set already.
    pub fn state(&mut self, key: Key, value: impl ToString, origin: Origin, evidence: Option<String>) {
        self.settings.entry(key.name.into()).or_insert(Setting { value: value.to_string(), origin, evidence });
    }

    pub fn or<T: Value>(&mut self, key: Key, default: impl ToString) -> Result<T> {
        self.state(key, default, Origin::Assumed, None);
        self.need(key)
    }

    pub fn note(&mut self, note: impl Into<Text>) {
        self.notes.push(note.into());
    }

    /// One for each of `count` datasets, all above 0.
    pub fn weights(&self, count: usize, noun: &str) -> Result<Option<Vec<f64>>> {
        match self.get::<Vec<f64>>(WEIGHTS)? {
            Some(weights) if weights.len() != count || weights.contains(&0.0) => {
                let given = counted(weights.iter().filter(|&&weight| weight > 0.0).count() as u64, "weight");
                let message = format!("The blend has {} and {given} above 0.", counted(count as u64, noun));
                Err(bad_setting(
                    message,
                    text!("Give one for each with {}, in the order of {}.", Opt::Weights, Opt::Files),
                ))
            }
            weights => Ok(weights),
        }
    }

    /// Works out whichever of the world size and the accumulation follows from a step's total. `usual_accumulation` is
    /// for when nothing tells it. It fails if the loader would stop on these files with these sizes.
    pub fn sizes(&mut self, usual_accumulation: impl FnOnce(&Sizes) -> Result<u64>) -> Result<Sizes> {
        for (key, default) in [MICRO_BATCH, SEQ_LEN].into_iter().zip(self.loader.usual_sizes.into_iter().flatten()) {
            self.state(key, default, Origin::Assumed, None);
        }
        let [micro_batch, seq_len] = [self.need::<u64>(MICRO_BATCH)?, self.need(SEQ_LEN)?];
        ensure_step_fits(micro_batch, micro_batch.saturating_mul(seq_len))?;
        let by_rows = self.get::<u64>(GLOBAL_BATCH)?.map(|rows| rows.saturating_mul(seq_len));
        let total = by_rows.or(self.get(BATCH_TOKENS)?);
        let derive = |setup: &mut Self, key: Key, other: Key| {
            if let (Some(total), Some(other)) = (total, setup.get::<u64>(other)?) {
                setup.state(key, (total / (micro_batch * seq_len) / other.max(1)).max(1), Origin::Derived, None);
            }
            Ok(())
        };
        derive(self, WORLD_SIZE, GRAD_ACCUM)?;
        let world_size: u64 = self.or(WORLD_SIZE, self.loader.usual_world_size)?;
        derive(self, GRAD_ACCUM, WORLD_SIZE)?;
        let ensure_fits = |grad_accum: u64| {
            let rows = micro_batch.saturating_mul(world_size).saturating_mul(grad_accum);
            ensure_step_fits(rows, rows.saturating_mul(seq_len))?;
            Ok(Sizes { micro_batch, seq_len, world_size, grad_accum })
        };
        let sizes = match self.get(GRAD_ACCUM)? {
            Some(grad_accum) => ensure_fits(grad_accum)?,
            None => ensure_fits(self.or(GRAD_ACCUM, usual_accumulation(&ensure_fits(1)?)?)?)?,
        };
        if let Some(total) = total.filter(|&total| total != sizes.step_rows() * seq_len) {
            let message = format!(
                "The run's step has {}, and {micro_batch} rows x {seq_len} tokens x {world_size} processes x {} micro-steps are {}.",
                counted(total, "token"),
                sizes.grad_accum,
                exact(sizes.step_rows() * seq_len)
            );
            let hint = text!("Check {}, {}, {} and {}.", Opt::MicroBatch, Opt::SeqLen, Opt::WorldSize, Opt::GradAccum);
            return Err(bad_setting(message, hint));
        }
        self.ensure(sizes, self.loader.demands).map(|()| sizes)
    }

    /// Fails with the first demand that would stop the loader.
    pub fn ensure(&self, sizes: Sizes, list: fn(&Candidate, &mut Demands) -> Result<()>) -> Result<()> {
        let mut demands = Demands::default();
        list(&Candidate { dataset: self.dataset, shards: self.files.clone(), sizes }, &mut demands)?;
        let Some(unmet) = demands.unmet.into_iter().find(|unmet| unmet.stops) else { return Ok(()) };
        Err(match unmet.shard {
            Some(index) => {
                Failure::at(FailureCode::UnsupportedInput, &self.dataset.shards[index].path, unmet.message, unmet.hint)
            }
            None => Failure::new(FailureCode::UnsupportedInput, unmet.message, unmet.hint),
        })
    }
}
