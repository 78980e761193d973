//! One thread's bounded cache from pre-tokens to ids. Keys are compared whole, never by hash alone.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use base::cpu;

/// An entry holds this many bytes of its pre-token and of its ids, each followed by their length.
pub const INLINE: usize = 15;
/// 8 MiB of buckets.
const MAX_BUCKETS: u64 = 1 << 17;
/// The cache is cleared when its store reaches this size.
const MAX_STORED_BYTES: usize = 24 << 20;
/// Longer pre-tokens seldom recur.
const MAX_CACHED_BYTES: usize = 512;
/// The short key of any pre-token longer than [`INLINE`]. No entry has it.
const TOO_LONG: u128 = u128::MAX;

/// Tags in an entry's length byte, for ids that are stored outside the entry.
const IN_STORE: u8 = 16;
const IN_BATCH: u8 = 17;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PreTokenEntry {
    key: u128,
    value: [u8; INLINE + 1],
}

/// One cache line, the newer entry first.
type CacheBucket = [PreTokenEntry; 2];

/// Where the ids of a pre-token are, when its entry cannot hold them.
pub enum IdLocation {
    Stored(Range<usize>),
    /// The word number given to [`PreTokenCache::mark_pending`]. It may belong to another pre-token with the same key.
    InBatch(usize),
}

pub struct PreTokenCache {
    table: cpu::Table<CacheBucket>,
    /// Pre-tokens and ids that do not fit an entry: indentation, rules of dashes, runs of CJK.
    pub store: Vec<u8>,
}

/// The table, borrowed once for many lookups.
#[derive(Clone, Copy)]
pub struct CacheLookup<'a>(&'a [CacheBucket]);

impl<'a> CacheLookup<'a> {
    #[inline(always)]
    pub fn prefetch(self, key: u128) -> usize {
        let slot = hash(key) & (self.0.len() - 1);
        cpu::prefetch(&self.0[slot]);
        slot
    }

    /// The bucket's entry that holds the key, if either does. The caller must compare the key.
    #[inline(always)]
    fn candidate(self, key: u128, slot: usize) -> &'a PreTokenEntry {
        let bucket = &self.0[slot];
        &bucket[usize::from(bucket[0].key != key)]
    }

    /// The ids, padded, and their size.
    #[inline(always)]
    pub fn inline(self, key: u128, slot: usize) -> Option<(&'a [u8; INLINE + 1], usize)> {
        let PreTokenEntry { key: found, value } = self.candidate(key, slot);
        (*found == key && value[INLINE] < IN_STORE).then_some((value, value[INLINE].into()))
    }
}

impl PreTokenCache {
    pub fn new(expected_bytes: u64) -> Self {
        let buckets = (expected_bytes / 128).clamp(64, MAX_BUCKETS).next_power_of_two() as usize;
        Self { table: cpu::Table::zeroed(buckets), store: Vec::new() }
    }

    pub fn lookup(&self) -> CacheLookup<'_> {
        CacheLookup(&self.table)
    }

    /// Clears the cache if its store is full. Call it only between batches: it invalidates what [`Self::find`]
    /// returned.
    pub fn clear_if_full(&mut self) {
        if self.store.len() >= MAX_STORED_BYTES {
            bytemuck::fill_zeroes(&mut self.table);
            self.store.clear();
        }
    }

    /// Looks up a pre-token that [`CacheLookup::inline`] missed. `key` is its [`any_key`].
    pub fn find(&self, key: u128, slot: usize, pre_token: &[u8]) -> Option<IdLocation> {
        let entry = Some(self.lookup().candidate(key, slot)).filter(|entry| entry.key == key)?;
        let [start, ids, end, _] = bytemuck::cast::<_, [u32; 4]>(entry.value).map(|it| it as usize);
        match entry.value[INLINE] {
            IN_BATCH => Some(IdLocation::InBatch(start)),
            IN_STORE if pre_token.len() <= INLINE || self.store[start..ids] == *pre_token => {
                Some(IdLocation::Stored(ids..end))
            }
            _ => None,
        }
    }

    /// Marks a pre-token as being merged, so that its repeats in the batch are not merged again. [`Self::insert`]
    /// must follow.
    pub fn mark_pending(&mut self, key: u128, slot: usize, number: usize) {
        self.set(key, slot, pointer(IN_BATCH, [number, 0, 0]));
    }

    /// Stores the first `size` bytes of `ids`, which must be padded to more than [`INLINE`] bytes.
    pub fn insert(&mut self, key: u128, slot: usize, pre_token: &[u8], ids: &[u8], size: usize) {
        let is_short = pre_token.len() <= INLINE;
        if is_short && size <= INLINE {
            let mut value = *ids.first_chunk().expect("the ids are padded");
            value[INLINE] = size as u8;
            return self.set(key, slot, value);
        }
        let start = self.store.len();
        if pre_token.len() <= MAX_CACHED_BYTES {
            self.store.extend_from_slice(if is_short { &[] } else { pre_token });
            self.store.extend_from_slice(&ids[..size]);
        }
        // A pre-token over the length limit has no bytes in the store, so this entry never matches.
        let end = self.store.len();
        self.set(key, slot, pointer(IN_STORE, [start, end.saturating_sub(size).max(start), end]));
    }

    fn set(&mut self, key: u128, slot: usize, value: [u8; INLINE + 1]) {
        let bucket = &mut self.table[slot];
        *bucket = [PreTokenEntry { key, value }, bucket[usize::from(bucket[0].key == key)]];
    }
}

fn pointer(kind: u8, [a, b, c]: [usize; 3]) -> [u8; INLINE + 1] {
    let mut value: [u8; INLINE + 1] = bytemuck::cast([a as u32, b as u32, c as u32, 0]);
    value[INLINE] = kind;
    value
}

/// By length: the mask for the pre-token's bytes in a 16-byte load, and the length bits to set.
static KEY_MASKS: [(u128, u128); INLINE + 2] = {
    let (mut shapes, mut length) = ([(0, TOO_LONG); INLINE + 2], 0);
    while length <= INLINE {
        shapes[length] = ((1 << (8 * length)) - 1, (length as u128) << (8 * INLINE));
        length += 1;
    }
    shapes
};

/// A short pre-token's key: its bytes and its length. A longer one gets [`TOO_LONG`].
#[inline(always)]
pub fn short_key(text: &[u8], place: Range<usize>) -> u128 {
    let rest = &text[place.start..];
    let loaded = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
    let (kept, set) = KEY_MASKS[(place.end - place.start).min(INLINE + 1)];
    u128::from_le_bytes(loaded) & kept | set
}

/// The [`short_key`], or for a long pre-token its hash beside a length that no short one has.
pub fn any_key(short_key: u128, pre_token: &[u8]) -> u128 {
    if short_key == TOO_LONG { u128::from(xxh3_64(pre_token)) | 1 << 127 } else { short_key }
}

#[cold]
fn padded(tail: &[u8]) -> [u8; 16] {
    let mut bytes = [0; 16];
    bytes[..tail.len()].copy_from_slice(tail);
    bytes
}

#[inline(always)]
fn hash(key: u128) -> usize {
    let product =
        u128::from(key as u64 ^ 0x243F_6A88_85A3_08D3) * u128::from((key >> 64) as u64 ^ 0x9E37_79B9_7F4A_7C15);
    (product as u64 ^ (product >> 64) as u64) as usize
}
