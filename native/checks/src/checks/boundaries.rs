//! BOS and EOS tokens that are doubled, that differ between shards, or that the model expects and the data lacks.

use std::collections::BTreeMap;

use dataset::Edge;

use super::{
    entropy::LOW_ENTROPY, padding::PADDING, prelude::*, separators::NO_SEPARATORS, tokenizer_fit::TOKENIZER_MISMATCH,
    width::WRONG_WIDTH,
};

pub const CHECK: Check = Check { codes: &[BOUNDARY_TOKENS], thresholds: &[DOUBLED_LIMIT], start };

pub const BOUNDARY_TOKENS: Code = Code(&CodeInfo {
    name: "boundary-tokens",
    severity: Severity::Warning,
    title: "Doubled or missing BOS and EOS",
    when: "Too many documents have BOS or EOS twice, or a shard's documents start or end otherwise than the set's. It is a note when the tokenizer adds BOS and no document has one, when only some of a shard's documents have one, or when data with a mask has no EOS.",
    hint: || {
        "The writer adds a token that the tokenizer or the template has already added. Add it in one place.".into()
    },
    explained_by: &[
        Code::MIXED_FORMATS,
        WRONG_WIDTH,
        Code::INDEX_MISMATCH,
        PADDING,
        LOW_ENTROPY,
        TOKENIZER_MISMATCH,
        NO_SEPARATORS,
    ],
    needs_tokens: true,
});

pub const OTHER_SETTINGS: &str = "It was written with other settings than the rest. Write it again with the same.";

const DOUBLED_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "boundary-tokens",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The greatest share of documents that may have BOS or EOS twice",
};

/// Fewer documents than this do not show a shard's pattern.
const MIN_DOCUMENTS: u64 = 8;
/// A pattern is a shard's if this share of its documents has it. Truncation takes the EOS from some.
const MIN_USUAL_SHARE: f64 = 0.8;
const VERBS: [&str; 2] = ["start", "end"];

struct Boundaries<'a>(&'a Context<'a>);

#[derive(Default)]
pub struct Patterns {
    /// For starts and for ends: how many documents have each edge, and the position of the first.
    edges: [BTreeMap<Edge, (u64, u64)>; 2],
    empty_documents: u64,
}

impl Patterns {
    fn total(&self, side: usize) -> u64 {
        self.edges[side].values().map(|&(count, _)| count).sum()
    }

    fn usual(&self, side: usize) -> Option<(Edge, u64)> {
        let (total, (&edge, &(count, at))) =
            (self.total(side), self.edges[side].iter().max_by_key(|(_, (count, _))| count)?);
        (total >= MIN_DOCUMENTS && count as f64 >= MIN_USUAL_SHARE * total as f64).then_some((edge, at))
    }
}

#[derive(Default)]
pub struct BoundariesState {
    shard: Patterns,
    /// For starts and for ends: the shards with each usual edge, and an example in each.
    shards_with: [BTreeMap<Edge, Vec<u64>>; 2],
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    context.documents_for(&[BOUNDARY_TOKENS], report).map_or(Ok(None), |()| Boundaries(context).started())
}

impl Boundaries<'_> {
    fn describe(&self, edge: Edge, side: usize) -> String {
        let mut names: Vec<_> = edge.ids().iter().map(|&id| format!("id {}", self.0.name_of(id))).collect();
        if side == 1 {
            names.reverse();
        }
        if names.is_empty() { "no BOS or EOS".into() } else { names.join(" and ") }
    }

    fn doubled(&self, patterns: &Patterns) -> Option<Finding> {
        let (dataset, limit) = (self.0.dataset, self.0.limit(&DOUBLED_LIMIT));
        let at_side = |side: usize| {
            let doubled =
                patterns.edges[side].iter().filter_map(|(edge, &(count, at))| Some((count, edge.doubled_id()?, at)));
            let doubled = doubled.filter(|&(_, id, _)| dataset.indexed || Some(id) != dataset.separator());
            let (_, id, at) = doubled.clone().max()?;
            Some((side, id, at, doubled.map(|(count, ..)| count).sum()))
        };
        // Without an index, a doubled separator reads as an empty document beside every other one. With a
        // single token for BOS and EOS, `empty-documents` says all that can be known.
        let between = || {
            let (side, empty) = (usize::from(dataset.interpretation.separator_trails), patterns.empty_documents);
            let (total, (_, at)) = (patterns.total(side), patterns.usual(side)?);
            (!dataset.indexed
                && dataset.interpretation.special.bos.is_some()
                && empty.abs_diff(total) <= 1 + total / 20)
                .then_some((side, dataset.separator()?, at, empty.min(total)))
        };
        let share_of = |&(side, _, _, count): &(usize, u32, u64, u64)| count as f64 / patterns.total(side) as f64;
        let mut found = (0..2).filter_map(at_side).chain(between());
        let doubled @ (side, id, at, count) = found.find(|it| it.3 > 2 && share_of(it) > limit)?;
        let (total, share) = (exact(patterns.total(side)), percent(share_of(&doubled)));
        let message = format!(
            "{} of the shard's {total} documents ({share}) {} with id {} twice.",
            exact(count),
            VERBS[side],
            self.0.name_of(id)
        );
        Some(
            Finding::of(BOUNDARY_TOKENS, message)
                .at_place(dataset.place(at), 2)
                .values(format!("at most {}", percent(limit)), share),
        )
    }

    /// Only a note, since the later pieces of a document that was split have no BOS.
    fn mixed_starts(&self, patterns: &Patterns) -> Option<Finding> {
        let total =
            Some(patterns.total(0)).filter(|&total| total >= 2 * MIN_DOCUMENTS && patterns.usual(0).is_none())?;
        let &(count, at) = patterns.edges[0].get(&Edge::default())?;
        let message = format!(
            "{} of the shard's {} documents lack the BOS that the others start with.",
            exact(count),
            exact(total)
        );
        let hint = "Unless they continue other documents, two runs with different settings were merged. Write them again alike.";
        Some(
            Finding::new(BOUNDARY_TOKENS, message, hint)
                .with_severity(Severity::Note)
                .at_place(self.0.dataset.place(at), 1),
        )
    }

    fn missing_bos(&self, scan: &Scan) -> Option<Finding> {
        let special = &self.0.dataset.interpretation.special;
        let bos = special.bos.filter(|&id| special.adds_bos && scan.documents > 0 && scan.counts.of(id) == 0)?;
        let message =
            format!("the tokenizer starts every text with id {}, and no document here has it.", self.0.name_of(bos));
        let hint =
            "Prompts will start with a token that this data never shows the model. Add it, unless your trainer does.";
        Some(Finding::new(BOUNDARY_TOKENS, message, hint).with_severity(Severity::Note))
    }

    /// Only data with a mask is taken for fine-tuning. In pretraining, BOS alone often separates the documents.
    fn missing_eos(&self, scan: &Scan) -> Option<Finding> {
        let (special, _) = (&self.0.dataset.interpretation.special, scan.untrained?);
        let eos = special.eos.filter(|eos| special.turns.iter().chain([eos]).all(|&id| scan.counts.of(id) == 0))?;
        let message = format!("no document has the tokenizer's EOS, id {}.", self.0.name_of(eos));
        let hint = "A model that is fine-tuned on this will not learn to stop. Add EOS, unless your trainer does.";
        Some(Finding::new(BOUNDARY_TOKENS, message, hint).with_severity(Severity::Note))
    }
}

