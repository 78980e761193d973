//! Documents whose text was ruined before it was tokenized. Decoding costs far more than counting, so in a large set
//! only a sample of the documents is read.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use dataset::documents::DocumentPart;
use tokenizer::Vocabulary;

use super::{
    copies::DUPLICATE_DOCUMENTS,
    entropy::LOW_ENTROPY,
    lengths::LENGTH_SPIKE,
    prelude::*,
    tokenizer_fit::TOKENIZER_MISMATCH,
    width::{VOCAB_EXCEEDS_WIDTH, WRONG_WIDTH},
};
use crate::garbled::Garbling;

pub const CHECK: Check = Check { codes: &[GARBLED_TEXT], thresholds: &[GARBLED_TEXT_LIMIT], start };

pub const GARBLED_TEXT: Code = Code(&CodeInfo {
    name: "garbled-text",
    severity: Severity::Warning,
    title: "Garbled text",
    when: "Too many documents are mojibake, Python literals such as `b'...'`, full of U+FFFD, question marks, NULs, escapes or HTML entities, or placeholders such as `nan`. The finding quotes one.",
    hint: || "Fix the step that reads the corpus, and tokenize again.".into(),
    explained_by: &[Code::MIXED_FORMATS, WRONG_WIDTH, VOCAB_EXCEEDS_WIDTH, TOKENIZER_MISMATCH],
    needs_tokens: true,
});

const GARBLED_TEXT_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "garbled-text",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The greatest share of documents that may be garbled",
};

/// Only the start of a longer document is read.
const MAX_DOCUMENT_TOKENS: u64 = 1024;
/// About this many tokens of each segment are decoded, which is every document of a set of a million tokens.
const SEGMENT_BUDGET: u64 = 3072;
/// One or two odd documents are no fault of the pipeline, however few documents there are.
const MIN_GARBLED: u64 = 3;
const MAX_PLACEHOLDER_TOKENS: u64 = 6;
const QUOTED_CHARACTERS: usize = 60;

struct GarbledText<'a> {
    context: &'a Context<'a>,
    vocabulary: &'a Vocabulary,
}

#[derive(Default, Clone)]
pub struct Tally {
    read: u64,
    is_sample: bool,
    /// How many are garbled in each way, and the first with a quotation from it.
    garbled: BTreeMap<Garbling, (u64, Example, String)>,
}

impl Tally {
    fn count(&self) -> u64 {
        self.garbled.values().map(|(count, ..)| count).sum()
    }

    fn add(&mut self, other: Self) {
        (self.read, self.is_sample) = (self.read + other.read, self.is_sample || other.is_sample);
        for (kind, (count, example, quotation)) in other.garbled {
            self.garbled.entry(kind).or_insert((0, example, quotation)).0 += count;
        }
    }
}

#[derive(Default)]
pub struct GarbledState {
    shard: Tally,
    set: Tally,
    is_explained: bool,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let Some(tokenizer) = context.tokenizer_for(&[GARBLED_TEXT], report) else { return Ok(None) };
    GarbledText { context, vocabulary: &tokenizer.vocabulary }.started()
}

fn quote(text: &str, example: usize) -> String {
    let start = text[..example].char_indices().rev().nth(QUOTED_CHARACTERS / 4).map_or(0, |(at, _)| at);
    text[start..]
        .trim()
        .chars()
        .take(QUOTED_CHARACTERS)
        .flat_map(|it| if it.is_control() { it.escape_default().collect() } else { vec![it] })
        .collect()
}

impl GarbledText<'_> {
    /// A warning if the share is over the limit, and otherwise a note.
    fn finding(&self, tally: &Tally, scope: &str) -> Option<Finding> {
        let (kind, (most, example, quotation)) = tally.garbled.iter().max_by_key(|(_, (count, ..))| count)?;
        let (count, limit) = (tally.count(), self.context.limit(&GARBLED_TEXT_LIMIT));
        // A sample must be over the limit by two standard errors.
        let margin = if tally.is_sample { 2.0 * (count as f64).sqrt() } else { 0.0 };
        let is_over = count >= MIN_GARBLED && count as f64 - margin > limit * tally.read as f64;
        let share = percent(count as f64 / tally.read as f64);
        let noun = if self.context.dataset.boundaries().is_some() { "documents" } else { "passages" };
        let whole = match tally.is_sample {
            true => format!("{} {noun} sampled from the {scope}", exact(tally.read)),
            false => format!("the {scope}'s {} {noun}", exact(tally.read)),
        };
        let which = if *most == count { String::new() } else { format!("garbled. {} are ", exact(*most)) };
        let message =
            format!("{} of {whole} ({share}) are {which}{}. One reads: {quotation}", exact(count), kind.describe());
        let finding =
            Finding::new(GARBLED_TEXT, message, kind.hint()).values(format!("at most {}", percent(limit)), share);
        let finding = finding.at_place(self.context.dataset.place(example.at), example.tokens);
        Some(if is_over { finding } else { finding.with_severity(Severity::Note) })
    }
}

