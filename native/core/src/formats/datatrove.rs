//! datatrove's `.ds`, which nanotron reads: bare tokens. `.ds.index` holds each document's end as a `u64`,
//! `.ds.metadata` the tokenizer, the width and the count as text, and `.ds.loss` a 0 or a 1 for each token.

use std::{ops::Range, sync::Arc};

use super::{
    Audit, Contents, Damage, DocumentEnds, DocumentIndex, Dtype, Layout, OpenData, Parsed, ReadAs, Rows, ShardFormat,
    Sidecar,
    paired::{self, FETCH_BOTH, Paired, READ_BARE},
    rows::{blocks, packed_length},
    sidecar::OpenSidecar,
};
use crate::{
    checks::Code,
    failure::Result,
    memory::Peek,
    task::Task,
    walk::file_name,
    wording::{counted, exact},
};

const MOST_METADATA_BYTES: u64 = 1 << 14;
/// What datatrove writes for a tokenizer that has no name.
pub const NAMELESS: &str = "Unknown Tokenizer";

pub(super) const FORMAT: Paired = Paired {
    ids: &[ShardFormat::Datatrove],
    data_ending: ".ds",
    sidecar_endings: &[".ds.index", ".ds.metadata", ".ds.loss"],
    is_index: |_| true,
    open,
};

#[derive(Debug, Default)]
pub struct Sidecars {
    pub index: Option<Sidecar>,
    pub metadata: Option<Sidecar>,
    pub loss: Option<Sidecar>,
}

pub struct Metadata {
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

fn open(data: &Peek, read_as: &ReadAs) -> Result<Option<Parsed>> {
    let [index, metadata, loss] = [0, 1, 2].map(|which| Sidecar::beside(data, ".ds", FORMAT.sidecar_endings[which]));
    let sidecars = Sidecars { index: index?, metadata: metadata?, loss: loss? };
    if sidecars.all().next().is_none() {
        return Ok(None);
    }
    let mut parsed = parse(sidecars, data.source.bytes, read_as)?;
    // Shuffling chunks cuts documents, and enters the cuts in the index as if documents ended there.
    if file_name(&data.source.path).ends_with("_chunk_shuffled.ds") {
        parsed.contents.rows = Rows::Packed(None);
    }
    Ok(Some(parsed))
}

impl Sidecars {
    fn all(&self) -> impl Iterator<Item = &Sidecar> {
        [&self.index, &self.metadata, &self.loss].into_iter().flatten()
    }
}

pub fn parse(sidecars: Sidecars, data_bytes: u64, read_as: &ReadAs) -> Result<Parsed> {
    let (mut counts, mut damage, mut rows) = (Vec::new(), None, Rows::Lost);
    if let Some(index) = &sidecars.index {
        let (reader, documents) = (index.open()?, index.bytes() / 8);
        if index.bytes().is_multiple_of(8) {
            let tokens = reader.number::<8>(0, documents.saturating_sub(1))?;
            let ends = reader.numbers::<8>(0, 0..1024)?;
            let lengths: Vec<_> =
                ends.iter().zip([0].iter().chain(&ends)).map(|(end, start)| end.wrapping_sub(*start)).collect();
            rows = match packed_length(&lengths, documents, tokens) {
                Some(length) => Rows::Packed(Some(length)),
                None => Rows::Documents(Arc::new(index.clone())),
            };
            counts.push((index.name(), tokens));
        } else {
            let cause =
                format!("{} has {}, which ends inside an entry of 8.", index.name(), counted(index.bytes(), "byte"));
            damage = Some(Damage::new(Code::IndexMismatch, cause, FETCH_BOTH));
        }
    }
    let mut metadata = None;
    if let Some(file) = &sidecars.metadata {
        metadata = Metadata::parse(&file.open()?.read(0..MOST_METADATA_BYTES)?);
        counts.extend(metadata.as_ref().map(|metadata| (file.name(), metadata.tokens)));
        if metadata.is_none() {
            let cause = format!("{} does not give a tokenizer, a width of 2 or 4, and a count.", file.name());
            damage = damage.or(Some(Damage::new(Code::BadHeader, cause, "Fetch or write it again.")));
        }
    }
    counts.extend(sidecars.loss.iter().map(|loss| (loss.name(), loss.bytes())));

    let by_size = counts.iter().find_map(|(name, tokens)| {
        let dtype = dtype_of(data_bytes.checked_div(*tokens)?).filter(|_| data_bytes.is_multiple_of(*tokens))?;
        Some((dtype, format!("The file has {} bytes for each token that {name} counts.", dtype.width())))
    });
    let (dtype, dtype_evidence) = (read_as.dtype.map(|dtype| (dtype, "You chose it.".into())))
        .or_else(|| metadata.as_ref()?.dtype.map(|it| (it, format!("The metadata says {} bytes a token.", it.width()))))
        .or(by_size)
        .unwrap_or((Dtype::Uint16, "A guess: no sidecar says, and this is datatrove's default.".into()));
    let held = data_bytes / dtype.width() as u64;
    let (name, promised) = (counts.iter().find(|(_, tokens)| *tokens != held).or(counts.first()).cloned())
        .unwrap_or(("its size".into(), held));
    let names: Vec<_> = sidecars.all().map(Sidecar::name).collect();
    let contents = Contents {
        rows,
        tokenizer_name: metadata.and_then(|metadata| metadata.tokenizer),
        sidecars: sidecars.all().filter_map(Sidecar::source).collect(),
        format_evidence: format!("Its sidecars say so: {}.", names.join(", ")),
        dtype_evidence,
        audit: Some(Arc::new(sidecars)),
        ..Contents::default()
    };
    let parsed = paired::measured(Layout::new(ShardFormat::Datatrove, dtype, 0), contents, &name, promised, data_bytes);
    Ok(Parsed { damage: damage.or(parsed.damage), ..parsed })
}

impl DocumentIndex for Sidecar {
    fn open(&self, _: OpenData) -> Result<Box<dyn DocumentEnds>> {
        Ok(Box::new(Ends { documents: self.bytes() / 8, reader: Sidecar::open(self)? }))
    }
}

struct Ends {
    documents: u64,
    reader: OpenSidecar,
}

impl DocumentEnds for Ends {
    fn documents(&self) -> u64 {
        self.documents
    }

