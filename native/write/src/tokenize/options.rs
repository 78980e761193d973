//! What a tokenizing job is asked to do. The defaults are the caller's: `main/contract/defaults.ts`.

use std::path::PathBuf;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{InputFormat, OnBadRecord, Quoting, SpecialText, TextSplit},
    task::Task,
    text::{Opt, Text, text},
    wording::exact,
};
use corpus::{Corpus, ReadOptions};
use formats::llmc;
use storage::{access, walk};

use crate::{OutputFormat, output::occupants};

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenizeOptions {
    pub inputs: Vec<PathBuf>,
    pub out: PathBuf,
    pub name: String,
    #[serde(default)]
    pub format: OutputFormat,
    pub tokenizer: String,
    pub separator: Option<String>,
    /// With either of these, documents get exactly those tokens, and not the format's own separator.
    #[serde(default)]
    pub bos: bool,
    #[serde(default)]
    pub eos: bool,
    pub input_format: Option<InputFormat>,
    /// For files with no byte-order mark. Null is UTF-8.
    pub encoding: Option<String>,
    pub text_field: String,
    /// Null goes by the content.
    #[serde(default)]
    pub quoting: Option<Quoting>,
    pub split: TextSplit,
    pub split_on: String,
    pub special_text: SpecialText,
    pub on_bad_record: OnBadRecord,
    /// The seed.
    pub shuffle: Option<u64>,
    pub shard_tokens: u64,
    pub val_every: u64,
    pub overwrite: bool,
    pub resume: bool,
    pub threads: Option<usize>,
}

fn bad_option<T>(message: impl Into<Text>, hint: impl Into<Text>) -> Result<T> {
    Err(Failure::new(FailureCode::BadOption, message, hint))
}

/// Accepts WHATWG labels and Python's spellings of them.
fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let dashed = name.to_lowercase().replace('_', "-");
    let spellings = [
        name.into(),
        dashed.replace("-le", "le").replace("-be", "be").replace("-sig", ""),
        dashed.replace('-', ""),
        dashed.replace("cp", "windows-").replace("windows-932", "shift_jis").replace("windows-936", "gbk"),
    ];
    spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())).map_or_else(
        || {
            bad_option(
                format!("There is no encoding \"{name}\"."),
                "Try windows-1252, windows-1250, utf-16le, shift_jis or gbk.",
            )
        },
        Ok,
    )
}

impl TokenizeOptions {
    pub(crate) fn corpus(&self, task: &Task) -> Result<Corpus<'_>> {
        if self.split_on.is_empty() {
            return bad_option("The marker between documents is empty.", text!("Give {} some text.", Opt::SplitOn));
        }
        let reading = ReadOptions {
            format: self.input_format,
            encoding: self.encoding.as_deref().map(encoding_named).transpose()?,
            text_field: &self.text_field,
            quoting: self.quoting,
            split: self.split,
            marker: &self.split_on,
        };
        Corpus::discover(&self.inputs, &self.out, reading, task)
    }

    pub(crate) fn separator_trails(&self) -> bool {
        if self.bos == self.eos { self.format.convention().separator_trails } else { self.eos }
    }

    pub(crate) fn is_own_file(&self, file: &str) -> bool {
        self.format.is_file_of(&self.name, file)
    }

    pub(crate) fn ensure_free_folder(&self, corpus: &Corpus) -> Result<()> {
        let inputs: Vec<_> = corpus.inputs.iter().map(|input| input.source.path.clone()).collect();
        occupants::ensure_free(&walk::absolute(&self.out)?, &|file| self.is_own_file(file), &inputs)
    }

    pub(crate) fn check_output(&self) -> Result<()> {
        let name = &self.name;
        if self.out.as_os_str().is_empty() {
            bad_option("There is no output folder.", text!("Choose one with {}.", Opt::Out))
        } else if name.is_empty() || name.len() > 200 || name.starts_with('.') || name.contains(['/', '\\', '\0']) {
            let hint = text!(
                "Give {} a short file name with no slash and no leading dot. The folder goes in {}.",
                Opt::Name,
                Opt::Out
            );
            bad_option(format!("\"{name}\" cannot begin the name of a shard."), hint)
        } else if !(1..=llmc::MAX_TOKENS).contains(&self.shard_tokens) {
            let hint = text!("Give {} a number from 1 to {}.", Opt::ShardTokens, exact(llmc::MAX_TOKENS));
            bad_option(format!("A shard cannot hold {} tokens.", exact(self.shard_tokens)), hint)
        } else {
            access::ensure_served(walk::absolute(&self.out)?).map_err(|error| Failure::writing(&self.out, &error))
        }
    }
}
