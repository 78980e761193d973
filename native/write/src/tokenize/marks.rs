//! The tokens that a job puts around each document.

use serde::{Deserialize, Serialize};

use base::{
    failure::{Failure, FailureCode, Result},
    model::SpecialToken,
    text::{Opt, Text, text},
};
use manifest::Manifest;
use tokenizer::Tokenizer;

use crate::{OutputFormat, pipeline::Separator, separator_notes::SeparatorNotes};

/// What the user asked for.
#[derive(Clone, Copy)]
pub struct MarkChoice<'a> {
    pub format: OutputFormat,
    pub separator: Option<&'a str>,
    pub bos: bool,
    pub eos: bool,
}

impl MarkChoice<'_> {
    pub fn separator_trails(self) -> bool {
        if self.bos == self.eos { self.format.convention().separator_trails } else { self.eos }
    }
}

/// A part of the stored plan. What the format does by itself is left out.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentMarks {
    pub separator: SpecialToken,
    /// Whether the separator is not on the format's own side of its document.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_other_side: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paired_token: Option<SpecialToken>,
}

impl DocumentMarks {
    /// With both BOS and EOS, the separator is the one on the format's own side.
    pub fn choose(options: MarkChoice, tokenizer: &Tokenizer) -> Result<Self> {
        tokenizer.ensure_can_encode()?;
        let trails = options.separator_trails();
        let token_at = |after: bool, requested: Option<&str>| {
            let own = tokenizer.special_ids.bos.filter(|_| options.bos && !after).map(|id| id.to_string());
            tokenizer.separator_at(after, requested.or(own.as_deref()))
        };
        let separator = token_at(trails, options.separator)?;
        let paired_token = (options.bos && options.eos).then(|| token_at(!trails, None)).transpose()?;
        if paired_token.as_ref() == Some(&separator) {
            let message = format!(
                "With {}, {} would both start and end each document, and so stand twice between documents.",
                tokenizer.name, separator.text
            );
            return Err(Failure::new(
                FailureCode::BadOption,
                message,
                text!("Use either {} or {}.", Opt::Bos, Opt::Eos),
            ));
        }
        Ok(Self { separator, on_other_side: trails != options.format.convention().separator_trails, paired_token })
    }

    pub fn recorded_in(manifest: &Manifest, format: OutputFormat) -> Option<Self> {
        Some(Self {
            separator: manifest.separator.clone()?,
            on_other_side: manifest.separator_trails != format.convention().separator_trails,
            paired_token: manifest.paired_token.clone(),
        })
    }

    pub fn placed(&self, format: OutputFormat) -> Separator {
        let trails = format.convention().separator_trails != self.on_other_side;
        Separator { id: self.separator.id, trails, paired: self.paired_token.as_ref().map(|token| token.id) }
    }

    pub fn warnings(&self, format: OutputFormat, tokenizer: &Tokenizer) -> impl Iterator<Item = Text> + use<> {
        let notes = SeparatorNotes { format, tokenizer, separator: self.placed(format) };
        let unsettled = tokenizer.lacks_settings.then(|| {
            text!(
                "The settings of {} are not in the cache and could not be fetched. They may name another separator than {}: \
                 run this once with a network, or settle it with {}.",
                &tokenizer.name,
                &self.separator.text,
                Opt::Separator
            )
        });
        let unsuited = notes.unsuited("For that trainer, use");
        [notes.ordinary(), unsuited, notes.missing_bos(), unsettled].into_iter().flatten()
    }
}
