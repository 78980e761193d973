//! A text file as the tokens of one document, read from its mapping a part at a time. Positions are byte offsets.

use std::{
    ops::Range,
    path::Path,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use serde::Serialize;
use ts_rs::TS;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{Dtype, SpecialText},
    task::Task,
    text::{Command, text},
};
use formats::foreign;
use storage::{ReadMode, SourceFile, access, walk};

use crate::{
    Backend, Tokenizer,
    encoder::not_utf8,
    general,
    pieces::{CONTEXT, TokenWindow},
    sentencepiece,
};

/// Listing encodes this many times the requested bytes, since each range starts with a cold cache.
const READ_AHEAD: usize = 8;
/// Text with no safe cut is held as tokens all at once, at 8 bytes each.
const MAX_RANGE_BYTES: usize = 256 << 20;
/// A window searches this far each way for a safe cut. If it finds none, its tokens are approximate.
const MAX_WINDOW_SEARCH_BYTES: usize = 16 << 10;
/// The context that an approximate window encodes on each side.
const WINDOW_MARGIN: usize = 1 << 10;
/// A file that cannot be mapped is held in memory.
const MAX_UNMAPPED_BYTES: u64 = 1 << 30;
const MAX_WINDOW_BYTES: usize = 1 << 16;
const MAX_LISTING_BYTES: usize = 1 << 20;

/// The tokens that start in a range of bytes.
#[derive(Debug, Serialize, TS)]
pub struct TextWindow {
    /// Positions in it count from its first token.
    pub tokens: TokenWindow,
    /// Where each token starts in the file, and then where the last one ends.
    pub offsets: Vec<u64>,
    /// False when no safe cut was near, so that these are the tokens of an excerpt and may differ from the file's.
    pub exact: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct TextListing {
    /// A line for each token.
    pub lines: String,
    pub tokens: u64,
    pub unknown: u64,
    /// The offset at which to continue.
    pub next: u64,
}

#[derive(Default)]
struct EncodedRange {
    bytes: Range<usize>,
    ids: Vec<u32>,
    /// Each token's offset from the start of `bytes`.
    starts: Vec<u32>,
}

impl EncodedRange {
    fn offset(&self, index: usize) -> usize {
        self.starts.get(index).map_or(self.bytes.end, |&start| self.bytes.start + start as usize)
    }

    /// The indices of the tokens that start in `bytes`.
    fn within(&self, bytes: &Range<usize>) -> Range<usize> {
        let before = |at: usize| self.starts.partition_point(|&start| self.bytes.start + (start as usize) < at);
        // A token that stands for no bytes can lie at the very end.
        before(bytes.start)..if bytes.end >= self.bytes.end { self.ids.len() } else { before(bytes.end) }
    }
}

pub struct TextFile {
    pub source: SourceFile,
    pub tokenizer: Arc<Tokenizer>,
    text: Bytes,
    special_text: SpecialText,
    /// The range that listing encoded last.
    listed: Mutex<EncodedRange>,
}

impl TextFile {
    pub fn open(path: &Path, tokenizer: Arc<Tokenizer>, special_text: SpecialText) -> Result<Self> {
        tokenizer.ensure_can_encode()?;
        let path = walk::absolute(path)?;
        let unsupported = |what: &str| {
            let hint = text!("Give one plain text file. For folders and other formats, use {}.", Command::Tokenize);
            Failure::at(FailureCode::UnsupportedInput, &path, format!("is {what}."), hint)
        };
        if access::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(unsupported("not a regular file"));
        }
        let (source, head) = SourceFile::with_head(&path, 512)?;
        if let Some(foreign) = foreign::by_signature(&head) {
            return Err(unsupported(foreign.what));
        }
        let reader = source.reader(ReadMode::Mapped)?;
        if reader.mapped().is_none() && source.bytes > MAX_UNMAPPED_BYTES {
            return Err(unsupported("over 1 GiB, and on a file system that refuses to map it"));
        }
        Ok(Self { text: reader.read(0, source.bytes)?, source, tokenizer, special_text, listed: Mutex::default() })
    }

