//! The logs of Andrej Karpathy's trainers: llm.c, build-nanogpt and nanoGPT.

use loaders::{
    Trainer,
    settings::*,
    trainers::{llmc, nanogpt},
};

use super::{Dialect, Line, Rest};
use crate::log::statements::{Reader, place};

/// `step  12/100 | loss 3.2 (+0.1z)| ...`, or `step  12/100: train loss 3.2` from `train_gpt2_fp32.cu`.
pub const LLMC: Dialect = Dialect::console(
    |line| of_total(line, &["|", "loss"]).or_else(|| of_total(line, &[":", "train loss"])),
    llmc_settings,
);

pub const LLMC_PYTHON: Dialect = Dialect {
    version: Some(llmc::PYTHON),
    ..Dialect::console(|line| of_total(line, &["|", "train loss"]), llmc_settings)
};

/// nanoGPT's evaluations start in the same way.
pub const LLMC_CPU: Dialect = Dialect {
    version: Some(llmc::CPU),
    ..Dialect::console(
        |line| alone(line, "step ", &[":", "train loss"]).filter(|_| line.contains("(took")),
        llmc_settings,
    )
};

pub const LLMC_FILE: Dialect = Dialect {
    name: "main.log",
    note: Some("main.log counts steps from 0. They are shown from 1, as on the console."),
    ..Dialect::console(
        |line| alone(line, "s:", &["trl:"]).map(|it| Line { step: it.step.map(|step| step + 1), ..it }),
        llmc_settings,
    )
};

pub const BUILD_NANOGPT: Dialect =
    Dialect::console(|line| alone(line, "step ", &["|", "loss:"]), build_nanogpt_settings);

pub const BUILD_NANOGPT_FILE: Dialect =
    Dialect { name: "log.txt", ..Dialect::console(|line| alone(line, "", &["train "]), build_nanogpt_settings) };

pub const NANOGPT: Dialect = Dialect {
    note: Some("nanoGPT logs the loss of one micro-batch: rank 0's last."),
    ..Dialect::console(|line| alone(line, "iter ", &[":", "loss"]), nanogpt_settings)
};

fn loss_after(mut rest: Rest, words: &[&str]) -> Option<f32> {
    words.iter().try_for_each(|word| rest.expect(word).map(drop))?;
    rest.loss()
}

fn of_total(line: &str, words: &[&str]) -> Option<Line> {
    let mut rest = Rest::after(line, "step ")?;
    let parsed = rest.step_of_total()?;
    Some(Line { loss: Some(loss_after(rest, words)?), ..parsed })
}

/// A step with no total.
fn alone(line: &str, marker: &str, words: &[&str]) -> Option<Line> {
    let mut rest = Rest::after(line, marker)?;
    Some(Line { step: Some(rest.count()?), loss: Some(loss_after(rest, words)?), ..Line::default() })
}

fn llmc_settings(reader: &mut Reader) -> Trainer {
    let rows = [
        (FILES, "train data pattern"),
        (MICRO_BATCH, "(?:micro )?batch size B"),
        (SEQ_LEN, "sequence length T"),
        (BATCH_TOKENS, "total batch size"),
        (WORLD_SIZE, "num_processes"),
    ];
    rows.into_iter().for_each(|(key, name)| reader.state(key, &format!(r"\| {name} *\| ([^|\n]+)\|")));
    reader.obstruct_if(r"\| overfit_single_batch *\| 1", "the run overfits one batch of the validation data");
    step_totals(reader);
    // With no limit, the run is as long as the whole steps that its tokens fill.
    let one_epoch =
        r"\| total batch size *\| (\d+)(?s:.*?)\| max_steps *\| (-?\d+)(?s:.*?)\| train_num_batches *\| (\d+)";
    for found in reader.matches(one_epoch) {
        let numbers = found[1].parse::<u32>().ok().zip(found[3].parse::<u32>().ok()).filter(|_| &found[2] == "-1");
        let bounds = numbers
            .map(|(batch, steps)| (u64::from(batch), u64::from(steps)))
            .map(|(batch, steps)| format!("{},{}", batch * steps, (batch * (steps + 1)).saturating_sub(1)));
        reader.set(found.get(3).map_or(0, |steps| steps.start()), TOKEN_COUNT, bounds);
    }
    // It prints the train files' line, and then the validation files'.
    state_totals(reader, r"DataLoader: total number of tokens: ([\d,]+) across (\d+) files(?s:.*?)DataLoader: total");
    Trainer::Llmc
}

