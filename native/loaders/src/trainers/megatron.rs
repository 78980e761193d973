//! Megatron Core 0.16.1: `gpt_dataset.py`, `blended_dataset.py` and their builder, under the sampler of Megatron-LM at
//! d98e8a6. It joins a file's sequences and cuts windows from them, each sharing its last token with the next.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use base::failure::{Failure, FailureCode};
use formats::ShardFormat;
use storage::{access, walk};

use super::prelude::*;
use crate::{
    blend::{Blend, normalized},
    files,
    gpt::{
        self, Blending, Dialect, Member, Numbers,
        cache::{self, CacheFinder, DELETE_CACHE, Description, IndexCache},
    },
};

pub const OLD: &str = "0.10";
pub const TRAIN_SAMPLES: Key = Key::own("train_samples", "the number of samples that the run was set to");
pub const SURPLUS: Key = Key::own("mid_level_dataset_surplus", "the spare share of a blend's members");

pub const LOADER: Loader = Loader {
    title: "Megatron",
    versions: &[
        Version { name: "0.16", about: "Core 0.11 to 0.16, with the single sampler", first_step: 1 },
        Version { name: OLD, about: "Core 0.5 to 0.10, with the single sampler", first_step: 1 },
    ],
    usual_sizes: None,
    usual_world_size: 1,
    settings: &[SEED, DATA_SPLIT, WEIGHTS, DATA_CACHE, GLOBAL_BATCH, TRAIN_SAMPLES, SURPLUS],
    listing: Listing::Files,
    demands: |candidate, demands| demands_of(candidate, demands, true),
    plan,
};

const DIALECT: Dialect = Dialect {
    separates_last_epoch: true,
    train_sequences: |split, count| 0..(normalized(&split)[0] * count as f64).round_ties_even() as u64,
};

/// `is_core` tells Megatron from GPT-NeoX.
pub(super) fn demands_of(candidate: &Candidate, demands: &mut Demands, is_core: bool) -> Result<()> {
    let (sizes, title) = (candidate.sizes, if is_core { LOADER.title } else { super::gpt_neox::LOADER.title });
    // The unsigned types of 32 and 64 bits have codes only in fairseq.
    let fits = |shard: &Shard| {
        shard
            .layout
            .is_some_and(|it| it.format == ShardFormat::Megatron && !matches!(it.dtype, Dtype::Uint32 | Dtype::Uint64))
    };
    if let Some(index) = candidate.misfit(fits) {
        let message =
            format!("{title} reads only a .bin with an .idx of its own kind, which has a table of documents.");
        let hint = text!("Write one with {} and {}.", Command::Convert, Opt::Format.set_to("megatron"));
        demands.stop(message, hint).in_shard(index).values("Megatron's index", "another layout");
    }
    for (index, shard) in candidate.all().filter(|(_, shard)| fits(shard) && shard.tokens() <= sizes.seq_len) {
        let unmet = match shard.tokens() {
            0 => demands.stop(
                format!("it holds no tokens, and {title} cannot draw a sample from it."),
                "Leave it out of the blend.",
            ),
            tokens => {
                let message =
                    format!("it holds {}, so {title} repeats it to fill one sequence.", counted(tokens, "token"));
                demands.add(Severity::Warning, message, "Merge it into another file, or shorten the sequence.")
            }
        };
        unmet.in_shard(index).at_least(sizes.seq_len + 1, shard.tokens());
    }
    let windows: u64 = candidate.train().map(|shard| gpt::samples_in(shard.tokens(), sizes.seq_len)).sum();
    demands.epoch = Some(candidate.epoch(windows / sizes.micro_step_rows(), sizes.micro_step_tokens()));
    let hint = "Preprocess with --append-eod if the model should see it.";
    demands.tokens = TokenDemand::EndToken { hint, rewrites_pad: is_core };
    Ok(())
}

/// Whether a log shows a batch size that changes, so that the number of steps does not tell the number of samples.
fn is_ramped(setup: &Setup) -> bool {
    setup.consumed.windows(2).any(|pair| pair[0].batch != pair[1].batch)
}

/// The samples that the run was set to, if that is known.
fn wanted_samples(setup: &Setup, sizes: Sizes) -> Result<Option<u64>> {
    let steps = setup.get::<u64>(TRAIN_ITERS)?.filter(|_| !is_ramped(setup));
    Ok(setup.get(TRAIN_SAMPLES)?.or(steps.map(|steps| steps.saturating_mul(sizes.step_rows()))))
}

pub(super) fn needed_samples(setup: &Setup, sizes: Sizes) -> Result<u64> {
    wanted_samples(setup, sizes)?.ok_or_else(|| {
        if !is_ramped(setup) {
            return setup.missing(TRAIN_ITERS);
        }
        let message =
            "The batch size changes in this log, so its steps do not tell how many samples Megatron shuffled.";
        unknown_order(message, text!("Give that with {}, or give the log of one start.", TRAIN_SAMPLES.mention()))
    })
}

