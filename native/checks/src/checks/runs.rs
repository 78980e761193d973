//! Loops: one id thousands of times, or a short phrase over and over.

use std::ops::Range;

use base::with_ids;
use dataset::masks::tokens_within;

use super::{entropy::LOW_ENTROPY, padding::PADDING, prelude::*, width::WRONG_WIDTH};

pub const CHECK: Check =
    Check { codes: &[CONSTANT_RUN, REPETITION], thresholds: &[CONSTANT_RUN_LIMIT, REPETITION_LIMIT], start };

pub const CONSTANT_RUN: Code = Code(&CodeInfo {
    name: "constant-run",
    severity: Severity::Warning,
    title: "Runs of one id",
    when: "One id comes thousands of times in a row.",
    hint: || "A writer that sizes its file first leaves such a run when it is stopped. Write the shard again.".into(),
    explained_by: &[WRONG_WIDTH, PADDING],
    needs_tokens: true,
});

pub const REPETITION: Code = Code(&CodeInfo {
    name: "repetition",
    severity: Severity::Warning,
    title: "Looping text",
    when: "A period of 1 to 13 tokens is repeated 32 times or more, in too much of a shard. Whitespace alone is a note, as is a run of one id when no tokenizer is known.",
    hint: || {
        text!("Loops can make the loss spike. Remove the documents that are mostly loops with {}.", Command::Clean)
    },
    explained_by: &[WRONG_WIDTH, PADDING],
    needs_tokens: true,
});

const CONSTANT_RUN_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "constant-run",
    default: 4096.0,
    range: 32.0..=65536.0,
    meaning: "The shortest run of one id that is a fault, in tokens",
};

const REPETITION_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "repetition",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The greatest share of tokens in loops",
};

const MAX_PERIOD: usize = 13;
const MIN_REPEATS: usize = 32;
/// A run is measured only where this many ids equal those one period later.
const PROBE: usize = 8;

struct Runs<'a> {
    context: &'a Context<'a>,
    loops: ShareCheck<'a>,
}

#[derive(Default)]
pub struct SegmentRuns {
    /// The parts of constant runs, as offsets in the shard, each with its id.
    constant: Vec<(Range<u64>, u32)>,
    loops: Share,
    /// The tokens of `loops` whose period is 1.
    of_one_id: u64,
    whitespace: Share,
}

#[derive(Default)]
pub struct RunsState {
    /// The shard's longest constant run. The next fields are its latest run, and the tokens in all its runs.
    longest: Option<(Range<u64>, u32)>,
    latest: Option<(Range<u64>, u32)>,
    constant_tokens: u64,
    loops: Shares,
    of_one_id: u64,
    whitespace: Share,
}

fn start<'a>(context: &'a Context<'a>, _: &mut Report) -> Result<Option<Started<'a>>> {
    let limit = context.limit(&REPETITION_LIMIT);
    let predicate = "are in a short phrase that is repeated 32 times or more";
    let loops = ShareCheck { context, code: REPETITION, limit, min_total: 1, noun: "tokens", predicate };
    Runs { context, loops }.started()
}

/// Visits each maximal range that repeats a phrase at least [`MIN_REPEATS`] times and reaches into `within`, with its
/// shortest period. Such a range is long, so sparse probes find them all without reading most tokens.
fn each_loop<T: PartialEq>(ids: &[T], within: Range<usize>, mut visit: impl FnMut(usize, Range<usize>)) {
    for period in 1..=MAX_PERIOD {
        let shortest = period * MIN_REPEATS;
        let (stride, probed) = (shortest - period - PROBE + 1, &ids[..ids.len().min(within.end + shortest)]);
        let mut at = within.start.saturating_sub(shortest);
        while let Some(probe) = probed.get(at..at + period + PROBE) {
            at = match repeats_after(probe, period).then(|| measure(ids, at, period)).flatten() {
                Some(run) => {
                    if run.len() >= shortest {
                        visit(period, run.clone());
                    }
                    run.end - period + 1
                }
                None => at + stride,
            };
        }
    }
}

#[inline(always)]
fn repeats_after<T: PartialEq>(ids: &[T], shift: usize) -> bool {
    ids.first_chunk::<PROBE>() == ids[shift..].first_chunk()
}

/// The range around `at` that has this period, unless it has a shorter one too.
#[inline(never)]
fn measure<T: PartialEq>(ids: &[T], at: usize, period: usize) -> Option<Range<usize>> {
    let phrase = &ids[at..at + period];
    let has_period = |shorter: usize| {
        repeats_after(&ids[at..], shorter)
            && phrase[shorter..].iter().eq(&phrase[..period - shorter])
            && period.is_multiple_of(shorter)
    };
    if (1..period).any(has_period) {
        return None;
    }
    let before = ids[..at].iter().rev().zip(ids[..at + period].iter().rev()).take_while(|(a, b)| a == b).count();
    let after = ids[at..].iter().zip(&ids[at + period..]).take_while(|(a, b)| a == b).count();
    Some(at - before..at + period + after)
}

