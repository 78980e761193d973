//! The general path: where it cuts a document, what it loses, and BERT's vocabulary file.

use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::{Value, json};

use base::model::SpecialText;
use manifest::LostText;
use tokenizer::{EncodePath, LossCounter, Tokenizer};

use crate::{
    cases::{awkward_text, encode, seeded},
    files::load,
    long_text::{in_parts, special_texts},
    tuned::{gpt2_with, of_characters},
};

fn bert_vocabulary(more: &[&str], line_end: &str) -> String {
    let letters = ('a'..='z').flat_map(|letter| [letter.to_string(), format!("##{letter}")]);
    let others =
        ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "hello", ",", "中"].iter().chain(more).map(|it| it.to_string());
    others.chain(letters).map(|token| token + line_end).collect()
}

fn bert() -> Tokenizer {
    load(&[("vocab.txt", bert_vocabulary(&[], "\n").as_bytes())]).unwrap()
}

fn spelled(tokenizer: &Tokenizer, text: &str) -> String {
    let ids = tokenizer.encode(text, SpecialText::Plain).unwrap();
    ids.into_iter().map(|id| tokenizer.vocabulary.label(id).unwrap()).collect::<Vec<_>>().join("|")
}

/// Pipelines that have cuts. A normalizer that the tuned path does not know keeps each on the general one.
static WITH_CUTS: LazyLock<Vec<Tokenizer>> = LazyLock::new(|| {
    let sequence = |key: &str, parts: Value| json!({ "type": "Sequence", key: parts });
    let metaspace =
        |scheme| json!({ "type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": true });
    let squeeze = json!({ "type": "Replace", "pattern": { "Regex": " {2,}" }, "content": "▁" });
    let strip = json!({ "type": "Strip", "strip_left": false, "strip_right": true });
    let nfkc = json!({ "type": "NFKC" });
    let byte_level =
        |prefix| json!({ "type": "ByteLevel", "add_prefix_space": prefix, "trim_offsets": true, "use_regex": true });
    let digits = json!({ "type": "Digits", "individual_digits": true });
    let files = [
        bert().json,
        of_characters(json!({ "type": "Lowercase" }), json!({ "type": "Whitespace" })),
        of_characters(
            nfkc.clone(),
            sequence("pretokenizers", json!([{ "type": "WhitespaceSplit" }, metaspace("first")])),
        ),
        of_characters(sequence("normalizers", json!([nfkc, strip, squeeze])), metaspace("always")),
        of_characters(json!({ "type": "Nmt" }), metaspace("first")),
        gpt2_with(|file| {
            file["normalizer"] = json!({ "type": "NFKD" });
            file["pre_tokenizer"] = sequence("pretokenizers", json!([digits, byte_level(true)]));
        }),
    ];
    files.into_iter().map(|json| Tokenizer::from_json(json).unwrap()).collect()
});

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn cuts_change_no_id(kind in 0..6_usize, words in prop::collection::vec(awkward_text(3), 1..12), special in special_texts()) {
        let (tokenizer, text) = (&WITH_CUTS[kind], words.join("a b"));
        prop_assert_eq!(tokenizer.info().path, EncodePath::General);
        prop_assert!(words.len() == 1 || tokenizer.safe_cut(text.as_bytes(), 0).is_some());
        prop_assert_eq!(in_parts(tokenizer, text.as_bytes(), 1, special), tokenizer.encode(&text, special).unwrap());
    }
}

#[test]
fn a_long_document_gets_the_ids_of_the_crate() {
    let (tokenizer, text) = (bert(), "Hello, the café\n中文 x".repeat(10_000));
    let oracle = tokenizers::Tokenizer::from_bytes(&tokenizer.json).unwrap().encode_fast(&text[..], false).unwrap();
    assert!(tokenizer.encode(&text, SpecialText::Plain).unwrap() == oracle.get_ids());
    let failure = tokenizer.encode(&"a".repeat(17 << 20), SpecialText::Plain).unwrap_err();
    assert!(failure.message.to_string().contains("over 16 MiB"), "{failure}");
}

#[test]
fn a_bert_vocabulary_is_wordpiece_with_its_own_casing() {
    assert_eq!(spelled(&bert(), "Héllo, thex 中?"), " hello| ,| the|x| 中|[UNK]");
    let cased = bert_vocabulary(&["The"], " \r\n");
    assert_eq!(spelled(&load(&[("any.txt", cased.as_bytes())]).unwrap(), "The the"), " The| the");
    let settings = ("tokenizer_config.json", &br#"{"do_lower_case": true}"#[..]);
    assert_eq!(spelled(&load(&[("vocab.txt", cased.as_bytes()), settings]).unwrap(), "The the"), " the| the");
    let with_space = load(&[("vocab.txt", bert_vocabulary(&[" "], "\n").as_bytes())]).unwrap();
    assert_eq!(with_space.info().path, EncodePath::Greedy);
}

#[test]
fn dropout_is_off_on_both_paths() {
    let text = "the quick brown foxes are jumping over several sleeping dogs ".repeat(20);
    for (normalizer, path) in [(Value::Null, EncodePath::Tuned), (json!({ "type": "Lowercase" }), EncodePath::General)]
    {
        let file = gpt2_with(|file| (file["model"]["dropout"], file["normalizer"]) = (json!(0.5), normalizer));
        let tokenizer = Tokenizer::from_json(file).unwrap();
        assert_eq!(
            (tokenizer.info().path, tokenizer.encode(&text, SpecialText::Plain).unwrap()),
            (path, encode(&text))
        );
    }
}

fn lost(tokenizer: &Tokenizer, text: &str) -> (u64, u64, String) {
    let mut lost = LostText::default();
    LossCounter::new(tokenizer).unwrap().count(text.as_bytes(), &mut lost);
    (lost.line_breaks, lost.characters, lost.examples.into_iter().collect())
}

#[test]
fn dropped_characters_are_counted_and_unknown_or_rewritten_ones_are_not() {
    // "Ã" is the first byte of "ï", so half of that character is left.
    let gaps = gpt2_with(|file| {
        let is_kept = |token: &str| !token.contains(['0', '2', '4', 'Ã']);
        file["model"]["vocab"].as_object_mut().unwrap().retain(|token, _| is_kept(token));
        file["model"]["merges"].as_array_mut().unwrap().retain(|merge| is_kept(&merge.to_string()));
        file["added_tokens"] = json!([]);
    });
    assert_eq!(lost(&Tokenizer::from_json(gaps).unwrap(), "In 2024 (naïve),\n\t19 ż"), (0, 5, "024ï".into()));
    assert_eq!(lost(&bert(), "Hé\u{200b}llo,\r\n\n?ż 文\u{a0}x"), (2, 1, "\u{200b}".into()));
    assert_eq!(lost(&WITH_CUTS[5], "Any text,\n\tof ﬁne 中文\0"), (0, 0, String::new()));
}
