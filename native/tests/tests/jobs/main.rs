//! Reading corpora and running jobs, tested on real files.

#![allow(clippy::disallowed_methods)]

mod appending;
mod array;
#[allow(dead_code)]
#[path = "../engine/cases.rs"]
mod cases;
mod cleaning;
mod conversions;
mod corpus;
mod damage;
mod formats;
mod mixing;
mod resume;
mod shares;
mod tokenizing;
