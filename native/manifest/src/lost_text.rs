//! The characters of a corpus that its tokenizer gave no token for.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

const MAX_EXAMPLES: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LostText {
    /// Dropped, or turned into spaces.
    pub line_breaks: u64,
    /// All the others.
    pub characters: u64,
    /// Those of `characters` with the lowest code points, so that the order of counting does not matter.
    #[ts(as = "Vec<String>")]
    pub examples: BTreeSet<char>,
}

impl LostText {
    pub fn is_empty(&self) -> bool {
        self.line_breaks + self.characters == 0
    }

    pub fn count(&mut self, character: char) {
        if character == '\n' {
            self.line_breaks += 1;
        } else {
            self.characters += 1;
            self.keep_example(character);
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.line_breaks += other.line_breaks;
        self.characters += other.characters;
        other.examples.iter().for_each(|&character| self.keep_example(character));
    }

    fn keep_example(&mut self, character: char) {
        if self.examples.insert(character) && self.examples.len() > MAX_EXAMPLES {
            self.examples.pop_last();
        }
    }
}
