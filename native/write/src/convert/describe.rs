//! The manifest and the report of a finished conversion.

use std::path::Path;

use serde::Serialize;
use ts_rs::TS;

use base::{
    model::{Dtype, SpecialToken, Split},
    text::{Opt, Text, text},
    wording::counted,
};
use dataset::{Dataset, Shard, documents::Boundaries};
use formats::ShardFormat;
use manifest::{Manifest, TokenizerRecord, WrittenShard};
use storage::walk::file_name;

use super::{Targets, plan::CopyCounts, shards::Shards, source::SourceReader, whole_folder};
use crate::{OutputFormat, output::ClosedShard, pipeline::Separator, separator_notes::SeparatorNotes};

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConvertReport {
    pub out: String,
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub compressed: bool,
    /// Null when neither an index nor a separator tells them apart.
    pub documents: Option<u64>,
    /// Those that were kept of the source, and `addedSeparators`.
    pub tokens: u64,
    pub added_separators: u64,
    /// The documents that a filter dropped.
    pub skipped: u64,
    /// After retokenizing, the documents that did not decode cleanly.
    pub undecodable: Option<u64>,
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub seconds: f64,
    pub shards: Vec<WrittenShard>,
    pub notes: Vec<Text>,
}

pub fn tokenizer_record(dataset: &Dataset) -> Option<TokenizerRecord> {
    let (now, recorded) = (dataset.tokenizer()?.record(), dataset.manifest().and_then(|it| it.tokenizer.clone()));
    // Prefer the manifest's record, which has the original's name. The dataset may have loaded a copy.
    Some(recorded.filter(|it| it.crc32 == now.crc32).unwrap_or(now))
}

fn named_by_format(dataset: &Dataset) -> Option<String> {
    dataset.shards.iter().find_map(|shard| shard.contents.tokenizer_name.clone())
}

/// The tokenizer's name, for output formats that record one.
pub fn tokenizer_name(dataset: &Dataset) -> Option<String> {
    let named = named_by_format(dataset).filter(|_| dataset.interpretation.guessed);
    named.or_else(|| Some(tokenizer_record(dataset)?.pretrained_name()))
}

/// How the data was made is carried over from its manifest. A tokenizer that was only guessed is not recorded.
pub(crate) fn manifest(dataset: &Dataset, targets: &Targets, shards: Vec<WrittenShard>) -> Manifest {
    let tokenizer = tokenizer_record(dataset).filter(|_| !dataset.interpretation.guessed);
    let is_known = tokenizer.is_some() || dataset.tokenizer().is_none();
    let [mut separator, mut paired_token] = [dataset.separator(), dataset.paired_token()].map(|id| {
        let text = dataset.tokenizer().zip(id).and_then(|(tokenizer, id)| tokenizer.vocabulary.label(id));
        Some(SpecialToken { id: id.filter(|_| is_known)?, text: text.unwrap_or_default() })
    });
    let (format, dtype, mut separator_trails) = match targets {
        Targets::Archive(files) => (files[0].format, files[0].layout.dtype, dataset.interpretation.separator_trails),
        Targets::Shards(Shards { style, cuts, .. }) => (style.format.convention().format, style.dtype, cuts.trails),
    };
    // Of BOS and EOS, the one on the format's own side becomes the separator, if every document is sure to have it.
    if let Some(output) = OutputFormat::of(format).filter(|it| it.convention().separator_trails != separator_trails)
        && paired_token.is_some()
        && (output.has_index() || dataset.manifest().is_some_and(|it| it.paired_token.is_some()))
    {
        (separator, paired_token, separator_trails) = (paired_token, separator, !separator_trails);
    }
    Manifest {
        format_version: manifest::VERSION,
        written_by: manifest::WRITTEN_BY.into(),
        format,
        dtype,
        tokenizer,
        separator,
        separator_trails,
        paired_token,
        documents: shards.iter().map(|shard| shard.documents).sum(),
        tokens: shards.iter().map(|shard| shard.tokens).sum(),
        shards,
        ..dataset.manifest().cloned().unwrap_or_default()
    }
}

/// The source folder, if its records of sources and bad records are valid for the output too: the whole folder was
/// converted, and no document moved.
pub(crate) fn folder_with_valid_records<'a>(
    dataset: &'a Dataset,
    manifest: &Manifest,
    counts: CopyCounts,
) -> Option<&'a Path> {
    let is_in_place = dataset.shards.iter().map(Shard::tokens).eq(manifest.shards.iter().map(|shard| shard.tokens));
    whole_folder(dataset).filter(|_| is_in_place && counts.dropped_documents == 0).map(|folder| folder.path.as_path())
}

