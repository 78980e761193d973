//! How the token distributions of two groups of shards differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    MAX_REPLY_ITEMS,
    failure::{Failure, FailureCode, Result},
    task::Task,
};
use dataset::Dataset;
use scan::{Counts, Coverage, Scan, divergence_term};

#[derive(Debug, Deserialize, TS)]
pub struct ShardGroup {
    pub dataset: u32,
    /// Indexes into its shards.
    pub shards: Vec<usize>,
}

#[derive(Debug, Deserialize, TS)]
pub struct CompareOptions {
    pub a: ShardGroup,
    pub b: ShardGroup,
    pub top: usize,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenDifference {
    /// Its id on side A, or on side B if A lacks it.
    pub id: i64,
    /// Its id on each side where it occurs. Of several ids with one text, the most frequent.
    pub id_a: Option<i64>,
    pub id_b: Option<i64>,
    /// Null if no side's tokenizer is known to have it.
    pub text: Option<String>,
    pub count_a: u64,
    pub count_b: u64,
    /// Its part of the Jensen-Shannon divergence, which is the distance squared.
    pub divergence: f64,
}

/// How the two sides' vocabularies relate, whatever their names.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum TokenizerMatch {
    Same,
    /// Tokens are matched by their bytes. In the other cases they are matched by id.
    Different,
    /// At least one side has none.
    Unknown,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub tokenizers: TokenizerMatch,
    /// Jensen-Shannon distance in base 2: 0 for equal distributions, 1 when no token is shared.
    pub distance: f64,
    pub tokens_a: u64,
    pub tokens_b: u64,
    /// The tokens that differ most, first.
    pub differences: Vec<TokenDifference>,
}

pub struct Side<'a> {
    pub dataset: &'a Dataset,
    /// What is known of the whole dataset.
    pub scan: &'a Scan,
    pub shards: &'a [usize],
}

/// What makes a token of one side the same as a token of the other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity<'a> {
    Id(u32),
    Bytes(&'a [u8]),
}

/// One token on one side.
#[derive(Clone, Copy, Default)]
struct Occurrences {
    count: u64,
    /// The most frequent of its ids, after its count.
    leading: Option<(u64, u32)>,
}

pub fn compare(a: Side, b: Side, top: usize, task: &Task) -> Result<Comparison> {
    let (counts, datasets) = ([count(&a, task)?, count(&b, task)?], [a.dataset, b.dataset]);
    let vocabularies = datasets.map(|dataset| dataset.tokenizer().map(|tokenizer| &tokenizer.vocabulary));
    let tokenizers = match vocabularies {
        [Some(a), Some(b)] if a.has_same_tokens(b) => TokenizerMatch::Same,
        [Some(_), Some(_)] => TokenizerMatch::Different,
        _ => TokenizerMatch::Unknown,
    };
    let mut tokens: BTreeMap<_, [Occurrences; 2]> = BTreeMap::new();
    for (side, counts) in counts.iter().enumerate() {
        let matching = vocabularies[side].filter(|_| tokenizers == TokenizerMatch::Different);
        for &(id, count) in counts.ids.iter().filter(|(_, count)| *count > 0) {
            let identity = matching.and_then(|it| it.bytes_of(id)).map_or(Identity::Id(id), Identity::Bytes);
            let token = &mut tokens.entry(identity).or_default()[side];
            *token = Occurrences { count: token.count + count, leading: token.leading.max(Some((count, id))) };
        }
    }

    let [tokens_a, tokens_b] = counts.map(|counts| counts.tokens);
    let divergence =
        |[a, b]: [Occurrences; 2]| divergence_term(a.count as f64 / tokens_a as f64, b.count as f64 / tokens_b as f64);
    let mut ranked: Vec<_> = tokens.into_values().map(|token| (divergence(token), token)).collect();
    let distance = ranked.iter().map(|it| it.0).sum::<f64>().clamp(0.0, 1.0).sqrt();
    ranked.sort_by(|first, second| second.0.total_cmp(&first.0));
    let describe = |(divergence, token): (f64, [Occurrences; 2])| {
        let ids = token.map(|side| side.leading.map(|(_, id)| id));
        let [id_a, id_b] = [0, 1].map(|side| ids[side].map(|id| datasets[side].value_of(id)));
        // A token that only occurs under an unknown tokenizer takes no text from the other side's.
        let text = [0, 1].into_iter().find_map(|side| vocabularies[side]?.label(ids[side]?));
        let (id, [count_a, count_b]) = (id_a.or(id_b).unwrap_or_default(), token.map(|side| side.count));
        TokenDifference { id, id_a, id_b, text, count_a, count_b, divergence }
    };
    let differences = ranked.into_iter().take(top.min(MAX_REPLY_ITEMS as usize)).map(describe).collect();
    Ok(Comparison { tokenizers, distance, tokens_a, tokens_b, differences })
}

/// Scans the chosen shards, unless they are the whole set, validation or train, whose counts a finished scan has.
fn count(&Side { dataset, scan, shards }: &Side, task: &Task) -> Result<Counts> {
    let mut chosen = shards.to_vec();
    chosen.retain(|&index| dataset.shards.get(index).is_some_and(|shard| shard.tokens() > 0));
    chosen.sort_unstable();
    chosen.dedup();
    if chosen.is_empty() {
        let message = "One side of the comparison has no tokens.";
        return Err(Failure::new(FailureCode::EmptyInput, message, "Choose shards that can be read for both sides."));
    }
    let is_exactly = |belongs: fn(bool) -> bool| {
        let readable = dataset.shards.iter().enumerate().filter(|(_, shard)| shard.tokens() > 0);
        readable.filter(|(_, shard)| belongs(shard.is_val())).map(|(index, _)| index).eq(chosen.iter().copied())
    };
    Ok(match Some(scan).filter(|scan| scan.complete) {
        Some(scan) if is_exactly(|_| true) => scan.counts.clone(),
        Some(scan) if is_exactly(|is_val| is_val) => scan.val_counts.clone(),
        Some(scan) if is_exactly(|is_val| !is_val) => scan.counts.without(&scan.val_counts),
        _ => scan::scan(dataset, Coverage::Shards(&chosen), &[], &|_| {}, task)?.counts.clone(),
    })
}
