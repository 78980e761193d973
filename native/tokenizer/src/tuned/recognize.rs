//! Reads a `tokenizer.json` for the tuned path. Anything not known to give the same ids as `tokenizers` is
//! declined, and the general path then loads the file or says what is wrong with it.

use std::thread;

use rustc_hash::FxHashSet;

use base::{failure::Failure, parallel, task::Task};

use super::{
    TunedModel,
    characters::{Characters, SPACE},
    file::{BpeJson, MergesJson, TokenizerJson},
    merges::{Alphabet, DROPPED, Merges, Splitting},
    nfc,
    stages::Stages,
    text_bytes,
    token_map::TokenMap,
};
use crate::{
    Vocabulary,
    merge::{MAX_RANKS, Merge, Pairs},
    vocabulary::{byte_level_bytes, fallback_byte},
};

const MERGES_PER_STEP: usize = 8192;
const MERGES_PER_PREFETCH: usize = 16;
/// More threads would take longer to start than they save.
const MAX_THREADS: usize = 8;

pub fn recognize(json: &[u8]) -> Option<(TunedModel, Vocabulary)> {
    let file: TokenizerJson = serde_json::from_str(simdutf8::basic::from_utf8(json).ok()?).ok()?;
    let (bpe, stages) = (&file.model, Stages::of(&file.normalizer, &file.pre_tokenizer)?);
    let plain_bpe = bpe.r#type.as_deref().is_none_or(|kind| kind == "BPE")
        && [&bpe.continuing_subword_prefix, &bpe.end_of_word_suffix]
            .iter()
            .all(|affix| affix.iter().all(String::is_empty));
    if !plain_bpe {
        return None;
    }
    let has_characters = stages.splitting.is_none();
    let ((ids, pairs), (alphabet, whole, mut vocabulary)) = thread::scope(|scope| {
        let alphabet_thread =
            scope.spawn(|| stages.splitting.map_or_else(|| of_characters(bpe), |splitting| of_bytes(bpe, splitting)));
        let ids = TokenMap::of(bpe.vocab.iter().map(|(token, id)| (token.as_bytes(), id)))?;
        let pairs = pairs(&bpe.merges, &ids)?;
        Some(((ids, pairs), alphabet_thread.join().ok()??))
    })?;

    // `tokenizers` numbers added tokens itself and disregards the ids in the file, so the two must agree.
    let mut next_id = bpe.vocab.iter().len() as u32;
    let mut seen = FxHashSet::default();
    for token in &file.added_tokens {
        let known = ids.get(token.content.as_bytes());
        let id = known.unwrap_or(next_id);
        next_id += u32::from(known.is_none());
        let is_rewritten = (stages.nfc && nfc::normalized(&token.content) != token.content)
            || (stages.normalizes_spaces && token.normalized);
        if id != token.id || token.single_word || is_rewritten || token.content.is_empty() || !seen.insert(id) {
            return None;
        }
        vocabulary.insert_added(id, &token.content, token.special)?;
    }
    let unknown = bpe.unk_token.as_ref().filter(|_| has_characters).and_then(|token| ids.get(token.as_bytes()));
    let model = TunedModel::new(Merges { alphabet, pairs, whole }, file.added_tokens)?;
    Some((TunedModel { nfc: stages.nfc, prefix: stages.prefix, unknown, ..model }, vocabulary))
}

fn pairs(merges: &MergesJson, ids: &TokenMap) -> Option<Pairs> {
    let count = Some(merges.count()).filter(|&count| count < MAX_RANKS as usize)?;
    let resolve = |rank: usize| {
        let [left, right, id] = merges.get(rank).map(|token| ids.get(token.as_bytes()));
        Some((left?, right?, Merge { rank: rank as u32, id: id? }))
    };
    let step = |first: usize| {
        let (end, mut resolved) = (count.min(first + MERGES_PER_STEP), Vec::with_capacity(MERGES_PER_STEP));
        for ranks in (first..end).step_by(MERGES_PER_PREFETCH).map(|rank| rank..end.min(rank + MERGES_PER_PREFETCH)) {
            ids.prefetch(ranks.clone().flat_map(|rank| merges.get(rank)).map(str::as_bytes));
            for rank in ranks {
                resolved.push(resolve(rank).ok_or_else(|| Failure::internal("a merge names no token"))?);
            }
        }
        Ok(resolved)
    };
    let (mut pairs, steps) = (Vec::with_capacity(count), (0..count).step_by(MERGES_PER_STEP).map(Ok));
    let collect = |resolved| {
        pairs.extend(resolved);
        Ok(())
    };
    parallel::in_order(&Task::default(), parallel::thread_count(None).min(MAX_THREADS), steps, || step, collect)
        .ok()?;
    Some(Pairs::of(&pairs))
}

fn of_bytes(bpe: &BpeJson, splitting: Splitting) -> Option<(Alphabet, TokenMap, Vocabulary)> {
    let (mut vocabulary, mut ids, mut bytes, mut whole) = (Vocabulary::default(), [None; 256], Vec::new(), Vec::new());
    for (token, id) in bpe.vocab.iter() {
        if byte_level_bytes(token, &mut bytes) {
            if let [byte] = bytes[..] {
                ids[usize::from(byte)] = Some(id);
            }
            whole.extend((bpe.ignore_merges == Some(true)).then_some(id));
        }
        if vocabulary.has(id) {
            return None;
        }
        vocabulary.insert(id, bytes.iter().copied())?;
    }
    let whole = TokenMap::of(whole.iter().filter_map(|&id| Some((vocabulary.bytes_of(id)?, id))))?;
    let drops_missing = bpe.unk_token.is_none() && bpe.byte_fallback != Some(true);
    let has_all = text_bytes().all(|byte| ids[usize::from(byte)].is_some());
    let ids = ids.map(|id| id.unwrap_or(DROPPED)).into();
    (has_all || drops_missing).then_some((Alphabet::Bytes { ids, splitting }, whole, vocabulary))
}

fn of_characters(bpe: &BpeJson) -> Option<(Alphabet, TokenMap, Vocabulary)> {
    // A merge of byte tokens could span a position where [`Characters`] splits the text.
    let merges_bytes =
        (0..bpe.merges.count()).flat_map(|rank| bpe.merges.get(rank)).any(|token| fallback_byte(token).is_some());
    if bpe.byte_fallback != Some(true) || bpe.ignore_merges == Some(true) || merges_bytes {
        return None;
    }
    let (mut vocabulary, mut byte_ids) = (Vocabulary::default(), [None; 256]);
    for (token, id) in bpe.vocab.iter() {
        match fallback_byte(token) {
            Some(byte) => {
                byte_ids[usize::from(byte)] = Some(id);
                vocabulary.insert(id, [byte])?;
            }
            None => vocabulary.insert(id, token.replace(SPACE, " ").bytes())?,
        }
    }
    let characters = Characters::new(bpe.vocab.iter().filter(|(token, _)| fallback_byte(token).is_none()), byte_ids)?;
    Some((Alphabet::Characters(characters.into()), TokenMap::default(), vocabulary))
}
