//! Whether all parts of a set mark their documents alike. A part is a series of shards in one folder.

use base::failure::Result;

use crate::{Dataset, Shard, interpretation::PREFIX_TOKENS};

/// With no tokenizer, a separator is told by being one of the first few ids, and by recurring.
const FIRST_IDS: u32 = 4;
const MIN_OCCURRENCES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
struct Marking {
    separator: u32,
    trails: bool,
}

impl Dataset {
    /// A sentence that names two parts with different separators, or with one on different sides.
    pub fn parts_marked_differently(&self) -> Result<Option<String>> {
        let is_packed = self.shards.iter().any(|shard| shard.sample_length().is_some());
        let Some(separator) = self.separator().filter(|_| !is_packed) else { return Ok(None) };
        let is_same_part =
            |a: &Shard, b: &Shard| (a.path.parent(), &a.name.series) == (b.path.parent(), &b.name.series);
        let mut usual = None;
        for part in self.shards.chunk_by(is_same_part) {
            let Some(marking) = self.marking_of(part, separator)? else { continue };
            let (first, expected) = *usual.get_or_insert((&part[0], marking));
            if marking != expected {
                let describe = |Marking { separator: id, trails }| {
                    let name = self.tokenizer().and_then(|it| it.vocabulary.label(id)).unwrap_or(format!("id {id}"));
                    format!("{name} {} each document", if trails { "after" } else { "before" })
                };
                return Ok(Some(format!(
                    "{} has {}, and {} has {}.",
                    first.file,
                    describe(expected),
                    part[0].file,
                    describe(marking)
                )));
            }
        }
        Ok(None)
    }

    /// From the part's first and last ids. `None` unless they show it: a part may start and end inside a document.
    fn marking_of(&self, part: &[Shard], separator: u32) -> Result<Option<Marking>> {
        let (start, end) = (part[0].start, part[part.len() - 1].end());
        let (prefix, last) =
            (self.sample(start..end.min(start + PREFIX_TOKENS))?, self.sample(end.saturating_sub(1).max(start)..end)?);
        let (Some(&first), Some(&last)) = (prefix.first(), last.first()) else { return Ok(None) };
        let is_other = |id: u32| match self.tokenizer() {
            Some(_) => self.interpretation.special.can_separate(id) && !prefix.contains(&separator),
            None => id < FIRST_IDS && prefix.iter().filter(|&&other| other == id).count() >= MIN_OCCURRENCES,
        };
        let ends = [(first, false), (last, true)].map(|(separator, trails)| Marking { separator, trails });
        let own = ends.into_iter().find(|it| it.separator == separator);
        Ok(own.or_else(|| ends.into_iter().find(|it| is_other(it.separator))).filter(|_| first != last))
    }
}
