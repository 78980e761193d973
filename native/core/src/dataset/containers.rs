//! Which MDS, Parquet and Arrow files belong to a set, and whether their rows are documents.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{OpenOptions, Shard, discover::Opened};
use crate::{
    access,
    checks::Code,
    container::{
        self, FileBytes, HashAudit, RowReader,
        listing::{LISTING_NAMES, Listings},
    },
    failure::Result,
    formats::{self, DocumentEnds, ReadAs, Rows, ShardFormat},
    memory::Peek,
    parallel,
    task::Task,
    walk::file_name,
};

/// Fewer rows than this may be equally long by chance.
const FEWEST_PACKED_ROWS: u64 = 4;
/// Rows are measured until they add up to this many tokens.
const MEASURED_TOKENS: u64 = 1 << 18;

fn with_bytes<T>(file: &Peek, read: impl FnOnce(FileBytes) -> T) -> T {
    read(FileBytes { length: file.source.bytes, fetch: &|range| file.read(range).map(Into::into) })
}

fn format_of(file: &Peek) -> Option<ShardFormat> {
    let head = file.read(0..formats::HEAD_BYTES as u64).ok()?;
    with_bytes(file, |bytes| container::recognize(bytes, &head, &file.source.path))
}

/// Whether a file is a container with a column of tokens.
pub fn is_container_shard(path: &Path) -> bool {
    let holds_tokens =
        |file: &Peek| format_of(file).is_some_and(|it| with_bytes(file, |bytes| container::holds_tokens(bytes, it)));
    Peek::open(path, false).is_ok_and(|file| holds_tokens(&file))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[derive(Default)]
pub(super) struct Containers {
    opened: Vec<(ShardFormat, Opened)>,
    listings: Listings,
}

impl Containers {
    /// Takes the containers out of the wanted files, each of which comes with whether it was named, and opens them.
    pub fn take(wanted: &mut BTreeMap<PathBuf, bool>, read_as: &ReadAs, options: &OpenOptions) -> Result<Self> {
        if read_as.offset.is_some() || read_as.format.is_some_and(|format| !container::FORMATS.contains(&format)) {
            return Ok(Self::default());
        }
        let peek = |path: &Path| Peek::open(path, options.traceless == Some(true));
        let mut found = Vec::new();
        wanted.retain(|path, &mut named| {
            let own = peek(path).map_or_else(|_| container::by_name(path), |file| format_of(&file));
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
        let is_spare = |path: &Path| {
            let is_working_copy = file_name(path).starts_with("cache-") && file_name(path).ends_with(".arrow");
            listings.of(path).map_or(is_working_copy, |listed| listed.has_plain_twin())
        };
        found.retain(|(path, named, _)| *named || !is_spare(path));

        let open = |(path, named, format): (PathBuf, bool, ShardFormat)| {
            let header = peek(&path).and_then(|file| {
                let listed = listings.of(&path).and_then(|listed| listed.mds_file());
                let vouched = listed.is_some_and(|listed| listed.bytes == file.source.bytes);
                let open = || with_bytes(&file, |bytes| container::open(bytes, format, read_as, vouched));
                let mut parsed = container::refusal(&path).map_or_else(open, Ok)?;
                if let Some(audit) = listed.and_then(|listed| HashAudit::of(&file.source, &listed.hashes)) {
                    parsed.contents.audit = Some(Arc::new(audit));
                }
                Ok((parsed, Some(file.source)))
            });
            let header = if named { Ok(header?) } else { header };
            Ok((format, Opened { path, named, is_shard: true, is_anonymous: false, is_untold: false, header }))
        };
        let (mut opened, threads) = (Vec::new(), parallel::thread_count(options.threads).min(found.len().max(1)));
        let keep = |file| {
            opened.push(file);
            Ok(())
        };
        parallel::in_order(&Task::default(), threads, found.into_iter().map(Ok), || &open, keep)?;
        Ok(Self { opened, listings })
    }

    /// Adds those that belong to the set. A table that lies among shards of another format is no part of them, nor
    /// is a corpus. But one without tokens among those with them is a shard gone wrong.
    pub fn join(self, others: &mut Vec<Opened>) -> Listings {
        let Self { opened, listings } = self;
        let is_among_shards = others.iter().any(|file| file.is_shard && !file.named);
        let readable = opened.iter().filter(|(_, file)| file.header.as_ref().is_ok_and(|it| it.0.layout.is_some()));
        let folders: BTreeSet<_> = readable.map(|(_, file)| folder_of(&file.path).to_owned()).collect();
        let (is_alone, count) = (others.is_empty() && folders.is_empty(), others.len());
        let belongs = |(format, file): &(ShardFormat, Opened)| {
            let damage = file.header.as_ref().ok().and_then(|(parsed, _)| parsed.damage.as_ref());
            let is_damaged = damage.is_none_or(|damage| damage.code != Code::NotAShard);
            let has_company =
                folders.contains(folder_of(&file.path)) || (!folders.is_empty() && listings.of(&file.path).is_some());
            file.named || *format == ShardFormat::Mds || (has_company && !is_among_shards) || (is_alone && is_damaged)
        };
        others.extend(opened.into_iter().filter(belongs).map(|(_, file)| file));
        if others.len() > count { listings } else { Listings::default() }
    }
}

/// Whether a shard's counts are those of rows of one length, of which the last may be shorter.
fn could_be_packed(shard: &Shard, length: u64) -> bool {
    let rows = shard.contents.container.as_ref().map(|container| container.rows);
    length > 0 && rows == Some(shard.tokens().div_ceil(length))
}

/// The length of a shard's rows, if the first few have one and the rest add up to it.
fn even_length(shard: &Shard) -> Result<Option<u64>> {
    let Some(container) = shard.contents.container.clone() else { return Ok(None) };
    let (rows, reader) = (container.rows, RowReader { container, tensor: shard.tensor()? });
    let Some(&length) = reader.ends(0..1)?.first().filter(|&&length| could_be_packed(shard, length)) else {
        return Ok(None);
    };
    let ends = reader.ends(0..(rows - 1).min(FEWEST_PACKED_ROWS + MEASURED_TOKENS / length))?;
    Ok(ends.iter().zip(1..).all(|(&end, row)| end == row * length).then_some(length))
}

/// Takes the rows for packed samples when those of every shard have one length. Mostly one piece is decoded for this.
pub(super) fn tell_packed_rows(shards: &mut [Shard]) {
    let rows = |shard: &Shard| shard.contents.container.as_ref().filter(|_| shard.tokens() > 0).map_or(0, |it| it.rows);
    let mut shards: Vec<_> = shards.iter_mut().filter(|shard| rows(shard) > 0).collect();
    // The largest says the most. Splits may differ in their length.
    shards.sort_by_key(|shard| std::cmp::Reverse(rows(shard)));
    let mut lengths = Vec::new();
    for shard in &shards {
        if lengths.iter().any(|&length| could_be_packed(shard, length)) {
            continue;
        }
        match even_length(shard) {
            Ok(Some(length)) if rows(shard) >= FEWEST_PACKED_ROWS => lengths.push(length),
            Ok(_) => return,
            // Validation reports the damage, and the other shards decide.
            Err(_) => {}
        }
    }
    for shard in shards.into_iter().filter(|_| !lengths.is_empty()) {
        shard.contents.rows = Rows::Packed(lengths.iter().copied().find(|&length| could_be_packed(shard, length)));
    }
}
