#![cfg_attr(fuzzing, no_main)]

shardscope_fuzz::target!(shardscope_fuzz::training_log);
