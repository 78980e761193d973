//! One file's three indexes: the order of its sequences, where each sample starts in that order, and the order of the
//! samples.

use std::ops::Range;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    text::{Command, Opt, text},
};
use dataset::Shard;
use formats::megatron::Sequences;

use super::{Dialect, Numbers, cache::IndexCache};
use crate::random::{Mersenne, numpy_shuffle};

pub struct Indexes {
    pub sequences: Numbers,
    /// Pairs of a place in `sequences` and an offset in that sequence. The last pair only ends the last sample.
    pub samples: Numbers,
    pub shuffle: Numbers,
}

pub struct Member {
    /// The shard's position in the dataset.
    start: u64,
    table: Sequences,
    indexes: Indexes,
    seq_len: u64,
    pub samples_per_epoch: u64,
}

pub fn sequences_of(shard: &Shard) -> Result<Sequences> {
    Sequences::open(&shard.contents)?.ok_or_else(|| damaged_index(shard))
}

fn damaged_index(shard: &Shard) -> Failure {
    let hint = text!("Find out why with {}.", Command::Validate);
    Failure::at(FailureCode::UnknownOrder, &shard.path, "its index is missing, or does not fit it.", hint)
}

/// What is known of a member before its indexes are built.
pub struct MemberPlan<'a> {
    shard: &'a Shard,
    cache: Option<&'a IndexCache>,
    table: Sequences,
    seq_len: u64,
    train: Range<u64>,
    tokens: u64,
    epochs: u64,
    separates_last_epoch: bool,
}

impl<'a> MemberPlan<'a> {
    pub fn new(
        shard: &'a Shard,
        cache: Option<&'a IndexCache>,
        dialect: &Dialect,
        split: [f64; 3],
        samples: Option<u64>,
        seq_len: u64,
    ) -> Result<Self> {
        let table = sequences_of(shard)?;
        if !table.tile(shard.tokens()) {
            return Err(damaged_index(shard));
        }
        let train = if cache.is_some() { 0..table.count() } else { (dialect.train_sequences)(split, table.count()) };
        let tokens: u64 = train.clone().map(|sequence| table.length(sequence)).sum();
        if tokens < 2 {
            let cause = "its train split holds no sample, and the trainer stops on that.";
            return Err(Failure::at(FailureCode::BadOption, &shard.path, cause, text!("Check {}.", Opt::DataSplit)));
        }
        let needed = samples.unwrap_or(0).saturating_mul(seq_len).saturating_add(1);
        let mut plan = Self {
            shard,
            cache,
            table,
            seq_len,
            train,
            tokens,
            epochs: needed.div_ceil(tokens),
            separates_last_epoch: false,
        };
        if let Some(samples) = samples.filter(|_| dialect.separates_last_epoch && plan.epochs > 1) {
            let from_last = samples.saturating_sub(plan.samples_in(plan.epochs - 1));
            plan.separates_last_epoch = from_last < (0.8 * plan.samples_in(1) as f64) as u64;
        }
        Ok(plan)
    }

    fn samples_in(&self, epochs: u64) -> u64 {
        super::samples_in(epochs.saturating_mul(self.tokens), self.seq_len)
    }

    /// How many entries the indexes have that must be built.
    pub fn entries(&self) -> u64 {
        let sequences = self.epochs.saturating_mul(self.train.end - self.train.start);
        if self.cache.is_some() { 0 } else { sequences.saturating_add(self.samples_in(self.epochs).saturating_mul(3)) }
    }

    pub fn build(self, seed: u32, task: &Task) -> Result<Member> {
        let indexes = match self.cache {
            Some(cache) => cache.open(&self.table, task)?.map_err(|cause| cache.refusal(self.shard, &cause))?,
            None => self.work_out(seed, task)?,
        };
        let (start, samples_per_epoch) = (self.shard.start, self.samples_in(1));
        Ok(Member { start, table: self.table, indexes, seq_len: self.seq_len, samples_per_epoch })
    }

    fn work_out(&self, seed: u32, task: &Task) -> Result<Indexes> {
        let (mut words, count) = (Mersenne::new(seed), self.samples_in(self.epochs));
        let first_epochs = self.epochs - u64::from(self.separates_last_epoch);
        let mut shuffle_in_two = |items: &mut [u32], middle: u64| {
            let (first, last) = items.split_at_mut(middle as usize);
            numpy_shuffle(first, &mut words, task).and_then(|()| numpy_shuffle(last, &mut words, task))
        };
        let mut sequences = Vec::from_iter(self.train.start as u32..self.train.end as u32).repeat(self.epochs as usize);
        shuffle_in_two(&mut sequences, first_epochs * (self.train.end - self.train.start))?;
        let mut shuffle = Vec::from_iter(0..count as u32);
        shuffle_in_two(&mut shuffle, self.samples_in(first_epochs))?;

        let (mut samples, mut offset) = (Vec::with_capacity(2 * count as usize + 2), 0);
        for (block, first) in sequences.chunks(1 << 12).zip((0..).step_by(1 << 12)) {
            task.check_cancelled()?;
            // The lengths lie all over the index. Fetched in a loop of their own, their cache misses overlap.
            let lengths: Vec<_> = block.iter().map(|&sequence| self.table.length(sequence.into())).collect();
            for (length, place) in lengths.into_iter().zip(first..) {
                while offset < length {
                    samples.extend([place, offset as u32]);
                    offset += self.seq_len;
                }
                offset -= length;
            }
        }
        let [sequences, samples, shuffle] = [sequences, samples, shuffle].map(Numbers::Built);
        Ok(Indexes { sequences, samples, shuffle })
    }
}

impl Member {
    pub fn samples(&self) -> u64 {
        self.indexes.shuffle.len()
    }

    /// Calls `piece` with each span of the dataset that an item's inputs come from.
    pub fn read(&self, item: u64, mut piece: impl FnMut(Range<u64>) -> Result<()>) -> Result<()> {
        let Indexes { sequences, samples, shuffle } = &self.indexes;
        // Only a blend of GPT-NeoX asks for more. It starts over, by a length that leaves out the last sample.
        let sample = shuffle.get(if item < shuffle.len() { item } else { item % (shuffle.len() - 1).max(1) });
        let (mut place, mut offset, mut left) = (samples.get(2 * sample), samples.get(2 * sample + 1), self.seq_len);
        while left > 0 {
            let sequence = sequences.get(place);
            let (at, taken) =
                (self.start + self.table.start(sequence) + offset, left.min(self.table.length(sequence) - offset));
            piece(at..at + taken)?;
            (place, offset, left) = (place + 1, 0, left - taken);
        }
        Ok(())
    }
}
