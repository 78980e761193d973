//! One file of a dataset, and reading its tokens in place.

use std::{ops::Range, path::PathBuf};

use super::{ShardName, Split};
use crate::{
    failure::{Failure, Result},
    formats::{Dtype, Layout},
    memory::{Mapping, SourceFile},
    pack::manifest::WrittenShard,
};

pub struct Shard {
    /// Its path from the folder that the whole set shares.
    pub file: String,
    pub path: PathBuf,
    pub name: ShardName,
    /// `None` when the file cannot be opened.
    pub source: Option<SourceFile>,
    /// `None` when no token can be read.
    pub layout: Option<Layout>,
    /// What the manifest beside it says.
    pub listed: Option<WrittenShard>,
    /// Position of its first token in the stream.
    pub start: u64,
}

impl Shard {
    pub fn tokens(&self) -> u64 {
        self.layout.map_or(0, |layout| layout.tokens)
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

    /// Maps the file until the reader is dropped: a process has few mappings, and Windows cannot replace a mapped file.
    pub fn reader(&self) -> Result<Reader> {
        let (Some(source), Some(layout)) = (&self.source, self.layout) else {
            return Err(Failure::internal(format!("{} was read although it has no tokens", self.file)));
        };
        Ok(Reader { mapping: source.map()?, layout })
    }

    pub fn expect_unchanged(&self) -> Result<()> {
        self.source.as_ref().map_or(Ok(()), SourceFile::expect_unchanged)
    }
}

pub struct Reader {
    mapping: Mapping,
    pub layout: Layout,
}

impl Reader {
    pub fn expect_short_reads(&self) {
        self.mapping.expect_random_reads();
    }

    pub fn header(&self) -> &[u8] {
        &self.mapping[..self.layout.data_offset as usize]
    }

    /// The range is cut to the shard's length.
    pub fn read(&self, range: Range<u64>) -> Tokens<'_> {
        let [start, end] =
            [range.start, range.end].map(|at| self.layout.byte_offset(at.min(self.layout.tokens)) as usize);
        match self.layout.dtype {
            Dtype::Uint16 => Tokens::Narrow(bytemuck::cast_slice(&self.mapping[start..end])),
            Dtype::Uint32 => Tokens::Wide(bytemuck::cast_slice(&self.mapping[start..end])),
        }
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
    const BLOCK: usize = 32;
    let (blocks, rest) = ids.as_chunks::<BLOCK>();
    let mut visit_block = |block: &[T], start: usize| {
        block.iter().enumerate().filter(|&(_, &other)| other == id).for_each(|(index, _)| visit(start + index));
    };
    for (number, block) in blocks.iter().enumerate() {
        if block.iter().fold(false, |found, &other| found | (other == id)) {
            visit_block(block, number * BLOCK);
        }
    }
    visit_block(rest, blocks.len() * BLOCK);
}
