//! Separators that are missing, or that were encoded as prose.

use memchr::memmem;

use base::model::SpecialText;
use dataset::{Dataset, Shard, documents::BlockDocuments};
use formats::Rows;
use tokenizer::Tokenizer;

use super::{
    boundaries::{BOUNDARY_TOKENS, OTHER_SETTINGS},
    entropy::LOW_ENTROPY,
    id_range::ID_OUT_OF_RANGE,
    padding::PADDING,
    prelude::*,
    tokenizer_fit::TOKENIZER_MISMATCH,
    width::{VOCAB_EXCEEDS_WIDTH, WRONG_WIDTH},
};

pub const CHECK: Check =
    Check { codes: &[SPELLED_OUT_SEPARATOR, NO_SEPARATORS], thresholds: &[SPELLED_OUT_SEPARATOR_LIMIT], start };

pub const SPELLED_OUT_SEPARATOR: Code = Code(&CodeInfo {
    name: "spelled-out-separator",
    severity: Severity::Warning,
    title: "Separators written as text",
    when: "The separator's text was encoded as prose, in place of its id.",
    hint: || {
        "The writer joined documents as text, with special tokens switched off. Add the separator's id instead.".into()
    },
    explained_by: &[WRONG_WIDTH, VOCAB_EXCEEDS_WIDTH, TOKENIZER_MISMATCH],
    needs_tokens: true,
});

pub const NO_SEPARATORS: Code = Code(&CodeInfo {
    name: "no-separators",
    severity: Severity::Warning,
    title: "Missing separators",
    when: "The set has no separator at all, or a shard has none where the others would give it 30. With no tokenizer, no id behaves like one. An index of documents needs none, nor does a chat, but packed rows do.",
    hint: || {
        text!(
            "The model cannot tell where documents end. Tokenize again with a separator, or name yours with {}.",
            Opt::Separator
        )
    },
    explained_by: &[
        Code::MIXED_FORMATS,
        WRONG_WIDTH,
        VOCAB_EXCEEDS_WIDTH,
        LOW_ENTROPY,
        TOKENIZER_MISMATCH,
        SPELLED_OUT_SEPARATOR,
        PADDING,
        ID_OUT_OF_RANGE,
    ],
    needs_tokens: true,
});

const SPELLED_OUT_SEPARATOR_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "spelled-out-separator",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The greatest share of separators that may be spelled out",
};

/// A shard with no separator is reported if the other shards' rate predicts at least this many.
const MIN_EXPECTED: f64 = 30.0;
/// With fewer separators than this, spelled-out ones may be mere mentions, so they are reported only if they are the
/// large majority.
const MIN_SEPARATORS: u64 = 100;
const MIN_TOKENS_WITHOUT_ONE: u64 = 1 << 14;
const MIN_IDS_OF_SUBWORDS: usize = 300;

struct Separators<'a> {
    context: &'a Context<'a>,
    id: u32,
    spelling: Option<SpelledSeparator<'a>>,
    spelled: ShareCheck<'a>,
}

/// The ends of the separator's text merge with neighbouring text in many ways, so the search is for a token from its
/// middle.
struct SpelledSeparator<'a> {
    tokenizer: &'a Tokenizer,
    text: &'a [u8],
    anchor: u32,
    /// The bytes that come just before the anchor's in the text. Empty if the token before it could end in any.
    preceded_by: Vec<u8>,
}

#[derive(Default)]
pub struct SeparatorsState {
    spelled: Shares,
    /// Of the current shard.
    indexed_documents: u64,
    /// The shards with no separator, and the tokens read of each.
    without_separator: Vec<(usize, u64)>,
    /// Whether a shard so far has one.
    has_separators: bool,
}

