#![cfg_attr(fuzzing, no_main)]

/// The piece `<unk>`, by which the file is recognised.
const FIRST_PIECE: &[u8] = b"\x0A\x0E\x0A\x05<unk>\x15\0\0\0\0\x18\x02";

shardscope_fuzz::target!(|input| shardscope_fuzz::tokenizer("tokenizer.model", &[FIRST_PIECE, input].concat()));
