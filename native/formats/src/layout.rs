//! What every format is parsed into.

use std::sync::Arc;

use base::{
    model::{Code, Dtype, Finding, Severity},
    text::{Text, text},
    wording::{counted, exact},
};
use storage::SourceFile;

use crate::{
    Audit, Mask, Rows, ShardFormat,
    archive::{FrameIndex, Framing, OriginalFile},
    container::Container,
    open::MAX_HEADER_BYTES,
};

pub const FETCH_AGAIN: &str = "A copy or download probably stopped early. Fetch this shard again.";
const WRITE_AGAIN: &str = "The header is damaged, or another tool wrote it. Write or fetch this shard again.";
/// NumPy's limit.
const MAX_DIMENSIONS: usize = 64;

/// Where a file's elements are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub big_endian: bool,
    pub data_offset: u64,
    /// How many elements can actually be read.
    pub elements: u64,
}

impl Layout {
    /// A little-endian layout. `elements` is 0 until it is measured against the file.
    pub(crate) fn new(format: ShardFormat, dtype: Dtype, data_offset: u64) -> Self {
        Self { format, dtype, big_endian: false, data_offset, elements: 0 }
    }

    pub fn byte_offset(&self, element: u64) -> u64 {
        self.data_offset + element * self.dtype.width() as u64
    }

    pub fn data_bytes(&self) -> u64 {
        self.elements * self.dtype.width() as u64
    }
}

/// The rest of what a header says.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// The shape that the header declares. A damaged file may hold less.
    pub shape: Vec<u64>,
    /// Whether the first index varies fastest in the file.
    pub column_major: bool,
    /// In a format with named tensors: the chosen one, and then all the names in the file.
    pub name: Option<String>,
    pub names: Vec<String>,
    /// Set when the data is compressed.
    pub framing: Option<Framing>,
    pub frames: Option<Arc<FrameIndex>>,
    /// Set when the elements are rows of a column.
    pub container: Option<Arc<Container>>,
    /// The file that an archive was made from.
    pub origin: Option<OriginalFile>,
    pub rows: Rows,
    pub audit: Option<Arc<dyn Audit>>,
    pub masks: Vec<Mask>,
    /// The names of mask columns whose values cannot be read, such as floats.
    pub unread_masks: Vec<String>,
    /// The other files that were read to understand this one.
    pub sidecars: Vec<SourceFile>,
    /// The tokenizer's name, as the format records it.
    pub tokenizer_name: Option<String>,
    pub format_evidence: String,
    pub dtype_evidence: Evidence,
    /// A setting that all shards of a dataset must share, as a phrase that continues "written with ...".
    pub shared_setting: Option<String>,
    /// Whether `audit` compares the file with a checksum that its format records.
    pub has_checksum: bool,
}

/// The reason for the element type that a file is read with.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Evidence {
    pub reason: Text,
    pub is_guess: bool,
}

impl Evidence {
    pub fn guess(reason: impl Into<Text>) -> Self {
        Self { reason: text!("A guess: {}", reason.into()), is_guess: true }
    }
}

impl<T: Into<Text>> From<T> for Evidence {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), is_guess: false }
    }
}

impl Contents {
    /// For a header that states its type and shape.
    pub(crate) fn declared(shape: Vec<u64>, dtype: &str, format_evidence: &str) -> Self {
        let dtype_evidence = format!("The header says {dtype}.").into();
        Self { shape, format_evidence: format_evidence.into(), dtype_evidence, ..Self::default() }
    }

