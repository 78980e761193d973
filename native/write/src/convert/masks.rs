//! Writes a shard's mask beside it, in the form that its format's trainer reads.

use std::ops::Range;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, Split, Tokens},
    text::{Opt, text},
};
use dataset::{
    Shard,
    masks::{MaskReader, runs_within},
};
use formats::{MaskKind, mask_name};
use manifest::WrittenSidecar;

use crate::{
    DocumentStart, OutputFormat,
    output::{ClosedShard, Partials},
    pipeline::{DocumentChunk, ShardSink, ShardStyle, SinkSettings, Splits},
};

/// PyTorch's.
const IGNORED_LABEL: i32 = -100;

/// A mask is written as a shard of its own: of labels, or of a byte for each token.
pub(crate) struct MaskFile {
    name: String,
    style: ShardStyle,
}

impl MaskFile {
    pub fn beside(shard: &str, format: OutputFormat) -> Result<Self> {
        let (name, format, dtype) = match (format, mask_name(shard)) {
            (OutputFormat::Datatrove, _) => (format!("{shard}.loss"), OutputFormat::Raw, Dtype::Uint8),
            (OutputFormat::Megatron, Some((name, MaskKind::Labels))) => (name, format, Dtype::Int32),
            (OutputFormat::Raw | OutputFormat::Npy, Some((name, MaskKind::Loss))) => (name, format, Dtype::Uint8),
            _ => {
                let message = format!("The data has a mask, and no trainer would look for one beside {shard}.");
                let hint = text!("Set {} to datatrove or megatron, which keep the mask.", Opt::Format);
                return Err(Failure::new(FailureCode::BadOption, message, hint));
            }
        };
        Ok(Self { name, style: ShardStyle { format, dtype, tokenizer: None } })
    }

    pub fn files(&self) -> Vec<String> {
        self.style.format.files_with(self.name.clone())
    }
}

/// One part of a kept document, as the shard's sink got it.
pub(crate) struct CopiedPart<'a> {
    pub at: u64,
    pub ids: Tokens<'a>,
    pub begins: bool,
    pub ends: bool,
    /// The separators that the sink wrote before and after it, each with its position if it was there in the source.
    pub separators: [Option<(u32, Option<u64>)>; 2],
}

pub(crate) struct MaskCopier<'a> {
    sink: ShardSink<'a>,
    dtype: Dtype,
    /// The masks of the source shard that is being read. Without any, every token is trained on.
    pub source: Option<MaskReader>,
    /// Of the current block.
    untrained: Vec<Range<u64>>,
    /// Whether the current document's latest token is trained on.
    was_trained: bool,
}

impl<'a> MaskCopier<'a> {
    pub fn new(file: &'a MaskFile, partials: &Partials) -> Self {
        let settings = SinkSettings {
            style: file.style.clone(),
            separator: None,
            splits: Splits::All(Split::Train),
            shard_tokens: u64::MAX,
            name: Box::new(|_, _, _| file.name.clone()),
        };
        let sink = ShardSink::new(partials, settings, None);
        Self { sink, dtype: file.style.dtype, source: None, untrained: vec![], was_trained: false }
    }

    pub fn read_block(&mut self, shard: &Shard, at: u64, ids: Tokens) -> Result<()> {
        let masked = self.source.as_ref().map(|it| it.read(shard.start, at - shard.start, ids)).transpose()?;
        let masked = masked.unwrap_or_default();
        if masked.labels.own_id != masked.labels.total {
            let cause = "its labels are not its own ids, so a mask cannot stand for them.";
            let hint = "List the documents to drop, and drop them where the data was made.";
            return Err(Failure::at(FailureCode::UnsupportedInput, &shard.path, cause, hint));
        }
        self.untrained = masked.untrained;
        Ok(())
    }

    /// A separator that is new on its side is trained on if the token next to it is.
    pub fn write(
        &mut self,
        CopiedPart { at, ids, begins, ends, separators: [before, after] }: CopiedPart,
    ) -> Result<()> {
        let mut trained = vec![true; ids.len()];
        for run in runs_within(&self.untrained, at..at + ids.len() as u64) {
            trained[(run.start - at) as usize..(run.end - at) as usize].fill(false);
        }
        self.was_trained = trained.last().copied().unwrap_or(self.was_trained && !begins);
        let separator = |written: Option<(u32, Option<u64>)>, otherwise: bool| {
            let is_trained = |at: u64| runs_within(&self.untrained, at..at + 1).next().is_none();
            written.map(|(id, position)| (id, position.map_or(otherwise, is_trained)))
        };
        let (before, after) = (separator(before, trained.first() == Some(&true)), separator(after, self.was_trained));
        let tokens = before.into_iter().chain(ids.iter().zip(trained)).chain(after);
        let values: Vec<u8> = match self.dtype {
            Dtype::Uint8 => tokens.map(|(_, is_trained)| is_trained.into()).collect(),
            _ => tokens
                .flat_map(|(id, is_trained)| if is_trained { id as i32 } else { IGNORED_LABEL }.to_le_bytes())
                .collect(),
        };
        let start = begins.then(DocumentStart::default);
        self.sink.write(DocumentChunk { ids: &values, dtype: self.dtype, start, ends, separated: false })
    }

    /// Makes the mask's files sidecars of the shard, which is absent if every document was dropped.
    pub fn close(mut self, closed: Option<&mut ClosedShard>) -> Result<()> {
        self.sink.close_all()?;
        let (Some(closed), Some(mask)) = (closed, self.sink.closed.pop()) else { return Ok(()) };
        if mask.shard.tokens != closed.shard.tokens {
            return Err(Failure::internal("a mask is not as long as its shard"));
        }
        closed.sidecars.extend([mask.partial].into_iter().chain(mask.sidecars));
        let own = WrittenSidecar { file: mask.shard.file, bytes: mask.bytes, crc32: mask.shard.crc32 };
        closed.shard.sidecars.extend([own].into_iter().chain(mask.shard.sidecars));
        Ok(())
    }
}
