//! Ids that the tokenizer does not have. They crash a trainer's embedding lookup, possibly hours into a run.

use tokenizer::Tokenizer;

use super::{prelude::*, tokenizer_fit::TOKENIZER_MISMATCH, width::WRONG_WIDTH};

pub const CHECK: Check = Check { codes: &[ID_OUT_OF_RANGE], thresholds: &[], start };

pub const ID_OUT_OF_RANGE: Code = Code(&CodeInfo {
    name: "id-out-of-range",
    severity: Severity::Error,
    title: "Ids outside the vocabulary",
    when: "An id that the tokenizer does not have. Only a warning when the tokenizer is a guess.",
    hint: || {
        text!(
            "The shard is damaged, or another tokenizer made it. Check {}, then write the shard again.",
            Opt::Tokenizer
        )
    },
    explained_by: &[WRONG_WIDTH],
    needs_tokens: true,
});

struct IdRange<'a> {
    tokenizer: &'a Tokenizer,
    guessed: bool,
    shards: usize,
    /// A vocabulary can have gaps, so this may be below its size.
    lowest_unknown: u32,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let Some(tokenizer) = context.tokenizer_for(&[ID_OUT_OF_RANGE], report) else { return Ok(None) };
    let lowest_unknown = (0..).take_while(|&id| tokenizer.vocabulary.has(id)).count() as u32;
    IdRange {
        tokenizer,
        guessed: context.dataset.interpretation.guessed,
        shards: context.readable_shards(),
        lowest_unknown,
    }
    .started()
}

impl Probe for IdRange<'_> {
    /// The offset and the value of the first unknown id.
    type SegmentResult = Option<(u64, u32)>;
    type State = Self::SegmentResult;

    fn scan_segment(&self, ScannedSegment { segment, counts, .. }: &ScannedSegment) -> Self::SegmentResult {
        let is_unknown = |id| !self.tokenizer.vocabulary.has(id);
        counts.ids.iter().rev().take_while(|&&(id, _)| id >= self.lowest_unknown).find(|&&(id, _)| is_unknown(id))?;
        segment.range.clone().zip(segment.tokens().iter()).find(|&(_, id)| is_unknown(id))
    }

    fn merge(&self, first: &mut Self::State, result: Self::SegmentResult) {
        *first = first.or(result);
    }

    fn shard(&self, first: &mut Self::State, scanned: &ScannedShard, report: &mut Report) {
        let Some((offset, id)) = first.take() else { return };
        let Tokenizer { vocabulary, name, .. } = self.tokenizer;
        let known: u64 =
            scanned.counts.ids.iter().filter(|&&(id, _)| vocabulary.has(id)).map(|&(_, count)| count).sum();
        let (count, highest) = (scanned.counts.tokens - known, vocabulary.size().saturating_sub(1));
        let others = if count > 1 { format!(" The shard has {} such ids.", exact(count)) } else { String::new() };
        let message = format!("id {id} is not in the vocabulary, whose highest id is {highest}.{others}");
        let finding = scanned.finding(ID_OUT_OF_RANGE, message).at(offset, 1).values(format!("at most {highest}"), id);
        report.add(if self.guessed {
            let hint = text!("{} is only a guess at the tokenizer. To be sure, name it with {}.", name, Opt::Tokenizer);
            finding.with_severity(Severity::Warning).with_hint(hint)
        } else {
            finding
        });
    }

    fn finish(&self, _: &mut Self::State, _: &Scan, report: &mut Report) -> Result<()> {
        // Under the wrong tokenizer, unknown ids in every shard are one cause.
        if report.faults_of(TOKENIZER_MISMATCH) == self.shards {
            report.merge_if_in_all(ID_OUT_OF_RANGE, self.shards);
        }
        Ok(())
    }
}
