//! The one way that work is spread over threads: any order in the middle, input order at the end.

use std::{
    num::NonZero,
    sync::{Mutex, mpsc},
    thread,
};

use crate::{
    failure::{Failure, Result},
    task::Task,
};

const MOST_THREADS: usize = 256;

pub fn thread_count(asked: Option<usize>) -> usize {
    asked.unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get)).clamp(1, MOST_THREADS)
}

/// Runs each item through one of `threads` workers and hands the results to `sink`, on this thread, in the items'
/// order. So neither the outcome nor which failure is reported depends on the number of threads. Workers run only
/// a few items ahead of the sink, which bounds memory.
pub fn in_order<Item, Output: Send, Worker: FnMut(Item) -> Result<Output>>(
    task: &Task,
    threads: usize,
    items: impl Iterator<Item = Result<Item>> + Send,
    new_worker: impl Fn() -> Worker + Sync,
    mut sink: impl FnMut(Output) -> Result<()>,
) -> Result<()> {
    let (enqueue, queue) = mpsc::sync_channel(2 * threads + 4);
    // Emptied at the end of the items or the first failure, which closes the queue.
    let source = Mutex::new(Some((items, enqueue)));
    let claim = || {
        let mut source = source.lock().unwrap_or_else(|poisoned| {
            let mut source = poisoned.into_inner();
            *source = None;
            source
        });
        let (items, enqueue) = source.as_mut()?;
        let (deliver, slot) = mpsc::sync_channel(1);
        let item = enqueue.send(slot).ok().and_then(|()| items.next());
        if !matches!(item, Some(Ok(_))) {
            *source = None;
        }
        Some((item, deliver))
    };
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                let mut worker = None;
                while let Some((item, deliver)) = claim() {
                    let output = item.map(|item| item.and_then(worker.get_or_insert_with(&new_worker)));
                    // Nobody listens once the sink has failed.
                    let _ = deliver.send(output);
                }
            });
        }
        for slot in queue {
            let Some(output) = slot.recv().map_err(|_| Failure::internal("a worker stopped"))? else { break };
            task.proceed()?;
            sink(output?)?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn doubled(threads: usize, work: fn(u32) -> Result<u32>) -> (Vec<u32>, Result<()>) {
        let mut seen = Vec::new();
        let sink = |n| {
            seen.push(n);
            Ok(())
        };
        let end = in_order(&Task::default(), threads, (0..1000).map(Ok), || work, sink);
        (seen, end)
    }

    #[test]
    fn keeps_order_and_reports_the_first_failure() {
        for threads in [1, 2, 9] {
            assert_eq!(doubled(threads, |n| Ok(2 * n)), ((0..1000).map(|n| 2 * n).collect(), Ok(())));
            let failing = doubled(threads, |n| if n < 3 { Ok(2 * n) } else { Err(Failure::internal(n)) });
            assert_eq!(failing, (vec![0, 2, 4], Err(Failure::internal(3))));
        }
    }

    #[test]
    fn a_panicking_worker_does_not_hang_the_call() {
        for threads in [1, 3] {
            assert!(std::panic::catch_unwind(|| doubled(threads, |n| if n == 5 { panic!() } else { Ok(n) })).is_err());
        }
    }
}
