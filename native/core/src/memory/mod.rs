//! Files as memory, and what the system will tell about them. All of the crate's `unsafe` is in this folder.

mod bus_error;
mod file;
pub mod hints;
mod mapping;
pub mod residency;

pub use bus_error::exit_on_bus_error;
pub use file::SourceFile;
pub use mapping::Mapping;
