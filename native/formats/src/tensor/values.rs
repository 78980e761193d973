//! A rectangle of a tensor's values.

use serde::Deserialize;
use ts_rs::TS;

use base::{
    MAX_REPLY_ITEMS,
    failure::{Failure, FailureCode, Result},
};

use super::{Element, LazyTensor, element::for_dtype};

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
    fn row_strings<T: Element>(tensor: &LazyTensor, start: u64, end: u64) -> Result<Vec<String>> {
        Ok(tensor.range::<T>(start..end)?.iter().map(|element| element.to_exact_string()).collect())
    }
    let &ValueOptions { at, count, rows, stride, .. } = options;
    if rows.saturating_mul(count.max(1)) > MAX_REPLY_ITEMS {
        return Err(Failure::new(FailureCode::OverLimit, "That is over 65,536 values.", "Ask for fewer at a time."));
    }
    let elements = tensor.layout.elements;
    let starts = (0..rows).map(|row| at.saturating_add(row.saturating_mul(stride))).take_while(|&at| at < elements);
    starts
        .map(|start| for_dtype!(tensor.layout.dtype, row_strings(tensor, start, elements.min(start + count))))
        .collect()
}
