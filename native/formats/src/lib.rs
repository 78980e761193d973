//! Shard and tensor formats: from one file to its layout, its elements and its damage. It must not know about datasets.
//!
//! To add a format, write a module that defines `FORMAT`, and add a line to `formats!` below.

pub mod container;
pub mod foreign;
mod format;
mod integers;
mod layout;
mod mask;
mod open;
mod rows;
mod sidecar;
pub mod tensor;
pub mod width;

pub use format::Format;
pub use layout::{Contents, Damage, Evidence, Layout, Parsed};
pub use mask::{Mask, MaskKind, add_mask_file, mask_name, shard_of_mask};
pub use open::{HEAD_BYTES, ReadAs, has_long_magic, has_shard_magic, is_recognized, may_be_bare_ids, open, parse};
pub use rows::{Audit, DocumentEnds, DocumentIndex, OpenData, Rows, blocks, packed_length};
pub use sidecar::{Companion, companion, without_index};

macro_rules! formats {
    ($($variant:ident => $module:ident,)+) => {
        $(pub mod $module;)+

        /// Its name in JSON is stored in manifests, so it never changes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        #[serde(rename_all = "kebab-case")]
        pub enum ShardFormat {
            $($variant),+
        }

        impl ShardFormat {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn describe(self) -> &'static Format {
                match self {
                    $(Self::$variant => &$module::FORMAT),+
                }
            }
        }
    };
}

// Formats of one kind are tried in this order, so the most reliable signature comes first.
formats! {
    Llmc => llmc,
    Automodel => automodel,
    Litgpt => litgpt,
    Stream => archive,
    Npy => npy,
    Safetensors => safetensors,
    JsonHeader => json_header,
    Raw => raw,
    Megatron => megatron,
    Fairseq => fairseq,
    Datatrove => datatrove,
    Olmo => olmo,
    Parquet => parquet,
    Arrow => arrow,
    Mds => mds,
    Litdata => litdata,
    Jsonl => jsonl,
}
