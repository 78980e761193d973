//! Text to ids and back. Byte-level BPE takes the tuned path; every other `tokenizer.json` goes to the
//! `tokenizers` crate, which is also the oracle that the tuned path is tested against.

mod general;
mod ids;
mod known;
pub mod pieces;
mod tuned;
mod vocabulary;

use std::{
    fs,
    path::{Path, PathBuf},
};

use aho_corasick::{AhoCorasick, MatchKind};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use ids::Ids;
pub use known::known_sources;
pub use vocabulary::{MOST_IDS, SpecialToken, Vocabulary};

use crate::{
    failure::{Failure, FailureCode, Result},
    formats::Dtype,
    task::Task,
    walk,
    wording::quoted_list,
};

/// Tokenizers that ship in `resources/tokenizers`.
pub const BUILT_IN: &[&str] = &["gpt2"];
/// The largest published `tokenizer.json` files are a few tens of megabytes.
const LARGEST_FILE: u64 = 256 << 20;
/// How far on [`Tokenizer::safe_cut`] looks.
const CUT_REACH: usize = 1 << 16;
/// The usual document separators, most fitting first. Ours leads a document, so a start marker beats an end marker.
const USUAL_SEPARATORS: &[&str] =
    &["<|endoftext|>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<bos>", "<s>", "</s>", "<eos>", "[SEP]"];

/// What becomes of a special token that a document spells out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SpecialText {
    Plain,
    Parse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum EncodePath {
    Tuned,
    General,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenizerInfo {
    /// What `--tokenizer` takes to load it again.
    pub source: String,
    pub name: String,
    pub vocab_size: u32,
    pub path: EncodePath,
    pub special_tokens: Vec<SpecialToken>,
}

enum Model {
    Tuned(Box<tuned::Model>),
    General(Box<general::Model>),
}

pub struct Tokenizer {
    pub source: String,
    pub name: String,
    /// The `tokenizer.json` that it was made from.
    pub json: Vec<u8>,
    pub vocabulary: Vocabulary,
    model: Model,
    spelled_specials: AhoCorasick,
}

/// The file behind a built-in name, a file or a model folder.
pub fn locate(source: &str, resources: &Path) -> Result<PathBuf> {
    let path = if BUILT_IN.contains(&source) { resources.join("tokenizers").join(source) } else { source.into() };
    let file = walk::absolute(&if path.is_dir() { path.join("tokenizer.json") } else { path })?;
    if !file.is_file() {
        let hint = format!("Give a tokenizer.json, a folder that holds one, or one of: {}.", BUILT_IN.join(", "));
        return Err(Failure::at(FailureCode::NotFound, &file, "there is no such tokenizer.", hint));
    }
    Ok(file)
}

impl Tokenizer {
    pub fn load(source: &str, resources: &Path) -> Result<Self> {
        let file = locate(source, resources)?;
        let unusable = |cause: String| {
            let hint = "Give the tokenizer.json that Hugging Face tokenizers saves.";
            Failure::at(FailureCode::BadTokenizer, &file, format!("is not a usable tokenizer: {cause}."), hint)
        };
        if fs::metadata(&file).is_ok_and(|metadata| metadata.len() > LARGEST_FILE) {
            return Err(unusable(format!("it is over {} MiB", LARGEST_FILE >> 20)));
        }
        let json = fs::read(&file).map_err(|error| Failure::reading(&file, &error))?;
        let mut tokenizer = Self::from_json(json).map_err(unusable)?;
        (tokenizer.source, tokenizer.name) = if BUILT_IN.contains(&source) {
            (source.into(), source.into())
        } else {
            (file.display().to_string(), known::name_of(&file))
        };
        Ok(tokenizer)
    }

    pub fn from_json(json: Vec<u8>) -> std::result::Result<Self, String> {
        let text = json.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&json);
        let (model, vocabulary) = match tuned::recognize(text) {
            Some((model, vocabulary)) => (Model::Tuned(Box::new(model)), vocabulary),
            None => general::load(text).map(|(model, vocabulary)| (Model::General(Box::new(model)), vocabulary))?,
        };
        let spelled_specials = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(vocabulary.specials().iter().map(|special| &special.text))
            .map_err(|error| error.to_string())?;
        Ok(Self { source: String::new(), name: String::new(), json, vocabulary, model, spelled_specials })
    }

    pub fn info(&self) -> TokenizerInfo {
        TokenizerInfo {
            source: self.source.clone(),
            name: self.name.clone(),
            vocab_size: self.vocabulary.size(),
            path: if matches!(self.model, Model::Tuned(_)) { EncodePath::Tuned } else { EncodePath::General },
            special_tokens: self.vocabulary.specials().to_vec(),
        }
    }

    /// The narrowest element type that holds every id.
    pub fn dtype(&self) -> Dtype {
        if self.vocabulary.size() <= 1 << 16 { Dtype::Uint16 } else { Dtype::Uint32 }
    }

    /// The separator that `asked` names, as a token or else as an id, or the usual one for this tokenizer.
    pub fn separator(&self, asked: Option<&str>) -> Result<SpecialToken> {
        let vocabulary = &self.vocabulary;
        let id = match asked {
            Some(token) => vocabulary.id_of(token).or_else(|| token.parse().ok().filter(|&id| vocabulary.has(id))),
            None => USUAL_SEPARATORS.iter().find_map(|token| vocabulary.id_of(token)),
        };
        id.map(|id| SpecialToken { id, text: vocabulary.label(id).unwrap_or_default() }).ok_or_else(|| {
            let message = match asked {
                Some(token) => format!("The tokenizer {} has no token \"{token}\".", self.name),
                None => format!("The tokenizer {} has none of the usual document separators.", self.name),
            };
            let specials: Vec<_> = vocabulary.specials().iter().map(|special| special.text.clone()).collect();
            let choices = if specials.is_empty() { "none".into() } else { quoted_list(&specials) };
            let hint = format!("Name a token or an id with --separator. Its special tokens: {choices}.");
            Failure::new(FailureCode::UnknownSeparator, message, hint)
        })
    }

    /// The id that stands for text outside the vocabulary.
    pub fn unknown_id(&self) -> Option<u32> {
        match &self.model {
            Model::Tuned(_) => None,
            Model::General(model) => model.unknown_id(),
        }
    }

    /// Fails for a tokenizer that can only decode.
    pub fn expect_encoder(&self) -> Result<()> {
        match &self.model {
            Model::Tuned(_) | Model::General(_) => Ok(()),
        }
    }

    /// Whether [`Encoder::encode_bytes`] takes text that is not valid UTF-8.
    pub fn takes_bytes(&self) -> bool {
        match &self.model {
            Model::Tuned(_) | Model::General(_) => false,
        }
    }

    /// The first place at or a little after `from`, strictly inside `text`, where encoding the head and then
    /// [`Encoder::encode_continuation`] on the tail gives the ids of the whole. `text` may stop short of its
    /// document's end, even inside a character, but it starts at the document's start or at an earlier cut.
    pub fn safe_cut(&self, text: &[u8], from: usize) -> Option<usize> {
        let mut places = from.max(1)..text.len().min(from.saturating_add(CUT_REACH));
        match &self.model {
            Model::Tuned(model) => places.find(|&at| model.cuts.allow(text, at)),
            Model::General(_) => None,
        }
    }

    pub fn count_spelled_specials(&self, text: &[u8]) -> u64 {
        self.spelled_specials.find_iter(text).count() as u64
    }

    /// An encoder for one thread. `expected_bytes`, the text it is likely to see, sizes its cache.
    pub fn encoder(&self, special_text: SpecialText, dtype: Dtype, expected_bytes: u64) -> Encoder<'_> {
        Encoder(match &self.model {
            Model::Tuned(model) => {
                Route::Tuned(Box::new(tuned::Encoder::new(model, special_text, dtype, expected_bytes)))
            }
            Model::General(model) => Route::General(model.with(special_text)),
        })
    }

    /// For previews and samples. A job keeps an [`Encoder`] for each thread.
    pub fn encode(&self, text: &str, special_text: SpecialText) -> Result<Vec<u32>> {
        let mut ids = Ids::new(Dtype::Uint32);
        self.encoder(special_text, Dtype::Uint32, text.len() as u64).encode(text, &mut ids, &Task::default())?;
        Ok(ids.to_vec())
    }
}

