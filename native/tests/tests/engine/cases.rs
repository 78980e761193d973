//! What the tests build their cases from.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use base::{
    model::{Code, Dtype, OnBadRecord, SpecialText, TextSplit},
    task::Task,
};
use dataset::{Dataset, OpenOptions};
use formats::llmc;
use tokenizer::Tokenizer;
use write::{OutputFormat, tokenize::TokenizeOptions};

pub const SEPARATOR: u32 = 50256;

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub static GPT2: LazyLock<Arc<Tokenizer>> =
    LazyLock::new(|| Arc::new(Tokenizer::load("gpt2", &project_file("resources")).unwrap()));

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(20240520), failure_persistence: None, ..Config::default() }
}

pub fn encode(text: &str) -> Vec<u32> {
    GPT2.encode(text, SpecialText::Plain).unwrap()
}

/// Any Unicode, thick with the things that splitting rules, normalizers and added tokens care about.
pub fn awkward_text(most_parts: usize) -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let tricky = [
        " ", "  ", "     ", "\n", "\r\n", "\n\n", "\t", "\u{a0}", "\u{3000}", "\u{85}", "\u{2028}", "\u{1c}", "\0", "\u{feff}",
        "'", "'s", "'S", "'ſ", "'re", "'LL", "'d", "'t", "/", "-", "...", "7", "1234567", "½", "Ⅷ", "٣",
        "e\u{301}", "\u{301}", "\u{323}\u{307}", "\u{212b}", "\u{1100}\u{1161}\u{11a8}", "\u{338}", "ǅ", "ʰ",
        "zażółć", "Hello", "WORLD", "中文", "テスト", "مرحبا", "👩‍👩‍👧", "\u{200d}", "<|endoftext|>", "<|endo", "<mask>", "[x]", "[x]y",
        "▁", "・", "。",
    ];
    let part = prop_oneof![
        6 => prop::sample::select(tricky.to_vec()).prop_map(String::from),
        2 => "[a-zA-Z]{1,9}",
        2 => any::<char>().prop_map(String::from),
        1 => (prop::sample::select(tricky.to_vec()), 2..70_usize).prop_map(|(part, times)| part.repeat(times)),
    ];
    prop::collection::vec(part, 0..most_parts).prop_map(|parts| parts.concat())
}

pub fn options(input: &Path, out: &Path) -> TokenizeOptions {
    TokenizeOptions {
        inputs: vec![input.into()],
        out: out.into(),
        name: "data".into(),
        format: OutputFormat::Llmc,
        tokenizer: "gpt2".into(),
        separator: None,
        bos: false,
        eos: false,
        quoting: None,
        input_format: None,
        encoding: None,
        text_field: "text".into(),
        split: TextSplit::Marker,
        on_bad_record: OnBadRecord::Stop,
        shuffle: None,
        resume: false,
        mmap: None,
        split_on: "<|endoftext|>".into(),
        special_text: SpecialText::Plain,
        shard_tokens: 100_000_000,
        val_every: 200,
        val_share: None,
        val_inputs: vec![],
        append: false,
        overwrite: false,
        threads: None,
    }
}

pub fn shard_bytes(dtype: Dtype, ids: &[u32]) -> Vec<u8> {
    let payload = ids.iter().flat_map(|id| id.to_le_bytes().into_iter().take(dtype.width()));
    llmc::header(dtype, ids.len() as i32).into_iter().chain(payload).collect()
}

pub fn write_shard(path: &Path, ids: &[u32]) {
    fs::write(path, shard_bytes(Dtype::Uint16, ids)).unwrap();
}

pub fn open(path: &Path, threads: usize) -> Dataset {
    let options = OpenOptions {
        paths: vec![path.into()],
        tokenizer: Some("gpt2".into()),
        threads: Some(threads),
        ..Default::default()
    };
    Dataset::open(&options, &|_| Ok(GPT2.clone()), &Task::default()).unwrap()
}

pub fn code(name: &str) -> Code {
    checks::codes().into_iter().find(|code| code.0.name == name).unwrap()
}
