//! The packed chunks of lit-gpt and TinyLlama: a magic, a version, a type code, a count, then that many tokens.

use base::wording::counted;

use crate::{
    Contents, Format, Layout, Parsed, ShardFormat,
    format::{HeaderFormat, Reader},
    integers::u64_at,
    megatron::dtype_of,
};

const MAGIC: &[u8] = b"LITPKDS";
const HEADER_BYTES: u64 = 24;

pub const FORMAT: Format = Format { pads_last_shard: true, ..Format::new(Reader::Header(HEADER)) };

const HEADER: HeaderFormat = HeaderFormat {
    has_long_magic: has_magic,
    recognizes: |head| has_magic(head) || looks_like_header(head),
    header_bytes: |_| None,
    parse: |head, file_bytes, _| parse(head, file_bytes),
};

fn has_magic(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// Whether this looks like a lit-gpt header, even if its magic is damaged. Ids never have this run of zeros at an odd
/// offset.
fn looks_like_header(head: &[u8]) -> bool {
    let is_count = |count| (1..1 << 32).contains(&count);
    u64_at(head, 7) == Some(1) && u64_at(head, 16).is_some_and(is_count) && matches!(head[15], 4 | 8)
}

fn parse(head: &[u8], file_bytes: u64) -> Parsed {
    let (Some(version), Some(tokens)) = (u64_at(head, 7), u64_at(head, 16)) else {
        return Parsed::truncated_header(Some(HEADER_BYTES), file_bytes);
    };
    if !has_magic(head) {
        return Parsed::bad_header("the file does not start with lit-gpt's magic string LITPKDS.".into());
    }
    if version != 1 {
        return Parsed::bad_header(format!("the version is {version}, where lit-gpt has 1.")).values(1, version);
    }
    let code = head[15];
    let Some(dtype) = dtype_of(code) else {
        return Parsed::bad_header(format!("the type code is {code}, which is not an integer type."))
            .values("8 or 4", code);
    };
    let contents = Contents {
        shape: vec![tokens],
        // lit-gpt reads one file's chunk size and assumes that all files match it.
        shared_setting: Some(format!("chunks of {}", counted(tokens, "token"))),
        format_evidence: "The file starts with lit-gpt's magic string LITPKDS.".into(),
        dtype_evidence: format!("The header has type code {code}.").into(),
        ..Contents::default()
    };
    let layout = Layout::new(ShardFormat::Litgpt, dtype, HEADER_BYTES);
    Parsed::measured(layout, contents, file_bytes.saturating_sub(HEADER_BYTES))
}
