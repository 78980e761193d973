//! What every format is parsed into.

use std::sync::Arc;

use super::{Audit, Dtype, MOST_HEADER_BYTES, Rows, ShardFormat, stream::Origin};
use crate::{
    checks::{Code, Severity},
    container::Container,
    memory::SourceFile,
    stream::{FrameIndex, Framing},
    wording::{counted, exact},
};

pub const FETCH_AGAIN: &str = "A copy or download probably stopped early. Fetch this shard again.";
const WRITE_AGAIN: &str = "The header is damaged, or another tool wrote it. Write or fetch this shard again.";
/// NumPy's limit.
const MOST_DIMENSIONS: usize = 64;

/// Where a file's elements are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub big_endian: bool,
    pub data_offset: u64,
    /// Those that can really be read.
    pub elements: u64,
}

impl Layout {
    /// Little-endian, and with no elements until it is measured against its file.
    pub(super) fn new(format: ShardFormat, dtype: Dtype, data_offset: u64) -> Self {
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
    /// As promised. A damaged file holds less.
    pub shape: Vec<u64>,
    /// Whether the first index varies fastest in the file.
    pub column_major: bool,
    /// The chosen tensor, in a format that names them, and all that the file has.
    pub name: Option<String>,
    pub names: Vec<String>,
    /// Set when the data is compressed.
    pub framing: Option<Framing>,
    pub frames: Option<Arc<FrameIndex>>,
    /// Set when the elements are rows of a column.
    pub container: Option<Arc<Container>>,
    /// The file that a stream was made from.
    pub origin: Option<Origin>,
    pub rows: Rows,
    pub audit: Option<Arc<dyn Audit>>,
    /// The other files that were read to understand this one.
    pub sidecars: Vec<SourceFile>,
    /// What the format calls the tokenizer that made it.
    pub tokenizer_name: Option<String>,
    pub format_evidence: String,
    pub dtype_evidence: String,
}

impl Contents {
    /// For a header that spells out its type and shape.
    pub(super) fn declared(shape: Vec<u64>, dtype: &str, format_evidence: &str) -> Self {
        let dtype_evidence = format!("The header says {dtype}.");
        Self { shape, format_evidence: format_evidence.into(), dtype_evidence, ..Self::default() }
    }

    /// `None` when the shape is too large for any file.
    pub(super) fn promised_bytes(&self, dtype: Dtype) -> Option<u64> {
        let bytes = self.shape.iter().try_fold(dtype.width() as u64, |bytes, &length| bytes.checked_mul(length));
        bytes.filter(|_| self.shape.len() <= MOST_DIMENSIONS)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Damage {
    pub code: Code,
    /// In place of the code's own.
    pub severity: Option<Severity>,
    pub token_offset: Option<u64>,
    pub cause: String,
    /// The expected and the actual value.
    pub values: Option<(String, String)>,
    pub hint: &'static str,
}

impl Damage {
    pub fn new(code: Code, cause: String, hint: &'static str) -> Self {
        Self { code, severity: None, token_offset: None, cause, values: None, hint }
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
    pub fn unreadable(code: Code, cause: String, hint: &'static str) -> Self {
        Self { layout: None, contents: Contents::default(), damage: Some(Damage::new(code, cause, hint)) }
    }

    pub(super) fn values(mut self, expected: impl ToString, actual: impl ToString) -> Self {
        self.damage.iter_mut().for_each(|damage| damage.values = Some((expected.to_string(), actual.to_string())));
        self
    }

    pub(super) fn bad_header(cause: String) -> Self {
        Self::unreadable(Code::BadHeader, cause, WRITE_AGAIN)
    }

    /// For a header of `claimed` bytes that could not be read whole.
    pub(super) fn cut_header(claimed: Option<u64>, file_bytes: u64) -> Self {
        match claimed {
            Some(bytes) if bytes > MOST_HEADER_BYTES => {
                Self::bad_header(format!("the header claims to be {} long.", counted(bytes, "byte")))
            }
            _ => {
                let cause = format!("the file ends after {}, inside its header.", counted(file_bytes, "byte"));
                Self::unreadable(Code::Truncated, cause, FETCH_AGAIN)
            }
        }
    }

    /// Measures a promised shape against the `available` bytes of data.
    pub(super) fn measured(layout: Layout, contents: Contents, available: u64) -> Self {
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
            damage(Code::Truncated, format!("{promise}, the file holds {}.", exact(elements)), FETCH_AGAIN)
        } else if available > bytes {
            let cause = format!("{promise}, and the file holds {}.", counted(available - bytes, "more byte"));
            damage(
                Code::TrailingBytes,
                cause,
                "Something was appended, or a download ran twice. Fetch this shard again.",
            )
        } else {
            None
        };
        // No row of a column-major array is whole without the array's end.
        let elements = if contents.column_major && available < bytes { 0 } else { elements };
        let [expected, actual] =
            [bytes, available].map(|data| counted(data.saturating_add(layout.data_offset), "byte"));
        Self { layout: Some(Layout { elements, ..layout }), contents, damage }.values(expected, actual)
    }
}
