//! OLMo-core 3.0.0: `NumpyFSLDataset` and `NumpyFSLDataLoader`. It cuts each file into instances that do not overlap, and
//! shuffles all of them anew for every epoch.

use std::sync::{Arc, Mutex};

use base::task::Task;

use super::prelude::*;
use crate::{
    demands::is_bare,
    random::{Pcg, numpy_shuffle},
};

pub const MAX_TARGET: Key = Key::own("max_target_sequence_length", "the length of the runs that are shuffled whole");

pub const LOADER: Loader = Loader {
    title: "OLMo-core",
    versions: &[Version { name: "3.0", about: "NumpyFSLDataLoader of 3.0.0", first_step: 1 }],
    usual_sizes: None,
    usual_world_size: 1,
    settings: &[SEED, BATCH_TOKENS, MAX_TARGET],
    listing: Listing::Files,
    demands,
    plan,
};

pub(super) fn demands(candidate: &Candidate, demands: &mut Demands) -> Result<()> {
    let Sizes { seq_len, .. } = candidate.sizes;
    if let Some(index) = candidate.misfit(is_bare) {
        let message = "OLMo reads the whole file as ids, whatever its name, so it would train on the header too.";
        let hint = text!("Write bare ids with {} and {}.", Command::Convert, Opt::Format.set_to("raw"));
        demands.stop(message, hint).in_shard(index).values("bare ids", "another layout");
    }
    for (index, shard) in candidate.readable().filter(|(_, shard)| shard.tokens() < seq_len) {
        let message = format!("it holds {}, so OLMo gets no instance from it.", counted(shard.tokens(), "token"));
        let unmet = demands.add(Severity::Warning, message, "Merge it into another file, or shorten the sequence.");
        unmet.in_shard(index).at_least(seq_len, shard.tokens());
    }
    let instances: u64 = candidate.train().map(|shard| shard.tokens() / seq_len).sum();
    let micro_steps = instances / candidate.sizes.micro_step_rows();
    demands.epoch = Some(candidate.epoch(micro_steps, candidate.sizes.micro_step_tokens()));
    let hint = "Tokenize with an eos_token if the model should see it.";
    demands.tokens = TokenDemand::EndToken { hint, rewrites_pad: false };
    Ok(())
}

fn plan(setup: &mut Setup) -> Result<Plan> {
    let sizes = setup.sizes(|_| Ok(1))?;
    let run_tokens = setup.get::<u64>(MAX_TARGET)?.unwrap_or(sizes.seq_len);
    if run_tokens == 0 || !run_tokens.is_multiple_of(sizes.seq_len) {
        let message = "OLMo-core needs max_target_sequence_length to be a multiple of the sequence length.";
        return Err(bad_setting(message, text!("Check {} and {}.", MAX_TARGET.mention(), Opt::SeqLen)));
    }
    // Its epochs count from 1.
    let first_seed = setup.need::<u64>(SEED)? + 1;
    shuffled(setup, sizes, first_seed, run_tokens)
}

struct Instances {
    /// Each is one instance, or several that stay together.
    runs: Windows,
    per_run: u64,
    sizes: Sizes,
    first_seed: u64,
    steps_per_epoch: u64,
    /// The order of the runs in the latest epoch that was asked for.
    latest: Mutex<Option<(u64, Arc<Vec<u32>>)>>,
}

pub(super) fn shuffled(setup: &mut Setup, sizes: Sizes, first_seed: u64, run_tokens: u64) -> Result<Plan> {
    let runs = Windows::new(setup.shards().map(|shard| (shard.start, shard.tokens() / run_tokens)), run_tokens);
    ensure_table_fits(runs.count, text!("Check {}.", Opt::SeqLen))?;
    let per_run = run_tokens / sizes.seq_len;
    let steps_per_epoch = runs.count * per_run / sizes.step_rows();
    if setup.files.len() > 1 && !setup.settings.contains_key(FILES.name) {
        setup.note("The configuration is taken to list the files in the order given here.");
    }
    let order = Instances { runs, per_run, sizes, first_seed, steps_per_epoch, latest: Mutex::default() };
    let plan = Plan::endless(order, steps_per_epoch);
    Ok(if steps_per_epoch == 0 { plan.ending(0, "the files do not fill one batch") } else { plan })
}

impl Instances {
    fn order_in(&self, epoch: u64, task: &Task) -> Result<Arc<Vec<u32>>> {
        let mut latest = self.latest.lock().unwrap();
        if let Some((_, order)) = latest.as_ref().filter(|(kept, _)| *kept == epoch) {
            return Ok(order.clone());
        }
        *latest = None;
        let mut order: Vec<_> = (0..self.runs.count as u32).collect();
        numpy_shuffle(&mut order, &mut Pcg::new(self.first_seed + epoch), task)?;
        Ok(latest.insert((epoch, Arc::new(order))).1.clone())
    }
}

impl Order for Instances {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        let Sizes { micro_batch, seq_len, world_size, .. } = self.sizes;
        for step in walk.steps() {
            let order = self.order_in(step / self.steps_per_epoch, walk.task)?;
            for index in 0..self.sizes.step_rows() {
                let entry = step % self.steps_per_epoch * self.sizes.step_rows() + index;
                let at =
                    self.runs.start(order[(entry / self.per_run) as usize].into()) + entry % self.per_run * seq_len;
                let (rank, own) = (index % world_size, index / world_size);
                let slot = Slot { micro_step: own / micro_batch, rank, row: own % micro_batch };
                walk.read(step, slot, at..at + seq_len)?;
            }
        }
        Ok(())
    }
}
