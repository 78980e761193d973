//! Reports progress through an archive: at the start, at regular intervals, and at the end.

use std::time::{Duration, Instant};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ArchiveProgress {
    pub bytes_done: u64,
    pub bytes_total: u64,
    pub elapsed: Duration,
}

pub type Reporter<'a> = &'a mut dyn FnMut(ArchiveProgress);

pub(crate) struct ProgressMeter<'a> {
    pub done: u64,
    pub total: u64,
    interval: u64,
    started: Instant,
    report: Reporter<'a>,
}

impl<'a> ProgressMeter<'a> {
    pub fn start(total: u64, interval: u64, report: Reporter<'a>) -> Self {
        let mut meter = Self { done: 0, total, interval, started: Instant::now(), report };
        meter.report();
        meter
    }

    pub fn advance(&mut self, bytes: usize) {
        let before = self.done / self.interval;
        self.done += bytes as u64;
        if self.done / self.interval > before && self.done < self.total {
            self.report();
        }
    }

    pub fn report(&mut self) {
        (self.report)(ArchiveProgress {
            bytes_done: self.done,
            bytes_total: self.total,
            elapsed: self.started.elapsed(),
        });
    }
}
