//! The latest result of some long work, for as long as the next call asks for the same.

use std::sync::{Arc, Mutex};

use base::failure::Result;

pub struct Kept<T>(Mutex<Option<Arc<T>>>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Kept<T> {
    /// The lock is held while it works, so a second call for the same thing waits and does not repeat it.
    pub fn get_or(&self, fits: impl Fn(&T) -> bool, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slot = self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let kept = slot.take().filter(|kept| fits(kept));
        Ok(slot.insert(kept.map_or_else(|| make().map(Arc::new), Ok)?).clone())
    }
}
