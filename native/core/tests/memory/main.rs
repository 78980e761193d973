//! The loader, the chunk cache, tensors and streams, on real files and the real page cache.

mod cache;
mod files;
mod loader;
#[cfg(target_os = "linux")]
mod strategies;
mod streams;
mod tensors;