impl Probe for GarbledText<'_> {
    type SegmentResult = Tally;
    type State = GarbledState;

    fn scan_segment(&self, &ScannedSegment { segment, documents, .. }: &ScannedSegment) -> Tally {
        let (separator, shard) = (self.context.dataset.separator(), segment.shard);
        // A document that the segment's edge cuts is read on into the margin.
        let head = |part: DocumentPart| {
            let (body, end) = (part.body(), if part.ends { part.body().end } else { shard.end() });
            (part.begins && body.start < end).then(|| body.start..end.min(body.start + MAX_DOCUMENT_TOKENS))
        };
        let heads: Vec<_> = match documents {
            Some(documents) => documents.parts().filter_map(head).collect(),
            None => segment
                .span()
                .step_by(MAX_DOCUMENT_TOKENS as usize)
                .map(|at| at..segment.span().end.min(at + MAX_DOCUMENT_TOKENS))
                .collect(),
        };
        let tokens: u64 = heads.iter().map(|head| head.end - head.start).sum();
        let mut tally = Tally { is_sample: tokens > SEGMENT_BUDGET, ..Tally::default() };
        let mut bytes = Vec::new();
        for head in heads.into_iter().filter(|head| xxh3_64(&head.start.to_le_bytes()) % tokens < SEGMENT_BUDGET) {
            let ids = segment.slice_with_margins(head.start - shard.start..head.end - shard.start);
            let (special, mut length) = (&self.context.dataset.interpretation.special, 0);
            bytes.clear();
            for id in ids
                .iter()
                .take_while(|&id| Some(id) != separator)
                .inspect(|_| length += 1)
                .filter(|&id| !special.contains(id))
            {
                bytes.extend_from_slice(self.vocabulary.bytes_of(id).unwrap_or_default());
            }
            // Bytes that are no character are dropped, so that each U+FFFD was in the text.
            let text: String = bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
            tally.read += 1;
            if let Some((kind, at)) = Garbling::of(&text) {
                let example = Example { at: head.start, tokens: length, other: None };
                tally.garbled.entry(kind).or_insert_with(|| (0, example, quote(&text, at))).0 += 1;
            }
        }
        tally
    }

    fn merge(&self, state: &mut GarbledState, tally: Tally) {
        state.shard.add(tally);
    }

    fn shard(&self, state: &mut GarbledState, scanned: &ScannedShard, report: &mut Report) {
        let tally = std::mem::take(&mut state.shard);
        // Low entropy explains odd text, but placeholders explain low entropy.
        let is_one_id =
            report.has_fault(LOW_ENTROPY, scanned.index) && !tally.garbled.contains_key(&Garbling::Placeholder);
        if is_one_id || report.explains(GARBLED_TEXT, scanned.index) {
            state.is_explained = true;
            return;
        }
        self.finding(&tally, "shard")
            .filter(|it| it.severity != Severity::Note)
            .into_iter()
            .for_each(|it| report.add(it));
        state.set.add(tally);
    }

    fn finish(
        &self,
        GarbledState { set, is_explained, .. }: &mut GarbledState,
        _: &Scan,
        report: &mut Report,
    ) -> Result<()> {
        if *is_explained && set.read == 0 {
            report.skip_as_explained(GARBLED_TEXT);
        }
        if set.is_sample {
            report.limit(GARBLED_TEXT, format!("It read a sample of {}.", counted(set.read, "document")));
        }
        match (self.finding(set, "set"), report.faults_of(GARBLED_TEXT)) {
            // If exactly one shard is over the limit, its own finding is more precise.
            (Some(finding), 0 | 2..) if finding.severity != Severity::Note => report.add_for_set(finding),
            (Some(note), 0) if set.count() >= MIN_GARBLED => report.add(note),
            _ => {}
        }
        if report.faults_of(GARBLED_TEXT) > 0 && set.garbled.contains_key(&Garbling::Placeholder) {
            for code in [LENGTH_SPIKE, DUPLICATE_DOCUMENTS] {
                report
                    .withdraw_if(code, |finding| finding.tokens.is_some_and(|tokens| tokens <= MAX_PLACEHOLDER_TOKENS));
            }
        }
        Ok(())
    }
}
