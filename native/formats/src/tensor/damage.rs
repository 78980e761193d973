//! Finds the compressed frames and the container pieces that do not decode.

use base::{
    failure::{FailureCode, Result},
    model::Code,
    task::Task,
};

use super::LazyTensor;
use crate::{Damage, archive::FrameIndex, container::RowReader};

impl LazyTensor {
    /// Decodes whatever has not been decoded yet. Each damage gives the offset of the first token that cannot be read.
    pub fn find_damage(self, task: &Task) -> Result<Vec<Damage>> {
        match (self.frames.clone(), self.pieces.as_ref().map(|pieces| pieces.container.clone())) {
            (Some(index), _) => self.damaged_frames(&index, task),
            (_, Some(container)) => RowReader { container, tensor: self }.damaged_pieces(task),
            _ => Ok(vec![]),
        }
    }

    fn damaged_frames(&self, index: &FrameIndex, task: &Task) -> Result<Vec<Damage>> {
        let mut found = Vec::new();
        for (number, frame) in index.frames.iter().enumerate() {
            task.check_cancelled()?;
            if index.outcome(number).is_none()
                && let Err(failure) = self.chunk_at(frame.content.start)
                && failure.code != FailureCode::CorruptFrame
            {
                return Err(failure);
            }
            if let Some(Err(why)) = index.outcome(number) {
                found.push(frame.corrupt(&why).at(frame.content.start / self.width()));
            }
        }
        Ok(found)
    }
}

impl RowReader {
    fn damaged_pieces(&self, task: &Task) -> Result<Vec<Damage>> {
        let mut found = Vec::<Damage>::new();
        for (number, piece) in self.container.pieces.iter().enumerate() {
            task.check_cancelled()?;
            match self.rows_of(number) {
                Err(failure) if failure.code == FailureCode::CorruptFrame => {
                    let cause = failure.cause_at(&self.tensor.reader.source.path).to_string();
                    if found.last().is_none_or(|last| last.cause != cause) {
                        found.push(Damage::new(Code::CORRUPT_FRAME, cause, failure.hint).at(piece.tokens.start));
                    }
                }
                outcome => outcome.map(drop)?,
            }
        }
        Ok(found)
    }
}
