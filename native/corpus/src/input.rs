//! Detects a corpus file's format, by its content first and its name second.

use std::{io::Read, path::Path, sync::Arc};

use encoding_rs::Encoding;

use base::{
    bom::without_bom,
    failure::{Failure, FailureCode, Result},
    model::InputFormat,
    task::Task,
    text::{Command, Opt, Text, text},
};
use formats::{ShardFormat, container, foreign};
use storage::{
    ReadMode, SourceFile,
    walk::{FoundFile, file_name},
};

use crate::{
    BadRecordCause, ReadOptions, arrow,
    chunker::MAX_RECORD_BYTES,
    decode::{self, Compression},
    field::{self, Field},
    json, parquet,
    pipe::Pipe,
    share::InputSpan,
    table,
};

const HEAD_BYTES: usize = 4096;
/// Text compresses 3 to 20 times. A file that passes both this ratio and [`MAX_RECORD_BYTES`] is a decompression bomb.
const MAX_COMPRESSION_RATIO: u64 = 500;
/// In a folder, these files describe the corpus and are not part of it. Names are compared in lower case.
const DESCRIPTION_STEMS: &[&str] =
    &["readme", "license", "licence", "copying", "notice", "_success", "_metadata", "_common_metadata"];
const DESCRIPTION_NAMES: &[&str] =
    &["dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json", "thumbs.db", "desktop.ini"];

pub struct Input {
    pub source: SourceFile,
    pub format: InputFormat,
    /// Whether the user named it as validation.
    pub is_val: bool,
    pub(super) pipe: Option<Arc<Pipe>>,
    pub(super) compression: Option<Compression>,
    /// `None` for UTF-8.
    pub(super) encoding: Option<&'static Encoding>,
    /// Taken from its schema, its header or its first records.
    pub(super) fields: Vec<Field>,
    /// The name of the field to read.
    field: Result<String>,
    /// The field that was asked for, if the first records lack it and another is read in its place.
    pub(super) passed_over: Option<String>,
    /// The offset in the decoded text at which records begin, after any byte-order mark, opening bracket or header, and
    /// the number of lines before it.
    pub(super) body: (u64, u64),
    pub(super) dialect: table::Dialect,
    pub(super) is_json_array: bool,
    pub(super) span: InputSpan,
    pub(super) read_mode: ReadMode,
    /// False while its format and field are only those of a [`KnownFile`].
    is_inspected: bool,
}

/// What an earlier reading of a file's header found.
pub struct KnownFile {
    pub format: InputFormat,
    pub field: Option<String>,
}

/// Whether this file would be read as part of a corpus if it were found in a folder.
pub fn is_corpus_file(path: &Path) -> bool {
    reason_to_ignore(path).is_none()
}

fn reason_to_ignore(path: &Path) -> Option<&'static str> {
    let name = file_name(path).to_lowercase();
    let stem = name.split(['.', '-']).next().unwrap_or_default();
    if manifest::is_own_file(&name) {
        Some("Shardscope's own output")
    } else if name.starts_with("cache-") && name.ends_with(".arrow") {
        Some("a working copy that `datasets` made")
    } else {
        (DESCRIPTION_STEMS.contains(&stem) || DESCRIPTION_NAMES.contains(&name.as_str()))
            .then_some("describes the corpus")
    }
}

fn extension_of(path: &Path) -> String {
    let name = file_name(path).to_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zstd").trim_end_matches(".zst");
    name.rsplit_once('.').map_or("", |(_, extension)| extension).into()
}

