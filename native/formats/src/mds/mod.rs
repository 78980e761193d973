//! MosaicML's MDS shards: a `u32` sample count, count + 1 `u32` offsets, the writer's settings as JSON, and the
//! samples. Compression covers the whole file.

mod digest;
mod sample;

use std::{ops::Range, sync::Arc};

use serde::Deserialize;

use base::{
    model::{Code, Dtype},
    text::{Command, text},
    wording::{counted, exact},
};
use storage::FileReader;

use self::sample::{ColumnEncoding, ColumnValue, SampleLayout};
use crate::{
    Audit, Evidence, Format, ReadAs,
    container::{
        Column,
        builder::{COMPRESSED_PART_BYTES, ContainerBuilder, Decoded, PIECE_TOKENS},
        byte_range::{ByteRange, Codec, RangeCursor},
        columns,
        fault::{Fault, ParseResult},
        has_ending,
        listing::Listed,
    },
    foreign,
    format::{ColumnFormat, Reader},
    integers::u32_words,
    mds::digest::HashAudit,
};

/// The writer sorts the keys.
const FIRST_KEY: &[u8] = br#"{"column_"#;
const MAX_SETTINGS_BYTES: u64 = 1 << 20;
/// The width of a `bytes` column is inferred from this many bytes of the first samples.
const WIDTH_SAMPLE_BYTES: usize = 4096;
/// No vocabulary is larger than this, but ids that are read with too wide a type nearly always are.
const MAX_IDS: u64 = 1 << 21;

/// The MDS compressions that are not supported.
const UNSUPPORTED_ENDINGS: [&str; 3] = [".mds.br", ".mds.bz2", ".mds.snappy"];

pub const FORMAT: Format = Format::new(Reader::Columns(ColumnFormat {
    is_named: |path| has_ending(path, &[".mds", ".mds.zstd", ".mds.gz"]) || has_ending(path, &UNSUPPORTED_ENDINGS),
    recognizes: |file, _| recognizes(file),
    columns: None,
    header: "its header",
    open,
}));

/// A shard and its entry in `index.json` both have these.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct MdsSettings {
    pub column_names: Vec<String>,
    pub column_encodings: Vec<String>,
    pub column_sizes: Vec<Option<u32>>,
}

#[derive(Debug, Clone)]
pub struct MdsHeader {
    pub samples: u64,
    /// The decompressed size.
    pub bytes: u64,
    pub settings: MdsSettings,
}

fn stored(file: &FileReader) -> ParseResult<ByteRange> {
    let head = file.read_up_to(0..4)?;
    let codecs = [(foreign::ZSTD, Codec::Zstd), (foreign::GZIP, Codec::Gzip)];
    // A plain shard of 559,903 samples starts with gzip's three magic bytes, so try it as plain first.
    let plain = ByteRange { range: 0..file.size(), codec: None };
    let codec = codecs.into_iter().find(|(magic, _)| head.starts_with(magic) && !has_settings(file, &plain));
    Ok(ByteRange { codec: codec.map(|it| it.1), ..plain })
}

/// Where the settings are, given a shard's first eight bytes.
fn settings_range(start: &[u8]) -> ParseResult<Range<u64>> {
    let [samples, first] = [0, 1].map(|index| u64::from(u32_words(start)[index]));
    let range = 8 + 4 * samples..first;
    if range.is_empty() || range.end - range.start > MAX_SETTINGS_BYTES {
        let samples = counted(samples, "sample");
        return Err(format!("it counts {samples}, and puts the first at byte {}", exact(first)).into());
    }
    Ok(range)
}

fn has_settings(file: &FileReader, stored: &ByteRange) -> bool {
    let range = stored.read(file, 0, 8).and_then(|start| settings_range(&start));
    range.and_then(|range| stored.read(file, range.start, FIRST_KEY.len() as u64)).is_ok_and(|key| key == FIRST_KEY)
}

/// There is no magic number, but the settings lie where the first two words say.
fn recognizes(file: &FileReader) -> bool {
    stored(file).is_ok_and(|stored| has_settings(file, &stored))
}

struct MdsShard {
    stored: ByteRange,
    samples: usize,
    layout: SampleLayout,
    dtype: Dtype,
}

