//! Builds a set out of the documents of others: mixed by weight, or encoded again with another tokenizer.

mod mix;
mod origins;
mod retokenize;
mod source;

pub use mix::{MixOptions, MixPreview, MixReport, UnfinishedMix, dry_run, mix, preview, unfinished};
pub use retokenize::retokenize;
