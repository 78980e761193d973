//! An index against the separators in the data. Each says where documents are, so they must agree.

use super::prelude::*;

/// Fewer documents than this do not show what the writer's habit is.
const FEWEST_JUDGED: u64 = 8;
/// Shuffled chunks are at least this long.
const SHORTEST_CHUNK: u64 = 16;

struct Index<'a> {
    context: &'a Context<'a>,
    separator: u32,
}

/// The documents that lack the separator at one of their two ends.
#[derive(Default, Clone, Copy)]
struct Misses {
    count: u64,
    /// The offset of the token that is not the separator.
    first: Option<u64>,
    /// The greatest common divisor of the bounds where it is missing.
    stride: u64,
}

#[derive(Default)]
pub struct Tally {
    documents: u64,
    leading: Misses,
    trailing: Misses,
}

fn divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { divisor(b, a % b) }
}

impl Misses {
    fn add(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            first: self.first.or(other.first),
            stride: divisor(self.stride, other.stride),
        };
    }

    /// datatrove enters the edges of shuffled chunks in its index, and no separator belongs there.
    fn are_chunk_edges(&self, tokens: u64) -> bool {
        let stride = divisor(self.stride, tokens);
        self.count > 1 && stride >= SHORTEST_CHUNK && self.count * 2 >= tokens / stride
    }
}

pub fn start<'a>(context: &'a Context<'a>, _: &mut Report) -> Result<Option<Started<'a>>> {
    // Rows that hold their own tokens cannot slip against them.
    let has_sidecars = context.dataset.shards.iter().any(|shard| !shard.contents.sidecars.is_empty());
    match context.dataset.separator().filter(|_| context.dataset.indexed && has_sidecars && !context.sampled) {
        Some(separator) => Index { context, separator }.started(),
        None => Ok(None),
    }
}

impl Probe for Index<'_> {
    type Look = Tally;
    type State = Tally;

    fn look(&self, Seen { segment, begun, .. }: &Seen) -> Tally {
        let mut tally = Tally::default();
        let miss = |offset: u64, bound: u64| match segment.near(offset..offset + 1).get(0) {
            Some(id) if id == self.separator => Misses::default(),
            _ => Misses { count: 1, first: Some(offset), stride: bound },
        };
        for span in begun.iter().flat_map(|begun| &begun.spans) {
            tally.documents += 1;
            tally.leading.add(miss(span.start, span.start));
            // The end of the document before, which lies within reach as this one's own may not.
            if span.start > 0 {
                tally.trailing.add(miss(span.start - 1, span.start));
            }
        }
        if segment.ends_shard() {
            tally.trailing.add(miss(segment.range.end - 1, segment.range.end));
        }
        tally
    }

    fn merge(&self, tally: &mut Tally, look: Tally) {
        tally.documents += look.documents;
        tally.leading.add(look.leading);
        tally.trailing.add(look.trailing);
    }

    fn shard(&self, tally: &mut Tally, subject: &Subject, report: &mut Report) {
        let Tally { documents, leading, trailing } = std::mem::take(tally);
        let (misses, verb) = if leading.count < trailing.count { (leading, "start") } else { (trailing, "end") };
        let (separators, met) = (subject.counts.of(self.separator), documents.saturating_sub(misses.count));
        // With far fewer or far more separators than documents, and few at the bounds, they mean something else.
        let is_habit = met * 10 >= documents * 9 || separators.abs_diff(documents) * 10 <= documents;
        let Some(offset) = misses.first.filter(|_| is_habit && documents >= FEWEST_JUDGED) else { return };
        let is_damaged = [Code::IndexMismatch, Code::WrongWidth].iter().any(|&it| report.has_fault(it, subject.index));
        if is_damaged || misses.are_chunk_edges(subject.shard.tokens()) {
            return;
        }
        let (name, [missed, documents_text]) =
            (self.context.name_of(self.separator), [misses.count, documents].map(exact));
        let mut message =
            format!("{missed} of the index's {documents_text} documents do not {verb} with the separator {name}");
        message += &match separators.saturating_sub(met) {
            0 => ".".into(),
            stray => format!(", which is in {}.", counted(stray, "other place")),
        };
        report.add(subject.finding(Code::IndexMismatch, message).at(offset, 1).values(0, missed));
    }
}
