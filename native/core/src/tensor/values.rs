//! A rectangle of a tensor's values.

use serde::Deserialize;
use ts_rs::TS;

use super::{Element, LazyTensor, element::for_dtype};
use crate::{
    dataset::LONGEST_WINDOW,
    failure::{Failure, FailureCode, Result},
};

/// `rows` runs of `count` elements, the first at `at` and each `stride` after the last, in row-major order.
#[derive(Debug, Deserialize, TS)]
pub struct ValueOptions {
    pub dataset: u32,
    pub shard: usize,
    pub at: u64,
    pub count: u64,
    pub rows: u64,
    pub stride: u64,
}

/// Rows are cut short, or left out, at the end of the tensor.
pub fn values(tensor: &LazyTensor, options: &ValueOptions) -> Result<Vec<Vec<String>>> {
    fn spell<T: Element>(tensor: &LazyTensor, start: u64, end: u64) -> Result<Vec<String>> {
        Ok(tensor.range::<T>(start..end)?.iter().map(|element| element.spelled()).collect())
    }
    let &ValueOptions { at, count, rows, stride, .. } = options;
    if rows.saturating_mul(count.max(1)) > LONGEST_WINDOW {
        return Err(Failure::new(FailureCode::OverLimit, "That is over 65,536 values.", "Ask for fewer at a time."));
    }
    let elements = tensor.layout.elements;
    let starts = (0..rows).map(|row| at.saturating_add(row.saturating_mul(stride))).take_while(|&at| at < elements);
    starts.map(|start| for_dtype!(tensor.layout.dtype, spell(tensor, start, elements.min(start + count)))).collect()
}
