//! One file of a dataset, and its tokens.

use std::{ops::Range, path::PathBuf, sync::Arc};

use bytes::Bytes;

use super::{ShardName, Split};
use crate::{
    failure::{Failure, FailureCode, Result},
    formats::{Contents, Layout, ShardFormat, stream::Origin},
    memory::{Loader, SourceFile, hints},
    pack::manifest::WrittenShard,
    tensor::LazyTensor,
};

/// More than this before the data is not a header to carry around.
const MOST_KEPT_HEADER_BYTES: u64 = 1 << 20;

pub struct Shard {
    /// Its path from the folder that the whole set shares.
    pub file: String,
    pub path: PathBuf,
    pub name: ShardName,
    /// `None` when the file cannot be opened.
    pub source: Option<SourceFile>,
    /// `None` when no element can be read.
    pub layout: Option<Layout>,
    pub contents: Contents,
    pub loader: Arc<Loader>,
    /// What the manifest beside it says.
    pub listed: Option<WrittenShard>,
    /// Position of its first token in the stream.
    pub start: u64,
}

impl Shard {
    pub fn elements(&self) -> u64 {
        self.layout.map_or(0, |layout| layout.elements)
    }

    /// Floats are no tokens.
    pub fn tokens(&self) -> u64 {
        self.layout.filter(|layout| layout.dtype.is_integer()).map_or(0, |layout| layout.elements)
    }

    pub fn end(&self) -> u64 {
        self.start + self.tokens()
    }

    pub fn bytes(&self) -> u64 {
        self.source.as_ref().map_or(0, |source| source.bytes)
    }

    /// The size of so many of its tokens.
    pub fn bytes_of(&self, tokens: u64) -> u64 {
        tokens * self.layout.map_or(0, |layout| layout.dtype.width() as u64)
    }

    pub fn is_val(&self) -> bool {
        self.name.split == Some(Split::Val)
    }

    /// Holds the file until it is dropped: a process has few mappings, and Windows cannot replace a mapped file.
    pub fn tensor(&self) -> Result<LazyTensor> {
        self.tensor_through(&self.loader)
    }

    pub fn tensor_through(&self, loader: &Arc<Loader>) -> Result<LazyTensor> {
        let (Some(source), Some(layout)) = (&self.source, self.layout) else {
            return Err(Failure::at(
                FailureCode::DamagedInput,
                &self.path,
                "no element can be read.",
                "Run `shardscope validate` on it.",
            ));
        };
        Ok(LazyTensor::new(loader.open(source)?, layout, &self.contents, self.file.clone()))
    }

    /// Whether the file is a header and these elements, and nothing else.
    fn is_all_of_its_file(&self, layout: Layout) -> bool {
        layout.format != ShardFormat::Stream
            && self.contents.container.is_none()
            && layout.data_offset <= MOST_KEPT_HEADER_BYTES
            && layout.byte_offset(layout.elements) == self.bytes()
            && self.contents.names.len() <= 1
    }

    /// What a checksum covers before the elements. A stream has that of the file it was made from.
    pub fn header(&self, tensor: &LazyTensor) -> Result<Bytes> {
        match &self.contents.origin {
            Some(origin) => Ok(origin.header.clone().into()),
            None if self.is_all_of_its_file(tensor.layout) => tensor.handle.read(0, tensor.layout.data_offset),
            None => Ok(Bytes::new()),
        }
    }

    /// What it takes, with the elements, to make this file again, or for a stream the file it was made from.
    pub fn origin(&self, tensor: &LazyTensor) -> Result<Option<Origin>> {
        if !self.is_all_of_its_file(tensor.layout) {
            return Ok(self.contents.origin.clone());
        }
        let extension = self.path.extension().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Some(Origin { format: tensor.layout.format, extension, header: self.header(tensor)?.into() }))
    }

    pub fn expect_unchanged(&self) -> Result<()> {
        self.source.as_ref().map_or(Ok(()), SourceFile::expect_unchanged)
    }
}

#[derive(Clone, Copy)]
pub enum Tokens<'a> {
    Narrow(&'a [u16]),
    Wide(&'a [u32]),
}

/// Runs an expression on the ids of [`Tokens`], compiled once for each width.
#[macro_export]
macro_rules! with_ids {
    ($tokens:expr, |$ids:ident| $body:expr) => {
        match $tokens {
            $crate::dataset::Tokens::Narrow($ids) => $body,
            $crate::dataset::Tokens::Wide($ids) => $body,
        }
    };
}

impl<'a> Tokens<'a> {
    pub fn len(self) -> usize {
        with_ids!(self, |ids| ids.len())
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Narrow(ids) => Self::Narrow(&ids[range]),
            Self::Wide(ids) => Self::Wide(&ids[range]),
        }
    }

    pub fn as_bytes(self) -> &'a [u8] {
        with_ids!(self, |ids| bytemuck::cast_slice(ids))
    }

    pub fn iter(self) -> impl Iterator<Item = u32> + 'a {
        let (narrow, wide) = match self {
            Self::Narrow(ids) => (ids, &[][..]),
            Self::Wide(ids) => (&[][..], ids),
        };
        narrow.iter().map(|&id| u32::from(id)).chain(wide.iter().copied())
    }

    pub fn get(self, index: usize) -> Option<u32> {
        match self {
            Self::Narrow(ids) => ids.get(index).map(|&id| id.into()),
            Self::Wide(ids) => ids.get(index).copied(),
        }
    }

    pub fn append_to(self, ids: &mut Vec<u32>) {
        ids.extend(self.iter());
    }

    /// Visits each index of `id` in order.
    pub fn find(self, id: u32, visit: impl FnMut(usize)) {
        match self {
            Self::Narrow(ids) => u16::try_from(id).map_or((), |id| find(ids, id, visit)),
            Self::Wide(ids) => find(ids, id, visit),
        }
    }
}

/// Tests a block at a time with no early exit, which the compiler turns into vector compares.
fn find<T: Copy + PartialEq>(ids: &[T], id: T, mut visit: impl FnMut(usize)) {
    const BLOCK: usize = 64;
    let (blocks, rest) = ids.as_chunks::<BLOCK>();
    let mut visit_block = |block: &[T], start: usize| {
        block.iter().enumerate().filter(|&(_, &other)| other == id).for_each(|(index, _)| visit(start + index));
    };
    hints::with_wide_vectors(
        #[inline(always)]
        || {
            for (number, block) in blocks.iter().enumerate() {
                if block.iter().fold(false, |found, &other| found | (other == id)) {
                    visit_block(block, number * BLOCK);
                }
            }
        },
    );
    visit_block(rest, blocks.len() * BLOCK);
}
