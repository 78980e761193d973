//! Writes a dataset again in another format, file for file, with the same care through a crash as tokenizing.

mod target;

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
    sync::Mutex,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use target::ConvertFormat;

use self::target::Target;
use crate::{
    access,
    checks::{self, Severity},
    dataset::{Dataset, Folder, Shard, Split},
    failure::{Failure, FailureCode, Result},
    formats::{Dtype, ShardFormat},
    pack::{
        OutputFolder, RECORDS,
        manifest::{self, Manifest, WrittenShard},
    },
    parallel,
    stream::{Preset, StreamSettings},
    task::{Phase, Task},
    walk,
};

/// Each file that is being written gets at least this share of the preset's memory. It needs a tenth of that.
const LEAST_BYTES_A_WORKER: u64 = 64 << 20;

#[derive(Debug, Deserialize, TS)]
pub struct ConvertOptions {
    pub dataset: u32,
    pub out: PathBuf,
    pub format: ConvertFormat,
    pub compress: bool,
    pub preset: Preset,
    pub overwrite: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConvertReport {
    pub out: String,
    pub format: ShardFormat,
    pub dtype: Dtype,
    pub compressed: bool,
    /// Null when no separator is known.
    pub documents: Option<u64>,
    pub tokens: u64,
    /// Always 0: nothing is left out.
    pub skipped: u64,
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub seconds: f64,
    pub shards: Vec<WrittenShard>,
}

pub fn convert(dataset: &Dataset, options: &ConvertOptions, task: &Task) -> Result<ConvertReport> {
    expect_whole(dataset)?;
    if options.compress && options.format != ConvertFormat::Stream {
        return Err(Failure::new(FailureCode::BadOption, "Only a stream can be compressed.", "Leave out --compress."));
    }
    let preset = options.preset.settings();
    let workers = dataset.threads.min(dataset.shards.len()).min((preset.memory_bytes / LEAST_BYTES_A_WORKER) as usize);
    let compress = options.format == ConvertFormat::Stream && (options.compress || preset.compress);
    let settings = StreamSettings { compress, memory_bytes: preset.memory_bytes / workers as u64, ..preset };
    let targets: Vec<_> = dataset.shards.iter().map(|it| Target::of(it, options.format)).collect::<Result<_>>()?;
    let (out, names) = (output_path(dataset, &options.out)?, distinct_names(&targets)?);
    let folder = Mutex::new(OutputFolder::claim_for(&out, &|file| names.contains(file), options.overwrite)?);

    task.expect_bytes(targets.iter().map(|target| target.source.bytes_of(target.source.elements())).sum());
    task.enter(Phase::Converting);
    let write = |target: &Target| {
        let mut partial = folder.lock().unwrap().create_partial()?;
        let written = target.write(&mut partial.file, &out, dataset.separator(), &settings, task)?;
        Ok((partial, entry(target, written.crc32, written.separators), written.bytes))
    };
    let (mut shards, mut output_bytes) = (Vec::new(), 0);
    let publish = |(partial, shard, bytes): (_, WrittenShard, u64)| {
        output_bytes += bytes;
        folder.lock().unwrap().publish(partial, shard.file.clone()).map(|()| shards.push(shard))
    };
    parallel::in_order(task, workers, targets.iter().map(Ok), || &write, publish)?;

    task.enter(Phase::Syncing);
    let mut folder = folder.into_inner().unwrap();
    let manifest = describe(dataset, &targets[0], shards);
    if let Some(tokenizer) = dataset.tokenizer().filter(|_| manifest.tokenizer.as_ref().is_some_and(|it| !it.built_in))
    {
        folder.publish_bytes(manifest::TOKENIZER_FILE, &tokenizer.json)?;
    }
    copy_records(dataset, &mut folder)?;
    folder.finish(&manifest)?;
    Ok(ConvertReport {
        out: out.display().to_string(),
        format: manifest.format,
        dtype: manifest.dtype,
        compressed: compress,
        documents: dataset.separator().map(|_| manifest.documents),
        tokens: manifest.tokens,
        skipped: 0,
        input_bytes: dataset.shards.iter().map(Shard::bytes).sum(),
        output_bytes,
        seconds: task.progress().elapsed_seconds,
        shards: manifest.shards,
    })
}

/// The records of how a folder was made still hold, when all of it is converted.
fn copy_records(dataset: &Dataset, out: &mut OutputFolder) -> Result<()> {
    let [Folder { path, whole: true, .. }] = &dataset.folders[..] else { return Ok(()) };
    for name in RECORDS.into_iter().filter(|name| access::exists(path.join(name))) {
        let mut record = access::open(path.join(name)).map_err(|error| Failure::reading(&path.join(name), &error))?;
        let mut partial = out.create_partial()?;
        io::copy(&mut record, &mut partial.file).map_err(|error| Failure::writing(&out.path.join(name), &error))?;
        out.publish(partial, name.into())?;
    }
    Ok(())
}

/// A new manifest would vouch for what is left of damaged data.
fn expect_whole(dataset: &Dataset) -> Result<()> {
    match checks::from_headers(dataset).listed().into_iter().find(|it| it.severity == Severity::Error) {
        Some(finding) => {
            let message = format!("{}: {} Nothing was converted.", finding.file.unwrap_or_default(), finding.message);
            Err(Failure::new(FailureCode::DamagedInput, message, finding.hint))
        }
        None if dataset.shards.is_empty() => {
            Err(Failure::new(FailureCode::EmptyInput, "There is no shard to convert.", "Give shards or their folder."))
        }
        None => Ok(()),
    }
}

fn output_path(dataset: &Dataset, out: &Path) -> Result<PathBuf> {
    if out.as_os_str().is_empty() {
        return Err(Failure::new(FailureCode::BadOption, "There is no output folder.", "Choose one with --out."));
    }
    let (out, real) = (walk::absolute(out)?, |path: &Path| access::canonicalize(path).ok());
    // A shard may be a link to a file in there.
    let linked = dataset.shards.iter().filter_map(|shard| Some(real(&shard.path)?.parent()?.to_owned()));
    let mut inputs = dataset.folders.iter().filter_map(|folder| real(&folder.path)).chain(linked);
    if real(&out).is_some_and(|out| inputs.any(|folder| folder == out)) {
        let cause = "holds the files to convert, and inputs are never changed.";
        return Err(Failure::at(FailureCode::BadOption, &out, cause, "Choose another output folder."));
    }
    Ok(out)
}

fn distinct_names<'a>(targets: &'a [Target]) -> Result<HashSet<&'a str>> {
    let mut names = HashSet::new();
    match targets.iter().find(|target| !names.insert(target.name.as_str()) || crate::pack::is_sidecar(&target.name)) {
        Some(Target { name, .. }) => {
            let message = format!("Two files would both be written as {name}.");
            Err(Failure::new(FailureCode::BadOption, message, "Convert them to separate folders."))
        }
        None => Ok(names),
    }
}

