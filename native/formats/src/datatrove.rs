//! datatrove's `.ds`, which nanotron reads: bare tokens. `.ds.index` holds each document's end as a `u64`,
//! `.ds.metadata` the tokenizer, the width and the count as text, and `.ds.loss` a 0 or a 1 for each token.

use std::{ops::Range, sync::Arc};

use base::{
    failure::Result,
    model::{Code, Dtype},
    task::Task,
    wording::{counted, exact},
};
use storage::{FileReader, ReadMode, SourceFile, walk::file_name};

use crate::{
    Audit, Contents, Damage, DocumentEnds, DocumentIndex, Evidence, Format, Layout, Mask, OpenData, Parsed, ReadAs,
    Rows, ShardFormat,
    format::{Reader, SidecarFormat},
    integers::ReadIntegers,
    rows::{blocks, packed_length},
    sidecar::{self, FETCH_BOTH, index_hint},
};

const MAX_METADATA_BYTES: u64 = 1 << 14;
/// What datatrove writes for a tokenizer that has no name.
pub const NAMELESS: &str = "Unknown Tokenizer";

pub const FORMAT: Format =
    Format { shard_extensions: &["ds"], takes_dtype: true, ..Format::new(Reader::Sidecars(SIDECARS)) };

const SIDECARS: SidecarFormat = SidecarFormat {
    data_ending: ".ds",
    sidecar_endings: &[".ds.index", ".ds.metadata", ".ds.loss"],
    is_index: |_| true,
    open,
};

/// `File` is a reader while the shard is being opened, and afterwards only the file's identity.
#[derive(Debug)]
struct Sidecars<File> {
    index: Option<File>,
    metadata: Option<File>,
    loss: Option<File>,
}

struct Metadata {
    pub tokenizer: Option<String>,
    /// Older files have none.
    pub dtype: Option<Dtype>,
    pub tokens: u64,
}

impl Metadata {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut lines = str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}').lines().map(str::trim);
        let (first, tokens) = (lines.next()?, lines.next()?.parse().ok()?);
        let dtype = match first.rsplit_once('|') {
            Some((_, width)) => Some(dtype_of(width.parse().ok()?)?),
            None => None,
        };
        let tokenizer = first.split('|').next().filter(|&name| !name.is_empty() && name != NAMELESS);
        Some(Self { tokenizer: tokenizer.map(String::from), dtype, tokens })
    }
}

fn dtype_of(width: u64) -> Option<Dtype> {
    [Dtype::Uint16, Dtype::Uint32].into_iter().find(|dtype| dtype.width() as u64 == width)
}

fn open(data: &FileReader, read_as: &ReadAs) -> Result<Option<Parsed>> {
    let [index, metadata, loss] = [0, 1, 2].map(|which| sidecar::beside(data, ".ds", SIDECARS.sidecar_endings[which]));
    let sidecars = Sidecars { index: index?, metadata: metadata?, loss: loss? };
    if sidecars.all().next().is_none() {
        return Ok(None);
    }
    let mut parsed = parse(sidecars, data.source.bytes, read_as)?;
    // Chunk shuffling cuts documents and records the cuts in the index as document ends, so ignore the index.
    if file_name(&data.source.path).ends_with("_chunk_shuffled.ds") {
        parsed.contents.rows = Rows::Packed(None);
    }
    Ok(Some(parsed))
}

impl<File> Sidecars<File> {
    fn all(&self) -> impl Iterator<Item = &File> {
        [&self.index, &self.metadata, &self.loss].into_iter().flatten()
    }
}