impl Input {
    /// Returns the input, or the reason to skip a file that was found in a folder.
    pub(super) fn recognize(
        found: &FoundFile,
        options: ReadOptions,
    ) -> Result<std::result::Result<Self, &'static str>> {
        let (path, extension) = (&found.path, extension_of(&found.path));
        if let Some(reason) = reason_to_ignore(path).filter(|_| !found.named) {
            return Ok(Err(reason));
        }
        let (source, head) = SourceFile::with_head(path, HEAD_BYTES)?;
        if formats::has_shard_magic(&head) {
            let hint = text!("Read it with {}, or check it with {}.", Command::Show, Command::Validate);
            return if found.named {
                Err(unsupported(path, "a shard, not a corpus", hint))
            } else {
                Ok(Err("a shard"))
            };
        }
        if let Some(format) = container::by_name(path).filter(|&format| !container::may_be_corpus(format)) {
            let what = if format == ShardFormat::Mds { "an MDS shard" } else { "a LitData chunk" };
            let hint =
                text!("If it holds ids, read it with {}. If it holds text, export that as JSONL first.", Command::Show);
            return Err(unsupported(path, &format!("{what}, not a corpus"), hint));
        }
        if head.is_empty() && (found.named || matches!(&extension[..], "parquet" | "arrow")) {
            let hint = "A copy or download probably failed. Fetch it again, or leave it out.";
            return Err(Failure::at(FailureCode::EmptyInput, path, "the file is empty.", hint));
        }
        Self::inspect(source, None, head.into(), &extension, options).map(Ok)
    }

    /// It cannot be read before [`Self::ensure_inspected`].
    pub(super) fn known(path: &Path, KnownFile { format, field }: &KnownFile, options: ReadOptions) -> Result<Self> {
        let field = Ok(field.as_deref().unwrap_or(options.text_field).into());
        Ok(Self { format: *format, field, ..Self::blank(SourceFile::at(path)?, options) })
    }

    pub(super) fn ensure_inspected(&mut self, options: ReadOptions) -> Result<()> {
        if !self.is_inspected {
            let (source, head) = SourceFile::with_head(&self.source.path, HEAD_BYTES)?;
            self.source.ensure_unchanged()?;
            let inspected = Self::inspect(source, None, head.into(), &extension_of(&self.source.path), options)?;
            *self = Self { is_val: self.is_val, ..inspected };
        }
        Ok(())
    }

    pub(super) fn from_standard_input(options: ReadOptions, task: &Task) -> Result<Self> {
        let (source, pipe, mut head) = (SourceFile::standard_input(), Pipe::open(task)?, Vec::new());
        let read = pipe.reader().take(HEAD_BYTES as u64).read_to_end(&mut head);
        task.check_cancelled()?;
        if read.map_err(|error| Failure::reading(&source.path, &error))? == 0 {
            let hint = "Check the command before the pipe.";
            return Err(Failure::at(FailureCode::EmptyInput, &source.path, "nothing came through it.", hint));
        }
        if formats::has_shard_magic(&head) {
            return Err(unsupported(&source.path, "a shard, not a corpus", "Send text, such as JSONL."));
        }
        Self::inspect(source, Some(pipe.clone()), head, "", options).inspect(|_| pipe.stop_keeping())
    }

    fn blank(source: SourceFile, options: ReadOptions) -> Self {
        Self {
            is_val: false,
            pipe: None,
            span: InputSpan::whole(source.bytes),
            source,
            format: InputFormat::Text,
            compression: None,
            encoding: None,
            fields: vec![],
            field: Ok(options.text_field.into()),
            passed_over: None,
            body: (0, 0),
            dialect: table::Dialect::default(),
            is_json_array: false,
            read_mode: if options.mmap { ReadMode::Mapped } else { ReadMode::Sequential },
            is_inspected: false,
        }
    }

    fn inspect(
        source: SourceFile,
        pipe: Option<Arc<Pipe>>,
        mut head: Vec<u8>,
        extension: &str,
        options: ReadOptions,
    ) -> Result<Self> {
        let mut input =
            Self { pipe, compression: Compression::of(&head), is_inspected: true, ..Self::blank(source, options) };
        if input.compression.is_some() {
            head = decode::head(&input, HEAD_BYTES)?;
        }
        let binary = binary_format(&input, &head, extension, options.format)?;
        if binary.is_none() {
            let from_bom = Encoding::for_bom(&head).map(|(encoding, _)| encoding);
            input.encoding = from_bom.or(options.encoding).filter(|&encoding| encoding != encoding_rs::UTF_8);
            if input.encoding.is_some() {
                head = decode::head(&input, HEAD_BYTES)?;
            }
        }
        let text = without_bom(&head);
        input.body.0 = (head.len() - text.len()) as u64;
        let by_content = || text_format(&input.source.path, text, extension, options);
        input.format = binary.or(options.format).map_or_else(by_content, Ok)?;
        // A pipe has no name to tell a table by.
        if input.is_pipe()
            && options.format.is_none()
            && input.format == InputFormat::Text
            && starts_with_header(text, options.text_field)
        {
            input.format = InputFormat::Csv;
        }
        match input.format {
            InputFormat::Text => {}
            InputFormat::Jsonl | InputFormat::Json => json::inspect(&mut input, text)?,
            InputFormat::Csv => table::inspect(&mut input, options, extension == "tsv")?,
            InputFormat::Parquet => input.fields = parquet::fields(&input)?,
            InputFormat::Arrow => input.fields = arrow::fields(&input)?,
        }
        input.field = input.choose_field(options.text_field);
        input.passed_over =
            input.field().is_ok_and(|field| field != options.text_field).then(|| options.text_field.into());
        // A corpus may have a million files.
        input.fields.iter_mut().for_each(|field| field.strings = vec![]);
        Ok(input)
    }

    fn choose_field(&self, wanted: &str) -> Result<String> {
        // In the other formats each record has its own types, and one of the wrong type can be skipped.
        let is_columnar = matches!(self.format, InputFormat::Parquet | InputFormat::Arrow);
        match field::named(&self.fields, wanted) {
            Some(field) if field.holds_text || !is_columnar => return Ok(field.name.clone()),
            None if !is_columnar && (self.fields.is_empty() || field::is_list(&self.fields, wanted)) => {
                return Ok(wanted.into());
            }
            _ => {}
        }
        let fields = match self.format {
            InputFormat::Parquet => parquet::sampled_fields(self)?,
            InputFormat::Arrow => arrow::sampled_fields(self)?,
            _ => self.fields.clone(),
        };
        let may_substitute =
            !self.dialect.lacks_header && field::named(&fields, wanted).is_none() && !field::is_list(&fields, wanted);
        field::substitute(&fields, wanted).filter(|_| may_substitute).map(|field| field.name.clone()).ok_or_else(|| {
            let BadRecordCause { code, cause, hint } = field::missing(wanted, &fields);
            let hint = match self.format {
                _ if self.dialect.lacks_header => {
                    text!("{} The first row is not a header, so the columns go by number.", hint)
                }
                InputFormat::Csv => {
                    text!(
                        "{} If the first row is not a header, go by number: {}.",
                        hint,
                        Opt::TextField.set_to("column2")
                    )
                }
                _ => hint,
            };
            Failure::at(code, &self.source.path, cause, hint)
        })
    }

    pub fn field(&self) -> Result<&str> {
        self.field.as_deref().map_err(Failure::clone)
    }

    /// Refuses a decompression bomb: `text_bytes` have come out of `file_bytes` of the file.
    pub(super) fn ensure_no_bomb(&self, text_bytes: u64, file_bytes: u64) -> Result<()> {
        if text_bytes > (MAX_RECORD_BYTES as u64).max(MAX_COMPRESSION_RATIO * file_bytes) {
            let cause = "it decompresses to over 1 GiB, more than 500 times its size.";
            let hint = "Real text does not compress that well. Leave it out, or decompress it first.";
            return Err(Failure::at(FailureCode::OverLimit, &self.source.path, cause, hint));
        }
        Ok(())
    }

    /// Whether the file is uncompressed UTF-8, and so can be read in place.
    pub fn is_plain(&self) -> bool {
        self.compression.is_none() && self.encoding.is_none() && !self.is_pipe()
    }

    pub fn is_pipe(&self) -> bool {
        self.pipe.is_some()
    }

    /// For a pipe, what has come so far.
    pub fn bytes(&self) -> u64 {
        self.pipe.as_ref().map_or(self.source.bytes, |pipe| pipe.bytes())
    }
}

