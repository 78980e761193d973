//! A text search rules ids out without decoding them, and must find what a regular expression finds in the whole text.

use proptest::prelude::*;
use regex::bytes::RegexBuilder;

use base::task::Task;
use explore::{Query, SearchOptions, Target};

use crate::cases::{open, seeded, write_shard};

/// Few letters, so that hits overlap and cross tokens. The last two are other cases of k and s.
const WORDS: &str = "(ab|aB|a|the| |light|house|ks|中|ż|Ż|\n|\u{212A}|\u{17F}){1,12}";

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn every_place_of_a_text_is_found_however_it_is_split(
        passages in prop::collection::vec((WORDS, 0..900_usize), 1..50),
        (from, length) in (any::<prop::sample::Index>(), 1..45_usize),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 1..9),
        ignore_case: bool,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x_train_000.bin");
        write_shard(&path, &[0]);
        let first = open(folder.path(), 1);
        let vocabulary = &first.tokenizer().unwrap().vocabulary;
        let tokens = Vec::from_iter((0..vocabulary.size()).map(|id| (id, vocabulary.bytes_of(id).unwrap())));
        let usable = Vec::from_iter(tokens.iter().filter(|it| it.1.len() == 1 || it.1.iter().all(|byte| b"abBthelighous k".contains(byte))));
        let (mut ids, mut starts, mut text, mut picks) = (vec![], vec![], vec![], picks.iter().cycle());
        for (words, gap) in &passages {
            let mut rest = words.as_bytes();
            while !rest.is_empty() {
                let fitting = Vec::from_iter(usable.iter().filter(|it| rest.starts_with(it.1)));
                let &&&(id, bytes) = picks.next().unwrap().get(&fitting);
                ids.push(id);
                rest = &rest[bytes.len()..];
            }
            ids.extend(std::iter::repeat_n(0, gap.saturating_sub(200)));
        }
        for &id in &ids {
            starts.push(text.len());
            text.extend_from_slice(tokens[id as usize].1);
        }
        let characters = Vec::from_iter(from.get(&passages).0.chars().filter(|&it| it != '\u{212A}'));
        let wanted: String = characters.iter().skip(from.index(3)).take(length).collect();
        prop_assume!(!wanted.is_empty());

        let pattern = RegexBuilder::new(&regex::escape(&wanted)).case_insensitive(ignore_case).build().unwrap();
        let token_at = |byte: usize| starts.partition_point(|&start| start <= byte) as u64 - 1;
        let found = std::iter::successors(pattern.find(&text), |found| pattern.find_at(&text, found.start() + 1));
        let expected = Vec::from_iter(found.map(|it| (token_at(it.start()), token_at(it.end() - 1) + 1)));

        let folder = tempfile::tempdir().unwrap();
        write_shard(&folder.path().join("x_train_000.bin"), &ids);
        let query = Query { target: Target::Text { text: wanted, ignore_case }, by_document: None };
        let options = SearchOptions { dataset: 0, query, from: 0, limit: 999 };
        let hits = explore::search(&open(folder.path(), 2), &options, &Task::default()).unwrap().hits;
        prop_assert_eq!(Vec::from_iter(hits.iter().map(|hit| (hit.at, hit.at + hit.tokens))), expected);
    }
}
