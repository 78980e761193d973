//! The types that elements are stored in.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Dtype {
    Uint16,
    Uint32,
    Uint8,
    Uint64,
    Int8,
    Int16,
    Int32,
    Int64,
    Float16,
    Bfloat16,
    Float32,
    Float64,
    #[serde(rename = "float8_e4m3fn")]
    Float8E4m3,
    #[serde(rename = "float8_e5m2")]
    Float8E5m2,
    #[serde(rename = "float8_e4m3fnuz")]
    Float8E4m3Fnuz,
    #[serde(rename = "float8_e5m2fnuz")]
    Float8E5m2Fnuz,
    #[serde(rename = "float8_e8m0fnu")]
    Float8E8m0,
}

/// Each type with its NumPy or PyTorch name, its safetensors name and its width in bytes.
const TYPES: [(Dtype, &str, &str, usize); 17] = [
    (Dtype::Uint16, "uint16", "u16", 2),
    (Dtype::Uint32, "uint32", "u32", 4),
    (Dtype::Uint8, "uint8", "u8", 1),
    (Dtype::Uint64, "uint64", "u64", 8),
    (Dtype::Int8, "int8", "i8", 1),
    (Dtype::Int16, "int16", "i16", 2),
    (Dtype::Int32, "int32", "i32", 4),
    (Dtype::Int64, "int64", "i64", 8),
    (Dtype::Float16, "float16", "f16", 2),
    (Dtype::Bfloat16, "bfloat16", "bf16", 2),
    (Dtype::Float32, "float32", "f32", 4),
    (Dtype::Float64, "float64", "f64", 8),
    (Dtype::Float8E4m3, "float8_e4m3fn", "f8_e4m3", 1),
    (Dtype::Float8E5m2, "float8_e5m2", "f8_e5m2", 1),
    (Dtype::Float8E4m3Fnuz, "float8_e4m3fnuz", "f8_e4m3fnuz", 1),
    (Dtype::Float8E5m2Fnuz, "float8_e5m2fnuz", "f8_e5m2fnuz", 1),
    (Dtype::Float8E8m0, "float8_e8m0fnu", "f8_e8m0", 1),
];

impl Dtype {
    /// Looks a type up by either of its names, ignoring case. Booleans are stored as bytes.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = if name == "bool" { "u8" } else { name.trim_start_matches("torch.") };
        TYPES.iter().find(|(_, long, short, _)| name == *long || name == *short).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        TYPES[self as usize].1
    }

    #[inline]
    pub fn width(self) -> usize {
        TYPES[self as usize].3
    }

    pub fn bits(self) -> usize {
        8 * self.width()
    }

    /// The type that elements of this type are converted to when they are read as token ids.
    pub fn as_ids(self) -> Self {
        if self == Self::Uint16 { self } else { Self::Uint32 }
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed_integer() || matches!(self, Self::Uint8 | Self::Uint16 | Self::Uint32 | Self::Uint64)
    }
}

/// Converts ids to another width. The caller has checked that they fit.
pub fn recode(ids: &[u8], from: Dtype, to: Dtype, recoded: &mut Vec<u8>) {
    fn each<const FROM: usize, const TO: usize>(ids: &[u8], recoded: &mut [u8]) {
        let kept = FROM.min(TO);
        let pairs = ids.as_chunks::<FROM>().0.iter().zip(recoded.as_chunks_mut::<TO>().0);
        pairs.for_each(|(id, stored)| stored[..kept].copy_from_slice(&id[..kept]));
    }
    recoded.clear();
    recoded.resize(ids.len() / from.width() * to.width(), 0);
    match (from.width(), to.width()) {
        (2, 4) => each::<2, 4>(ids, recoded),
        (4, 2) => each::<4, 2>(ids, recoded),
        (2, 8) => each::<2, 8>(ids, recoded),
        (4, 8) => each::<4, 8>(ids, recoded),
        (from, to) => (ids.chunks_exact(from).zip(recoded.chunks_exact_mut(to)))
            .for_each(|(id, stored)| stored[..from.min(to)].copy_from_slice(&id[..from.min(to)])),
    }
}
