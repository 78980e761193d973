//! Formats whose data file is bare tokens, described only by the sidecar files beside it.

use std::path::{Path, PathBuf};

use base::{
    failure::Result,
    model::Code,
    text::{Opt, Text, text},
    wording::counted,
};
use storage::{FileReader, SourceFile, access, walk::file_name};

use crate::{Contents, Damage, Layout, Parsed, ReadAs, ShardFormat, foreign, format::Reader};

pub(crate) const FETCH_BOTH: &str = "A copy stopped early, or the files come from different runs. Fetch them again.";

pub(crate) fn index_hint() -> Text {
    text!(
        "Fetch or write the index again. To read the tokens without it, use {} and {}.",
        Opt::Dtype,
        Opt::InputFormat.set_to("raw")
    )
}

pub enum Companion {
    /// It is a sidecar of this data file.
    Of(PathBuf),
    /// It is the index of this data file, which is missing.
    Orphan(PathBuf),
}

/// Replaces the ending `old` of `path` with `new`. `None` if it does not end in `old`.
fn with_ending(path: &Path, old: &str, new: &str) -> Option<PathBuf> {
    let name = path.file_name()?.as_encoded_bytes();
    if name.len() <= old.len() || !name.ends_with(old.as_bytes()) {
        return None;
    }
    let mut stem = old.matches('.').fold(path.to_owned(), |path, _| path.with_extension("")).into_os_string();
    stem.push(new);
    Some(stem.into())
}

/// A broken link counts as present, so that opening it reports the error. A pipe does not, since opening it would
/// block.
fn is_present(path: &Path) -> bool {
    access::metadata(path).map_or_else(|_| access::symlink_metadata(path).is_ok(), |it| it.is_file())
}

/// Opens the file beside `data` that has another ending, if there is one.
pub(crate) fn beside(data: &FileReader, old: &str, new: &str) -> Result<Option<FileReader>> {
    with_ending(&data.source.path, old, new)
        .filter(|path| is_present(path))
        .map(|path| data.open_another(&path))
        .transpose()
}

/// If `path` is a sidecar, the data file that it belongs to.
pub fn companion(path: &Path) -> Option<Companion> {
    let exists = |data: &PathBuf| is_present(data);
    // NeMo Automodel's list of separator offsets. It is never read, because the data itself is more reliable.
    if let Some(data) = with_ending(path, ".bos.idx", ".bin").filter(exists) {
        return Some(Companion::Of(data));
    }
    ShardFormat::with_sidecars().find_map(|(_, format)| {
        let data_of = |ending: &&str| with_ending(path, ending, format.data_ending);
        if let Some(data) = format.sidecar_endings.iter().find_map(data_of).filter(exists) {
            return Some(Companion::Of(data));
        }
        let data = data_of(&format.sidecar_endings[0])?;
        (format.is_index)(&SourceFile::with_head(path, 16).ok()?.1).then_some(Companion::Orphan(data))
    })
}

/// The damage to report when a file should have an index and has none. `None` if the format has no sidecars.
pub fn without_index(id: ShardFormat, path: &Path) -> Option<Parsed> {
    let Reader::Sidecars(format) = &id.describe().reader else { return None };
    let ending = path.extension().map_or(String::new(), |extension| format!(".{}", extension.display()));
    let index = with_ending(path, &ending, format.sidecar_endings[0])?;
    let cause = format!("its index, {}, is not beside it.", file_name(&index));
    Some(Parsed::unreadable(Code::INDEX_MISMATCH, cause, index_hint()).values("an index", "no file"))
}

pub(crate) fn open(file: &FileReader, head: &[u8], read_as: &ReadAs) -> Result<Option<Parsed>> {
    let has_raw_options = read_as.offset.is_some() || read_as.shape.is_some();
    let is_candidate = |&(id, _): &(ShardFormat, _)| match read_as.format {
        Some(requested) => requested == id,
        None => !has_raw_options && !crate::has_long_magic(head),
    };
    for (_, format) in ShardFormat::with_sidecars().filter(is_candidate) {
        if let Some(parsed) = (format.open)(file, read_as)? {
            // Tokens may start with another file type's signature by chance, but then they still agree with their
            // index.
            let is_foreign = parsed.damage.is_some() && foreign::recognize(head).is_some();
            return Ok((!is_foreign).then_some(parsed));
        }
    }
    Ok(read_as.format.and_then(|id| without_index(id, &file.source.path)))
}

/// Compares the data's size with the token count that the sidecar `name` declares.
pub(crate) fn measured(layout: Layout, contents: Contents, name: &str, promised: u64, data_bytes: u64) -> Parsed {
    let width = layout.dtype.width() as u64;
    let (held, expected) = (data_bytes / width, promised.saturating_mul(width));
    let damage = (expected != data_bytes).then(|| {
        let rest = if data_bytes.is_multiple_of(width) { "" } else { " and a part of one" };
        let [promised, held] = [promised, held].map(|tokens| counted(tokens, "token"));
        Damage::new(
            Code::INDEX_MISMATCH,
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
