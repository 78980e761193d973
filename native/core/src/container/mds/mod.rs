//! MosaicML's MDS shards: a `u32` count, one more `u32` offsets than samples, the writer's settings as JSON, and the
//! samples. Compression covers the whole file.

mod sample;

use std::{ops::Range, sync::Arc};

use serde::Deserialize;

use self::sample::{Encoding, SampleLayout, Value};
use super::{
    Column, FileBytes, columns,
    fault::{Fault, Outcome},
    stored::{Codec, Cursor, Stored},
    survey::{COMPRESSED_PART_BYTES, Decoded, PIECE_TOKENS, Survey},
};
use crate::{
    checks::Code,
    formats::{Dtype, ReadAs, foreign},
    wording::{counted, exact},
};

/// The writer sorts the keys.
const FIRST_KEY: &[u8] = br#"{"column_"#;
const MOST_SETTINGS_BYTES: u64 = 1 << 20;
/// The width of a `bytes` column is judged on the first samples, up to this many bytes of them.
const JUDGED_BYTES: usize = 4096;
/// No vocabulary is larger. Narrower ids read as wider ones nearly always are.
const MOST_IDS: u64 = 1 << 21;

/// A shard and its entry in `index.json` both have these.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Settings {
    pub column_names: Vec<String>,
    pub column_encodings: Vec<String>,
    pub column_sizes: Vec<Option<u32>>,
}

#[derive(Debug, Clone)]
pub struct Declared {
    pub samples: u64,
    /// Decompressed.
    pub bytes: u64,
    pub settings: Settings,
}

