//! One thread's bounded memory of pre-tokens and their ids. Keys are compared whole, never by hash alone.

use std::hash::BuildHasher;

use bitcannon::Span;
use bytemuck::{Pod, Zeroable};
use hashbrown::HashTable;
use memmap2::MmapMut;
use rustc_hash::FxBuildHasher;

use super::merges::Merges;
use crate::{
    formats::Dtype,
    memory::hints,
    tokenizer::{Ids, merge::Merger},
};

/// Keys and values hold this many bytes, then their length.
const INLINE: usize = 15;
/// 8 MiB of buckets.
const MOST_BUCKETS: u64 = 1 << 17;
/// Buckets are fetched this many pre-tokens ahead of their use.
const BATCH: usize = 64;
/// The overflow store is emptied when it reaches this size.
const MOST_OVERFLOW_BYTES: usize = 8 << 20;
/// Longer pre-tokens seldom recur.
const LONGEST_REMEMBERED: usize = 512;
/// The key of every pre-token that is too long for one. No entry has it.
const TOO_LONG: u128 = u128::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    key: u128,
    value: [u8; INLINE + 1],
}

/// One cache line, the more recently used entry first.
type Bucket = [Entry; 2];

pub struct Cache {
    table: MmapMut,
    overflow: Overflow,
    width: usize,
}

impl Cache {
    pub fn new(dtype: Dtype, expected_bytes: u64) -> Self {
        let buckets = (expected_bytes / 128).clamp(64, MOST_BUCKETS).next_power_of_two() as usize;
        let table = hints::table_memory(buckets * size_of::<Bucket>());
        Self { table, overflow: Overflow::default(), width: dtype.width() }
    }

    pub fn encode(&mut self, text: &[u8], spans: &[Span], merger: &mut Merger<Merges>, ids: &mut Ids) {
        let buckets: &mut [Bucket] = bytemuck::cast_slice_mut(&mut self.table);
        let mask = buckets.len() - 1;
        // A pre-token has no more ids than bytes.
        let room = ids.spare(spans.last().map_or(0, |span| span.end as usize) * self.width + INLINE + 1);
        let mut filled = 0;
        let mut probes = [(0, 0); BATCH];
        for batch in spans.chunks(BATCH) {
            for (probe, span) in probes.iter_mut().zip(batch) {
                let key = key_of(text, *span);
                *probe = (key, hash(key) & mask);
                hints::prefetch(&buckets[probe.1]);
            }
            for (&(key, slot), span) in probes.iter().zip(batch) {
                let bucket = &mut buckets[slot];
                if bucket[0].key == key {
                    filled += copy_value(&bucket[0], &mut room[filled..]);
                } else {
                    let pre_token = &text[span.range()];
                    filled += miss(bucket, &mut self.overflow, key, pre_token, &mut room[filled..], merger, self.width);
                }
            }
        }
        ids.keep(filled);
    }
}

#[inline(always)]
fn copy_value(entry: &Entry, room: &mut [u8]) -> usize {
    room[..=INLINE].copy_from_slice(&entry.value);
    entry.value[INLINE].into()
}

/// Writes the ids of a pre-token that is not first in its bucket, and returns their size.
#[inline(never)]
fn miss(
    bucket: &mut Bucket,
    overflow: &mut Overflow,
    key: u128,
    pre_token: &[u8],
    room: &mut [u8],
    merger: &mut Merger<Merges>,
    width: usize,
) -> usize {
    if bucket[1].key == key {
        bucket.swap(0, 1);
        return copy_value(&bucket[0], room);
    }
    let may_overflow = pre_token.len() * width > INLINE && pre_token.len() <= LONGEST_REMEMBERED;
    if let Some(value) = may_overflow.then(|| overflow.get(pre_token)).flatten() {
        room[..value.len()].copy_from_slice(value);
        return value.len();
    }
    let mut size = 0;
    for id in merger.merge(pre_token) {
        room[size..size + 4].copy_from_slice(&id.to_le_bytes());
        size += width;
    }
    if key != TOO_LONG && size <= INLINE {
        let mut value = *room.first_chunk().expect("the room has an entry to spare");
        value[INLINE] = size as u8;
        *bucket = [Entry { key, value }, bucket[0]];
    } else if may_overflow {
        overflow.insert(pre_token, &room[..size]);
    }
    size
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

#[inline(always)]
fn key_of(text: &[u8], span: Span) -> u128 {
    let rest = &text[span.start as usize..];
    let loaded = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
    let (kept, set) = KEY_SHAPES[((span.end - span.start) as usize).min(INLINE + 1)];
    u128::from_le_bytes(loaded) & kept | set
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

/// Pre-tokens whose bytes or ids do not fit an entry: indentation, rules of dashes, runs of CJK.
#[derive(Default)]
struct Overflow {
    places: HashTable<Place>,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Place {
    start: u32,
    key_length: u16,
    value_length: u16,
}

impl Place {
    fn key_and_value(self, bytes: &[u8]) -> (&[u8], &[u8]) {
        let (key, rest) = bytes[self.start as usize..].split_at(self.key_length.into());
        (key, &rest[..self.value_length.into()])
    }
}

impl Overflow {
    fn get(&self, key: &[u8]) -> Option<&[u8]> {
        let place = self.places.find(FxBuildHasher.hash_one(key), |place| place.key_and_value(&self.bytes).0 == key)?;
        Some(place.key_and_value(&self.bytes).1)
    }

    fn insert(&mut self, key: &[u8], value: &[u8]) {
        if self.bytes.len() >= MOST_OVERFLOW_BYTES {
            self.places.clear();
            self.bytes.clear();
        }
        let place =
            Place { start: self.bytes.len() as u32, key_length: key.len() as u16, value_length: value.len() as u16 };
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(value);
        let rehash = |place: &Place| FxBuildHasher.hash_one(place.key_and_value(&self.bytes).0);
        self.places.insert_unique(FxBuildHasher.hash_one(key), place, rehash);
    }
}
