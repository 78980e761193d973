//! Splits that stay, and an append that is broken at every one of its changes to the disk.

use std::{collections::BTreeSet, fs, path::Path};

use proptest::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use base::{failure::Result, model::Code, task::Task};
use cleaning::Documents;
use dataset::{SourceFinder, documents::Decoder};
use write::{
    OutputFormat, disk,
    tokenize::{TokenizeOptions, TokenizeReport, append_options},
};

use crate::{
    cases::{awkward_text, code, open, options, seeded},
    resume::{errors_in, job_in, run},
    tokenizing::{files_in, write_jsonl},
};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read {
    pub is_val: bool,
    pub text: String,
    pub file: String,
    pub line: u64,
}

pub fn read_set(folder: &Path) -> Vec<Read> {
    let dataset = open(folder, 1);
    let documents = Documents::find(&dataset, &Task::default()).unwrap();
    let (mut reader, mut sources) = (documents.reader(&dataset), SourceFinder::new(&dataset));
    let read = |number| {
        let source = sources.source_at(documents.span(number).start).unwrap();
        let text = Decoder::of(&dataset).unwrap().text(&reader.read(number).unwrap());
        Read { is_val: number < documents.first_train, text, file: source.file, line: source.line }
    };
    (0..documents.count()).map(read).collect()
}

fn append(input: &Path, out: &Path) -> Result<TokenizeReport> {
    run(&TokenizeOptions { inputs: vec![input.into()], ..append_options(out)? })
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_share_goes_by_the_text_alone(
        texts in prop::collection::vec(awkward_text(6), 1..30),
        share in 0.05..1.0_f64,
        shuffle in any::<Option<u64>>(),
        shard_tokens in 1..200_u64,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let [jsonl, plain, out] = ["a.jsonl", "b.txt", "out"].map(|name| folder.path().join(name));
        // So long that it is encoded in fragments.
        let long = format!("{} and so on.", "A long document. ".repeat(texts.len() + 15));
        write_jsonl(&jsonl, &[&texts[..], std::slice::from_ref(&long)].concat());
        fs::write(&plain, &long).unwrap();
        let inputs = vec![jsonl.clone(), plain];
        run(&TokenizeOptions { inputs, val_share: Some(share), shuffle, shard_tokens, ..options(&jsonl, &out) }).unwrap();

        let read = read_set(&out);
        prop_assert_eq!(read.len(), texts.iter().filter(|text| !text.is_empty()).count() + 2);
        for Read { is_val, text, file, line } in read {
            prop_assert_eq!(is_val, (xxh3_64(text.as_bytes()) as f64) < share * 2_f64.powi(64));
            prop_assert_eq!(&text, texts.get(line as usize - 1).filter(|_| file.ends_with("jsonl")).unwrap_or(&long));
        }
    }

    #[test]
    fn appending_gives_the_documents_and_splits_of_one_job(
        counts in prop::collection::vec(2..12_usize, 2..5),
        format in prop::sample::select(OutputFormat::ALL),
        (val_every, val_share) in prop_oneof![(0..5_u64, Just(None)), (Just(0), Just(Some(0.3)))],
        shard_tokens in prop_oneof![1..40_u64, Just(1000)],
    ) {
        let folder = tempfile::tempdir().unwrap();
        let inputs: Vec<_> = (0..counts.len()).map(|file| folder.path().join(format!("{file}.jsonl"))).collect();
        for (file, (path, &count)) in inputs.iter().zip(&counts).enumerate() {
            write_jsonl(path, &Vec::from_iter((0..count).map(|line| format!("Line {line} of file {file}."))));
        }
        let job = TokenizeOptions { format, val_every, val_share, shard_tokens, ..options(&inputs[0], &folder.path().join("grown")) };
        run(&job).unwrap();
        for input in &inputs[1..] {
            let earlier = files_in(&job.out);
            append(input, &job.out).unwrap();
            let now = files_in(&job.out);
            prop_assert!(earlier.iter().all(|(name, bytes)| manifest::is_own_file(name) || now[name] == *bytes));
        }
        let whole = TokenizeOptions { inputs, out: folder.path().join("whole"), ..job.clone() };
        run(&whole).unwrap();
        prop_assert_eq!(read_set(&job.out), read_set(&whole.out));
        prop_assert_eq!(errors_in(&job.out), []);
    }
}

#[test]
fn a_shuffled_job_with_a_share_resumes_to_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let job = TokenizeOptions { val_share: Some(0.4), shuffle: Some(1), resume: true, ..job_in(folder.path()) };
    let (_, changes) = disk::with_faults(0..0, || run(&job).unwrap());
    let unbroken = files_in(&job.out);
    assert_eq!(BTreeSet::from_iter(read_set(&job.out).iter().map(|it| it.is_val)).len(), 2);
    for first in 0..changes {
        fs::remove_dir_all(&job.out).unwrap();
        let _ = disk::with_faults(first..u64::MAX, || run(&job));
        run(&job).unwrap();
        assert_eq!(files_in(&job.out), unbroken, "{first}");
    }
}

#[test]
fn an_append_that_breaks_anywhere_leaves_the_old_set_and_then_finishes() {
    let folder = tempfile::tempdir().unwrap();
    let job = TokenizeOptions { format: OutputFormat::Megatron, shard_tokens: 40, ..job_in(folder.path()) };
    let more = folder.path().join("more.jsonl");
    fs::write(
        &more,
        (0..5).map(|n| format!("{{\"text\": \"New record {n}, with a few words.\"}}\n")).collect::<String>() + "{bad\n",
    )
    .unwrap();
    run(&job).unwrap();
    let (earlier, documents) = (files_in(&job.out), read_set(&job.out));
    let (report, changes) = disk::with_faults(0..0, || append(&more, &job.out).unwrap());
    assert_eq!((report.documents, report.appended.unwrap().documents, report.bad.len()), (14, 5, 2));
    let unbroken = files_in(&job.out);

    let mut half_moved = 0;
    for failing in (0..changes).map(|n| if n % 3 == 0 { n..n + 1 } else { n..u64::MAX }) {
        fs::remove_dir_all(&job.out).unwrap();
        fs::create_dir(&job.out).unwrap();
        earlier.iter().for_each(|(name, bytes)| fs::write(job.out.join(name), bytes).unwrap());
        let _ = disk::with_faults(failing.clone(), || append(&more, &job.out));

        let holds = |name: &str, bytes: &[u8]| fs::read(job.out.join(name)).is_ok_and(|found| found == bytes);
        assert!(earlier.iter().all(|(name, bytes)| manifest::is_own_file(name) || holds(name, bytes)), "{failing:?}");
        match errors_in(&job.out)[..] {
            [] if holds(manifest::FILE, &earlier[manifest::FILE]) => {
                assert_eq!(read_set(&job.out), documents, "{failing:?}")
            }
            [] => assert!(unbroken.iter().all(|(name, bytes)| holds(name, bytes)), "{failing:?}"),
            ref errors => {
                assert!(
                    errors.iter().all(|found| [
                        Code::CHECKSUM_MISMATCH,
                        code("manifest-mismatch"),
                        Code::MISSING_SHARD
                    ]
                    .contains(found)),
                    "{failing:?}: {errors:?}"
                );
                half_moved += 1;
            }
        }
        run(&TokenizeOptions { inputs: vec![more.clone()], resume: true, ..append_options(&job.out).unwrap() })
            .unwrap();
        assert_eq!(files_in(&job.out), unbroken, "{failing:?}");
    }
    // Only between its first rename and its last.
    assert!(half_moved <= unbroken.len() - earlier.len() + 4, "{half_moved}");
}
