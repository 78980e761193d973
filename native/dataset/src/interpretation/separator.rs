//! Which id separates the documents.

use rustc_hash::FxHashMap;

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
};

use super::{Interpretation, PREFIX_TOKENS};
use crate::Dataset;

/// Separators have the first or the last few ids of a vocabulary.
const FIRST_IDS: u32 = 4;
const LAST_IDS: usize = 8;
/// How many stretches of [`PREFIX_TOKENS`] are searched for an id that behaves like a separator.
const SAMPLES: u64 = 8;

/// Sets the separator of `found`, which has its tokenizer or what was recognised of one. `prefix` is the data's start.
pub fn find(dataset: &Dataset, asked: Option<&str>, prefix: &[u32], found: &mut Interpretation) -> Result<()> {
    let recorded = dataset.folders.iter().find_map(|folder| Some(folder.manifest()?.separator.as_ref()?.id));
    let end = dataset.tokens.saturating_sub(1);
    let (first, last) = (prefix.first().copied(), dataset.sample(end..end + 1)?.first().copied());
    let at_bounds = at_indexed_bounds(dataset, prefix, found)?;
    let (separator, source) = match (asked, found.tokenizer.as_deref()) {
        (Some(asked), Some(tokenizer)) => (Some(tokenizer.separator(Some(asked))?.id), "You chose it."),
        (Some(asked), None) => (Some(asked.parse().map_err(|_| needs_an_id(asked))?), "You chose it."),
        _ if recorded.is_some() => (recorded, "The manifest records it."),
        _ if at_bounds.is_some() => (at_bounds, "The indexed documents start or end with it."),
        (None, None) if dataset.indexed || found.distortion.is_some() => (None, ""),
        (None, Some(tokenizer)) => {
            let usual = tokenizer.separator(None).ok().map(|token| token.id);
            match special_in(prefix, usual, found) {
                Some(id) if Some(id) != usual => (Some(id), "It is the special token that the data holds."),
                _ => (usual, tokenizer.separator_evidence().unwrap_or_default()),
            }
        }
        (None, None) => guess(dataset, [first, last], found)?,
    };
    let manifest_says_trailing =
        dataset.folders.iter().any(|folder| folder.manifest().is_some_and(|it| it.separator_trails))
            && recorded.is_none_or(|recorded| separator == Some(recorded));
    (found.separator, found.separator_trails) =
        (separator, separator.is_some() && (manifest_says_trailing || (first != separator && last == separator)));
    found.separator_evidence = match separator {
        None if dataset.indexed => "No separator is known, and the index already marks the documents.".into(),
        None => text!("No separator is known. Name one with {}.", Opt::Separator),
        _ if manifest_says_trailing => format!("{source} It was written after each document.").into(),
        _ if first == separator => format!("{source} The data starts with it, so it leads each document.").into(),
        _ if last == separator => format!("{source} The data ends with it, so it trails each document.").into(),
        _ if dataset.indexed => format!("{source} The data neither starts nor ends with it.").into(),
        _ => format!("{source} It is assumed to start each document, as in llm.c.").into(),
    };
    Ok(())
}

