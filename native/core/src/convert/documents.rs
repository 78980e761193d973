//! Passes one stretch of tokens to a new shard, document by document.

use std::ops::Range;

use super::{
    cuts::{Cuts, Division, Stretch, sample_length},
    source::{Reader, Sum},
};
use crate::{
    dataset::{Shard, Tokens},
    failure::{Failure, FailureCode, Result},
    formats::{Dtype, blocks},
    pack::output::{ShardWriter, Style, recode},
    with_ids,
    wording::exact,
};

pub(super) struct Mover<'a> {
    reader: Reader<'a>,
    cuts: &'a Cuts,
    style: &'a Style,
    stretch: &'a Stretch,
    pub writer: ShardWriter,
    separator: Option<u32>,
    /// Whether the document under way, if there is one, came with its separator.
    had_separator: Option<bool>,
    pub documents: u64,
    /// Separators that lie inside an index's documents.
    pub inner_separators: u64,
}

/// Some of a source's ids, and the same as the new shard stores them.
#[derive(Clone, Copy)]
struct Block<'a> {
    ids: Tokens<'a>,
    stored: &'a [u8],
}

/// A value that is no id reads as 2^31 or more, so only `uint32` can give such an id.
pub(super) fn highest_id(from: Dtype, to: Dtype) -> u32 {
    let value_bits = to.bits() - usize::from(to.name().starts_with("int"));
    u32::MAX >> (32 - value_bits.min(if from == Dtype::Uint32 { 32 } else { 31 }))
}

impl<'a> Mover<'a> {
    pub fn new(
        reader: Reader<'a>,
        cuts: &'a Cuts,
        style: &'a Style,
        stretch: &'a Stretch,
        writer: ShardWriter,
    ) -> Self {
        let separator = reader.dataset.separator();
        Self { reader, cuts, style, stretch, writer, separator, had_separator: None, documents: 0, inner_separators: 0 }
    }

