//! Megatron's indexed dataset, as NeMo and GPT-NeoX have it too. The `.bin` is bare tokens. The `.idx` is a header,
//! each sequence's length and first byte, the sequence at which each document starts, and perhaps a mode for each
//! sequence. fairseq has the same magic, and no documents but its sequences.

use std::{ops::Range, sync::Arc};

use super::{
    Audit, Contents, Damage, DocumentEnds, DocumentIndex, Dtype, Layout, OpenData, Parsed, ReadAs, Rows, ShardFormat,
    Sidecar, foreign,
    paired::{self, Paired, READ_BARE},
    rows::{blocks, packed_length},
    sidecar::{OpenSidecar, long},
};
use crate::{
    checks::Code,
    failure::Result,
    memory::Peek,
    task::Task,
    wording::{counted, exact},
};

pub const MAGIC: &[u8; 9] = b"MMIDIDX\0\0";
const HEADER_BYTES: u64 = 34;
const FAIRSEQ_HEADER_BYTES: u64 = 26;
const LOOK_ALIKES: [(&[u8], &str); 2] = [
    (b"TNTIDX\0\0", "a legacy TNTIDX index, of the lazy or cached kind"),
    (b"MMIDRET\0\0", "an MMIDRET index of NeMo's retrieval data"),
];

pub(super) const FORMAT: Paired = Paired {
    ids: &[ShardFormat::Megatron, ShardFormat::Fairseq],
    data_ending: ".bin",
    sidecar_endings: &[".idx"],
    is_index: |head| head.starts_with(MAGIC),
    open,
};

/// The forks disagree about 6 and 7, which are floats in all of them. 9 and 10 are fairseq's.
pub(super) fn dtype_of(code: u8) -> Option<Dtype> {
    use Dtype::{Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64};
    let known = [(1, Uint8), (2, Int8), (3, Int16), (4, Int32), (5, Int64), (8, Uint16), (9, Uint32), (10, Uint64)];
    known.into_iter().find(|&(other, _)| other == code).map(|(_, dtype)| dtype)
}

/// Its counts fit the size of its file, so no offset into it overflows.
#[derive(Debug, Clone)]
struct Index {
    file: Sidecar,
    width: u64,
    sequences: u64,
    /// Entries of the document table, which fairseq lacks.
    table: Option<u64>,
    /// Where the last sequence ends.
    tokens: u64,
}

impl Index {
    fn lengths_at(&self) -> u64 {
        if self.table.is_some() { HEADER_BYTES } else { FAIRSEQ_HEADER_BYTES }
    }

    fn starts_at(&self) -> u64 {
        self.lengths_at() + 4 * self.sequences
    }

    fn table_at(&self) -> u64 {
        self.starts_at() + 8 * self.sequences
    }
}

fn open(data: &Peek, read_as: &ReadAs) -> Result<Option<Parsed>> {
    let Some(index) = Sidecar::beside(data, ".bin", ".idx")? else { return Ok(None) };
    let parsed = parse(index, data.source.bytes)?;
    // To give another type than the index has is to read the file without it.
    let is_overruled = read_as.dtype.is_some_and(|dtype| parsed.layout.is_some_and(|layout| layout.dtype != dtype));
    Ok((read_as.format.is_some() || !is_overruled).then_some(parsed))
}

