//! Documents that are mostly one phrase, over and over.

use base::model::Tokens;

const MAX_PERIOD: usize = 256;
const MIN_REPEATS: usize = 4;
const MIN_LOOP_TOKENS: usize = 64;
/// A loop is looked for at this many evenly spaced places.
const PROBES: usize = 16;

/// The tokens from `from` on that are in the loop through `at`, if there is one.
fn loop_through(ids: &[u32], from: usize, at: usize) -> Option<std::ops::Range<usize>> {
    let (rest, mut found) = (&ids[at..], None);
    let of_period = |period: usize| {
        let after = rest.iter().zip(&rest[period..]).take_while(|(first, second)| first == second).count();
        let before = (from..at).rev().take_while(|&index| ids[index] == ids[index + period]).count();
        let found = at - before..at + after + period;
        (found.len() >= MIN_LOOP_TOKENS.max(MIN_REPEATS * period)).then_some(found)
    };
    Tokens::Wide(&rest[1..rest.len().min(MAX_PERIOD + 1)]).find(rest[0], |index| {
        found = found.take().or_else(|| of_period(index + 1));
    });
    found
}

/// Whether loops are over half of it.
pub fn is_loop(ids: &[u32], is_whitespace: impl Fn(u32) -> bool) -> bool {
    2 * looped_tokens(ids, is_whitespace) > ids.len()
}

/// A run of whitespace is layout, and no loop.
pub fn looped_tokens(ids: &[u32], is_whitespace: impl Fn(u32) -> bool) -> usize {
    let (mut looped, mut from) = (0, 0);
    for at in (0..ids.len()).step_by((ids.len() / PROBES).max(MIN_LOOP_TOKENS / 2)) {
        if let Some(found) = (at >= from).then(|| loop_through(ids, from, at)).flatten() {
            from = found.end;
            looped += if ids[found.clone()].iter().all(|&id| is_whitespace(id)) { 0 } else { found.len() };
        }
    }
    looped
}
