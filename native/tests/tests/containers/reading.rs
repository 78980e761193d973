//! Each kind of file gives back the rows that went into it.

use std::{fs, path::Path, sync::Arc};

use arrow_array::{ListArray, StringArray, types::Float32Type};
use proptest::prelude::*;

use base::{
    failure::FailureCode,
    model::{Code, Dtype, Finding, Severity},
    task::Task,
};
use checks::ValidateOptions;
use dataset::{Dataset, OpenOptions};
use formats::{ReadAs, archive::Preset, tensor::read_sequentially};
use scan::Coverage;
use storage::{FileReader, LoaderSettings, ReadMode};

use crate::{
    cases::{GPT2, SEPARATOR, code, open, seeded},
    files::{Arrow, DATASETS, FOUNDRY, IdRows, Mds, Parquet, every_kind, fixed_list, list, sparse},
    share_heap,
};

/// Ids that do not repeat soon, so that a shifted read shows.
pub fn rows_of(lengths: impl IntoIterator<Item = usize>) -> Vec<Vec<u32>> {
    let mut ids = (1_u32..).map(|count| (count.wrapping_mul(2_654_435_761) >> 8) % SEPARATOR);
    lengths.into_iter().map(|length| ids.by_ref().take(length).collect()).collect()
}

pub fn open_bytes(folder: &Path, name: &str, bytes: &[u8]) -> Dataset {
    fs::write(folder.join(name), bytes).unwrap();
    open(&folder.join(name), 2)
}

pub fn findings(dataset: &Dataset) -> Vec<Finding> {
    checks::validate(dataset, &ValidateOptions::default(), &|_| {}, &Task::default()).unwrap().findings
}

pub fn errors(dataset: &Dataset) -> Vec<Finding> {
    findings(dataset).into_iter().filter(|finding| finding.severity == Severity::Error).collect()
}

fn open_as(path: &Path, read_as: ReadAs, loader: LoaderSettings) -> Dataset {
    let (paths, tokenizer) = (vec![path.into()], Some("gpt2".into()));
    let options = OpenOptions { paths, tokenizer, read_as: Some(read_as), loader: Some(loader), ..Default::default() };
    Dataset::open(&options, &|_| Ok(GPT2.clone()), &Task::default()).unwrap()
}

fn expect_documents(name: &str, dataset: &Dataset, rows: &IdRows, step: usize) {
    let (task, stream) = (Task::default(), rows.concat());
    let starts: Vec<_> = rows.iter().scan(0, |at, row| Some(std::mem::replace(at, *at + row.len() as u64))).collect();
    // From the end, so that no earlier read has prepared the way.
    for (number, row) in rows.iter().enumerate().rev().step_by(step) {
        let place = dataset.document(number as u64, &Default::default(), &task).unwrap();
        assert_eq!((place.at, place.tokens), (starts[number], row.len() as u64), "{name}, row {number}");
        if !row.is_empty() {
            assert_eq!(
                dataset.document_at(place.at, &Default::default(), &task).unwrap().document,
                Some(number as u64),
                "{name}"
            );
        }
    }
    assert!(dataset.ids(0..dataset.tokens).unwrap() == stream, "{name}");
    let stats = scan::scan(dataset, Coverage::Whole, &[], &|_| {}, &task).unwrap().stats(dataset, 1);
    assert_eq!(stats.documents, Some(rows.len() as u64), "{name}");
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn rows_are_documents(lengths in prop::collection::vec(prop_oneof![0..3_usize, 0..600_usize], 0..20), group_rows in 1..9_usize) {
        let (_heap, folder) = (share_heap(), tempfile::tempdir().unwrap());
        let rows = rows_of([3, 40].into_iter().chain(lengths));
        for (name, dtype, bytes) in every_kind(&rows, group_rows) {
            // Nothing is known from the name.
            let dataset = open_bytes(folder.path(), "data", &bytes);
            prop_assert_eq!(dataset.main_layout().map(|layout| layout.dtype), Some(dtype), "{}", name);
            prop_assert!(errors(&dataset).is_empty(), "{name}: {:?}", errors(&dataset));
            expect_documents(name, &dataset, &rows, 1);
        }
    }
}

