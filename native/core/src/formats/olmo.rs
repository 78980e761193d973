//! What Dolma writes for OLMo: an `.npy` with no header at all, and a `.csv.gz` whose rows start with each
//! document's first token and its end. Nothing records the width.

use std::{
    collections::VecDeque,
    io::{self, Read},
    ops::Range,
    sync::{Arc, Mutex, Weak},
};

use flate2::read::MultiGzDecoder;

use super::{
    Audit, Contents, Damage, DocumentEnds, DocumentIndex, Dtype, Layout, OpenData, Parsed, ReadAs, Rows, ShardFormat,
    Sidecar,
    paired::{self, FETCH_BOTH, Paired},
    sidecar::OpenSidecar,
    width::{self, Inferred},
};
use crate::{checks::Code, failure::Result, memory::Peek, task::Task, wording::exact};

/// A larger table is read when its documents are first needed, so that a set of thousands opens at once.
const MOST_BYTES_READ_AT_OPEN: u64 = 1 << 18;
/// gzip cannot be read from the middle, so the tables last used are kept: 8 bytes for each document.
const MOST_KEPT: usize = 8;
static KEPT: Mutex<VecDeque<Arc<Table>>> = Mutex::new(VecDeque::new());

pub(super) const FORMAT: Paired =
    Paired { ids: &[ShardFormat::Olmo], data_ending: ".npy", sidecar_endings: &[".csv.gz"], is_index: |_| false, open };

#[derive(Debug, Default)]
struct Table {
    ends: Vec<u64>,
    /// Why the rows from here on cannot be followed.
    fault: Option<String>,
}

#[derive(Debug)]
struct Index {
    file: Sidecar,
    data_bytes: u64,
    table: Mutex<Weak<Table>>,
}

#[derive(Debug)]
struct Measure {
    index: Arc<Index>,
    layout: Layout,
}

fn open(data: &Peek, read_as: &ReadAs) -> Result<Option<Parsed>> {
    let Some(table) = Sidecar::beside(data, ".npy", ".csv.gz")? else { return Ok(None) };
    let width = match read_as.dtype {
        Some(dtype) => Inferred::Ids(dtype, "You chose it.".into()),
        None => width::infer(&width::sample(data)?),
    };
    let is_chosen = read_as.dtype.is_some();
    parse(table, data.source.bytes, width, is_chosen).map(Some)
}

/// `width` is what the data looks like. Unless it `is_chosen`, the table is better evidence.
pub fn parse(file: Sidecar, data_bytes: u64, width: Inferred, is_chosen: bool) -> Result<Parsed> {
    let name = file.name();
    let is_read_now = file.bytes() <= MOST_BYTES_READ_AT_OPEN || !matches!(width, Inferred::Ids(..));
    let index = Arc::new(Index { file, data_bytes, table: Mutex::default() });
    let table = is_read_now.then(|| index.table()).transpose()?;
    let by_size = table.as_ref().filter(|table| table.fault.is_none() && !is_chosen).and_then(|table| {
        let fits = |dtype: &Dtype| table.tokens().checked_mul(dtype.width() as u64) == Some(data_bytes);
        // Half of a wider file has the size of a narrower one, so the size counts only where the ids agree.
        let is_plausible = |dtype: &Dtype| !matches!(width, Inferred::Ids(seen, _) if seen != *dtype);
        [Dtype::Uint16, Dtype::Uint32].into_iter().find(fits).filter(is_plausible)
    });
    let (dtype, dtype_evidence) = match (by_size, width) {
        (Some(dtype), _) => (dtype, format!("The file has {} bits for each token that {name} counts.", dtype.bits())),
        (None, Inferred::Ids(dtype, evidence)) => (dtype, evidence),
        _ => (Dtype::Uint16, "A guess: nothing shows it, and this is Dolma's default.".into()),
    };
    let layout = Layout { elements: data_bytes / dtype.width() as u64, ..Layout::new(ShardFormat::Olmo, dtype, 0) };
    let measure = Measure { index: index.clone(), layout };
    let damage = table.as_ref().and_then(|table| measure.against(table));
    let contents = Contents {
        shape: vec![layout.elements],
        sidecars: index.file.source().into_iter().collect(),
        rows: if table.as_ref().is_some_and(|it| it.fault.is_some()) { Rows::Lost } else { Rows::Documents(index) },
        audit: table.is_none().then(|| Arc::new(measure) as Arc<dyn Audit>),
        format_evidence: format!("It has no NumPy header, and {name} lies beside it, as Dolma writes them."),
        dtype_evidence,
        ..Contents::default()
    };
    Ok(Parsed { layout: Some(layout), contents, damage })
}

