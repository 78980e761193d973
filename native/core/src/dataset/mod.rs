//! A set of shards as one stream of tokens. Opening reads headers only, and damage is a finding, not a failure.

pub mod agreement;
mod bounds;
mod containers;
mod discover;
pub mod documents;
mod headerless;
mod info;
mod name;
pub mod reading;
mod shard;

use std::{
    ops::Range,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
};

use serde::Deserialize;
use ts_rs::TS;

pub use bounds::{Begun, Bounds};
pub use containers::is_container_shard;
pub use discover::{Folder, is_shard_file, is_tensor_file};
pub use info::DatasetInfo;
pub use name::{ShardName, Split};
pub use shard::{Shard, Tokens};

use self::reading::Interpretation;
use crate::{
    checks::Finding,
    container::listing::Listings,
    failure::{Failure, FailureCode, Result},
    formats::{Layout, ReadAs},
    memory::{Loader, LoaderSettings},
    parallel,
    scan::{Scan, ScanCache},
    tokenizer::{
        Tokenizer,
        pieces::{CONTEXT, TokenWindow},
    },
    wording::{counted, exact},
};

/// Replies are screen-sized.
pub const LONGEST_WINDOW: u64 = 1 << 16;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpenOptions {
    pub paths: Vec<PathBuf>,
    pub tokenizer: Option<String>,
    pub separator: Option<String>,
    pub threads: Option<usize>,
    /// Whether statistics may come from, and go to, the cache folder.
    pub cache: bool,
    #[ts(optional)]
    pub read_as: Option<ReadAs>,
    /// What is left out has its default.
    #[ts(optional, type = "Partial<LoaderSettings>")]
    pub loader: Option<LoaderSettings>,
    /// Leaves the page cache as it was: headers are read round it, and no tokenizer or separator is worked out.
    #[ts(optional)]
    pub traceless: Option<bool>,
}

/// Gives the tokenizer for a built-in name or a path.
pub type LoadTokenizer<'a> = &'a dyn Fn(&str) -> Result<Arc<Tokenizer>>;

#[derive(Default)]
pub struct Dataset {
    pub paths: Vec<PathBuf>,
    /// Validation shards, then the others, each by number.
    pub shards: Vec<Shard>,
    pub folders: Vec<Folder>,
    pub listings: Listings,
    pub tokens: u64,
    /// Whether every shard has an index of its documents. Otherwise separators mark them, in all shards alike.
    pub indexed: bool,
    pub threads: usize,
    pub loader: Arc<Loader>,
    pub interpretation: Interpretation,
    /// What reading the headers showed.
    pub damage: Vec<Finding>,
    pub cache: Option<ScanCache>,
    /// Filled from the cache when first asked for, since validation has no use for it.
    scanned: OnceLock<Mutex<Option<Arc<Scan>>>>,
}

impl Dataset {
    pub fn open(options: &OpenOptions, load: LoadTokenizer) -> Result<Self> {
        let mut dataset = discover::discover(&options.paths, options)?;
        dataset.threads = parallel::thread_count(options.threads);
        if options.traceless != Some(true) {
            dataset.interpretation = reading::interpret(&dataset, options, load)?;
        }
        Ok(dataset)
    }

    pub fn tokenizer(&self) -> Option<&Tokenizer> {
        self.interpretation.tokenizer.as_deref()
    }

    pub fn separator(&self) -> Option<u32> {
        self.interpretation.separator
    }

    /// The most that is known of the data: a cached scan, a finished one, or one under way.
    pub fn latest_scan(&self) -> Option<Arc<Scan>> {
        let from_cache = || Mutex::new(self.cache.as_ref().and_then(|cache| cache.load(self)).map(Arc::new));
        self.scanned.get_or_init(from_cache).lock().unwrap().clone()
    }

    /// A partial scan never takes the place of a whole one.
    pub fn remember(&self, scan: Arc<Scan>) {
        if scan.complete || self.latest_scan().is_none_or(|known| !known.complete) {
            *self.scanned.get_or_init(Mutex::default).lock().unwrap() = Some(scan);
        }
    }

    pub fn expect_position(&self, at: u64) -> Result<()> {
        if at >= self.tokens {
            let message = format!("There is no token {}: the data holds {}.", exact(at), counted(self.tokens, "token"));
            return Err(Failure::new(FailureCode::OutOfRange, message, "Positions count from 0."));
        }
        Ok(())
    }

    /// The layout of the first shard of the commonest kind.
    pub fn usual_layout(&self) -> Option<Layout> {
        let mut kinds: Vec<(Layout, usize)> = Vec::new();
        for layout in self.shards.iter().filter_map(|shard| shard.layout) {
            match kinds.iter_mut().find(|(kind, _)| (kind.format, kind.dtype) == (layout.format, layout.dtype)) {
                Some((_, count)) => *count += 1,
                None => kinds.push((layout, 1)),
            }
        }
        kinds.into_iter().rev().max_by_key(|&(_, count)| count).map(|(layout, _)| layout)
    }

    /// The index of the shard that holds a position of the stream.
    pub fn shard_at(&self, position: u64) -> usize {
        self.shards.partition_point(|shard| shard.end() <= position)
    }

    /// The parts of a range of the stream: each shard, with the range inside it.
    pub fn parts(&self, range: Range<u64>) -> impl Iterator<Item = (&Shard, Range<u64>)> {
        let overlapping =
            self.shards[self.shard_at(range.start)..].iter().take_while(move |shard| shard.start < range.end);
        overlapping
            .map(move |shard| {
                (shard, range.start.saturating_sub(shard.start)..range.end.min(shard.end()) - shard.start)
            })
            .filter(|(_, inside)| !inside.is_empty())
    }

    /// Copies out a short range, which may reach past the end of the stream.
    pub fn ids(&self, range: Range<u64>) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        for (shard, inside) in self.parts(range) {
            shard.tensor()?.ids(inside, [0, 0])?.tokens().append_to(&mut ids);
        }
        Ok(ids)
    }

    /// As [`Self::ids`], but empty where a frame is damaged or too large to cache: that must not stop it opening.
    fn sample(&self, range: Range<u64>) -> Result<Vec<u32>> {
        match self.ids(range) {
            Err(failure) if matches!(failure.code, FailureCode::CorruptFrame | FailureCode::OverLimit) => Ok(vec![]),
            ids => ids,
        }
    }

    pub fn shard(&self, index: usize) -> Result<&Shard> {
        let missing =
            || Failure::new(FailureCode::OutOfRange, format!("There is no shard {index}."), "Shards count from 0.");
        self.shards.get(index).ok_or_else(missing)
    }

    pub fn window(&self, at: u64, count: u64) -> Result<TokenWindow> {
        if at != self.tokens {
            self.expect_position(at)?;
        }
        let end = (at + count.min(LONGEST_WINDOW)).min(self.tokens);
        let starts = self.unmarked_starts(at..end)?;
        let Some(tokenizer) = self.tokenizer() else {
            return Ok(TokenWindow { at, ids: self.ids(at..end)?, pieces: vec![], starts });
        };
        let from = at.saturating_sub(CONTEXT as u64);
        let ids = self.ids(from..end + CONTEXT as u64)?;
        let shown = (at - from) as usize..(end - from) as usize;
        Ok(TokenWindow { starts, ..TokenWindow::decode(&tokenizer.vocabulary, self.separator(), &ids, shown, at) })
    }
}
