//! Recognises a widely used tokenizer from ids alone, by its ids for frequent word pairs such as "of the". Single ids
//! would not do: the low ids of every BPE vocabulary are frequent. `e2e/interop/tokenizer_facts.py` makes the table.

use std::{cmp::Reverse, sync::LazyLock};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use base::{
    model::Tokens,
    wording::{exact, percent},
};

use crate::{SpecialIds, Vocabulary};

/// From this many tokens up, a pair that occurs once may do so by chance.
const LARGE_SAMPLE: usize = 8192;
/// For a small sample and for a large one. English of 2,000 tokens has about 20 of its own tokenizer's pairs, and of
/// 32,000 tokens about 75. Another vocabulary that is sorted by frequency can then reach 16.
const MIN_PAIRS_FOUND: [usize; 2] = [16, 24];
/// Wrapped ids fill all of 16 bits. A vocabulary that was cut to a smaller size does not.
const MIN_HIGHEST_WRAPPED: u32 = 64_000;

static TABLE: LazyLock<Vec<Facts>> =
    LazyLock::new(|| serde_json::from_str(include_str!("facts.json")).expect("a test checks the table"));

#[derive(Debug, Deserialize)]
pub struct Facts {
    pub title: String,
    /// The name that loads it.
    pub name: String,
    pub size: u32,
    pub special: SpecialIds,
    /// The ids of the commonest tokens of English, starting with " the".
    commonest: Vec<u32>,
    pairs: Vec<(u32, u32)>,
}

/// The facts of a loaded tokenizer, if it is in the table.
pub(crate) fn of(vocabulary: &Vocabulary) -> Option<&'static Facts> {
    TABLE.iter().find(|it| it.size == vocabulary.size() && vocabulary.bytes_of(it.commonest[0]) == Some(b" the"))
}

/// What happened to the ids between the tokenizer and the file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Distortion {
    /// Only the low 16 bits were kept.
    Wrapped,
    ByteSwapped {
        bits: u32,
    },
}

