//! Tensor files, read lazily.

use proptest::prelude::*;

use base::{
    failure::FailureCode,
    model::{Code, Dtype},
    task::Task,
};
use formats::{
    ReadAs,
    tensor::{self, LazyTensor, ValueOptions},
};
use storage::LoaderSettings;

use crate::files::{npy, on_disk, open, seeded};

fn with_tensor<T>(bytes: &[u8], read_as: ReadAs, loader: LoaderSettings, scan_segment: impl Fn(&LazyTensor) -> T) -> T {
    let (_folder, path) = on_disk(bytes);
    let dataset = open(&path, read_as, loader);
    assert!(dataset.header_findings().is_empty(), "{:?}", dataset.header_findings());
    scan_segment(&dataset.shards[0].tensor().unwrap())
}

fn spelled(bytes: &[u8], read_as: ReadAs) -> String {
    let all = ValueOptions { dataset: 0, shard: 0, at: 0, count: 100, rows: 1, stride: 0 };
    with_tensor(bytes, read_as, Default::default(), |tensor| tensor::values(tensor, &all).unwrap().concat().join(" "))
}

fn safetensors(json: &str, data: &[u8]) -> Vec<u8> {
    [&(json.len() as u64).to_le_bytes(), json.as_bytes(), data].concat()
}

fn json_header(json: &str, data: &[u8]) -> Vec<u8> {
    [&(json.len() as u32).to_le_bytes(), json.as_bytes(), data].concat()
}

const TWO: &str = r#"{"b":{"dtype":"BF16","shape":[2],"data_offsets":[1,5]},"__metadata__":{"k":"v"},"a":{"dtype":"I8","shape":[],"data_offsets":[0,1]}}"#;
const TWO_DATA: &[u8] = &[0xFF, 0xC0, 0x3F, 0x80, 0xFF];

