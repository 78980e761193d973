//! NumPy's `.npy`: a magic, a version, a length, a Python dict literal, then the array.

use base::model::{Code, Dtype};

use crate::{
    Contents, Format, Layout, Parsed, ReadAs, ShardFormat,
    format::{HeaderFormat, Reader},
};

const MAGIC: &[u8] = b"\x93NUMPY";

pub const FORMAT: Format =
    Format { tensor_extensions: &["npy"], holds_any_tensor: true, ..Format::new(Reader::Header(HEADER)) };

const HEADER: HeaderFormat = HeaderFormat {
    has_long_magic: has_magic,
    recognizes: has_magic,
    header_bytes: |head| text_range(head).map(|(_, end)| end),
    parse,
};

/// The dict identifies the format even if the magic is damaged.
fn has_magic(head: &[u8]) -> bool {
    head.starts_with(MAGIC) || head.get(10..).is_some_and(|rest| rest.starts_with(b"{'descr':"))
}

fn text_range(head: &[u8]) -> Option<(usize, u64)> {
    let length = head.get(8..)?;
    Some(match head[6] {
        1 => (10, 10 + u64::from(u16::from_le_bytes(*length.first_chunk()?))),
        _ => (12, 12 + u64::from(u32::from_le_bytes(*length.first_chunk()?))),
    })
}

/// What follows a key of the dict.
fn after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("'{key}'")).or_else(|| text.split_once(&format!("\"{key}\"")))?;
    Some(rest.trim_start().strip_prefix(':')?.trim_start())
}

fn shape(text: &str) -> Option<Vec<u64>> {
    let (inside, _) = after(text, "shape")?.strip_prefix('(')?.split_once(')')?;
    // Python 2 wrote long integers with an L.
    inside.trim_end().split_terminator(',').map(|length| length.trim().trim_end_matches('L').parse().ok()).collect()
}

fn column_major(text: &str) -> Option<bool> {
    let value = after(text, "fortran_order")?;
    value.starts_with("True").then_some(true).or(value.starts_with("False").then_some(false))
}

/// `<u2` is little-endian, unsigned, two bytes.
fn element_type(descr: &str) -> Option<Dtype> {
    let (kind, width) = descr.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1)?;
    match (kind, width.parse::<u8>().ok()?) {
        ("b", 1) => Some(Dtype::Uint8),
        (kind, width) => Dtype::named(&format!("{kind}{}", 8 * u32::from(width))).filter(|_| "uif".contains(kind)),
    }
}

fn parse(head: &[u8], file_bytes: u64, _: &ReadAs) -> Parsed {
    if !head.starts_with(MAGIC) {
        return Parsed::bad_header("the file does not start with NumPy's magic string.".into());
    }
    if let Some(major) = head.get(6).filter(|major| !(1..=3).contains(*major)) {
        return Parsed::bad_header(format!("the version is {major}, where NumPy has 1, 2 and 3."));
    }
    let range = text_range(head);
    let Some((text, end)) = range.and_then(|(start, end)| Some((head.get(start..end as usize)?, end))) else {
        return Parsed::truncated_header(range.map(|(_, end)| end), file_bytes);
    };
    let text = String::from_utf8_lossy(text);
    let (Some(descr), Some(shape), Some(column_major)) = (after(&text, "descr"), shape(&text), column_major(&text))
    else {
        return Parsed::bad_header("the header lacks a valid descr, shape or fortran_order.".into());
    };
    let descr = descr.strip_prefix(['\'', '"']).and_then(|rest| rest.split(['\'', '"']).next());
    let Some((descr, dtype)) = descr.and_then(|descr| Some((descr, element_type(descr)?))) else {
        let cause = match descr {
            Some("|O" | "O" | "|O8" | "|O4") => {
                "this array holds pickled Python objects, which are never loaded.".into()
            }
            Some(descr) => format!("the elements are of type {descr:.20}, which is neither an integer nor a float."),
            None => "the elements are records, not numbers.".into(),
        };
        return Parsed::unreadable(Code::NOT_A_SHARD, cause, "Save it again as a plain array of integers or floats.");
    };
    let layout = Layout { big_endian: descr.starts_with('>'), ..Layout::new(ShardFormat::Npy, dtype, end) };
    let contents = Contents::declared(shape, descr, "The file starts with NumPy's magic string.");
    Parsed::measured(layout, Contents { column_major, ..contents }, file_bytes.saturating_sub(end))
}
