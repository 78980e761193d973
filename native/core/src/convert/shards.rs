//! A dataset as the shards of a trainer's format: their type, their names, and the writing of one.

use std::{path::Path, sync::Mutex};

use super::{
    ConvertOptions,
    cuts::{Cuts, Division, Stretch},
    documents::{Mover, highest_id},
    flat,
    job::Written,
    source::Reader,
};
use crate::{
    dataset::{Dataset, Shard, ShardName, Split},
    failure::{Failure, FailureCode, Result},
    formats::Dtype,
    pack::{
        Log, OutputFolder, OutputFormat,
        output::{ShardWriter, Style},
    },
    wording::{counted, exact},
};

const KEEP: &str = "Convert it with --format stream, which keeps any tensor.";

pub(super) struct Shards {
    pub style: Style,
    pub cuts: Cuts,
    /// The file and the split of each stretch.
    pub names: Vec<(String, Split)>,
}

impl Shards {
    pub fn plan(
        reader: Reader,
        format: OutputFormat,
        tokenizer: Option<String>,
        options: &ConvertOptions,
    ) -> Result<Self> {
        let dataset = reader.dataset;
        dataset.shards.iter().try_for_each(expect_ids)?;
        if dataset.tokens == 0 {
            return Err(Failure::new(FailureCode::EmptyInput, "There is no token to convert.", KEEP));
        }
        let style = Style { format, dtype: dtype(dataset, format, options)?, tokenizer };
        let cuts = Cuts::plan(reader, format, options)?;
        let most = format.convention().most_tokens;
        if let Some(Stretch { tokens, .. }) = cuts.stretches.iter().find(|it| it.tokens.end - it.tokens.start > most) {
            let (held, title) = (counted(tokens.end - tokens.start, "token"), format.convention().title);
            let cause = format!("it makes a shard of {held}, and one of {title}'s holds {} at most.", exact(most));
            let path = &dataset.shards[dataset.shard_at(tokens.start)].path;
            return Err(Failure::at(FailureCode::OverLimit, path, cause, "Cut it up with --shard-tokens."));
        }
        let names = names(dataset, format, &cuts.stretches, options.shard_tokens.is_some());
        Ok(Self { style, cuts, names })
    }

    pub fn write<'a>(&'a self, index: usize, reader: Reader<'a>, folder: &Mutex<OutputFolder>) -> Result<Written<'a>> {
        let (stretch, (name, split)) = (&self.cuts.stretches[index], self.names[index].clone());
        let writer = ShardWriter::create(&mut folder.lock().unwrap(), &self.style)?;
        let mut mover = Mover::new(reader, &self.cuts, &self.style, stretch, writer);
        let sums = mover.run()?;
        let Mover { writer, mut documents, inner_separators, .. } = mover;
        if matches!(self.cuts.division, Division::Samples | Division::AsIs) {
            documents += u64::from(self.has_fragment(reader, stretch)?);
        }
        let mut closed = writer.close(&self.style, name, split, || Log::create(&mut folder.lock().unwrap()))?;
        // Under `--special-text parse` a document may hold separators, and its source is looked up by this count.
        let source = &reader.dataset.shards[reader.dataset.shard_at(stretch.tokens.start)];
        let listed = source.listed.as_ref().filter(|_| stretch.tokens == (source.start..source.end()));
        closed.shard.documents = listed.map(|it| it.documents).filter(|&count| count > 0).unwrap_or(documents);
        Ok(Written { bytes: self.style.bytes_of(closed.shard.tokens), closed, inner_separators, sums })
    }

    /// Whether it holds the one document of the stream that has no separator to be counted by.
    fn has_fragment(&self, reader: Reader, stretch: &Stretch) -> Result<bool> {
        let edge = if self.cuts.trailed { reader.dataset.tokens - 1 } else { 0 };
        let separator = reader.dataset.separator().filter(|_| stretch.tokens.contains(&edge));
        separator.map_or(Ok(false), |id| Ok(reader.find(id, edge..edge + 1)?.is_none()))
    }
}

