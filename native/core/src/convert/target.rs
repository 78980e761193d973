//! What one file becomes. A format to write is a variant here, and an arm in [`Target::of`].

use std::{
    fs::File,
    io::{self, Seek, Write},
    path::Path,
};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    dataset::Shard,
    failure::{Failure, FailureCode, Result},
    formats::{
        Dtype, Layout, ShardFormat, llmc,
        stream::{self, Origin},
    },
    pack::manifest,
    stream::{StreamProgress, StreamSettings, StreamWriter, read_stream},
    task::Task,
    tensor::HeldIds,
    wording::{counted, exact},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ConvertFormat {
    Stream,
    Llmc,
    /// The file that a stream was made from, whatever its format.
    Original,
}

enum Body {
    Stream(Option<Origin>),
    /// A header, then the elements as they are stored.
    Stored(Vec<u8>),
    /// A header, then the elements as ids of the target's type.
    Ids(Vec<u8>),
}

pub(super) struct Target<'a> {
    pub source: &'a Shard,
    pub name: String,
    pub format: ShardFormat,
    pub dtype: Dtype,
    layout: Layout,
    body: Body,
}

pub(super) struct Written {
    /// Of the file, or for a stream of the file that it stands for.
    pub crc32: u32,
    pub separators: u64,
    pub bytes: u64,
}

impl<'a> Target<'a> {
    pub fn of(source: &'a Shard, format: ConvertFormat) -> Result<Self> {
        let tensor = source.tensor()?;
        let (layout, origin) = (tensor.layout, source.origin(&tensor)?);
        let refuse = |cause: String, hint| Err(Failure::at(FailureCode::UnsupportedInput, &source.path, cause, hint));
        let keep = "Convert it with --format stream, which keeps any tensor.";
        let (format, dtype, extension, body) = match (format, origin) {
            (ConvertFormat::Stream, origin) => {
                (ShardFormat::Stream, layout.dtype, "stream".into(), Body::Stream(origin))
            }
            (ConvertFormat::Original, Some(origin)) | (_, Some(origin @ Origin { format: ShardFormat::Llmc, .. })) => {
                (origin.format, layout.dtype, origin.extension, Body::Stored(origin.header))
            }
            (ConvertFormat::Original, None) => {
                return refuse("it records no whole file that it was made from.".into(), "Choose another --format.");
            }
            _ if !layout.dtype.is_integer() => {
                return refuse(format!("it holds {}, not ids.", layout.dtype.name()), keep);
            }
            _ if source.contents.column_major => return refuse("it is stored column by column.".into(), keep),
            _ if !(1..=llmc::MOST_TOKENS).contains(&layout.elements) => {
                let (held, most) = (counted(layout.elements, "token"), exact(llmc::MOST_TOKENS));
                return refuse(format!("it holds {held}, and an llm.c shard from 1 to {most}."), keep);
            }
            (ConvertFormat::Llmc, _) => {
                let dtype = if layout.dtype.width() <= 2 { Dtype::Uint16 } else { Dtype::Uint32 };
                (ShardFormat::Llmc, dtype, "bin".into(), Body::Ids(llmc::header(dtype, layout.elements as i32).into()))
            }
        };
        // The folders of a set are folded into its names. An extension from a header must not lead out of the folder.
        let flat = |text: &str| text.replace(['/', '\\', '\0'], "_");
        let name = Path::new(&flat(&source.file)).with_extension(flat(&extension)).display().to_string();
        Ok(Self { source, name, format, dtype, layout, body })
    }

