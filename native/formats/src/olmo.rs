//! What Dolma writes for OLMo: an `.npy` with no header at all, and a `.csv.gz` whose rows start with each
//! document's first token and its end. Nothing records the width.

use std::{
    collections::VecDeque,
    io::{self, Read},
    ops::Range,
    sync::{Arc, Mutex, Weak},
};

use flate2::read::MultiGzDecoder;

use base::{
    failure::{Failure, Result},
    model::{Code, Dtype},
    task::Task,
    wording::exact,
};
use storage::{FileReader, ReadMode, SourceFile};

use crate::{
    Audit, Contents, Damage, DocumentEnds, DocumentIndex, Evidence, Format, Layout, OpenData, Parsed, ReadAs, Rows,
    ShardFormat,
    format::{Reader, SidecarFormat},
    sidecar::{self, FETCH_BOTH},
    width::{self, Inferred},
};

/// A larger table is read when its documents are first needed, so that a set of thousands opens at once.
const MAX_BYTES_READ_AT_OPEN: u64 = 1 << 18;
/// gzip has no random access, so this many of the latest tables stay in memory, at 8 bytes per document.
const MAX_RECENT_TABLES: usize = 8;
static RECENT_TABLES: Mutex<VecDeque<Arc<Table>>> = Mutex::new(VecDeque::new());

pub const FORMAT: Format = Format { takes_dtype: true, ..Format::new(Reader::Sidecars(SIDECARS)) };

const SIDECARS: SidecarFormat =
    SidecarFormat { data_ending: ".npy", sidecar_endings: &[".csv.gz"], is_index: |_| false, open };

#[derive(Debug, Default)]
struct Table {
    ends: Vec<u64>,
    /// Why the rows after those in `ends` cannot be read.
    fault: Option<String>,
}

#[derive(Debug)]
struct OlmoIndex {
    file: SourceFile,
    data_bytes: u64,
    table: Mutex<Weak<Table>>,
}

#[derive(Debug)]
struct SizeCheck {
    index: Arc<OlmoIndex>,
    layout: Layout,
}

fn open(data: &FileReader, read_as: &ReadAs) -> Result<Option<Parsed>> {
    let Some(table) = sidecar::beside(data, ".npy", ".csv.gz")? else { return Ok(None) };
    let width = match read_as.dtype {
        Some(dtype) => Inferred::Ids(dtype, "You chose it.".into()),
        None => width::infer(&width::sample(data)?),
    };
    let is_chosen = read_as.dtype.is_some();
    parse(&table, data.source.bytes, width, is_chosen).map(Some)
}

/// `width` is inferred from the data. The table overrides it, unless the user chose it (`is_chosen`).
fn parse(reader: &FileReader, data_bytes: u64, width: Inferred, is_chosen: bool) -> Result<Parsed> {
    let (file, name) = (reader.source.clone(), reader.source.name());
    let is_read_now = file.bytes <= MAX_BYTES_READ_AT_OPEN || !matches!(width, Inferred::Ids(..));
    let index = Arc::new(OlmoIndex { file, data_bytes, table: Mutex::default() });
    let table = is_read_now.then(|| index.read_table(|| Ok(reader.clone()))).transpose()?;
    let by_size = table.as_ref().filter(|table| table.fault.is_none() && !is_chosen).and_then(|table| {
        let fits = |dtype: &Dtype| table.tokens().checked_mul(dtype.width() as u64) == Some(data_bytes);
        // A 32-bit file truncated by half has the size of a 16-bit one, so trust the size only if the ids agree.
        let is_plausible = |dtype: &Dtype| !matches!(width, Inferred::Ids(seen, _) if seen != *dtype);
        [Dtype::Uint16, Dtype::Uint32].into_iter().find(fits).filter(is_plausible)
    });
    let (dtype, dtype_evidence) = match (by_size, width) {
        (Some(dtype), _) => {
            (dtype, format!("The file has {} bits for each token that {name} counts.", dtype.bits()).into())
        }
        (None, Inferred::Ids(dtype, evidence)) => (dtype, evidence),
        _ => (Dtype::Uint16, Evidence::guess("the data does not show its width, and this is Dolma's default.")),
    };
    let layout = Layout { elements: data_bytes / dtype.width() as u64, ..Layout::new(ShardFormat::Olmo, dtype, 0) };
    let measure = SizeCheck { index: index.clone(), layout };
    let damage = table.as_ref().and_then(|table| measure.against(table));
    let contents = Contents {
        shape: vec![layout.elements],
        sidecars: vec![index.file.clone()],
        rows: if table.as_ref().is_some_and(|it| it.fault.is_some()) { Rows::Lost } else { Rows::Documents(index) },
        audit: table.is_none().then(|| Arc::new(measure) as Arc<dyn Audit>),
        format_evidence: format!("It has no NumPy header, and {name} lies beside it, as Dolma writes them."),
        dtype_evidence,
        ..Contents::default()
    };
    Ok(Parsed { layout: Some(layout), contents, damage })
}