impl Measure {
    fn against(&self, table: &Table) -> Option<Damage> {
        let Index { file, data_bytes, .. } = &*self.index;
        match &table.fault {
            Some(fault) => Some(Damage::new(Code::IndexMismatch, format!("{} {fault}.", file.name()), FETCH_BOTH)),
            None => {
                paired::measured(self.layout, Contents::default(), &file.name(), table.tokens(), *data_bytes).damage
            }
        }
    }
}

impl Audit for Measure {
    fn run(&self, task: &Task) -> Result<Vec<Damage>> {
        task.proceed()?;
        Ok(self.against(&*self.index.table()?).into_iter().collect())
    }
}

impl Index {
    fn table(&self) -> Result<Arc<Table>> {
        let mut held = self.table.lock().unwrap();
        if let Some(table) = held.upgrade() {
            return Ok(table);
        }
        let mut compressed = Sequential { file: self.file.open()?, at: 0, failure: None };
        let table = Arc::new(Table::read(MultiGzDecoder::new(&mut compressed), self.data_bytes));
        compressed.failure.map_or(Ok(()), Err)?;
        *held = Arc::downgrade(&table);
        let mut kept = KEPT.lock().unwrap();
        kept.push_front(table.clone());
        kept.truncate(MOST_KEPT);
        Ok(table)
    }
}

/// Keeps a failure to read the file apart from damage to what it holds.
struct Sequential {
    file: OpenSidecar,
    at: u64,
    failure: Option<crate::failure::Failure>,
}

impl Read for Sequential {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(self.at..self.at + buffer.len() as u64);
        let bytes = read.map_err(|failure| self.failure = Some(failure)).map_err(|()| io::ErrorKind::Other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.at += bytes.len() as u64;
        Ok(bytes.len())
    }
}

/// The row that is being read. Later columns hold ids and paths, which may be quoted and span lines.
#[derive(Default)]
struct Row {
    numbers: [Option<u64>; 2],
    column: usize,
    quoted: bool,
}

impl Table {
    fn tokens(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    fn read(mut text: impl Read, data_bytes: u64) -> Self {
        let (mut table, mut row, mut buffer) = (Self::default(), Row::default(), vec![0; 1 << 16]);
        let mut take_all = || loop {
            let length = text.read(&mut buffer).map_err(|error| format!("cannot be decompressed ({error})"))?;
            if length == 0 {
                return table.end_row(&mut row, data_bytes);
            }
            buffer[..length].iter().try_for_each(|&byte| table.take(byte, &mut row, data_bytes))?;
        };
        let fault = take_all().err();
        Self { fault, ..table }
    }

    fn take(&mut self, byte: u8, row: &mut Row, data_bytes: u64) -> std::result::Result<(), String> {
        match (byte, row.numbers.get_mut(row.column)) {
            (b'"', _) => row.quoted = !row.quoted,
            (b'\n' | b'\r', _) if !row.quoted => return self.end_row(row, data_bytes),
            (b',', Some(_)) if !row.quoted => row.column += 1,
            (b'0'..=b'9', Some(number)) => {
                *number = Some(number.unwrap_or(0).saturating_mul(10).saturating_add((byte - b'0').into()));
            }
            (_, Some(_)) => return Err(self.malformed()),
            (_, None) => {}
        }
        Ok(())
    }

    fn malformed(&self) -> String {
        format!("does not start row {} with two whole numbers", exact(self.ends.len() as u64 + 1))
    }

    fn end_row(&mut self, row: &mut Row, data_bytes: u64) -> std::result::Result<(), String> {
        /// A table that is far too long for its data is not held in memory.
        const SPARE_ROWS: u64 = 1 << 22;
        let (rows, expected) = (self.ends.len() as u64, self.tokens());
        match std::mem::take(row) {
            Row { numbers: [None, None], column: 0, .. } => Ok(()),
            _ if rows >= data_bytes.saturating_add(SPARE_ROWS) => Err("has more rows than the data has bytes".into()),
            Row { numbers: [Some(start), Some(end)], .. } if start == expected && end >= start => {
                self.ends.push(end);
                Ok(())
            }
            Row { numbers: [Some(start), Some(end)], .. } => {
                let [row, start, end, expected] = [rows + 1, start, end, expected].map(exact);
                Err(format!("has tokens {start} to {end} in row {row}, where the rows before it end at {expected}"))
            }
            _ => Err(self.malformed()),
        }
    }
}

impl DocumentIndex for Index {
    fn open(&self, _: OpenData) -> Result<Box<dyn DocumentEnds>> {
        Ok(Box::new(self.table()?))
    }
}

impl DocumentEnds for Arc<Table> {
    fn documents(&self) -> u64 {
        self.ends.len() as u64
    }

    fn ends(&self, documents: Range<u64>) -> Result<Vec<u64>> {
        Ok(self.ends[documents.start as usize..documents.end as usize].to_vec())
    }
}
