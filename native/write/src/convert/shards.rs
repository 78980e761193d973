//! A dataset as the shards of a trainer's format: their type, their names, and the writing of one.

use std::path::Path;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, Split},
    text::{Opt, Text, text},
    wording::{counted, exact},
};
use dataset::{Dataset, Shard, ShardName};

use super::{
    ConvertOptions,
    copier::{DocumentCopier, max_safe_id},
    cuts::{CutPlan, ShardRange},
    flatten_name,
    job::TargetOutput,
    masks::{MaskCopier, MaskFile},
    source::SourceReader,
};
use crate::{
    Filter, OutputFormat,
    output::{ClosedShard, Partials},
    pipeline::{Pipeline, Separator, ShardSink, ShardStyle, SinkSettings, Splits},
};

fn archive_hint() -> Text {
    text!("Convert it with {}, which keeps any tensor.", Opt::Format.set_to("stream"))
}

pub(crate) struct Shards<'a> {
    filter: Option<Filter<'a>>,
    pub style: ShardStyle,
    pub cuts: CutPlan,
    /// The file name and the split of each of `cuts.ranges`.
    pub names: Vec<(String, Split)>,
    /// One for each name, or none. Only a filter carries masks over.
    pub masks: Vec<MaskFile>,
}

impl<'a> Shards<'a> {
    pub fn plan(
        reader: SourceReader,
        format: OutputFormat,
        tokenizer: Option<String>,
        options: &ConvertOptions,
        filter: Option<Filter<'a>>,
    ) -> Result<Self> {
        let dataset = reader.dataset;
        dataset.shards.iter().try_for_each(ensure_ids)?;
        if dataset.tokens == 0 {
            return Err(Failure::new(FailureCode::EmptyInput, "There is no token to convert.", archive_hint()));
        }
        let style = ShardStyle { format, dtype: dtype(dataset, format, options)?, tokenizer };
        let cuts = CutPlan::plan(reader, format, options, filter.is_some())?;
        let max_tokens = format.convention().max_shard_tokens;
        if let Some(ShardRange { tokens, .. }) =
            cuts.ranges.iter().find(|it| it.tokens.end - it.tokens.start > max_tokens)
        {
            let (held, title) = (counted(tokens.end - tokens.start, "token"), format.convention().title);
            let cause =
                format!("it would make a shard of {held}, and {title} shards hold {} at most.", exact(max_tokens));
            let path = &dataset.shards[dataset.shard_at(tokens.start)].path;
            return Err(Failure::at(
                FailureCode::OverLimit,
                path,
                cause,
                text!("Cut it up with {}.", Opt::ShardTokens),
            ));
        }
        let keeps_masks = filter.is_some() && first_masked(dataset).is_some();
        let names = names(dataset, format, &cuts.ranges, options.shard_tokens.is_some(), keeps_masks);
        let masks = names.iter().filter(|_| keeps_masks).map(|(name, _)| MaskFile::beside(name, format));
        Ok(Self { filter, style, cuts, masks: masks.collect::<Result<_>>()?, names })
    }

    pub fn files(&self) -> Vec<Vec<String>> {
        let shards = self.names.iter().map(|(name, _)| self.style.format.files_with(name.clone()));
        let mask = |index| self.masks.get(index).map_or(vec![], MaskFile::files);
        shards.enumerate().map(|(index, files)| [files, mask(index)].concat()).collect()
    }

    pub fn write(&'a self, index: usize, reader: SourceReader<'a>, partials: &Partials) -> Result<TargetOutput<'a>> {
        let (range, (name, split)) = (&self.cuts.ranges[index], &self.names[index]);
        let separator = reader.dataset.separator().filter(|_| self.cuts.moves_separators());
        let settings = SinkSettings {
            style: self.style.clone(),
            separator: separator.map(|id| Separator { id, trails: self.cuts.trails, paired: None }),
            splits: Splits::All(*split),
            shard_tokens: u64::MAX,
            name: Box::new(|_, _, _| name.clone()),
        };
        let pipeline = Pipeline::new(ShardSink::new(partials, settings, None)).filtered(self.filter);
        let mask = self.masks.get(index).map(|file| MaskCopier::new(file, partials));
        let mut copier = DocumentCopier::new(reader, self, range, pipeline, mask);
        let checksums = copier.run()?;
        let DocumentCopier { pipeline: Pipeline { mut sink, .. }, mask, separators, counts, .. } = copier;
        sink.close_all()?;
        mask.map_or(Ok(()), |mask| mask.close(sink.closed.first_mut()))?;
        for ClosedShard { shard, .. } in &mut sink.closed {
            // Prefer the manifest's count, which sources are looked up by. Counting separators can give more, since a
            // document holds some if its special tokens were parsed.
            let source = &reader.dataset.shards[reader.dataset.shard_at(range.tokens.start)];
            let is_whole = range.tokens == (source.start..source.end()) && counts.dropped_documents == 0;
            shard.documents = match source.listed.as_ref().filter(|listed| is_whole && listed.documents > 0) {
                Some(listed) => listed.documents,
                None if self.cuts.moves_separators() => shard.documents,
                None => separators + u64::from(self.has_fragment(reader, range)?),
            };
        }
        Ok(TargetOutput { closed: sink.closed, counts, checksums })
    }

    /// Whether the range holds the stream's edge document and that has no separator, so that counting separators misses
    /// it.
    fn has_fragment(&self, reader: SourceReader, range: &ShardRange) -> Result<bool> {
        let edge = if self.cuts.source_trails { reader.dataset.tokens - 1 } else { 0 };
        let separator = reader.dataset.separator().filter(|_| range.tokens.contains(&edge));
        separator.map_or(Ok(false), |id| Ok(reader.find(id, edge..edge + 1)?.is_none()))
    }
}

