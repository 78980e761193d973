//! The roles of a tokenizer's special ids.

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use crate::{Tokenizer, facts, files::settings::Settings};

/// These frame the turns of a chat, and never separate documents. A chat model's files declare some as BOS and EOS.
#[rustfmt::skip]
pub const TURN_MARKERS: &[&str] = &[
    "<|im_start|>", "<|im_end|>", "<|eot_id|>", "<|start_header_id|>", "<|end_header_id|>", "<start_of_turn>",
    "<end_of_turn>", "<|start|>", "<|message|>", "<|return|>", "<|end|>", "<|user|>", "<|assistant|>", "<|system|>",
    "[INST]", "[/INST]", "<｜User｜>", "<｜Assistant｜>",
];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SpecialIds {
    /// `None` if the tokenizer has no token for a document's start but its EOS.
    pub bos: Option<u32>,
    /// Ends a document. A chat model may declare another token as its `eos_token`.
    pub eos: Option<u32>,
    pub pad: Option<u32>,
    pub unknown: Option<u32>,
    /// The `eos_token` of the model's settings, which trainers go by.
    pub declared_eos: Option<u32>,
    /// Whether the tokenizer starts every text with BOS by default.
    pub adds_bos: bool,
    pub turns: Vec<u32>,
    /// Every special id, as ascending inclusive ranges.
    all: Vec<(u32, u32)>,
}

impl SpecialIds {
    pub fn contains(&self, id: u32) -> bool {
        self.all.get(self.all.partition_point(|&(_, last)| last < id)).is_some_and(|&(first, _)| first <= id)
    }

    /// Whether the id is special, and could stand between documents.
    pub fn can_separate(&self, id: u32) -> bool {
        let is_filler = [self.pad, self.unknown].contains(&Some(id)) && ![self.bos, self.eos].contains(&Some(id));
        self.contains(id) && !is_filler && !self.turns.contains(&id)
    }

    pub(crate) fn of(tokenizer: &Tokenizer, settings: &Settings) -> Self {
        let vocabulary = &tokenizer.vocabulary;
        let named = |names: &'static [&str]| {
            let specials = vocabulary.specials().iter();
            specials.filter(|it| names.iter().any(|name| it.text.eq_ignore_ascii_case(name))).map(|it| it.id)
        };
        let [leading, eos] = tokenizer.default_separators.each_ref().map(|it| it.as_ref().map(|&(id, _)| id));
        let bos = leading.filter(|&id| Some(id) != eos).or_else(|| named(&["[CLS]"]).next());
        let adds_bos = (settings.config["add_bos_token"].as_bool())
            .or_else(|| template_starts_with_special(&tokenizer.json))
            .or_else(|| Some(facts::of(vocabulary)?.special.adds_bos));
        Self {
            bos,
            eos,
            pad: (settings.id_of("pad_token", vocabulary))
                .or_else(|| named(&["<pad>", "[PAD]", "<|pad|>", "<|padding|>"]).next()),
            unknown: tokenizer.unknown_id().filter(|&id| Some(id) != eos),
            declared_eos: settings.id_of("eos_token", vocabulary),
            adds_bos: bos.is_some() && adds_bos == Some(true),
            turns: named(TURN_MARKERS).collect(),
            all: vocabulary.specials().iter().map(|special| (special.id, special.id)).collect(),
        }
    }
}

/// `None` if the JSON has no template in its `post_processor`. Only that value is parsed, since the file is large.
fn template_starts_with_special(json: &[u8]) -> Option<bool> {
    const KEY: &[u8] = b"\"post_processor\":";
    let rest = &json[memmem::find(json, KEY)? + KEY.len()..];
    let stage = Value::deserialize(&mut serde_json::Deserializer::from_slice(rest)).ok()?;
    let mut stages = stage["processors"].as_array().into_iter().flatten().chain([&stage]);
    stages.find_map(|stage| Some(stage.get("single")?[0].get("SpecialToken").is_some()))
}
