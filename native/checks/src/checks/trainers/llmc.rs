//! llm.c at f1e2ace: `llmc/dataloader.h` and `train_gpt2.cu` for 16-bit shards, `train_llama3.py` for 32-bit ones.

use base::model::Dtype;
use formats::llmc::HEADER_BYTES;

use super::{IdLimit, TrainerReport, ensure_narrow_llmc, ensure_val, is_llmc, readable, train_shards, unfit};
use crate::checks::prelude::*;

const NAME: &str = "llm.c";

pub fn start<'a>(context: &'a Context<'a>, plan: TrainerReport, report: &mut Report) -> Result<Option<Started<'a>>> {
    let (dataset, step) = (context.dataset, plan.tokens_per_step());
    let is_llama3 = dataset.tokens > 0 && readable(dataset).all(|(_, shard)| is_llmc(shard, Dtype::Uint32));
    if !is_llama3 {
        ensure_narrow_llmc(dataset, NAME, report);
    }
    ensure_val(dataset, NAME, report);
    let steps_in = |tokens: u64| (tokens - 1) / step;
    for (index, shard) in readable(dataset) {
        let tokens = shard.tokens();
        // The offset that the last process seeks to for the shard's last batch. The loader casts it to an `int`.
        let last_seek =
            HEADER_BYTES as u64 + 2 * (steps_in(tokens) * step).saturating_sub(plan.micro_batch * plan.seq_len);
        let finding = if tokens <= step {
            let message =
                format!("it holds {} tokens, and llm.c needs a whole step and one more in every shard.", exact(tokens));
            let hint = "Remove it if it is the last train shard. Otherwise write larger shards, or take smaller steps.";
            unfit(message, hint).values(format!("at least {}", exact(step + 1)), exact(tokens))
        } else if last_seek > i32::MAX as u64 && !is_llama3 {
            let hint = text!("Tokenize again with {} or less.", Opt::ShardTokens.set_to(1_000_000_000));
            unfit("llm.c cannot seek past 2 GiB in a shard.", hint)
                .values("at most 2 GiB", format!("{} bytes", exact(shard.bytes())))
        } else {
            continue;
        };
        report.add(finding.in_shard(index, &shard.file));
    }
    context
        .trainer_report
        .get_or_init(|| plan.with_steps(dataset, train_shards(dataset).map(|shard| steps_in(shard.tokens())).sum()));
    if is_llama3 {
        let message = "of llm.c's trainers, only train_llama3.py reads 32-bit shards.";
        report.add(unfit(message, "For train_gpt2, write 16-bit shards with gpt2.").with_severity(Severity::Note));
    }
    IdLimit(if is_llama3 { 128_256 } else { 50_257 }, NAME).started()
}
