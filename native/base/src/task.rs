//! The state that a running call shares with its caller: progress counters and a cancellation flag.

use std::{
    sync::{
        Arc, Mutex,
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
    Verifying,
    Tokenizing,
    Shuffling,
    Merging,
    Mixing,
    Syncing,
    Scanning,
    Searching,
    Flagging,
    Matching,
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
    /// The part of `bytesDone` and of `tokens` that an earlier run did, and that `elapsedSeconds` does not cover.
    pub bytes_before: u64,
    pub tokens_before: u64,
    pub elapsed_seconds: f64,
    /// The latest partial result, of the call's `partial` type, if there is a new one.
    #[ts(type = "unknown")]
    pub partial: Option<serde_json::Value>,
}

/// Limits how often a partial result is sent, since each takes time to make and to draw.
pub struct Throttle(Instant);

impl Default for Throttle {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Throttle {
    const INTERVAL: Duration = Duration::from_millis(300);

    pub fn is_due(&mut self) -> bool {
        let due = self.0.elapsed() >= Self::INTERVAL;
        if due {
            self.0 = Instant::now();
        }
        due
    }
}

/// A call's cancellation flag, for code that cannot borrow its [`Task`].
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.0.load(Relaxed) {
            return Err(Failure::new(FailureCode::Cancelled, "Cancelled.", "Start it again when you are ready."));
        }
        Ok(())
    }
}

pub struct Task {
    started: Instant,
    /// When the current pass started counting bytes.
    counting_since: Mutex<Instant>,
    cancellation: Cancellation,
    phase: Mutex<Phase>,
    bytes_done: AtomicU64,
    bytes_total: AtomicU64,
    documents: AtomicU64,
    tokens: AtomicU64,
    bytes_before: AtomicU64,
    tokens_before: AtomicU64,
    partial: Mutex<Option<serde_json::Value>>,
}

impl Default for Task {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            counting_since: Mutex::new(Instant::now()),
            cancellation: Cancellation::default(),
            phase: Mutex::default(),
            bytes_done: AtomicU64::default(),
            bytes_total: AtomicU64::default(),
            documents: AtomicU64::default(),
            tokens: AtomicU64::default(),
            bytes_before: AtomicU64::default(),
            tokens_before: AtomicU64::default(),
            partial: Mutex::default(),
        }
    }
}

impl Task {
    pub fn cancel(&self) {
        self.cancellation.0.store(true, Relaxed);
    }

    /// Long loops call this, so that a cancelled call ends like any other failure.
    #[inline]
    pub fn check_cancelled(&self) -> Result<()> {
        self.cancellation.check()
    }

    pub fn cancellation(&self) -> Cancellation {
        self.cancellation.clone()
    }

    pub fn enter(&self, phase: Phase) {
        *self.phase.lock().unwrap() = phase;
    }

    /// Resets the byte counters and the clock for a second pass, which has its own rate and time remaining.
    pub fn start_new_pass(&self, phase: Phase, bytes_total: u64) {
        self.enter(phase);
        *self.counting_since.lock().unwrap() = Instant::now();
        self.bytes_done.store(0, Relaxed);
        self.bytes_before.store(0, Relaxed);
        self.bytes_total.store(bytes_total, Relaxed);
    }

    /// Leaves what has been counted so far out of the rate, since an earlier run did it.
    pub fn count_as_earlier_work(&self) {
        *self.counting_since.lock().unwrap() = Instant::now();
        self.bytes_before.store(self.bytes_done.load(Relaxed), Relaxed);
        self.tokens_before.store(self.tokens.load(Relaxed), Relaxed);
    }

    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    pub fn add_total_bytes(&self, total: u64) {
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

    /// Like [`Self::progress`], but does not take the partial result, which is meant for the call's owner.
    pub fn counters(&self) -> Progress {
        Progress {
            phase: *self.phase.lock().unwrap(),
            bytes_done: self.bytes_done.load(Relaxed),
            bytes_total: self.bytes_total.load(Relaxed),
            documents: self.documents.load(Relaxed),
            tokens: self.tokens.load(Relaxed),
            bytes_before: self.bytes_before.load(Relaxed),
            tokens_before: self.tokens_before.load(Relaxed),
            elapsed_seconds: self.counting_since.lock().unwrap().elapsed().as_secs_f64(),
            partial: None,
        }
    }
}
