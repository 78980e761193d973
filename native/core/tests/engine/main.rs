//! Tokenizers and datasets, tested on real files.

#[allow(dead_code)]
mod cases;
mod dataset;
mod tokenizer;
