//! Converting among the formats keeps every token and document, and survives a failure at any change to the disk.

use std::{
    fs,
    path::{Path, PathBuf},
};

use proptest::prelude::*;

use base::{
    failure::{FailureCode, Result},
    model::{Code, Dtype},
    task::Task,
};
use dataset::Dataset;
use formats::archive::Preset;
use write::{
    Filter, OutputFormat,
    convert::{ConvertFormat, ConvertOptions, ConvertReport},
    disk,
    tokenize::{BatchSizes, TokenizeOptions},
};

use crate::{
    cases::{GPT2, SEPARATOR, awkward_text, open, options, seeded, shard_bytes, write_shard},
    resume::errors_in,
    tokenizing::{files_in, write_jsonl},
};

pub fn to(format: OutputFormat, out: PathBuf) -> ConvertOptions {
    ConvertOptions {
        dataset: 0,
        out,
        format: ConvertFormat::Shards(format),
        compress: false,
        preset: Preset::Default,
        overwrite: false,
        out_dtype: None,
        shard_tokens: None,
        add_separators: false,
        retokenize: None,
        resume: false,
    }
}

fn convert(source: &Dataset, options: &ConvertOptions, filter: Option<Filter>, task: &Task) -> Result<ConvertReport> {
    write::convert::convert(source, options, filter, &|_| Ok(GPT2.clone()), task)
}

pub fn run(source: &Path, options: &ConvertOptions) -> Result<ConvertReport> {
    convert(&open(source, 1), options, None, &Task::default())
}

fn any_format() -> impl Strategy<Value = OutputFormat> {
    prop::sample::select(OutputFormat::ALL.to_vec())
}

fn tokenized(folder: &Path, format: OutputFormat, shard_tokens: u64) -> PathBuf {
    let out = folder.join(format!("tokenized-{}", format.word()));
    let options =
        TokenizeOptions { format, shard_tokens, val_every: 3, resume: true, ..options(&folder.join("a.jsonl"), &out) };
    write::tokenize::tokenize(&options, &GPT2, BatchSizes::default(), &Task::default()).unwrap();
    out
}

/// As the readers find them, without their separators.
fn documents(dataset: &Dataset) -> Vec<Vec<u32>> {
    let places = (0..).map_while(|number| dataset.document(number, &Default::default(), &Task::default()).ok());
    let ids = places.map(|place| dataset.ids(place.at..place.at + place.tokens).unwrap());
    ids.map(|ids| ids.into_iter().filter(|&id| id != SEPARATOR).collect()).collect()
}

fn write_datatrove(folder: &Path, documents: &[Vec<u32>]) {
    fs::create_dir_all(folder).unwrap();
    let ends = (1..=documents.len()).flat_map(|count| (documents[..count].concat().len() as u64).to_le_bytes());
    fs::write(folder.join("a.ds.index"), ends.collect::<Vec<_>>()).unwrap();
    let ids = documents.concat().into_iter().flat_map(|id| (id as u16).to_le_bytes());
    fs::write(folder.join("a.ds"), ids.collect::<Vec<_>>()).unwrap();
}

