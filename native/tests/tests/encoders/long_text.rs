//! Cuts, windows and offsets change nothing: tiny ones on small texts give the ids of the whole.

use std::{
    fs,
    sync::{Arc, LazyLock},
};

use bitcannon::regexes;
use proptest::prelude::*;
use serde_json::json;

use base::{
    failure::FailureCode,
    model::{Dtype, SpecialText},
    task::Task,
};
use tokenizer::{Ids, Tokenizer, text_file::TextFile};

use crate::{
    cases::{GPT2, awkward_text, project_file, seeded},
    tuned::{
        UNKNOWN_RULES, gpt2_with, like_llama2, like_neox, split_by, with_digits_first, with_metaspace,
        with_prefix_space,
    },
};

/// The first four give back every byte as it was.
static KINDS: LazyLock<Vec<Arc<Tokenizer>>> = LazyLock::new(|| {
    let files = [
        GPT2.json.clone(),
        split_by(&[regexes::CL100K]),
        split_by(&[regexes::O200K]),
        gpt2_with(|file| {
            file["normalizer"] =
                json!({ "type": "Replace", "pattern": { "String": "\u{e000}\u{e000}" }, "content": "" })
        }),
        split_by(&[&regexes::CL100K.replace("{1,3}", "")]),
        like_neox(),
        with_prefix_space(),
        fs::read(project_file("e2e/fixtures/tokenizers-v1/sentencepiece.json")).unwrap(),
        split_by(regexes::DEEPSEEK),
        like_llama2(),
        with_metaspace("first", false),
        with_digits_first(true),
        with_digits_first(false),
        split_by(UNKNOWN_RULES[2]),
    ];
    files.into_iter().map(|json| Arc::new(Tokenizer::from_json(json).unwrap())).collect()
});

pub fn special_texts() -> impl Strategy<Value = SpecialText> {
    prop::sample::select(vec![SpecialText::Plain, SpecialText::Parse])
}

/// The ids of a text that is cut at every safe place at least `step` bytes after the last.
pub fn in_parts(tokenizer: &Tokenizer, mut text: &[u8], step: usize, special_text: SpecialText) -> Vec<u32> {
    let (mut encoder, mut ids) = (tokenizer.encoder(special_text, Dtype::Uint32, 0), Ids::new(Dtype::Uint32));
    let mut part = text.split_off(..tokenizer.safe_cut(text, step).unwrap_or(text.len())).unwrap();
    encoder.encode_bytes(part, &mut ids, &Task::default()).unwrap();
    while !text.is_empty() {
        part = text.split_off(..tokenizer.safe_cut(text, step).unwrap_or(text.len())).unwrap();
        encoder.encode_continuation(part, &mut ids, &Task::default()).unwrap();
    }
    ids.to_vec()
}

