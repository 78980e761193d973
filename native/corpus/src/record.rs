//! The result of reading one record.

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, Text, text},
    wording::exact,
};

pub type Visit<'a> = &'a mut dyn FnMut(u64, Content) -> Result<()>;

pub enum Content<'a> {
    /// Empty for a null.
    Text(&'a str),
    /// Text in which lone surrogates were replaced with U+FFFD.
    Mended(&'a str),
    /// A document, or a fragment of a huge one. It is UTF-8 unless the tokenizer takes bytes.
    Bytes {
        bytes: &'a [u8],
        document: &'a [u8],
        begins: bool,
        ends: bool,
    },
    Bad(BadRecordCause),
}

impl<'a> Content<'a> {
    pub fn bytes(&self) -> &'a [u8] {
        match *self {
            Self::Text(text) | Self::Mended(text) => text.as_bytes(),
            Self::Bytes { bytes, .. } => bytes,
            Self::Bad(_) => &[],
        }
    }

    /// All the text of its document.
    pub fn document(&self) -> &'a [u8] {
        if let Self::Bytes { document, .. } = *self { document } else { self.bytes() }
    }

    /// Whether it begins its document, and whether it ends it.
    pub fn edges(&self) -> (bool, bool) {
        if let Self::Bytes { begins, ends, .. } = *self { (begins, ends) } else { (true, true) }
    }
}

/// What is wrong with one record. The records after it can still be read.
#[derive(Debug, Clone)]
pub struct BadRecordCause {
    pub code: FailureCode,
    /// A sentence that follows the record's file and line in the message.
    pub cause: String,
    pub hint: Text,
}

impl BadRecordCause {
    pub fn new(cause: impl Into<String>, hint: impl Into<Text>) -> Self {
        Self { code: FailureCode::BadRecord, cause: cause.into(), hint: hint.into() }
    }

    /// `offset` is in the file, after any decompression.
    pub fn not_utf8(offset: u64) -> Self {
        let hint = text!("Name the file's encoding with {}, such as windows-1252 or shift_jis.", Opt::Encoding);
        Self::new(format!("the text is not UTF-8 at byte {}.", exact(offset)), hint)
    }

    /// `line` counts from 1.
    pub fn at(self, input: &super::Input, line: u64) -> Failure {
        let message = format!("{}, {} {line}: {}", input.source.path.display(), input.format.unit(), self.cause);
        Failure::new(
            self.code,
            message,
            text!("{} To skip such records, use {}.", self.hint, Opt::OnBadRecord.set_to("skip")),
        )
    }
}

/// A value of a column that should hold strings.
pub fn column_value(bytes: &[u8]) -> Content<'_> {
    simdutf8::basic::from_utf8(bytes).map_or_else(
        |_| Content::Bad(BadRecordCause::new("the text is not UTF-8.", "Write the column again as UTF-8 strings.")),
        Content::Text,
    )
}

/// Gives the line numbers of offsets in a text. The offsets must not decrease.
pub struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: u64,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8], first_line: u64) -> Self {
        Self { text, offset: 0, line: first_line }
    }

    pub fn at(&mut self, offset: usize) -> u64 {
        self.line +=
            memchr::memchr_iter(b'\n', &self.text[std::mem::replace(&mut self.offset, offset)..offset]).count() as u64;
        self.line
    }

    /// Skips text that is known to hold no line end.
    pub fn stay_in_line_to(&mut self, offset: usize) {
        self.offset = offset;
    }

    pub fn total(mut self) -> u64 {
        self.at(self.text.len())
    }
}
