//! A tokenizing job: workers read and encode batches, and this thread writes them in order.

use std::{path::PathBuf, sync::Mutex};

use serde::Serialize;
use ts_rs::TS;

use super::{
    TokenizeOptions,
    folder::OutputFolder,
    manifest::{self, InputRecord, Manifest, OptionsRecord, TokenizerRecord, WrittenShard},
    writer::Packer,
};
use crate::{
    corpus::{Batch, Batching, Corpus, IgnoredFile},
    failure::{Failure, FailureCode, Result},
    formats::{Dtype, ShardFormat},
    parallel,
    task::{Phase, Task},
    tokenizer::{BUILT_IN, Ids, SpecialText, SpecialToken, Tokenizer, TokenizerInfo},
    walk,
    wording::counted,
};

const BATCH_BYTES: usize = 1 << 20;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenizeReport {
    pub out: String,
    pub documents: u64,
    /// Separators included.
    pub tokens: u64,
    /// Null and empty documents.
    pub skipped: u64,
    /// Special tokens that documents spell out.
    pub spelled_specials: u64,
    pub input_bytes: u64,
    pub seconds: f64,
    pub dtype: Dtype,
    pub tokenizer: TokenizerInfo,
    pub separator: SpecialToken,
    pub shards: Vec<WrittenShard>,
    pub ignored: Vec<IgnoredFile>,
    pub notes: Vec<String>,
}

#[derive(Default)]
struct Tally {
    skipped: u64,
    spelled_specials: u64,
}

struct Encoded {
    ids: Ids,
    /// Where each document ends in the bytes of `ids`.
    ends: Vec<usize>,
    tally: Tally,
    input_bytes: u64,
}

pub fn tokenize(options: &TokenizeOptions, tokenizer: &Tokenizer, task: &Task) -> Result<TokenizeReport> {
    options.check_output()?;
    let separator = tokenizer.separator(options.separator.as_deref())?;
    let corpus = options.corpus()?;
    let out: PathBuf = walk::absolute(&options.out)?;
    let mut folder = OutputFolder::claim(&out, &options.name, options.overwrite)?;

    task.expect_bytes(corpus.bytes());
    task.enter(Phase::Tokenizing);
    let mut packer = Packer::new(options, &mut folder, tokenizer.dtype());
    let tally = encode_corpus(&corpus, options, tokenizer, separator.id, &mut packer, task)?;
    task.enter(Phase::Syncing);
    let shards = packer.finish()?;
    if shards.is_empty() {
        let message = format!("The corpus holds no text: {} null or empty.", counted(tally.skipped, "record"));
        return Err(Failure::new(FailureCode::EmptyInput, message, "Check the input files and --text-field."));
    }

    let manifest = describe(options, &corpus, tokenizer, separator, &tally, shards);
    if !manifest.tokenizer.built_in {
        folder.publish_bytes(manifest::TOKENIZER_FILE, &tokenizer.json)?;
    }
    folder.finish(&manifest)?;
    Ok(TokenizeReport {
        notes: notes(&manifest),
        out: out.display().to_string(),
        documents: manifest.documents,
        tokens: manifest.tokens,
        skipped: manifest.skipped,
        spelled_specials: manifest.spelled_specials,
        input_bytes: corpus.bytes(),
        seconds: task.progress().elapsed_seconds,
        dtype: manifest.dtype,
        tokenizer: tokenizer.info(),
        separator: manifest.separator,
        shards: manifest.shards,
        ignored: corpus.ignored,
    })
}

