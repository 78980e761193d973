//! Everything that decides a tokenizing job's output. Journals and `.shardscope-tasks` store it.

use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use base::{model::OnBadRecord, text::Opt};
use corpus::Corpus;
use manifest::{InputRecord, Manifest, OptionsRecord, TokenizerRecord};
use tokenizer::Tokenizer;

use super::{DocumentMarks, TokenizeOptions, job::TokenizeState};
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
    #[serde(flatten)]
    pub marks: DocumentMarks,
    pub options: OptionsRecord,
    pub inputs: Vec<InputRecord>,
}

impl TokenizePlan {
    pub fn new(options: &TokenizeOptions, corpus: &Corpus, tokenizer: &Tokenizer, marks: DocumentMarks) -> Self {
        let inputs = corpus.inputs.iter().map(|input| InputRecord {
            file: input.source.path.display().to_string(),
            format: input.format,
            field: input.field().ok().filter(|&field| field != options.text_field).map(String::from),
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
            quoting: options.quoting,
            split: options.split,
            split_on: options.split_on.clone(),
            special_text: options.special_text,
            on_bad_record: options.on_bad_record,
            shuffle: options.shuffle,
            shard_tokens: options.shard_tokens,
            val_every: options.val_every,
            tasks: None,
        };
        Self { format, tokenizer: tokenizer.record(), marks, options, inputs: inputs.collect() }
    }

    pub fn of_finished(manifest: &Manifest) -> Option<Self> {
        let Manifest { tokenizer, separator, options, inputs, .. } = manifest;
        let format = OutputFormat::of(manifest.format)?;
        let marks = DocumentMarks {
            separator: separator.clone()?,
            on_other_side: manifest.separator_trails != format.convention().separator_trails,
            paired_token: manifest.paired_token.clone(),
        };
        Some(Self { format, tokenizer: tokenizer.clone()?, marks, options: options.clone()?, inputs: inputs.clone() })
    }

    pub fn style(&self) -> ShardStyle {
        let dtype = self.format.dtype_for(self.tokenizer.vocab_size.into());
        ShardStyle { format: self.format, dtype, tokenizer: Some(self.tokenizer.pretrained_name()) }
    }

    pub fn separator(&self) -> Separator {
        self.marks.placed(self.format)
    }

    pub fn sink_settings(&self) -> SinkSettings<'_> {
        SinkSettings {
            style: self.style(),
            separator: Some(self.separator()),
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
        let Self { format, tokenizer, marks: DocumentMarks { separator, .. }, options, .. } = self;
        // Every field by name, so that a new one cannot be forgotten here.
        let OptionsRecord {
            name,
            input_format,
            encoding,
            text_field,
            quoting,
            split,
            split_on,
            special_text,
            on_bad_record,
            shuffle,
            shard_tokens,
            val_every,
            tasks,
        } = options;
        let marking = match self.separator() {
            Separator { paired: Some(_), .. } => "BOS and EOS",
            Separator { trails: true, .. } => "a token after",
            Separator { trails: false, .. } => "a token before",
        };
        let mut settings = vec![
            Setting::option(Opt::Name, name),
            Setting::option(Opt::InputFormat, input_format),
            Setting::option(Opt::Encoding, encoding),
            Setting::option(Opt::TextField, text_field),
            Setting::option(Opt::Quoting, quoting),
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
            Setting::shown_as(Opt::Separator, separator.id, format!("{} ({})", separator.text, separator.id)),
            Setting::shown_as("the marking of documents", marking, marking.into()),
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
