//! Everything that decides a job's output. A job resumes only under the same plan.

use std::{collections::HashMap, time::UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::{
    OnBadRecord, OutputFormat, TokenizeOptions,
    manifest::{InputRecord, Manifest, OptionsRecord, TokenizerRecord},
    output::Style,
};
use crate::{
    corpus::Corpus,
    tokenizer::{SpecialToken, Tokenizer},
    wording::exact,
};

const MOST_DIFFERENCES: usize = 5;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    #[serde(default)]
    pub format: OutputFormat,
    pub tokenizer: TokenizerRecord,
    pub separator: SpecialToken,
    pub options: OptionsRecord,
    pub inputs: Vec<InputRecord>,
}

impl Plan {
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
        Self { format, tokenizer: TokenizerRecord::of(tokenizer), separator, options, inputs: inputs.collect() }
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

    pub fn style(&self) -> Style {
        let dtype = self.format.dtype_for(self.tokenizer.vocab_size.into());
        Style { format: self.format, dtype, tokenizer: Some(self.tokenizer.pretrained_name()) }
    }

    /// How this plan differs from an earlier one, in words.
    pub fn difference(&self, earlier: &Self) -> Option<String> {
        let mut differences = self.changed_options(earlier);
        if self.format != earlier.format {
            differences.push(format!("--format was {} and is now {}", earlier.format.word(), self.format.word()));
        }
        if self.tokenizer.crc32 != earlier.tokenizer.crc32 {
            let [was, now] =
                [earlier, self].map(|plan| format!("{} (CRC-32 {})", plan.tokenizer.name, plan.tokenizer.crc32));
            differences.push(format!("the tokenizer was {was} and is now {now}"));
        } else if self.separator.id != earlier.separator.id {
            differences.push(format!("--separator was {} and is now {}", earlier.separator.text, self.separator.text));
        }
        let mut before: HashMap<_, _> = earlier.inputs.iter().map(|input| (&input.file, input)).collect();
        for InputRecord { file, bytes, modified, .. } in &self.inputs {
            differences.extend(match before.remove(file) {
                None => Some(format!("{file} is new")),
                Some(was) if was.bytes != *bytes => {
                    Some(format!("{file} had {} bytes and now has {}", exact(was.bytes), exact(*bytes)))
                }
                Some(was) => (was.modified != *modified).then(|| format!("{file} has been modified")),
            });
        }
        let gone = earlier.inputs.iter().filter(|input| before.contains_key(&input.file));
        differences.extend(gone.map(|input| format!("{} is no longer an input", input.file)));

        let more = differences.len().saturating_sub(MOST_DIFFERENCES);
        differences.truncate(MOST_DIFFERENCES);
        differences.extend((more > 0).then(|| format!("and {more} more")));
        (!differences.is_empty()).then(|| differences.join("; "))
    }

    fn changed_options(&self, earlier: &Self) -> Vec<String> {
        // A job that stopped at a bad record has written just what a job that skips would have.
        let mut was = earlier.options.clone();
        if self.options.on_bad_record == OnBadRecord::Skip {
            was.on_bad_record = OnBadRecord::Skip;
        }
        let (was, now) = (serde_json::json!(was), serde_json::json!(self.options));
        let flag = |field: &str| {
            field
                .chars()
                .map(|c| if c.is_uppercase() { format!("-{}", c.to_lowercase()) } else { c.into() })
                .collect::<String>()
        };
        let value = |value: &serde_json::Value| if value.is_null() { "not given".into() } else { value.to_string() };
        let changed = now.as_object().into_iter().flatten().filter(|&(field, now)| was[field] != *now);
        changed
            .map(|(field, now)| format!("--{} was {} and is now {}", flag(field), value(&was[field]), value(now)))
            .collect()
    }
}
