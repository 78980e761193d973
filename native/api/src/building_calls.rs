//! The calls that make a set out of others, or add to one.

use base::{failure::Result, task::Task};
use building::{MixOptions, MixPreview, MixReport, UnfinishedMix};
use write::{
    convert::{self, ConvertOptions, ConvertReport},
    tokenize::TokenizeOptions,
};

use crate::{
    Engine,
    calls::{OutFolder, Paths},
};

pub fn convert(engine: &Engine, options: ConvertOptions, task: &Task) -> Result<ConvertReport> {
    let (dataset, load) = (&engine.opened(options.dataset)?.dataset, &|source: &str| engine.tokenizer(source));
    match &options.retokenize {
        Some(source) => building::retokenize(dataset, &options, &*load(source)?, load, task),
        None => convert::convert(dataset, &options, None, load, task),
    }
}

pub fn mix_preview(engine: &Engine, options: MixOptions, task: &Task) -> Result<MixPreview> {
    building::preview(&options, &|source| engine.tokenizer(source), task)
}

pub fn mix_plan(engine: &Engine, options: MixOptions, task: &Task) -> Result<MixReport> {
    building::dry_run(&options, &|source| engine.tokenizer(source), task)
}

pub fn mix(engine: &Engine, options: MixOptions, task: &Task) -> Result<MixReport> {
    building::mix(&options, &|source| engine.tokenizer(source), task)
}

pub fn unfinished_mix(_: &Engine, paths: Paths, _: &Task) -> Result<Option<UnfinishedMix>> {
    paths.first_folder().map_or(Ok(None), |folder| building::unfinished(&folder))
}

pub fn append_options(_: &Engine, OutFolder { out }: OutFolder, _: &Task) -> Result<TokenizeOptions> {
    write::tokenize::append_options(&out)
}
