//! Items of the user's benchmarks that are in the data. It needs no documents, so it also reads packed rows.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use dataset::documents::Decoder;
use storage::walk::file_name;

use super::prelude::*;
use crate::benchmarks::{Benchmarks, normalize};

pub const CHECK: Check = Check { codes: &[CONTAMINATION], thresholds: &[], start };

pub const CONTAMINATION: Code = Code(&CodeInfo {
    name: "contamination",
    severity: Severity::Warning,
    title: "Benchmark items in the data",
    when: "The data holds an item of a `--benchmark` file, whatever its case, spacing and punctuation.",
    hint: || {
        text!(
            "Scores on this benchmark will look better than they are. Remove these documents with {}.",
            Command::Clean
        )
    },
    explained_by: &[],
    needs_tokens: true,
});

const LISTED_LINES: usize = 5;

struct Contamination<'a> {
    context: &'a Context<'a>,
    decoder: Decoder<'a>,
    benchmarks: Benchmarks,
}

/// A document's part in one segment.
pub struct Passage {
    span: Range<u64>,
    items: Vec<usize>,
    /// If its document crosses the segment's edge there, its normalized text at that end, as long as the longest item.
    head: Option<Vec<u8>>,
    tail: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Hits {
    /// By item, the first passage that holds it.
    first: BTreeMap<usize, Range<u64>>,
    /// Each benchmark's index with that of a shard that holds an item of it.
    shards: BTreeSet<(usize, usize)>,
    /// The end of the text so far of the document that is open.
    tail: Vec<u8>,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let (codes, none) = ([CONTAMINATION], text!("No benchmark was given with {}.", Opt::Benchmark));
    let Some(files) = report.require(context.benchmarks, &codes, SkipCause::NotApplicable, none) else {
        return Ok(None);
    };
    let benchmarks = Benchmarks::read(&files.paths, &files.text_field, context.task)?;
    let ready = context.tokenizer_for(&codes, report).and_then(|_| context.whole_data_for(&codes, report));
    match ready.and_then(|()| Decoder::of(context.dataset)) {
        Some(decoder) => Contamination { context, decoder, benchmarks }.started(),
        None => Ok(None),
    }
}

impl Probe for Contamination<'_> {
    type SegmentResult = Vec<Passage>;
    type State = Hits;

    fn scan_segment(&self, &ScannedSegment { segment, documents, .. }: &ScannedSegment) -> Vec<Passage> {
        let read = |span: Range<u64>, begins: bool, ends: bool| {
            let text = normalize(&self.decoder.bytes(&Vec::from_iter(segment.slice(span.clone()).iter())));
            let (items, edge) =
                (self.benchmarks.items_in_normalized(&text), self.benchmarks.longest_item_bytes().min(text.len()));
            let (head, tail) =
                ((!begins).then(|| text[..edge].into()), (!ends).then(|| text[text.len() - edge..].into()));
            (!(begins && ends && items.is_empty())).then_some(Passage { span, items, head, tail })
        };
        match documents {
            Some(documents) => documents.parts().filter_map(|part| read(part.body(), part.begins, part.ends)).collect(),
            None => read(segment.span(), false, false).into_iter().collect(),
        }
    }

    fn merge(&self, hits: &mut Hits, passages: Vec<Passage>) {
        let longest = self.benchmarks.longest_item_bytes();
        for Passage { span, mut items, head, tail } in passages {
            let earlier = std::mem::take(&mut hits.tail);
            let joined = head.map(|head| [earlier, head].concat());
            items.extend(joined.iter().flat_map(|text| self.benchmarks.items_in_normalized(text)));
            // An item may run through a short passage into the next.
            hits.tail = match (tail, joined) {
                (Some(tail), Some(joined)) if tail.len() < longest => {
                    joined[joined.len().saturating_sub(longest)..].into()
                }
                (tail, _) => tail.unwrap_or_default(),
            };
            for item in items.into_iter().filter(|_| !span.is_empty()) {
                hits.first.entry(item).or_insert(span.clone());
                hits.shards.insert((self.benchmarks.places[item].0, self.context.dataset.shard_at(span.start)));
            }
        }
    }

    fn shard(&self, _: &mut Hits, _: &ScannedShard, _: &mut Report) {}

    fn finish(&self, hits: &mut Hits, _: &Scan, report: &mut Report) -> Result<()> {
        let Benchmarks { reports, places, .. } = &self.benchmarks;
        for (index, benchmark) in reports.iter().enumerate() {
            let found: Vec<_> = hits.first.iter().filter(|(item, _)| places[**item].0 == index).collect();
            let Some((_, span)) = found.first() else { continue };
            let lines: Vec<_> = found.iter().take(LISTED_LINES).map(|(item, _)| places[**item].1.to_string()).collect();
            let message = format!(
                "The data holds {} of the {} in {}: line or row {}{}.",
                exact(found.len() as u64),
                counted(benchmark.items - benchmark.too_short, "item"),
                file_name(benchmark.file.as_ref()),
                lines.join(", "),
                if found.len() > LISTED_LINES { " and others" } else { "" },
            );
            let finding = Finding::of(CONTAMINATION, message).values("none", counted(found.len() as u64, "item"));
            let shards = hits.shards.range((index, 0)..(index + 1, 0)).map(|&(_, shard)| shard);
            report
                .add_in_shards(shards, finding.at_place(self.context.dataset.place(span.start), span.end - span.start));
        }
        let too_short: u64 = reports.iter().map(|benchmark| benchmark.too_short).sum();
        if too_short > 0 {
            report.limit(
                CONTAMINATION,
                format!("It left out {} too short to tell from chance.", counted(too_short, "item")),
            );
        }
        Ok(())
    }
}
