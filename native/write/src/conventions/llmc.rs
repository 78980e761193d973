//! As llm.c's `dev/data/fineweb.py` writes.

use formats::{ShardFormat, llmc};

use super::{Convention, DEFAULTS};

pub const CONVENTION: Convention = Convention {
    format: ShardFormat::Llmc,
    title: "llm.c",
    label: "llm.c shards",
    purpose: "For llm.c and modded-nanogpt.",
    needs_separator: Some("modded-nanogpt"),
    any_dtype: false,
    max_shard_tokens: llmc::MAX_TOKENS,
    header: |dtype, tokens| llmc::header(dtype, tokens as i32).into(),
    ..DEFAULTS
};
