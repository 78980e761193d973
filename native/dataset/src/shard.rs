//! One file of a dataset, and its tokens.

use std::{path::PathBuf, sync::Arc};

use bytes::Bytes;

use base::{
    failure::{Failure, FailureCode, Result},
    model::Split,
    text::{Command, text},
};
use formats::{Contents, Format, Layout, Rows, ShardFormat, archive::OriginalFile, tensor::LazyTensor};
use manifest::WrittenShard;
use storage::{Loader, SourceFile};

use crate::ShardName;

/// Anything longer before the data is not treated as a header to checksum and archive.
const MAX_KEPT_HEADER_BYTES: u64 = 1 << 20;

pub struct Shard {
    /// Its path relative to the set's root folder.
    pub file: String,
    pub path: PathBuf,
    pub name: ShardName,
    /// `None` when the file cannot be opened.
    pub source: Option<SourceFile>,
    /// `None` when no element can be read.
    pub layout: Option<Layout>,
    pub contents: Contents,
    pub loader: Arc<Loader>,
    /// Its entry in the folder's manifest.
    pub listed: Option<WrittenShard>,
    /// Position of its first token in the stream.
    pub start: u64,
}

impl Shard {
    #[inline]
    pub fn elements(&self) -> u64 {
        self.layout.map_or(0, |layout| layout.elements)
    }

    /// 0 for a tensor of floats.
    #[inline]
    pub fn tokens(&self) -> u64 {
        self.layout.filter(|layout| layout.dtype.is_integer()).map_or(0, |layout| layout.elements)
    }

    #[inline]
    pub fn end(&self) -> u64 {
        self.start + self.tokens()
    }

    pub fn bytes(&self) -> u64 {
        self.source.as_ref().map_or(0, |source| source.bytes)
    }

    /// The size in bytes of `tokens` of its tokens.
    pub fn bytes_of(&self, tokens: u64) -> u64 {
        tokens * self.layout.map_or(0, |layout| layout.dtype.width() as u64)
    }

    /// The description of its format.
    pub fn format(&self) -> Option<&'static Format> {
        Some(self.layout?.format.describe())
    }

    /// The length of its rows, if they are packed samples of a known length.
    pub fn sample_length(&self) -> Option<u64> {
        if let Rows::Packed(length) = self.contents.rows { length } else { None }
    }

    pub fn is_val(&self) -> bool {
        self.name.split == Some(Split::Val)
    }

    /// The tensor keeps the file open, so drop it soon: a process has a limited number of mappings, and Windows cannot
    /// replace a mapped file.
    pub fn tensor(&self) -> Result<LazyTensor> {
        self.tensor_through(&self.loader)
    }

    pub fn tensor_through(&self, loader: &Arc<Loader>) -> Result<LazyTensor> {
        let (Some(source), Some(layout)) = (&self.source, self.layout) else {
            return Err(Failure::at(
                FailureCode::DamagedInput,
                &self.path,
                "no element can be read.",
                text!("Find out why with {}.", Command::Validate),
            ));
        };
        LazyTensor::open(loader, source, layout, &self.contents, self.file.clone())
    }

    /// Whether the file is a header and these elements, and nothing else.
    fn is_header_and_data_only(&self, layout: Layout) -> bool {
        layout.format != ShardFormat::Stream
            && self.contents.container.is_none()
            && layout.data_offset <= MAX_KEPT_HEADER_BYTES
            && layout.byte_offset(layout.elements) == self.bytes()
            && self.contents.names.len() <= 1
    }

    /// The bytes that a checksum covers before the elements. For an archive, this is the original file's header.
    pub fn header(&self, tensor: &LazyTensor) -> Result<Bytes> {
        match &self.contents.origin {
            Some(origin) => Ok(origin.header.clone().into()),
            None if self.is_header_and_data_only(tensor.layout) => tensor.reader.read(0, tensor.layout.data_offset),
            None => Ok(Bytes::new()),
        }
    }

    /// What is needed, besides the elements, to rebuild this file. For an archive, it describes the original file.
    pub fn origin(&self, tensor: &LazyTensor) -> Result<Option<OriginalFile>> {
        if !self.is_header_and_data_only(tensor.layout) {
            return Ok(self.contents.origin.clone());
        }
        let extension = self.path.extension().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Some(OriginalFile { format: tensor.layout.format, extension, header: self.header(tensor)?.into() }))
    }

    pub fn ensure_unchanged(&self) -> Result<()> {
        self.source.as_ref().map_or(Ok(()), SourceFile::ensure_unchanged)
    }
}
