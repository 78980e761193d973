//! A run's settings. They are text until a loader reads them, so that the user, a log and a cache all state them alike.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, Text, text},
};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[ts(rename = "SettingKey")]
pub struct Key {
    pub name: &'static str,
    /// Null for a setting with no flag of its own.
    pub option: Option<Opt>,
    pub about: &'static str,
}

impl Key {
    const fn of(name: &'static str, option: Opt, about: &'static str) -> Self {
        Self { name, option: Some(option), about }
    }

    /// A trainer's own setting, under the name that the trainer has for it.
    pub(crate) const fn own(name: &'static str, about: &'static str) -> Self {
        Self { name, option: None, about }
    }

    pub fn mention(self) -> Text {
        self.option.map_or_else(|| Opt::Set.set_to(format!("{}=VALUE", self.name)), Text::from)
    }
}

pub const VERSION: Key = Key::of("loader", Opt::Loader, "the version of the loader");
pub const MICRO_BATCH: Key = Key::of("micro-batch", Opt::MicroBatch, "the rows of a micro-batch");
pub const SEQ_LEN: Key = Key::of("seq-len", Opt::SeqLen, "the sequence length");
pub const WORLD_SIZE: Key = Key::of("world-size", Opt::WorldSize, "the number of data-parallel processes");
pub const GRAD_ACCUM: Key = Key::of("grad-accum", Opt::GradAccum, "the micro-steps of a step, in each process");
pub const TRAIN_ITERS: Key = Key::of("train-iters", Opt::TrainIters, "the number of steps that the run was set to");
pub const FILES: Key = Key::of("files", Opt::Files, "the names of the train files, in the run's order");
pub const SEED: Key = Key::of("seed", Opt::Seed, "the seed of the data's order");
pub const DATA_SPLIT: Key = Key::of("data-split", Opt::DataSplit, "the shares of train, validation and test");
pub const WEIGHTS: Key = Key::of("weights", Opt::Weights, "the weights of a blend");
pub const DATA_CACHE: Key = Key::of("data-cache", Opt::DataCache, "the folder of the run's index files");
pub const GLOBAL_BATCH: Key = Key::own("global_batch_size", "the rows of a step, over all processes");
pub const BATCH_TOKENS: Key = Key::own("total_batch_size", "the tokens of a step, over all processes");
// Only a log states these three.
pub const FILE_COUNT: Key = Key::own("file_count", "the number of train files");
pub const TOKEN_COUNT: Key = Key::own("token_count", "the train tokens, or their least and greatest number");
pub const SEQUENCE_COUNTS: Key = Key::own("sequence_counts", "the sequences of each file that the run opened");

/// Those of every loader.
pub const COMMON: [Key; 7] = [VERSION, MICRO_BATCH, SEQ_LEN, WORLD_SIZE, GRAD_ACCUM, TRAIN_ITERS, FILES];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "SettingOrigin")]
pub enum Origin {
    Given,
    Log,
    Cache,
    /// From other settings.
    Derived,
    Assumed,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(rename = "RunSetting")]
pub struct Setting {
    pub value: String,
    pub origin: Origin,
    /// The line of the log, or the name of the cache's file.
    pub evidence: Option<String>,
}

/// By the names of their keys.
pub type Settings = BTreeMap<String, Setting>;

pub trait Value: Sized {
    /// Completes "It takes ...".
    const EXPECTED: &str;

    fn parse(text: &str) -> Option<Self>;
}

impl Value for u64 {
    const EXPECTED: &str = "a whole number";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|&value| value < 1 << 53)
    }
}

impl Value for u32 {
    const EXPECTED: &str = "a whole number below 2^32";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Value for f64 {
    const EXPECTED: &str = "a number from 0 up";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|value| (0.0..1e100).contains(value))
    }
}

impl Value for bool {
    const EXPECTED: &str = "true or false";

    fn parse(text: &str) -> Option<Self> {
        text.to_lowercase().parse().ok()
    }
}

impl Value for String {
    const EXPECTED: &str = "text";

    fn parse(text: &str) -> Option<Self> {
        Some(text.into())
    }
}

impl Value for Vec<f64> {
    const EXPECTED: &str = "numbers with commas between them, such as 98,2,0";

    fn parse(text: &str) -> Option<Self> {
        let numbers = text.split([',', '/', ' ']).filter(|number| !number.is_empty()).map(f64::parse);
        numbers.collect::<Option<Self>>().filter(|numbers| numbers.iter().any(|&number| number > 0.0))
    }
}

pub(crate) fn parse<T: Value>(key: Key, Setting { value, .. }: &Setting) -> Result<T> {
    T::parse(value.trim()).ok_or_else(|| {
        let message = format!("\"{value:.60}\" cannot be {}.", key.about);
        Failure::new(FailureCode::BadOption, message, text!("{} takes {}.", key.mention(), T::EXPECTED))
    })
}
