//! CSV and TSV. The `csv` crate is not used because it alters text silently: it accepts an unclosed quote, and drops
//! the quotes of `"Yes," she said`.

use std::{borrow::Cow, ops::Range};

use base::failure::Result;

use crate::{
    BadRecordCause, Batching, Content, Cutter, Input, Visit,
    chunker::{TextChunk, TextChunker},
    decode,
    field::{Field, eq_ignoring_case_and_spaces},
};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Used for a table of one column, where a comma is ordinary text.
const NO_DELIMITER: u8 = b'\n';
/// The header is looked for in this much of a file.
const SAMPLE_BYTES: usize = 1 << 18;
const SAMPLE_ROWS: usize = 50;
/// A longer cell in the first row is data. Treating it as a column name would lose it.
const MAX_NAME_BYTES: usize = 40;

#[derive(Debug, Clone, Copy, Default)]
pub struct Dialect {
    delimiter: u8,
    /// Whether a quote that does not enclose its cell is ordinary text. Many TSV files never use quoting.
    quotes_may_be_text: bool,
    /// Whether a space follows each delimiter, as the header shows.
    spaced: bool,
}

#[derive(Clone)]
struct Cell {
    range: Range<usize>,
    quoted: bool,
}

impl Cell {
    fn text<'a>(&self, bytes: &'a [u8]) -> std::result::Result<Cow<'a, str>, usize> {
        let text = simdutf8::compat::from_utf8(&bytes[self.range.clone()])
            .map_err(|error| self.range.start + error.valid_up_to())?;
        Ok(if self.quoted && text.contains('"') { text.replace("\"\"", "\"").into() } else { text.into() })
    }
}

#[derive(Default, Clone)]
struct Row {
    cells: Vec<Cell>,
    start: usize,
    next: usize,
    has_stray_quote: bool,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.range.is_empty()).count()
    }
}

impl Dialect {
    /// Reads the next row into `row`. `None` if there is none, or if the bytes stop inside it and `is_end` is false.
    fn advance(self, bytes: &[u8], is_end: bool, row: &mut Row) -> Option<()> {
        let mut at = row.next;
        bytes.get(at)?;
        row.cells.clear();
        (row.start, row.has_stray_quote) = (at, false);
        let ends_cell =
            |at: usize| bytes.get(at).map_or(is_end, |&byte| [self.delimiter, b'\n', b'\r'].contains(&byte));
        loop {
            let opens = bytes.get(at) == Some(&b'"');
            let closing = if opens { closing_quote(bytes, at) } else { None };
            if opens && !is_end && closing.is_none_or(|closing| closing + 1 == bytes.len()) {
                return None;
            }
            if let Some(closing) = closing.filter(|closing| ends_cell(closing + 1)) {
                row.cells.push(Cell { range: at + 1..closing, quoted: true });
                at = closing + 1;
            } else {
                row.has_stray_quote |= opens && !self.quotes_may_be_text;
                let length = memchr::memchr3(self.delimiter, b'\n', b'\r', &bytes[at..])
                    .or(is_end.then_some(bytes.len() - at))?;
                row.cells.push(Cell { range: at..at + length, quoted: false });
                at += length;
            }
            row.next = match bytes[at..] {
                [] => at,
                [b'\r'] if !is_end => return None,
                [b'\r', b'\n', ..] => at + 2,
                [b'\r' | b'\n', ..] => at + 1,
                _ => {
                    at += 1 + usize::from(self.spaced && bytes.get(at + 1) == Some(&b' '));
                    continue;
                }
            };
            return Some(());
        }
    }

    fn cut(self, bytes: &[u8], min_bytes: usize) -> Option<usize> {
        let mut row = Row::default();
        while row.next < min_bytes {
            self.advance(bytes, false, &mut row)?;
        }
        Some(row.next)
    }
}

fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += 1 + memchr::memchr(b'"', bytes.get(at + 1..)?)?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}

