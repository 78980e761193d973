//! What opening a container finds out: its parts, and what is wrong with it.

use std::ops::Range;

use super::{
    Column, FileBytes,
    fault::{Fault, Outcome},
};
use crate::{
    checks::Code,
    failure::Result,
    formats::{Damage, Dtype},
    wording::{counted, exact},
};

/// A part that can be cut freely has about this many tokens, and smaller ones are joined up to it.
pub const PIECE_TOKENS: u64 = 1 << 20;
/// A compressed part can only be read from its start, so it is cut less often.
pub const COMPRESSED_PART_BYTES: u64 = 256 << 20;
const FETCH_AGAIN: &str = "A copy or download probably stopped early. Fetch this shard again.";
pub const WRITE_AGAIN: &str = "Fetch or write this shard again.";

/// The ids of some rows, little-endian, and the index among them at which each row starts.
#[derive(Debug, Default)]
pub struct Decoded {
    pub ids: Vec<u8>,
    pub starts: Vec<u64>,
}

impl Decoded {
    pub fn join(parts: impl Iterator<Item = Outcome<Self>>, dtype: Dtype) -> Outcome<Self> {
        let mut whole = Self::default();
        for part in parts {
            let (Self { ids, starts }, before) = (part?, (whole.ids.len() / dtype.width()) as u64);
            whole.starts.extend(starts.into_iter().map(|start| before + start));
            if whole.ids.is_empty() { whole.ids = ids } else { whole.ids.extend(ids) }
        }
        Ok(whole)
    }
}

pub type Decode = Box<dyn Fn(FileBytes) -> Outcome<Decoded> + Send + Sync>;

/// What can be decoded by itself.
pub struct Part {
    /// As a message names it: "row group 3".
    pub what: (&'static str, u64),
    pub tokens: Range<u64>,
    /// How many rows start before it, where a header says.
    pub first_row: Option<u64>,
    pub decode: Decode,
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Nulls {
    pub rows: u64,
    pub ids: u64,
    /// The token at which the first is.
    pub first: Option<u64>,
}

pub struct Survey {
    pub columns: Vec<Column>,
    pub chosen: usize,
    pub dtype: Dtype,
    pub format_evidence: String,
    pub dtype_evidence: String,
    pub parts: Vec<Part>,
    pub rows: u64,
    pub damage: Vec<Damage>,
    /// What an MDS shard's header says, for comparing with `index.json`.
    pub declared: Option<super::mds::Declared>,
    nulls: Nulls,
}

impl Survey {
    pub fn new(columns: Vec<Column>, chosen: usize, dtype: Dtype, format_evidence: &str) -> Self {
        let Column { name, kind, .. } = &columns[chosen];
        Self {
            format_evidence: format!("{format_evidence} The tokens are its column \"{name}\"."),
            dtype_evidence: format!("The column's type is {kind}."),
            columns,
            chosen,
            dtype,
            parts: vec![],
            rows: 0,
            damage: vec![],
            declared: None,
            nulls: Nulls::default(),
        }
    }

    pub fn tokens(&self) -> u64 {
        self.parts.last().map_or(0, |part| part.tokens.end)
    }

    pub fn add_part(&mut self, what: (&'static str, u64), first_row: Option<u64>, tokens: u64, decode: Decode) {
        let start = self.tokens();
        self.parts.push(Part { what, tokens: start..start.saturating_add(tokens), first_row, decode });
    }

    /// Those of the part that is added next.
    pub fn add_nulls(&mut self, Nulls { rows, ids, first }: Nulls) {
        let first = self.nulls.first.or(first.map(|first| self.tokens().saturating_add(first)));
        self.nulls =
            Nulls { rows: self.nulls.rows.saturating_add(rows), ids: self.nulls.ids.saturating_add(ids), first };
    }

    /// Of each code only the first is kept, and placed after the tokens so far.
    pub fn report(&mut self, damage: Damage) {
        if self.damage.iter().all(|known| known.code != damage.code) {
            self.damage.push(Damage { token_offset: damage.token_offset.or(Some(self.tokens())), ..damage });
        }
    }

    /// Reports why something, such as "row group 3", cannot be read.
    pub fn report_fault(&mut self, code: Code, what: &str, fault: Fault, file: FileBytes) -> Result<()> {
        damage_of(code, what, fault, file).map(|damage| self.report(damage))
    }

    pub fn report_trailing(&mut self, what: &str) {
        let hint = "Something was appended, or a download ran twice. Fetch this shard again.";
        self.report(Damage::new(Code::TrailingBytes, format!("bytes follow {what}."), hint));
    }

    /// Compares how many values a column that should go with the tokens has in a batch or a row group.
    pub fn compare_sibling(&mut self, sibling: usize, what: &str, [expected, actual]: [u64; 2]) {
        if expected != actual {
            let (name, own) = (&self.columns[sibling].name, &self.columns[self.chosen].name);
            let values = counted(actual, "value");
            let cause = format!("in {what}, \"{name}\" has {values} and \"{own}\" has {}.", exact(expected));
            let damage = Damage::new(Code::UnevenColumns, cause, Code::UnevenColumns.check().hint);
            self.report(Damage { values: Some((exact(expected), exact(actual))), ..damage });
        }
    }

    pub fn report_nulls(&mut self) {
        let Nulls { rows, ids, first } = self.nulls;
        let counts = [(rows, "null row"), (ids, "null id")].into_iter().filter(|&(count, _)| count > 0);
        let found = counts.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" and ");
        if !found.is_empty() {
            let cause = format!("the column \"{}\" has {found}.", self.columns[self.chosen].name);
            let damage = Damage::new(Code::NullValues, cause, Code::NullValues.check().hint);
            self.report(Damage { token_offset: first, values: Some(("no nulls".into(), found)), ..damage });
        }
    }
}

/// `code` is for bytes that are there and wrong.
pub fn damage_of(code: Code, what: &str, fault: Fault, file: FileBytes) -> Result<Damage> {
    Ok(match fault {
        Fault::Cut => {
            let cause = format!("the file ends after {}, before the end of {what}.", counted(file.length, "byte"));
            Damage::new(Code::Truncated, cause, FETCH_AGAIN)
        }
        Fault::Damaged(why) => Damage::new(code, format!("{what} is damaged: {why}."), WRITE_AGAIN),
        Fault::NoTokens(cause, hint) => Damage::new(Code::NotAShard, cause, hint),
        Fault::Failed(failure) => return Err(failure),
    })
}
