//! Which tokens go to which new shard, and what becomes of the separators.

use std::ops::Range;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
};
use dataset::{
    Dataset, Shard,
    documents::{Boundaries, DocumentReader},
};
use formats::Rows;

use super::{ConvertOptions, source::SourceReader};
use crate::OutputFormat;

/// The tokens of one new shard.
pub(crate) struct ShardRange {
    pub tokens: Range<u64>,
    /// Whether its edge document gets no separator: the first document if separators lead, the last if they trail.
    pub omits_edge_separator: bool,
}

pub(crate) struct CutPlan {
    /// How the source's documents are found. With `None` the tokens are copied unchanged. So are packed samples: they
    /// may be shuffled, so moving one token would change them all.
    pub boundaries: Option<Boundaries>,
    /// Whether the separator follows its document: `source_trails` in the source, `trails` in the output.
    pub source_trails: bool,
    pub trails: bool,
    /// Whether a document without a separator gets one.
    pub adds_separators: bool,
    pub ranges: Vec<ShardRange>,
}

impl CutPlan {
    pub fn plan(
        reader: SourceReader,
        format: OutputFormat,
        options: &ConvertOptions,
        is_filtered: bool,
    ) -> Result<Self> {
        let (dataset, adds_separators) = (reader.dataset, options.add_separators);
        let separator = if adds_separators { Some(dataset.known_separator()?) } else { dataset.separator() };
        let mut source_trails = dataset.interpretation.separator_trails;
        // A document with both BOS and EOS suits every format as it is.
        let is_paired = dataset.paired_token().is_some();
        let wanted = if is_paired { source_trails } else { format.convention().separator_trails };
        let needs_documents = format.has_index()
            || source_trails != wanted
            || adds_separators
            || options.shard_tokens.is_some()
            || is_filtered;
        let boundaries = match separator {
            _ if dataset.indexed => Some(Boundaries::Index),
            _ if dataset.shards.iter().all(|shard| shard.sample_length().is_some()) => Some(Boundaries::Samples),
            Some(id) if needs_documents => Some(Boundaries::Separator { id, trails: source_trails }),
            _ => None,
        };
        if is_filtered && matches!(boundaries, None | Some(Boundaries::Samples)) {
            let message = "Nothing marks whole documents in this data, so none can be dropped.";
            return Err(Failure::new(
                FailureCode::UnsupportedInput,
                message,
                "Use the shards that it was packed from, or name its separator.",
            ));
        }
        let trails = match boundaries {
            Some(Boundaries::Index) => {
                // A document may have the separator at both ends.
                let last = dataset.tokens - 1..dataset.tokens;
                source_trails |= separator.map(|id| reader.find(id, last)).transpose()?.flatten().is_some();
                // Between two indexed formats, a leading separator stays leading.
                if is_paired || (format.has_index() && !adds_separators) { source_trails } else { wanted }
            }
            Some(Boundaries::Separator { .. }) => wanted,
            Some(Boundaries::Samples) | None => source_trails,
        };
        ensure_possible(dataset, boundaries, format, adds_separators)?;
        let mut cuts = Self { boundaries, source_trails, trails, adds_separators, ranges: vec![] };
        for chain in cuts.chains(reader, options.shard_tokens)? {
            // A filter may drop the edge document that lacks a separator, so with a filter every document gets one.
            cuts.add_chain(reader, &chain, format, adds_separators || is_filtered)?;
        }
        Ok(cuts)
    }

    pub fn moves_separators(&self) -> bool {
        matches!(self.boundaries, Some(Boundaries::Index | Boundaries::Separator { .. }))
    }

    /// The positions at which shards are cut, grouped in chains. Within a chain, every cut lies between documents.
    fn chains(&self, reader: SourceReader, shard_tokens: Option<u64>) -> Result<Vec<Vec<u64>>> {
        let (dataset, mut chains) = (reader.dataset, Vec::<Vec<u64>>::new());
        let train = dataset.shards.iter().find(|shard| !shard.is_val()).map_or(dataset.tokens, |shard| shard.start);
        let mut splits: Vec<_> = [0..train, train..dataset.tokens].into_iter().filter(|it| !it.is_empty()).collect();
        let is_divided = |split: &Range<u64>| match self.boundaries {
            Some(Boundaries::Separator { id, .. }) => reader.find(id, split.clone()).map(|found| found.is_some()),
            boundaries => Ok(boundaries.is_some()),
        };
        let divided = splits.iter().map(is_divided).collect::<Result<Vec<_>>>()?;
        let split_boundary = match divided[..] {
            // llm.c cuts a document between validation and train. It goes whole to the split that it begins in.
            [true, true] => self.next_start(reader, train..dataset.tokens)?,
            [true, false] | [false, true] => self.next_start(reader, train..train + 1)?,
            _ => None,
        };
        if let Some(split_boundary) = split_boundary {
            (splits[0].end, splits[1].start) = (split_boundary, split_boundary);
        }
        for (split, is_divided) in splits.into_iter().zip(divided.iter().map(|&it| it || split_boundary.is_some())) {
            let mut places = vec![split.start];
            while let Some(&last) = places.last().filter(|&&last| last < split.end) {
                let wanted = shard_tokens.map_or(dataset.shards[dataset.shard_at(last)].end(), |it| last + it);
                let next = if is_divided { self.next_start(reader, wanted..split.end)? } else { Some(wanted) };
                places.push(next.map_or(split.end, |next| next.min(split.end)));
            }
            match chains.last_mut().filter(|_| split_boundary.is_some()) {
                Some(chain) => chain.extend(&places[1..]),
                None if is_divided => chains.push(places),
                None => chains.extend(places.windows(2).map(<[u64]>::to_vec)),
            }
        }
        Ok(chains)
    }