    /// The tokens that start in `count` bytes from `at`, in a time that does not grow with the file.
    pub fn window(&self, at: usize, count: usize, task: &Task) -> Result<TextWindow> {
        let (text, size) = (&self.text[..], self.text.len());
        self.source.ensure_unchanged()?;
        let wanted = at.min(size)..at.saturating_add(count.min(MAX_WINDOW_BYTES)).min(size);
        let is_cut = |&at: &usize| at == 0 || at == size || self.tokenizer.allows_cut(text, at);
        let start = (wanted.start.saturating_sub(MAX_WINDOW_SEARCH_BYTES)..=wanted.start).rev().find(is_cut);
        let end = (wanted.end..=size.min(wanted.end + MAX_WINDOW_SEARCH_BYTES)).find(is_cut);
        let character_at =
            |at: usize| (at..size.min(at + 3)).find(|&at| text[at] & 0xC0 != 0x80).unwrap_or(size.min(at + 3));
        let from = start.unwrap_or_else(|| character_at(wanted.start - WINDOW_MARGIN));
        let encoded = self.encode(from..end.unwrap_or_else(|| character_at(wanted.end + WINDOW_MARGIN)), task)?;

        let shown = encoded.within(&wanted);
        let context = shown.start.saturating_sub(CONTEXT)..encoded.ids.len().min(shown.end + CONTEXT);
        let inside = shown.start - context.start..shown.end - context.start;
        Ok(TextWindow {
            tokens: TokenWindow::decode(&self.tokenizer.vocabulary, None, &encoded.ids[context], inside, 0),
            offsets: (shown.start..=shown.end).map(|index| encoded.offset(index) as u64).collect(),
            exact: start.is_some() && end.is_some(),
        })
    }

    /// The tokens that start in up to `count` bytes from `at`, always exactly. Going through the file in order is
    /// linear; going back starts again from its beginning.
    pub fn list(&self, at: usize, count: usize, offsets: bool, task: &Task) -> Result<TextListing> {
        let (mut encoded, size) = (self.listed.lock().unwrap(), self.text.len());
        let (at, count) = (at.min(size), count.clamp(1, MAX_LISTING_BYTES));
        if at < encoded.bytes.start {
            *encoded = EncodedRange::default();
        }
        while at >= encoded.bytes.end && encoded.bytes.end < size {
            *encoded = self.encode_next_range(encoded.bytes.end, count * READ_AHEAD, task)?;
            self.source.ensure_unchanged()?;
        }
        let next = encoded.bytes.end.min(at + count);
        let shown = encoded.within(&(at..next));
        let (mut lines, mut digits) = (String::new(), itoa::Buffer::new());
        for index in shown.clone() {
            lines += digits.format(encoded.ids[index]);
            if offsets {
                lines.extend(["\t", digits.format(encoded.offset(index))]);
            }
            lines.push('\n');
        }
        let unknown_id = self.tokenizer.unknown_id();
        let unknown = encoded.ids[shown.clone()].iter().filter(|&&id| Some(id) == unknown_id).count() as u64;
        Ok(TextListing { lines, tokens: shown.len() as u64, unknown, next: next as u64 })
    }

    fn encode_next_range(&self, start: usize, min_bytes: usize, task: &Task) -> Result<EncodedRange> {
        let rest = &self.text[start..];
        let min_bytes = min_bytes.min(rest.len());
        // Longest match needs no safe cut: it can continue from the end of any token.
        if let Backend::Greedy(model) = &self.tokenizer.model {
            let (mut ids, mut starts) = (Vec::new(), Vec::new());
            let length = model.encode(rest, min_bytes, self.special_text, task, |id, at| {
                ids.push(id);
                starts.push(at as u32);
            })?;
            return Ok(EncodedRange { bytes: start..start + length, ids, starts });
        }
        let limit = match self.tokenizer.model {
            Backend::Tuned(_) => MAX_RANGE_BYTES,
            Backend::SentencePiece(_) => sentencepiece::MAX_TEXT_BYTES,
            _ => general::MAX_PIECE_BYTES,
        };
        let Some(length) =
            (min_bytes..=rest.len().min(limit)).find(|&at| at == rest.len() || self.tokenizer.allows_cut(rest, at))
        else {
            let cause =
                format!("from byte {start}, this tokenizer finds no place to cut it within {} MiB.", limit >> 20);
            let hint =
                text!("Cut the file into smaller ones, or make shards of its documents with {}.", Command::Tokenize);
            return Err(Failure::at(FailureCode::OverLimit, &self.source.path, cause, hint));
        };
        self.encode(start..start + length, task)
    }

    fn encode(&self, bytes: Range<usize>, task: &Task) -> Result<EncodedRange> {
        let text = &self.text[bytes.clone()];
        if let Some(Err(error)) = (!self.tokenizer.takes_bytes()).then(|| simdutf8::compat::from_utf8(text)) {
            let Failure { code, message, hint, .. } = not_utf8(bytes.start + error.valid_up_to());
            return Err(Failure::at(code, &self.source.path, message, hint));
        }
        let (mut ids, mut starts) = (Vec::new(), Vec::new());
        let mut encoder = self.tokenizer.encoder(self.special_text, Dtype::Uint32, text.len() as u64);
        encoder.locate(text, bytes.start > 0, task, |id, at| {
            ids.push(id);
            starts.push(at as u32);
        })?;
        Ok(EncodedRange { bytes, ids, starts })
    }
}
