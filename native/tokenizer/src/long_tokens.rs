//! The longest token at each position, for tokens that are long. A trie may walk far at every position and match
//! nothing. An automaton of the reversed tokens, run backwards over the text, takes one step for each byte.

use aho_corasick::{Anchored, automaton::Automaton, nfa::contiguous::NFA};

/// Tokens of this length or more are long.
pub const LONG_BYTES: usize = 32;
/// Positions that are worked out together.
const BLOCK: usize = 4096;

pub struct LongTokens {
    reversed: NFA,
    ids: Vec<u32>,
}

impl LongTokens {
    /// Takes the long ones of `tokens`. Of two equal ones, the first wins.
    pub fn new<'a>(tokens: impl Iterator<Item = (&'a [u8], u32)>) -> Result<Self, String> {
        let long = tokens.filter(|(token, _)| token.len() >= LONG_BYTES);
        let (reversed, ids): (Vec<Vec<u8>>, _) =
            long.map(|(token, id)| (token.iter().rev().copied().collect(), id)).unzip();
        Ok(Self { reversed: NFA::builder().prefilter(false).build(reversed).map_err(|error| error.to_string())?, ids })
    }
}

/// The matches in one text, for the block that was last asked about.
#[derive(Default)]
pub struct LongMatches {
    start: usize,
    found: Vec<Option<(usize, u32)>>,
}

impl LongMatches {
    /// The length and id of the longest allowed long token at `at`, which must not decrease between calls.
    pub fn at(
        &mut self,
        tokens: &LongTokens,
        text: &[u8],
        at: usize,
        is_allowed: impl Fn(&(usize, u32)) -> bool,
    ) -> Option<(usize, u32)> {
        if at >= self.start + self.found.len() {
            let LongTokens { reversed, ids } = tokens;
            let mut state = reversed.start_state(Anchored::No).expect("an NFA has every start state");
            let block = &text[at..text.len().min(at + BLOCK + reversed.max_pattern_len())];
            self.start = at;
            self.found.clear();
            self.found.extend(block.iter().rev().map(|&byte| {
                state = reversed.next_state(Anchored::No, state, byte);
                // A state lists its own pattern first, and then ever shorter ones.
                let count = if reversed.is_match(state) { reversed.match_len(state) } else { 0 };
                let patterns = (0..count).map(|index| reversed.match_pattern(state, index));
                patterns.map(|pattern| (reversed.pattern_len(pattern), ids[pattern])).find(&is_allowed)
            }));
            self.found.reverse();
            self.found.truncate(BLOCK);
        }
        self.found[at - self.start]
    }
}
