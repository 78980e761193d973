//! Works out from a table's first rows its delimiter, its header, and whether it uses quotes.

use base::{failure::Result, model::Quoting};

use super::rows::{Cell, Dialect, NO_DELIMITER, Quotes, Row};
use crate::{
    Input, ReadOptions, decode,
    field::{Field, SAMPLED_VALUES, eq_ignoring_case_and_spaces},
};

const DELIMITERS: [u8; 4] = *b",;\t|";
const SAMPLE_BYTES: usize = 1 << 18;
/// The header is looked for in this many rows.
const HEADER_ROWS: usize = 50;
/// A longer cell in the first row is data. Treating it as a column name would lose it.
const MAX_NAME_BYTES: usize = 40;
const MAX_NAME_WORDS: usize = 3;
/// In a table of one column any lines could be rows, so it takes this many well-formed cells to show quoting.
const MIN_QUOTED_CELLS: usize = 3;

/// The name of a column that has none.
fn numbered(column: usize) -> String {
    format!("column{}", column + 1)
}

#[derive(Clone, Copy)]
struct Sample<'a> {
    bytes: &'a [u8],
    is_end: bool,
}

impl Sample<'_> {
    fn rows(self, dialect: Dialect, from: usize) -> impl Iterator<Item = Row> {
        let mut row = Row { next: from, ..Row::default() };
        let all = std::iter::from_fn(move || dialect.advance(self.bytes, self.is_end, &mut row).map(|()| row.clone()));
        all.filter(|row| row.filled() > 0)
    }

    fn text(self, cell: &Cell) -> String {
        cell.text(self.bytes).unwrap_or_else(|_| String::from_utf8_lossy(&self.bytes[cell.range.clone()])).into_owned()
    }

    fn could_be_names(self, row: &Row) -> bool {
        row.cells.iter().map(|cell| self.text(cell)).all(|name| {
            name.len() <= MAX_NAME_BYTES
                && name.split_whitespace().count() <= MAX_NAME_WORDS
                && !name.ends_with(['.', '!', '?'])
                && !(name.trim().parse::<f64>().is_ok() && name.contains(char::is_numeric))
        })
    }

    /// The row that names the field. A title may stand above it, but not data with the field's name as a value.
    fn row_naming(self, rows: &[Row], field: &str) -> Option<usize> {
        let is_field = |cell: &Cell| eq_ignoring_case_and_spaces(&self.text(cell), field);
        let index = rows.iter().position(|row| row.cells.iter().any(is_field))?;
        let (row, column) = (&rows[index], rows[index].cells.iter().position(is_field)?);
        let follows_rows = rows[..index].iter().any(|above| above.cells.len() == row.cells.len() && above.filled() > 1);
        let recurs = || rows[index + 1..].iter().any(|below| below.cells.get(column).is_some_and(is_field));
        (!follows_rows || (self.could_be_names(row) && !recurs())).then_some(index)
    }

    /// A writer that quotes leaves no quote in a bare cell, and one that does not never has a cell that needs quotes.
    fn settle_quoting(self, dialect: Dialect, header: &Row) -> Dialect {
        let (columns, [mut stray, mut needed, mut enclosed, mut doubtful]) = (header.cells.len(), [0; 4]);
        for row in self.rows(dialect, header.start).filter(|row| row.cells.len() == columns) {
            if dialect.could_be_several_rows(&self.bytes[row.start..row.next], columns) {
                let has_doubled = |cell: &Cell| cell.quoted && self.bytes[cell.range.clone()].contains(&b'"');
                *if row.cells.iter().any(has_doubled) { &mut needed } else { &mut doubtful } += 1;
                continue;
            }
            for Cell { range, quoted } in row.cells {
                let holds = |wanted: &[u8]| self.bytes[range.clone()].iter().any(|byte| wanted.contains(byte));
                stray += usize::from(!quoted && holds(b"\""));
                needed +=
                    usize::from(quoted && (row.start == header.start || holds(&[b'"', b'\n', dialect.delimiter])));
                enclosed += usize::from(quoted);
            }
        }
        match dialect.quotes {
            Quotes::MayBeText if needed == 0 && stray > 0 => Dialect { quotes: Quotes::AreText, ..dialect },
            Quotes::MayBeText => {
                Dialect { is_quoting_certain: needed > 0 || (columns == 1 && doubtful >= MIN_QUOTED_CELLS), ..dialect }
            }
            _ => Dialect { is_quoting_certain: needed + enclosed > 0, ..dialect },
        }
    }
}

