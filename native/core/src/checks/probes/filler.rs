//! lit-gpt fills the rest of its last chunk with one id, and its loader trains on that like any text.

use super::prelude::*;
use crate::{dataset::Tokens, formats::ShardFormat, with_ids};

const SHORTEST_RUN: u64 = 32;

struct Filler;

pub fn start<'a>(context: &'a Context<'a>, _: &mut Report) -> Result<Option<Started<'a>>> {
    let is_packed = context.dataset.usual_layout().is_some_and(|layout| layout.format == ShardFormat::Litgpt);
    if is_packed { Filler.started() } else { Ok(None) }
}

/// The run of one id that a stretch ends in.
#[derive(Default)]
pub struct Tail {
    id: u32,
    offsets: std::ops::Range<u64>,
}

fn run_at_end(tokens: Tokens) -> usize {
    with_ids!(tokens, |ids| ids.iter().rev().take_while(|&id| Some(id) == ids.last()).count())
}

impl Probe for Filler {
    type Look = Tail;
    type State = Tail;

    fn look(&self, Seen { segment, .. }: &Seen) -> Tail {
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

    fn shard(&self, tail: &mut Tail, subject: &Subject, report: &mut Report) {
        let Tail { id, offsets } = std::mem::take(tail);
        let length = offsets.end - offsets.start;
        if length >= SHORTEST_RUN {
            report.withdraw(Code::ConstantRun, subject.index);
            let message = format!("its last {} are filler: id {id} again and again.", counted(length, "token"));
            let finding = subject.finding(Code::ConstantRun, message).at(offsets.start, length);
            let finding = finding.values(format!("under {SHORTEST_RUN}"), exact(length));
            report.add(finding.with_hint("The loader trains on filler like any text. Leave this last chunk out."));
        }
    }
}
