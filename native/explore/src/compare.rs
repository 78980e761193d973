//! How the token distributions of two groups of shards differ.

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
    pub id: i64,
    /// Under the tokenizer of `a`.
    pub text: Option<String>,
    pub count_a: u64,
    pub count_b: u64,
    /// Its part of the Jensen-Shannon divergence, which is the distance squared.
    pub divergence: f64,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// Jensen-Shannon distance in base 2: 0 for equal distributions, 1 when no id is shared.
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

pub fn compare(a: Side, b: Side, top: usize, task: &Task) -> Result<Comparison> {
    let (counts_a, counts_b) = (count(&a, task)?, count(&b, task)?);
    let (tokens_a, tokens_b) = (counts_a.tokens, counts_b.tokens);
    let difference = |(id, count_a, count_b): (u32, u64, u64)| {
        let divergence = divergence_term(count_a as f64 / tokens_a as f64, count_b as f64 / tokens_b as f64);
        TokenDifference {
            id: a.dataset.value_of(id).min(b.dataset.value_of(id)),
            text: None,
            count_a,
            count_b,
            divergence,
        }
    };
    let mut differences: Vec<_> = counts_a.zip_by_id(&counts_b).map(difference).collect();
    let distance = differences.iter().map(|it| it.divergence).sum::<f64>().clamp(0.0, 1.0).sqrt();
    differences.sort_by(|first, second| second.divergence.total_cmp(&first.divergence));
    differences.truncate(top.min(MAX_REPLY_ITEMS as usize));
    for difference in &mut differences {
        difference.text = a.dataset.tokenizer().and_then(|tokenizer| tokenizer.vocabulary.label(difference.id as u32));
    }
    Ok(Comparison { distance, tokens_a, tokens_b, differences })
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