fn entry(Target { source, name, .. }: &Target, crc32: u32, separators: u64) -> WrittenShard {
    WrittenShard {
        file: name.clone(),
        split: source.name.split.unwrap_or(Split::Train),
        tokens: source.tokens(),
        documents: source.listed.as_ref().map_or(separators, |listed| listed.documents),
        crc32: manifest::hex(crc32),
        sidecars: vec![],
    }
}

/// How the data was made is carried over from its manifest. A tokenizer that was only guessed is not recorded.
fn describe(dataset: &Dataset, first: &Target, shards: Vec<WrittenShard>) -> Manifest {
    let earlier = match &dataset.folders[..] {
        [folder] => folder.manifest(),
        _ => None,
    };
    let tokenizer = dataset.tokenizer().filter(|_| !dataset.interpretation.guessed).map(manifest::TokenizerRecord::of);
    let separator = dataset.separator().filter(|_| tokenizer.is_some() || dataset.tokenizer().is_none()).map(|id| {
        let text = dataset.tokenizer().and_then(|tokenizer| tokenizer.vocabulary.label(id));
        crate::tokenizer::SpecialToken { id, text: text.unwrap_or_default() }
    });
    let recorded = earlier.and_then(|earlier| earlier.tokenizer.clone());
    let carried = |count: fn(&Manifest) -> u64| earlier.map_or(0, count);
    Manifest {
        format_version: manifest::VERSION,
        written_by: manifest::WRITTEN_BY.into(),
        format: first.format,
        dtype: first.dtype,
        // The record keeps the name of the original, where the dataset has read a copy.
        tokenizer: tokenizer.map(|now| recorded.filter(|it| it.crc32 == now.crc32).unwrap_or(now)),
        separator_trails: dataset.interpretation.separator_trails,
        separator,
        options: earlier.and_then(|earlier| earlier.options.clone()),
        inputs: earlier.map_or(vec![], |earlier| earlier.inputs.clone()),
        documents: shards.iter().map(|shard| shard.documents).sum(),
        tokens: dataset.tokens,
        skipped: carried(|it| it.skipped),
        bad_records: carried(|it| it.bad_records),
        mended_records: carried(|it| it.mended_records),
        spelled_specials: carried(|it| it.spelled_specials),
        unknown_tokens: carried(|it| it.unknown_tokens),
        shards,
    }
}