    fn ends(&self, documents: Range<u64>) -> Result<Vec<u64>> {
        self.reader.numbers::<8>(0, documents)
    }
}

impl Audit for Sidecars {
    fn run(&self, task: &Task) -> Result<Vec<Damage>> {
        let falling = self.index.iter().map(|index| falling_end(index, task));
        falling.chain(self.loss.iter().map(|loss| stray_mask(loss, task))).filter_map(Result::transpose).collect()
    }
}

fn falling_end(index: &Sidecar, task: &Task) -> Result<Option<Damage>> {
    let (reader, mut previous) = (Sidecar::open(index)?, 0);
    for block in blocks(0..index.bytes() / 8) {
        task.proceed()?;
        for (end, document) in reader.numbers::<8>(0, block.clone())?.into_iter().zip(block) {
            if end < previous {
                let [document, start, actual] = [document, previous, end].map(exact);
                let cause = format!("{} has document {document} start at {start} and end at {actual}.", index.name());
                let damage = Damage::new(Code::IndexMismatch, cause, READ_BARE).at(end);
                return Ok(Some(damage.values(format!("at least {start}"), actual)));
            }
            previous = end;
        }
    }
    Ok(None)
}

fn stray_mask(loss: &Sidecar, task: &Task) -> Result<Option<Damage>> {
    let reader = Sidecar::open(loss)?;
    for block in blocks(0..loss.bytes()) {
        task.proceed()?;
        let masks = reader.read(block.clone())?;
        if masks.iter().fold(0, |bits, mask| bits | mask) > 1
            && let Some((mask, offset)) = masks.into_iter().zip(block).find(|&(mask, _)| mask > 1)
        {
            let cause = format!("{} has {mask} for this token, where a mask is 0 or 1.", loss.name());
            return Ok(Some(Damage::new(Code::IndexMismatch, cause, FETCH_BOTH).at(offset).values("0 or 1", mask)));
        }
    }
    Ok(None)
}
