//! Corpus files as batches of documents. Cutting a file into batches is cheap and serial; reading the documents
//! of a batch is the real work, and any thread can do it.

mod feed;
mod input;
mod jsonl;
mod parquet;
mod text;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use input::{Input, is_corpus_file};

use self::feed::{Chunk, Feed};
use crate::{
    failure::{Failure, FailureCode, Result},
    walk,
    wording::quoted_list,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum InputFormat {
    Text,
    Jsonl,
    Parquet,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct IgnoredFile {
    pub file: String,
    pub reason: String,
}

/// How documents are found in a file.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub format: Option<InputFormat>,
    pub text_field: &'a str,
    pub split_on: &'a str,
}

#[derive(Clone, Copy)]
pub struct Batching {
    /// A batch ends at the first document boundary from here on.
    pub bytes: usize,
    /// A sample stops early at a huge document, where a job reads all of it.
    pub sample: bool,
}

pub struct Corpus<'a> {
    pub inputs: Vec<Input>,
    pub ignored: Vec<IgnoredFile>,
    reading: Reading<'a>,
}

/// Takes each record's text, empty when the record has none.
type Visit<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

impl<'a> Corpus<'a> {
    /// Recognises every file before any is read, so that a job does not meet a wrong one hours in.
    pub fn discover(paths: &[PathBuf], output: &Path, reading: Reading<'a>) -> Result<Self> {
        let walk = walk::walk(paths, Some(output))?;
        let (mut inputs, mut passed_over) = (Vec::new(), walk.passed_over);
        for found in walk.files {
            match Input::recognize(&found, reading)? {
                Ok(input) => inputs.push(input),
                Err(reason) => passed_over.push((found.path, reason)),
            }
        }
        let ignored = passed_over
            .into_iter()
            .map(|(path, reason)| IgnoredFile { file: path.display().to_string(), reason: reason.into() });
        if inputs.is_empty() {
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            let message = format!("There is no corpus file in {}.", quoted_list(&names));
            return Err(Failure::new(FailureCode::EmptyInput, message, "Give Parquet, JSONL or plain text files."));
        }
        Ok(Self { inputs, ignored: ignored.collect(), reading })
    }

    pub fn bytes(&self) -> u64 {
        self.inputs.iter().map(|input| input.source.bytes).sum()
    }

    pub fn batches(&self, batching: Batching) -> impl Iterator<Item = Result<Batch<'_>>> + Send {
        self.inputs.iter().flat_map(move |input| {
            let mut source = Some(Source::open(input, self.reading, batching));
            let mut reported = 0;
            std::iter::from_fn(move || {
                let next = source.take()?.and_then(|mut open| Ok((open.next()?, open)));
                Some(next.map_err(|failure| input.blame(failure)).map(|((body, last, position), open)| {
                    source = (!last).then_some(Ok(open));
                    let input_bytes = position - std::mem::replace(&mut reported, position);
                    Batch { input, reading: self.reading, body, input_bytes }
                }))
            })
        })
    }

    /// The fields that could hold the text, from the first file that has fields.
    pub fn text_fields(&self) -> Result<Vec<String>> {
        let Some(input) = self.inputs.iter().find(|input| input.format != InputFormat::Text) else { return Ok(vec![]) };
        if input.format == InputFormat::Parquet {
            return parquet::text_columns(input);
        }
        let chunk = Feed::open(input, Batching { bytes: 1 << 16, sample: true })?.next(jsonl::cut)?;
        Ok(jsonl::text_fields(&chunk.bytes))
    }
}

enum Source<'a> {
    Text(Feed<'a>, &'a str),
    Jsonl(Feed<'a>),
    Parquet(Box<parquet::Column<'a>>),
}

impl<'a> Source<'a> {
    fn open(input: &'a Input, reading: Reading<'a>, batching: Batching) -> Result<Self> {
        Ok(match input.format {
            InputFormat::Text => Self::Text(Feed::open(input, batching)?, reading.split_on),
            InputFormat::Jsonl => Self::Jsonl(Feed::open(input, batching)?),
            InputFormat::Parquet => {
                Self::Parquet(Box::new(parquet::Column::open(input, reading.text_field, batching)?))
            }
        })
    }

    /// The next batch, whether it is the file's last, and how far into the file it reaches.
    fn next(&mut self) -> Result<(Body, bool, u64)> {
        let (chunk, body): (_, fn(Chunk) -> Body) = match self {
            Self::Text(feed, marker) => (feed.next(|bytes, least| text::cut(bytes, least, marker))?, Body::Text),
            Self::Jsonl(feed) => (feed.next(jsonl::cut)?, Body::Jsonl),
            Self::Parquet(column) => return Ok((Body::Parquet(column.next()?), column.is_done(), column.position())),
        };
        let (last, position) = (chunk.last, chunk.file_position);
        Ok((body(chunk), last, position))
    }
}

enum Body {
    Text(Chunk),
    Jsonl(Chunk),
    Parquet(parquet::Rows),
}

pub struct Batch<'a> {
    pub input: &'a Input,
    /// Its share of the file's size. A file's batches add up to the whole.
    pub input_bytes: u64,
    reading: Reading<'a>,
    body: Body,
}

impl Batch<'_> {
    /// Visits each record's text in order. A null comes as an empty text.
    pub fn read(self, visit: Visit) -> Result<()> {
        let Self { input, reading, .. } = self;
        let visit: Visit = &mut |text| {
            visit(text).map_err(|failure| match failure.code {
                FailureCode::Cancelled => failure,
                code => Failure::at(code, &input.source.path, failure.message, failure.hint),
            })
        };
        let read = match self.body {
            Body::Text(chunk) => text::read(input, &chunk, reading.split_on, visit),
            Body::Jsonl(chunk) => jsonl::read(input, &chunk, reading.text_field, visit),
            Body::Parquet(rows) => rows.read(input, visit),
        };
        input.source.expect_unchanged().and(read)
    }
}

fn missing_field(place: String, field: &str, found: &[String]) -> Failure {
    let found = if found.is_empty() { "none".into() } else { quoted_list(found) };
    let message = format!("{place}: there is no field \"{field}\". Fields found: {found}.");
    Failure::new(FailureCode::MissingField, message, "Name the field that holds the text with --text-field.")
}
