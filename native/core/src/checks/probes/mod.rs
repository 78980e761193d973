//! The checks that read tokens.

mod checksum;
mod copies;
mod documents;
mod entropy;
mod filler;
mod grams;
mod id_range;
mod index;
mod lengths;
mod outliers;
mod runs;
mod separators;
mod spans;
mod tokenizer;
mod width;

use super::{probe::Start, trainers};

/// Causes come before their symptoms, so that each probe sees the findings that explain its own.
pub const ALL: &[Start] = &[
    width::start,
    index::start,
    checksum::start,
    id_range::start,
    entropy::start,
    runs::start,
    filler::start,
    tokenizer::start,
    separators::start,
    lengths::start,
    copies::start,
    spans::start,
    outliers::start,
    trainers::start,
];

/// What every probe is written with.
mod prelude {
    pub use crate::{
        checks::{
            Code, Finding, Place, Report, Severity,
            probe::{Context, Probe, Started, Subject},
            share::{Example, Share, ShareCheck, Shares},
        },
        failure::Result,
        scan::{Scan, Seen},
        wording::{counted, exact, percent},
    };
}
