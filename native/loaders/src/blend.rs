//! Megatron's way to interleave weighted datasets, which GPT-NeoX and nanotron share.

use base::{failure::Result, task::Task};

/// The counts are kept at every multiple of this position, so that reaching any other takes little.
const STRIDE: u64 = 1 << 13;

pub struct Blend {
    weights: Vec<f64>,
    checkpoints: Vec<Vec<f64>>,
    /// How many positions there are.
    pub size: u64,
    /// The dataset that had no sample for the position after those.
    pub exhausted: Option<usize>,
}

/// Stands at a position, with the number of samples that each dataset has given before it.
pub struct BlendCursor<'a> {
    weights: &'a [f64],
    counts: Vec<f64>,
    position: u64,
}

impl<'a> BlendCursor<'a> {
    pub fn new(weights: &'a [f64]) -> Self {
        Self { weights, counts: vec![0.0; weights.len()], position: 0 }
    }

    /// The dataset that is furthest behind its weight, and the number of its sample.
    #[inline]
    pub fn take(&mut self) -> (usize, u64) {
        let position = self.position.max(1) as f64;
        let mut best = (0, f64::NEG_INFINITY);
        for (dataset, (weight, count)) in self.weights.iter().zip(&self.counts).enumerate() {
            let lag = weight * position - count;
            if lag > best.1 {
                best = (dataset, lag);
            }
        }
        self.position += 1;
        self.counts[best.0] += 1.0;
        (best.0, self.counts[best.0] as u64 - 1)
    }
}

impl Blend {
    /// It ends early at the first position whose dataset has given as many samples as `lengths` allows.
    pub fn new(weights: Vec<f64>, size: u64, lengths: &[u64], task: &Task) -> Result<Self> {
        let (mut cursor, mut checkpoints) = (BlendCursor::new(&weights), Vec::new());
        for position in 0..size {
            if position.is_multiple_of(STRIDE) {
                task.check_cancelled()?;
                checkpoints.push(cursor.counts.clone());
            }
            let (dataset, sample) = cursor.take();
            if sample >= lengths[dataset] {
                return Ok(Self { weights, checkpoints, size: position, exhausted: Some(dataset) });
            }
        }
        Ok(Self { weights, checkpoints, size, exhausted: None })
    }

    pub fn cursor(&self) -> BlendCursor<'_> {
        BlendCursor::new(&self.weights)
    }

    /// The dataset and sample at a position below `size`. It is quickest for positions in order.
    pub fn at(&self, position: u64, cursor: &mut BlendCursor) -> (usize, u64) {
        let checkpoint = position / STRIDE;
        if !(checkpoint * STRIDE..=position).contains(&cursor.position) {
            cursor.counts.clone_from(&self.checkpoints[checkpoint as usize]);
            cursor.position = checkpoint * STRIDE;
        }
        (cursor.position..position).for_each(|_| _ = cursor.take());
        cursor.take()
    }
}

/// NumPy's `sum`. Its order of additions decides the last bit, and that decides ties in a blend.
fn pairwise_sum(values: &[f64]) -> f64 {
    let (blocks, rest) = values.as_chunks::<8>();
    if values.len() > 128 {
        let (first, second) = values.split_at(values.len() / 16 * 8);
        return pairwise_sum(first) + pairwise_sum(second);
    }
    let lanes = blocks.iter().fold([0.0; 8], |sums, block| std::array::from_fn(|lane| sums[lane] + block[lane]));
    let [a, b, c, d, e, f, g, h] = lanes;
    rest.iter().fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |sum, value| sum + value)
}

pub fn normalized(weights: &[f64]) -> Vec<f64> {
    let sum = pairwise_sum(weights);
    weights.iter().map(|weight| weight / sum).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_position_equals_the_walk_to_it() {
        let weights = normalized(&[60.0, 25.0, 15.0, 0.3]);
        let mut walk = BlendCursor::new(&weights);
        let walked: Vec<_> = (0..3 * STRIDE).map(|_| walk.take()).collect();
        let blend = Blend::new(weights.clone(), 3 * STRIDE, &[u64::MAX; 4], &Task::default()).unwrap();
        let mut cursor = blend.cursor();
        for position in [5, 6, 6, 0, 3 * STRIDE - 1, STRIDE, STRIDE - 1, STRIDE, 2 * STRIDE + 9] {
            assert_eq!(blend.at(position, &mut cursor), walked[position as usize], "at {position}");
        }
    }
}
