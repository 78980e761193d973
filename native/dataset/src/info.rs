//! A dataset's description, available as soon as it is open.

use serde::Serialize;
use ts_rs::TS;

use base::{
    model::{Dtype, Finding, Split},
    text::{Opt, Text},
    wording::counted,
};
use formats::{Layout, Rows, ShardFormat};
use manifest::{CleaningRecord, MixRecord, RetokenizingRecord};
use storage::walk::file_name;
use tokenizer::{Tokenizer, TokenizerInfo};

use crate::{BoundaryPattern, Dataset, Shard, TokenizerCandidate};

#[derive(Debug, Serialize, TS)]
pub struct ShardInfo {
    pub file: String,
    pub path: String,
    pub split: Option<Split>,
    pub bytes: u64,
    pub dtype: Option<Dtype>,
    /// Position of its first token in the dataset's stream.
    pub start: u64,
    /// 0 for floats.
    pub tokens: u64,
    /// Absent in a format that only ever holds tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub tensor: Option<TensorInfo>,
}

#[derive(Debug, Serialize, TS)]
pub struct TensorInfo {
    pub shape: Vec<u64>,
    /// Those that can be read.
    pub elements: u64,
    /// Its name, and those of all the file's tensors, in a format that has names.
    pub name: Option<String>,
    pub names: Vec<String>,
    /// How many compressed frames hold it.
    pub frames: Option<usize>,
}

impl TensorInfo {
    fn of(shard @ Shard { contents, .. }: &Shard) -> Option<Self> {
        (shard.format().is_some_and(|format| format.holds_any_tensor) || !contents.names.is_empty()).then(|| Self {
            shape: contents.shape.clone(),
            elements: shard.elements(),
            name: contents.name.clone(),
            names: contents.names.clone(),
            frames: contents.frames.as_ref().map(|index| index.frames.len()),
        })
    }
}

#[derive(Debug, Serialize, TS)]
#[ts(rename = "Evidence")]
pub struct DatasetEvidence {
    pub format: String,
    pub dtype: Text,
    pub tokenizer: Text,
    pub separator: Text,
    /// What says where documents are.
    pub documents: String,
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
    /// Whether the tokenizer was inferred from the ids, not named by the user or the data.
    #[serde(rename = "tokenizerGuessed")]
    pub tokenizer_guessed: bool,
    /// With no tokenizer: those that the ids look like, best first.
    #[serde(rename = "tokenizerCandidates")]
    pub tokenizer_candidates: Vec<TokenizerCandidate>,
    pub separator: Option<u32>,
    #[serde(rename = "boundaryPattern")]
    pub boundary_pattern: Option<BoundaryPattern>,
    /// The names of the columns or files that mask its tokens.
    pub masks: Vec<String>,
    /// Whether the shards' own indexes say where documents are, so that no separator is needed.
    pub indexed: bool,
    /// Whether any shard's rows are packed samples, which do not hold whole documents.
    pub packed: bool,
    /// Whether nothing states the element type, so that it was inferred.
    #[serde(rename = "dtypeGuessed")]
    pub dtype_guessed: bool,
    /// Whether no file can be read until the user gives an element type.
    #[serde(rename = "needsDtype")]
    pub needs_dtype: bool,
    /// Null unless it is the whole output of a cleaning.
    pub cleaning: Option<Box<CleaningRecord>>,
    /// Likewise, of a mix or of a set that was made from one.
    pub mix: Option<Box<MixRecord>>,
    pub retokenized: Option<Box<RetokenizingRecord>>,
    pub evidence: DatasetEvidence,
    /// What the headers alone show.
    pub findings: Vec<Finding>,
}

