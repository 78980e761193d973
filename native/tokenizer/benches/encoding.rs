//! Encoding alone: documents in memory to ids, with cold caches and no writing. `npm run bench` starts it.
//!
//! usage: encoding TEXT TOKENIZER THREADS OUT
#![allow(clippy::disallowed_methods)]

use std::{fs, path::Path, time::Instant};

use base::{model::SpecialText, parallel, task::Task};
use tokenizer::{Ids, Tokenizer};

const DOCUMENTS_PER_BATCH: usize = 128;

/// Gives `sink` the ids of each batch, and the length of each of its documents.
fn encode(tokenizer: &Tokenizer, documents: &[&str], threads: usize, mut sink: impl FnMut(&Ids, &[u32])) {
    let (task, dtype) = (&Task::default(), tokenizer.dtype());
    let new_worker = || {
        let mut encoder = tokenizer.encoder(SpecialText::Plain, dtype, u64::MAX);
        move |batch: &[&str]| {
            let (mut ids, mut lengths) = (Ids::new(dtype), Vec::new());
            for document in batch {
                let before = ids.count();
                encoder.encode(document, &mut ids, task)?;
                lengths.push((ids.count() - before) as u32);
            }
            Ok((ids, lengths))
        }
    };
    let batches = documents.chunks(DOCUMENTS_PER_BATCH).map(Ok);
    let outcome = parallel::in_order(task, threads, batches, new_worker, |(ids, lengths)| {
        sink(&ids, &lengths);
        Ok(())
    });
    outcome.expect("the text encodes");
}

fn main() -> std::io::Result<()> {
    let [_, text, tokenizer, threads, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(std::io::Error::other("run this through `npm run bench`"));
    };
    let (text, out) = (fs::read_to_string(text)?, Path::new(out));
    let documents: Vec<_> = text.split("<|endoftext|>").filter(|document| !document.is_empty()).collect();
    let tokenizer = Tokenizer::from_json(fs::read(tokenizer)?).map_err(std::io::Error::other)?;
    let threads = threads.parse().map_err(std::io::Error::other)?;

    let started = Instant::now();
    encode(&tokenizer, &documents, threads, |_, _| {});
    let seconds = started.elapsed().as_secs_f64();

    // Encode again, untimed, so that the ids can be checked.
    let (mut all_ids, mut all_lengths) = (Vec::new(), Vec::new());
    encode(&tokenizer, &documents, threads, |ids, lengths| {
        all_ids.extend_from_slice(ids.as_bytes());
        all_lengths.extend(lengths.iter().flat_map(|length| length.to_le_bytes()));
    });
    fs::create_dir(out)?;
    fs::write(out.join("ids"), all_ids)?;
    fs::write(out.join("lengths"), all_lengths)?;
    fs::write(out.join("encoding-seconds"), seconds.to_string())
}