/// Finds the delimiter and the header, which may have a title above it.
pub fn inspect(input: &mut Input, field: &str, named_tsv: bool) -> Result<()> {
    let head = decode::head(input, SAMPLE_BYTES)?;
    let (bytes, is_end) = (&head[input.body.0 as usize..], head.len() < SAMPLE_BYTES);
    let name_of = |cell: &Cell| {
        cell.text(bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes[cell.range.clone()])).into_owned()
    };
    let try_delimiter = |delimiter: u8| {
        let (dialect, mut row) =
            (Dialect { delimiter, quotes_may_be_text: named_tsv || delimiter == b'\t', spaced: false }, Row::default());
        let all = std::iter::from_fn(|| dialect.advance(bytes, is_end, &mut row).map(|()| row.clone()));
        let rows: Vec<_> = all.filter(|row| row.filled() > 0).take(SAMPLE_ROWS).collect();
        let alike = |row: &Row| rows.iter().filter(|other| other.cells.len() == row.cells.len()).count();
        let columns = rows.iter().max_by_key(|row| (alike(row), row.cells.len()))?.cells.len();
        let named =
            rows.iter().position(|row| row.cells.iter().any(|cell| eq_ignoring_case_and_spaces(&name_of(cell), field)));
        // A spreadsheet pads its title with empty cells, and pandas leaves the first name empty.
        let is_header =
            |row: &Row| row.cells.len() == columns && (row.filled() > 1 || !row.cells[columns - 1].range.is_empty());
        let header = named.or(rows.iter().position(is_header))?;
        let width = rows[header].cells.len();
        Some(((named.is_some(), width > 1, alike(&rows[header]), width), dialect, rows[header..].to_vec()))
    };
    let Some((_, dialect, rows)) =
        DELIMITERS.into_iter().rev().filter_map(try_delimiter).max_by_key(|candidate| candidate.0)
    else {
        input.dialect.delimiter = NO_DELIMITER;
        return Ok(());
    };
    let (header, data) = (&rows[0], &rows[1..]);
    let spaced = header.cells.len() > 1 && header.cells[1..].iter().all(|cell| name_of(cell).starts_with(' '));
    let has_words = |cell: &Cell| name_of(cell).chars().any(char::is_alphabetic);
    let fields = header.cells.iter().enumerate().map(|(column, cell)| {
        let is_name = cell.range.len() <= MAX_NAME_BYTES && !name_of(cell).ends_with(['.', '!', '?']);
        Field {
            name: if spaced { name_of(cell).trim_start().trim_matches('"').into() } else { name_of(cell) },
            holds_text: is_name && data.iter().any(|row| row.cells.get(column).is_some_and(has_words)),
        }
    });
    input.fields = fields.collect();
    input.dialect =
        Dialect { delimiter: if header.cells.len() > 1 { dialect.delimiter } else { NO_DELIMITER }, spaced, ..dialect };
    input.body = (input.body.0 + header.next as u64, memchr::memchr_iter(b'\n', &bytes[..header.next]).count() as u64);
    Ok(())
}

pub(super) fn cutter<'a>(input: &'a Input, field: &'a str, batching: Batching<'a>, from: u64) -> Result<Cutter<'a>> {
    let column = input.fields.iter().position(|known| known.name == field).unwrap_or(0);
    let mut chunker = TextChunker::open(input, batching, from)?;
    Ok(Box::new(move || {
        let chunk = chunker.next(|bytes, min_bytes| input.dialect.cut(bytes, min_bytes))?;
        Ok(chunk.read_by(move |chunk, visit| read(input, chunk, column, visit)))
    }))
}

fn read(input: &Input, chunk: &TextChunk, column: usize, visit: Visit) -> Result<u64> {
    let (bytes, columns) = (&chunk.bytes[..], input.fields.len());
    let (mut lines, mut row) = (chunk.lines(), Row::default());
    while input.dialect.advance(bytes, !chunk.cut_short, &mut row).is_some() {
        let fits = row.cells.len() >= columns && row.cells[columns..].iter().all(|cell| cell.range.is_empty());
        let text = row.cells.get(column).map(|cell| cell.text(bytes));
        let content = match &text {
            _ if bytes[row.start..row.next].iter().all(|byte| b" \r\n".contains(byte))
                && (columns > 1 || row.filled() == 0) =>
            {
                continue;
            }
            _ if row.filled() == 0 => Content::Text(""),
            _ if row.has_stray_quote => Content::Bad(BadRecordCause::new(
                "a cell starts with a quote but does not end with one.",
                "Put the whole cell in quotes, and double the quotes inside it.",
            )),
            Some(Ok(text)) if fits => Content::Text(text),
            Some(Err(offset)) => Content::Bad(BadRecordCause::not_utf8(chunk.offset + *offset as u64)),
            _ => Content::Bad(BadRecordCause::new(
                format!(
                    "the row has {}, and the header {columns}.",
                    base::wording::counted(row.cells.len() as u64, "cell")
                ),
                "A cell that holds the delimiter or a line break has to be in quotes.",
            )),
        };
        visit(lines.at(row.start), content)?;
    }
    Ok(lines.total())
}