fn first_masked(dataset: &Dataset) -> Option<&Shard> {
    dataset.shards.iter().find(|shard| !shard.contents.masks.is_empty())
}

pub(crate) fn ensure_place_for_masks(dataset: &Dataset, format: OutputFormat) -> Result<()> {
    first_masked(dataset).map_or(Ok(()), |shard| MaskFile::beside(&kept_name(shard, format, true), format).map(drop))
}

pub(crate) fn ensure_ids(shard: &Shard) -> Result<()> {
    let refuse = |cause: &str, hint| Err(Failure::at(FailureCode::UnsupportedInput, &shard.path, cause, hint));
    match shard.layout.map(|layout| layout.dtype) {
        Some(dtype) if !dtype.is_integer() => refuse(&format!("it holds {}, not ids.", dtype.name()), archive_hint()),
        _ if shard.contents.column_major => refuse("it is stored column by column.", archive_hint()),
        _ if shard.contents.origin.as_ref().is_some_and(|origin| origin.format.describe().has_sidecars()) => refuse(
            "it was made from a file with an index, which is not read from an archive.",
            text!("Restore it with {}, and convert that.", Opt::Format.set_to("original")),
        ),
        _ => Ok(()),
    }
}

/// The requested element type, or else the one that the format's own tools choose for the vocabulary.
fn dtype(dataset: &Dataset, format: OutputFormat, options: &ConvertOptions) -> Result<Dtype> {
    let is_allowed = |dtype: Dtype| dtype.is_integer() && format.dtypes().is_none_or(|it| it.contains(&dtype));
    let source = dataset.main_layout().map(|layout| (OutputFormat::of(layout.format), layout.dtype));
    let dtype = match (options.out_dtype, source, dataset.tokenizer()) {
        (Some(asked), ..) => asked,
        (_, Some((own, dtype)), _) if own == Some(format) && format.dtypes().is_some() && is_allowed(dtype) => dtype,
        (_, _, Some(tokenizer)) => format.dtype_for(tokenizer.vocabulary.size().into()),
        (_, source, None) => format.dtype_for(if source.is_some_and(|it| it.1.width() <= 2) { 0 } else { u64::MAX }),
    };
    if !is_allowed(dtype) {
        let choices = format.dtypes().map_or("an integer type".into(), |it| it.map(Dtype::name).join(" or "));
        let message = format!("The {} format cannot hold {}.", format.word(), dtype.name());
        return Err(Failure::new(FailureCode::BadOption, message, text!("Set {} to {}.", Opt::OutDtype, choices)));
    }
    match dataset.separator().filter(|&id| options.add_separators && id > max_safe_id(Dtype::Uint32, dtype)) {
        Some(id) => {
            let message = format!("The separator {id} does not fit {}.", dtype.name());
            Err(Failure::new(FailureCode::OverLimit, message, text!("Choose a wider type with {}.", Opt::OutDtype)))
        }
        None => Ok(dtype),
    }
}

/// Shards that Shardscope tokenized, or that are being recut, are named as tokenizing to the new format would name
/// them. Other files keep their names, by which a trainer also finds their masks.
fn names(
    dataset: &Dataset,
    format: OutputFormat,
    ranges: &[ShardRange],
    is_recut: bool,
    keeps_masks: bool,
) -> Vec<(String, Split)> {
    let own = super::whole_folder(dataset).and_then(|folder| Some(&folder.manifest()?.options.as_ref()?.name[..]));
    let series = own.or(is_recut.then_some("data")).map(flatten_name);
    let source = |range: &ShardRange| &dataset.shards[dataset.shard_at(range.tokens.start)];
    let val_shards = ranges.iter().filter(|range| source(range).is_val()).count();
    let name = |(range, index): (&ShardRange, usize)| {
        let shard = source(range);
        let (split, number, in_split) = match shard.is_val() {
            true => (Split::Val, index, val_shards),
            false => (Split::Train, index - val_shards, ranges.len() - val_shards),
        };
        let sole = format
            .sole_name(split)
            .filter(|_| in_split == 1 && !keeps_masks && (shard.name.split.is_some() || is_recut));
        let numbered = || series.as_ref().map(|series| format.shard_name(series, split, number));
        (sole.or_else(numbered).unwrap_or_else(|| kept_name(shard, format, keeps_masks)), split)
    };
    ranges.iter().zip(0..).map(name).collect()
}

fn kept_name(shard: &Shard, format: OutputFormat, keeps_masks: bool) -> String {
    let (file, own) = (flatten_name(&shard.file), shard.layout.and_then(|layout| OutputFormat::of(layout.format)));
    let by_convention = own.and_then(|own| file.strip_suffix(own.convention().ending));
    let name = match by_convention.map_or_else(|| Path::new(&file).with_extension(""), Into::into) {
        _ if own == Some(format) && (format.has_index() || keeps_masks) => file.clone(),
        stem => format!("{}{}", stem.display(), format.convention().ending),
    };
    // If only the folder's name gave the split, add the split to the file's name.
    match shard.name.split.filter(|&split| ShardName::of(name.as_ref()).split != Some(split)) {
        Some(split) => format!("{}_{name}", split.word()),
        None => name,
    }
}
