//! The state that a running call shares with whoever started it: counters out, cancellation in.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Instant,
};

use serde::Serialize;
use ts_rs::TS;

use crate::failure::{Failure, FailureCode, Result};

#[derive(Debug, Clone, Copy, Default, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    #[default]
    Starting,
    Tokenizing,
    Syncing,
    Scanning,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub phase: Phase,
    pub bytes_done: u64,
    pub bytes_total: u64,
    pub documents: u64,
    pub tokens: u64,
    pub elapsed_seconds: f64,
}

pub struct Task {
    started: Instant,
    cancelled: AtomicBool,
    phase: Mutex<Phase>,
    bytes_done: AtomicU64,
    bytes_total: AtomicU64,
    documents: AtomicU64,
    tokens: AtomicU64,
}

impl Default for Task {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            cancelled: AtomicBool::default(),
            phase: Mutex::default(),
            bytes_done: AtomicU64::default(),
            bytes_total: AtomicU64::default(),
            documents: AtomicU64::default(),
            tokens: AtomicU64::default(),
        }
    }
}

impl Task {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Long loops call this, so that a cancelled call unwinds like any other failure.
    pub fn proceed(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Failure::new(FailureCode::Cancelled, "Cancelled.", "Start it again when you are ready."));
        }
        Ok(())
    }

    pub fn enter(&self, phase: Phase) {
        *self.phase.lock().unwrap() = phase;
    }

    pub fn expect_bytes(&self, total: u64) {
        self.bytes_total.fetch_add(total, Relaxed);
    }

    pub fn advance(&self, bytes: u64, documents: u64, tokens: u64) {
        self.bytes_done.fetch_add(bytes, Relaxed);
        self.documents.fetch_add(documents, Relaxed);
        self.tokens.fetch_add(tokens, Relaxed);
    }

    pub fn progress(&self) -> Progress {
        Progress {
            phase: *self.phase.lock().unwrap(),
            bytes_done: self.bytes_done.load(Relaxed),
            bytes_total: self.bytes_total.load(Relaxed),
            documents: self.documents.load(Relaxed),
            tokens: self.tokens.load(Relaxed),
            elapsed_seconds: self.started.elapsed().as_secs_f64(),
        }
    }
}
