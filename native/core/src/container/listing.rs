//! The files that list a folder's containers: MDS's `index.json`, and `state.json` and `dataset_dict.json` of
//! `datasets`.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::mds::Settings;
use crate::{access, bom::without_bom, walk::file_name};

pub const MDS_INDEX: &str = "index.json";
const STATE: &str = "state.json";
const SPLITS: &str = "dataset_dict.json";
pub const LISTING_NAMES: [&str; 3] = [MDS_INDEX, STATE, SPLITS];

#[derive(Debug, Deserialize)]
pub struct MdsFile {
    basename: String,
    pub bytes: u64,
    /// By algorithm, in hexadecimal.
    pub hashes: BTreeMap<String, String>,
}

#[derive(Debug, Deserialize)]
pub struct MdsEntry {
    pub samples: u64,
    #[serde(flatten)]
    pub settings: Settings,
    pub raw_data: MdsFile,
    zip_data: Option<MdsFile>,
}

#[derive(Debug)]
pub struct Entry {
    /// Either will do. A compressed MDS shard has two, the plain one first.
    pub paths: Vec<PathBuf>,
    pub mds: Option<MdsEntry>,
}

#[derive(Debug)]
pub struct Listing {
    pub path: PathBuf,
    /// Whether all of its folder was asked for.
    pub whole: bool,
    /// The error is a clause.
    pub entries: Result<Vec<Entry>, String>,
}

#[derive(Deserialize)]
struct Named {
    filename: String,
}

/// Each file has one of these keys.
#[derive(Deserialize)]
struct Lists {
    shards: Option<Vec<MdsEntry>>,
    #[serde(rename = "_data_files")]
    data_files: Option<Vec<Named>>,
    splits: Option<Vec<String>>,
}

pub fn is_listing(path: &Path) -> bool {
    LISTING_NAMES.contains(&&file_name(path)[..]) && read_listing(path).is_ok()
}

fn read_listing(path: &Path) -> Result<Vec<Entry>, String> {
    let text = access::read(path).map_err(|error| error.to_string())?;
    let lists: Lists = serde_json::from_slice(without_bom(&text)).map_err(|error| error.to_string())?;
    let beside = |name: &str| path.with_file_name(name).components().collect::<PathBuf>();
    let plain = |path| Entry { paths: vec![path], mds: None };
    let of_shard = |shard: MdsEntry| {
        let files = [Some(&shard.raw_data), shard.zip_data.as_ref()];
        Entry { paths: files.into_iter().flatten().map(|file| beside(&file.basename)).collect(), mds: Some(shard) }
    };
    let entries = match &file_name(path)[..] {
        MDS_INDEX => lists.shards.map(|shards| shards.into_iter().map(of_shard).collect()),
        STATE => lists.data_files.map(|files| files.iter().map(|file| plain(beside(&file.filename))).collect()),
        SPLITS => lists.splits.map(|splits| splits.iter().map(|split| plain(beside(split).join(STATE))).collect()),
        _ => None,
    };
    entries.ok_or_else(|| "it lists no shards".into())
}

/// What a listing says of one file.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub listing: &'a Listing,
    pub entry: &'a Entry,
    is_compressed: bool,
}

impl<'a> Listed<'a> {
    pub fn mds_file(self) -> Option<&'a MdsFile> {
        let entry = self.entry.mds.as_ref()?;
        if self.is_compressed { entry.zip_data.as_ref() } else { Some(&entry.raw_data) }
    }

    /// A trainer decompresses a shard beside the compressed one, and may keep both.
    pub fn has_plain_twin(self) -> bool {
        self.is_compressed && access::exists(&self.entry.paths[0])
    }
}

#[derive(Debug, Default)]
pub struct Listings {
    pub all: Vec<Listing>,
    /// Indexes of a listing, of its entry, and of the entry's path.
    by_file: HashMap<PathBuf, [usize; 3]>,
}

impl Listings {
    /// Takes each listing's path, and whether all of its folder was asked for.
    pub fn read(files: BTreeMap<PathBuf, bool>) -> Self {
        let all: Vec<_> =
            files.into_iter().map(|(path, whole)| Listing { entries: read_listing(&path), path, whole }).collect();
        let mut by_file = HashMap::new();
        for (listing, Listing { entries, .. }) in all.iter().enumerate() {
            for (entry, Entry { paths, .. }) in entries.iter().flatten().enumerate() {
                for (index, path) in paths.iter().enumerate() {
                    by_file.entry(path.clone()).or_insert([listing, entry, index]);
                }
            }
        }
        Self { all, by_file }
    }

    pub fn of(&self, path: &Path) -> Option<Listed<'_>> {
        let &[listing, entry, index] = self.by_file.get(path)?;
        let listing = &self.all[listing];
        Some(Listed { listing, entry: &listing.entries.as_ref().ok()?[entry], is_compressed: index > 0 })
    }
}
