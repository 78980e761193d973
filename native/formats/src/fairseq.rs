//! fairseq's indexed dataset. It has the same file names and magic as Megatron's, whose reader tells the two apart.

pub use crate::megatron::FORMAT;
