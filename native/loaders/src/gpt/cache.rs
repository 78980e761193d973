//! The index files that a run leaves on disk. Their names depend on its settings and not on its data, so a later run
//! uses them even after the data has changed.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::Deserialize;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    wording::{counted, exact},
};
use dataset::{Dataset, Shard};
use formats::megatron::Sequences;
use storage::{access, walk::file_name};

use super::{
    Numbers,
    indexes::{Indexes, sequences_of},
};
use crate::files;

pub const DELETE_CACHE: &str = "Delete these index files, so that the trainer builds them again.";
const DESCRIPTION: &str = "description.txt";

/// What Megatron writes into a dataset's `description.txt`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Description {
    pub dataset_path: String,
    pub num_samples: Option<u64>,
    index_split: String,
    random_seed: u64,
    sequence_length: u64,
    split: Option<String>,
    split_matrix: Option<Vec<Option<(f64, f64)>>>,
}

#[derive(Debug, Clone)]
pub struct IndexCache {
    /// The sequences', the samples' and the shuffle's.
    files: [PathBuf; 3],
    pub(crate) modified: Option<SystemTime>,
    /// The prefix of its data, as the run had it.
    pub(crate) dataset: String,
    pub(crate) is_train: bool,
    pub(crate) samples: Option<u64>,
    pub(crate) seq_len: u64,
    pub(crate) seed: u64,
    pub(crate) split: Option<String>,
    /// Where its sequences begin and end, as shares of all, if that is known.
    bounds: Option<(f64, f64)>,
}

