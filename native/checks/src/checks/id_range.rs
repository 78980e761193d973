//! Ids that the tokenizer does not have. They crash a trainer's embedding lookup, possibly hours into a run.

use base::{model::Dtype, text::Text};
use dataset::{Dataset, MAX_PLAUSIBLE_IDS, Shard};

use super::{prelude::*, tokenizer_fit::TOKENIZER_MISMATCH, width::WRONG_WIDTH};

pub const CHECK: Check = Check { codes: &[ID_OUT_OF_RANGE], thresholds: &[], start };

pub const ID_OUT_OF_RANGE: Code = Code(&CodeInfo {
    name: "id-out-of-range",
    severity: Severity::Error,
    title: "Ids outside the vocabulary",
    when: "An id that the tokenizer does not have, which is only a warning when the tokenizer is a guess. With or without a tokenizer, a negative id or one of 1,048,576 or more.",
    hint: || {
        text!(
            "The shard is damaged, or another tokenizer made it. Check {}, then write the shard again.",
            Opt::Tokenizer
        )
    },
    explained_by: &[Code::MIXED_FORMATS, WRONG_WIDTH],
    needs_tokens: true,
});

/// People add tokens to a widely used tokenizer, so this many ids past its size are not reported.
const ADDED_IDS: u32 = 1024;
/// Further ids are reported only if they are this rare. More of them mean an extended vocabulary.
const MIN_TOKENS_PER_STRAY: u64 = 10_000;

struct IdRange<'a> {
    dataset: &'a Dataset,
    shards: usize,
    /// The name and the size of the tokenizer, or of the one that the ids look like.
    vocabulary: Option<(String, u32)>,
    /// A vocabulary can have gaps, so this may be below its size.
    lowest_unknown: u32,
}

/// The offset and the value of the first unknown id, and of the first that no vocabulary has.
type FirstIds = [Option<(u64, u32)>; 2];

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let dataset = context.dataset;
    let (vocabulary, lowest_unknown) = match context.tokenizer_for(&[ID_OUT_OF_RANGE], report) {
        Some(it) => (
            Some((it.name.clone(), it.vocabulary.size())),
            (0..).take_while(|&id| it.vocabulary.has(id)).count() as u32,
        ),
        None => match dataset.recognition()?.largest() {
            Some(facts) => (Some((facts.title.clone(), facts.size)), facts.size + ADDED_IDS),
            None => (None, MAX_PLAUSIBLE_IDS),
        },
    };
    IdRange { dataset, shards: context.readable_shards(), vocabulary, lowest_unknown }.started()
}

impl IdRange<'_> {
    fn is_unknown(&self, id: u32) -> bool {
        id >= self.lowest_unknown && self.dataset.tokenizer().is_none_or(|tokenizer| !tokenizer.vocabulary.has(id))
    }

    /// As stored, which for 64 bits may be more than an id holds.
    fn value_at(&self, shard: &Shard, offset: u64, id: u32) -> i128 {
        let exactly = match shard.layout.map(|layout| layout.dtype) {
            Some(Dtype::Int64) => shard.tensor().and_then(|tensor| tensor.get::<i64>(offset)).ok().map(i128::from),
            Some(Dtype::Uint64) => shard.tensor().and_then(|tensor| tensor.get::<u64>(offset)).ok().map(i128::from),
            _ => None,
        };
        exactly.unwrap_or(self.dataset.value_of(id).into())
    }
}

fn hint_for_impossible(value: i128, shard: &Shard) -> Text {
    match (value as i32, shard.layout.map(|layout| layout.dtype)) {
        (-100, _) => "-100 marks a label to ignore. Keep it in the labels, and write the tokens' own ids here.".into(),
        (-1, _) => "-1 is probably padding, or a token that was not found. Write a real id in its place.".into(),
        (..0, Some(dtype @ (Dtype::Int8 | Dtype::Int16))) => format!(
            "The higher ids overflowed {}. Write the shard again with an unsigned or a wider type.",
            dtype.name()
        )
        .into(),
        _ => "The shard is damaged. Write or fetch it again.".into(),
    }
}

