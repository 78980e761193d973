#![cfg_attr(fuzzing, no_main)]

use formats::ShardFormat;

shardscope_fuzz::target!(|input| shardscope_fuzz::shard(ShardFormat::Jsonl, input));