/// For a run of one dataset, whose index files tell its samples if nothing else does.
pub(super) fn single_samples(setup: &mut Setup, sizes: Sizes, caches: &[IndexCache]) -> Result<u64> {
    if wanted_samples(setup, sizes)?.is_none() {
        let caches = Vec::from_iter(caches);
        gpt::adopt(setup, TRAIN_SAMPLES, &caches, |cache| cache.samples.map(|samples| samples.to_string()))?;
    }
    let samples = needed_samples(setup, sizes)?;
    if setup.consumed.is_empty() {
        setup.state(TRAIN_ITERS, samples / sizes.step_rows(), Origin::Derived, None);
    }
    Ok(samples)
}

/// What Megatron writes into a blend's `description.txt`.
#[derive(Deserialize, PartialEq)]
struct BlendDescription {
    datasets: Vec<Description>,
    weights: Vec<f64>,
    size: Option<u64>,
}

struct CachedBlend {
    stem: String,
    described: BlendDescription,
    files: Vec<usize>,
}

/// How many samples a blend takes from a member, and how many the member is built with.
fn member_sizes(setup: &Setup, weight: f64, samples: u64) -> Result<(u64, u64)> {
    let (share, surplus) = (samples as f64 * weight, setup.get::<f64>(SURPLUS)?.unwrap_or(0.005));
    Ok(match setup.version {
        OLD => ((share * 1.005).ceil() as u64, (share * 1.005).ceil() as u64),
        _ => (share.ceil() as u64, (share.ceil() * (1.0 + surplus)).ceil() as u64),
    })
}

/// The blends in the run's folder of index files that are of these files, and agree with what is known of the run.
fn cached_blends(setup: &Setup, folder: &Path) -> Result<Vec<CachedBlend>> {
    let (weights, mut found) = (setup.weights(setup.files.len(), "file")?, Vec::<CachedBlend>::new());
    let sorted = |files: &[usize]| std::collections::BTreeSet::from_iter(files.iter().copied());
    for (stem, described) in cache::described::<BlendDescription>(folder, "-BlendedDataset-") {
        let named =
            described.datasets.iter().map(|it| files::named(setup.dataset, &it.dataset_path).unwrap_or_default());
        let files = named.collect::<Vec<_>>().concat();
        let has_weights = |weights: &Vec<f64>| {
            files == setup.files
                && normalized(weights).iter().zip(&described.weights).all(|(a, b)| (a - b).abs() < 1e-12)
        };
        if files.len() == described.datasets.len()
            && sorted(&files) == sorted(&setup.files)
            && gpt::agrees(setup, &described.datasets[0].cache(&stem))?
            && weights.as_ref().is_none_or(has_weights)
            && !found.iter().any(|other| other.described == described)
        {
            found.push(CachedBlend { stem, described, files });
        }
    }
    Ok(found)
}

impl CachedBlend {
    /// Whether its size is that of a run of so many samples, under any version's rounding.
    fn is_for(&self, samples: u64) -> bool {
        let BlendDescription { datasets, weights, size } = &self.described;
        let Some(size) = *size else { return false };
        if datasets[0].num_samples.is_none() {
            return size <= samples;
        }
        // Its weights have been normalised once more since, which may move each member's rounding by one.
        [1.0, 1.005]
            .iter()
            .any(|scale| (0.0..=weights.len() as f64).contains(&(size as f64 - (samples as f64 * scale).floor())))
    }

    fn open(&self, members: &[Member]) -> Result<Blending> {
        let path = |name: &str| PathBuf::from(format!("{}dataset_{name}index.npy", self.stem));
        let (chosen, samples) = (Numbers::open(&path(""))?, Numbers::open(&path("sample_"))?);
        let exists =
            |(member, sample): (u64, u64)| members.get(member as usize).is_some_and(|it| sample < it.samples());
        if chosen.len() != samples.len() || !chosen.iter().zip(samples.iter()).all(exists) {
            let cause = "the blend asks for samples that its members lack, so its order cannot be known.";
            return Err(Failure::at(FailureCode::UnknownOrder, &path(""), cause, DELETE_CACHE));
        }
        Ok(Blending::Cached { members: chosen, samples })
    }
}

fn cache_folder(setup: &Setup) -> Result<Option<PathBuf>> {
    let Some(named) = setup.get::<String>(DATA_CACHE)? else { return Ok(None) };
    let folder = walk::absolute(Path::new(&named))?;
    // A log's run may have been on another machine.
    Ok((setup.settings[DATA_CACHE.name].origin != Origin::Log || access::is_dir(&folder)).then_some(folder))
}

