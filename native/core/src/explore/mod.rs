//! Questions about an open dataset. Every answer is screen-sized.

mod compare;
mod distributions;
mod kind;
mod matching;
mod playground;
mod search;
mod vocabulary;

pub use compare::{CompareOptions, Comparison, compare};
pub use distributions::Distributions;
pub use playground::{EncodeOptions, EncodedText, encode_text};
pub use search::{Query, SearchOptions, SearchResult, search};
pub use vocabulary::{TokenFacts, VocabularyOptions, VocabularyPage, token_facts, vocabulary_page};
