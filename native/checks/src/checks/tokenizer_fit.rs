//! Checks that the tokenizer made the data, by re-encoding a sample of each segment.

use base::{model::Tokens, text::Text};
use dataset::{Dataset, Shard, agreement::Agreement, masks::tokens_within};
use tokenizer::{Tokenizer, facts};

use super::{
    entropy::LOW_ENTROPY,
    prelude::*,
    recognition,
    unknown_tokens::UNKNOWN_TOKENS,
    width::{VOCAB_EXCEEDS_WIDTH, WRONG_WIDTH},
};

pub const CHECK: Check = Check { codes: &[TOKENIZER_MISMATCH], thresholds: &[TOKENIZER_MISMATCH_LIMIT], start };

pub const TOKENIZER_MISMATCH: Code = Code(&CodeInfo {
    name: "tokenizer-mismatch",
    severity: Severity::Warning,
    title: "Wrong tokenizer",
    when: "Decoding and re-encoding samples changes too many pairs of adjacent ids, in a whole shard or in a part of it. It needs 100 different pairs. With no tokenizer, a shard looks like another widely used one than the set does.",
    hint: || {
        text!("Another tokenizer probably made the data. Check {} against the one that you train with.", Opt::Tokenizer)
    },
    explained_by: &[Code::MIXED_FORMATS, WRONG_WIDTH, VOCAB_EXCEEDS_WIDTH, LOW_ENTROPY, UNKNOWN_TOKENS],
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
/// One sample must be this far below the limit to count as misfit. Random ids change about a tenth of their pairs.
const SAMPLE_MARGIN: f64 = 0.02;
/// A part of a shard is reported if at least this many of its samples misfit, and one in this many.
const MIN_MISFITS: u64 = 3;
const MAX_SAMPLES_PER_MISFIT: u64 = 25;

struct Fit<'a> {
    dataset: &'a Dataset,
    tokenizer: &'a Tokenizer,
    min_agreement: f64,
    shards: usize,
}

#[derive(Default)]
pub struct FitState {
    shard: Agreement,
    /// The agreement and the offset of the shard's worst sample.
    worst: Option<(f64, u64)>,
    /// Of the shard: its samples with enough pairs, and those that misfit.
    samples: u64,
    misfits: u64,
    has_enough_pairs: bool,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let Some(tokenizer) = context.encoder_for(&[TOKENIZER_MISMATCH], report) else { return Ok(None) };
    Fit {
        dataset: context.dataset,
        tokenizer,
        shards: context.readable_shards(),
        min_agreement: context.limit(&TOKENIZER_MISMATCH_LIMIT),
    }
    .started()
}

impl Fit<'_> {
    fn hint_naming_another(&self, shard: &Shard) -> Option<Text> {
        let ids = self.dataset.ids(shard.start..shard.end().min(shard.start + recognition::SAMPLE_TOKENS)).ok()?;
        let best = facts::recognize(Tokens::Wide(&ids)).first()?.facts;
        let is_another = best.size != self.tokenizer.vocabulary.size() && ids.iter().all(|&id| id < best.size);
        is_another.then(|| {
            text!("The ids look like {}'s. Check {} against the one that you train with.", &best.title, Opt::Tokenizer)
        })
    }
}

impl Probe for Fit<'_> {
    type SegmentResult = (Agreement, u64);
    type State = FitState;

    fn scan_segment(&self, ScannedSegment { segment, masked, .. }: &ScannedSegment) -> Self::SegmentResult {
        let is_text =
            |&(at, _): &(u64, u32)| masked.is_none_or(|masked| tokens_within(&masked.padding, at..at + 1) == 0);
        let text = segment.span().zip(segment.tokens().iter()).filter(is_text);
        let sample = text.map(|(_, id)| id).take(SAMPLE_TOKENS as usize).collect();
        (Agreement::measure(self.tokenizer, &[sample]), segment.range.start)
    }

    fn merge(&self, state: &mut FitState, (agreement, offset): Self::SegmentResult) {
        if agreement.pairs >= MIN_PAIRS && state.worst.is_none_or(|(share, _)| agreement.share() < share) {
            state.worst = Some((agreement.share(), offset));
        }
        if agreement.pairs >= MIN_PAIRS {
            state.samples += 1;
            state.misfits += u64::from(agreement.share() < self.min_agreement - SAMPLE_MARGIN);
        }
        state.shard.pairs += agreement.pairs;
        state.shard.preserved += agreement.preserved;
    }

    fn shard(&self, state: &mut FitState, scanned: &ScannedShard, report: &mut Report) {
        let (agreement, offset) =
            (std::mem::take(&mut state.shard), state.worst.take().map_or(0, |(_, offset)| offset));
        let (samples, misfits) = (std::mem::take(&mut state.samples), std::mem::take(&mut state.misfits));
        state.has_enough_pairs |= agreement.pairs >= MIN_PAIRS;
        if agreement.pairs >= MIN_PAIRS && agreement.share() < self.min_agreement {
            let message = format!(
                "{} is probably not this data's tokenizer: {agreement}. The right one changes under 1%.",
                self.tokenizer.name
            );
            let finding = scanned
                .finding(TOKENIZER_MISMATCH, message)
                .with_hint(self.hint_naming_another(scanned.shard).unwrap_or(TOKENIZER_MISMATCH.hint()))
                .at(offset, SAMPLE_TOKENS.min(scanned.shard.tokens() - offset));
            report.add(finding.values(format!("at least {}", percent(self.min_agreement)), percent(agreement.share())));
        } else if misfits >= MIN_MISFITS && misfits * MAX_SAMPLES_PER_MISFIT >= samples {
            let (name, share) = (&self.tokenizer.name, percent(misfits as f64 / samples as f64));
            let message = format!(
                "a part of it is not {name}'s: re-encoding changes {} of its {} samples ({share}).",
                exact(misfits),
                exact(samples)
            );
            let hint = "That part was overwritten, or another tokenizer made it. Read it, and write the shard again.";
            let finding = scanned.finding(TOKENIZER_MISMATCH, message).with_hint(hint).values("no such part", share);
            report.add(finding.at(offset, SAMPLE_TOKENS.min(scanned.shard.tokens() - offset)));
        }
    }

    fn finish(&self, state: &mut FitState, _: &Scan, report: &mut Report) -> Result<()> {
        report.merge_if_in_all(TOKENIZER_MISMATCH, self.shards);
        report.require(
            state.has_enough_pairs.then_some(()),
            &[TOKENIZER_MISMATCH],
            SkipCause::CannotCheck,
            "No shard has the 100 different token pairs that this check needs.",
        );
        Ok(())
    }
}
