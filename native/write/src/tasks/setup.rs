//! What a task needs before it starts. It takes what it can from the job's folder, because a node may be unable to
//! download the tokenizer, and a thousand tasks should not each read every input's header.

use std::{collections::HashMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use base::{failure::Result, task::Task};
use corpus::{Corpus, KnownFile};
use manifest::InputRecord;
use storage::{access, walk};
use tokenizer::Tokenizer;

use super::record::{ArrayOptions, TaskArray};
use crate::tokenize::{DocumentMarks, TokenizeOptions};

/// The tokenizer and the separators, as the user named them.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct TokenizerRequest {
    tokenizer: String,
    separator: Option<String>,
    bos: bool,
    eos: bool,
}

impl TokenizerRequest {
    pub fn of(job: &TokenizeOptions) -> Self {
        Self { tokenizer: job.tokenizer.clone(), separator: job.separator.clone(), bos: job.bos, eos: job.eos }
    }
}

fn recorded(job: &TokenizeOptions) -> Option<TaskArray> {
    TaskArray::read(&walk::absolute(&job.out).ok()?).ok()?
}

/// Whether the job's copy stands for the tokenizer. A file that is there is read itself, since it may have changed.
fn takes_copy(array: &TaskArray, job: &TokenizeOptions) -> bool {
    array.record.request.as_ref() == Some(&TokenizerRequest::of(job)) && !access::exists(&job.tokenizer)
}

/// The tokenizer that the job in the output folder was begun with, if these options name it in the same words.
pub fn recorded_tokenizer(job: &TokenizeOptions) -> Option<Tokenizer> {
    let array = recorded(job).filter(|array| takes_copy(array, job))?;
    let mut tokenizer = Tokenizer::from_json(access::read(array.tokenizer_copy()).ok()?).ok()?;
    let record = array.record.plan.tokenizer;
    (tokenizer.source, tokenizer.name) = (record.path.clone().unwrap_or(record.name.clone()), record.name.clone());
    Some(tokenizer).filter(|tokenizer| tokenizer.record().crc32 == record.crc32)
}

/// The corpus, and the job that the options describe. Nothing is written.
pub fn plan<'a>(options: &'a ArrayOptions, tokenizer: &Tokenizer, task: &Task) -> Result<(Corpus<'a>, TaskArray)> {
    let (job, recorded) = (&options.job, recorded(&options.job));
    // A copy lacks the settings files that chose the separators.
    let copied = recorded
        .as_ref()
        .filter(|array| takes_copy(array, job) && array.record.plan.tokenizer.crc32 == tokenizer.record().crc32);
    let plan_knowing = |known| {
        let corpus = options.corpus(&known, task)?;
        let marks = copied
            .map_or_else(|| DocumentMarks::choose(job.marks(), tokenizer), |it| Ok(it.record.plan.marks.clone()))?;
        let planned = TaskArray::planned(options, &corpus, tokenizer, marks)?;
        corpus.ensure_fields().map(|()| (corpus, planned))
    };
    if let Some(array) = &recorded {
        let known = |input: &InputRecord| {
            Some((PathBuf::from(&input.file), KnownFile { format: input.format?, field: input.field.clone() }))
        };
        let (corpus, planned) = plan_knowing(array.record.plan.inputs.iter().filter_map(known).collect())?;
        // With other options, or a file of another size or time, the record says nothing of the headers.
        if planned.id() == array.id() {
            return Ok((corpus, planned));
        }
    }
    plan_knowing(HashMap::new())
}