impl Distortion {
    fn apply(distortion: Option<Self>, id: u32) -> u32 {
        match distortion {
            None => id,
            Some(Self::Wrapped) => id & 0xFFFF,
            Some(Self::ByteSwapped { bits: 16 }) => (id as u16).swap_bytes().into(),
            Some(Self::ByteSwapped { .. }) => id.swap_bytes(),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Match {
    pub facts: &'static Facts,
    pub distortion: Option<Distortion>,
    pairs_found: usize,
    commonest_share: f64,
    /// How often its BOS, its EOS and its turn markers occur.
    pub boundary_tokens: u64,
}

impl Match {
    pub fn evidence(&self) -> String {
        let (found, pairs) = (self.pairs_found, self.facts.pairs.len());
        let boundaries = match self.boundary_tokens {
            0 => "none is its BOS, its EOS or a turn marker".into(),
            count => format!("{} are its BOS, EOS or turn markers", exact(count)),
        };
        format!(
            "A sample has {found} of its {pairs} frequent token pairs. {} of the tokens are its {} commonest, and {boundaries}.",
            percent(self.commonest_share),
            self.facts.commonest.len()
        )
    }

    /// Whether both have the same ids for frequent words, as cl100k and Llama 3 do.
    pub fn is_same_family(&self, other: &Self) -> bool {
        self.facts.pairs.iter().filter(|pair| other.facts.pairs.binary_search(pair).is_ok()).count() * 10
            >= self.facts.pairs.len() * 8
    }
}

#[derive(Default)]
struct SampleCounts {
    tokens: usize,
    highest: u32,
    ids: FxHashMap<u32, u32>,
    pairs: FxHashMap<(u32, u32), u32>,
}

impl SampleCounts {
    fn of(ids: impl Iterator<Item = u32>) -> Self {
        let (mut counts, mut previous) = (Self::default(), None);
        // A run of padding counts once, or it would make every pair look more frequent than chance.
        for id in ids {
            if previous == Some(id) {
                continue;
            }
            (counts.tokens, counts.highest) = (counts.tokens + 1, counts.highest.max(id));
            *counts.ids.entry(id).or_default() += 1;
            previous.replace(id).into_iter().for_each(|previous| *counts.pairs.entry((previous, id)).or_default() += 1);
        }
        counts
    }

    fn matching(&self, facts: &'static Facts, distortion: Option<Distortion>) -> Match {
        let stored = |id| Distortion::apply(distortion, id);
        let count = |id| self.ids.get(&stored(id)).map_or(0, |&count| u64::from(count));
        let is_found = |&&(first, second): &&(u32, u32)| {
            let seen = self.pairs.get(&(stored(first), stored(second))).map_or(0, |&count| u64::from(count));
            // The pair must be half again as frequent as its two ids would make it by chance.
            seen > u64::from(self.tokens >= LARGE_SAMPLE)
                && 2 * seen * self.tokens as u64 > 3 * count(first) * count(second)
        };
        let SpecialIds { bos, eos, turns, .. } = &facts.special;
        Match {
            facts,
            distortion,
            pairs_found: facts.pairs.iter().filter(is_found).count(),
            commonest_share: facts.commonest.iter().map(|&id| count(id)).sum::<u64>() as f64
                / self.tokens.max(1) as f64,
            boundary_tokens: bos.iter().chain(eos).chain(turns).map(|&id| count(id)).sum(),
        }
    }

    fn best(&self, distortion: impl Fn(&Facts) -> Option<Distortion>) -> Vec<Match> {
        let mut matches: Vec<_> = TABLE.iter().map(|facts| self.matching(facts, distortion(facts))).collect();
        let most = matches.iter().map(|it| it.pairs_found).max().unwrap_or(0);
        let least = MIN_PAIRS_FOUND[usize::from(self.tokens >= LARGE_SAMPLE)];
        matches.retain(|it| it.pairs_found >= least && it.pairs_found * 10 >= most * 9);
        // Tokenizers of one family differ in their special ids, and in size.
        let fits = |it: &Match| self.ids.iter().filter(|&(&id, _)| id >= it.facts.size).count() <= 1;
        matches.sort_by_cached_key(|it| Reverse((fits(it), it.boundary_tokens, it.pairs_found)));
        matches
    }
}

/// The tokenizers whose frequent pairs the sample has, best first. Their sizes may be below its highest id, since a
/// vocabulary can be extended, and a file damaged.
pub fn recognize(sample: Tokens) -> Vec<Match> {
    let counts = SampleCounts::of(sample.iter());
    let is_narrow = matches!(sample, Tokens::Narrow(_));
    let may_be_wrapped =
        (MIN_HIGHEST_WRAPPED..=0xFFFF).contains(&counts.highest) && (is_narrow || counts.tokens >= LARGE_SAMPLE);
    let swapped = |counts: &SampleCounts, bits| counts.best(|_| Some(Distortion::ByteSwapped { bits }));
    let attempts: [&dyn Fn() -> Vec<Match>; 3] = [
        &|| counts.best(|facts| (may_be_wrapped && facts.size > 1 << 16).then_some(Distortion::Wrapped)),
        &|| swapped(&counts, if counts.highest <= 0xFFFF { 16 } else { 32 }),
        // With no header, big-endian 32-bit ids look like twice as many 16-bit ones.
        &|| match sample {
            Tokens::Narrow(halves) => {
                let joined = halves.as_chunks().0.iter().map(|&[low, high]| u32::from(high) << 16 | u32::from(low));
                swapped(&SampleCounts::of(joined), 32)
            }
            Tokens::Wide(_) => vec![],
        },
    ];
    attempts.iter().map(|attempt| attempt()).find(|matches| !matches.is_empty()).unwrap_or_default()
}