/// Each id with its offset, read from a file `step` bytes at a time. Listing and windows must agree.
pub fn from_file(tokenizer: &Arc<Tokenizer>, text: &[u8], step: usize, special_text: SpecialText) -> Vec<(u32, usize)> {
    let folder = tempfile::tempdir().unwrap();
    let (path, task) = (folder.path().join("text"), Task::default());
    fs::write(&path, text).unwrap();
    let file = TextFile::open(&path, tokenizer.clone(), special_text).unwrap();
    let (mut listed, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let listing = file.list(at, step, true, &task).unwrap();
        let lines = listing.lines.lines().map(|line| line.split_once('\t').unwrap());
        listed.extend(lines.map(|(id, offset)| (id.parse().unwrap(), offset.parse().unwrap())));
        at = listing.next as usize;
    }
    let step = step.max(text.len() / 8);
    let windows = (0..text.len()).step_by(step).map(|at| file.window(at, step, &task).unwrap());
    let shown = windows.flat_map(|window| {
        window.tokens.ids.into_iter().map(|id| id as u32).zip(window.offsets.into_iter().map(|at| at as usize))
    });
    assert_eq!(shown.collect::<Vec<_>>(), listed);
    listed
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn safe_cuts_change_no_id(kind in 0..KINDS.len(), text in awkward_text(30), step in 1..9_usize, special in special_texts()) {
        let tokenizer = &KINDS[kind];
        prop_assert_eq!(in_parts(tokenizer, text.as_bytes(), step, special), tokenizer.encode(&text, special).unwrap());
    }

    #[test]
    fn tiny_windows_change_no_id(kind in 0..KINDS.len(), text in awkward_text(12), run in "[ab=\\-]{0,200}", window in 1..40_usize) {
        let (text, mut ids) = (text + &run, Ids::new(Dtype::Uint16));
        let mut encoder = KINDS[kind].encoder(SpecialText::Parse, Dtype::Uint16, 0);
        encoder.set_max_window(window);
        encoder.encode(&text, &mut ids, &Task::default()).unwrap();
        prop_assert_eq!(ids.to_vec(), KINDS[kind].encode(&text, SpecialText::Parse).unwrap());
    }

    #[test]
    fn offsets_are_where_the_bytes_are(kind in 0..KINDS.len(), text in awkward_text(12), step in 1..5_usize, special in special_texts()) {
        let tokenizer = &KINDS[kind];
        let (ids, offsets): (Vec<_>, Vec<_>) = from_file(tokenizer, text.as_bytes(), step, special).into_iter().unzip();
        prop_assert_eq!(&ids, &tokenizer.encode(&text, special).unwrap());
        prop_assert!(offsets.is_sorted());
        let ends = offsets.iter().skip(1).copied().chain([text.len()]);
        for ((&id, &start), end) in ids.iter().zip(&offsets).zip(ends).filter(|_| kind < 4) {
            prop_assert_eq!(tokenizer.vocabulary.bytes_of(id).unwrap(), &text.as_bytes()[start..end]);
        }
    }
}

#[test]
fn offsets_are_those_of_the_file_and_not_of_its_normal_form() {
    let offsets = |kind: usize, text: &str| -> Vec<_> {
        let tokens = from_file(&KINDS[kind], text.as_bytes(), 64, SpecialText::Parse);
        tokens.into_iter().map(|(id, at)| format!("{}@{at}", KINDS[kind].vocabulary.label(id).unwrap())).collect()
    };
    assert_eq!(offsets(5, "a cafe\u{301}   is"), ["a@0", " café@1", "   @8", "is@11"]);
    assert_eq!(offsets(6, "a  <mask>b c"), [" a@0", "<mask>@1", " b@9", " c@10"]);
    assert_eq!(offsets(9, "a▁the\nof"), [" a@0", " the@1", "\n@7", "of@8"]);
}

#[test]
fn ordinary_text_has_cuts_in_every_script() {
    for text in ["one two", "中文。中文", "مرحبا بكم", "a\nb", "{\"a\":1}"] {
        assert!(GPT2.safe_cut(text.as_bytes(), 0).is_some(), "{text}");
    }
    assert_eq!(KINDS[7].safe_cut(b"one two", 0), Some(3));
    assert_eq!(KINDS[3].safe_cut(b"one two", 0), None);
}

#[test]
fn a_long_run_can_be_cancelled_and_browsed() {
    let (run, task) = ("a".repeat(1 << 20), Task::default());
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("run"), &run).unwrap();
    let file = TextFile::open(&folder.path().join("run"), GPT2.clone(), SpecialText::Plain).unwrap();
    let window = file.window(1 << 19, 64, &task).unwrap();
    assert_eq!((window.exact, window.tokens.ids.len()), (false, 16));

    task.cancel();
    let outcome = GPT2.encoder(SpecialText::Plain, Dtype::Uint16, 0).encode(&run, &mut Ids::new(Dtype::Uint16), &task);
    assert_eq!(outcome.unwrap_err().code, FailureCode::Cancelled);
}
