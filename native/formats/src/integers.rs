//! Little-endian integers in headers and indexes.

use std::ops::Range;

use base::failure::Result;
use storage::FileReader;

pub trait ReadIntegers {
    /// Entries of an array that starts at byte `offset`, aligned or not. Those past the end are left out.
    fn numbers<const WIDTH: usize>(&self, offset: u64, entries: Range<u64>) -> Result<Vec<u64>>;

    /// One entry, or 0 if it is past the end of the file.
    fn number<const WIDTH: usize>(&self, offset: u64, entry: u64) -> Result<u64> {
        Ok(self.numbers::<WIDTH>(offset, entry..entry.saturating_add(1))?.first().copied().unwrap_or(0))
    }
}

impl ReadIntegers for FileReader {
    fn numbers<const WIDTH: usize>(&self, offset: u64, entries: Range<u64>) -> Result<Vec<u64>> {
        let byte = |entry: u64| offset.saturating_add(entry.saturating_mul(WIDTH as u64));
        let widen = |entry: &[u8; WIDTH]| {
            let mut wide = [0; 8];
            wide[..WIDTH].copy_from_slice(entry);
            u64::from_le_bytes(wide)
        };
        Ok(self.read_up_to(byte(entries.start)..byte(entries.end))?.as_chunks().0.iter().map(widen).collect())
    }
}

pub fn u64_at(head: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*head.get(offset..)?.first_chunk()?))
}

pub fn u32_words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
