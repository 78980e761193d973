//! Resolves the tokenizer option, a name or a path, to a file on this machine.

mod download;
mod hub;
mod known;

use std::{
    env,
    path::{Path, PathBuf},
};

use base::failure::{Failure, FailureCode, Result};
use manifest::{Manifest, TOKENIZER_FILE};
use storage::{
    SourceFile, access,
    walk::{self, file_name},
};

use self::{download::Method, hub::HubName};
use crate::{
    BUILT_IN,
    files::{
        self,
        settings::{SETTINGS_FILES, Settings, TOKENIZER_CONFIG},
        tiktoken::{self, ENCODINGS, Encoding},
        vocab_merges,
    },
};

pub use known::known_sources;

/// The files in which a model folder may keep its tokenizer, in order of preference.
const MODEL_FILES: &[&str] =
    &["tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "vocab.json", "vocab.txt"];
const TIKTOKEN_FILES: &str = "https://openaipublic.blob.core.windows.net/encodings";

pub struct TokenizerLocation {
    pub file: PathBuf,
    /// The name or path that finds it again.
    pub source: String,
    pub name: String,
    pub(super) encoding: Option<&'static Encoding>,
    /// Whether the engine chose the file, among its resources or in a cache.
    by_name: bool,
    pub(super) lacks_settings: bool,
}

impl TokenizerLocation {
    /// Lifts the confinement if the engine chose the file. Hold the guard while reading the file and those beside it.
    pub(super) fn allow_access(&self) -> Option<access::OwnFiles> {
        self.by_name.then(access::own_files)
    }

    /// The file and those that are read with it, as they are now.
    pub fn identity(&self) -> Result<Vec<SourceFile>> {
        let _own_files = self.allow_access();
        let beside = SETTINGS_FILES.map(|name| self.file.with_file_name(name));
        let beside = beside.into_iter().chain(vocab_merges::merges_beside(&self.file));
        let beside = beside.filter_map(|path| Some(SourceFile::with_head(&path, 0).ok()?.0));
        Ok(beside.chain([SourceFile::with_head(&self.file, 0)?.0]).collect())
    }
}

/// Whether this is a model folder's tokenizer. The folder's settings do not apply to any other tokenizer in it.
pub(super) fn is_model_file(file: &Path) -> bool {
    match &file_name(file)[..] {
        "vocab.txt" => files::is_wordpiece_file(file),
        name => MODEL_FILES.contains(&name),
    }
}

fn env_var(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The tokenizer of a model folder.
pub fn model_in(folder: &Path) -> Option<PathBuf> {
    let is_whole = |file: &PathBuf| !file.ends_with("vocab.json") || vocab_merges::merges_beside(file).is_some();
    MODEL_FILES
        .iter()
        .map(|name| folder.join(name))
        .find(|file| access::is_file(file) && is_whole(file) && is_model_file(file))
}

/// The tokenizer that lies among some shards: a model's, nanoGPT's `meta.pkl`, or llm.c's or llama2.c's `*tokenizer.bin`.
pub fn beside_shards(folder: &Path) -> Option<PathBuf> {
    model_in(folder).or_else(|| {
        let files = access::list(folder).ok()?.into_iter();
        files.filter(|file| file.ends_with("meta.pkl") || file_name(file).ends_with("tokenizer.bin")).min()
    })
}

/// Any tokenizer in a folder of shards, in a folder inside it with "tokenizer" in its name, or in the folder above.
/// Nothing says that the shards were made with it.
pub fn files_near(folder: &Path) -> impl Iterator<Item = PathBuf> {
    /// Each file is read to see what it is, and a folder may hold a corpus of thousands.
    const MAX_READ: usize = 16;
    let mut entries = access::list(folder).unwrap_or_default();
    entries.sort();
    let is_named =
        |path: &PathBuf, words: &[&str]| words.iter().any(|word| file_name(path).to_lowercase().contains(word));
    let folders =
        entries.iter().filter(|path| is_named(path, &["tokenizer"])).map(PathBuf::as_path).chain(folder.parent());
    let models: Vec<_> = folders.filter_map(model_in).collect();
    entries.retain(|path| {
        let has_extension = path.extension().is_some_and(|it| it == "json" || it == "model" || it == "tiktoken");
        (has_extension || is_named(path, &["vocab"]))
            && !manifest::is_own_file(&file_name(path))
            && access::is_file(path)
    });
    entries.sort_by_key(|path| !is_named(path, &["tok", "vocab", "bpe", "encoder", ".model"]));
    entries.into_iter().take(MAX_READ).filter(|file| files::looks_like_tokenizer(file)).chain(models)
}

/// For the copy in an output folder, which has no settings: those of the model that it was copied from, if that is on
/// this machine.
pub(crate) fn settings_of_original(copy: &Path) -> Option<Settings> {
    let record = Manifest::read(copy.parent().filter(|_| copy.ends_with(TOKENIZER_FILE))?)?.ok()?.tokenizer?;
    if let Some(path) = record.path {
        return Some(Settings::beside(&model_in(path.as_ref())?));
    }
    let _own_files = access::own_files();
    Some(Settings::beside(&HubName::parse(&record.name)?.cached()?))
}

/// The main file, if `file` is one of several that make up a tokenizer.
fn main_file(file: &Path) -> Option<PathBuf> {
    let is_settings = SETTINGS_FILES.contains(&file_name(file).as_str());
    if is_settings { model_in(file.parent()?) } else { vocab_merges::vocab_beside(file) }
}

/// Whether a file of unknown purpose is a tokenizer or a part of one.
pub fn is_tokenizer_file(file: &Path) -> bool {
    main_file(file).is_some() || files::looks_like_tokenizer(file)
}

/// Whether `AutoTokenizer.from_pretrained` could take this name. It takes no file and no tiktoken encoding.
pub fn is_pretrained_name(name: &str) -> bool {
    !hub::is_named_like_a_file(name) && !access::is_file(name) && Encoding::named(name).is_none()
}

/// Finds a built-in name, a file, a folder, a tiktoken encoding or a Hub name, in that order. It may download.
pub fn locate(source: &str, resources: &Path) -> Result<TokenizerLocation> {
    let by_name = |file, encoding| {
        let (source, name) = (source.into(), source.into());
        Ok(TokenizerLocation { file, source, name, encoding, by_name: true, lacks_settings: false })
    };
    if BUILT_IN.contains(&source) {
        return by_name(resources.join("tokenizers").join(source).join("tokenizer.json"), None);
    }
    let path = walk::absolute(source.as_ref())?;
    let file = if access::is_dir(&path) {
        Some(path.join(TOKENIZER_FILE)).filter(|copy| access::is_file(copy)).or_else(|| beside_shards(&path))
    } else {
        access::is_file(&path).then(|| main_file(&path).unwrap_or(path.clone()))
    };
    if let Some(file) = file {
        let (source, name) = (file.display().to_string(), known::name_of(&file));
        return Ok(TokenizerLocation { source, name, file, encoding: None, by_name: false, lacks_settings: false });
    }
    if let Some(encoding) = Encoding::named(source) {
        return by_name(cached_ranks(encoding)?, Some(encoding));
    }
    if let Some(name) = HubName::parse(source).filter(|_| !access::exists(&path)) {
        let _own_files = access::own_files();
        let file = name.locate()?;
        let lacks_settings = hub::is_unknown(&file.with_file_name(TOKENIZER_CONFIG));
        return by_name(file, None).map(|found| TokenizerLocation { lacks_settings, ..found });
    }
    access::ensure_served(&path).map_err(|error| Failure::reading(&path, &error))?;
    if access::is_dir(&path) {
        let cause = format!(
            "this folder has no tokenizer. Looked for: {TOKENIZER_FILE}, {}, meta.pkl and *tokenizer.bin.",
            MODEL_FILES.join(", ")
        );
        let hint = "A vocab.json needs its merges.txt. If the tokenizer has another name, give the file itself.";
        return Err(Failure::at(FailureCode::NotFound, &path, cause, hint));
    }
    let names: Vec<_> = BUILT_IN.iter().copied().chain(ENCODINGS.iter().map(|encoding| encoding.name)).collect();
    let hint =
        format!("Give a tokenizer's file or folder, a Hub name such as owner/model, or one of: {}.", names.join(", "));
    Err(Failure::at(FailureCode::NotFound, &path, "there is no such tokenizer.", hint))
}

/// An encoding's file in the cache that Python's `tiktoken` keeps.
fn cached_ranks(encoding: &Encoding) -> Result<PathBuf> {
    let _own_files = access::own_files();
    let folder = env_var("TIKTOKEN_CACHE_DIR").or_else(|| env_var("DATA_GYM_CACHE_DIR"));
    let file =
        folder.map_or_else(|| env::temp_dir().join("data-gym-cache"), PathBuf::from).join(encoding.ranks.cache_name);
    if !access::is_file(&file) {
        let address = format!("{TIKTOKEN_FILES}/{}.tiktoken", encoding.ranks.name);
        let response = download::request(Method::Get, encoding.name, &address, None)?;
        if tiktoken::sha256(&response.body) != encoding.ranks.sha256 {
            let message = format!("{address} did not give the published file (status {}).", response.status);
            return Err(Failure::new(FailureCode::Unreadable, message, "Check the network, or give a .tiktoken file."));
        }
        download::store(&file, &response.body)?;
    }
    Ok(file)
}
