//! Near copies. Documents that share a MinHash band are candidates, and their exact Jaccard similarity decides.
//! They are decided in order, each against earlier ones that are kept, so unlike documents are never chained together.

use std::sync::Mutex;

use base::{
    failure::Result,
    parallel,
    task::{Phase, Task},
};
use checks::shingles::{BANDS, Shingler, jaccard};
use dataset::Dataset;
use scan::{Coverage, plan};

use crate::{
    Flag,
    copies::{Group, Verdicts},
    documents::NUMBER_BITS,
    sorter::{Sorted, Sorter},
};

const BAND_MEMORY_BYTES: usize = 4 << 20;
const PAIR_MEMORY_BYTES: usize = 64 << 20;
const NUMBER_MASK: u64 = (1 << NUMBER_BITS) - 1;
/// In a crowded bucket a document is only paired with the first and the latest few, which keeps the work linear.
const FIRST_MEMBERS: usize = 2;
const LATEST_MEMBERS: usize = 3;
const BATCH_DOCUMENTS: usize = 64;

/// For each band, its keys with their documents.
pub struct Bands(Vec<Sorter<u64>>);

impl Bands {
    pub fn new() -> Self {
        Self((0..BANDS).map(|_| Sorter::new(BAND_MEMORY_BYTES)).collect())
    }

    pub fn extend(&mut self, documents: &[(u32, [u64; BANDS])]) -> Result<()> {
        self.0.iter_mut().enumerate().try_for_each(|(band, sorter)| {
            sorter.extend(documents.iter().map(|(number, keys)| keys[band] << NUMBER_BITS | u64::from(*number)))
        })
    }
}

/// Gives the ids of a document's text.
pub type ReadText<'a> = Box<dyn FnMut(u32) -> Result<Vec<u32>> + 'a>;

pub struct NearCopies<'a> {
    pub dataset: &'a Dataset,
    pub verdicts: &'a Verdicts,
    pub shingler: &'a Shingler,
    pub threshold: f64,
    pub leaks_only: bool,
    pub new_reader: &'a (dyn Fn() -> ReadText<'a> + Sync),
    pub task: &'a Task,
}

/// A document, its candidates, and the similarities that have been measured so far.
struct Case {
    document: u32,
    candidates: Vec<u32>,
    measured: Vec<(u32, f64)>,
}

