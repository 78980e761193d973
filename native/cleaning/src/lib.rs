//! Finds the bad documents of a dataset, lists and exports them, and writes a set without them.
//!
//! A [`Table`] holds ten bytes for each document. Anything larger is sorted on disk, so memory does not depend on how
//! many documents are copies.

mod clean;
mod copies;
mod documents;
mod drop_list;
mod export;
mod flags;
mod listing;
mod loops;
mod near_copies;
mod order;
mod overlap;
mod pattern;
mod records;
mod sorter;
mod table;

pub use clean::{CleanOptions, CleanPlan, CleanReport, Cleaning};
pub use documents::{Documents, ensure_documents};
pub use export::{DocumentLines, ExportOptions, export, lines};
pub use flags::{Flag, FlagOptions};
pub use listing::{DocumentFilter, DocumentList, DocumentText, ListOptions, Selection, document_text, spelled};
pub use loops::looped_tokens;
pub use overlap::{DocumentComparison, compare_documents};
pub use pattern::Matches;
pub use table::Table;
