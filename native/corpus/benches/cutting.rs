//! Prints the seconds that it takes to cut the slowest file of a corpus into batches, which only one thread can do.
//! `npm run bench` starts it.
//!
//! usage: cutting CORPUS

use std::{path::Path, time::Instant};

use base::{
    failure::{Failure, Result},
    model::TextSplit,
    task::Task,
};
use corpus::{Batching, Corpus, CorpusPosition, ReadOptions};

fn main() -> Result<()> {
    let path = std::env::args().nth(1).ok_or_else(|| Failure::internal("run this through `npm run bench`"))?;
    let options = ReadOptions {
        format: None,
        encoding: None,
        text_field: "text",
        quoting: None,
        split: TextSplit::File,
        marker: "",
        mmap: true,
    };
    let corpus = Corpus::discover(&[path.into()], Path::new(""), options, &Task::default())?;
    let mut slowest = 0.0_f64;
    for mut batches in
        corpus.batches_by_file(Batching { bytes: 1 << 20, ..Batching::default() }, CorpusPosition::default())
    {
        let started = Instant::now();
        batches.try_for_each(|batch| batch.map(drop))?;
        slowest = slowest.max(started.elapsed().as_secs_f64());
    }
    println!("{slowest}");
    Ok(())
}