fn stored(file: FileBytes) -> Outcome<Stored> {
    let head = file.read_up_to(0, 4)?;
    let codecs = [(foreign::ZSTD, Codec::Zstd), (foreign::GZIP, Codec::Gzip)];
    // 559,903 samples are counted by the three bytes that start a gzip file.
    let plain = Stored { range: 0..file.length, codec: None };
    let codec = codecs.into_iter().find(|(magic, _)| head.starts_with(magic) && !has_settings(file, &plain));
    Ok(Stored { codec: codec.map(|it| it.1), ..plain })
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// From a shard's first eight bytes.
fn settings_range(start: &[u8]) -> Outcome<Range<u64>> {
    let [samples, first] = [0, 1].map(|index| u64::from(words(start)[index]));
    let range = 8 + 4 * samples..first;
    if range.is_empty() || range.end - range.start > MOST_SETTINGS_BYTES {
        let samples = counted(samples, "sample");
        return Err(format!("it counts {samples}, and puts the first at byte {}", exact(first)).into());
    }
    Ok(range)
}

fn has_settings(file: FileBytes, stored: &Stored) -> bool {
    let range = stored.read(file, 0, 8).and_then(|start| settings_range(&start));
    range.and_then(|range| stored.read(file, range.start, FIRST_KEY.len() as u64)).is_ok_and(|key| key == FIRST_KEY)
}

/// There is no magic number, but the settings lie where the first two words say.
pub fn recognizes(file: FileBytes) -> bool {
    stored(file).is_ok_and(|stored| has_settings(file, &stored))
}

struct Shard {
    stored: Stored,
    samples: usize,
    layout: SampleLayout,
    dtype: Dtype,
}

/// Unless `size_is_vouched_for`, a compressed shard is decompressed, since only that shows where a cut one ends.
pub fn open(file: FileBytes, read_as: &ReadAs, size_is_vouched_for: bool) -> Outcome<Survey> {
    let stored = stored(file)?;
    let mut cursor = stored.cursor(file, 0)?;
    let (offsets, settings) = read_header(&mut cursor)?;
    let (columns, layout) = find_tokens(&settings, read_as)?;

    let opening = opening_samples(&mut stored.cursor(file, offsets[0].into())?, &offsets);
    let values: Vec<_> = opening.iter().map_while(|sample| layout.value(sample).ok()).collect();
    let (dtype, dtype_evidence) = dtype_of(layout.encoding, &values, read_as);
    let by_size = (stored.codec.is_none() || size_is_vouched_for)
        && values.first().is_some_and(|first| layout.size_gives_tokens(first));
    let evidence = match stored.codec {
        None => "The file has the offsets and the settings of an MDS shard.",
        Some(_) => "The file decompresses to the offsets and the settings of an MDS shard.",
    };
    let mut survey = Survey::new(columns, layout.column, dtype, evidence);
    survey.dtype_evidence = dtype_evidence.unwrap_or(survey.dtype_evidence);
    let samples = offsets.len() - 1;
    survey.declared = Some(Declared { samples: samples as u64, bytes: offsets[samples].into(), settings });
    let shard = Arc::new(Shard { stored, samples, layout, dtype });
    survey_samples(&mut survey, &shard, file, &offsets, (!by_size).then_some(cursor))?;
    Ok(survey)
}

fn read_header(cursor: &mut Cursor) -> Outcome<(Vec<u32>, Settings)> {
    let start = cursor.take(8)?;
    let range = settings_range(&start)?;
    let offsets = words(&[&start[4..], &cursor.take(range.start - 8)?].concat());
    let settings: Settings = serde_json::from_slice(&cursor.take(range.end - range.start)?)
        .map_err(|error| format!("its settings are not those of an MDS shard ({error})"))?;
    if [settings.column_encodings.len(), settings.column_sizes.len()] != [settings.column_names.len(); 2] {
        return Err("its settings do not give each column a name, an encoding and a size".into());
    }
    Ok((offsets, settings))
}

fn find_tokens(settings: &Settings, read_as: &ReadAs) -> Outcome<(Vec<Column>, SampleLayout)> {
    let describe = |(name, kind): (&String, &String)| Column {
        name: name.clone(),
        kind: kind.clone(),
        holds_integers: Encoding::named(kind).is_some(),
    };
    let columns: Vec<_> = settings.column_names.iter().zip(&settings.column_encodings).map(describe).collect();
    let column =
        columns::choose(&columns, read_as, "Export its text as JSONL, and run `shardscope tokenize` on that.")?;
    let encoding = Encoding::named(&columns[column].kind).expect("a chosen column holds integers");
    Ok((columns, SampleLayout { sizes: settings.column_sizes.clone(), column, encoding }))
}

fn size_of(bounds: &[u32]) -> Outcome<u64> {
    Ok(bounds[1].checked_sub(bounds[0]).ok_or("the offsets end it before it starts")?.into())
}

/// Up to the first that cannot be read, which the survey reports.
fn opening_samples(cursor: &mut Cursor, offsets: &[u32]) -> Vec<Vec<u8>> {
    let opening = offsets.windows(2).take_while(|bounds| bounds[0].saturating_sub(offsets[0]) < JUDGED_BYTES as u32);
    opening.take(JUDGED_BYTES).map_while(|bounds| cursor.take(size_of(bounds).ok()?).ok()).collect()
}

/// With the evidence, where that is more than the column's type.
fn dtype_of(encoding: Encoding, values: &[Value], read_as: &ReadAs) -> (Dtype, Option<String>) {
    match (encoding, read_as.dtype.filter(|dtype| dtype.is_integer())) {
        (Encoding::Array { dtype: Some(dtype), .. }, _) => (dtype, None),
        (Encoding::Array { .. }, _) => {
            let dtype = values.first().and_then(|first| first.dtype).unwrap_or(Dtype::Int64);
            (dtype, Some(format!("Each array states its type, and the first says {}.", dtype.name())))
        }
        (Encoding::Bytes, Some(dtype)) => (dtype, Some("You chose it.".into())),
        (Encoding::Bytes, None) => {
            let fits = |dtype: &Dtype| {
                let ids = values.iter().flat_map(|value| value.data.chunks(dtype.width())).take(JUDGED_BYTES);
                let is_too_large = |id: &&[u8]| id.iter().rfold(0, |high, &low| high << 8 | u64::from(low)) >= MOST_IDS;
                values.iter().all(|value| value.tokens(*dtype).is_ok())
                    && ids.clone().filter(is_too_large).count() * 10 <= ids.count()
            };
            let dtype = [Dtype::Int64, Dtype::Int32].into_iter().find(fits).unwrap_or(Dtype::Uint16);
            let evidence = format!(
                "A guess: the column is plain bytes, and {} is the widest type in which its first values are ids. \
                 Give --dtype if it is wrong.",
                dtype.name()
            );
            (dtype, Some(evidence))
        }
    }
}

/// Counts each sample's tokens: by reading it from `cursor`, or without one from its size.
fn survey_samples(
    survey: &mut Survey,
    shard: &Arc<Shard>,
    file: FileBytes,
    offsets: &[u32],
    mut cursor: Option<Cursor>,
) -> Outcome<()> {
    let is_plain = shard.stored.codec.is_none();
    let mut count = |bounds: &[u32]| match &mut cursor {
        _ if is_plain && u64::from(bounds[1]) > file.length => Err(Fault::Cut),
        Some(cursor) => shard.layout.value(&cursor.take(size_of(bounds)?)?)?.tokens(shard.dtype),
        None => shard.layout.tokens_in(size_of(bounds)?, shard.dtype),
    };
    let add_part = |survey: &mut Survey, samples: Range<usize>, tokens| {
        let (shard, what) = (shard.clone(), ("the part from sample", samples.start as u64));
        let first_row = Some(std::mem::replace(&mut survey.rows, samples.end as u64));
        survey.add_part(what, first_row, tokens, Box::new(move |file| shard.decode(file, samples.clone())));
    };
    let (mut first, mut tokens) = (0, 0);
    for (sample, bounds) in offsets.windows(2).enumerate() {
        match count(bounds) {
            Ok(more) => tokens += more,
            Err(fault) => {
                if first < sample {
                    add_part(survey, first..sample, tokens);
                }
                let what = format!("sample {} of {}", exact(sample as u64), exact(shard.samples as u64));
                return Ok(survey.report_fault(Code::CorruptFrame, &what, fault, file)?);
            }
        }
        let is_full = if is_plain {
            tokens >= PIECE_TOKENS
        } else {
            u64::from(bounds[1] - offsets[first]) >= COMPRESSED_PART_BYTES
        };
        if is_full || sample + 1 == shard.samples {
            add_part(survey, first..sample + 1, tokens);
            (first, tokens) = (sample + 1, 0);
        }
    }
    match cursor.map_or(Ok(!is_plain || u64::from(offsets[shard.samples]) == file.length), |mut it| it.is_at_end()) {
        Ok(true) => {}
        Ok(false) => survey.report_trailing("the last sample"),
        Err(fault) => survey.report_fault(Code::CorruptFrame, "the compressed data", fault, file)?,
    }
    Ok(())
}

impl Shard {
    fn decode(&self, file: FileBytes, samples: Range<usize>) -> Outcome<Decoded> {
        let offsets = words(&self.stored.read(file, 4 + 4 * samples.start as u64, 4 * (samples.len() as u64 + 1))?);
        let (mut cursor, mut decoded) = (self.stored.cursor(file, offsets[0].into())?, Decoded::default());
        for (bounds, number) in offsets.windows(2).zip(samples.start as u64..) {
            let sample = cursor.take(size_of(bounds)?)?;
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
