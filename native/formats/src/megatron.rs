//! Megatron's indexed dataset, which NeMo and GPT-NeoX also use. The `.bin` is bare tokens. The `.idx` is a header,
//! each sequence's length and byte offset, the sequence at which each document starts, and optionally a mode for each
//! sequence. fairseq has the same magic but no document table: each sequence is a document.

use std::{ops::Range, sync::Arc};

use bytes::Bytes;

use base::{
    failure::Result,
    model::{Code, Dtype},
    task::Task,
    wording::{counted, exact},
};
use storage::{FileReader, ReadMode, SourceFile};

use crate::{
    Audit, Contents, Damage, DocumentEnds, DocumentIndex, Format, Layout, OpenData, Parsed, ReadAs, Rows, ShardFormat,
    foreign,
    format::{Reader, SidecarFormat},
    integers::{ReadIntegers, u64_at},
    rows::{blocks, packed_length},
    sidecar::{self, index_hint},
};

pub const MAGIC: &[u8; 9] = b"MMIDIDX\0\0";
const HEADER_BYTES: u64 = 34;
const FAIRSEQ_HEADER_BYTES: u64 = 26;
const OVERFLOW_HINT: &str =
    "Its writer added up offsets in 32 bits. The tokens are intact, so write the index again with 64-bit sums.";
const LOOK_ALIKES: [(&[u8], &str); 2] = [
    (b"TNTIDX\0\0", "a legacy TNTIDX index, of the lazy or cached kind"),
    (b"MMIDRET\0\0", "an MMIDRET index of NeMo's retrieval data"),
];

pub const FORMAT: Format = Format::new(Reader::Sidecars(SidecarFormat {
    data_ending: ".bin",
    sidecar_endings: &[".idx"],
    is_index: |head| head.starts_with(MAGIC),
    open,
}));

/// The forks disagree about 6 and 7, which are floats in all of them. 9 and 10 are fairseq's.
pub(crate) fn dtype_of(code: u8) -> Option<Dtype> {
    use Dtype::{Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64};
    let known = [(1, Uint8), (2, Int8), (3, Int16), (4, Int32), (5, Int64), (8, Uint16), (9, Uint32), (10, Uint64)];
    known.into_iter().find(|&(other, _)| other == code).map(|(_, dtype)| dtype)
}

/// Its counts have been checked against the file's size, so offsets into it cannot overflow.
#[derive(Debug, Clone)]
struct MegatronIndex {
    file: SourceFile,
    width: u64,
    sequences: u64,
    /// Entries of the document table, which fairseq lacks.
    table: Option<u64>,
    /// Where the last sequence ends.
    tokens: u64,
}

impl MegatronIndex {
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

/// The lengths and places of a shard's sequences, which are what Megatron's loader shuffles. It holds the index open.
pub struct Sequences {
    lengths: Bytes,
    starts: Bytes,
    width: u64,
}

impl Sequences {
    /// `None` unless the shard has a whole index of Megatron's own kind.
    pub fn open(contents: &Contents) -> Result<Option<Self>> {
        let Some(file) = contents.sidecars.first().filter(|_| !matches!(contents.rows, Rows::Lost)) else {
            return Ok(None);
        };
        let reader = file.reader(ReadMode::Mapped)?;
        let Ok((dtype, count)) = header(&reader.read_up_to(0..HEADER_BYTES)?, "") else { return Ok(None) };
        let (lengths, starts) =
            (reader.read(HEADER_BYTES, 4 * count)?, reader.read(HEADER_BYTES + 4 * count, 8 * count)?);
        Ok(Some(Self { lengths, starts, width: dtype.width() as u64 }))
    }

    pub fn count(&self) -> u64 {
        self.lengths.len() as u64 / 4
    }

    #[inline]
    pub fn length(&self, sequence: u64) -> u64 {
        u32::from_le_bytes(self.lengths.as_chunks().0[sequence as usize]).into()
    }

    /// In tokens from the start of the shard.
    #[inline]
    pub fn start(&self, sequence: u64) -> u64 {
        u64::from_le_bytes(self.starts.as_chunks().0[sequence as usize]) >> self.width.trailing_zeros()
    }