#[test]
fn a_large_batch_or_row_group_is_read_in_pieces() {
    let (_heap, folder) = (share_heap(), tempfile::tempdir().unwrap());
    let rows = rows_of((0..900).map(|row| if row == 400 { 70_000 } else { row * 7 % 1001 * 5 + 1 }));
    let files =
        [("mds", FOUNDRY.shard(&rows)), ("arrow", DATASETS.shard(&rows)), ("parquet", Parquet::default().shard(&rows))];
    // Half of the ids fit in the cache.
    let loader = LoaderSettings { cache_bytes: 9 << 19, mmap: false, ..Default::default() };
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
        let dataset = open_as(&folder.path().join(name), ReadAs::default(), loader);
        assert!(dataset.tokens * 4 > 2 * (4 << 20));
        expect_documents(name, &dataset, &rows, 37);

        let mut streamed = Vec::new();
        let keep = |bytes: &[u8]| {
            streamed.extend_from_slice(bytes);
            Ok(())
        };
        read_sequentially(&dataset.shards[0].tensor().unwrap(), &Preset::Fast.settings(), &mut |_| {}, keep).unwrap();
        assert!(streamed == bytemuck::cast_slice::<u32, u8>(&rows.concat()), "{name}");
    }
}

#[test]
fn packed_samples_are_not_documents_and_cut_ones_are() {
    let (_heap, folder) = (share_heap(), tempfile::tempdir().unwrap());
    let has_spike = |dataset: &Dataset| findings(dataset).iter().any(|finding| finding.code == code("length-spike"));
    // With no tokenizer, nothing else accounts for a spike.
    let open_bare = |bytes: &[u8]| {
        fs::write(folder.path().join("data"), bytes).unwrap();
        let options = OpenOptions {
            paths: vec![folder.path().join("data")],
            separator: Some(SEPARATOR.to_string()),
            ..Default::default()
        };
        Dataset::open(&options, &|_| Ok(GPT2.clone()), &Task::default()).unwrap()
    };
    let mut stream: Vec<_> = rows_of(1..250).into_iter().flat_map(|row| row.into_iter().chain([SEPARATOR])).collect();
    stream.truncate(stream.iter().rposition(|&id| id == SEPARATOR).unwrap() + 1);
    let packed: Vec<_> = stream.chunks(128).map(<[u32]>::to_vec).collect();
    for (name, _, bytes) in every_kind(&packed, 50) {
        let dataset = open_bare(&bytes);
        assert!(dataset.info(0).evidence.documents.contains("packed samples of 128 tokens"), "{name}");
        let stats = scan::scan(&dataset, Coverage::Whole, &[], &|_| {}, &Task::default()).unwrap().stats(&dataset, 1);
        assert_eq!((stats.documents, has_spike(&dataset)), (Some(249), false), "{name}");
    }
    let whole = &packed[..packed.len() - 1];
    let fixed = open_bare(&DATASETS.of_columns(vec![("input_ids", fixed_list(&sparse(whole)))]));
    assert_eq!((fixed.indexed, fixed.ids(0..fixed.tokens).unwrap()), (false, whole.concat()));

    for (name, _, bytes) in every_kind(&rows_of((1..300).rev().map(|length| length.min(128))), 50) {
        let dataset = open_bare(&bytes);
        assert!(dataset.indexed && has_spike(&dataset), "{name}: {:?}", findings(&dataset));
    }
}

