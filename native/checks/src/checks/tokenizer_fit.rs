//! Checks that the tokenizer made the data, by re-encoding a sample of each segment.

use dataset::agreement::Agreement;
use tokenizer::Tokenizer;

use super::{
    entropy::LOW_ENTROPY,
    prelude::*,
    width::{VOCAB_EXCEEDS_WIDTH, WRONG_WIDTH},
};

pub const CHECK: Check = Check { codes: &[TOKENIZER_MISMATCH], thresholds: &[TOKENIZER_MISMATCH_LIMIT], start };

pub const TOKENIZER_MISMATCH: Code = Code(&CodeInfo {
    name: "tokenizer-mismatch",
    severity: Severity::Warning,
    title: "Tokenizer fit",
    when: "Decoding and re-encoding samples changes too many pairs of adjacent ids. It needs 100 different pairs.",
    hint: || {
        text!("Another tokenizer probably made the data. Check {} against the one that you train with.", Opt::Tokenizer)
    },
    explained_by: &[WRONG_WIDTH, VOCAB_EXCEEDS_WIDTH, LOW_ENTROPY],
    needs_tokens: true,
});

const TOKENIZER_MISMATCH_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "tokenizer-mismatch",
    default: 0.95,
    range: 0.0..=1.0,
    meaning: "The lowest share of sampled token pairs that re-encoding must leave unchanged",
};

const SAMPLE_TOKENS: u64 = 512;
const MIN_PAIRS: u64 = 100;

struct Fit<'a> {
    tokenizer: &'a Tokenizer,
    min_agreement: f64,
    shards: usize,
}

#[derive(Default)]
pub struct FitState {
    shard: Agreement,
    /// The agreement and the offset of the shard's worst sample.
    worst: Option<(f64, u64)>,
    has_enough_pairs: bool,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let Some(tokenizer) = context.encoder_for(&[TOKENIZER_MISMATCH], report) else { return Ok(None) };
    Fit { tokenizer, shards: context.readable_shards(), min_agreement: context.limit(&TOKENIZER_MISMATCH_LIMIT) }
        .started()
}

impl Probe for Fit<'_> {
    type SegmentResult = (Agreement, u64);
    type State = FitState;

    fn scan_segment(&self, ScannedSegment { segment, .. }: &ScannedSegment) -> Self::SegmentResult {
        let sample = segment.tokens().iter().take(SAMPLE_TOKENS as usize).collect();
        (Agreement::measure(self.tokenizer, &[sample]), segment.range.start)
    }

    fn merge(&self, state: &mut FitState, (agreement, offset): Self::SegmentResult) {
        if agreement.pairs >= MIN_PAIRS && state.worst.is_none_or(|(share, _)| agreement.share() < share) {
            state.worst = Some((agreement.share(), offset));
        }
        state.shard.pairs += agreement.pairs;
        state.shard.preserved += agreement.preserved;
    }

    fn shard(&self, state: &mut FitState, scanned: &ScannedShard, report: &mut Report) {
        let (agreement, offset) =
            (std::mem::take(&mut state.shard), state.worst.take().map_or(0, |(_, offset)| offset));
        state.has_enough_pairs |= agreement.pairs >= MIN_PAIRS;
        if agreement.pairs >= MIN_PAIRS && agreement.share() < self.min_agreement {
            let message = format!(
                "{} is probably not this data's tokenizer: {agreement}. The right one changes under 1%.",
                self.tokenizer.name
            );
            let finding = scanned
                .finding(TOKENIZER_MISMATCH, message)
                .at(offset, SAMPLE_TOKENS.min(scanned.shard.tokens() - offset));
            report.add(finding.values(format!("at least {}", percent(self.min_agreement)), percent(agreement.share())));
        }
    }

    fn finish(&self, state: &mut FitState, _: &Scan, report: &mut Report) -> Result<()> {
        report.merge_if_in_all(TOKENIZER_MISMATCH, self.shards);
        report.require(
            state.has_enough_pairs.then_some(()),
            &[TOKENIZER_MISMATCH],
            "No shard has the 100 different token pairs that this check needs.",
        );
        Ok(())
    }
}