    /// `None` when the shape is too large for any file.
    pub(crate) fn promised_bytes(&self, dtype: Dtype) -> Option<u64> {
        let bytes = self.shape.iter().try_fold(dtype.width() as u64, |bytes, &length| bytes.checked_mul(length));
        bytes.filter(|_| self.shape.len() <= MAX_DIMENSIONS)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Damage {
    pub code: Code,
    /// Overrides the code's default severity.
    pub severity: Option<Severity>,
    pub token_offset: Option<u64>,
    pub cause: String,
    /// The expected and the actual value.
    pub values: Option<(String, String)>,
    pub hint: Text,
}

impl Damage {
    pub fn new(code: Code, cause: String, hint: impl Into<Text>) -> Self {
        Self { code, severity: None, token_offset: None, cause, values: None, hint: hint.into() }
    }

    pub fn at(self, token_offset: u64) -> Self {
        Self { token_offset: Some(token_offset), ..self }
    }

    pub fn values(self, expected: impl ToString, actual: impl ToString) -> Self {
        Self { values: Some((expected.to_string(), actual.to_string())), ..self }
    }
}

#[derive(Debug)]
pub struct Parsed {
    pub layout: Option<Layout>,
    pub contents: Contents,
    pub damage: Option<Damage>,
}

impl Parsed {
    pub fn unreadable(code: Code, cause: String, hint: impl Into<Text>) -> Self {
        Self { layout: None, contents: Contents::default(), damage: Some(Damage::new(code, cause, hint)) }
    }

    pub(crate) fn values(mut self, expected: impl ToString, actual: impl ToString) -> Self {
        self.damage.iter_mut().for_each(|damage| damage.values = Some((expected.to_string(), actual.to_string())));
        self
    }

    pub(crate) fn bad_header(cause: String) -> Self {
        Self::unreadable(Code::BAD_HEADER, cause, WRITE_AGAIN)
    }

    /// For a header of `claimed` bytes that could not be read whole.
    pub(crate) fn truncated_header(claimed: Option<u64>, file_bytes: u64) -> Self {
        match claimed {
            Some(bytes) if bytes > MAX_HEADER_BYTES => {
                Self::bad_header(format!("the header claims to be {} long.", counted(bytes, "byte")))
            }
            _ => {
                let cause = format!("the file ends after {}, inside its header.", counted(file_bytes, "byte"));
                Self::unreadable(Code::TRUNCATED, cause, FETCH_AGAIN)
            }
        }
    }

    /// Compares the declared shape with the `available` bytes of data.
    pub(crate) fn measured(layout: Layout, contents: Contents, available: u64) -> Self {
        let Some(bytes) = contents.promised_bytes(layout.dtype) else {
            return Self::bad_header("the shape is too large for any file.".into());
        };
        let width = layout.dtype.width() as u64;
        let elements = bytes.min(available) / width;
        let promise = format!(
            "{} promises {}",
            if layout.format == ShardFormat::Raw { "the shape" } else { "the header" },
            counted(bytes / width, if layout.dtype.is_integer() { "token" } else { "value" })
        );
        let damage =
            |code, cause, hint| Some(Damage { token_offset: Some(elements), ..Damage::new(code, cause, hint) });
        let damage = if available < bytes {
            damage(Code::TRUNCATED, format!("{promise}, the file holds {}.", exact(elements)), FETCH_AGAIN)
        } else if available > bytes {
            let cause = format!("{promise}, and the file holds {}.", counted(available - bytes, "more byte"));
            damage(
                Code::TRAILING_BYTES,
                cause,
                "Something was appended, or a download ran twice. Fetch this shard again.",
            )
        } else {
            None
        };
        // A truncated column-major array has no complete row.
        let elements = if contents.column_major && available < bytes { 0 } else { elements };
        let [expected, actual] =
            [bytes, available].map(|data| counted(data.saturating_add(layout.data_offset), "byte"));
        Self { layout: Some(Layout { elements, ..layout }), contents, damage }.values(expected, actual)
    }
}

impl From<Damage> for Finding {
    fn from(Damage { code, severity, token_offset, cause, values, hint }: Damage) -> Self {
        let ((expected, actual), finding) = (values.unzip(), Self::new(code, cause, hint));
        Self { severity: severity.unwrap_or(finding.severity), token_offset, expected, actual, ..finding }
    }
}
