//! Byte strings with ids, as a double array: one step of a search reads one slot.

const NONE: u32 = u32::MAX;
/// A node with several children looks for room only this far back, which keeps building linear.
const LOOK_BACK: usize = 512;

#[derive(Clone, Copy)]
struct TrieSlot {
    parent: u32,
    /// The child for a byte is at `children + byte`.
    children: u32,
    id: u32,
}

const FREE: TrieSlot = TrieSlot { parent: NONE, children: 0, id: NONE };

pub struct Trie {
    slots: Vec<TrieSlot>,
    pub max_key_bytes: usize,
}

impl Trie {
    /// If keys are equal, the lowest id wins. The empty key never matches.
    pub fn new<'a>(entries: impl IntoIterator<Item = (&'a [u8], u32)>) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_unstable();
        entries.dedup_by_key(|entry| entry.0);
        let mut slots = vec![FREE; 512];
        let mut first_free = 256;
        let mut pending = vec![(0, 0, &entries[..])];
        while let Some((node, depth, mut below)) = pending.pop() {
            if let Some((&(_, id), longer)) = below.split_first().filter(|(first, _)| first.0.len() == depth) {
                (slots[node].id, below) = (id, longer);
            }
            let groups: Vec<_> = below.chunk_by(|a, b| a.0[depth] == b.0[depth]).collect();
            let labels: Vec<_> = groups.iter().map(|group| usize::from(group[0].0[depth])).collect();
            let Some(&lowest) = labels.first() else { continue };
            let is_free = |at: usize| slots.get(at).is_none_or(|slot| slot.parent == NONE);
            while !is_free(first_free) {
                first_free += 1;
            }
            let from = if labels.len() == 1 { first_free } else { first_free.max(slots.len() - LOOK_BACK) };
            let mut base = from - lowest;
            while !labels.iter().all(|label| is_free(base + label)) {
                base += 1;
            }
            slots.resize(slots.len().max(base + 256), FREE);
            slots[node].children = base as u32;
            for (label, group) in labels.into_iter().zip(groups) {
                slots[base + label].parent = node as u32;
                pending.push((base + label, depth + 1, group));
            }
        }
        Self { slots, max_key_bytes: entries.iter().map(|entry| entry.0.len()).max().unwrap_or(0) }
    }

    /// For each byte of `text` that some key goes on with: the length so far, and the id of the key that ends there.
    #[inline]
    fn steps(&self, text: &[u8]) -> impl Iterator<Item = (usize, u32)> {
        let (mut node, mut children) = (0, self.slots[0].children);
        let steps = text.iter().map_while(move |&byte| {
            let next = children + u32::from(byte);
            let slot = self.slots.get(next as usize).filter(|slot| slot.parent == node)?;
            (node, children) = (next, slot.children);
            Some(slot.id)
        });
        (1..).zip(steps)
    }

    /// The length and id of each key that `text` starts with, shortest first.
    #[inline]
    pub fn prefixes(&self, text: &[u8]) -> impl Iterator<Item = (usize, u32)> {
        self.steps(text).filter(|&(_, id)| id != NONE)
    }

    #[inline]
    pub fn longest(&self, text: &[u8]) -> Option<(usize, u32)> {
        self.walk(text).1
    }

    /// How many bytes of `text` some key starts with, and the longest key that it starts with.
    #[inline]
    pub fn walk(&self, text: &[u8]) -> (usize, Option<(usize, u32)>) {
        self.steps(text)
            .fold((0, None), |(_, found), (depth, id)| (depth, if id == NONE { found } else { Some((depth, id)) }))
    }
}
