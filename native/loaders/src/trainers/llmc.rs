//! llm.c at f1e2ace: `llmc/dataloader.h` and `train_gpt2.cu` for 16-bit shards, `train_llama3.py` for 32-bit ones. Each
//! process shuffles the files and the reads within each with a generator of its own.

use formats::llmc::HEADER_BYTES;

use super::{build_nanogpt, prelude::*};
use crate::{
    demands::is_llmc,
    random::{Mersenne, modulo_shuffle},
};

pub const CPU: &str = "cpu";
pub const PYTHON: &str = "python";

pub const LOADER: Loader = Loader {
    title: "llm.c",
    versions: &[
        Version { name: "cuda", about: "train_gpt2.cu since 2024-06-18, which shuffles", first_step: 1 },
        Version { name: CPU, about: "train_gpt2.c since 2024-06-18, which shuffles", first_step: 0 },
        Version { name: PYTHON, about: "train_gpt2.py, which reads in order", first_step: 1 },
    ],
    usual_sizes: Some([4, 1024]),
    usual_world_size: 1,
    settings: &[SEED, BATCH_TOKENS],
    listing: Listing::Sorted,
    demands,
    plan,
};

fn reads_in(shard: &Shard, sizes: Sizes) -> u64 {
    shard.tokens().saturating_sub(1) / sizes.micro_step_tokens()
}

fn demands(candidate: &Candidate, demands: &mut Demands) -> Result<()> {
    let (sizes, step) = (candidate.sizes, candidate.sizes.micro_step_tokens());
    let is_llama3 = candidate.dataset.tokens > 0 && candidate.misfit(|shard| is_llmc(shard, Dtype::Uint32)).is_none();
    if !is_llama3 {
        demands.narrow_llmc(candidate, LOADER.title);
    }
    demands.validation_shard(candidate, LOADER.title);
    for (index, shard) in candidate.readable() {
        // The offset that the last process seeks to for the shard's last batch. The loader casts it to an `int`.
        let last_seek = HEADER_BYTES as u64 + 2 * (reads_in(shard, sizes) * step).saturating_sub(sizes.local_tokens());
        if reads_in(shard, sizes) == 0 {
            let tokens = exact(shard.tokens());
            let message =
                format!("it holds {tokens} tokens, and llm.c needs a whole step and one more in every shard.");
            demands
                .stop(message, build_nanogpt::hint_for_short(shard))
                .in_shard(index)
                .at_least(step + 1, shard.tokens());
        } else if last_seek > i32::MAX as u64 && !is_llama3 {
            let hint = text!("Tokenize again with {} or less.", Opt::ShardTokens.set_to(1_000_000_000));
            let unmet = demands.stop("llm.c cannot seek past 2 GiB in a shard.", hint);
            unmet.in_shard(index).values("at most 2 GiB", format!("{} bytes", exact(shard.bytes())));
        }
    }
    if is_llama3 {
        let message = "of llm.c's trainers, only train_llama3.py reads 32-bit shards.";
        demands.add(Severity::Note, message, "For train_gpt2, write 16-bit shards with gpt2.");
    }
    demands.epoch = Some(candidate.epoch(candidate.train().map(|shard| reads_in(shard, sizes)).sum(), step));
    demands.tokens = TokenDemand::IdsBelow(if is_llama3 { 128_256 } else { 50_257 });
    Ok(())
}

struct Shuffled {
    /// Each file's position and number of reads.
    files: Vec<(u64, u64)>,
    sizes: Sizes,
    seed: u32,
}

fn plan(setup: &mut Setup) -> Result<Plan> {
    let sizes = setup.sizes(|_| Ok(1))?;
    if setup.shards().any(|shard| is_llmc(shard, Dtype::Uint32)) {
        let message = "Only train_llama3.py reads 32-bit shards, and its loader is not replayed.";
        return Err(unknown_order(message, text!("Check {}.", Opt::Trainer)));
    }
    if setup.version == PYTHON {
        return Ok(build_nanogpt::in_order(setup, sizes, build_nanogpt::LOOK_AHEAD, false));
    }
    if setup.shards().any(|shard| reads_in(shard, sizes) == 0) {
        return Err(unknown_order("A train shard is empty, and llm.c stops on that.", "Remove it."));
    }
    let files: Vec<_> = setup.shards().map(|shard| (shard.start, reads_in(shard, sizes))).collect();
    let epoch = files.iter().map(|&(_, reads)| reads).sum::<u64>().div_ceil(sizes.grad_accum);
    Ok(Plan::endless(Shuffled { files, sizes, seed: setup.or(SEED, 42)? }, epoch))
}

impl Order for Shuffled {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        let sizes = self.sizes;
        for rank in 0..sizes.world_size {
            let (mut words, mut files) = (Mersenne::new(self.seed.wrapping_add(rank as u32)), self.files.clone());
            let (mut wanted, mut first) = (walk.micro_steps(sizes).peekable(), 0);
            for turn in (0..files.len()).cycle() {
                let Some(&next) = wanted.peek() else { break };
                if turn == 0 {
                    modulo_shuffle(&mut files, &mut words);
                }
                let (start, reads) = files[turn];
                if next >= first + reads {
                    words.skip(reads - 1, walk.task)?;
                } else {
                    let mut order: Vec<_> = (0..reads as u32).collect();
                    modulo_shuffle(&mut order, &mut words);
                    while let Some(micro_step) = wanted.next_if(|&micro_step| micro_step < first + reads) {
                        let read = u64::from(order[(micro_step - first) as usize]) * sizes.world_size + rank;
                        walk.read_micro_batch(sizes, micro_step, rank, start + read * sizes.local_tokens())?;
                    }
                }
                first += reads;
            }
        }
        Ok(())
    }
}
