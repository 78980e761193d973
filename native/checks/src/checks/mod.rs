//! Every check. A check is a file here that defines `CHECK`, and a line below.

macro_rules! checks {
    ($($module:ident,)+) => {
        $(mod $module;)+

        pub const ALL: &[crate::probe::Check] = &[$($module::CHECK),+];
    };
}

// Causes come before their symptoms, so that each check sees the findings that explain its own. Reports list the codes
// of one severity in this order too.
checks! {
    files,
    floats,
    manifest_totals,
    width,
    recognition,
    padding,
    index,
    id_range,
    checksum,
    loss_mask,
    entropy,
    runs,
    filler,
    unknown_tokens,
    tokenizer_fit,
    separators,
    boundaries,
    lengths,
    copies,
    garbled_text,
    near_copies,
    spans,
    contamination,
    outliers,
    index_caches,
    trainers,
}

pub use trainers::{TrainerOptions, TrainerReport};

/// The imports that every check uses.
mod prelude {
    pub use base::{
        failure::Result,
        model::{Code, CodeInfo, Finding, Report, Severity, SkipCause},
        text::{Command, Opt, text},
        wording::{counted, exact, percent},
    };
    pub use scan::{Scan, ScannedSegment};

    pub use crate::{
        probe::{Check, Context, OfCounts, Probe, ScannedShard, Started},
        share::{Example, Share, ShareCheck, Shares},
        thresholds::ThresholdInfo,
    };
}
