//! Four measures of how unlike ordinary text a row is. Each is of the row's worst stretch, so that one bad document
//! shows in a long row.

use std::sync::LazyLock;

use serde::Serialize;
use ts_rs::TS;

use base::failure::Result;
use checks::Garbling;
use cleaning::looped_tokens;
use dataset::{Dataset, documents::Decoder};

use crate::rows::RowReader;

const STRETCH_TOKENS: usize = 512;
/// A token is rare if it is not among the most frequent ones that make up this share of a sample.
const COMMON_SHARE: f64 = 0.95;
const SAMPLES: u64 = 256;
const SAMPLE_TOKENS: u64 = 1024;
/// Ids from here on share their counters with lower ones, and are all rare.
const IDS: usize = 1 << 19;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    Loops,
    Rare,
    Garbled,
    Entropy,
}

impl Measure {
    pub const ALL: [Self; 4] = [Self::Loops, Self::Rare, Self::Garbled, Self::Entropy];

    /// 1 where more is odder, and -1 where less is.
    pub fn direction(self) -> f32 {
        if self == Self::Entropy { -1.0 } else { 1.0 }
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, TS)]
#[ts(rename = "RowFigures")]
pub struct Figures {
    /// The share of tokens that are in a loop.
    pub loops: f32,
    /// The share of tokens that are rare in the dataset.
    pub rare: f32,
    /// 1 if the text is garbled, else 0. Always 0 with no tokenizer.
    pub garbled: f32,
    /// In bits per token.
    pub entropy: f32,
}

impl Figures {
    pub fn from_fn(figure: impl FnMut(Measure) -> f32) -> Self {
        let [loops, rare, garbled, entropy] = Measure::ALL.map(figure);
        Self { loops, rare, garbled, entropy }
    }

    pub fn get(&self, measure: Measure) -> f32 {
        [self.loops, self.rare, self.garbled, self.entropy][measure as usize]
    }
}

pub struct Measured {
    pub figures: Figures,
    /// By measure, the middle of its worst stretch, counted from the row's start.
    pub worst: [usize; 4],
}

/// By id.
pub struct CommonTokens(Vec<bool>);

impl CommonTokens {
    pub fn of(dataset: &Dataset) -> Result<Self> {
        let mut counts = vec![0_u32; IDS];
        let (mut reader, mut samples) = (RowReader::new(dataset), Vec::new());
        for at in (0..dataset.tokens).step_by((dataset.tokens / SAMPLES).max(SAMPLE_TOKENS) as usize) {
            let end = dataset.shards[dataset.shard_at(at)].end().min(at + SAMPLE_TOKENS);
            reader.append(at..end, &mut samples)?;
        }
        samples.iter().filter(|&&id| (id as usize) < IDS).for_each(|&id| counts[id as usize] += 1);
        let mut falling = Vec::from_iter(counts.iter().copied().filter(|&count| count > 0));
        falling.sort_unstable_by(|a, b| b.cmp(a));
        let mut left = COMMON_SHARE * samples.len() as f64;
        let least = falling.into_iter().find(|&count| {
            left -= f64::from(count);
            left <= 0.0
        });
        // An id that was sampled once may be there only because odd text was.
        Ok(Self(counts.into_iter().map(|count| count >= least.unwrap_or(0).max(2)).collect()))
    }
}

/// Each thread needs its own.
pub struct Meter<'a> {
    common: &'a CommonTokens,
    decoder: Option<Decoder<'a>>,
    counts: Vec<u16>,
}

impl<'a> Meter<'a> {
    pub fn new(dataset: &'a Dataset, common: &'a CommonTokens) -> Self {
        Self { common, decoder: Decoder::of(dataset), counts: vec![0; IDS] }
    }

    fn entropy(&mut self, ids: &[u32]) -> f32 {
        /// What `count * log2(count)` grows by with one more.
        static GROWTH: LazyLock<Vec<f32>> = LazyLock::new(|| {
            let term = |count: usize| count as f64 * (count.max(1) as f64).log2();
            (0..STRETCH_TOKENS).map(|count| (term(count + 1) - term(count)) as f32).collect()
        });
        let (growth, mut sum) = (&GROWTH[..], 0.0);
        for &id in ids {
            let count = &mut self.counts[id as usize % IDS];
            sum += growth[usize::from(*count)];
            *count += 1;
        }
        ids.iter().for_each(|&id| self.counts[id as usize % IDS] = 0);
        ((ids.len() as f32).log2() - sum / ids.len() as f32).max(0.0)
    }

    fn stretch(&mut self, ids: &[u32]) -> Figures {
        let share = |tokens: usize| tokens as f32 / ids.len() as f32;
        let bytes_of = |id| self.decoder.as_ref().and_then(|decoder| decoder.tokenizer.vocabulary.bytes_of(id));
        let is_garbled = self.decoder.as_ref().is_some_and(|decoder| Garbling::of_bytes(&decoder.bytes(ids)).is_some());
        Figures {
            loops: share(looped_tokens(ids, |id| bytes_of(id).is_some_and(|bytes| bytes.trim_ascii().is_empty()))),
            rare: share(ids.iter().filter(|&&id| self.common.0.get(id as usize) != Some(&true)).count()),
            garbled: f32::from(u8::from(is_garbled)),
            entropy: self.entropy(ids),
        }
    }

    /// The row is not empty.
    pub fn measure(&mut self, ids: &[u32]) -> Measured {
        let length = ids.len().div_ceil(ids.len().div_ceil(STRETCH_TOKENS));
        // The last stretch overlaps the one before, since entropy depends on the length.
        let starts = (0..ids.len()).step_by(length).map(|start| start.min(ids.len() - length));
        let stretches: Vec<_> =
            starts.map(|start| (start + length / 2, self.stretch(&ids[start..start + length]))).collect();
        let worst = Measure::ALL.map(|measure| {
            let oddness = |(_, figures): &&(usize, Figures)| measure.direction() * figures.get(measure);
            stretches.iter().max_by(|a, b| oddness(a).total_cmp(&oddness(b))).copied().unwrap_or_default()
        });
        Measured {
            figures: Figures::from_fn(|measure| worst[measure as usize].1.get(measure)),
            worst: worst.map(|it| it.0),
        }
    }
}
