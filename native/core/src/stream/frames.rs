//! Where a compressed stream's frames are, so that any part of it can be read alone.

use std::{collections::BTreeMap, ops::Range, sync::Mutex};

use zstd::{
    stream::raw::{Decoder, Operation},
    zstd_safe,
};

use crate::{
    checks::Code,
    failure::{Failure, Result},
    formats::{Damage, foreign::ZSTD},
    wording::{counted, exact},
};

/// Eight times the largest preset's. A frame that claims more is damaged.
pub const MOST_FRAME_BYTES: u64 = 1 << 30;
/// A block of 128 KiB takes at least four bytes.
const MOST_RATIO: u64 = 1 << 15;
/// The length, and the longest header that a zstd frame can have.
const FRAME_START_BYTES: u64 = 4 + 18;
const COUNTING_BYTES: usize = 128 << 10;
const FETCH_AGAIN: &str = "Fetch or write this stream again.";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Framing {
    /// Nothing is known before the frames are looked at.
    Bare,
    Even {
        chunk_bytes: u64,
        bytes: u64,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// The zstd frame in the file, after its length.
    pub stored: Range<u64>,
    /// Its place among the decompressed bytes.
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
        ..Damage::new(Code::CorruptFrame, cause, FETCH_AGAIN)
    }
}

fn cut(offset: u64, file_bytes: u64) -> Damage {
    let cause = format!("the frame at byte {offset} is cut off: the file ends after {}.", counted(file_bytes, "byte"));
    let hint = "A copy or download probably stopped early. Fetch this stream again.";
    Damage::new(Code::Truncated, cause, hint)
}

#[derive(Debug, Default)]
pub struct FrameIndex {
    /// Up to the first that cannot be found.
    pub frames: Vec<Frame>,
    /// By frame, how decompressing it went, for those that have been.
    outcomes: Mutex<BTreeMap<usize, std::result::Result<(), String>>>,
}

impl FrameIndex {
    /// Hops from length to length. Only a frame that does not state its size is decompressed, and none is kept.
    pub fn read(
        read: impl Fn(Range<u64>) -> Result<Vec<u8>>,
        file_bytes: u64,
        mut offset: u64,
        framing: Framing,
    ) -> Result<(Self, Option<Damage>)> {
        let (mut index, mut start) = (Self::default(), 0);
        let damage = loop {
            let expected = match framing {
                Framing::Even { chunk_bytes, bytes } => Some(chunk_bytes.min(bytes - start)),
                Framing::Bare => None,
            };
            match (expected, file_bytes.saturating_sub(offset)) {
                (None | Some(0), 0) => break None,
                (Some(0), extra) => {
                    let cause = format!("{} follow the last frame, from byte {offset}.", counted(extra, "byte"));
                    break Some(Damage::new(Code::TrailingBytes, cause, FETCH_AGAIN));
                }
                _ => {}
            }
            match measure(&read, offset, file_bytes, expected)? {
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

    /// Decompressed.
    pub fn bytes(&self) -> u64 {
        self.frames.last().map_or(0, |frame| frame.content.end)
    }

    pub fn holding(&self, byte: u64) -> usize {
        self.frames.partition_point(|frame| frame.content.end <= byte)
    }

    /// `None` for a frame that nobody has decompressed.
    pub fn outcome(&self, frame: usize) -> Option<std::result::Result<(), String>> {
        self.outcomes.lock().unwrap().get(&frame).cloned()
    }

    pub fn record(&self, frame: usize, outcome: std::result::Result<(), String>) {
        self.outcomes.lock().unwrap().insert(frame, outcome);
    }
}

/// Where the frame at `offset` lies, and how much it holds.
fn measure(
    read: &impl Fn(Range<u64>) -> Result<Vec<u8>>,
    offset: u64,
    file_bytes: u64,
    expected: Option<u64>,
) -> Result<std::result::Result<(Range<u64>, u64), Damage>> {
    let start = read(offset..offset + FRAME_START_BYTES)?;
    let Some((&length, header)) = start.split_first_chunk() else { return Ok(Err(cut(offset, file_bytes))) };
    let length = u64::from(u32::from_le_bytes(length));
    let (stored, damaged) = (offset + 4..offset + 4 + length, |why: &str| Ok(Err(corrupt(offset, why))));
    if length > zstd_safe::compress_bound(expected.unwrap_or(MOST_FRAME_BYTES) as usize) as u64 + FRAME_START_BYTES {
        return damaged(&format!("it claims to be {} long", counted(length, "byte")));
    }
    if stored.end > file_bytes {
        return Ok(Err(cut(offset, file_bytes)));
    }
    let header = &header[..header.len().min(length as usize)];
    let bytes = match zstd_safe::get_frame_content_size(header) {
        Err(_) => return damaged("it has no zstd header"),
        Ok(Some(bytes)) if header.starts_with(ZSTD) => bytes,
        // It does not say, or a skippable frame comes first.
        Ok(_) => match count(read, stored.clone())? {
            Ok(bytes) => bytes,
            Err(why) => return damaged(&why),
        },
    };
    match expected {
        _ if bytes > MOST_FRAME_BYTES.min(length * MOST_RATIO) => {
            damaged(&format!("it claims to hold {}", counted(bytes, "byte")))
        }
        Some(expected) if bytes != expected => {
            damaged(&format!("it holds {}, not {}", counted(bytes, "byte"), exact(expected)))
        }
        _ => Ok(Ok((stored, bytes))),
    }
}

fn count(
    read: &impl Fn(Range<u64>) -> Result<Vec<u8>>,
    stored: Range<u64>,
) -> Result<std::result::Result<u64, String>> {
    let mut decoder = Decoder::new().map_err(Failure::internal)?;
    let read =
        |offset, buffer: &mut [u8]| read(offset..offset + buffer.len() as u64).map(|it| buffer.copy_from_slice(&it));
    decompress(&mut decoder, stored, COUNTING_BYTES, MOST_FRAME_BYTES, read, |_| Ok(()))
}

/// Passes a frame through two small buffers, and counts what comes out. The inner error is why it is damaged.
pub(super) fn decompress(
    decoder: &mut Decoder,
    stored: Range<u64>,
    buffer_bytes: usize,
    most_bytes: u64,
    read: impl Fn(u64, &mut [u8]) -> Result<()>,
    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<std::result::Result<u64, String>> {
    let room = buffer_bytes.min((stored.end - stored.start) as usize);
    let (mut input, mut output, mut bytes, mut ended) = (vec![0; room], vec![0; buffer_bytes], 0, false);
    for offset in stored.clone().step_by(buffer_bytes) {
        let input = &mut input[..room.min((stored.end - offset) as usize)];
        read(offset, input)?;
        let (mut rest, mut is_full) = (&*input, false);
        while !rest.is_empty() || (is_full && !ended) {
            let status = match decoder.run_on_buffers(rest, &mut output) {
                Ok(status) => status,
                Err(error) => return Ok(Err(error.to_string())),
            };
            (rest, is_full) = (&rest[status.bytes_read..], status.bytes_written == output.len());
            (bytes, ended) = (bytes + status.bytes_written as u64, status.remaining == 0);
            if bytes > most_bytes {
                return Ok(Err(format!("it holds over {}", counted(most_bytes, "byte"))));
            }
            sink(&output[..status.bytes_written])?;
        }
    }
    Ok(if ended { Ok(bytes) } else { Err("it ends before its last block".into()) })
}
