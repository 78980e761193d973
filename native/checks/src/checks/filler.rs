//! Some writers fill the rest of their last shard with one id, and their loaders train on that like any text.

use base::{model::Tokens, with_ids};

use super::{prelude::*, runs::CONSTANT_RUN};

pub const CHECK: Check = Check { codes: &[], thresholds: &[], start };

const MIN_RUN_TOKENS: u64 = 32;

struct Filler;

fn start<'a>(context: &'a Context<'a>, _: &mut Report) -> Result<Option<Started<'a>>> {
    let is_padded = context.dataset.main_layout().is_some_and(|layout| layout.format.describe().pads_last_shard);
    if is_padded { Filler.started() } else { Ok(None) }
}

/// The run of one id at the end of a segment or a shard.
#[derive(Default)]
pub struct Tail {
    id: u32,
    offsets: std::ops::Range<u64>,
}

fn run_at_end(tokens: Tokens) -> usize {
    with_ids!(tokens, |ids| ids.iter().rev().take_while(|&id| Some(id) == ids.last()).count())
}

impl Probe for Filler {
    type SegmentResult = Tail;
    type State = Tail;

    fn scan_segment(&self, ScannedSegment { segment, .. }: &ScannedSegment) -> Tail {
        let (tokens, end) = (segment.tokens(), segment.range.end);
        Tail { id: tokens.get(tokens.len() - 1).unwrap_or(0), offsets: end - run_at_end(tokens) as u64..end }
    }

    fn merge(&self, tail: &mut Tail, next: Tail) {
        if (tail.id, tail.offsets.end) == (next.id, next.offsets.start) {
            tail.offsets.end = next.offsets.end;
        } else {
            *tail = next;
        }
    }

    fn shard(&self, tail: &mut Tail, scanned: &ScannedShard, report: &mut Report) {
        let Tail { id, offsets } = std::mem::take(tail);
        let length = offsets.end - offsets.start;
        if length >= MIN_RUN_TOKENS {
            report.withdraw(CONSTANT_RUN, scanned.index);
            let message = format!("its last {} are filler: id {id} again and again.", counted(length, "token"));
            let finding = scanned.finding(CONSTANT_RUN, message).at(offsets.start, length);
            let finding = finding.values(format!("under {MIN_RUN_TOKENS}"), exact(length));
            report.add(finding.with_hint("The loader trains on filler like any text. Leave this last chunk out."));
        }
    }
}
