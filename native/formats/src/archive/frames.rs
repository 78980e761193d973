//! Indexes a compressed archive's frames, so that any part of it can be read on its own.

use std::{collections::BTreeMap, ops::Range, sync::Mutex};

use zstd::{
    stream::raw::{Decoder, Operation},
    zstd_safe,
};

use base::{
    failure::{Failure, Result},
    model::Code,
    wording::{counted, exact},
};
use storage::FileReader;

use crate::{Damage, foreign::ZSTD};

/// Eight times the largest preset's chunk size. A frame that claims more is damaged.
pub const MAX_FRAME_BYTES: u64 = 1 << 30;
/// zstd's highest compression ratio: a block of 128 KiB takes at least four bytes.
const MAX_RATIO: u64 = 1 << 15;
/// The length prefix plus the longest possible zstd frame header.
const FRAME_START_BYTES: u64 = 4 + 18;
const COUNTING_BYTES: usize = 128 << 10;
const FETCH_AGAIN: &str = "Fetch or write this archive again.";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Framing {
    /// There is no header, so sizes are known only from the frames themselves.
    Headerless,
    Fixed {
        chunk_bytes: u64,
        bytes: u64,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// The zstd frame's range in the file, without its length prefix.
    pub stored: Range<u64>,
    /// Its range in the decompressed data.
    pub content: Range<u64>,
}

impl Frame {
    pub fn corrupt(&self, why: &str) -> Damage {
        corrupt(self.stored.start - 4, why)
    }
}

fn corrupt(offset: u64, why: &str) -> Damage {
    let cause = format!("the frame at byte {offset} is damaged: {}.", why.to_lowercase());
    Damage {
        values: Some(("a whole frame".into(), why.to_lowercase())),
        ..Damage::new(Code::CORRUPT_FRAME, cause, FETCH_AGAIN)
    }
}

fn truncated(offset: u64, file_bytes: u64) -> Damage {
    let cause = format!("the frame at byte {offset} is cut off: the file ends after {}.", counted(file_bytes, "byte"));
    let hint = "A copy or download probably stopped early. Fetch this archive again.";
    Damage::new(Code::TRUNCATED, cause, hint)
}

#[derive(Debug, Default)]
pub struct FrameIndex {
    /// The frames before the first one that is damaged or missing.
    pub frames: Vec<Frame>,
    /// The result of decompressing each frame that has been tried, by frame number.
    outcomes: Mutex<BTreeMap<usize, std::result::Result<(), String>>>,
}

impl FrameIndex {
    /// Follows the length prefixes. It decompresses only frames that do not state their size, and discards the output.
    pub fn read(file: &FileReader, mut offset: u64, framing: Framing) -> Result<(Self, Option<Damage>)> {
        let (mut index, mut start) = (Self::default(), 0);
        let damage = loop {
            let expected = match framing {
                Framing::Fixed { chunk_bytes, bytes } => Some(chunk_bytes.min(bytes - start)),
                Framing::Headerless => None,
            };
            match (expected, file.size().saturating_sub(offset)) {
                (None | Some(0), 0) => break None,
                (Some(0), extra) => {
                    let cause = format!("{} follow the last frame, from byte {offset}.", counted(extra, "byte"));
                    break Some(Damage::new(Code::TRAILING_BYTES, cause, FETCH_AGAIN));
                }
                _ => {}
            }
            match measure(file, offset, expected)? {
                Err(damage) => break Some(damage),
                Ok((stored, bytes)) => {
                    offset = stored.end;
                    index.frames.extend((bytes > 0).then_some(Frame { stored, content: start..start + bytes }));
                    start += bytes;
                }
            }
        };
        Ok((index, damage))
    }

    /// The total decompressed size.
    pub fn bytes(&self) -> u64 {
        self.frames.last().map_or(0, |frame| frame.content.end)
    }

    pub fn holding(&self, byte: u64) -> usize {
        self.frames.partition_point(|frame| frame.content.end <= byte)
    }

    /// `None` if the frame has not been decompressed yet.
    pub fn outcome(&self, frame: usize) -> Option<std::result::Result<(), String>> {
        self.outcomes.lock().unwrap().get(&frame).cloned()
    }

    pub fn record(&self, frame: usize, outcome: std::result::Result<(), String>) {
        self.outcomes.lock().unwrap().insert(frame, outcome);
    }
}

/// The range of the frame at `offset`, and its decompressed size.
fn measure(
    file: &FileReader,
    offset: u64,
    expected: Option<u64>,
) -> Result<std::result::Result<(Range<u64>, u64), Damage>> {
    let (start, file_bytes) = (file.read_up_to(offset..offset + FRAME_START_BYTES)?, file.size());
    let Some((&length, header)) = start.split_first_chunk() else { return Ok(Err(truncated(offset, file_bytes))) };
    let length = u64::from(u32::from_le_bytes(length));
    let (stored, damaged) = (offset + 4..offset + 4 + length, |why: &str| Ok(Err(corrupt(offset, why))));
    if length > zstd_safe::compress_bound(expected.unwrap_or(MAX_FRAME_BYTES) as usize) as u64 + FRAME_START_BYTES {
        return damaged(&format!("it claims to be {} long", counted(length, "byte")));
    }
    if stored.end > file_bytes {
        return Ok(Err(truncated(offset, file_bytes)));
    }
    let header = &header[..header.len().min(length as usize)];
    let bytes = match zstd_safe::get_frame_content_size(header) {
        Err(_) => return damaged("it has no zstd header"),
        Ok(Some(bytes)) if header.starts_with(ZSTD) => bytes,
        // The frame does not state its size, or a skippable frame comes first.
        Ok(_) => match decompressed_size(file, stored.clone())? {
            Ok(bytes) => bytes,
            Err(why) => return damaged(&why),
        },
    };
    match expected {
        _ if bytes > MAX_FRAME_BYTES.min(length * MAX_RATIO) => {
            damaged(&format!("it claims to hold {}", counted(bytes, "byte")))
        }
        Some(expected) if bytes != expected => {
            damaged(&format!("it holds {}, not {}", counted(bytes, "byte"), exact(expected)))
        }
        _ => Ok(Ok((stored, bytes))),
    }
}

fn decompressed_size(file: &FileReader, stored: Range<u64>) -> Result<std::result::Result<u64, String>> {
    let mut decoder = Decoder::new().map_err(Failure::internal)?;
    decompress(&mut decoder, file, stored, COUNTING_BYTES, MAX_FRAME_BYTES, |_| Ok(()))
}

/// Decompresses a frame through two small buffers, and returns its size. The inner error says why it is damaged.
pub(crate) fn decompress(
    decoder: &mut Decoder,
    file: &FileReader,
    stored: Range<u64>,
    buffer_bytes: usize,
    max_bytes: u64,

    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<std::result::Result<u64, String>> {
    let input_bytes = buffer_bytes.min((stored.end - stored.start) as usize);
    let (mut input, mut output, mut bytes, mut ended) = (vec![0; input_bytes], vec![0; buffer_bytes], 0, false);
    for offset in stored.clone().step_by(buffer_bytes) {
        let input = &mut input[..input_bytes.min((stored.end - offset) as usize)];
        file.read_into(offset, input)?;
        let (mut rest, mut is_full) = (&*input, false);
        while !rest.is_empty() || (is_full && !ended) {
            let status = match decoder.run_on_buffers(rest, &mut output) {
                Ok(status) => status,
                Err(error) => return Ok(Err(error.to_string())),
            };
            (rest, is_full) = (&rest[status.bytes_read..], status.bytes_written == output.len());
            (bytes, ended) = (bytes + status.bytes_written as u64, status.remaining == 0);
            if bytes > max_bytes {
                return Ok(Err(format!("it holds over {}", counted(max_bytes, "byte"))));
            }
            sink(&output[..status.bytes_written])?;
        }
    }
    Ok(if ended { Ok(bytes) } else { Err("it ends before its last block".into()) })
}