/// The id that ends or starts nearly all of the first indexed documents, unless it is an ordinary token.
fn at_indexed_bounds(dataset: &Dataset, prefix: &[u32], found: &Interpretation) -> Result<Option<u32>> {
    const DOCUMENTS: u64 = 32;
    let Some(shard) = dataset.shards.iter().find(|shard| dataset.indexed && shard.tokens() > 0) else {
        return Ok(None);
    };
    // An index that cannot be read must not stop the set from opening. The scan says what is wrong with it.
    let Ok(Some(bounds)) = shard.bounds() else { return Ok(None) };
    let Ok(ends) = bounds.ends(0..bounds.documents.min(DOCUMENTS)) else { return Ok(None) };
    let mut edges = [vec![0], ends].concat();
    edges.dedup();
    let highest = prefix.iter().copied().max().unwrap_or(0);
    let inside = &prefix[..prefix.len().min(edges[edges.len() - 1] as usize)];
    // A full stop may end every document too, but it also occurs inside them.
    let is_only_at_bounds = |id| inside.iter().filter(|&&other| other == id).count() <= 3 * edges.len();
    let is_extreme = |id| id < FIRST_IDS || id >= highest - highest / 100;
    let can_separate = |id: u32| {
        found.can_separate(id)
            || (found.tokenizer.is_none()
                && !found.special.contains(id)
                && edges.len() > 3
                && is_extreme(id)
                && is_only_at_bounds(id))
    };
    let ends = edges[1..].iter().map(|end| end.saturating_sub(1)).collect();
    for offsets in [ends, edges[..edges.len() - 1].to_vec()] {
        let ids = offsets.iter().map(|at| dataset.sample(shard.start + at..shard.start + at + 1));
        let ids = ids.collect::<Result<Vec<_>>>()?.concat();
        let is_usual = |id: u32| ids.iter().filter(|&&other| other == id).count() * 10 >= ids.len() * 9;
        if let Some(&id) = ids.iter().find(|&&id| is_usual(id) && can_separate(id)) {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

fn needs_an_id(asked: &str) -> Failure {
    let message = format!("With no tokenizer known, \"{asked}\" cannot be turned into an id.");
    Failure::new(
        FailureCode::UnknownSeparator,
        message,
        text!("Give {} a number, or name the tokenizer with {}.", Opt::Separator, Opt::Tokenizer),
    )
}

/// `usual` if the sample holds it, or else the first special id in it that can separate documents.
fn special_in(sample: &[u32], usual: Option<u32>, found: &Interpretation) -> Option<u32> {
    usual.filter(|usual| sample.contains(usual)).or_else(|| sample.iter().copied().find(|&id| found.can_separate(id)))
}

/// For data whose tokenizer is not on this machine. `ends` are its first and last ids.
fn guess(dataset: &Dataset, ends: [Option<u32>; 2], found: &Interpretation) -> Result<(Option<u32>, &'static str)> {
    let sample = dataset.samples(SAMPLES, PREFIX_TOKENS)?.concat();
    let usual = found.special.bos.or(found.special.eos);
    if let Some(id) = special_in(&sample, usual, found) {
        return Ok((Some(id), "A guess: it is a special token of the tokenizer that the ids look like."));
    }
    // In a recognised vocabulary the last ids are ordinary, unless it was extended, or cut short to make room.
    let size = dataset.recognition()?.best().map(|best| best.facts.size);
    let is_new = |&id: &u32| size.is_none_or(|size| id >= size || (FIRST_IDS..size / 10 * 9).contains(&id));
    Ok(match behaving_like_one(&sample, ends).filter(is_new) {
        Some(id) => (Some(id), "A guess: this id recurs all through the data, and is among the lowest or highest ids."),
        None => (usual, "A guess: it is the usual one of the tokenizer that the ids look like."),
    })
}

/// An id at either end of the vocabulary that starts or ends the data and recurs, or that recurs at even intervals.
fn behaving_like_one(sample: &[u32], ends: [Option<u32>; 2]) -> Option<u32> {
    let mut counts = FxHashMap::default();
    sample.iter().for_each(|&id| *counts.entry(id).or_insert(0_usize) += 1);
    let count = |id: u32| counts.get(&id).copied().unwrap_or(0);
    let mut descending: Vec<_> = counts.keys().copied().filter(|&id| id < tokenizer::MAX_IDS).collect();
    descending.sort_unstable_by(|a, b| b.cmp(a));
    let is_near_top = |&&id: &&u32| id >= descending[0] - descending[0] / 100;
    let (highest, below) = descending.split_at(descending.iter().take(LAST_IDS).take_while(is_near_top).count());
    // After any special ids, a byte-level vocabulary starts with "!", and has its comma 11 ids on and its full stop 13.
    let bytes_start_at =
        |&first: &u32| count(first + 11).min(count(first + 13)) > 5 * (count(first + 4) + count(first + 5));
    let first_ordinary =
        (0..FIRST_IDS).filter(bytes_start_at).max_by_key(|first| count(first + 11).min(count(first + 13)));
    let lowest: Vec<_> = [1, 2, 0, 3].into_iter().filter(|&id| id < first_ordinary.unwrap_or(FIRST_IDS)).collect();

    // Common enough to recur, and far rarer than a space or a line break.
    let recurs = |id: u32, least: usize| count(id) >= least && count(id) * 32 <= sample.len();
    let at_an_end =
        ends.into_iter().flatten().find(|id| (lowest.contains(id) || highest.contains(id)) && recurs(*id, 3));
    // The highest ordinary ids are rare tokens or rare characters, which come in clusters if they recur.
    let neighbours: usize = below.iter().take(LAST_IDS).map(|&id| count(id)).sum();
    let stands_out = highest.iter().filter(|&&id| count(id) > neighbours);
    at_an_end.or_else(|| {
        lowest
            .iter()
            .filter(|&&id| id < 3)
            .chain(stands_out)
            .copied()
            .find(|&id| recurs(id, 8) && is_evenly_spread(sample, id))
    })
}

fn is_evenly_spread(sample: &[u32], id: u32) -> bool {
    let places: Vec<_> = (0..sample.len()).filter(|&index| sample[index] == id).collect();
    let mut gaps: Vec<_> = places.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable();
    // Of web documents, the median has about half the mean length, and the lower quartile a quarter.
    let mean = sample.len() / places.len();
    gaps[gaps.len() / 2] * 5 >= mean && gaps[gaps.len() / 4] * 16 >= mean
}