pub fn parse(file: Sidecar, data_bytes: u64) -> Result<Parsed> {
    let (reader, name, index_bytes) = (file.open()?, file.name(), file.bytes());
    let sidecars = file.source().into_iter().collect();
    let head = reader.read(0..super::HEAD_BYTES as u64)?;
    let (dtype, sequences) = match header(&head, &name) {
        Ok(header) => header,
        Err((code, cause)) => {
            let contents = Contents { sidecars, rows: Rows::Lost, ..Contents::default() };
            return Ok(Parsed { contents, ..Parsed::unreadable(code, cause, READ_BARE) });
        }
    };
    let entries = long(&head, 26);
    let size = |header: u64, entries: u64| {
        sequences.checked_mul(12)?.checked_add(entries.checked_mul(8)?)?.checked_add(header)
    };
    let expected = entries.and_then(|entries| size(HEADER_BYTES, entries));
    let has_modes = sequences > 0 && expected.and_then(|bytes| bytes.checked_add(sequences)) == Some(index_bytes);
    let is_fairseq = size(FAIRSEQ_HEADER_BYTES, 0) == Some(index_bytes) && {
        // A Megatron index that was cut at just this length has its first pointer elsewhere.
        let (first, starts_at) = (reader.number::<4>(FAIRSEQ_HEADER_BYTES, 0)?, FAIRSEQ_HEADER_BYTES + 4 * sequences);
        let starts = reader.numbers::<8>(starts_at, 0..sequences.min(2))?;
        starts.iter().zip([0, first * dtype.width() as u64]).all(|(&start, expected)| start == expected)
    };
    let (format, kind) = match (is_fairseq, has_modes) {
        (true, _) => (ShardFormat::Fairseq, "fairseq's index: Megatron's magic string, and no table of documents"),
        (_, true) => (ShardFormat::Megatron, "Megatron's index, with a mode for each sequence"),
        _ => (ShardFormat::Megatron, "Megatron's index"),
    };
    let layout = Layout::new(format, dtype, 0);
    let mut contents = Contents {
        sidecars,
        format_evidence: format!("{name} beside it is {kind}."),
        dtype_evidence: format!("The index has type code {}.", head[17]),
        ..Contents::default()
    };
    let lost = |contents, damage| {
        let held = data_bytes / dtype.width() as u64;
        let parsed = paired::measured(layout, Contents { rows: Rows::Lost, ..contents }, &name, held, data_bytes);
        Ok(Parsed { damage: Some(damage), ..parsed })
    };
    if !is_fairseq && !has_modes && expected != Some(index_bytes) {
        return lost(contents, wrong_size(&name, entries.map(|_| expected), index_bytes));
    }

    let (width, table) = (dtype.width() as u64, entries.filter(|_| !is_fairseq));
    let mut index = Index { file, width, sequences, table, tokens: 0 };
    if let Some(last) = sequences.checked_sub(1) {
        let (start, length) =
            (reader.number::<8>(index.starts_at(), last)?, reader.number::<4>(index.lengths_at(), last)?);
        index.tokens = (start / width).saturating_add(length);
    }
    if let Some(entries) = table {
        let [first, last] = [0, entries.saturating_sub(1)].map(|entry| reader.number::<8>(index.table_at(), entry));
        let (first, last) = (first?, last?);
        if entries == 0 || (first, last) != (0, sequences) {
            let (expected, actual) =
                (format!("0 to {}", exact(sequences)), format!("{} to {}", exact(first), exact(last)));
            let cause =
                format!("the documents of {name} run from sequence {actual}, and its sequences from {expected}.");
            return lost(contents, Damage::new(Code::IndexMismatch, cause, READ_BARE).values(expected, actual));
        }
    }
    let (first_lengths, tokens) = (reader.numbers::<4>(index.lengths_at(), 0..sequences.min(1024))?, index.tokens);
    let index = Arc::new(index);
    contents.rows = match packed_length(&first_lengths, sequences, tokens) {
        Some(length) => Rows::Packed(Some(length)),
        None => Rows::Documents(index.clone()),
    };
    contents.audit = Some(index);
    Ok(paired::measured(layout, contents, &name, tokens, data_bytes))
}

/// The type and the number of sequences.
fn header(head: &[u8], name: &str) -> std::result::Result<(Dtype, u64), (Code, String)> {
    if !head.starts_with(MAGIC) && !MAGIC.starts_with(head) {
        if let Some((_, what)) = LOOK_ALIKES.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Err((Code::NotAShard, format!("{name} is {what}, which Shardscope does not read.")));
        }
        return Err(match foreign::recognize(head) {
            Some(foreign) => (Code::NotAShard, format!("{name} is {}, not an index.", foreign.what)),
            None => (Code::BadHeader, format!("{name} does not start with Megatron's magic string MMIDIDX.")),
        });
    }
    let (Some(version), Some(sequences)) = (long(head, 9), long(head, 18)) else {
        let cause = format!("{name} ends after {}, inside its header.", counted(head.len() as u64, "byte"));
        return Err((Code::Truncated, cause));
    };
    match (version, head[17], dtype_of(head[17])) {
        (1, _, Some(dtype)) => Ok((dtype, sequences)),
        (1, code @ (6 | 7), _) => Err((Code::BadHeader, format!("{name} has type code {code}: floats, not ids."))),
        (1, code, _) => Err((Code::BadHeader, format!("{name} has type code {code}, which no writer uses."))),
        _ => Err((Code::BadHeader, format!("{name} has version {version}, where Megatron has 1."))),
    }
}

