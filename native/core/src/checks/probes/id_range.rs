//! Ids that the tokenizer does not have. A trainer meets one hours in, as a crash in the embedding lookup.

use super::prelude::*;
use crate::tokenizer::Tokenizer;

struct IdRange<'a> {
    tokenizer: &'a Tokenizer,
    guessed: bool,
    /// Ids need not be dense.
    lowest_unknown: u32,
}

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let Some(tokenizer) = context.tokenizer_for(&[Code::IdOutOfRange], report) else { return Ok(None) };
    let lowest_unknown = (0..).take_while(|&id| tokenizer.vocabulary.has(id)).count() as u32;
    IdRange { tokenizer, guessed: context.dataset.interpretation.guessed, lowest_unknown }.started()
}

impl Probe for IdRange<'_> {
    /// The offset and id of the first.
    type Look = Option<(u64, u32)>;
    type State = Self::Look;

    fn look(&self, Seen { segment, counts, .. }: &Seen) -> Self::Look {
        let is_unknown = |id| !self.tokenizer.vocabulary.has(id);
        counts.ids.iter().rev().take_while(|&&(id, _)| id >= self.lowest_unknown).find(|&&(id, _)| is_unknown(id))?;
        segment.range.clone().zip(segment.tokens().iter()).find(|&(_, id)| is_unknown(id))
    }

    fn merge(&self, first: &mut Self::State, look: Self::Look) {
        *first = first.or(look);
    }

    fn shard(&self, first: &mut Self::State, subject: &Subject, report: &mut Report) {
        let Some((offset, id)) = first.take() else { return };
        let Tokenizer { vocabulary, name, .. } = self.tokenizer;
        let known: u64 =
            subject.counts.ids.iter().filter(|&&(id, _)| vocabulary.has(id)).map(|&(_, count)| count).sum();
        let (count, highest) = (subject.counts.tokens - known, vocabulary.size().saturating_sub(1));
        let others = if count > 1 { format!(" The shard has {} such ids.", exact(count)) } else { String::new() };
        let message = format!("id {id} is not in the vocabulary, whose highest id is {highest}.{others}");
        let finding =
            subject.finding(Code::IdOutOfRange, message).at(offset, 1).values(format!("at most {highest}"), id);
        report.add(if self.guessed {
            let hint = format!("That {name} made the data is a guess. Name the --tokenizer to be sure.");
            finding.graded(Severity::Warning).with_hint(hint)
        } else {
            finding
        });
    }
}