fn plan(setup: &mut Setup) -> Result<Plan> {
    let folder = cache_folder(setup)?;
    let finder = CacheFinder::new(setup.dataset, folder.as_deref())?;
    let caches: Vec<_> = setup.files.iter().map(|&file| finder.megatron(file)).collect();
    gpt::adopt(setup, SEQ_LEN, &Vec::from_iter(&caches[0]), |cache| Some(cache.seq_len.to_string()))?;
    let (sizes, weights) = (setup.sizes(|_| Ok(1))?, setup.weights(setup.files.len(), "file")?);
    let mut blends = folder.as_deref().map_or(Ok(vec![]), |folder| cached_blends(setup, folder))?;
    if let Some(samples) = wanted_samples(setup, sizes)? {
        blends.retain(|blend| blend.is_for(samples));
    }
    // No split means `--train-data-path`, under which a lone file is no blend, whatever its weight.
    let is_blend = setup.files.len() > 1 || (weights.is_some() && setup.settings.contains_key(DATA_SPLIT.name));
    match &blends[..] {
        [] if !is_blend => {
            let samples = single_samples(setup, sizes, &caches[0])?;
            let members = gpt::members(setup, &DIALECT, &caches, &[Some(samples)])?;
            let blending = Blending::None(members[0].samples());
            gpt::plan(setup, sizes, members, blending, None)
        }
        [] => blend_anew(setup, sizes, weights, &caches),
        [blend] => blend_from_cache(setup, sizes, blend, &finder),
        _ => {
            let message = format!("There are index files of {} blends of these files.", blends.len());
            let hint = text!(
                "Give this run's {}, {} and {}, or its log with {}.",
                Opt::TrainIters,
                Opt::Seed,
                Opt::Weights,
                Opt::Log
            );
            Err(unknown_order(message, hint))
        }
    }
}

fn blend_from_cache(setup: &mut Setup, sizes: Sizes, blend: &CachedBlend, finder: &CacheFinder) -> Result<Plan> {
    let BlendDescription { datasets, weights, .. } = &blend.described;
    setup.files.clone_from(&blend.files);
    let (first, evidence) =
        (datasets[0].cache(&blend.stem), walk::file_name(Path::new(&format!("{}description.txt", blend.stem))));
    let weights = weights.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
    for (key, value) in
        [(WEIGHTS, weights), (SEED, first.seed.to_string()), (DATA_SPLIT, first.split.unwrap_or_default())]
    {
        setup.state(key, value, Origin::Cache, Some(evidence.clone()));
    }
    let samples: Vec<_> = datasets.iter().map(|member| member.num_samples).collect();
    let caches: Vec<_> = setup.files.iter().map(|&file| finder.megatron(file)).collect();
    let members = gpt::members(setup, &DIALECT, &caches, &samples)?;
    let blending = blend.open(&members)?;
    gpt::plan(setup, sizes, members, blending, None)
}

fn blend_anew(setup: &mut Setup, sizes: Sizes, weights: Option<Vec<f64>>, caches: &[Vec<IndexCache>]) -> Result<Plan> {
    let wanted = needed_samples(setup, sizes)?;
    let weights = weights.as_deref().map(normalized);
    let targets =
        weights.iter().flatten().map(|&weight| member_sizes(setup, weight, wanted)).collect::<Result<Vec<_>>>()?;
    let samples: Vec<_> = (0..setup.files.len()).map(|member| targets.get(member).map(|&(_, built)| built)).collect();
    let members = gpt::members(setup, &DIALECT, caches, &samples)?;
    let lengths: Vec<_> = members.iter().map(Member::samples).collect();
    if lengths.contains(&0) {
        let message = "A file of the blend is too short for one sample, and Megatron stops on that.";
        return Err(bad_setting(message, text!("Leave it out, or check {}.", Opt::SeqLen)));
    }
    let (weights, size) = match weights {
        Some(weights) => (weights, targets.iter().map(|&(taken, _)| taken).sum()),
        None => {
            setup.note("With no weights, the files are taken to be blended by their sizes, for at most one epoch.");
            (lengths.iter().map(|&length| length as f64).collect(), wanted.min(lengths.iter().sum()))
        }
    };
    let blend = Blend::new(normalized(&weights), size, &lengths, setup.task)?;
    if let Some(member) = blend.exhausted {
        let file = &setup.dataset.shards[setup.files[member]].file;
        let message = format!("The blend takes more samples from {file} than it has, and Megatron stops on that.");
        return Err(bad_setting(message, text!("Check {} and {}.", Opt::Weights, SURPLUS.mention())));
    }
    gpt::plan(setup, sizes, members, Blending::Weighted(blend), None)
}