impl Probe for Boundaries<'_> {
    type SegmentResult = Patterns;
    type State = BoundariesState;
    const READS_IN_PARTS: bool = true;

    fn scan_segment(&self, &ScannedSegment { segment, documents, .. }: &ScannedSegment) -> Patterns {
        const REACH: u64 = Edge::MAX_TOKENS as u64;
        let (dataset, shard, mut patterns) = (self.0.dataset, segment.shard, Patterns::default());
        for part in documents.into_iter().flat_map(|documents| documents.parts()) {
            if part.begins && part.ends && part.body().is_empty() {
                patterns.empty_documents += part.count;
                continue;
            }
            let (start, end) = (part.span.start - shard.start, part.span.end - shard.start);
            if part.begins && start < shard.tokens() {
                let head =
                    segment.slice_with_margins(start..if part.ends { end.min(start + REACH) } else { start + REACH });
                patterns.edges[0].entry(dataset.edge(head.iter())).or_insert((0, part.span.start)).0 += 1;
            }
            if part.ends && end > 0 {
                let tail =
                    segment.slice_with_margins(end.saturating_sub(REACH).max(if part.begins { start } else { 0 })..end);
                let edge = dataset.edge((0..tail.len()).rev().filter_map(|index| tail.get(index)));
                patterns.edges[1].entry(edge).or_insert((0, part.span.end - edge.ids().len().max(1) as u64)).0 += 1;
            }
        }
        patterns
    }

    fn merge(&self, BoundariesState { shard, .. }: &mut BoundariesState, patterns: Patterns) {
        shard.empty_documents += patterns.empty_documents;
        for (all, own) in shard.edges.iter_mut().zip(patterns.edges) {
            own.into_iter().for_each(|(edge, (count, at))| all.entry(edge).or_insert((0, at)).0 += count);
        }
    }

    fn shard(&self, state: &mut BoundariesState, _: &ScannedShard, report: &mut Report) {
        let patterns = std::mem::take(&mut state.shard);
        if let Some(finding) = self.doubled(&patterns) {
            return report.add(finding);
        }
        self.mixed_starts(&patterns).into_iter().for_each(|note| report.add(note));
        for (side, (edge, at)) in (0..2).filter_map(|side| Some((side, patterns.usual(side)?))) {
            state.shards_with[side].entry(edge).or_default().push(at);
        }
    }

    fn finish(&self, state: &mut BoundariesState, scan: &Scan, report: &mut Report) -> Result<()> {
        report.merge_if_in_all(BOUNDARY_TOKENS, self.0.readable_shards());
        for (side, shards_with) in state.shards_with.iter().enumerate() {
            let Some((&usual, most)) = shards_with.iter().max_by_key(|(edge, shards)| (shards.len(), edge.ids().len()))
            else {
                continue;
            };
            for (&edge, examples) in shards_with.iter().filter(|&(&edge, _)| edge != usual) {
                let [expected, actual] = [usual, edge].map(|edge| self.describe(edge, side));
                let others = counted(most.len() as u64, "other shard");
                let message =
                    format!("its documents {} with {actual}, and those of {others} with {expected}.", VERBS[side]);
                let finding = Finding::new(BOUNDARY_TOKENS, message, OTHER_SETTINGS).values(expected, actual);
                examples.iter().for_each(|&at| report.add(finding.clone().at_place(self.0.dataset.place(at), 1)));
            }
        }
        if report.faults_of(NO_SEPARATORS) + report.faults_of(TOKENIZER_MISMATCH) + report.faults_of(WRONG_WIDTH) == 0 {
            self.missing_bos(scan).into_iter().chain(self.missing_eos(scan)).for_each(|note| report.add(note));
        }
        Ok(())
    }
}
