//! Whether the tokenizer made the data, judged on a sample from each segment.

use super::prelude::*;
use crate::{dataset::agreement::Agreement, tokenizer::Tokenizer};

const SAMPLE_TOKENS: u64 = 512;
const FEWEST_PAIRS: u64 = 100;

struct Fit<'a> {
    tokenizer: &'a Tokenizer,
    least: f64,
}

#[derive(Default)]
pub struct State {
    shard: Agreement,
    /// The sample that agreed least.
    worst: Option<(f64, u64)>,
    judged: bool,
}

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let Some(tokenizer) = context.encoder_for(&[Code::TokenizerMismatch], report) else { return Ok(None) };
    Fit { tokenizer, least: context.thresholds.tokenizer_mismatch }.started()
}

impl Probe for Fit<'_> {
    type Look = (Agreement, u64);
    type State = State;

    fn look(&self, Seen { segment, .. }: &Seen) -> Self::Look {
        let sample = segment.tokens().iter().take(SAMPLE_TOKENS as usize).collect();
        (Agreement::measure(self.tokenizer, &[sample]), segment.range.start)
    }

    fn merge(&self, state: &mut State, (agreement, offset): Self::Look) {
        if agreement.pairs >= FEWEST_PAIRS && state.worst.is_none_or(|(share, _)| agreement.share() < share) {
            state.worst = Some((agreement.share(), offset));
        }
        state.shard.pairs += agreement.pairs;
        state.shard.returned += agreement.returned;
    }

    fn shard(&self, state: &mut State, subject: &Subject, report: &mut Report) {
        let (agreement, offset) =
            (std::mem::take(&mut state.shard), state.worst.take().map_or(0, |(_, offset)| offset));
        state.judged |= agreement.pairs >= FEWEST_PAIRS;
        if agreement.pairs >= FEWEST_PAIRS && agreement.share() < self.least {
            let message = format!("decoded and encoded again under {}, only {agreement}.", self.tokenizer.name);
            let finding = subject
                .finding(Code::TokenizerMismatch, message)
                .at(offset, SAMPLE_TOKENS.min(subject.shard.tokens() - offset));
            report.add(finding.values(format!("at least {}", percent(self.least)), percent(agreement.share())));
        }
    }

    fn finish(&self, state: &mut State, _: &Scan, report: &mut Report) -> Result<()> {
        report.require(
            state.judged.then_some(()),
            &[Code::TokenizerMismatch],
            "No shard has 100 different id pairs to judge by.",
        );
        Ok(())
    }
}