impl Description {
    /// `stem` is the path of its files up to the word that tells them apart.
    pub(crate) fn cache(&self, stem: &str) -> IndexCache {
        let files = ["document", "sample", "shuffle"].map(|name| PathBuf::from(format!("{stem}{name}_index.npy")));
        let part = ["train", "valid", "test"].iter().position(|&name| name == self.index_split);
        let bounds = match (&self.split_matrix, &self.split) {
            (Some(matrix), _) => part.and_then(|part| *matrix.get(part)?),
            (None, None) => Some((0.0, 1.0)),
            (None, Some(_)) => None,
        };
        IndexCache {
            modified: modified(&files[0]),
            files,
            dataset: self.dataset_path.clone(),
            is_train: part == Some(0),
            samples: self.num_samples,
            seq_len: self.sequence_length,
            seed: self.random_seed,
            split: Some(self.split.clone().unwrap_or("100,0,0".into())),
            bounds,
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    access::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// The descriptions of one class of dataset in a folder, each with the stem of its files.
pub(crate) fn described<T: for<'a> Deserialize<'a>>(folder: &Path, class: &str) -> Vec<(String, T)> {
    let read = |path: PathBuf| {
        let stem = path.to_str()?.strip_suffix(DESCRIPTION).filter(|_| file_name(&path).contains(class))?;
        Some((stem.into(), serde_json::from_slice(&access::read(&path).ok()?).ok()?))
    };
    access::list(folder).unwrap_or_default().into_iter().filter_map(read).collect()
}

/// The whole sets of Megatron's index files in a folder.
fn of_megatron(folder: &Path) -> Vec<IndexCache> {
    let all = described::<Description>(folder, "-GPTDataset-").into_iter().map(|(stem, it)| it.cache(&stem));
    all.filter(IndexCache::is_whole).collect()
}

/// Reads `PREFIX_train_0_indexmap_1005ns_2048sl_1234s_packedpi_ac_doc_idx.npy`.
fn of_neox(path: &Path) -> Option<IndexCache> {
    let stem = path.to_str()?.strip_suffix("doc_idx.npy")?;
    let (named, settings) = stem.rsplit_once("_indexmap_")?;
    let (samples, settings) = settings.split_once("ns_")?;
    let (seq_len, settings) = settings.split_once("sl_")?;
    let (seed, _) =
        settings.split_once("s_").filter(|(_, packing)| ["", "packedpi_", "packedpi_ac_"].contains(packing))?;
    let (rest, last) = named.rsplit_once('_')?;
    // A number shows a member of a blend, which has all of its file's sequences.
    let is_member = last.parse::<u32>().is_ok();
    let (dataset, part) = if is_member { rest.rsplit_once('_')? } else { (rest, last) };
    Some(IndexCache {
        files: ["doc", "sample", "shuffle"].map(|name| format!("{stem}{name}_idx.npy").into()),
        modified: modified(path),
        dataset: dataset.into(),
        is_train: part == "train",
        samples: samples.parse().ok(),
        seq_len: seq_len.parse().ok().filter(|&length| length > 0)?,
        seed: seed.parse().ok()?,
        split: None,
        bounds: is_member.then_some((0.0, 1.0)),
    })
}

/// Finds the index files of a dataset's shards.
pub struct CacheFinder<'a> {
    dataset: &'a Dataset,
    /// Those of Megatron's `--data-cache-path`, each with its shard. With such a folder, Megatron looks nowhere else.
    in_folder: Option<Vec<(usize, IndexCache)>>,
    /// By folder, so that thousands of shards do not each list it.
    of_neox: HashMap<PathBuf, Vec<IndexCache>>,
}

impl<'a> CacheFinder<'a> {
    pub fn new(dataset: &'a Dataset, folder: Option<&Path>) -> Result<Self> {
        let with_shard = |cache: IndexCache| match files::named(dataset, &cache.dataset).ok()?[..] {
            [shard] => Some((shard, cache)),
            _ => None,
        };
        folder.iter().try_for_each(|it| access::list(it).map(drop).map_err(|error| Failure::reading(it, &error)))?;
        let in_folder = folder.map(|folder| of_megatron(folder).into_iter().filter_map(with_shard).collect());
        Ok(Self { dataset, in_folder, of_neox: HashMap::new() })
    }

    pub fn megatron(&self, shard: usize) -> Vec<IndexCache> {
        match &self.in_folder {
            Some(all) => all.iter().filter(|(own, _)| *own == shard).map(|(_, cache)| cache.clone()).collect(),
            None => of_megatron(&self.dataset.shards[shard].path.with_extension("").join("cache/GPTDataset_indices")),
        }
    }

    pub fn neox(&mut self, shard: usize) -> Vec<IndexCache> {
        let path = &self.dataset.shards[shard].path;
        let all = self.of_neox.entry(path.with_file_name("")).or_insert_with_key(|folder| {
            let all = access::list(folder).unwrap_or_default().into_iter().filter_map(|path| of_neox(&path));
            all.filter(IndexCache::is_whole).collect()
        });
        all.iter().filter(|cache| Path::new(&cache.dataset) == path.with_extension("")).cloned().collect()
    }
}

impl IndexCache {
    fn is_whole(&self) -> bool {
        self.files.iter().all(access::is_file)
    }

    pub fn path(&self) -> &Path {
        &self.files[0]
    }

    pub fn name(&self) -> String {
        file_name(self.path())
    }

    /// Why it no longer fits its shard, if it does not.
    pub fn misfit(&self, shard: &Shard, task: &Task) -> Result<Option<String>> {
        match self.open(&sequences_of(shard)?, task) {
            Err(failure) if failure.code == FailureCode::UnknownOrder => Ok(Some("one of them is damaged".into())),
            outcome => Ok(outcome?.err()),
        }
    }

    pub(crate) fn refusal(&self, shard: &Shard, cause: &str) -> Failure {
        let cause =
            format!("the run's index files no longer fit {}: {cause}. So its order cannot be known.", shard.file);
        let hint = "Restore the data that the run had. To see what a new run would read, delete these index files.";
        Failure::at(FailureCode::UnknownOrder, self.path(), cause, hint)
    }

    /// The inner error says why they do not fit these sequences. Indexes that pass can be read without further checks.
    pub(super) fn open(&self, table: &Sequences, task: &Task) -> Result<std::result::Result<Indexes, String>> {
        let [sequences, samples, shuffle] = self.files.each_ref().map(|path| Numbers::open(path));
        let indexes = Indexes { sequences: sequences?, samples: samples?, shuffle: shuffle? };
        let misfit = match self.wrong_sequences(&indexes, table) {
            None => self.wrong_samples(&indexes, table, task)?,
            cause => cause,
        };
        Ok(misfit.map_or(Ok(indexes), Err))
    }

    fn wrong_sequences(&self, Indexes { sequences, .. }: &Indexes, table: &Sequences) -> Option<String> {
        let (low, high) = sequences.iter().fold((u64::MAX, 0), |(low, high), it| (low.min(it), high.max(it)));
        let now = self
            .bounds
            .map(|(from, to)| [from, to].map(|share| (share * table.count() as f64).round_ties_even() as u64));
        let has_moved = now.is_some_and(|[from, to]| (from, to) != (low, high.saturating_add(1)));
        (sequences.len() > 0 && (high >= table.count() || has_moved)).then(|| {
            let now = now.map_or(String::new(), |[from, to]| {
                format!(", of which that split has {} to {}", exact(from), exact(to.saturating_sub(1)))
            });
            format!(
                "they list sequences {} to {}, and the data has {}{now}",
                exact(low),
                exact(high),
                counted(table.count(), "sequence")
            )
        })
    }

    fn wrong_samples(&self, indexes: &Indexes, table: &Sequences, task: &Task) -> Result<Option<String>> {
        let Indexes { sequences, samples, shuffle } = indexes;
        let count = (samples.len() / 2).saturating_sub(1);
        if shuffle.len() != count || shuffle.iter().any(|sample| sample >= count) {
            return Ok(Some("their shuffle and their samples differ in number".into()));
        }
        // A last validation sample may be shorter.
        let (whole, mut place, mut passed) = (count.saturating_sub(u64::from(!self.is_train)), 0, 0);
        for sample in (0..=whole).filter(|_| count > 0) {
            task.check_cancelled()?;
            let (own, offset) = (samples.get(2 * sample), samples.get(2 * sample + 1));
            if !(place..sequences.len()).contains(&own) {
                return Ok(Some(format!("sample {} starts outside their sequences", exact(sample))));
            }
            passed += (std::mem::replace(&mut place, own)..own).map(|it| table.length(sequences.get(it))).sum::<u64>();
            let length = table.length(sequences.get(own));
            if offset >= length.max(u64::from(sample == 0)) || passed + offset != sample.saturating_mul(self.seq_len) {
                let (sample, length) = (exact(sample.saturating_sub(1)), exact(self.seq_len));
                return Ok(Some(format!(
                    "the lengths of the sequences have changed, so that sample {sample} no longer has {length} tokens"
                )));
            }
        }
        Ok(None)
    }
}
