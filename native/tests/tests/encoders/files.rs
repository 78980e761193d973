//! The files that tokenizers come in, whole and damaged.

use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use base::{
    failure::{FailureCode, Result},
    model::SpecialText,
};
use tokenizer::{EncodePath, Tokenizer, is_tokenizer_file};

use crate::cases::{GPT2, encode, project_file, seeded};

const TEXT: &str = "Zażółć gęślą jaźń, 中文 and   1234567 don't\n\n end";
/// `pickle.dumps({"vocab_size": 2, "itos": {0: "a", 1: "ż"}, "stoi": {"a": 0, "ż": 1}}, 4)`
const META: &[u8] =
    b"\x80\x04\x95\x3F\0\0\0\0\0\0\0}\x94(\x8C\x0Avocab_size\x94K\x02\x8C\x04itos\x94}\x94(K\0\x8C\x01a\x94K\x01\
    \x8C\x02\xC5\xBC\x94u\x8C\x04stoi\x94}\x94(h\x04K\0h\x05K\x01uu.";

/// Writes the files into one folder and loads the first.
pub fn load(files: &[(&str, &[u8])]) -> Result<Tokenizer> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| fs::write(folder.path().join(name), content).unwrap());
    Tokenizer::load(folder.path().join(files[0].0).to_str().unwrap(), folder.path())
}

fn llmc_table() -> Vec<u8> {
    let header = [20240328_u32, 2, 3, 2].into_iter().chain([0; 252]).flat_map(u32::to_le_bytes);
    header.chain(*b"\x01a\x02\xE2\x80\x05<eot>").collect()
}

fn sentencepiece_model() -> Vec<u8> {
    let kept = fs::read(project_file("e2e/fixtures/tokenizers-v1/sentencepiece.json")).unwrap();
    base64::decode(serde_json::from_slice::<Value>(&kept).unwrap()["file"].as_str().unwrap()).unwrap()
}

#[test]
fn vocab_and_merges_equal_the_tokenizer_json() {
    let model = &serde_json::from_slice::<Value>(&GPT2.json).unwrap()["model"];
    let line = |merge: &Value| {
        merge
            .as_str()
            .map_or_else(|| format!("{} {}", merge[0].as_str().unwrap(), merge[1].as_str().unwrap()), String::from)
    };
    let merges = model["merges"]
        .as_array()
        .unwrap()
        .iter()
        .fold("#version: 0.2".to_owned(), |all, merge| all + "\n" + &line(merge));
    let vocab = model["vocab"].to_string();
    let tokenizer = load(&[("merges.txt", merges.as_bytes()), ("vocab.json", vocab.as_bytes())]).unwrap();
    assert_eq!(
        (tokenizer.info().path, tokenizer.vocabulary.specials()),
        (EncodePath::Tuned, GPT2.vocabulary.specials())
    );
    assert_eq!(tokenizer.encode(TEXT, SpecialText::Plain).unwrap(), encode(TEXT));

    let alone = load(&[("vocab.json", vocab.as_bytes())]).err().unwrap();
    assert!(alone.message.to_string().contains("merges.txt is not beside it"), "{alone:?}");
}

#[test]
fn ranks_equal_the_merges_that_they_came_from() {
    let line = |id| format!("{} {id}\n", base64::encode(GPT2.vocabulary.bytes_of(id).unwrap()));
    let published = load(&[("any.tiktoken", (0..50256).map(line).collect::<String>().as_bytes())]).unwrap();
    let kept = Tokenizer::from_json(published.json.clone()).unwrap();
    assert_eq!(kept.encode(TEXT, SpecialText::Plain).unwrap(), encode(TEXT));
    assert_eq!(kept.separator(None), GPT2.separator(None));

    let own: String = (0..300).map(line).collect();
    assert!(load(&[("own.tiktoken", own.as_bytes())]).err().unwrap().message.to_string().contains("how text is split"));
    assert_eq!(load(&[("own-cl100k.tiktoken", own.as_bytes())]).unwrap().separator(None).unwrap().id, 300);
}

