//! A `u32` length, a JSON object with `shape` and `dtype`, then the elements.

use serde::Deserialize;

use base::model::Dtype;

use crate::{
    Contents, Format, Layout, Parsed, ReadAs, ShardFormat,
    format::{HeaderFormat, Reader},
};

pub const FORMAT: Format = Format { holds_any_tensor: true, ..Format::new(Reader::Header(HEADER)) };

const HEADER: HeaderFormat = HeaderFormat {
    has_long_magic: |_| false,
    // A header is under 16 MiB, so the length's high byte is zero, which rules out text.
    recognizes: |head| head.get(3) == Some(&0) && opens_object(&head[4..]),
    header_bytes,
    parse,
};

#[derive(Deserialize)]
struct JsonHeaderFields {
    shape: Vec<u64>,
    dtype: String,
}

pub(crate) fn opens_object(bytes: &[u8]) -> bool {
    bytes.strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start().first(), Some(b'"') | None))
}

pub(crate) fn header_bytes(head: &[u8]) -> Option<u64> {
    Some(4 + u64::from(u32::from_le_bytes(*head.first_chunk()?)))
}

fn parse(head: &[u8], file_bytes: u64, _: &ReadAs) -> Parsed {
    let Some(json) = header_bytes(head).and_then(|end| head.get(4..end as usize)) else {
        return Parsed::truncated_header(header_bytes(head), file_bytes);
    };
    let JsonHeaderFields { shape, dtype: name } = match serde_json::from_slice(json) {
        Ok(header) => header,
        Err(error) => return Parsed::bad_header(format!("the header gives no shape and dtype ({error}).")),
    };
    let Some(dtype) = Dtype::named(&name) else {
        return Parsed::bad_header(format!("the dtype is \"{name:.20}\", which is not an integer or float type."));
    };
    let layout = Layout::new(ShardFormat::JsonHeader, dtype, 4 + json.len() as u64);
    let contents = Contents::declared(shape, &name, "The file starts with a 32-bit length and a JSON header.");
    Parsed::measured(layout, contents, file_bytes.saturating_sub(layout.data_offset))
}