fn open(file: &FileReader, read_as: &ReadAs, listed: Option<Listed>) -> ParseResult<ContainerBuilder> {
    if let Some(ending) = UNSUPPORTED_ENDINGS.iter().find(|ending| file.source.name().ends_with(*ending)) {
        let cause = format!("it is compressed as {ending}, and only zstd and gz can be read.");
        return Err(Fault::NoTokens(
            cause,
            "Decompress it into the same folder, with a name that ends in .mds.".into(),
        ));
    }
    let listed = listed.and_then(Listed::mds_file);
    // Unless its size matches the listing, a compressed shard must be decompressed to find where it was truncated.
    let has_listed_size = listed.is_some_and(|listed| listed.bytes == file.size());
    let stored = stored(file)?;
    let mut cursor = stored.cursor(file, 0)?;
    let (offsets, settings) = read_header(&mut cursor)?;
    let (columns, layout) = find_tokens(&settings, read_as)?;

    let first_samples = read_first_samples(&mut stored.cursor(file, offsets[0].into())?, &offsets);
    let values: Vec<_> = first_samples.iter().map_while(|sample| layout.value(sample).ok()).collect();
    let (dtype, dtype_evidence) = dtype_of(layout.encoding, &values, read_as);
    let by_size = (stored.codec.is_none() || has_listed_size)
        && values.first().is_some_and(|first| layout.size_gives_tokens(first));
    let evidence = match stored.codec {
        None => "The file has the offsets and the settings of an MDS shard.",
        Some(_) => "The file decompresses to the offsets and the settings of an MDS shard.",
    };
    let mut builder = ContainerBuilder::new(columns, layout.column, dtype, evidence);
    builder.dtype_evidence = dtype_evidence.unwrap_or(builder.dtype_evidence);
    let audit = listed.and_then(|listed| HashAudit::of(&file.source, &listed.hashes));
    builder.checksum = audit.map(|audit| Arc::new(audit) as Arc<dyn Audit>);
    let samples = offsets.len() - 1;
    builder.declared = Some(MdsHeader { samples: samples as u64, bytes: offsets[samples].into(), settings });
    let shard = Arc::new(MdsShard { stored, samples, layout, dtype });
    add_samples(&mut builder, &shard, file, &offsets, (!by_size).then_some(cursor))?;
    Ok(builder)
}

fn read_header(cursor: &mut RangeCursor) -> ParseResult<(Vec<u32>, MdsSettings)> {
    let start = cursor.take(8)?;
    let range = settings_range(&start)?;
    let offsets = u32_words(&[&start[4..], &cursor.take(range.start - 8)?].concat());
    let settings: MdsSettings = serde_json::from_slice(&cursor.take(range.end - range.start)?)
        .map_err(|error| format!("its settings are not those of an MDS shard ({error})"))?;
    if [settings.column_encodings.len(), settings.column_sizes.len()] != [settings.column_names.len(); 2] {
        return Err("its settings do not give each column a name, an encoding and a size".into());
    }
    Ok((offsets, settings))
}

fn find_tokens(settings: &MdsSettings, read_as: &ReadAs) -> ParseResult<(Vec<Column>, SampleLayout)> {
    let describe = |(name, kind): (&String, &String)| Column {
        name: name.clone(),
        kind: kind.clone(),
        holds_integers: ColumnEncoding::named(kind).is_some(),
    };
    let columns: Vec<_> = settings.column_names.iter().zip(&settings.column_encodings).map(describe).collect();
    let column =
        columns::choose(&columns, read_as, text!("Export its text as JSONL, and give that to {}.", Command::Tokenize))?;
    let encoding = ColumnEncoding::named(&columns[column].kind).expect("a chosen column holds integers");
    Ok((columns, SampleLayout { sizes: settings.column_sizes.clone(), column, encoding }))
}

fn sample_bytes(bounds: &[u32]) -> ParseResult<u64> {
    Ok(bounds[1].checked_sub(bounds[0]).ok_or("its end offset is before its start")?.into())
}

/// The first few samples. It stops at one that cannot be read, which `add_samples` reports.
fn read_first_samples(cursor: &mut RangeCursor, offsets: &[u32]) -> Vec<Vec<u8>> {
    let first_samples =
        offsets.windows(2).take_while(|bounds| bounds[0].saturating_sub(offsets[0]) < WIDTH_SAMPLE_BYTES as u32);
    first_samples.take(WIDTH_SAMPLE_BYTES).map_while(|bounds| cursor.take(sample_bytes(bounds).ok()?).ok()).collect()
}

