//! What a corpus file is, judged by its content first and its name second.

use std::{io::Read, path::Path};

use encoding_rs::Encoding;

use super::{InputFormat, Reading, feed, jsonl};
use crate::{
    failure::{Failure, FailureCode, Result},
    formats::{self, foreign},
    memory::SourceFile,
    walk::{Found, file_name},
};

const HEAD_BYTES: usize = 4096;
/// Inside a folder, these describe a corpus and are no part of it. Compared in lower case.
const DESCRIPTION_STEMS: &[&str] = &["readme", "license", "licence", "copying", "notice", "_success", "_metadata"];
const DESCRIPTION_NAMES: &[&str] =
    &["dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json", "thumbs.db", "desktop.ini"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
}

pub struct Input {
    pub source: SourceFile,
    pub format: InputFormat,
    pub(super) compression: Option<Compression>,
    /// UTF-16, as a byte-order mark declares. Otherwise the text is UTF-8.
    pub(super) encoding: Option<&'static Encoding>,
}

/// Whether a folder that holds this file would be taken for a corpus.
pub fn is_corpus_file(path: &Path) -> bool {
    reason_to_ignore(path).is_none()
}

fn reason_to_ignore(path: &Path) -> Option<&'static str> {
    let name = file_name(path).to_lowercase();
    let stem = name.split(['.', '-']).next().unwrap_or_default();
    if crate::pack::is_sidecar(&name) {
        Some("Shardscope's own output")
    } else {
        (DESCRIPTION_STEMS.contains(&stem) || DESCRIPTION_NAMES.contains(&name.as_str()))
            .then_some("describes the corpus")
    }
}

impl Input {
    /// The input, or the reason for passing over a file that was met in a folder.
    pub(super) fn recognize(found: &Found, reading: Reading) -> Result<std::result::Result<Self, &'static str>> {
        let path = &found.path;
        if let Some(reason) = reason_to_ignore(path).filter(|_| !found.named) {
            return Ok(Err(reason));
        }
        let (source, mut head) = SourceFile::with_head(path, HEAD_BYTES)?;
        let unsupported = |what: &str, hint: &str| {
            Err(Failure::at(FailureCode::UnsupportedInput, path, format!("this is {what}."), hint))
        };
        if formats::has_shard_magic(&head) {
            let hint = "Read it with `shardscope show`, or check it with `shardscope validate`.";
            return if found.named { unsupported("a shard, not a corpus", hint) } else { Ok(Err("a shard")) };
        }
        let name = file_name(path).to_lowercase();
        let extension = name.trim_end_matches(".gz").trim_end_matches(".zstd").trim_end_matches(".zst");
        let extension = extension.rsplit_once('.').map_or("", |(_, extension)| extension);
        if head.is_empty() && (found.named || extension == "parquet") {
            let hint = "A copy or download probably failed. Fetch it again, or leave it out.";
            return Err(Failure::at(FailureCode::EmptyInput, path, "the file is empty.", hint));
        }

        let compression = [(foreign::GZIP, Compression::Gzip), (foreign::ZSTD, Compression::Zstd)]
            .into_iter()
            .find_map(|(signature, compression)| head.starts_with(signature).then_some(compression));
        let mut input = Self { source, format: InputFormat::Text, compression, encoding: None };
        if compression.is_some() {
            head = input.decoded_head()?;
        }
        input.encoding = Encoding::for_bom(&head).map(|(encoding, _)| encoding).filter(|&it| it != encoding_rs::UTF_8);
        if input.encoding.is_some() {
            head = input.decoded_head()?;
        }
        let head = head.strip_prefix(feed::BOM).unwrap_or(&head);

        input.format = match (reading.format, foreign::by_signature(head), extension) {
            (Some(format), ..) => format,
            _ if head.starts_with(foreign::PARQUET) && head.contains(&0) && compression.is_none() => {
                InputFormat::Parquet
            }
            _ if head.starts_with(foreign::PARQUET) && head.contains(&0) => {
                return unsupported("a Parquet file inside an archive", "Unpack it first.");
            }
            (_, Some(foreign), _) if !head.starts_with(foreign::PARQUET) => {
                return unsupported(&format!("{}, which cannot be tokenized", foreign.what), foreign.hint);
            }
            (.., "parquet") => InputFormat::Parquet,
            _ if head.iter().filter(|&&byte| byte == 0).count() * 10 > head.len() => {
                let hint = "Leave it out. If it is text, save it as UTF-8.";
                return unsupported("binary data, or UTF-16 text without a byte-order mark", hint);
            }
            (.., "csv" | "tsv") => {
                let hint = "Export it as Parquet or JSONL. To tokenize it as it stands, pass --input-format text.";
                return unsupported("a table, whose columns cannot be read", hint);
            }
            (.., "jsonl" | "ndjson" | "json") => InputFormat::Jsonl,
            _ if jsonl::starts_with_record(head, reading.text_field, extension != "txt") => InputFormat::Jsonl,
            _ => InputFormat::Text,
        };
        Ok(Ok(input))
    }

    fn decoded_head(&self) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        let read = feed::decoded(self)?.0.take(HEAD_BYTES as u64).read_to_end(&mut head);
        read.map(|_| head).map_err(|error| feed::undecodable(self, &error))
    }

    /// A file that changes while it is read fails in odd ways, and the change is the cause to report.
    pub(super) fn blame(&self, failure: Failure) -> Failure {
        self.source.expect_unchanged().err().unwrap_or(failure)
    }
}
