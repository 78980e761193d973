//! The GPT dataset that Megatron and GPT-NeoX share: sequences shuffled over all epochs, cut into samples that are
//! shuffled again, and blended with those of other files.

pub mod cache;
mod indexes;
mod numbers;

use std::ops::Range;

use base::{
    failure::Result,
    parallel,
    text::{Opt, Text, text},
    wording::exact,
};

use self::cache::IndexCache;
pub(crate) use self::{
    indexes::{Member, sequences_of},
    numbers::Numbers,
};
use crate::{
    Sizes,
    blend::{Blend, normalized},
    order::{Order, Plan, Walk},
    sampler::Sampler,
    settings::{DATA_SPLIT, Key, Origin, SEED, SEQ_LEN, Value},
    setup::{Setup, bad_setting, ensure_table_fits, unknown_order},
};

/// Where the two trainers differ.
pub(crate) struct Dialect {
    /// Whether a last epoch of which little is needed is shuffled on its own.
    pub separates_last_epoch: bool,
    /// The train split's sequences, of so many, under three shares.
    pub train_sequences: fn([f64; 3], u64) -> Range<u64>,
}

/// Each sample shares its last token with the next.
pub(crate) fn samples_in(tokens: u64, seq_len: u64) -> u64 {
    (tokens - 1) / seq_len
}

fn shares(split: &[f64]) -> Option<[f64; 3]> {
    (split.len() <= 3).then(|| [0, 1, 2].map(|index| split.get(index).copied().unwrap_or(0.0)))
}

/// Whether a cache of the train split has the values that the run is known to have.
pub(crate) fn agrees(setup: &Setup, cache: &IndexCache) -> Result<bool> {
    let normal = |split: &[f64]| shares(split).map(|shares| normalized(&shares));
    let own_split = cache.split.as_deref().and_then(Vec::<f64>::parse);
    let has_split = |split: Vec<f64>| own_split.is_none_or(|own| normal(&own) == normal(&split));
    Ok(cache.is_train
        && setup.get::<u64>(SEQ_LEN)?.is_none_or(|length| length == cache.seq_len)
        && setup.get::<u64>(SEED)?.is_none_or(|seed| seed == cache.seed)
        && setup.get::<Vec<f64>>(DATA_SPLIT)?.is_none_or(has_split))
}

/// Takes a setting that is not known yet from the caches that agree with those that are.
pub(crate) fn adopt(
    setup: &mut Setup,
    key: Key,
    caches: &[&IndexCache],
    value: impl Fn(&IndexCache) -> Option<String>,
) -> Result<()> {
    let mut found = Vec::new();
    for cache in caches.iter().filter(|_| !setup.settings.contains_key(key.name)) {
        if agrees(setup, cache)? {
            found.extend(value(cache).map(|value| (value, cache.name())));
        }
    }
    found.sort();
    found.dedup_by(|a, b| a.0 == b.0);
    if found.len() > 1 {
        let values: Vec<_> = found.into_iter().map(|(value, _)| value).take(8).collect();
        let message =
            format!("There are index files of several runs, which differ in {}: {}.", key.about, values.join("; "));
        return Err(unknown_order(
            message,
            text!("Give this run's with {}, or its log with {}.", key.mention(), Opt::Log),
        ));
    }
    found.into_iter().for_each(|(value, name)| setup.state(key, value, Origin::Cache, Some(name)));
    Ok(())
}

