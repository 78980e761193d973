//! Flags against their naive definitions, and cleaning against the documents that should stay.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::Path,
    sync::LazyLock,
};

use proptest::prelude::*;
use serde_json::{Value, json};

use api::Engine;
use base::task::Task;

use crate::cases::{GPT2, SEPARATOR, project_file, seeded, write_shard};

type Ids = Vec<u32>;

struct Opened {
    engine: Engine,
    id: Value,
}

fn flagging(against: &[&Path]) -> Value {
    json!({ "similarity": 0.8, "benchmarks": [], "textField": "text", "against": against })
}

impl Opened {
    fn new(folder: &Path, threads: usize) -> Self {
        let engine = Engine::new(project_file("resources"), folder.join(".cache"));
        let mut opened = Self { engine, id: Value::Null };
        let options = json!({ "paths": [folder], "tokenizer": "gpt2", "threads": threads, "cache": false });
        opened.id = opened.call("open", options)["id"].take();
        opened
    }

    fn call(&self, method: &str, mut params: Value) -> Value {
        params["dataset"] = self.id.clone();
        let mut outcome: Value =
            serde_json::from_str(&self.engine.call(method, &params.to_string(), &Task::default())).unwrap();
        assert_eq!(outcome["ok"], true, "{outcome}");
        outcome["value"].take()
    }

    fn rows(&self, check: &[&str], against: &[&Path]) -> Vec<Value> {
        let page = json!({ "sort": "document", "descending": false, "offset": 0, "limit": 65536 });
        let query = json!({ "check": check, "flagging": flagging(against), "filter": { "flags": [], "seed": 0 }, "page": page });
        serde_json::from_value(self.call("documents", query)["documents"].take()).unwrap()
    }

    fn texts(&self) -> Vec<Ids> {
        let query = json!({ "check": [], "flagging": flagging(&[]), "filter": { "flags": [], "seed": 0 }, "from": 0, "ids": true });
        let ids = |line| serde_json::from_value(serde_json::from_str::<Value>(line).unwrap()["ids"].take()).unwrap();
        self.call("document_lines", query)["lines"].as_str().unwrap().lines().map(ids).collect()
    }
}

fn has(row: &Value, flag: &str) -> bool {
    row["flags"].as_array().unwrap().contains(&flag.into())
}

/// Train is cut anywhere, as llm.c cuts it. Returns the folder.
fn write_set(val: &[Ids], train: &[Ids], shard_tokens: usize) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let stream =
        |documents: &[Ids]| -> Ids { documents.iter().flat_map(|it| [&[SEPARATOR], &it[..]].concat()).collect() };
    if !val.is_empty() {
        write_shard(&folder.path().join("a_val_000000.bin"), &stream(val));
    }
    for (number, ids) in stream(train).chunks(shard_tokens).enumerate() {
        write_shard(&folder.path().join(format!("a_train_{number:06}.bin")), ids);
    }
    folder
}

/// The ids of whole words, so that GPT-2 fits any text that is made of them.
static WORDS: LazyLock<Ids> = LazyLock::new(|| {
    let is_word = |bytes: &[u8]| bytes.len() > 4 && bytes[0] == b' ' && bytes[1..].iter().all(u8::is_ascii_lowercase);
    (1000..SEPARATOR).filter(|&id| GPT2.vocabulary.bytes_of(id).is_some_and(is_word)).take(4000).collect()
});

fn text(seed: u32, length: usize) -> Ids {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(u64::from(seed)), next)
        .skip(2)
        .take(length)
        .map(|it| WORDS[(it >> 40) as usize % 90])
        .collect()
}

