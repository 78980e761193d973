//! A model's alphabet and merges, and how a pre-token of any length is merged in bounded memory.

use super::{characters::Characters, lexicon::Lexicon, rule::Rule};
use crate::{
    failure::Result,
    task::Task,
    tokenizer::{
        Ids,
        merge::{Merger, Pairs},
    },
};

/// The symbols that merging starts from, and how text is split before that.
pub enum Alphabet {
    Bytes { ids: Box<[u32; 256]>, rule: Rule },
    Characters(Box<Characters>),
}

pub struct Merges {
    pub alphabet: Alphabet,
    pub pairs: Pairs,
    /// With `ignore_merges`, a pre-token that is in the vocabulary is taken whole.
    pub whole: Lexicon,
}

impl Merges {
    #[inline]
    pub fn spell(&self, pre_token: &str, symbols: &mut Vec<u32>) {
        match (self.whole.get(pre_token.as_bytes()), &self.alphabet) {
            (Some(id), _) => symbols.push(id),
            (_, Alphabet::Bytes { ids, .. }) => symbols.extend(pre_token.bytes().map(|byte| ids[usize::from(byte)])),
            (_, Alphabet::Characters(characters)) => characters.spell(pre_token, symbols),
        }
    }

    pub fn merge_long(&self, text: &str, window: usize, merger: &mut Merger, ids: &mut Ids, task: &Task) -> Result<()> {
        let mut long = Long { window, merger, ids, task };
        match &self.alphabet {
            // Bytes are read in place, however many they are.
            Alphabet::Bytes { ids, .. } if self.whole.get(text.as_bytes()).is_none() => {
                long.merge(text.as_bytes(), |byte| ids[usize::from(byte)])
            }
            _ => {
                let mut symbols = Vec::new();
                self.spell(text, &mut symbols);
                long.merge(&symbols, |symbol| symbol)
            }
        }
    }
}

struct Long<'a, 'm> {
    window: usize,
    merger: &'a mut Merger<'m>,
    ids: &'a mut Ids,
    task: &'a Task,
}

impl Long<'_, '_> {
    /// The ids of a pre-token of any length, merged about `window` symbols at a time.
    ///
    /// A row of tokens is what BPE gives for their symbols exactly when each two neighbours are what it gives for
    /// theirs: the first merge across a boundary would also happen with those two alone. Neighbours from one window
    /// are so already, which leaves one pair to check at each seam. If one fails, the window was too short.
    fn merge<T: Copy + Eq>(&mut self, text: &[T], symbol: impl Fn(T) -> u32) -> Result<()> {
        let before = self.ids.as_bytes().len();
        while !self.merge_in_windows(text, &symbol)? {
            self.ids.truncate_bytes(before);
            self.window *= 4;
        }
        Ok(())
    }

    fn merge_in_windows<T: Copy + Eq>(&mut self, text: &[T], symbol: impl Fn(T) -> u32) -> Result<bool> {
        let mut merge = |part: &[T]| self.merger.merge_with_ends(part.iter().map(|&unit| symbol(unit)).collect());
        let (window, mut start, mut last_start) = (self.window, 0, 0);
        let (mut merged, mut tokens): (&[T], _) = (&[], Vec::new());
        while start < text.len() {
            self.task.proceed()?;
            let part = &text[start..text.len().min(start + window)];
            // In a run of one character every window is the same.
            if part != merged {
                (merged, tokens) = (part, merge(part));
            }
            if start > 0 {
                let seam = merge(&text[last_start..start + tokens[0].1]);
                if !matches!(seam[..], [(_, end), _] if last_start + end == start) {
                    return Ok(false);
                }
            }
            // The last tokens are the likeliest to change with what follows, so the next window takes them again.
            let settled = if start + part.len() == text.len() { part.len() } else { window - window / 4 };
            let window_start = start;
            for &(id, end) in &tokens[..tokens.partition_point(|&(_, end)| end <= settled).max(1)] {
                self.ids.push(id);
                (last_start, start) = (start, window_start + end);
            }
        }
        Ok(true)
    }
}
