//! Writing and reading streams, whole and damaged.

use std::io::Cursor;

use proptest::prelude::*;

use base::{
    failure::{FailureCode, Result},
    model::{Code, Dtype},
    task::Task,
};
use dataset::Dataset;
use formats::{
    ReadAs,
    archive::{ArchiveHeader, ArchiveProgress, ArchiveSettings, ArchiveWriter, Preset, VERSION},
    tensor::read_sequentially,
};
use storage::LoaderSettings;

use crate::files::{on_disk, open, seeded, varied};

fn small(chunk_bytes: u64, compress: bool) -> ArchiveSettings {
    ArchiveSettings { chunk_bytes, progress_bytes: 1000, buffer_bytes: 100, compress, ..Preset::Default.settings() }
}

fn write(data: &[u8], settings: &ArchiveSettings, report: &mut dyn FnMut(ArchiveProgress)) -> Vec<u8> {
    let header = ArchiveHeader {
        shardscope_stream: VERSION,
        dtype: Dtype::Uint16,
        shape: vec![data.len() as u64 / 2],
        big_endian: false,
        column_major: false,
        chunk_bytes: settings.chunk_bytes,
        origin: None,
    };
    let mut file = Cursor::new(Vec::new());
    let mut writer = ArchiveWriter::new(&mut file, &header, settings, report).unwrap();
    data.chunks(333).for_each(|piece| writer.write(piece).unwrap());
    writer.finish().unwrap();
    file.into_inner()
}

/// As another program would: each chunk's offset, and what it decompresses to.
fn plain_read(file: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let (mut chunks, mut at) = (Vec::new(), 0);
    while let Some(&length) = file[at..].first_chunk() {
        let frame = &file[at + 4..][..u32::from_le_bytes(length) as usize];
        chunks.push((at, zstd::decode_all(frame).unwrap()));
        at += 4 + frame.len();
    }
    chunks
}

fn prefixed(frame: &[u8]) -> Vec<u8> {
    [&(frame.len() as u32).to_le_bytes(), frame].concat()
}

fn as_uint16() -> ReadAs {
    ReadAs { dtype: Some(Dtype::Uint16), ..Default::default() }
}

fn read_all(dataset: &Dataset, report: &mut dyn FnMut(ArchiveProgress)) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let sink = |piece: &[u8]| {
        bytes.extend(piece);
        Ok(())
    };
    read_sequentially(&dataset.shards[0].tensor()?, &small(1, false), report, sink).map(|()| bytes)
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_stream_gives_back_what_went_in(
        elements in 1..3000_usize,
        chunk_bytes in 7..4000_u64,
        (compress, mmap) in any::<(bool, bool)>(),
        from in 0..3000_usize,
    ) {
        let (data, from) = (varied(2 * elements), from % elements);
        let file = write(&data, &small(chunk_bytes, compress), &mut |_| {});
        if compress {
            let chunks: Vec<_> = plain_read(&file).into_iter().map(|chunk| chunk.1).collect();
            prop_assert!(chunks[0].is_empty() && chunks[1..].iter().eq(data.chunks(chunk_bytes as usize)));
        }
        let (_folder, path) = on_disk(&file);
        let dataset = open(&path, ReadAs::default(), LoaderSettings { mmap, max_chunks: 2, ..Default::default() });
        let read = read_all(&dataset, &mut |_| {}).unwrap();
        prop_assert!(dataset.header_findings().is_empty() && read == data);
        let part = dataset.shards[0].tensor().unwrap().range::<u16>(from as u64..elements as u64).unwrap();
        prop_assert!(bytemuck::cast_slice::<_, u8>(&part) == &data[2 * from..]);
    }
}

#[test]
fn progress_comes_at_the_start_at_each_interval_and_at_the_end() {
    let (mut written, mut read) = (Vec::new(), Vec::new());
    let (_folder, path) = on_disk(&write(&varied(3500), &small(2000, true), &mut |progress| written.push(progress)));
    read_all(&open(&path, ReadAs::default(), Default::default()), &mut |progress| read.push(progress)).unwrap();
    for reports in [written, read] {
        let done: Vec<_> = reports.iter().map(|progress| progress.bytes_done / 500 * 500).collect();
        assert_eq!(done, [0, 1000, 2000, 3000, 3500]);
        assert!(reports.iter().all(|it| it.bytes_total == 3500) && reports.is_sorted_by_key(|it| it.elapsed));
    }
}