#[test]
fn nulls_and_uneven_columns_are_findings() {
    let (_heap, folder) = (share_heap(), tempfile::tempdir().unwrap());
    let (whole, short) = (sparse(&rows_of([5, 6, 7, 8])), sparse(&rows_of([5, 6, 7, 7])));
    let mut holed = whole.clone();
    (holed[2], holed[3].as_mut().unwrap()[1]) = (None, None);
    let arrow = Arrow { batch_rows: 2, ..DATASETS };
    let files = |columns: &[(&str, &_)]| {
        let lists = columns.iter().map(|&(name, rows)| (name, list(rows))).collect();
        [
            arrow.of_columns(lists),
            Parquet::default().of_columns(columns),
            Parquet::without_statistics().of_columns(columns),
        ]
    };
    for bytes in files(&[("input_ids", &holed)]) {
        let [finding] = &errors(&open_bytes(folder.path(), "data", &bytes))[..] else { panic!("one error is due") };
        assert_eq!((finding.code, finding.token_offset), (Code::NULL_VALUES, Some(11)));
        assert_eq!(finding.message.to_string(), "the column \"input_ids\" has 1 null row and 1 null id.");
    }
    for bytes in files(&[("labels", &short), ("input_ids", &whole), ("attention_mask", &short)]) {
        let [finding] = &errors(&open_bytes(folder.path(), "data", &bytes))[..] else { panic!("one error is due") };
        assert!(
            finding.code == Code::UNEVEN_COLUMNS && finding.message.to_string().contains("attention_mask"),
            "{finding:?}"
        );
    }
}

#[test]
fn the_column_and_the_width_can_be_named() {
    let (_heap, folder) = (share_heap(), tempfile::tempdir().unwrap());
    let (rows, path) = (rows_of([4, 8]), folder.path().join("data"));
    let refusal = |bytes: &[u8]| errors(&open_bytes(folder.path(), "data", bytes)).remove(0);
    let floats = ListArray::from_iter_primitive::<Float32Type, _, _>([Some([Some(1.0)])]);
    let finding = refusal(&DATASETS.of_columns(vec![("input_ids", Arc::new(floats))]));
    assert_eq!(finding.message.to_string(), "the column \"input_ids\" is list<float32>, not a list of integers.");
    let finding = refusal(&DATASETS.of_columns(vec![("text", Arc::new(StringArray::from(vec!["Hello"])))]));
    assert!(finding.code == Code::NOT_A_SHARD && finding.hint.to_string().contains("<tokenize>"));

    assert!(
        refusal(&Parquet::default().of_columns(&[("chosen", &sparse(&rows))])).hint.to_string().contains("<tensor>")
    );
    let named = open_as(&path, ReadAs { tensor: Some("chosen".into()), ..Default::default() }, Default::default());
    assert_eq!(named.ids(0..12).unwrap(), rows.concat());

    for dtype in [Dtype::Uint16, Dtype::Int32, Dtype::Int64] {
        let dataset = open_bytes(folder.path(), "data", &Mds { encoding: "bytes", dtype, labelled: true }.shard(&rows));
        assert_eq!((dataset.info(0).dtype, dataset.ids(0..12).unwrap()), (Some(dtype), rows.concat()));
    }
    assert_eq!(
        open_as(&path, ReadAs { dtype: Some(Dtype::Uint16), ..Default::default() }, Default::default()).tokens,
        48
    );
}

#[test]
fn opening_stops_when_it_is_cancelled() {
    let (folder, task) = (tempfile::tempdir().unwrap(), Task::default());
    let path = folder.path().join("a.bin");
    crate::cases::write_shard(&path, &[1, 2, 3]);
    let file = FileReader::open(&path, ReadMode::Mapped).unwrap().with_cancellation(&task);
    let options = OpenOptions { paths: vec![folder.path().into()], ..Default::default() };
    // Cancelled as late as can be: while a tokenizer is being tried, whose failure is otherwise passed over.
    let load = |_: &str| {
        task.cancel();
        Ok(GPT2.clone())
    };
    assert_eq!(Dataset::open(&options, &load, &task).err().unwrap().code, FailureCode::Cancelled);
    assert_eq!(Dataset::open(&options, &|_| panic!("it went on"), &task).err().unwrap().code, FailureCode::Cancelled);
    assert_eq!(file.read(0, 4).unwrap_err().code, FailureCode::Cancelled);
}
