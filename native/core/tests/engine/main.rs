//! The core, tested on real files. One binary, because each would link the whole crate again.

mod cases;
mod corpus;
mod dataset;
mod pack;
mod tokenizer;
