//! The tokenizers that this machine already has, to try on data that names none.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use super::BUILT_IN;

/// Each takes some tens of milliseconds to load.
const MOST_FROM_CACHE: usize = 12;

/// Where `huggingface_hub` keeps its downloads.
fn hub_cache() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let home = || variable("HF_HOME").or_else(|| Some(user_cache()?.join("huggingface")));
    variable("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")))
}

/// The built-in names, then the newest `tokenizer.json` files of the Hugging Face cache.
pub fn known_sources() -> impl Iterator<Item = String> {
    let cached = std::iter::once_with(|| {
        let models = hub_cache().and_then(|cache| fs::read_dir(cache).ok()).into_iter().flatten().flatten();
        let dated = models.filter_map(|model| {
            let revision = fs::read_to_string(model.path().join("refs/main")).ok()?;
            let file = model.path().join("snapshots").join(revision.trim()).join("tokenizer.json");
            Some((fs::metadata(&file).ok()?.modified().ok()?, file.into_os_string().into_string().ok()?))
        });
        let mut files: Vec<_> = dated.collect();
        files.sort();
        files.into_iter().rev().take(MOST_FROM_CACHE).map(|(_, file)| file)
    });
    BUILT_IN.iter().map(|&name| name.to_owned()).chain(cached.flatten())
}

/// What to call the tokenizer in a file: its model, its folder or its own name.
pub fn name_of(file: &Path) -> String {
    let names: Vec<_> = file.iter().rev().take(4).map(|name| name.to_string_lossy()).collect();
    match &names[..] {
        [_, _, snapshots, model] if snapshots == "snapshots" && model.starts_with("models--") => {
            model.trim_start_matches("models--").replace("--", "/")
        }
        [name, folder, ..] if name == "tokenizer.json" => folder.to_string(),
        _ => names.first().map_or("", |name| name.trim_end_matches(".json")).into(),
    }
}
