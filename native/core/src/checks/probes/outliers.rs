//! Shards and stretches whose distribution is far from the rest.

use super::prelude::*;
use crate::scan::Sketch;

/// In fewer tokens, a single document decides the distribution.
const FEWEST_TOKENS: u64 = 1 << 14;
/// With fewer parts there is no "rest" to differ from.
const FEWEST_PARTS: usize = 3;
/// In a mixed corpus everything is somewhat far, so a part must also be this many times as far as the median one.
const TIMES_THE_MEDIAN: f64 = 2.0;

struct Outliers<'a>(&'a Context<'a>);

struct Part {
    at: u64,
    tokens: u64,
    distance: f64,
}

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    context.whole_data_for(&[Code::Drift], report);
    Outliers(context).started()
}

impl Probe for Outliers<'_> {
    type Look = ();
    type State = Vec<(usize, Sketch)>;

    fn look(&self, _: &Seen) {}

    fn merge(&self, _: &mut Self::State, (): ()) {}

    fn shard(&self, shards: &mut Self::State, subject: &Subject, _: &mut Report) {
        shards.extend((subject.counts.tokens >= FEWEST_TOKENS).then(|| (subject.index, Sketch::of(subject.counts))));
    }

    fn finish(&self, shards: &mut Self::State, scan: &Scan, report: &mut Report) -> Result<()> {
        let (whole, Context { dataset, thresholds, .. }) = (Sketch::of(&scan.counts), self.0);
        let shards = shards.iter().map(|(index, sketch)| {
            let shard = &dataset.shards[*index];
            Part { at: shard.start, tokens: shard.tokens(), distance: sketch.distance(&whole.without(sketch)) }
        });
        self.judge(Code::OutlierShard, "shard", shards.collect(), thresholds.outlier_shard, report);

        if !self.0.sampled {
            let joined = FEWEST_TOKENS.div_ceil((dataset.tokens / scan.stretches.len().max(1) as u64).max(1));
            let stretches = scan.stretches.chunks_exact(joined as usize).map(|group| {
                let mut sketch = group[0].sketch.clone();
                group[1..].iter().for_each(|stretch| sketch.add(&stretch.sketch));
                Part {
                    at: group[0].at,
                    tokens: group.iter().map(|stretch| stretch.tokens).sum(),
                    distance: sketch.distance(&whole),
                }
            });
            self.judge(Code::Drift, "stretch", stretches.collect(), thresholds.drift, report);
        }
        Ok(())
    }
}

impl Outliers<'_> {
    fn judge(&self, code: Code, noun: &str, mut parts: Vec<Part>, limit: f64, report: &mut Report) {
        if parts.len() < FEWEST_PARTS {
            return report.skip(code, "There is too little data to compare its parts.");
        }
        parts.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        let median = parts[parts.len() / 2].distance;
        let limit = limit.max(TIMES_THE_MEDIAN * median);
        let placed =
            parts.iter().filter(|part| part.distance > limit).map(|part| (Place::of(self.0.dataset, part.at), part));
        let far: Vec<_> = placed.filter(|(place, _)| !report.explains(code, place.shard)).collect();
        let total = far.len() as u64;
        // Every far shard is worth naming. Far stretches come in dozens, and the chart along the stream shows them.
        for (place, &Part { tokens, distance, .. }) in
            far.into_iter().take(if code == Code::Drift { 1 } else { usize::MAX })
        {
            let others = if code == Code::Drift && total > 1 {
                format!(" It is the farthest of {total} such.")
            } else {
                String::new()
            };
            let message = format!(
                "this {noun} of {} is at distance {distance:.2} from the rest, where the median {noun} is at {median:.2}.{others}",
                counted(tokens, "token")
            );
            report.add(
                Finding::of(code, message)
                    .at_place(place, tokens)
                    .values(format!("at most {limit:.2}"), format!("{distance:.2}")),
            );
        }
    }
}
