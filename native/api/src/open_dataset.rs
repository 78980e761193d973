//! An open dataset, with its most complete scan so far.

use std::sync::{Arc, Mutex, OnceLock};

use base::{failure::Result, task::Task};
use dataset::{Dataset, DiskState};
use scan::{Coverage, Scan, ScanCache};

use crate::{documents::Flagged, training_calls::Replayed};

pub struct OpenDataset {
    pub dataset: Dataset,
    pub flagged: Flagged,
    pub replayed: Replayed,
    cache: Option<ScanCache>,
    opened_as: DiskState,
    /// Filled from the cache when first asked for, since validation has no use for it.
    latest: OnceLock<Mutex<Option<Arc<Scan>>>>,
}

impl OpenDataset {
    pub fn new(dataset: Dataset, cache: Option<ScanCache>, task: &Task) -> Result<Self> {
        Ok(Self {
            opened_as: dataset.disk_state(task)?,
            dataset,
            flagged: Flagged::default(),
            replayed: Replayed::default(),
            cache,
            latest: OnceLock::new(),
        })
    }

    pub fn has_changed(&self, task: &Task) -> Result<bool> {
        Ok(self.dataset.disk_state(task)? != self.opened_as)
    }

    /// A cached scan, a finished one, or one under way.
    pub fn latest_scan(&self) -> Option<Arc<Scan>> {
        let from_cache = || Mutex::new(self.cache.as_ref().and_then(|cache| cache.load(&self.dataset)).map(Arc::new));
        self.latest.get_or_init(from_cache).lock().unwrap().clone()
    }

    /// Like [`Self::latest_scan`], but an empty scan if there is none.
    pub fn scan_or_empty(&self) -> Arc<Scan> {
        self.latest_scan().unwrap_or_default()
    }

    /// Stores a scan. A partial scan never replaces a complete one, and a complete one is also cached on disk.
    pub fn store_scan(&self, scan: Arc<Scan>) {
        if scan.complete {
            self.cache.iter().for_each(|cache| cache.store(&self.dataset, &scan));
        } else if self.scan_or_empty().complete {
            return;
        }
        *self.latest.get_or_init(Mutex::default).lock().unwrap() = Some(scan);
    }

    /// Reads the data, unless a scan has finished, now or in the cache.
    pub fn full_scan(&self, task: &Task) -> Result<Arc<Scan>> {
        let known = self.latest_scan().filter(|scan| scan.complete);
        known.map_or_else(|| scan::scan(&self.dataset, Coverage::Whole, &[], &|scan| self.store_scan(scan), task), Ok)
    }
}
