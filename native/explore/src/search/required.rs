//! Rules out most ids for a regular expression, by the fixed text that each of its matches must hold.

use std::ops::Range;

use regex_syntax::{
    ParserBuilder,
    hir::{Class, Hir, HirKind},
};

use base::model::Tokens;
use tokenizer::Vocabulary;

use super::{anchor::Anchor, matching::bytes_of};

/// Each costs a pass over the ids, and beyond this many, decoding everything is faster.
const MAX_ALTERNATIVES: usize = 4;

#[derive(Default)]
struct Run {
    bytes: Vec<u8>,
    ignores_case: bool,
}

/// Every match holds one of these.
type Alternatives = Vec<Run>;

/// The letter, if the class is an ASCII letter in both cases and nothing else.
fn either_case(class: &Class) -> Option<u8> {
    let bytes = match class {
        Class::Unicode(class) => class.to_byte_class()?,
        Class::Bytes(class) => class.clone(),
    };
    let members: Vec<_> = bytes.iter().flat_map(|range| range.start()..=range.end()).collect();
    matches!(members[..], [upper, lower] if upper.eq_ignore_ascii_case(&lower)).then(|| members[0])
}

/// Goes through the parts of a sequence. `run` is the fixed text so far, and `found` gets what each match must hold.
fn collect(hir: &Hir, run: &mut Run, found: &mut Vec<Alternatives>) {
    let inner = match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => return,
        HirKind::Literal(literal) => return run.bytes.extend(&literal.0),
        HirKind::Capture(group) => return collect(&group.sub, run, found),
        HirKind::Concat(parts) => return parts.iter().for_each(|part| collect(part, run, found)),
        HirKind::Class(class) => match either_case(class) {
            Some(letter) => {
                run.ignores_case = true;
                return run.bytes.push(letter);
            }
            None => None,
        },
        HirKind::Repetition(repetition) => required(&repetition.sub).filter(|_| repetition.min > 0),
        HirKind::Alternation(branches) => {
            let all = branches.iter().map(required).collect::<Option<Vec<_>>>();
            all.map(|all| Vec::from_iter(all.into_iter().flatten())).filter(|all| all.len() <= MAX_ALTERNATIVES)
        }
    };
    found.push(vec![std::mem::take(run)]);
    found.extend(inner);
}

/// Of all that a match must hold, what has the longest text.
fn required(hir: &Hir) -> Option<Alternatives> {
    let (mut run, mut found) = (Run::default(), Vec::new());
    collect(hir, &mut run, &mut found);
    let shortest = |runs: &Alternatives| runs.iter().map(|run| run.bytes.len()).min().unwrap_or(0);
    found.into_iter().chain([vec![run]]).max_by_key(shortest).filter(|runs| shortest(runs) > 0)
}

fn may_hold_line_end(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'))
        }
        HirKind::Class(Class::Bytes(class)) => class.iter().any(|range| (range.start()..=range.end()).contains(&b'\n')),
        other => other.subs().iter().any(may_hold_line_end),
    }
}

#[derive(Clone)]
pub struct RequiredText<'a> {
    vocabulary: &'a Vocabulary,
    anchors: Vec<Anchor>,
    stays_in_line: bool,
    candidates: Vec<usize>,
}

impl<'a> RequiredText<'a> {
    /// `None` if the matches of the pattern have no text in common.
    pub fn new(vocabulary: &'a Vocabulary, pattern: &str, ignore_case: bool) -> Option<Self> {
        let hir = ParserBuilder::new().utf8(false).case_insensitive(ignore_case).build().parse(pattern).ok()?;
        let anchors = required(&hir)?.into_iter().map(|run| Anchor::new(vocabulary, &run.bytes, run.ignores_case));
        let anchors = anchors.collect::<Option<_>>()?;
        Some(Self { vocabulary, anchors, stays_in_line: !may_hold_line_end(&hir), candidates: Vec::new() })
    }

    /// Ranges of `ids`, apart and in order, that have the matches of the whole and no others. Each holds whole lines,
    /// and at its ends the parts of two more, in which nothing can match.
    pub fn stretches(&mut self, ids: Tokens) -> Vec<Range<usize>> {
        self.candidates.clear();
        self.anchors.iter_mut().for_each(|anchor| anchor.find(ids, &mut self.candidates));
        self.candidates.sort();
        if !self.stays_in_line {
            return Vec::from_iter(self.candidates.first().map(|_| 0..ids.len()));
        }
        let ends_line =
            |&index: &usize| ids.get(index).is_some_and(|id| bytes_of(self.vocabulary, id).contains(&b'\n'));
        let mut stretches = Vec::<Range<usize>>::new();
        for &at in &self.candidates {
            let done = stretches.last().map_or(0, |last| last.end);
            if at + 1 < done {
                continue;
            }
            let start = (done..at).rev().find(ends_line);
            let end = (at + 1..ids.len()).find(ends_line).map_or(ids.len(), |index| index + 1);
            match stretches.last_mut().filter(|_| start.is_none()) {
                Some(last) => last.end = end,
                None => stretches.push(start.unwrap_or(0)..end),
            }
        }
        stretches
    }
}
