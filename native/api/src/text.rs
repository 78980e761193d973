//! The calls that show a text file as tokens, with no shards in between.

use std::{
    path::PathBuf,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::SpecialText,
    task::Task,
};
use tokenizer::{
    TokenizerInfo,
    text_file::{TextFile, TextListing, TextWindow},
};

use crate::Engine;

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpenTextOptions {
    path: PathBuf,
    tokenizer: String,
    special_text: SpecialText,
}

#[derive(Serialize, TS)]
pub struct TextInfo {
    id: u32,
    bytes: u64,
    tokenizer: TokenizerInfo,
}

#[derive(Deserialize, TS)]
pub struct TextRef {
    text: u32,
}

/// `at` and `count` are in bytes.
#[derive(Deserialize, TS)]
pub struct ReadTextOptions {
    text: u32,
    at: usize,
    count: usize,
}

/// `at` and `count` are in bytes.
#[derive(Deserialize, TS)]
pub struct ListTextOptions {
    text: u32,
    at: usize,
    count: usize,
    offsets: bool,
}

fn text(engine: &Engine, id: u32) -> Result<Arc<TextFile>> {
    let text = engine.texts.lock().unwrap().get(&id).cloned();
    text.ok_or_else(|| Failure::new(FailureCode::NotOpen, "The file is no longer open.", "Open it again."))
}

pub fn open_text(engine: &Engine, options: OpenTextOptions, _: &Task) -> Result<TextInfo> {
    let text = TextFile::open(&options.path, engine.tokenizer(&options.tokenizer)?, options.special_text)?;
    let id = engine.last_dataset_id.fetch_add(1, Relaxed) + 1;
    let info = TextInfo { id, bytes: text.source.bytes, tokenizer: text.tokenizer.info() };
    engine.texts.lock().unwrap().insert(id, Arc::new(text));
    Ok(info)
}

pub fn read_text(engine: &Engine, options: ReadTextOptions, task: &Task) -> Result<TextWindow> {
    text(engine, options.text)?.window(options.at, options.count, task)
}

pub fn list_text(engine: &Engine, options: ListTextOptions, task: &Task) -> Result<TextListing> {
    text(engine, options.text)?.list(options.at, options.count, options.offsets, task)
}

pub fn close_text(engine: &Engine, TextRef { text }: TextRef, _: &Task) -> Result<()> {
    engine.texts.lock().unwrap().remove(&text);
    Ok(())
}
