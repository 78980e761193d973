//! The state that a running call shares with whoever started it: counters out, cancellation in.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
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
    Shuffling,
    Merging,
    Syncing,
    Scanning,
    Searching,
    Converting,
    Warming,
    Evicting,
    Replaying,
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
    /// The result so far, in the call's `partial` type, when there is a new one.
    #[ts(type = "unknown")]
    pub partial: Option<serde_json::Value>,
}

/// Lets something through now and then: a result so far costs time to make and to draw.
pub struct Pacer(Instant);

impl Default for Pacer {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Pacer {
    const INTERVAL: Duration = Duration::from_millis(300);

    pub fn is_due(&mut self) -> bool {
        let due = self.0.elapsed() >= Self::INTERVAL;
        if due {
            self.0 = Instant::now();
        }
        due
    }
}

pub struct Task {
    started: Instant,
    /// When the bytes began to be counted.
    counting_since: Mutex<Instant>,
    cancelled: AtomicBool,
    phase: Mutex<Phase>,
    bytes_done: AtomicU64,
    bytes_total: AtomicU64,
    documents: AtomicU64,
    tokens: AtomicU64,
    partial: Mutex<Option<serde_json::Value>>,
}

impl Default for Task {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            counting_since: Mutex::new(Instant::now()),
            cancelled: AtomicBool::default(),
            phase: Mutex::default(),
            bytes_done: AtomicU64::default(),
            bytes_total: AtomicU64::default(),
            documents: AtomicU64::default(),
            tokens: AtomicU64::default(),
            partial: Mutex::default(),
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

    /// For a second pass, which has a rate and a time left of its own.
    pub fn start_over(&self, phase: Phase, bytes_total: u64) {
        self.enter(phase);
        *self.counting_since.lock().unwrap() = Instant::now();
        self.bytes_done.store(0, Relaxed);
        self.bytes_total.store(bytes_total, Relaxed);
    }

    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    pub fn expect_bytes(&self, total: u64) {
        self.bytes_total.fetch_add(total, Relaxed);
    }

    pub fn advance(&self, bytes: u64, documents: u64, tokens: u64) {
        self.bytes_done.fetch_add(bytes, Relaxed);
        self.documents.fetch_add(documents, Relaxed);
        self.tokens.fetch_add(tokens, Relaxed);
    }

    pub fn offer(&self, partial: &impl Serialize) {
        *self.partial.lock().unwrap() = serde_json::to_value(partial).ok();
    }

    pub fn progress(&self) -> Progress {
        Progress { partial: self.partial.lock().unwrap().take(), ..self.counters() }
    }

    /// Leaves the result so far to whoever started the call.
    pub fn counters(&self) -> Progress {
        Progress {
            phase: *self.phase.lock().unwrap(),
            bytes_done: self.bytes_done.load(Relaxed),
            bytes_total: self.bytes_total.load(Relaxed),
            documents: self.documents.load(Relaxed),
            tokens: self.tokens.load(Relaxed),
            elapsed_seconds: self.counting_since.lock().unwrap().elapsed().as_secs_f64(),
            partial: None,
        }
    }
}
