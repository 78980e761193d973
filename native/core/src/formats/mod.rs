//! Shard and tensor formats. A parser takes bytes and returns a layout together with what is wrong with it.

pub mod automodel;
pub mod datatrove;
mod dtype;
pub mod foreign;
mod json_header;
mod layout;
pub mod litgpt;
pub mod llmc;
pub mod megatron;
mod npy;
pub mod olmo;
mod paired;
pub mod raw;
mod rows;
mod safetensors;
mod sidecar;
pub mod stream;
pub mod width;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use dtype::Dtype;
pub use layout::{Contents, Damage, Layout, Parsed};
pub use paired::{Companion, companion, without_index};
pub use rows::{Audit, DocumentEnds, DocumentIndex, OpenData, Rows, blocks, packed_length};
pub use sidecar::Sidecar;

use crate::{checks::Code, failure::Result, memory::Peek, stream::FrameIndex};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ShardFormat {
    Llmc,
    Stream,
    Npy,
    Safetensors,
    JsonHeader,
    Raw,
    Automodel,
    Litgpt,
    Megatron,
    Fairseq,
    Datatrove,
    Olmo,
    Mds,
    Parquet,
    Arrow,
}

/// What a person says about files that do not say it themselves.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ReadAs {
    /// In place of recognising it.
    pub format: Option<ShardFormat>,
    pub dtype: Option<Dtype>,
    /// Bytes before the data of a headerless file.
    pub offset: Option<u64>,
    pub shape: Option<Vec<u64>>,
    /// One of a safetensors file's tensors, or of a container's columns.
    pub tensor: Option<String>,
}

struct Format {
    id: ShardFormat,
    recognizes: fn(head: &[u8]) -> bool,
    /// How much of the file's start `parse` needs, going by its first [`HEAD_BYTES`].
    header_bytes: fn(head: &[u8]) -> Option<u64>,
    parse: fn(head: &[u8], file_bytes: u64, &ReadAs) -> Parsed,
}

/// In the order that they are tried: the surest signature first. Those with sidecars are in `paired`.
const FORMATS: &[Format] = &[
    llmc::FORMAT,
    automodel::FORMAT,
    litgpt::FORMAT,
    stream::FORMAT,
    npy::FORMAT,
    safetensors::FORMAT,
    json_header::FORMAT,
    raw::FORMAT,
];

/// How much of a file's start is enough to recognise it.
pub const HEAD_BYTES: usize = llmc::HEADER_BYTES;
/// safetensors' limit. A header that claims more is damaged, and is not read.
const MOST_HEADER_BYTES: u64 = 100_000_000;

/// Whether a file that starts this way is meant as a shard, damaged or not.
pub fn has_shard_magic(head: &[u8]) -> bool {
    llmc::has_magic(head) || automodel::has_magic(head) || litgpt::has_magic(head) || (stream::FORMAT.recognizes)(head)
}

/// Whether its header outranks any sidecar. The other signatures are short enough for bare ids to match by chance.
pub fn has_long_magic(head: &[u8]) -> bool {
    has_shard_magic(head) || (npy::FORMAT.recognizes)(head)
}

/// Whether nothing in a file's start says what it is or was, so that it may be bare ids.
pub fn is_anonymous(head: &[u8]) -> bool {
    // A start that was overwritten leaves most of the zeros of an llm.c header.
    !is_recognized(head) && foreign::recognize(head).is_none() && !foreign::is_text(head) && !llmc::is_padded(head, 64)
}

/// Whether it is in any format that can be read, a tensor's too.
pub fn is_recognized(head: &[u8]) -> bool {
    FORMATS.iter().any(|format| (format.recognizes)(head))
}

fn format_of(head: &[u8], read_as: &ReadAs) -> Option<&'static Format> {
    let by_id = |id| FORMATS.iter().find(|format| format.id == id);
    if let Some(id) = read_as.format.or(read_as.offset.map(|_| ShardFormat::Raw)) {
        return by_id(id);
    }
    let headerless = read_as.dtype.is_some() && foreign::recognize(head).is_none();
    FORMATS.iter().find(|format| (format.recognizes)(head)).or(by_id(ShardFormat::Raw).filter(|_| headerless))
}

/// Reads the rest of the header after `head`, and the starts of a compressed stream's frames.
pub fn open(file: &Peek, head: &[u8], read_as: &ReadAs) -> Result<Parsed> {
    if let Some(parsed) = paired::open(file, head, read_as)? {
        return Ok(parsed);
    }
    let needed = format_of(head, read_as).and_then(|format| (format.header_bytes)(head));
    let mut parsed = match needed.filter(|&bytes| bytes > head.len() as u64 && bytes <= MOST_HEADER_BYTES) {
        Some(bytes) => parse(&file.read(0..bytes)?, file.source.bytes, read_as),
        None => parse(head, file.source.bytes, read_as),
    };
    if let (Some(framing), Some(layout)) = (parsed.contents.framing, parsed.layout) {
        let (index, damage) =
            FrameIndex::read(|range| file.read(range), file.source.bytes, layout.data_offset, framing)?;
        parsed = stream::with_frames(parsed, index, damage, read_as);
    }
    Ok(parsed)
}

pub fn parse(head: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    let start = &head[..head.len().min(HEAD_BYTES)];
    if let Some(format) = format_of(start, read_as) {
        return (format.parse)(head, file_bytes, read_as);
    }
    let (what, hint) = match foreign::recognize(start) {
        Some(foreign) => (foreign.what, foreign.hint),
        None if foreign::is_text(start) => ("text", "To make shards of it, run `shardscope tokenize` on it."),
        None => (
            "a file without llm.c's magic number (20240520 or 20240801) or any other known header",
            "If it never had a header, give its --dtype. Otherwise write or fetch it again.",
        ),
    };
    Parsed::unreadable(Code::NotAShard, format!("this is {what}, not a shard."), hint).values("a shard", what)
}