impl Probe for IdRange<'_> {
    type SegmentResult = FirstIds;
    type State = FirstIds;

    fn scan_segment(&self, ScannedSegment { segment, counts, .. }: &ScannedSegment) -> FirstIds {
        [self.lowest_unknown, MAX_PLAUSIBLE_IDS].map(|from| {
            let is_wanted = |id| id >= from && self.is_unknown(id);
            counts.ids.iter().rev().take_while(|&&(id, _)| id >= from).find(|&&(id, _)| is_wanted(id))?;
            segment.range.clone().zip(segment.tokens().iter()).find(|&(_, id)| is_wanted(id))
        })
    }

    fn merge(&self, first: &mut FirstIds, result: FirstIds) {
        *first = [0, 1].map(|kind| first[kind].or(result[kind]));
    }

    fn shard(&self, first: &mut FirstIds, scanned: &ScannedShard, report: &mut Report) {
        let ([unknown, impossible], guessed) = (std::mem::take(first), self.dataset.interpretation.guessed);
        let Some((offset, id)) = (if guessed { impossible.or(unknown) } else { unknown }) else { return };
        let known: u64 =
            scanned.counts.ids.iter().filter(|&&(id, _)| !self.is_unknown(id)).map(|&(_, count)| count).sum();
        let (count, value) = (scanned.counts.tokens - known, self.value_at(scanned.shard, offset, id));
        let others = if count > 1 { format!(" The shard has {} such ids.", exact(count)) } else { String::new() };
        let highest = self.vocabulary.as_ref().map_or(MAX_PLAUSIBLE_IDS, |&(_, size)| size).saturating_sub(1);
        let finding = |cause: String| {
            let expected = if value < 0 { "at least 0".into() } else { format!("at most {highest}") };
            scanned
                .finding(ID_OUT_OF_RANGE, format!("id {value} {cause}.{others}"))
                .at(offset, 1)
                .values(expected, value)
        };
        let (is_impossible, is_wrapped) =
            (id >= MAX_PLAUSIBLE_IDS, [-100_i16, -1].map(|it| u32::from(it as u16)).contains(&id));
        let finding = match value {
            ..0 => finding("is negative".into()),
            _ if is_impossible && self.dataset.tokenizer().is_none() => finding("is past any vocabulary".into()),
            _ => finding(format!("is not in the vocabulary, whose highest id is {highest}")),
        };
        report.add(match &self.vocabulary {
            _ if is_impossible => finding.with_hint(hint_for_impossible(value, scanned.shard)),
            _ if is_wrapped => {
                let hint = text!(
                    "It is {} in 16 unsigned bits. {}",
                    (id as i16).to_string(),
                    hint_for_impossible((id as i16).into(), scanned.shard)
                );
                finding.with_hint(hint).with_severity(if guessed { Severity::Warning } else { Severity::Error })
            }
            _ if self.dataset.tokenizer().is_none()
                && count > 1
                && count * MIN_TOKENS_PER_STRAY > scanned.counts.tokens =>
            {
                return;
            }
            Some((name, _)) if guessed => {
                let hint =
                    text!("{} is only a guess at the tokenizer. To be sure, name it with {}.", name, Opt::Tokenizer);
                finding.with_severity(Severity::Warning).with_hint(hint)
            }
            _ => finding,
        });
    }

    fn finish(&self, _: &mut FirstIds, _: &Scan, report: &mut Report) -> Result<()> {
        // Under the wrong tokenizer, unknown ids in every shard are one cause.
        if report.faults_of(TOKENIZER_MISMATCH) == self.shards {
            report.merge_if_in_all(ID_OUT_OF_RANGE, self.shards);
        }
        Ok(())
    }
}
