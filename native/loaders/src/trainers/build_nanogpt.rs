//! build-nanogpt at 6104ab1: `train_gpt2.py`. Each process reads the files in order and decides alone when to leave one,
//! so the processes drift apart. llm.c's `train_gpt2.py` and modded-nanogpt of 2024 read in the same way.

use formats::ShardFormat;
use storage::walk::file_name;

use super::prelude::*;

pub const LOADER: Loader = Loader {
    title: "build-nanogpt",
    versions: &[Version { name: "6104ab1", about: "train_gpt2.py at 6104ab1", first_step: 0 }],
    usual_sizes: Some([64, 1024]),
    usual_world_size: 1,
    settings: &[BATCH_TOKENS],
    listing: Listing::Sorted,
    demands,
    plan,
};

const USUAL_BATCH_TOKENS: u64 = 524_288;
/// How many tokens must follow a whole micro-step from a process's position, for it to stay in its file.
pub(super) const LOOK_AHEAD: u64 = 1;

fn reads_in(shard: &Shard, sizes: Sizes, rank: u64, look_ahead: u64) -> u64 {
    (shard.tokens().saturating_sub(look_ahead + rank * sizes.local_tokens()) / sizes.micro_step_tokens()).max(1)
}

fn demands(candidate: &Candidate, demands: &mut Demands) -> Result<()> {
    let (sizes, step) = (candidate.sizes, candidate.sizes.micro_step_tokens());
    if let Some(index) = candidate.misfit(|shard| shard.layout.is_some_and(|it| it.format == ShardFormat::Npy)) {
        let hint = text!("Write them with {} and {}.", Command::Convert, Opt::Format.set_to("npy"));
        let unmet = demands.add(Severity::Error, "build-nanogpt reads only NumPy's .npy files.", hint);
        unmet.in_shard(index).values("a .npy file", "another layout");
    }
    if let Some(index) = candidate.misfit(|it| file_name(&it.path).contains(if it.is_val() { "val" } else { "train" }))
    {
        let message = "build-nanogpt reads only files with \"train\" or \"val\" in their names.";
        demands.add(Severity::Error, message, "Rename it.").in_shard(index);
    }
    demands.validation_shard(candidate, LOADER.title);
    whole_step_in_each(candidate, demands);
    let micro_steps = candidate.train().map(|shard| reads_in(shard, sizes, 0, LOOK_AHEAD)).sum();
    demands.epoch = Some(candidate.epoch(micro_steps, step));
    demands.tokens = TokenDemand::IdsBelow(50_304);
    Ok(())
}

pub(super) fn hint_for_short(shard: &Shard) -> &'static str {
    match shard.is_val() {
        true => "Tokenize again with more documents in validation, or take smaller steps.",
        false => "Remove it if it is the last train shard. Otherwise write larger shards, or take smaller steps.",
    }
}

/// The first read of a file does not look at its length.
pub(super) fn whole_step_in_each(candidate: &Candidate, demands: &mut Demands) {
    let step = candidate.sizes.micro_step_tokens();
    for (index, shard) in candidate.all().filter(|(_, shard)| shard.layout.is_some() && shard.tokens() <= step) {
        let message = format!(
            "it holds {}, and the loader fails on a shard without a whole step and one more.",
            counted(shard.tokens(), "token")
        );
        demands.stop(message, hint_for_short(shard)).in_shard(index).at_least(step + 1, shard.tokens());
    }
}

fn plan(setup: &mut Setup) -> Result<Plan> {
    let sizes = setup.sizes(|sizes| {
        let step = sizes.micro_step_tokens();
        USUAL_BATCH_TOKENS.is_multiple_of(step).then_some(USUAL_BATCH_TOKENS / step).ok_or_else(|| {
            let message = format!("build-nanogpt's step of 524,288 tokens is no multiple of {}.", exact(step));
            bad_setting(message, text!("Give the run's {}.", Opt::GradAccum))
        })
    })?;
    Ok(in_order(setup, sizes, LOOK_AHEAD, false))
}

struct InOrder {
    /// By rank.
    reads: Vec<Windows>,
    sizes: Sizes,
    /// Whether the loader was reset after its first batch had been fetched, so that it gives that batch twice.
    repeats_first: bool,
}

pub(super) fn in_order(setup: &Setup, sizes: Sizes, look_ahead: u64, repeats_first: bool) -> Plan {
    let of_rank = |rank: u64| {
        let file = |it: &Shard| (it.start + rank * sizes.local_tokens(), reads_in(it, sizes, rank, look_ahead));
        Windows::new(setup.shards().map(file), sizes.micro_step_tokens())
    };
    let reads: Vec<_> = (0..sizes.world_size).map(of_rank).collect();
    let epoch = (reads[0].count + u64::from(repeats_first)).div_ceil(sizes.grad_accum);
    Plan::endless(InOrder { reads, sizes, repeats_first }, epoch)
}

impl Order for InOrder {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        for micro_step in walk.micro_steps(self.sizes) {
            let read = micro_step.saturating_sub(self.repeats_first.into());
            for (reads, rank) in self.reads.iter().zip(0..) {
                walk.read_micro_batch(self.sizes, micro_step, rank, reads.start(read % reads.count))?;
            }
        }
        Ok(())
    }
}
