//! A conversion's plan, which determines its output, and its progress. Journals store both.

use serde::{Deserialize, Serialize};
use serde_json::json;

use base::{model::Dtype, text::Opt};
use dataset::Dataset;
use formats::archive::Preset;
use storage::SourceFile;

use super::{ConvertFormat, ConvertOptions, SourceReader};
use crate::{
    Filter,
    plan::{Plan, Setting},
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConvertPlan {
    format: ConvertFormat,
    out_dtype: Option<Dtype>,
    shard_tokens: Option<u64>,
    add_separators: bool,
    compress: bool,
    preset: Preset,
    separator: Option<u32>,
    tokenizer_crc32: Option<String>,
    input_crc32: String,
    filter: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConvertState {
    /// How many of the planned shards are written, or were left out because the filter emptied them.
    pub done: usize,
    pub counts: CopyCounts,
    /// The running checksum of the source file that was read last.
    pub source_crc32: u32,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CopyCounts {
    /// Separators that lie inside an index's documents.
    pub inner_separators: u64,
    pub dropped_documents: u64,
    /// Their separators included.
    pub dropped_tokens: u64,
}

impl CopyCounts {
    pub fn add(&mut self, other: Self) {
        self.inner_separators += other.inner_separators;
        self.dropped_documents += other.dropped_documents;
        self.dropped_tokens += other.dropped_tokens;
    }
}

/// Of each file's name, size, modification time and layout.
pub fn input_checksum(dataset: &Dataset) -> String {
    let identity = |file: &SourceFile| json!([file.name(), file.bytes, file.modified]);
    let sources = dataset.shards.iter().flat_map(|shard| shard.source.iter().chain(&shard.contents.sidecars));
    let readings = dataset.shards.iter().map(|it| it.layout.map(|it| (it.dtype, it.data_offset, it.elements)));
    let input = json!([sources.map(identity).collect::<Vec<_>>(), readings.collect::<Vec<_>>()]);
    manifest::hex(crc32fast::hash(input.to_string().as_bytes()))
}

impl ConvertPlan {
    pub(super) fn new(
        SourceReader { dataset, settings, .. }: SourceReader,
        options: &ConvertOptions,
        filter: Option<Filter>,
    ) -> Self {
        Self {
            format: options.format,
            out_dtype: options.out_dtype,
            shard_tokens: options.shard_tokens,
            add_separators: options.add_separators,
            compress: settings.compress,
            preset: options.preset,
            separator: dataset.separator(),
            tokenizer_crc32: dataset.tokenizer().map(|tokenizer| tokenizer.record().crc32),
            input_crc32: input_checksum(dataset),
            filter: filter.map(|filter| filter.id.into()),
        }
    }
}

impl Plan for ConvertPlan {
    const KIND: &str = "convert";
    const SAVES_OPEN_FILES: bool = false;
    type State = ConvertState;

    fn writes_archives(&self) -> bool {
        self.format == ConvertFormat::Stream
    }

    fn settings(&self) -> Vec<Setting> {
        vec![
            Setting::option(Opt::Format, self.format),
            Setting::option(Opt::OutDtype, self.out_dtype),
            Setting::option(Opt::ShardTokens, self.shard_tokens),
            Setting::option(Opt::AddSeparators, self.add_separators),
            Setting::option(Opt::Compress, self.compress),
            Setting::option(Opt::Preset, self.preset),
            Setting::option(Opt::Separator, self.separator),
            Setting::checksum("the tokenizer", &self.tokenizer_crc32),
            Setting::checksum("the input", &self.input_crc32),
            Setting::checksum("the choice of documents", &self.filter),
        ]
    }
}
