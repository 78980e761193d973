//! Text that the tokenizer has no tokens for, so that it became the unknown token or single bytes.

use std::ops::RangeInclusive;

use tokenizer::Vocabulary;

use super::{padding::PADDING, prelude::*, runs::CONSTANT_RUN, width::WRONG_WIDTH};

pub const CHECK: Check = Check { codes: &[UNKNOWN_TOKENS], thresholds: &[UNKNOWN_TOKENS_LIMIT], start };

pub const UNKNOWN_TOKENS: Code = Code(&CodeInfo {
    name: "unknown-tokens",
    severity: Severity::Warning,
    title: "Unknown tokens",
    when: "Too much of a shard is the unknown token. It is a note when printable ASCII, such as the space, falls back to byte tokens.",
    hint: || {
        "The text that it stands for is lost. Use a tokenizer that covers the corpus, or one with byte fallback.".into()
    },
    explained_by: &[Code::MIXED_FORMATS, WRONG_WIDTH, PADDING, CONSTANT_RUN],
    needs_tokens: true,
});

const UNKNOWN_TOKENS_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "unknown-tokens",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The greatest share of tokens that may be the unknown token",
};

const MIN_TOKENS: u64 = 256;
const PRINTABLE: RangeInclusive<u32> = 0x20..=0x7E;
/// Rare characters are meant to fall back to bytes.
const MIN_FALLBACK_SHARE: f64 = 0.01;

struct Unknown<'a> {
    context: &'a Context<'a>,
    id: Option<u32>,
    check: ShareCheck<'a>,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    let id = dataset.interpretation.special.unknown.filter(|&id| Some(id) != dataset.separator());
    if id.is_none() && context.tokenizer_for(&[UNKNOWN_TOKENS], report).is_some() {
        report.skip(UNKNOWN_TOKENS, SkipCause::NotApplicable, "The tokenizer has no unknown token.");
    }
    let (limit, predicate) = (context.limit(&UNKNOWN_TOKENS_LIMIT), "are the unknown token");
    let check = ShareCheck { context, code: UNKNOWN_TOKENS, limit, min_total: MIN_TOKENS, noun: "tokens", predicate };
    Unknown { context, id, check }.started()
}

/// The id of byte 0, in a vocabulary that has the 256 bytes in order beside its tokens for characters.
fn first_fallback_id(vocabulary: &Vocabulary) -> Option<u32> {
    let is_first =
        |&first: &u32| (0..=u8::MAX).all(|byte| vocabulary.bytes_of(first + u32::from(byte)) == Some(&[byte]));
    let first = (0..vocabulary.size().min(1024)).find(is_first)?;
    vocabulary.id_of("e").is_some_and(|id| id != first + u32::from(b'e')).then_some(first)
}

impl Unknown<'_> {
    fn byte_fallback(&self, scan: &Scan) -> Option<Finding> {
        let first = first_fallback_id(&self.context.dataset.tokenizer()?.vocabulary)?;
        let counts = PRINTABLE.map(|byte| (scan.counts.of(first + byte), first + byte));
        let share = counts.clone().map(|(count, _)| count).sum::<u64>() as f64 / scan.counts.tokens.max(1) as f64;
        let (_, commonest) = counts.max().filter(|_| share > MIN_FALLBACK_SHARE)?;
        let message = format!(
            "{} of the tokens are common characters that fell back to bytes, most often id {}.",
            percent(share),
            self.context.name_of(commonest)
        );
        let hint = "The tokenizer lacks tokens for them, or its normalizer was lost. The text is whole, but it takes more tokens.";
        Some(Finding {
            actual: Some(percent(share)),
            ..Finding::new(UNKNOWN_TOKENS, message, hint).with_severity(Severity::Note)
        })
    }
}

impl Probe for Unknown<'_> {
    /// The position of the first one.
    type SegmentResult = Option<u64>;
    type State = Shares;

    fn scan_segment(&self, ScannedSegment { segment, counts, .. }: &ScannedSegment) -> Option<u64> {
        let id = self.id.filter(|&id| counts.of(id) > 0)?;
        segment.span().zip(segment.tokens().iter()).find(|&(_, other)| other == id).map(|(at, _)| at)
    }

    fn merge(&self, state: &mut Shares, first: Option<u64>) {
        first.into_iter().for_each(|at| state.shard.record(0, Example { at, tokens: 1, other: None }));
    }

    fn shard(&self, state: &mut Shares, scanned: &ScannedShard, report: &mut Report) {
        (state.shard.count, state.shard.total) =
            (self.id.map_or(0, |id| scanned.content.of(id)), scanned.content.tokens);
        self.check.close_shard(state, scanned, report);
    }

    fn finish(&self, state: &mut Shares, scan: &Scan, report: &mut Report) -> Result<()> {
        self.check.check_set(state, report);
        self.byte_fallback(scan).into_iter().for_each(|note| report.add(note));
        Ok(())
    }
}
