//! nanoGPT at 3adf61e: `train.py`.

use base::model::Dtype;
use dataset::Shard;
use formats::ShardFormat;
use storage::{access, walk::file_name};

use super::{IdLimit, TrainerReport, readable, train_shards, unfit};
use crate::checks::prelude::*;

pub fn start<'a>(context: &'a Context<'a>, plan: TrainerReport, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    let hint =
        "nanoGPT wants two files of bare 16-bit ids, train.bin and val.bin. Write those, or use another trainer.";
    let is_headerless = |shard: &Shard| {
        shard.layout.is_some_and(|it| (it.format, it.data_offset, it.dtype) == (ShardFormat::Raw, 0, Dtype::Uint16))
    };
    if let Some((index, shard)) = readable(dataset).find(|(_, shard)| !is_headerless(shard)) {
        let finding = unfit("nanoGPT reads the whole file as 16-bit ids, so it would train on the header too.", hint);
        report.add(finding.in_shard(index, &shard.file).values("bare 16-bit ids", "another layout"));
    } else if let Some((index, shard)) =
        readable(dataset).find(|(_, it)| !matches!(&file_name(&it.path)[..], "train.bin" | "val.bin"))
    {
        let finding = unfit("nanoGPT would not read a file of this name.", hint);
        report.add(finding.in_shard(index, &shard.file).values("train.bin or val.bin", &shard.file));
    }
    for (index, shard) in readable(dataset).filter(|(_, shard)| shard.tokens() <= plan.seq_len) {
        let message = format!("it holds {} tokens, and nanoGPT needs more than one sequence.", exact(shard.tokens()));
        let finding =
            unfit(message, "Give this split more text, or shorten the sequence.").in_shard(index, &shard.file);
        report.add(finding.values(format!("at least {}", exact(plan.seq_len + 1)), exact(shard.tokens())));
    }
    // nanoGPT samples windows at random, so its epoch is nominal and every token can be used.
    let steps = train_shards(dataset).map(Shard::tokens).sum::<u64>() / plan.tokens_per_step();
    context.trainer_report.get_or_init(|| TrainerReport {
        steps_per_epoch: Some(steps),
        unused_tokens: Some(0),
        ..plan
    });
    // With a `meta.pkl` beside the data, the model takes its size from there.
    let has_meta = dataset.folders.iter().any(|folder| access::exists(folder.path.join("meta.pkl")));
    if has_meta { Ok(None) } else { IdLimit(50304, "nanoGPT").started() }
}
