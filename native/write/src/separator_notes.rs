//! Warnings about the tokens around a set's documents, for every kind of job.

use base::text::{Opt, Text, text};
use tokenizer::Tokenizer;

use crate::{OutputFormat, pipeline::Separator};

pub struct SeparatorNotes<'a> {
    pub format: OutputFormat,
    pub tokenizer: &'a Tokenizer,
    pub separator: Separator,
}

impl SeparatorNotes<'_> {
    fn name(&self, id: u32) -> String {
        format!("\"{}\" ({id})", self.tokenizer.vocabulary.label(id).unwrap_or_default())
    }

    pub fn ordinary(&self) -> Option<Text> {
        let (Tokenizer { vocabulary, name, .. }, id) = (self.tokenizer, self.separator.id);
        let usual = self.tokenizer.separator_at(self.separator.trails, None).ok().filter(|usual| usual.id != id);
        let advice =
            usual.map(|usual| text!(" Leave out {} for its usual one, {}.", Opt::Separator, self.name(usual.id)));
        (vocabulary.has(id) && !vocabulary.is_special(id)).then(|| {
            text!(
                "The separator {} is an ordinary token of {}, so text that holds it will read as a document's edge.{}",
                self.name(id),
                name,
                advice.unwrap_or_default()
            )
        })
    }

    /// What the format's trainer would not find, and what to do. `remedy` leads up to the option that writes it.
    pub fn unsuited(&self, remedy: &str) -> Option<Text> {
        let (convention, special) = (self.format.convention(), &self.tokenizer.special_ids);
        let (trainer, after) = (convention.needs_separator?, convention.separator_trails);
        let usual = self.tokenizer.separator_at(after, None).ok().map(|token| token.id);
        let wanted = if after { special.declared_eos.or(usual)? } else { special.bos.or(usual)? };
        let (written, side) = (self.separator.id_at(after), if after { "end" } else { "start" });
        let (fault, option) = match written {
            Some(id) if id == wanted || (!after && written == usual) => return None,
            Some(id) => (format!("these {side} with {}", self.name(id)), Opt::Separator.set_to(wanted)),
            None => (format!("these do not {side} with it"), if after { Opt::Eos } else { Opt::Bos }.into()),
        };
        let advice = match special.turns.contains(&wanted) && written == usual {
            true => "That is a chat model's eos_token: train with the base model's tokenizer.".into(),
            false => text!("{} {}.", remedy, option),
        };
        Some(text!(
            "{} finds a document's {} by the token {}, and {}. {}",
            trainer,
            side,
            self.name(wanted),
            fault,
            advice
        ))
    }

    pub fn missing_bos(&self) -> Option<Text> {
        let (Tokenizer { special_ids, name, .. }, before) = (self.tokenizer, self.separator.id_at(false));
        let bos = special_ids.bos.filter(|&bos| special_ids.adds_bos && before != Some(bos))?;
        Some(text!(
            "{} starts every text with {}, and this job does not. To get it as well as the end token, use {} and {}.",
            name,
            self.name(bos),
            Opt::Bos,
            Opt::Eos
        ))
    }
}