/// The pattern's groups are the train tokens and the train files.
pub fn state_totals(reader: &mut Reader, pattern: &str) {
    for found in reader.matches(pattern) {
        reader.set(place(&found), TOKEN_COUNT, Some(found[1].replace(',', "")));
        reader.set(place(&found), FILE_COUNT, Some(&found[2]));
    }
}

/// As build-nanogpt and llm.c's `train_gpt2.py` print them.
fn step_totals(reader: &mut Reader) {
    reader.state(BATCH_TOKENS, r"total desired batch size: (\d+)");
    reader.state(GRAD_ACCUM, r"calculated gradient accumulation steps: (\d+)");
}

fn build_nanogpt_settings(reader: &mut Reader) -> Trainer {
    step_totals(reader);
    reader.state(FILE_COUNT, r"found (\d+) shards for split train");
    Trainer::BuildNanogpt
}

/// It prints each file of settings whole, and then those of its command line.
fn nanogpt_settings(reader: &mut Reader) -> Trainer {
    let assigned = |name: &str, value: &str| format!(r"(?mR)(?:^|Overriding: ){name} *= *({value}) *(?:#.*)?$");
    let own = [nanogpt::LAYERS, nanogpt::WIDTH, nanogpt::EVAL_INTERVAL, nanogpt::EVAL_ITERS].map(|key| (key, key.name));
    for (key, name) in
        [(MICRO_BATCH, "batch_size"), (SEQ_LEN, "block_size"), (TRAIN_ITERS, "max_iters")].into_iter().chain(own)
    {
        for found in reader.matches(&assigned(name, r"[^#\r\n]+?")) {
            match super::product(&found[1]) {
                Some(value) => reader.set(place(&found), key, Some(value)),
                None => reader.set(place(&found), key, Some(&found[1])),
            }
        }
    }
    reader.state(nanogpt::BIAS, &assigned("bias", "True|False"));
    reader.state(nanogpt::VOCABULARY, r"found vocab_size = (\d+)");
    reader.state(nanogpt::VOCABULARY, r"defaulting to vocab_size of GPT-2 to (\d+)");
    // Every process prints this line as it starts, and only rank 0 evaluates.
    let mut processes = 0;
    for found in reader.matches(r"tokens per iteration will be: ([\d,]+)|step \d+: train loss") {
        let Some(tokens) = found.get(1) else {
            processes = 0;
            continue;
        };
        processes += 1;
        reader.set(place(&found), BATCH_TOKENS, Some(tokens.as_str().replace(',', "")));
        reader.set(place(&found), WORLD_SIZE, (processes > 1).then_some(processes));
    }
    for found in
        reader.matches(r"Initializing a new model from scratch|Resuming training from(?s:.*?)step (\d+): train loss")
    {
        reader.set(place(&found), nanogpt::RESUMED_AT, found.get(1).map(|step| step.as_str()));
    }
    reader.obstruct_if(
        "Initializing from OpenAI GPT-2",
        "loading GPT-2's weights draws from the same generator as the data",
    );
    let last = |name| reader.matches(&assigned(name, r"\S+")).pop().map(|found| found[1].to_owned());
    let has_dropout = last("dropout").is_some_and(|rate| rate.parse::<f64>().is_ok_and(|rate| rate > 0.0));
    if has_dropout && last("device").is_some_and(|device| device.contains("cpu")) {
        reader.obstruct(0, "dropout on a CPU draws from the same generator as the data");
    }
    Trainer::Nanogpt
}