    /// The first start of a document or a sample in a range, which must not begin at 0.
    fn next_start(&self, reader: SourceReader, range: Range<u64>) -> Result<Option<u64>> {
        let Some(boundaries) = self.boundaries else { return Ok(None) };
        DocumentReader::new(reader.dataset, boundaries, 0..reader.dataset.tokens)
            .next_start(range, |id, range| reader.find(id, range))
    }

    /// A chain that begins or ends inside a document has one separator fewer than documents. Its separators stay
    /// between documents, so the document without one is the first if the output's separators lead, and the last if
    /// they trail.
    fn add_chain(
        &mut self,
        reader: SourceReader,
        places: &[u64],
        format: OutputFormat,
        separates_all: bool,
    ) -> Result<()> {
        let (whole, first) = (places[0]..places[places.len() - 1], self.ranges.len());
        self.ranges
            .extend(places.windows(2).map(|pair| ShardRange { tokens: pair[0]..pair[1], omits_edge_separator: false }));
        let (Some(Boundaries::Separator { id, .. }), false) = (self.boundaries, separates_all) else { return Ok(()) };
        let edge = if self.source_trails { whole.end - 1 } else { whole.start };
        let lacks_one = reader.find(id, edge..edge + 1)?.is_none();
        // In an indexed format it would be the only document without a separator, so add one there.
        let omits_separator = lacks_one && !(format.has_index() && reader.find(id, whole)?.is_some());
        let open_edge = if self.trails { self.ranges.len() - 1 } else { first };
        self.ranges[open_edge].omits_edge_separator = omits_separator;
        // The edge shard held only a separator, which moves to the neighbouring shard, so merge the two.
        let tokens = self.ranges[open_edge].tokens.clone();
        if omits_separator && tokens.end - tokens.start == 1 && places.len() > 2 && self.trails != self.source_trails {
            let neighbour = if self.trails { open_edge - 1 } else { open_edge + 1 };
            let other = self.ranges[neighbour].tokens.clone();
            self.ranges[neighbour] = ShardRange {
                tokens: other.start.min(tokens.start)..other.end.max(tokens.end),
                omits_edge_separator: true,
            };
            self.ranges.remove(open_edge);
        }
        Ok(())
    }
}

fn ensure_possible(
    dataset: &Dataset,
    boundaries: Option<Boundaries>,
    format: OutputFormat,
    adds_separators: bool,
) -> Result<()> {
    let has_index = |shard: &Shard| matches!(shard.contents.rows, Rows::Documents(_));
    let keeps_index = boundaries == Some(Boundaries::Index) && format.has_index();
    if adds_separators && boundaries == Some(Boundaries::Samples) {
        let message = "These are packed samples, not documents, so there is no place to add a separator.";
        return Err(Failure::new(FailureCode::BadOption, message, text!("Leave out {}.", Opt::AddSeparators)));
    }
    match dataset.shards.iter().find(|shard| has_index(shard) && !keeps_index) {
        Some(shard) if dataset.separator().is_none() => {
            let cause = "only its index tells its documents apart, and they would run together without it.";
            let hint = text!(
                "Name the tokenizer with {} or the separator with {}, and use {} if documents lack it. {}",
                Opt::Tokenizer,
                Opt::Separator,
                Opt::AddSeparators,
                "Or convert to megatron or datatrove, which have an index."
            );
            Err(Failure::at(FailureCode::UnknownSeparator, &shard.path, cause, hint))
        }
        Some(shard) if !dataset.indexed => {
            let cause = "its index lists documents, and other files of the set have no such index.";
            Err(Failure::at(FailureCode::UnsupportedInput, &shard.path, cause, "Convert the two kinds separately."))
        }
        _ => Ok(()),
    }
}
