//! Datasets, tested on real files.

#[allow(dead_code)]
mod cases;
mod dataset;
