//! A shard's masks, combined: which tokens are padding, and which are trained on.

use std::ops::Range;

use base::{failure::Result, model::Tokens, with_ids};
use formats::{Mask, MaskKind, tensor::LazyTensor};

use crate::{MAX_PLAUSIBLE_IDS, Shard};

/// With no attention mask, an untrained run of one id is padding from this length up, if it follows trained text or a
/// masked EOS. Further into a prompt it is more likely a number or indentation, unless it is long.
const MIN_PADDING_RUN: usize = 4;
const MIN_PADDING_RUN_IN_PROMPT: usize = 128;
/// PyTorch's ignored label, -100, in an unsigned 16-bit type.
const NARROW_IGNORED_LABEL: u32 = -100_i16 as u16 as u32;

/// Keeps its files open. Threads may share it.
pub struct MaskReader(Vec<(MaskKind, LazyTensor)>);

/// Runs of positions in the stream, in order.
#[derive(Debug, Default)]
pub struct Masked {
    /// Tokens that are left out of the loss.
    pub untrained: Vec<Range<u64>>,
    /// Tokens that are no part of any text. Wrong labels may still train on them.
    pub padding: Vec<Range<u64>>,
    pub labels: LabelCounts,
}

/// How many labels are not ignored, and how many of those are their own token's id, or the next one's.
#[derive(Debug, Default, Clone, Copy)]
pub struct LabelCounts {
    pub total: u64,
    pub own_id: u64,
    pub next_id: u64,
    /// How many are past any vocabulary.
    pub impossible: u64,
}

impl LabelCounts {
    pub fn add(&mut self, other: Self) {
        self.total += other.total;
        self.own_id += other.own_id;
        self.next_id += other.next_id;
        self.impossible += other.impossible;
    }
}

impl Shard {
    /// `None` if it has no mask.
    pub fn masks(&self) -> Result<Option<MaskReader>> {
        let open = |Mask { name, kind, source, layout, contents }: &Mask| {
            Ok((*kind, LazyTensor::open(&self.loader, source, *layout, contents, format!("{} ({name})", self.file))?))
        };
        let tensors: Vec<_> = self.contents.masks.iter().map(open).collect::<Result<_>>()?;
        Ok((!tensors.is_empty()).then_some(MaskReader(tensors)))
    }
}

fn runs_of(flags: &[bool], start: u64) -> Vec<Range<u64>> {
    let (mut runs, mut at) = (Vec::new(), start);
    for run in flags.chunk_by(bool::eq) {
        runs.extend(run[0].then(|| at..at + run.len() as u64));
        at += run.len() as u64;
    }
    runs
}

impl MaskReader {
    pub fn into_tensors(self) -> impl Iterator<Item = LazyTensor> {
        self.0.into_iter().map(|(_, tensor)| tensor)
    }

    /// `ids` are the shard's tokens from `offset`, and the shard starts at `shard_start` in the stream.
    pub fn read(&self, shard_start: u64, offset: u64, ids: Tokens) -> Result<Masked> {
        let (mut padding, mut untrained, mut labels) = (None, None, LabelCounts::default());
        for (kind, tensor) in &self.0 {
            let values = tensor.ids(offset..offset + ids.len() as u64, [0, 0])?;
            let flags = if *kind == MaskKind::Attention { &mut padding } else { &mut untrained };
            let flags = flags.get_or_insert_with(|| vec![false; ids.len()]).iter_mut();
            let values = values.tokens();
            if *kind != MaskKind::Labels {
                with_ids!(values, |values| flags.zip(values).for_each(|(flag, &value)| *flag |= value == 0));
                continue;
            }
            let is_narrow = matches!(values, Tokens::Narrow(_));
            for (index, (flag, label)) in flags.zip(values.iter()).enumerate() {
                let [is_own, is_next] = [index, index + 1].map(|index| ids.get(index) == Some(label));
                let is_ignored = (label as i32) < 0 || (is_narrow && label == NARROW_IGNORED_LABEL && !is_own);
                *flag |= is_ignored;
                if !is_ignored {
                    labels.add(LabelCounts {
                        total: 1,
                        own_id: is_own.into(),
                        next_id: (is_next && !is_own).into(),
                        impossible: (label >= MAX_PLAUSIBLE_IDS && !is_own).into(),
                    });
                }
            }
        }
        // Labels alone decide the loss. Without them, a trainer makes its labels from the attention mask.
        if let (Some(padding), false) = (&padding, self.0.iter().any(|(kind, _)| *kind == MaskKind::Labels)) {
            let flags = untrained.get_or_insert_with(|| vec![false; ids.len()]);
            flags.iter_mut().zip(padding).for_each(|(flag, is_padding)| *flag |= is_padding);
        }
        let start = shard_start + offset;
        let untrained = runs_of(&untrained.unwrap_or_default(), start);
        let padding = padding.map_or_else(|| runs_of_one_id(&untrained, ids, start), |flags| runs_of(&flags, start));
        Ok(Masked { untrained, padding, labels })
    }
}

fn runs_of_one_id(inside: &[Range<u64>], ids: Tokens, start: u64) -> Vec<Range<u64>> {
    let mut runs = Vec::new();
    for range in inside {
        let (mut at, ids) = (range.start, ids.slice((range.start - start) as usize..(range.end - start) as usize));
        with_ids!(ids, |ids| for run in ids.chunk_by(|a, b| a == b) {
            let least = if at <= range.start + 1 { MIN_PADDING_RUN } else { MIN_PADDING_RUN_IN_PROMPT };
            runs.extend((run.len() >= least).then(|| at..at + run.len() as u64));
            at += run.len() as u64;
        });
    }
    runs
}

/// The parts of sorted, disjoint `runs` that lie in `range`.
pub fn runs_within(runs: &[Range<u64>], range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let overlapping = runs[runs.partition_point(|run| run.end <= range.start)..].iter();
    overlapping
        .take_while(move |run| run.start < range.end)
        .map(move |run| run.start.max(range.start)..run.end.min(range.end))
}

/// How many positions of `range` are in `runs`.
pub fn tokens_within(runs: &[Range<u64>], range: Range<u64>) -> u64 {
    runs_within(runs, range).map(|run| run.end - run.start).sum()
}
