//! A set of shards as one stream of tokens. Opening reads headers only, and damage is a finding, not a failure. An open
//! dataset never changes, and knows of no scan, check or job.

pub mod agreement;
mod boundary;
mod containers;
mod discover;
mod disk_state;
pub mod documents;
mod findings;
mod headerless;
mod info;
mod interpretation;
mod labels;
mod marks;
pub mod masks;
mod name;
mod recognition;
mod shard;
mod source;

use std::{
    ops::Range,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    MAX_REPLY_ITEMS,
    failure::{Failure, FailureCode, Result},
    model::{Code, Finding, Place, Report, Tokens},
    parallel,
    task::Task,
    wording::{counted, exact},
};
use formats::{Layout, ReadAs, container::listing::Listings};
use manifest::Manifest;
use storage::{Loader, LoaderSettings, ReadMode};
use tokenizer::{
    Tokenizer,
    pieces::{CONTEXT, PieceKind, TokenWindow},
};

use crate::{interpretation::Interpretation, masks::Masked, recognition::Recognition};

pub use boundary::{BoundaryPattern, Edge};
pub use containers::is_container_shard;
pub use discover::{Folder, is_shard_file, is_tensor_file};
pub use disk_state::DiskState;
pub use findings::changed_sidecar;
pub use headerless::{holds_bare_ids, is_bare_data};
pub use info::DatasetInfo;
pub use interpretation::tokenizer::recorded_in;
pub use labels::Mislabelling;
pub use name::ShardName;
pub use recognition::{MAX_PLAUSIBLE_IDS, TokenizerCandidate};
pub use shard::Shard;
pub use source::{DocumentSource, SourceFinder};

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
    /// Leaves the page cache as it was: headers are read with direct I/O, and no tokenizer or separator is worked out.
    #[serde(rename = "traceless")]
    #[ts(optional)]
    pub bypass_page_cache: Option<bool>,
}

impl OpenOptions {
    fn read_mode(&self) -> ReadMode {
        if self.bypass_page_cache == Some(true) { ReadMode::BypassPageCache } else { ReadMode::Scattered }
    }
}

/// What opens a dataset again as it was read. Journals store it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpenedAs {
    pub paths: Vec<PathBuf>,
    pub tokenizer: Option<String>,
    pub separator: Option<String>,
    pub read_as: ReadAs,
}

/// Loads a tokenizer by built-in name or by path.
pub type LoadTokenizer<'a> = &'a dyn Fn(&str) -> Result<Arc<Tokenizer>>;

#[derive(Default)]
pub struct Dataset {
    pub opened_as: OpenedAs,
    /// Validation shards, then the others, each by number.
    pub shards: Vec<Shard>,
    pub folders: Vec<Folder>,
    pub listings: Listings,
    pub tokens: u64,
    /// Whether every shard has a document index. If not, separators mark the documents in all shards.
    pub indexed: bool,
    pub threads: usize,
    pub loader: Arc<Loader>,
    pub interpretation: Interpretation,
    /// The findings from names, headers and manifests, made while opening.
    pub header_report: Report,
    boundary_pattern: Option<BoundaryPattern>,
    recognition: OnceLock<Recognition>,
}

impl Dataset {
    pub fn open(options: &OpenOptions, load: LoadTokenizer, task: &Task) -> Result<Self> {
        let mut dataset = discover::discover(&options.paths, options, task)?;
        dataset.threads = parallel::thread_count(options.threads);
        dataset.header_report = findings::check_set(&dataset);
        if options.read_mode() != ReadMode::BypassPageCache {
            let load = |source: &str| task.check_cancelled().and_then(|()| load(source));
            dataset.interpretation = interpretation::interpret(&dataset, options, &load)?;
            if options.tokenizer.is_some() {
                dataset.opened_as.tokenizer = dataset.tokenizer().map(|tokenizer| tokenizer.source.clone());
            }
            dataset.boundary_pattern = dataset.find_boundary_pattern()?;
            findings::mixed_tokenizers(&mut dataset, &load);
        }
        // Opening treats most failures, even a cancelled read, as damage or as a tokenizer that does not fit. So check
        // for cancellation again.
        task.check_cancelled().map(|()| dataset)
    }

    /// Most severe first.
    pub fn header_findings(&self) -> Vec<Finding> {
        self.listed(&self.header_report, &[Code::OF_FILES, Code::OF_SETS].concat())
    }

    /// [`Report::listed`], with each finding's position.
    pub fn listed(&self, report: &Report, codes: &[Code]) -> Vec<Finding> {
        let position = |it: &Finding| Some(self.shards[it.shard?].start + it.token_offset?);
        report.listed(codes).into_iter().map(|finding| Finding { position: position(&finding), ..finding }).collect()
    }