#[test]
fn a_bare_stream_opens_given_its_type_whether_or_not_its_frames_state_their_size() {
    let data = varied(5000);
    let frames = [zstd::encode_all(&data[..1501], 3).unwrap(), zstd::bulk::compress(&data[1501..], 19).unwrap()];
    let (_folder, path) = on_disk(&frames.map(|frame| prefixed(&frame)).concat());
    assert!(
        open(&path, ReadAs::default(), Default::default()).header_findings()[0].hint.to_string().contains("<dtype>")
    );
    let dataset = open(&path, as_uint16(), Default::default());
    assert_eq!(dataset.shards[0].tensor().unwrap().stored(0..2500).unwrap(), data);
    assert_eq!(read_all(&dataset, &mut |_| {}).unwrap(), data);
}

#[test]
fn a_cut_at_any_length_is_found_with_the_offset_of_its_frame() {
    let whole = write(&varied(400), &small(100, true), &mut |_| {});
    let offsets: Vec<_> = plain_read(&whole).iter().map(|chunk| chunk.0).collect();
    for length in 8..whole.len() {
        let (_folder, path) = on_disk(&whole[..length]);
        let dataset = open(&path, ReadAs::default(), Default::default());
        let frame = offsets.iter().rposition(|&offset| offset <= length).unwrap();
        let finding = &dataset.header_findings()[0];
        assert!(finding.code == Code::TRUNCATED || length < 17, "{length}: {finding:?}");
        assert!(
            frame == 0 || finding.message.to_string().contains(&format!("at byte {} ", offsets[frame])),
            "{finding:?}"
        );
        assert_eq!(dataset.tokens as usize, 50 * frame.saturating_sub(1));
    }
}

#[test]
fn a_changed_byte_in_any_frame_is_an_error_or_changes_no_element() {
    let data = varied(300);
    let whole = write(&data, &small(100, true), &mut |_| {});
    let offsets: Vec<_> = plain_read(&whole).iter().map(|chunk| chunk.0).collect();
    for index in offsets[1]..whole.len() {
        let mut bytes = whole.clone();
        bytes[index] ^= 0x41;
        let (_folder, path) = on_disk(&bytes);
        let dataset = open(&path, ReadAs::default(), Default::default());
        let findings = checks::validate(&dataset, &Default::default(), &|_| {}, &Task::default()).unwrap().findings;
        let offset = offsets.iter().rfind(|&&offset| offset <= index).unwrap();
        let is_found = findings.iter().any(|it| {
            [Code::CORRUPT_FRAME, Code::TRUNCATED].contains(&it.code)
                && it.message.to_string().contains(&format!("at byte {offset} "))
        });
        match read_all(&dataset, &mut |_| {}) {
            Ok(read) => assert!(is_found || read == data, "{index}: {findings:?}"),
            Err(failure) => assert!(is_found && failure.code == FailureCode::CorruptFrame, "{index}: {failure:?}"),
        }
    }
}

#[test]
fn an_absurd_size_is_refused_when_the_file_is_opened() {
    let good = prefixed(&zstd::bulk::compress(&[0; 10], 3).unwrap());
    let claiming = |bytes: u64| prefixed(&[b"\x28\xB5\x2F\xFD\xE0", &bytes.to_le_bytes()[..], b"\x01\0\0"].concat());
    for bad in [claiming(1 << 50), claiming(1 << 29), [&[0xFF; 4], &good[4..]].concat()] {
        let (_folder, path) = on_disk(&[&good[..], &bad].concat());
        let dataset = open(&path, as_uint16(), Default::default());
        assert_eq!((dataset.header_findings()[0].code, dataset.tokens), (Code::CORRUPT_FRAME, 5));
        assert!(
            dataset.header_findings()[0]
                .message
                .to_string()
                .contains(&format!("at byte {} is damaged: it claims", good.len()))
        );
    }
}