    /// Whether they follow each other through exactly so many tokens.
    pub fn tile(&self, tokens: u64) -> bool {
        (0..self.count()).try_fold(0, |end, it| (self.start(it) == end).then(|| end + self.length(it))) == Some(tokens)
    }
}

fn open(data: &FileReader, read_as: &ReadAs) -> Result<Option<Parsed>> {
    let Some(index) = sidecar::beside(data, ".bin", ".idx")? else { return Ok(None) };
    let parsed = parse(&index, data.source.bytes)?;
    // If the user gives a type that differs from the index's, read the file without the index.
    let is_overruled = read_as.dtype.is_some_and(|dtype| parsed.layout.is_some_and(|layout| layout.dtype != dtype));
    Ok((read_as.format.is_some() || !is_overruled).then_some(parsed))
}

fn parse(reader: &FileReader, data_bytes: u64) -> Result<Parsed> {
    let (file, name, index_bytes) = (reader.source.clone(), reader.source.name(), reader.size());
    let sidecars = vec![file.clone()];
    let head = reader.read_up_to(0..crate::HEAD_BYTES as u64)?;
    let (dtype, sequences) = match header(&head, &name) {
        Ok(header) => header,
        Err((code, cause)) => {
            let contents = Contents { sidecars, rows: Rows::Lost, ..Contents::default() };
            return Ok(Parsed { contents, ..Parsed::unreadable(code, cause, index_hint()) });
        }
    };
    let entries = u64_at(&head, 26);
    let size = |header: u64, entries: u64| {
        sequences.checked_mul(12)?.checked_add(entries.checked_mul(8)?)?.checked_add(header)
    };
    let expected = entries.and_then(|entries| size(HEADER_BYTES, entries));
    let has_modes = sequences > 0 && expected.and_then(|bytes| bytes.checked_add(sequences)) == Some(index_bytes);
    let is_fairseq = size(FAIRSEQ_HEADER_BYTES, 0) == Some(index_bytes) && {
        // A Megatron index could be truncated to exactly this size, so check the first pointers too.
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
        dtype_evidence: format!("The index has type code {}.", head[17]).into(),
        ..Contents::default()
    };
    let without_documents = |contents, damage| {
        let held = data_bytes / dtype.width() as u64;
        let parsed = sidecar::measured(layout, Contents { rows: Rows::Lost, ..contents }, &name, held, data_bytes);
        Ok(Parsed { damage: Some(damage), ..parsed })
    };
    if !is_fairseq && !has_modes && expected != Some(index_bytes) {
        return without_documents(contents, wrong_size(&name, entries.map(|_| expected), index_bytes));
    }

    let (width, table) = (dtype.width() as u64, entries.filter(|_| !is_fairseq));
    let mut index = MegatronIndex { file, width, sequences, table, tokens: 0 };
    if let Some(last) = sequences.checked_sub(1) {
        let (start, length) =
            (reader.number::<8>(index.starts_at(), last)?, reader.number::<4>(index.lengths_at(), last)?);
        index.tokens = (start / width).saturating_add(length);
        // A pointer that overflowed 32 bits is off by a multiple of 2^32 bytes, and the data is whole.
        let end = start.wrapping_add(length * width);
        if end != data_bytes && (end as u32 == data_bytes as u32 || (start as i64) < 0) {
            let (expected, actual) = (exact(data_bytes.saturating_sub(length * width)), signed(start));
            let cause = format!(
                "the pointers in {name} overflowed 32 bits: its last sequence is at byte {actual}, not {expected}."
            );
            let damage = Damage::new(Code::INDEX_MISMATCH, cause, OVERFLOW_HINT).values(expected, actual);
            return without_documents(contents, damage);
        }
    }
    if let Some(entries) = table {
        let [first, last] = [0, entries.saturating_sub(1)].map(|entry| reader.number::<8>(index.table_at(), entry));
        let (first, last) = (first?, last?);
        if entries == 0 || (first, last) != (0, sequences) {
            let (expected, actual) =
                (format!("0 to {}", exact(sequences)), format!("{} to {}", exact(first), exact(last)));
            let cause =
                format!("the documents of {name} run from sequence {actual}, and its sequences from {expected}.");
            return without_documents(
                contents,
                Damage::new(Code::INDEX_MISMATCH, cause, index_hint()).values(expected, actual),
            );
        }
    }
    let (first_lengths, tokens) = (reader.numbers::<4>(index.lengths_at(), 0..sequences.min(1024))?, index.tokens);
    let index = Arc::new(index);
    contents.rows = match packed_length(&first_lengths, sequences, tokens) {
        Some(length) => Rows::Packed(Some(length)),
        None => Rows::Documents(index.clone()),
    };
    contents.audit = Some(index);
    Ok(sidecar::measured(layout, contents, &name, tokens, data_bytes))
}

fn signed(pointer: u64) -> String {
    format!("{}{}", if (pointer as i64) < 0 { "-" } else { "" }, exact((pointer as i64).unsigned_abs()))
}

/// The type and the number of sequences.
fn header(head: &[u8], name: &str) -> std::result::Result<(Dtype, u64), (Code, String)> {
    if !head.starts_with(MAGIC) && !MAGIC.starts_with(head) {
        if let Some((_, what)) = LOOK_ALIKES.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Err((Code::NOT_A_SHARD, format!("{name} is {what}, which Shardscope does not read.")));
        }
        return Err(match foreign::recognize(head) {
            Some(foreign) => (Code::NOT_A_SHARD, format!("{name} is {}, not an index.", foreign.what)),
            None => (Code::BAD_HEADER, format!("{name} does not start with Megatron's magic string MMIDIDX.")),
        });
    }
    let (Some(version), Some(sequences)) = (u64_at(head, 9), u64_at(head, 18)) else {
        let cause = format!("{name} ends after {}, inside its header.", counted(head.len() as u64, "byte"));
        return Err((Code::TRUNCATED, cause));
    };
    match (version, head[17], dtype_of(head[17])) {
        (1, _, Some(dtype)) => Ok((dtype, sequences)),
        (1, code @ (6 | 7), _) => Err((Code::BAD_HEADER, format!("{name} has type code {code}: floats, not ids."))),
        (1, code, _) => Err((Code::BAD_HEADER, format!("{name} has type code {code}, which no writer uses."))),
        _ => Err((Code::BAD_HEADER, format!("{name} has version {version}, where Megatron has 1."))),
    }
}

