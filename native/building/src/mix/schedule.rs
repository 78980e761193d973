//! The order of a mix's documents. It is a part of the output, so it can never change.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use cleaning::Documents;
use write::Permutation;

/// A source's documents, as long as they will be once they have the mix's marks.
pub struct Pool {
    pub documents: Documents,
    pub share: f64,
    pub own_marks: u64,
    pub new_marks: u64,
}

impl Pool {
    pub fn tokens(&self, document: u32) -> u64 {
        (self.documents.tokens(document).saturating_sub(self.own_marks) + self.new_marks).max(1)
    }

    pub fn train(&self) -> std::ops::Range<u32> {
        self.documents.first_train..self.documents.count()
    }
}

#[derive(Clone, Copy)]
pub struct Pick {
    pub source: usize,
    pub document: u32,
    pub is_repeat: bool,
}

/// How far a source has been read. Each epoch has an order of its own.
struct Cursor {
    order: Permutation,
    epoch: u64,
    place: u64,
    tokens: u64,
    next: u32,
    /// Where in the stream the middle of the next document belongs.
    due: f64,
}

/// The source whose next document is due first goes next, so no source is ever far from its share.
pub struct Schedule<'a> {
    pools: &'a [Pool],
    cursors: Vec<Cursor>,
    seed: u64,
    budget: Option<u64>,
    tokens: u64,
}

impl<'a> Schedule<'a> {
    /// Every pool must have a train document.
    pub fn new(pools: &'a [Pool], seed: u64, budget: Option<u64>) -> Self {
        let mut schedule = Self { pools, cursors: vec![], seed, budget, tokens: 0 };
        for source in 0..pools.len() {
            schedule.cursors.push(Cursor {
                order: schedule.order(source, 0),
                epoch: 0,
                place: 0,
                tokens: 0,
                next: 0,
                due: 0.0,
            });
            schedule.look_ahead(source);
        }
        schedule
    }

    fn order(&self, source: usize, epoch: u64) -> Permutation {
        let key = [(source as u64).to_le_bytes(), epoch.to_le_bytes()];
        Permutation::new(self.pools[source].train().len() as u64, xxh3_64_with_seed(key.as_flattened(), self.seed))
    }

    fn look_ahead(&mut self, source: usize) {
        if self.cursors[source].place == self.cursors[source].order.length {
            let epoch = self.cursors[source].epoch + 1;
            self.cursors[source] = Cursor { order: self.order(source, epoch), epoch, place: 0, ..self.cursors[source] };
        }
        let (pool, cursor) = (&self.pools[source], &mut self.cursors[source]);
        cursor.next = pool.train().start + cursor.order.at(cursor.place) as u32;
        cursor.due = (cursor.tokens as f64 + pool.tokens(cursor.next) as f64 / 2.0) / pool.share;
    }
}

impl Iterator for Schedule<'_> {
    type Item = Pick;

    /// It ends with the document that reaches the budget, or without one, before the first repeat.
    fn next(&mut self) -> Option<Pick> {
        let (source, cursor) = self.cursors.iter_mut().enumerate().min_by(|a, b| a.1.due.total_cmp(&b.1.due))?;
        let pick = Pick { source, document: cursor.next, is_repeat: cursor.epoch > 0 };
        if self.budget.map_or(pick.is_repeat, |budget| self.tokens >= budget) {
            return None;
        }
        let tokens = self.pools[source].tokens(pick.document);
        (cursor.place, cursor.tokens, self.tokens) = (cursor.place + 1, cursor.tokens + tokens, self.tokens + tokens);
        self.look_ahead(source);
        Some(pick)
    }
}
