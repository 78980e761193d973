//! NeMo Automodel's shards: llm.c's header with another magic, and the width in its fourth word.

use base::model::Dtype;

use crate::{
    Contents, Format, Layout, Parsed, ShardFormat, foreign,
    format::{HeaderFormat, Reader},
    llmc,
};

const MAGIC: i32 = 278_895_051;

pub const FORMAT: Format = Format::new(Reader::Header(HEADER));

const HEADER: HeaderFormat = HeaderFormat {
    has_long_magic: has_magic,
    recognizes: |head| has_magic(head) || looks_like_header(head),
    header_bytes: |_| None,
    parse: |head, file_bytes, _| parse(head, file_bytes),
};

fn has_magic(head: &[u8]) -> bool {
    llmc::word(head, 0) == Some(MAGIC)
}

/// Whether this looks like an Automodel header, even if its magic is damaged.
fn looks_like_header(head: &[u8]) -> bool {
    matches!([1, 3].map(|index| llmc::word(head, index)), [Some(1), Some(2 | 4)])
        && llmc::is_padded(head, 16)
        && foreign::trainer_file(head).is_none()
}

fn parse(head: &[u8], file_bytes: u64) -> Parsed {
    let header_bytes = llmc::HEADER_BYTES as u64;
    let ([Some(magic), Some(version), Some(tokens), Some(width)], Some(payload)) =
        ([0, 1, 2, 3].map(|index| llmc::word(head, index)), file_bytes.checked_sub(header_bytes))
    else {
        return Parsed::truncated_header(Some(header_bytes), file_bytes);
    };
    let wrong = |what: &str, expected: &str, actual: i32| {
        Parsed::bad_header(format!("the {what} is {actual}, where NeMo Automodel has {expected}."))
            .values(expected, actual)
    };
    let dtype = match (magic, version, tokens, width) {
        (MAGIC, 1, 1.., 2) => Dtype::Uint16,
        (MAGIC, 1, 1.., 4) => Dtype::Uint32,
        (MAGIC, 1, 1.., _) => return wrong("width", "2 or 4", width),
        (MAGIC, 1, ..) => return wrong("token count", "at least 1", tokens),
        (MAGIC, ..) => return wrong("version", "1", version),
        _ => return wrong("magic number", &MAGIC.to_string(), magic),
    };
    let contents = Contents {
        shape: vec![tokens as u64],
        format_evidence: format!("The header has NeMo Automodel's magic number {MAGIC}."),
        dtype_evidence: format!("The header says {width} bytes a token.").into(),
        ..Contents::default()
    };
    llmc::check_reserved_bytes(
        Parsed::measured(Layout::new(ShardFormat::Automodel, dtype, header_bytes), contents, payload),
        head,
        16,
    )
}