/// `expected` is `None` if the header is truncated, and `Some(None)` if its counts overflow.
fn wrong_size(name: &str, expected: Option<Option<u64>>, actual: u64) -> Damage {
    let Some(expected) = expected.unwrap_or(Some(HEADER_BYTES)) else {
        return Damage::new(
            Code::BAD_HEADER,
            format!("the counts in {name} are too large for any file."),
            index_hint(),
        );
    };
    let code = if actual < expected { Code::TRUNCATED } else { Code::TRAILING_BYTES };
    let [expected, actual] = [expected, actual].map(|bytes| counted(bytes, "byte"));
    let cause = format!("its index, {name}, has {actual} where its header calls for {expected}.");
    Damage::new(code, cause, "Fetch or write the index again.").values(expected, actual)
}

impl DocumentIndex for MegatronIndex {
    fn open(&self, _: OpenData) -> Result<Box<dyn DocumentEnds>> {
        Ok(Box::new((self.clone(), self.file.reader(ReadMode::Mapped)?)))
    }
}

impl DocumentEnds for (MegatronIndex, FileReader) {
    fn documents(&self) -> u64 {
        self.0.table.map_or(self.0.sequences, |entries| entries - 1)
    }

    fn ends(&self, documents: Range<u64>) -> Result<Vec<u64>> {
        /// A read of this many pointers costs about as much as a read of one.
        const POINTERS_PER_READ: u64 = 1 << 12;
        let ((index, reader), following) = (self, documents.start + 1..documents.end + 1);
        let next_sequences = match index.table {
            Some(_) => reader.numbers::<8>(index.table_at(), following)?,
            None => following.collect(),
        };
        let mut ends = Vec::with_capacity(next_sequences.len());
        for run in next_sequences.chunk_by(|a, b| a <= b && a / POINTERS_PER_READ == b / POINTERS_PER_READ) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let starts = reader.numbers::<8>(index.starts_at(), first..last.saturating_add(1).min(index.sequences))?;
            let start_of =
                |next: &u64| starts.get((next - first) as usize).map_or(index.tokens, |byte| byte / index.width);
            ends.extend(run.iter().map(start_of));
        }
        Ok(ends)
    }
}

impl Audit for MegatronIndex {
    fn run(&self, task: &Task) -> Result<Vec<Damage>> {
        let (reader, name) = (self.file.reader(ReadMode::Scattered)?, self.file.name());
        let mismatch = |cause| Damage::new(Code::INDEX_MISMATCH, cause, index_hint());
        let mut byte = 0_u64;
        for block in blocks(0..self.sequences) {
            task.check_cancelled()?;
            let lengths = reader.numbers::<4>(self.lengths_at(), block.clone())?;
            let starts = reader.numbers::<8>(self.starts_at(), block.clone())?;
            for ((length, start), sequence) in lengths.into_iter().zip(starts).zip(block) {
                let damage = if start != byte && start as u32 == byte as u32 {
                    let (expected, actual) = (exact(byte), signed(start));
                    let place = format!("sequence {} is at byte {actual}, not {expected}", exact(sequence));
                    let cause = format!("the pointers in {name} overflowed 32 bits: {place}.");
                    Damage::new(Code::INDEX_MISMATCH, cause, OVERFLOW_HINT).values(expected, actual)
                } else if start != byte {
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
            task.check_cancelled()?;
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
