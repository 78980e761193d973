//! Where the documents of a set came from, looked up in any order.

use std::collections::HashMap;

use base::failure::{Failure, FailureCode, Result};
use cleaning::Documents;
use dataset::Dataset;
use manifest::{
    InputRecord,
    sources::{self, Origin, Sources},
};

struct ShardOrigins<'a> {
    sources: Sources<'a>,
    /// Where its manifest's inputs start in [`Origins::inputs`].
    first_input: u32,
    first_document: u32,
}

pub struct Origins<'a> {
    dataset: &'a Dataset,
    /// Those of each folder in turn. If any shard has no record of its sources, the last is the set itself.
    pub inputs: Vec<InputRecord>,
    shards: Vec<Option<ShardOrigins<'a>>>,
}

impl<'a> Origins<'a> {
    pub fn of(dataset: &'a Dataset, documents: &Documents) -> Self {
        let (mut inputs, mut by_path) = (Vec::new(), HashMap::new());
        for (folder, manifest) in dataset.folders.iter().filter_map(|folder| Some((&folder.path, folder.manifest()?))) {
            let Ok(all) = Sources::of_each_shard(folder, manifest) else { continue };
            let paths = manifest.shards.iter().map(|shard| folder.join(&shard.file));
            by_path.extend(paths.zip(all.into_iter().map(|sources| (sources, inputs.len() as u32))));
            inputs.extend(manifest.inputs.iter().cloned());
        }
        let shards = dataset.shards.iter().map(|shard| {
            let (sources, first_input) = by_path.remove(&shard.path)?;
            let first_document = documents.holding(shard.start.min(dataset.tokens - 1));
            Some(ShardOrigins { sources, first_input, first_document })
        });
        let shards: Vec<_> = shards.collect();
        inputs.extend(shards.iter().any(Option::is_none).then(|| InputRecord {
            file: dataset.opened_as.paths[0].display().to_string(),
            format: None,
            validation: false,
            field: None,
            bytes: dataset.shards.iter().map(|shard| shard.bytes()).sum(),
            modified: None,
        }));
        Self { dataset, inputs, shards }
    }

    /// Whether the inputs are exactly those of the set's manifest.
    pub fn are_the_manifests(&self) -> bool {
        self.dataset.manifest().is_some() && self.shards.iter().all(Option::is_some)
    }

    /// `position` is where the document starts.
    pub fn of_document(&self, document: u32, position: u64) -> Result<Origin> {
        let position = position.min(self.dataset.tokens - 1);
        let index = self.dataset.shard_at(position);
        let (shard, Some(found)) = (&self.dataset.shards[index], &self.shards[index]) else {
            return Ok(Origin { input: self.inputs.len() as u32 - 1, token_offset: 0, line: document.into() });
        };
        let guess = document.saturating_sub(found.first_document).into();
        let (_, origin) = found.sources.search(position - shard.start, guess).ok_or_else(|| {
            let hint = "Copy it again, or move it away to go on without it.";
            Failure::at(FailureCode::DamagedInput, &shard.path, format!("{}.", sources::damaged()), hint)
        })?;
        Ok(Origin { input: found.first_input + origin.input, ..origin })
    }
}
