//! Rules out most ids without decoding them. Every match of a text holds a certain run of bytes, and few tokens could
//! lie over the rarest byte of that run.

use std::sync::Arc;

use base::{cpu, model::Tokens, with_ids};
use tokenizer::Vocabulary;

use super::matching::bytes_of;

const MAX_RUN: usize = u32::BITS as usize;
/// Ids that are ruled out with one branch.
const GROUP: usize = 16;
/// The rarest byte is chosen from at most this many ids.
const MAX_SAMPLE: usize = 1 << 13;
/// It is chosen again after this many times the sample, since a set's text changes along the way.
const IDS_PER_SAMPLED: usize = 1024;
/// The table has an entry for every 16-bit id, so that those need no bounds check.
const MIN_ENTRIES: usize = 1 << 16;

#[derive(Clone)]
pub struct Anchor {
    /// By id, a bit for each byte of the run that the token could lie over. The last entry is for unknown ids.
    covered: Arc<[u32]>,
    length: usize,
    rarest: usize,
    ids_until_choice: usize,
}

/// The bytes of `run` that `token` lies over, in any position in which the two agree.
fn covered_by(token: &[u8], run: &[u8], ignore_case: bool) -> u32 {
    if token.is_empty() {
        return u32::MAX;
    }
    let agree = |(a, b): (&u8, &u8)| a == b || (ignore_case && a.eq_ignore_ascii_case(b));
    let inside = (0..run.len()).map(|start| (token, start));
    let from_before = (1..token.len()).map(|skipped| (&token[skipped..], 0));
    let fitting = inside.chain(from_before).filter(|&(token, start)| token.iter().zip(&run[start..]).all(agree));
    let bits = |(token, start): (&[u8], usize)| u32::MAX >> (MAX_RUN - token.len().min(run.len() - start)) << start;
    fitting.map(bits).fold(0, |all, bits| all | bits)
}

impl Anchor {
    /// `ignore_case` is of ASCII letters only.
    pub fn new(vocabulary: &Vocabulary, run: &[u8], ignore_case: bool) -> Option<Self> {
        let run = Some(&run[..run.len().min(MAX_RUN)]).filter(|run| !run.is_empty())?;
        let covered = (0..=vocabulary.size().max(MIN_ENTRIES as u32))
            .map(|id| covered_by(bytes_of(vocabulary, id), run, ignore_case));
        Some(Self { covered: covered.collect(), length: run.len(), rarest: 0, ids_until_choice: 0 })
    }

    /// Appends the indexes of some of a block's ids, among which is one of every match that lies in the block.
    pub fn find(&mut self, ids: Tokens, found: &mut Vec<usize>) {
        with_ids!(ids, |ids| self.find_in(ids, found));
    }

    fn find_in<Id: Copy + Into<u32>>(&mut self, ids: &[Id], found: &mut Vec<usize>) {
        let table = &self.covered[..];
        let (low, unknown) = (table.first_chunk::<MIN_ENTRIES>().expect("it has more"), table[table.len() - 1]);
        let covered = |&id: &Id| {
            let id = id.into() as usize;
            if size_of::<Id>() == 2 { low[id] } else { table.get(id).copied().unwrap_or(unknown) }
        };
        if self.ids_until_choice < ids.len() {
            let sample = &ids[..ids.len().min(MAX_SAMPLE)];
            let count = |&byte: &usize| sample.iter().filter(|id| covered(id) >> byte & 1 == 1).count();
            self.rarest = (0..self.length).min_by_key(count).unwrap_or(0);
            self.ids_until_choice = IDS_PER_SAMPLED * sample.len();
        }
        self.ids_until_choice = self.ids_until_choice.saturating_sub(ids.len());
        let (rarest, last) = (1_u32 << self.rarest, 1_u32 << (self.length - 1));
        let (earlier, later) = (rarest - 1, !(rarest - 1) & !rarest);
        // Where the run goes on past the token, its neighbour must fit too.
        let fits = |&index: &usize| {
            let (own, around) = (covered(&ids[index]), |index| ids.get(index).map_or(0, covered));
            own & rarest != 0
                && (own & 1 != 0 || around(index.wrapping_sub(1)) & earlier != 0)
                && (own & last != 0 || around(index + 1) & later != 0)
        };
        let (groups, rest) = ids.as_chunks::<GROUP>();
        for (group, start) in groups.iter().zip((0..).step_by(GROUP)) {
            cpu::prefetch_ahead(group);
            if group.iter().fold(0, |all, id| all | covered(id)) & rarest != 0 {
                found.extend((start..start + GROUP).filter(fits));
            }
        }
        found.extend((ids.len() - rest.len()..ids.len()).filter(fits));
    }
}
