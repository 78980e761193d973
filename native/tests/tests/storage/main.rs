//! The loader, the chunk cache, tensors and streams, on real files and the real page cache.

#![allow(clippy::disallowed_methods)]

mod cache;
mod files;
mod loader;
#[cfg(target_os = "linux")]
mod strategies;
mod streams;
mod tensors;