fn bodies(shortest: usize) -> impl Strategy<Value = Vec<Vec<u32>>> {
    prop::collection::vec(prop::collection::vec(300..50_000_u32, shortest..9), 2..14)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn converting_gives_the_bytes_of_tokenizing_to_that_format(
        formats in prop::collection::vec(any_format(), 2..4),
        texts in prop::collection::vec(awkward_text(4).prop_map(|text| text + "."), 1..10),
        shard_tokens in 1..100_u64,
        threads in 1..4_usize,
    ) {
        let folder = tempfile::tempdir().unwrap();
        write_jsonl(&folder.path().join("a.jsonl"), &texts);
        let mut source = tokenized(folder.path(), formats[0], shard_tokens);
        for (step, &format) in formats.iter().enumerate().skip(1) {
            let (out, task) = (folder.path().join(step.to_string()), Task::default());
            let report = convert(&open(&source, threads), &to(format, out.clone()), None, &task).unwrap();
            prop_assert_eq!((report.documents, task.progress().documents), (Some(texts.len() as u64), texts.len() as u64));
            let [found, expected] = [&out, &tokenized(folder.path(), format, shard_tokens)].map(|it| files_in(it));
            if format == OutputFormat::Raw {
                // Tokenizing cannot know that a shard which has just filled is the only one.
                let shards = |folder| open(folder, 1).shards.iter().map(|it| fs::read(&it.path).unwrap()).collect::<Vec<_>>();
                prop_assert_eq!(shards(&out), shards(&tokenized(folder.path(), format, shard_tokens)));
            } else {
                prop_assert_eq!(found, expected);
            }
            let dataset = open(&out, 1);
            let lines = (0..texts.len() as u64).map(|number| {
                let place = dataset.document(number, &Default::default(), &task).unwrap();
                let [first, last] = [0, place.tokens - 1].map(|at| dataset::SourceFinder::new(&dataset).source_at(place.at + at).unwrap().line);
                assert_eq!(first, last);
                first
            });
            let (val, train): (Vec<_>, Vec<_>) = (1..=texts.len() as u64).partition(|line| line % 3 == 1);
            prop_assert_eq!(lines.collect::<Vec<_>>(), [val, train].concat());
            source = out;
        }
    }

    #[test]
    fn shards_that_are_cut_inside_documents_keep_each_whole(
        bodies in bodies(1),
        (trails, has_fragment, file_tokens) in (any::<bool>(), any::<bool>(), 2..30_usize),
        steps in prop::collection::vec((any_format(), prop::option::of(1..40_u64)), 1..3),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let mut ids = bodies.join(&SEPARATOR);
        if !has_fragment {
            ids.insert(if trails { ids.len() } else { 0 }, SEPARATOR);
        }
        let mut source = folder.path().join("in");
        fs::create_dir(&source).unwrap();
        for (number, part) in ids.chunks(file_tokens).enumerate() {
            // Validation is a part of the same stream only where it has a document of its own.
            let is_val = number == 0 && part[1..part.len().max(2) - 1].contains(&SEPARATOR) && ids[part.len()..].iter().rev().skip(1).any(|&id| id == SEPARATOR);
            write_shard(&source.join(format!("x_{}_{number:06}.bin", if is_val { "val" } else { "train" })), part);
        }
        let mut tokens = ids.len() as u64;
        for (step, (format, shard_tokens)) in steps.into_iter().enumerate() {
            let out = folder.path().join(step.to_string());
            let report = run(&source, &ConvertOptions { shard_tokens, ..to(format, out.clone()) }).unwrap();
            prop_assert_eq!(report.added_separators, u64::from(format.has_index() && tokens == ids.len() as u64 && has_fragment));
            tokens += report.added_separators;
            let dataset = open(&out, 1);
            prop_assert_eq!((dataset.tokens, report.documents), (tokens, Some(bodies.len() as u64)));
            prop_assert_eq!(&documents(&dataset), &bodies);
            source = out;
        }
    }

    #[test]
    fn an_index_without_separators_is_kept_or_gets_them_or_is_refused(
        mut bodies in bodies(0),
        format in any_format(),
        shard_tokens in prop::option::of(1..40_u64),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (source, out) = (folder.path().join("in"), folder.path().join("out"));
        bodies[1].push(500);
        write_datatrove(&source, &bodies);
        let mut options = ConvertOptions { shard_tokens, ..to(format, out.clone()) };
        if !format.has_index() {
            prop_assert!(run(&source, &options).unwrap_err().hint.to_string().contains("<add-separators>"));
            prop_assert!(!out.exists());
            options.add_separators = true;
        }
        let report = run(&source, &options).unwrap();
        prop_assert_eq!(report.added_separators, if format.has_index() { 0 } else { bodies.len() as u64 });
        prop_assert_eq!(documents(&open(&out, 1)), bodies);
    }

    #[test]
    fn ids_are_stored_in_any_type_that_holds_them_and_in_no_other(
        bits in 6..17_u32,
        (dtype, room) in prop::sample::select(vec![
            (Dtype::Int8, 7), (Dtype::Uint8, 8), (Dtype::Int16, 15), (Dtype::Uint16, 16),
            (Dtype::Int32, 31), (Dtype::Uint32, 32), (Dtype::Int64, 63), (Dtype::Uint64, 64),
        ]),
        format in prop::sample::select(vec![OutputFormat::Raw, OutputFormat::Npy, OutputFormat::Safetensors]),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (source, out, ids) = (folder.path().join("a.bin"), folder.path().join("out"), [5, 1 << (bits - 1), 7]);
        write_shard(&source, &ids);
        match run(&source, &ConvertOptions { out_dtype: Some(dtype), ..to(format, out.clone()) }) {
            Ok(_) => {
                let dataset = open(&out, 1);
                prop_assert_eq!((dataset.ids(0..9).unwrap(), dataset.main_layout().unwrap().dtype), (ids.to_vec(), dtype));
            }
            Err(failure) => prop_assert!(bits > room && failure.message.to_string().contains("token 1 is") && !out.exists()),
        }
    }
}

