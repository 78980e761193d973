//! A container's pieces, through the chunk cache. A chunk is a piece's ids and then, as `u32`, where its rows start.

use std::sync::Arc;

use bytes::Bytes;

use base::failure::Result;
use storage::ChunkKey;

use super::LazyTensor;
use crate::container::{Container, RowStarts};

pub struct Pieces {
    pub container: Arc<Container>,
    row_starts: Arc<RowStarts>,
}

impl Pieces {
    pub(crate) fn of(container: &Arc<Container>) -> Self {
        Self { container: container.clone(), row_starts: container.row_starts() }
    }
}

impl LazyTensor {
    fn pieces(&self) -> &Pieces {
        self.pieces.as_ref().expect("only a container has pieces")
    }

    /// Decodes a piece, bypassing the cache.
    pub fn decode_piece(&self, piece: usize) -> Result<(Vec<u8>, Vec<u32>)> {
        self.pieces().container.decode(piece, &self.reader.copying())
    }

    /// A piece's ids, and where its rows start among them.
    pub(crate) fn piece(&self, piece: usize) -> Result<(Bytes, Arc<[u32]>)> {
        let Pieces { container, row_starts } = self.pieces();
        let tokens = &container.pieces[piece].tokens;
        let content = tokens.start.saturating_mul(self.width())..tokens.end.saturating_mul(self.width());
        // Pieces of empty rows can share a token offset, so key by column and piece number.
        let key = ChunkKey { offset: (container.chosen as u64) << 40 | piece as u64, ..self.chunk_key(&content) };
        let mut ids = self.loader.cache.get(key, &self.file, || {
            let (mut chunk, starts) = self.decode_piece(piece)?;
            chunk.extend_from_slice(bytemuck::cast_slice(&starts));
            chunk.shrink_to_fit();
            Ok(chunk.into())
        })?;
        let starts = ids.split_off(key.bytes as usize);
        let mut known = row_starts.lock().unwrap();
        Ok((ids, known.entry(piece).or_insert_with(|| bytemuck::pod_collect_to_vec(&starts).into()).clone()))
    }

    pub fn row_starts(&self, piece: usize) -> Result<Arc<[u32]>> {
        let known = self.pieces().row_starts.lock().unwrap().get(&piece).cloned();
        known.map_or_else(|| Ok(self.piece(piece)?.1), Ok)
    }
}
