//! Shard formats. A parser takes bytes and returns a layout together with what is wrong with it.

pub mod foreign;
pub mod llmc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::checks::Code;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Dtype {
    Uint16,
    Uint32,
}

impl Dtype {
    pub fn width(self) -> usize {
        match self {
            Self::Uint16 => 2,
            Self::Uint32 => 4,
        }
    }

    pub fn bits(self) -> usize {
        8 * self.width()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ShardFormat {
    Llmc,
}

/// Where a file's tokens are. `tokens` counts those that can really be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub data_offset: u64,
    pub tokens: u64,
}

impl Layout {
    pub fn byte_offset(&self, token: u64) -> u64 {
        self.data_offset + token * self.dtype.width() as u64
    }
}

#[derive(Debug, PartialEq)]
pub struct Damage {
    pub code: Code,
    pub token_offset: Option<u64>,
    pub cause: String,
    /// The expected and the actual value.
    pub values: Option<(String, String)>,
    pub hint: &'static str,
}

#[derive(Debug, PartialEq)]
pub struct Parsed {
    pub layout: Option<Layout>,
    pub damage: Option<Damage>,
}

impl Parsed {
    fn unreadable(code: Code, cause: String, hint: &'static str) -> Self {
        Self { layout: None, damage: Some(Damage { code, token_offset: None, cause, values: None, hint }) }
    }

    fn values(mut self, expected: impl ToString, actual: impl ToString) -> Self {
        self.damage.iter_mut().for_each(|damage| damage.values = Some((expected.to_string(), actual.to_string())));
        self
    }
}

/// How much of a file's start [`parse`] needs.
pub const HEAD_BYTES: usize = llmc::HEADER_BYTES;

/// Whether a file that starts this way is meant as a shard, damaged or not.
pub fn has_shard_magic(head: &[u8]) -> bool {
    llmc::has_magic(head)
}

pub fn parse(head: &[u8], file_bytes: u64) -> Parsed {
    if llmc::has_magic(head) || (llmc::has_shape(head) && foreign::llmc_companion(head).is_none()) {
        return llmc::parse(head, file_bytes);
    }
    let (what, hint) = match foreign::recognize(head) {
        Some(foreign) => (foreign.what, foreign.hint),
        None if foreign::is_text(head) => ("text", "To make shards of it, run `shardscope tokenize` on it."),
        None => (
            "a file without llm.c's magic number (20240520 or 20240801)",
            "Only llm.c shards can be read. If this should be one, write or fetch it again.",
        ),
    };
    Parsed::unreadable(Code::NotAShard, format!("this is {what}, not a shard."), hint).values("a shard", what)
}