impl Dataset {
    fn documents_evidence(&self) -> String {
        let rows = || self.shards.iter().filter(|shard| shard.tokens() > 0).map(|shard| &shard.contents.rows);
        let packed = rows().find_map(|rows| if let Rows::Packed(length) = rows { Some(*length) } else { None });
        let why = match packed {
            _ if self.indexed && self.shards.iter().any(|shard| shard.contents.container.is_some()) => {
                return "Each row is read as one document, since the rows do not look like packed samples.".into();
            }
            _ if self.indexed => return "The format's index says where each document is.".into(),
            Some(Some(length)) => {
                format!(
                    "The rows all have one length, so they are read as packed samples of {}, not documents. ",
                    counted(length, "token")
                )
            }
            Some(None) => "The rows are packed samples, not documents. ".into(),
            None if rows().all(|rows| matches!(rows, Rows::Undivided)) => String::new(),
            None => "Not every shard has a usable index. ".into(),
        };
        why + if self.separator().is_some() {
            "Only the separator marks documents."
        } else {
            "No separator is known to mark documents."
        }
    }

    pub fn info(&self, id: u32) -> DatasetInfo {
        let layout = self.main_layout();
        let kind = |layout: Option<Layout>| layout.map(|layout| (layout.format, layout.dtype));
        let usual = self.shards.iter().filter(|shard| layout.is_some() && kind(shard.layout) == kind(layout));
        // The largest shard has the best evidence.
        let (format, dtype) = usual.rev().max_by_key(|shard| shard.elements()).map_or_else(
            || ("No file has a header that can be read.".into(), "No header gives the element type.".into()),
            |Shard { contents, .. }| (contents.format_evidence.clone(), contents.dtype_evidence.clone()),
        );
        let shards = self.shards.iter().map(|shard| ShardInfo {
            file: shard.file.clone(),
            path: shard.path.display().to_string(),
            split: shard.name.split,
            bytes: shard.bytes(),
            dtype: shard.layout.map(|layout| layout.dtype),
            start: shard.start,
            tokens: shard.tokens(),
            tensor: TensorInfo::of(shard),
        });
        let findings = self.header_findings();
        let manifest = self.manifest().filter(|_| self.folders[0].whole);
        DatasetInfo {
            id,
            name: match (&self.opened_as.paths[..], &self.folders[..]) {
                ([only], _) => file_name(only),
                (_, [folder]) => file_name(&folder.path),
                (paths, _) => format!("{} and {} more", file_name(&paths[0]), paths.len() - 1),
            },
            paths: self.opened_as.paths.iter().map(|path| path.display().to_string()).collect(),
            format: layout.map(|layout| layout.format),
            dtype: layout.map(|layout| layout.dtype),
            tokens: self.tokens,
            bytes: self.shards.iter().map(Shard::bytes).sum(),
            shards: shards.collect(),
            tokenizer: self.tokenizer().map(Tokenizer::info),
            tokenizer_guessed: self.tokenizer().is_some() && self.interpretation.guessed,
            tokenizer_candidates: self
                .recognition
                .get()
                .filter(|_| self.tokenizer().is_none())
                .map_or(vec![], |it| it.candidates(0)),
            separator: self.separator(),
            boundary_pattern: self.boundary_pattern.clone(),
            masks: self
                .shards
                .iter()
                .map(|shard| &shard.contents.masks)
                .find(|masks| !masks.is_empty())
                .into_iter()
                .flatten()
                .map(|mask| mask.name.clone())
                .collect(),
            indexed: self.indexed,
            packed: self.is_packed(),
            dtype_guessed: dtype.is_guess,
            needs_dtype: layout.is_none() && findings.iter().any(|it| it.hint.options().contains(&Opt::Dtype)),
            cleaning: manifest.and_then(|manifest| manifest.cleaning.clone()),
            mix: manifest.and_then(|manifest| manifest.mix.clone()),
            retokenized: manifest.and_then(|manifest| manifest.retokenized.clone()),
            evidence: DatasetEvidence {
                format,
                dtype: dtype.reason,
                tokenizer: self.interpretation.tokenizer_evidence.clone(),
                separator: self.interpretation.separator_evidence.clone(),
                documents: self.documents_evidence(),
            },
            findings,
        }
    }
}
