//! The tuned path against `tokenizers`, and decoding against the text.

use std::fs;

use bitcannon::regexes;
use proptest::{prelude::*, test_runner::TestRunner};
use serde_json::{Value, json};

use base::{
    model::{Dtype, SpecialText},
    task::Task,
};
use tokenizer::{
    EncodePath, Ids, Tokenizer,
    pieces::{PieceKind, TokenWindow},
};

use crate::cases::{GPT2, SEPARATOR, awkward_text, encode, project_file, seeded};

pub fn gpt2_with(change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut file: Value = serde_json::from_slice(&GPT2.json).unwrap();
    change(&mut file);
    file.to_string().into_bytes()
}

pub fn split_by(patterns: &[&str]) -> Vec<u8> {
    let split =
        |pattern| json!({ "type": "Split", "pattern": { "Regex": pattern }, "behavior": "Isolated", "invert": false });
    let byte_level =
        json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": false });
    gpt2_with(|file| {
        file["model"]["ignore_merges"] = true.into();
        let stages: Vec<_> = patterns.iter().map(split).chain([byte_level]).collect();
        file["pre_tokenizer"] = json!({ "type": "Sequence", "pretokenizers": stages });
    })
}

/// SentencePiece-style BPE, from GPT-2's first merges of ASCII and some that reach across spaces.
pub fn of_characters(normalizer: Value, pre_tokenizer: Value) -> Vec<u8> {
    gpt2_with(|file| {
        let as_text = |merge: &Value| {
            merge
                .as_str()
                .map_or_else(|| format!("{} {}", merge[0].as_str().unwrap(), merge[1].as_str().unwrap()), String::from)
        };
        let usual = file["model"]["merges"].as_array().unwrap()[..3000].iter().map(as_text);
        let usual = usual.filter(|merge| merge.replace('Ġ', "").is_ascii()).map(|merge| merge.replace('Ġ', "▁"));
        let merges: Vec<_> =
            ["▁ ▁", "▁▁ ▁▁", "中 文", "- ▁", "ż ó"].map(String::from).into_iter().chain(usual).collect();
        let bytes = (0..=255).map(|byte| format!("<0x{byte:02X}>"));
        let parts = merges.iter().flat_map(|merge| merge.split(' ').map(String::from).chain([merge.replace(' ', "")]));
        let mut vocabulary = serde_json::Map::new();
        for token in bytes.chain(parts).chain(["<unk>".into(), "<|endoftext|>".into()]) {
            let id = vocabulary.len();
            vocabulary.entry(token).or_insert(id.into());
        }
        file["added_tokens"][0]["id"] = (vocabulary.len() - 1).into();
        file["added_tokens"][0]["normalized"] = false.into();
        file["model"] = json!({ "type": "BPE", "byte_fallback": true, "unk_token": "<unk>", "vocab": vocabulary, "merges": merges });
        (file["normalizer"], file["pre_tokenizer"], file["decoder"]) = (normalizer, pre_tokenizer, Value::Null);
        add_tokens(file, &[("<mask>", &["special", "lstrip"]), ("[x]", &["rstrip"])]);
    })
}

fn replace_spaces() -> Value {
    json!({ "type": "Replace", "pattern": { "String": " " }, "content": "▁" })
}

pub fn like_llama2() -> Vec<u8> {
    let stages = [json!({ "type": "Prepend", "prepend": "▁" }), replace_spaces()];
    of_characters(json!({ "type": "Sequence", "normalizers": stages }), Value::Null)
}