impl Probe for Runs<'_> {
    type SegmentResult = SegmentRuns;
    type State = RunsState;
    const READS_IN_PARTS: bool = true;

    fn scan_segment(&self, ScannedSegment { segment, masked, .. }: &ScannedSegment) -> SegmentRuns {
        let (own, shortest_constant) = (&segment.range, self.context.limit(&CONSTANT_RUN_LIMIT) as u64);
        // Far enough past both edges to tell whether a run that crosses one is long enough.
        let margin = shortest_constant.max((MAX_PERIOD * MIN_REPEATS) as u64);
        let from = own.start.saturating_sub(margin);
        let tokens = segment.slice_with_margins(from..own.end + margin);
        let vocabulary = self.context.dataset.tokenizer().map(|tokenizer| &tokenizer.vocabulary);
        let mut found = SegmentRuns::default();
        (found.loops.total, found.whitespace.total) = (segment.token_count(), segment.token_count());

        let visit = |period: usize, run: Range<usize>| {
            let (start, end) = (from + run.start as u64, from + run.end as u64);
            let part = start.max(own.start)..end.min(own.end);
            let mut phrase = (run.start..run.start + period).filter_map(|index| tokens.get(index));
            let in_stream = segment.shard.start + part.start..segment.shard.start + part.end;
            if part.is_empty() || masked.is_some_and(|masked| tokens_within(&masked.padding, in_stream) > 0) {
                return;
            }
            if period == 1 && end - start >= shortest_constant {
                return found.constant.extend(phrase.next().map(|id| (part, id)));
            }
            let is_whitespace = vocabulary.map_or(period == 1, |vocabulary| {
                let bytes: Vec<u8> = phrase.flat_map(|id| vocabulary.bytes_of(id).unwrap_or(b"?")).copied().collect();
                // Doubled, because the phrase may start inside a character.
                let text = String::from_utf8_lossy(&bytes.repeat(2)).into_owned();
                let text = text.trim_matches(char::REPLACEMENT_CHARACTER);
                !text.is_empty() && text.trim().is_empty()
            });
            found.of_one_id += if period == 1 && !is_whitespace { part.end - part.start } else { 0 };
            let share = if is_whitespace { &mut found.whitespace } else { &mut found.loops };
            share.record(
                part.end - part.start,
                Example { at: segment.shard.start + start, tokens: end - start, other: None },
            );
        };
        let within = (own.start - from) as usize..(own.end - from) as usize;
        with_ids!(tokens, |ids| each_loop(ids, within, visit));
        found
    }

    fn merge(&self, state: &mut RunsState, found: SegmentRuns) {
        state.loops.shard.add(found.loops);
        state.of_one_id += found.of_one_id;
        state.whitespace.add(found.whitespace);
        for (mut part, id) in found.constant {
            state.constant_tokens += part.end - part.start;
            if let Some((latest, _)) =
                state.latest.take().filter(|(latest, other)| latest.end == part.start && *other == id)
            {
                part.start = latest.start;
            }
            if state.longest.as_ref().is_none_or(|(longest, _)| part.end - part.start > longest.end - longest.start) {
                state.longest = Some((part.clone(), id));
            }
            state.latest = Some((part, id));
        }
    }

    fn shard(&self, state: &mut RunsState, scanned: &ScannedShard, report: &mut Report) {
        let total = std::mem::take(&mut state.constant_tokens);
        state.latest = None;
        if let Some((run, id)) = state.longest.take() {
            let length = run.end - run.start;
            let at_least = if self.context.sampled { "at least " } else { "" };
            let tail = if run.end == scanned.shard.tokens() { ", up to the end of the shard" } else { "" };
            let others =
                if total > length { format!(" Such runs hold {}.", counted(total, "token")) } else { String::new() };
            let message = format!(
                "id {} comes {at_least}{} times in a row{tail}.{others}",
                self.context.name_of(id),
                exact(length)
            );
            let expected = format!("fewer than {} in a row", exact(self.context.limit(&CONSTANT_RUN_LIMIT) as u64));
            report.add(scanned.finding(CONSTANT_RUN, message).at(run.start, length).values(expected, exact(length)));
        }
        // If the shard is already reported as mostly one id, do not report that id's runs too.
        let of_one_id = std::mem::take(&mut state.of_one_id);
        if report.has_fault(LOW_ENTROPY, scanned.index) {
            state.loops.shard.count -= of_one_id;
        }
        self.loops.close_shard(&mut state.loops, scanned, report);
    }

    fn finish(&self, state: &mut RunsState, _: &Scan, report: &mut Report) -> Result<()> {
        self.loops.check_set(&state.loops, report);
        let (predicate, hint) = match self.context.dataset.tokenizer() {
            Some(_) => (
                "are in long runs of whitespace",
                "Indented code and tables have these. A tokenizer with tokens for them would use fewer.".into(),
            ),
            None => (
                "are in runs of one id",
                text!("These may be only indentation. To find out, name the tokenizer with {}.", Opt::Tokenizer),
            ),
        };
        if let Some(finding) = (ShareCheck { predicate, ..self.loops }).finding(state.whitespace, "set") {
            report.add(Finding { expected: None, ..finding.with_severity(Severity::Note).with_hint(hint) });
        }
        Ok(())
    }
}
