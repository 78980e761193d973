//! Finds the most likely way to cut a text into pieces. Sums are rounded as in `sentencepiece` 0.2.3, since rounding
//! decides near ties.

use base::{failure::Result, task::Task};

use super::file::{ModelPiece, ModelPieceKind};
use crate::trie::Trie;

const UNKNOWN_PENALTY: f32 = 10.0;
/// A sum of larger magnitude is shifted back to zero, to keep its precision.
const MAX_SUM: f32 = 100_000.0;

pub struct Unigram {
    pieces: Trie,
    scores: Vec<f32>,
    unknown: (u32, f32),
}

/// The last piece of the best path to an offset. A length of 0 means that no path reaches it.
#[derive(Clone, Copy, Default)]
struct Step {
    sum: f32,
    id: u32,
    length: u32,
}

impl Unigram {
    pub fn new(pieces: &[ModelPiece], unknown: u32) -> Self {
        let score = |piece: &ModelPiece| match piece.kind() {
            ModelPieceKind::UserDefined => (0.1 * (piece.text.len() - 1) as f64) as f32,
            _ => piece.score,
        };
        let lowest =
            pieces.iter().filter(|piece| piece.kind() == ModelPieceKind::Normal).map(score).fold(f32::MAX, f32::min);
        let usable = pieces
            .iter()
            .zip(0..)
            .filter(|(it, _)| matches!(it.kind(), ModelPieceKind::Normal | ModelPieceKind::UserDefined));
        Self {
            pieces: Trie::new(usable.map(|(piece, id)| (piece.text.as_bytes(), id))),
            scores: pieces.iter().map(score).collect(),
            unknown: (unknown, lowest - UNKNOWN_PENALTY),
        }
    }

    /// Gives each piece's id and length to `emit`.
    pub fn encode(&self, text: &str, task: &Task, mut emit: impl FnMut(u32, usize)) -> Result<()> {
        let mut best = vec![Step::default(); text.len() + 1];
        for (start, character) in text.char_indices() {
            task.check_cancelled()?;
            let ahead = &mut best[start..];
            let mut so_far = ahead[0].sum;
            if so_far.abs() > MAX_SUM {
                ahead.iter_mut().take(self.pieces.max_key_bytes.max(4) + 1).for_each(|step| step.sum -= so_far);
                so_far = 0.0;
            }
            let mut offer = |length: usize, (id, score): (u32, f32)| {
                if ahead[length].length == 0 || score + so_far > ahead[length].sum {
                    ahead[length] = Step { sum: score + so_far, id, length: length as u32 };
                }
            };
            let mut is_known = false;
            for (length, id) in self.pieces.prefixes(&text.as_bytes()[start..]) {
                offer(length, (id, self.scores[id as usize]));
                is_known |= length == character.len_utf8();
            }
            if !is_known {
                offer(character.len_utf8(), self.unknown);
            }
        }
        let ends = std::iter::successors(Some(text.len()), |&end| Some(end - best[end].length as usize));
        let path: Vec<_> = ends.take_while(|&end| end > 0).map(|end| best[end]).collect();
        path.iter().rev().for_each(|step| emit(step.id, step.length as usize));
        Ok(())
    }
}
