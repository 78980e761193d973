//! Deals encoded documents out to the train and validation shards, in corpus order.

use std::io::{self, BufWriter, Seek, Write};

use super::{
    TokenizeOptions,
    folder::{OutputFolder, Partial, shard_name},
    manifest::{self, WrittenShard},
};
use crate::{
    dataset::Split,
    failure::{Failure, FailureCode, Result},
    formats::{Dtype, llmc},
    memory::hints,
    wording::exact,
};

const BUFFER_BYTES: usize = 256 << 10;
const WRITEBACK_BYTES: u64 = 4 << 20;

pub struct Packer<'a> {
    options: &'a TokenizeOptions,
    folder: &'a mut OutputFolder,
    dtype: Dtype,
    documents: u64,
    /// The first document's split depends on whether there is a second.
    first: Option<Vec<u8>>,
    open: [Option<OpenShard>; 2],
    written: [Vec<WrittenShard>; 2],
}

impl<'a> Packer<'a> {
    pub fn new(options: &'a TokenizeOptions, folder: &'a mut OutputFolder, dtype: Dtype) -> Self {
        Self { options, folder, dtype, documents: 0, first: None, open: [None, None], written: [vec![], vec![]] }
    }

    /// `document` is its separator and its ids, as a shard stores them.
    pub fn add(&mut self, document: &[u8]) -> Result<()> {
        let val_every = self.options.val_every;
        let split = if val_every > 0 && self.documents.is_multiple_of(val_every) { Split::Val } else { Split::Train };
        self.documents += 1;
        if self.documents == 1 && split == Split::Val {
            self.first = Some(document.to_vec());
            return Ok(());
        }
        if let Some(first) = self.first.take() {
            self.append(Split::Val, &first)?;
        }
        self.append(split, document)
    }

    /// Validation shards first, as a dataset orders them.
    pub fn finish(mut self) -> Result<Vec<WrittenShard>> {
        if let Some(only) = self.first.take() {
            self.append(Split::Train, &only)?;
        }
        self.close(Split::Val)?;
        self.close(Split::Train)?;
        Ok(self.written.concat())
    }

    fn next_name(&self, split: Split) -> String {
        shard_name(&self.options.name, split, self.written[split as usize].len())
    }

    fn unwritable(&self, split: Split, error: &io::Error) -> Failure {
        Failure::writing(&self.folder.path.join(self.next_name(split)), error)
    }

    fn append(&mut self, split: Split, document: &[u8]) -> Result<()> {
        let shard = match &mut self.open[split as usize] {
            Some(shard) => shard,
            vacant => vacant.insert(OpenShard::new(self.folder.create_partial()?)),
        };
        let tokens = (shard.payload_bytes + document.len() as u64) / self.dtype.width() as u64;
        if tokens > llmc::MOST_TOKENS {
            let message =
                format!("A document takes a shard past {} tokens, the format's limit.", exact(llmc::MOST_TOKENS));
            let hint = "Lower --shard-tokens, or split the document with --split-on.";
            return Err(Failure::new(FailureCode::OverLimit, message, hint));
        }
        shard.append(document).map_err(|error| self.unwritable(split, &error))?;
        if tokens >= self.options.shard_tokens { self.close(split) } else { Ok(()) }
    }

    fn close(&mut self, split: Split) -> Result<()> {
        let Some(shard) = self.open[split as usize].take() else { return Ok(()) };
        let (file, documents) = (self.next_name(split), shard.documents);
        let tokens = shard.payload_bytes / self.dtype.width() as u64;
        let header = llmc::header(self.dtype, tokens as i32);
        let (partial, crc32) = shard.close(&header).map_err(|error| self.unwritable(split, &error))?;
        self.folder.publish(partial, file.clone())?;
        self.written[split as usize].push(WrittenShard { file, split, tokens, documents, crc32: manifest::hex(crc32) });
        Ok(())
    }
}

struct OpenShard {
    path: std::path::PathBuf,
    file: BufWriter<std::fs::File>,
    payload_checksum: crc32fast::Hasher,
    payload_bytes: u64,
    written_back: u64,
    documents: u64,
}

impl OpenShard {
    fn new(Partial { path, file }: Partial) -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, file);
        Self { path, file, payload_checksum: crc32fast::Hasher::new(), payload_bytes: 0, written_back: 0, documents: 0 }
    }

    fn append(&mut self, document: &[u8]) -> io::Result<()> {
        if self.documents == 0 {
            self.file.write_all(&[0; llmc::HEADER_BYTES])?;
        }
        self.file.write_all(document)?;
        self.payload_checksum.update(document);
        self.payload_bytes += document.len() as u64;
        self.documents += 1;
        // A step behind, so that no page is sent to the disk and then written to again.
        let settled = self.payload_bytes.saturating_sub(BUFFER_BYTES as u64) / WRITEBACK_BYTES * WRITEBACK_BYTES;
        if settled > self.written_back {
            hints::start_writeback(self.file.get_ref(), self.written_back, settled - self.written_back);
            self.written_back = settled;
        }
        Ok(())
    }

    /// The finished file and its checksum.
    fn close(self, header: &[u8]) -> io::Result<(Partial, u32)> {
        let mut file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.rewind()?;
        file.write_all(header)?;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(header);
        checksum.combine(&self.payload_checksum);
        Ok((Partial { path: self.path, file }, checksum.finalize()))
    }
}
