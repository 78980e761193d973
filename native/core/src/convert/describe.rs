//! What a finished conversion leaves in its manifest, and what it tells whoever ran it.

use std::path::Path;

use serde::Serialize;
use ts_rs::TS;

use super::{Targets, cuts::Division, shards::Shards, source::Reader, whole_folder};
use crate::{
    access,
    dataset::{Dataset, Shard, Split},
    formats::{Dtype, ShardFormat},
    pack::{
        Converted, OutputFormat,
        manifest::{self, Manifest, TokenizerRecord, WrittenShard},
        sources,
    },
    tokenizer::SpecialToken,
    walk::file_name,
    wording::counted,
};

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConvertReport {
    pub out: String,
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub compressed: bool,
    /// Null when neither an index nor a separator tells them apart.
    pub documents: Option<u64>,
    /// Those of the source, and `addedSeparators`.
    pub tokens: u64,
    pub added_separators: u64,
    /// Always 0: nothing is left out.
    pub skipped: u64,
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub seconds: f64,
    pub shards: Vec<WrittenShard>,
    pub notes: Vec<String>,
}

fn earlier(dataset: &Dataset) -> Option<&Manifest> {
    if let [folder] = &dataset.folders[..] { folder.manifest() } else { None }
}

fn tokenizer_record(dataset: &Dataset) -> Option<TokenizerRecord> {
    let (now, recorded) =
        (TokenizerRecord::of(dataset.tokenizer()?), earlier(dataset).and_then(|it| it.tokenizer.clone()));
    // The record keeps the name of the original, where the dataset has read a copy.
    Some(recorded.filter(|it| it.crc32 == now.crc32).unwrap_or(now))
}

fn named_by_format(dataset: &Dataset) -> Option<String> {
    dataset.shards.iter().find_map(|shard| shard.contents.tokenizer_name.clone())
}

/// For a format that names it.
pub(super) fn tokenizer_name(dataset: &Dataset) -> Option<String> {
    let named = named_by_format(dataset).filter(|_| dataset.interpretation.guessed);
    named.or_else(|| Some(tokenizer_record(dataset)?.pretrained_name()))
}

/// How the data was made is carried over from its manifest. A tokenizer that was only guessed is not recorded.
pub(super) fn manifest(dataset: &Dataset, targets: &Targets, done: &[Converted]) -> Manifest {
    let tokenizer = tokenizer_record(dataset).filter(|_| !dataset.interpretation.guessed);
    let separator = dataset.separator().filter(|_| tokenizer.is_some() || dataset.tokenizer().is_none()).map(|id| {
        let text = dataset.tokenizer().and_then(|tokenizer| tokenizer.vocabulary.label(id));
        SpecialToken { id, text: text.unwrap_or_default() }
    });
    let (format, dtype, separator_trails) = match targets {
        Targets::Archive(files) => (files[0].format, files[0].layout.dtype, dataset.interpretation.separator_trails),
        Targets::Shards(Shards { style, cuts, .. }) => (style.format.convention().format, style.dtype, cuts.trails),
    };
    let shards: Vec<_> = done.iter().map(|converted| converted.closed.shard.clone()).collect();
    Manifest {
        format_version: manifest::VERSION,
        written_by: manifest::WRITTEN_BY.into(),
        format,
        dtype,
        tokenizer,
        separator,
        separator_trails,
        documents: shards.iter().map(|shard| shard.documents).sum(),
        tokens: shards.iter().map(|shard| shard.tokens).sum(),
        shards,
        ..earlier(dataset).cloned().unwrap_or_default()
    }
}

/// The folder whose records of how it was made still hold: all of it is converted, and no document has moved.
pub(super) fn records_that_hold<'a>(dataset: &'a Dataset, manifest: &Manifest) -> Option<&'a Path> {
    let is_in_place = dataset.shards.iter().map(Shard::tokens).eq(manifest.shards.iter().map(|shard| shard.tokens));
    whole_folder(dataset).filter(|_| is_in_place).map(|folder| folder.path.as_path())
}