fn encode_corpus(
    corpus: &Corpus,
    options: &TokenizeOptions,
    tokenizer: &Tokenizer,
    separator: u32,
    packer: &mut Packer,
    task: &Task,
) -> Result<Tally> {
    let (dtype, corpus_bytes) = (tokenizer.dtype(), corpus.bytes());
    // Buffers go round, since fresh ones cost a page fault for every 4 KiB of output.
    let spare_buffers = &Mutex::new(Vec::new());
    let new_worker = || {
        let mut encoder = tokenizer.encoder(options.special_text, dtype, corpus_bytes);
        move |batch: Batch| {
            let ids = spare_buffers.lock().unwrap().pop().unwrap_or_else(|| Ids::new(dtype));
            let mut encoded = Encoded { ids, ends: vec![], tally: Tally::default(), input_bytes: batch.input_bytes };
            batch.read(&mut |text| {
                if text.is_empty() {
                    encoded.tally.skipped += 1;
                    return Ok(());
                }
                task.proceed()?;
                encoded.tally.spelled_specials += tokenizer.count_spelled_specials(text);
                encoded.ids.push(separator);
                encoder.encode(text, &mut encoded.ids, task)?;
                encoded.ends.push(encoded.ids.as_bytes().len());
                Ok(())
            })?;
            Ok(encoded)
        }
    };
    let mut total = Tally::default();
    let write = |Encoded { mut ids, ends, tally, input_bytes }| {
        let mut start = 0;
        for &end in &ends {
            packer.add(&ids.as_bytes()[std::mem::replace(&mut start, end)..end])?;
        }
        total.skipped += tally.skipped;
        total.spelled_specials += tally.spelled_specials;
        task.advance(input_bytes, ends.len() as u64, ids.count() as u64);
        ids.clear();
        spare_buffers.lock().unwrap().push(ids);
        Ok(())
    };
    let batches = corpus.batches(Batching { bytes: BATCH_BYTES, sample: false });
    parallel::in_order(task, parallel::thread_count(options.threads), batches, new_worker, write)?;
    Ok(total)
}

fn describe(
    options: &TokenizeOptions,
    corpus: &Corpus,
    tokenizer: &Tokenizer,
    separator: SpecialToken,
    tally: &Tally,
    shards: Vec<WrittenShard>,
) -> Manifest {
    let inputs = corpus.inputs.iter().map(|input| InputRecord {
        file: input.source.path.display().to_string(),
        format: input.format,
        bytes: input.source.bytes,
    });
    Manifest {
        format_version: manifest::VERSION,
        written_by: concat!("Shardscope ", env!("CARGO_PKG_VERSION")).into(),
        format: ShardFormat::Llmc,
        dtype: tokenizer.dtype(),
        tokenizer: TokenizerRecord {
            name: tokenizer.name.clone(),
            built_in: BUILT_IN.contains(&tokenizer.source.as_str()),
            vocab_size: tokenizer.vocabulary.size(),
            crc32: manifest::hex(crc32fast::hash(&tokenizer.json)),
        },
        separator,
        options: OptionsRecord {
            name: options.name.clone(),
            text_field: options.text_field.clone(),
            split_on: options.split_on.clone(),
            special_text: options.special_text,
            shard_tokens: options.shard_tokens,
            val_every: options.val_every,
        },
        inputs: inputs.collect(),
        documents: shards.iter().map(|shard| shard.documents).sum(),
        tokens: shards.iter().map(|shard| shard.tokens).sum(),
        skipped: tally.skipped,
        spelled_specials: tally.spelled_specials,
        shards,
    }
}

fn notes(manifest: &Manifest) -> Vec<String> {
    let mut notes = Vec::new();
    match (manifest.documents, manifest.options.val_every) {
        (_, 0) => {}
        (1, _) => {
            notes.push("The corpus is one document, so it went to train and there is no validation shard.".into())
        }
        (_, 1) => notes.push("Every document went to validation, so there is no train shard.".into()),
        _ => {}
    }
    let empty_files = manifest.inputs.iter().filter(|input| input.bytes == 0);
    if let Some(first) = empty_files.clone().next() {
        let count = counted(empty_files.count() as u64, "empty file");
        notes.push(format!("The corpus has {count}, starting with {}. Check that it was copied whole.", first.file));
    }
    if manifest.spelled_specials > 0 {
        let fate = match manifest.options.special_text {
            SpecialText::Plain => "encoded as ordinary text; --special-text parse would give their ids",
            SpecialText::Parse => "turned into their ids",
        };
        notes.push(format!("Documents spell out {}, {fate}.", counted(manifest.spelled_specials, "special token")));
    }
    notes
}
