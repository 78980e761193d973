//! Ids stored in the wrong number of bits.

use std::collections::HashSet;

use base::model::{Dtype, Tokens};
use dataset::Shard;

use super::prelude::*;

pub const CHECK: Check = Check { codes: &[WRONG_WIDTH, VOCAB_EXCEEDS_WIDTH], thresholds: &[], start };

pub const WRONG_WIDTH: Code = Code(&CodeInfo {
    name: "wrong-width",
    severity: Severity::Error,
    title: "Wrong id width or byte order",
    when: "The ids are wider than the header says, so at least every second value is nearly 0; or they are narrower; or their bytes are swapped.",
    hint: || "The writer's array had another type than its header. Fix the writer, and write the shard again.".into(),
    explained_by: &[],
    needs_tokens: true,
});

pub const VOCAB_EXCEEDS_WIDTH: Code = Code(&CodeInfo {
    name: "vocab-exceeds-width",
    severity: Severity::Error,
    title: "Wrapped ids",
    when: "The tokenizer has ids of 65,536 or more and the shard is 16-bit, so those ids were wrapped. With no tokenizer, the ids are those of a widely used one with their upper bits lost.",
    hint: || {
        text!("The wrapped ids cannot be recovered. Tokenize again into 32-bit shards, or check {}.", Opt::Tokenizer)
    },
    explained_by: &[WRONG_WIDTH],
    needs_tokens: true,
});

/// How many tokens of each segment are examined.
const SAMPLE_TOKENS: u64 = 2048;
const MIN_TOKENS: usize = 64;
/// No vocabulary in use has more ids, so the upper half of a 32-bit id is below 8.
const MAX_LIKELY_IDS: u32 = 1 << 19;

struct Width<'a>(&'a Context<'a>);

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    context.tokenizer_for(&[VOCAB_EXCEEDS_WIDTH], report);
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
        _ if tokens.len() < MIN_TOKENS => return None,
        Tokens::Narrow(ids) => (ids, 16),
        Tokens::Wide(ids) => {
            let halves = bytemuck::cast_slice(ids);
            let too_high = ids.iter().filter(|&&id| id >= MAX_LIKELY_IDS).count();
            if too_high * 2 > ids.len() && is_like_text(halves.iter().copied()) {
                return Some(16);
            }
            (halves, 32)
        }
    };
    // 64 bits is NumPy's and PyTorch's default for whole numbers.
    [64, 32].into_iter().filter(|&bits| bits > stated).find(|&bits| {
        let ids = halves.chunks_exact(bits as usize / 16);
        let is_small = |id: &&[u16]| u32::from(id[1]) < MAX_LIKELY_IDS >> 16 && id[2..].iter().all(|&half| half == 0);
        ids.clone().filter(is_small).count() * 100 >= ids.len() * 99 && is_like_text(ids.map(|id| id[0]))
    })
}

/// Whether the file's size matches the header's count of ids, at `bits` per id.
fn size_matches_width(shard: &Shard, bits: u32) -> bool {
    let promised =
        shard.contents.shape.iter().try_fold(u64::from(bits / 8), |bytes, &length| bytes.checked_mul(length));
    shard.layout.is_some_and(|layout| promised == shard.bytes().checked_sub(layout.data_offset))
}

impl Probe for Width<'_> {
    /// The offset of a sample that is wrong, and the real width of its ids.
    type SegmentResult = Option<(u64, u32)>;
    /// The first such result in the current shard.
    type State = Self::SegmentResult;

    fn scan_segment(&self, ScannedSegment { segment, .. }: &ScannedSegment) -> Self::SegmentResult {
        let start = segment.range.start & !3;
        real_bits(segment.slice_with_margins(start..start + SAMPLE_TOKENS)).map(|bits| (start, bits))
    }

    fn merge(&self, first: &mut Self::State, result: Self::SegmentResult) {
        *first = first.or(result);
    }

    fn shard(&self, first: &mut Self::State, scanned: &ScannedShard, report: &mut Report) {
        let is_narrow = scanned.shard.layout.is_some_and(|layout| layout.dtype == Dtype::Uint16);
        if let Some((offset, real)) = first.take() {
            let stated = if is_narrow { 16 } else { 32 };
            let sign = match real / stated {
                0 => "most values are far past any vocabulary",
                2 => "every second value is nearly 0",
                _ => "three values in four are nearly 0",
            };
            let message = format!("{sign}: these are {real}-bit ids, read as {stated}-bit.");
            let mut finding = scanned.finding(WRONG_WIDTH, message).at(offset, MIN_TOKENS as u64);
            if scanned.shard.format().is_some_and(|format| format.takes_dtype)
                && scanned.shard.contents.sidecars.is_empty()
            {
                finding = finding.with_hint(text!(
                    "Nothing in the file gives its width. Use {}.",
                    Opt::Dtype.set_to(format!("uint{real}"))
                ));
            }
            report.add(finding.values(format!("{stated}-bit ids"), format!("{real}-bit ids")));
            if size_matches_width(scanned.shard, real) {
                [Code::TRUNCATED, Code::TRAILING_BYTES]
                    .into_iter()
                    .for_each(|code| report.withdraw(code, scanned.index));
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
            report
                .add(scanned.finding(VOCAB_EXCEEDS_WIDTH, message).values("at most 65,536 ids", format!("{size} ids")));
        }
    }

    fn finish(&self, _: &mut Self::State, _: &Scan, report: &mut Report) -> Result<()> {
        for code in [WRONG_WIDTH, VOCAB_EXCEEDS_WIDTH] {
            report.merge_if_in_all(code, self.0.readable_shards());
        }
        Ok(())
    }
}
