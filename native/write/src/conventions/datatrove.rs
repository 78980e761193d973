//! As datatrove's `DocumentTokenizer` writes when given an `eos_token`. Names start with the number, as its merger's
//! do.

use base::{failure::Result, model::Split};
use formats::ShardFormat;

use super::{Convention, DEFAULTS, Manifest, Put, SidecarWriter};
use crate::pipeline::ShardStyle;

pub const CONVENTION: Convention = Convention {
    format: ShardFormat::Datatrove,
    title: "datatrove",
    label: "datatrove .ds",
    purpose: "For nanotron.",
    separator_trails: true,
    needs_separator: Some("nanotron"),
    any_dtype: false,
    stem: "{number}_{name}_{split}",
    digits: 5,
    ending: ".ds",
    sidecars: &[
        SidecarWriter { extension: "ds.index", write: |_, ends, put| put(bytemuck::cast_slice(ends)) },
        SidecarWriter { extension: "ds.metadata", write: metadata },
    ],
    advice,
    ..DEFAULTS
};

fn advice(manifest: &Manifest) -> Option<String> {
    let has = |split| manifest.shards.iter().any(|shard| shard.split == split);
    let advice = "nanotron trains on every .ds file of a folder, so give the validation shards a folder of their own.";
    (has(Split::Val) && has(Split::Train)).then(|| advice.into())
}

/// nanotron splits the first line at its only `|`, and loads the tokenizer by the name before it.
fn metadata(style: &ShardStyle, ends: &[u64], put: Put) -> Result<()> {
    let tokenizer = style.tokenizer.as_deref().unwrap_or("Unknown Tokenizer").replace(['|', '\n', '\r'], "_");
    let tokens = ends.last().copied().unwrap_or(0);
    put(format!("{tokenizer}|{}\n{tokens}\n{}", style.dtype.width(), in_metric(tokens)).as_bytes())
}

/// To three digits: 1,361,845 tokens are "1.36 MT".
fn in_metric(tokens: u64) -> String {
    let rounded = format!("{:.2e}", tokens as f64);
    let exponent: usize = rounded.rsplit('e').next().and_then(|exponent| exponent.parse().ok()).unwrap_or(0);
    let (value, decimals) = (tokens as f64 / 1000_f64.powi(exponent as i32 / 3), 2 - exponent % 3);
    format!("{value:.decimals$} {}T", ["", "k", "M", "G", "T", "P", "E"][exponent / 3])
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_read_as_datatrove_spells_them() {
        let spelled = [7, 999, 12_345, 999_499, 999_999, 1_361_845].map(super::in_metric);
        assert_eq!(spelled, ["7.00 T", "999 T", "12.3 kT", "999 kT", "1.00 MT", "1.36 MT"]);
    }
}