pub fn with_metaspace(scheme: &str, split: bool) -> Vec<u8> {
    of_characters(
        Value::Null,
        json!({ "type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split }),
    )
}

fn add_tokens(file: &mut Value, tokens: &[(&str, &[&str])]) {
    let first = file["model"]["vocab"].as_object().unwrap().len();
    for (&(content, flags), id) in tokens.iter().zip(first..) {
        let mut token = json!({ "id": id, "content": content });
        for flag in ["special", "normalized", "single_word", "lstrip", "rstrip"] {
            token[flag] = flags.contains(&flag).into();
        }
        file["added_tokens"].as_array_mut().unwrap().push(token);
    }
}

/// Encodes with both, through one encoder of each width, so that its cache is met warm as well as cold.
fn expect_equal(json: Vec<u8>, path: EncodePath, cases: u32, texts: impl Strategy<Value = String>) {
    let mut oracle = tokenizers::Tokenizer::from_bytes(&json).unwrap();
    oracle.with_truncation(None).unwrap().with_padding(None);
    let ours = Tokenizer::from_json(json).unwrap();
    assert_eq!(ours.info().path, path);
    assert_eq!(ours.vocabulary.size() as usize, oracle.get_vocab_size(true));
    for (special_text, dtype) in [(SpecialText::Plain, Dtype::Uint16), (SpecialText::Parse, Dtype::Uint32)] {
        oracle.set_encode_special_tokens(special_text == SpecialText::Plain);
        let encoder = std::cell::RefCell::new(ours.encoder(special_text, dtype, 1 << 16));
        let compare = |text: String| {
            let mut ids = Ids::new(dtype);
            encoder.borrow_mut().encode(&text, &mut ids, &Task::default()).unwrap();
            let expected = oracle.encode_fast(text, false).unwrap();
            prop_assert_eq!(ids.to_vec(), expected.get_ids());
            Ok(())
        };
        TestRunner::new(seeded(cases)).run(&texts, compare).unwrap();
    }
}

/// Short texts for the edges, and long ones that cross the splitter's windows.
fn expect_tuned_equal(json: Vec<u8>) {
    expect_equal(json, EncodePath::Tuned, 400, prop_oneof![12 => awkward_text(25), 1 => awkward_text(2000)]);
}

#[test]
fn gpt2_equals_tokenizers() {
    expect_tuned_equal(GPT2.json.clone());
}

#[test]
fn polish_equals_tokenizers() {
    expect_tuned_equal(fs::read(project_file("e2e/fixtures/polish_bpe_32k.json")).unwrap());
}

pub fn like_neox() -> Vec<u8> {
    gpt2_with(|file| {
        file["normalizer"] = json!({ "type": "NFC" });
        add_tokens(file, &[("    ", &["normalized"]), ("   ", &["normalized"]), ("  ", &["normalized"])]);
    })
}

pub fn with_prefix_space() -> Vec<u8> {
    gpt2_with(|file| {
        file["pre_tokenizer"]["add_prefix_space"] = true.into();
        add_tokens(file, &[("<mask>", &["special", "lstrip"]), ("[x]", &["rstrip"]), ("[x]y", &["special"])]);
    })
}

#[test]
fn nfc_and_added_spaces_as_in_neox_equal_tokenizers() {
    expect_tuned_equal(like_neox());
}

#[test]
fn prefix_space_and_stripping_tokens_equal_tokenizers() {
    expect_tuned_equal(with_prefix_space());
}

#[test]
fn cl100k_splitting_equals_tokenizers() {
    expect_tuned_equal(split_by(&[regexes::CL100K]));
}

#[test]
fn qwen_splitting_equals_tokenizers() {
    expect_tuned_equal(split_by(&[&regexes::CL100K.replace("{1,3}", "")]));
}

#[test]
fn o200k_splitting_equals_tokenizers() {
    expect_tuned_equal(split_by(&[regexes::O200K]));
}

#[test]
fn tekken_splitting_equals_tokenizers() {
    expect_tuned_equal(split_by(&[regexes::TEKKEN]));
}

#[test]
fn deepseek_splitting_equals_tokenizers() {
    expect_tuned_equal(split_by(regexes::DEEPSEEK));
}

pub fn with_digits_first(individual: bool) -> Vec<u8> {
    gpt2_with(|file| {
        let stages = [json!({ "type": "Digits", "individual_digits": individual }), file["pre_tokenizer"].take()];
        file["pre_tokenizer"] = json!({ "type": "Sequence", "pretokenizers": stages });
    })
}

/// With text between the matches, empty matches, and patterns that look behind, ahead and at the text's ends.
pub const UNKNOWN_RULES: [&[&str]; 4] = [
    &[r" ?[^(\s|[.,!?…。，、।۔،])]+"],
    &[r"[\r\n]", r"\s?\p{L}+", r"\s+$", r"\p{N}{1,2}(?=(?:\p{N}{3})*(?:\P{N}|$))"],
    &[r"(?<=[a-z] )\w*|\A..|x*"],
    &[],
];

#[test]
fn splitting_rules_of_a_file_s_own_equal_tokenizers() {
    for json in UNKNOWN_RULES.map(split_by).into_iter().chain([true, false].map(with_digits_first)) {
        assert!(Tokenizer::from_json(json.clone()).unwrap().slowness().unwrap().contains("regex engine"));
        expect_equal(json, EncodePath::Tuned, 100, prop_oneof![12 => awkward_text(25), 1 => awkward_text(5000)]);
    }
    assert_eq!(GPT2.slowness(), None);
}

/// As SmolLM has none for some control characters.
fn without_some_bytes() -> Vec<u8> {
    gpt2_with(|file| {
        let has_gap = |token: &str| token.contains(['q', 'ĉ', 'Å']);
        let merges = file["model"]["merges"].as_array_mut().unwrap();
        merges.retain(|merge| !has_gap(&merge.to_string()));
        let vocabulary = file["model"]["vocab"].as_object_mut().unwrap();
        vocabulary.retain(|token, _| !has_gap(token));
        vocabulary.values_mut().zip(0..).for_each(|(id, dense)| *id = json!(dense));
        file["added_tokens"][0]["id"] = file["model"]["vocab"]["<|endoftext|>"].clone();
    })
}

#[test]
fn bytes_with_no_token_are_dropped_as_tokenizers_drops_them() {
    let text = (awkward_text(25), "[aq]{0,9}", prop::sample::select(vec![1, 1, 1, 5000]));
    let text = text.prop_map(|(text, word, times)| text + &word.repeat(times));
    expect_equal(without_some_bytes(), EncodePath::Tuned, 200, text);
    let tokenizer = Tokenizer::from_json(without_some_bytes()).unwrap();
    let (mut encoder, mut offsets) = (tokenizer.encoder(SpecialText::Plain, Dtype::Uint32, 0), vec![]);
    encoder.locate(b"qthqe\tend", false, &Task::default(), |_, at| offsets.push(at)).unwrap();
    assert_eq!(offsets, [1, 6]);
    let mut lost = manifest::LostText::default();
    tokenizer::LossCounter::new(&tokenizer).unwrap().count("a quiz ż".as_bytes(), &mut lost);
    assert_eq!(lost.characters, 2);
}

#[test]
fn an_added_token_that_merges_also_give_decodes_as_they_spell_it() {
    for json in [of_characters(replace_spaces(), Value::Null), with_metaspace("never", true)] {
        let mut file: Value = serde_json::from_slice(&json).unwrap();
        let id = file["model"]["vocab"]["▁▁"].as_u64().unwrap() as u32;
        add_tokens(&mut file, &[("▁▁", &[])]);
        file["added_tokens"].as_array_mut().unwrap().last_mut().unwrap()["id"] = id.into();
        let tokenizer = Tokenizer::from_json(file.to_string().into_bytes()).unwrap();
        assert_eq!(tokenizer.vocabulary.bytes_of(id), Some(&b"  "[..]));
    }
}

#[test]
fn merges_of_characters_equal_tokenizers() {
    expect_tuned_equal(like_llama2());
    expect_tuned_equal(of_characters(replace_spaces(), Value::Null));
    ["first", "always", "never"].into_iter().for_each(|scheme| expect_tuned_equal(with_metaspace(scheme, false)));
    expect_equal(with_metaspace("always", true), EncodePath::General, 20, awkward_text(25));
}

#[test]
fn a_cache_that_fills_up_and_starts_afresh_changes_no_id() {
    let words: Vec<_> = (0..25_000_u32).map(|n| format!(" {}", format!("{n:07}").repeat(64))).collect();
    let (mut encoder, mut ids) = (GPT2.encoder(SpecialText::Plain, Dtype::Uint32, 1 << 20), Ids::new(Dtype::Uint32));
    for (number, word) in words.iter().enumerate() {
        let text = format!("{word}{} and{word}", words[number / 2]);
        ids.clear();
        encoder.encode(&text, &mut ids, &Task::default()).unwrap();
        assert!(ids.iter().flat_map(|id| GPT2.vocabulary.bytes_of(id).unwrap()).eq(text.as_bytes()));
    }
}

#[test]
fn pre_tokens_longer_than_a_window_equal_tokenizers() {
    let run = (prop::sample::select(vec![" ", "\n", "a", "=", "7", "中"]), 3000..20_000_usize);
    let text = (awkward_text(4), run, awkward_text(4)).prop_map(|(a, (part, times), b)| a + &part.repeat(times) + &b);
    for json in [GPT2.json.clone(), split_by(regexes::DEEPSEEK), split_by(UNKNOWN_RULES[0]), like_llama2()] {
        expect_equal(json, EncodePath::Tuned, 20, &text);
    }
}

#[test]
fn what_the_tuned_path_does_not_know_goes_to_tokenizers_uncut() {
    let json = gpt2_with(|file| {
        file["normalizer"] = json!({ "type": "Lowercase" });
        file["truncation"] = json!({ "direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0 });
    });
    expect_equal(json, EncodePath::General, 50, awkward_text(25));
    let single_word = gpt2_with(|file| add_tokens(file, &[("[x]", &["single_word"])]));
    expect_equal(single_word, EncodePath::General, 50, awkward_text(25));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn windows_cut_anywhere_join_up_to_the_text(text in awkward_text(20), length in 1..9_usize) {
        let ids = encode(&text);
        let (mut joined, mut tokens) = (String::new(), 0);
        for start in (0..ids.len()).step_by(length) {
            let (from, end) = (start.saturating_sub(3), (start + length).min(ids.len()));
            let context = &ids[from..(end + 3).min(ids.len())];
            let window = TokenWindow::decode(&GPT2.vocabulary, None, context, start - from..end - from, start as u64);
            for piece in window.pieces {
                prop_assert_eq!((piece.kind, piece.at), (PieceKind::Text, tokens));
                tokens += u64::from(piece.count);
                joined += &piece.text;
            }
        }
        prop_assert_eq!((joined, tokens), (text, ids.len() as u64));
    }
}

#[test]
fn damage_is_drawn_and_never_dropped() {
    let space_and_half_a_quote = 564;
    let ids = [SEPARATOR, space_and_half_a_quote, 60000, encode("hi")[0]];
    let window = TokenWindow::decode(&GPT2.vocabulary, Some(SEPARATOR), &ids, 0..4, 10);
    let pieces: Vec<_> = window.pieces.iter().map(|piece| (piece.at, piece.kind, &piece.text[..])).collect();
    use PieceKind::*;
    let expected = [
        (10, Separator, "<|endoftext|>"),
        (11, Text, " "),
        (11, Invalid, "E2 80"),
        (12, Unknown, "60000"),
        (13, Text, "hi"),
    ];
    assert_eq!(pieces, expected);
}
