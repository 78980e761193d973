//! Writes an archive. A frame goes to the file as it is compressed, and its length is filled in afterwards.

use std::io::{self, Seek, SeekFrom, Write};

use zstd::stream::raw::{CParameter, Encoder, Operation, OutBuffer};

use super::{ArchiveHeader, ArchiveSettings, Reporter, meter::ProgressMeter};

const LEVEL: i32 = 3;

pub struct ArchiveWriter<'a, W> {
    out: W,
    meter: ProgressMeter<'a>,
    chunk_bytes: u64,
    encoder: Option<Encoder<'static>>,
    buffer: Vec<u8>,
    /// The offset of the current frame's length prefix.
    frame_start: u64,
}

impl<'a, W: Write + Seek> ArchiveWriter<'a, W> {
    pub fn new(
        mut out: W,
        header: &ArchiveHeader,
        settings: &ArchiveSettings,
        report: Reporter<'a>,
    ) -> io::Result<Self> {
        let bytes = header.shape.iter().product::<u64>() * header.dtype.width() as u64;
        let meter = ProgressMeter::start(bytes, settings.progress_bytes, report);
        out.write_all(&header.to_bytes(settings.compress))?;
        let mut encoder = settings.compress.then(|| Encoder::new(LEVEL)).transpose()?;
        // Without a checksum, most corruption would decompress to wrong ids with no error.
        encoder.iter_mut().try_for_each(|encoder| encoder.set_parameter(CParameter::ChecksumFlag(true)))?;
        let buffer = vec![0; settings.buffer_bytes];
        Ok(Self { out, meter, chunk_bytes: header.chunk_bytes, encoder, buffer, frame_start: 0 })
    }

    /// Takes the elements in pieces of any size.
    pub fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        if bytes.len() as u64 > self.meter.total - self.meter.done {
            return Err(io::Error::other("there are more elements than the shape has room for"));
        }
        while !bytes.is_empty() {
            let filled = self.meter.done % self.chunk_bytes;
            let remaining = (self.chunk_bytes - filled).min(self.meter.total - self.meter.done);
            let (piece, rest) = bytes.split_at(bytes.len().min(self.buffer.len()).min(remaining as usize));
            self.write_piece(piece, filled == 0, remaining)?;
            self.meter.advance(piece.len());
            bytes = rest;
        }
        Ok(())
    }

    /// `remaining` is how many bytes the chunk still needs, including this piece.
    fn write_piece(&mut self, piece: &[u8], opens_chunk: bool, remaining: u64) -> io::Result<()> {
        let Self { out, buffer, encoder: Some(encoder), frame_start, .. } = self else {
            return self.out.write_all(piece);
        };
        if opens_chunk {
            *frame_start = out.stream_position()?;
            out.write_all(&[0; 4])?;
            encoder.reinit()?;
            encoder.set_pledged_src_size(Some(remaining))?;
        }
        let mut rest = piece;
        while !rest.is_empty() {
            let status = encoder.run_on_buffers(rest, buffer)?;
            out.write_all(&buffer[..status.bytes_written])?;
            rest = &rest[status.bytes_read..];
        }
        if piece.len() as u64 == remaining {
            loop {
                let mut output = OutBuffer::around(&mut buffer[..]);
                let unflushed = encoder.finish(&mut output, true)?;
                out.write_all(output.as_slice())?;
                if unflushed == 0 {
                    break;
                }
            }
            let end = out.stream_position()?;
            out.seek(SeekFrom::Start(*frame_start))?;
            out.write_all(&u32::try_from(end - *frame_start - 4).map_err(io::Error::other)?.to_le_bytes())?;
            out.seek(SeekFrom::Start(end))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.meter.done < self.meter.total {
            return Err(io::Error::other("there are fewer elements than the shape promises"));
        }
        self.out.flush().map(|()| self.meter.report())
    }
}
