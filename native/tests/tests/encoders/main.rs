//! Every kind of tokenizer against an oracle: `tokenizers`, a naive version, or itself on the whole text.

#![allow(clippy::disallowed_methods)]

#[allow(dead_code)]
#[path = "../engine/cases.rs"]
mod cases;
mod files;
mod general;
mod greedy;
mod long_text;
mod tuned;