    /// The value that the files hold for an id, which is negative if their type is signed and its top bit is set.
    pub fn value_of(&self, id: u32) -> i64 {
        let is_negative =
            (id as i32) < 0 && self.shards.iter().any(|it| it.layout.is_some_and(|it| it.dtype.is_signed_integer()));
        if is_negative { (id as i32).into() } else { id.into() }
    }

    /// The file and the offset of a position in the stream.
    pub fn place(&self, at: u64) -> Place {
        let index = self.shard_at(at);
        let shard = &self.shards[index];
        Place { file: shard.file.clone(), shard: index, token_offset: at - shard.start, position: at }
    }

    /// That of its folder, if it has only one.
    pub fn manifest(&self) -> Option<&Manifest> {
        if let [folder] = &self.folders[..] { folder.manifest() } else { None }
    }

    pub fn tokenizer(&self) -> Option<&Tokenizer> {
        self.interpretation.tokenizer.as_deref()
    }

    pub fn separator(&self) -> Option<u32> {
        self.interpretation.separator
    }

    pub fn ensure_position(&self, at: u64) -> Result<()> {
        if at >= self.tokens {
            let message = format!("There is no token {}: the data holds {}.", exact(at), counted(self.tokens, "token"));
            return Err(Failure::new(FailureCode::OutOfRange, message, "Positions count from 0."));
        }
        Ok(())
    }

    /// The layout of the first shard that has the most common format and element type.
    pub fn main_layout(&self) -> Option<Layout> {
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

    /// Splits a range of the stream by shard. Each range is relative to its shard.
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

    /// Like [`Self::ids`], but empty if a frame is damaged or too large to cache, so that the dataset still opens.
    fn sample(&self, range: Range<u64>) -> Result<Vec<u32>> {
        match self.ids(range) {
            Err(failure) if matches!(failure.code, FailureCode::CorruptFrame | FailureCode::OverLimit) => Ok(vec![]),
            ids => ids,
        }
    }

    fn samples(&self, count: u64, tokens: u64) -> Result<Vec<Vec<u32>>> {
        self.samples_in(0..self.tokens, count, tokens)
    }

    /// Up to `count` evenly spaced samples that do not overlap.
    fn samples_in(&self, range: Range<u64>, count: u64, tokens: u64) -> Result<Vec<Vec<u32>>> {
        let starts = range.clone().step_by(((range.end - range.start) / count).max(tokens) as usize);
        starts.take(count as usize).map(|at| self.sample(at..range.end.min(at + tokens))).collect()
    }

    /// What the masks say of `ids`, which start at a position. `None` if their shards have no mask.
    fn masked(&self, at: u64, ids: &[u32]) -> Result<Option<Masked>> {
        let mut all = None;
        for (shard, inside) in self.parts(at..at + ids.len() as u64) {
            let Some(masks) = shard.masks()? else { continue };
            let ids = &ids[(shard.start + inside.start - at) as usize..][..(inside.end - inside.start) as usize];
            let (all, own): (&mut Masked, _) =
                (all.get_or_insert_default(), masks.read(shard.start, inside.start, Tokens::Wide(ids))?);
            all.untrained.extend(own.untrained);
            all.padding.extend(own.padding);
        }
        Ok(all)
    }

    pub fn shard(&self, index: usize) -> Result<&Shard> {
        let missing =
            || Failure::new(FailureCode::OutOfRange, format!("There is no shard {index}."), "Shards count from 0.");
        self.shards.get(index).ok_or_else(missing)
    }

    pub fn window(&self, at: u64, count: u64) -> Result<TokenWindow> {
        if at != self.tokens {
            self.ensure_position(at)?;
        }
        let end = (at + count.min(MAX_REPLY_ITEMS)).min(self.tokens);
        let starts = self.unmarked_starts(at..end)?;
        let context = if self.tokenizer().is_some() { CONTEXT as u64 } else { 0 };
        let from = at.saturating_sub(context);
        let ids = self.ids(from..end + context)?;
        let shown = (at - from) as usize..(end - from) as usize;
        let decode =
            |it: &Tokenizer| TokenWindow::decode(&it.vocabulary, self.separator(), &ids, shown.clone(), at).pieces;
        let mut pieces = self.tokenizer().map(decode).unwrap_or_default();
        let values: Vec<_> = ids[shown.clone()].iter().map(|&id| self.value_of(id)).collect();
        for piece in pieces.iter_mut().filter(|piece| piece.kind == PieceKind::Unknown) {
            piece.text = values[(piece.at - at) as usize].to_string();
        }
        // The tokens can still be read when a mask is damaged. Validation reports that.
        let masked = self.masked(at, &ids[shown]).ok().flatten();
        let untrained = masked.map(|masked| masked.untrained.iter().map(|run| (run.start, run.end)).collect());
        Ok(TokenWindow { at, ids: values, pieces, starts, untrained })
    }
}
