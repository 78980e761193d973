//! Every change to an output folder passes through [`change`], so that a test can make any one of them fail.

use std::{cell::Cell, io, ops::Range, path::Path};

use base::failure::{Failure, Result};
use storage::access;

thread_local! {
    /// How many changes this thread has begun, and the start and end of the range of those that must fail.
    static FAULTS: Cell<(u64, u64, u64)> = const { Cell::new((0, 0, 0)) };
}

pub fn change<T>(path: &Path, operation: impl FnOnce() -> io::Result<T>) -> Result<T> {
    let (begun, first, end) = FAULTS.get();
    FAULTS.set((begun + 1, first, end));
    let outcome = if (first..end).contains(&begun) { Err(io::ErrorKind::StorageFull.into()) } else { operation() };
    outcome.map_err(|error| Failure::writing(path, &error))
}

/// Syncs a folder, so that its entries survive a crash.
pub fn sync_folder(path: &Path) -> Result<()> {
    // Windows cannot open a folder as a file, and some file systems cannot sync one.
    change(path, || {
        match if cfg!(unix) { access::open(path).and_then(|folder| storage::sync(&folder)) } else { Ok(()) } {
            Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
            outcome => outcome,
        }
    })
}

/// Runs `job` with the changes numbered in `failing` made to fail, and also returns how many changes it began. One
/// failure simulates a full disk. Failing all the rest simulates a crash, since cleanup then fails too.
pub fn with_faults<T>(failing: Range<u64>, job: impl FnOnce() -> T) -> (T, u64) {
    FAULTS.set((0, failing.start, failing.end));
    (job(), FAULTS.take().0)
}
