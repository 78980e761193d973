//! Padding that is trained on: runs of one id that fill rows up to their length.

use std::collections::BTreeMap;

use dataset::masks::tokens_within;

use super::{prelude::*, width::WRONG_WIDTH};
use crate::gcd;

pub const CHECK: Check = Check { codes: &[PADDING], thresholds: &[PADDING_LIMIT], start };

pub const PADDING: Code = Code(&CodeInfo {
    name: "padding",
    severity: Severity::Warning,
    title: "Padding that is trained on",
    when: "Too much of a shard is runs of one id that fill rows up to their length, and no mask leaves them out of the loss.",
    hint: || "The model will learn to predict padding. Pack the documents, or give the padding the label -100.".into(),
    explained_by: &[WRONG_WIDTH],
    needs_tokens: true,
});

const PADDING_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "padding",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The greatest share of tokens that may be padding that is trained on",
};

const MIN_RUN_TOKENS: u64 = 4;
/// Fewer runs than this may line up by chance.
const MIN_RUNS: u64 = 8;
const MIN_ROW_TOKENS: u64 = 16;
const MAX_POSITIONS: usize = 256;

struct Padding<'a>(&'a Context<'a>);

/// The starts, or the ends, of one id's runs.
#[derive(Default)]
struct Sides {
    count: u64,
    /// How many are also the start or the end of an indexed document.
    at_document_bound: u64,
    /// Those of the first runs.
    positions: Vec<u64>,
}

impl Sides {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.at_document_bound += other.at_document_bound;
        self.positions.extend(other.positions.into_iter().take(MAX_POSITIONS - self.positions.len()));
    }

    /// Whether most are a whole number of rows apart, for some length of a row.
    fn are_aligned(&self) -> bool {
        let gaps: Vec<_> = self.positions.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let mut lengths = gaps.windows(2).map(|pair| gcd(pair[0], pair[1])).filter(|&length| length >= MIN_ROW_TOKENS);
        lengths.any(|length| gaps.iter().filter(|&gap| gap % length == 0).count() * 3 >= gaps.len() * 2)
    }
}

#[derive(Default)]
pub struct IdRuns {
    sides: [Sides; 2],
    tokens: u64,
    trained: Share,
}

impl IdRuns {
    fn are_padding(&self, shard_tokens: u64) -> bool {
        let [starts, ends] = &self.sides;
        let fill_documents = self.sides.iter().any(|it| it.at_document_bound * 10 >= it.count * 9);
        // A hole in a file is aligned on both sides, and padding on one.
        let fill_rows = starts.are_aligned() != ends.are_aligned();
        let has_text_between = shard_tokens - self.tokens >= MIN_RUN_TOKENS * starts.count;
        starts.count.min(ends.count) >= MIN_RUNS && has_text_between && (fill_documents || fill_rows)
    }
}

fn start<'a>(context: &'a Context<'a>, _: &mut Report) -> Result<Option<Started<'a>>> {
    Padding(context).started()
}

