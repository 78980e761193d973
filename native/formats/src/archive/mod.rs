//! Shardscope's own archive of a shard or a tensor. Users know the format as `stream`. Anything that a release has
//! written must stay readable.
//!
//! A compressed archive is a series of chunks, each a `u32` length and a zstd frame. Ours begin with a chunk that
//! decompresses to nothing: an empty frame, then a skippable frame that holds the [`ArchiveHeader`]. An uncompressed
//! archive is a `u32` length, the same header, and the elements.

pub(crate) mod frames;
pub(crate) mod meter;
mod preset;
mod writer;

pub use frames::{Frame, FrameIndex, Framing, MAX_FRAME_BYTES};
pub use meter::{ArchiveProgress, Reporter};
pub use preset::{ArchiveSettings, Preset};
pub use writer::ArchiveWriter;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use base::{
    failure::Result,
    model::{Code, Dtype},
    text::{Opt, text},
};
use storage::FileReader;

use crate::{
    Contents, Damage, Format, Layout, Parsed, ReadAs, ShardFormat,
    foreign::ZSTD,
    format::{HeaderFormat, Reader},
    json_header, raw,
};

pub const VERSION: u32 = 1;
const FIRST_KEY: &[u8] = br#"{"shardscopeStream":"#;
/// A frame with no content, and the magic number of a skippable frame.
const HEADER_FRAME_PREFIX: &[u8] = b"\x28\xB5\x2F\xFD\x20\x00\x01\x00\x00\x53\x2A\x4D\x18";
/// Elements that are not compressed start on a multiple of this, so that they can be read in place.
const ALIGNMENT: usize = 64;

pub const FORMAT: Format = Format {
    shard_extensions: &["stream"],
    holds_any_tensor: true,
    always_numbered: true,
    ..Format::new(Reader::Header(HEADER))
};

const HEADER: HeaderFormat = HeaderFormat {
    has_long_magic: has_magic,
    recognizes: has_magic,
    header_bytes: |head| json_start(head).and(json_header::header_bytes(head)),
    parse,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ArchiveHeader {
    /// The version. It is the first key, so it also serves as the signature.
    pub shardscope_stream: u32,
    pub dtype: Dtype,
    pub shape: Vec<u64>,
    pub big_endian: bool,
    pub column_major: bool,
    /// The decompressed size of every frame but the last.
    pub chunk_bytes: u64,
    pub origin: Option<OriginalFile>,
}

/// What is needed, besides the elements, to restore the file that an archive was made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OriginalFile {
    pub format: ShardFormat,
    pub extension: String,
    #[serde(with = "hex")]
    pub header: Vec<u8>,
}

mod hex {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bytes = (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok());
        bytes.collect::<Option<_>>().ok_or_else(|| D::Error::custom("not hexadecimal"))
    }
}

impl ArchiveHeader {
    pub fn to_bytes(&self, compressed: bool) -> Vec<u8> {
        let prefixed = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
        let mut json = serde_json::to_vec(self).expect("a header is plain data");
        if compressed {
            return prefixed(&[HEADER_FRAME_PREFIX, &prefixed(&json)].concat());
        }
        json.resize((4 + json.len()).next_multiple_of(ALIGNMENT) - 4, b' ');
        prefixed(&json)
    }
}

fn has_magic(head: &[u8]) -> bool {
    json_start(head).is_some() || head.get(4..8) == Some(ZSTD)
}

fn json_start(head: &[u8]) -> Option<usize> {
    [4, 8 + HEADER_FRAME_PREFIX.len()]
        .into_iter()
        .find(|&at| head.get(at..).is_some_and(|rest| rest.starts_with(FIRST_KEY)))
}

