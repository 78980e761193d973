#![cfg_attr(fuzzing, no_main)]

shardscope_fuzz::target!(|input| shardscope_fuzz::tokenizer(&[("tokenizer.model", Some(input))]));
