//! A plan holds everything that determines a job's output. A job resumes only with the same plan, and all kinds of job
//! compare their plans here.

use std::{collections::HashMap, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, Text, text},
    wording::exact,
};
use manifest::InputRecord;

const MAX_DIFFERENCES: usize = 5;

pub trait Plan: Serialize + DeserializeOwned {
    /// The name of this kind of job. Journals store it, so it must not change.
    const KIND: &str;
    /// Whether a checkpoint refers to files that are still being written, and not only to closed shards.
    const SAVES_OPEN_FILES: bool;
    /// How far the job has got, as a checkpoint records it.
    type State: Serialize + DeserializeOwned;

    /// The settings to compare. A setting that this plan omits matches any earlier value.
    fn settings(&self) -> Vec<Setting>;

    fn inputs(&self) -> &[InputRecord] {
        &[]
    }

    fn writes_archives(&self) -> bool {
        false
    }

    /// How this plan differs from an earlier one, in words.
    fn difference(&self, earlier: &Self) -> Option<Text> {
        let before = earlier.settings();
        let changed = self.settings().into_iter().filter_map(|now| now.change_from(&before));
        let mut differences: Vec<_> =
            changed.chain(changed_inputs(self.inputs(), earlier.inputs()).into_iter().map(Text::from)).collect();
        let more = differences.len().saturating_sub(MAX_DIFFERENCES);
        differences.truncate(MAX_DIFFERENCES);
        differences.extend((more > 0).then(|| format!("and {more} more").into()));
        (!differences.is_empty()).then(|| Text::join(differences, "; "))
    }

    fn ensure_same(&self, earlier: &Self, folder: &Path) -> Result<()> {
        let hint = text!("Give the same inputs and options as before. {}", start_again());
        self.difference(earlier).map_or(Ok(()), |difference| Err(another_job(folder, difference, hint)))
    }
}

pub fn another_job(folder: &Path, difference: Text, hint: Text) -> Failure {
    Failure::at(FailureCode::CannotResume, folder, text!("this is not the job that began here: {}.", difference), hint)
}

pub fn start_again() -> Text {
    text!("To start again, use {} in place of {}.", Opt::Overwrite, Opt::Resume)
}

pub struct Setting {
    subject: Text,
    value: Value,
    /// The value as messages show it. `None` for a checksum, which would mean nothing to the user.
    shown: Option<String>,
}

impl Setting {
    pub fn option(option: Opt, value: impl Serialize) -> Self {
        let value = json!(value);
        let shown = if value.is_null() { "not given".into() } else { value.to_string() };
        Self::shown_as(option, value, shown)
    }

    pub fn shown_as(subject: impl Into<Text>, value: impl Serialize, shown: String) -> Self {
        Self { subject: subject.into(), value: json!(value), shown: Some(shown) }
    }

    pub fn checksum(subject: &str, value: impl Serialize) -> Self {
        Self { subject: subject.into(), value: json!(value), shown: None }
    }

    fn change_from(self, before: &[Self]) -> Option<Text> {
        let earlier = before.iter().find(|earlier| earlier.subject == self.subject);
        match (earlier.and_then(|earlier| earlier.shown.as_ref()), self.shown) {
            _ if earlier.is_some_and(|earlier| earlier.value == self.value) => None,
            (Some(was), Some(now)) => Some(text!("{} was {} and is now {}", self.subject, was, now)),
            _ => Some(text!("{} has changed", self.subject)),
        }
    }
}

fn changed_inputs(now: &[InputRecord], earlier: &[InputRecord]) -> Vec<String> {
    let mut before: HashMap<_, _> = earlier.iter().map(|input| (&input.file, input)).collect();
    let change = |InputRecord { file, bytes, modified, validation, .. }: &InputRecord| match before.remove(file) {
        None => Some(format!("{file} is new")),
        Some(was) if was.bytes != *bytes => {
            Some(format!("{file} had {} bytes and now has {}", exact(was.bytes), exact(*bytes)))
        }
        Some(was) if was.validation != *validation => Some(format!("{file} is now for another split")),
        Some(was) => (was.modified != *modified).then(|| format!("{file} has been modified")),
    };
    let mut changes: Vec<_> = now.iter().filter_map(change).collect();
    let gone = earlier.iter().filter(|input| before.contains_key(&input.file));
    changes.extend(gone.map(|input| format!("{} is no longer an input", input.file)));
    changes
}
