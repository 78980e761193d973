//! The formats that shards are written in, by tokenizing and by converting alike. A format is a file here and a line
//! in [`OutputFormat::convention`].

mod datatrove;
mod llmc;
mod megatron;
mod npy;
mod raw;
mod safetensors;
mod shard;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use shard::{SavedShard, ShardWriter, Style, recode};

use super::manifest::Manifest;
use crate::{
    dataset::Split,
    failure::Result,
    formats::{Dtype, ShardFormat},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    #[default]
    Llmc,
    Raw,
    Npy,
    Megatron,
    Datatrove,
    Safetensors,
}

/// How a format's makers write it.
pub struct Convention {
    pub format: ShardFormat,
    pub title: &'static str,
    /// Whether a separator ends its document, as opposed to starting it.
    pub separator_trails: bool,
    /// The largest vocabulary that gets 16 bits.
    narrow_ids: u64,
    /// What a larger one gets.
    wide: Dtype,
    /// Whether its readers take any integer type, and not only those two.
    any_dtype: bool,
    pub most_tokens: u64,
    longest_document: u64,
    /// A shard's name is this, with the number in at least `digits` digits, and then `ending`.
    stem: &'static str,
    digits: usize,
    pub ending: &'static str,
    /// Whether the only shard of a split is named for the split alone.
    names_sole_shard: bool,
    /// Of the same length for any count, so that it can be written last.
    header: fn(Dtype, tokens: u64) -> Vec<u8>,
    /// A format that has these records where its documents end.
    sidecars: &'static [Sidecar],
    /// What its loader would get wrong about a finished folder.
    pub advice: fn(&Manifest) -> Option<String>,
}

/// What the others differ from.
const PLAIN: Convention = Convention {
    format: ShardFormat::Raw,
    title: "raw",
    separator_trails: false,
    narrow_ids: 1 << 16,
    wide: Dtype::Uint32,
    any_dtype: true,
    most_tokens: u64::MAX,
    longest_document: u64::MAX,
    stem: "{name}_{split}_{number}",
    digits: 6,
    ending: ".bin",
    names_sole_shard: false,
    header: |_, _| vec![],
    sidecars: &[],
    advice: |_| None,
};

type Put<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// A file that goes with each shard.
struct Sidecar {
    /// In place of the shard's own.
    extension: &'static str,
    /// `ends` has the end of each document, in tokens.
    write: fn(&Style, ends: &[u64], Put) -> Result<()>,
}

impl OutputFormat {
    pub const ALL: [Self; 6] = [Self::Llmc, Self::Raw, Self::Npy, Self::Megatron, Self::Datatrove, Self::Safetensors];

    pub fn convention(self) -> &'static Convention {
        match self {
            Self::Llmc => &llmc::CONVENTION,
            Self::Raw => &raw::CONVENTION,
            Self::Npy => &npy::CONVENTION,
            Self::Megatron => &megatron::CONVENTION,
            Self::Datatrove => &datatrove::CONVENTION,
            Self::Safetensors => &safetensors::CONVENTION,
        }
    }

    pub fn of(format: ShardFormat) -> Option<Self> {
        Self::ALL.into_iter().find(|output| output.convention().format == format)
    }

    /// As `--format` takes it.
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn has_index(self) -> bool {
        !self.convention().sidecars.is_empty()
    }

    pub fn dtype_for(self, vocabulary_size: u64) -> Dtype {
        let convention = self.convention();
        if vocabulary_size <= convention.narrow_ids { Dtype::Uint16 } else { convention.wide }
    }

    /// The only types that it can hold, or `None` when any integer will do.
    pub fn dtypes(self) -> Option<[Dtype; 2]> {
        Some(self.convention()).filter(|it| !it.any_dtype).map(|it| [Dtype::Uint16, it.wide])
    }

    /// All the files of a shard: its tokens, then its sidecars in the manifest's order.
    pub fn files(self, name: &str, split: Split, number: usize) -> Vec<String> {
        self.files_with(self.shard_name(name, split, number))
    }

    /// The same for a shard whose tokens are in `file`.
    pub fn files_with(self, file: String) -> Vec<String> {
        let stem = file.rsplit_once('.').map_or(&file[..], |(stem, _)| stem).to_owned();
        let sidecars = self.convention().sidecars.iter().map(|sidecar| format!("{stem}.{}", sidecar.extension));
        std::iter::once(file).chain(sidecars).collect()
    }

    pub fn shard_name(self, name: &str, split: Split, number: usize) -> String {
        let [before, after] = self.around_number(name, split);
        format!("{before}{number:0digits$}{after}", digits = self.convention().digits)
    }

    /// What a split's only shard is called instead, in a format that has such a name.
    pub fn sole_name(self, split: Split) -> Option<String> {
        Some(self.convention()).filter(|it| it.names_sole_shard).map(|it| format!("{}{}", split.word(), it.ending))
    }

    /// Whether a job of this name may write the file.
    pub fn is_file_of(self, name: &str, file: &str) -> bool {
        [Split::Val, Split::Train].into_iter().any(|split| {
            let [before, _] = self.around_number(name, split);
            let digits = file.strip_prefix(&before).and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
            let numbered = digits.and_then(|digits| digits.parse().ok()).map(|number| self.files(name, split, number));
            numbered.into_iter().flatten().chain(self.sole_name(split)).any(|ours| ours == file)
        })
    }

    fn around_number(self, name: &str, split: Split) -> [String; 2] {
        let Convention { stem, ending, .. } = self.convention();
        let (before, after) = stem.split_once("{number}").unwrap_or((stem, ""));
        [before, &format!("{after}{ending}")].map(|part| part.replace("{split}", split.word()).replace("{name}", name))
    }
}