fn expect_ids(shard: &Shard) -> Result<()> {
    let refuse = |cause: &str, hint| Err(Failure::at(FailureCode::UnsupportedInput, &shard.path, cause, hint));
    match shard.layout.map(|layout| layout.dtype) {
        Some(dtype) if !dtype.is_integer() => refuse(&format!("it holds {}, not ids.", dtype.name()), KEEP),
        _ if shard.contents.column_major => refuse("it is stored column by column.", KEEP),
        _ if shard.contents.origin.as_ref().is_some_and(|origin| origin.needs_sidecars()) => refuse(
            "it was made from a file with an index, which is not read from an archive.",
            "Restore it with --format original, and convert that.",
        ),
        _ => Ok(()),
    }
}

/// What was asked for, or what the format's makers choose for the vocabulary.
fn dtype(dataset: &Dataset, format: OutputFormat, options: &ConvertOptions) -> Result<Dtype> {
    let is_allowed = |dtype: Dtype| dtype.is_integer() && format.dtypes().is_none_or(|it| it.contains(&dtype));
    let source = dataset.usual_layout().map(|layout| (OutputFormat::of(layout.format), layout.dtype));
    let dtype = match (options.out_dtype, source, dataset.tokenizer()) {
        (Some(asked), ..) => asked,
        (_, Some((own, dtype)), _) if own == Some(format) && format.dtypes().is_some() && is_allowed(dtype) => dtype,
        (_, _, Some(tokenizer)) => format.dtype_for(tokenizer.vocabulary.size().into()),
        (_, source, None) => format.dtype_for(if source.is_some_and(|it| it.1.width() <= 2) { 0 } else { u64::MAX }),
    };
    if !is_allowed(dtype) {
        let choices = format.dtypes().map_or("an integer type".into(), |it| it.map(Dtype::name).join(" or "));
        let message = format!("The {} format cannot hold {}.", format.word(), dtype.name());
        return Err(Failure::new(FailureCode::BadOption, message, format!("Give --out-dtype {choices}.")));
    }
    match dataset.separator().filter(|&id| options.add_separators && id > highest_id(Dtype::Uint32, dtype)) {
        Some(id) => {
            let message = format!("The separator {id} does not fit {}.", dtype.name());
            Err(Failure::new(FailureCode::OverLimit, message, "Choose a wider --out-dtype."))
        }
        None => Ok(dtype),
    }
}

/// A folder that was tokenized here gets the names that tokenizing to the new format would give, and so do shards
/// that are cut anew. Other files keep their own.
fn names(dataset: &Dataset, format: OutputFormat, stretches: &[Stretch], is_recut: bool) -> Vec<(String, Split)> {
    let own = super::whole_folder(dataset).and_then(|folder| Some(&folder.manifest()?.options.as_ref()?.name[..]));
    let series = own.or(is_recut.then_some("data")).map(flat);
    let source = |stretch: &Stretch| &dataset.shards[dataset.shard_at(stretch.tokens.start)];
    let val_shards = stretches.iter().filter(|stretch| source(stretch).is_val()).count();
    let name = |(stretch, index): (&Stretch, usize)| {
        let shard = source(stretch);
        let (split, number, in_split) = match shard.is_val() {
            true => (Split::Val, index, val_shards),
            false => (Split::Train, index - val_shards, stretches.len() - val_shards),
        };
        let sole = format.sole_name(split).filter(|_| in_split == 1 && (shard.name.split.is_some() || is_recut));
        let numbered = || series.as_ref().map(|series| format.shard_name(series, split, number));
        (sole.or_else(numbered).unwrap_or_else(|| kept_name(shard, format)), split)
    };
    stretches.iter().zip(0..).map(name).collect()
}

fn kept_name(shard: &Shard, format: OutputFormat) -> String {
    let (file, own) = (flat(&shard.file), shard.layout.and_then(|layout| OutputFormat::of(layout.format)));
    let by_convention = own.and_then(|own| file.strip_suffix(own.convention().ending));
    let name = match by_convention.map_or_else(|| Path::new(&file).with_extension(""), Into::into) {
        _ if own == Some(format) && format.has_index() => file.clone(),
        stem => format!("{}{}", stem.display(), format.convention().ending),
    };
    // It may have been its folder that named the split.
    match shard.name.split.filter(|&split| ShardName::of(name.as_ref()).split != Some(split)) {
        Some(split) => format!("{}_{name}", split.word()),
        None => name,
    }
}
