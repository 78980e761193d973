//! The trend of a loss, and the points that rise far above it.

use serde::Serialize;
use ts_rs::TS;

/// The trend is the median of a point and this many on either side.
const REACH: usize = 25;
/// The noise is estimated from blocks of this many points.
const NOISE_BLOCK: usize = 256;
/// A spike is this many standard deviations of the noise above the trend, and this share of the trend.
const MIN_DEVIATIONS: f32 = 6.0;
const MIN_SHARE: f32 = 0.03;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
pub struct Spike {
    /// Where it is highest.
    pub step: u64,
    pub loss: f32,
    pub trend: f32,
    /// The first logged step of its rise.
    pub onset: u64,
}

/// For each point, its trend and how far above that a spike begins.
pub struct Trend {
    pub level: Vec<f32>,
    pub margin: Vec<f32>,
}

fn median(values: &mut [f32]) -> f32 {
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1 }
}

/// The window narrows towards the start, so that a steep descent is its own trend.
fn running_medians(losses: &[f32]) -> Vec<f32> {
    let (mut sorted, mut window) = (Vec::<f32>::new(), 0..0);
    let medians = (0..losses.len()).map(|index| {
        let reach = REACH.min(index);
        let wanted = index - reach..losses.len().min(index + reach + 1);
        for entering in &losses[window.end..wanted.end] {
            sorted.insert(sorted.partition_point(|loss| loss < entering), *entering);
        }
        for leaving in &losses[window.start..wanted.start] {
            sorted.remove(sorted.partition_point(|loss| loss < leaving));
        }
        window = wanted;
        sorted[(sorted.len() - 1) / 2]
    });
    medians.collect()
}

/// A standard deviation, from the differences between neighbours. Neither a trend nor a few spikes move it.
fn noise(losses: &[f32]) -> f32 {
    /// Makes the median of absolute differences a standard deviation, for normal noise.
    const SCALE: f32 = 1.4826 / std::f32::consts::SQRT_2;
    let mut differences: Vec<_> = losses.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let slope = median(&mut differences);
    differences.iter_mut().for_each(|difference| *difference = (*difference - slope).abs());
    SCALE * median(&mut differences)
}

impl Trend {
    /// Of finite losses.
    pub fn of(losses: &[f32]) -> Self {
        let medians = running_medians(losses);
        // After a spike that takes long to recover from, only the points before it show the trend.
        let level: Vec<_> =
            (0..losses.len()).map(|it| medians[it].min(medians[it.saturating_sub(REACH + 1)])).collect();
        let block_noise = |first: usize| {
            noise(&losses[first.min(losses.len().saturating_sub(NOISE_BLOCK))..losses.len().min(first + NOISE_BLOCK)])
        };
        let noises: Vec<_> = (0..losses.len()).step_by(NOISE_BLOCK).map(block_noise).collect();
        let margin =
            |(index, level): (usize, &f32)| (MIN_DEVIATIONS * noises[index / NOISE_BLOCK]).max(MIN_SHARE * level.abs());
        Self { margin: level.iter().enumerate().map(margin).collect(), level }
    }

    pub fn is_exceeded(&self, index: usize, loss: f32) -> bool {
        loss - self.level[index] > self.margin[index]
    }

    /// The largest first. A rise and its slow recovery are one spike.
    pub fn spikes(&self, steps: &[u64], losses: &[f32]) -> Vec<Spike> {
        let (mut spikes, mut latest) = (Vec::<Spike>::new(), None);
        for index in (1..losses.len()).filter(|&index| self.is_exceeded(index, losses[index])) {
            let (step, loss) = (steps[index], losses[index]);
            let gap = latest.replace(index).map_or(usize::MAX, |latest| index - latest);
            let is_sudden = loss - losses[index - 1] > self.margin[index];
            let is_still_rising = gap == 1 && spikes.last().is_some_and(|spike| spike.step == steps[index - 1]);
            match spikes.last_mut().filter(|_| is_still_rising || (gap <= REACH && !is_sudden)) {
                Some(spike) if loss > spike.loss => (spike.step, spike.loss) = (step, loss),
                Some(_) => {}
                None => spikes.push(Spike { step, loss, trend: self.level[index], onset: step }),
            }
        }
        spikes.sort_by(|a, b| (b.loss - b.trend).total_cmp(&(a.loss - a.trend)));
        spikes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A falling curve with seeded, roughly normal noise.
    fn curve(points: usize, noise: f32, mut seed: u64) -> Vec<f32> {
        let mut uniform = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 40) as f32 / (1 << 24) as f32
        };
        let normal = |_| (0..12).map(|_| uniform()).sum::<f32>() - 6.0;
        (0..points).map(normal).enumerate().map(|(at, it)| 2.5 + 8.5 / (1.0 + at as f32 / 40.0) + noise * it).collect()
    }

    fn found(losses: &[f32]) -> Vec<(u64, u64)> {
        let steps = Vec::from_iter(0..losses.len() as u64);
        Trend::of(losses).spikes(&steps, losses).iter().map(|spike| (spike.onset, spike.step)).collect()
    }

    #[test]
    fn a_healthy_run_has_none() {
        for (seed, (points, noise)) in
            [(0, 0.0), (1, 0.0), (12, 0.0), (300, 0.01), (200_000, 0.08)].into_iter().enumerate()
        {
            assert_eq!(found(&curve(points, noise, seed as u64)), [], "{points} points");
        }
    }

    #[test]
    fn each_is_found_once_and_the_largest_comes_first() {
        for seed in 0..20 {
            let mut losses = curve(5000, 0.02, seed);
            losses[30] += 1.0;
            losses[4999] += 0.5;
            (0..600).for_each(|after| losses[2002 + after] += 3.0 * (-(after as f32) / 80.0).exp());
            (losses[2000], losses[2001]) = (losses[2000] + 0.4, losses[2001] + 1.5);
            // The peak must be above its neighbour by more than the noise.
            losses[2002] += 0.3;
            losses[2012] += 2.0;
            assert_eq!(found(&losses), [(2012, 2012), (2000, 2002), (30, 30), (4999, 4999)], "seed {seed}");
        }
    }
}