fn parse(sidecars: Sidecars<FileReader>, data_bytes: u64, read_as: &ReadAs) -> Result<Parsed> {
    let (mut counts, mut damage, mut rows) = (Vec::new(), None, Rows::Lost);
    if let Some(reader) = &sidecars.index {
        let (index, documents) = (&reader.source, reader.size() / 8);
        if index.bytes.is_multiple_of(8) {
            let tokens = reader.number::<8>(0, documents.saturating_sub(1))?;
            let ends = reader.numbers::<8>(0, 0..1024)?;
            let lengths: Vec<_> =
                ends.iter().zip([0].iter().chain(&ends)).map(|(end, start)| end.wrapping_sub(*start)).collect();
            rows = match packed_length(&lengths, documents, tokens) {
                Some(length) => Rows::Packed(Some(length)),
                None => Rows::Documents(Arc::new(EndsFile(index.clone()))),
            };
            counts.push((index.name(), tokens));
        } else {
            let cause = format!(
                "{} has {}, so it ends inside an entry: each takes 8 bytes.",
                index.name(),
                counted(index.bytes, "byte")
            );
            damage = Some(Damage::new(Code::INDEX_MISMATCH, cause, FETCH_BOTH));
        }
    }
    let mut metadata = None;
    if let Some(file) = &sidecars.metadata {
        metadata = Metadata::parse(&file.read_up_to(0..MAX_METADATA_BYTES)?);
        counts.extend(metadata.as_ref().map(|metadata| (file.source.name(), metadata.tokens)));
        if metadata.is_none() {
            let cause = format!("{} does not give a tokenizer, a width of 2 or 4, and a count.", file.source.name());
            damage = damage.or(Some(Damage::new(Code::BAD_HEADER, cause, "Fetch or write it again.")));
        }
    }
    counts.extend(sidecars.loss.iter().map(|loss| (loss.source.name(), loss.size())));

    let by_size = counts.iter().find_map(|(name, tokens)| {
        let dtype = dtype_of(data_bytes.checked_div(*tokens)?).filter(|_| data_bytes.is_multiple_of(*tokens))?;
        Some((dtype, format!("The file has {} bytes for each token that {name} counts.", dtype.width()).into()))
    });
    let (dtype, dtype_evidence) = (read_as.dtype.map(|dtype| (dtype, "You chose it.".into())))
        .or_else(|| {
            metadata.as_ref()?.dtype.map(|it| (it, format!("The metadata says {} bytes a token.", it.width()).into()))
        })
        .or(by_size)
        .unwrap_or((Dtype::Uint16, Evidence::guess("no sidecar gives the width, and this is datatrove's default.")));
    let held = data_bytes / dtype.width() as u64;
    let (name, promised) = (counts.iter().find(|(_, tokens)| *tokens != held).or(counts.first()).cloned())
        .unwrap_or(("its size".into(), held));
    let [index, metadata_file, loss] =
        [sidecars.index, sidecars.metadata, sidecars.loss].map(|file| Some(file?.source));
    let sidecars = Sidecars { index, metadata: metadata_file, loss };
    let names: Vec<_> = sidecars.all().map(SourceFile::name).collect();
    let tokenizer_name = metadata.and_then(|metadata| metadata.tokenizer);
    let contents = Contents {
        rows,
        // nanotron reads one file's metadata and assumes that all files match it.
        shared_setting: tokenizer_name.as_ref().map(|name| format!("the tokenizer \"{name}\"")),
        tokenizer_name,
        masks: sidecars.loss.iter().filter(|loss| loss.bytes == held).map(|loss| Mask::of_bytes(loss, 0)).collect(),
        sidecars: sidecars.all().cloned().collect(),
        format_evidence: format!("Its sidecars say so: {}.", names.join(", ")),
        dtype_evidence,
        audit: Some(Arc::new(sidecars)),
        ..Contents::default()
    };
    let parsed =
        sidecar::measured(Layout::new(ShardFormat::Datatrove, dtype, 0), contents, &name, promised, data_bytes);
    Ok(Parsed { damage: damage.or(parsed.damage), ..parsed })
}

#[derive(Debug)]
struct EndsFile(SourceFile);

impl DocumentIndex for EndsFile {
    fn open(&self, _: OpenData) -> Result<Box<dyn DocumentEnds>> {
        Ok(Box::new(EndsReader { documents: self.0.bytes / 8, reader: self.0.reader(ReadMode::Scattered)? }))
    }
}

struct EndsReader {
    documents: u64,
    reader: FileReader,
}

impl DocumentEnds for EndsReader {
    fn documents(&self) -> u64 {
        self.documents
    }

    fn ends(&self, documents: Range<u64>) -> Result<Vec<u64>> {
        self.reader.numbers::<8>(0, documents)
    }
}

impl Audit for Sidecars<SourceFile> {
    fn run(&self, task: &Task) -> Result<Vec<Damage>> {
        let decreasing = self.index.iter().map(|index| find_decreasing_end(index, task));
        decreasing
            .chain(self.loss.iter().map(|loss| find_invalid_mask(loss, task)))
            .filter_map(Result::transpose)
            .collect()
    }
}

fn find_decreasing_end(index: &SourceFile, task: &Task) -> Result<Option<Damage>> {
    let (reader, mut previous) = (index.reader(ReadMode::Sequential)?, 0);
    for block in blocks(0..index.bytes / 8) {
        task.check_cancelled()?;
        for (end, document) in reader.numbers::<8>(0, block.clone())?.into_iter().zip(block) {
            if end < previous {
                let [document, start, actual] = [document, previous, end].map(exact);
                let cause = format!("{} has document {document} start at {start} and end at {actual}.", index.name());
                let damage = Damage::new(Code::INDEX_MISMATCH, cause, index_hint()).at(end);
                return Ok(Some(damage.values(format!("at least {start}"), actual)));
            }
            previous = end;
        }
    }
    Ok(None)
}

fn find_invalid_mask(loss: &SourceFile, task: &Task) -> Result<Option<Damage>> {
    let reader = loss.reader(ReadMode::Sequential)?;
    for block in blocks(0..loss.bytes) {
        task.check_cancelled()?;
        let masks = reader.read_up_to(block.clone())?;
        if masks.iter().fold(0, |bits, mask| bits | mask) > 1
            && let Some((mask, offset)) = masks.into_iter().zip(block).find(|&(mask, _)| mask > 1)
        {
            let cause = format!("{} has {mask} for this token, where a mask is 0 or 1.", loss.name());
            return Ok(Some(Damage::new(Code::INDEX_MISMATCH, cause, FETCH_BOTH).at(offset).values("0 or 1", mask)));
        }
    }
    Ok(None)
}
