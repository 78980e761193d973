//! Everything that decides a tokenizing job's output. Journals and `.shardscope-tasks` store it.

use std::{path::Path, time::UNIX_EPOCH};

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
    /// For an append, the documents that the set already has.
    #[serde(skip)]
    pub earlier_documents: Option<u64>,
}

impl TokenizePlan {
    pub fn new(options: &TokenizeOptions, corpus: &Corpus, tokenizer: &Tokenizer, marks: DocumentMarks) -> Self {
        let inputs = corpus.inputs.iter().map(|input| InputRecord {
            file: input.source.path.display().to_string(),
            format: Some(input.format),
            validation: input.is_val,
            field: input.field().ok().filter(|&field| field != options.text_field).map(String::from),
            bytes: input.source.bytes,
            modified: (input.source.modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok()))
                .map(|since| format!("{}.{:09}", since.as_secs(), since.subsec_nanos())),
        });
        let format = options.format;
        let goes_by_place = options.append || (options.val_share.is_none() && options.val_inputs.is_empty());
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
            val_every: if goes_by_place { options.val_every } else { 0 },
            val_share: options.val_share,
            tasks: None,
        };
        Self {
            format,
            tokenizer: tokenizer.record(),
            marks,
            options,
            inputs: inputs.collect(),
            earlier_documents: None,
        }
    }

    pub fn of_finished(manifest: &Manifest) -> Option<Self> {
        let format = OutputFormat::of(manifest.format)?;
        Some(Self {
            format,
            tokenizer: manifest.tokenizer.clone()?,
            marks: DocumentMarks::recorded_in(manifest, format)?,
            options: manifest.options.clone()?,
            inputs: manifest.inputs.clone(),
            earlier_documents: None,
        })
    }

    /// With no inputs, and no choice of marks.
    pub fn as_options(&self, out: &Path, tokenizer: String) -> TokenizeOptions {
        let recorded = self.options.clone();
        TokenizeOptions {
            inputs: vec![],
            out: out.into(),
            name: recorded.name,
            format: self.format,
            tokenizer,
            separator: None,
            bos: false,
            eos: false,
            input_format: recorded.input_format,
            encoding: recorded.encoding,
            text_field: recorded.text_field,
            quoting: recorded.quoting,
            split: recorded.split,
            split_on: recorded.split_on,
            special_text: recorded.special_text,
            on_bad_record: recorded.on_bad_record,
            shuffle: recorded.shuffle,
            shard_tokens: recorded.shard_tokens,
            val_every: recorded.val_every,
            val_share: recorded.val_share,
            val_inputs: vec![],
            append: false,
            overwrite: false,
            resume: false,
            threads: None,
            mmap: None,
        }
    }

    /// Whether a document's split is found from its number in the job alone.
    pub fn splits_by_place(&self) -> bool {
        let is_named = self.options.val_share.is_some() || self.inputs.iter().any(|input| input.validation);
        !is_named && self.earlier_documents.is_none()
    }

    pub fn reads_pipe(&self) -> bool {
        self.inputs.iter().any(InputRecord::is_pipe)
    }

    pub fn style(&self) -> ShardStyle {
        let dtype = self.format.dtype_for(self.tokenizer.vocab_size.into());
        ShardStyle { format: self.format, dtype, tokenizer: Some(self.tokenizer.pretrained_name()) }
    }

    pub fn separator(&self) -> Separator {
        self.marks.placed(self.format)
    }

    pub fn sink_settings(&self) -> SinkSettings<'_> {
        let nth = self.options.val_every;
        SinkSettings {
            style: self.style(),
            separator: Some(self.separator()),
            splits: self
                .earlier_documents
                .map_or(Splits::EveryNthToVal(nth), |earlier| Splits::EveryNthAfter { nth, earlier }),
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
            val_share,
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
            Setting::option(Opt::ValShare, val_share),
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
