//! Writes one shard of any format. Until it closes, its files only grow, so it can be saved and taken up again.

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::{OutputFormat, Sidecar};
use crate::{
    dataset::Split,
    failure::{Failure, FailureCode, Result},
    formats::Dtype,
    pack::{
        folder::OutputFolder,
        journal::Closed,
        log::{Log, Saved},
        manifest::{self, WrittenShard, WrittenSidecar},
    },
    wording::exact,
};

const SIDECAR_BUFFER_BYTES: usize = 64 << 10;

/// What all the shards of a job have in common.
#[derive(Debug, Clone)]
pub struct Style {
    pub format: OutputFormat,
    pub dtype: Dtype,
    /// What a trainer loads it by.
    pub tokenizer: Option<String>,
}

impl Style {
    fn header(&self, tokens: u64) -> Vec<u8> {
        (self.format.convention().header)(self.dtype, tokens)
    }

    /// The size of the file of so many tokens.
    pub fn bytes_of(&self, tokens: u64) -> u64 {
        self.header(0).len() as u64 + tokens * self.dtype.width() as u64
    }
}

/// Stores ids in another width. They are known to fit it.
pub fn recode(ids: &[u8], from: Dtype, to: Dtype, recoded: &mut Vec<u8>) {
    fn each<const FROM: usize, const TO: usize>(ids: &[u8], recoded: &mut [u8]) {
        let kept = FROM.min(TO);
        let pairs = ids.as_chunks::<FROM>().0.iter().zip(recoded.as_chunks_mut::<TO>().0);
        pairs.for_each(|(id, stored)| stored[..kept].copy_from_slice(&id[..kept]));
    }
    recoded.clear();
    recoded.resize(ids.len() / from.width() * to.width(), 0);
    match (from.width(), to.width()) {
        (2, 4) => each::<2, 4>(ids, recoded),
        (4, 2) => each::<4, 2>(ids, recoded),
        (from, to) => (ids.chunks_exact(from).zip(recoded.chunks_exact_mut(to)))
            .for_each(|(id, stored)| stored[..from.min(to)].copy_from_slice(&id[..from.min(to)])),
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SavedShard {
    log: Saved,
    crc32: u32,
    documents: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ends: Option<Saved>,
}

pub struct ShardWriter {
    format: OutputFormat,
    /// A width is a power of two, and this is asked for with every document.
    width_log: u32,
    log: Log,
    payload: Hasher,
    pub tokens: u64,
    documents: u64,
    document_start: u64,
    /// The end of each document, from which the sidecars are made. It never gets a name.
    ends: Option<Log>,
}

impl ShardWriter {
    pub fn create(folder: &mut OutputFolder, style: &Style) -> Result<Self> {
        let mut log = Log::create(folder)?;
        log.append(&vec![0; style.header(0).len()])?;
        let ends = style.format.has_index().then(|| Log::create(folder)).transpose()?;
        Ok(Self::on(style, log, 0, 0, ends))
    }

    pub fn reopen(folder: &OutputFolder, style: &Style, saved: SavedShard) -> Result<Self> {
        let ends = saved.ends.map(|ends| Log::reopen(folder, ends)).transpose()?;
        Ok(Self::on(style, Log::reopen(folder, saved.log)?, saved.crc32, saved.documents, ends))
    }

    fn on(style: &Style, log: Log, crc32: u32, documents: u64, ends: Option<Log>) -> Self {
        let (bytes, width_log) = (log.bytes.saturating_sub(style.bytes_of(0)), style.dtype.width().ilog2());
        let (payload, tokens) = (Hasher::new_with_initial_len(crc32, bytes), bytes >> width_log);
        Self { format: style.format, width_log, log, payload, tokens, documents, document_start: tokens, ends }
    }

    /// Only between documents.
    pub fn save(&mut self) -> Result<SavedShard> {
        let (log, ends) = (self.log.save()?, self.ends.as_mut().map(Log::save).transpose()?);
        Ok(SavedShard { log, crc32: self.payload.clone().finalize(), documents: self.documents, ends })
    }

    /// Takes whole ids of the shard's type.
    pub fn append(&mut self, ids: &[u8]) -> Result<()> {
        let convention = self.format.convention();
        self.tokens += (ids.len() as u64) >> self.width_log;
        if self.tokens > convention.most_tokens {
            return Err(self.over_limit("a shard", convention.most_tokens));
        }
        if self.tokens - self.document_start > convention.longest_document {
            return Err(self.over_limit("a sequence", convention.longest_document));
        }
        self.payload.update(ids);
        self.log.append(ids)
    }

    #[cold]
    fn over_limit(&self, what: &str, most: u64) -> Failure {
        let (most, title) = (exact(most), self.format.convention().title);
        let message = format!("A document takes {what} past {most} tokens, the limit of {title}'s format.");
        let hint = "Lower --shard-tokens, or cut the document up with `tokenize --split`.";
        Failure::new(FailureCode::OverLimit, message, hint)
    }

    pub fn end_document(&mut self) -> Result<()> {
        (self.documents, self.document_start) = (self.documents + 1, self.tokens);
        self.ends.as_mut().map_or(Ok(()), |ends| ends.append(&self.tokens.to_le_bytes()))
    }

    /// Makes its files whole and durable, under their partial names.
    pub fn close(
        mut self,
        style: &Style,
        file: String,
        split: Split,
        mut new_log: impl FnMut() -> Result<Log>,
    ) -> Result<Closed> {
        let (mut sidecars, mut partials) = (Vec::new(), Vec::new());
        if let Some(ends) = &mut self.ends {
            let mapping = ends.save_and_map()?;
            let names = self.format.files_with(file.clone()).into_iter().skip(1);
            for (sidecar, name) in self.format.convention().sidecars.iter().zip(names) {
                let (saved, crc32) = write_sidecar(sidecar, style, bytemuck::cast_slice(&mapping), new_log()?)?;
                sidecars.push(WrittenSidecar { file: name, bytes: saved.bytes, crc32: manifest::hex(crc32) });
                partials.push(saved.partial);
            }
        }
        let (header, mut checksum) = (style.header(self.tokens), Hasher::new());
        checksum.update(&header);
        checksum.combine(&self.payload);
        let (tokens, documents, crc32) = (self.tokens, self.documents, manifest::hex(checksum.finalize()));
        Ok(Closed {
            partial: self.log.close_with_header(&header)?.partial,
            sidecars: partials,
            shard: WrittenShard { file, split, tokens, documents, crc32, sidecars },
        })
    }
}

fn write_sidecar(sidecar: &Sidecar, style: &Style, ends: &[u64], mut log: Log) -> Result<(Saved, u32)> {
    let (mut buffer, mut checksum) = (Vec::new(), Hasher::new());
    let mut write = |bytes: &[u8]| log.append(bytes).map(|()| checksum.update(bytes));
    (sidecar.write)(style, ends, &mut |bytes| {
        for piece in bytes.chunks(SIDECAR_BUFFER_BYTES) {
            if buffer.len() >= SIDECAR_BUFFER_BYTES {
                write(&buffer)?;
                buffer.clear();
            }
            buffer.extend_from_slice(piece);
        }
        Ok(())
    })?;
    write(&buffer)?;
    Ok((log.save()?, checksum.finalize()))
}