#[test]
fn every_format_gives_its_real_values() {
    let by_content = |bytes: Vec<u8>| spelled(&bytes, ReadAs::default());
    assert_eq!(by_content(npy(1, "'<f2'", "False", "(2,)", &[0, 0x3C, 1, 0x7E])), "1.0 NaN");
    assert_eq!(by_content(npy(2, "'>i2'", "False", "(2L,)", &[0xFF, 0xFE, 1, 0])), "-2 256");
    assert_eq!(by_content(npy(3, "'<u8'", "False", "()", &[0xFF; 8])), "18446744073709551615");
    assert_eq!(by_content(npy(1, "'|u1'", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6])), "1 2 3 4 5 6");
    assert_eq!(by_content(npy(1, "'|u1'", "True", "(2, 2, 2)", &[0, 4, 2, 6, 1, 5, 3, 7])), "0 1 2 3 4 5 6 7");
    assert_eq!(by_content(json_header(r#"{"dtype": "f64", "shape": [1]}"#, &0.25_f64.to_le_bytes())), "0.25");
    assert_eq!(by_content(safetensors(TWO, TWO_DATA)), "-1");
    assert_eq!(
        spelled(&safetensors(TWO, TWO_DATA), ReadAs { tensor: Some("b".into()), ..Default::default() }),
        "1.5 -Infinity"
    );
    let told = ReadAs { dtype: Some(Dtype::Int32), offset: Some(1), shape: Some(vec![1, 1]), ..Default::default() };
    assert_eq!(spelled(&[9, 0xFD, 0xFF, 0xFF, 0xFF, 9], told), "-3");
}

#[test]
fn what_cannot_be_read_says_why() {
    let cases = [
        (npy(1, "'|O'", "False", "(1,)", b"\x80\x04."), Code::NOT_A_SHARD, "pickled"),
        (npy(1, "[('a', '<i4')]", "False", "(1,)", &[0; 4]), Code::NOT_A_SHARD, "records"),
        (npy(1, "'<c8'", "False", "(1,)", &[0; 8]), Code::NOT_A_SHARD, "<c8"),
        (npy(1, "'<u8'", "False", "(4294967296, 4294967296)", &[]), Code::BAD_HEADER, "too large"),
        (npy(1, "'<u2'", "False", "(1,)", &[0; 3]), Code::TRAILING_BYTES, "1 more byte"),
        (safetensors(&TWO.replace("\"a\"", "\"b\""), TWO_DATA), Code::BAD_HEADER, "twice"),
        (safetensors(&TWO.replace("[1,5]", "[2,6]"), TWO_DATA), Code::BAD_HEADER, "does not begin"),
        (safetensors(&TWO.replace("[]", "[2]"), TWO_DATA), Code::BAD_HEADER, "does not fit"),
        (json_header(r#"{"shape": [1]}"#, &[0]), Code::BAD_HEADER, "dtype"),
    ];
    for (bytes, code, words) in cases {
        let damage = formats::parse(&bytes, bytes.len() as u64, &ReadAs::default()).damage.unwrap();
        assert!(damage.code == code && damage.cause.contains(words), "{damage:?}");
    }
}

#[test]
fn no_cut_goes_unnoticed_and_no_changed_byte_leads_outside_the_file() {
    let json = json_header(r#"{"shape":[2,2],"dtype":"u16"}"#, &[0; 8]);
    for whole in [npy(2, "'<i4'", "False", "(2, 1)", &[0; 8]), safetensors(TWO, TWO_DATA), json] {
        let parse = |bytes: &[u8]| formats::parse(bytes, bytes.len() as u64, &ReadAs::default());
        assert!((0..whole.len()).all(|length| parse(&whole[..length]).damage.is_some()));
        for (index, flip) in (0..whole.len()).flat_map(|index| (1..=255).map(move |flip| (index, flip))) {
            let mut bytes = whole.clone();
            bytes[index] ^= flip;
            assert!(parse(&bytes).layout.is_none_or(|it| it.byte_offset(it.elements) <= whole.len() as u64));
        }
    }
}

#[test]
fn only_the_chunks_that_are_touched_are_loaded() {
    let data: Vec<u32> = (0..1000).collect();
    let bytes = npy(1, "'<u4'", "False", "(1000,)", bytemuck::cast_slice(&data));
    with_tensor(
        &bytes,
        ReadAs::default(),
        LoaderSettings { mmap: false, chunk_elements: 100, ..Default::default() },
        |tensor| {
            let loader = &tensor.loader;
            assert_eq!((loader.stats().reads, tensor.get::<u32>(250).unwrap()), (0, 250));
            assert_eq!(*tensor.range::<u32>(290..310).unwrap(), data[290..310]);
            assert_eq!(
                (loader.cache.stats().elements, loader.cache.stats().hits, loader.stats().bytes_read),
                (200, 1, 800)
            );
            let [a, b] = [210..220, 215..230].map(|range| tensor.range::<u32>(range).unwrap());
            assert_eq!(a[5..].as_ptr(), b.as_ptr(), "both are views of the cached chunk");
            assert_eq!(tensor.get::<f32>(0).unwrap_err().code, FailureCode::BadOption);
            assert!(
                [1000, u64::MAX].iter().all(|&at| tensor.get::<u32>(at).unwrap_err().code == FailureCode::OutOfRange)
            );
        },
    );
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn integers_read_the_same_however_they_are_stored_and_loaded(
        data in prop::collection::vec(prop_oneof![0..70_000_i64, any::<i64>()], 1..300),
        (mmap, big_endian) in any::<(bool, bool)>(),
        (chunk_elements, max_chunks, from) in (1..50_u64, 1..4_usize, 0..300_usize),
    ) {
        let stored: Vec<_> = data.iter().flat_map(|it| if big_endian { it.to_be_bytes() } else { it.to_le_bytes() }).collect();
        let bytes = npy(1, if big_endian { "'>i8'" } else { "'<i8'" }, "False", &format!("({},)", data.len()), &stored);
        let (from, loader) = (from % data.len(), LoaderSettings { mmap, chunk_elements, max_chunks, ..Default::default() });
        let range = from as u64..data.len() as u64;
        with_tensor(&bytes, ReadAs::default(), loader, |tensor| {
            assert_eq!(*tensor.range::<i64>(range.clone()).unwrap(), data[from..]);
            let expected = data[from..].iter().map(|&value| value.clamp(i32::MIN.into(), i32::MAX.into()) as u32);
            assert!(tensor.ids(range.clone(), [0, 0]).unwrap().tokens().iter().eq(expected));
        });
    }

    #[test]
    fn a_summary_is_that_of_a_plain_computation(data in prop::collection::vec(prop::num::f64::ANY, 1..200)) {
        let bytes = npy(1, "'<f8'", "False", &format!("({},)", data.len()), bytemuck::cast_slice(&data));
        let summarize = |tensor: &LazyTensor| tensor::summarize(tensor, 2, &Task::default()).unwrap();
        let stats = with_tensor(&bytes, ReadAs::default(), Default::default(), summarize);
        let finite = || data.iter().copied().filter(|value| value.is_finite());
        prop_assert_eq!((stats.min, stats.max), (finite().reduce(f64::min), finite().reduce(f64::max)));
        prop_assert_eq!(stats.nan_count as usize, data.iter().filter(|value| value.is_nan()).count());
        prop_assert_eq!(stats.infinity_count as usize, data.iter().filter(|value| value.is_infinite()).count());
        prop_assert_eq!(stats.histogram.iter().map(|bin| bin.count as usize).sum::<usize>(), finite().count());
        let mean: f64 = finite().map(|value| value / finite().count() as f64).sum();
        let slack = finite().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs() * 1e-12));
        prop_assert!(stats.mean.is_none_or(|ours| (ours - mean).abs() <= slack));
    }
}
