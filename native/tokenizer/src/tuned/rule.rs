//! The usual splitting rules, as the patterns that define them.

use std::{ops::Range, sync::OnceLock};

use bitcannon::regexes;
use regex::Regex;
use serde::{Deserialize, Serialize};
use tokenizers::utils::SysRegex;

use super::regex_splitter::{RegexSplitter, Step};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Gpt2,
    Cl100k,
    Qwen,
    /// Qwen's, with marks taken for letters.
    Qwen35,
    O200k,
    Tekken,
    Deepseek,
}

pub const RULES: [Rule; 7] =
    [Rule::Gpt2, Rule::Cl100k, Rule::Qwen, Rule::Qwen35, Rule::O200k, Rule::Tekken, Rule::Deepseek];
const LOOKAHEAD: &str = r"\s+(?!\S)|";

/// DeepSeek's three patterns as one, matching only the first pre-token. `\C` stands for its CJK range. Where a
/// pre-token leaves its last character to the next one, a capture group marks its real end.
const DEEPSEEK_FIRST: &str = r"(?x)
    \pN{1,3}
    | [\C--\pL\pP\pS]?[\C&&[\pL\pM]]+ | [\C&&[\pP\pS]]+
    | ([\C--\pL\pM\pP\pS]+)[\C--\pL\pM\pP\pS][\C&&[\pL\pM]] | [\C--\pL\pM\pP\pS]+
    | [[:punct:]][A-Za-z]+ | [^\r\n\pL\pP\pS\pN\C]?[\pL\pM--\C]+ | \x20?[\pP\pS--\C]+[\r\n]* | \s*[\r\n]+
    | (\s+)\s[^\s\pN\C] | \s+
    | ([^\s\pL\pM\pP\pS\pN\C]+)[^\s\pL\pM\pP\pS\pN\C][\pL\pM--\C] | [^\s\pL\pM\pP\pS\pN\C]+";

impl Rule {
    pub fn of_patterns(patterns: &[&str]) -> Option<Self> {
        // Files write a line end as itself or as an escape.
        let escaped: Vec<_> = patterns.iter().map(|it| it.replace('\r', r"\r").replace('\n', r"\n")).collect();
        RULES.into_iter().find(|rule| rule.patterns() == escaped)
    }

    /// The rule's patterns. Each one splits the pieces that the previous one produced.
    pub fn patterns(self) -> Vec<String> {
        match self {
            Self::Gpt2 => vec![regexes::GPT2.into()],
            Self::Cl100k => vec![regexes::CL100K.into()],
            Self::Qwen => vec![regexes::CL100K.replace("{1,3}", "")],
            Self::Qwen35 => {
                let words = Self::Qwen.patterns()[0].replace(r"\p{L}+", r"[\p{L}\p{M}]+");
                vec![words.replace(r"[^\s\p{L}", r"[^\s\p{L}\p{M}")]
            }
            Self::O200k => vec![regexes::O200K.into()],
            Self::Tekken => vec![regexes::TEKKEN.into()],
            Self::Deepseek => regexes::DEEPSEEK.iter().map(|&pattern| pattern.into()).collect(),
        }
    }

    /// Gives `each` the pre-tokens, by the regex engine of `tokenizers` itself.
    pub fn split_by_regex(self, text: &str, each: &mut dyn FnMut(Range<usize>)) {
        static COMPILED: [OnceLock<RegexSplitter>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
        let step = |pattern: &String| Step::Pattern(SysRegex::new(pattern).expect("the patterns are valid"));
        let splitter =
            COMPILED[self as usize].get_or_init(|| RegexSplitter(self.patterns().iter().map(step).collect()));
        let visited = splitter.split(text, &mut |piece| {
            each(piece);
            Ok(())
        });
        visited.expect("only a visit can fail");
    }

    /// The length of the first pre-token of `text`. It uses an automaton, so memory does not grow with that length.
    pub fn first_length(self, text: &str) -> usize {
        static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
        let regex = COMPILED[self as usize].get_or_init(|| {
            let pattern = match self {
                Self::Deepseek => DEEPSEEK_FIRST.replace(r"\C", r"[\u4E00-\u9FA5\u3040-\u30FF]"),
                // Emulate the lookahead: a run of spaces leaves its last one to the following word.
                _ => self.patterns()[0].replace(LOOKAHEAD, r"(\s+)\s\S|"),
            };
            Regex::new(&format!("^(?:{pattern})")).expect("the patterns are valid")
        });
        let found = regex.captures(text).expect("the patterns match any character");
        found.iter().flatten().map(|group| group.end()).min().unwrap_or(text.len())
    }
}