/// The element type, with evidence unless the column's encoding states the type.
fn dtype_of(encoding: ColumnEncoding, values: &[ColumnValue], read_as: &ReadAs) -> (Dtype, Option<Evidence>) {
    match (encoding, read_as.dtype.filter(|dtype| dtype.is_integer())) {
        (ColumnEncoding::Array { dtype: Some(dtype), .. }, _) => (dtype, None),
        (ColumnEncoding::Array { .. }, _) => {
            let dtype = values.first().and_then(|first| first.dtype).unwrap_or(Dtype::Int64);
            (dtype, Some(format!("Each array states its type, and the first says {}.", dtype.name()).into()))
        }
        (ColumnEncoding::Bytes, Some(dtype)) => (dtype, Some("You chose it.".into())),
        (ColumnEncoding::Bytes, None) => {
            let fits = |dtype: &Dtype| {
                let ids = values.iter().flat_map(|value| value.data.chunks(dtype.width())).take(WIDTH_SAMPLE_BYTES);
                let is_too_large = |id: &&[u8]| id.iter().rfold(0, |high, &low| high << 8 | u64::from(low)) >= MAX_IDS;
                values.iter().all(|value| value.tokens(*dtype).is_ok())
                    && ids.clone().filter(is_too_large).count() * 10 <= ids.count()
            };
            let dtype = [Dtype::Int64, Dtype::Int32].into_iter().find(fits).unwrap_or(Dtype::Uint16);
            let evidence = Evidence::guess(format!(
                "the column is plain bytes, and {} is the widest type in which its first values are ids.",
                dtype.name()
            ));
            (dtype, Some(evidence))
        }
    }
}

/// Adds the samples as parts. It counts each one's tokens by reading it from `cursor`, or from its size if there is no
/// cursor.
fn add_samples(
    builder: &mut ContainerBuilder,
    shard: &Arc<MdsShard>,
    file: &FileReader,
    offsets: &[u32],
    mut cursor: Option<RangeCursor>,
) -> ParseResult<()> {
    let is_plain = shard.stored.codec.is_none();
    let mut count = |bounds: &[u32]| match &mut cursor {
        _ if is_plain && u64::from(bounds[1]) > file.size() => Err(Fault::Truncated),
        Some(cursor) => shard.layout.value(&cursor.take(sample_bytes(bounds)?)?)?.tokens(shard.dtype),
        None => shard.layout.tokens_in(sample_bytes(bounds)?, shard.dtype),
    };
    let add_part = |builder: &mut ContainerBuilder, samples: Range<usize>, tokens| {
        let (shard, what) = (shard.clone(), ("the part from sample", samples.start as u64));
        let first_row = Some(std::mem::replace(&mut builder.rows, samples.end as u64));
        builder.add_part(what, first_row, tokens, Box::new(move |file| shard.decode(file, samples.clone())));
    };
    let (mut first, mut tokens) = (0, 0);
    for (sample, bounds) in offsets.windows(2).enumerate() {
        match count(bounds) {
            Ok(more) => tokens += more,
            Err(fault) => {
                if first < sample {
                    add_part(builder, first..sample, tokens);
                }
                let what = format!("sample {} of {}", exact(sample as u64), exact(shard.samples as u64));
                return Ok(builder.report_fault(Code::CORRUPT_FRAME, &what, fault, file)?);
            }
        }
        let is_full = if is_plain {
            tokens >= PIECE_TOKENS
        } else {
            u64::from(bounds[1] - offsets[first]) >= COMPRESSED_PART_BYTES
        };
        if is_full || sample + 1 == shard.samples {
            add_part(builder, first..sample + 1, tokens);
            (first, tokens) = (sample + 1, 0);
        }
    }
    match cursor.map_or(Ok(!is_plain || u64::from(offsets[shard.samples]) == file.size()), |mut it| it.is_at_end()) {
        Ok(true) => {}
        Ok(false) => builder.report_trailing("the last sample"),
        Err(fault) => builder.report_fault(Code::CORRUPT_FRAME, "the compressed data", fault, file)?,
    }
    Ok(())
}

impl MdsShard {
    fn decode(&self, file: &FileReader, samples: Range<usize>) -> ParseResult<Decoded> {
        let offsets =
            u32_words(&self.stored.read(file, 4 + 4 * samples.start as u64, 4 * (samples.len() as u64 + 1))?);
        let (mut cursor, mut decoded) = (self.stored.cursor(file, offsets[0].into())?, Decoded::default());
        for (bounds, number) in offsets.windows(2).zip(samples.start as u64..) {
            let sample = cursor.take(sample_bytes(bounds)?)?;
            let value = self.layout.value(&sample).and_then(|value| value.tokens(self.dtype).map(|_| value));
            let value = value.map_err(|fault| match fault {
                Fault::Damaged(why) => format!("in sample {}, {why}", exact(number)).into(),
                fault => fault,
            })?;
            decoded.starts.push((decoded.ids.len() / self.dtype.width()) as u64);
            decoded.ids.extend_from_slice(value.data);
        }
        Ok(decoded)
    }
}
