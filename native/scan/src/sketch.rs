//! A distribution with the ids folded into a few groups. It is small enough to keep for every section and shard, and it
//! averages out the noise from rare ids, which would swamp a comparison of short sections.

use serde::{Deserialize, Serialize};

use crate::Counts;

const GROUPS: usize = 256;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sketch(Vec<u64>);

impl Sketch {
    pub fn of(counts: &Counts) -> Self {
        let mut groups = [0; GROUPS];
        counts.ids.iter().for_each(|&(id, count)| groups[id as usize % GROUPS] += count);
        Self(groups.into())
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours += theirs);
    }

    pub fn without(&self, part: &Self) -> Self {
        Self(self.0.iter().zip(&part.0).map(|(whole, part)| whole.saturating_sub(*part)).collect())
    }

    /// Jensen-Shannon distance, from 0 for equal to 1 for disjoint.
    pub fn distance(&self, other: &Self) -> f64 {
        let [ours, theirs] = [self, other].map(|sketch| sketch.0.iter().sum::<u64>().max(1) as f64);
        let terms = self.0.iter().zip(&other.0).map(|(&a, &b)| divergence_term(a as f64 / ours, b as f64 / theirs));
        terms.sum::<f64>().max(0.0).sqrt()
    }
}

/// What one outcome adds to the Jensen-Shannon divergence, in bits.
pub fn divergence_term(p: f64, q: f64) -> f64 {
    let half = |share: f64| if share > 0.0 { share * (2.0 * share / (p + q)).log2() / 2.0 } else { 0.0 };
    half(p) + half(q)
}
