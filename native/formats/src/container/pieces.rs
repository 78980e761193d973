//! An open container: its parts, joined into the pieces that the chunk cache holds.

use std::{
    collections::HashMap,
    fmt,
    ops::Range,
    path::Path,
    sync::{Arc, Mutex, OnceLock, Weak},
};

use base::{
    failure::{Failure, FailureCode, Result},
    model::Dtype,
    wording::{counted, exact},
};
use storage::FileReader;

use super::{
    Column,
    builder::{ContainerBuilder, DecodeUnit, Decoded, PIECE_TOKENS, WRITE_AGAIN},
    fault::Fault,
};
use crate::{Damage, mds::MdsHeader};

pub struct ContainerPiece {
    pub tokens: Range<u64>,
    parts: Range<usize>,
    /// How many rows start before it. If no header gives this, it is set when the previous piece is decoded.
    pub(crate) first_row: OnceLock<u64>,
    /// Why it does not decode, once that is known.
    fault: OnceLock<String>,
}

/// For each piece, the indexes among its ids at which rows start.
pub type RowStarts = Mutex<HashMap<usize, Arc<[u32]>>>;

pub struct Container {
    pub pieces: Vec<ContainerPiece>,
    pub rows: u64,
    pub columns: Vec<Column>,
    /// The index of the column that is read.
    pub(crate) chosen: usize,
    pub declared: Option<MdsHeader>,
    /// The damage found while opening it.
    pub damage: Vec<Damage>,
    dtype: Dtype,
    parts: Vec<DecodeUnit>,
    row_starts: Mutex<Weak<RowStarts>>,
}

impl fmt::Debug for Container {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} rows in {} pieces", self.rows, self.pieces.len())
    }
}

impl Container {
    pub(crate) fn new(
        ContainerBuilder { parts, rows, columns, chosen, declared, damage, dtype, .. }: ContainerBuilder,
    ) -> Self {
        let mut pieces: Vec<ContainerPiece> = Vec::new();
        let is_counted = |index: usize| parts[index..].iter().take(2).all(|part| part.first_row.is_some());
        for (index, DecodeUnit { tokens, first_row, .. }) in parts.iter().enumerate() {
            match pieces.last_mut() {
                Some(last)
                    if tokens.end - last.tokens.start <= PIECE_TOKENS && is_counted(index - 1) && is_counted(index) =>
                {
                    (last.tokens.end, last.parts.end) = (tokens.end, index + 1);
                }
                _ => pieces.push(ContainerPiece {
                    tokens: tokens.clone(),
                    parts: index..index + 1,
                    first_row: first_row.map_or_else(OnceLock::new, OnceLock::from),
                    fault: OnceLock::new(),
                }),
            }
        }
        Self { pieces, rows, columns, chosen, declared, damage, dtype, parts, row_starts: Mutex::default() }
    }

    pub fn tokens(&self) -> u64 {
        self.pieces.last().map_or(0, |piece| piece.tokens.end)
    }

    pub fn holding(&self, token: u64) -> usize {
        self.pieces.partition_point(|piece| piece.tokens.end <= token)
    }

    /// Shared by the file's readers and dropped with the last of them. It is kept outside the chunk cache because a
    /// scan asks for a segment's rows after its ids, when other threads may have evicted those pieces.
    pub fn row_starts(&self) -> Arc<RowStarts> {
        let mut shared = self.row_starts.lock().unwrap();
        let row_starts = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&row_starts);
        row_starts
    }

    /// How many rows precede a part according to the headers. One past the last part gives the total.
    fn stated_row(&self, part: usize) -> Option<u64> {
        self.parts.get(part).map_or(Some(self.rows), |part| part.first_row)
    }

    pub(crate) fn stated_first_row(&self, piece: usize) -> Option<u64> {
        self.stated_row(self.pieces.get(piece).map_or(self.parts.len(), |piece| piece.parts.start))
    }

    /// A piece's ids, and where its rows start among them. Damage is a failure with the code `CorruptFrame`.
    pub fn decode(&self, piece: usize, file: &FileReader) -> Result<(Vec<u8>, Vec<u32>)> {
        let path = &file.source.path;
        let ContainerPiece { parts, fault, .. } = &self.pieces[piece];
        if let Some(cause) = fault.get() {
            return Err(corrupt(path, cause));
        }
        let mut current = parts.start;
        let decoded = parts.clone().inspect(|&part| current = part).map(|part| self.decode_part(part, file));
        let why = match Decoded::join(decoded, self.dtype) {
            Ok(Decoded { ids, starts }) => return Ok((ids, starts.into_iter().map(|start| start as u32).collect())),
            Err(Fault::Failed(failure)) => return Err(failure),
            Err(Fault::Damaged(why) | Fault::NoTokens(why, _)) => why,
            Err(Fault::Truncated) => "it holds less than it claims".into(),
        };
        Err(corrupt(path, fault.get_or_init(|| self.cause(current, &why))))
    }

    fn decode_part(&self, index: usize, file: &FileReader) -> std::result::Result<Decoded, Fault> {
        let DecodeUnit { tokens, first_row, decode, .. } = &self.parts[index];
        let decoded = decode(file)?;
        let (held, promised) = ((decoded.ids.len() / self.dtype.width()) as u64, tokens.end - tokens.start);
        if held != promised {
            return Err(miscount(held, promised, "token").into());
        }
        match first_row.zip(self.stated_row(index + 1)).map(|(first, next)| next - first) {
            Some(rows) if rows != decoded.starts.len() as u64 => {
                Err(miscount(decoded.starts.len() as u64, rows, "row").into())
            }
            _ => Ok(decoded),
        }
    }

    fn cause(&self, part: usize, why: &str) -> String {
        let (noun, number) = self.parts[part].what;
        format!("{noun} {} is damaged: {why}.", exact(number))
    }

    /// The failure for when the rows counted up to the end of `piece` differ from what the headers declare.
    pub(crate) fn miscounted(&self, piece: usize, [held, promised]: [u64; 2], path: &Path) -> Failure {
        corrupt(path, &self.cause(self.pieces[piece].parts.start, &miscount(held, promised, "row")))
    }
}

fn miscount(held: u64, promised: u64, noun: &str) -> String {
    format!("it holds {}, not the {} promised", counted(held, noun), exact(promised))
}

fn corrupt(path: &Path, cause: &str) -> Failure {
    Failure::at(FailureCode::CorruptFrame, path, cause, WRITE_AGAIN)
}
