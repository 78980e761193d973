//! JSON Lines with a list of ids in each record. Nothing says how many there are, so opening reads the whole file.

use std::{
    io::{BufRead, BufReader, Read},
    ops::Range,
};

use jiter::{Jiter, JiterError, JsonValue, NumberInt, Peek};

use base::{
    bom::without_bom,
    model::{Code, Dtype},
    wording::exact,
};
use storage::FileReader;

use crate::{
    Format, ReadAs,
    container::{
        Column,
        builder::{ContainerBuilder, Decoded, Nulls, PIECE_TOKENS},
        columns::{self, TOKEN_NAMES},
        fault::{Fault, ParseResult},
        has_ending,
    },
    foreign::{self, tokenize_it},
    format::{ColumnFormat, Reader},
};

const MAX_LINE_BYTES: u64 = 256 << 20;
const BUFFER_BYTES: usize = 128 << 10;
/// A file of another name must mention a column of tokens within this many bytes.
const HEAD_BYTES: u64 = 64 << 10;

pub const FORMAT: Format = Format::new(Reader::Columns(ColumnFormat {
    is_named: |path| has_ending(path, &[".jsonl", ".ndjson"]),
    recognizes,
    columns: Some(first_columns),
    header: "its first record",
    open: |file, read_as, _| open(file, read_as),
}));

fn recognizes(file: &FileReader, head: &[u8]) -> bool {
    let mentions_tokens = |head: &[u8]| {
        TOKEN_NAMES.iter().any(|name| memchr::memmem::find(head, format!("\"{name}\"").as_bytes()).is_some())
    };
    let holds_tokens = |column: &Column| column.holds_integers && TOKEN_NAMES.contains(&&column.name[..]);
    without_bom(head).trim_ascii_start().starts_with(b"{")
        && file.read_up_to(0..HEAD_BYTES).is_ok_and(|head| mentions_tokens(&head))
        && first_columns(file).is_ok_and(|columns| columns.iter().any(holds_tokens))
}

/// The lines of a range of the file that are not blank.
struct Records {
    source: BufReader<storage::FileCursor>,
    line: Vec<u8>,
    /// Of the current line, from 1.
    number: u64,
    /// Where the current line ends.
    end: u64,
}

impl Records {
    fn new(file: &FileReader, range: Range<u64>) -> Self {
        Self {
            end: range.start,
            source: BufReader::with_capacity(BUFFER_BYTES, file.cursor(range)),
            line: vec![],
            number: 0,
        }
    }

    fn next(&mut self) -> ParseResult<Option<&[u8]>> {
        loop {
            self.line.clear();
            let length = self.source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)? as u64;
            (self.number, self.end) = (self.number + 1, self.end + length);
            match length {
                0 => return Ok(None),
                MAX_LINE_BYTES => return Err(format!("it is over {} MiB long", MAX_LINE_BYTES >> 20).into()),
                _ if without_bom(&self.line).trim_ascii().is_empty() => {}
                _ => return Ok(Some(without_bom(&self.line))),
            }
        }
    }
}

fn first_columns(file: &FileReader) -> ParseResult<Vec<Column>> {
    let mut records = Records::new(file, 0..file.size());
    let Some(JsonValue::Object(record)) = records.next()?.and_then(|line| JsonValue::parse(line, true).ok()) else {
        let (what, hint) = foreign::recognize(&file.read_up_to(0..crate::HEAD_BYTES as u64)?)
            .map_or(("text that does not start with a JSON record on one line", tokenize_it()), |it| {
                (it.what, it.hint)
            });
        return Err(Fault::NoTokens(format!("this is {what}, not a shard."), hint));
    };
    let is_integer = |value: &JsonValue| matches!(value, JsonValue::Int(_) | JsonValue::Bool(_));
    let describe = |(name, value): &(std::borrow::Cow<str>, JsonValue)| {
        let (kind, holds_integers) = match value {
            JsonValue::Array(items) if items.is_empty() => ("a list of integers", columns::is_known(name)),
            JsonValue::Array(items) if items.iter().all(is_integer) => ("a list of integers", true),
            JsonValue::Array(_) => ("a list of other values", false),
            JsonValue::Str(_) => ("text", false),
            _ => ("a single value", false),
        };
        Column { name: name.to_string(), kind: kind.into(), holds_integers }
    };
    Ok(record.iter().map(describe).collect())
}

/// Gives `put` each integer of a list, and returns how many there are. Booleans read as 0 and 1.
fn read_list(parser: &mut Jiter, mut put: impl FnMut(i32)) -> ParseResult<u64> {
    let (mut next, mut count) = (parser.next_array()?, 0);
    while let Some(peek) = next {
        let value = match peek {
            Peek::True | Peek::False => Some(parser.known_bool(peek)?.into()),
            _ => parser.known_int(peek).ok().and_then(|NumberInt::Int(value)| i32::try_from(value).ok()),
        };
        put(value.ok_or("a list holds something other than a 32-bit integer")?);
        (next, count) = (parser.array_step()?, count + 1);
    }
    Ok(count)
}