pub(crate) fn report(
    SourceReader { dataset, settings, task }: SourceReader,
    targets: &Targets,
    closed: &[ClosedShard],
    counts: CopyCounts,
    manifest: Manifest,
    out: &Path,
) -> ConvertReport {
    let sidecars = dataset.shards.iter().flat_map(|shard| &shard.contents.sidecars).map(|sidecar| sidecar.bytes);
    let new_sidecars = manifest.shards.iter().flat_map(|shard| &shard.sidecars).map(|sidecar| sidecar.bytes);
    let notes = match targets {
        Targets::Archive(_) => vec![],
        Targets::Shards(shards) => notes(dataset, shards, counts, &manifest),
    };
    ConvertReport {
        out: out.display().to_string(),
        format: manifest.format,
        dtype: manifest.dtype,
        compressed: settings.compress,
        documents: dataset.boundaries().map(|_| manifest.documents),
        tokens: manifest.tokens,
        added_separators: added_separators(dataset, &manifest, counts),
        skipped: counts.dropped_documents,
        undecodable: None,
        input_bytes: dataset.shards.iter().map(Shard::bytes).chain(sidecars).sum(),
        output_bytes: closed.iter().map(|closed| closed.bytes).chain(new_sidecars).sum(),
        seconds: task.seconds(),
        shards: manifest.shards,
        notes,
    }
}

fn added_separators(dataset: &Dataset, manifest: &Manifest, counts: CopyCounts) -> u64 {
    manifest.tokens + counts.dropped_tokens - dataset.tokens
}

/// Notes on how the output differs from the source, apart from its format.
fn notes(
    dataset: &Dataset,
    Shards { style, cuts, names, masks, .. }: &Shards,
    counts: CopyCounts,
    manifest: &Manifest,
) -> Vec<Text> {
    let (format, side) = (style.format, if cuts.trails { "after" } else { "before" });
    let separator = dataset.separator().map(|id| {
        dataset.tokenizer().and_then(|tokenizer| tokenizer.vocabulary.label(id)).unwrap_or_else(|| id.to_string())
    });
    let moved = separator.filter(|_| cuts.trails != cuts.source_trails);
    let some = |count: u64, noun| (count > 0).then(|| counted(count, noun));
    let inner = if format.has_index() { 0 } else { counts.inner_separators };
    let val_was: u64 = dataset.shards.iter().filter(|shard| shard.is_val()).map(Shard::tokens).sum();
    let val_end = cuts.ranges.iter().zip(names).rfind(|(_, (_, split))| *split == Split::Val);
    let to_val = val_end.map_or(0, |(range, _)| range.tokens.end.saturating_sub(val_was));
    let mut sidecars = dataset.shards.iter().flat_map(|shard| &shard.contents.sidecars).map(|it| file_name(&it.path));
    let is_guessed = dataset.interpretation.guessed && named_by_format(dataset).is_none();
    let are_samples = cuts.boundaries == Some(Boundaries::Samples);
    let is_undivided =
        format.has_index() && !dataset.indexed && !are_samples && manifest.documents <= manifest.shards.len() as u64;
    let about_separator = dataset.tokenizer().zip(dataset.separator()).map(|(tokenizer, id)| {
        let separator = Separator { id, trails: cuts.trails, paired: dataset.paired_token() };
        SeparatorNotes { format, tokenizer, separator }
    });
    // Where documents have no separator at all, there is none to be wrong.
    let is_recorded = dataset.manifest().is_some_and(|manifest| manifest.options.is_some());
    let about_separator =
        about_separator.filter(|_| is_recorded || dataset.has_boundary_tokens() || cuts.adds_separators);
    let notes = [
        about_separator.as_ref().and_then(SeparatorNotes::ordinary),
        about_separator
            .as_ref()
            .and_then(|it| it.unsuited("Converting keeps the ids: for that trainer, tokenize again with")),
        moved.map(|separator| text!("The separator {} now comes {} each document.", separator, side)),
        some(added_separators(dataset, manifest, counts), "separator")
            .map(|count| text!("Added {}, where documents had none.", count)),
        some(to_val, "token").map(|count| {
            text!("A document was cut between the splits. Its last {} moved from train to validation.", count)
        }),
        some(inner, "separator")
            .map(|count| text!("Documents hold {} inside. Without an index, readers will split them there.", count)),
        are_samples.then(|| match format.has_index() {
            true => "The packed samples are as they were, and the index lists them in place of documents.".into(),
            false => "The packed samples are as they were, one after another.".into(),
        }),
        is_undivided.then(|| {
            text!("Each shard is one document. If a token separates documents, name it with {}.", Opt::Separator)
        }),
        sidecars
            .find(|name| masks.is_empty() && name.ends_with(".loss"))
            .map(|name| text!("Loss masks, such as {}, were left behind.", name)),
        (format == OutputFormat::Datatrove && is_guessed).then(|| match &style.tokenizer {
            Some(name) => text!(
                "The metadata names {} by a guess. If that is wrong, name the tokenizer with {}.",
                name,
                Opt::Tokenizer
            ),
            None => text!("The metadata names no tokenizer, and nanotron needs one. Name it with {}.", Opt::Tokenizer),
        }),
        dataset.tokenizer().filter(|it| dataset.interpretation.guessed && !it.record().built_in).map(|it| {
            text!(
                "The tokenizer {} is a guess, so the new set does not record it. To have that, name it with {}.",
                &it.name,
                Opt::Tokenizer
            )
        }),
        (format.convention().advice)(manifest).map(Text::from),
    ];
    notes.into_iter().flatten().collect()
}
