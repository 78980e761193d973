//! What is known of a dataset as soon as it is open.

use serde::Serialize;
use ts_rs::TS;

use super::{Dataset, Split};
use crate::{
    checks::{self, Finding},
    formats::{Dtype, ShardFormat, llmc},
    tokenizer::{Tokenizer, TokenizerInfo},
    walk::file_name,
};

#[derive(Debug, Serialize, TS)]
pub struct ShardInfo {
    pub file: String,
    pub path: String,
    pub split: Option<Split>,
    pub bytes: u64,
    pub dtype: Option<Dtype>,
    /// Position of its first token in the dataset's stream.
    pub start: u64,
    pub tokens: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct Evidence {
    pub format: String,
    pub dtype: String,
    pub tokenizer: String,
    pub separator: String,
}

#[derive(Debug, Serialize, TS)]
pub struct DatasetInfo {
    pub id: u32,
    pub name: String,
    pub paths: Vec<String>,
    pub format: Option<ShardFormat>,
    pub dtype: Option<Dtype>,
    pub tokens: u64,
    pub bytes: u64,
    pub shards: Vec<ShardInfo>,
    pub tokenizer: Option<TokenizerInfo>,
    pub separator: Option<u32>,
    pub evidence: Evidence,
    /// What the headers alone show.
    pub findings: Vec<Finding>,
}

impl Dataset {
    pub fn info(&self, id: u32) -> DatasetInfo {
        let layout = self.usual_layout();
        let (format, dtype) = layout.map_or_else(
            || ("No file has a header that can be read.".into(), "There is no header to say.".into()),
            |layout| {
                let (magic, version) = llmc::magic_and_version(layout.dtype);
                let bits = layout.dtype.bits();
                (
                    format!("The header has llm.c's magic number {magic}."),
                    format!("Header version {version} means {bits}-bit ids."),
                )
            },
        );
        let shards = self.shards.iter().map(|shard| ShardInfo {
            file: shard.file.clone(),
            path: shard.path.display().to_string(),
            split: shard.name.split,
            bytes: shard.bytes(),
            dtype: shard.layout.map(|layout| layout.dtype),
            start: shard.start,
            tokens: shard.tokens(),
        });
        DatasetInfo {
            id,
            name: match (&self.paths[..], &self.folders[..]) {
                ([only], _) => file_name(only),
                (_, [folder]) => file_name(&folder.path),
                (paths, _) => format!("{} and {} more", file_name(&paths[0]), paths.len() - 1),
            },
            paths: self.paths.iter().map(|path| path.display().to_string()).collect(),
            format: layout.map(|layout| layout.format),
            dtype: layout.map(|layout| layout.dtype),
            tokens: self.tokens,
            bytes: self.shards.iter().map(super::Shard::bytes).sum(),
            shards: shards.collect(),
            tokenizer: self.tokenizer().map(Tokenizer::info),
            separator: self.separator(),
            evidence: Evidence {
                format,
                dtype,
                tokenizer: self.interpretation.tokenizer_evidence.clone(),
                separator: self.interpretation.separator_evidence.clone(),
            },
            findings: checks::from_headers(self).listed(),
        }
    }
}
