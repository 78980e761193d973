//! The tokenizers that this machine already has, to try on data that names none.

use std::path::Path;

use manifest::Manifest;
use storage::access;

use super::{BUILT_IN, hub, is_model_file, model_in};

/// Each takes some tens of milliseconds to load.
const MAX_FROM_CACHE: usize = 12;

/// The built-in names, then the newest tokenizers of the Hugging Face cache.
pub fn known_sources() -> impl Iterator<Item = String> {
    let cached = std::iter::once_with(|| {
        let _own_files = access::own_files();
        let models = hub::cache().and_then(|cache| access::list(cache).ok()).into_iter().flatten();
        let dated = models.filter_map(|model| {
            let revision = access::read_to_string(model.join("refs/main")).ok()?;
            let file = model_in(&model.join("snapshots").join(revision.trim()))?;
            Some((access::metadata(&file).ok()?.modified().ok()?, file.into_os_string().into_string().ok()?))
        });
        let mut files: Vec<_> = dated.collect();
        files.sort();
        // A confined engine can load from the cache only by name, not by path.
        let source = |(_, file): (_, String)| if access::is_confined() { name_of(file.as_ref()) } else { file };
        files.into_iter().rev().take(MAX_FROM_CACHE).map(source).collect::<Vec<_>>()
    });
    BUILT_IN.iter().map(|&name| name.to_owned()).chain(cached.flatten())
}

/// What to call the tokenizer in a file: its model, its folder or its own name.
pub fn name_of(file: &Path) -> String {
    // The copy in an output folder takes the original's name.
    let manifest = file.parent().filter(|_| file.ends_with(manifest::TOKENIZER_FILE)).and_then(Manifest::read);
    if let Some(Ok(Manifest { tokenizer: Some(original), .. })) = manifest {
        return original.name;
    }
    let names: Vec<_> = file.iter().rev().take(4).map(|name| name.to_string_lossy()).collect();
    match &names[..] {
        [_, _, snapshots, model] if snapshots == "snapshots" && model.starts_with("models--") => {
            model.trim_start_matches("models--").replace("--", "/")
        }
        [_, folder, ..] if is_model_file(file) => folder.to_string(),
        _ => names.first().map_or("", |name| name.trim_end_matches(".json")).into(),
    }
}
