//! Datasets, tested on real files.

#![allow(clippy::disallowed_methods)]

#[allow(dead_code)]
mod cases;
mod dataset;
mod documents;
mod drops;
mod formats;
mod layers;
mod search;
#[cfg(unix)]
mod served;
