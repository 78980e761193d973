//! The only way that work is spread over threads: items are processed in any order and delivered in input order.

use std::{
    num::NonZero,
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, mpsc},
    thread,
};

use crate::{
    failure::{Failure, Result},
    task::Task,
};

const MAX_THREADS: usize = 256;

pub fn thread_count(requested: Option<usize>) -> usize {
    requested.unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get)).clamp(1, MAX_THREADS)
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
    // Set to `None` after the last item or the first failure. That drops the sender and so closes the queue.
    let source = Mutex::new(Some((items, enqueue)));
    let claim = || {
        let mut source = source.lock().unwrap();
        let (items, enqueue) = source.as_mut()?;
        let (deliver, slot) = mpsc::sync_channel(1);
        let item = enqueue.send(slot).ok().and_then(|()| catch_panic(|| items.next().transpose()).transpose());
        if !matches!(item, Some(Ok(_))) {
            *source = None;
        }
        Some((item, deliver))
    };
    thread::scope(|scope| {
        for _ in 0..threads {
            let work = || {
                let mut worker = None;
                while let Some((item, deliver)) = claim() {
                    let output = item.map(|item| catch_panic(|| worker.get_or_insert_with(&new_worker)(item?)));
                    // The receiver is gone if the sink has failed.
                    let _ = deliver.send(output);
                }
            };
            if let Err(error) = thread::Builder::new().spawn_scoped(scope, work) {
                // Without a queue, the workers that did start end at once.
                drop(queue);
                return Err(Failure::no_thread(&error));
            }
        }
        for slot in queue {
            let Some(output) = slot.recv().map_err(|_| Failure::internal("a worker stopped"))? else { break };
            task.check_cancelled()?;
            sink(output?)?;
        }
        Ok(())
    })
}

/// Turns a panic into a failure. `thread::scope` would re-panic without the original message.
fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Failure::from_panic(&*panic)))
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
    fn a_panic_ends_the_call_with_its_message() {
        for threads in [1, 3] {
            let in_worker = doubled(threads, |n| if n == 2 { panic!("item {n} broke") } else { Ok(n) });
            assert_eq!(in_worker, (vec![0, 1], Err(Failure::internal("item 2 broke"))));
            let items = (0..9).map(|n| if n == 4 { panic!("the items broke") } else { Ok(n) });
            let in_items = in_order(&Task::default(), threads, items, || Ok, |_| Ok(()));
            assert_eq!(in_items, Err(Failure::internal("the items broke")));
        }
    }
}
