//! Checks a container against its listing and against the other shards.

use base::{
    model::Code,
    wording::{counted, exact},
};

use super::{
    Column, Container,
    listing::{INDEX, Listed},
};
use crate::Damage;

const FETCH_BOTH: &str = "The shard and its index come from different runs. Fetch or write them again.";

impl Container {
    /// Compares the file, which is `bytes` long, with its entry in the folder's listing.
    pub fn against_listing(&self, bytes: u64, listed: Listed) -> Option<Damage> {
        let (entry, file, declared) = (listed.entry.mds.as_ref()?, listed.mds_file()?, self.declared.as_ref()?);
        let mismatch = |message| Damage::new(Code::INDEX_MISMATCH, message, FETCH_BOTH);
        let counts = [
            ("it holds", "sample", entry.samples, declared.samples),
            ("it has", "byte", file.bytes, bytes),
            ("its offsets end after", "byte", entry.raw_data.bytes, declared.bytes),
        ];
        if let Some((verb, noun, expected, actual)) =
            counts.into_iter().find(|(.., expected, actual)| expected != actual)
        {
            let message = format!("{verb} {}, {INDEX} says {}.", counted(actual, noun), exact(expected));
            return Some(mismatch(message).values(exact(expected), exact(actual)));
        }
        (entry.settings != declared.settings)
            .then(|| mismatch(format!("its columns are not those that {INDEX} gives it.")))
    }

    /// Compares its columns with those of `usual`, the container in the file named `first`.
    pub fn against_columns(&self, usual: &Self, first: &str) -> Option<Damage> {
        let describe = |column: &Column| format!("\"{}\" ({})", column.name, column.kind);
        let only_in = |a: &Container, b: &Container| a.columns.iter().find(|it| !b.columns.contains(it)).map(describe);
        let [own, others] = [only_in(self, usual), only_in(usual, self)];
        let message = match (&own, &others) {
            (None, None) => return None,
            (Some(own), Some(others)) => format!("it has the column {own}, where {first} has {others}."),
            (Some(own), None) => format!("it has the column {own}, which {first} lacks."),
            (None, Some(others)) => format!("it lacks the column {others}, which {first} has."),
        };
        Some(
            Damage::new(Code::MIXED_FORMATS, message, Code::MIXED_FORMATS.hint())
                .values(others.unwrap_or("none".into()), own.unwrap_or("none".into())),
        )
    }
}
