//! The engine's interface: calls by name, JSON in and out, and the state that outlives a call. It knows no host language.

mod building_calls;
mod calls;
mod documents;
mod identify;
mod kept;
mod listing;
mod open_dataset;
mod text;
mod training_calls;
pub mod typescript;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use serde::Serialize;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
};
use scan::ScanCache;
use storage::SourceFile;
use tokenizer::{Tokenizer, text_file::TextFile};

use crate::open_dataset::OpenDataset;

pub use identify::{DropKind, identify};

/// A form previews with the same tokenizer on every keystroke, and a comparison needs two.
const MAX_CACHED_TOKENIZERS: usize = 4;

/// With the name that loaded it, and its files as they were then.
type CachedTokenizer = (String, Vec<SourceFile>, Arc<Tokenizer>);

pub struct Engine {
    resources: PathBuf,
    cache: ScanCache,
    /// The most recently used last.
    tokenizers: Mutex<Vec<CachedTokenizer>>,
    datasets: Mutex<HashMap<u32, Arc<OpenDataset>>>,
    texts: Mutex<HashMap<u32, Arc<TextFile>>>,
    last_dataset_id: AtomicU32,
}

/// The JSON of an `Outcome` that is a failure.
pub fn failed(failure: &Failure) -> String {
    serde_json::json!({ "ok": false, "failure": failure }).to_string()
}

fn succeeded(value: &impl Serialize) -> Result<String> {
    Ok(format!(r#"{{"ok":true,"value":{}}}"#, serde_json::to_string(value).map_err(Failure::internal)?))
}

impl Engine {
    pub fn new(resources: PathBuf, cache: PathBuf) -> Self {
        Self {
            resources,
            cache: ScanCache::new(cache),
            tokenizers: Mutex::default(),
            datasets: Mutex::default(),
            texts: Mutex::default(),
            last_dataset_id: AtomicU32::new(0),
        }
    }

    /// Runs a call to its end on this thread, and returns the JSON of its `Outcome`.
    pub fn call(&self, method: &str, params: &str, task: &Task) -> String {
        calls::dispatch(self, method, params, task).unwrap_or_else(|failure| failed(&failure))
    }

    fn tokenizer(&self, source: &str) -> Result<Arc<Tokenizer>> {
        let file = tokenizer::locate(source, &self.resources)?.identity()?;
        let take_kept = || {
            let mut kept = self.tokenizers.lock().unwrap();
            let index = kept.iter().position(|(name, seen, _)| name == source && *seen == file)?;
            Some(kept.remove(index).2)
        };
        let tokenizer = take_kept().map_or_else(|| Tokenizer::load(source, &self.resources).map(Arc::new), Ok)?;
        let mut kept = self.tokenizers.lock().unwrap();
        if kept.len() >= MAX_CACHED_TOKENIZERS {
            kept.remove(0);
        }
        kept.push((source.into(), file, tokenizer.clone()));
        Ok(tokenizer)
    }

    fn keep(&self, dataset: Arc<OpenDataset>) -> u32 {
        let id = self.last_dataset_id.fetch_add(1, Relaxed) + 1;
        self.datasets.lock().unwrap().insert(id, dataset);
        id
    }

    fn opened(&self, id: u32) -> Result<Arc<OpenDataset>> {
        let dataset = self.datasets.lock().unwrap().get(&id).cloned();
        dataset.ok_or_else(|| Failure::new(FailureCode::NotOpen, "The dataset is no longer open.", "Open it again."))
    }
}
