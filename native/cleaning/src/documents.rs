//! Where each document of a dataset is, and the reading of whole documents.

use std::{
    collections::{HashMap, hash_map::Entry},
    ops::Range,
};

use base::{
    failure::{Failure, FailureCode, Result},
    parallel,
    task::{Phase, Task},
    text::{Opt, text},
    wording::exact,
};
use dataset::{
    Dataset,
    documents::{Boundaries, Marks},
};
use formats::tensor::LazyTensor;
use scan::{Coverage, PlannedSegment, plan};

/// A document's number has to fit beside a hash in 64 bits.
pub const NUMBER_BITS: u32 = 28;
/// A document is read whole.
const MAX_DOCUMENT_TOKENS: u64 = 1 << 25;
/// One position is kept for this many documents. The others follow from the lengths.
const MARK_EVERY: usize = 64;
/// Closing a shard unmaps what was read of it.
const READS_PER_OPENING: usize = 1024;
const MAX_OPEN_SHARDS: usize = 16;
const BATCH_TOKENS: u64 = 1 << 18;
const BATCH_DOCUMENTS: usize = 1 << 13;

/// The documents cover the stream, so their lengths say where they are.
#[derive(Default)]
pub struct Documents {
    lengths: Vec<u32>,
    marks: Vec<u64>,
    /// Those before this one begin in a validation shard.
    pub first_train: u32,
}

pub fn ensure_documents(dataset: &Dataset) -> Result<()> {
    if dataset.is_packed() {
        let message = "The rows of this data are packed samples, which do not hold whole documents.";
        return Err(Failure::new(FailureCode::UnsupportedInput, message, "Use the shards that it was packed from."));
    }
    dataset.documents().map(drop)
}

pub fn too_many() -> Failure {
    let message = format!("There are over {} documents.", exact(1 << NUMBER_BITS));
    Failure::new(FailureCode::OverLimit, message, "Take some of the shards at a time.")
}

impl Documents {
    pub fn find(dataset: &Dataset, task: &Task) -> Result<Self> {
        ensure_documents(dataset)?;
        task.start_new_pass(Phase::Scanning, plan::planned_bytes(dataset, Coverage::Whole));
        let starts_in = |planned: PlannedSegment| {
            let (segment, mut separators) = (planned.load()?, Vec::new());
            if let Some(Boundaries::Separator { id, .. }) = dataset.boundaries() {
                segment.tokens().find(id, |index| separators.push(segment.at() + index as u64));
            }
            let documents = dataset.documents()?.split(segment.span(), &separators)?;
            task.advance(segment.shard.bytes_of(segment.token_count()), 0, 0);
            Ok(documents.parts().filter(|part| part.begins).map(|part| (part.span.start, part.count)).collect())
        };
        let (mut found, mut open) = (Self::default(), None);
        let train = dataset.shards.iter().find(|shard| !shard.is_val()).map_or(u64::MAX, |shard| shard.start);
        let mut close = |next: Option<u64>| {
            let Some(start) = std::mem::replace(&mut open, next) else { return Ok(()) };
            found.first_train += u32::from(start < train);
            found.push(start..next.unwrap_or(dataset.tokens))
        };
        let sink = |starts: Vec<(u64, u64)>| {
            starts.into_iter().try_for_each(|(start, count)| (0..count).try_for_each(|_| close(Some(start))))
        };
        parallel::in_order(task, dataset.threads, plan::segments(dataset, Coverage::Whole), || &starts_in, sink)?;
        close(None).map(|()| found)
    }

    fn push(&mut self, span: Range<u64>) -> Result<()> {
        if span.end - span.start > MAX_DOCUMENT_TOKENS {
            let (at, limit) = (exact(span.start), exact(MAX_DOCUMENT_TOKENS));
            let message = format!("The document at token {at} has over {limit} tokens.");
            let hint = text!("If another token separates the documents, name it with {}.", Opt::Separator);
            return Err(Failure::new(FailureCode::OverLimit, message, hint));
        }
        if self.lengths.len() == 1 << NUMBER_BITS {
            return Err(too_many());
        }
        self.marks.extend(self.lengths.len().is_multiple_of(MARK_EVERY).then_some(span.start));
        self.lengths.push((span.end - span.start) as u32);
        Ok(())
    }

    pub fn count(&self) -> u32 {
        self.lengths.len() as u32
    }

    /// Its separator included.
    pub fn tokens(&self, document: u32) -> u64 {
        self.lengths[document as usize].into()
    }

    pub fn span(&self, document: u32) -> Range<u64> {
        let mark = document as usize / MARK_EVERY;
        let before = &self.lengths[mark * MARK_EVERY..document as usize];
        let start = self.marks[mark] + before.iter().map(|&length| u64::from(length)).sum::<u64>();
        start..start + self.tokens(document)
    }