fn has_index(shard: &Shard) -> bool {
    matches!(shard.contents.rows, Rows::Documents(_) | Rows::Lost)
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let tokenizer = context.encoder_for(&[SPELLED_OUT_SEPARATOR], report);
    let dataset = context.dataset;
    let needs_none = if dataset.shards.iter().all(|shard| shard.tokens() == 0 || has_index(shard)) {
        Some("The format has an index, so it needs no separators.")
    } else {
        dataset.interpretation.is_chat.then_some("The data is a chat, whose turns have markers of their own.")
    };
    needs_none.into_iter().for_each(|reason| report.skip(NO_SEPARATORS, SkipCause::NotApplicable, reason));
    let Some(id) = context.separator_for(&[NO_SEPARATORS, SPELLED_OUT_SEPARATOR], report) else {
        return if needs_none.is_none() && dataset.tokenizer().is_none() {
            NoneFound(dataset).started()
        } else {
            Ok(None)
        };
    };
    let spelling = tokenizer.and_then(|tokenizer| SpelledSeparator::of(tokenizer, id));
    report.require(
        spelling.as_ref(),
        &[SPELLED_OUT_SEPARATOR],
        SkipCause::CannotCheck,
        "The separator cannot be encoded as ordinary text.",
    );
    let spelled = ShareCheck {
        context,
        code: SPELLED_OUT_SEPARATOR,
        limit: context.limit(&SPELLED_OUT_SEPARATOR_LIMIT),
        min_total: 0,
        noun: "separators",
        predicate: "are spelled out as ordinary text",
    };
    Separators { context, id, spelling, spelled }.started()
}

/// For data with no tokenizer, in which no id behaves like a separator.
struct NoneFound<'a>(&'a Dataset);

impl OfCounts for NoneFound<'_> {
    type State = ();

    fn finish(&self, (): &mut (), Scan { counts, .. }: &Scan, report: &mut Report) {
        // Characters, audio codes and random ids need no separator, and a short text may be one document.
        let is_long_text = counts.tokens >= MIN_TOKENS_WITHOUT_ONE
            && counts.ids.len() >= MIN_IDS_OF_SUBWORDS
            && counts.top(1).iter().all(|&(_, count)| count * 100 >= counts.tokens);
        let index = self.0.shard_at(0);
        if is_long_text && !(0..self.0.shards.len()).any(|index| report.explains(NO_SEPARATORS, index)) {
            let message =
                "no id behaves like a separator: none at either end of the vocabulary recurs all through the data.";
            report.add_for_set(
                Finding::of(NO_SEPARATORS, message).in_shard(index, &self.0.shards[index].file).values("at least 1", 0),
            );
        }
    }
}

impl<'a> SpelledSeparator<'a> {
    fn of(tokenizer: &'a Tokenizer, separator: u32) -> Option<Self> {
        let text = tokenizer.vocabulary.bytes_of(separator)?;
        let ids = tokenizer.encode(str::from_utf8(text).ok()?, SpecialText::Plain).ok()?;
        let middle = if ids.len() > 2 { &ids[1..ids.len() - 1] } else { &ids };
        // Letters do not merge with the punctuation around them, and a higher id is rarer.
        let has_letters =
            |id| tokenizer.vocabulary.bytes_of(id).is_some_and(|bytes| bytes.iter().any(u8::is_ascii_alphabetic));
        let anchor =
            middle.iter().copied().max_by_key(|&id| (has_letters(id), id)).filter(|_| !ids.contains(&separator))?;
        let starts = memmem::find_iter(text, tokenizer.vocabulary.bytes_of(anchor)?);
        let preceded_by: Option<_> = starts.map(|start| text[..start].last().copied()).collect();
        Some(Self { tokenizer, text, anchor, preceded_by: preceded_by.unwrap_or_default() })
    }

