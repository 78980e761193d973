#![cfg_attr(fuzzing, no_main)]

// The input's first twelve bytes are the version, the size and the separator, and the rest follows the header.
shardscope_fuzz::target!(|input| {
    let (fields, tokens) = input.split_at(input.len().min(12));
    let file = [&20240328_u32.to_le_bytes(), fields, &[0; 1008], tokens].concat();
    shardscope_fuzz::tokenizer(&[("tokenizer.bin", Some(&file))]);
});
