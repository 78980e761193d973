//! Writes one shard of any format. Its files are append-only until it closes, so it can be saved and resumed.

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, Split},
    task::Task,
    text::{Opt, text},
    wording::exact,
};
use formats::tensor::Elements;
use manifest::WrittenShard;

use crate::{
    conventions::{OutputFormat, SidecarWriter},
    output::{AppendFile, Partials, Prefix, SavedFile, journal::ClosedShard},
};

const SIDECAR_BUFFER_BYTES: usize = 64 << 10;

/// What all the shards of a job have in common.
#[derive(Debug, Clone)]
pub struct ShardStyle {
    pub format: OutputFormat,
    pub dtype: Dtype,
    /// The name by which a trainer loads the tokenizer.
    pub tokenizer: Option<String>,
}

impl ShardStyle {
    fn header(&self, tokens: u64) -> Vec<u8> {
        (self.format.convention().header)(self.dtype, tokens)
    }

    /// The file size of a shard with this many tokens.
    pub fn bytes_of(&self, tokens: u64) -> u64 {
        self.header(0).len() as u64 + tokens * self.dtype.width() as u64
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedShard {
    #[serde(rename = "log")]
    output: SavedFile,
    crc32: u32,
    documents: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ends: Option<SavedFile>,
}

pub struct ShardWriter {
    format: OutputFormat,
    /// log2 of the bytes per id, so that `append` shifts instead of dividing for every document.
    width_log: u32,
    output: AppendFile,
    pub tokens: u64,
    documents: u64,
    document_start: u64,
    /// The end offset of each document, from which the sidecars are built. This partial file is never published.
    ends: Option<AppendFile>,
}

impl ShardWriter {
    pub fn create(partials: &Partials, style: &ShardStyle) -> Result<Self> {
        let output = AppendFile::with_room_for_header(partials, style.bytes_of(0))?;
        let ends = style.format.has_index().then(|| AppendFile::create(partials)).transpose()?;
        Ok(Self::on(style, output, 0, ends))
    }

    pub fn reopen(partials: &Partials, style: &ShardStyle, saved: SavedShard, task: &Task) -> Result<Self> {
        let ends = saved.ends.map(|ends| AppendFile::reopen(partials, ends, 0, task)).transpose()?;
        let output = SavedFile { crc32: Some(saved.crc32), ..saved.output };
        Ok(Self::on(style, AppendFile::reopen(partials, output, style.bytes_of(0), task)?, saved.documents, ends))
    }

    fn on(style: &ShardStyle, output: AppendFile, documents: u64, ends: Option<AppendFile>) -> Self {
        let width_log = style.dtype.width().ilog2();
        let tokens = (output.bytes - style.bytes_of(0)) >> width_log;
        Self { format: style.format, width_log, output, tokens, documents, document_start: tokens, ends }
    }

    /// Call only between documents.
    pub fn save(&mut self) -> Result<SavedShard> {
        let (output, ends) = (self.output.save()?, self.ends.as_mut().map(AppendFile::save).transpose()?);
        Ok(SavedShard { output, crc32: self.output.checksum.clone().finalize(), documents: self.documents, ends })
    }

    /// Takes whole ids of the shard's type.
    pub fn append(&mut self, ids: &[u8]) -> Result<()> {
        self.count(ids.len())?;
        self.output.append(ids)
    }

    /// Appends ids that were given to [`Self::count`] already.
    pub fn append_counted(&mut self, ids: &[u8], from: Prefix, to: Prefix) -> Result<()> {
        self.output.append_between(ids, from, to)
    }

    pub fn count(&mut self, id_bytes: usize) -> Result<()> {
        let convention = self.format.convention();
        self.tokens += (id_bytes as u64) >> self.width_log;
        if self.tokens > convention.max_shard_tokens {
            return Err(self.over_limit("a shard", convention.max_shard_tokens));
        }
        if self.tokens - self.document_start > convention.max_document_tokens {
            return Err(self.over_limit("a sequence", convention.max_document_tokens));
        }
        Ok(())
    }

    #[cold]
    fn over_limit(&self, what: &str, limit: u64) -> Failure {
        let (limit, title) = (exact(limit), self.format.convention().title);
        let message = format!("A document takes {what} past {limit} tokens, the limit of {title}'s format.");
        let hint = text!("Lower {}, or cut the document up with {} when you tokenize.", Opt::ShardTokens, Opt::Split);
        Failure::new(FailureCode::OverLimit, message, hint)
    }

    pub fn end_document(&mut self) -> Result<()> {
        (self.documents, self.document_start) = (self.documents + 1, self.tokens);
        self.ends.as_mut().map_or(Ok(()), |ends| ends.append(&self.tokens.to_le_bytes()))
    }

    /// Completes and syncs the shard's files, which keep their partial names.
    pub fn close(mut self, partials: &Partials, style: &ShardStyle, file: String, split: Split) -> Result<ClosedShard> {
        let (mut sidecars, mut sidecar_partials) = (Vec::new(), Vec::new());
        if let Some(ends) = &mut self.ends {
            let ends = Elements::<u64>::new(ends.save_and_read()?, false);
            let names = self.format.files_with(file.clone()).into_iter().skip(1);
            for (sidecar, name) in self.format.convention().sidecars.iter().zip(names) {
                let (partial, written) =
                    write_sidecar(sidecar, style, &ends, AppendFile::create(partials)?)?.close_as(name)?;
                sidecars.push(written);
                sidecar_partials.push(partial);
            }
        }
        let (header, mut checksum) = (style.header(self.tokens), Hasher::new());
        checksum.update(&header);
        checksum.combine(&self.output.checksum);
        let (tokens, documents, crc32) = (self.tokens, self.documents, manifest::hex(checksum.finalize()));
        Ok(ClosedShard {
            partial: self.output.close_with_header(&header)?.partial,
            bytes: style.bytes_of(tokens),
            sidecars: sidecar_partials,
            shard: WrittenShard { file, split, tokens, documents, crc32, sidecars },
        })
    }
}

fn write_sidecar(
    sidecar: &SidecarWriter,
    style: &ShardStyle,
    ends: &[u64],
    mut output: AppendFile,
) -> Result<AppendFile> {
    let mut buffer = Vec::new();
    (sidecar.write)(style, ends, &mut |bytes| {
        for piece in bytes.chunks(SIDECAR_BUFFER_BYTES) {
            if buffer.len() >= SIDECAR_BUFFER_BYTES {
                output.append(&buffer)?;
                buffer.clear();
            }
            buffer.extend_from_slice(piece);
        }
        Ok(())
    })?;
    output.append(&buffer).map(|()| output)
}