    /// The anchor is a common word, such as "text", so most are ruled out before anything is decoded.
    fn could_follow(&self, id: u32) -> bool {
        let last = self.tokenizer.vocabulary.bytes_of(id).and_then(<[u8]>::last);
        self.preceded_by.is_empty() || last.is_none_or(|byte| self.preceded_by.contains(byte))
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
    /// With the number of documents that an index begins there.
    type SegmentResult = (Share, u64);
    type State = SeparatorsState;
    const READS_IN_PARTS: bool = true;

    fn scan_segment(
        &self,
        ScannedSegment { segment, counts, separators, documents, .. }: &ScannedSegment,
    ) -> Self::SegmentResult {
        let mut share = Share::default();
        if let Some(spelling) = self.spelling.as_ref().filter(|spelling| counts.of(spelling.anchor) > 0) {
            let reach = spelling.text.len().min(256) as u64;
            segment.tokens().find(spelling.anchor, |index| {
                if segment.tokens().get(index.wrapping_sub(1)).is_some_and(|before| !spelling.could_follow(before)) {
                    return;
                }
                let offset = segment.range.start + index as u64;
                let from = offset.saturating_sub(reach);
                if let Some(marker) =
                    spelling.around(segment.slice_with_margins(from..offset + reach).iter(), (offset - from) as usize)
                {
                    let at = segment.shard.start + from + marker.start as u64;
                    share.record(1, Example { at, tokens: marker.len() as u64, other: None });
                }
            });
        }
        let indexed = documents.filter(|_| self.context.dataset.indexed).map_or(0, BlockDocuments::begun);
        (Share { total: share.count + separators.len() as u64, ..share }, indexed)
    }

    fn merge(&self, state: &mut SeparatorsState, (share, indexed): Self::SegmentResult) {
        state.spelled.shard.add(share);
        state.indexed_documents += indexed;
    }

    fn shard(&self, state: &mut SeparatorsState, scanned: &ScannedShard, report: &mut Report) {
        // With an index, measure against its document count, so that a few mentions do not look like most of the
        // separators.
        state.spelled.shard.total = state.spelled.shard.total.max(std::mem::take(&mut state.indexed_documents));
        let share = state.spelled.shard;
        self.check_for(share).close_shard(&mut state.spelled, scanned, report);
        let (interpretation, count) = (&self.context.dataset.interpretation, |id| scanned.counts.of(id));
        if count(self.id) > 0 || has_index(scanned.shard) || interpretation.is_chat {
            state.has_separators |= count(self.id) > 0;
            return;
        }
        let mut others = [interpretation.special.bos, interpretation.special.eos].into_iter().flatten();
        match others.find(|&id| state.has_separators && count(id) as f64 >= MIN_EXPECTED) {
            Some(other) => {
                let [expected, actual] = [self.id, other].map(|id| format!("id {}", self.context.name_of(id)));
                let message = format!("its documents have only {actual} between them, and lack the set's {expected}.");
                let finding = scanned.finding(BOUNDARY_TOKENS, message).with_hint(OTHER_SETTINGS);
                report.add(finding.at(0, 1).values(expected, actual));
            }
            None => state.without_separator.push((scanned.index, scanned.counts.tokens)),
        }
    }

    fn finish(&self, state: &mut SeparatorsState, scan: &Scan, report: &mut Report) -> Result<()> {
        let set = state.spelled.set;
        if set.count > 0 {
            self.check_for(set).check_set(&state.spelled, report);
        }
        let (real, name) = (scan.counts.of(self.id), self.context.name_of(self.id));
        let rate = real as f64
            / (scan.counts.tokens - state.without_separator.iter().map(|&(_, tokens)| tokens).sum::<u64>()).max(1)
                as f64;
        let finding = |index: usize, message, expected| {
            Finding::of(NO_SEPARATORS, message)
                .in_shard(index, &self.context.dataset.shards[index].file)
                .values(expected, 0)
        };
        for &(index, tokens) in
            state.without_separator.iter().filter(|&&(_, tokens)| real == 0 || rate * tokens as f64 >= MIN_EXPECTED)
        {
            let message = format!("the separator {name} is not among its {}.", counted(tokens, "token"));
            let expected =
                if real == 0 { "at least 1".into() } else { format!("about {}", exact((rate * tokens as f64) as u64)) };
            report.add(finding(index, message, expected));
        }
        if real == 0 && report.faults_of(NO_SEPARATORS) > 1 {
            let message =
                format!("the separator {name} is not among the set's {}.", counted(scan.counts.tokens, "token"));
            report.add_for_set(finding(state.without_separator[0].0, message, "at least 1".into()));
        }
        Ok(())
    }
}

impl<'a> Separators<'a> {
    fn check_for(&self, share: Share) -> ShareCheck<'a> {
        let mostly_spelled = share.count > 2 * (share.total - share.count);
        ShareCheck { min_total: if mostly_spelled { 0 } else { MIN_SEPARATORS }, ..self.spelled }
    }
}
