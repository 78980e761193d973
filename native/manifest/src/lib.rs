//! The files that Shardscope keeps beside the shards it writes. This crate only reads them, and must not know about
//! jobs.
//!
//! This module defines `shardscope.json`, a stored format: any field that a release has written must stay readable.

mod lineage;
mod lost_text;
pub mod sources;
pub mod tasks;

use std::{io, path::Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    bom::without_bom,
    model::{Dtype, InputFormat, OnBadRecord, Quoting, SpecialText, SpecialToken, Split, TextSplit},
};
use formats::ShardFormat;
use storage::{SourceFile, access};

pub use lineage::{AppendRecord, CleaningRecord, MixRecord, MixedSource, RetokenizingRecord};
pub use lost_text::LostText;

pub const FILE: &str = "shardscope.json";
/// A copy of any tokenizer that is not built in, so that the folder opens on another machine.
pub const TOKENIZER_FILE: &str = "shardscope.tokenizer.json";
/// One line of JSON for each bad record that a job skipped. The file is absent if there were none.
pub const SKIPPED_FILE: &str = "shardscope.skipped.jsonl";
/// One line of JSON for each document that cleaning removed.
pub const REMOVED_FILE: &str = "shardscope.removed.jsonl";
/// Present, and locked, from the start of a job until its manifest is written. It holds the job's journal.
pub const UNFINISHED_MARKER: &str = "shardscope.unfinished";
/// Holds the work of an append until its shards move into the set.
pub const APPEND_FOLDER: &str = ".shardscope-append";
pub const VERSION: u32 = 1;
pub const WRITTEN_BY: &str = concat!("Shardscope ", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub format_version: u32,
    pub written_by: String,
    pub format: ShardFormat,
    pub dtype: Dtype,
    /// These three are null if the shards were converted from data that did not record them.
    pub tokenizer: Option<TokenizerRecord>,
    pub separator: Option<SpecialToken>,
    pub options: Option<OptionsRecord>,
    /// Whether the separator ends each document, as opposed to starting it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub separator_trails: bool,
    /// The token at each document's other end, in a set that has both BOS and EOS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paired_token: Option<SpecialToken>,
    pub inputs: Vec<InputRecord>,
    pub documents: u64,
    pub tokens: u64,
    /// Null, empty and bad records.
    pub skipped: u64,
    #[serde(default)]
    pub bad_records: u64,
    #[serde(default)]
    pub mended_records: u64,
    pub spelled_specials: u64,
    #[serde(default)]
    pub unknown_tokens: u64,
    #[serde(default, skip_serializing_if = "LostText::is_empty")]
    pub lost_text: LostText,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleaning: Option<Box<CleaningRecord>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mix: Option<Box<MixRecord>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retokenized: Option<Box<RetokenizingRecord>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub appends: Vec<AppendRecord>,
    pub shards: Vec<WrittenShard>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenizerRecord {
    pub name: String,
    /// If false, the tokenizer is in [`TOKENIZER_FILE`].
    pub built_in: bool,
    pub vocab_size: u32,
    /// The CRC-32 of its `tokenizer.json`.
    pub crc32: String,
    /// The model folder or file that it was loaded from, if its name is not enough to find it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl TokenizerRecord {
    /// The name to pass to `AutoTokenizer.from_pretrained`, without the revision, which is a separate parameter there.
    pub fn pretrained_name(&self) -> String {
        self.path.clone().unwrap_or_else(|| self.name.split('@').next().unwrap_or_default().into())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OptionsRecord {
    pub name: String,
    pub input_format: Option<InputFormat>,
    pub encoding: Option<String>,
    pub text_field: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quoting: Option<Quoting>,
    #[serde(default)]
    pub split: TextSplit,
    pub split_on: String,
    pub special_text: SpecialText,
    #[serde(default)]
    pub on_bad_record: OnBadRecord,
    pub shuffle: Option<u64>,
    pub shard_tokens: u64,
    pub val_every: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub val_share: Option<f64>,
    /// How many tasks were merged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tasks: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct InputRecord {
    pub file: String,
    /// Null for a set of shards that has no record of its own sources.
    pub format: Option<InputFormat>,
    /// Whether all its documents are in validation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub validation: bool,
    /// The field that was read, if it is not the one in the options.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    pub bytes: u64,
    /// Seconds since 1970, as a string, because a JSON number would lose the nanoseconds.
    pub modified: Option<String>,
}

impl InputRecord {
    pub fn is_pipe(&self) -> bool {
        self.file == SourceFile::STANDARD_INPUT
    }

    /// What an origin's `line` counts in it.
    pub fn unit(&self) -> &'static str {
        self.format.map_or("document", InputFormat::unit)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct WrittenShard {
    pub file: String,
    pub split: Split,
    pub tokens: u64,
    pub documents: u64,
    /// zlib's CRC-32 of the whole file, in hex. For an archive, it is that of the file the archive was made from.
    pub crc32: String,
    /// The files that its format keeps beside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<WrittenSidecar>>", optional)]
    pub sidecars: Vec<WrittenSidecar>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct WrittenSidecar {
    pub file: String,
    pub bytes: u64,
    pub crc32: String,
}

impl WrittenShard {
    /// The file with the tokens, then its sidecars.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.file).chain(self.sidecars.iter().map(|sidecar| &sidecar.file))
    }
}

pub fn is_own_file(name: &str) -> bool {
    [FILE, TOKENIZER_FILE, sources::FILE, SKIPPED_FILE, REMOVED_FILE, UNFINISHED_MARKER].contains(&name)
}

/// Whether `name` is a plain file name. Names from a stored file get opened, written and deleted, so they must not
/// point outside the folder.
pub fn is_file_name(name: &str) -> bool {
    Path::new(name).file_name() == Some(name.as_ref())
}

pub fn hex(crc32: u32) -> String {
    format!("{crc32:08x}")
}

/// An empty manifest, with no tokenizer or options.
impl Default for Manifest {
    fn default() -> Self {
        Self {
            format_version: VERSION,
            written_by: WRITTEN_BY.into(),
            format: ShardFormat::Llmc,
            dtype: Dtype::Uint16,
            tokenizer: None,
            separator: None,
            options: None,
            separator_trails: false,
            paired_token: None,
            inputs: vec![],
            documents: 0,
            tokens: 0,
            skipped: 0,
            bad_records: 0,
            mended_records: 0,
            spelled_specials: 0,
            unknown_tokens: 0,
            lost_text: LostText::default(),
            cleaning: None,
            mix: None,
            retokenized: None,
            appends: vec![],
            shards: vec![],
        }
    }
}

impl Manifest {
    /// `None` if the folder has no manifest. The error is a phrase that continues "the manifest ...".
    pub fn read(folder: &Path) -> Option<Result<Self, String>> {
        match access::read(folder.join(FILE)) {
            Ok(json) => Some(Self::parse(&json)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => Some(Err(format!("cannot be read ({error})"))),
        }
    }

    /// Adds another job's counts of records to this one's.
    pub fn add_counts(&mut self, other: &Self) {
        self.documents += other.documents;
        self.tokens += other.tokens;
        self.skipped += other.skipped;
        self.bad_records += other.bad_records;
        self.mended_records += other.mended_records;
        self.spelled_specials += other.spelled_specials;
        self.unknown_tokens += other.unknown_tokens;
        self.lost_text.add(&other.lost_text);
    }

    /// Whether some of its documents are repeats that a mix asked for.
    pub fn has_repeats(&self) -> bool {
        self.mix.as_ref().is_some_and(|mix| mix.repeats > 0)
    }

    fn parse(json: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Versioned {
            format_version: u32,
        }
        let json = without_bom(json);
        let damaged = |error: serde_json::Error| format!("is damaged ({error})");
        let Versioned { format_version } = serde_json::from_slice(json).map_err(damaged)?;
        if format_version > VERSION {
            return Err(format!("has format version {format_version}, from a newer Shardscope"));
        }
        let manifest: Self = serde_json::from_slice(json).map_err(damaged)?;
        if let Some(name) = manifest.shards.iter().flat_map(WrittenShard::files).find(|name| !is_file_name(name)) {
            return Err(format!("is damaged (\"{name}\" is not a file name)"));
        }
        Ok(manifest)
    }
}
