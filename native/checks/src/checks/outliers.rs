//! Shards and sections of the stream whose distribution is far from the rest. Messages call a section a "stretch".

use dataset::Folder;
use scan::{Counts, Section, Sketch};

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
    when: "A stretch's distribution is far from that of the whole, and twice as far as the median stretch's; or stretches are far closer to their neighbours than to distant ones, as in a corpus in source order.",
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
    meaning: "The greatest Jensen-Shannon distance of a stretch from the whole. Half of it is the limit for source order",
};

/// In fewer tokens, a single document decides the distribution.
const MIN_TOKENS: u64 = 1 << 14;
/// With fewer parts there is no "rest" to differ from.
const MIN_PARTS: usize = 3;
/// In a mixed corpus everything is somewhat far, so a part must also be this many times as far as the median one.
const MIN_RATIO_TO_MEDIAN: f64 = 2.0;

struct Outliers<'a>(&'a Context<'a>);

/// In source order, distant stretches are this many times as far apart as neighbours. Shuffled, the ratio is 1.
const MIN_RATIO_TO_NEIGHBOURS: f64 = 1.3;
const MIN_ORDERED_PARTS: usize = 8;

struct Distance {
    at: u64,
    tokens: u64,
    distance: f64,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    context.whole_data_for(&[DRIFT], report);
    Outliers(context).started()
}

impl OfCounts for Outliers<'_> {
    type State = Vec<(usize, Sketch)>;

    fn shard(&self, shards: &mut Self::State, scanned: &ScannedShard, _: &mut Report) {
        shards.extend((scanned.content.tokens >= MIN_TOKENS).then(|| (scanned.index, Sketch::of(scanned.content))));
    }

    fn finish(&self, shards: &mut Self::State, scan: &Scan, report: &mut Report) {
        let (mut whole, dataset) = (Sketch::of(&Counts::default()), self.0.dataset);
        shards.iter().for_each(|(_, sketch)| whole.add(sketch));
        let shards = shards.iter().map(|(index, sketch)| {
            let shard = &dataset.shards[*index];
            Distance { at: shard.start, tokens: shard.tokens(), distance: sketch.distance(&whole.without(sketch)) }
        });
        self.report_outliers(OUTLIER_SHARD, "shard", shards.collect(), self.0.limit(&OUTLIER_SHARD_LIMIT), report);

        if self.0.sampled {
            return;
        }
        let joined = MIN_TOKENS.div_ceil((dataset.tokens / scan.sections.len().max(1) as u64).max(1));
        let join = |group: &[Section]| {
            let mut all = group[0].clone();
            for section in &group[1..] {
                all.tokens += section.tokens;
                all.sketch.add(&section.sketch);
            }
            all
        };
        let (sections, whole): (Vec<_>, _) =
            (scan.sections.chunks_exact(joined as usize).map(join).collect(), Sketch::of(&scan.counts));
        let distances =
            sections.iter().map(|it| Distance { at: it.at, tokens: it.tokens, distance: it.sketch.distance(&whole) });
        self.report_outliers(DRIFT, "stretch", distances.collect(), self.0.limit(&DRIFT_LIMIT), report);
        if report.result_of(DRIFT).findings == 0 {
            self.source_order(&sections).into_iter().for_each(|finding| report.add(finding));
        }
    }
}

impl Outliers<'_> {
    fn is_shuffled(&self) -> bool {
        let is_shuffled = |folder: &Folder| folder.manifest().and_then(|it| it.options.as_ref()?.shuffle).is_some();
        matches!(&self.0.dataset.folders[..], [only] if is_shuffled(only))
    }

    fn finding(&self, code: Code, message: String) -> Finding {
        let hint = "The set is already in random order, so this is probably a few long documents. Read some of it.";
        if self.is_shuffled() { Finding::new(code, message, hint) } else { Finding::of(code, message) }
    }

    /// When the sources are of similar size, every stretch is far from the whole and none stands out.
    fn source_order(&self, sections: &[Section]) -> Option<Finding> {
        let distances = |lag: usize| sections.iter().zip(&sections[lag..]).map(|(a, b)| a.sketch.distance(&b.sketch));
        let mean = |lag: usize| distances(lag).sum::<f64>() / (sections.len() - lag) as f64;
        let count = Some(sections.len()).filter(|&count| count >= MIN_ORDERED_PARTS && !self.is_shuffled())?;
        let (near, far, limit) = (mean(1), mean(count / 2).max(mean(count / 4)), self.0.limit(&DRIFT_LIMIT) / 2.0);
        let (_, change) = distances(1).zip(&sections[1..]).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let message = format!(
            "the corpus seems to be in source order: distant stretches are {far:.2} apart, and neighbours {near:.2}. The sharpest change is here."
        );
        let finding = self.finding(DRIFT, message).at_place(self.0.dataset.place(change.at), change.tokens);
        (far > limit && far > MIN_RATIO_TO_NEIGHBOURS * near)
            .then(|| finding.values(format!("at most {limit:.2}"), format!("{far:.2}")))
    }

    fn report_outliers(&self, code: Code, noun: &str, mut parts: Vec<Distance>, limit: f64, report: &mut Report) {
        if parts.len() < MIN_PARTS {
            return report.skip(code, SkipCause::CannotCheck, "There is too little data to compare its parts.");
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
                self.finding(code, message)
                    .at_place(place, tokens)
                    .values(format!("at most {limit:.2}"), format!("{distance:.2}")),
            );
        }
    }
}
