//! Reads a tensor of any format from start to end through a small buffer, bypassing the chunk cache.

use std::cell::Cell;

use zstd::stream::raw::{DParameter, Decoder};

use base::{
    failure::{Failure, FailureCode, Result},
    text::{Opt, text},
};

use super::LazyTensor;
use crate::archive::{ArchiveSettings, Reporter, frames, meter::ProgressMeter};

/// zstd's window is the only allocation whose size a frame controls. It may use the memory limit divided by this.
const WINDOW_DIVISOR: u64 = 4;

/// Gives `sink` the elements as they are stored, decompressed. A piece may end inside an element.
pub fn read_sequentially(
    tensor: &LazyTensor,
    settings: &ArchiveSettings,
    report: Reporter,
    sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    read_sequentially_from(tensor, 0, settings, report, sink)
}

/// Like [`read_sequentially`], starting at element `first`.
pub fn read_sequentially_from(
    tensor: &LazyTensor,
    first: u64,
    settings: &ArchiveSettings,
    report: Reporter,
    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (reader, layout) = (&tensor.reader, tensor.layout);
    let start = first * layout.dtype.width() as u64;
    let mut meter = ProgressMeter::start(layout.data_bytes() - start, settings.progress_bytes, report);
    // The bytes to discard before `first`, when reading has to start earlier than that.
    let to_skip = Cell::new(start);
    let mut deliver = |bytes: &[u8]| {
        let (skipped, bytes) = bytes.split_at(to_skip.get().min(bytes.len() as u64) as usize);
        to_skip.set(to_skip.get() - skipped.len() as u64);
        // A shape given by the user may end before the frames do.
        let bytes = &bytes[..bytes.len().min((meter.total - meter.done) as usize)];
        sink(bytes).map(|()| meter.advance(bytes.len()))
    };
    if let Some(index) = &tensor.frames {
        let mut decoder = Decoder::new().map_err(Failure::internal)?;
        let window_log = (settings.memory_bytes / WINDOW_DIVISOR).max(1).ilog2().clamp(10, 30);
        decoder.set_parameter(DParameter::WindowLogMax(window_log)).map_err(Failure::internal)?;
        let frames = index.frames.iter().skip_while(|frame| frame.content.end <= start && start > 0);
        for frame in frames.take_while(|frame| frame.content.start < layout.data_bytes()) {
            to_skip.set(start.saturating_sub(frame.content.start));
            let bytes = frame.content.end - frame.content.start;
            match frames::decompress(
                &mut decoder,
                reader,
                frame.stored.clone(),
                settings.buffer_bytes,
                bytes,
                &mut deliver,
            )? {
                Ok(held) if held == bytes => {}
                Ok(_) => return Err(tensor.corrupt(frame, "it holds less than it claims")),
                Err(why) if why.contains("too much memory") => {
                    let cause = "its frames need more memory to decompress than this preset allows.";
                    let hint = text!("Choose a larger preset with {}, or use {}.", Opt::Preset, Opt::Threads.set_to(1));
                    return Err(Failure::at(FailureCode::OverLimit, &reader.source.path, cause, hint));
                }
                Err(why) => return Err(tensor.corrupt(frame, &why)),
            }
        }
    } else if let Some(pieces) = &tensor.pieces {
        let wanted = pieces.container.pieces.iter().enumerate().skip(pieces.container.holding(first));
        for (piece, place) in wanted.take_while(|(_, piece)| piece.tokens.start < layout.elements) {
            to_skip.set(start.saturating_sub(place.tokens.start * layout.dtype.width() as u64));
            tensor.decode_piece(piece)?.0.chunks(settings.buffer_bytes).try_for_each(&mut deliver)?;
        }
    } else {
        let (mut buffer, end) = (vec![0; settings.buffer_bytes], layout.byte_offset(layout.elements));
        to_skip.set(0);
        for offset in (layout.byte_offset(first)..end).step_by(settings.buffer_bytes) {
            let buffer = &mut buffer[..settings.buffer_bytes.min((end - offset) as usize)];
            reader.read_into(offset, buffer)?;
            deliver(buffer)?;
        }
    }
    reader.source.ensure_unchanged().map(|()| meter.report())
}
