//! Index files of Megatron and GPT-NeoX that were built for other data. The trainer knows them by their settings alone.

use formats::{Rows, ShardFormat};
use loaders::{
    Trainer,
    gpt::cache::{CacheFinder, DELETE_CACHE},
};

use super::prelude::*;

pub const CHECK: Check = Check { codes: &[STALE_INDEX_CACHE], thresholds: &[], start };

const STALE_INDEX_CACHE: Code = Code(&CodeInfo {
    name: "stale-index-cache",
    severity: Severity::Warning,
    title: "Stale index files",
    when: "Index files that Megatron or GPT-NeoX left for a shard no longer fit its sequences. A run with the same settings would use them. It is an error if that trainer is named.",
    hint: || DELETE_CACHE.into(),
    explained_by: &[Code::INDEX_MISMATCH],
    needs_tokens: true,
});

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let (dataset, trainer) = (context.dataset, context.trainer);
    let mut finder = CacheFinder::new(dataset, trainer.and_then(|it| it.data_cache.as_deref()))?;
    let mut has_any = false;
    for (index, shard) in dataset.shards.iter().enumerate() {
        let is_megatron = shard.layout.is_some_and(|it| it.format == ShardFormat::Megatron);
        if !is_megatron || matches!(shard.contents.rows, Rows::Lost) {
            continue;
        }
        for (owner, caches) in [(Trainer::Megatron, finder.megatron(index)), (Trainer::GptNeox, finder.neox(index))] {
            for cache in caches {
                has_any = true;
                let Some(cause) = cache.misfit(shard, context.task)? else { continue };
                let (path, title) = (cache.path().display(), owner.loader().title);
                let message =
                    format!("{path} and the index files beside it do not fit: {cause}. {title} uses them unchecked.");
                let is_named = trainer.is_some_and(|it| it.name == owner);
                let finding = Finding::of(STALE_INDEX_CACHE, message).in_shard(index, &shard.file);
                report.add(if is_named { finding.with_severity(Severity::Error) } else { finding });
            }
        }
    }
    if !has_any {
        report.skip(STALE_INDEX_CACHE, SkipCause::NotApplicable, "No index files of Megatron or GPT-NeoX were found.");
    }
    Ok(None)
}