pub struct Encoder<'a>(Route<'a>);

enum Route<'a> {
    Tuned(Box<tuned::Encoder<'a>>),
    General(&'a tokenizers::Tokenizer),
}

impl Encoder<'_> {
    /// Appends the ids of one whole document. `ids` has the element type that the encoder was made for.
    pub fn encode(&mut self, document: &str, ids: &mut Ids, task: &Task) -> Result<()> {
        self.encode_text(document, false, ids, task)
    }

    /// As [`Self::encode`]. The bytes must be UTF-8 unless [`Tokenizer::takes_bytes`].
    pub fn encode_bytes(&mut self, document: &[u8], ids: &mut Ids, task: &Task) -> Result<()> {
        self.encode_text(as_text(document)?, false, ids, task)
    }

    /// Appends the ids of a part of a document that starts at a [`Tokenizer::safe_cut`], and ends at another or at
    /// the document's end.
    pub fn encode_continuation(&mut self, part: &[u8], ids: &mut Ids, task: &Task) -> Result<()> {
        self.encode_text(as_text(part)?, true, ids, task)
    }

    fn encode_text(&mut self, text: &str, continues: bool, ids: &mut Ids, task: &Task) -> Result<()> {
        match &mut self.0 {
            Route::Tuned(encoder) => encoder.encode(text, continues, ids, task),
            Route::General(tokenizer) => general::encode(tokenizer, text, ids),
        }
    }
}

fn as_text(bytes: &[u8]) -> Result<&str> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let message = format!("the text is not UTF-8 at byte {}.", error.valid_up_to());
        Failure::new(FailureCode::BadRecord, message, "Convert it to UTF-8, or use a greedy vocabulary.")
    })
}
