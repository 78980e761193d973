//! Sorts more records than fit in memory.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, binary_heap::PeekMut},
    env,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use bytemuck::Pod;

use base::failure::{Failure, Result};

const READ_BYTES: usize = 1 << 15;

/// Equal records come out once.
pub struct Sorter<T> {
    held: Vec<T>,
    max_held: usize,
    /// It has no name, so the system removes it however the process ends.
    file: Option<File>,
    /// The sorted runs in the file, as ranges of records.
    runs: Vec<Range<usize>>,
}

fn no_scratch(error: io::Error) -> Failure {
    Failure::writing(&env::temp_dir(), &error).with_hint("Set TMPDIR to a folder with more room, and try again.")
}

impl<T: Pod + Ord> Sorter<T> {
    pub fn new(memory_bytes: usize) -> Self {
        Self { held: vec![], max_held: memory_bytes / size_of::<T>(), file: None, runs: vec![] }
    }

    pub fn extend(&mut self, records: impl IntoIterator<Item = T>) -> Result<()> {
        for record in records {
            if self.held.len() >= self.max_held {
                self.spill().map_err(no_scratch)?;
            }
            self.held.push(record);
        }
        Ok(())
    }

    fn sort(&mut self) {
        self.held.sort_unstable();
        self.held.dedup();
    }

    fn spill(&mut self) -> io::Result<()> {
        self.sort();
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        self.file.insert(file).write_all(bytemuck::cast_slice(&self.held))?;
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + self.held.len());
        self.held.clear();
        Ok(())
    }

    pub fn into_sorted(mut self) -> Result<Sorted<T>> {
        self.sort();
        let spilled = self.runs.into_iter().map(|unread| Run { unread, read: Vec::new().into_iter() });
        let runs = spilled.chain([Run { unread: 0..0, read: self.held.into_iter() }]).collect();
        let mut sorted = Sorted { file: self.file, runs, heads: BinaryHeap::new(), last: None };
        for (index, run) in sorted.runs.iter_mut().enumerate() {
            sorted.heads.extend(run.next(&mut sorted.file)?.map(|record| Reverse((record, index))));
        }
        Ok(sorted)
    }
}

struct Run<T> {
    unread: Range<usize>,
    read: std::vec::IntoIter<T>,
}

impl<T: Pod> Run<T> {
    fn next(&mut self, file: &mut Option<File>) -> Result<Option<T>> {
        if let Some(file) = file.as_mut().filter(|_| self.read.len() == 0 && !self.unread.is_empty()) {
            let mut records = vec![T::zeroed(); self.unread.len().min(READ_BYTES / size_of::<T>())];
            let sought = file.seek(SeekFrom::Start((self.unread.start * size_of::<T>()) as u64));
            sought.and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut records))).map_err(no_scratch)?;
            self.unread.start += records.len();
            self.read = records.into_iter();
        }
        Ok(self.read.next())
    }
}

pub struct Sorted<T> {
    file: Option<File>,
    runs: Vec<Run<T>>,
    heads: BinaryHeap<Reverse<(T, usize)>>,
    last: Option<T>,
}

impl<T: Pod + Ord> Sorted<T> {
    pub fn next(&mut self) -> Result<Option<T>> {
        while let Some(mut head) = self.heads.peek_mut() {
            let Reverse((record, run)) = *head;
            match self.runs[run].next(&mut self.file)? {
                Some(next) => head.0.0 = next,
                None => drop(PeekMut::pop(head)),
            }
            if self.last.replace(record) != Some(record) {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn gives_each_record_once_in_order_whatever_was_spilled() {
        let records: Vec<_> = (0..30_000_u64).map(|at| at.wrapping_mul(0x9E37_79B9_7F4A_7C15) % 20_011).collect();
        for memory_bytes in [800, 80_000, 1 << 20] {
            let mut sorter = Sorter::new(memory_bytes);
            sorter.extend(records.iter().copied()).unwrap();
            let mut sorted = sorter.into_sorted().unwrap();
            let found: Vec<_> = std::iter::from_fn(|| sorted.next().unwrap()).collect();
            assert_eq!(found, Vec::from_iter(BTreeSet::from_iter(records.iter().copied())));
        }
    }
}
