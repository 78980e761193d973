//! The 8-bit floats of quantised weights. They differ in their exponent's width and bias, and in which bits are NaN.

use bytemuck::{Pod, Zeroable};

/// A sign, an exponent and a mantissa, with subnormals.
fn finite(bits: u8, mantissa_bits: i32, bias: i32) -> f64 {
    let (exponent, mantissa) = (i32::from(bits & 0x7F) >> mantissa_bits, bits & ((1 << mantissa_bits) - 1));
    let significand = if exponent == 0 { mantissa } else { mantissa | 1 << mantissa_bits };
    let magnitude = f64::from(significand) * power_of_two(exponent.max(1) - bias - mantissa_bits);
    if bits < 0x80 { magnitude } else { -magnitude }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

macro_rules! float8 {
    ($($name:ident($bits:ident) => $value:expr;)+) => {$(
        #[derive(Debug, Clone, Copy, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl From<$name> for f64 {
            fn from($name($bits): $name) -> Self {
                $value
            }
        }
    )+};
}

float8! {
    E4m3(bits) => if bits & 0x7F == 0x7F { f64::NAN } else { finite(bits, 3, 7) };
    E5m2(bits) => half::f16::from_bits(u16::from(bits) << 8).into();
    E4m3Fnuz(bits) => if bits == 0x80 { f64::NAN } else { finite(bits, 3, 8) };
    E5m2Fnuz(bits) => if bits == 0x80 { f64::NAN } else { finite(bits, 2, 16) };
    E8m0(bits) => if bits == 0xFF { f64::NAN } else { power_of_two(i32::from(bits) - 127) };
}