/// The dataset of each of the run's files, for so many samples or else for one epoch. `caches` are by file too.
pub(crate) fn members(
    setup: &mut Setup,
    dialect: &Dialect,
    caches: &[Vec<IndexCache>],
    samples: &[Option<u64>],
) -> Result<Vec<Member>> {
    let of_member = |member: usize| caches[member].iter().filter(move |cache| cache.samples == samples[member]);
    let first: Vec<_> = of_member(0).collect();
    adopt(setup, SEED, &first, |cache| Some(cache.seed.to_string()))?;
    adopt(setup, DATA_SPLIT, &first, |cache| cache.split.clone())?;
    let (seed, seq_len) = (setup.or::<u32>(SEED, 1234)?, setup.need::<u64>(SEQ_LEN)?);
    let mut cached = Vec::new();
    for member in 0..caches.len() {
        let agreeing = of_member(member).filter(|cache| agrees(setup, cache).unwrap_or(false));
        cached.push(agreeing.max_by_key(|cache| cache.modified));
    }
    let built = cached.iter().filter(|cache| cache.is_none()).count();
    if built > 0 && !setup.settings.contains_key(DATA_SPLIT.name) {
        setup.note("With no split, all sequences are taken to be for training. A run with one data path and no split of its own has 969,30,1.");
        setup.state(DATA_SPLIT, "100,0,0", Origin::Assumed, None);
    }
    setup.note(match cached.iter().flatten().next() {
        None => "The index files were not found, so the order is worked out from the settings.".into(),
        Some(cache) if built == 0 => format!("The order is read from the run's index files, such as {}.", cache.name()),
        Some(_) => format!("{built} of the files have no index files, so their order is worked out from the settings."),
    });
    let split = shares(&setup.get::<Vec<f64>>(DATA_SPLIT)?.unwrap_or_default())
        .ok_or_else(|| bad_setting("A split has at most three shares.", text!("Check {}.", Opt::DataSplit)))?;
    let (dataset, task, mut members, mut entries) = (setup.dataset, setup.task, Vec::new(), 0_u64);
    let mut plans = Vec::new();
    for ((&index, cache), &samples) in setup.files.iter().zip(cached).zip(samples) {
        let plan = indexes::MemberPlan::new(&dataset.shards[index], cache, dialect, split, samples, seq_len)?;
        entries = entries.saturating_add(plan.entries());
        plans.push(Ok(plan));
    }
    let hint = text!("Check {}, or name the folder of the run's index files with {}.", Opt::TrainIters, Opt::DataCache);
    ensure_table_fits(entries, hint)?;
    let build = |plan: indexes::MemberPlan| plan.build(seed, task);
    parallel::in_order(
        task,
        dataset.threads,
        plans.into_iter(),
        || build,
        |member| {
            members.push(member);
            Ok(())
        },
    )?;
    Ok(members)
}

/// How items are drawn from the members.
pub(crate) enum Blending {
    /// There is one member, of which this many samples are used.
    None(u64),
    Weighted(Blend),
    Cached {
        members: Numbers,
        samples: Numbers,
    },
}

struct Samples {
    members: Vec<Member>,
    blending: Blending,
    sampler: Sampler,
    /// The items of whole micro-steps.
    period: u64,
}

/// A trainer that starts over when its items run out gives the number that it reads in all, as `cycled`.
pub(crate) fn plan(
    setup: &Setup,
    sizes: Sizes,
    members: Vec<Member>,
    blending: Blending,
    cycled: Option<u64>,
) -> Result<Plan> {
    let items = match &blending {
        Blending::None(items) => *items,
        Blending::Weighted(blend) => blend.size,
        Blending::Cached { members, .. } => members.len(),
    };
    let period = items - items % sizes.micro_step_rows();
    let sampler = Sampler::new(sizes, cycled.filter(|_| period > 0).unwrap_or(period), setup.consumed)?;
    let epoch = members.iter().map(|member| member.samples_per_epoch).sum::<u64>() / sizes.step_rows();
    let (steps, unknown) = (sampler.steps(), sampler.unknown());
    let reason = Text::from(format!("its data has {} samples", exact(items)));
    Ok(Plan { unknown, ..Plan::endless(Samples { members, blending, sampler, period }, epoch).ending(steps, reason) })
}

impl Order for Samples {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        let mut cursor = None;
        self.sampler.visit(walk, |walk, step, slot, item| {
            let item = item % self.period;
            let (member, sample) = match &self.blending {
                Blending::None(_) => (0, item),
                Blending::Weighted(blend) => blend.at(item, cursor.get_or_insert_with(|| blend.cursor())),
                Blending::Cached { members, samples } => (members.get(item) as usize, samples.get(item)),
            };
            self.members[member].read(sample, |span| walk.read(step, slot, span))
        })
    }
}
