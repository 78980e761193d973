//! LitData's chunks: a `u32` item count, count + 1 `u32` offsets, and the items. Only the folder's `index.json` says
//! what an item holds. Compression covers the whole file.

use std::{ops::Range, path::Path, sync::Arc};

use serde::Deserialize;

use base::{
    model::{Code, Dtype},
    text::{Opt, text},
    wording::{counted, exact, quoted_list},
};
use storage::{FileReader, access, walk::file_name};

use crate::{
    Damage, Format, ReadAs,
    container::{
        Column,
        builder::{COMPRESSED_PART_BYTES, ContainerBuilder, Decoded, PIECE_TOKENS},
        byte_range::{ByteRange, Codec},
        fault::{Fault, ParseResult},
        listing::{INDEX, Listed},
    },
    foreign,
    format::{ColumnFormat, Reader},
    integers::u32_words,
};

pub const FORMAT: Format = Format::new(Reader::Columns(ColumnFormat {
    is_named: |path| has_chunk_name(path) && access::exists(path.with_file_name(INDEX)),
    recognizes: |file, head| has_chunk_name(&file.source.path) && offsets_follow_count(head),
    columns: None,
    header: "its header",
    open,
}));

/// A chunk's entry in `index.json`.
#[derive(Debug, Deserialize)]
pub struct ChunkEntry {
    pub filename: String,
    #[serde(rename = "chunk_size")]
    items: u64,
    /// Its tokens. Null if each item starts with the size of its array, as any loader but `TokensLoader` writes.
    dim: Option<u64>,
    /// Filled in from the index's `config`.
    #[serde(skip)]
    pub config: Arc<IndexConfig>,
}

#[derive(Debug, Default, Deserialize)]
pub struct IndexConfig {
    /// The serializer of each of an item's fields.
    data_format: Option<Vec<String>>,
    encryption: Option<serde_json::Value>,
    /// Set if items are compressed inside the file, singly or in batches.
    compression_level: Option<String>,
}

/// `chunk-RANK-NUMBER.bin`, with any compression before the ending.
fn has_chunk_name(path: &Path) -> bool {
    let name = file_name(path);
    let numbers = name.strip_prefix("chunk-").filter(|_| name.ends_with(".bin")).and_then(|it| it.split('.').next());
    numbers.and_then(|it| it.split_once('-')).is_some_and(|(a, b)| a.parse::<u32>().and(b.parse::<u32>()).is_ok())
}

fn offsets_follow_count(head: &[u8]) -> bool {
    matches!(u32_words(head)[..], [items, first, ..] if u64::from(first) == 4 * (u64::from(items) + 2))
}

/// The number after the colon indexes LitData's own table of PyTorch's or NumPy's types.
fn dtype_of(serializer: &str) -> Option<Dtype> {
    use Dtype::*;
    let (kind, number) = serializer.split_once(':')?;
    let types: &[Dtype] = match kind {
        "no_header_numpy" => &[Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64],
        "no_header_tensor" => &[Uint8, Int8, Int16, Int16, Int32, Int32, Int64, Int64],
        _ => return None,
    };
    match (kind, number.parse::<usize>().ok()?) {
        ("no_header_tensor", 20) => Some(Uint16),
        ("no_header_tensor", number) => types.get(number.checked_sub(11)?).copied(),
        (_, number) => types.get(number).copied(),
    }
}

/// The element type and its evidence.
fn element_type(entry: Option<&ChunkEntry>, read_as: &ReadAs) -> ParseResult<(Dtype, String)> {
    let Some(IndexConfig { data_format, encryption, compression_level }) = entry.map(|entry| &*entry.config) else {
        let cause = format!("it is a LitData chunk, and no {INDEX} beside it lists it and gives its element type.");
        let missing = Fault::NoTokens(cause, text!("Fetch the index, or give the type with {}.", Opt::Dtype));
        return read_as.dtype.filter(|it| it.is_integer()).map(|it| (it, "You chose it.".into())).ok_or(missing);
    };
    let fields = data_format.as_deref().unwrap_or_default();
    let cause = match (fields, fields.first().and_then(|field| dtype_of(field))) {
        _ if encryption.is_some() => "it is an encrypted LitData chunk.".into(),
        _ if compression_level.is_some() => "it is a LitData chunk whose items are compressed inside it.".into(),
        ([only], Some(dtype)) => return Ok((dtype, format!("{INDEX} gives it as {only}."))),
        _ => format!("it is a LitData chunk whose items hold {}, and not one array of ids.", quoted_list(fields)),
    };
    Err(Fault::NoTokens(cause, "Write the tokens again with LitData's TokensLoader, unencrypted.".into()))
}

struct Chunk {
    stored: ByteRange,
    dtype: Dtype,
    /// The bytes of an item before its ids.
    prefix: u32,
}

