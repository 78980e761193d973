//! The data model that all layers share.

mod code;
mod dtype;
mod finding;
mod options;
mod report;
mod split;
mod tokens;

pub use code::{Code, CodeInfo};
pub use dtype::{Dtype, recode};
pub use finding::{Finding, Place, Severity};
pub use options::{InputFormat, OnBadRecord, Quoting, SpecialText, SpecialToken, TextSplit};
pub use report::{CheckResult, CheckStatus, Report, SkipCause, Verdict};
pub use split::Split;
pub use tokens::Tokens;
