//! Megatron's sampler, which GPT-NeoX and nanotron share: a step takes the next items of one long list.

use std::ops::Range;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
    wording::exact,
};

use crate::{Sizes, Slot, order::Walk};

/// What a line of Megatron's log says of its iteration.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Consumed {
    /// From 1.
    pub step: u64,
    /// The step's own included.
    pub samples: u64,
    pub batch: u64,
}

impl Consumed {
    /// Whether every step since an earlier line had this line's batch size.
    pub fn follows_evenly(&self, earlier: &Self) -> bool {
        self.samples.checked_sub(earlier.samples) == (self.step - earlier.step).checked_mul(self.batch)
    }
}

/// Steps of one batch size.
struct Stretch {
    steps: Range<u64>,
    first_item: u64,
    batch: u64,
}

pub struct Sampler {
    sizes: Sizes,
    stretches: Vec<Stretch>,
}

impl Sampler {
    /// For a list of `items`. `logged` is in the order of its steps, and is empty if the batch size never changes.
    pub fn new(sizes: Sizes, items: u64, logged: &[Consumed]) -> Result<Self> {
        let mut last = Consumed { step: 0, samples: 0, batch: sizes.step_rows() };
        let mut stretches = Vec::new();
        for &line in logged.iter().filter(|line| line.step > 0 && (1..=line.samples).contains(&line.batch)) {
            if !line.batch.is_multiple_of(sizes.micro_step_rows()) || line.batch > sizes.step_rows() {
                let [step, batch, rows] = [line.step, line.batch, sizes.step_rows()].map(exact);
                let message =
                    format!("The log gives step {step} a batch of {batch} rows, and these sizes make {rows}.");
                let hint = text!("Check {}, {} and {}.", Opt::MicroBatch, Opt::WorldSize, Opt::GradAccum);
                return Err(Failure::new(FailureCode::BadOption, message, hint));
            }
            let steps = if line.follows_evenly(&last) { line.step - last.step } else { 1 };
            let first_item = line.samples - steps * line.batch;
            stretches.push(Stretch { steps: line.step - steps..line.step, first_item, batch: line.batch });
            last = line;
        }
        // While the batch is still growing, nothing tells when it grows next.
        if last.batch == sizes.step_rows() {
            stretches.push(Stretch { steps: last.step..u64::MAX, first_item: last.samples, batch: last.batch });
        }
        for Stretch { steps, first_item, batch } in &mut stretches {
            steps.end = steps.end.min(steps.start + items.saturating_sub(*first_item) / *batch);
        }
        stretches.retain(|stretch| !stretch.steps.is_empty());
        Ok(Self { sizes, stretches })
    }

    pub fn steps(&self) -> u64 {
        self.stretches.last().map_or(0, |stretch| stretch.steps.end)
    }

    /// The steps whose items the log does not tell.
    pub fn unknown(&self) -> Vec<Range<u64>> {
        let ends = [0].into_iter().chain(self.stretches.iter().map(|stretch| stretch.steps.end));
        ends.zip(&self.stretches).map(|(end, next)| end..next.steps.start).filter(|gap| !gap.is_empty()).collect()
    }

    /// Calls `read` with each row's step, slot and item, in the order of the items.
    pub fn visit(&self, walk: &mut Walk, mut read: impl FnMut(&mut Walk, u64, Slot, u64) -> Result<()>) -> Result<()> {
        let Sizes { micro_batch, world_size, .. } = self.sizes;
        for step in walk.steps() {
            let stretch = self.stretches.get(self.stretches.partition_point(|stretch| stretch.steps.end <= step));
            let Some(Stretch { steps, first_item, batch }) = stretch.filter(|it| it.steps.start <= step) else {
                continue;
            };
            for index in 0..*batch {
                let (turn, row) = (index / micro_batch, index % micro_batch);
                let slot = Slot { micro_step: turn / world_size, rank: turn % world_size, row };
                read(walk, step, slot, first_item + (step - steps.start) * batch + index)?;
            }
        }
        Ok(())
    }
}
