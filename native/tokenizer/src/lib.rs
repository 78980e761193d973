//! Text to ids and back. The usual kinds of BPE take the tuned path; every other `tokenizer.json` goes to the
//! `tokenizers` crate, which is also the oracle that the tuned path is tested against. Other SentencePiece models and
//! greedy vocabularies have encoders of their own.

mod encoder;
pub mod facts;
mod files;
mod general;
mod greedy;
mod ids;
mod long_tokens;
mod losses;
mod merge;
pub mod pieces;
mod sentencepiece;
mod separator;
mod sources;
mod special_ids;
pub mod text_file;
mod trie;
mod tuned;
mod vocabulary;

use std::path::Path;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::Serialize;
use ts_rs::TS;

use base::{
    bom::without_bom,
    failure::{Failure, FailureCode, Result},
    model::{Dtype, SpecialText, SpecialToken},
    task::Task,
};
use manifest::TokenizerRecord;
use storage::access;

use crate::files::{MAX_FILE_BYTES, portable, settings::Settings};

pub use encoder::Encoder;
pub use ids::Ids;
pub use losses::LossCounter;
pub use sources::{beside_shards, files_near, is_pretrained_name, is_tokenizer_file, known_sources, locate, model_in};
pub use special_ids::SpecialIds;
pub use vocabulary::{MAX_IDS, Vocabulary};

