//! Files for the tests to read.

use std::{
    fs,
    path::{Path, PathBuf},
};

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use base::task::Task;
use dataset::{Dataset, OpenOptions};
use formats::ReadAs;
use storage::{LoaderSettings, SourceFile};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// Under `target`, since the temporary folder may live in memory, where nothing can be evicted.
pub fn on_disk(bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = folder.path().join("data");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

pub fn source(path: &Path) -> SourceFile {
    SourceFile::with_head(path, 0).unwrap().0
}

/// Compressible, and with no period that would hide a wrong offset.
pub fn varied(bytes: usize) -> Vec<u8> {
    (0..bytes as u64).map(|at| (at.wrapping_mul(at).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 60) as u8).collect()
}

pub fn open(path: &Path, read_as: ReadAs, loader: LoaderSettings) -> Dataset {
    let (read_as, loader) = (Some(read_as), Some(loader));
    let options =
        OpenOptions { paths: vec![path.into()], read_as, loader, bypass_page_cache: Some(true), ..Default::default() };
    Dataset::open(&options, &|_| unreachable!("a traceless opening needs no tokenizer"), &Task::default()).unwrap()
}

pub fn npy(version: u8, descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let length = (text.len() as u32).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &length[..if version == 1 { 2 } else { 4 }], text.as_bytes(), data].concat()
}
