//! The range, mean and histogram of a tensor's values. The bins depend on the range, so it takes two passes.

use bytes::Bytes;
use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::Result,
    parallel,
    task::{Phase, Task},
};

use super::{Element, Elements, LazyTensor, element::for_dtype};

const PIECE_ELEMENTS: u64 = 1 << 20;
const BINS: usize = 64;
/// A sum of finite values scaled by this cannot overflow.
const SCALE: f64 = 1.0 / (1_u128 << 64) as f64;

#[derive(Debug, Serialize, TS)]
pub struct ValueBin {
    pub from: f64,
    /// Exclusive, except in the last bin.
    pub to: f64,
    pub count: u64,
}

/// The minimum, maximum, mean and histogram are of the finite values, and null or empty when there are none.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TensorStats {
    pub elements: u64,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// For integers, the minimum and maximum as text, since a number does not hold every 64-bit one.
    pub exact_range: Option<(String, String)>,
    pub mean: Option<f64>,
    pub nan_count: u64,
    pub infinity_count: u64,
    pub histogram: Vec<ValueBin>,
}

#[derive(Clone, Copy)]
struct Totals {
    min: f64,
    max: f64,
    sum: f64,
    scaled_sum: f64,
    nans: u64,
    infinities: u64,
}

impl Totals {
    const EMPTY: Self =
        Self { min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, scaled_sum: 0.0, nans: 0, infinities: 0 };

    fn of(value: f64) -> Self {
        match value.is_finite() {
            true => Self { min: value, max: value, sum: value, scaled_sum: value * SCALE, ..Self::EMPTY },
            false => Self { nans: value.is_nan().into(), infinities: value.is_infinite().into(), ..Self::EMPTY },
        }
    }

    fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
            scaled_sum: self.scaled_sum + other.scaled_sum,
            nans: self.nans + other.nans,
            infinities: self.infinities + other.infinities,
        }
    }
}

/// A double rounds an integer past 2^53.
#[derive(Clone, Copy)]
struct IntegerTotals {
    min: i128,
    max: i128,
    sum: i128,
}

impl IntegerTotals {
    fn join(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), sum: self.sum + other.sum }
    }
}

/// The pieces and their merge order do not depend on the thread count, so neither do the floating-point sums.
fn pass<Part: Send>(
    (tensor, threads, task): (&LazyTensor, usize, &Task),
    scan_piece: &(dyn Fn(Bytes) -> Part + Sync),
    merge: &mut dyn FnMut(Part),
) -> Result<()> {
    let layout = tensor.layout;
    let work = |start: u64| {
        let bytes = tensor.stored(start..layout.elements.min(start + PIECE_ELEMENTS))?;
        task.advance(bytes.len() as u64, 0, 0);
        Ok(scan_piece(bytes))
    };
    let starts = (0..layout.elements).step_by(PIECE_ELEMENTS as usize).map(Ok);
    let sink = |part| {
        merge(part);
        Ok(())
    };
    parallel::in_order(task, threads, starts, || &work, sink)?;
    tensor.reader.source.ensure_unchanged()
}

pub fn summarize(tensor: &LazyTensor, threads: usize, task: &Task) -> Result<TensorStats> {
    task.add_total_bytes(2 * tensor.layout.data_bytes());
    task.enter(Phase::Scanning);
    for_dtype!(tensor.layout.dtype, summarize_as((tensor, threads, task)))
}

fn summarize_as<T: Element>(job: (&LazyTensor, usize, &Task)) -> Result<TensorStats> {
    let (mut whole, mut integers) = (Totals::EMPTY, None);
    let extent = |values: &[T]| {
        let totals = values.iter().map(|value| Totals::of(value.to_f64())).fold(Totals::EMPTY, Totals::join);
        let integers = values.iter().map_while(|value| value.to_integer());
        (totals, integers.map(|it| IntegerTotals { min: it, max: it, sum: it }).reduce(IntegerTotals::join))
    };
    pass(job, &|bytes| extent(&Elements::new(bytes, job.0.layout.big_endian)), &mut |(totals, part)| {
        whole = whole.join(totals);
        integers = integers.into_iter().chain(part).reduce(IntegerTotals::join);
    })?;
    let exact_range = integers.map(|it: IntegerTotals| (it.min.to_string(), it.max.to_string()));
    whole.sum = integers.map_or(whole.sum, |it| it.sum as f64);
    let Totals { min, max, sum, scaled_sum, nans, infinities } = whole;
    let elements = job.0.layout.elements;
    let finite = elements - nans - infinities;
    let mean = if sum.is_finite() { sum / finite as f64 } else { scaled_sum / finite as f64 / SCALE };
    let [min, max, mean] = [min, max, mean].map(|figure| Some(figure).filter(|_| finite > 0));
    let histogram = min.zip(max).map_or(Ok(vec![]), |(min, max)| histogram::<T>(job, min, max))?;
    Ok(TensorStats { elements, min, max, exact_range, mean, nan_count: nans, infinity_count: infinities, histogram })
}

fn histogram<T: Element>(job: (&LazyTensor, usize, &Task), min: f64, max: f64) -> Result<Vec<ValueBin>> {
    // Give every bin the same number of integers, or the chart would show spikes that are not in the data.
    let (width, bins) = if T::DTYPE.is_integer() {
        let width = ((max - min + 1.0) / BINS as f64).ceil();
        (width, ((max - min + 1.0) / width).ceil() as usize)
    } else {
        (max / BINS as f64 - min / BINS as f64, if min < max { BINS } else { 1 })
    };
    let count = |values: &[T]| {
        let mut counts = vec![0; bins];
        for value in values.iter().map(|value| value.to_f64()).filter(|value| value.is_finite()) {
            // Halve the values first, since `max - min` may overflow.
            counts[(((value / 2.0 - min / 2.0) / (width / 2.0)) as usize).min(bins - 1)] += 1;
        }
        counts
    };
    let mut counts = vec![0; bins];
    pass(job, &|bytes| count(&Elements::new(bytes, job.0.layout.big_endian)), &mut |part| {
        counts.iter_mut().zip(part).for_each(|(total, count)| *total += count)
    })?;
    let edge = |bin: usize| if bin == bins { max } else { width.mul_add(bin as f64, min) };
    Ok(counts
        .into_iter()
        .enumerate()
        .map(|(bin, count)| ValueBin { from: edge(bin), to: edge(bin + 1), count })
        .collect())
}
