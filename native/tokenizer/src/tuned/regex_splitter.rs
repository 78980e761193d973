//! Splits text as a sequence of pre-tokenizers does in `tokenizers`, with that crate's own regex engine.

use std::ops::Range;

use tokenizers::utils::SysRegex;

use base::failure::Result;

pub enum Step {
    /// Each match is a piece, and so is the text between two.
    Pattern(SysRegex),
    /// Each run of digits is a piece, or each digit.
    Digits { individual: bool },
}

/// Each step splits the pieces of the one before.
pub struct RegexSplitter(pub Vec<Step>);

type Visit<'a> = &'a mut dyn FnMut(Range<usize>) -> Result<()>;

impl RegexSplitter {
    pub fn split(&self, text: &str, visit: Visit) -> Result<()> {
        split(&self.0, text, 0..text.len(), visit)
    }
}

fn split(steps: &[Step], text: &str, piece: Range<usize>, visit: Visit) -> Result<()> {
    let Some((step, later)) = steps.split_first() else { return visit(piece) };
    let (own, mut start) = (&text[piece.clone()], piece.start);
    let mut cut_at = |edge: usize| {
        let part = std::mem::replace(&mut start, piece.start + edge)..start;
        if part.is_empty() { Ok(()) } else { split(later, text, part, visit) }
    };
    match step {
        Step::Pattern(regex) => regex.find_iter(own).flat_map(<[usize; 2]>::from).try_for_each(&mut cut_at)?,
        Step::Digits { individual } => {
            let mut follows_digit = false;
            for (at, is_digit) in own.char_indices().map(|(at, character)| (at, character.is_numeric())) {
                if std::mem::replace(&mut follows_digit, is_digit) != is_digit || (is_digit && *individual) {
                    cut_at(at)?;
                }
            }
        }
    }
    cut_at(own.len())
}
