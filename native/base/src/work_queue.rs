//! Hands sources of items to workers, earliest first, and holds their outputs until the sink's turn for each.

use std::{
    collections::BTreeMap,
    iter::Fuse,
    sync::{Condvar, Mutex},
};

use crate::failure::Result;

/// How much output may wait for its turn, beyond the few items that always may.
pub struct Backlog<Output> {
    pub max_bytes: usize,
    pub bytes_of: fn(&Output) -> usize,
}

/// An item's source, and its index there.
pub type Place = (usize, usize);

struct State<Sources: Iterator, Output> {
    unopened: Fuse<Sources>,
    opened: usize,
    /// Sources that no worker is taking from, by the place of their next item.
    idle: BTreeMap<Place, Sources::Item>,
    /// `None` marks a source's end.
    outputs: BTreeMap<Place, Option<Result<Output>>>,
    output_bytes: usize,
    /// What the sink takes next.
    turn: Place,
    is_stopped: bool,
}

impl<Sources: Iterator, Output> State<Sources, Output> {
    /// Whether there was another source.
    fn open(&mut self) -> bool {
        let Some(source) = self.unopened.next() else { return false };
        self.idle.insert((self.opened, 0), source);
        self.opened += 1;
        true
    }
}

pub struct Queue<Sources: Iterator, Output> {
    state: Mutex<State<Sources, Output>>,
    /// Each worker that claims a source wakes the next, so that a change need not wake all of them.
    for_workers: Condvar,
    for_sink: Condvar,
    /// How far workers may always get ahead of the sink in its own source.
    lead: usize,
    backlog: Backlog<Output>,
}

impl<Sources: Iterator, Output> Queue<Sources, Output> {
    pub fn new(sources: Sources, lead: usize, backlog: Backlog<Output>) -> Self {
        let (idle, outputs) = Default::default();
        let state = State {
            unopened: sources.fuse(),
            opened: 0,
            idle,
            outputs,
            output_bytes: 0,
            turn: (0, 0),
            is_stopped: false,
        };
        Self { state: Mutex::new(state), for_workers: Condvar::new(), for_sink: Condvar::new(), lead, backlog }
    }

    /// Waits for a source to take one item from. The caller must deliver that place. `None` once the queue is stopped.
    pub fn claim(&self) -> Option<(Place, Sources::Item)> {
        let mut state = self.state.lock().unwrap();
        while !state.is_stopped {
            if !state.idle.is_empty() || state.open() {
                let (has_room, turn) = (state.output_bytes < self.backlog.max_bytes, state.turn);
                let earliest = state.idle.first_entry();
                if let Some(entry) = earliest.filter(|entry| has_room || *entry.key() < (turn.0, turn.1 + self.lead)) {
                    self.for_workers.notify_one();
                    return Some(entry.remove_entry());
                }
            }
            state = self.for_workers.wait(state).unwrap();
        }
        None
    }

    pub fn give_back(&self, (source, index): Place, items: Sources::Item) {
        self.state.lock().unwrap().idle.insert((source, index + 1), items);
        self.for_workers.notify_one();
    }

    pub fn deliver(&self, place: Place, output: Option<Result<Output>>) {
        let mut state = self.state.lock().unwrap();
        state.output_bytes += output.iter().flatten().map(self.backlog.bytes_of).sum::<usize>();
        state.outputs.insert(place, output);
        if place == state.turn {
            self.for_sink.notify_one();
        }
    }

    /// Waits for the output whose turn it is. `None` after the last.
    pub fn next_output(&self) -> Option<Result<Output>> {
        let mut state = self.state.lock().unwrap();
        while state.turn.0 < state.opened || state.open() {
            let (source, index) = state.turn;
            let Some(output) = state.outputs.remove(&(source, index)) else {
                state = self.for_sink.wait(state).unwrap();
                continue;
            };
            state.turn = if output.is_some() { (source, index + 1) } else { (source + 1, 0) };
            state.output_bytes -= output.iter().flatten().map(self.backlog.bytes_of).sum::<usize>();
            self.for_workers.notify_one();
            if output.is_some() {
                return output;
            }
        }
        None
    }

    pub fn stop(&self) {
        self.state.lock().unwrap().is_stopped = true;
        self.for_workers.notify_all();
    }
}
