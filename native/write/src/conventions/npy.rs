//! As build-nanogpt's `fineweb.py` writes, with `numpy.save`.

use base::model::Dtype;
use formats::ShardFormat;

use super::{Convention, DEFAULTS, Manifest};

pub const CONVENTION: Convention = Convention {
    format: ShardFormat::Npy,
    title: "NumPy",
    label: "NumPy .npy",
    purpose: "For build-nanogpt, and numpy.load.",
    ending: ".npy",
    header,
    advice,
    ..DEFAULTS
};

/// With the 10 bytes before it, the data starts at 128.
const TEXT_BYTES: u16 = 118;

fn advice(manifest: &Manifest) -> Option<String> {
    let both = manifest.shards.iter().find(|shard| shard.file.contains("train") && shard.file.contains("val"))?;
    Some(format!("build-nanogpt would read {} for both splits, since its name holds \"train\" and \"val\".", both.file))
}

fn header(dtype: Dtype, tokens: u64) -> Vec<u8> {
    let (order, kind, width) = (if dtype.width() == 1 { '|' } else { '<' }, &dtype.name()[..1], dtype.width());
    let dict = format!("{{'descr': '{order}{kind}{width}', 'fortran_order': False, 'shape': ({tokens},), }}");
    let text = format!("{dict:padded$}\n", padded = usize::from(TEXT_BYTES) - 1);
    [b"\x93NUMPY\x01\x00", &TEXT_BYTES.to_le_bytes()[..], text.as_bytes()].concat()
}
