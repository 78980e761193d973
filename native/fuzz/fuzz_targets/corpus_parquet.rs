#![cfg_attr(fuzzing, no_main)]

shardscope_fuzz::target!(|input| shardscope_fuzz::corpus("corpus.parquet", input));
