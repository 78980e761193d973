//! Walks a struct in Thrift's compact encoding. The Parquet crate does not expose page headers, and allocates whatever
//! size they claim, so they are checked here first.

use crate::container::fault::{Fault, ParseResult};

/// Parquet's own structs nest less than half as deep.
const MAX_DEPTH: usize = 24;

/// Gives `visit` each integer field, with the ids of the fields that lead to it. Returns the struct's length.
pub fn walk(bytes: &[u8], visit: &mut dyn FnMut(&[i16], i64)) -> ParseResult<usize> {
    let mut walk = ThriftReader { rest: bytes, path: vec![], visit };
    walk.fields(0).map(|()| bytes.len() - walk.rest.len())
}

struct ThriftReader<'a> {
    rest: &'a [u8],
    path: Vec<i16>,
    visit: &'a mut dyn FnMut(&[i16], i64),
}

impl ThriftReader<'_> {
    fn byte(&mut self) -> ParseResult<u8> {
        self.rest.split_off_first().copied().ok_or(Fault::Truncated)
    }

    fn skip(&mut self, length: u64) -> ParseResult<()> {
        self.rest.split_off(..length as usize).map(drop).ok_or(Fault::Truncated)
    }

    fn varint(&mut self) -> ParseResult<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err("a number in it has no end".into())
    }

    fn zigzag(&mut self) -> ParseResult<i64> {
        self.varint().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    fn fields(&mut self, depth: usize) -> ParseResult<()> {
        let mut id = 0_i16;
        loop {
            let header = self.byte()?;
            if header & 15 == 0 {
                return Ok(());
            }
            id = if header >> 4 == 0 { self.zigzag()? as i16 } else { id.wrapping_add((header >> 4).into()) };
            self.path.push(id);
            // Types 1 and 2 are the booleans true and false, and have no value bytes.
            if header & 15 > 2 {
                self.value(header & 15, depth + 1)?;
            }
            self.path.pop();
        }
    }

    fn value(&mut self, kind: u8, depth: usize) -> ParseResult<()> {
        match kind {
            _ if depth > MAX_DEPTH => Err("it nests too deeply".into()),
            1..=3 => self.skip(1),
            4..=6 => self.zigzag().map(|value| (self.visit)(&self.path, value)),
            7 => self.skip(8),
            8 => self.varint().and_then(|length| self.skip(length)),
            9 | 10 => {
                let header = self.byte()?;
                let count = if header >> 4 == 15 { self.varint()? } else { (header >> 4).into() };
                (0..count).try_for_each(|_| self.value(header & 15, depth + 1))
            }
            12 => self.fields(depth),
            _ => Err("it has a field of no known type".into()),
        }
    }
}