impl NearCopies<'_> {
    pub fn flag(&self, bands: Bands) -> Result<()> {
        let pairs = Mutex::new(Sorter::new(PAIR_MEMORY_BYTES));
        let bytes = plan::planned_bytes(self.dataset, Coverage::Whole);
        self.task.start_new_pass(Phase::Matching, bytes);
        let pair_up = |band: Sorter<u64>| self.pair_up(band.into_sorted()?, &pairs);
        parallel::in_order(self.task, self.dataset.threads, bands.0.into_iter().map(Ok), || &pair_up, Ok)?;

        let mut pairs = pairs.into_inner().unwrap().into_sorted()?;
        let mut next = pairs.next()?;
        let mut next_batch = || {
            let mut cases = Vec::<Case>::new();
            while let Some((document, candidate)) = next.map(|pair| ((pair >> 32) as u32, pair as u32)) {
                let is_full = cases.len() == BATCH_DOCUMENTS;
                match cases.last_mut().filter(|case| case.document == document) {
                    Some(case) => case.candidates.push(candidate),
                    None if is_full => break,
                    None => cases.push(Case { document, candidates: vec![candidate], measured: vec![] }),
                }
                next = pairs.next()?;
            }
            Ok(Some(cases).filter(|cases| !cases.is_empty()))
        };
        // Workers measure what they expect to be asked. Only this thread decides, so their timing changes no result.
        let new_worker = || {
            let mut read = (self.new_reader)();
            move |mut cases: Vec<Case>| {
                cases.iter_mut().try_for_each(|case| self.decide(case, &mut read).map(drop)).map(|()| cases)
            }
        };
        let (mut read, mut reported) = ((self.new_reader)(), 0);
        let record = |cases: Vec<Case>| {
            let share = cases.last().map_or(0.0, |case| f64::from(case.document) / f64::from(self.verdicts.count()));
            let done = (share * bytes as f64) as u64;
            self.task.advance(done - std::mem::replace(&mut reported, done), 0, 0);
            cases.into_iter().try_for_each(|case| self.record(case, &mut read))
        };
        let batches = std::iter::from_fn(|| next_batch().transpose());
        parallel::in_order(self.task, self.dataset.threads, batches, new_worker, record)?;
        self.flag_exact_copies();
        Ok(())
    }

    fn pair_up(&self, mut band: Sorted<u64>, pairs: &Mutex<Sorter<u64>>) -> Result<()> {
        let (verdicts, mut key, mut found) = (self.verdicts, None, Vec::new());
        let mut members: [Vec<u32>; 3] = Default::default();
        while let Some(record) = band.next()? {
            self.task.check_cancelled()?;
            let document = (record & NUMBER_MASK) as u32;
            // Most buckets have one member, and need no look-up.
            let first = key.filter(|first: &u64| first >> NUMBER_BITS == record >> NUMBER_BITS);
            let Some(first) = first else {
                key = Some(record);
                members.iter_mut().for_each(Vec::clear);
                continue;
            };
            let is_second = members.iter().all(Vec::is_empty);
            for document in is_second.then_some((first & NUMBER_MASK) as u32).into_iter().chain([document]) {
                let (group, original) = (verdicts.group(document), verdicts.original(document));
                if original.is_none() && group != Group::Other {
                    let groups = if !self.leaks_only {
                        &members[..]
                    } else if group == Group::Train {
                        &members[1..2]
                    } else {
                        &[]
                    };
                    found
                        .extend(groups.iter().flatten().map(|&earlier| u64::from(document) << 32 | u64::from(earlier)));
                }
                // An exact copy adds nothing, unless it is the one that stands for its text in validation.
                if original.is_none_or(|(original, _)| group == Group::Val && verdicts.group(original) == Group::Other)
                {
                    let members = &mut members[group as usize];
                    if members.len() == FIRST_MEMBERS + LATEST_MEMBERS {
                        members.remove(FIRST_MEMBERS);
                    }
                    members.push(document);
                }
            }
            if found.len() > 1 << 16 {
                pairs.lock().unwrap().extend(found.drain(..))?;
            }
        }
        pairs.lock().unwrap().extend(found)
    }

    /// The first that it is similar enough to, of the kept documents that its candidates stand for. Leaks come first.
    fn decide(
        &self,
        Case { document, candidates, measured }: &mut Case,
        read: &mut ReadText,
    ) -> Result<Option<(u32, f64)>> {
        let (verdicts, group) = (self.verdicts, self.verdicts.group(*document));
        let stands_for = |&candidate: &u32| match verdicts.original(candidate) {
            Some((original, _)) if verdicts.group(candidate) == group => original,
            _ => candidate,
        };
        let mut kept: Vec<_> = candidates.iter().map(stands_for).collect();
        kept.sort_unstable_by_key(|&it| (group != Group::Train || verdicts.group(it) != Group::Val, it));
        kept.dedup();
        let mut own = None;
        for other in kept {
            let similarity = match measured.iter().find(|it| it.0 == other) {
                Some(&(_, known)) => known,
                None => {
                    self.task.check_cancelled()?;
                    let mut shingles = |document| Ok(self.shingler.set(&read(document)?));
                    let own = match &mut own {
                        Some(own) => own,
                        none => none.insert(shingles(*document)?),
                    };
                    let similarity = jaccard(own, &shingles(other)?);
                    measured.push((other, similarity));
                    similarity
                }
            };
            if similarity >= self.threshold {
                return Ok(Some((other, similarity)));
            }
        }
        Ok(None)
    }

    fn record(&self, mut case: Case, read: &mut ReadText) -> Result<()> {
        if let Some((original, similarity)) = self.decide(&mut case, read)? {
            let groups = [case.document, original].map(|document| self.verdicts.group(document));
            let flag = if groups == [Group::Train, Group::Val] { Flag::Leak } else { Flag::NearDuplicate };
            self.verdicts.set_original(case.document, original, similarity);
            self.verdicts.add_flags(case.document, [flag]);
        }
        Ok(())
    }

    /// An exact copy is as near as can be, and a leak if its original is one.
    fn flag_exact_copies(&self) {
        let verdicts = self.verdicts;
        let is_duplicate = |document| verdicts.flags(document).has(Flag::Duplicate);
        for document in (verdicts.first_own..verdicts.count()).filter(|&it| is_duplicate(it) || verdicts.is_repeat(it))
        {
            let original_has = |flag| verdicts.original(document).is_some_and(|it| verdicts.flags(it.0).has(flag));
            if verdicts.flags(document).has(Flag::Leak) || original_has(Flag::Leak) {
                verdicts.add_flags(document, [Flag::Leak]);
            } else if !self.leaks_only && (is_duplicate(document) || original_has(Flag::NearDuplicate)) {
                verdicts.add_flags(document, [Flag::NearDuplicate]);
            }
        }
    }
}
