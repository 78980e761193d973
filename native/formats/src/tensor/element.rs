//! Bytes as typed elements, with a copy only when their alignment or byte order calls for one.

use std::{marker::PhantomData, ops::Deref};

use bytemuck::{Pod, Zeroable};
use bytes::Bytes;

use base::model::{Dtype, Tokens};

use crate::Layout;

pub trait Element: Pod + Send + Sync {
    const DTYPE: Dtype;

    fn to_f64(self) -> f64;

    /// `None` for a float.
    fn to_integer(self) -> Option<i128> {
        None
    }

    /// The value as a string, since a JSON number loses precision beyond 2^53.
    fn to_exact_string(self) -> String;
}

/// The bits of a half-precision float.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct F16(pub u16);

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bf16(pub u16);

impl From<F16> for f64 {
    fn from(F16(bits): F16) -> Self {
        half::f16::from_bits(bits).into()
    }
}

impl From<Bf16> for f64 {
    fn from(Bf16(bits): Bf16) -> Self {
        half::bf16::from_bits(bits).into()
    }
}

fn float_to_string(value: f64) -> String {
    format!("{value:?}").replace("inf", "Infinity")
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),+; $($float:ty => $float_dtype:ident),+) => {
        $(impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn to_integer(self) -> Option<i128> {
                Some(self.into())
            }

            fn to_exact_string(self) -> String {
                self.to_string()
            }
        })+

        $(impl Element for $float {
            const DTYPE: Dtype = Dtype::$float_dtype;

            fn to_f64(self) -> f64 {
                self.into()
            }

            fn to_exact_string(self) -> String {
                float_to_string(self.into())
            }
        })+

        /// Calls a function that is generic over [`Element`] for the type that a [`Dtype`] stands for.
        macro_rules! for_dtype {
            ($of:expr, $function:ident $arguments:tt) => {
                match $of {
                    $(base::model::Dtype::$dtype => $function::<$type> $arguments,)+
                    $(base::model::Dtype::$float_dtype => $function::<$float> $arguments,)+
                }
            };
        }
        pub(crate) use for_dtype;
    };
}

elements! {
    u8 => Uint8, u16 => Uint16, u32 => Uint32, u64 => Uint64, i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64;
    crate::tensor::F16 => Float16, crate::tensor::Bf16 => Bfloat16, f32 => Float32, f64 => Float64,
    crate::tensor::float8::E4m3 => Float8E4m3, crate::tensor::float8::E5m2 => Float8E5m2,
    crate::tensor::float8::E4m3Fnuz => Float8E4m3Fnuz, crate::tensor::float8::E5m2Fnuz => Float8E5m2Fnuz,
    crate::tensor::float8::E8m0 => Float8E8m0
}

/// A slice that keeps its mapping or its chunk alive.
pub struct Elements<T>(ElementStorage<T>);

enum ElementStorage<T> {
    Shared(Bytes, PhantomData<T>),
    Copied(Vec<T>),
}

impl<T: Pod> Elements<T> {
    pub fn new(bytes: Bytes, big_endian: bool) -> Self {
        if !big_endian && bytemuck::try_cast_slice::<u8, T>(&bytes).is_ok() {
            return Self(ElementStorage::Shared(bytes, PhantomData));
        }
        let mut copy: Vec<T> = bytemuck::pod_collect_to_vec(&bytes);
        if big_endian {
            copy.iter_mut().for_each(|element| bytemuck::bytes_of_mut(element).reverse());
        }
        Self(ElementStorage::Copied(copy))
    }
}

impl<T: Pod> Deref for Elements<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            ElementStorage::Shared(bytes, _) => bytemuck::cast_slice(bytes),
            ElementStorage::Copied(elements) => elements,
        }
    }
}

pub enum IdBuffer {
    Narrow(Elements<u16>),
    Wide(Elements<u32>),
}

impl IdBuffer {
    pub(crate) fn is_plain(layout: Layout) -> bool {
        !layout.big_endian && matches!(layout.dtype, Dtype::Uint16 | Dtype::Uint32 | Dtype::Int32)
    }

    pub fn new(bytes: Bytes, Layout { dtype, big_endian, .. }: Layout) -> Self {
        fn widened<T: Element>(bytes: Bytes, big_endian: bool) -> Vec<u32> {
            // These casts saturate. A signed type keeps its sign in the top bit, as 32-bit ids that are not copied do.
            let id = |value: f64| if T::DTYPE.is_signed_integer() { value as i32 as u32 } else { value as u32 };
            Elements::<T>::new(bytes, big_endian).iter().map(|element| id(element.to_f64())).collect()
        }
        match dtype {
            Dtype::Uint16 => Self::Narrow(Elements::new(bytes, big_endian)),
            Dtype::Uint32 | Dtype::Int32 => Self::Wide(Elements::new(bytes, big_endian)),
            _ => Self::Wide(Elements(ElementStorage::Copied(for_dtype!(dtype, widened(bytes, big_endian))))),
        }
    }

    #[inline]
    pub fn tokens(&self) -> Tokens<'_> {
        match self {
            Self::Narrow(ids) => Tokens::Narrow(ids),
            Self::Wide(ids) => Tokens::Wide(ids),
        }
    }
}
