//! Folders of containers, with the files that list them.

use std::{fs, path::Path};

use arrow_array::StringArray;
use serde_json::{Value, json};

use api::{DropKind, identify};
use base::{
    model::{Code, Severity, Split},
    task::Task,
};

use crate::{
    cases::{open, write_shard},
    files::{DATASETS, FOUNDRY, Parquet, list, sparse, zstd},
    reading::{errors, findings, rows_of},
    share_heap,
};

fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn faults(path: &Path) -> Vec<(Code, String)> {
    errors(&open(path, 1)).into_iter().map(|it| (it.code, it.file.unwrap().replace('\\', "/"))).collect()
}

/// Three compressed shards of 30 tokens, and their index after `edit`.
fn write_mds(folder: &Path, edit: fn(&mut Value)) {
    let describe = |name: String, bytes: &[u8]| json!({ "basename": name, "bytes": bytes.len(), "hashes": { "sha1": sha1_smol::Sha1::from(bytes).digest().to_string() } });
    let rows = rows_of([5, 15, 10].repeat(3));
    let entries = rows.chunks(3).enumerate().map(|(number, rows)| {
        let (name, plain, mut entry) = (format!("shard.{number:05}.mds"), FOUNDRY.shard(rows), FOUNDRY.settings());
        write(&folder.join(format!("{name}.zstd")), zstd(&plain));
        entry["samples"] = 3.into();
        entry["zip_data"] = describe(format!("{name}.zstd"), &zstd(&plain));
        entry["raw_data"] = describe(name, &plain);
        entry
    });
    let mut index = json!({ "version": 2, "shards": entries.collect::<Vec<_>>() });
    edit(&mut index["shards"][1]);
    write(&folder.join("index.json"), index.to_string());
}

#[test]
fn mds_shards_are_held_against_their_index() {
    let (_heap, temporary) = (share_heap(), tempfile::tempdir().unwrap());
    let (folder, name) = (temporary.path(), "shard.00001.mds.zstd");
    let edits: [(fn(&mut Value), _); 5] = [
        (|entry| entry["samples"] = 4.into(), Code::INDEX_MISMATCH),
        (|entry| entry["zip_data"]["bytes"] = 7.into(), Code::INDEX_MISMATCH),
        (|entry| entry["raw_data"]["bytes"] = 7.into(), Code::INDEX_MISMATCH),
        (|entry| entry["column_encodings"][0] = "bytes".into(), Code::INDEX_MISMATCH),
        (|entry| entry["zip_data"]["hashes"]["sha1"] = "0".into(), Code::CHECKSUM_MISMATCH),
    ];
    for (edit, code) in edits {
        write_mds(folder, edit);
        assert_eq!(faults(folder), [(code, name.into())]);
        assert_eq!(faults(&folder.join(name)), [(code, name.into())], "a shard given alone has its index too");
    }

    write_mds(folder, |_| {});
    let compressed = fs::read(folder.join(name)).unwrap();
    write(&folder.join("shard.00001.mds"), zstd::decode_all(&compressed[..]).unwrap());
    for path in [folder.to_owned(), folder.join("index.json")] {
        assert_eq!((open(&path, 1).tokens, faults(&path)), (90, vec![]), "a decompressed twin counts once");
        assert_eq!(identify(&[path], &Task::default()).unwrap(), DropKind::Shards);
    }
    fs::remove_file(folder.join("shard.00001.mds")).unwrap();

    write(&folder.join(name), &compressed[..compressed.len() - 9]);
    assert_eq!(faults(folder), [(Code::TRUNCATED, name.into())]);
    fs::remove_file(folder.join(name)).unwrap();
    assert_eq!(faults(folder), [(Code::MISSING_SHARD, name.into())]);
    assert_eq!(faults(&folder.join("shard.00002.mds.zstd")), []);

    write_mds(folder, |_| {});
    write(&folder.join("shard.00003.mds"), FOUNDRY.shard(&rows_of([9])));
    assert_eq!(faults(folder), [(Code::INDEX_MISMATCH, "shard.00003.mds".into())]);
    write(&folder.join("index.json"), "{\"shards\": [");
    assert_eq!(faults(folder), [(Code::INDEX_MISMATCH, "index.json".into())]);
    fs::remove_file(folder.join("index.json")).unwrap();
    assert!(
        findings(&open(folder, 1)).iter().any(|it| (it.code, it.severity) == (Code::INDEX_MISMATCH, Severity::Warning))
    );
}

