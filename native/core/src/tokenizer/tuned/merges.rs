//! Byte-level merges, and how a pre-token of any length is merged in bounded memory.

use rustc_hash::FxHashMap;

use crate::{
    failure::Result,
    task::Task,
    tokenizer::{
        Ids,
        merge::{Merger, NO_MERGE, Rules},
    },
};

pub struct Merges {
    pub byte_ids: [u32; 256],
    pub ranks: FxHashMap<(u32, u32), u32>,
    /// By rank, the id that the pair becomes.
    pub merged: Vec<u32>,
    /// With `ignore_merges`, a pre-token that is in the vocabulary is taken whole.
    pub whole: FxHashMap<Box<[u8]>, u32>,
}

impl Rules for Merges {
    #[inline]
    fn rank(&self, left: u32, right: u32) -> u32 {
        self.ranks.get(&(left, right)).copied().unwrap_or(NO_MERGE)
    }

    #[inline]
    fn merged(&self, _: u32, _: u32, rank: u32) -> u32 {
        self.merged[rank as usize]
    }
}

impl Merges {
    #[inline]
    fn symbols(&self, bytes: &[u8]) -> impl Iterator<Item = u32> {
        bytes.iter().map(|&byte| self.byte_ids[usize::from(byte)])
    }
}

impl Merger<'_, Merges> {
    pub fn merge(&mut self, pre_token: &[u8]) -> &[u32] {
        let merges = self.rules;
        match merges.whole.get(pre_token) {
            Some(id) => std::slice::from_ref(id),
            None => self.merge_symbols(merges.symbols(pre_token)),
        }
    }

    /// The same ids as [`Self::merge`], about `window` bytes at a time.
    ///
    /// A row of tokens is what BPE gives for their bytes exactly when each two neighbours are what it gives for
    /// theirs: the first merge across a boundary would also happen with those two alone. Neighbours from one window
    /// are so already, which leaves one pair to check at each seam. If one fails, the window was too short.
    pub fn merge_long(&mut self, pre_token: &[u8], mut window: usize, ids: &mut Ids, task: &Task) -> Result<()> {
        if let Some(&id) = self.rules.whole.get(pre_token) {
            ids.push(id);
            return Ok(());
        }
        let before = ids.as_bytes().len();
        while !self.merge_in_windows(pre_token, window, ids, task)? {
            ids.truncate_bytes(before);
            window *= 4;
        }
        Ok(())
    }

    fn merge_in_windows(&mut self, text: &[u8], window: usize, ids: &mut Ids, task: &Task) -> Result<bool> {
        let (merges, mut start, mut last_start) = (self.rules, 0, 0);
        let (mut merged, mut tokens): (&[u8], _) = (&[], Vec::new());
        while start < text.len() {
            task.proceed()?;
            let bytes = &text[start..text.len().min(start + window)];
            // In a run of one character every window is the same.
            if bytes != merged {
                (merged, tokens) = (bytes, self.merge_with_ends(merges.symbols(bytes)));
            }
            if start > 0 {
                let seam = self.merge_with_ends(merges.symbols(&text[last_start..start + tokens[0].1]));
                if !matches!(seam[..], [(_, end), _] if last_start + end == start) {
                    return Ok(false);
                }
            }
            // The last tokens are the likeliest to change with what follows, so the next window takes them again.
            let settled = if start + bytes.len() == text.len() { bytes.len() } else { window - window / 4 };
            let window_start = start;
            for &(id, end) in &tokens[..tokens.partition_point(|&(_, end)| end <= settled).max(1)] {
                ids.push(id);
                (last_start, start) = (start, window_start + end);
            }
        }
        Ok(true)
    }
}