#[test]
fn the_separator_comes_from_the_files_beside_it() {
    let separator = |name: &str, settings: Value| {
        let model = sentencepiece_model();
        let tokenizer = load(&[("tokenizer.model", &model), (name, settings.to_string().as_bytes())]).unwrap();
        format!("{} {}", tokenizer.separator(None).unwrap().text, tokenizer.separator_evidence().unwrap())
    };
    let both = json!({ "eos_token": "</s>", "bos_token": { "content": "<s>" } });
    assert_eq!(separator("tokenizer_config.json", both), "<s> It is the bos_token of tokenizer_config.json.");
    let end = json!({ "eos_token": "</s>", "bos_token": null });
    assert_eq!(separator("special_tokens_map.json", end), "</s> It is the eos_token of special_tokens_map.json.");
    assert_eq!(
        separator("config.json", json!({ "bos_token_id": 99 })),
        "<s> It is the SentencePiece model's start marker."
    );
    let bare = load(&[("list.json", br#"["a", "b"]"#)]).unwrap();
    assert_eq!(bare.separator(None).unwrap_err().code, FailureCode::UnknownSeparator);
}

#[test]
fn tables_decode_and_refuse_to_encode() {
    let (llmc, nanogpt) = (load(&[("t.bin", &llmc_table())]).unwrap(), load(&[("meta.pkl", META)]).unwrap());
    assert_eq!(llmc.vocabulary.bytes_of(1), Some(&b"\xE2\x80"[..]));
    assert_eq!(llmc.separator(None).unwrap().text, "<eot>");
    assert_eq!((nanogpt.vocabulary.size(), nanogpt.vocabulary.label(1).unwrap()), (2, "ż".into()));
    assert!(nanogpt.encode("a", SpecialText::Plain).unwrap_err().message.to_string().contains("can only decode"));
    let program = load(&[("meta.pkl", b"\x80\x02cbuiltins\nprint\n)R.")]).err().unwrap();
    assert!(program.message.to_string().contains("never run"), "{program:?}");
}

#[test]
fn a_dropped_tokenizer_is_told_from_a_corpus_or_a_shard() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(&str, &[u8], bool); 11] = [
        ("any", &sentencepiece_model(), true),
        ("table.bin", &llmc_table(), true),
        ("meta.pkl", META, true),
        ("own.tiktoken", b"IQ== 0\nIg== 1\nIw== 2\n", true),
        ("map.json", br#"{"a": 0, "b": 1}"#, true),
        ("list.json", br#"["<unk>", "b"]"#, true),
        ("my-vocab.txt", b"a\nb\n", true),
        ("poem.txt", b"a\nb\n", false),
        ("texts.json", br#"["one", "two"]"#, false),
        ("record.json", br#"{"text": "one", "id": 1}"#, false),
        ("train.bin", b"\x80\x02\x80\x02", false),
    ];
    for (name, content, expected) in files {
        fs::write(folder.path().join(name), content).unwrap();
        assert_eq!(is_tokenizer_file(&folder.path().join(name)), expected, "{name}");
    }
}

/// Output folders hold such files, so every later version must read them alike.
#[test]
fn the_kept_form_of_version_1_still_loads() {
    let kept = |name: &str| fs::read(project_file(&format!("e2e/fixtures/tokenizers-v1/{name}.json"))).unwrap();
    let expected: Value = serde_json::from_slice(&kept("expected")).unwrap();
    for (name, ids) in expected["ids"].as_object().unwrap() {
        let tokenizer = Tokenizer::from_json(kept(name)).unwrap();
        assert_eq!(
            &json!(tokenizer.encode(expected["text"].as_str().unwrap(), SpecialText::Plain).unwrap()),
            ids,
            "{name}"
        );
    }
    let newer = Tokenizer::from_json(br#"{"shardscopeTokenizer": 2}"#.into());
    assert!(newer.err().unwrap().contains("newer Shardscope"));
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_damaged_file_loads_or_is_refused(kind in 0..3_usize, place: prop::sample::Index, change: Option<u8>) {
        let mut file = [llmc_table, sentencepiece_model, || META.to_vec()][kind]();
        let at = place.index(file.len());
        match change {
            Some(byte) => file[at] = byte,
            None => file.truncate(at),
        }
        match load(&[("damaged", &file)]).and_then(|it| Ok((it.encode(TEXT, SpecialText::Parse)?, it))) {
            Ok((ids, tokenizer)) => prop_assert!(ids.iter().all(|&id| tokenizer.vocabulary.has(id))),
            Err(failure) => prop_assert_eq!(failure.code, FailureCode::BadTokenizer),
        }
    }
}
