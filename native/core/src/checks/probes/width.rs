//! Ids stored in the wrong number of bits.

use std::collections::HashSet;

use super::prelude::*;
use crate::{dataset::Tokens, formats::Dtype};

/// Of each segment.
const SAMPLE_TOKENS: u64 = 2048;
const FEWEST_TOKENS: usize = 64;
/// No vocabulary in use has more ids, so the upper half of a 32-bit id is below 8.
const MOST_LIKELY_IDS: u32 = 1 << 19;

struct Width<'a>(&'a Context<'a>);

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let named =
        context.tokenizer_for(&[Code::VocabExceedsWidth], report).filter(|_| !context.dataset.interpretation.guessed);
    report.require(named, &[Code::VocabExceedsWidth], "The tokenizer is a guess. Name it with --tokenizer.");
    Width(context).started()
}

/// Text uses many ids and repeats some of them. That sets it apart from a loop and from noise.
fn is_like_text(ids: impl ExactSizeIterator<Item = u16>) -> bool {
    let count = ids.len();
    (12..count * 9 / 10).contains(&ids.collect::<HashSet<_>>().len())
}

fn is_wrong(tokens: Tokens) -> bool {
    match tokens {
        _ if tokens.len() < FEWEST_TOKENS => false,
        Tokens::Narrow(ids) => {
            let (pairs, _) = ids.as_chunks::<2>();
            let upper_halves = pairs.iter().filter(|[_, upper]| u32::from(*upper) < MOST_LIKELY_IDS >> 16).count();
            upper_halves * 100 >= pairs.len() * 99 && is_like_text(pairs.iter().map(|[lower, _]| *lower))
        }
        Tokens::Wide(ids) => {
            let too_high = ids.iter().filter(|&&id| id >= MOST_LIKELY_IDS).count();
            too_high * 2 > ids.len() && is_like_text(bytemuck::cast_slice::<_, u16>(ids).iter().copied())
        }
    }
}

impl Probe for Width<'_> {
    type Look = Option<u64>;
    /// The offset of the shard's first sample that is wrong.
    type State = Option<u64>;

    fn look(&self, Seen { segment, .. }: &Seen) -> Self::Look {
        let start = segment.range.start & !1;
        is_wrong(segment.near(start..start + SAMPLE_TOKENS)).then_some(start)
    }

    fn merge(&self, first: &mut Self::State, look: Self::Look) {
        *first = first.or(look);
    }

    fn shard(&self, first: &mut Self::State, subject: &Subject, report: &mut Report) {
        let is_narrow = subject.shard.layout.is_some_and(|layout| layout.dtype == Dtype::Uint16);
        if let Some(offset) = first.take() {
            let (message, stated, real) = if is_narrow {
                ("every second value is nearly 0: these are 32-bit ids, read as 16-bit.", 16, 32)
            } else {
                ("most values are far past any vocabulary: these are 16-bit ids, read in pairs as 32-bit.", 32, 16)
            };
            let finding = subject.finding(Code::WrongWidth, message).at(offset, FEWEST_TOKENS as u64);
            report.add(finding.values(format!("{stated}-bit ids"), format!("{real}-bit ids")));
        }
        let dataset = self.0.dataset;
        if let Some(tokenizer) = dataset.tokenizer().filter(|_| !dataset.interpretation.guessed)
            && is_narrow
            && tokenizer.dtype() == Dtype::Uint32
        {
            let size = exact(tokenizer.vocabulary.size().into());
            let message =
                format!("the tokenizer has {size} ids and 16 bits hold 65,536, so the higher ones were wrapped.");
            report.add(
                subject.finding(Code::VocabExceedsWidth, message).values("at most 65,536 ids", format!("{size} ids")),
            );
        }
    }
}
