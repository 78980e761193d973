//! An index of every run of [`GRAM`] ids in a text. The table is far larger than the processor's cache and nearly
//! every lookup misses, so a small Bloom filter answers first.

use std::{ops::Range, thread};

use memmap2::MmapMut;

use crate::memory::hints;

pub const GRAM: usize = 32;
/// A slot holds a gram's index plus one in these bits, and a part of its hash in the others.
pub const INDEX_BITS: u32 = 23;
/// Memory is fetched this many grams ahead of its use.
const BATCH: usize = 128;
const SLOTS_A_FILTER_WORD: usize = 32;
/// Each part's thread hashes every gram, so more would gain little.
const MOST_PARTS: usize = 8;
/// With fewer grams a part could fill up by chance, and one thread is quick enough.
const FEWEST_FOR_PARTS: usize = 1 << 16;

pub struct Grams {
    /// Bytes an id.
    width: usize,
    /// Both tables are in this many equal parts, so that threads can fill them side by side.
    parts: usize,
    slots: MmapMut,
    filter: MmapMut,
}

fn gram(text: &[u8], width: usize, index: usize) -> &[u8] {
    &text[index * width..][..GRAM * width]
}

/// Grams are compared whole afterwards, so this has only to spread them, and to be inlined.
#[inline(always)]
fn hash(gram: &[u8]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    gram.as_chunks::<16>().0.iter().fold(0, |sum: u64, &chunk| {
        let chunk = u128::from_le_bytes(chunk);
        sum.rotate_left(23) ^ fold(chunk as u64 ^ 0x243F_6A88_85A3_08D3, (chunk >> 64) as u64 ^ 0x9E37_79B9_7F4A_7C15)
    })
}

fn tag(hash: u64) -> u32 {
    (hash >> 32) as u32 >> INDEX_BITS << INDEX_BITS
}

fn filter_bits(hash: u64) -> u64 {
    [24, 30, 36].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63))
}

/// Tables have a power of two of entries.
fn place<T>(table: &[T], hash: u64) -> usize {
    hash as usize & (table.len() - 1)
}

fn part_of(hash: u64, parts: usize) -> usize {
    (hash >> 42) as usize & (parts - 1)
}

/// The gram's index in the text, or the empty slot where it would go.
fn search(text: &[u8], width: usize, slots: &[u32], wanted: &[u8], hash: u64) -> Result<usize, usize> {
    let mut slot = place(slots, hash);
    while slots[slot] != 0 {
        let index = (slots[slot] ^ tag(hash)) as usize;
        if index >> INDEX_BITS == 0 && gram(text, width, index - 1) == wanted {
            return Ok(index - 1);
        }
        slot = place(slots, slot as u64 + 1);
    }
    Err(slot)
}

fn fill<const WIDTH: usize>(text: &[u8], (part, parts): (usize, usize), slots: &mut [u32], filter: &mut [u64]) {
    let (count, mut own) = (text.len() / WIDTH - GRAM + 1, [(0, 0); BATCH]);
    for first in (0..count).step_by(BATCH) {
        let mut kept = 0;
        for index in first..count.min(first + BATCH) {
            own[kept] = (index, hash(gram(text, WIDTH, index)));
            kept += usize::from(part_of(own[kept].1, parts) == part);
        }
        own[..kept].iter().for_each(|&(_, hash)| hints::prefetch(&slots[place(slots, hash)]));
        for &(index, hash) in &own[..kept] {
            let wanted = gram(text, WIDTH, index);
            // Indentation and rules of dashes are shared with everything.
            let (head, tail) = wanted.split_at(wanted.len() / 2);
            if head != tail
                && let Err(slot) = search(text, WIDTH, slots, wanted, hash)
            {
                slots[slot] = tag(hash) | (index as u32 + 1);
                filter[place(filter, hash)] |= filter_bits(hash);
            }
        }
    }
}

impl Grams {
    /// `text` has at least [`GRAM`] ids. Of equal grams, the first is kept.
    pub fn index(text: &[u8], width: usize, threads: usize) -> Self {
        let count = text.len() / width - GRAM + 1;
        let slot_count = (2 * count).next_power_of_two().max(SLOTS_A_FILTER_WORD);
        let parts = if count < FEWEST_FOR_PARTS { 1 } else { 1 << threads.min(MOST_PARTS).ilog2() };
        let mut slots = hints::table_memory(slot_count * size_of::<u32>());
        let mut filter = hints::table_memory(slot_count / SLOTS_A_FILTER_WORD * size_of::<u64>());
        let slot_parts = bytemuck::cast_slice_mut(&mut slots).chunks_mut(slot_count / parts);
        let filter_parts = bytemuck::cast_slice_mut(&mut filter).chunks_mut(slot_count / SLOTS_A_FILTER_WORD / parts);
        thread::scope(|scope| {
            for (part, (slots, filter)) in slot_parts.zip(filter_parts).enumerate() {
                let fill = if width == 2 { fill::<2> } else { fill::<4> };
                scope.spawn(move || fill(text, (part, parts), slots, filter));
            }
        });
        Self { width, parts, slots, filter }
    }

    /// Looks up every [`GRAM`]th gram in a range of `other`. `visit` gets its index there, and its index in `text`.
    pub fn find(&self, text: &[u8], other: &[u8], range: Range<usize>, visit: impl FnMut(usize, usize)) {
        // A constant width lets the hash unroll.
        match self.width {
            2 => self.find_at_width::<2>(text, other, range, visit),
            _ => self.find_at_width::<4>(text, other, range, visit),
        }
    }

    fn find_at_width<const WIDTH: usize>(
        &self,
        text: &[u8],
        other: &[u8],
        range: Range<usize>,
        mut visit: impl FnMut(usize, usize),
    ) {
        let (slots, filter): (&[u32], &[u64]) = (bytemuck::cast_slice(&self.slots), bytemuck::cast_slice(&self.filter));
        let (part_slots, part_words) = (slots.len() / self.parts, filter.len() / self.parts);
        let slots_for = |hash| &slots[part_of(hash, self.parts) * part_slots..][..part_slots];
        let word_for = |hash| &filter[part_of(hash, self.parts) * part_words + (hash as usize & (part_words - 1))];
        let mut probes = [(0, 0); BATCH];
        for first in range.clone().step_by(BATCH * GRAM) {
            let count = (range.end - first).div_ceil(GRAM).min(BATCH);
            for (probe, index) in probes[..count].iter_mut().zip((first..).step_by(GRAM)) {
                *probe = (index, hash(gram(other, WIDTH, index)));
                hints::prefetch(word_for(probe.1));
            }
            let mut kept = 0;
            for number in 0..count {
                let (_, hash) = probes[number];
                probes[kept] = probes[number];
                kept += usize::from(!word_for(hash) & filter_bits(hash) == 0);
            }
            probes[..kept]
                .iter()
                .for_each(|&(_, hash)| hints::prefetch(&slots_for(hash)[place(slots_for(hash), hash)]));
            for &(index, hash) in &probes[..kept] {
                if let Ok(found) = search(text, WIDTH, slots_for(hash), gram(other, WIDTH, index), hash) {
                    visit(index, found);
                }
            }
        }
    }
}
