#![cfg_attr(fuzzing, no_main)]

use shardscope_fuzz::{divide, shard_files};

shardscope_fuzz::target!(|input| shard_files(
    &divide(&["shard.ds", "shard.ds.index", "shard.ds.metadata", "shard.ds.loss"], input),
    Default::default()
));
