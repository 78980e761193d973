//! Models on the Hugging Face Hub, through the cache and the variables that `huggingface_hub` uses.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Mutex,
};

use base::failure::{Failure, FailureCode, Result};
use storage::{access, walk::file_name};

use super::{
    MODEL_FILES,
    download::{self, Method, Response},
    env_var, model_in,
};
use crate::files::settings::SETTINGS_FILES;

/// A name with one of these endings is a file, not a Hub model.
const FILE_ENDINGS: &[&str] = &[".json", ".txt", ".model", ".tiktoken", ".bin", ".pkl", ".bpe", ".vocab"];
const COMMIT: &str = "x-repo-commit";

pub fn is_named_like_a_file(name: &str) -> bool {
    FILE_ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// A variable that holds a path, in which `~` and other variables are expanded.
fn path_var(name: &str) -> Option<PathBuf> {
    let home = || env::home_dir()?.into_os_string().into_string().ok();
    Some(shellexpand::full_with_context_no_errors(&env_var(name)?, home, env_var).into_owned().into())
}

fn home() -> Option<PathBuf> {
    let user_cache = || path_var("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    path_var("HF_HOME").or_else(|| Some(user_cache()?.join("huggingface")))
}

pub fn cache() -> Option<PathBuf> {
    path_var("HF_HUB_CACHE").or_else(|| path_var("HUGGINGFACE_HUB_CACHE")).or_else(|| Some(home()?.join("hub")))
}

fn token() -> Option<String> {
    let saved = || access::read_to_string(path_var("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?).ok();
    let token = env_var("HF_TOKEN").or_else(|| env_var("HUGGING_FACE_HUB_TOKEN")).or_else(saved);
    let token = token.filter(|_| !download::is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))?;
    token.split_whitespace().next().map(String::from)
}

/// Whether `word` is safe in a URL and as a folder name.
fn is_safe_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// The empty file by which the cache records that a commit lacks a file. `file` is its place in the snapshot.
fn absence_marker(file: &Path) -> Option<PathBuf> {
    let snapshot = file.parent()?;
    Some(snapshot.parent()?.with_file_name(".no_exist").join(snapshot.file_name()?).join(file.file_name()?))
}

/// Whether the cache neither holds a file of a snapshot nor knows that the Hub lacks it.
pub fn is_unknown(file: &Path) -> bool {
    !access::exists(file) && !absence_marker(file).is_some_and(access::exists)
}

/// `owner/model`, or a legacy name with no owner, optionally followed by `@revision`, such as `@v2` or `@refs/pr/1`.
pub struct HubName<'a> {
    model: &'a str,
    revision: &'a str,
}

impl<'a> HubName<'a> {
    pub fn parse(source: &'a str) -> Option<Self> {
        let (model, revision) = source.split_once('@').unwrap_or((source, "main"));
        let is_name = model.splitn(2, '/').chain(revision.split('/')).all(is_safe_name);
        (is_name && !is_named_like_a_file(model)).then_some(Self { model, revision })
    }

    /// The tokenizer's file in the cache, downloaded if missing. A cached file is never refreshed, so ids do not
    /// change.
    pub fn locate(&self) -> Result<PathBuf> {
        let no_home =
            || Failure::new(FailureCode::NotFound, "There is no home folder for the Hub's cache.", "Set HF_HOME.");
        let (folder, revision) = self.place_in_cache().ok_or_else(no_home)?;
        let Some(file) = self.cached() else { return self.download(&folder, &revision) };
        // Another program may have cached the tokenizer without its settings, which choose the separator. Without a
        // network each try takes seconds, so a process makes only one.
        static TRIED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
        let mut tried = TRIED.lock().unwrap();
        if !tried.contains(&file) {
            tried.push(file.clone());
            // If this fails, a job says that the settings are missing.
            let _ = self.fetch_missing(&file.with_file_name(""), &SETTINGS_FILES);
        }
        Ok(file)
    }

    fn request(&self, method: Method, revision: &str, name: &str) -> Result<Response> {
        let endpoint = env_var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let revision = revision.replace('/', "%2F");
        let address = format!("{}/{}/resolve/{revision}/{name}", endpoint.trim_end_matches('/'), self.model);
        download::request(method, self.model, &address, token().as_deref())
    }

    /// Fetches at the snapshot's own commit, so that the files go with the tokenizer that is there.
    fn fetch_missing(&self, snapshot: &Path, names: &[&str]) -> Result<()> {
        for file in names.iter().map(|name| snapshot.join(name)).filter(|file| is_unknown(file)) {
            let response = self.request(Method::Get, &file_name(snapshot), &file_name(&file))?;
            match (response.status, absence_marker(&file)) {
                (200, _) => download::store(&file, &response.body)?,
                // A mirror that lacks the whole commit says nothing of its files.
                (404, Some(marker)) if response.header("x-error-code").is_none_or(|it| it == "EntryNotFound") => {
                    download::store(&marker, &[])?
                }
                _ => {}
            }
        }
        Ok(())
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
        let model = self.model;
        let missing = |cause: &str, hint| Failure::new(FailureCode::NotFound, format!("{model}: {cause}"), hint);
        for &name in MODEL_FILES {
            let main = self.request(Method::Get, revision, name)?;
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
            let head = main.header(COMMIT).is_none().then(|| self.request(Method::Head, revision, name).ok()).flatten();
            let as_folder = revision.replace('/', "--");
            let commit = head.as_ref().unwrap_or(&main).header(COMMIT).filter(|commit| is_safe_name(commit));
            let commit = commit.unwrap_or(&as_folder);
            let snapshot = folder.join("snapshots").join(commit);
            self.fetch_missing(&snapshot, &SETTINGS_FILES)?;
            self.fetch_missing(&snapshot, if name == "vocab.json" { &["merges.txt"] } else { &[] })?;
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
