//! Models on the Hugging Face Hub, through the cache and the variables that `huggingface_hub` uses.

use std::{
    env,
    path::{Path, PathBuf},
};

use base::failure::{Failure, FailureCode, Result};
use storage::access;

use super::{
    MODEL_FILES,
    download::{self, Method},
    env_var, model_in,
};
use crate::files::settings::SETTINGS_FILES;

/// A name with one of these endings is a file, not a Hub model.
const FILE_ENDINGS: &[&str] = &[".json", ".txt", ".model", ".tiktoken", ".bin", ".pkl", ".bpe", ".vocab"];
const COMMIT: &str = "x-repo-commit";

pub fn is_named_like_a_file(name: &str) -> bool {
    FILE_ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

fn home() -> Option<PathBuf> {
    let user_cache = || env_var("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    env_var("HF_HOME").map(PathBuf::from).or_else(|| Some(user_cache()?.join("huggingface")))
}

pub fn cache() -> Option<PathBuf> {
    let named = env_var("HF_HUB_CACHE").or_else(|| env_var("HUGGINGFACE_HUB_CACHE"));
    named.map(PathBuf::from).or_else(|| Some(home()?.join("hub")))
}

fn token() -> Option<String> {
    let saved =
        || access::read_to_string(env_var("HF_TOKEN_PATH").map(PathBuf::from).or(Some(home()?.join("token")))?).ok();
    let token = env_var("HF_TOKEN").or_else(saved).filter(|_| !download::is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))?;
    token.split_whitespace().next().map(String::from)
}

/// Whether `word` is safe in a URL and as a folder name.
fn is_safe_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// `owner/model`, or a legacy name with no owner, optionally followed by `@revision`.
pub struct HubName<'a> {
    model: &'a str,
    revision: &'a str,
}

impl<'a> HubName<'a> {
    pub fn parse(source: &'a str) -> Option<Self> {
        let (model, revision) = source.split_once('@').unwrap_or((source, "main"));
        let is_name = model.splitn(2, '/').chain([revision]).all(is_safe_name);
        (is_name && !is_named_like_a_file(model)).then_some(Self { model, revision })
    }

    /// The tokenizer's file in the cache, downloaded if missing. A cached file is never refreshed, so ids do not
    /// change.
    pub fn locate(&self) -> Result<PathBuf> {
        let no_home =
            || Failure::new(FailureCode::NotFound, "There is no home folder for the Hub's cache.", "Set HF_HOME.");
        let (folder, revision) = self.place_in_cache().ok_or_else(no_home)?;
        self.cached().map_or_else(|| self.download(&folder, &revision), Ok)
    }

    pub fn cached(&self) -> Option<PathBuf> {
        let (folder, revision) = self.place_in_cache()?;
        model_in(&folder.join("snapshots").join(revision))
    }

    /// The model's folder, and the commit of its revision if the cache knows it.
    fn place_in_cache(&self) -> Option<(PathBuf, String)> {
        let folder = cache()?.join(format!("models--{}", self.model.replace('/', "--")));
        let known = access::read_to_string(folder.join("refs").join(self.revision)).ok();
        let known = known.as_deref().map(str::trim).filter(|commit| is_safe_name(commit));
        Some((folder, known.unwrap_or(self.revision).into()))
    }

    fn download(&self, folder: &Path, revision: &str) -> Result<PathBuf> {
        let endpoint = env_var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let (token, model) = (token(), self.model);
        let request = |method, revision: &str, name: &str| {
            let address = format!("{}/{model}/resolve/{revision}/{name}", endpoint.trim_end_matches('/'));
            download::request(method, model, &address, token.as_deref())
        };
        let missing = |cause: &str, hint| Failure::new(FailureCode::NotFound, format!("{model}: {cause}"), hint);
        for &name in MODEL_FILES {
            let main = request(Method::Get, revision, name)?;
            match main.status {
                200 => {}
                404 => continue,
                _ => {
                    let hint = "Check the name. For a gated or private model, get access to it and set HF_TOKEN.";
                    return Err(missing(
                        "there is no such tokenizer on this machine, and the Hub either lacks it or denies access.",
                        hint,
                    ));
                }
            }
            // Some mirrors name the commit only in answer to HEAD, which is how the official client asks.
            let head = main.header(COMMIT).is_none().then(|| request(Method::Head, revision, name).ok()).flatten();
            let commit =
                head.as_ref().unwrap_or(&main).header(COMMIT).filter(|commit| is_safe_name(commit)).unwrap_or(revision);
            let snapshot = folder.join("snapshots").join(commit);
            for companion in SETTINGS_FILES.into_iter().chain((name == "vocab.json").then_some("merges.txt")) {
                if !access::exists(snapshot.join(companion)) {
                    let response = request(Method::Get, commit, companion)?;
                    if response.status == 200 {
                        download::store(&snapshot.join(companion), &response.body)?;
                    }
                }
            }
            // Store the main file last, so that an interrupted download is retried.
            download::store(&snapshot.join(name), &main.body)?;
            if commit != revision && revision == self.revision {
                download::store(&folder.join("refs").join(revision), commit.as_bytes())?;
            }
            return Ok(snapshot.join(name));
        }
        Err(missing("there is no such tokenizer, here or on the Hub.", "Check the name, or give the tokenizer's file."))
    }
}
