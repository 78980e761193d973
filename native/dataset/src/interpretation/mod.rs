//! How a dataset's ids are to be read: with which tokenizer, which separator, and on what evidence.

mod separator;
pub(crate) mod tokenizer;

use std::sync::Arc;

use ::tokenizer::{SpecialIds, Tokenizer, facts::Distortion};
use base::{failure::Result, text::Text};
use manifest::Manifest;

use crate::{Dataset, Folder, LoadTokenizer, OpenOptions};

/// How many tokens at the start of the data are searched for special tokens.
pub(crate) const PREFIX_TOKENS: u64 = 1 << 15;

#[derive(Default)]
pub struct Interpretation {
    pub tokenizer: Option<Arc<Tokenizer>>,
    /// Whether the tokenizer was inferred from the data, not named by the user or the metadata. Checks report no error
    /// on the strength of a guess.
    pub guessed: bool,
    pub tokenizer_evidence: Text,
    /// Those of the tokenizer, or else of the one that the ids look like.
    pub special: SpecialIds,
    /// With no tokenizer: how the ids differ from those of the one that they look like.
    pub distortion: Option<Distortion>,
    /// Whether the data has the turns of a chat.
    pub is_chat: bool,
    pub separator: Option<u32>,
    /// Whether a separator ends its document, as opposed to starting it.
    pub separator_trails: bool,
    pub separator_evidence: Text,
}

impl Interpretation {
    /// Outside a chat, a turn marker can separate documents: a chat model's `eos_token` is one.
    fn can_separate(&self, id: u32) -> bool {
        self.special.can_separate(id) || (!self.is_chat && self.special.turns.contains(&id))
    }
}

pub fn interpret(dataset: &Dataset, options: &OpenOptions, load: LoadTokenizer) -> Result<Interpretation> {
    let mut found = Interpretation::default();
    (found.tokenizer, found.tokenizer_evidence) = match &options.tokenizer {
        Some(source) => (Some(load(source)?), "You chose it.".into()),
        None => match tokenizer::declared(dataset, load) {
            Some((tokenizer, evidence)) => (Some(tokenizer), evidence.into()),
            None => {
                found.guessed = true;
                tokenizer::guess(dataset, load)?
            }
        },
    };
    if let Some(tokenizer) = &found.tokenizer {
        found.special = tokenizer.special_ids.clone();
    } else if let Some(best) = dataset.recognition()?.best() {
        found.distortion = best.distortion;
        found.special = if best.distortion.is_none() { best.facts.special.clone() } else { SpecialIds::default() };
    }
    // The copy of a tokenizer comes without the settings that gave its tokens their roles.
    if let Some(Manifest { paired_token: Some(paired), separator_trails, .. }) =
        dataset.folders.iter().find_map(Folder::manifest)
    {
        *if *separator_trails { &mut found.special.bos } else { &mut found.special.eos } = Some(paired.id);
    }
    let prefix = dataset.sample(0..PREFIX_TOKENS)?;
    found.is_chat = found.special.turns.iter().filter(|id| prefix.contains(id)).count() > 1;
    separator::find(dataset, options.separator.as_deref(), &prefix, &mut found).map(|()| found)
}