impl Chunk {
    fn tokens_between(&self, bounds: &[u32]) -> ParseResult<u64> {
        let bytes = bounds[1].checked_sub(bounds[0]).and_then(|bytes| bytes.checked_sub(self.prefix));
        let (bytes, width) = (u64::from(bytes.ok_or("its end offset is before its start")?), self.dtype.width() as u64);
        let uneven = || format!("its {} are no whole number of {}", counted(bytes, "byte"), self.dtype.name()).into();
        bytes.is_multiple_of(width).then_some(bytes / width).ok_or_else(uneven)
    }

    fn decode(&self, file: &FileReader, items: Range<usize>) -> ParseResult<Decoded> {
        let offsets = u32_words(&self.stored.read(file, 4 + 4 * items.start as u64, 4 * (items.len() as u64 + 1))?);
        let (mut cursor, mut decoded) = (self.stored.cursor(file, offsets[0].into())?, Decoded::default());
        for bounds in offsets.windows(2) {
            let bytes = self.tokens_between(bounds)? * self.dtype.width() as u64;
            if u32_words(&cursor.take(self.prefix.into())?).iter().any(|&size| u64::from(size) != bytes) {
                return Err("an item's size differs from what its offsets say".into());
            }
            decoded.starts.push((decoded.ids.len() / self.dtype.width()) as u64);
            decoded.ids.extend(cursor.take(bytes)?);
        }
        Ok(decoded)
    }
}

fn open(file: &FileReader, read_as: &ReadAs, listed: Option<Listed>) -> ParseResult<ContainerBuilder> {
    let entry = listed.and_then(|listed| listed.entry.litdata.as_ref());
    let ((dtype, evidence), head) = (element_type(entry, read_as)?, file.read_up_to(0..8)?);
    let stored = ByteRange { range: 0..file.size(), codec: head.starts_with(foreign::ZSTD).then_some(Codec::Zstd) };
    let mut cursor = stored.cursor(file, 0)?;
    let start = cursor.take(8)?;
    if !offsets_follow_count(&start) {
        return Err("its first offset is not where its item count puts it".into());
    }
    let offsets = u32_words(&[&start[4..], &cursor.take(4 * u64::from(u32_words(&start)[0]))?].concat());
    let column = Column { name: "tokens".into(), kind: dtype.name().into(), holds_integers: true };
    let mut builder = ContainerBuilder::new(vec![column], 0, dtype, "");
    builder.format_evidence = "The file has the name and the offsets of a LitData chunk.".into();
    builder.dtype_evidence = evidence.into();

    let (is_plain, items) = (stored.codec.is_none(), offsets.len() - 1);
    let chunk = Arc::new(Chunk { stored, dtype, prefix: if entry.is_some_and(|it| it.dim.is_none()) { 4 } else { 0 } });
    let part_tokens = if is_plain { PIECE_TOKENS } else { COMPRESSED_PART_BYTES / dtype.width() as u64 };
    let count = |item: usize| match chunk.tokens_between(&offsets[item..]) {
        _ if is_plain && u64::from(offsets[item + 1]) > file.size() => Err(Fault::Truncated),
        tokens => tokens,
    };
    let readable = (0..items).take_while(|&item| count(item).is_ok()).count();
    let (mut first, mut tokens) = (0, 0);
    for item in 0..readable {
        tokens += count(item)?;
        if tokens >= part_tokens || item + 1 == readable {
            let (chunk, what) = (chunk.clone(), ("the part from item", first as u64));
            builder.add_part(
                what,
                Some(first as u64),
                tokens,
                Box::new(move |file| chunk.decode(file, first..item + 1)),
            );
            (first, tokens) = (item + 1, 0);
        }
    }
    builder.rows = readable as u64;
    if let Some(Err(fault)) = (readable < items).then(|| count(readable)) {
        let what = format!("item {} of {}", exact(readable as u64), exact(items as u64));
        builder.report_fault(Code::CORRUPT_FRAME, &what, fault, file)?;
    } else if is_plain && u64::from(offsets[items]) < file.size() {
        builder.report_trailing("the last item");
    } else if let Some(damage) = entry.and_then(|entry| against_index(entry, &builder)) {
        builder.report(damage);
    }
    Ok(builder)
}

fn against_index(entry: &ChunkEntry, builder: &ContainerBuilder) -> Option<Damage> {
    let counts =
        [("item", entry.items, builder.rows), ("token", entry.dim.unwrap_or(builder.tokens()), builder.tokens())];
    let (noun, expected, actual) = counts.into_iter().find(|(_, expected, actual)| expected != actual)?;
    let cause = format!("it holds {}, {INDEX} says {}.", counted(actual, noun), exact(expected));
    let hint = "The chunk and its index come from different runs. Fetch or write them again.";
    Some(Damage::new(Code::INDEX_MISMATCH, cause, hint).values(exact(expected), exact(actual)))
}
