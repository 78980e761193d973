//! What a loader's order has to provide: the tokens that each row of some steps reads.

use std::{iter::StepBy, ops::Range};

use serde::Serialize;
use ts_rs::TS;

use base::{failure::Result, task::Task, text::Text};
use dataset::Dataset;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sizes {
    pub micro_batch: u64,
    pub seq_len: u64,
    pub world_size: u64,
    pub grad_accum: u64,
}

impl Sizes {
    /// What one process reads in a micro-step.
    pub fn local_tokens(&self) -> u64 {
        self.micro_batch * self.seq_len
    }

    pub fn micro_step_rows(&self) -> u64 {
        self.micro_batch * self.world_size
    }

    pub fn micro_step_tokens(&self) -> u64 {
        self.local_tokens() * self.world_size
    }

    pub fn step_rows(&self) -> u64 {
        self.micro_step_rows() * self.grad_accum
    }
}

/// A row's place in its step. They sort in the order in which they are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Slot {
    pub micro_step: u64,
    /// Among the data-parallel processes.
    pub rank: u64,
    pub row: u64,
}

pub trait Order: Send + Sync {
    /// Reports every piece of every row of the walk's steps. A row's pieces come in order, and rows in any order.
    fn visit(&self, walk: &mut Walk) -> Result<()>;
}

/// A loader with its settings. Its steps count from 0.
pub struct Plan {
    pub order: Box<dyn Order>,
    /// The steps of one pass over the data.
    pub epoch: u64,
    /// How many steps the loader can give, and what happens then. `None` if it starts over without end.
    pub end: Option<(u64, Text)>,
    /// How many more steps the trainer takes than it is set to.
    pub extra_steps: u64,
    /// The steps whose rows cannot be known, since the batch size changed between two lines of the log.
    pub unknown: Vec<Range<u64>>,
}

impl Plan {
    pub fn endless(order: impl Order + 'static, epoch: u64) -> Self {
        Self { order: Box::new(order), epoch: epoch.max(1), end: None, extra_steps: 0, unknown: vec![] }
    }

    pub fn ending(self, steps: u64, reason: impl Into<Text>) -> Self {
        Self { end: Some((steps, reason.into())), ..self }
    }
}

pub struct Walk<'a> {
    pub dataset: &'a Dataset,
    pub task: &'a Task,
    pub(crate) steps: StepBy<Range<u64>>,
    pub(crate) visit: &'a mut dyn FnMut(u64, Slot, Range<u64>),
}

impl Walk<'_> {
    /// In ascending order.
    pub fn steps(&self) -> StepBy<Range<u64>> {
        self.steps.clone()
    }

    /// The micro-steps of those steps, counted from the start of the run.
    pub fn micro_steps(&self, Sizes { grad_accum, .. }: Sizes) -> impl Iterator<Item = u64> + use<> {
        self.steps().flat_map(move |step| step * grad_accum..(step + 1) * grad_accum)
    }

    /// `span` is in positions of the dataset, and holds inputs only.
    #[inline]
    pub fn read(&mut self, step: u64, slot: Slot, span: Range<u64>) -> Result<()> {
        if !span.is_empty() {
            (self.visit)(step, slot, span);
        }
        self.task.check_cancelled()
    }

    /// Like [`Self::read`], for a micro-step that counts from the start of the run.
    pub fn read_row(&mut self, sizes: Sizes, micro_step: u64, rank: u64, row: u64, span: Range<u64>) -> Result<()> {
        self.read(micro_step / sizes.grad_accum, Slot { micro_step: micro_step % sizes.grad_accum, rank, row }, span)
    }

    /// A micro-batch whose rows follow each other from `start` on.
    pub fn read_micro_batch(&mut self, sizes: Sizes, micro_step: u64, rank: u64, start: u64) -> Result<()> {
        (0..sizes.micro_batch).try_for_each(|row| {
            let at = start + row * sizes.seq_len;
            self.read_row(sizes, micro_step, rank, row, at..at + sizes.seq_len)
        })
    }
}
