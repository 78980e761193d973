//! Compares the start of each shard with the table of widely used tokenizers. That shows ids that were wrapped or
//! byte-swapped, and shards of another tokenizer, when no tokenizer is at hand.

use tokenizer::facts::{self, Distortion, Match};

use super::{
    prelude::*,
    tokenizer_fit::TOKENIZER_MISMATCH,
    width::{VOCAB_EXCEEDS_WIDTH, WRONG_WIDTH},
};

pub const CHECK: Check = Check { codes: &[], thresholds: &[], start };

pub const SAMPLE_TOKENS: u64 = 1 << 14;
/// A wrapped separator is an ordinary id too, so it confirms the wrapping only if it recurs.
const MIN_WRAPPED_SEPARATORS: u64 = 3;
const SHOWN_TOKENS: u64 = 64;

struct Recognition<'a> {
    context: &'a Context<'a>,
    /// What the whole set looks like, if it has no tokenizer.
    usual: Option<Match>,
}

fn start<'a>(context: &'a Context<'a>, _: &mut Report) -> Result<Option<Started<'a>>> {
    let usual = context.dataset.recognition()?.best().copied().filter(|_| context.dataset.tokenizer().is_none());
    Recognition { context, usual }.started()
}

impl Recognition<'_> {
    fn finding(&self, found: &Match, scanned: &ScannedShard) -> Option<Finding> {
        let (title, size) = (&found.facts.title, exact(found.facts.size.into()));
        Some(match found.distortion {
            Some(Distortion::ByteSwapped { bits }) => {
                let message =
                    format!("its bytes are swapped: read as big-endian {bits}-bit ids, it is text in {title}'s ids.");
                let hint = "Trainers read little-endian ids. Swap the bytes of each, as NumPy's byteswap() does.";
                scanned.finding(WRONG_WIDTH, message).with_hint(hint).values("little-endian", "big-endian")
            }
            // A small tokenizer may be a large one cut short. If it is the wrong one, another check says so.
            Some(Distortion::Wrapped)
                if self.context.dataset.tokenizer().is_none_or(|it| it.vocabulary.size() > 1 << 16) =>
            {
                let message = format!(
                    "it looks like {title}, which has {size} ids, but none is above 65,535, so the higher ones were wrapped."
                );
                let finding =
                    scanned.finding(VOCAB_EXCEEDS_WIDTH, message).values("at most 65,536 ids", format!("{size} ids"));
                if found.boundary_tokens >= MIN_WRAPPED_SEPARATORS {
                    finding
                } else {
                    finding.with_severity(Severity::Warning)
                }
            }
            _ => {
                let usual = &self.usual.filter(|usual| !usual.is_same_family(found))?.facts.title;
                let message = format!("its ids look like {title}'s, and the set's like {usual}'s.");
                let hint = "Two tokenizers made this set. Tokenize all of it with the one that you train with.";
                scanned.finding(TOKENIZER_MISMATCH, message).with_hint(hint).values(usual, title)
            }
        })
    }
}

impl Probe for Recognition<'_> {
    type SegmentResult = Option<Match>;
    type State = Option<Match>;

    fn scan_segment(&self, ScannedSegment { segment, .. }: &ScannedSegment) -> Option<Match> {
        (segment.range.start == 0)
            .then(|| facts::recognize(segment.slice_with_margins(0..SAMPLE_TOKENS)))?
            .first()
            .copied()
    }

    fn merge(&self, first: &mut Option<Match>, found: Option<Match>) {
        *first = first.or(found);
    }

    fn shard(&self, first: &mut Option<Match>, scanned: &ScannedShard, report: &mut Report) {
        let finding = first.take().and_then(|found| self.finding(&found, scanned));
        if let Some(finding) = finding.filter(|finding| !report.has_fault(finding.code, scanned.index)) {
            report.add(finding.at(0, SHOWN_TOKENS));
        }
    }
}
