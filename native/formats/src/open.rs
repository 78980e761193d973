//! Recognises a file with a header or with sidecars, and parses it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::Result,
    model::{Code, Dtype},
    text::{Opt, text},
};
use storage::FileReader;

use crate::{Parsed, ShardFormat, archive, foreign, format::HeaderFormat, llmc, sidecar};

/// The user's overrides, for files that do not describe themselves.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ReadAs {
    /// Skips format detection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<ShardFormat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dtype: Option<Dtype>,
    /// Bytes before the data of a headerless file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Vec<u64>>,
    /// One of a safetensors file's tensors, or of a container's columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tensor: Option<String>,
}

/// How much of a file's start is enough to recognise it.
pub const HEAD_BYTES: usize = llmc::HEADER_BYTES;
/// safetensors' limit. A header that claims more is damaged, and is not read.
pub(crate) const MAX_HEADER_BYTES: u64 = 100_000_000;

/// Whether a file that starts this way is meant as a shard, even a damaged one, rather than a general tensor.
pub fn has_shard_magic(head: &[u8]) -> bool {
    ShardFormat::with_header()
        .any(|(id, format)| id.describe().tensor_extensions.is_empty() && (format.has_long_magic)(head))
}

/// Whether the file has a signature strong enough that any sidecars are ignored.
pub fn has_long_magic(head: &[u8]) -> bool {
    ShardFormat::with_header().any(|(_, format)| (format.has_long_magic)(head))
}

/// Whether the file may be bare ids: its start has no known header, and is not text.
pub fn may_be_bare_ids(head: &[u8]) -> bool {
    !is_recognized(head) && foreign::recognize(head).is_none() && !foreign::is_text(head)
}

/// Whether the file has the header of any shard or tensor format.
pub fn is_recognized(head: &[u8]) -> bool {
    ShardFormat::with_header().any(|(_, format)| (format.recognizes)(head))
}

fn format_of(head: &[u8], read_as: &ReadAs) -> Option<&'static HeaderFormat> {
    let by_id = |wanted| ShardFormat::with_header().find_map(|(id, format)| (id == wanted).then_some(format));
    if let Some(id) = read_as.format.or(read_as.offset.map(|_| ShardFormat::Raw)) {
        return by_id(id);
    }
    let headerless = read_as.dtype.is_some() && foreign::recognize(head).is_none();
    let recognized = ShardFormat::with_header().map(|(_, format)| format).find(|format| (format.recognizes)(head));
    recognized.or(by_id(ShardFormat::Raw).filter(|_| headerless))
}

/// Parses a file whose first bytes are `head`. It reads any sidecars, the rest of the header, and the frame headers of
/// a compressed archive.
pub fn open(file: &FileReader, head: &[u8], read_as: &ReadAs) -> Result<Parsed> {
    if let Some(parsed) = sidecar::open(file, head, read_as)? {
        return Ok(parsed);
    }
    let needed = format_of(head, read_as).and_then(|format| (format.header_bytes)(head));
    let parsed = match needed.filter(|&bytes| bytes > head.len() as u64 && bytes <= MAX_HEADER_BYTES) {
        Some(bytes) => parse(&file.read_up_to(0..bytes)?, file.size(), read_as),
        None => parse(head, file.size(), read_as),
    };
    archive::with_frames(parsed, file, read_as)
}

pub fn parse(head: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    let start = &head[..head.len().min(HEAD_BYTES)];
    if let Some(format) = format_of(start, read_as) {
        return (format.parse)(head, file_bytes, read_as);
    }
    let (what, hint) = match foreign::recognize(start) {
        Some(foreign) => (foreign.what, foreign.hint),
        None if foreign::is_text(start) => ("text", foreign::tokenize_it()),
        None => (
            "a file without llm.c's magic number (20240520 or 20240801) or any other known header",
            text!(
                "If it never had a header, give its element type with {}. Otherwise write or fetch it again.",
                Opt::Dtype
            ),
        ),
    };
    Parsed::unreadable(Code::NOT_A_SHARD, format!("this is {what}, not a shard."), hint).values("a shard", what)
}