#[test]
fn a_document_longer_than_any_buffer_moves_whole() {
    let folder = tempfile::tempdir().unwrap();
    // With its separator, the first fills two buffers exactly.
    let bodies: Vec<Vec<u32>> =
        [(1 << 18) - 1, 1, 200_000].map(|length| (0..length).map(|at| at % 50_000).collect()).into();
    let mut source = folder.path().join("a.bin");
    write_shard(&source, &[vec![SEPARATOR], bodies.join(&SEPARATOR)].concat());
    for format in [OutputFormat::Megatron, OutputFormat::Npy, OutputFormat::Raw, OutputFormat::Llmc] {
        let out = folder.path().join(format.word());
        run(&source, &to(format, out.clone())).unwrap();
        assert!(documents(&open(&out, 1)) == bodies, "{format:?}");
        source = out;
    }
    assert!(fs::read(source.join("a.bin")).unwrap() == fs::read(folder.path().join("a.bin")).unwrap());

    // Frames of 1 MiB, and shards that begin inside one.
    let [archive, recut] = ["archive", "recut"].map(|name| folder.path().join(name));
    let wide = ConvertOptions { out_dtype: Some(Dtype::Int64), ..to(OutputFormat::Npy, folder.path().join("wide")) };
    let packed =
        ConvertOptions { format: ConvertFormat::Stream, preset: Preset::LowMemory, ..to(OutputFormat::Npy, archive) };
    run(&source, &wide).and_then(|_| run(&wide.out, &packed)).unwrap();
    let report =
        run(&packed.out, &ConvertOptions { shard_tokens: Some(2), ..to(OutputFormat::Datatrove, recut.clone()) });
    assert!(report.unwrap().shards.len() == 3 && documents(&open(&recut, 1)) == bodies);
}

#[test]
fn packed_samples_stay_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let ids: Vec<_> = (0..20 * 64).map(|at| if at % 50 == 49 { SEPARATOR } else { 1000 + at }).collect();
    write_datatrove(&folder.path().join("in"), &ids.chunks(64).map(Vec::from).collect::<Vec<_>>());
    for format in OutputFormat::ALL.iter().copied() {
        let out = folder.path().join(format.word());
        let report =
            run(&folder.path().join("in"), &ConvertOptions { shard_tokens: Some(1030), ..to(format, out.clone()) });
        let report = report.unwrap();
        assert_eq!(report.shards.iter().map(|shard| shard.tokens).collect::<Vec<_>>(), [17 * 64, 3 * 64]);
        assert_eq!((open(&out, 1).ids(0..9999).unwrap(), report.documents), (ids.clone(), Some(26)));
    }
    let ends: Vec<_> = (1..=3_u64).flat_map(|sample| (64 * sample).to_le_bytes()).collect();
    assert_eq!(fs::read(folder.path().join("datatrove/00001_data_train.ds.index")).unwrap(), ends);
}

