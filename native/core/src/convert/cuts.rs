//! Which tokens go to which new shard, and what becomes of the separators.

use std::ops::Range;

use super::{ConvertOptions, source::Reader};
use crate::{
    dataset::{Dataset, Shard},
    failure::{Failure, FailureCode, Result},
    formats::Rows,
    pack::OutputFormat,
};

/// What tells where the source's documents are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Division {
    Index,
    Separators(u32),
    /// Samples that are cut wherever documents begin, and may be shuffled. A token that moved would change them all.
    Samples,
    /// Nothing does, or nothing has to: the tokens pass as they are.
    AsIs,
}

/// The tokens of one new shard.
pub(super) struct Stretch {
    pub tokens: Range<u64>,
    /// Whether the document at its open edge stays without a separator: the first if they lead, else the last.
    pub bare: bool,
}

pub(super) struct Cuts {
    pub division: Division,
    pub trailed: bool,
    pub trails: bool,
    /// Whether a document without a separator gets one.
    pub adds: bool,
    pub stretches: Vec<Stretch>,
}

pub(super) fn sample_length(shard: &Shard) -> Option<u64> {
    if let Rows::Packed(length) = shard.contents.rows { length } else { None }
}

impl Cuts {
    pub fn plan(reader: Reader, format: OutputFormat, options: &ConvertOptions) -> Result<Self> {
        let (dataset, adds) = (reader.dataset, options.add_separators);
        let separator = if adds { Some(dataset.known_separator()?) } else { dataset.separator() };
        let mut trailed = dataset.interpretation.separator_trails;
        let wanted = format.convention().separator_trails;
        let needs_documents = format.has_index() || trailed != wanted || adds || options.shard_tokens.is_some();
        let division = match separator {
            _ if dataset.indexed => Division::Index,
            _ if dataset.shards.iter().all(|shard| sample_length(shard).is_some()) => Division::Samples,
            Some(id) if needs_documents => Division::Separators(id),
            _ => Division::AsIs,
        };
        let trails = match division {
            Division::Index => {
                // A document may have the separator at both ends.
                let last = dataset.tokens - 1..dataset.tokens;
                trailed |= separator.map(|id| reader.find(id, last)).transpose()?.flatten().is_some();
                // From one index to another, a start marker stays one.
                if format.has_index() && !adds { trailed } else { wanted }
            }
            Division::Separators(_) => wanted,
            Division::Samples | Division::AsIs => trailed,
        };
        expect_possible(dataset, division, format, adds)?;
        let mut cuts = Self { division, trailed, trails, adds, stretches: vec![] };
        for chain in cuts.chains(reader, options.shard_tokens)? {
            cuts.add_chain(reader, &chain, format)?;
        }
        Ok(cuts)
    }

    /// The places to cut, in chains. Inside a chain every cut lies between documents.
    fn chains(&self, reader: Reader, shard_tokens: Option<u64>) -> Result<Vec<Vec<u64>>> {
        let (dataset, mut chains) = (reader.dataset, Vec::<Vec<u64>>::new());
        let train = dataset.shards.iter().find(|shard| !shard.is_val()).map_or(dataset.tokens, |shard| shard.start);
        let mut splits: Vec<_> = [0..train, train..dataset.tokens].into_iter().filter(|it| !it.is_empty()).collect();
        let is_divided = |split: &Range<u64>| match self.division {
            Division::Separators(id) => reader.find(id, split.clone()).map(|found| found.is_some()),
            division => Ok(division != Division::AsIs),
        };
        let divided = splits.iter().map(is_divided).collect::<Result<Vec<_>>>()?;
        let joint = match divided[..] {
            // llm.c cuts a document between validation and train. It goes whole to the split that it begins in.
            [true, true] => self.next_start(reader, train..dataset.tokens)?,
            [true, false] | [false, true] => self.next_start(reader, train..train + 1)?,
            _ => None,
        };
        if let Some(joint) = joint {
            (splits[0].end, splits[1].start) = (joint, joint);
        }
        for (split, is_divided) in splits.into_iter().zip(divided.iter().map(|&it| it || joint.is_some())) {
            let mut places = vec![split.start];
            while let Some(&last) = places.last().filter(|&&last| last < split.end) {
                let wanted = shard_tokens.map_or(dataset.shards[dataset.shard_at(last)].end(), |it| last + it);
                let next = if is_divided { self.next_start(reader, wanted..split.end)? } else { Some(wanted) };
                places.push(next.map_or(split.end, |next| next.min(split.end)));
            }
            match chains.last_mut().filter(|_| joint.is_some()) {
                Some(chain) => chain.extend(&places[1..]),
                None if is_divided => chains.push(places),
                None => chains.extend(places.windows(2).map(<[u64]>::to_vec)),
            }
        }
        Ok(chains)
    }

