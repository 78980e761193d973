//! A model's alphabet and merges, and how a pre-token of any length is merged in bounded memory.

use base::{failure::Result, task::Task};

use super::{characters::Characters, regex_splitter::RegexSplitter, rule::Rule, token_map::TokenMap};
use crate::{
    Ids,
    merge::{Merger, Pairs},
};

/// Stands for a byte that has no token. With no unknown token, `tokenizers` leaves it out and merges across it.
pub const DROPPED: u32 = u32::MAX;

pub enum Splitting {
    /// By SIMD code for that rule.
    Known(Rule),
    /// By a file's own stages. A pattern may look any distance behind or ahead, so most need whole documents.
    ByRegex { splitter: RegexSplitter, has_cuts: bool },
}

/// The symbols that merging starts from, and how text is split before that.
pub enum Alphabet {
    Bytes { ids: Box<[u32; 256]>, splitting: Splitting },
    Characters(Box<Characters>),
}

pub struct Merges {
    pub alphabet: Alphabet,
    pub pairs: Pairs,
    /// With `ignore_merges`, a pre-token that is in the vocabulary is taken whole.
    pub whole: TokenMap,
}

impl Merges {
    #[inline]
    pub fn append_symbols(&self, pre_token: &str, symbols: &mut Vec<u32>) {
        match (self.whole.get(pre_token.as_bytes()), &self.alphabet) {
            (Some(id), _) => symbols.push(id),
            (_, Alphabet::Bytes { ids, .. }) => {
                symbols.extend(pre_token.bytes().map(|byte| ids[usize::from(byte)]).filter(|&id| id != DROPPED))
            }
            (_, Alphabet::Characters(characters)) => characters.append_symbols(pre_token, symbols),
        }
    }

    pub fn drops(&self, byte: u8) -> bool {
        matches!(&self.alphabet, Alphabet::Bytes { ids, .. } if ids[usize::from(byte)] == DROPPED)
    }

    pub fn merge_long(&self, text: &str, window: usize, merger: &mut Merger, ids: &mut Ids, task: &Task) -> Result<()> {
        let mut long = LongMerger { window, merger, ids, task };
        match &self.alphabet {
            // Read the bytes in place, so that memory does not grow with the pre-token.
            Alphabet::Bytes { ids, .. }
                if self.whole.get(text.as_bytes()).is_none() && !text.bytes().any(|byte| self.drops(byte)) =>
            {
                long.merge(text.as_bytes(), |byte| ids[usize::from(byte)])
            }
            _ => {
                let mut symbols = Vec::new();
                self.append_symbols(text, &mut symbols);
                long.merge(&symbols, |symbol| symbol)
            }
        }
    }
}

struct LongMerger<'a, 'm> {
    window: usize,
    merger: &'a mut Merger<'m>,
    ids: &'a mut Ids,
    task: &'a Task,
}

impl LongMerger<'_, '_> {
    /// The ids of a pre-token of any length, merged about `window` symbols at a time.
    ///
    /// A sequence of tokens is BPE's result for their symbols exactly when each adjacent pair is BPE's result for its
    /// own symbols, because the first merge across a boundary would also happen with those two alone. Pairs inside a
    /// window already satisfy this, which leaves one pair to check at each seam. If it fails, the window was too short.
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
            self.task.check_cancelled()?;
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
