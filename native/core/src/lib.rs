//! Shardscope's engine: everything whose work grows with the data. It knows no host language;
//! [`api::Engine`] is the door.

#![cfg_attr(test, allow(clippy::disallowed_methods))]

#[cfg(target_endian = "big")]
compile_error!("shards are little-endian and are read in place");

pub mod access;
pub mod api;
mod bom;
pub mod checks;
pub mod container;
pub mod convert;
pub mod corpus;
pub mod dataset;
pub mod explore;
pub mod failure;
pub mod formats;
pub mod memory;
pub mod pack;
pub mod paging;
pub mod parallel;
pub mod scan;
pub mod stream;
pub mod task;
pub mod tensor;
pub mod tokenizer;
mod walk;
mod wording;
