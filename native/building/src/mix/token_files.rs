//! Reads a set's documents at random. They are copied, not mapped, so that each costs one request to the disk and the
//! process does not grow with the data.

use std::{ops::Range, path::PathBuf};

use base::{
    failure::Result,
    model::{Dtype, Tokens},
    task::Task,
};
use dataset::Dataset;
use storage::{FileReader, ReadMode, SourceFile};

const UNPACKED_BLOCK_TOKENS: u64 = 1 << 20;

type Append<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;
/// Has a scratch file filled, and returns its path.
pub type WriteScratch<'a> = &'a dyn Fn(&dyn Fn(Append) -> Result<()>) -> Result<PathBuf>;

/// A file that holds a range of the stream as plain ids.
struct TokenFile {
    source: SourceFile,
    data_offset: u64,
    tokens: Range<u64>,
}

pub struct TokenFiles {
    files: Vec<TokenFile>,
    width: usize,
}

impl TokenFiles {
    /// A set that is compressed, in tables or of an unusual type is unpacked first.
    pub fn of(dataset: &Dataset, write_scratch: WriteScratch, task: &Task) -> Result<Self> {
        let (mut files, width) = (Vec::new(), dataset.main_layout().map_or(4, |layout| layout.dtype.width()));
        for shard in dataset.shards.iter().filter(|shard| shard.tokens() > 0) {
            let tensor = shard.tensor()?;
            if !(tensor.stores_plain_ids()
                && tensor.frames.is_none()
                && tensor.pieces.is_none()
                && tensor.layout.dtype.width() == width)
            {
                return Self::unpacked(dataset, write_scratch, task);
            }
            let (source, data_offset) = (tensor.reader.source.clone(), tensor.layout.data_offset);
            files.push(TokenFile { source, data_offset, tokens: shard.start..shard.end() });
        }
        Ok(Self { files, width })
    }

    fn unpacked(dataset: &Dataset, write_scratch: WriteScratch, task: &Task) -> Result<Self> {
        let path = write_scratch(&|append| {
            (0..dataset.tokens).step_by(UNPACKED_BLOCK_TOKENS as usize).try_for_each(|at| {
                task.check_cancelled()?;
                append(bytemuck::cast_slice(&dataset.ids(at..at + UNPACKED_BLOCK_TOKENS)?))
            })
        })?;
        let source = FileReader::open(&path, ReadMode::Scattered)?.source;
        Ok(Self { files: vec![TokenFile { source, data_offset: 0, tokens: 0..dataset.tokens }], width: 4 })
    }

    /// The room that so many tokens take, in 32-bit words.
    pub fn words_for(&self, tokens: u64) -> usize {
        (tokens as usize * self.width).div_ceil(4)
    }

    pub fn dtype(&self) -> Dtype {
        if self.width == 2 { Dtype::Uint16 } else { Dtype::Uint32 }
    }

    /// It keeps the latest file open, so it is quick for spans in order.
    pub fn reader(&self) -> SpanReader<'_> {
        SpanReader { files: self, open: None }
    }
}

pub struct SpanReader<'a> {
    files: &'a TokenFiles,
    open: Option<(usize, FileReader)>,
}

impl SpanReader<'_> {
    pub fn read<'w>(&mut self, span: Range<u64>, words: &'w mut [u32]) -> Result<Tokens<'w>> {
        let (TokenFiles { files, width }, count) = (self.files, (span.end - span.start) as usize);
        let (mut at, mut rest) = (span.start, &mut bytemuck::cast_slice_mut::<_, u8>(words)[..count * width]);
        while at < span.end {
            let index = files.partition_point(|file| file.tokens.end <= at);
            let (file, end) = (&files[index], span.end.min(files[index].tokens.end));
            let reader = match self.open.take().filter(|open| open.0 == index) {
                Some((_, reader)) => reader,
                None => file.source.reader(ReadMode::Scattered)?,
            };
            let part;
            (part, rest) = rest.split_at_mut((end - at) as usize * width);
            self.open
                .insert((index, reader))
                .1
                .read_into(file.data_offset + (at - file.tokens.start) * *width as u64, part)?;
            at = end;
        }
        Ok(if *width == 2 {
            Tokens::Narrow(&bytemuck::cast_slice(words)[..count])
        } else {
            Tokens::Wide(&words[..count])
        })
    }
}
