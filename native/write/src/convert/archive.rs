//! Archives a file, or restores it. Its sidecars are copied unchanged, and in an archive have names that no loader
//! looks for.

use std::{
    io::{Seek, Write},
    path::{Path, PathBuf},
};

use base::{
    failure::{Failure, FailureCode, Result},
    model::Split,
    task::Task,
    text::{Opt, Text, text},
    wording::counted,
};
use dataset::Shard;
use formats::{
    Layout, ShardFormat,
    archive::{self, ArchiveWriter, OriginalFile},
};
use manifest::{WrittenShard, WrittenSidecar};
use storage::{FileReader, ReadMode, walk::file_name};

use super::{
    flatten_name,
    job::TargetOutput,
    plan::CopyCounts,
    source::{PartChecksum, SourceReader},
};
use crate::output::{AppendFile, ClosedShard, Partials, disk};

const ARCHIVED: &str = ".archived";

enum Body {
    Archive(Option<OriginalFile>),
    /// A header, then the elements as they are stored.
    Original(Vec<u8>),
}

pub(crate) struct ArchiveTarget<'a> {
    source: &'a Shard,
    name: String,
    pub format: ShardFormat,
    pub layout: Layout,
    body: Body,
    /// Each file to copy, with its new name.
    sidecars: Vec<(PathBuf, String)>,
}

impl<'a> ArchiveTarget<'a> {
    pub fn of(source: &'a Shard, restores: bool) -> Result<Self> {
        let tensor = source.tensor()?;
        let (layout, origin) = (tensor.layout, source.origin(&tensor)?);
        let refuse =
            |cause: &str, hint: Text| Err(Failure::at(FailureCode::UnsupportedInput, &source.path, cause, hint));
        let beside: Vec<_> = match (&source.contents.origin, &source.listed) {
            (None, _) => source.contents.sidecars.iter().map(|sidecar| sidecar.path.clone()).collect(),
            (Some(_), Some(listed)) => listed.sidecars.iter().map(|it| source.path.with_file_name(&it.file)).collect(),
            (Some(origin), None) if origin.format.describe().has_sidecars() => {
                return refuse(
                    "no manifest lists the index that was archived with it.",
                    "Copy its whole folder.".into(),
                );
            }
            (Some(_), None) => vec![],
        };
        let (format, extension, body) = match origin {
            origin if !restores => (ShardFormat::Stream, "stream".into(), Body::Archive(origin)),
            Some(origin) => (origin.format, origin.extension, Body::Original(origin.header)),
            None => {
                return refuse(
                    "it is not an archive of a whole file, so there is no original to restore.",
                    text!("Choose another format with {}.", Opt::Format),
                );
            }
        };
        let name =
            Path::new(&flatten_name(&source.file)).with_extension(flatten_name(&extension)).display().to_string();
        let renamed = |path: PathBuf| {
            let name = flatten_name(&Path::new(&source.file).with_file_name(file_name(&path)).display().to_string());
            let name = name.strip_suffix(ARCHIVED).unwrap_or(&name).to_owned() + if restores { "" } else { ARCHIVED };
            (path, name)
        };
        Ok(Self { source, name, format, layout, body, sidecars: beside.into_iter().map(renamed).collect() })
    }

    pub fn files(&self) -> Vec<String> {
        std::iter::once(&self.name).chain(self.sidecars.iter().map(|(_, name)| name)).cloned().collect()
    }

    pub fn write(&self, reader: SourceReader<'a>, partials: &Partials) -> Result<TargetOutput<'a>> {
        reader.ensure_intact_sidecars(self.source)?;
        let (created, path) = (partials.create()?, partials.folder.join(&self.name));
        let (mut file, partial) = (created.file, created.number);
        let (part_checksum, separators) = match &self.body {
            Body::Archive(origin) => {
                let (header, mut unreported) = (self.archive_header(origin.clone(), reader), |_| {});
                let started = ArchiveWriter::new(&mut file, &header, reader.settings, &mut unreported);
                let mut writer = disk::change(&path, || started)?;
                let read = self.read(reader, |bytes| disk::change(&path, || writer.write(bytes)))?;
                disk::change(&path, || writer.finish()).map(|()| read)?
            }
            Body::Original(header) => {
                let mut put = |bytes: &[u8]| disk::change(&path, || file.write_all(bytes));
                put(header).and_then(|()| self.read(reader, put))?
            }
        };
        let bytes = disk::change(&path, || storage::sync(&file).and_then(|()| file.stream_position()))?;
        let copy = |(path, name): &(PathBuf, String)| copy(path, name, partials, reader.task);
        let (partials, sidecars) = self.sidecars.iter().map(copy).collect::<Result<_>>()?;
        let shard = WrittenShard {
            file: self.name.clone(),
            split: self.source.name.split.unwrap_or(Split::Train),
            tokens: self.source.tokens(),
            documents: self.documents(separators)?,
            crc32: manifest::hex(part_checksum.checksum.clone().finalize()),
            sidecars,
        };
        Ok(TargetOutput {
            closed: vec![ClosedShard { partial, bytes, sidecars: partials, shard }],
            counts: CopyCounts::default(),
            checksums: vec![part_checksum],
        })
    }

    /// The document count for the manifest. An archive loses an index that is inside the file, so the separators must
    /// then mark the same documents.
    fn documents(&self, separators: u64) -> Result<u64> {
        match (&self.source.listed, self.source.bounds()?.map(|bounds| bounds.documents)) {
            (_, Some(listed)) if self.sidecars.is_empty() && listed != separators && listed > 1 => {
                let [listed, separators] = [counted(listed, "document"), counted(separators, "separator")];
                let cause = format!(
                    "it has {listed} as rows but {separators}, and a stream keeps no rows, so the documents would be lost."
                );
                let hint = "Convert it to megatron or datatrove first: their index is archived too.";
                Err(Failure::at(FailureCode::UnsupportedInput, &self.source.path, cause, hint))
            }
            (Some(listed), _) => Ok(listed.documents),
            (None, listed) => Ok(listed.unwrap_or(separators)),
        }
    }

    fn archive_header(&self, origin: Option<OriginalFile>, reader: SourceReader) -> archive::ArchiveHeader {
        archive::ArchiveHeader {
            shardscope_stream: archive::VERSION,
            dtype: self.layout.dtype,
            shape: self.source.contents.shape.clone(),
            big_endian: self.layout.big_endian,
            column_major: self.source.contents.column_major,
            chunk_bytes: reader.settings.chunk_bytes,
            origin,
        }
    }

    /// Passes the stored bytes to `put`. Returns their checksum and the number of separators.
    fn read(
        &self,
        reader: SourceReader<'a>,
        mut put: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<(PartChecksum<'a>, u64)> {
        let mut separators = 0;
        let part_checksum = reader.read(self.source, 0..self.layout.elements, |bytes, ids| {
            let earlier = separators;
            reader.dataset.separator().into_iter().for_each(|id| ids.tokens().find(id, |_| separators += 1));
            reader.task.advance(bytes.len() as u64, separators - earlier, ids.tokens().len() as u64);
            put(bytes)
        })?;
        Ok((part_checksum, separators))
    }
}

/// Copies a file to a new partial file and syncs it. Returns that file's number and its manifest entry.
pub(crate) fn copy(path: &Path, name: &str, partials: &Partials, task: &Task) -> Result<(usize, WrittenSidecar)> {
    let file = FileReader::open(path, ReadMode::Sequential)?.with_cancellation(task);
    let mut copy = AppendFile::create(partials)?;
    file.for_each_block(0..file.size(), |block| copy.append(block))?;
    copy.close_as(name.into())
}
