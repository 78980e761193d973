//! Plain text, with a marker between documents. The text is taken as it stands, line ends included.

use memchr::memmem;

use super::{
    Input, Visit,
    feed::{self, Chunk},
};
use crate::failure::Result;

/// Searches from the start, since a marker such as `---` can overlap itself and only one reading is right.
pub fn cut(bytes: &[u8], least: usize, marker: &str) -> Option<usize> {
    memmem::find_iter(bytes, marker).map(|start| start + marker.len()).find(|&end| end >= least)
}

pub fn read(input: &Input, chunk: &Chunk, marker: &str, visit: Visit) -> Result<()> {
    let text = match simdutf8::compat::from_utf8(&chunk.bytes) {
        Ok(text) => text,
        Err(error) if chunk.cut_short && error.error_len().is_none() => {
            simdutf8::basic::from_utf8(&chunk.bytes[..error.valid_up_to()]).unwrap_or_default()
        }
        Err(error) => return Err(feed::not_utf8(input, chunk.offset + error.valid_up_to() as u64)),
    };
    let mut start = 0;
    for end in memmem::find_iter(&chunk.bytes, marker) {
        visit(&text[start..end])?;
        start = end + marker.len();
    }
    if chunk.last { visit(&text[start..]) } else { Ok(()) }
}
