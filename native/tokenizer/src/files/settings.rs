//! What a model folder says about its tokenizer in the small files beside it. Any of them may be missing.

use std::path::Path;

use serde_json::Value;

use storage::access;

use crate::{Vocabulary, separator::DeclaredToken};

pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub const SPECIAL_TOKENS: &str = "special_tokens_map.json";
pub const ADDED_TOKENS: &str = "added_tokens.json";
pub const MODEL_CONFIG: &str = "config.json";
pub const SETTINGS_FILES: [&str; 4] = [TOKENIZER_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, MODEL_CONFIG];

#[derive(Default)]
pub struct Settings {
    pub config: Value,
    pub special_tokens: Value,
    pub added_tokens: Value,
    model: Value,
}

/// A token is written as its text, or as an object that holds it.
pub fn token_text(token: &Value) -> Option<&str> {
    token.as_str().or_else(|| token["content"].as_str())
}

impl Settings {
    pub fn beside(file: &Path) -> Self {
        let read = |name| serde_json::from_slice(&access::read(file.with_file_name(name)).ok()?).ok();
        let [config, special_tokens, added_tokens, model] = SETTINGS_FILES.map(|name| read(name).unwrap_or_default());
        Self { config, special_tokens, added_tokens, model }
    }

    /// The id of the token that a key such as `pad_token` names.
    pub fn id_of(&self, key: &str, vocabulary: &Vocabulary) -> Option<u32> {
        [&self.config, &self.special_tokens].iter().find_map(|file| vocabulary.id_of(token_text(&file[key])?))
    }

    /// The declared tokens that could separate documents, best first.
    pub fn declared(&self, vocabulary: &Vocabulary) -> Vec<DeclaredToken> {
        let files = [(&self.config, TOKENIZER_CONFIG), (&self.special_tokens, SPECIAL_TOKENS)];
        let by_text = ["bos_token", "eos_token", "sep_token"].into_iter().flat_map(|key| {
            files.into_iter().filter_map(move |(file, name)| {
                let id = vocabulary.id_of(token_text(&file[key])?)?;
                Some(DeclaredToken { id, role: format!("the {key} of {name}"), ends: key != "bos_token" })
            })
        });
        // Models often leave their architecture's default ids here, so trust an id only if it is a special token.
        let by_id = ["bos_token_id", "eos_token_id"].into_iter().filter_map(|key| {
            let id = self.model[key].as_u64()?.try_into().ok().filter(|&id| vocabulary.is_special(id))?;
            Some(DeclaredToken { id, role: format!("the {key} of {MODEL_CONFIG}"), ends: key == "eos_token_id" })
        });
        by_text.chain(by_id).collect()
    }
}
