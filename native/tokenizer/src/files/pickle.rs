//! Reads nanoGPT's `meta.pkl` as data. A pickle is a program, so only the opcodes that build plain values are accepted.

use rustc_hash::FxHashMap;

use crate::MAX_IDS;

/// Containers hold indices of other values, so that nothing is copied and nothing recurses.
enum Value<'a> {
    Number(i64),
    Text(&'a [u8]),
    List(Vec<usize>),
    /// Alternating keys and values.
    Dict(Vec<usize>),
    Other,
}

const DAMAGED: &str = "the pickle is cut short or damaged";
const MAX_VALUES: usize = 4 * MAX_IDS as usize;

pub fn has_signature(head: &[u8]) -> bool {
    matches!(head, [0x80, 2..=5, ..])
}

#[derive(Default)]
struct Unpickler<'a> {
    rest: &'a [u8],
    values: Vec<Value<'a>>,
    stack: Vec<usize>,
    marks: Vec<usize>,
    memo: FxHashMap<usize, usize>,
}

impl<'a> Unpickler<'a> {
    fn number(&mut self, width: usize) -> Option<usize> {
        Some(self.rest.split_off(..width)?.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
    }

    fn text(&mut self, width: usize) -> Option<Value<'a>> {
        let length = self.number(width)?;
        self.rest.split_off(..length).map(Value::Text)
    }

    /// The top `count` values, or those above the last mark.
    fn pop(&mut self, count: Option<usize>) -> Option<Vec<usize>> {
        let from = count.map_or_else(|| self.marks.pop(), |count| self.stack.len().checked_sub(count))?;
        (from <= self.stack.len()).then(|| self.stack.split_off(from))
    }

    fn fill(&mut self, count: Option<usize>) -> Option<()> {
        let items = self.pop(count)?;
        let (Value::List(held) | Value::Dict(held)) = &mut self.values[*self.stack.last()?] else { return None };
        held.extend(items);
        Some(())
    }

    /// `Some(false)` for an opcode that is not plain data.
    fn step(&mut self, opcode: u8) -> Option<bool> {
        let made = match opcode {
            b'}' => Value::Dict(Vec::new()),
            b']' | b')' => Value::List(Vec::new()),
            b't' => Value::List(self.pop(None)?),
            0x85..=0x87 => Value::List(self.pop(Some(usize::from(opcode) - 0x84))?),
            b'K' => Value::Number(self.number(1)? as i64),
            b'M' => Value::Number(self.number(2)? as i64),
            b'J' => Value::Number((self.number(4)? as i32).into()),
            0x8C | b'C' => self.text(1)?,
            b'X' | b'B' => self.text(4)?,
            b'G' => self.number(8).map(|_| Value::Other)?,
            b'N' | 0x88 | 0x89 => Value::Other,
            _ => return self.step_without_value(opcode),
        };
        self.stack.push(self.values.len());
        self.values.push(made);
        Some(true)
    }

    /// Runs an opcode that creates no value.
    fn step_without_value(&mut self, opcode: u8) -> Option<bool> {
        match opcode {
            0x80 | 0x95 => _ = self.number(if opcode == 0x80 { 1 } else { 8 })?,
            b'(' => self.marks.push(self.stack.len()),
            0x94 => _ = self.memo.insert(self.memo.len(), *self.stack.last()?),
            b'q' | b'r' => {
                let key = self.number(if opcode == b'q' { 1 } else { 4 })?;
                self.memo.insert(key, *self.stack.last()?);
            }
            b'h' | b'j' => {
                let key = self.number(if opcode == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key)?);
            }
            b'a' => self.fill(Some(1))?,
            b's' => self.fill(Some(2))?,
            b'e' | b'u' => self.fill(None)?,
            _ => return Some(false),
        }
        Some(true)
    }

    fn itos(&self) -> Option<Vec<(u32, &'a [u8])>> {
        let text = |index: usize| if let Value::Text(text) = self.values[index] { Some(text) } else { None };
        let id = |index: usize| if let Value::Number(id) = self.values[index] { id.try_into().ok() } else { None };
        let Value::Dict(top) = &self.values[*self.stack.last()?] else { return None };
        let &[_, table] = top.as_chunks().0.iter().find(|&&[key, _]| text(key) == Some(b"itos"))?;
        match &self.values[table] {
            Value::Dict(items) => items.as_chunks().0.iter().map(|&[key, value]| id(key).zip(text(value))).collect(),
            Value::List(items) => items.iter().zip(0..).map(|(&item, id)| Some((id, text(item)?))).collect(),
            _ => None,
        }
    }
}

/// Each id of the `itos` table, with its bytes.
pub fn tokens(pickle: &[u8]) -> Result<Vec<(u32, &[u8])>, String> {
    let mut unpickler = Unpickler { rest: pickle, ..Unpickler::default() };
    loop {
        let opcode = *unpickler.rest.split_off_first().ok_or(DAMAGED)?;
        if opcode == b'.' {
            return unpickler.itos().ok_or("the pickle has no itos table from ids to text".into());
        }
        if !unpickler.step(opcode).ok_or(DAMAGED)? {
            return Err(format!("the pickle holds more than plain data (opcode 0x{opcode:02X}), and is never run"));
        }
        if unpickler.values.len() + unpickler.marks.len() + unpickler.memo.len() > MAX_VALUES {
            return Err("the pickle holds too many values".into());
        }
    }
}
