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
}

/// Each with NumPy's name, Rust's, and its width.
const TYPES: [(Dtype, &str, &str, usize); 12] = [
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
];

impl Dtype {
    /// By either name, in any case. Booleans are stored as bytes.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = if name == "bool" { "u8" } else { name.trim_start_matches("torch.") };
        TYPES.iter().find(|(_, long, short, _)| name == *long || name == *short).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        TYPES[self as usize].1
    }

    pub fn width(self) -> usize {
        TYPES[self as usize].3
    }

    pub fn bits(self) -> usize {
        8 * self.width()
    }

    /// The type that elements of this one are handed out in when they are read as tokens.
    pub fn as_ids(self) -> Self {
        if self == Self::Uint16 { self } else { Self::Uint32 }
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Float16 | Self::Bfloat16 | Self::Float32 | Self::Float64)
    }
}
