//! A file as a stream, and back. Its sidecars go along unchanged, under names that no loader looks for.

use std::{
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use crc32fast::Hasher;

use super::{
    flat,
    job::Written,
    source::{Reader, Sum},
};
use crate::{
    access,
    dataset::{Shard, Split},
    failure::{Failure, FailureCode, Result},
    formats::{
        Layout, ShardFormat,
        stream::{self, Origin},
    },
    pack::{
        Closed, Log, OutputFolder, disk,
        manifest::{self, WrittenShard, WrittenSidecar},
    },
    stream::StreamWriter,
    walk::file_name,
    wording::counted,
};

const ARCHIVED: &str = ".archived";
const COPY_BYTES: usize = 256 << 10;

enum Body {
    Stream(Option<Origin>),
    /// A header, then the elements as they are stored.
    Original(Vec<u8>),
}

pub(super) struct Archived<'a> {
    source: &'a Shard,
    name: String,
    pub format: ShardFormat,
    pub layout: Layout,
    body: Body,
    /// Each file to copy, with its new name.
    sidecars: Vec<(PathBuf, String)>,
}

impl<'a> Archived<'a> {
    pub fn of(source: &'a Shard, restores: bool) -> Result<Self> {
        let tensor = source.tensor()?;
        let (layout, origin) = (tensor.layout, source.origin(&tensor)?);
        let refuse = |cause: &str, hint| Err(Failure::at(FailureCode::UnsupportedInput, &source.path, cause, hint));
        let beside: Vec<_> = match (&source.contents.origin, &source.listed) {
            (None, _) => source.contents.sidecars.iter().map(|sidecar| sidecar.path.clone()).collect(),
            (Some(_), Some(listed)) => listed.sidecars.iter().map(|it| source.path.with_file_name(&it.file)).collect(),
            (Some(origin), None) if origin.needs_sidecars() => {
                return refuse("no manifest lists the index that was archived with it.", "Copy its whole folder.");
            }
            (Some(_), None) => vec![],
        };
        let (format, extension, body) = match origin {
            origin if !restores => (ShardFormat::Stream, "stream".into(), Body::Stream(origin)),
            Some(origin) => (origin.format, origin.extension, Body::Original(origin.header)),
            None => return refuse("it records no whole file that it was made from.", "Choose another --format."),
        };
        let name = Path::new(&flat(&source.file)).with_extension(flat(&extension)).display().to_string();
        let renamed = |path: PathBuf| {
            let name = flat(&Path::new(&source.file).with_file_name(file_name(&path)).display().to_string());
            let name = name.strip_suffix(ARCHIVED).unwrap_or(&name).to_owned() + if restores { "" } else { ARCHIVED };
            (path, name)
        };
        Ok(Self { source, name, format, layout, body, sidecars: beside.into_iter().map(renamed).collect() })
    }

    pub fn files(&self) -> Vec<String> {
        std::iter::once(&self.name).chain(self.sidecars.iter().map(|(_, name)| name)).cloned().collect()
    }

    pub fn write(&self, reader: Reader<'a>, folder: &Mutex<OutputFolder>) -> Result<Written<'a>> {
        reader.expect_sound_sidecars(self.source)?;
        let (mut file, partial, path) = {
            let mut folder = folder.lock().unwrap();
            let created = folder.create_partial()?;
            (created.file, created.number, folder.path.join(&self.name))
        };
        let (sum, separators) = match &self.body {
            Body::Stream(origin) => {
                let (header, mut unreported) = (self.stream_header(origin.clone(), reader), |_| {});
                let started = StreamWriter::new(&mut file, &header, reader.settings, &mut unreported);
                let mut writer = disk::change(&path, || started)?;
                let read = self.read(reader, |bytes| disk::change(&path, || writer.write(bytes)))?;
                disk::change(&path, || writer.finish()).map(|()| read)?
            }
            Body::Original(header) => {
                let mut put = |bytes: &[u8]| disk::change(&path, || file.write_all(bytes));
                put(header).and_then(|()| self.read(reader, put))?
            }
        };
        let bytes = disk::change(&path, || file.sync_all().and_then(|()| file.stream_position()))?;
        let copy = |(path, name): &(PathBuf, String)| {
            let log = Log::create(&mut folder.lock().unwrap())?;
            copy(path, name, log, reader)
        };
        let (partials, sidecars) = self.sidecars.iter().map(copy).collect::<Result<_>>()?;
        let shard = WrittenShard {
            file: self.name.clone(),
            split: self.source.name.split.unwrap_or(Split::Train),
            tokens: self.source.tokens(),
            documents: self.documents(separators)?,
            crc32: manifest::hex(sum.checksum.clone().finalize()),
            sidecars,
        };
        Ok(Written {
            closed: Closed { partial, sidecars: partials, shard },
            bytes,
            inner_separators: 0,
            sums: vec![sum],
        })
    }

    /// An index that lies inside the file is left behind, so separators have to mark the same documents.
    fn documents(&self, separators: u64) -> Result<u64> {
        match (&self.source.listed, self.source.bounds()?.map(|bounds| bounds.documents)) {
            (_, Some(listed)) if self.sidecars.is_empty() && listed != separators && listed > 1 => {
                let [listed, separators] = [counted(listed, "document"), counted(separators, "separator")];
                let cause = format!("its rows are {listed} and it holds {separators}, and a stream has no rows.");
                let hint = "Convert it to megatron or datatrove first: their index is archived too.";
                Err(Failure::at(FailureCode::UnsupportedInput, &self.source.path, cause, hint))
            }
            (Some(listed), _) => Ok(listed.documents),
            (None, listed) => Ok(listed.unwrap_or(separators)),
        }
    }

    fn stream_header(&self, origin: Option<Origin>, reader: Reader) -> stream::Header {
        stream::Header {
            shardscope_stream: stream::VERSION,
            dtype: self.layout.dtype,
            shape: self.source.contents.shape.clone(),
            big_endian: self.layout.big_endian,
            column_major: self.source.contents.column_major,
            chunk_bytes: reader.settings.chunk_bytes,
            origin,
        }
    }

    /// Also counts the separators.
    fn read(&self, reader: Reader<'a>, mut put: impl FnMut(&[u8]) -> Result<()>) -> Result<(Sum<'a>, u64)> {
        let mut separators = 0;
        let sum = reader.read(self.source, 0..self.layout.elements, |bytes, ids| {
            let earlier = separators;
            reader.dataset.separator().into_iter().for_each(|id| ids.tokens().find(id, |_| separators += 1));
            reader.task.advance(bytes.len() as u64, separators - earlier, ids.tokens().len() as u64);
            put(bytes)
        })?;
        Ok((sum, separators))
    }
}

/// Gives the number of the partial file, which is durable.
pub(super) fn copy(path: &Path, name: &str, mut log: Log, reader: Reader) -> Result<(usize, WrittenSidecar)> {
    let unreadable = |error: io::Error| Failure::reading(path, &error);
    let (mut file, mut buffer, mut checksum) =
        (access::open(path).map_err(unreadable)?, vec![0; COPY_BYTES], Hasher::new());
    while let length @ 1.. = file.read(&mut buffer).map_err(unreadable)? {
        reader.task.proceed()?;
        checksum.update(&buffer[..length]);
        log.append(&buffer[..length])?;
    }
    let saved = log.save()?;
    Ok((
        saved.partial,
        WrittenSidecar { file: name.into(), bytes: saved.bytes, crc32: manifest::hex(checksum.finalize()) },
    ))
}
