#![cfg_attr(fuzzing, no_main)]

use shardscope_fuzz::{divide, shard_files};

shardscope_fuzz::target!(|input| shard_files(&divide(&["chunk-0-0.bin", "index.json"], input), Default::default()));
