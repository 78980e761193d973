//! GPT-NeoX at ea7aefd: `gpt2_dataset.py`, `blendable_dataset.py` and `data_utils.py`, with `pack_impl` set to `packed`.
//! It is an early Megatron, which rounds its splits and its blends otherwise, and never sets the last epoch apart.

use super::{megatron, prelude::*};
use crate::{
    blend::{Blend, normalized},
    gpt::{self, Blending, Dialect, cache::CacheFinder},
};

pub const LOADER: Loader = Loader {
    title: "GPT-NeoX",
    versions: &[Version { name: "ea7aefd", about: "packed samples at ea7aefd", first_step: 1 }],
    usual_sizes: None,
    usual_world_size: 1,
    settings: &[SEED, DATA_SPLIT, WEIGHTS, GLOBAL_BATCH, megatron::TRAIN_SAMPLES],
    listing: Listing::Files,
    demands: |candidate, demands| megatron::demands_of(candidate, demands, false),
    plan,
};

const DIALECT: Dialect = Dialect {
    separates_last_epoch: false,
    // Each share is rounded on its own, and whatever they then exceed the whole by is taken from train.
    train_sequences: |split, count| {
        let [_, val, test] =
            split.map(|share| (share / split.iter().sum::<f64>() * count as f64).round_ties_even() as u64);
        0..count.saturating_sub(val + test)
    },
};

fn plan(setup: &mut Setup) -> Result<Plan> {
    let mut finder = CacheFinder::new(setup.dataset, None)?;
    let caches: Vec<_> = setup.files.iter().map(|&file| finder.neox(file)).collect();
    gpt::adopt(setup, SEQ_LEN, &Vec::from_iter(&caches[0]), |cache| Some(cache.seq_len.to_string()))?;
    let (sizes, weights) = (setup.sizes(|_| Ok(1))?, setup.weights(setup.files.len(), "file")?);
    // Its datasets give their length as one less than their samples.
    let length = |member: &gpt::Member| member.samples().saturating_sub(1);
    if setup.files.len() == 1 && weights.is_none() {
        let samples = megatron::single_samples(setup, sizes, &caches[0])?;
        let members = gpt::members(setup, &DIALECT, &caches, &[Some(samples)])?;
        let blending = Blending::None(length(&members[0]));
        return gpt::plan(setup, sizes, members, blending, Some(samples));
    }
    if setup.get::<Vec<f64>>(DATA_SPLIT)?.is_some_and(|split| split.iter().skip(1).any(|&share| share > 0.0)) {
        let message = "GPT-NeoX splits only a single data_path. A blend trains on all of each file.";
        return Err(bad_setting(message, text!("Leave out {}.", Opt::DataSplit)));
    }
    setup.state(DATA_SPLIT, "100,0,0", Origin::Derived, None);
    let wanted = megatron::needed_samples(setup, sizes)?;
    let weights: Vec<f64> = setup.or(WEIGHTS, vec!["1"; setup.files.len()].join(","))?;
    let weights: Vec<_> = weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect();
    let samples: Vec<_> = weights.iter().map(|weight| Some((wanted as f64 * weight * 1.005).ceil() as u64)).collect();
    let members = gpt::members(setup, &DIALECT, &caches, &samples)?;
    let size = members.iter().map(length).sum::<u64>().min(wanted);
    let blend = Blend::new(normalized(&weights), size, &vec![u64::MAX; members.len()], setup.task)?;
    gpt::plan(setup, sizes, members, Blending::Weighted(blend), Some(wanted))
}
