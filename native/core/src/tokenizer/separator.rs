//! Which token goes between documents.

use super::{SpecialToken, Tokenizer, TokenizerInfo, Vocabulary};
use crate::{
    failure::{Failure, FailureCode, Result},
    wording::quoted_list,
};

pub const END_OF_TEXT: &str = "<|endoftext|>";
/// Most fitting first. Where it leads a document, a start marker beats an end marker.
pub const USUAL_SEPARATORS: &[&str] =
    &[END_OF_TEXT, "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<bos>", "<s>", "</s>", "<eos>", "[SEP]"];
/// The same for a format whose separator trails its document.
const USUAL_ENDS: &[&str] = &[END_OF_TEXT, "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<eos>", "</s>", "[SEP]"];
/// A chat model's files give these as its start and end, though they part turns and not documents.
const TURN_MARKERS: &[&str] = &["<|im_start|>", "<|im_end|>", "<|eot_id|>", "<end_of_turn>", "<|return|>", "<|end|>"];

/// A token that a tokenizer's own files give a role.
pub struct Declared {
    pub id: u32,
    /// Such as "the bos_token of tokenizer_config.json".
    pub role: String,
    /// Whether it marks an end.
    pub ends: bool,
}

/// The separator that leads a document and the one that trails it, each with its reason. `declared` has start markers
/// first.
pub fn choose(vocabulary: &Vocabulary, declared: &[Declared]) -> [Option<(u32, String)>; 2] {
    let leading = choose_among(vocabulary, declared.iter(), USUAL_SEPARATORS);
    let trailing = choose_among(vocabulary, declared.iter().filter(|token| token.ends), USUAL_ENDS);
    [leading.clone(), trailing.or(leading)]
}

fn choose_among<'a>(
    vocabulary: &Vocabulary,
    mut declared: impl Iterator<Item = &'a Declared> + Clone,
    usual_names: &[&str],
) -> Option<(u32, String)> {
    let is = |token: &Declared, text: &str| vocabulary.bytes_of(token.id) == Some(text.as_bytes());
    let parts_documents = |token: &&Declared| vocabulary.has(token.id) && !TURN_MARKERS.iter().any(|it| is(token, it));
    let own = declared.clone().find(|token| is(token, END_OF_TEXT)).or_else(|| declared.find(parts_documents));
    own.map(|token| (token.id, format!("It is {}.", token.role))).or_else(|| {
        let in_any_case = |name: &&str| vocabulary.specials().iter().find(|it| it.text.eq_ignore_ascii_case(name));
        let usual = usual_names.iter().find_map(|name| in_any_case(name).map(|special| special.id));
        let usual = usual.or_else(|| usual_names.iter().find_map(|name| vocabulary.id_of(name)))?;
        Some((usual, "It is the tokenizer's usual one.".into()))
    })
}

impl Tokenizer {
    pub fn separator_evidence(&self) -> Option<&str> {
        self.own_separators[0].as_ref().map(|(_, evidence)| evidence.as_str())
    }

    /// [`Self::info`], with the evidence for the separator that [`Self::separator_at`] gives.
    pub fn info_at(&self, trails: bool) -> TokenizerInfo {
        let separator_evidence = self.own_separators[usize::from(trails)].clone().map(|(_, evidence)| evidence);
        TokenizerInfo { separator_evidence, ..self.info() }
    }

    /// The separator that `asked` names, as a token or else as an id, or the tokenizer's own.
    pub fn separator(&self, asked: Option<&str>) -> Result<SpecialToken> {
        self.separator_at(false, asked)
    }

    /// The same, for a separator that may come after its document.
    pub fn separator_at(&self, trails: bool, asked: Option<&str>) -> Result<SpecialToken> {
        let vocabulary = &self.vocabulary;
        let id = match asked {
            // Digits are an id, although most vocabularies also have a token that is spelled so.
            Some(token) => {
                token.parse().map_or_else(|_| vocabulary.id_of(token), |id| vocabulary.has(id).then_some(id))
            }
            None => self.own_separators[usize::from(trails)].as_ref().map(|&(id, _)| id),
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
}
