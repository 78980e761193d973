//! Collects a container's parts and damage while it is being opened.

use std::{ops::Range, sync::Arc};

use base::{
    failure::Result,
    model::{Code, Dtype},
    wording::{counted, exact},
};
use storage::FileReader;

use super::{
    Column,
    fault::{Fault, ParseResult},
};
use crate::{Audit, Damage, Evidence};

/// The target size of a piece. Larger parts are cut to it where possible, and smaller ones are joined up to it.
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
    pub fn join(parts: impl Iterator<Item = ParseResult<Self>>, dtype: Dtype) -> ParseResult<Self> {
        let mut whole = Self::default();
        for part in parts {
            let (Self { ids, starts }, before) = (part?, (whole.ids.len() / dtype.width()) as u64);
            whole.starts.extend(starts.into_iter().map(|start| before + start));
            if whole.ids.is_empty() { whole.ids = ids } else { whole.ids.extend(ids) }
        }
        Ok(whole)
    }
}

pub type Decode = Box<dyn Fn(&FileReader) -> ParseResult<Decoded> + Send + Sync>;

/// A part of a container that can be decoded on its own.
pub struct DecodeUnit {
    /// Its name in messages, such as "row group 3".
    pub what: (&'static str, u64),
    pub tokens: Range<u64>,
    /// How many rows start before it, if a header says.
    pub first_row: Option<u64>,
    pub decode: Decode,
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Nulls {
    pub rows: u64,
    pub ids: u64,
    /// The token offset of the first null.
    pub first: Option<u64>,
}

pub struct ContainerBuilder {
    pub columns: Vec<Column>,
    pub chosen: usize,
    pub dtype: Dtype,
    pub format_evidence: String,
    pub dtype_evidence: Evidence,
    pub parts: Vec<DecodeUnit>,
    pub rows: u64,
    pub damage: Vec<Damage>,
    /// What an MDS shard's header says, for comparing with `index.json`.
    pub declared: Option<crate::mds::MdsHeader>,
    /// Compares the file with a checksum that its listing records.
    pub checksum: Option<Arc<dyn Audit>>,
    nulls: Nulls,
}

impl ContainerBuilder {
    pub fn new(columns: Vec<Column>, chosen: usize, dtype: Dtype, format_evidence: &str) -> Self {
        let Column { name, kind, .. } = &columns[chosen];
        Self {
            format_evidence: format!("{format_evidence} The tokens are its column \"{name}\"."),
            dtype_evidence: format!("The column's type is {kind}.").into(),
            columns,
            chosen,
            dtype,
            parts: vec![],
            rows: 0,
            damage: vec![],
            declared: None,
            checksum: None,
            nulls: Nulls::default(),
        }
    }

    pub fn tokens(&self) -> u64 {
        self.parts.last().map_or(0, |part| part.tokens.end)
    }

    pub fn add_part(&mut self, what: (&'static str, u64), first_row: Option<u64>, tokens: u64, decode: Decode) {
        let start = self.tokens();
        self.parts.push(DecodeUnit { what, tokens: start..start.saturating_add(tokens), first_row, decode });
    }

    /// Records the nulls of the part that will be added next.
    pub fn add_nulls(&mut self, Nulls { rows, ids, first }: Nulls) {
        let first = self.nulls.first.or(first.map(|first| self.tokens().saturating_add(first)));
        self.nulls =
            Nulls { rows: self.nulls.rows.saturating_add(rows), ids: self.nulls.ids.saturating_add(ids), first };
    }

    /// Records damage, keeping only the first of each code. Its offset defaults to the end of the tokens so far.
    pub fn report(&mut self, damage: Damage) {
        if self.damage.iter().all(|known| known.code != damage.code) {
            self.damage.push(Damage { token_offset: damage.token_offset.or(Some(self.tokens())), ..damage });
        }
    }

    /// Reports why something, such as "row group 3", cannot be read.
    pub fn report_fault(&mut self, code: Code, what: &str, fault: Fault, file: &FileReader) -> Result<()> {
        damage_of(code, what, fault, file).map(|damage| self.report(damage))
    }

    pub fn report_trailing(&mut self, what: &str) {
        let hint = "Something was appended, or a download ran twice. Fetch this shard again.";
        self.report(Damage::new(Code::TRAILING_BYTES, format!("bytes follow {what}."), hint));
    }

    /// Reports damage if a per-token column's length in a batch or a row group differs from that of the ids.
    pub fn check_per_token_length(&mut self, sibling: usize, what: &str, [expected, actual]: [u64; 2]) {
        if expected != actual {
            let (name, own) = (&self.columns[sibling].name, &self.columns[self.chosen].name);
            let values = counted(actual, "value");
            let cause = format!("in {what}, \"{name}\" has {values} and \"{own}\" has {}.", exact(expected));
            let damage = Damage::new(Code::UNEVEN_COLUMNS, cause, Code::UNEVEN_COLUMNS.hint());
            self.report(Damage { values: Some((exact(expected), exact(actual))), ..damage });
        }
    }

    pub fn report_nulls(&mut self) {
        let Nulls { rows, ids, first } = self.nulls;
        let counts = [(rows, "null row"), (ids, "null id")].into_iter().filter(|&(count, _)| count > 0);
        let found = counts.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" and ");
        if !found.is_empty() {
            let cause = format!("the column \"{}\" has {found}.", self.columns[self.chosen].name);
            let damage = Damage::new(Code::NULL_VALUES, cause, Code::NULL_VALUES.hint());
            self.report(Damage { token_offset: first, values: Some(("no nulls".into(), found)), ..damage });
        }
    }
}

/// `code` is used for [`Fault::Damaged`]. The other faults have their own codes.
pub fn damage_of(code: Code, what: &str, fault: Fault, file: &FileReader) -> Result<Damage> {
    Ok(match fault {
        Fault::Truncated => {
            let cause = format!("the file ends after {}, before the end of {what}.", counted(file.size(), "byte"));
            Damage::new(Code::TRUNCATED, cause, FETCH_AGAIN)
        }
        Fault::Damaged(why) => Damage::new(code, format!("{what} is damaged: {why}."), WRITE_AGAIN),
        Fault::NoTokens(cause, hint) => Damage::new(Code::NOT_A_SHARD, cause, hint),
        Fault::Failed(failure) => return Err(failure),
    })
}
