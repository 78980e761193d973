//! How each trainer's own tools write its format. To add a format, add a file here that defines `CONVENTION`, and a
//! line below.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{
    failure::Result,
    model::{Dtype, Split},
};
use formats::ShardFormat;
use manifest::{Manifest, WrittenShard};

use crate::pipeline::ShardStyle;

macro_rules! output_formats {
    ($($(#[$attribute:meta])? $variant:ident => $module:ident,)+) => {
        $(mod $module;)+

        /// Its name in JSON is stored in journals, so it never changes.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
        #[serde(rename_all = "lowercase")]
        pub enum OutputFormat {
            $($(#[$attribute])? $variant),+
        }

        impl OutputFormat {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn convention(self) -> &'static Convention {
                match self {
                    $(Self::$variant => &$module::CONVENTION),+
                }
            }
        }
    };
}

output_formats! {
    #[default]
    Llmc => llmc,
    Raw => raw,
    Npy => npy,
    Megatron => megatron,
    Datatrove => datatrove,
    Safetensors => safetensors,
}

/// How a format's own tools write it.
pub struct Convention {
    pub format: ShardFormat,
    /// Its name in messages.
    pub title: &'static str,
    /// Its name in menus. `purpose` says which trainers it is for.
    pub label: &'static str,
    pub purpose: &'static str,
    /// Whether a separator ends its document, as opposed to starting it.
    pub separator_trails: bool,
    /// The trainer that looks for a certain token on that side: EOS after a document, or BOS before it.
    pub(crate) needs_separator: Option<&'static str>,
    /// The largest vocabulary that gets 16 bits.
    max_narrow_vocabulary: u64,
    /// The element type for larger vocabularies.
    wide: Dtype,
    /// Whether its readers take any integer type, and not only those two.
    any_dtype: bool,
    pub max_shard_tokens: u64,
    pub(crate) max_document_tokens: u64,
    /// A shard's name is this, with the number in at least `digits` digits, and then `ending`.
    stem: &'static str,
    digits: usize,
    pub ending: &'static str,
    /// Whether the only shard of a split is named for the split alone.
    names_sole_shard: bool,
    /// Builds the header. Its length must not depend on the token count, so that it can be filled in last.
    pub(crate) header: fn(Dtype, tokens: u64) -> Vec<u8>,
    /// A format with sidecars has an index of its documents.
    pub(crate) sidecars: &'static [SidecarWriter],
    /// Warns if the format's loader would misread the finished folder.
    pub advice: fn(&Manifest) -> Option<String>,
}

/// The defaults, which each convention overrides.
const DEFAULTS: Convention = Convention {
    format: ShardFormat::Raw,
    title: "raw",
    label: "Headerless .bin",
    purpose: "For nanoGPT.",
    separator_trails: false,
    needs_separator: None,
    max_narrow_vocabulary: 1 << 16,
    wide: Dtype::Uint32,
    any_dtype: true,
    max_shard_tokens: u64::MAX,
    max_document_tokens: u64::MAX,
    stem: "{name}_{split}_{number}",
    digits: 6,
    ending: ".bin",
    names_sole_shard: false,
    header: |_, _| vec![],
    sidecars: &[],
    advice: |_| None,
};

pub(crate) type Put<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// A file that goes with each shard.
pub(crate) struct SidecarWriter {
    /// Replaces the shard's extension.
    pub(crate) extension: &'static str,
    /// `ends` has the end of each document, in tokens.
    pub(crate) write: fn(&ShardStyle, ends: &[u64], Put) -> Result<()>,
}

impl OutputFormat {
    pub fn of(format: ShardFormat) -> Option<Self> {
        Self::ALL.iter().copied().find(|output| output.convention().format == format)
    }

    /// Its name in JSON.
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn has_index(self) -> bool {
        !self.convention().sidecars.is_empty()
    }

    pub fn dtype_for(self, vocabulary_size: u64) -> Dtype {
        let convention = self.convention();
        if vocabulary_size <= convention.max_narrow_vocabulary { Dtype::Uint16 } else { convention.wide }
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

    /// Returns the old and the new name of each of the shard's files.
    pub(crate) fn rename(self, shard: &mut WrittenShard, name: String) -> Vec<(String, String)> {
        let files = std::iter::once(&mut shard.file).chain(shard.sidecars.iter_mut().map(|sidecar| &mut sidecar.file));
        files.zip(self.files_with(name)).map(|(file, name)| (std::mem::replace(file, name.clone()), name)).collect()
    }

    pub fn shard_name(self, name: &str, split: Split, number: usize) -> String {
        let [before, after] = self.around_number(name, split);
        format!("{before}{number:0digits$}{after}", digits = self.convention().digits)
    }

    /// [`Self::sole_name`] if the shard `is_only` and the format has one, and otherwise [`Self::shard_name`].
    pub fn final_name(self, name: &str, split: Split, number: usize, is_only: bool) -> String {
        self.sole_name(split).filter(|_| is_only).unwrap_or_else(|| self.shard_name(name, split, number))
    }

    /// The name of a split's only shard, in formats that name it specially.
    pub fn sole_name(self, split: Split) -> Option<String> {
        Some(self.convention()).filter(|it| it.names_sole_shard).map(|it| format!("{}{}", split.word(), it.ending))
    }

    /// Whether a job of this name may write the file.
    pub fn is_file_of(self, name: &str, file: &str) -> bool {
        [Split::Val, Split::Train].into_iter().any(|split| {
            let numbered = self.number_in(name, split, file).map(|number| self.files(name, split, number));
            numbered.into_iter().flatten().chain(self.sole_name(split)).any(|ours| ours == file)
        })
    }

    /// The number that stands in a file's name where a shard's does.
    pub(crate) fn number_in(self, name: &str, split: Split, file: &str) -> Option<usize> {
        let [before, _] = self.around_number(name, split);
        file.strip_prefix(&before)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }

    fn around_number(self, name: &str, split: Split) -> [String; 2] {
        let Convention { stem, ending, .. } = self.convention();
        let (before, after) = stem.split_once("{number}").unwrap_or((stem, ""));
        [before, &format!("{after}{ending}")].map(|part| part.replace("{split}", split.word()).replace("{name}", name))
    }
}
