//! Streams. This is a stored format: what a release has written stays readable for good.
//!
//! A compressed stream is a run of chunks, each a `u32` length and a zstd frame. Ours begin with a chunk that
//! decompresses to nothing: an empty frame, then a skippable frame that holds the [`Header`]. A stream that is not
//! compressed is a `u32` length, the same header, and the elements.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Contents, Damage, Dtype, Format, Layout, Parsed, ReadAs, ShardFormat, foreign::ZSTD, json_header, raw};
use crate::{
    checks::Code,
    stream::{FrameIndex, Framing, MOST_FRAME_BYTES},
};

pub const VERSION: u32 = 1;
const FIRST_KEY: &[u8] = br#"{"shardscopeStream":"#;
/// A frame with no content, and the magic number of a skippable frame.
const LEAD_IN: &[u8] = b"\x28\xB5\x2F\xFD\x20\x00\x01\x00\x00\x53\x2A\x4D\x18";
/// Elements that are not compressed start on a multiple of this, so that they can be read in place.
const ALIGNMENT: usize = 64;

pub(super) const FORMAT: Format = Format {
    id: ShardFormat::Stream,
    recognizes: |head| json_start(head).is_some() || head.get(4..8) == Some(ZSTD),
    header_bytes: |head| json_start(head).and(json_header::header_bytes(head)),
    parse,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    /// The version. It is the first key, and so a signature.
    pub shardscope_stream: u32,
    pub dtype: Dtype,
    pub shape: Vec<u64>,
    pub big_endian: bool,
    pub column_major: bool,
    /// What each frame but the last decompresses to.
    pub chunk_bytes: u64,
    pub origin: Option<Origin>,
}

/// What it takes, with the elements, to make a stream's source file again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Origin {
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

impl Origin {
    /// Whether only the files beside it made sense of it.
    pub fn needs_sidecars(&self) -> bool {
        matches!(self.format, ShardFormat::Megatron | ShardFormat::Fairseq | ShardFormat::Datatrove | ShardFormat::Olmo)
    }
}

impl Header {
    pub fn to_bytes(&self, compressed: bool) -> Vec<u8> {
        let prefixed = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
        let mut json = serde_json::to_vec(self).expect("a header is plain data");
        if compressed {
            return prefixed(&[LEAD_IN, &prefixed(&json)].concat());
        }
        json.resize((4 + json.len()).next_multiple_of(ALIGNMENT) - 4, b' ');
        prefixed(&json)
    }
}

fn json_start(head: &[u8]) -> Option<usize> {
    [4, 8 + LEAD_IN.len()].into_iter().find(|&at| head.get(at..).is_some_and(|rest| rest.starts_with(FIRST_KEY)))
}

fn parse(head: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    let Some(start) = json_start(head) else { return parse_bare(head, file_bytes, read_as) };
    let end = json_header::header_bytes(head);
    let Some(json) = end.and_then(|end| head.get(start..end as usize)) else {
        return Parsed::cut_header(end, file_bytes);
    };
    let compressed = start > 4;
    if compressed && head[4..start] != [LEAD_IN, &(json.len() as u32).to_le_bytes()].concat() {
        return Parsed::bad_header("the frame at byte 0, which holds the header, is damaged.".into());
    }
    let version = serde_json::from_slice::<serde_json::Value>(json).ok().and_then(|it| it["shardscopeStream"].as_u64());
    if let Some(version) = version.filter(|&version| version > VERSION.into()) {
        let cause = format!("the stream has format version {version}, from a newer Shardscope.");
        return Parsed::unreadable(Code::BadHeader, cause, "Update Shardscope.");
    }
    let Header { dtype, shape, big_endian, column_major, chunk_bytes, origin, .. } = match serde_json::from_slice(json)
    {
        Ok(header) => header,
        Err(error) => return Parsed::bad_header(format!("the stream's header is damaged ({error}).")),
    };
    let layout = Layout { big_endian, ..Layout::new(ShardFormat::Stream, dtype, (start + json.len()) as u64) };
    let declared = Contents::declared(shape, dtype.name(), "The file starts with Shardscope's stream header.");
    let contents = Contents { column_major, origin, ..declared };
    if !compressed {
        return Parsed::measured(layout, contents, file_bytes.saturating_sub(layout.data_offset));
    }
    let Some(bytes) = contents.promised_bytes(dtype).filter(|_| (1..=MOST_FRAME_BYTES).contains(&chunk_bytes)) else {
        return Parsed::bad_header("the shape or the chunk size is out of all proportion.".into());
    };
    let framing = Some(Framing::Even { chunk_bytes, bytes });
    Parsed { layout: Some(layout), contents: Contents { framing, ..contents }, damage: None }
}

fn parse_bare(head: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    if head.get(4..).is_some_and(|rest| rest.starts_with(LEAD_IN)) {
        return match json_header::header_bytes(head).filter(|&end| end > file_bytes) {
            None => Parsed::bad_header("the stream's header is damaged.".into()),
            end => Parsed::cut_header(end, file_bytes),
        };
    }
    let Some(dtype) = read_as.dtype else {
        let cause = "this is a stream of zstd frames that does not say what type its elements are.";
        return Parsed::unreadable(Code::NotAShard, cause.into(), "Give --dtype, such as uint16 or float32.");
    };
    let format_evidence = "The file starts with a 32-bit length and a zstd frame.".into();
    let contents = Contents { framing: Some(Framing::Bare), format_evidence, ..Contents::default() };
    Parsed { layout: Some(Layout::new(ShardFormat::Stream, dtype, 0)), contents, damage: None }
}

/// Completes a compressed stream's layout, once it is known what its frames hold.
pub(super) fn with_frames(parsed: Parsed, index: FrameIndex, damage: Option<Damage>, read_as: &ReadAs) -> Parsed {
    let Some(layout) = parsed.layout else { return parsed };
    // Offsets count decompressed bytes from here on.
    let (layout, available) = (Layout { data_offset: 0, ..layout }, index.bytes());
    let contents = Contents { frames: Some(Arc::new(index)), ..parsed.contents };
    let parsed = match contents.framing {
        Some(Framing::Bare) => raw::as_told(layout, contents, available, read_as),
        _ => Parsed::measured(layout, contents, available),
    };
    let token_offset = Some(available / layout.dtype.width() as u64);
    Parsed { damage: damage.map(|damage| Damage { token_offset, ..damage }).or(parsed.damage), ..parsed }
}
