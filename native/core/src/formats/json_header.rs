//! A `u32` length, a JSON object with `shape` and `dtype`, then the elements.

use serde::Deserialize;

use super::{Contents, Dtype, Format, Layout, Parsed, ReadAs, ShardFormat};

pub(super) const FORMAT: Format = Format {
    id: ShardFormat::JsonHeader,
    // Under 16 MiB, so the length has a zero byte and is no text.
    recognizes: |head| head.get(3) == Some(&0) && opens_object(&head[4..]),
    header_bytes,
    parse,
};

#[derive(Deserialize)]
struct Header {
    shape: Vec<u64>,
    dtype: String,
}

pub(super) fn opens_object(bytes: &[u8]) -> bool {
    bytes.strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start().first(), Some(b'"') | None))
}

pub(super) fn header_bytes(head: &[u8]) -> Option<u64> {
    Some(4 + u64::from(u32::from_le_bytes(*head.first_chunk()?)))
}

fn parse(head: &[u8], file_bytes: u64, _: &ReadAs) -> Parsed {
    let Some(json) = header_bytes(head).and_then(|end| head.get(4..end as usize)) else {
        return Parsed::cut_header(header_bytes(head), file_bytes);
    };
    let Header { shape, dtype: name } = match serde_json::from_slice(json) {
        Ok(header) => header,
        Err(error) => return Parsed::bad_header(format!("the header gives no shape and dtype ({error}).")),
    };
    let Some(dtype) = Dtype::named(&name) else {
        return Parsed::bad_header(format!("the dtype is \"{name:.20}\", which is no integer or float type."));
    };
    let layout = Layout::new(ShardFormat::JsonHeader, dtype, 4 + json.len() as u64);
    let contents = Contents::declared(shape, &name, "The file starts with a 32-bit length and a JSON header.");
    Parsed::measured(layout, contents, file_bytes.saturating_sub(layout.data_offset))
}
