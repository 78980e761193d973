//! A hash table from a token's bytes to its id. A general hash map cannot prefetch, and costs two cache misses per
//! lookup.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use base::cpu;

use crate::MAX_IDS;

/// The bits of a slot's first word that hold a part of the hash. The others hold the id.
const TAG: u32 = !(MAX_IDS - 1);
const LENGTH_BYTES: usize = size_of::<u16>();

#[derive(Clone, Copy, Default)]
struct TokenSlot {
    tag_and_id: u32,
    /// The offset of the token's bytes. They follow a length prefix, so only an empty slot has 0.
    start: u32,
}

#[derive(Default)]
pub struct TokenMap {
    bytes: Vec<u8>,
    /// Empty, or a power of two in length and at most half full.
    slots: Vec<TokenSlot>,
}

impl TokenMap {
    /// `None` if a token occurs twice, is over 65,535 bytes long, or has an id of [`MAX_IDS`] or more.
    pub fn of<'a>(tokens: impl Iterator<Item = (&'a [u8], u32)>) -> Option<Self> {
        let tokens: Vec<_> = tokens.collect();
        let size = if tokens.is_empty() { 0 } else { (2 * tokens.len()).next_power_of_two() };
        let mut map = Self { bytes: Vec::new(), slots: vec![TokenSlot::default(); size] };
        for batch in tokens.chunks(32) {
            batch.iter().for_each(|(token, _)| cpu::prefetch(&map.slots[map.locate(token).0]));
            for &(token, id) in batch {
                let (vacant, tag) = map.search(token).err().filter(|_| id < MAX_IDS)?;
                map.bytes.extend(u16::try_from(token.len()).ok()?.to_ne_bytes());
                map.slots[vacant] = TokenSlot { tag_and_id: tag | id, start: map.bytes.len() as u32 };
                map.bytes.extend_from_slice(token);
            }
        }
        Some(map)
    }

    /// The first slot to try, and the tag.
    #[inline]
    fn locate(&self, token: &[u8]) -> (usize, u32) {
        let hash = FxBuildHasher.hash_one(token);
        (hash as usize & (self.slots.len() - 1), (hash >> 32) as u32 & TAG)
    }

    /// The id, or the slot and the tag that it would have.
    #[inline]
    fn search(&self, token: &[u8]) -> Result<u32, (usize, u32)> {
        let (mut at, tag) = self.locate(token);
        while let TokenSlot { tag_and_id, start: start @ 1.. } = self.slots[at] {
            if tag_and_id & TAG == tag {
                let (length, rest) = self.bytes[start as usize - LENGTH_BYTES..].split_at(LENGTH_BYTES);
                if rest[..usize::from(bytemuck::pod_read_unaligned::<u16>(length))] == *token {
                    return Ok(tag_and_id & !TAG);
                }
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        Err((at, tag))
    }

    #[inline]
    pub fn get(&self, token: &[u8]) -> Option<u32> {
        if self.slots.is_empty() { None } else { self.search(token).ok() }
    }

    /// Starts fetching what these lookups will read.
    #[inline]
    pub fn prefetch<'a>(&self, tokens: impl Iterator<Item = &'a [u8]> + Clone) {
        if self.slots.is_empty() {
            return;
        }
        tokens.clone().for_each(|token| cpu::prefetch(&self.slots[self.locate(token).0]));
        for (at, tag) in tokens.map(|token| self.locate(token)) {
            let TokenSlot { tag_and_id, start } = self.slots[at];
            let start = std::hint::select_unpredictable(tag_and_id & TAG == tag, start as usize, 0);
            self.bytes.get(start).into_iter().for_each(cpu::prefetch);
        }
    }
}
