//! Reads a tensor of any format from start to end, through a small buffer and past the chunk cache.

use std::cell::Cell;

use zstd::stream::raw::{DParameter, Decoder};

use super::{Reporter, StreamSettings, frames, meter::Meter};
use crate::{
    failure::{Failure, FailureCode, Result},
    tensor::LazyTensor,
};

/// zstd's window is the one allocation that a frame can ask for. This share of the memory limit is for it.
const WINDOW_SHARE: u64 = 4;

/// Gives `sink` the elements as they are stored, decompressed. A piece may end inside an element.
pub fn read_stream(
    tensor: &LazyTensor,
    settings: &StreamSettings,
    report: Reporter,
    sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    read_stream_from(tensor, 0, settings, report, sink)
}

/// The same from an element on.
pub fn read_stream_from(
    tensor: &LazyTensor,
    first: u64,
    settings: &StreamSettings,
    report: Reporter,
    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (handle, layout) = (&tensor.handle, tensor.layout);
    let start = first * layout.dtype.width() as u64;
    let mut meter = Meter::start(layout.data_bytes() - start, settings.progress_bytes, report);
    // What comes before `first` is dropped here, unless the reading can begin later.
    let unwanted = Cell::new(start);
    let mut deliver = |bytes: &[u8]| {
        let (skipped, bytes) = bytes.split_at(unwanted.get().min(bytes.len() as u64) as usize);
        unwanted.set(unwanted.get() - skipped.len() as u64);
        // A shape that was given by hand may end before the frames do.
        let bytes = &bytes[..bytes.len().min((meter.total - meter.done) as usize)];
        sink(bytes).map(|()| meter.advance(bytes.len()))
    };
    if let Some(index) = &tensor.frames {
        let mut decoder = Decoder::new().map_err(Failure::internal)?;
        let window_log = (settings.memory_bytes / WINDOW_SHARE).max(1).ilog2().clamp(10, 30);
        decoder.set_parameter(DParameter::WindowLogMax(window_log)).map_err(Failure::internal)?;
        let frames = index.frames.iter().skip_while(|frame| frame.content.end <= start && start > 0);
        for frame in frames.take_while(|frame| frame.content.start < layout.data_bytes()) {
            unwanted.set(start.saturating_sub(frame.content.start));
            let (read, bytes) =
                (|at, buffer: &mut [u8]| handle.read_into(at, buffer), frame.content.end - frame.content.start);
            match frames::decompress(
                &mut decoder,
                frame.stored.clone(),
                settings.buffer_bytes,
                bytes,
                read,
                &mut deliver,
            )? {
                Ok(held) if held == bytes => {}
                Ok(_) => return Err(tensor.corrupt(frame, "it holds less than it claims")),
                Err(why) if why.contains("too much memory") => {
                    let cause = "its frames need more memory to decompress than this preset allows.";
                    let hint = "Choose a larger --preset, or pass --threads 1.";
                    return Err(Failure::at(FailureCode::OverLimit, &handle.source.path, cause, hint));
                }
                Err(why) => return Err(tensor.corrupt(frame, &why)),
            }
        }
    } else if let Some(pieces) = &tensor.pieces {
        let wanted = pieces.container.pieces.iter().enumerate().skip(pieces.container.holding(first));
        for (piece, place) in wanted.take_while(|(_, piece)| piece.tokens.start < layout.elements) {
            unwanted.set(start.saturating_sub(place.tokens.start * layout.dtype.width() as u64));
            tensor.decode_piece(piece)?.0.chunks(settings.buffer_bytes).try_for_each(&mut deliver)?;
        }
    } else {
        let (mut buffer, end) = (vec![0; settings.buffer_bytes], layout.byte_offset(layout.elements));
        unwanted.set(0);
        for offset in (layout.byte_offset(first)..end).step_by(settings.buffer_bytes) {
            let buffer = &mut buffer[..settings.buffer_bytes.min((end - offset) as usize)];
            handle.read_into(offset, buffer)?;
            deliver(buffer)?;
        }
    }
    handle.source.expect_unchanged().map(|()| meter.report())
}
