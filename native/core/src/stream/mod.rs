//! Tensors larger than memory, written and read from start to end. The layout is in [`crate::formats::stream`].

mod frames;
mod meter;
mod preset;
mod reader;
mod writer;

pub use frames::{Frame, FrameIndex, Framing, MOST_FRAME_BYTES};
pub use meter::{Reporter, StreamProgress};
pub use preset::{Preset, StreamSettings};
pub use reader::{read_stream, read_stream_from};
pub use writer::StreamWriter;
