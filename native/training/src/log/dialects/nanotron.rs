//! nanotron's log, which starts with its configuration, a field on each line.

use loaders::{
    Trainer,
    settings::*,
    trainers::nanotron::{NANOSET, SHUFFLE_FILES},
};

use super::{Dialect, Line, Rest};
use crate::log::statements::{Reader, place, quoted};

pub const NANOTRON: Dialect =
    Dialect { note: Some("nanotron logs three digits of the loss."), ..Dialect::console(iteration, settings) };

fn iteration(line: &str) -> Option<Line> {
    let parsed = Rest::after(line, "iteration:")?.step_of_total()?;
    Some(Line { loss: Some(Rest::after(line, "lm_loss:")?.loss()?), ..parsed })
}

/// The logger puts its prefix, which ends in "]:", before every line of a list.
fn without_prefixes(list: &str) -> String {
    list.lines().map(|line| line.rsplit("]:").next().unwrap_or(line).trim()).collect()
}

fn settings(reader: &mut Reader) -> Trainer {
    let sizes = [
        (MICRO_BATCH, "micro_batch_size"),
        (GRAD_ACCUM, "batch_accumulation_per_replica"),
        (SEQ_LEN, r"TokensArgs\(sequence_length"),
        (WORLD_SIZE, r"ParallelismArgs\(dp"),
    ];
    sizes.into_iter().for_each(|(key, name)| reader.state(key, &format!(r"\b{name}=(\d+)")));
    let stages = reader.matches(r"start_training_step=(\d+)");
    for step in stages.iter().filter_map(|stage| stage[1].parse().ok()).filter(|&step| step > 1) {
        reader.obstruct(step, format!("a second data stage begins with step {step}, and only the first is replayed"));
    }
    let of_stage = [
        (FILES, r"(?s)dataset_folder=\[(.*?)\],", (|list| quoted(list).join(",")) as fn(&str) -> String),
        (WEIGHTS, r"(?s)dataset_weights=\[(.*?)\],", without_prefixes),
        (SHUFFLE_FILES, r"shuffle_files=(True|False)", str::to_owned),
        (SEED, r"\bseed=(\d+),(?:.*\n)?.*num_loading_workers", str::to_owned),
    ];
    for (key, pattern, value) in of_stage {
        for found in reader.matches(pattern) {
            if stages.iter().rfind(|stage| place(stage) < place(&found)).is_none_or(|stage| &stage[1] == "1") {
                reader.set(place(&found), key, Some(value(&found[1])));
            }
        }
    }
    reader.matches("Using Nanoset").iter().for_each(|found| reader.set(place(found), VERSION, Some(NANOSET)));
    reader.obstruct_if("Using `datasets` library|Using dummy data", "the run did not read token shards");
    reader.obstruct_if("use_old_brrr_dataloader=True", "the run has use_old_brrr_dataloader, which is not replayed");
    Trainer::Nanotron
}
