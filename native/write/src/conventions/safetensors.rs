//! One tensor, `tokens`. No trainer has a convention for these, so the rest is llm.c's.

use base::model::Dtype;
use formats::ShardFormat;

use super::{Convention, DEFAULTS};

pub const CONVENTION: Convention = Convention {
    format: ShardFormat::Safetensors,
    title: "safetensors",
    label: "safetensors",
    purpose: "For your own loader: one tensor, named tokens.",
    ending: ".safetensors",
    header,
    ..DEFAULTS
};

/// After the 8-byte length and this much JSON, the data starts at byte 128.
const JSON_BYTES: usize = 120;

fn header(dtype: Dtype, tokens: u64) -> Vec<u8> {
    let (kind, bits, bytes) = (dtype.name()[..1].to_uppercase(), dtype.bits(), tokens * dtype.width() as u64);
    let json = format!(r#"{{"tokens":{{"dtype":"{kind}{bits}","shape":[{tokens}],"data_offsets":[0,{bytes}]}}}}"#);
    [&(JSON_BYTES as u64).to_le_bytes()[..], format!("{json:JSON_BYTES$}").as_bytes()].concat()
}
