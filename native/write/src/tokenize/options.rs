//! What a tokenizing job is asked to do. The defaults are the caller's: `main/contract/defaults.ts`.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{InputFormat, OnBadRecord, Quoting, SpecialText, TextSplit},
    task::Task,
    text::{Opt, Text, text},
};
use corpus::{Corpus, KnownFile, ReadOptions};
use storage::walk;

use super::MarkChoice;
use crate::{OutputFormat, output::occupants};

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenizeOptions {
    /// `-` is standard input.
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
    /// It has no effect with `valShare` or `valInputs`.
    pub val_every: u64,
    /// The share of documents for validation, chosen by a hash of their text.
    #[serde(default)]
    pub val_share: Option<f64>,
    /// Inputs that go to validation whole. They need not be among `inputs`.
    #[serde(default)]
    pub val_inputs: Vec<PathBuf>,
    /// Whether to add to the set in `out`, whose own options the others must be.
    #[serde(default)]
    pub append: bool,
    pub overwrite: bool,
    pub resume: bool,
    pub threads: Option<usize>,
    /// False reads the inputs without memory maps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub mmap: Option<bool>,
}

fn is_pipe(input: &Path) -> bool {
    input.as_os_str() == "-"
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
        self.corpus_knowing(&HashMap::new(), task)
    }

    /// See [`Corpus::rediscover`].
    pub(crate) fn corpus_knowing(&self, known: &HashMap<PathBuf, KnownFile>, task: &Task) -> Result<Corpus<'_>> {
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
            mmap: self.mmap != Some(false),
        };
        let files: Vec<_> = self.inputs.iter().filter(|input| !is_pipe(input)).cloned().collect();
        let discover = |paths| Corpus::rediscover(paths, &self.out, reading, known, task);
        let mut corpus =
            if self.reads_pipe() { Corpus::piped(&files, &self.out, reading, task) } else { discover(&files) }?;
        if !self.val_inputs.is_empty() {
            corpus.add_validation(discover(&self.val_inputs)?);
        }
        Ok(corpus)
    }

    pub(crate) fn reads_pipe(&self) -> bool {
        self.inputs.iter().any(|input| is_pipe(input))
    }

    /// `what` completes "A job that reads a pipe cannot ...".
    pub(crate) fn ensure_no_pipe(&self, what: &str) -> Result<()> {
        match self.reads_pipe() {
            true => bad_option(
                format!("A job that reads a pipe cannot {what}, since a pipe can be read only once."),
                "Save the text to a file, and give that.",
            ),
            false => Ok(()),
        }
    }

    pub(crate) fn marks(&self) -> MarkChoice<'_> {
        MarkChoice { format: self.format, separator: self.separator.as_deref(), bos: self.bos, eos: self.eos }
    }

    pub(crate) fn is_own_file(&self, file: &str) -> bool {
        self.format.is_file_of(&self.name, file)
    }

    pub(crate) fn ensure_free_folder(&self, corpus: &Corpus) -> Result<()> {
        let inputs: Vec<_> = corpus.inputs.iter().map(|input| input.source.path.clone()).collect();
        occupants::ensure_free(&walk::absolute(&self.out)?, &|file| self.is_own_file(file), &inputs)
    }

    pub(crate) fn check_output(&self) -> Result<()> {
        if let Some(share) = self.val_share.filter(|share| !(*share > 0.0 && *share <= 1.0)) {
            let hint = text!("Give {} a share above 0 and up to 1, such as 0.005.", Opt::ValShare);
            return bad_option(format!("{share} is not a share of the documents."), hint);
        }
        occupants::check_choices(&self.out, &self.name, self.shard_tokens)
    }
}
