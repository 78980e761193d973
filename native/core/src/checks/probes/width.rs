//! Ids stored in the wrong number of bits.

use std::collections::HashSet;

use super::prelude::*;
use crate::{
    dataset::{Shard, Tokens},
    formats::{Dtype, ShardFormat},
};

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

/// How many bits the ids really have, when that is not what the header says.
fn real_bits(tokens: Tokens) -> Option<u32> {
    let (halves, stated): (&[u16], _) = match tokens {
        _ if tokens.len() < FEWEST_TOKENS => return None,
        Tokens::Narrow(ids) => (ids, 16),
        Tokens::Wide(ids) => {
            let halves = bytemuck::cast_slice(ids);
            let too_high = ids.iter().filter(|&&id| id >= MOST_LIKELY_IDS).count();
            if too_high * 2 > ids.len() && is_like_text(halves.iter().copied()) {
                return Some(16);
            }
            (halves, 32)
        }
    };
    // 64 bits is NumPy's and PyTorch's default for whole numbers.
    [64, 32].into_iter().filter(|&bits| bits > stated).find(|&bits| {
        let ids = halves.chunks_exact(bits as usize / 16);
        let is_small = |id: &&[u16]| u32::from(id[1]) < MOST_LIKELY_IDS >> 16 && id[2..].iter().all(|&half| half == 0);
        ids.clone().filter(is_small).count() * 100 >= ids.len() * 99 && is_like_text(ids.map(|id| id[0]))
    })
}

/// Whether the file holds just the ids that its header counts, had they so many bits.
fn is_whole_at(shard: &Shard, bits: u32) -> bool {
    let promised =
        shard.contents.shape.iter().try_fold(u64::from(bits / 8), |bytes, &length| bytes.checked_mul(length));
    shard.layout.is_some_and(|layout| promised == shard.bytes().checked_sub(layout.data_offset))
}

impl Probe for Width<'_> {
    /// The offset of a sample that is wrong, and the real width of its ids.
    type Look = Option<(u64, u32)>;
    /// The shard's first.
    type State = Self::Look;

    fn look(&self, Seen { segment, .. }: &Seen) -> Self::Look {
        let start = segment.range.start & !3;
        real_bits(segment.near(start..start + SAMPLE_TOKENS)).map(|bits| (start, bits))
    }

    fn merge(&self, first: &mut Self::State, look: Self::Look) {
        *first = first.or(look);
    }

    fn shard(&self, first: &mut Self::State, subject: &Subject, report: &mut Report) {
        let is_narrow = subject.shard.layout.is_some_and(|layout| layout.dtype == Dtype::Uint16);
        if let Some((offset, real)) = first.take() {
            let stated = if is_narrow { 16 } else { 32 };
            let sign = match real / stated {
                0 => "most values are far past any vocabulary",
                2 => "every second value is nearly 0",
                _ => "three values in four are nearly 0",
            };
            let message = format!("{sign}: these are {real}-bit ids, read as {stated}-bit.");
            let mut finding = subject.finding(Code::WrongWidth, message).at(offset, FEWEST_TOKENS as u64);
            if subject.shard.layout.is_some_and(|layout| layout.format == ShardFormat::Raw) {
                finding = finding.with_hint(format!("Nothing in the file gives its width. Give --dtype uint{real}."));
            }
            report.add(finding.values(format!("{stated}-bit ids"), format!("{real}-bit ids")));
            if is_whole_at(subject.shard, real) {
                [Code::Truncated, Code::TrailingBytes]
                    .into_iter()
                    .for_each(|code| report.withdraw(code, subject.index));
            }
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