/// Sets the length of each of the `names` that the record has, and gives `put` the integers of the first.
fn read_record(line: &[u8], names: &[&str], lengths: &mut [Option<u64>], mut put: impl FnMut(i32)) -> ParseResult<()> {
    let mut parser = Jiter::new(line).with_allow_inf_nan();
    let mut key = parser.next_object()?;
    lengths.fill(None);
    while let Some(name) = key {
        match (names.iter().position(|wanted| *wanted == name), parser.peek()?) {
            (Some(index), _) if lengths[index].is_some() => return Err("it has one field twice".into()),
            (None, value) | (_, value @ Peek::Null) => parser.known_skip(value)?,
            (Some(0), _) => lengths[0] = Some(read_list(&mut parser, &mut put)?),
            (Some(index), _) => lengths[index] = Some(read_list(&mut parser, drop)?),
        }
        key = parser.next_key()?;
    }
    Ok(parser.finish()?)
}

impl From<JiterError> for Fault {
    fn from(JiterError { error_type, index }: JiterError) -> Self {
        Self::Damaged(format!("{error_type} at its byte {}", exact(index as u64 + 1)))
    }
}

fn decode(file: &FileReader, range: Range<u64>, name: &str) -> ParseResult<Decoded> {
    let (mut records, mut decoded) = (Records::new(file, range), Decoded::default());
    while let Some(line) = records.next()? {
        decoded.starts.push((decoded.ids.len() / size_of::<i32>()) as u64);
        read_record(line, &[name], &mut [None], |id| decoded.ids.extend(id.to_le_bytes()))?;
    }
    Ok(decoded)
}

/// The records that have been counted, and are not yet a part.
#[derive(Default)]
struct Pending {
    bytes: Range<u64>,
    first_line: u64,
    rows: u64,
    tokens: u64,
    nulls: Nulls,
}

impl Pending {
    fn add_to(&mut self, builder: &mut ContainerBuilder) {
        let next = Self { bytes: self.bytes.end..self.bytes.end, ..Self::default() };
        let Self { bytes, first_line, rows, tokens, nulls } = std::mem::replace(self, next);
        if rows > 0 {
            let (name, what) = (builder.columns[builder.chosen].name.clone(), ("the part from line", first_line));
            builder.add_nulls(nulls);
            builder.add_part(
                what,
                Some(builder.rows),
                tokens,
                Box::new(move |file| decode(file, bytes.clone(), &name)),
            );
            builder.rows += rows;
        }
    }
}

fn open(file: &FileReader, read_as: &ReadAs) -> ParseResult<ContainerBuilder> {
    let mut columns = first_columns(file)?;
    columns::choose(&columns, read_as, tokenize_it())?;
    // Records need not all have the same fields, so only these count as the file's columns.
    columns.retain(|column| column.holds_integers);
    let chosen = columns::choose(&columns, read_as, tokenize_it())?;
    let siblings = (0..columns.len()).filter(|&index| index != chosen && columns[index].is_per_token());
    let read: Vec<_> = std::iter::once(chosen).chain(siblings).collect();
    let names: Vec<_> = read.iter().map(|&index| &columns[index].name[..]).collect();
    let mut builder = ContainerBuilder::new(columns.clone(), chosen, Dtype::Int32, "Each line is a JSON record.");
    builder.dtype_evidence = "JSON has no element types, so the ids are read as int32.".into();

    let (mut records, mut pending) = (Records::new(file, 0..file.size()), Pending::default());
    let mut lengths = vec![None; names.len()];
    loop {
        let outcome = match records.next().transpose() {
            Some(Err(Fault::Failed(failure))) => return Err(failure.into()),
            Some(line) => line.and_then(|line| read_record(line, &names, &mut lengths, drop)),
            None => break,
        };
        let what = || format!("line {}", exact(records.number));
        if let Err(fault) = outcome {
            let is_cut = matches!(fault, Fault::Damaged(_))
                && records.end == file.size()
                && !records.line.trim_ascii_end().ends_with(b"}");
            pending.add_to(&mut builder);
            builder.report_fault(Code::CORRUPT_FRAME, &what(), if is_cut { Fault::Truncated } else { fault }, file)?;
            pending.bytes = records.end..records.end;
            continue;
        }
        let tokens = lengths[0].unwrap_or_else(|| {
            pending.nulls.rows += 1;
            pending.nulls.first.get_or_insert(pending.tokens);
            0
        });
        for (&sibling, length) in read.iter().zip(&lengths).filter(|(_, length)| length.unwrap_or(0) != tokens) {
            builder.check_per_token_length(sibling, &what(), [tokens, length.unwrap_or(0)]);
        }
        if pending.rows == 0 {
            pending.first_line = records.number;
        }
        (pending.bytes.end, pending.rows, pending.tokens) = (records.end, pending.rows + 1, pending.tokens + tokens);
        if pending.tokens.max(pending.rows) >= PIECE_TOKENS {
            pending.add_to(&mut builder);
        }
    }
    pending.add_to(&mut builder);
    Ok(builder)
}