fn sample_set(folder: &Path, format: OutputFormat) -> PathBuf {
    write_jsonl(&folder.join("a.jsonl"), &(0..5).map(|n| format!("Record {n} of the file.")).collect::<Vec<_>>());
    tokenized(folder, format, 10)
}

#[test]
fn every_format_is_archived_and_restored_with_its_sidecars() {
    for format in OutputFormat::ALL.iter().copied() {
        let folder = tempfile::tempdir().unwrap();
        let (source, [archive, back]) =
            (sample_set(folder.path(), format), ["archive", "back"].map(|it| folder.path().join(it)));
        run(&source, &ConvertOptions { format: ConvertFormat::Stream, compress: true, ..to(format, archive.clone()) })
            .unwrap();
        assert_eq!((errors_in(&archive), documents(&open(&archive, 1))), (vec![], documents(&open(&source, 1))));
        run(&archive, &ConvertOptions { format: ConvertFormat::Original, ..to(format, back.clone()) }).unwrap();
        assert_eq!(files_in(&back), files_in(&source), "{format:?}");
    }
}

#[test]
fn a_changed_sidecar_is_found_and_not_converted() {
    let folder = tempfile::tempdir().unwrap();
    let source = sample_set(folder.path(), OutputFormat::Datatrove);
    let metadata = source.join("00001_data_train.ds.metadata");
    fs::write(&metadata, fs::read_to_string(&metadata).unwrap().replace(" T", " kT")).unwrap();
    assert_eq!(errors_in(&source), [Code::CHECKSUM_MISMATCH]);
    let failure = run(&source, &to(OutputFormat::Llmc, folder.path().join("out"))).unwrap_err();
    assert!(
        failure.code == FailureCode::DamagedInput && failure.message.to_string().contains(".ds.metadata"),
        "{failure:?}"
    );
}

#[test]
fn a_conversion_resumes_to_the_same_bytes_after_any_failed_change() {
    let shards = OutputFormat::ALL.iter().copied().map(ConvertFormat::Shards);
    for (format, replaces) in shards.chain([ConvertFormat::Stream]).zip([false, true].into_iter().cycle()) {
        let folder = tempfile::tempdir().unwrap();
        let (source, out) = (open(&sample_set(folder.path(), OutputFormat::Megatron), 1), folder.path().join("out"));
        let run = |options: &ConvertOptions| convert(&source, options, None, &Task::default());
        run(&to(OutputFormat::Npy, out.clone())).unwrap();
        let earlier = if replaces { files_in(&out) } else { Default::default() };
        // Cut anew, so that a source's checksum has to be carried from one shard to the next.
        let shard_tokens = Some(7).filter(|_| format != ConvertFormat::Stream);
        let job = ConvertOptions { format, shard_tokens, overwrite: true, ..to(OutputFormat::Npy, out.clone()) };
        let prepare = || {
            let _ = fs::remove_dir_all(&out);
            fs::create_dir(&out).unwrap();
            earlier.iter().for_each(|(name, bytes)| fs::write(out.join(name), bytes).unwrap());
        };
        prepare();
        let (_, changes) = disk::with_faults(0..0, || run(&job).unwrap());
        let unbroken = files_in(&out);

        for failing in (0..changes).map(|n| n..if n % 2 == 0 { n + 1 } else { u64::MAX }) {
            prepare();
            let outcome = disk::with_faults(failing.clone(), || run(&job)).0;
            let mut left = files_in(&out);
            let is_finished = left.contains_key("shardscope.json");
            assert!(is_finished || outcome.unwrap_err().code == FailureCode::Unwritable, "{format:?} {failing:?}");
            left.retain(|name, _| !name.starts_with('.') && name != manifest::UNFINISHED_MARKER);
            assert!(!is_finished || left == unbroken || left == earlier, "{format:?} {failing:?}");
            for (name, bytes) in &left {
                let is_whole = [&unbroken, &earlier].iter().any(|whole| whole.get(name) == Some(bytes));
                assert!(is_whole, "{format:?} {failing:?}: {name} is partial");
            }
            let written = |name: &String| fs::metadata(out.join(name)).unwrap().modified().unwrap();
            let kept = left.keys().filter(|name| !replaces && !is_finished && !manifest::is_own_file(name));
            let done: Vec<_> = kept.map(|name| (name, written(name))).collect();
            run(&ConvertOptions { resume: true, ..job.clone() }).unwrap();
            assert_eq!(files_in(&out), unbroken, "{format:?} {failing:?}");
            assert!(
                done.iter().all(|(name, time)| written(name) == *time),
                "{format:?} {failing:?}: a shard was redone"
            );
        }
    }
}

