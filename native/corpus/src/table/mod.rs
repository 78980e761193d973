//! CSV and TSV. The `csv` crate is not used because it alters text silently: it accepts an unclosed quote, and drops
//! the quotes of `"Yes," she said`.

mod inspect;
mod rows;

use base::{
    failure::Result,
    text::{Opt, text},
    wording::counted,
};

use self::rows::Row;
use crate::{
    BadRecordCause, Batching, Content, Cutter, Input, Visit,
    chunker::{TextChunk, TextChunker},
};

pub use inspect::inspect;
pub use rows::Dialect;

pub(super) fn cutter<'a>(input: &'a Input, field: &'a str, batching: Batching<'a>, from: u64) -> Result<Cutter<'a>> {
    let column = input.fields.iter().position(|known| known.name == field).unwrap_or(0);
    let mut chunker = TextChunker::open(input, batching, from)?;
    Ok(Box::new(move || {
        let chunk = chunker.next(|bytes, min_bytes| input.dialect.cut(bytes, min_bytes))?;
        Ok(chunk.read_by(move |chunk, visit| read(input, chunk, column, visit)))
    }))
}

/// Joining files with `cat` leaves their headers among the rows. `text` is one of the row's cells.
fn is_header_again(Input { fields, .. }: &Input, bytes: &[u8], row: &Row, text: &str) -> bool {
    let is_name = |text: &str| fields.iter().any(|field| field.name == text);
    let is_in_row = |name: &str| row.cells.iter().any(|cell| cell.text(bytes).is_ok_and(|text| text == name));
    fields.len() > 1 && is_name(text) && fields.iter().all(|field| is_in_row(&field.name))
}

fn swallows_rows(Input { dialect, fields, .. }: &Input, text: &[u8], row: &Row) -> bool {
    !dialect.is_quoting_certain
        && row.cells.iter().any(|cell| cell.quoted)
        && dialect.could_be_several_rows(text, fields.len())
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
                text!(
                    "Put the whole cell in quotes, and double those inside it. If no cell is in quotes, use {}.",
                    Opt::Quoting.set_to("none")
                ),
            )),
            _ if swallows_rows(input, &bytes[row.start..row.next], &row) => Content::Bad(BadRecordCause::new(
                format!(
                    "a quote opens a cell here that takes in the next {}, which could be rows.",
                    counted(
                        memchr::memchr_iter(b'\n', bytes[row.start..row.next].trim_ascii_end()).count() as u64,
                        "line"
                    )
                ),
                text!(
                    "If the file's quotes are only text, use {}. If they enclose cells, use {}.",
                    Opt::Quoting.set_to("none"),
                    Opt::Quoting.set_to("standard")
                ),
            )),
            Some(Ok(text)) if fits && is_header_again(input, bytes, &row, text) => {
                match *text == input.fields[column].name {
                    true => Content::Text(""),
                    false => Content::Bad(BadRecordCause::new(
                        "the header stands here again, with its columns in another order.",
                        "Files with different columns were joined. Give them separately.",
                    )),
                }
            }
            Some(Ok(text)) if fits => Content::Text(text),
            Some(Err(offset)) => Content::Bad(BadRecordCause::not_utf8(chunk.offset + *offset as u64)),
            _ => Content::Bad(BadRecordCause::new(
                format!("the row has {}, and the header {columns}.", counted(row.cells.len() as u64, "cell")),
                "A cell that holds the delimiter or a line break has to be in quotes.",
            )),
        };
        visit(lines.at(row.start), content)?;
    }
    Ok(lines.total())
}
