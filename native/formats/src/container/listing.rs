//! The files that list a folder's containers: the `index.json` of MDS and of LitData, and `state.json` and
//! `dataset_dict.json` of `datasets`.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;

use base::{
    bom::without_bom,
    model::{Code, Severity},
};
use storage::{access, walk::file_name};

use crate::{
    Damage, ShardFormat,
    litdata::{ChunkEntry, IndexConfig},
    mds::MdsSettings,
};

pub const INDEX: &str = "index.json";
const STATE: &str = "state.json";
const SPLITS: &str = "dataset_dict.json";
pub const LISTING_NAMES: [&str; 3] = [INDEX, STATE, SPLITS];

#[derive(Debug, Deserialize)]
pub struct MdsFile {
    basename: String,
    pub bytes: u64,
    /// Hexadecimal hashes, by algorithm.
    pub hashes: BTreeMap<String, String>,
}

#[derive(Debug, Deserialize)]
pub struct MdsEntry {
    pub samples: u64,
    #[serde(flatten)]
    pub settings: MdsSettings,
    pub raw_data: MdsFile,
    zip_data: Option<MdsFile>,
}

#[derive(Debug)]
pub struct ListingEntry {
    /// Any one of these files is enough. A compressed shard has two paths, the uncompressed one first.
    pub paths: Vec<PathBuf>,
    pub mds: Option<MdsEntry>,
    pub litdata: Option<ChunkEntry>,
}

#[derive(Debug)]
pub struct Listing {
    pub path: PathBuf,
    /// Whether the user opened the whole folder, rather than some files in it.
    pub whole: bool,
    /// The error is a clause for a message.
    pub entries: Result<Vec<ListingEntry>, String>,
}

#[derive(Deserialize)]
struct DataFileJson {
    filename: String,
}

/// Each kind of listing has one of these keys.
#[derive(Deserialize)]
struct ListingJson {
    shards: Option<Vec<MdsEntry>>,
    chunks: Option<Vec<ChunkEntry>>,
    /// Goes with `chunks`.
    config: Option<IndexConfig>,
    #[serde(rename = "_data_files")]
    data_files: Option<Vec<DataFileJson>>,
    splits: Option<Vec<String>>,
}

pub fn is_listing(path: &Path) -> bool {
    LISTING_NAMES.contains(&&file_name(path)[..]) && read_listing(path).is_ok()
}

fn read_listing(path: &Path) -> Result<Vec<ListingEntry>, String> {
    let text = access::read(path).map_err(|error| error.to_string())?;
    let lists: ListingJson = serde_json::from_slice(without_bom(&text)).map_err(|error| error.to_string())?;
    let beside = |name: &str| path.with_file_name(name).components().collect::<PathBuf>();
    let plain = |path| ListingEntry { paths: vec![path], mds: None, litdata: None };
    let of_shard = |shard: MdsEntry| {
        let files = [Some(&shard.raw_data), shard.zip_data.as_ref()];
        ListingEntry {
            paths: files.into_iter().flatten().map(|file| beside(&file.basename)).collect(),
            mds: Some(shard),
            litdata: None,
        }
    };
    let config = Arc::new(lists.config.unwrap_or_default());
    let of_chunk = |mut chunk: ChunkEntry| {
        chunk.config = config.clone();
        let decompressed = format!("{}.bin", chunk.filename.split('.').next().unwrap_or_default());
        let mut paths = vec![beside(&decompressed), beside(&chunk.filename)];
        paths.dedup();
        ListingEntry { paths, mds: None, litdata: Some(chunk) }
    };
    let entries = match &file_name(path)[..] {
        INDEX => (lists.shards.map(|shards| shards.into_iter().map(of_shard).collect()))
            .or(lists.chunks.map(|chunks| chunks.into_iter().map(of_chunk).collect())),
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
    pub entry: &'a ListingEntry,
    is_compressed: bool,
}

impl<'a> Listed<'a> {
    pub fn mds_file(self) -> Option<&'a MdsFile> {
        let entry = self.entry.mds.as_ref()?;
        if self.is_compressed { entry.zip_data.as_ref() } else { Some(&entry.raw_data) }
    }

    /// Whether this is a compressed shard with a decompressed copy beside it, as a trainer may leave.
    pub fn has_decompressed_copy(self) -> bool {
        self.is_compressed && access::exists(&self.entry.paths[0])
    }
}

#[derive(Debug, Default)]
pub struct Listings {
    pub all: Vec<Listing>,
    /// For each file: the index of its listing, of the entry in that listing, and of the path in that entry.
    by_file: HashMap<PathBuf, [usize; 3]>,
}

impl Listings {
    /// `files` maps each listing's path to whether the user opened its whole folder.
    pub fn read(files: BTreeMap<PathBuf, bool>) -> Self {
        let all: Vec<_> =
            files.into_iter().map(|(path, whole)| Listing { entries: read_listing(&path), path, whole }).collect();
        let mut by_file = HashMap::new();
        for (listing, Listing { entries, .. }) in all.iter().enumerate() {
            for (entry, ListingEntry { paths, .. }) in entries.iter().flatten().enumerate() {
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

fn needs_index(format: ShardFormat) -> bool {
    matches!(format, ShardFormat::Mds | ShardFormat::Litdata)
}

/// Whether shards of `format` use this kind of listing.
pub fn belongs_to(listing: &Path, format: ShardFormat) -> bool {
    if file_name(listing) == INDEX { needs_index(format) } else { format == ShardFormat::Arrow }
}

/// If shards of `format` need a listing that the folder lacks, returns its name and the damage to report.
pub fn missing_from(folder: &Path, format: ShardFormat) -> Option<(&'static str, Damage)> {
    (needs_index(format) && !access::exists(folder.join(INDEX))).then(|| {
        let cause = "the shards have no index, which the writer adds last and a trainer reads first.";
        let damage = Damage::new(Code::INDEX_MISMATCH, cause.into(), "Fetch it, or write the shards again.");
        (INDEX, Damage { severity: Some(Severity::Warning), ..damage.values("an index", "no file") })
    })
}
