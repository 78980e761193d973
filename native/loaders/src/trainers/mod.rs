//! Every loader. Each file names the revision of the code that it follows.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::failure::Result;

use crate::{
    Candidate, Demands,
    files::Listing,
    order::Plan,
    settings::{COMMON, Key},
    setup::Setup,
};

pub struct Loader {
    pub title: &'static str,
    /// The first is the default.
    pub versions: &'static [Version],
    /// The micro-batch and the sequence length, if the trainer has defaults for them.
    pub usual_sizes: Option<[u64; 2]>,
    pub usual_world_size: u64,
    /// Besides [`COMMON`].
    pub settings: &'static [Key],
    pub(crate) listing: Listing,
    pub demands: fn(&Candidate, &mut Demands) -> Result<()>,
    pub(crate) plan: fn(&mut Setup) -> Result<Plan>,
}

#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "LoaderVersion")]
pub struct Version {
    pub name: &'static str,
    pub about: &'static str,
    /// What its console calls the first step.
    pub first_step: u64,
}

/// What a form needs to know of a loader.
#[derive(Debug, Serialize, TS)]
pub struct LoaderInfo {
    pub trainer: Trainer,
    pub title: &'static str,
    pub versions: Vec<Version>,
    pub settings: Vec<Key>,
}

macro_rules! trainers {
    ($($variant:ident => $module:ident,)+) => {
        $(pub mod $module;)+

        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
        #[serde(rename_all = "kebab-case")]
        pub enum Trainer {
            $($variant),+
        }

        impl Trainer {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn loader(self) -> &'static Loader {
                match self {
                    $(Self::$variant => &$module::LOADER),+
                }
            }
        }
    };
}

trainers! {
    Megatron => megatron,
    GptNeox => gpt_neox,
    Llmc => llmc,
    ModdedNanogpt => modded_nanogpt,
    BuildNanogpt => build_nanogpt,
    Olmo => olmo,
    OlmoCore => olmo_core,
    Nanotron => nanotron,
    Nanogpt => nanogpt,
}

impl Trainer {
    pub fn info(self) -> LoaderInfo {
        let Loader { title, versions, settings, .. } = self.loader();
        LoaderInfo { trainer: self, title, versions: versions.to_vec(), settings: [&COMMON, *settings].concat() }
    }
}

/// The imports that every loader uses.
mod prelude {
    pub use base::{
        failure::Result,
        model::{Dtype, Severity},
        text::{Command, Opt, text},
        wording::{counted, exact},
    };
    pub use dataset::Shard;

    pub(crate) use super::{Loader, Version};
    pub(crate) use crate::{
        Candidate, Demands, Sizes, Slot, TokenDemand,
        files::Listing,
        order::{Order, Plan, Walk},
        settings::*,
        setup::{Setup, bad_setting, ensure_table_fits, unknown_order},
        windows::Windows,
    };
}
