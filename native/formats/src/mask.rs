//! Masks: a value for each token that says whether it is padding, or counts in the loss. A mask is another column of a
//! container, or a file beside the shard.

use std::path::{Path, PathBuf};

use base::{
    failure::Result,
    model::{Code, Dtype},
    wording::{counted, exact},
};
use storage::{FileReader, SourceFile, access, walk::file_name};

use crate::{Contents, Damage, HEAD_BYTES, Layout, Parsed, ReadAs, ShardFormat, sidecar};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MaskKind {
    /// 0 for padding.
    Attention,
    /// 0 for a token that is left out of the loss.
    Loss,
    /// The token's id, or a negative value if it is left out of the loss.
    Labels,
}

pub(crate) const COLUMNS: [(&str, MaskKind); 5] = [
    ("attention_mask", MaskKind::Attention),
    ("labels", MaskKind::Labels),
    ("loss_mask", MaskKind::Loss),
    ("completion_mask", MaskKind::Loss),
    ("assistant_masks", MaskKind::Loss),
];

/// A part of a shard's name, and what replaces it in its mask's name: OLMo-core's, OLMo's, and GPT-NeoX's two.
const FILES: [(&str, &str, MaskKind); 4] = [
    ("token_ids_", "labels_mask_", MaskKind::Loss),
    ("input_ids.npy", "label_mask.npy", MaskKind::Loss),
    ("_document.bin", "_label_document.bin", MaskKind::Labels),
    ("_text_document.bin", "_label_document.bin", MaskKind::Labels),
];

/// It has as many elements as its shard has tokens.
#[derive(Debug, Clone)]
pub struct Mask {
    /// Its column or its file.
    pub name: String,
    pub kind: MaskKind,
    pub source: SourceFile,
    pub layout: Layout,
    pub contents: Contents,
}

impl Mask {
    /// A file with one byte for each token, after a header of `offset` bytes.
    pub(crate) fn of_bytes(source: &SourceFile, offset: u64) -> Self {
        let elements = source.bytes.saturating_sub(offset);
        let layout = Layout { elements, ..Layout::new(ShardFormat::Raw, Dtype::Uint8, offset) };
        Self {
            name: source.name(),
            kind: MaskKind::Loss,
            source: source.clone(),
            layout,
            contents: Contents::default(),
        }
    }
}

fn renamed(path: &Path, old: &str, new: &str) -> Option<PathBuf> {
    let name = file_name(path);
    name.contains(old).then(|| path.with_file_name(name.replacen(old, new, 1))).filter(|other| access::is_file(other))
}

/// The name under which a trainer looks for the mask of a shard of this name, and what that mask holds.
pub fn mask_name(shard: &str) -> Option<(String, MaskKind)> {
    FILES
        .iter()
        .rfind(|(part, ..)| shard.contains(part))
        .map(|&(part, mask, kind)| (shard.replacen(part, mask, 1), kind))
}

/// If `path` is a mask, the shard that it belongs to.
pub fn shard_of_mask(path: &Path) -> Option<PathBuf> {
    FILES.iter().find_map(|(shard, mask, _)| renamed(path, mask, shard))
}

/// Adds the mask file beside the shard at `data`, or the damage if it does not fit the shard.
pub fn add_mask_file(data: &Path, parsed: &mut Parsed, open: impl FnOnce(&Path) -> Result<FileReader>) -> Result<()> {
    let beside = FILES.iter().find_map(|&(shard, mask, kind)| Some((renamed(data, shard, mask)?, kind)));
    let (Some(Layout { elements: tokens, .. }), Some((path, kind))) = (parsed.layout, beside) else { return Ok(()) };
    let file = open(&path)?;
    let head = file.read_up_to(0..HEAD_BYTES as u64)?;
    let mask = if kind == MaskKind::Loss {
        // These are written with `numpy.memmap`, which adds no header, and sometimes with `numpy.save`.
        let header = head.strip_prefix(b"\x93NUMPY\x01\0").and_then(<[u8]>::first_chunk);
        Some(Mask::of_bytes(&file.source, header.map_or(0, |&length| 10 + u64::from(u16::from_le_bytes(length)))))
    } else {
        sidecar::open(&file, &head, &ReadAs::default())?.and_then(|Parsed { layout, contents, .. }| {
            Some(Mask { name: file.source.name(), kind, source: file.source.clone(), layout: layout?, contents })
        })
    };
    let name = file.source.name();
    let cause = match mask {
        Some(mask) if mask.layout.elements == tokens => {
            parsed.contents.masks.push(mask);
            return Ok(());
        }
        Some(Mask { layout, .. }) => {
            format!("its mask, {name}, has {} for {} tokens.", counted(layout.elements, "value"), exact(tokens))
        }
        None => format!("its labels, {name}, have no index that can be read."),
    };
    parsed.damage.get_or_insert(Damage::new(Code::INDEX_MISMATCH, cause, sidecar::FETCH_BOTH));
    Ok(())
}
