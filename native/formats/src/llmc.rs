//! llm.c's training shards: 256 little-endian `i32` (magic, version, token count, zeros), then the ids.

use base::{
    model::{Code, Dtype, Severity},
    wording::counted,
};

use crate::{
    Contents, Damage, Format, Layout, Parsed, ShardFormat, foreign,
    format::{HeaderFormat, Reader},
    layout::FETCH_AGAIN,
};

pub const HEADER_BYTES: usize = 1024;
pub const MAX_TOKENS: u64 = i32::MAX as u64;

pub const FORMAT: Format =
    Format { shard_extensions: &["bin"], always_numbered: true, ..Format::new(Reader::Header(HEADER)) };

const HEADER: HeaderFormat = HeaderFormat {
    has_long_magic: has_magic,
    recognizes: |head| has_magic(head) || (looks_like_header(head) && foreign::trainer_file(head).is_none()),
    header_bytes: |_| None,
    parse: |head, file_bytes, _| parse(head, file_bytes),
};

fn magic_and_version(dtype: Dtype) -> (i32, i32) {
    if dtype == Dtype::Uint16 { (20240520, 1) } else { (20240801, 7) }
}

pub fn header(dtype: Dtype, tokens: i32) -> [u8; HEADER_BYTES] {
    let (magic, version) = magic_and_version(dtype);
    let mut header = [0; HEADER_BYTES];
    header[..12].copy_from_slice([magic, version, tokens].map(i32::to_le_bytes).as_flattened());
    header
}

pub(crate) fn word(head: &[u8], index: usize) -> Option<i32> {
    Some(i32::from_le_bytes(*head.get(4 * index..)?.first_chunk()?))
}

fn dtype_of(head: &[u8]) -> Option<Dtype> {
    [Dtype::Uint16, Dtype::Uint32].into_iter().find(|&dtype| word(head, 0) == Some(magic_and_version(dtype).0))
}

fn has_magic(head: &[u8]) -> bool {
    dtype_of(head).is_some()
}

/// Whether this looks like an llm.c header, even if its magic is damaged: a known version, a count and then zeros.
fn looks_like_header(head: &[u8]) -> bool {
    matches!(word(head, 1), Some(1 | 7)) && is_padded(head, 12)
}

/// Whether zeros fill a header from this byte on.
pub fn is_padded(head: &[u8], from: usize) -> bool {
    head.get(from..HEADER_BYTES).is_some_and(|rest| rest.iter().all(|&byte| byte == 0))
}

/// Warns of a non-zero byte in the header from `from` on. Loaders ignore those bytes, but writers leave them zero.
pub(crate) fn check_reserved_bytes(parsed: Parsed, head: &[u8], from: usize) -> Parsed {
    let filled = head.iter().enumerate().take(HEADER_BYTES).skip(from).find(|&(_, &byte)| byte != 0);
    let damage = filled.map(|(offset, byte)| {
        let cause = format!("byte {offset} of the header is {byte}, where writers leave zeros.");
        let hint = "Loaders ignore it. If no tool of yours put it there, the tokens may be damaged too.";
        Damage { severity: Some(Severity::Warning), ..Damage::new(Code::BAD_HEADER, cause, hint).values(0, byte) }
    });
    Parsed { damage: parsed.damage.or(damage), ..parsed }
}

fn parse(head: &[u8], file_bytes: u64) -> Parsed {
    let (Some(magic), Some(version), Some(promised), Some(payload)) =
        (word(head, 0), word(head, 1), word(head, 2), file_bytes.checked_sub(HEADER_BYTES as u64))
    else {
        let cause = format!("the file ends after {}, inside its 1,024-byte header.", counted(file_bytes, "byte"));
        return Parsed::unreadable(Code::TRUNCATED, cause, FETCH_AGAIN)
            .values("at least 1,024 bytes", counted(file_bytes, "byte"));
    };
    let bad_header = Parsed::bad_header;
    let Some(dtype) = dtype_of(head) else {
        return bad_header(format!("the magic number is {magic}, where llm.c has 20240520 or 20240801."))
            .values("20240520 or 20240801", magic);
    };
    let expected_version = magic_and_version(dtype).1;
    if version != expected_version {
        return bad_header(format!("the version is {version}, where magic {magic} goes with {expected_version}."))
            .values(expected_version, version);
    }
    let Some(promised) = u64::try_from(promised).ok().filter(|&count| count > 0) else {
        return bad_header(format!("the token count is {promised}, where a shard has at least one."))
            .values("at least 1", promised);
    };

    let contents = Contents {
        shape: vec![promised],
        format_evidence: format!("The header has llm.c's magic number {magic}."),
        dtype_evidence: format!("Header version {version} means {}-bit ids.", dtype.bits()).into(),
        ..Contents::default()
    };
    // NeMo Automodel puts the width in the fourth word.
    let reserved = if word(head, 3) == Some(dtype.width() as i32) { 16 } else { 12 };
    check_reserved_bytes(
        Parsed::measured(Layout::new(ShardFormat::Llmc, dtype, HEADER_BYTES as u64), contents, payload),
        head,
        reserved,
    )
}
