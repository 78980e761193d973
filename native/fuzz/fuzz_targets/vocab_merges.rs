#![cfg_attr(fuzzing, no_main)]

use shardscope_fuzz::{divide, tokenizer};

shardscope_fuzz::target!(|input| tokenizer(&divide(&["vocab.json", "merges.txt", "tokenizer_config.json"], input)));
