//! Corpus files as batches of records. One thread at a time cuts a file into batches, which includes unpacking it. Any
//! thread can then read a batch's records.

mod arrow;
mod chunker;
mod damage;
mod decode;
mod field;
mod input;
mod json;
mod parquet;
mod pipe;
mod record;
mod share;
mod table;
mod text;

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{InputFormat, Quoting, TextSplit},
    parallel,
    task::Task,
    wording::quoted_list,
};
use storage::{
    access,
    walk::{self, FoundFile},
};

pub use input::{Input, KnownFile, is_corpus_file};
pub use record::{BadRecordCause, Content, Visit};
pub use text::SafeCut;

/// Each holds a file's first record, which may be large.
const MAX_HEADER_THREADS: usize = 16;

#[derive(Debug, Clone, Serialize, TS)]
pub struct IgnoredFile {
    pub file: String,
    pub reason: String,
}

/// How records are found in a file.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    pub format: Option<InputFormat>,
    pub encoding: Option<&'static Encoding>,
    pub text_field: &'a str,
    pub quoting: Option<Quoting>,
    pub split: TextSplit,
    pub marker: &'a str,
    /// Whether files may be read in place, through a memory map.
    pub mmap: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Batching<'a> {
    /// A batch ends at the first record boundary at or after this size.
    pub bytes: usize,
    /// Whether this is only a sample, which may truncate a huge record. A job reads all of it.
    pub sample: bool,
    /// Whether plain text that is not UTF-8 is passed on as bytes.
    pub takes_bytes: bool,
    /// If set, a huge plain-text document is delivered in fragments.
    pub safe_cut: Option<SafeCut<'a>>,
}

/// A position between two records. It is stored, so that a job can resume there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct CorpusPosition {
    pub input: usize,
    /// In bytes of decoded text, or in rows for a columnar file.
    pub offset: u64,
    /// Lines or rows before it, from the start of its input's span.
    pub line: u64,
}

/// Reads a batch's records, and returns how many lines or rows it has.
type ReadRecords<'a> = Box<dyn FnOnce(Visit) -> Result<u64> + Send + 'a>;

/// One batch's part of a file, not yet parsed.
struct FilePart<'a> {
    read: ReadRecords<'a>,
    /// The offset of its end. `None` if it ends inside a document.
    end: Option<u64>,
    file_position: u64,
    last: bool,
}

type Cutter<'a> = Box<dyn FnMut() -> Result<FilePart<'a>> + Send + 'a>;

pub struct Batch<'a> {
    pub input: &'a Input,
    /// The bytes of the file that it accounts for. A file's batches add up to the file's size.
    pub input_bytes: u64,
    cut: FilePart<'a>,
}

/// How far a batch moves the [`CorpusPosition`].
pub struct Advance {
    lines: u64,
    end: Option<u64>,
    last: bool,
}

impl CorpusPosition {
    /// Returns whether the new position is between records.
    pub fn advance(&mut self, Advance { lines, end, last }: Advance) -> bool {
        *self = match last {
            true => Self { input: self.input + 1, offset: 0, line: 0 },
            false => Self { input: self.input, offset: end.unwrap_or(self.offset), line: self.line + lines },
        };
        end.is_some()
    }
}

impl Batch<'_> {
    /// Visits each record in order, with its line or row counted from 0 at the batch's start.
    pub fn read(self, visit: Visit) -> Result<Advance> {
        let FilePart { read, end, last, .. } = self.cut;
        let lines = read(visit);
        self.input.source.ensure_unchanged().and(lines).map(|lines| Advance { lines, end, last })
    }
}

pub struct Corpus<'a> {
    pub inputs: Vec<Input>,
    pub ignored: Vec<IgnoredFile>,
    options: ReadOptions<'a>,
}

impl<'a> Corpus<'a> {
    /// Detects every file's format up front, so that a job does not fail on a bad file hours in.
    pub fn discover(paths: &[PathBuf], output: &Path, options: ReadOptions<'a>, task: &Task) -> Result<Self> {
        Self::rediscover(paths, output, options, &HashMap::new(), task)
    }

    /// As [`Self::discover`], but it opens no file that is `known`. Those can be read only after [`Self::keep_share`].
    pub fn rediscover(
        paths: &[PathBuf],
        output: &Path,
        options: ReadOptions<'a>,
        known: &HashMap<PathBuf, KnownFile>,
        task: &Task,
    ) -> Result<Self> {
        let walk = walk::walk(paths, Some(output), task)?;
        let (mut inputs, mut skipped) = (Vec::new(), walk.skipped);
        let threads = parallel::thread_count(None).min(walk.files.len()).clamp(1, MAX_HEADER_THREADS);
        let recognize = |found: FoundFile| match known.get(&found.path) {
            Some(known) => Ok((Ok(Input::known(&found.path, known, options)?), found)),
            None => Ok((Input::recognize(&found, options)?, found)),
        };
        parallel::in_order(
            task,
            threads,
            walk.files.into_iter().map(Ok),
            || recognize,
            |(input, found)| {
                match input {
                    Ok(input) => inputs.push(input),
                    Err(reason) => skipped.push((found.path, reason)),
                }
                Ok(())
            },
        )?;
        let ignored = skipped
            .into_iter()
            .map(|(path, reason)| IgnoredFile { file: path.display().to_string(), reason: reason.into() });
        if inputs.is_empty() {
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            let message = format!("There is no corpus file in {}.", quoted_list(&names));
            let hint = "Give Parquet, Arrow, JSON, CSV or plain text files.";
            return Err(Failure::new(FailureCode::EmptyInput, message, hint));
        }
        Ok(Self { inputs, ignored: ignored.collect(), options })
    }

