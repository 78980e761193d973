//! Runs a conversion: workers write whole shards, and this thread records each in the journal and then names it.

use std::{collections::HashSet, path::Path, sync::Mutex};

use serde_json::{Value, json};

use super::{
    ConvertOptions, ConvertReport, Targets, archive, describe,
    source::{Reader, Sum},
};
use crate::{
    access,
    failure::{FailureCode, Result},
    memory::SourceFile,
    pack::{
        self, Closed, Conversion, Converted, Log, OutputFolder, RECORDS,
        manifest::{self, TokenizerRecord},
    },
    parallel,
    task::Phase,
    walk::file_name,
};

/// A shard that is whole and durable, under its partial names.
pub(super) struct Written<'a> {
    pub closed: Closed,
    /// Of the file with the tokens.
    pub bytes: u64,
    pub inner_separators: u64,
    /// Of what it was made from.
    pub sums: Vec<Sum<'a>>,
}

pub(super) struct Job<'a> {
    pub reader: Reader<'a>,
    pub targets: &'a Targets<'a>,
    pub options: &'a ConvertOptions,
    pub workers: usize,
}

impl<'a> Job<'a> {
    pub fn run(&self, out: &Path) -> Result<ConvertReport> {
        let (mut folder, files) = (OutputFolder::lock(out)?, self.targets.files());
        let mut done = match self.options.resume.then(|| Conversion::read(out)).transpose()?.flatten() {
            Some(earlier) => {
                self.expect_plan(&earlier.plan, out)?;
                folder.resume_conversion(&earlier)?;
                earlier.shards
            }
            None => {
                let names: HashSet<_> = files.iter().flatten().map(String::as_str).collect();
                folder.start_afresh(&|file| names.contains(file), self.options.overwrite)?;
                vec![]
            }
        };
        let folder = Mutex::new(folder);
        let written = self.write_rest(&folder, files.len(), &mut done);
        let mut folder = folder.into_inner().unwrap();
        let outcome = match written {
            Ok(()) => self.finish(folder, &done),
            Err(failure) => {
                // Going on would meet the same refusal, so there is nothing to keep a journal for.
                let passes = [FailureCode::Cancelled, FailureCode::Unwritable, FailureCode::Unreadable];
                if !passes.contains(&failure.code) {
                    folder.abandon();
                }
                drop(folder);
                Err(failure)
            }
        };
        outcome.map_err(|failure| pack::with_resume_hint(failure, out))
    }

    fn write_rest(&self, folder: &Mutex<OutputFolder>, count: usize, done: &mut Vec<Converted>) -> Result<()> {
        let Reader { dataset, task, .. } = self.reader;
        let (documents, tokens) =
            done.iter().map(|it| &it.closed.shard).fold((0, 0), |sum, it| (sum.0 + it.documents, sum.1 + it.tokens));
        task.expect_bytes(self.bytes_from(done.len()));
        task.advance(0, documents, tokens.min(dataset.tokens));
        let write = |index: usize| match self.targets {
            Targets::Archive(files) => files[index].write(self.reader, folder),
            Targets::Shards(shards) => shards.write(index, self.reader, folder),
        };
        let mut rest = done.len()..count;
        let mut record = |Written { closed, bytes, inner_separators, sums }| {
            let earlier = done.last().map_or(0, |last| last.source_crc32);
            let source_crc32 = sums.iter().try_fold(earlier, |crc32, sum| sum.after(crc32))?;
            let converted = Converted { closed, bytes, inner_separators, source_crc32 };
            let plan = done.is_empty().then(|| self.plan());
            folder.lock().unwrap().record_converted(plan, &converted).map(|()| done.push(converted))
        };
        if self.workers == 1 {
            // All changes to the disk then come in one order, on this thread, where a test can fail each.
            return rest.try_for_each(|index| record(write(index)?));
        }
        parallel::in_order(task, self.workers, rest.map(Ok), || &write, record)
    }

    /// How much there is to read, from a target on.
    fn bytes_from(&self, first: usize) -> u64 {
        let dataset = self.reader.dataset;
        match self.targets {
            Targets::Archive(files) => files.iter().skip(first).map(|file| file.layout.data_bytes()).sum(),
            Targets::Shards(shards) => {
                let start = shards.cuts.stretches.get(first).map_or(dataset.tokens, |it| it.tokens.start);
                dataset.parts(start..dataset.tokens).map(|(shard, part)| shard.bytes_of(part.end - part.start)).sum()
            }
        }
    }

    fn finish(&self, mut folder: OutputFolder, done: &[Converted]) -> Result<ConvertReport> {
        let dataset = self.reader.dataset;
        self.reader.task.enter(Phase::Syncing);
        let manifest = describe::manifest(dataset, self.targets, done);
        if let (Some(tokenizer), Some(TokenizerRecord { built_in: false, .. })) =
            (dataset.tokenizer(), &manifest.tokenizer)
        {
            folder.publish_bytes(manifest::TOKENIZER_FILE, &tokenizer.json)?;
        }
        if let Some(source) = describe::records_that_hold(dataset, &manifest) {
            for name in RECORDS.into_iter().filter(|name| access::exists(source.join(name))) {
                let (partial, copy) = archive::copy(&source.join(name), name, Log::create(&mut folder)?, self.reader)?;
                folder.take_over(partial, name, copy.bytes)?;
            }
        }
        let out = folder.path.clone();
        folder.finish(&manifest)?;
        Ok(describe::report(self.reader, self.targets, done, manifest, &out))
    }

    /// Everything that decides the output, by what to call it when it differs.
    fn plan(&self) -> Value {
        let (options, Reader { dataset, settings, .. }) = (self.options, self.reader);
        let identity = |file: &SourceFile| json!([file_name(&file.path), file.bytes, file.modified]);
        let sources = dataset.shards.iter().flat_map(|shard| shard.source.iter().chain(&shard.contents.sidecars));
        let readings = dataset.shards.iter().map(|it| it.layout.map(|it| (it.dtype, it.data_offset, it.elements)));
        let digest = |value: Value| manifest::hex(crc32fast::hash(value.to_string().as_bytes()));
        json!({
            "--format": options.format,
            "--out-dtype": options.out_dtype,
            "--shard-tokens": options.shard_tokens,
            "--add-separators": options.add_separators,
            "--compress": settings.compress,
            "--preset": options.preset,
            "--separator": dataset.separator(),
            "the tokenizer": dataset.tokenizer().map(|tokenizer| TokenizerRecord::of(tokenizer).crc32),
            "the input": digest(json!([sources.map(identity).collect::<Vec<_>>(), readings.collect::<Vec<_>>()])),
        })
    }

    fn expect_plan(&self, earlier: &Value, out: &Path) -> Result<()> {
        let plan = self.plan();
        let changed = plan.as_object().into_iter().flatten().filter(|&(name, now)| earlier[name] != *now);
        let differences: Vec<_> = changed
            .map(|(name, now)| match name.starts_with("--") {
                true => format!("{name} was {} and is now {now}", earlier[name]).replace("null", "not given"),
                false => format!("{name} has changed"),
            })
            .collect();
        if differences.is_empty() { Ok(()) } else { Err(pack::other_job(out, &differences.join("; "))) }
    }
}
