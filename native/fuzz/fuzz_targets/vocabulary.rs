#![cfg_attr(fuzzing, no_main)]

use shardscope_fuzz::{divide, tokenizer};

// A file is recognised by its content, so this covers lists of tokens, vocab.txt, tiktoken's ranks and
// llama2.c's table.
shardscope_fuzz::target!(|input| tokenizer(&divide(&["cl100k-vocab", "tokenizer_config.json"], input)));
