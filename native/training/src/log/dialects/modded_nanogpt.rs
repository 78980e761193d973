//! modded-nanogpt's log, which starts with its whole script. The script shows the loader's version and the sizes.

use loaders::{
    Trainer,
    settings::*,
    trainers::modded_nanogpt::{
        ALIGNED, EARLY_2024, LATE_2024, PACKED, PLAIN, REPEAT_FIRST, SCHEDULE, Schedule, Stage,
    },
};

use super::{Dialect, Line, Rest, karpathy::state_totals, product};
use crate::log::statements::{Reader, place};

pub const TRAIN: Dialect = Dialect { name: "log", ..Dialect::console(|line| step(line, "train_loss:"), settings) };

pub const VALIDATION: Dialect = Dialect {
    name: "log",
    spans_steps: true,
    note: Some("It has only the validation loss, which shows the effect of all earlier steps."),
    ..Dialect::console(|line| step(line, "val_loss:"), settings)
};

fn step(line: &str, loss: &str) -> Option<Line> {
    let mut rest = Rest::after(line, "step:")?;
    let parsed = rest.step_of_total()?;
    Some(Line { loss: Some(rest.expect(loss)?.loss()?), ..parsed })
}

/// The first number that the script assigns to a name, with its place.
fn constant(reader: &Reader, name: &str) -> Option<(usize, u64)> {
    let found = reader.matches(&format!(r"(?mR)^ *{name} *(?:: *int *)?= *([\d_* ]+)(?:#.*)?$"));
    found.first().and_then(|found| Some((place(found), product(&found[1])?)))
}

fn state_constant(reader: &mut Reader, key: Key, name: &str) -> Option<()> {
    let (at, value) = constant(reader, name)?;
    reader.set(at, key, Some(value));
    Some(())
}

fn settings(reader: &mut Reader) -> Trainer {
    // What a console shows has no script, and so tells nothing.
    if reader.text.contains("def _load_data_shard") && read_script(reader).is_none() {
        reader.obstruct(0, "the log's script has a loader or a schedule that is not replayed");
    }
    reader.state(WORLD_SIZE, r"with world_size[ =](\d+)");
    state_totals(reader, r"Training DataLoader: total number of tokens: (\d+) across (\d+) files");
    Trainer::ModdedNanogpt
}

fn read_script(reader: &mut Reader) -> Option<()> {
    let text = reader.text;
    let marks = [
        (PACKED, "cur + max_seq_len,"),
        (ALIGNED, "def find_batch_starts"),
        (PLAIN, "if pos + batch_size + 1 >= len(tokens)"),
        (PLAIN, "def next_batch(self, batch_size)"),
        (LATE_2024, "self.current_position + batch_size + 1 >= len(self.tokens)"),
        (EARLY_2024, "self.current_position + batch_size >= len(self.tokens)"),
        (EARLY_2024, "self.current_position + (B * T * self.num_processes + 1) > len(self.tokens)"),
    ];
    let (version, at) = marks.into_iter().find_map(|(version, mark)| Some((version, text.find(mark)?)))?;
    reader.set(at, VERSION, Some(version));
    match version {
        PACKED => {
            let (at, schedule) = staged(reader).or_else(|| listed(reader)).or_else(|| fixed(reader))?;
            reader.set(at, SCHEDULE, Some(schedule));
        }
        // With accumulation, these read a whole step at once, and in another way.
        ALIGNED | PLAIN if text.contains("grad_accum") => return None,
        ALIGNED | PLAIN if !reader.matches(r"world_size \* args\.(train_)?seq_len").is_empty() => {
            state_constant(reader, SEQ_LEN, "(?:train_)?seq_len")?;
        }
        PLAIN => {
            state_constant(reader, BATCH_TOKENS, "batch_size")?;
            reader.state(SEQ_LEN, r"def distributed_data_generator\(.*seq_len=(\d+)");
            state_constant(reader, SEQ_LEN, "(?:seq_len|max_device_batch_size)");
        }
        EARLY_2024 | LATE_2024 => {
            state_constant(reader, SEQ_LEN, "sequence_length")?;
            state_constant(reader, GLOBAL_BATCH, "batch_size")?;
            state_constant(reader, MICRO_BATCH, "device_batch_size");
            for found in reader.matches(r"(?m)^x, y = train_loader.next_batch\(\)(?s:.*?)^(train_loader.reset\(\))") {
                reader.set(place(&found), REPEAT_FIRST, Some(true));
            }
        }
        _ => return None,
    }
    Some(())
}

