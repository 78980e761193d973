//! `shardscope.json`. This is a stored format: a field that a release has written stays readable for good.

use std::{io, path::Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::OnBadRecord;
use crate::{
    access,
    bom::without_bom,
    corpus::{InputFormat, TextSplit},
    dataset::Split,
    formats::{Dtype, ShardFormat},
    tokenizer::{BUILT_IN, SpecialText, SpecialToken, Tokenizer, model_in},
};

pub const FILE: &str = "shardscope.json";
/// A copy of any tokenizer that is not built in, so that the folder opens on another machine.
pub const TOKENIZER_FILE: &str = "shardscope.tokenizer.json";
pub const VERSION: u32 = 1;
pub const WRITTEN_BY: &str = concat!("Shardscope ", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Clone, Serialize, Deserialize)]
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
    /// Whether the separator ends each document, as opposed to starting it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub separator_trails: bool,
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
    /// Where it was, when its name does not lead to it: a model's folder, or a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl TokenizerRecord {
    /// What `AutoTokenizer.from_pretrained` takes. It has a parameter of its own for a revision.
    pub fn pretrained_name(&self) -> String {
        self.path.clone().unwrap_or_else(|| self.name.split('@').next().unwrap_or_default().into())
    }

    pub fn of(tokenizer: &Tokenizer) -> Self {
        let file = Path::new(&tokenizer.source);
        let model = file.parent().filter(|folder| model_in(folder).as_deref() == Some(file));
        // A file of the Hub's cache goes by `owner/model`.
        let is_local = file.is_absolute() && !tokenizer.name.contains('/');
        Self {
            path: is_local.then(|| model.unwrap_or(file).display().to_string()),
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
    /// How many tasks were merged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tasks: Option<u32>,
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
    /// In the order of [`super::OutputFormat::files`].
    pub fn files(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.file).chain(self.sidecars.iter().map(|sidecar| &sidecar.file))
    }
}

pub fn hex(crc32: u32) -> String {
    format!("{crc32:08x}")
}

/// Of nothing, and of no known making.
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
            inputs: vec![],
            documents: 0,
            tokens: 0,
            skipped: 0,
            bad_records: 0,
            mended_records: 0,
            spelled_specials: 0,
            unknown_tokens: 0,
            shards: vec![],
        }
    }
}

impl Manifest {
    /// `None` when the folder has no manifest. An error is the cause, in words that follow "the manifest".
    pub fn read(folder: &Path) -> Option<Result<Self, String>> {
        match access::read(folder.join(FILE)) {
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
        let json = without_bom(json);
        let damaged = |error: serde_json::Error| format!("is damaged ({error})");
        let Versioned { format_version } = serde_json::from_slice(json).map_err(damaged)?;
        if format_version > VERSION {
            return Err(format!("has format version {format_version}, from a newer Shardscope"));
        }
        let manifest: Self = serde_json::from_slice(json).map_err(damaged)?;
        // These names are opened and, under --overwrite, deleted. They must not lead out of the folder.
        let leads_out = |name: &&String| Path::new(name).file_name() != Some(name.as_ref());
        if let Some(name) = manifest.shards.iter().flat_map(WrittenShard::files).find(leads_out) {
            return Err(format!("is damaged (\"{name}\" is not a file name)"));
        }
        Ok(manifest)
    }
}