impl SizeCheck {
    fn against(&self, table: &Table) -> Option<Damage> {
        let OlmoIndex { file, data_bytes, .. } = &*self.index;
        match &table.fault {
            Some(fault) => Some(Damage::new(Code::INDEX_MISMATCH, format!("{} {fault}.", file.name()), FETCH_BOTH)),
            None => {
                sidecar::measured(self.layout, Contents::default(), &file.name(), table.tokens(), *data_bytes).damage
            }
        }
    }
}

impl Audit for SizeCheck {
    fn run(&self, task: &Task) -> Result<Vec<Damage>> {
        task.check_cancelled()?;
        Ok(self.against(&*self.index.table()?).into_iter().collect())
    }
}

impl OlmoIndex {
    fn table(&self) -> Result<Arc<Table>> {
        self.read_table(|| self.file.reader(ReadMode::Sequential))
    }

    fn read_table(&self, open: impl FnOnce() -> Result<FileReader>) -> Result<Arc<Table>> {
        let mut held = self.table.lock().unwrap();
        if let Some(table) = held.upgrade() {
            return Ok(table);
        }
        let table = Arc::new(Table::read(MultiGzDecoder::new(open()?.cursor(0..u64::MAX)), self.data_bytes)?);
        *held = Arc::downgrade(&table);
        let mut recent = RECENT_TABLES.lock().unwrap();
        recent.push_front(table.clone());
        recent.truncate(MAX_RECENT_TABLES);
        Ok(table)
    }
}

/// The row that is being read. Later columns hold ids and paths, which may be quoted and span lines.
#[derive(Default)]
struct PartialRow {
    numbers: [Option<u64>; 2],
    column: usize,
    quoted: bool,
}

impl Table {
    fn tokens(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Fails only on an I/O error. Damaged content is recorded in the table's `fault`.
    fn read(mut text: impl Read, data_bytes: u64) -> Result<Self> {
        let (mut table, mut row, mut buffer) = (Self::default(), PartialRow::default(), vec![0; 1 << 16]);
        let fault = loop {
            let taken = match text.read(&mut buffer).map_err(io::Error::downcast::<Failure>) {
                Ok(0) => break table.end_row(&mut row, data_bytes).err(),
                Ok(length) => buffer[..length].iter().try_for_each(|&byte| table.take(byte, &mut row, data_bytes)),
                Err(Ok(failure)) => return Err(failure),
                Err(Err(error)) => Err(format!("cannot be decompressed ({error})")),
            };
            if let Err(fault) = taken {
                break Some(fault);
            }
        };
        Ok(Self { fault, ..table })
    }

    fn take(&mut self, byte: u8, row: &mut PartialRow, data_bytes: u64) -> std::result::Result<(), String> {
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

    fn end_row(&mut self, row: &mut PartialRow, data_bytes: u64) -> std::result::Result<(), String> {
        /// Bounds memory: the table may have at most this many more rows than the data has bytes.
        const MAX_EXTRA_ROWS: u64 = 1 << 22;
        let (rows, expected) = (self.ends.len() as u64, self.tokens());
        match std::mem::take(row) {
            PartialRow { numbers: [None, None], column: 0, .. } => Ok(()),
            _ if rows >= data_bytes.saturating_add(MAX_EXTRA_ROWS) => {
                Err("has more rows than the data has bytes".into())
            }
            PartialRow { numbers: [Some(start), Some(end)], .. } if start == expected && end >= start => {
                self.ends.push(end);
                Ok(())
            }
            PartialRow { numbers: [Some(start), Some(end)], .. } => {
                let [row, start, end, expected] = [rows + 1, start, end, expected].map(exact);
                Err(format!("has tokens {start} to {end} in row {row}, where the rows before it end at {expected}"))
            }
            _ => Err(self.malformed()),
        }
    }
}

impl DocumentIndex for OlmoIndex {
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