/// The steps of the schedule proper, and those with its extension.
fn lengths(reader: &Reader) -> Option<(u64, u64)> {
    let scheduled = constant(reader, "num_scheduled_iterations")?.1;
    Some((scheduled, scheduled.checked_add(constant(reader, "num_extension_iterations")?.1)?))
}

/// From a list of `TrainingStage`s, of which all but the last have a duration.
fn staged(reader: &Reader) -> Option<(usize, Schedule)> {
    let list = reader.matches(r"(?ms)^TRAINING_STAGES = \[(.*?)^\]").into_iter().next()?;
    let (scheduled, total) = lengths(reader)?;
    let mut elapsed = 0.0;
    let stage = |text: &str| {
        let field = |name: &str| text.split_once(name).and_then(|(_, rest)| rest.split([',', ')']).next());
        let last_step = match field("duration=") {
            Some(duration) => {
                let (share, of) = duration.split_once('/').unwrap_or((duration, "1"));
                elapsed += share.trim().parse::<f64>().ok()? / of.trim().parse::<f64>().ok()?;
                (elapsed * scheduled as f64).round_ties_even() as u64
            }
            None => total,
        };
        let max_document =
            field("train_max_seq_len=").map_or_else(|| Some(constant(reader, "train_max_seq_len")?.1), product)?;
        Some(Stage { last_step, step_tokens: product(field("batch_size=")?)?, max_document })
    };
    Some((place(&list), Schedule(list[1].split("TrainingStage(").skip(1).map(stage).collect::<Option<_>>()?)))
}

/// From batch sizes that share the steps evenly.
fn listed(reader: &Reader) -> Option<(usize, Schedule)> {
    let list = reader.matches(r"train_bs_schedule: tuple = \(([^)]*)\)").into_iter().next()?;
    reader.text.find("int(len(args.train_bs_schedule) * x)")?;
    let sizes = list[1].split(',').filter(|size| !size.trim().is_empty()).map(product).collect::<Option<Vec<_>>>()?;
    let ((scheduled, total), max_document) = (lengths(reader)?, constant(reader, "train_max_seq_len")?.1);
    let index_at = |step: u64| (sizes.len() as f64 * (step as f64 / scheduled as f64)) as u64;
    let stage = |(&step_tokens, index): (&u64, u64)| {
        // The script's own rounding decides, so look around the exact bound.
        let near = (scheduled.saturating_mul(index + 1) / sizes.len() as u64).saturating_sub(1);
        Stage {
            last_step: (near..scheduled).find(|&step| index_at(step) > index).unwrap_or(scheduled),
            step_tokens,
            max_document,
        }
    };
    let extension = Stage { last_step: total, step_tokens: constant(reader, "train_bs_extension")?.1, max_document };
    Some((place(&list), Schedule(sizes.iter().zip(0..).map(stage).chain([extension]).collect())))
}

fn fixed(reader: &Reader) -> Option<(usize, Schedule)> {
    let ((at, step_tokens), max_document) =
        (constant(reader, "train_batch_size")?, constant(reader, "train_max_seq_len")?.1);
    let last_step = reader.matches(r"(?m)^step:\d+/(\d+)").first()?[1].parse().ok()?;
    Some((at, Schedule(vec![Stage { last_step, step_tokens, max_document }])))
}
