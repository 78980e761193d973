//! Which of a table's columns, or of an event file's tags, is the training loss.

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
    wording::quoted_list,
};

use super::dialects::olmo;

pub const MEGATRON_LOSS: &str = "lm loss";
pub const NEOX_LOSS: &str = "train/lm_loss";

/// The best first. Weights & Biases puts "RUN - " before a name.
fn rank(name: &str) -> Option<usize> {
    const KNOWN: [&str; 8] =
        [MEGATRON_LOSS, NEOX_LOSS, olmo::CORE_LOSS, olmo::OLD_LOSS, "lm_loss", "train/loss", "train_loss", "loss"];
    const OTHER_THINGS: [&str; 9] =
        ["val", "eval", "test", "scale", "vs samples", "__min", "__max", "z_loss", "z loss"];
    let name = name.rsplit(" - ").next().unwrap_or(name).trim().to_lowercase();
    let is_loss = name.contains("loss") && !OTHER_THINGS.iter().any(|word| name.contains(word));
    // TensorBoard's own CSV has the columns Wall time, Step and Value.
    let others = is_loss.then_some(KNOWN.len()).or((name == "value").then_some(KNOWN.len() + 1));
    KNOWN.iter().position(|known| known.eq_ignore_ascii_case(&name)).or(others)
}

pub fn is_loss(name: &str) -> bool {
    rank(name).is_some()
}

/// `noun` is what the names are, such as "column".
pub fn choose(names: &[String], asked: Option<&str>, noun: &str) -> Result<usize> {
    let rank = |name: &String| asked.map_or_else(|| rank(name), |asked| (name.trim() == asked.trim()).then_some(0));
    let best = names.iter().filter_map(rank).min();
    let found: Vec<_> = (0..names.len()).filter(|&index| best.is_some() && rank(&names[index]) == best).collect();
    let (message, choices) = match (&found[..], asked) {
        ([only], _) => return Ok(*only),
        ([], Some(asked)) => (format!("The log has no {noun} \"{asked}\"."), names.to_vec()),
        ([], None) => (format!("No {noun} of the log is named like a training loss."), names.to_vec()),
        _ => (
            format!("Several {noun}s of the log could be the training loss."),
            found.iter().map(|&it| names[it].clone()).collect(),
        ),
    };
    Err(Failure::new(
        FailureCode::MissingField,
        message,
        text!("Choose one with {}: {}.", Opt::Metric, quoted_list(&choices)),
    ))
}
