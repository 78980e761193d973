//! Which containers belong to a set, and whether their rows are documents.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use base::{failure::Result, model::Code, parallel, task::Task};
use formats::{
    DocumentEnds, ReadAs, Rows, ShardFormat,
    container::{
        self, RowReader,
        listing::{LISTING_NAMES, Listings},
    },
};
use storage::{FileReader, ReadMode, access, walk::file_name};

use crate::{
    OpenOptions, Shard,
    discover::{OpenFile, OpenedFile},
};

/// Fewer rows than this may be equally long by chance.
const MIN_PACKED_ROWS: u64 = 4;
/// Rows are measured until they add up to this many tokens.
const MEASURED_TOKENS: u64 = 1 << 18;

/// Whether a file is a container with a column of tokens.
pub fn is_container_shard(path: &Path) -> bool {
    FileReader::open(path, ReadMode::Scattered)
        .is_ok_and(|file| container::recognize(&file).is_some_and(|format| container::holds_tokens(&file, format)))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[derive(Default)]
pub(super) struct Containers {
    opened: Vec<(ShardFormat, OpenedFile)>,
    listings: Listings,
}

impl Containers {
    /// Removes the containers from `wanted` and opens them. `wanted` maps each path to whether the user named it.
    pub fn take(
        wanted: &mut BTreeMap<PathBuf, bool>,
        read_as: &ReadAs,
        options: &OpenOptions,
        open_file: OpenFile,
        task: &Task,
    ) -> Result<Self> {
        if read_as.offset.is_some() || read_as.format.is_some_and(|format| !format.describe().has_columns()) {
            return Ok(Self::default());
        }

        let mut found = Vec::new();
        wanted.retain(|path, &mut named| {
            let own = open_file(path).map_or_else(|_| container::by_name(path), |file| container::recognize(&file));
            let format = read_as.format.filter(|_| named || own.is_some()).or(own);
            found.extend(format.map(|format| (path.clone(), named, format)));
            format.is_none()
        });
        if found.is_empty() {
            return Ok(Self::default());
        }

        let beside = found.iter().flat_map(|(path, ..)| LISTING_NAMES.map(|name| path.with_file_name(name)));
        let mut listings: BTreeMap<_, _> = beside.map(|path| (path, false)).collect();
        listings.retain(|path, _| access::is_file(path));
        wanted.retain(|path, &mut named| {
            let is_listing = LISTING_NAMES.contains(&&file_name(path)[..]);
            listings.extend(is_listing.then(|| (path.clone(), !named)));
            !is_listing
        });
        let listings = Listings::read(listings);
        let is_redundant_copy = |path: &Path| {
            let is_working_copy = file_name(path).starts_with("cache-") && file_name(path).ends_with(".arrow");
            listings.of(path).map_or(is_working_copy, |listed| listed.has_decompressed_copy())
        };
        found.retain(|(path, named, _)| *named || !is_redundant_copy(path));

        let open = |(path, named, format): (PathBuf, bool, ShardFormat)| {
            let header = open_file(&path).and_then(|file| {
                let parsed = container::open(&file, format, read_as, listings.of(&path))?;
                Ok((parsed, Some(file.source)))
            });
            let header = if named { Ok(header?) } else { header };
            Ok((
                format,
                OpenedFile { path, named, is_shard: true, may_be_bare_ids: false, has_no_read_as: false, header },
            ))
        };
        let (mut opened, threads) = (Vec::new(), parallel::thread_count(options.threads).min(found.len().max(1)));
        let keep = |file| {
            opened.push(file);
            Ok(())
        };
        parallel::in_order(task, threads, found.into_iter().map(Ok), || &open, keep)?;
        Ok(Self { opened, listings })
    }

    /// Adds the containers that belong to the set. A corpus does not, nor does a table among shards of another format.
    /// A table without tokens among tables of its format with tokens does: it is a damaged shard.
    pub fn join(self, others: &mut Vec<OpenedFile>) -> Listings {
        let Self { opened, listings } = self;
        let is_among_shards = others.iter().any(|file| file.is_shard && !file.named);
        let readable = opened.iter().filter(|(_, file)| file.header.as_ref().is_ok_and(|it| it.0.layout.is_some()));
        let folders: HashSet<_> = readable.map(|(format, file)| (*format, folder_of(&file.path).to_owned())).collect();
        let (is_alone, count) = (others.is_empty() && folders.is_empty(), others.len());
        let belongs = |(format, file): &(ShardFormat, OpenedFile)| {
            let damage = file.header.as_ref().ok().and_then(|(parsed, _)| parsed.damage.as_ref());
            let is_damaged = damage.is_none_or(|damage| damage.code != Code::NOT_A_SHARD);
            let has_sibling_shards = folders.contains(&(*format, folder_of(&file.path).to_owned()))
                || (!folders.is_empty() && listings.of(&file.path).is_some());
            file.named
                || !container::may_be_corpus(*format)
                || (has_sibling_shards && !is_among_shards)
                || (is_alone && is_damaged)
        };
        others.extend(opened.into_iter().filter(belongs).map(|(_, file)| file));
        if others.len() > count { listings } else { Listings::default() }
    }
}

/// Whether a shard's row and token counts fit rows of this length. The last row may be shorter.
fn could_be_packed(shard: &Shard, length: u64) -> bool {
    let rows = shard.contents.container.as_ref().map(|container| container.rows);
    length > 0 && rows == Some(shard.tokens().div_ceil(length))
}

/// The shard's row length, if its first rows are equally long and its token count fits that length.
fn even_length(shard: &Shard) -> Result<Option<u64>> {
    let Some(container) = shard.contents.container.clone() else { return Ok(None) };
    let (rows, reader) = (container.rows, RowReader { container, tensor: shard.tensor()? });
    let Some(&length) = reader.ends(0..1)?.first().filter(|&&length| could_be_packed(shard, length)) else {
        return Ok(None);
    };
    let ends = reader.ends(0..(rows - 1).min(MIN_PACKED_ROWS + MEASURED_TOKENS / length))?;
    Ok(ends.iter().zip(1..).all(|(&end, row)| end == row * length).then_some(length))
}

/// Whether masks show that many of the first rows were padded to this length. Each is then a document.
fn is_padded(shard: &Shard, length: u64) -> bool {
    let tokens = shard.tokens().min(MEASURED_TOKENS.max(MIN_PACKED_ROWS * length));
    let padded_rows = || -> Result<u64> {
        let Some(masks) = shard.masks()? else { return Ok(0) };
        let padding = masks.read(0, 0, shard.tensor()?.ids(0..tokens, [0, 0])?.tokens())?.padding;
        Ok(padding.iter().filter(|run| run.start % length == 0 || run.end % length == 0).count() as u64)
    };
    padded_rows().is_ok_and(|rows| rows > 1 && rows * 10 > tokens / length)
}

/// Treats the rows as packed samples if each shard's rows are equally long. This usually decodes only one piece of one
/// shard.
pub(super) fn detect_packed_rows(shards: &mut [Shard], task: &Task) -> Result<()> {
    let rows = |shard: &Shard| shard.contents.container.as_ref().filter(|_| shard.tokens() > 0).map_or(0, |it| it.rows);
    let mut shards: Vec<_> = shards.iter_mut().filter(|shard| rows(shard) > 0).collect();
    // The shard with the most rows is the best evidence. Splits may differ in row length.
    shards.sort_by_key(|shard| std::cmp::Reverse(rows(shard)));
    let mut lengths = Vec::new();
    for shard in &shards {
        if lengths.iter().any(|&length| could_be_packed(shard, length)) {
            continue;
        }
        task.check_cancelled()?;
        match even_length(shard) {
            Ok(Some(length)) if rows(shard) >= MIN_PACKED_ROWS && !is_padded(shard, length) => lengths.push(length),
            Ok(_) => return Ok(()),
            // Validation reports the damage, and the other shards decide.
            Err(_) => {}
        }
    }
    for shard in shards.into_iter().filter(|_| !lengths.is_empty()) {
        shard.contents.rows = Rows::Packed(lengths.iter().copied().find(|&length| could_be_packed(shard, length)));
    }
    Ok(())
}
