//! Longest match against a naive version.

use std::sync::Arc;

use proptest::prelude::*;

use base::model::SpecialText;

use crate::{
    cases::seeded,
    files::load,
    long_text::{from_file, in_parts},
};

fn naive(tokens: &[String], text: &[u8]) -> Vec<(u32, usize)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let matching = tokens.iter().zip(0..).filter(|(token, _)| text[at..].starts_with(token.as_bytes()));
        let longest = matching.min_by_key(|(token, _)| std::cmp::Reverse(token.len()));
        let is_character = |length: &usize| text.get(at..at + length).is_some_and(|it| str::from_utf8(it).is_ok());
        found.push((longest.map_or(tokens.len() as u32, |(_, id)| id), at));
        at += longest.map_or_else(|| (1..=4).find(is_character).unwrap_or(1), |(token, _)| token.len());
    }
    found
}

fn any_bytes() -> impl Strategy<Value = Vec<u8>> {
    let part = prop_oneof![4 => "[ab \nż中😀]{1,6}".prop_map(String::into_bytes), 1 => prop::collection::vec(any::<u8>(), 1..3)];
    prop::collection::vec(part, 0..25).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn equals_a_naive_version_at_any_chunk_size(
        tokens in prop::collection::vec("[ab \nż中]{1,4}", 2..60),
        text in any_bytes(),
        step in 1..8_usize,
    ) {
        let tokenizer = Arc::new(load(&[("list.json", &serde_json::to_vec(&tokens).unwrap())]).unwrap());
        let expected = naive(&tokens, &text);
        prop_assert_eq!(&from_file(&tokenizer, &text, step, SpecialText::Plain), &expected);
        let ids: Vec<_> = expected.into_iter().map(|(id, _)| id).collect();
        prop_assert_eq!(in_parts(&tokenizer, &text, step, SpecialText::Plain), ids);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn long_tokens_that_match_or_nearly_do_equal_a_naive_version(
        tokens in prop::collection::vec("[ab]{1,2}|a{20,70}b?|(ba){14,40}a?|a{900,1023}b", 2..30),
        text in "(a{1,90}|b|(ab){1,50}|a{900,2000}){1,40}",
    ) {
        let tokenizer = load(&[("list.json", &serde_json::to_vec(&tokens).unwrap())]).unwrap();
        let expected = Vec::from_iter(naive(&tokens, text.as_bytes()).into_iter().map(|(id, _)| id));
        prop_assert_eq!(tokenizer.encode(&text, SpecialText::Plain).unwrap(), expected);
    }
}

#[test]
fn plain_text_cannot_spell_a_long_special_token() {
    let special = format!("<|{}|>", "x".repeat(40));
    let tokens = [&special[..], &special[..36], "x", "|", ">"];
    let tokenizer = load(&[("list.json", &serde_json::to_vec(&tokens).unwrap())]).unwrap();
    assert_eq!(tokenizer.encode(&special, SpecialText::Plain).unwrap(), [1, 2, 2, 2, 2, 2, 2, 3, 4]);
    assert_eq!(tokenizer.encode(&special, SpecialText::Parse).unwrap(), [0]);
}

#[test]
fn the_three_forms_agree_and_keep_whitespace() {
    let forms: [(_, &[u8]); 4] = [
        ("list.json", br#"["<UNK>", " ", "a", " a ", "\t"]"#),
        ("map.json", br#"{"a": 2, " a ": 3, "<UNK>": 0, " ": 1, "\t": 4}"#),
        ("lines.txt", b"<UNK>\n \na\n a \n\t"),
        ("windows.txt", b"\xEF\xBB\xBF<UNK>\r\n \r\na\r\n a \r\n\t\r\n"),
    ];
    for form in forms {
        let tokenizer = load(&[form]).unwrap();
        assert_eq!(tokenizer.encode("a a  é\t", SpecialText::Plain).unwrap(), [2, 3, 1, 0, 4], "{}", form.0);
        assert_eq!((tokenizer.unknown_id(), tokenizer.vocabulary.size()), (Some(0), 5));
    }
}

#[test]
fn plain_text_cannot_spell_the_separator() {
    let tokenizer = load(&[("list.json", br#"["<s>", "<", "s", ">", "<UNK>"]"#)]).unwrap();
    assert_eq!(tokenizer.separator(None).unwrap().id, 0);
    assert_eq!(tokenizer.encode("<s><UNK>", SpecialText::Plain).unwrap(), [1, 2, 3, 4]);
    assert_eq!(tokenizer.encode("<s><UNK>", SpecialText::Parse).unwrap(), [0, 4]);
}
