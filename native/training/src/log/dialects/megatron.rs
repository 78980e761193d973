//! The logs of Megatron-LM and GPT-NeoX. Both list every argument at each start, as `name ....... value`.

use std::collections::HashMap;

use loaders::{
    Trainer,
    settings::*,
    trainers::megatron::{SURPLUS, TRAIN_SAMPLES},
};

use super::{Dialect, Line, Rest};
use crate::log::statements::{Reader, place, quoted};

pub const MEGATRON: Dialect = Dialect {
    spans_steps: true,
    ..Dialect::console(
        |line| iteration(line).filter(|it| it.consumed.is_some() || !line.contains("lm_loss")),
        megatron_settings,
    )
};

pub const NEOX: Dialect = Dialect {
    spans_steps: true,
    ..Dialect::console(
        |line| iteration(line).filter(|it| it.consumed.is_none() && line.contains("lm_loss")),
        neox_settings,
    )
};

fn iteration(line: &str) -> Option<Line> {
    let mut rest = Rest::after(line, "iteration ")?;
    let parsed = rest.step_of_total()?;
    let (mut samples, mut batch, mut loss, mut has_nan) = (None, None, None, false);
    // A field without its closing bar has been cut short.
    for (name, value) in rest.expect("|")?.0.rsplit_once('|')?.0.split('|').filter_map(|field| field.split_once(':')) {
        match name.trim_start() {
            "consumed samples" => samples = Rest(value).count(),
            "global batch size" => batch = Rest(value).count(),
            "lm loss" | "lm_loss" => loss = Rest(value).loss(),
            "number of nan iterations" => has_nan = Rest(value).count() > Some(0),
            _ => {}
        }
    }
    // The loss is left out where it is NaN.
    Some(Line { loss: loss.or(has_nan.then_some(f32::NAN)), consumed: samples.zip(batch), ..parsed })
}

/// One start's arguments, each with its place. `None` stands for Python's.
type Arguments<'a> = HashMap<&'a str, (usize, Option<&'a str>)>;

fn starts<'a>(reader: &Reader<'a>) -> Vec<Arguments<'a>> {
    let mut starts = vec![Arguments::new()];
    for found in reader.matches(r"(?mR)([a-z_0-9]+) \.{2,} (.*?)(?:\.*(?:default|updated))? *$") {
        let [name, value] = found.extract().1;
        if starts.last().is_some_and(|arguments| arguments.contains_key(name)) {
            starts.push(Arguments::new());
        }
        starts.last_mut().map(|it| it.insert(name, (place(&found), Some(value).filter(|&value| value != "None"))));
    }
    starts
}

fn state_all(reader: &mut Reader, arguments: &Arguments, names: &[(&str, Key)]) {
    for &(name, key) in names {
        arguments.get(name).into_iter().for_each(|&(at, value)| reader.set(at, key, value));
    }
}

/// Each is an argument, the value that is replayed besides `None`, and what any other means.
fn obstruct_unless(reader: &mut Reader, arguments: &Arguments, usual: &[(&str, &str, &str)]) {
    for &(name, usual, meaning) in usual {
        if let Some((_, Some(value))) = arguments.get(name).filter(|(_, value)| *value != Some(usual)) {
            reader.obstruct(0, format!("the run has {name} {value:.60}, and {meaning}"));
        }
    }
}

fn set_argument<'a>(arguments: &Arguments<'a>, name: &str) -> Option<(usize, &'a str)> {
    arguments.get(name).and_then(|&(at, value)| Some((at, value?)))
}

/// Each start prints a count for every file that it opens, before its first step.
fn state_sequences(reader: &mut Reader, pattern: &str) {
    let (text, found) = (reader.text, reader.matches(pattern));
    for start in found.chunk_by(|a, b| !text[place(a)..place(b)].contains(" iteration ")) {
        let counts = Vec::from_iter(start.iter().map(|count| &count[1]));
        reader.set(place(&start[0]), SEQUENCE_COUNTS, Some(counts.join(",")));
    }
}

pub fn megatron_settings(reader: &mut Reader) -> Trainer {
    const NOT_REPLAYED: &str = "that is not replayed";
    state_sequences(reader, r"> total number of sequences: (\d+)");
    for arguments in starts(reader) {
        let names = [
            ("micro_batch_size", MICRO_BATCH),
            ("global_batch_size", GLOBAL_BATCH),
            ("data_parallel_size", WORLD_SIZE),
            ("seq_length", SEQ_LEN),
            ("seed", SEED),
            ("train_iters", TRAIN_ITERS),
            ("train_samples", TRAIN_SAMPLES),
            ("split", DATA_SPLIT),
            ("data_cache_path", DATA_CACHE),
            ("mid_level_dataset_surplus", SURPLUS),
        ];
        state_all(reader, &arguments, &names);
        let usual = [
            ("dataloader_type", "single", "only the single sampler is replayed"),
            ("phase_transition_iterations", "[]", NOT_REPLAYED),
            ("mock_data", "False", "so it read no files"),
            ("fim_data", "False", NOT_REPLAYED),
            ("sft", "False", NOT_REPLAYED),
            ("data_args_path", "", "the log does not show the blend in that file"),
            ("per_split_data_args_path", "", "the log does not show the blend in that file"),
        ];
        obstruct_unless(reader, &arguments, &usual);
        let of_train = set_argument(&arguments, "train_data_path");
        let Some((at, list)) = set_argument(&arguments, "data_path").or(of_train) else { continue };
        let words = quoted(list);
        let is_weighted =
            words.len().is_multiple_of(2) && words.iter().step_by(2).all(|word| word.parse::<f64>().is_ok());
        let column = |first: usize| words.iter().skip(first).step_by(2).copied().collect::<Vec<_>>().join(",");
        reader.set(at, FILES, Some(if is_weighted { column(1) } else { words.join(",") }));
        // A lone train path is no blend, whatever its weight.
        reader.set(at, WEIGHTS, (is_weighted && (of_train.is_none() || words.len() > 2)).then(|| column(0)));
        if of_train.is_some() {
            reader.set(at, DATA_SPLIT, Some("100,0,0"));
        }
    }
    Trainer::Megatron
}

fn neox_settings(reader: &mut Reader) -> Trainer {
    state_sequences(reader, r"no\. of documents:(\d+)");
    for arguments in starts(reader) {
        let names = [
            ("train_micro_batch_size_per_gpu", MICRO_BATCH),
            ("train_batch_size", GLOBAL_BATCH),
            ("gradient_accumulation_steps", GRAD_ACCUM),
            ("seq_length", SEQ_LEN),
            ("seed", SEED),
        ];
        state_all(reader, &arguments, &names);
        let usual = [
            ("pack_impl", "packed", "only packed samples are replayed"),
            ("weight_by_num_documents", "False", "those weights are not replayed"),
            ("train_epochs", "", "only a run of train_iters is replayed"),
        ];
        obstruct_unless(reader, &arguments, &usual);
        if let Some((at, list)) = set_argument(&arguments, "train_data_paths") {
            let files = quoted(list);
            let weights = set_argument(&arguments, "train_data_weights");
            let weights = weights.map(|(at, list)| (at, list.trim_matches(['[', ']']).replace(' ', "")));
            let (weights_at, weights) = weights.unwrap_or((at, vec!["1"; files.len()].join(",")));
            reader.set(at, FILES, Some(files.join(",")));
            reader.set(weights_at, WEIGHTS, Some(weights));
        } else {
            state_all(reader, &arguments, &[("data_path", FILES), ("split", DATA_SPLIT)]);
        }
    }
    Trainer::GptNeox
}
