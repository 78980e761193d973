//! Formats whose tokens lie bare in one file, which only the sidecars beside it describe.

use std::path::{Path, PathBuf};

use super::{
    Contents, Damage, Layout, Parsed, ReadAs, ShardFormat, datatrove, foreign, megatron, olmo,
    sidecar::{is_there, with_ending},
};
use crate::{
    checks::Code,
    failure::Result,
    memory::{Peek, SourceFile},
    walk::file_name,
    wording::counted,
};

pub(super) struct Paired {
    pub ids: &'static [ShardFormat],
    pub data_ending: &'static str,
    /// The index first.
    pub sidecar_endings: &'static [&'static str],
    /// Whether a file with the index's ending that starts this way is surely one, so that its data is missing.
    pub is_index: fn(head: &[u8]) -> bool,
    /// `None` when the file has no sidecar of this format.
    pub open: fn(data: &Peek, &ReadAs) -> Result<Option<Parsed>>,
}

const PAIRED: [Paired; 3] = [megatron::FORMAT, datatrove::FORMAT, olmo::FORMAT];

pub(super) const FETCH_BOTH: &str = "A copy stopped early, or the files come from different runs. Fetch them again.";
pub(super) const READ_BARE: &str = "Fetch or write the index again. To read the tokens without it, give --dtype and \
                                    --input-format raw.";

pub enum Companion {
    /// It describes this file.
    Of(PathBuf),
    /// It is the index of this file, which is not there.
    Orphan(PathBuf),
}

/// What a file is to a shard, if it is a sidecar.
pub fn companion(path: &Path) -> Option<Companion> {
    let exists = |data: &PathBuf| is_there(data);
    // NeMo Automodel's list of separators. The data is surer, so it is not read.
    if let Some(data) = with_ending(path, ".bos.idx", ".bin").filter(exists) {
        return Some(Companion::Of(data));
    }
    PAIRED.iter().find_map(|format| {
        let data_of = |ending: &&str| with_ending(path, ending, format.data_ending);
        if let Some(data) = format.sidecar_endings.iter().find_map(data_of).filter(exists) {
            return Some(Companion::Of(data));
        }
        let data = data_of(&format.sidecar_endings[0])?;
        (format.is_index)(&SourceFile::with_head(path, 16).ok()?.1).then_some(Companion::Orphan(data))
    })
}

fn paired_as(id: ShardFormat) -> Option<&'static Paired> {
    PAIRED.iter().find(|format| format.ids.contains(&id))
}

/// For a file that should be in a format with sidecars, and has none. `None` for any other format.
pub fn without_index(id: ShardFormat, path: &Path) -> Option<Parsed> {
    let index = with_ending(path, &format!(".{}", path.extension()?.display()), paired_as(id)?.sidecar_endings[0])?;
    let cause = format!("its index, {}, is not beside it.", file_name(&index));
    Some(Parsed::unreadable(Code::IndexMismatch, cause, READ_BARE).values("an index", "no file"))
}

pub(super) fn open(file: &Peek, head: &[u8], read_as: &ReadAs) -> Result<Option<Parsed>> {
    let is_told_bare = read_as.offset.is_some() || read_as.shape.is_some();
    let is_meant = |format: &&Paired| match read_as.format {
        Some(id) => format.ids.contains(&id),
        None => !is_told_bare && !super::has_long_magic(head),
    };
    for format in PAIRED.iter().filter(is_meant) {
        if let Some(parsed) = (format.open)(file, read_as)? {
            // Tokens may start like an archive by chance, but then they agree with their index.
            let is_foreign = parsed.damage.is_some() && foreign::recognize(head).is_some();
            return Ok((!is_foreign).then_some(parsed));
        }
    }
    Ok(read_as.format.and_then(|id| without_index(id, &file.source.path)))
}

/// Measures the data against the number of tokens that the sidecar `name` gives it.
pub(super) fn measured(layout: Layout, contents: Contents, name: &str, promised: u64, data_bytes: u64) -> Parsed {
    let width = layout.dtype.width() as u64;
    let (held, expected) = (data_bytes / width, promised.saturating_mul(width));
    let damage = (expected != data_bytes).then(|| {
        let rest = if data_bytes.is_multiple_of(width) { "" } else { " and a part of one" };
        let [promised, held] = [promised, held].map(|tokens| counted(tokens, "token"));
        Damage::new(
            Code::IndexMismatch,
            format!("{name} promises {promised}, the file holds {held}{rest}."),
            FETCH_BOTH,
        )
    });
    let damage = damage.map(|damage| damage.at(held.min(promised)));
    Parsed {
        layout: Some(Layout { elements: held, ..layout }),
        contents: Contents { shape: vec![held], ..contents },
        damage,
    }
    .values(counted(expected, "byte"), counted(data_bytes, "byte"))
}
