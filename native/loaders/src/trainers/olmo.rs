//! OLMo at 59a53e3: `olmo/data/iterable_dataset.py`. It reads as OLMo-core does, but its epochs count from 0.

use super::{olmo_core, prelude::*};

pub const LOADER: Loader = Loader {
    title: "OLMo",
    versions: &[Version { name: "0.6", about: "IterableDataset at 59a53e3", first_step: 1 }],
    usual_sizes: None,
    usual_world_size: 1,
    settings: &[SEED, GLOBAL_BATCH],
    listing: Listing::Files,
    demands: olmo_core::demands,
    plan,
};

fn plan(setup: &mut Setup) -> Result<Plan> {
    let (sizes, seed) = (setup.sizes(|_| Ok(1))?, setup.or(SEED, 6198)?);
    setup.note("The run is taken to have drop_last, as the published ones do, and no fast_forward_batches.");
    olmo_core::shuffled(setup, sizes, seed, sizes.seq_len)
}
