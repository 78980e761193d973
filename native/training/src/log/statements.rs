//! What a log states of a run's settings, and where. A restart states them again, perhaps otherwise.

use regex::{Captures, Regex};

use loaders::{
    Obstacle,
    settings::{Key, Origin, Setting, Settings},
};

const MAX_EVIDENCE_CHARACTERS: usize = 80;

struct Statement {
    at: usize,
    key: Key,
    /// `None` says that it is not set.
    setting: Option<Setting>,
}

#[derive(Default)]
pub struct Statements {
    all: Vec<Statement>,
    /// The one that begins first.
    pub obstacle: Option<Obstacle>,
}

impl Statements {
    /// The latest of each setting up to a place. One that is only stated later, as in another file, counts too.
    pub fn before(&self, at: usize) -> Settings {
        let mut ordered = Vec::from_iter(&self.all);
        ordered.sort_by_key(|it| if it.at <= at { (true, it.at) } else { (false, usize::MAX - it.at) });
        let latest = std::collections::BTreeMap::from_iter(ordered.into_iter().map(|it| (it.key.name, &it.setting)));
        latest.into_iter().filter_map(|(name, setting)| Some((name.into(), setting.clone()?))).collect()
    }
}

/// Searches a log's text for its settings.
pub struct Reader<'a> {
    pub text: &'a str,
    pub statements: Statements,
}

/// The place of a match's first group, or of the match.
pub fn place(found: &Captures) -> usize {
    found.get(1).or(found.get(0)).map_or(0, |group| group.start())
}

/// The strings of a Python list.
pub fn quoted(list: &str) -> Vec<&str> {
    list.split(['\'', '"']).skip(1).step_by(2).collect()
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, statements: Statements::default() }
    }

    pub fn matches(&self, pattern: &str) -> Vec<Captures<'a>> {
        Regex::new(pattern).expect("the pattern is valid").captures_iter(self.text).collect()
    }

    /// The line at a place, or the part of it around that place, with its padding taken out.
    fn evidence(&self, at: usize) -> String {
        let start = self.text[..at].rfind(['\n', '\r']).map_or(0, |before| before + 1);
        let line = self.text[start..].split(['\n', '\r']).next().unwrap_or_default();
        let skipped = self.text[start..at].chars().count().saturating_sub(MAX_EVIDENCE_CHARACTERS * 2 / 3);
        let shown: String = line.chars().skip(skipped).take(4 * MAX_EVIDENCE_CHARACTERS).collect();
        let words = shown.split_whitespace().map(|word| if word.starts_with("....") { "..." } else { word });
        let joined = words.collect::<Vec<_>>().join(" ");
        let ellipsis = if joined.chars().count() > MAX_EVIDENCE_CHARACTERS { "…" } else { "" };
        format!("{joined:.MAX_EVIDENCE_CHARACTERS$}{ellipsis}")
    }

    /// The line at `at` is the evidence.
    pub fn set(&mut self, at: usize, key: Key, value: Option<impl ToString>) {
        let setting = value.map(|value| Setting {
            value: value.to_string(),
            origin: Origin::Log,
            evidence: Some(self.evidence(at)),
        });
        self.statements.all.push(Statement { at, key, setting });
    }

    /// Takes the first group of each match as the value.
    pub fn state(&mut self, key: Key, pattern: &str) {
        self.matches(pattern).iter().for_each(|found| self.set(place(found), key, Some(found[1].trim())));
    }

    pub fn has_stated(&self, key: Key) -> bool {
        self.statements.all.iter().any(|statement| statement.key == key)
    }

    /// `reason` completes "The order cannot be known: ...". It holds from `step` on.
    pub fn obstruct(&mut self, step: u64, reason: impl Into<String>) {
        if self.statements.obstacle.as_ref().is_none_or(|earlier| step < earlier.step) {
            self.statements.obstacle = Some(Obstacle { step, reason: reason.into() });
        }
    }

    pub fn obstruct_if(&mut self, pattern: &str, reason: &str) {
        if !self.matches(pattern).is_empty() {
            self.obstruct(0, reason);
        }
    }
}
