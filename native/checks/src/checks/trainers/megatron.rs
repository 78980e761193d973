//! Megatron Core 0.16.1: `indexed_dataset.py`, `megatron_dataset.py` and `gpt_dataset.py`. It joins a file's sequences and cuts windows from
//! them, each sharing its last token with the next.

use base::model::Dtype;
use dataset::Shard;
use formats::ShardFormat;

use super::{EndToken, TrainerReport, readable, train_shards, unfit};
use crate::checks::prelude::*;

pub fn start<'a>(context: &'a Context<'a>, plan: TrainerReport, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    // The unsigned types of 32 and 64 bits have codes only in fairseq.
    let fits = |shard: &Shard| {
        shard
            .layout
            .is_some_and(|it| it.format == ShardFormat::Megatron && !matches!(it.dtype, Dtype::Uint32 | Dtype::Uint64))
    };
    if let Some((index, shard)) = readable(dataset).find(|(_, shard)| !fits(shard)) {
        let message = "Megatron reads only a .bin with an .idx of its own kind, which has a table of documents.";
        let finding =
            unfit(message, text!("Write one with {} and {}.", Command::Convert, Opt::Format.set_to("megatron")));
        report.add(finding.in_shard(index, &shard.file).values("Megatron's index", "another layout"));
    }
    for (index, shard) in dataset.shards.iter().enumerate().filter(|(_, it)| fits(it) && it.tokens() <= plan.seq_len) {
        let finding = match shard.tokens() {
            0 => unfit("it holds no tokens, and Megatron cannot draw a sample from it.", "Leave it out of the blend."),
            tokens => {
                let message =
                    format!("it holds {}, so Megatron repeats it to fill one sequence.", counted(tokens, "token"));
                unfit(message, "Merge it into another file, or shorten the sequence.").with_severity(Severity::Warning)
            }
        };
        let expected = format!("at least {}", exact(plan.seq_len + 1));
        report.add(finding.in_shard(index, &shard.file).values(expected, exact(shard.tokens())));
    }
    let windows: u64 = train_shards(dataset).map(|shard| (shard.tokens() - 1) / plan.seq_len).sum();
    context.trainer_report.get_or_init(|| plan.with_steps(dataset, windows / (plan.micro_batch * plan.world_size)));
    EndToken {
        context,
        trainer: "Megatron",
        rewrites_pad: true,
        hint: "Preprocess with --append-eod if the model should see it.",
    }
    .started()
}
