//! Questions about an open dataset: search, distributions, the vocabulary and the page cache. It writes no file.

mod compare;
mod distributions;
mod kind;
pub mod page_cache;
mod playground;
mod search;
mod vocabulary;

pub use compare::{CompareOptions, Comparison, Side, TokenizerMatch, compare};
pub use distributions::Distributions;
pub use playground::{EncodeOptions, EncodedText, encode_text};
pub use search::{Query, SearchOptions, SearchResult, Target, search};
pub use vocabulary::{TokenFacts, VocabularyOptions, VocabularyPage, token_facts, vocabulary_page};
