//! What tokenizing writes in each format, against the makers' layouts written out plainly.

use std::{collections::BTreeMap, fs};

use proptest::prelude::*;

use base::{
    model::{Dtype, Split},
    task::Task,
};
use write::{
    OutputFormat,
    tokenize::{BatchSizes, TokenizeOptions},
};

use crate::{
    cases::{GPT2, SEPARATOR, awkward_text, encode, options, seeded, shard_bytes},
    tokenizing::{files_in, write_jsonl},
};

fn words(values: impl IntoIterator<Item = usize>, width: usize) -> Vec<u8> {
    values.into_iter().flat_map(|value| value.to_le_bytes().into_iter().take(width)).collect()
}

/// The contents of a shard's files. datatrove's rounded count is left out.
fn expected(format: OutputFormat, texts: &[String]) -> Vec<Vec<u8>> {
    let trails = matches!(format, OutputFormat::Raw | OutputFormat::Megatron | OutputFormat::Datatrove);
    let mut documents: Vec<_> = texts.iter().map(|text| [vec![SEPARATOR], encode(text)].concat()).collect();
    documents.iter_mut().for_each(|document| document.rotate_left(trails.into()));
    let ids = documents.concat();
    let (bare, count) = (words(ids.iter().map(|&id| id as usize), 2), ids.len());
    let starts: Vec<usize> = (0..=texts.len()).map(|n| documents[..n].iter().map(Vec::len).sum()).collect();
    match format {
        OutputFormat::Llmc => vec![shard_bytes(Dtype::Uint16, &ids)],
        OutputFormat::Raw => vec![bare],
        OutputFormat::Npy => {
            let dict = format!("{{'descr': '<u2', 'fortran_order': False, 'shape': ({count},), }}");
            vec![[b"\x93NUMPY\x01\0v\0", format!("{dict:117}\n").as_bytes(), &bare].concat()]
        }
        OutputFormat::Safetensors => {
            let json = format!(r#"{{"tokens":{{"dtype":"U16","shape":[{count}],"data_offsets":[0,{}]}}}}"#, 2 * count);
            vec![[words([120], 8), format!("{json:120}").into(), bare].concat()]
        }
        OutputFormat::Megatron => {
            let index = [
                b"MMIDIDX\0\0\x01\0\0\0\0\0\0\0\x08".to_vec(),
                words([texts.len(), texts.len() + 1], 8),
                words(documents.iter().map(Vec::len), 4),
                words(starts[..texts.len()].iter().map(|start| 2 * start), 8),
                words(0..=texts.len(), 8),
            ];
            vec![bare, index.concat()]
        }
        OutputFormat::Datatrove => vec![bare, words(starts[1..].to_vec(), 8), format!("gpt2|2\n{count}\n").into()],
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn each_format_has_its_makers_layout(
        format in prop::sample::select(OutputFormat::ALL.to_vec()),
        texts in prop::collection::vec(awkward_text(5).prop_map(|text| text + "."), 1..12),
        shard_tokens in 1..200_u64,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (input, out) = (folder.path().join("a.jsonl"), folder.path().join("out"));
        write_jsonl(&input, &texts);
        let options = TokenizeOptions { format, shard_tokens, val_every: 0, ..options(&input, &out) };
        let report = write::tokenize::tokenize(&options, &GPT2, BatchSizes::default(), &Task::default()).unwrap();

        let (mut written, mut rest) = (files_in(&out), &texts[..]);
        for shard in &report.shards {
            let contents = expected(format, rest.split_off(..shard.documents as usize).unwrap());
            let sums = std::iter::once(&shard.crc32).chain(shard.sidecars.iter().map(|sidecar| &sidecar.crc32));
            prop_assert_eq!(shard.files().count(), contents.len());
            for ((name, crc32), content) in shard.files().zip(sums).zip(contents) {
                let mut bytes = written.remove(name).unwrap();
                prop_assert_eq!(crc32, &format!("{:08x}", crc32fast::hash(&bytes)));
                prop_assert!(format.is_file_of("data", name) && !format.is_file_of("data", &(name.clone() + ".old")));
                bytes.truncate(if name.ends_with(".metadata") { content.len() } else { usize::MAX });
                prop_assert_eq!(bytes, content);
            }
        }
        prop_assert!(rest.is_empty());
        prop_assert_eq!(written.into_keys().collect::<Vec<_>>(), ["shardscope.json", "shardscope.sources"]);
    }
}

#[test]
fn each_format_has_its_own_names_and_widths() {
    let names: Vec<_> = OutputFormat::ALL.iter().map(|format| format.files("web", Split::Val, 12).join(" ")).collect();
    let expected = [
        "web_val_000012.bin",
        "web_val_000012.bin",
        "web_val_000012.npy",
        "web_val_000012_text_document.bin web_val_000012_text_document.idx",
        "00012_web_val.ds 00012_web_val.ds.index 00012_web_val.ds.metadata",
        "web_val_000012.safetensors",
    ];
    assert_eq!(names, expected);
    let widths = |format: OutputFormat| [65_499, 65_500, 65_536, 65_537].map(|size| format.dtype_for(size).name());
    assert_eq!(widths(OutputFormat::Megatron), ["uint16", "int32", "int32", "int32"]);
    assert_eq!(widths(OutputFormat::Datatrove), ["uint16", "uint16", "uint16", "uint32"]);
}

#[test]
fn overwriting_with_another_format_removes_the_earlier_files_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let (input, out) = (folder.path().join("a.jsonl"), folder.path().join("out"));
    write_jsonl(&input, &["one".into(), "two".into()]);
    fs::create_dir(&out).unwrap();
    fs::write(out.join("00000_other_train.txt"), "mine").unwrap();
    let run = |format| {
        let options = TokenizeOptions { format, overwrite: true, ..options(&input, &out) };
        write::tokenize::tokenize(&options, &GPT2, BatchSizes::default(), &Task::default()).unwrap();
        files_in(&out).into_iter().filter(|(name, _)| !manifest::is_own_file(name)).collect::<BTreeMap<_, _>>()
    };
    assert_eq!(run(OutputFormat::Datatrove).len(), 7);
    assert_eq!(
        run(OutputFormat::Raw).into_keys().collect::<Vec<_>>(),
        ["00000_other_train.txt", "train.bin", "val.bin"]
    );
}
