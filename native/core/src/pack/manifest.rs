//! `shardscope.json`. This is a stored format: a field that a release has written stays readable for good.

use std::{fs, io, path::Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::OnBadRecord;
use crate::{
    corpus::{InputFormat, TextSplit},
    dataset::Split,
    formats::{Dtype, ShardFormat},
    tokenizer::{BUILT_IN, SpecialText, SpecialToken, Tokenizer},
};

pub const FILE: &str = "shardscope.json";
/// A copy of any tokenizer that is not built in, so that the folder opens on another machine.
pub const TOKENIZER_FILE: &str = "shardscope.tokenizer.json";
pub const VERSION: u32 = 1;
pub const WRITTEN_BY: &str = concat!("Shardscope ", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub format_version: u32,
    pub written_by: String,
    pub format: ShardFormat,
    pub dtype: Dtype,
    /// These three are null after converting data that came without them.
    pub tokenizer: Option<TokenizerRecord>,
    pub separator: Option<SpecialToken>,
    pub options: Option<OptionsRecord>,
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
    pub shards: Vec<WrittenShard>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenizerRecord {
    pub name: String,
    /// Otherwise it is in [`TOKENIZER_FILE`].
    pub built_in: bool,
    pub vocab_size: u32,
    /// Of its `tokenizer.json`.
    pub crc32: String,
}

impl TokenizerRecord {
    pub fn of(tokenizer: &Tokenizer) -> Self {
        Self {
            name: tokenizer.name.clone(),
            built_in: BUILT_IN.contains(&tokenizer.source.as_str()),
            vocab_size: tokenizer.vocabulary.size(),
            crc32: hex(crc32fast::hash(&tokenizer.json)),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OptionsRecord {
    pub name: String,
    pub input_format: Option<InputFormat>,
    pub encoding: Option<String>,
    pub text_field: String,
    #[serde(default)]
    pub split: TextSplit,
    pub split_on: String,
    pub special_text: SpecialText,
    #[serde(default)]
    pub on_bad_record: OnBadRecord,
    pub shuffle: Option<u64>,
    pub shard_tokens: u64,
    pub val_every: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct InputRecord {
    pub file: String,
    pub format: InputFormat,
    pub bytes: u64,
    /// Seconds since 1970. Text, since a JSON number would lose the nanoseconds.
    pub modified: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct WrittenShard {
    pub file: String,
    pub split: Split,
    pub tokens: u64,
    pub documents: u64,
    /// zlib's CRC-32 of the whole file, in hex. A stream has that of the file it was made from.
    pub crc32: String,
}

pub fn hex(crc32: u32) -> String {
    format!("{crc32:08x}")
}

impl Manifest {
    /// `None` when the folder has no manifest. An error is the cause, in words that follow "the manifest".
    pub fn read(folder: &Path) -> Option<Result<Self, String>> {
        match fs::read(folder.join(FILE)) {
            Ok(json) => Some(Self::parse(&json)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => Some(Err(format!("cannot be read ({error})"))),
        }
    }

    fn parse(json: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Versioned {
            format_version: u32,
        }
        let json = json.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(json);
        let damaged = |error: serde_json::Error| format!("is damaged ({error})");
        let Versioned { format_version } = serde_json::from_slice(json).map_err(damaged)?;
        if format_version > VERSION {
            return Err(format!("has format version {format_version}, from a newer Shardscope"));
        }
        let manifest: Self = serde_json::from_slice(json).map_err(damaged)?;
        // These names are opened and, under --overwrite, deleted. They must not lead out of the folder.
        match manifest.shards.iter().find(|shard| Path::new(&shard.file).file_name() != Some(shard.file.as_ref())) {
            Some(shard) => Err(format!("is damaged (\"{}\" is not a file name)", shard.file)),
            None => Ok(manifest),
        }
    }
}