    pub fn write(
        &self,
        file: &mut File,
        folder: &Path,
        separator: Option<u32>,
        settings: &StreamSettings,
        task: &Task,
    ) -> Result<Written> {
        let unwritable = |error: io::Error| Failure::writing(&folder.join(&self.name), &error);
        let mut reported = 0;
        let mut report = |StreamProgress { bytes_done, .. }| {
            let bytes = bytes_done - std::mem::replace(&mut reported, bytes_done);
            task.advance(bytes, 0, bytes / self.layout.dtype.width() as u64);
        };
        let (crc32, separators) = match &self.body {
            Body::Stream(origin) => {
                let header = self.stream_header(origin.clone(), settings);
                let mut writer = StreamWriter::new(&mut *file, &header, settings, &mut report).map_err(unwritable)?;
                let sums = self
                    .read(separator, settings, task, &mut |_| {}, |bytes, _| writer.write(bytes).map_err(unwritable))?;
                writer.finish().map(|()| sums).map_err(unwritable)?
            }
            Body::Stored(header) | Body::Ids(header) => {
                let mut checksum = Hasher::new();
                let mut put = |bytes: &[u8]| file.write_all(bytes).map(|()| checksum.update(bytes)).map_err(unwritable);
                put(header)?;
                let (_, separators) =
                    self.read(separator, settings, task, &mut report, |bytes, ids| match self.body {
                        Body::Ids(_) => put(&self.ids_as_stored(ids)?),
                        _ => put(bytes),
                    })?;
                (checksum.finalize(), separators)
            }
        };
        Ok(Written { crc32, separators, bytes: file.stream_position().map_err(unwritable)? })
    }

    fn stream_header(&self, origin: Option<Origin>, settings: &StreamSettings) -> stream::Header {
        stream::Header {
            shardscope_stream: stream::VERSION,
            dtype: self.dtype,
            shape: self.source.contents.shape.clone(),
            big_endian: self.layout.big_endian,
            column_major: self.source.contents.column_major,
            chunk_bytes: settings.chunk_bytes,
            origin,
        }
    }

    /// Visits the source in whole elements, and holds it against its manifest. Gives its checksum and separators.
    fn read(
        &self,
        separator: Option<u32>,
        settings: &StreamSettings,
        task: &Task,
        report: &mut dyn FnMut(StreamProgress),
        mut visit: impl FnMut(&[u8], &HeldIds) -> Result<()>,
    ) -> Result<(u32, u64)> {
        let (tensor, mut checksum, mut separators) = (self.source.tensor()?, Hasher::new(), 0);
        checksum.update(&self.source.header(&tensor)?);
        let mut pending = bytes::BytesMut::new();
        read_stream(&tensor, settings, report, |piece| {
            task.proceed()?;
            checksum.update(piece);
            pending.extend_from_slice(piece);
            let whole = pending.split_to(pending.len() - pending.len() % self.layout.dtype.width()).freeze();
            let ids = HeldIds::new(whole.clone(), self.layout);
            separator.into_iter().for_each(|separator| ids.tokens().find(separator, |_| separators += 1));
            visit(&whole, &ids)
        })?;
        task.advance(0, separators, 0);
        let crc32 = checksum.finalize();
        if let Some(listed) = self.source.listed.as_ref().filter(|listed| listed.crc32 != manifest::hex(crc32)) {
            let cause = format!("its CRC-32 is {}, the manifest says {}.", manifest::hex(crc32), listed.crc32);
            let hint =
                "It changed after it was written. Copy it again, or move the manifest away to convert it as it is.";
            return Err(Failure::at(FailureCode::DamagedInput, &self.source.path, cause, hint));
        }
        Ok((crc32, separators))
    }

    fn ids_as_stored(&self, ids: &HeldIds) -> Result<Vec<u8>> {
        if self.layout.dtype != Dtype::Uint32 && ids.tokens().iter().any(|id| id >= 1 << 31) {
            let cause = "it holds a value that is negative or too large for a token id.";
            return Err(Failure::at(
                FailureCode::OverLimit,
                &self.source.path,
                cause,
                "Convert it with --format stream.",
            ));
        }
        Ok(ids.tokens().iter().flat_map(|id| id.to_le_bytes().into_iter().take(self.dtype.width())).collect())
    }
}