fn starts_with_header(text: &[u8], field: &str) -> bool {
    let first_line = text.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    first_line.split(|byte| b",;\t|\"".contains(byte)).any(|cell| cell == field.as_bytes())
}

fn unsupported(path: &Path, what: &str, hint: impl Into<Text>) -> Failure {
    Failure::at(FailureCode::UnsupportedInput, path, format!("this is {what}."), hint)
}

/// Detects Parquet or Arrow. `None` means text, and any other known file type is a failure.
fn binary_format(
    input: &Input,
    head: &[u8],
    extension: &str,
    requested: Option<InputFormat>,
) -> Result<Option<InputFormat>> {
    let format = match (requested, foreign::by_signature(head), extension) {
        (Some(format), ..) => Some(format).filter(|format| matches!(format, InputFormat::Parquet | InputFormat::Arrow)),
        _ if head.starts_with(foreign::PARQUET) && (head.contains(&0) || extension == "parquet") => {
            Some(InputFormat::Parquet)
        }
        _ if formats::arrow::has_signature(head) => Some(InputFormat::Arrow),
        (_, Some(foreign), _) if !head.starts_with(foreign::PARQUET) => {
            return Err(unsupported(
                &input.source.path,
                &format!("{}, which cannot be tokenized", foreign.what),
                foreign.hint,
            ));
        }
        (.., "parquet") => Some(InputFormat::Parquet),
        (.., "arrow" | "feather") => Some(InputFormat::Arrow),
        _ => None,
    };
    if format.is_some() && input.compression.is_some() {
        return Err(unsupported(&input.source.path, "a Parquet or Arrow file inside an archive", "Unpack it first."));
    }
    if format.is_some() && input.is_pipe() {
        let what = "Parquet or Arrow, which cannot be read from a pipe";
        return Err(unsupported(&input.source.path, what, "Save it to a file, and give that."));
    }
    Ok(format)
}

fn text_format(path: &Path, head: &[u8], extension: &str, options: ReadOptions) -> Result<InputFormat> {
    if head.iter().filter(|&&byte| byte == 0).count() * 10 > head.len() {
        let hint = text!("Leave it out. If it is text, name its encoding, as in {}.", Opt::Encoding.set_to("utf-16le"));
        return Err(unsupported(path, "binary data, or UTF-16 text without a byte-order mark", hint));
    }
    let named_json = matches!(extension, "jsonl" | "ndjson" | "json");
    Ok(match json::recognize(head, options.text_field, named_json, extension != "txt") {
        Some(format) => format,
        None if matches!(extension, "csv" | "tsv") => InputFormat::Csv,
        None if extension != "txt" && json::follows_cut_record(head, options.text_field) => InputFormat::Jsonl,
        None => InputFormat::Text,
    })
}