#[test]
fn a_saved_dataset_opens_with_its_splits() {
    let (_heap, temporary) = (share_heap(), tempfile::tempdir().unwrap());
    let (folder, rows) = (temporary.path(), rows_of([4, 9, 2, 7, 5, 3]));
    write(&folder.join("dataset_dict.json"), json!({ "splits": ["train", "validation"] }).to_string());
    for (split, shards) in [("validation", &rows[..2]), ("train", &rows[2..])] {
        let names: Vec<_> =
            (0..shards.len() / 2).map(|at| format!("data-{at:05}-of-{:05}.arrow", shards.len() / 2)).collect();
        names
            .iter()
            .zip(shards.chunks(2))
            .for_each(|(name, rows)| write(&folder.join(split).join(name), DATASETS.shard(rows)));
        let files: Vec<_> = names.iter().map(|name| json!({ "filename": name })).collect();
        write(&folder.join(split).join("state.json"), json!({ "_data_files": files }).to_string());
    }
    write(&folder.join("train/cache-0123abcd.arrow"), DATASETS.shard(&rows));
    let dataset = open(folder, 1);
    let splits: Vec<_> = dataset.shards.iter().map(|shard| shard.name.split.unwrap()).collect();
    assert_eq!((splits, dataset.ids(0..99).unwrap()), (vec![Split::Val, Split::Train, Split::Train], rows.concat()));
    assert_eq!((faults(folder), identify(&[folder.into()], &Task::default()).unwrap()), (vec![], DropKind::Shards));

    let last = "train/data-00001-of-00002.arrow";
    let ids = list(&sparse(&rows[4..]));
    write(&folder.join(last), DATASETS.of_columns(vec![("input_ids", ids.clone()), ("labels", ids)]));
    assert_eq!(faults(folder), [(Code::MIXED_FORMATS, last.into())]);
    fs::remove_file(folder.join(last)).unwrap();
    assert_eq!(faults(folder), [(Code::MISSING_SHARD, last.into())]);
    fs::remove_dir_all(folder.join("train")).unwrap();
    assert_eq!(faults(folder), [(Code::MISSING_SHARD, "train/state.json".into())]);
}

#[test]
fn a_table_is_shards_by_its_ids_and_a_corpus_by_its_text() {
    let (_heap, temporary) = (share_heap(), tempfile::tempdir().unwrap());
    let (folder, rows) = (temporary.path(), rows_of([4, 9]));
    let text = ("text", std::sync::Arc::new(StringArray::from(vec!["Hello", "world"])) as _);
    write(
        &folder.join("both.arrow"),
        DATASETS.of_columns(vec![Clone::clone(&text), ("input_ids", list(&sparse(&rows)))]),
    );
    write(&folder.join("text/corpus.arrow"), DATASETS.of_columns(vec![text]));
    write(&folder.join("hub/train-00000-of-00003.parquet"), Parquet::default().shard(&rows));
    let kind = |name: &str| identify(&[folder.join(name)], &Task::default()).unwrap();
    assert_eq!(
        ["both.arrow", "hub", "text", "text/corpus.arrow"].map(kind),
        [DropKind::Shards, DropKind::Shards, DropKind::Corpus, DropKind::Corpus]
    );

    let options = crate::cases::options(&folder.join("both.arrow"), &folder.join("text/shards"));
    let report =
        write::tokenize::tokenize(&options, &crate::cases::GPT2, Default::default(), &Default::default()).unwrap();
    assert_eq!(report.documents, 2);

    write(&folder.join("hub/train-00001-of-00003.parquet"), "version https://git-lfs.github.com/spec/v1\n");
    let expected =
        [(Code::NOT_A_SHARD, "train-00001-of-00003.parquet"), (Code::MISSING_SHARD, "train-00002-of-00003.parquet")];
    assert_eq!(faults(&folder.join("hub")), expected.map(|(code, name)| (code, name.into())));
    write_shard(&folder.join("hub/data.bin"), &rows[0]);
    assert_eq!(open(&folder.join("hub"), 1).shards.len(), 1, "tables among other shards are no part of them");
}