/// `expected` is `None` for a cut header, and holds `None` for counts that overflow.
fn wrong_size(name: &str, expected: Option<Option<u64>>, actual: u64) -> Damage {
    let Some(expected) = expected.unwrap_or(Some(HEADER_BYTES)) else {
        return Damage::new(Code::BadHeader, format!("the counts in {name} are too large for any file."), READ_BARE);
    };
    let code = if actual < expected { Code::Truncated } else { Code::TrailingBytes };
    let [expected, actual] = [expected, actual].map(|bytes| counted(bytes, "byte"));
    let cause = format!("its index, {name}, has {actual} where its header calls for {expected}.");
    Damage::new(code, cause, "Fetch or write the index again.").values(expected, actual)
}

impl DocumentIndex for Index {
    fn open(&self, _: OpenData) -> Result<Box<dyn DocumentEnds>> {
        Ok(Box::new((self.clone(), self.file.open()?)))
    }
}

impl DocumentEnds for (Index, OpenSidecar) {
    fn documents(&self) -> u64 {
        self.0.table.map_or(self.0.sequences, |entries| entries - 1)
    }

    fn ends(&self, documents: Range<u64>) -> Result<Vec<u64>> {
        /// A read of this many pointers costs about as much as a read of one.
        const NEAR: u64 = 1 << 12;
        let ((index, reader), following) = (self, documents.start + 1..documents.end + 1);
        let next_sequences = match index.table {
            Some(_) => reader.numbers::<8>(index.table_at(), following)?,
            None => following.collect(),
        };
        let mut ends = Vec::with_capacity(next_sequences.len());
        for run in next_sequences.chunk_by(|a, b| a <= b && a / NEAR == b / NEAR) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let starts = reader.numbers::<8>(index.starts_at(), first..last.saturating_add(1).min(index.sequences))?;
            let start_of =
                |next: &u64| starts.get((next - first) as usize).map_or(index.tokens, |byte| byte / index.width);
            ends.extend(run.iter().map(start_of));
        }
        Ok(ends)
    }
}

impl Audit for Index {
    fn run(&self, task: &Task) -> Result<Vec<Damage>> {
        let (reader, name) = (self.file.open()?, self.file.name());
        let mismatch = |cause| Damage::new(Code::IndexMismatch, cause, READ_BARE);
        let mut byte = 0_u64;
        for block in blocks(0..self.sequences) {
            task.proceed()?;
            let lengths = reader.numbers::<4>(self.lengths_at(), block.clone())?;
            let starts = reader.numbers::<8>(self.starts_at(), block.clone())?;
            for ((length, start), sequence) in lengths.into_iter().zip(starts).zip(block) {
                let damage = if start != byte {
                    let (expected, actual) = (exact(byte), exact(start));
                    let place = format!("byte {actual}, where the lengths before it end at {expected}");
                    mismatch(format!("{name} puts sequence {} at {place}.", exact(sequence))).values(expected, actual)
                } else if length > i32::MAX as u64 {
                    mismatch(format!("{name} gives sequence {} the length {}.", exact(sequence), length as i32))
                } else {
                    byte = byte.saturating_add(length * self.width);
                    continue;
                };
                return Ok(vec![damage.at(byte / self.width)]);
            }
        }
        let mut previous = 0;
        for block in blocks(0..self.table.unwrap_or(0)) {
            task.proceed()?;
            for (sequence, document) in reader.numbers::<8>(self.table_at(), block.clone())?.into_iter().zip(block) {
                if !(previous..=self.sequences).contains(&sequence) {
                    let (expected, actual) =
                        (format!("{} to {}", exact(previous), exact(self.sequences)), exact(sequence));
                    let cause =
                        format!("{name} starts document {} at sequence {actual}, outside {expected}.", exact(document));
                    return Ok(vec![mismatch(cause).values(expected, actual)]);
                }
                previous = sequence;
            }
        }
        Ok(vec![])
    }
}