    /// The first place in a range where a document or a sample begins. The range does not start the stream.
    fn next_start(&self, reader: Reader, range: Range<u64>) -> Result<Option<u64>> {
        if range.is_empty() {
            return Ok(None);
        }
        let shard = &reader.dataset.shards[reader.dataset.shard_at(range.start - 1)];
        let offset = range.start - shard.start;
        let start = match self.division {
            Division::Separators(id) => {
                let shift = u64::from(self.trailed);
                reader.find(id, range.start - shift..range.end)?.map(|at| at + shift)
            }
            _ if offset == shard.tokens() => Some(range.start),
            _ => Some(match shard.bounds()? {
                Some(bounds) => shard.start + bounds.span(bounds.holding(offset - 1)?)?.end,
                None => shard.start + offset.next_multiple_of(sample_length(shard).unwrap_or(1)),
            }),
        };
        Ok(start.filter(|&start| start < range.end))
    }

    /// A chain that begins or ends inside a document has one separator fewer than documents. Those that it has stay
    /// between the documents, so the lack moves to the edge where the new convention has it.
    fn add_chain(&mut self, reader: Reader, places: &[u64], format: OutputFormat) -> Result<()> {
        let (whole, first) = (places[0]..places[places.len() - 1], self.stretches.len());
        self.stretches.extend(places.windows(2).map(|pair| Stretch { tokens: pair[0]..pair[1], bare: false }));
        let (Division::Separators(id), false) = (self.division, self.adds) else { return Ok(()) };
        let edge = if self.trailed { whole.end - 1 } else { whole.start };
        let lacks_one = reader.find(id, edge..edge + 1)?.is_none();
        // In an index it would be the only document that does not end as the others do, so there it gets one.
        let stays_bare = lacks_one && !(format.has_index() && reader.find(id, whole)?.is_some());
        let open_edge = if self.trails { self.stretches.len() - 1 } else { first };
        self.stretches[open_edge].bare = stays_bare;
        // The separator alone was its document, and has moved to the neighbour.
        let tokens = self.stretches[open_edge].tokens.clone();
        if stays_bare && tokens.end - tokens.start == 1 && places.len() > 2 && self.trails != self.trailed {
            let neighbour = if self.trails { open_edge - 1 } else { open_edge + 1 };
            let other = self.stretches[neighbour].tokens.clone();
            self.stretches[neighbour] =
                Stretch { tokens: other.start.min(tokens.start)..other.end.max(tokens.end), bare: true };
            self.stretches.remove(open_edge);
        }
        Ok(())
    }
}

fn expect_possible(dataset: &Dataset, division: Division, format: OutputFormat, adds: bool) -> Result<()> {
    let has_index = |shard: &Shard| matches!(shard.contents.rows, Rows::Documents(_));
    let keeps_index = division == Division::Index && format.has_index();
    if adds && division == Division::Samples {
        let message = "These are packed samples, not documents, so there is no place to add a separator.";
        return Err(Failure::new(FailureCode::BadOption, message, "Leave out --add-separators."));
    }
    match dataset.shards.iter().find(|shard| has_index(shard) && !keeps_index) {
        Some(shard) if dataset.separator().is_none() => {
            let cause = "only its index tells its documents apart, and they would run together without it.";
            let hint = "Name the --tokenizer or the --separator, and pass --add-separators if documents lack it. \
                        Or convert to megatron or datatrove, which have an index.";
            Err(Failure::at(FailureCode::UnknownSeparator, &shard.path, cause, hint))
        }
        Some(shard) if !dataset.indexed => {
            let cause = "its index lists documents, and other files of the set have no such index.";
            Err(Failure::at(FailureCode::UnsupportedInput, &shard.path, cause, "Convert the two kinds separately."))
        }
        _ => Ok(()),
    }
}
