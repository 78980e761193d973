//! Walks a struct in Thrift's compact encoding. The Parquet crate keeps page headers to itself, and allocates what
//! they claim, so they are looked at here first.

use crate::container::fault::{Fault, Outcome};

/// Parquet's own structs nest less than half as deep.
const MOST_DEPTH: usize = 24;

/// Gives `visit` each integer field, with the ids of the fields that lead to it. Returns the struct's length.
pub fn walk(bytes: &[u8], visit: &mut dyn FnMut(&[i16], i64)) -> Outcome<usize> {
    let mut walk = Walk { rest: bytes, path: vec![], visit };
    walk.fields(0).map(|()| bytes.len() - walk.rest.len())
}

struct Walk<'a> {
    rest: &'a [u8],
    path: Vec<i16>,
    visit: &'a mut dyn FnMut(&[i16], i64),
}

impl Walk<'_> {
    fn byte(&mut self) -> Outcome<u8> {
        self.rest.split_off_first().copied().ok_or(Fault::Cut)
    }

    fn skip(&mut self, length: u64) -> Outcome<()> {
        self.rest.split_off(..length as usize).map(drop).ok_or(Fault::Cut)
    }

    fn varint(&mut self) -> Outcome<u64> {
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

    fn zigzag(&mut self) -> Outcome<i64> {
        self.varint().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    fn fields(&mut self, depth: usize) -> Outcome<()> {
        let mut id = 0_i16;
        loop {
            let lead = self.byte()?;
            if lead & 15 == 0 {
                return Ok(());
            }
            id = if lead >> 4 == 0 { self.zigzag()? as i16 } else { id.wrapping_add((lead >> 4).into()) };
            self.path.push(id);
            // A field's type 1 or 2 is itself the value true or false.
            if lead & 15 > 2 {
                self.value(lead & 15, depth + 1)?;
            }
            self.path.pop();
        }
    }

    fn value(&mut self, kind: u8, depth: usize) -> Outcome<()> {
        match kind {
            _ if depth > MOST_DEPTH => Err("it nests too deeply".into()),
            1..=3 => self.skip(1),
            4..=6 => self.zigzag().map(|value| (self.visit)(&self.path, value)),
            7 => self.skip(8),
            8 => self.varint().and_then(|length| self.skip(length)),
            9 | 10 => {
                let lead = self.byte()?;
                let count = if lead >> 4 == 15 { self.varint()? } else { (lead >> 4).into() };
                (0..count).try_for_each(|_| self.value(lead & 15, depth + 1))
            }
            12 => self.fields(depth),
            _ => Err("it has a field of no known type".into()),
        }
    }
}
