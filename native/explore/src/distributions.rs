//! A scan as the series of its charts, each of at most some 500 points.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use dataset::Dataset;
use scan::{Counts, Scan, Sketch};

use crate::kind::TokenKind;

const RANK_POINTS: u32 = 500;
const ID_BINS: u32 = 256;
const LENGTH_BINS_PER_DOUBLING: f64 = 4.0;
const PERCENTILES: [u64; 9] = [0, 1, 5, 25, 50, 75, 95, 99, 100];

#[derive(Debug, Serialize, TS)]
pub struct RankPoint {
    /// From 1.
    pub rank: u64,
    pub id: i64,
    pub text: Option<String>,
    pub count: u64,
    /// The share of all tokens that the ids up to this rank make.
    pub coverage: f64,
}

/// `first` and `last` both belong to it.
#[derive(Debug, Serialize, TS)]
pub struct Bin {
    pub first: u64,
    pub last: u64,
    pub count: u64,
}

/// By nearest rank, so some document has this length. 0 is the shortest and 100 the longest.
#[derive(Debug, Serialize, TS)]
pub struct Percentile {
    pub percent: u64,
    pub tokens: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct KindShare {
    pub kind: TokenKind,
    pub tokens: u64,
    pub distinct: u64,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StreamPoint {
    pub at: u64,
    pub tokens: u64,
    /// Of the stretch by itself, so it is lower than the whole dataset's.
    pub entropy_bits: f64,
    /// Jensen-Shannon distance from the whole dataset, from 0 to 1, with the ids folded into 256 groups.
    pub drift: f64,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Distributions {
    pub partial: bool,
    /// The tokens that these series cover.
    pub tokens: u64,
    /// Evenly spaced on a log axis.
    pub ranks: Vec<RankPoint>,
    /// Tokens by range of ids. A last, wider bin holds any ids past the vocabulary. Negative ids are in none.
    pub by_id: Vec<Bin>,
    /// Documents by length, separator included, in bins that are even on a log axis. Empty when none are known.
    pub lengths: Vec<Bin>,
    pub length_percentiles: Vec<Percentile>,
    /// Empty without a tokenizer.
    pub kinds: Vec<KindShare>,
    pub stream: Vec<StreamPoint>,
}

impl Distributions {
    pub fn of(dataset: &Dataset, scan: &Scan) -> Self {
        let whole = Sketch::of(&scan.counts);
        let stream = scan.sections.iter().map(|section| StreamPoint {
            at: section.at,
            tokens: section.tokens,
            entropy_bits: section.entropy_bits,
            drift: section.sketch.distance(&whole),
        });
        Self {
            partial: !scan.complete,
            tokens: scan.counts.tokens,
            ranks: ranks(dataset, &scan.counts),
            by_id: by_id(dataset, &scan.counts),
            lengths: length_bins(&scan.lengths),
            length_percentiles: percentiles(&scan.lengths),
            kinds: kinds(dataset, &scan.counts),
            stream: stream.collect(),
        }
    }
}

fn ranks(dataset: &Dataset, counts: &Counts) -> Vec<RankPoint> {
    let distinct = counts.ids.len() as u64;
    let growth = (distinct as f64).powf(1.0 / f64::from(RANK_POINTS));
    let (mut points, mut covered, mut next_rank) = (Vec::new(), 0, 1.0);
    for ((id, count), rank) in counts.top(usize::MAX).into_iter().zip(1..) {
        covered += count;
        if rank as f64 >= next_rank || rank == distinct {
            next_rank = rank as f64 * growth;
            let text = dataset.tokenizer().and_then(|tokenizer| tokenizer.vocabulary.label(id));
            points.push(RankPoint {
                rank,
                id: dataset.value_of(id),
                text,
                count,
                coverage: covered as f64 / counts.tokens as f64,
            });
        }
    }
    points
}

fn by_id(dataset: &Dataset, counts: &Counts) -> Vec<Bin> {
    let ids = &counts.ids[..counts.ids.partition_point(|&(id, _)| dataset.value_of(id) >= 0)];
    let Some(highest) = ids.last().map(|&(id, _)| u64::from(id)) else { return vec![] };
    let size = dataset.tokenizer().map_or(highest + 1, |tokenizer| tokenizer.vocabulary.size().into());
    let width = size.div_ceil(ID_BINS.into()).max(1);
    let firsts = (0..size).step_by(width as usize);
    let mut bins: Vec<_> = firsts.map(|first| Bin { first, last: (first + width).min(size) - 1, count: 0 }).collect();
    bins.extend((highest >= size).then_some(Bin { first: size, last: highest, count: 0 }));
    fill(&mut bins, ids.iter().map(|&(id, count)| (id.into(), count)));
    bins
}

fn fill(bins: &mut [Bin], values: impl Iterator<Item = (u64, u64)>) {
    for (value, count) in values {
        bins[bins.partition_point(|bin| bin.last < value)].count += count;
    }
}

fn length_bins(lengths: &BTreeMap<u64, u64>) -> Vec<Bin> {
    let (Some(&shortest), Some(&longest)) = (lengths.keys().find(|&&length| length > 0), lengths.keys().next_back())
    else {
        return vec![];
    };
    let mut edges: Vec<_> =
        (0..250).map(|step| (f64::from(step) / LENGTH_BINS_PER_DOUBLING).exp2().round() as u64).collect();
    edges.dedup();
    let all = edges.windows(2).map(|edge| Bin { first: edge[0], last: edge[1] - 1, count: 0 });
    let mut bins: Vec<_> = all.filter(|bin| bin.last >= shortest && bin.first <= longest).collect();
    // A log axis has no place for the empty documents of an index.
    fill(&mut bins, lengths.range(1..).map(|(&length, &count)| (length, count)));
    bins
}

fn percentiles(lengths: &BTreeMap<u64, u64>) -> Vec<Percentile> {
    let documents: u64 = lengths.values().sum();
    let at = |percent: u64| {
        let mut seen = 0;
        let (&tokens, _) = lengths.iter().find(|&(_, count)| {
            seen += count;
            seen * 100 >= percent * documents
        })?;
        Some(Percentile { percent, tokens })
    };
    PERCENTILES.into_iter().filter_map(at).collect()
}

fn kinds(dataset: &Dataset, counts: &Counts) -> Vec<KindShare> {
    let Some(tokenizer) = dataset.tokenizer() else { return vec![] };
    let mut kinds = BTreeMap::new();
    for &(id, count) in &counts.ids {
        let kind = TokenKind::of(&tokenizer.vocabulary, id);
        let share = kinds.entry(kind).or_insert(KindShare { kind, tokens: 0, distinct: 0 });
        share.tokens += count;
        share.distinct += 1;
    }
    kinds.into_values().collect()
}
