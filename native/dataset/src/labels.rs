//! Whether a copy of a dataset may be labelled with the tokenizer that the dataset is read with.

use std::sync::Arc;

use base::failure::Result;
use tokenizer::Tokenizer;

use crate::{
    Dataset, Folder, LoadTokenizer, Shard,
    agreement::Agreement,
    interpretation::tokenizer::{CONCLUSIVE_AGREEMENT, MIN_AGREEMENT, MIN_PAIRS, declared, guess, recorded_in},
};

const SAMPLES: u64 = 8;
const SAMPLE_TOKENS: u64 = 1024;
const SAMPLES_PER_SHARD: u64 = 3;

pub enum Mislabelling {
    /// Two parts of the set have different tokenizers. Holds a sentence that names them.
    Mixed(String),
    /// The user chose a tokenizer, and the one with this name made the data.
    MadeWith(String),
    /// The tokenizer does not re-encode the data unchanged, and nothing says which one would.
    Doubtful(Agreement),
}

#[derive(PartialEq)]
enum Fit {
    Good,
    Unclear,
    Bad,
}

fn fit(tokenizer: &Tokenizer, samples: &[Vec<u32>]) -> Fit {
    let ids = samples.iter().flatten();
    let unknown = ids.clone().filter(|&&id| !tokenizer.vocabulary.has(id)).count();
    let agreement = tokenizer.ensure_can_encode().ok().map(|()| Agreement::measure(tokenizer, samples));
    match agreement.filter(|it| it.pairs >= MIN_PAIRS).map(|it| it.share()) {
        // A few unknown ids are damage. More mean another vocabulary.
        _ if unknown * 50 > ids.count().max(100) => Fit::Bad,
        Some(..MIN_AGREEMENT) => Fit::Bad,
        Some(CONCLUSIVE_AGREEMENT..) if unknown == 0 => Fit::Good,
        _ => Fit::Unclear,
    }
}

impl Dataset {
    /// An archive keeps each file apart and records no guess, so a tokenizer that was only guessed is no obstacle to one.
    pub fn mislabelling(&self, is_archive: bool, load: LoadTokenizer) -> Result<Option<Mislabelling>> {
        if let Some(sentence) = self.folders_that_differ(load) {
            return Ok(Some(Mislabelling::Mixed(sentence)));
        }
        let Some(tokenizer) = self.tokenizer().filter(|_| !(is_archive && self.interpretation.guessed)) else {
            return Ok(None);
        };
        if let Some(sentence) = self.shards_that_differ(tokenizer)? {
            return Ok(Some(Mislabelling::Mixed(sentence)));
        }
        if self.opened_as.tokenizer.is_none() { Ok(None) } else { self.against_choice(tokenizer, load) }
    }

    /// How badly the tokenizer that the data is read with fits it, if it clearly does not.
    pub fn misfit(&self) -> Result<Option<Agreement>> {
        let samples = self.samples(SAMPLES, SAMPLE_TOKENS)?;
        let unfit = self.tokenizer().filter(|tokenizer| fit(tokenizer, &samples) == Fit::Bad);
        Ok(unfit.map(|tokenizer| Agreement::measure(tokenizer, &samples)))
    }

    fn folders_that_differ(&self, load: LoadTokenizer) -> Option<String> {
        let stated = |folder: &Folder| {
            let beside = || load(tokenizer::beside_shards(&folder.path)?.to_str()?).ok();
            recorded_in(folder, load).or_else(beside).map(|tokenizer| (folder.path.display().to_string(), tokenizer))
        };
        let mut stated = self.folders.iter().filter(|_| self.folders.len() > 1).filter_map(stated);
        let (first, usual) = stated.next()?;
        let (other, own) =
            stated.find(|(_, it)| !Arc::ptr_eq(it, &usual) && !it.vocabulary.has_same_tokens(&usual.vocabulary))?;
        Some(format!("{first} was made with the tokenizer {}, and {other} with {}.", usual.name, own.name))
    }

    /// For shards that nothing vouches for: one that the tokenizer fits, and one that it fits in no sample.
    fn shards_that_differ(&self, tokenizer: &Tokenizer) -> Result<Option<String>> {
        if self.shards.len() < 2 || self.shards.iter().all(|shard| shard.listed.is_some()) {
            return Ok(None);
        }
        let [mut good, mut bad]: [Option<&Shard>; 2] = [None; 2];
        for shard in self.shards.iter().filter(|shard| shard.tokens() > 0) {
            let samples = self.samples_in(shard.start..shard.end(), SAMPLES_PER_SHARD, SAMPLE_TOKENS)?;
            match fit(tokenizer, &samples) {
                Fit::Good => good = good.or(Some(shard)),
                Fit::Bad if samples.chunks(1).all(|sample| fit(tokenizer, sample) == Fit::Bad) => {
                    bad = bad.or(Some(shard))
                }
                _ => {}
            }
        }
        Ok(good.zip(bad).map(|(good, bad)| {
            format!("The tokenizer {} fits {}, and does not fit {}.", tokenizer.name, good.file, bad.file)
        }))
    }

    fn against_choice(&self, chosen: &Tokenizer, load: LoadTokenizer) -> Result<Option<Mislabelling>> {
        let samples = self.samples(SAMPLES, SAMPLE_TOKENS)?;
        let chosen_fit = fit(chosen, &samples);
        let own = match declared(self, load) {
            None if chosen_fit == Fit::Bad => guess(self, load)?.0,
            declared => declared.map(|(tokenizer, _)| tokenizer),
        };
        if let Some(own) = own {
            let separators = self.folders.iter().filter_map(|folder| Some(folder.manifest()?.separator.as_ref()?.id));
            let mut ids = samples.iter().flatten().copied().chain(separators).filter(|&id| own.vocabulary.has(id));
            let reads_alike = ids.all(|id| own.vocabulary.bytes_of(id) == chosen.vocabulary.bytes_of(id));
            // The choice may be there to correct a wrong label.
            let is_correction = chosen_fit == Fit::Good && fit(&own, &samples) == Fit::Bad;
            return Ok((!reads_alike && !is_correction).then(|| Mislabelling::MadeWith(own.name.clone())));
        }
        if chosen_fit != Fit::Bad {
            return Ok(None);
        }
        let known = self
            .recognition()?
            .best()
            .filter(|it| it.distortion.is_none() && it.facts.size != chosen.vocabulary.size());
        Ok(Some(known.map_or_else(
            || Mislabelling::Doubtful(Agreement::measure(chosen, &samples)),
            |known| Mislabelling::MadeWith(known.facts.title.clone()),
        )))
    }
}
