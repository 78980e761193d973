//! Formats with an index or a short header, against plain computations, and under every cut and changed byte.

use std::{collections::BTreeMap, fs, io::Write, path::Path};

use flate2::{Compression, write::GzEncoder};
use proptest::prelude::*;

use base::{failure::FailureCode, task::Task};
use dataset::Dataset;
use formats::ShardFormat;
use scan::Coverage;

use crate::cases::{open, seeded};

/// The data first.
type Files = Vec<(&'static str, Vec<u8>)>;

fn longs(values: impl IntoIterator<Item = usize>) -> Vec<u8> {
    values.into_iter().flat_map(|value| (value as u64).to_le_bytes()).collect()
}

fn ends(lengths: &[usize]) -> Vec<usize> {
    (1..=lengths.len()).map(|count| lengths[..count].iter().sum()).collect()
}

fn tokens(lengths: &[usize]) -> Vec<u8> {
    (0..lengths.iter().sum::<usize>()).flat_map(|at| (300 + at as u16 % 50).to_le_bytes()).collect()
}

/// An empty document has no sequence.
fn megatron(lengths: &[usize]) -> Files {
    let sequences: Vec<_> = lengths.iter().copied().filter(|&length| length > 0).collect();
    let table = (0..=lengths.len()).map(|count| lengths[..count].iter().filter(|&&length| length > 0).count());
    let index = [
        b"MMIDIDX\0\0\x01\0\0\0\0\0\0\0\x08".to_vec(),
        longs([sequences.len(), lengths.len() + 1]),
        sequences.iter().flat_map(|&length| (length as u32).to_le_bytes()).collect(),
        longs(ends(&sequences).iter().zip(&sequences).map(|(end, length)| 2 * (end - length))),
        longs(table),
    ];
    vec![(".bin", tokens(lengths)), (".idx", index.concat())]
}

fn datatrove(lengths: &[usize]) -> Files {
    let count = lengths.iter().sum();
    vec![
        (".ds", tokens(lengths)),
        (".ds.index", longs(ends(lengths))),
        (".ds.metadata", format!("gpt2|2\n{count}\n{count} T").into()),
        (".ds.loss", vec![1; count]),
    ]
}

fn olmo(lengths: &[usize]) -> Files {
    let mut table = GzEncoder::new(Vec::new(), Compression::fast());
    for (end, length) in ends(lengths).iter().zip(lengths) {
        write!(table, "{},{end},\"a,\n\",b,1\r\n", end - length).unwrap();
    }
    vec![(".npy", tokens(lengths)), (".csv.gz", table.finish().unwrap())]
}

fn write(folder: &Path, stem: &str, files: &Files) {
    files.iter().for_each(|(ending, bytes)| fs::write(folder.join(format!("{stem}{ending}")), bytes).unwrap());
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn an_index_gives_the_documents(
        shards in prop::collection::vec(prop::collection::vec(prop_oneof![Just(0), 1..9_usize, 1..1500_usize], 0..20), 1..4),
        format in prop::sample::select(vec![megatron as fn(&[usize]) -> Files, datatrove, olmo]),
        threads in 1..4_usize,
    ) {
        let (folder, task) = (tempfile::tempdir().unwrap(), Task::default());
        let shards: Vec<_> = shards.into_iter().map(|lengths| [&lengths[..], &[3], &lengths[..1.min(lengths.len())]].concat()).collect();
        shards.iter().zip(["a", "b", "c"]).for_each(|(lengths, stem)| write(folder.path(), stem, &format(lengths)));
        let (dataset, lengths) = (open(folder.path(), threads), shards.concat());
        prop_assert!(dataset.header_findings().is_empty(), "{:?}", dataset.header_findings());
        let spans: Vec<_> = ends(&lengths).iter().zip(&lengths).map(|(&end, &length)| ((end - length) as u64, length as u64)).collect();

        let mut known = Default::default();
        for is_scanned in [false, true] {
            for (&(at, tokens), number) in spans.iter().zip(0..) {
                let place = dataset.document(number, &known, &task).unwrap();
                prop_assert_eq!((place.at, place.tokens), (at, tokens));
                if tokens > 0 {
                    let place = dataset.document_at(at + tokens / 2, &known, &task).unwrap();
                    prop_assert_eq!((place.at, place.tokens), (at, tokens));
                    prop_assert!(place.document == Some(number) || (!is_scanned && place.document.is_none()));
                }
            }
            prop_assert_eq!(dataset.document(spans.len() as u64, &known, &task).unwrap_err().code, FailureCode::OutOfRange);
            let scan = scan::scan(&dataset, Coverage::Whole, &[], &|_| {}, &task).unwrap();
            let mut counts = BTreeMap::new();
            lengths.iter().for_each(|&length| *counts.entry(length as u64).or_insert(0) += 1);
            prop_assert_eq!((scan.documents, &scan.lengths), (spans.len() as u64, &counts));
            known = scan.positions.clone();
        }
        let starts: Vec<_> = spans.iter().filter(|span| span.1 > 0 && (2..902).contains(&span.0)).map(|span| span.0).collect();
        prop_assert_eq!(dataset.window(2, 900).unwrap().starts, Some(starts));
    }
}

/// Reads all that a view or a check would, and says whether anything was found wrong.
fn is_found_wrong(dataset: &Dataset) -> bool {
    let task = Task::default();
    let scan = scan::scan(dataset, Coverage::Whole, &[], &|_| {}, &task).unwrap();
    dataset.window(0, 100).unwrap();
    for number in (0..scan.documents).filter(|_| dataset.indexed) {
        let place = dataset.document(number, &scan.positions, &task).unwrap();
        assert!(place.at + place.tokens <= dataset.tokens);
    }
    assert!(
        (0..dataset.tokens)
            .filter(|_| dataset.indexed)
            .step_by(7)
            .all(|at| dataset.document_at(at, &scan.positions, &task).is_ok())
    );
    let mut audits = dataset.shards.iter().filter_map(|shard| shard.contents.audit.as_ref());
    audits.any(|audit| !audit.run(&task).unwrap().is_empty()) || !dataset.header_findings().is_empty()
}

#[test]
fn any_cut_or_changed_byte_gives_a_finding_or_the_same_tokens() {
    let lengths = [20, 0, 9, 11];
    let data = tokens(&lengths);
    let litgpt = [b"LITPKDS", &longs([1])[..], &[8], &longs([40]), &data].concat();
    let automodel = [[278_895_051_u32, 1, 40, 2].map(u32::to_le_bytes).as_flattened(), &[0; 1008], &data].concat();
    let sets =
        [megatron(&lengths), datatrove(&lengths), olmo(&lengths), vec![(".bin", litgpt)], vec![(".bin", automodel)]];
    for files in sets {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "a", &files);
        let healthy = open(folder.path(), 1);
        assert!(!is_found_wrong(&healthy) && healthy.tokens == 40);
        let ids = healthy.ids(0..99).unwrap();
        for (number, (ending, whole)) in files.iter().enumerate() {
            // Of a long header's zeros, the first few stand for the rest.
            let described = if number == 0 { (whole.len() - data.len()).min(80) } else { whole.len() };
            let cuts = (0..whole.len()).map(|length| whole[..length].to_vec());
            let changes = (0..described).flat_map(|at| [1, 2, 0x80, 0xFF].map(|flip| (at, flip))).map(|(at, flip)| {
                let mut changed = whole.clone();
                changed[at] ^= flip;
                changed
            });
            for spoiled in cuts.chain(changes) {
                write(folder.path(), "a", &vec![(*ending, spoiled.clone())]);
                let dataset = open(folder.path(), 1);
                let is_same = dataset.ids(0..99).unwrap() == ids && (number > 0 || spoiled.len() == whole.len());
                assert!(is_found_wrong(&dataset) || is_same, "{ending} {spoiled:?}");
                assert!(dataset.main_layout().is_none_or(|it| it.format != ShardFormat::Raw), "{ending} {spoiled:?}");
            }
            write(folder.path(), "a", &files);
        }
    }
}

/// A sparse file whose index says that 2^33 documents are empty, and that one more has all the tokens.
#[cfg(unix)]
#[test]
fn an_index_of_billions_is_not_read_to_find_a_document() {
    use std::os::unix::fs::FileExt;
    let (folder, empty) = (tempfile::tempdir().unwrap(), 1 << 33);
    write(folder.path(), "a", &vec![(".ds", tokens(&[40]))]);
    fs::File::create(folder.path().join("a.ds.index")).unwrap().write_all_at(&longs([40]), 8 * empty).unwrap();
    let (dataset, task) = (open(folder.path(), 1), Task::default());
    assert_eq!(dataset.document_at(5, &Default::default(), &task).unwrap().document, Some(empty));
    assert_eq!(dataset.document(empty, &Default::default(), &task).unwrap().tokens, 40);
}