/// Variants of a few texts, with up to six tokens changed, so that they fall on both sides of the threshold.
fn documents(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Ids>> {
    let changes = prop::collection::vec((0..150_usize, 100..103_usize), 0..6);
    let variant = (0..6_u32, changes).prop_map(|(seed, changes)| {
        let mut ids = text(seed, 150);
        changes.into_iter().for_each(|(at, id)| ids[at] = WORDS[id]);
        ids
    });
    prop::collection::vec(
        prop_oneof![6 => variant, 1 => prop::collection::vec(prop::sample::select(&WORDS[..2]), 0..4)],
        count,
    )
}

fn jaccard(a: &Ids, b: &Ids) -> f64 {
    let [a, b] = [a, b].map(|ids| ids.windows(ids.len().clamp(1, 5)).collect::<HashSet<_>>());
    a.intersection(&b).count() as f64 / a.union(&b).count().max(1) as f64
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn flags_are_as_their_definitions_say(val in documents(0..4), train in documents(1..24), shard_tokens in 100..3000_usize) {
        let (folder, all) = (write_set(&val, &train, shard_tokens), [&val[..], &train].concat());
        let rows = Opened::new(folder.path(), 1).rows(&["near-duplicate"], &[]);
        prop_assert_eq!(&rows, &Opened::new(folder.path(), 5).rows(&["near-duplicate"], &[]));
        prop_assert_eq!(rows.len(), all.len());
        let leaks = Opened::new(folder.path(), 2).rows(&["leak"], &[]);
        for (number, (row, ids)) in rows.iter().zip(&all).enumerate() {
            let earlier = if number < val.len() { 0..number } else { val.len()..number };
            prop_assert_eq!(has(row, "duplicate"), !ids.is_empty() && all[earlier.clone()].contains(ids));
            // MinHash may miss a pair just over the threshold, so only the sure ones must be found.
            let nearest = |others: &mut dyn Iterator<Item = usize>| others.map(|it| jaccard(ids, &all[it])).fold(0.0, f64::max);
            let to_val = if number < val.len() { 0.0 } else { nearest(&mut (0..val.len())) };
            for row in [row, &leaks[number]] {
                prop_assert!(if has(row, "leak") { to_val >= 0.8 } else { to_val < 0.87 }, "{number}: {to_val}");
            }
            let to_kept = nearest(&mut earlier.filter(|&it| rows[it]["flags"] == json!([])));
            let is_sound = if has(row, "near-duplicate") { to_kept >= 0.8 } else { to_kept < 0.87 || has(row, "leak") };
            prop_assert!(is_sound, "{number}: {to_kept}");
            if let Some(original) = row["matches"].as_u64() {
                let error = jaccard(ids, &all[original as usize]) - row["similarity"].as_f64().unwrap();
                prop_assert!(original < number as u64 && (-1e-9..0.01).contains(&error));
            }
        }
    }

    #[test]
    fn a_cleaned_set_is_the_kept_documents_in_order(
        val in documents(0..4),
        train in documents(1..24),
        shard_tokens in 400..3000_usize,
        format in prop::sample::select(vec!["llmc", "megatron", "datatrove", "npy"]),
        listed in prop::collection::btree_set(1..28_usize, 0..4),
    ) {
        let all = [&val[..], &[text(9, 20)], &train].concat();
        let (folder, out) = (write_set(&val, &all[val.len()..], shard_tokens), tempfile::tempdir().unwrap());
        let opened = Opened::new(folder.path(), 3);
        let listed: Vec<_> = listed.into_iter().filter(|&it| it < all.len() && it != val.len()).collect();
        let drop = json!({ "flags": ["duplicate", "leak"], "documents": listed, "except": [] });
        let report = opened.call("clean", json!({
            "out": out.path(), "format": format, "drop": drop, "flagging": flagging(&[]), "overwrite": false, "resume": false,
        }));
        let flagged = opened.rows(&["leak"], &[]).into_iter().enumerate().filter(|(_, row)| row["flags"] != json!([]));
        let gone: BTreeSet<_> = flagged.map(|(number, _)| number).chain(listed).collect();
        let kept: Vec<_> = (0..all.len()).filter(|it| !gone.contains(it)).map(|it| all[it].clone()).collect();
        let cleaned = Opened::new(out.path(), 1);
        prop_assert_eq!((cleaned.texts(), &report["documents"]), (kept.clone(), &json!(kept.len())));
        prop_assert!(cleaned.rows(&["duplicate"], &[]).iter().all(|row| row["flags"] == json!([])));
        let removed = fs::read_to_string(out.path().join(manifest::REMOVED_FILE)).unwrap();
        let number = |line| serde_json::from_str::<Value>(line).unwrap()["document"].as_u64().unwrap() as usize;
        prop_assert_eq!(removed.lines().map(number).collect::<Vec<_>>(), Vec::from_iter(gone));
    }

    #[test]
    fn a_loop_is_flagged_when_it_is_most_of_a_document(period in 1..200_usize, repeats in 5..40_usize, lead in 0..100_usize) {
        let looped = text(1, period).repeat(repeats.max(80 / period + 1));
        let around = |tokens: usize| [&text(2, tokens * lead / 100)[..], &looped, &text(3, tokens - tokens * lead / 100)].concat();
        let folder = write_set(&[], &[around(looped.len() * 8 / 10), around(looped.len() * 12 / 10), text(4, 5000)], 1 << 20);
        let flags: Vec<_> = Opened::new(folder.path(), 1).rows(&["loop"], &[]).iter().map(|row| has(row, "loop")).collect();
        prop_assert_eq!(flags, [true, false, false]);
    }
}

#[test]
fn many_near_copies_of_one_document_all_match_the_first() {
    let variants: Vec<_> = (0..3000).map(|number| [text(1, 200), vec![WORDS[100 + number]]].concat()).collect();
    let rows = Opened::new(write_set(&[], &variants, 1 << 20).path(), 3).rows(&["near-duplicate"], &[]);
    assert!(rows[1..].iter().all(|row| row["matches"] == 0) && rows[0]["matches"].is_null());
}

#[test]
fn indentation_alone_makes_no_documents_alike() {
    let indented =
        |seed| text(seed, 12).into_iter().flat_map(|id| [vec![198], vec![220; 31], vec![id]].concat()).collect();
    let rows = Opened::new(write_set(&[], &(0..50).map(indented).collect::<Vec<Ids>>(), 1 << 20).path(), 1)
        .rows(&["near-duplicate"], &[]);
    assert!(rows.iter().all(|row| row["flags"] == json!([])));
}

#[test]
fn copies_of_another_sets_documents_are_numbered_in_that_set() {
    let other = write_set(&[], &[text(1, 200), text(2, 200), text(3, 200)], 1 << 20);
    let own = write_set(&[], &[text(4, 200), text(3, 200), text(2, 199), text(4, 200)], 1 << 20);
    let rows = Opened::new(own.path(), 2).rows(&["near-duplicate"], &[other.path()]);
    let matches: Vec<_> =
        rows.iter().map(|row| json!([row["matches"], row["matchesOtherSet"], has(row, "duplicate")])).collect();
    assert_eq!(json!(matches), json!([[null, false, false], [2, true, true], [1, true, false], [0, false, true]]));
}

#[test]
fn short_near_copies_are_found_as_surely_as_long_ones() {
    let pair = |seed| [text(seed, 23), [text(seed, 22), vec![WORDS[100]]].concat()];
    let folder = write_set(&[], &(0..1000).flat_map(pair).collect::<Vec<_>>(), 1 << 20);
    let rows = Opened::new(folder.path(), 2).rows(&["near-duplicate"], &[]);
    assert!(rows.iter().filter(|row| has(row, "near-duplicate")).count() >= 995);
}
