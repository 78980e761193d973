//! A hit with its context.

use base::failure::Result;
use dataset::Dataset;

use super::{
    Hit,
    matching::{Match, bytes_of},
};

const CONTEXT_TOKENS: u64 = 12;
/// How much of a hit is quoted.
const MAX_QUOTED_TOKENS: u64 = 64;

pub fn quote(dataset: &Dataset, Match { tokens, lead, trail }: Match) -> Result<Hit> {
    let (at, length) = (tokens.start, tokens.end - tokens.start);
    let (from, is_cut) = (at.saturating_sub(CONTEXT_TOKENS), length > MAX_QUOTED_TOKENS);
    let ids = dataset.ids(from..if is_cut { at + MAX_QUOTED_TOKENS } else { tokens.end + CONTEXT_TOKENS })?;
    let (before, rest) = ids.split_at((at - from) as usize);
    let parts =
        [before, &rest[..length.min(MAX_QUOTED_TOKENS) as usize], rest.get(length as usize..).unwrap_or_default()];

    let [before, text, after] = match dataset.tokenizer() {
        None => parts.map(|ids| ids.iter().map(|&id| format!("{} ", dataset.value_of(id))).collect()),
        Some(tokenizer) => {
            let decode =
                |ids: &[u32]| ids.iter().flat_map(|&id| bytes_of(&tokenizer.vocabulary, id)).copied().collect();
            let parts: [Vec<u8>; 3] = parts.map(decode);
            let (bytes, start) = (parts.concat(), parts[0].len() + lead);
            let end = parts[0].len() + parts[1].len() - if is_cut { 0 } else { trail };
            // Widen a hit that starts or ends inside a character to the whole character.
            let is_boundary = |&at: &usize| bytes.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
            let (start, end) = ((0..=start).rfind(is_boundary).unwrap_or(0), (end..).find(is_boundary).unwrap_or(end));
            let [before, text, after] =
                [&bytes[..start], &bytes[start..end], &bytes[end..]].map(String::from_utf8_lossy);
            let cut = char::REPLACEMENT_CHARACTER;
            [before.trim_start_matches(cut).into(), text.into(), after.trim_end_matches(cut).into()]
        }
    };
    let index = dataset.shard_at(at);
    let shard = &dataset.shards[index];
    Ok(Hit {
        at,
        tokens: length,
        shard: index,
        file: shard.file.clone(),
        token_offset: at - shard.start,
        before,
        text,
        after,
        group: None,
    })
}
