//! What the fuzz targets share. An input goes through the same door as a person's file, and everything in it is read.

#![allow(clippy::disallowed_methods)]

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, SpecialText, TextSplit},
    task::Task,
};
use corpus::{Batching, Corpus, CorpusPosition, ReadOptions};
use dataset::{Dataset, OpenOptions};
use formats::{ReadAs, ShardFormat, archive::Preset, tensor::read_sequentially};
use tokenizer::{LossCounter, Tokenizer};
use training::log::{Log, LogOptions};

/// Parts the files of one input.
const DIVIDER: &[u8] = b"\n--\n";
const MAX_RECORDS: usize = 1 << 12;
const MAX_TOKENS_READ: u64 = 1 << 16;
/// Inputs are a few kilobytes. zstd alone can make 128 MiB of that.
const MAX_HEAP_BYTES: usize = 512 << 20;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// Makes a target of a closure. Without `cargo fuzz`, the program runs it on the files that it is given.
#[macro_export]
macro_rules! target {
    ($run:expr) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(init: $crate::allow_caught_panics(), |input: &[u8]| $crate::measured($run, input));

        #[cfg(not(fuzzing))]
        fn main() {
            $crate::replay($run);
        }
    };
}

/// libFuzzer's hook aborts on any panic, also on one of the Parquet crate that the reader turns into a finding.
pub fn allow_caught_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.location().is_none_or(|place| Path::new(place.file()).is_relative()) {
            abort(panic);
        }
    }));
}

pub fn replay(run: fn(&[u8])) {
    std::env::args().skip(1).for_each(|path| measured(run, &fs::read(path).unwrap()));
}

pub fn measured(run: fn(&[u8]), input: &[u8]) {
    HEAP.reset_peak_usage();
    run(input);
    assert!(HEAP.peak_usage() < MAX_HEAP_BYTES, "{} bytes were allocated", HEAP.peak_usage());
}

/// One for each process, and left behind, since a crash ends it.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join(format!("shardscope-fuzz-{}", std::process::id()));
    fs::create_dir_all(&folder).map(|()| folder).unwrap()
});

/// Gives each name the input up to the next divider, and the last name the rest. Names that are left have no file.
pub fn divide<'a>(names: &[&'a str], input: &'a [u8]) -> Vec<(&'a str, Option<&'a [u8]>)> {
    let mut rest = Some(input);
    let mut next = |is_last: bool| {
        let bytes = rest.take()?;
        let end = bytes.windows(DIVIDER.len()).position(|window| window == DIVIDER).filter(|_| !is_last);
        rest = end.map(|end| &bytes[end + DIVIDER.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    };
    names.iter().enumerate().map(|(index, &name)| (name, next(index + 1 == names.len()))).collect()
}

/// Gives the path of the first.
fn write(files: &[(&str, Option<&[u8]>)]) -> PathBuf {
    for &(name, bytes) in files {
        let _ = fs::remove_file(FOLDER.join(name));
        bytes.into_iter().for_each(|bytes| fs::write(FOLDER.join(name), bytes).unwrap());
    }
    FOLDER.join(files[0].0)
}

/// A file without sidecars, in a format that it need not look like.
pub fn shard(format: ShardFormat, input: &[u8]) {
    // A bare stream does not say what it holds.
    let dtype = (format == ShardFormat::Stream).then_some(Dtype::Uint16);
    shard_files(&[("shard", Some(input))], ReadAs { format: Some(format), dtype, ..ReadAs::default() });
}

/// The first file is the shard. Opening must give a dataset, and reading may only meet a damaged or oversized frame.
pub fn shard_files(files: &[(&str, Option<&[u8]>)], read_as: ReadAs) {
    let options =
        OpenOptions { paths: vec![write(files)], read_as: Some(read_as), threads: Some(1), ..Default::default() };
    let dataset =
        Dataset::open(&options, &|_| Err(Failure::internal("no tokenizer is wanted")), &Task::default()).unwrap();
    dataset.info(0);
    if let Err(failure) = read(&dataset) {
        assert!(matches!(failure.code, FailureCode::CorruptFrame | FailureCode::OverLimit), "{failure:?}");
    }
}

fn read(dataset: &Dataset) -> Result<()> {
    let (shard, task) = (&dataset.shards[0], Task::default());
    if let Some(audit) = &shard.contents.audit {
        audit.run(&task)?;
    }
    let tokens = dataset.tokens.min(MAX_TOKENS_READ);
    assert_eq!(dataset.ids(0..tokens)?.len() as u64, tokens);
    if let Some(bounds) = shard.bounds()? {
        assert!(bounds.parts_in(0..tokens)?.iter().all(|part| part.span.end <= tokens));
        bounds.span(bounds.holding(tokens / 2)?)?;
    }
    if (1..=MAX_TOKENS_READ).contains(&shard.elements()) {
        let (tensor, mut bytes) = (shard.tensor()?, 0);
        read_sequentially(&tensor, &Preset::LowMemory.settings(), &mut |_| {}, |more| {
            bytes += more.len() as u64;
            Ok(())
        })?;
        assert_eq!(bytes, tensor.layout.data_bytes());
    }
    Ok(())
}

/// The first file is the tokenizer, which is refused or can be used.
pub fn tokenizer(files: &[(&str, Option<&[u8]>)]) {
    let path = write(files);
    let Ok(tokenizer) = Tokenizer::load(path.to_str().unwrap(), &FOLDER) else { return };
    tokenizer.info();
    LossCounter::new(&tokenizer)
        .iter_mut()
        .for_each(|counter| counter.count("a ż\n".as_bytes(), &mut Default::default()));
    for id in tokenizer.encode("Hello,  zażółć\n中文 <s> 12", SpecialText::Parse).into_iter().flatten().chain(0..4)
    {
        tokenizer.vocabulary.label(id);
    }
}

/// A corpus file, which is refused or gives the same records however it is cut into batches.
pub fn corpus(name: &str, file: &[u8]) {
    let split = [TextSplit::Marker, TextSplit::BlankLine, TextSplit::Line][file.len() % 3];
    let options = ReadOptions {
        format: None,
        encoding: None,
        text_field: "text",
        quoting: None,
        split,
        marker: "--",
        mmap: true,
    };
    let Ok(corpus) = Corpus::discover(&[write(&[(name, Some(file))])], Path::new(""), options, &Task::default()) else {
        return;
    };
    let records = |bytes: usize| -> Result<Vec<Vec<u8>>> {
        let mut records = Vec::new();
        for batch in corpus.batches(Batching { bytes, ..Batching::default() }, CorpusPosition::default()) {
            batch?.read(&mut |_, content| {
                records.push(content.bytes()[..content.bytes().len().min(1 << 10)].to_vec());
                if records.len() < MAX_RECORDS { Ok(()) } else { Err(Failure::internal("read far enough")) }
            })?;
        }
        Ok(records)
    };
    if let (Ok(small), Ok(large)) = (records(16), records(1 << 20)) {
        assert_eq!(small, large);
    }
}

/// A log may be refused, but reading it and asking for its spikes and settings must not panic.
pub fn training_log(input: &[u8]) {
    let options = LogOptions { paths: vec![write(&[("train.log", Some(input))])], metric: None };
    if let Ok(log) = Log::read(&options, &Task::default()) {
        let step = log.summary(None).last_step / 2;
        log.loss_at(step);
        log.settings_at(Some(step));
    }
}
