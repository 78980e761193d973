//! The output of a job of any kind. A shard gets its name only after a checkpoint records it, so a resumed job never
//! writes one twice.

use std::marker::PhantomData;

use serde_json::{Value, json};

use base::{
    failure::Result,
    task::{Phase, Task},
};
use manifest::WrittenShard;

use super::{
    ClosedShard, Journal, OutputFolder,
    journal::{self, Checkpoint, JournalEntry, JournalHeader},
};
use crate::plan::Plan;

pub struct JobOutput<P> {
    pub folder: OutputFolder,
    /// The shards that checkpoints have recorded, in the order that they closed.
    pub closed: Vec<ClosedShard>,
    /// Written with the first checkpoint, so that a job that fails before one leaves nothing.
    header: Option<JournalHeader>,
    plan: PhantomData<P>,
}

impl<P: Plan> JobOutput<P> {
    /// `is_ours` says whether the job may write a file name. `request` is stored in the [`JournalHeader`].
    pub fn start(
        mut folder: OutputFolder,
        plan: &P,
        request: Value,
        is_ours: &dyn Fn(&str) -> bool,
        overwrite: bool,
    ) -> Result<Self> {
        folder.start_fresh(is_ours, overwrite)?;
        let (kind, replaces) = (P::KIND.into(), folder.replaced.clone());
        let header = JournalHeader { format_version: journal::VERSION, kind, plan: json!(plan), request, replaces };
        Ok(Self { folder, closed: vec![], header: Some(header), plan: PhantomData })
    }

    /// Also returns the state at the last checkpoint. If the plan or a finished shard differs, it fails without changing
    /// anything.
    pub fn resume(mut folder: OutputFolder, plan: &P, journal: Journal, task: &Task) -> Result<(Self, P::State)> {
        plan.ensure_same(&journal::parse(&journal.header.plan, &folder.path)?, &folder.path)?;
        let state = journal::parse(&journal.state, &folder.path)?;
        task.start_new_pass(Phase::Verifying, 0);
        folder.verify(&journal, plan.writes_archives(), task)?;
        folder.resume(&journal, P::SAVES_OPEN_FILES)?;
        Ok((Self { folder, closed: journal.closed, header: None, plan: PhantomData }, state))
    }

    /// Every file that `closed` and `state` refer to must be durable.
    pub fn checkpoint(&mut self, closed: Vec<ClosedShard>, state: &P::State) -> Result<()> {
        let checkpoint =
            Checkpoint { closed: closed.clone(), partials: self.folder.partials.highest(), state: json!(state) };
        let entries: Vec<_> = self
            .header
            .take()
            .map(JournalEntry::Begin)
            .into_iter()
            .chain([JournalEntry::Checkpoint(checkpoint)])
            .collect();
        self.folder.journal(&entries)?;
        closed.iter().try_for_each(|closed| self.folder.publish_closed(closed))?;
        self.closed.extend(closed);
        Ok(())
    }

    /// As a manifest lists them: validation first.
    pub fn shards(&self) -> Vec<WrittenShard> {
        let mut shards: Vec<_> = self.closed.iter().map(|closed| closed.shard.clone()).collect();
        shards.sort_by_key(|shard| shard.split as usize);
        shards
    }
}
