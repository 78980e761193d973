//! Ids by their spelling. A general hash map cannot be asked to fetch ahead, and waited on memory twice a lookup.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::{memory::hints, tokenizer::MOST_IDS};

/// The bits of a slot's first word that hold a part of the hash. The others hold the id.
const TAG: u32 = !(MOST_IDS - 1);
const LENGTH_BYTES: usize = size_of::<u16>();

#[derive(Clone, Copy, Default)]
struct Slot {
    tag_and_id: u32,
    /// Of the spelling, which follows its length, so only an empty slot has 0.
    start: u32,
}

#[derive(Default)]
pub struct Lexicon {
    spellings: Vec<u8>,
    /// A power of two, of which at most half are taken, or none.
    slots: Vec<Slot>,
}

impl Lexicon {
    /// `None` if a spelling comes twice, or it or its id is out of all proportion.
    pub fn of<'a>(tokens: impl Iterator<Item = (&'a [u8], u32)>) -> Option<Self> {
        let tokens: Vec<_> = tokens.collect();
        let size = if tokens.is_empty() { 0 } else { (2 * tokens.len()).next_power_of_two() };
        let mut lexicon = Self { spellings: Vec::new(), slots: vec![Slot::default(); size] };
        for batch in tokens.chunks(32) {
            batch.iter().for_each(|(spelling, _)| hints::prefetch(&lexicon.slots[lexicon.locate(spelling).0]));
            for &(spelling, id) in batch {
                let (vacant, tag) = lexicon.search(spelling).err().filter(|_| id < MOST_IDS)?;
                lexicon.spellings.extend(u16::try_from(spelling.len()).ok()?.to_ne_bytes());
                lexicon.slots[vacant] = Slot { tag_and_id: tag | id, start: lexicon.spellings.len() as u32 };
                lexicon.spellings.extend_from_slice(spelling);
            }
        }
        Some(lexicon)
    }

    /// The first slot to try, and the tag.
    #[inline]
    fn locate(&self, spelling: &[u8]) -> (usize, u32) {
        let hash = FxBuildHasher.hash_one(spelling);
        (hash as usize & (self.slots.len() - 1), (hash >> 32) as u32 & TAG)
    }

    /// The id, or the slot and the tag that it would have.
    #[inline]
    fn search(&self, spelling: &[u8]) -> Result<u32, (usize, u32)> {
        let (mut at, tag) = self.locate(spelling);
        while let Slot { tag_and_id, start: start @ 1.. } = self.slots[at] {
            if tag_and_id & TAG == tag {
                let (length, rest) = self.spellings[start as usize - LENGTH_BYTES..].split_at(LENGTH_BYTES);
                if rest[..usize::from(bytemuck::pod_read_unaligned::<u16>(length))] == *spelling {
                    return Ok(tag_and_id & !TAG);
                }
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        Err((at, tag))
    }

    #[inline]
    pub fn get(&self, spelling: &[u8]) -> Option<u32> {
        if self.slots.is_empty() { None } else { self.search(spelling).ok() }
    }

    /// Starts fetching what these lookups will read.
    #[inline]
    pub fn prefetch<'a>(&self, spellings: impl Iterator<Item = &'a [u8]> + Clone) {
        if self.slots.is_empty() {
            return;
        }
        spellings.clone().for_each(|spelling| hints::prefetch(&self.slots[self.locate(spelling).0]));
        for (at, tag) in spellings.map(|spelling| self.locate(spelling)) {
            let Slot { tag_and_id, start } = self.slots[at];
            let start = std::hint::select_unpredictable(tag_and_id & TAG == tag, start as usize, 0);
            self.spellings.get(start).into_iter().for_each(hints::prefetch);
        }
    }
}
