//! Separators that are missing, or that were encoded as prose.

use memchr::memmem;

use super::prelude::*;
use crate::{
    dataset::{Begun, Shard},
    formats::Rows,
    tokenizer::{SpecialText, Tokenizer},
};

/// A shard that would hold this many at the rate of the others is not one long document by chance.
const FEWEST_EXPECTED: f64 = 30.0;
/// In a few documents, a mention of the marker is no sign of a fault, unless there is no real one.
const FEWEST_JUDGED: u64 = 100;

struct Separators<'a> {
    context: &'a Context<'a>,
    id: u32,
    spelling: Option<Spelling<'a>>,
    spelled: ShareCheck<'a>,
}

/// The ends of a marker merge with their neighbours in many ways, so it is found by a token from its middle.
struct Spelling<'a> {
    tokenizer: &'a Tokenizer,
    text: &'a [u8],
    anchor: u32,
}

#[derive(Default)]
pub struct State {
    spelled: Shares,
    /// The shards with no separator, and the tokens read of each.
    bare: Vec<(usize, u64)>,
}

fn has_index(shard: &Shard) -> bool {
    !matches!(shard.contents.rows, Rows::Undivided)
}

pub fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let tokenizer = context.encoder_for(&[Code::SpelledOutSeparator], report);
    if context.dataset.shards.iter().any(has_index) {
        report.skip(Code::NoSeparators, "The format has an index, so it needs no separators.");
    }
    let Some(id) = context.separator_for(&[Code::NoSeparators, Code::SpelledOutSeparator], report) else {
        return Ok(None);
    };
    let spelling = tokenizer.and_then(|tokenizer| Spelling::of(tokenizer, id));
    report.require(spelling.as_ref(), &[Code::SpelledOutSeparator], "The separator has no other spelling than its id.");
    let spelled = ShareCheck {
        dataset: context.dataset,
        code: Code::SpelledOutSeparator,
        limit: context.thresholds.spelled_out_separator,
        fewest: 0,
        noun: "separators",
        predicate: "are spelled out as ordinary text",
    };
    Separators { context, id, spelling, spelled }.started()
}

impl<'a> Spelling<'a> {
    fn of(tokenizer: &'a Tokenizer, separator: u32) -> Option<Self> {
        let text = tokenizer.vocabulary.bytes_of(separator)?;
        let ids = tokenizer.encode(str::from_utf8(text).ok()?, SpecialText::Plain).ok()?;
        let middle = if ids.len() > 2 { &ids[1..ids.len() - 1] } else { &ids };
        // Letters keep apart from the punctuation around them, and a higher id is a rarer one.
        let has_letters =
            |id| tokenizer.vocabulary.bytes_of(id).is_some_and(|bytes| bytes.iter().any(u8::is_ascii_alphabetic));
        let anchor =
            middle.iter().copied().max_by_key(|&id| (has_letters(id), id)).filter(|_| !ids.contains(&separator))?;
        Some(Self { tokenizer, text, anchor })
    }

    /// The tokens of a marker that covers `anchor`, which is an index into `ids`.
    fn around(&self, ids: impl Iterator<Item = u32>, anchor: usize) -> Option<std::ops::Range<usize>> {
        let vocabulary = &self.tokenizer.vocabulary;
        let (mut bytes, mut ends) = (Vec::with_capacity(512), Vec::with_capacity(64));
        for id in ids {
            bytes.extend(vocabulary.bytes_of(id).filter(|_| !vocabulary.is_special(id)).unwrap_or(b"\0"));
            ends.push(bytes.len());
        }
        let token_of = |byte: usize| ends.partition_point(|&end| end <= byte);
        let mut markers = memmem::find_iter(&bytes, self.text)
            .map(|start| token_of(start)..token_of(start + self.text.len() - 1) + 1);
        markers.find(|tokens| tokens.contains(&anchor))
    }
}

impl Probe for Separators<'_> {
    type Look = Share;
    type State = State;

    fn look(&self, Seen { segment, counts, separators, begun }: &Seen) -> Share {
        let mut share = Share::default();
        if let Some(spelling) = self.spelling.as_ref().filter(|spelling| counts.of(spelling.anchor) > 0) {
            let reach = spelling.text.len().min(256) as u64;
            segment.tokens().find(spelling.anchor, |index| {
                let offset = segment.range.start + index as u64;
                let from = offset.saturating_sub(reach);
                if let Some(marker) =
                    spelling.around(segment.near(from..offset + reach).iter(), (offset - from) as usize)
                {
                    let at = segment.shard.start + from + marker.start as u64;
                    share.note(1, Example { at, tokens: marker.len() as u64, other: None });
                }
            });
        }
        // Where an index marks the documents, a few that mention the marker do not stand in for it.
        Share { total: (share.count + separators.len() as u64).max(begun.map_or(0, Begun::count)), ..share }
    }

    fn merge(&self, state: &mut State, share: Share) {
        state.spelled.shard.add(share);
    }

    fn shard(&self, state: &mut State, subject: &Subject, report: &mut Report) {
        let share = state.spelled.shard;
        self.judging(share).close_shard(&mut state.spelled, subject, report);
        if subject.counts.of(self.id) == 0 && !has_index(subject.shard) {
            state.bare.push((subject.index, subject.counts.tokens));
        }
    }

    fn finish(&self, state: &mut State, scan: &Scan, report: &mut Report) -> Result<()> {
        let set = state.spelled.set;
        if set.count > 0 {
            self.judging(set).set(&state.spelled, report);
        }
        let (real, name) = (scan.counts.of(self.id), self.context.name_of(self.id));
        let rate = real as f64
            / (scan.counts.tokens - state.bare.iter().map(|&(_, tokens)| tokens).sum::<u64>()).max(1) as f64;
        let finding = |index: usize, message, expected| {
            Finding::of(Code::NoSeparators, message)
                .in_shard(index, &self.context.dataset.shards[index])
                .values(expected, 0)
        };
        for &(index, tokens) in
            state.bare.iter().filter(|&&(_, tokens)| real == 0 || rate * tokens as f64 >= FEWEST_EXPECTED)
        {
            let message = format!("the separator {name} is not among its {}.", counted(tokens, "token"));
            let expected =
                if real == 0 { "at least 1".into() } else { format!("about {}", exact((rate * tokens as f64) as u64)) };
            report.add(finding(index, message, expected));
        }
        if real == 0 && report.faults_of(Code::NoSeparators) > 1 {
            let message =
                format!("the separator {name} is not among the set's {}.", counted(scan.counts.tokens, "token"));
            report.add_for_set(finding(state.bare[0].0, message, "at least 1".into()));
        }
        Ok(())
    }
}

impl<'a> Separators<'a> {
    fn judging(&self, share: Share) -> ShareCheck<'a> {
        let mostly_spelled = share.count > 2 * (share.total - share.count);
        ShareCheck { fewest: if mostly_spelled { 0 } else { FEWEST_JUDGED }, ..self.spelled }
    }
}
