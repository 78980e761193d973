#![cfg_attr(fuzzing, no_main)]

shardscope_fuzz::target!(|input| shardscope_fuzz::tokenizer(&[("meta.pkl", Some(&[b"\x80\x04", input].concat()))]));
