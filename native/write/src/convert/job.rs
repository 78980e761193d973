//! Runs a conversion: workers write whole shards, and this thread makes a checkpoint of each, in order.

use std::{collections::HashSet, path::Path};

use serde_json::{Value, json};

use base::{
    failure::{Failure, FailureCode, Result},
    parallel,
    task::Phase,
};
use manifest::{TokenizerRecord, sources};
use storage::access;

use super::{
    ConvertOptions, ConvertReport, RecordFiles, Targets, WriteRecords, archive, describe,
    plan::{ConvertPlan, ConvertState, CopyCounts},
    source::{PartChecksum, SourceReader},
    unfinished::ConvertRequest,
    whole_folder,
};
use crate::output::{ClosedShard, JobOutput, OutputFolder, journal, occupants};

/// What a worker made of one planned shard.
pub(crate) struct TargetOutput<'a> {
    /// Empty if the filter dropped every document.
    pub closed: Vec<ClosedShard>,
    pub counts: CopyCounts,
    /// Checksums of the source ranges that were read.
    pub checksums: Vec<PartChecksum<'a>>,
}

pub(crate) struct Conversion<'a> {
    pub reader: SourceReader<'a>,
    pub targets: &'a Targets<'a>,
    pub plan: &'a ConvertPlan,
    pub options: &'a ConvertOptions,
    pub cleaning: Option<&'a Value>,
    pub workers: usize,
}

impl Conversion<'_> {
    pub fn run(&self, out: &Path, records: Option<WriteRecords>) -> Result<ConvertReport> {
        let (SourceReader { dataset, task, .. }, files) = (self.reader, self.targets.files());
        let names: HashSet<_> = files.iter().flatten().map(String::as_str).collect();
        let is_ours = |file: &str| names.contains(file);
        occupants::ensure_free(out, &is_ours, &[])?;
        let folder = OutputFolder::lock(out)?;
        let (mut output, mut state) = match folder.journal_to_resume::<ConvertPlan>(self.options.resume)? {
            Some(journal) => JobOutput::resume(folder, self.plan, journal, task)?,
            None => {
                let request = json!(ConvertRequest {
                    source: dataset.opened_as.clone(),
                    options: ConvertOptions { dataset: 0, ..self.options.clone() },
                    cleaning: self.cleaning.cloned(),
                });
                (
                    JobOutput::start(folder, self.plan, request, &is_ours, self.options.overwrite)?,
                    ConvertState::default(),
                )
            }
        };
        let outcome = match self.write_rest(&mut output, &mut state, files.len()) {
            Ok(()) => self.finish(output, state.counts, records),
            Err(failure) => {
                output.folder.abandon_after(&failure);
                drop(output);
                Err(failure)
            }
        };
        outcome.map_err(|failure| journal::with_resume_hint(failure, out))
    }

    fn write_rest(&self, output: &mut JobOutput<ConvertPlan>, state: &mut ConvertState, count: usize) -> Result<()> {
        let (SourceReader { dataset, task, .. }, partials) = (self.reader, output.folder.partials.clone());
        let (documents, tokens) =
            output.closed.iter().map(|it| &it.shard).fold((0, 0), |sum, it| (sum.0 + it.documents, sum.1 + it.tokens));
        task.start_new_pass(Phase::Converting, self.bytes_from(0));
        task.advance(self.bytes_from(0) - self.bytes_from(state.done), documents, tokens.min(dataset.tokens));
        task.count_as_earlier_work();
        let write = |index: usize| match self.targets {
            Targets::Archive(files) => files[index].write(self.reader, &partials),
            Targets::Shards(shards) => shards.write(index, self.reader, &partials),
        };
        let mut rest = state.done..count;
        let mut record = |TargetOutput { closed, counts, checksums }| {
            state.source_crc32 = checksums.iter().try_fold(state.source_crc32, |crc32, part| part.after(crc32))?;
            state.counts.add(counts);
            state.done += 1;
            output.checkpoint(closed, state)
        };
        if self.workers == 1 {
            // Disk operations then happen on this thread in a fixed order, so a test can fail each in turn.
            rest.try_for_each(|index| record(write(index)?))?;
        } else {
            parallel::in_order(task, self.workers, rest.map(Ok), || &write, record)?;
        }
        if output.closed.is_empty() {
            return Err(Failure::new(FailureCode::EmptyInput, "Every document was dropped.", "Keep at least one."));
        }
        Ok(())
    }

    /// The bytes to read for target `first` and those after it.
    fn bytes_from(&self, first: usize) -> u64 {
        let dataset = self.reader.dataset;
        match self.targets {
            Targets::Archive(files) => files.iter().skip(first).map(|file| file.layout.data_bytes()).sum(),
            Targets::Shards(shards) => {
                let start = shards.cuts.ranges.get(first).map_or(dataset.tokens, |it| it.tokens.start);
                dataset.parts(start..dataset.tokens).map(|(shard, part)| shard.bytes_of(part.end - part.start)).sum()
            }
        }
    }

    fn finish(
        &self,
        output: JobOutput<ConvertPlan>,
        counts: CopyCounts,
        records: Option<WriteRecords>,
    ) -> Result<ConvertReport> {
        let dataset = self.reader.dataset;
        self.reader.task.enter(Phase::Syncing);
        let mut manifest = describe::manifest(dataset, self.targets, output.shards());
        let JobOutput { mut folder, closed, .. } = output;
        if let (Some(tokenizer), Some(TokenizerRecord { built_in: false, .. })) =
            (dataset.tokenizer(), &manifest.tokenizer)
        {
            folder.publish_bytes(manifest::TOKENIZER_FILE, &tokenizer.json)?;
        }
        let mut notes = vec![];
        if let Some(write) = records {
            let mut files = RecordFiles { folder: &mut folder, dropped_documents: counts.dropped_documents };
            notes = write(&mut manifest, &mut files)?;
        } else if let Some(source) = describe::folder_with_valid_records(dataset, &manifest, counts) {
            for name in
                [sources::FILE, manifest::SKIPPED_FILE].into_iter().filter(|name| access::exists(source.join(name)))
            {
                let (partial, copy) = archive::copy(&source.join(name), name, &folder.partials, self.reader.task)?;
                folder.publish_recorded(partial, name, copy.bytes)?;
            }
        } else if whole_folder(dataset).is_some_and(|folder| access::exists(folder.path.join(sources::FILE))) {
            notes.push("Documents have moved, so the record of their sources was left behind.".into());
        }
        let out = folder.path.clone();
        folder.finish(&manifest)?;
        let mut report = describe::report(self.reader, self.targets, &closed, counts, manifest, &out);
        report.notes.extend(notes);
        Ok(report)
    }
}