    pub fn run(&mut self) -> Result<Vec<Sum<'a>>> {
        let parts = self.reader.dataset.parts(self.stretch.tokens.clone());
        let sums = parts.map(|(shard, inside)| self.pass_part(shard, inside)).collect::<Result<_>>()?;
        match self.cuts.division {
            Division::Separators(_) if self.had_separator.is_some() => {
                self.end_document(!self.stretch.bare)?;
                self.reader.task.advance(0, 1, 0);
            }
            Division::AsIs => self.writer.end_document()?,
            _ => {}
        }
        Ok(sums)
    }

    fn pass_part(&mut self, shard: &'a Shard, inside: Range<u64>) -> Result<Sum<'a>> {
        let (reader, mut at, mut recoded) = (self.reader, inside.start, Vec::new());
        if at == 0 {
            reader.expect_sound_sidecars(shard)?;
        }
        let mut ends = self.listed_ends(shard, inside.clone())?.peekable();
        reader.read(shard, inside, |bytes, held| {
            let (ids, documents) = (held.tokens(), self.documents);
            self.expect_fit(shard, at, ids)?;
            let from = if matches!(ids, Tokens::Narrow(_)) { Dtype::Uint16 } else { Dtype::Uint32 };
            let is_same_width = from.width() == self.style.dtype.width();
            if !is_same_width {
                recode(ids.as_bytes(), from, self.style.dtype, &mut recoded);
            }
            let block = Block { ids, stored: if is_same_width { ids.as_bytes() } else { &recoded } };
            let (first, mut separators, mut start) = (at, Vec::new(), 0);
            at += ids.len() as u64;
            self.separator.into_iter().for_each(|id| ids.find(id, |index| separators.push(index)));
            match self.cuts.division {
                Division::Separators(_) => {
                    for end in separators.into_iter().map(|index| index + usize::from(self.cuts.trailed)) {
                        if end > start || self.had_separator.is_some() {
                            self.pass_last(block, std::mem::replace(&mut start, end)..end)?;
                            self.end_document(true)?;
                        }
                    }
                }
                division => {
                    *if division == Division::Index { &mut self.inner_separators } else { &mut self.documents } +=
                        separators.len() as u64;
                    while let Some(end) = ends.next_if(|end| !end.as_ref().is_ok_and(|&end| end > at)) {
                        let end = (end?.saturating_sub(first) as usize).max(start);
                        self.pass_last(block, std::mem::replace(&mut start, end)..end)?;
                        self.end_row(shard, first + end as u64)?;
                    }
                }
            }
            if start < ids.len() {
                self.pass(block, start..ids.len())?;
            }
            reader.task.advance(bytes.len() as u64, self.documents - documents, ids.len() as u64);
            Ok(())
        })
    }

    /// Where the documents or the samples that the format lists end, in a part that holds whole ones.
    fn listed_ends(&self, shard: &Shard, inside: Range<u64>) -> Result<Box<dyn Iterator<Item = Result<u64>>>> {
        Ok(match (self.cuts.division, shard.bounds()?, sample_length(shard)) {
            (Division::Index, Some(bounds), _) => {
                let documents = blocks(bounds.begun_in(inside)?);
                Box::new(documents.flat_map(move |block| match bounds.ends(block) {
                    Ok(ends) => ends.into_iter().map(Ok).collect(),
                    Err(failure) => vec![Err(failure)],
                }))
            }
            (Division::Samples, _, Some(length)) => {
                let end = inside.end;
                Box::new(inside.step_by(length as usize).map(move |start| Ok(end.min(start + length))))
            }
            _ => Box::new(std::iter::empty()),
        })
    }

    fn expect_fit(&self, shard: &Shard, at: u64, ids: Tokens) -> Result<()> {
        let (from, to) = (shard.layout.map_or(self.style.dtype, |layout| layout.dtype), self.style.dtype);
        let highest = highest_id(from, to);
        let is_safe = highest >= if matches!(ids, Tokens::Narrow(_)) { u16::MAX.into() } else { u32::MAX };
        #[allow(clippy::useless_conversion, reason = "it is compiled for each width")]
        let bits = || with_ids!(ids, |ids| u32::from(ids.iter().fold(0, |bits, id| bits | id)));
        if is_safe || bits() <= highest {
            return Ok(());
        }
        let (id, offset) = ids.iter().zip(at..).find(|&(id, _)| id > highest).unwrap_or_default();
        let (cause, hint) = match id > highest_id(from, Dtype::Uint32) {
            true => {
                ("is negative or too large for an id".into(), "Convert it with --format stream, which keeps any value.")
            }
            false => (
                format!("is {}, which does not fit {}", exact(id.into()), to.name()),
                "Choose a wider --out-dtype, or check the --tokenizer.",
            ),
        };
        Err(Failure::at(FailureCode::OverLimit, &shard.path, format!("token {} {cause}.", exact(offset)), hint))
    }

    fn moves_separators(&self) -> bool {
        matches!(self.cuts.division, Division::Index | Division::Separators(_))
    }

    fn is_separator(&self, block: Block, range: &Range<usize>, index: usize) -> bool {
        self.moves_separators()
            && !range.is_empty()
            && self.separator.is_some()
            && block.ids.get(index) == self.separator
    }

    /// Passes on a part of a document, and begins one if none is under way.
    fn pass(&mut self, block: Block, mut range: Range<usize>) -> Result<()> {
        if self.had_separator.is_none() {
            let has_separator = !self.cuts.trailed && self.is_separator(block, &range, range.start);
            (self.had_separator, range.start) = (Some(has_separator), range.start + usize::from(has_separator));
            let gets_one = match self.cuts.division {
                Division::Separators(_) => !(self.stretch.bare && self.documents == 0),
                // Without an index, a document that turns out to have none is refused.
                Division::Index => has_separator || !self.style.format.has_index(),
                Division::Samples | Division::AsIs => false,
            };
            if gets_one && !self.cuts.trails {
                self.put_separator()?;
            }
        }
        let width = self.style.dtype.width();
        self.writer.append(&block.stored[range.start * width..range.end * width])
    }

    /// The same for a document's last part.
    fn pass_last(&mut self, block: Block, range: Range<usize>) -> Result<()> {
        let has_separator = self.cuts.trailed && self.is_separator(block, &range, range.end.wrapping_sub(1));
        self.pass(block, range.start..range.end - usize::from(has_separator))?;
        self.had_separator = self.had_separator.map(|had| had || has_separator);
        Ok(())
    }

    fn put_separator(&mut self) -> Result<()> {
        let width = self.style.dtype.width();
        self.separator.map_or(Ok(()), |id| self.writer.append(&u64::from(id).to_le_bytes()[..width]))
    }

    fn end_document(&mut self, gets_separator: bool) -> Result<()> {
        if gets_separator && self.cuts.trails {
            self.put_separator()?;
        }
        (self.had_separator, self.documents) = (None, self.documents + 1);
        self.writer.end_document()
    }

    /// Ends a sample, or a document of an index.
    fn end_row(&mut self, shard: &Shard, end: u64) -> Result<()> {
        if self.cuts.division == Division::Samples {
            return self.writer.end_document();
        }
        let had_separator = self.had_separator == Some(true);
        self.inner_separators -= u64::from(had_separator);
        if !(had_separator || self.cuts.adds || self.style.format.has_index()) {
            let cause = format!(
                "the document that ends at token {} has no separator, and {} has no index to tell it from the next.",
                exact(end),
                self.style.format.word()
            );
            let hint = "Pass --add-separators, or convert to megatron or datatrove, which have an index.";
            return Err(Failure::at(FailureCode::UnsupportedInput, &shard.path, cause, hint));
        }
        self.end_document(had_separator || self.cuts.adds)
    }
}
