//! Cuts a table's text into rows and cells.

use std::{borrow::Cow, ops::Range};

/// Used for a table of one column, where a comma is ordinary text.
pub const NO_DELIMITER: u8 = b'\n';
/// Prose is full of commas, so in CSV fewer lines than this can look like rows by chance.
const MIN_SWALLOWED_CSV_ROWS: usize = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Quotes {
    /// A cell that starts with a quote must end with one.
    #[default]
    Enclose,
    /// A quote that does not enclose its cell is ordinary text. Many TSV files never use quoting.
    MayBeText,
    AreText,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Dialect {
    pub(super) delimiter: u8,
    pub(super) quotes: Quotes,
    /// Whether the file or the user has shown that quotes enclose cells.
    pub(super) is_quoting_certain: bool,
    /// Whether a space follows each delimiter, as the header shows.
    pub(super) spaced: bool,
    pub lacks_header: bool,
}

#[derive(Clone)]
pub struct Cell {
    pub range: Range<usize>,
    pub quoted: bool,
}

impl Cell {
    pub fn text<'a>(&self, bytes: &'a [u8]) -> std::result::Result<Cow<'a, str>, usize> {
        let text = simdutf8::compat::from_utf8(&bytes[self.range.clone()])
            .map_err(|error| self.range.start + error.valid_up_to())?;
        Ok(if self.quoted && text.contains('"') { text.replace("\"\"", "\"").into() } else { text.into() })
    }
}

#[derive(Default, Clone)]
pub struct Row {
    pub cells: Vec<Cell>,
    pub start: usize,
    pub next: usize,
    pub has_stray_quote: bool,
}

impl Row {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.range.is_empty()).count()
    }
}

impl Dialect {
    /// Reads the next row into `row`. `None` if there is none, or if the bytes stop inside it and `is_end` is false.
    pub(super) fn advance(self, bytes: &[u8], is_end: bool, row: &mut Row) -> Option<()> {
        let mut at = row.next;
        bytes.get(at)?;
        row.cells.clear();
        (row.start, row.has_stray_quote) = (at, false);
        let ends_cell =
            |at: usize| bytes.get(at).map_or(is_end, |&byte| [self.delimiter, b'\n', b'\r'].contains(&byte));
        loop {
            let opens = self.quotes != Quotes::AreText && bytes.get(at) == Some(&b'"');
            let closing = if opens { closing_quote(bytes, at) } else { None };
            if opens && !is_end && closing.is_none_or(|closing| closing + 1 == bytes.len()) {
                return None;
            }
            if let Some(closing) = closing.filter(|closing| ends_cell(closing + 1)) {
                row.cells.push(Cell { range: at + 1..closing, quoted: true });
                at = closing + 1;
            } else {
                row.has_stray_quote |= opens && self.quotes == Quotes::Enclose;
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

    /// Whether a row of several lines could just as well be one row for each, with a stray quote in two of them. Some
    /// of those rows may be blank or ragged.
    pub(super) fn could_be_several_rows(self, row: &[u8], columns: usize) -> bool {
        let is_csv = self.quotes == Quotes::Enclose;
        let is_row = |line: &&[u8]| {
            let cells = memchr::memchr_iter(self.delimiter, line).count() + 1;
            (cells == columns || (cells > columns && !is_csv)) && !line.starts_with(&[self.delimiter])
        };
        let later = row.split(|&byte| byte == b'\n').skip(1).filter(|line| !line.trim_ascii().is_empty());
        let (lines, rows) = (later.clone().count(), later.filter(is_row).count());
        match is_csv {
            true => columns > 1 && rows >= MIN_SWALLOWED_CSV_ROWS && rows * 5 >= lines * 4,
            false => rows > 0 && rows * 2 >= lines,
        }
    }

    pub(super) fn cut(self, bytes: &[u8], min_bytes: usize) -> Option<usize> {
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
