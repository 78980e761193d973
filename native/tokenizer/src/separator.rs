//! Which token goes between documents.

use base::{
    failure::{Failure, FailureCode, Result},
    model::SpecialToken,
    text::{Opt, text},
    wording::quoted_list,
};

use crate::{Tokenizer, TokenizerInfo, Vocabulary, special_ids::TURN_MARKERS};

pub const END_OF_TEXT: &str = "<|endoftext|>";
/// Best first. A separator that precedes its document should be a start marker rather than an end marker.
pub const USUAL_SEPARATORS: &[&str] =
    &[END_OF_TEXT, "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<bos>", "<s>", "</s>", "<eos>", "[SEP]"];
/// The same for a format whose separator follows its document.
const USUAL_ENDS: &[&str] = &[END_OF_TEXT, "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<eos>", "</s>", "[SEP]"];

/// A token to which the tokenizer's own files assign a role.
pub struct DeclaredToken {
    pub id: u32,
    /// Such as "the bos_token of tokenizer_config.json".
    pub role: String,
    /// Whether it marks an end.
    pub ends: bool,
}

/// Chooses the separator to put before a document and the one to put after it, each with its reason. `declared` must
/// list start markers first.
pub fn choose(vocabulary: &Vocabulary, declared: &[DeclaredToken]) -> [Option<(u32, String)>; 2] {
    let leading = choose_among(vocabulary, declared.iter(), USUAL_SEPARATORS);
    let trailing = choose_among(vocabulary, declared.iter().filter(|token| token.ends), USUAL_ENDS);
    [leading.clone(), trailing.or(leading)]
}

fn choose_among<'a>(
    vocabulary: &Vocabulary,
    mut declared: impl Iterator<Item = &'a DeclaredToken> + Clone,
    usual_names: &[&str],
) -> Option<(u32, String)> {
    let is = |token: &DeclaredToken, text: &str| vocabulary.bytes_of(token.id) == Some(text.as_bytes());
    let separates_documents =
        |token: &&DeclaredToken| vocabulary.has(token.id) && !TURN_MARKERS.iter().any(|it| is(token, it));
    let own = declared.clone().find(|token| is(token, END_OF_TEXT)).or_else(|| declared.find(separates_documents));
    own.map(|token| (token.id, format!("It is {}.", token.role))).or_else(|| {
        let in_any_case = |name: &&str| vocabulary.specials().iter().find(|it| it.text.eq_ignore_ascii_case(name));
        let usual = usual_names.iter().find_map(|name| in_any_case(name).map(|special| special.id));
        let usual = usual.or_else(|| usual_names.iter().find_map(|name| vocabulary.id_of(name)))?;
        Some((usual, "It is the tokenizer's usual one.".into()))
    })
}

impl Tokenizer {
    pub fn separator_evidence(&self) -> Option<&str> {
        self.default_separators[0].as_ref().map(|(_, evidence)| evidence.as_str())
    }

    /// [`Self::info`], with the evidence for the separator that [`Self::separator_at`] gives.
    pub fn info_at(&self, trails: bool) -> TokenizerInfo {
        let separator_evidence = self.default_separators[usize::from(trails)].clone().map(|(_, evidence)| evidence);
        TokenizerInfo { separator_evidence, ..self.info() }
    }

    /// The separator that `requested` names, as an id or a token, or else the tokenizer's default.
    pub fn separator(&self, requested: Option<&str>) -> Result<SpecialToken> {
        self.separator_at(false, requested)
    }

    /// Like [`Self::separator`]. `trails` says whether the separator follows its document.
    pub fn separator_at(&self, trails: bool, requested: Option<&str>) -> Result<SpecialToken> {
        let vocabulary = &self.vocabulary;
        let id = match requested {
            // Digits mean an id, although most vocabularies also have a token with that text.
            Some(token) => {
                token.parse().map_or_else(|_| vocabulary.id_of(token), |id| vocabulary.has(id).then_some(id))
            }
            None => self.default_separators[usize::from(trails)].as_ref().map(|&(id, _)| id),
        };
        id.map(|id| SpecialToken { id, text: vocabulary.label(id).unwrap_or_default() }).ok_or_else(|| {
            let message = match requested {
                Some(token) => format!("The tokenizer {} has no token \"{token}\".", self.name),
                None => format!("The tokenizer {} has none of the usual document separators.", self.name),
            };
            let specials: Vec<_> = vocabulary.specials().iter().map(|special| special.text.clone()).collect();
            let choices = if specials.is_empty() { "none".into() } else { quoted_list(&specials) };
            let hint = text!("Name a token or an id with {}. Its special tokens: {}.", Opt::Separator, choices);
            Failure::new(FailureCode::UnknownSeparator, message, hint)
        })
    }
}
