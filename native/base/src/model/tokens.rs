//! A slice of token ids, 16 or 32 bits wide.

use std::ops::Range;

use super::Dtype;
use crate::cpu;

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
            $crate::model::Tokens::Narrow($ids) => $body,
            $crate::model::Tokens::Wide($ids) => $body,
        }
    };
}

impl<'a> Tokens<'a> {
    #[inline]
    pub fn len(self) -> usize {
        with_ids!(self, |ids| ids.len())
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Narrow(ids) => Self::Narrow(&ids[range]),
            Self::Wide(ids) => Self::Wide(&ids[range]),
        }
    }

    #[inline]
    pub fn dtype(self) -> Dtype {
        if matches!(self, Self::Narrow(_)) { Dtype::Uint16 } else { Dtype::Uint32 }
    }

    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        with_ids!(self, |ids| bytemuck::cast_slice(ids))
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> + 'a {
        let (narrow, wide) = match self {
            Self::Narrow(ids) => (ids, &[][..]),
            Self::Wide(ids) => (&[][..], ids),
        };
        narrow.iter().map(|&id| u32::from(id)).chain(wide.iter().copied())
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<u32> {
        match self {
            Self::Narrow(ids) => ids.get(index).map(|&id| id.into()),
            Self::Wide(ids) => ids.get(index).copied(),
        }
    }

    #[inline]
    pub fn append_to(self, ids: &mut Vec<u32>) {
        ids.extend(self.iter());
    }

    /// Calls `visit` with the index of each occurrence of `id`, in order.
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
    cpu::with_wide_vectors(
        #[inline(always)]
        move || {
            for (number, block) in blocks.iter().enumerate() {
                block.iter().step_by(64 / size_of::<T>()).for_each(cpu::prefetch_ahead);
                if block.iter().fold(false, |found, &other| found | (other == id)) {
                    let mut hits = (0..BLOCK).fold(0, |hits, index| hits | u64::from(block[index] == id) << index);
                    while hits != 0 {
                        visit(number * BLOCK + hits.trailing_zeros() as usize);
                        hits &= hits - 1;
                    }
                }
            }
            (blocks.len() * BLOCK..).zip(rest).filter(|&(_, &other)| other == id).for_each(|(index, _)| visit(index));
        },
    );
}
