//! Any tokenizer that is not a `tokenizer.json`, as one self-contained JSON file for an output folder to keep.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use base::bom::without_bom;

use super::{decode_table, tiktoken, token_list};
use crate::{Backend, Vocabulary, greedy, sentencepiece, separator::DeclaredToken, tuned};

const VERSION: u32 = 1;
const VERSION_KEY: &str = "shardscopeTokenizer";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Sentencepiece,
    Tiktoken { splitting: tuned::Rule, specials: BTreeMap<u32, String> },
    GreedyJson,
    GreedyLines,
    Llmc,
    Llama2c,
    Nanogpt,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Portable {
    shardscope_tokenizer: u32,
    kind: Kind,
    /// The original file, in base64.
    file: String,
}

pub fn has_signature(json: &[u8]) -> bool {
    let first_key = json.trim_ascii_start().strip_prefix(b"{").and_then(|it| it.trim_ascii_start().strip_prefix(b"\""));
    first_key.is_some_and(|key| key.starts_with(VERSION_KEY.as_bytes()))
}

pub fn wrap(kind: Kind, file: &[u8]) -> Vec<u8> {
    let portable = Portable { shardscope_tokenizer: VERSION, kind, file: base64::encode(file) };
    serde_json::to_vec(&portable).expect("its keys are strings and numbers")
}

pub fn load(json: &[u8]) -> Result<(Backend, Vocabulary, Vec<DeclaredToken>), String> {
    let fields: serde_json::Value = serde_json::from_slice(json).map_err(|error| error.to_string())?;
    if fields[VERSION_KEY] != VERSION {
        return Err(format!("it has version {}, which needs a newer Shardscope", fields[VERSION_KEY]));
    }
    let Portable { kind, file, .. } = serde_json::from_value(fields).map_err(|error| error.to_string())?;
    let file = base64::decode(file).map_err(|error| error.to_string())?;
    let greedy =
        |tokens| greedy::load(tokens).map(|(model, vocabulary)| (Backend::Greedy(Box::new(model)), vocabulary, vec![]));
    match kind {
        Kind::Sentencepiece => sentencepiece::load(&file),
        Kind::Tiktoken { splitting, specials } => tuned::from_ranks(&tiktoken::ranks(&file)?, splitting, &specials)
            .map(|(model, vocabulary)| (Backend::Tuned(Box::new(model)), vocabulary, vec![])),
        Kind::GreedyJson => greedy(token_list::from_json(without_bom(&file))?),
        Kind::GreedyLines => greedy(token_list::from_lines(without_bom(&file))?),
        Kind::Llmc => {
            decode_table::llmc(&file).map(|(vocabulary, declared)| (Backend::DecodeOnly, vocabulary, declared))
        }
        Kind::Llama2c => Ok((Backend::DecodeOnly, decode_table::llama2c(&file)?, vec![])),
        Kind::Nanogpt => Ok((Backend::DecodeOnly, decode_table::nanogpt(&file)?, vec![])),
    }
}
