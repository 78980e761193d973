//! The table of calls. One line gives a call its dispatch and its TypeScript type.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    Engine,
    identify::{self, DropKind},
    typescript::Declarations,
};
use crate::{
    checks::{self, Validation},
    dataset::{Dataset, DatasetInfo, OpenOptions, documents::DocumentPlace},
    failure::{Failure, FailureCode, Result},
    memory::residency::{self, FilePages},
    pack::{self, Preview, TokenizeOptions, TokenizeReport},
    scan::{self, Stats},
    task::Task,
    tokenizer::pieces::TokenWindow,
};

macro_rules! calls {
    ($($(#[doc = $doc:literal])* $method:ident($params:ty) -> $result:ty;)+) => {
        pub fn dispatch(engine: &Engine, method: &str, params: &str, task: &Task) -> Result<String> {
            let malformed = |cause: String| {
                Failure::new(FailureCode::BadOption, format!("Cannot {method}: {cause}."), "Check the values given.")
            };
            match method {
                $(stringify!($method) => {
                    let params: $params = serde_json::from_str(params).map_err(|error| malformed(error.to_string()))?;
                    let result: $result = $method(engine, params, task)?;
                    super::succeeded(&result)
                })+
                _ => Err(malformed("there is no such call".into())),
            }
        }

        pub fn declare(declarations: &mut Declarations) {
            $(declarations.call::<$params, $result>(stringify!($method), concat!($($doc),*));)+
        }
    };
}

calls! {
    identify(Paths) -> DropKind;
    preview(TokenizeOptions) -> Preview;
    tokenize(TokenizeOptions) -> TokenizeReport;
    open(OpenOptions) -> DatasetInfo;
    close(DatasetRef) -> ();
    /// At most 65,536 tokens; cut short at the end of the stream.
    read(ReadOptions) -> TokenWindow;
    document(DocumentOptions) -> DocumentPlace;
    stats(StatsOptions) -> Stats;
    validate(DatasetRef) -> Validation;
    pages(DatasetRef) -> Residency;
}

#[derive(Deserialize, TS)]
struct Paths {
    paths: Vec<PathBuf>,
}

fn identify(_: &Engine, Paths { paths }: Paths, _: &Task) -> Result<DropKind> {
    identify::identify(&paths)
}

fn preview(engine: &Engine, options: TokenizeOptions, task: &Task) -> Result<Preview> {
    pack::preview(&options, engine.tokenizer(&options.tokenizer).as_deref().map_err(Failure::clone), task)
}

fn tokenize(engine: &Engine, options: TokenizeOptions, task: &Task) -> Result<TokenizeReport> {
    pack::tokenize(&options, &*engine.tokenizer(&options.tokenizer)?, task)
}

fn open(engine: &Engine, options: OpenOptions, _: &Task) -> Result<DatasetInfo> {
    let dataset = Arc::new(Dataset::open(&options, &|source| engine.tokenizer(source))?);
    Ok(dataset.info(engine.keep(dataset.clone())))
}

#[derive(Deserialize, TS)]
struct DatasetRef {
    dataset: u32,
}

fn close(engine: &Engine, DatasetRef { dataset }: DatasetRef, _: &Task) -> Result<()> {
    engine.datasets.lock().unwrap().remove(&dataset);
    Ok(())
}

#[derive(Deserialize, TS)]
struct ReadOptions {
    dataset: u32,
    at: u64,
    count: u64,
}

fn read(engine: &Engine, ReadOptions { dataset, at, count }: ReadOptions, _: &Task) -> Result<TokenWindow> {
    engine.dataset(dataset)?.window(at, count)
}

#[derive(Deserialize, TS)]
struct DocumentOptions {
    dataset: u32,
    document: u64,
}

fn document(engine: &Engine, options: DocumentOptions, task: &Task) -> Result<DocumentPlace> {
    engine.dataset(options.dataset)?.document(options.document, task)
}

#[derive(Deserialize, TS)]
struct StatsOptions {
    dataset: u32,
    top: usize,
}

fn stats(engine: &Engine, StatsOptions { dataset, top }: StatsOptions, task: &Task) -> Result<Stats> {
    let dataset = engine.dataset(dataset)?;
    Ok(scan::scan(&dataset, &[], task)?.stats(&dataset, top))
}

fn validate(engine: &Engine, DatasetRef { dataset }: DatasetRef, task: &Task) -> Result<Validation> {
    checks::validate(&*engine.dataset(dataset)?, task)
}

#[derive(Serialize, TS)]
struct Residency {
    files: Vec<FilePages>,
}

fn pages(engine: &Engine, DatasetRef { dataset }: DatasetRef, task: &Task) -> Result<Residency> {
    let dataset = engine.dataset(dataset)?;
    let files = dataset.shards.iter().map(|shard| {
        task.proceed()?;
        Ok(match &shard.source {
            Some(source) => residency::measure(source, shard.file.clone()),
            None => FilePages::unknown(shard.file.clone(), "The file cannot be opened.".into()),
        })
    });
    Ok(Residency { files: files.collect::<Result<_>>()? })
}
