//! Datasets, tested on real files.

#![allow(clippy::disallowed_methods)]

#[allow(dead_code)]
mod cases;
mod dataset;
mod formats;
#[cfg(unix)]
mod served;
