//! The only way that work is spread over threads: items are processed in any order and delivered in input order.

use std::{
    iter,
    num::NonZero,
    panic::{self, AssertUnwindSafe},
    thread,
};

use crate::{
    failure::{Failure, Result},
    task::Task,
    work_queue::Queue,
};

pub use crate::work_queue::Backlog;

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
    sink: impl FnMut(Output) -> Result<()>,
) -> Result<()> {
    in_order_across(task, threads, iter::once(items), Backlog { max_bytes: 0, bytes_of: |_| 0 }, new_worker, sink)
}

/// As [`in_order`] for the items of each source in turn, where taking an item is slow, as unpacking a file is. A worker
/// that finds the earlier sources in use takes from a later one, until the backlog is full. Taking a source must be quick.
pub fn in_order_across<Item, Output: Send, Worker: FnMut(Item) -> Result<Output>>(
    task: &Task,
    threads: usize,
    sources: impl Iterator<Item: Iterator<Item = Result<Item>> + Send> + Send,
    backlog: Backlog<Output>,
    new_worker: impl Fn() -> Worker + Sync,
    mut sink: impl FnMut(Output) -> Result<()>,
) -> Result<()> {
    let queue = Queue::new(sources, 2 * threads + 4, backlog);
    let work = || {
        let mut worker = None;
        while let Some((place, mut items)) = queue.claim() {
            let item = catch_panic(|| items.next().transpose()).transpose();
            if matches!(item, Some(Ok(_))) {
                queue.give_back(place, items);
            }
            queue.deliver(place, item.map(|item| catch_panic(|| worker.get_or_insert_with(&new_worker)(item?))));
        }
    };
    thread::scope(|scope| {
        let _stops_workers = StopOnDrop(|| queue.stop());
        for _ in 0..threads {
            let builder = thread::Builder::new().name("worker".into());
            builder.spawn_scoped(scope, work).map_err(|error| Failure::no_thread(&error))?;
        }
        while let Some(output) = queue.next_output() {
            task.check_cancelled()?;
            sink(output?)?;
        }
        Ok(())
    })
}

struct StopOnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for StopOnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Turns a panic into a failure. `thread::scope` would re-panic without the original message.
fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Failure::from_panic(&*panic)))
}

#[cfg(test)]
mod tests {
    use std::sync::{
        Barrier,
        atomic::{AtomicUsize, Ordering::SeqCst},
    };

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
    fn sources_of_any_length_keep_their_order() {
        let lengths = [3, 0, 0, 200, 1, 50, 0];
        let items = |source: usize| (0..lengths[source]).map(move |index| (source, index));
        for (threads, max_bytes) in [(1, 0), (1, 99), (3, 0), (3, 5), (9, 999)] {
            let (mut seen, backlog) = (Vec::new(), Backlog { max_bytes, bytes_of: |_| 1 });
            let sink = |item| {
                seen.push(item);
                Ok(())
            };
            let sources = (0..lengths.len()).map(|source| items(source).map(Ok));
            in_order_across(&Task::default(), threads, sources, backlog, || Ok, sink).unwrap();
            assert_eq!(seen, Vec::from_iter((0..lengths.len()).flat_map(items)));
        }
    }

    #[test]
    fn a_source_that_is_in_use_lets_a_later_one_fill_the_backlog_and_no_more() {
        let (taken, is_full) = (&AtomicUsize::new(0), &Barrier::new(2));
        let item = move |source: u32, index: u32| {
            if (source == 0 && index == 0) || (source == 1 && taken.fetch_add(1, SeqCst) == 19) {
                is_full.wait();
            }
            Ok(source)
        };
        let sources = (0..2).map(|source| (0..1 + 99 * source).map(move |index| item(source, index)));
        let check = |source| {
            // Each worker may add one item to a backlog that is not yet full.
            assert!(source == 1 || (20..=22).contains(&taken.load(SeqCst)));
            Ok(())
        };
        let backlog = Backlog { max_bytes: 20, bytes_of: |&source| source as usize };
        in_order_across(&Task::default(), 2, sources, backlog, || Ok, check).unwrap();
        assert_eq!(taken.load(SeqCst), 100);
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
