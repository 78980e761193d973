//! Shards with very low entropy, or that are mostly one id.

use super::{padding::PADDING, prelude::*, width::WRONG_WIDTH};

pub const CHECK: Check = Check { codes: &[LOW_ENTROPY], thresholds: &[LOW_ENTROPY_LIMIT, TOP_ID_SHARE_LIMIT], start };

pub const LOW_ENTROPY: Code = Code(&CodeInfo {
    name: "low-entropy",
    severity: Severity::Warning,
    title: "Low entropy",
    when: "One id is most of a shard, or the shard's entropy is very low. Shards under 256 tokens are not checked.",
    hint: || {
        "A tokenizer that does not know the text gives its unknown token for all of it. Read the shard, and check how it was made.".into()
    },
    explained_by: &[WRONG_WIDTH, PADDING],
    needs_tokens: true,
});

const LOW_ENTROPY_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "low-entropy",
    default: 3.0,
    range: 0.0..=32.0,
    meaning: "The lowest entropy of a shard, in bits per token",
};

const TOP_ID_SHARE_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "top-id-share",
    default: 0.5,
    range: 0.0..=1.0,
    meaning: "The greatest share of a shard that one id may be (`low-entropy`)",
};

/// A shorter shard cannot have much entropy, whatever it holds.
const MIN_TOKENS: u64 = 256;

struct Entropy<'a>(&'a Context<'a>);

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let long_enough = context.dataset.shards.iter().find(|shard| shard.tokens() >= MIN_TOKENS);
    report.require(long_enough, &[LOW_ENTROPY], SkipCause::CannotCheck, "No shard has 256 tokens.");
    Entropy(context).started()
}

impl OfCounts for Entropy<'_> {
    type State = ();

    fn shard(&self, (): &mut (), scanned: &ScannedShard, report: &mut Report) {
        let counts = scanned.content;
        let top = counts.ids.iter().rev().max_by_key(|&&(_, count)| count);
        let Some(&(id, count)) = top.filter(|_| counts.tokens >= MIN_TOKENS) else { return };
        let (share, bits) = (count as f64 / counts.tokens as f64, counts.entropy_bits());
        let (expected, actual) = if share > self.0.limit(&TOP_ID_SHARE_LIMIT) {
            (format!("at most {} of one id", percent(self.0.limit(&TOP_ID_SHARE_LIMIT))), percent(share))
        } else if bits < self.0.limit(&LOW_ENTROPY_LIMIT) {
            (format!("at least {} bits", self.0.limit(&LOW_ENTROPY_LIMIT)), format!("{bits:.2} bits"))
        } else {
            return;
        };
        let message = format!(
            "id {} is {} of the shard, and its entropy is {bits:.2} bits a token.",
            self.0.name_of(id),
            percent(share)
        );
        let finding = scanned.finding(LOW_ENTROPY, message).at(0, MIN_TOKENS).values(expected, actual);
        report.add(match id {
            0 if self.0.dataset.interpretation.special.unknown != Some(0) => finding.with_hint(
                "A file that was sized and never filled is all 0, and 0 is often the unknown token too. Check how the shard was made.",
            ),
            _ => finding,
        });
    }

    fn finish(&self, _: &mut Self::State, _: &Scan, report: &mut Report) {
        report.merge_if_in_all(LOW_ENTROPY, self.0.readable_shards());
    }
}