fn parse(head: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    let Some(start) = json_start(head) else { return parse_headerless(head, file_bytes, read_as) };
    let end = json_header::header_bytes(head);
    let Some(json) = end.and_then(|end| head.get(start..end as usize)) else {
        return Parsed::truncated_header(end, file_bytes);
    };
    let compressed = start > 4;
    if compressed && head[4..start] != [HEADER_FRAME_PREFIX, &(json.len() as u32).to_le_bytes()].concat() {
        return Parsed::bad_header("the frame at byte 0, which holds the header, is damaged.".into());
    }
    let version = serde_json::from_slice::<serde_json::Value>(json).ok().and_then(|it| it["shardscopeStream"].as_u64());
    if let Some(version) = version.filter(|&version| version > VERSION.into()) {
        let cause = format!("the archive has format version {version}, from a newer Shardscope.");
        return Parsed::unreadable(Code::BAD_HEADER, cause, "Update Shardscope.");
    }
    let ArchiveHeader { dtype, shape, big_endian, column_major, chunk_bytes, origin, .. } =
        match serde_json::from_slice(json) {
            Ok(header) => header,
            Err(error) => return Parsed::bad_header(format!("the archive's header is damaged ({error}).")),
        };
    let layout = Layout { big_endian, ..Layout::new(ShardFormat::Stream, dtype, (start + json.len()) as u64) };
    let declared = Contents::declared(shape, dtype.name(), "The file starts with Shardscope's archive header.");
    let contents = Contents { column_major, origin, ..declared };
    if !compressed {
        return Parsed::measured(layout, contents, file_bytes.saturating_sub(layout.data_offset));
    }
    let Some(bytes) = contents.promised_bytes(dtype).filter(|_| (1..=MAX_FRAME_BYTES).contains(&chunk_bytes)) else {
        return Parsed::bad_header("the header's shape or chunk size is out of range.".into());
    };
    let framing = Some(Framing::Fixed { chunk_bytes, bytes });
    Parsed { layout: Some(layout), contents: Contents { framing, ..contents }, damage: None }
}

fn parse_headerless(head: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    if head.get(4..).is_some_and(|rest| rest.starts_with(HEADER_FRAME_PREFIX)) {
        return match json_header::header_bytes(head).filter(|&end| end > file_bytes) {
            None => Parsed::bad_header("the archive's header is damaged.".into()),
            end => Parsed::truncated_header(end, file_bytes),
        };
    }
    let Some(dtype) = read_as.dtype else {
        let cause = "this is a stream of zstd frames that does not say what type its elements are.";
        return Parsed::unreadable(
            Code::NOT_A_SHARD,
            cause.into(),
            text!("Give the type with {}, such as uint16 or float32.", Opt::Dtype),
        );
    };
    let format_evidence = "The file starts with a 32-bit length and a zstd frame.".into();
    let contents = Contents { framing: Some(Framing::Headerless), format_evidence, ..Contents::default() };
    Parsed { layout: Some(Layout::new(ShardFormat::Stream, dtype, 0)), contents, damage: None }
}

/// Completes the layout of a compressed archive by finding its frames. Any other file passes unchanged.
pub(crate) fn with_frames(parsed: Parsed, file: &FileReader, read_as: &ReadAs) -> Result<Parsed> {
    let (Some(framing), Some(layout)) = (parsed.contents.framing, parsed.layout) else { return Ok(parsed) };
    let (index, damage) = FrameIndex::read(file, layout.data_offset, framing)?;
    // Offsets count decompressed bytes from here on.
    let (layout, available) = (Layout { data_offset: 0, ..layout }, index.bytes());
    let contents = Contents { frames: Some(Arc::new(index)), ..parsed.contents };
    let parsed = match contents.framing {
        Some(Framing::Headerless) => raw::with_user_shape(layout, contents, available, read_as),
        _ => Parsed::measured(layout, contents, available),
    };
    let token_offset = Some(available / layout.dtype.width() as u64);
    Ok(Parsed { damage: damage.map(|damage| Damage { token_offset, ..damage }).or(parsed.damage), ..parsed })
}
