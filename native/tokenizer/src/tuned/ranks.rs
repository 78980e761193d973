//! tiktoken's form of BPE: any two tokens that join to form a third merge, with that token's id as the rank.

use std::collections::BTreeMap;

use super::{
    TunedModel,
    added::AddedToken,
    merges::{Alphabet, Merges, Splitting},
    rule::Rule,
    token_map::TokenMap,
};
use crate::{
    MAX_IDS, Vocabulary,
    merge::{Merge, Pairs},
};

/// Loading time is quadratic in a token's length.
const MAX_TOKEN_BYTES: usize = 4096;

pub fn from_ranks(
    tokens: &[(Vec<u8>, u32)],
    rule: Rule,
    specials: &BTreeMap<u32, String>,
) -> Result<(TunedModel, Vocabulary), String> {
    let too_high = || format!("it has ids of {MAX_IDS} or more");
    let mut vocabulary = Vocabulary::default();
    for (bytes, id) in tokens {
        if bytes.len() > MAX_TOKEN_BYTES || vocabulary.has(*id) {
            return Err(format!("rank {id} is given twice, or to a token of over {MAX_TOKEN_BYTES} bytes"));
        }
        vocabulary.insert(*id, bytes.iter().copied()).ok_or_else(too_high)?;
    }
    let whole = TokenMap::of(tokens.iter().map(|(bytes, id)| (&bytes[..], *id))).ok_or("it has a token twice")?;
    let mut byte_ids = [0; 256];
    for (id, byte) in byte_ids.iter_mut().zip(0..=u8::MAX) {
        *id = whole.get(&[byte]).ok_or_else(|| format!("it has no token for the byte 0x{byte:02X}"))?;
    }
    let mut pairs = Vec::new();
    for (bytes, id) in tokens {
        let halves = (1..bytes.len()).filter_map(|at| Some((whole.get(&bytes[..at])?, whole.get(&bytes[at..])?)));
        pairs.extend(halves.map(|(left, right)| (left, right, Merge { rank: *id, id: *id })));
    }
    let merges = Merges {
        alphabet: Alphabet::Bytes { ids: byte_ids.into(), splitting: Splitting::Known(rule) },
        pairs: Pairs::of(&pairs),
        whole,
    };

    let mut added = Vec::new();
    for (&id, text) in specials.iter().filter(|(_, text)| !text.is_empty()) {
        vocabulary.insert_added(id, text, true).ok_or_else(too_high)?;
        added.push(AddedToken::special(id, text));
    }
    Ok((TunedModel::new(merges, added).ok_or("it has too many special tokens")?, vocabulary))
}