#[test]
fn another_conversion_does_not_resume() {
    let folder = tempfile::tempdir().unwrap();
    let (source, job) =
        (sample_set(folder.path(), OutputFormat::Llmc), to(OutputFormat::Npy, folder.path().join("out")));
    let failure = disk::with_faults(20..u64::MAX, || run(&source, &job)).0.unwrap_err();
    assert!(
        failure.hint.to_string().contains("<resume>")
            && run(&source, &job).unwrap_err().hint.to_string().contains("<resume>")
    );
    let other = ConvertOptions { resume: true, out_dtype: Some(Dtype::Int32), ..job };
    let failure = run(&source, &other).unwrap_err();
    assert!(failure.message.to_string().contains("<out-dtype> was not given and is now \"int32\""), "{failure:?}");
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_filter_drops_its_documents_and_the_rest_are_kept(
        formats in [any_format(), any_format()],
        texts in prop::collection::vec((awkward_text(4).prop_map(|text| text + "."), any::<bool>()), 1..14),
        shard_tokens in 1..60_u64,
        recut in prop::option::of(1..60_u64),
        threads in 1..4_usize,
    ) {
        let (folder, task) = (tempfile::tempdir().unwrap(), Task::default());
        write_jsonl(&folder.path().join("a.jsonl"), &texts.iter().map(|(text, _)| text.clone()).collect::<Vec<_>>());
        let (source, out) = (open(&tokenized(folder.path(), formats[0], shard_tokens), threads), folder.path().join("out"));
        let starts = (0..texts.len() as u64).map(|number| source.document(number, &Default::default(), &task).unwrap().at);
        let kept: Vec<_> = starts.zip(&texts).filter(|(_, (_, keeps))| *keeps).map(|(at, _)| at).collect();
        let filter = Filter { id: "some", request: None, keeps: &|start| kept.contains(&start.position.unwrap()) };
        let outcome = convert(&source, &ConvertOptions { shard_tokens: recut, ..to(formats[1], out.clone()) }, Some(filter), &task);
        if kept.is_empty() {
            prop_assert_eq!((outcome.unwrap_err().code, out.exists()), (FailureCode::EmptyInput, false));
        } else {
            let report = outcome.unwrap();
            let expected = documents(&source).into_iter().zip(&texts).filter(|(_, (_, keeps))| *keeps).map(|(ids, _)| ids);
            prop_assert_eq!(documents(&open(&out, 1)), expected.collect::<Vec<_>>());
            let dropped = (texts.len() - kept.len()) as u64;
            prop_assert_eq!((report.documents, report.skipped, report.added_separators), (Some(kept.len() as u64), dropped, 0));
            prop_assert!(dropped == 0 || !out.join(manifest::sources::FILE).exists());
        }
    }
}

