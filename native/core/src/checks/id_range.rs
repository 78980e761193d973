//! Ids that the tokenizer does not have. A trainer meets one hours in, as a crash in the embedding lookup.

use std::{collections::BTreeMap, sync::Mutex};

use super::{Code, Finding, Probe, Report, Severity};
use crate::{
    dataset::Dataset,
    scan::{Counts, InOrder, Observer, Seen},
    tokenizer::Tokenizer,
    wording::exact,
};

struct IdRange<'a> {
    dataset: &'a Dataset,
    tokenizer: &'a Tokenizer,
    by_shard: Mutex<BTreeMap<usize, Unknown>>,
}

struct Unknown {
    count: u64,
    /// The offset and id of the first.
    first: (u64, u32),
}

pub fn start<'a>(dataset: &'a Dataset, report: &mut Report) -> Option<Box<dyn Probe + 'a>> {
    let Some(tokenizer) = dataset.tokenizer() else {
        report.skip(Code::IdOutOfRange, "No tokenizer is known. Name it with --tokenizer.");
        return None;
    };
    Some(Box::new(IdRange { dataset, tokenizer, by_shard: Mutex::default() }))
}

impl Observer for IdRange<'_> {
    fn shard(&self, _: usize, _: &Counts) {}

    fn segment(&self, &Seen { segment, counts, .. }: &Seen) -> InOrder<'_> {
        let vocabulary = &self.tokenizer.vocabulary;
        let known: u64 = counts.ids.iter().filter(|&&(id, _)| vocabulary.has(id)).map(|&(_, count)| count).sum();
        if known < counts.tokens
            && let Some(first) =
                (segment.range.start..).zip(segment.tokens().iter()).find(|&(_, id)| !vocabulary.has(id))
        {
            let mut by_shard = self.by_shard.lock().unwrap();
            let unknown = by_shard.entry(segment.shard_index).or_insert(Unknown { count: 0, first });
            unknown.count += counts.tokens - known;
            unknown.first = unknown.first.min(first);
        }
        Box::new(|| {})
    }
}

impl Probe for IdRange<'_> {
    fn finish(&mut self, report: &mut Report) {
        for (&index, &Unknown { count, first: (offset, id) }) in self.by_shard.get_mut().unwrap().iter() {
            let highest = exact((self.tokenizer.vocabulary.size() - 1).into());
            let others = if count > 1 { format!(" The shard has {} such ids.", exact(count)) } else { String::new() };
            let message = format!("id {id} is not in the vocabulary, whose highest id is {highest}.{others}");
            let hint =
                "The shard is damaged, or another tokenizer made it. Check --tokenizer, then write the shard again.";
            let mut finding = Finding::new(Code::IdOutOfRange, message, hint);
            if self.dataset.interpretation.guessed {
                finding.severity = Severity::Warning;
                finding.hint =
                    format!("That {} made the data is a guess. Name the --tokenizer to be sure.", self.tokenizer.name);
            }
            report.add(finding.in_shard(index, &self.dataset.shards[index]).at(offset));
        }
    }
}
