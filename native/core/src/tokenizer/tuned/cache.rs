//! One thread's bounded memory of pre-tokens and their ids. Keys are compared whole, never by hash alone.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;
use xxhash_rust::xxh3::xxh3_64;

use crate::memory::hints;

/// An entry holds this many bytes of its pre-token and of its ids, each followed by their length.
pub const INLINE: usize = 15;
/// 8 MiB of buckets.
const MOST_BUCKETS: u64 = 1 << 17;
/// The cache starts afresh when its store reaches this size.
const MOST_STORED_BYTES: usize = 24 << 20;
/// Longer pre-tokens seldom recur.
const LONGEST_REMEMBERED: usize = 512;
/// The key of every pre-token that is too long for one. No entry has it.
const TOO_LONG: u128 = u128::MAX;

/// In place of a length, for ids that are not in the entry.
const IN_STORE: u8 = 16;
const IN_BATCH: u8 = 17;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    key: u128,
    value: [u8; INLINE + 1],
}

/// One cache line, the newer entry first.
type Bucket = [Entry; 2];

/// Where the ids of a pre-token are, when its entry cannot hold them.
pub enum Elsewhere {
    Stored(Range<usize>),
    /// The number that [`Cache::expect`] was given. It may be that of another pre-token with the same key.
    InBatch(usize),
}

pub struct Cache {
    table: MmapMut,
    /// Pre-tokens and ids that do not fit an entry: indentation, rules of dashes, runs of CJK.
    pub store: Vec<u8>,
}

/// The table, borrowed once for many lookups.
#[derive(Clone, Copy)]
pub struct Lookup<'a>(&'a [Bucket]);

impl<'a> Lookup<'a> {
    #[inline(always)]
    pub fn prefetch(self, key: u128) -> usize {
        let slot = hash(key) & (self.0.len() - 1);
        hints::prefetch(&self.0[slot]);
        slot
    }

    /// The entry that holds the key, if either does.
    #[inline(always)]
    fn likelier(self, key: u128, slot: usize) -> &'a Entry {
        let bucket = &self.0[slot];
        &bucket[usize::from(bucket[0].key != key)]
    }

    /// The ids, padded, and their size.
    #[inline(always)]
    pub fn inline(self, key: u128, slot: usize) -> Option<(&'a [u8; INLINE + 1], usize)> {
        let Entry { key: found, value } = self.likelier(key, slot);
        (*found == key && value[INLINE] < IN_STORE).then_some((value, value[INLINE].into()))
    }
}

impl Cache {
    pub fn new(expected_bytes: u64) -> Self {
        let buckets = (expected_bytes / 128).clamp(64, MOST_BUCKETS).next_power_of_two() as usize;
        Self { table: hints::table_memory(buckets * size_of::<Bucket>()), store: Vec::new() }
    }

    pub fn lookup(&self) -> Lookup<'_> {
        Lookup(bytemuck::cast_slice(&self.table))
    }

    /// Between batches only, since it moves what [`Self::find`] pointed to.
    pub fn keep_within_bounds(&mut self) {
        if self.store.len() >= MOST_STORED_BYTES {
            self.table.fill(0);
            self.store.clear();
        }
    }

    /// For a pre-token that [`Lookup::inline`] did not have, by its [`any_key`].
    pub fn find(&self, key: u128, slot: usize, pre_token: &[u8]) -> Option<Elsewhere> {
        let entry = Some(self.lookup().likelier(key, slot)).filter(|entry| entry.key == key)?;
        let [start, ids, end, _] = bytemuck::cast::<_, [u32; 4]>(entry.value).map(|it| it as usize);
        match entry.value[INLINE] {
            IN_BATCH => Some(Elsewhere::InBatch(start)),
            IN_STORE if pre_token.len() <= INLINE || self.store[start..ids] == *pre_token => {
                Some(Elsewhere::Stored(ids..end))
            }
            _ => None,
        }
    }

    /// Notes that a pre-token is being merged, so that its repeats in the batch are not. [`Self::remember`] follows.
    pub fn expect(&mut self, key: u128, slot: usize, number: usize) {
        self.set(key, slot, pointer(IN_BATCH, [number, 0, 0]));
    }

    /// `ids` are the first `size` bytes, of more than [`INLINE`].
    pub fn remember(&mut self, key: u128, slot: usize, pre_token: &[u8], ids: &[u8], size: usize) {
        let is_short = pre_token.len() <= INLINE;
        if is_short && size <= INLINE {
            let mut value = *ids.first_chunk().expect("the ids are padded");
            value[INLINE] = size as u8;
            return self.set(key, slot, value);
        }
        let start = self.store.len();
        if pre_token.len() <= LONGEST_REMEMBERED {
            self.store.extend_from_slice(if is_short { &[] } else { pre_token });
            self.store.extend_from_slice(&ids[..size]);
        }
        // Without its bytes in the store, a long pre-token is never found.
        let end = self.store.len();
        self.set(key, slot, pointer(IN_STORE, [start, end.saturating_sub(size).max(start), end]));
    }

    fn set(&mut self, key: u128, slot: usize, value: [u8; INLINE + 1]) {
        let bucket = &mut bytemuck::cast_slice_mut::<_, Bucket>(&mut self.table)[slot];
        *bucket = [Entry { key, value }, bucket[usize::from(bucket[0].key == key)]];
    }
}

fn pointer(kind: u8, [a, b, c]: [usize; 3]) -> [u8; INLINE + 1] {
    let mut value: [u8; INLINE + 1] = bytemuck::cast([a as u32, b as u32, c as u32, 0]);
    value[INLINE] = kind;
    value
}

/// By length: the bits of a 16-byte load that belong to the pre-token, and those to set beside them.
static KEY_SHAPES: [(u128, u128); INLINE + 2] = {
    let (mut shapes, mut length) = ([(0, TOO_LONG); INLINE + 2], 0);
    while length <= INLINE {
        shapes[length] = ((1 << (8 * length)) - 1, (length as u128) << (8 * INLINE));
        length += 1;
    }
    shapes
};

/// The pre-token itself, if it is short.
#[inline(always)]
pub fn short_key(text: &[u8], place: Range<usize>) -> u128 {
    let rest = &text[place.start..];
    let loaded = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
    let (kept, set) = KEY_SHAPES[(place.end - place.start).min(INLINE + 1)];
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
