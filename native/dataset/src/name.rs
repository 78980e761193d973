//! What a shard's name says: its split and its number.

use std::path::Path;

use base::model::Split;
use storage::walk::file_name;

/// `web_train_000012.bin` is the series `web_train_`, number 12 in six digits, and the ending `.bin`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShardName {
    pub split: Option<Split>,
    pub series: String,
    pub number: Option<u64>,
    digits: usize,
    pub ending: String,
}

impl ShardName {
    pub fn of(path: &Path) -> Self {
        let name = file_name(path);
        let stem = name.rsplit_once(".mds.").or(name.rsplit_once('.')).map_or(&name[..], |(stem, _)| stem);
        // In `part-00003-of-00008` the first number is the shard's own.
        let numbered =
            stem.rsplit_once("-of-").filter(|(_, total)| total.parse::<u64>().is_ok()).map_or(stem, |it| it.0);
        let numbered = strip_words_after_number(numbered).unwrap_or(numbered);
        let series = numbered.trim_end_matches(|character: char| character.is_ascii_digit());
        Self {
            split: Split::in_name(stem)
                .or_else(|| Split::in_name(&file_name(path.parent()?)).filter(|_| is_split_folder(path))),
            series: series.into(),
            number: numbered[series.len()..].parse().ok(),
            digits: numbered.len() - series.len(),
            ending: name[numbered.len()..].into(),
        }
    }

    /// What follows the number, without the extension.
    pub fn words_after(&self) -> &str {
        self.ending.rsplit_once(".mds.").or(self.ending.rsplit_once('.')).map_or(&self.ending, |(words, _)| words)
    }

    /// How many shards `part-00003-of-00008` says there are.
    pub fn total(&self) -> Option<u64> {
        self.words_after().strip_prefix("-of-")?.parse().ok()
    }

    pub fn is_padded(&self) -> bool {
        self.number.is_some_and(|number| number.to_string().len() < self.digits)
    }

    /// Whether the number ends a word, as in `gpt2`, and so may be no counter.
    pub fn is_part_of_word(&self) -> bool {
        !self.is_padded() && self.series.ends_with(char::is_alphabetic)
    }

    /// The name of another shard of the same series.
    pub fn sibling(&self, number: u64) -> String {
        format!("{}{number:0digits$}{}", self.series, self.ending, digits = self.digits)
    }
}

/// datatrove and Megatron put words after the number, as in `00003_unshuffled`. Returns the stem without them.
fn strip_words_after_number(stem: &str) -> Option<&str> {
    let before_words = stem.trim_end_matches(|character: char| !character.is_ascii_digit());
    let digits = before_words.bytes().rev().take_while(u8::is_ascii_digit).count();
    (digits >= 3 && stem[before_words.len()..].starts_with(['_', '-'])).then_some(before_words)
}

fn is_split_folder(shard: &Path) -> bool {
    shard.parent().is_some_and(|folder| file_name(folder).chars().all(char::is_alphabetic))
}
