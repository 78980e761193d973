//! As Megatron-LM's `tools/preprocess_data.py --append-eod` writes: a document is one sequence.

use base::{failure::Result, model::Dtype};
use formats::ShardFormat;

use super::{Convention, DEFAULTS, Put, SidecarWriter};
use crate::pipeline::ShardStyle;

pub const CONVENTION: Convention = Convention {
    format: ShardFormat::Megatron,
    title: "Megatron",
    label: "Megatron .bin and .idx",
    purpose: "For Megatron-LM, NeMo and GPT-NeoX.",
    separator_trails: true,
    needs_separator: Some("Megatron"),
    max_narrow_vocabulary: 65_499,
    wide: Dtype::Int32,
    any_dtype: false,
    max_document_tokens: i32::MAX as u64,
    ending: "_text_document.bin",
    sidecars: &[SidecarWriter { extension: "idx", write: index }],
    ..DEFAULTS
};

fn index(style: &ShardStyle, ends: &[u64], put: Put) -> Result<()> {
    let documents = || std::iter::once(&0).chain(ends).zip(ends).map(|(&start, &end)| start..end);
    // An empty document has an entry in the document table, but no sequence.
    let sequences = || documents().filter(|document| !document.is_empty());
    put(b"MMIDIDX\0\0")?;
    put(&1_u64.to_le_bytes())?;
    put(&[if style.dtype == Dtype::Uint16 { 8 } else { 4 }])?;
    put(&(sequences().count() as u64).to_le_bytes())?;
    put(&(ends.len() as u64 + 1).to_le_bytes())?;
    sequences().try_for_each(|sequence| put(&((sequence.end - sequence.start) as i32).to_le_bytes()))?;
    sequences().try_for_each(|sequence| put(&(sequence.start * style.dtype.width() as u64).to_le_bytes()))?;
    let mut passed = 0_u64;
    put(&passed.to_le_bytes())?;
    documents().try_for_each(|document| {
        passed += u64::from(!document.is_empty());
        put(&passed.to_le_bytes())
    })
}
