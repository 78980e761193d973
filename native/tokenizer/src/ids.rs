//! A growing run of ids, already in the little-endian form that a shard stores.

use base::model::Dtype;

pub struct Ids {
    /// Longer than `filled`, so that the hot loop can copy whole 16-byte entries and keep only a part.
    bytes: Vec<u8>,
    filled: usize,
    dtype: Dtype,
}

impl Ids {
    pub fn new(dtype: Dtype) -> Self {
        Self { bytes: Vec::new(), filled: 0, dtype }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.filled / self.dtype.width()
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.filled]
    }

    #[inline]
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// The memory that it has touched.
    pub fn capacity_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn clear(&mut self) {
        self.filled = 0;
    }

    pub fn truncate_bytes(&mut self, length: usize) {
        self.filled = self.filled.min(length);
    }

    #[inline]
    pub fn push(&mut self, id: u32) {
        assert!(self.dtype == Dtype::Uint32 || id <= u16::MAX.into(), "id {id} does not fit 16 bits");
        self.spare(4)[..4].copy_from_slice(&id.to_le_bytes());
        self.keep(self.dtype.width());
    }

    /// Returns at least `bytes` of spare room after the ids. Call [`Self::keep`] to commit what was written there.
    #[inline]
    pub(super) fn spare(&mut self, bytes: usize) -> &mut [u8] {
        if self.bytes.len() < self.filled + bytes {
            self.bytes.resize(self.filled + bytes + 4096, 0);
        }
        &mut self.bytes[self.filled..]
    }

    #[inline]
    pub(super) fn keep(&mut self, bytes: usize) {
        self.filled += bytes;
    }

    pub fn to_vec(&self) -> Vec<u32> {
        self.iter().collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        let id = |bytes: &[u8]| bytes.iter().rev().fold(0, |id, &byte| id << 8 | u32::from(byte));
        self.as_bytes().chunks_exact(self.dtype.width()).map(id)
    }
}