    /// Standard input, and after it the files of `paths`.
    pub fn piped(paths: &[PathBuf], output: &Path, options: ReadOptions<'a>, task: &Task) -> Result<Self> {
        let mut corpus = match paths {
            [] => Self { inputs: vec![], ignored: vec![], options },
            _ => Self::discover(paths, output, options, task)?,
        };
        corpus.inputs.insert(0, Input::from_standard_input(options, task)?);
        Ok(corpus)
    }

    /// A file that is in both, under any name, is read once, as validation.
    pub fn add_validation(&mut self, mut validation: Self) {
        let real = |input: &Input| access::canonicalize(&input.source.path).ok().filter(|_| !input.is_pipe());
        let named: HashSet<_> = validation.inputs.iter().filter_map(real).collect();
        self.inputs.retain(|input| real(input).is_none_or(|path| !named.contains(&path)));
        validation.inputs.iter_mut().for_each(|input| input.is_val = true);
        self.inputs.extend(validation.inputs);
        let listed: HashSet<_> = self.ignored.iter().map(|it| it.file.clone()).collect();
        self.ignored.extend(validation.ignored.into_iter().filter(|it| !listed.contains(&it.file)));
    }

    pub fn bytes(&self) -> u64 {
        self.inputs.iter().map(|input| input.source.bytes).sum()
    }

    /// The fields that could hold the text: of the first file in which none was found, or else the first that has any.
    pub fn text_fields(&self) -> Vec<String> {
        let unsettled = self.inputs.iter().find(|input| input.field().is_err());
        let fields =
            unsettled.or_else(|| self.inputs.iter().find(|input| !input.fields.is_empty())).map(|it| &it.fields);
        fields.into_iter().flatten().filter(|field| field.holds_text).map(|field| field.name.clone()).collect()
    }

    /// Fails unless every file has a field to read.
    pub fn ensure_fields(&self) -> Result<()> {
        self.inputs.iter().try_for_each(|input| input.field().map(drop))
    }

    pub fn batches<'b>(
        &'b self,
        batching: Batching<'b>,
        from: CorpusPosition,
    ) -> impl Iterator<Item = Result<Batch<'b>>> + Send {
        self.batches_by_file(batching, from).flatten()
    }

    /// A file is opened when its first batch is taken.
    pub fn batches_by_file<'b>(
        &'b self,
        batching: Batching<'b>,
        from: CorpusPosition,
    ) -> impl Iterator<Item: Iterator<Item = Result<Batch<'b>>> + Send> + Send {
        self.inputs.iter().enumerate().skip(from.input).map(move |(index, input)| {
            let span = &input.span;
            let offset = if index == from.input { from.offset.max(span.start) } else { span.start };
            let (mut is_left, mut cutter) = (span.end != Some(offset), None);
            let mut reported = span.bytes.start;
            std::iter::from_fn(move || {
                if !std::mem::take(&mut is_left) {
                    return None;
                }
                let open = cutter.take().map_or_else(|| self.cutter(input, batching, offset), Ok);
                let next = open.and_then(|mut open| Ok((open()?, open)));
                // A file that changes while it is read fails in odd ways, and the change is the cause to report.
                let next = next.map_err(|failure| input.source.ensure_unchanged().err().unwrap_or(failure));
                Some(next.map(|(mut cut, open)| {
                    let is_over = cut.last || (span.end.is_some() && cut.end == span.end);
                    // If the span ends inside its file, the position must stay in that file and keep its line count.
                    cut.last &= span.end.is_none();
                    (is_left, cutter) = (!is_over, (!is_over).then_some(open));
                    let end = if input.is_pipe() { input.bytes() } else { span.bytes.end };
                    let position = if is_over { end } else { cut.file_position }.clamp(reported, end);
                    Batch { input, input_bytes: position - std::mem::replace(&mut reported, position), cut }
                }))
            })
        })
    }

    fn cutter<'b>(&'b self, input: &'b Input, batching: Batching<'b>, from: u64) -> Result<Cutter<'b>> {
        let field = input.field()?;
        match input.format {
            InputFormat::Text => text::cutter(input, self.options, batching, from),
            InputFormat::Jsonl | InputFormat::Json => json::cutter(input, field, batching, from),
            InputFormat::Csv => table::cutter(input, field, batching, from),
            InputFormat::Parquet => parquet::cutter(input, field, batching, from),
            InputFormat::Arrow => arrow::cutter(input, field, batching, from),
        }
    }
}
