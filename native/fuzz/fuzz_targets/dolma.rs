#![cfg_attr(fuzzing, no_main)]

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use shardscope_fuzz::{divide, shard_files};

// The rows are compressed here, since the fuzzer would not get past gzip's checksum.
shardscope_fuzz::target!(|input| {
    let (mut files, mut archive) =
        (divide(&["part.npy", "part.csv.gz"], input), GzEncoder::new(vec![], Compression::none()));
    archive.write_all(files[1].1.unwrap_or_default()).unwrap();
    let archive = archive.finish().unwrap();
    files[1].1 = Some(&archive);
    shard_files(&files, Default::default());
});
