//! As llm.c's `dev/data/fineweb.py` writes.

use super::{Convention, PLAIN};
use crate::formats::{ShardFormat, llmc};

pub const CONVENTION: Convention = Convention {
    format: ShardFormat::Llmc,
    title: "llm.c",
    any_dtype: false,
    most_tokens: llmc::MOST_TOKENS,
    header: |dtype, tokens| llmc::header(dtype, tokens as i32).into(),
    ..PLAIN
};
