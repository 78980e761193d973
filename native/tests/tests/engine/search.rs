//! A search rules ids out without decoding them, and must find what a regular expression finds in the whole text.

use std::sync::LazyLock;

use proptest::{prelude::*, sample::Index};
use regex::bytes::RegexBuilder;

use base::task::Task;
use explore::{Query, SearchOptions, Target};

use crate::cases::{GPT2, SEPARATOR, open, seeded, write_shard};

/// Few letters, so that hits overlap and cross tokens. The last two are other cases of k and s.
const WORDS: &str = "(ab|aB|a|the| |light|house|ks|中|ż|Ż|\n|\u{212A}|\u{17F}){1,12}";

/// The parts that patterns are made of.
#[rustfmt::skip]
const PARTS: &[&str] = &[
    "ab", "the", "light", "house", "中", "ż", "a+", "b*", " ?", r"\b", "^", "$", "(?m:^)", "(?m:$)", ".", r"\s", r"\n", "[a-h]+",
    "(ab|house)", "(the)?", "(?i:ks)", "|",
];

static USABLE: LazyLock<Vec<(u32, &[u8])>> = LazyLock::new(|| {
    let tokens = (0..GPT2.vocabulary.size()).map(|id| (id, GPT2.vocabulary.bytes_of(id).unwrap()));
    tokens.filter(|it| it.1.len() == 1 || it.1.iter().all(|byte| b"abBthelighous k\n".contains(byte))).collect()
});

/// One document, split into tokens at random.
struct Case {
    ids: Vec<u32>,
    starts: Vec<usize>,
    text: Vec<u8>,
}

impl Case {
    fn new(passages: &[(String, usize)], picks: &[Index]) -> Self {
        let (mut ids, mut starts, mut text, mut picks) = (vec![], vec![], vec![], picks.iter().cycle());
        for (words, gap) in passages {
            let mut rest = words.as_bytes();
            while !rest.is_empty() {
                let fitting = Vec::from_iter(USABLE.iter().filter(|it| rest.starts_with(it.1)));
                let &&(id, bytes) = picks.next().unwrap().get(&fitting);
                ids.push(id);
                rest = &rest[bytes.len()..];
            }
            ids.extend(std::iter::repeat_n(0, gap.saturating_sub(200)));
        }
        for &id in &ids {
            starts.push(text.len());
            text.extend_from_slice(GPT2.vocabulary.bytes_of(id).unwrap());
        }
        Self { ids, starts, text }
    }

    fn assert_finds<'t>(&self, target: Target, matches: impl Iterator<Item = regex::bytes::Match<'t>>) {
        let token_at = |byte: usize| self.starts.partition_point(|&start| start <= byte) as u64;
        let expected = Vec::from_iter(matches.map(|it| (token_at(it.start()), token_at(it.end() - 1) + 1)));
        let folder = tempfile::tempdir().unwrap();
        write_shard(&folder.path().join("x_train_000.bin"), &[&[SEPARATOR], &self.ids[..]].concat());
        let options = SearchOptions { dataset: 0, query: Query { target, by_document: None }, from: 0, limit: 99_999 };
        let hits = explore::search(&open(folder.path(), 2), &options, &Task::default()).unwrap().hits;
        assert_eq!(Vec::from_iter(hits.iter().map(|hit| (hit.at, hit.at + hit.tokens))), expected);
    }

    fn assert_finds_text(&self, text: String, ignore_case: bool) {
        let pattern = RegexBuilder::new(&regex::escape(&text)).case_insensitive(ignore_case).build().unwrap();
        let next = |found: &regex::bytes::Match| pattern.find_at(&self.text, found.start() + 1);
        self.assert_finds(Target::Text { text, ignore_case }, std::iter::successors(pattern.find(&self.text), next));
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn every_place_of_a_text_is_found_however_it_is_split(
        passages in prop::collection::vec((WORDS, 0..900_usize), 1..50),
        (from, length) in (any::<Index>(), 1..45_usize),
        picks in prop::collection::vec(any::<Index>(), 1..9),
        ignore_case: bool,
    ) {
        let characters = from.get(&passages).0.chars().filter(|&it| it != '\u{212A}');
        let wanted: String = characters.skip(from.index(3)).take(length).collect();
        prop_assume!(!wanted.is_empty());
        Case::new(&passages, &picks).assert_finds_text(wanted, ignore_case);
    }

    #[test]
    fn long_runs_of_overlapping_hits_are_all_found(
        (unit, times) in ("[akż]{1,2}|aab", 1..6_usize),
        runs in prop::collection::vec((1..70_usize, "[aAkKżŻ]?"), 1..6),
        picks in prop::collection::vec(any::<Index>(), 1..9),
        ignore_case: bool,
    ) {
        let passages = Vec::from_iter(runs.iter().map(|(length, end)| (unit.repeat(*length) + end, 0)));
        Case::new(&passages, &picks).assert_finds_text(unit.repeat(times), ignore_case);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_pattern_has_the_matches_that_it_has_in_the_whole_text(
        passages in prop::collection::vec((WORDS, 0..210_usize), 1..12),
        parts in prop::collection::vec(prop::sample::select(PARTS), 1..4),
        picks in prop::collection::vec(any::<Index>(), 1..9),
        ignore_case: bool,
    ) {
        let (case, text) = (Case::new(&passages, &picks), parts.concat());
        let pattern = RegexBuilder::new(&text).case_insensitive(ignore_case).build().unwrap();
        case.assert_finds(Target::Pattern { text, ignore_case }, pattern.find_iter(&case.text).filter(|it| !it.is_empty()));
    }
}
