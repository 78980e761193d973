//! What a drop is taken for, by its content.

use std::{fs, path::Path};

use api::{DropKind, identify};
use base::{model::Code, task::Task};

use crate::cases::open;

fn ids() -> Vec<u8> {
    (0..4000_u16).flat_map(|at| if at % 3 == 0 { 262 } else { at * 11 }.to_le_bytes()).collect()
}

/// As BERT's, it starts with a table of positions.
fn weights(name: &str, dtype: &str) -> Vec<u8> {
    let header = serde_json::json!({
        "positions": { "dtype": "I64", "shape": [1], "data_offsets": [0, 8] },
        name: { "dtype": dtype, "shape": [2], "data_offsets": [8, 12] },
    })
    .to_string();
    [&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), &[0; 12]].concat()
}

fn folder_of(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

fn kind(path: &Path) -> DropKind {
    identify(&[path.into()], &Task::default()).unwrap()
}

#[test]
fn bare_ids_are_shards_under_any_name_alone_or_in_a_folder() {
    for name in ["train.dat", "train.raw", "tokens.mmap", "train", "part.0001"] {
        let folder = folder_of(&[(name, &ids()), ("README", b"Token ids."), ("meta.json", b"{}")]);
        for path in [folder.path().join(name), folder.path().into()] {
            let dataset = open(&path, 1);
            assert_eq!((kind(&path), dataset.shards.len(), dataset.tokens), (DropKind::Shards, 1, 4000), "{path:?}");
        }
    }
}

#[test]
fn a_damaged_file_among_bare_ids_is_reported() {
    let folder = folder_of(&[("train.dat", &ids()), ("val.dat", b"")]);
    let findings = open(folder.path(), 1).header_findings();
    assert!(findings.iter().any(|it| it.code == Code::NOT_A_SHARD && it.file.as_deref() == Some("val.dat")));
}

#[test]
fn text_is_a_corpus_under_any_name_and_in_any_encoding() {
    let text = "Zażółć gęślą jaźń.\r\n\x1B[1mCafé\x1B[0m\n".repeat(400);
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<_> = text.chars().map(|it| u8::try_from(it).unwrap_or(b'?')).collect();
    let with_bom = [&b"\xFF\xFE"[..], &utf16].concat();
    for file in [("a.dat", text.as_bytes()), ("a", &latin1), ("a.raw", &with_bom), ("a.txt", &utf16)] {
        assert_eq!(kind(&folder_of(&[file]).path().join(file.0)), DropKind::Corpus, "{}", file.0);
    }
    assert_eq!(kind(folder_of(&[("a.txt", text.as_bytes()), ("stray.idx2", &ids())]).path()), DropKind::Corpus);
}

#[test]
fn a_model_folder_opens_as_its_weights() {
    let tokenizer = br#"{"version":"1.0","truncation":null,"padding":null,"added_tokens":[],"normalizer":null,
        "pre_tokenizer":null,"model":{"type":"WordLevel","vocab":{"a":0},"unk_token":"a"}}"#;
    let model = [
        ("config.json", &b"{}"[..]),
        ("model-00001-of-00002.safetensors", &weights("embed", "F16")),
        ("model-00002-of-00002.safetensors", &weights("head", "BF16")),
        ("training_args.bin", b"PK\x03\x04.."),
    ];
    let with_tokenizer = [&model[..], &[("tokenizer.json", tokenizer)]].concat();
    for (files, expected) in [(&model[..], DropKind::Shards), (&with_tokenizer, DropKind::Model)] {
        let folder = folder_of(files);
        let dataset = open(folder.path(), 1);
        let names: Vec<_> = dataset.shards.iter().flat_map(|shard| shard.contents.name.as_deref()).collect();
        assert_eq!((kind(folder.path()), names), (expected, vec!["embed", "head"]));
        assert!(dataset.header_findings().is_empty());
    }
    assert_eq!(kind(folder_of(&[("tokenizer.json", tokenizer)]).path()), DropKind::Tokenizer);
}
