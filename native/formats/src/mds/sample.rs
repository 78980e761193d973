//! One MDS sample: a `u32` size for each column whose size varies, then the columns' values.

use base::{
    model::Dtype,
    wording::{counted, exact},
};

use crate::container::fault::ParseResult;

const TYPE_CODES: [(u8, Dtype); 8] = [
    (8, Dtype::Uint8),
    (9, Dtype::Int8),
    (16, Dtype::Uint16),
    (17, Dtype::Int16),
    (32, Dtype::Uint32),
    (33, Dtype::Int32),
    (64, Dtype::Uint64),
    (65, Dtype::Int64),
];

/// An encoding that can hold ids: `bytes`, or `ndarray[:dtype[:shape]]`. Each array starts with whichever of dtype and
/// shape the encoding omits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ColumnEncoding {
    Bytes,
    Array { dtype: Option<Dtype>, has_shape: bool },
}

impl ColumnEncoding {
    pub fn named(name: &str) -> Option<Self> {
        let integer = |name| Dtype::named(name).filter(|dtype| dtype.is_integer());
        match name.split(':').collect::<Vec<_>>()[..] {
            ["bytes"] => Some(Self::Bytes),
            ["ndarray"] | ["ndarray", ""] => Some(Self::Array { dtype: None, has_shape: false }),
            ["ndarray", dtype] => Some(Self::Array { dtype: Some(integer(dtype)?), has_shape: false }),
            ["ndarray", dtype, _] => Some(Self::Array { dtype: Some(integer(dtype)?), has_shape: true }),
            _ => None,
        }
    }
}

pub struct ColumnValue<'a> {
    /// `None` for `bytes`.
    pub dtype: Option<Dtype>,
    /// `None` where the value does not state it.
    pub rank: Option<u8>,
    pub data: &'a [u8],
}

impl ColumnValue<'_> {
    pub fn tokens(&self, dtype: Dtype) -> ParseResult<u64> {
        match self.dtype {
            Some(own) if own != dtype => {
                Err(format!("it holds {}, where earlier samples hold {}", own.name(), dtype.name()).into())
            }
            _ => whole_ids(self.data.len() as u64, dtype),
        }
    }
}

fn whole_ids(bytes: u64, dtype: Dtype) -> ParseResult<u64> {
    match bytes.is_multiple_of(dtype.width() as u64) {
        true => Ok(bytes / dtype.width() as u64),
        false => Err(format!("{} are not a whole number of {} ids", counted(bytes, "byte"), dtype.name()).into()),
    }
}

/// Where the tokens are in each sample of a shard.
pub struct SampleLayout {
    /// Each column's size, or `None` if it varies.
    pub sizes: Vec<Option<u32>>,
    pub column: usize,
    pub encoding: ColumnEncoding,
}

impl SampleLayout {
    fn head_bytes(&self) -> u64 {
        4 * self.sizes.iter().filter(|size| size.is_none()).count() as u64
    }

    pub fn value<'a>(&self, sample: &'a [u8]) -> ParseResult<ColumnValue<'a>> {
        let mut stated = sample.as_chunks().0.iter().map(|&size| u32::from_le_bytes(size));
        let (mut end, mut own) = (self.head_bytes(), 0..0);
        for (column, size) in self.sizes.iter().enumerate() {
            let start = end;
            end += u64::from(size.or_else(|| stated.next()).ok_or("it ends inside its columns' sizes")?);
            own = if column == self.column { start as usize..end as usize } else { own };
        }
        if end != sample.len() as u64 {
            let (taken, room) = (counted(end, "byte"), exact(sample.len() as u64));
            return Err(format!("its columns take {taken}, and the offsets give it {room}").into());
        }
        match self.encoding {
            ColumnEncoding::Bytes => Ok(ColumnValue { dtype: None, rank: None, data: &sample[own] }),
            ColumnEncoding::Array { dtype, has_shape } => array(&sample[own], dtype, has_shape),
        }
    }

    /// Whether [`Self::tokens_in`] works for samples like `first`, so that they need not be read to be counted.
    pub fn size_gives_tokens(&self, first: &ColumnValue) -> bool {
        let others_are_fixed = self.sizes.iter().enumerate().all(|(at, size)| at == self.column || size.is_some());
        self.sizes[self.column].is_some()
            || (others_are_fixed
                && !matches!(self.encoding, ColumnEncoding::Array { dtype: None, .. })
                && first.rank.is_none_or(|rank| rank == 1))
    }

    pub fn tokens_in(&self, sample_bytes: u64, dtype: Dtype) -> ParseResult<u64> {
        let fixed = self.head_bytes() + self.sizes.iter().flatten().map(|&size| u64::from(size)).sum::<u64>();
        let varying = sample_bytes.checked_sub(fixed).ok_or("the offsets leave too little room for its columns")?;
        let bytes = self.sizes[self.column].map_or(varying, u64::from);
        if !matches!(self.encoding, ColumnEncoding::Array { has_shape: false, .. }) {
            return whole_ids(bytes, dtype);
        }
        // The writer stores the length in the narrowest type that holds it.
        let fitting =
            [(1, 0..1 << 8), (2, 1 << 8..1 << 16), (4, 1 << 16..1 << 32)].into_iter().find_map(|(size, range)| {
                whole_ids(bytes.checked_sub(1 + size)?, dtype).ok().filter(|tokens| range.contains(tokens))
            });
        fitting.ok_or_else(|| format!("no array of {} takes {}", dtype.name(), counted(bytes, "byte")).into())
    }
}

fn array(mut data: &[u8], dtype: Option<Dtype>, has_shape: bool) -> ParseResult<ColumnValue<'_>> {
    const SHORT: &str = "its array ends inside its shape";
    let dtype = match dtype {
        Some(dtype) => dtype,
        None => {
            let code = *data.split_off_first().ok_or(SHORT)?;
            TYPE_CODES.iter().find(|known| known.0 == code).ok_or("its array is not of integers")?.1
        }
    };
    if has_shape {
        return Ok(ColumnValue { dtype: Some(dtype), rank: None, data });
    }
    let form = *data.split_off_first().ok_or(SHORT)?;
    let (rank, size) = (form >> 2, 1 << (form & 3));
    let shape = data.split_off(..usize::from(rank) * size).ok_or(SHORT)?;
    let mut lengths = shape.chunks(size).map(|bytes| bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low)));
    if lengths.try_fold(dtype.width() as u64, u64::checked_mul) != Some(data.len() as u64) {
        return Err(format!("its array's shape does not fit its {}", counted(data.len() as u64, "byte")).into());
    }
    Ok(ColumnValue { dtype: Some(dtype), rank: Some(rank), data })
}