#[test]
fn an_id_that_does_not_fit_matters_only_in_a_kept_document() {
    let (folder, task) = (tempfile::tempdir().unwrap(), Task::default());
    let ids = [SEPARATOR, 1, 2, SEPARATOR, 3, 70_000, SEPARATOR, 4, 5];
    fs::write(folder.path().join("a.bin"), shard_bytes(Dtype::Uint32, &ids)).unwrap();
    let source = open(&folder.path().join("a.bin"), 1);
    let without = |at: u64| {
        let out = folder.path().join(at.to_string());
        let job = ConvertOptions { out_dtype: Some(Dtype::Uint16), ..to(OutputFormat::Npy, out.clone()) };
        let filter = Filter { id: "all but one", request: None, keeps: &|start| start.position != Some(at) };
        convert(&source, &job, Some(filter), &task).map(|_| documents(&open(&out, 1)))
    };
    assert_eq!(without(3).unwrap(), [[1, 2], [4, 5]]);
    assert!(without(6).unwrap_err().message.to_string().ends_with("token 5 is 70,000, which does not fit uint16."));
}

#[test]
fn a_filtered_conversion_resumes_only_with_its_filter() {
    let (folder, task) = (tempfile::tempdir().unwrap(), Task::default());
    let (source, out) = (open(&sample_set(folder.path(), OutputFormat::Megatron), 1), folder.path().join("out"));
    let job = ConvertOptions { shard_tokens: Some(7), resume: true, ..to(OutputFormat::Npy, out.clone()) };
    let run = |id| {
        convert(&source, &job, Some(Filter { id, request: None, keeps: &|start| start.position != Some(0) }), &task)
    };
    let (report, changes) = disk::with_faults(0..0, || run("all but the first").unwrap());
    let unbroken = files_in(&out);
    fs::remove_dir_all(&out).unwrap();
    disk::with_faults(changes * 2 / 3..u64::MAX, || run("all but the first")).0.unwrap_err();
    assert!(run("others").unwrap_err().message.to_string().contains("the choice of documents has changed"));
    assert_eq!((report.skipped, run("all but the first").unwrap().skipped, files_in(&out)), (1, 1, unbroken));
}

#[test]
fn a_changed_digit_in_a_journal_never_resumes_to_other_output() {
    let folder = tempfile::tempdir().unwrap();
    let (source, out) = (sample_set(folder.path(), OutputFormat::Megatron), folder.path().join("out"));
    let job = ConvertOptions { shard_tokens: Some(7), resume: true, ..to(OutputFormat::Npy, out.clone()) };
    let (_, changes) = disk::with_faults(0..0, || run(&source, &job).unwrap());
    let unbroken = files_in(&out);
    fs::remove_dir_all(&out).unwrap();
    disk::with_faults(changes * 2 / 3..u64::MAX, || run(&source, &job)).0.unwrap_err();
    let stopped = files_in(&out);
    let journal = &stopped[manifest::UNFINISHED_MARKER];
    let digits: Vec<_> = (0..journal.len()).filter(|&at| journal[at].is_ascii_digit()).collect();
    assert!(digits.len() > 50);
    for at in digits {
        fs::remove_dir_all(&out).and_then(|()| fs::create_dir(&out)).unwrap();
        stopped.iter().for_each(|(name, bytes)| fs::write(out.join(name), bytes).unwrap());
        let mut changed = journal.clone();
        changed[at] ^= 1;
        fs::write(out.join(manifest::UNFINISHED_MARKER), changed).unwrap();
        match run(&source, &job) {
            Ok(_) => assert_eq!(files_in(&out), unbroken, "byte {at}"),
            Err(failure) => {
                assert!([FailureCode::CannotResume, FailureCode::OutputExists].contains(&failure.code), "{failure:?}")
            }
        }
    }
}