    /// The position by which its shard and its source are found. An empty document at the very end has no token of its
    /// own, and gets the last one.
    pub fn anchor(&self, document: u32, dataset: &Dataset) -> u64 {
        self.span(document).start.min(dataset.tokens - 1)
    }

    /// The document that holds a position.
    pub fn holding(&self, position: u64) -> u32 {
        let mark = self.marks.partition_point(|&start| start <= position) - 1;
        let mut end = self.marks[mark];
        let ended = self.lengths[mark * MARK_EVERY..].iter().take_while(|&&length| {
            end += u64::from(length);
            end <= position
        });
        (mark * MARK_EVERY + ended.count()) as u32
    }

    pub fn reader<'a>(&'a self, dataset: &'a Dataset) -> TextReader<'a> {
        TextReader { dataset, documents: self, marks: Marks::of(dataset), open: HashMap::new(), reads: 0 }
    }

    /// Gives `work` batches of documents on any thread, each as its number and the ids of its text. `sink` gets the
    /// results in order.
    pub fn read_all<Output: Send>(
        &self,
        dataset: &Dataset,
        task: &Task,
        work: impl Fn(&[(u32, &[u32])]) -> Output + Sync,
        sink: impl FnMut(Output) -> Result<()>,
    ) -> Result<()> {
        self.read_from(0, dataset, Phase::Flagging, task, || |batch: &[(u32, &[u32])]| Ok(work(batch)), sink)
    }

    /// The same from document `next` on, with a worker for each thread.
    pub fn read_from<Output: Send, Worker: FnMut(&[(u32, &[u32])]) -> Result<Output>>(
        &self,
        mut next: u32,
        dataset: &Dataset,
        phase: Phase,
        task: &Task,
        new_worker: impl Fn() -> Worker + Sync,
        sink: impl FnMut(Output) -> Result<()>,
    ) -> Result<()> {
        let bytes_in = |span| dataset.parts(span).map(|(shard, part)| shard.bytes_of(part.end - part.start)).sum();
        task.start_new_pass(phase, plan::planned_bytes(dataset, Coverage::Whole));
        task.advance(if next == 0 { 0 } else { bytes_in(0..self.span(next - 1).end) }, 0, 0);
        task.count_as_earlier_work();
        let batches = std::iter::from_fn(|| {
            let (first, mut tokens) = (next, 0);
            while next < self.count() && tokens < BATCH_TOKENS && ((next - first) as usize) < BATCH_DOCUMENTS {
                (tokens, next) = (tokens + self.tokens(next), next + 1);
            }
            (next > first).then_some(Ok(first..next))
        });
        let marks = Marks::of(dataset);
        let read = |batch: Range<u32>, work: &mut Worker| {
            let span = self.span(batch.start).start..self.span(batch.end - 1).end;
            let ids = dataset.ids(span.clone())?;
            let mut rest = &ids[..];
            let mut take = |document| marks.strip(rest.split_off(..self.tokens(document) as usize).unwrap_or_default());
            let bodies: Vec<_> = batch.map(|document| (document, take(document))).collect();
            task.advance(bytes_in(span), bodies.len() as u64, ids.len() as u64);
            work(&bodies)
        };
        let new_reader = || {
            let (mut work, read) = (new_worker(), &read);
            move |batch| read(batch, &mut work)
        };
        parallel::in_order(task, dataset.threads, batches, new_reader, sink)?;
        dataset.shards.iter().try_for_each(|shard| shard.ensure_unchanged())
    }
}

/// Reads single documents. Opening a shard costs far more than reading a short document, so shards stay open a while.
pub struct TextReader<'a> {
    dataset: &'a Dataset,
    documents: &'a Documents,
    marks: Marks,
    /// By their first position.
    open: HashMap<u64, LazyTensor>,
    reads: usize,
}

impl TextReader<'_> {
    /// The ids of its text.
    pub fn read(&mut self, document: u32) -> Result<Vec<u32>> {
        self.read_start(document, MAX_DOCUMENT_TOKENS)
    }

    pub fn read_start(&mut self, document: u32, max_tokens: u64) -> Result<Vec<u32>> {
        self.reads += 1;
        if self.reads.is_multiple_of(READS_PER_OPENING) || self.open.len() >= MAX_OPEN_SHARDS {
            self.open.clear();
        }
        let (Range { start, end }, mut ids) = (self.documents.span(document), Vec::new());
        for (shard, inside) in self.dataset.parts(start..end.min(start + max_tokens)) {
            let tensor = match self.open.entry(shard.start) {
                Entry::Occupied(open) => open.into_mut(),
                Entry::Vacant(closed) => closed.insert(shard.tensor()?),
            };
            tensor.ids(inside, [0, 0])?.tokens().append_to(&mut ids);
        }
        Ok(self.marks.strip(&ids).to_vec())
    }
}