pub(super) fn report(
    Reader { dataset, settings, task }: Reader,
    targets: &Targets,
    done: &[Converted],
    manifest: Manifest,
    out: &Path,
) -> ConvertReport {
    let sidecars = dataset.shards.iter().flat_map(|shard| &shard.contents.sidecars).map(|sidecar| sidecar.bytes);
    let new_sidecars = manifest.shards.iter().flat_map(|shard| &shard.sidecars).map(|sidecar| sidecar.bytes);
    let notes = match targets {
        Targets::Archive(_) => vec![],
        Targets::Shards(shards) => notes(dataset, shards, done, &manifest),
    };
    ConvertReport {
        out: out.display().to_string(),
        format: manifest.format,
        dtype: manifest.dtype,
        compressed: settings.compress,
        documents: dataset.has_documents().then_some(manifest.documents),
        tokens: manifest.tokens,
        added_separators: manifest.tokens - dataset.tokens,
        skipped: 0,
        input_bytes: dataset.shards.iter().map(Shard::bytes).chain(sidecars).sum(),
        output_bytes: done.iter().map(|converted| converted.bytes).chain(new_sidecars).sum(),
        seconds: task.progress().elapsed_seconds,
        shards: manifest.shards,
        notes,
    }
}

/// Whatever differs between the source and the result, besides their formats.
fn notes(
    dataset: &Dataset,
    Shards { style, cuts, .. }: &Shards,
    done: &[Converted],
    manifest: &Manifest,
) -> Vec<String> {
    let (format, side) = (style.format, if cuts.trails { "after" } else { "before" });
    let separator = dataset.separator().map(|id| {
        dataset.tokenizer().and_then(|tokenizer| tokenizer.vocabulary.label(id)).unwrap_or_else(|| id.to_string())
    });
    let moved = separator.filter(|_| cuts.trails != cuts.trailed);
    let some = |count: u64, noun| (count > 0).then(|| counted(count, noun));
    let inner = done.iter().map(|converted| converted.inner_separators).filter(|_| !format.has_index()).sum();
    let val_was: u64 = dataset.shards.iter().filter(|shard| shard.is_val()).map(Shard::tokens).sum();
    let val_end = cuts.stretches.iter().zip(&manifest.shards).rfind(|(_, shard)| shard.split == Split::Val);
    let to_val = val_end.map_or(0, |(stretch, _)| stretch.tokens.end.saturating_sub(val_was));
    let mut sidecars = dataset.shards.iter().flat_map(|shard| &shard.contents.sidecars).map(|it| file_name(&it.path));
    let has_sources = whole_folder(dataset).is_some_and(|folder| access::exists(folder.path.join(sources::FILE)));
    let is_guessed = dataset.interpretation.guessed && named_by_format(dataset).is_none();
    let notes = [
        moved.map(|separator| format!("The separator {separator} now comes {side} each document.")),
        some(manifest.tokens - dataset.tokens, "separator")
            .map(|count| format!("Added {count}, where documents had none.")),
        some(to_val, "token")
            .map(|count| format!("A document was cut between the splits. Its last {count} joined it in validation.")),
        some(inner, "separator").map(|count| format!("Documents hold {count} inside, and read as cut there.")),
        (cuts.division == Division::Samples).then(|| match format.has_index() {
            true => "The packed samples are as they were, and the index lists them in place of documents.".into(),
            false => "The packed samples are as they were, one after another.".into(),
        }),
        (format.has_index()
            && !dataset.indexed
            && cuts.division != Division::Samples
            && manifest.documents <= done.len() as u64)
            .then(|| "Each shard is one document. If a token parts documents, name it with --separator.".into()),
        sidecars
            .find(|name| name.ends_with(".loss"))
            .map(|name| format!("Loss masks, such as {name}, were left behind.")),
        (has_sources && records_that_hold(dataset, manifest).is_none())
            .then(|| "Documents have new places, so the record of their sources was left behind.".into()),
        (format == OutputFormat::Datatrove && is_guessed).then(|| match &style.tokenizer {
            Some(name) => format!("The metadata names {name} by a guess. If that is wrong, give the --tokenizer."),
            None => "The metadata names no tokenizer, and nanotron needs one. Give the --tokenizer.".into(),
        }),
        (format.convention().advice)(manifest),
    ];
    notes.into_iter().flatten().collect()
}