/// Tokenizers that ship in `resources/tokenizers`.
pub const BUILT_IN: &[&str] = &["gpt2"];
/// How far past `from` [`Tokenizer::safe_cut`] searches.
const MAX_CUT_SEARCH_BYTES: usize = 1 << 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum EncodePath {
    Tuned,
    General,
    Sentencepiece,
    Greedy,
    DecodeOnly,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenizerInfo {
    /// The name or path that loads it again.
    pub source: String,
    pub name: String,
    pub vocab_size: u32,
    pub path: EncodePath,
    pub special_tokens: Vec<SpecialToken>,
    /// A sentence on why its default separator was chosen. Null if it has none, so that the user must name one.
    pub separator_evidence: Option<String>,
    /// Whether it puts a space before each document, as SentencePiece does.
    pub adds_space: bool,
}

enum Backend {
    Tuned(Box<tuned::TunedModel>),
    General(Box<general::GeneralModel>),
    SentencePiece(Box<sentencepiece::SentencePieceModel>),
    Greedy(Box<greedy::GreedyModel>),
    DecodeOnly,
}

pub struct Tokenizer {
    pub source: String,
    pub name: String,
    /// The whole tokenizer as one file for [`Self::from_json`]: a `tokenizer.json`, or our own wrapper for other kinds.
    pub json: Vec<u8>,
    pub vocabulary: Vocabulary,
    pub special_ids: SpecialIds,
    /// Whether it is a Hub model whose settings are neither in the cache nor known to be absent.
    pub lacks_settings: bool,
    model: Backend,
    default_separators: [Option<(u32, String)>; 2],
    special_finder: AhoCorasick,
}

impl Tokenizer {
    pub fn load(source: &str, resources: &Path) -> Result<Self> {
        let located = locate(source, resources)?;
        let (file, _own_files) = (&located.file, located.allow_access());
        let unusable = |cause: String| {
            let hint = "Give a tokenizer.json, a vocab.json with its merges.txt, a SentencePiece .model, \
                        a .tiktoken file, a vocab.txt or a list of tokens.";
            Failure::at(FailureCode::BadTokenizer, file, format!("is not a usable tokenizer: {cause}."), hint)
        };
        if access::metadata(file).is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
            return Err(unusable(format!("it is over {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let content = access::read(file).map_err(|error| Failure::reading(file, &error))?;
        let settings = if sources::is_model_file(file) { Settings::beside(file) } else { Settings::default() };
        let json = files::self_contained(file, content, located.encoding).map_err(unusable)?;
        let mut tokenizer = Self::build(json, &settings).map_err(unusable)?;
        if let Some(settings) = sources::settings_of_original(file) {
            tokenizer.special_ids = SpecialIds::of(&tokenizer, &settings);
        }
        Ok(Self { source: located.source, name: located.name, lacks_settings: located.lacks_settings, ..tokenizer })
    }

    pub fn from_json(json: Vec<u8>) -> std::result::Result<Self, String> {
        Self::build(json, &Settings::default())
    }

    fn build(json: Vec<u8>, settings: &Settings) -> std::result::Result<Self, String> {
        let text = without_bom(&json);
        let (model, vocabulary, declared) = if portable::has_signature(text) {
            portable::load(text)?
        } else if let Some((model, vocabulary)) = tuned::recognize(text) {
            (Backend::Tuned(Box::new(model)), vocabulary, vec![])
        } else {
            let (model, vocabulary) = general::load(text)?;
            (Backend::General(Box::new(model)), vocabulary, vec![])
        };
        let declared: Vec<_> = settings.declared(&vocabulary).into_iter().chain(declared).collect();
        let default_separators = separator::choose(&vocabulary, &declared);
        // A greedy vocabulary matches its unknown token like any other.
        let is_matched = |id| matches!(&model, Backend::Greedy(greedy) if greedy.unknown == id);
        let special_finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(vocabulary.specials().iter().filter(|special| !is_matched(special.id)).map(|special| &special.text))
            .map_err(|error| error.to_string())?;
        let tokenizer = Self {
            source: String::new(),
            name: String::new(),
            json,
            vocabulary,
            special_ids: SpecialIds::default(),
            lacks_settings: false,
            model,
            default_separators,
            special_finder,
        };
        Ok(Self { special_ids: SpecialIds::of(&tokenizer, settings), ..tokenizer })
    }

    pub fn info(&self) -> TokenizerInfo {
        TokenizerInfo {
            source: self.source.clone(),
            name: self.name.clone(),
            vocab_size: self.vocabulary.size(),
            path: match self.model {
                Backend::Tuned(_) => EncodePath::Tuned,
                Backend::General(_) => EncodePath::General,
                Backend::SentencePiece(_) => EncodePath::Sentencepiece,
                Backend::Greedy(_) => EncodePath::Greedy,
                Backend::DecodeOnly => EncodePath::DecodeOnly,
            },
            special_tokens: self.vocabulary.specials().to_vec(),
            separator_evidence: self.separator_evidence().map(String::from),
            adds_space: self.adds_space(),
        }
    }

    /// What a job says if this tokenizer is far slower than the others. The factors are those in docs/performance.md.
    pub fn slowness(&self) -> Option<String> {
        let (cause, times) = match &self.model {
            Backend::General(_) => ("has no fast path here, so the `tokenizers` library encodes the text", 40),
            Backend::Tuned(model) if model.splits_by_regex() => {
                ("has a splitting rule of its own, so a regex engine splits the text", 6)
            }
            _ => return None,
        };
        Some(format!("This tokenizer {cause}. Expect about {times} times the time that GPT-2 would take."))
    }

    pub fn adds_space(&self) -> bool {
        let is_spaced = |id: &u32| self.vocabulary.bytes_of(*id).is_some_and(|bytes| bytes.starts_with(b" "));
        self.encode("a", SpecialText::Plain).is_ok_and(|ids| ids.first().is_some_and(is_spaced))
    }

    /// The narrowest element type that holds every id.
    pub fn dtype(&self) -> Dtype {
        if self.vocabulary.size() <= 1 << 16 { Dtype::Uint16 } else { Dtype::Uint32 }
    }

    /// The id that stands for text outside the vocabulary.
    pub fn unknown_id(&self) -> Option<u32> {
        match &self.model {
            Backend::General(model) => model.unknown_id(),
            Backend::SentencePiece(model) => Some(model.unknown),
            Backend::Greedy(model) => Some(model.unknown),
            Backend::Tuned(model) => model.unknown,
            Backend::DecodeOnly => None,
        }
    }

    /// Like [`Self::unknown_id`], but only if encoding can produce that id.
    pub fn reachable_unknown_id(&self) -> Option<u32> {
        self.unknown_id().filter(|_| !matches!(self.model, Backend::Tuned(_)))
    }

    /// Fails for a tokenizer that can only decode.
    pub fn ensure_can_encode(&self) -> Result<()> {
        if matches!(self.model, Backend::DecodeOnly) {
            let message = format!("The tokenizer {} can only decode: its file does not say how to encode.", self.name);
            return Err(Failure::new(FailureCode::BadTokenizer, message, "Name the tokenizer that it was made from."));
        }
        Ok(())
    }

    /// Whether [`Encoder::encode_bytes`] takes text that is not valid UTF-8.
    pub fn takes_bytes(&self) -> bool {
        matches!(self.model, Backend::Greedy(_))
    }

    /// The first place at or a little after `from`, strictly inside `text`, where encoding the head and then
    /// [`Encoder::encode_continuation`] on the tail gives the ids of the whole. `text` may stop short of its
    /// document's end, even inside a character, but it starts at the document's start or at an earlier cut.
    pub fn safe_cut(&self, text: &[u8], from: usize) -> Option<usize> {
        let mut offsets = from.max(1)..text.len().min(from.saturating_add(MAX_CUT_SEARCH_BYTES));
        self.has_cuts().then(|| offsets.find(|&at| self.allows_cut(text, at)))?
    }

    fn has_cuts(&self) -> bool {
        match &self.model {
            Backend::Tuned(model) => model.has_cuts(),
            Backend::Greedy(_) => true,
            Backend::SentencePiece(model) => model.has_cuts(),
            Backend::General(model) => model.cuts != general::Cuts::Nowhere,
            Backend::DecodeOnly => false,
        }
    }

    /// `at` is strictly inside `text`.
    fn allows_cut(&self, text: &[u8], at: usize) -> bool {
        match &self.model {
            Backend::Tuned(model) => model.allows_cut(text, at),
            Backend::Greedy(model) => model.allows_cut(text, at),
            Backend::SentencePiece(model) => model.allows_cut(text, at),
            Backend::General(model) => model.cuts.allow(text, at),
            Backend::DecodeOnly => false,
        }
    }

    pub fn count_special_texts(&self, text: &[u8]) -> u64 {
        self.special_finder.find_iter(text).count() as u64
    }

    /// An encoder for one thread. `expected_bytes`, the text it is likely to see, sizes its cache.
    pub fn encoder(&self, special_text: SpecialText, dtype: Dtype, expected_bytes: u64) -> Encoder<'_> {
        Encoder::new(self, special_text, dtype, expected_bytes)
    }

    /// For previews and samples. A job keeps an [`Encoder`] for each thread.
    pub fn encode(&self, text: &str, special_text: SpecialText) -> Result<Vec<u32>> {
        let mut ids = Ids::new(Dtype::Uint32);
        self.encoder(special_text, Dtype::Uint32, text.len() as u64).encode(text, &mut ids, &Task::default())?;
        Ok(ids.to_vec())
    }
}

impl Tokenizer {
    /// What a manifest says of it.
    pub fn record(&self) -> TokenizerRecord {
        let file = Path::new(&self.source);
        let model = file.parent().filter(|folder| model_in(folder).as_deref() == Some(file));
        // A file in the Hub's cache is named `owner/model`, and needs no path.
        let is_local = file.is_absolute() && !self.name.contains('/');
        TokenizerRecord {
            path: is_local.then(|| model.unwrap_or(file).display().to_string()),
            name: self.name.clone(),
            built_in: BUILT_IN.contains(&self.source.as_str()),
            vocab_size: self.vocabulary.size(),
            crc32: manifest::hex(crc32fast::hash(&self.json)),
        }
    }
}
