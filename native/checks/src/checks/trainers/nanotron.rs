//! nanotron at 2411b02: `config.py` and `tokenized_bytes.py`, over the reader of datatrove 0.10.1. It cuts each `.ds`
//! file of a folder into windows of a sequence and one more token, which do not overlap.

use base::model::Dtype;
use dataset::Shard;
use formats::{ShardFormat, datatrove::NAMELESS};
use storage::SourceFile;

use super::{EndToken, TrainerReport, readable, train_shards, unfit};
use crate::checks::prelude::*;

pub fn start<'a>(context: &'a Context<'a>, plan: TrainerReport, report: &mut Report) -> Result<Option<Started<'a>>> {
    let (dataset, window) = (context.dataset, plan.seq_len + 1);
    let fits = |shard: &Shard| {
        let is_headerless = shard.layout.is_some_and(|it| {
            matches!(it.format, ShardFormat::Datatrove | ShardFormat::Raw)
                && it.data_offset == 0
                && matches!(it.dtype, Dtype::Uint16 | Dtype::Uint32)
        });
        is_headerless && shard.path.extension().is_some_and(|extension| extension == "ds")
    };
    if let Some((index, shard)) = readable(dataset).find(|(_, shard)| !fits(shard)) {
        let finding = unfit(
            "nanotron reads only .ds files of bare ids.",
            text!("Write them with {} and {}.", Command::Convert, Opt::Format.set_to("datatrove")),
        );
        report.add(finding.in_shard(index, &shard.file).values("a .ds file", "another layout"));
    } else {
        for folder in &dataset.folders {
            let shards: Vec<_> = readable(dataset).filter(|(_, it)| it.path.parent() == Some(&folder.path)).collect();
            folder_faults(&shards)?.into_iter().for_each(|finding| report.add(finding));
        }
    }
    let windows: u64 = train_shards(dataset).map(|shard| shard.tokens() / window).sum();
    for (index, shard) in readable(dataset).filter(|(_, shard)| fits(shard) && shard.tokens() < window) {
        let message = format!("it holds {}, so nanotron gets no sequence from it.", counted(shard.tokens(), "token"));
        let finding = unfit(message, "Merge it into another file, or shorten the sequence.");
        let finding = if windows == 0 && !shard.is_val() { finding } else { finding.with_severity(Severity::Warning) };
        report.add(
            finding.in_shard(index, &shard.file).values(format!("at least {}", exact(window)), exact(shard.tokens())),
        );
    }
    let steps = windows / (plan.micro_batch * plan.world_size);
    let unused = TrainerReport { seq_len: window, ..plan }.with_steps(dataset, steps);
    context.trainer_report.get_or_init(|| TrainerReport { seq_len: plan.seq_len, ..unused });
    EndToken {
        context,
        trainer: "nanotron",
        rewrites_pad: false,
        hint: "Tokenize with an eos_token if the model should see it.",
    }
    .started()
}

/// nanotron reads the tokenizer and the width from whichever metadata file the OS lists first, so all must be valid.
fn folder_faults(shards: &[(usize, &Shard)]) -> Result<Vec<Finding>> {
    let Some(&(first_index, first)) = shards.first() else { return Ok(vec![]) };
    let (mut findings, mut is_described) = (Vec::new(), false);
    for &(index, shard) in shards {
        let is_metadata = |file: &&SourceFile| file.path.extension().is_some_and(|extension| extension == "metadata");
        let Some(metadata) = shard.contents.sidecars.iter().find(is_metadata) else { continue };
        let head = SourceFile::with_head(&metadata.path, 4096)?.1;
        let line = String::from_utf8_lossy(&head).lines().next().unwrap_or_default().to_owned();
        is_described |= line.contains('|');
        if line.matches('|').count() > 1 || line.starts_with(&format!("{NAMELESS}|")) {
            let message = format!("its metadata starts with \"{line}\", from which nanotron cannot load a tokenizer.");
            let finding = unfit(message, "Make that line the tokenizer's name, one \"|\", and the bytes per token.");
            findings.push(finding.in_shard(index, &shard.file).values("name|width", line));
            break;
        }
        if let Some(name) = line.split('|').next().filter(|name| !tokenizer::is_pretrained_name(name)) {
            let message = format!(
                "its metadata names the tokenizer \"{name}\", and nanotron loads only a Hub model or a model's folder."
            );
            let hint = text!(
                "Tokenize with {} set to a Hub name or a model's folder, or put one in each metadata file.",
                Opt::Tokenizer
            );
            findings.push(unfit(message, hint).in_shard(index, &shard.file).values("a Hub name or a folder", name));
            break;
        }
    }
    if !is_described {
        let message = "no metadata beside it gives nanotron the tokenizer and the width.";
        let finding = unfit(message, "Set tokenizer_name and token_size_in_bytes in nanotron's configuration.");
        findings.push(finding.with_severity(Severity::Warning).in_shard(first_index, &first.file));
    }
    if first.is_val() && shards.iter().any(|(_, shard)| !shard.is_val()) {
        let message = "nanotron reads every .ds file of a folder, so it would train on this validation shard.";
        let finding = unfit(message, "Move the validation shards to a folder of their own.");
        findings.push(finding.with_severity(Severity::Warning).in_shard(first_index, &first.file));
    }
    Ok(findings)
}
