//! Shards and sections of the stream whose distribution is far from the rest. Messages call a section a "stretch".

use scan::Sketch;

use super::{
    entropy::LOW_ENTROPY,
    prelude::*,
    runs::{CONSTANT_RUN, REPETITION},
    tokenizer_fit::TOKENIZER_MISMATCH,
    width::WRONG_WIDTH,
};

pub const CHECK: Check =
    Check { codes: &[OUTLIER_SHARD, DRIFT], thresholds: &[OUTLIER_SHARD_LIMIT, DRIFT_LIMIT], start };

pub const OUTLIER_SHARD: Code = Code(&CodeInfo {
    name: "outlier-shard",
    severity: Severity::Note,
    title: "Outlier shards",
    when: "A shard's distribution is far from that of the rest, and twice as far as the median shard's.",
    hint: || "Read some of it. If the corpus is sorted by source, shuffle it.".into(),
    explained_by: &[WRONG_WIDTH, LOW_ENTROPY, CONSTANT_RUN, REPETITION, TOKENIZER_MISMATCH],
    needs_tokens: true,
});

pub const DRIFT: Code = Code(&CodeInfo {
    name: "drift",
    severity: Severity::Note,
    title: "Distribution drift",
    when: "A stretch's distribution is far from that of the whole, and twice as far as the median stretch's.",
    hint: || "Read some of it. If the corpus is sorted by source, shuffle it.".into(),
    explained_by: &[WRONG_WIDTH, LOW_ENTROPY, CONSTANT_RUN, REPETITION, TOKENIZER_MISMATCH, OUTLIER_SHARD],
    needs_tokens: true,
});

const OUTLIER_SHARD_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "outlier-shard",
    default: 0.2,
    range: 0.0..=1.0,
    meaning: "The greatest Jensen-Shannon distance of a shard from the rest",
};

const DRIFT_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "drift",
    default: 0.3,
    range: 0.0..=1.0,
    meaning: "The greatest Jensen-Shannon distance of a stretch from the whole",
};

/// In fewer tokens, a single document decides the distribution.
const MIN_TOKENS: u64 = 1 << 14;
/// With fewer parts there is no "rest" to differ from.
const MIN_PARTS: usize = 3;
/// In a mixed corpus everything is somewhat far, so a part must also be this many times as far as the median one.
const MIN_RATIO_TO_MEDIAN: f64 = 2.0;

struct Outliers<'a>(&'a Context<'a>);

struct Distance {
    at: u64,
    tokens: u64,
    distance: f64,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    context.whole_data_for(&[DRIFT], report);
    Outliers(context).started()
}

impl Probe for Outliers<'_> {
    type SegmentResult = ();
    type State = Vec<(usize, Sketch)>;

    fn scan_segment(&self, _: &ScannedSegment) {}

    fn merge(&self, _: &mut Self::State, (): ()) {}

    fn shard(&self, shards: &mut Self::State, scanned: &ScannedShard, _: &mut Report) {
        shards.extend((scanned.counts.tokens >= MIN_TOKENS).then(|| (scanned.index, Sketch::of(scanned.counts))));
    }

    fn finish(&self, shards: &mut Self::State, scan: &Scan, report: &mut Report) -> Result<()> {
        let (whole, dataset) = (Sketch::of(&scan.counts), self.0.dataset);
        let shards = shards.iter().map(|(index, sketch)| {
            let shard = &dataset.shards[*index];
            Distance { at: shard.start, tokens: shard.tokens(), distance: sketch.distance(&whole.without(sketch)) }
        });
        self.report_outliers(OUTLIER_SHARD, "shard", shards.collect(), self.0.limit(&OUTLIER_SHARD_LIMIT), report);

        if !self.0.sampled {
            let joined = MIN_TOKENS.div_ceil((dataset.tokens / scan.sections.len().max(1) as u64).max(1));
            let sections = scan.sections.chunks_exact(joined as usize).map(|group| {
                let mut sketch = group[0].sketch.clone();
                group[1..].iter().for_each(|section| sketch.add(&section.sketch));
                Distance {
                    at: group[0].at,
                    tokens: group.iter().map(|section| section.tokens).sum(),
                    distance: sketch.distance(&whole),
                }
            });
            self.report_outliers(DRIFT, "stretch", sections.collect(), self.0.limit(&DRIFT_LIMIT), report);
        }
        Ok(())
    }
}

impl Outliers<'_> {
    fn report_outliers(&self, code: Code, noun: &str, mut parts: Vec<Distance>, limit: f64, report: &mut Report) {
        if parts.len() < MIN_PARTS {
            return report.skip(code, "There is too little data to compare its parts.");
        }
        parts.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        let median = parts[parts.len() / 2].distance;
        let limit = limit.max(MIN_RATIO_TO_MEDIAN * median);
        let placed =
            parts.iter().filter(|part| part.distance > limit).map(|part| (self.0.dataset.place(part.at), part));
        let far: Vec<_> = placed.filter(|(place, _)| !report.explains(code, place.shard)).collect();
        let total = far.len() as u64;
        // Report every outlying shard, but only the farthest section: there can be dozens, and the chart shows them
        // all.
        for (place, &Distance { tokens, distance, .. }) in
            far.into_iter().take(if code == DRIFT { 1 } else { usize::MAX })
        {
            let others = if code == DRIFT && total > 1 {
                format!(" It is the farthest of {total} such stretches.")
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
