//! A table of whole numbers, built here or read in place from a `.npy` file.

use std::path::Path;

use bytes::Bytes;

use base::failure::{Failure, FailureCode, Result};
use formats::{ReadAs, ShardFormat};
use storage::{FileReader, ReadMode};

pub enum Numbers {
    Built(Vec<u32>),
    Stored { bytes: Bytes, width: usize },
}

impl Numbers {
    pub fn open(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, ReadMode::Mapped)?;
        let head = file.read_up_to(0..formats::HEAD_BYTES as u64)?;
        let parsed = formats::open(&file, &head, &ReadAs { format: Some(ShardFormat::Npy), ..ReadAs::default() })?;
        let is_plain = parsed.damage.is_none() && !parsed.contents.column_major;
        match parsed.layout.filter(|layout| is_plain && layout.dtype.is_integer() && !layout.big_endian) {
            Some(layout) => Ok(Self::Stored {
                bytes: file.read(layout.data_offset, layout.data_bytes())?,
                width: layout.dtype.width(),
            }),
            None => {
                let cause = parsed.damage.map_or("it is not a table of whole numbers.".into(), |damage| damage.cause);
                Err(Failure::at(FailureCode::UnknownOrder, path, cause, super::cache::DELETE_CACHE))
            }
        }
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Built(numbers) => numbers.len() as u64,
            Self::Stored { bytes, width } => (bytes.len() / width) as u64,
        }
    }

    /// A negative number reads as a huge one.
    #[inline]
    pub fn get(&self, index: u64) -> u64 {
        let index = index as usize;
        match self {
            Self::Built(numbers) => numbers[index].into(),
            Self::Stored { bytes, width: 1 } => bytes[index].into(),
            Self::Stored { bytes, width: 2 } => u16::from_le_bytes(bytes.as_chunks().0[index]).into(),
            Self::Stored { bytes, width: 4 } => u32::from_le_bytes(bytes.as_chunks().0[index]).into(),
            Self::Stored { bytes, .. } => u64::from_le_bytes(bytes.as_chunks().0[index]),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        (0..self.len()).map(|index| self.get(index))
    }
}
