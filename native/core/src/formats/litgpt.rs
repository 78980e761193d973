//! The packed chunks of lit-gpt and TinyLlama: a magic, a version, a type code, a count, then that many tokens.

use super::{Contents, Format, Layout, Parsed, ShardFormat, megatron::dtype_of, sidecar::long};

const MAGIC: &[u8] = b"LITPKDS";
const HEADER_BYTES: u64 = 24;

pub(super) const FORMAT: Format = Format {
    id: ShardFormat::Litgpt,
    recognizes: |head| has_magic(head) || has_shape(head),
    header_bytes: |_| None,
    parse: |head, file_bytes, _| parse(head, file_bytes),
};

pub(super) fn has_magic(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// One of these headers, whatever its magic has become. No ids have this run of zeros at an odd offset.
fn has_shape(head: &[u8]) -> bool {
    let is_count = |count| (1..1 << 32).contains(&count);
    long(head, 7) == Some(1) && long(head, 16).is_some_and(is_count) && matches!(head[15], 4 | 8)
}

pub fn parse(head: &[u8], file_bytes: u64) -> Parsed {
    let (Some(version), Some(tokens)) = (long(head, 7), long(head, 16)) else {
        return Parsed::cut_header(Some(HEADER_BYTES), file_bytes);
    };
    if !has_magic(head) {
        return Parsed::bad_header("the file does not start with lit-gpt's magic string LITPKDS.".into());
    }
    if version != 1 {
        return Parsed::bad_header(format!("the version is {version}, where lit-gpt has 1.")).values(1, version);
    }
    let code = head[15];
    let Some(dtype) = dtype_of(code) else {
        return Parsed::bad_header(format!("the type code is {code}, which is no type of ids.")).values("8 or 4", code);
    };
    let contents = Contents {
        shape: vec![tokens],
        format_evidence: "The file starts with lit-gpt's magic string LITPKDS.".into(),
        dtype_evidence: format!("The header has type code {code}."),
        ..Contents::default()
    };
    let layout = Layout::new(ShardFormat::Litgpt, dtype, HEADER_BYTES);
    Parsed::measured(layout, contents, file_bytes.saturating_sub(HEADER_BYTES))
}
