//! Everything that decides a tokenizing job's output. Journals and `.shardscope-tasks` store it.

use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use base::{
    model::{OnBadRecord, SpecialToken},
    text::Opt,
};
use corpus::Corpus;
use manifest::{InputRecord, Manifest, OptionsRecord, TokenizerRecord};
use tokenizer::Tokenizer;

use super::{TokenizeOptions, job::TokenizeState};
use crate::{
    OutputFormat,
    pipeline::{Separator, ShardStyle, SinkSettings, Splits},
    plan::{Plan, Setting},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TokenizePlan {
    #[serde(default)]
    pub format: OutputFormat,
    pub tokenizer: TokenizerRecord,
    pub separator: SpecialToken,
    pub options: OptionsRecord,
    pub inputs: Vec<InputRecord>,
}

impl TokenizePlan {
    pub fn new(options: &TokenizeOptions, corpus: &Corpus, tokenizer: &Tokenizer, separator: SpecialToken) -> Self {
        let inputs = corpus.inputs.iter().map(|input| InputRecord {
            file: input.source.path.display().to_string(),
            format: input.format,
            bytes: input.source.bytes,
            modified: (input.source.modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok()))
                .map(|since| format!("{}.{:09}", since.as_secs(), since.subsec_nanos())),
        });
        let format = options.format;
        let options = OptionsRecord {
            name: options.name.clone(),
            input_format: options.input_format,
            encoding: options.encoding.clone(),
            text_field: options.text_field.clone(),
            split: options.split,
            split_on: options.split_on.clone(),
            special_text: options.special_text,
            on_bad_record: options.on_bad_record,
            shuffle: options.shuffle,
            shard_tokens: options.shard_tokens,
            val_every: options.val_every,
            tasks: None,
        };
        Self { format, tokenizer: tokenizer.record(), separator, options, inputs: inputs.collect() }
    }

    pub fn of_finished(manifest: &Manifest) -> Option<Self> {
        let Manifest { tokenizer, separator, options, inputs, .. } = manifest;
        Some(Self {
            format: OutputFormat::of(manifest.format)?,
            tokenizer: tokenizer.clone()?,
            separator: separator.clone()?,
            options: options.clone()?,
            inputs: inputs.clone(),
        })
    }

    pub fn style(&self) -> ShardStyle {
        let dtype = self.format.dtype_for(self.tokenizer.vocab_size.into());
        ShardStyle { format: self.format, dtype, tokenizer: Some(self.tokenizer.pretrained_name()) }
    }

    pub fn sink_settings(&self) -> SinkSettings<'_> {
        SinkSettings {
            style: self.style(),
            separator: Some(Separator { id: self.separator.id, trails: self.format.convention().separator_trails }),
            splits: Splits::EveryNthToVal(self.options.val_every),
            shard_tokens: self.options.shard_tokens,
            name: Box::new(|split, number, is_only| self.format.final_name(&self.options.name, split, number, is_only)),
        }
    }
}

impl Plan for TokenizePlan {
    const KIND: &str = "tokenize";
    const SAVES_OPEN_FILES: bool = true;
    type State = TokenizeState;

    fn settings(&self) -> Vec<Setting> {
        let Self { format, tokenizer, separator, options, .. } = self;
        // Every field by name, so that a new one cannot be forgotten here.
        let OptionsRecord {
            name,
            input_format,
            encoding,
            text_field,
            split,
            split_on,
            special_text,
            on_bad_record,
            shuffle,
            shard_tokens,
            val_every,
            tasks,
        } = options;
        let mut settings = vec![
            Setting::option(Opt::Name, name),
            Setting::option(Opt::InputFormat, input_format),
            Setting::option(Opt::Encoding, encoding),
            Setting::option(Opt::TextField, text_field),
            Setting::option(Opt::Split, split),
            Setting::option(Opt::SplitOn, split_on),
            Setting::option(Opt::SpecialText, special_text),
            Setting::option(Opt::Shuffle, shuffle),
            Setting::option(Opt::ShardTokens, shard_tokens),
            Setting::option(Opt::ValEvery, val_every),
            Setting::option(Opt::Tasks, tasks),
            Setting::shown_as(Opt::Format, format, format.word()),
            Setting::shown_as(
                "the tokenizer",
                &tokenizer.crc32,
                format!("{} (CRC-32 {})", tokenizer.name, tokenizer.crc32),
            ),
            Setting::shown_as(Opt::Separator, separator.id, separator.text.clone()),
        ];
        // Skipping matches any earlier policy: a job that stopped at a bad record has written exactly what skipping
        // would have.
        settings
            .extend((*on_bad_record != OnBadRecord::Skip).then(|| Setting::option(Opt::OnBadRecord, on_bad_record)));
        settings
    }

    fn inputs(&self) -> &[InputRecord] {
        &self.inputs
    }
}
