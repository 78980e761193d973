//! Shards that say almost nothing.

use super::prelude::*;

/// A shorter shard cannot have much entropy, whatever it holds.
const FEWEST_TOKENS: u64 = 256;

struct Entropy<'a>(&'a Context<'a>);

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let judged = context.dataset.shards.iter().find(|shard| shard.tokens() >= FEWEST_TOKENS);
    report.require(judged, &[Code::LowEntropy], "No shard has 256 tokens.");
    Entropy(context).started()
}

impl Probe for Entropy<'_> {
    type Look = ();
    type State = ();

    fn look(&self, _: &Seen) {}

    fn merge(&self, (): &mut (), (): ()) {}

    fn shard(&self, (): &mut (), subject: &Subject, report: &mut Report) {
        let (counts, limits) = (subject.counts, self.0.thresholds);
        let top = counts.ids.iter().rev().max_by_key(|&&(_, count)| count);
        let Some(&(id, count)) = top.filter(|_| counts.tokens >= FEWEST_TOKENS) else { return };
        let (share, bits) = (count as f64 / counts.tokens as f64, counts.entropy_bits());
        let (expected, actual) = if share > limits.top_id_share {
            (format!("at most {} of one id", percent(limits.top_id_share)), percent(share))
        } else if bits < limits.low_entropy {
            (format!("at least {} bits", limits.low_entropy), format!("{bits:.2} bits"))
        } else {
            return;
        };
        let message = format!(
            "id {} is {} of the shard, and its entropy is {bits:.2} bits a token.",
            self.0.name_of(id),
            percent(share)
        );
        report.add(subject.finding(Code::LowEntropy, message).at(0, FEWEST_TOKENS).values(expected, actual));
    }
}