impl Padding<'_> {
    fn runs_of(&self, id: u32, ScannedSegment { segment, documents, masked, .. }: &ScannedSegment) -> IdRuns {
        let (span, from) = (segment.span(), segment.range.start.saturating_sub(MIN_RUN_TOKENS));
        let mut runs: Vec<std::ops::Range<u64>> = Vec::new();
        segment.slice_with_margins(from..segment.range.end + MIN_RUN_TOKENS).find(id, |index| {
            let at = segment.shard.start + from + index as u64;
            match runs.last_mut() {
                Some(last) if last.end == at => last.end += 1,
                Some(last) if last.end - last.start < MIN_RUN_TOKENS => *last = at..at + 1,
                _ => runs.push(at..at + 1),
            }
        });
        runs.retain(|run| run.end - run.start >= MIN_RUN_TOKENS && run.start < span.end && run.end > span.start);
        let parts =
            documents.filter(|_| self.0.dataset.indexed && !runs.is_empty()).into_iter().flat_map(|it| it.parts());
        let bounds =
            parts.flat_map(|part| [part.begins.then_some(part.span.start), part.ends.then_some(part.span.end)]);
        let (bounds, mut found): (Vec<_>, _) = (bounds.flatten().collect(), IdRuns::default());
        for run in runs {
            let own = run.start.max(span.start)..run.end.min(span.end);
            let (length, untrained) =
                (own.end - own.start, masked.map_or(0, |it| tokens_within(&it.untrained, own.clone())));
            found.tokens += length;
            found.trained.record(length - untrained, Example { at: own.start, tokens: length, other: None });
            // Masked padding is cut from the documents, so it has no bound of theirs at its far end.
            let is_masked = masked.is_some_and(|it| tokens_within(&it.padding, own.clone()) > 0);
            for (sides, (at, inside)) in found.sides.iter_mut().zip([(run.start, own.start), (run.end, own.end)]) {
                // A separator may follow the padding.
                let is_bound = is_masked || [at, at + 1].iter().any(|at| bounds.binary_search(at).is_ok());
                if at == inside {
                    sides.add(Sides { count: 1, at_document_bound: is_bound.into(), positions: vec![at] });
                }
            }
        }
        found
    }
}

impl Probe for Padding<'_> {
    type SegmentResult = Vec<(u32, IdRuns)>;
    type State = BTreeMap<u32, IdRuns>;

    fn scan_segment(&self, scanned @ ScannedSegment { counts, .. }: &ScannedSegment) -> Self::SegmentResult {
        let dataset = self.0.dataset;
        // A pad token is special, or was added at either end of the vocabulary.
        let could_pad = |id: u32| {
            id < 4
                || Some(id) == dataset.separator()
                || dataset.interpretation.special.contains(id)
                || counts.ids.last().is_some_and(|last| last.0 == id)
        };
        let min_count = counts.tokens.div_ceil(200).max(MIN_RUN_TOKENS);
        // Collected first, so that the pass over every id is a tight loop.
        let frequent = Vec::from_iter(counts.ids.iter().filter(|&&(_, count)| count >= min_count).map(|&(id, _)| id));
        frequent
            .into_iter()
            .filter(|&id| could_pad(id))
            .map(|id| (id, self.runs_of(id, scanned)))
            .filter(|(_, runs)| runs.tokens > 0)
            .collect()
    }

    fn merge(&self, by_id: &mut Self::State, found: Self::SegmentResult) {
        for (id, IdRuns { sides, tokens, trained }) in found {
            let runs = by_id.entry(id).or_default();
            runs.sides.iter_mut().zip(sides).for_each(|(all, own)| all.add(own));
            runs.tokens += tokens;
            runs.trained.add(trained);
        }
    }

    fn shard(&self, by_id: &mut Self::State, scanned: &ScannedShard, report: &mut Report) {
        let (total, limit) = (scanned.counts.tokens, self.0.limit(&PADDING_LIMIT));
        let padded = std::mem::take(by_id).into_iter().filter(|(_, runs)| runs.are_padding(total));
        let Some((id, IdRuns { trained, .. })) = padded.max_by_key(|(_, runs)| runs.trained.count) else { return };
        let share = trained.count as f64 / total as f64;
        let Some(Example { at, tokens, .. }) = trained.example.filter(|_| share > limit) else { return };
        let masks: Vec<_> = scanned.shard.contents.masks.iter().map(|mask| mask.name.as_str()).collect();
        let why = match &masks[..] {
            [] => "it has no mask".into(),
            [only] => format!("{only} does not leave it out"),
            all => format!("{} do not leave it out", all.join(" and ")),
        };
        let message = format!(
            "{} of the shard is padding with id {}, which is trained on: {why}.",
            percent(share),
            self.0.name_of(id)
        );
        let finding = Finding::of(PADDING, message).at_place(self.0.dataset.place(at), tokens);
        report.add(finding.values(format!("at most {}", percent(limit)), percent(share)));
    }

    fn finish(&self, _: &mut Self::State, _: &Scan, report: &mut Report) -> Result<()> {
        report.merge_if_in_all(PADDING, self.0.readable_shards());
        Ok(())
    }
}