pub fn inspect(input: &mut Input, options: ReadOptions, named_tsv: bool) -> Result<()> {
    let head = decode::head(input, SAMPLE_BYTES)?;
    let sample = Sample { bytes: &head[input.body.0 as usize..], is_end: head.len() < SAMPLE_BYTES };
    let dialect_of = |delimiter: u8| {
        let quotes = match options.quoting {
            Some(Quoting::None) => Quotes::AreText,
            None if named_tsv || delimiter == b'\t' => Quotes::MayBeText,
            _ => Quotes::Enclose,
        };
        Dialect { delimiter, quotes, is_quoting_certain: options.quoting.is_some(), ..Dialect::default() }
    };
    let try_delimiter = |delimiter: u8| {
        let rows: Vec<_> = sample.rows(dialect_of(delimiter), 0).take(HEADER_ROWS).collect();
        let alike = |row: &Row| rows.iter().filter(|other| other.cells.len() == row.cells.len()).count();
        let columns = rows.iter().max_by_key(|row| (alike(row), row.cells.len()))?.cells.len();
        // A spreadsheet pads its title with empty cells, and pandas leaves the first name empty.
        let is_header =
            |row: &Row| row.cells.len() == columns && (row.filled() > 1 || !row.cells[columns - 1].range.is_empty());
        let named = sample.row_naming(&rows, options.text_field);
        let header = &rows[named.or(rows.iter().position(is_header))?];
        let width = header.cells.len();
        Some(((named.is_some(), width > 1, alike(header), width), delimiter, header.clone()))
    };
    let Some(((is_named, .., columns), delimiter, header)) =
        DELIMITERS.into_iter().rev().filter_map(try_delimiter).max_by_key(|candidate| candidate.0)
    else {
        input.dialect = dialect_of(NO_DELIMITER);
        return Ok(());
    };

    let is_numbered = (0..columns).any(|column| eq_ignoring_case_and_spaces(&numbered(column), options.text_field));
    let lacks_header = !is_named && (is_numbered || !sample.could_be_names(&header));
    let spaced = columns > 1 && header.cells[1..].iter().all(|cell| sample.text(cell).starts_with(' '));
    let delimiter_in_use = if columns > 1 { delimiter } else { NO_DELIMITER };
    let mut dialect = Dialect { delimiter: delimiter_in_use, spaced, lacks_header, ..dialect_of(delimiter) };
    if options.quoting.is_none() {
        dialect = sample.settle_quoting(dialect, &header);
    }
    let body = if lacks_header { 0 } else { header.next };
    let data: Vec<_> = sample.rows(dialect, body).take(SAMPLED_VALUES).collect();
    let fields = header.cells.iter().enumerate().map(|(column, cell)| {
        let name = match sample.text(cell) {
            _ if lacks_header => numbered(column),
            name if spaced => name.trim_start().trim_matches('"').into(),
            name => name,
        };
        let values: Vec<_> = data.iter().filter_map(|row| Some(sample.text(row.cells.get(column)?))).collect();
        let holds_text = values.iter().any(|value| value.contains(char::is_alphabetic));
        let other = values.iter().find(|value| !value.is_empty()).cloned().unwrap_or("empty".into());
        Field { name, holds_text, strings: if holds_text { values } else { vec![] }, other }
    });
    (input.fields, input.dialect) = (fields.collect(), dialect);
    input.body = (input.body.0 + body as u64, memchr::memchr_iter(b'\n', &sample.bytes[..body]).count() as u64);
    Ok(())
}
