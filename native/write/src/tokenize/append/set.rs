//! The set that an append adds to, and what may be added to it.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    text::{Command, Opt, Text, text},
    wording::counted,
};
use corpus::Corpus;
use manifest::{InputRecord, Manifest, OptionsRecord, WrittenShard};
use storage::access;
use tokenizer::Tokenizer;

use crate::{
    output::{Journal, verify},
    plan::Plan,
    tasks,
    tokenize::{DocumentMarks, TokenizeOptions, TokenizePlan},
};

pub struct FinishedSet {
    pub out: PathBuf,
    pub manifest: Manifest,
    pub plan: TokenizePlan,
}

impl FinishedSet {
    pub fn read(out: &Path) -> Result<Self> {
        let refuse = |cause: &str, hint: Text| Failure::at(FailureCode::BadOption, out, cause, hint);
        let mix = || text!("Tokenize the new inputs by themselves, and join the sets with {}.", Command::Mix);
        if !matches!(Journal::read(out), Ok(None)) || tasks::has_tasks(out) {
            return Err(refuse("holds an unfinished job.", text!("Finish it first, without {}.", Opt::Append)));
        }
        let hint = text!("Check {}. For a new set, leave out {}.", Opt::Out, Opt::Append);
        let manifest = Manifest::read(out).ok_or_else(|| refuse("holds no set that Shardscope wrote.", hint))?;
        let manifest = manifest.map_err(|cause| refuse(&format!("its manifest {cause}."), mix()))?;
        let plan = TokenizePlan::of_finished(&manifest).filter(|plan| plan.style().dtype == manifest.dtype);
        let cause = match manifest.mix {
            Some(_) => "holds a mix, whose shares an append would upset.",
            None => "its manifest does not say how to tokenize more shards like these.",
        };
        let plan = plan.ok_or_else(|| refuse(cause, mix()))?;
        let is_whole = |shard: &&WrittenShard| {
            access::metadata(out.join(&shard.file)).is_ok_and(|file| file.len() == plan.style().bytes_of(shard.tokens))
        };
        if let Some(shard) = manifest.shards.iter().find(|shard| !is_whole(shard)) {
            let hint = text!("Find out why with {}.", Command::Validate);
            let cause = "is missing, or not the size that the manifest gives. Nothing was added.";
            return Err(Failure::at(FailureCode::DamagedInput, &out.join(&shard.file), cause, hint));
        }
        Ok(Self { out: out.into(), manifest, plan })
    }

    pub fn options(&self) -> TokenizeOptions {
        let tokenizer = match self.plan.tokenizer.built_in {
            true => self.plan.tokenizer.name.clone(),
            false => self.out.join(manifest::TOKENIZER_FILE).display().to_string(),
        };
        TokenizeOptions { append: true, ..self.plan.as_options(&self.out, tokenizer) }
    }

    /// Only the way in which the inputs are read may differ from the set's own.
    pub fn plan_to_add(
        &self,
        options: &TokenizeOptions,
        corpus: &Corpus,
        tokenizer: &Tokenizer,
    ) -> Result<TokenizePlan> {
        let marks = match options.separator.is_some() || options.bos || options.eos {
            true => DocumentMarks::choose(options.marks(), tokenizer)?,
            false => self.plan.marks.clone(),
        };
        let plan = TokenizePlan::new(options, corpus, tokenizer, marks);
        let OptionsRecord { name, special_text, shuffle, shard_tokens, val_every, val_share, .. } =
            self.plan.options.clone();
        let own =
            OptionsRecord { name, special_text, shuffle, shard_tokens, val_every, val_share, ..plan.options.clone() };
        if let Some(difference) =
            plan.difference(&TokenizePlan { options: own, inputs: plan.inputs.clone(), ..self.plan.clone() })
        {
            let cause = text!("an append keeps the set's own options, but {}.", difference);
            return Err(Failure::at(FailureCode::BadOption, &self.out, cause, "Leave that option out."));
        }
        let (tokenizer, earlier_documents) = (self.plan.tokenizer.clone(), Some(self.manifest.documents));
        Ok(TokenizePlan { tokenizer, earlier_documents, ..plan })
    }

    /// Whether the latest append had exactly these inputs.
    pub fn was_last_given(&self, plan: &TokenizePlan) -> bool {
        let Manifest { inputs, appends, .. } = &self.manifest;
        let last = appends.last().map_or(&[][..], |append| &inputs[inputs.len().saturating_sub(append.inputs)..]);
        let identity = |input: &InputRecord| (input.file.clone(), input.bytes, input.modified.clone());
        !plan.reads_pipe() && last.iter().map(identity).eq(plan.inputs.iter().map(identity))
    }

    /// Refuses an input that the set holds: at its path, moved, or as a copy of a file that is still there.
    pub fn ensure_new(&self, inputs: &[InputRecord], task: &Task) -> Result<()> {
        let real =
            |input: &InputRecord| access::canonicalize(&input.file).unwrap_or_else(|_| input.file.clone().into());
        let earlier = || self.manifest.inputs.iter().filter(|input| !input.is_pipe());
        let by_path: HashMap<_, _> = earlier().map(|input| (real(input), input)).collect();
        let mut by_size: HashMap<_, Vec<_>> = HashMap::new();
        earlier().filter(|input| input.bytes > 0).for_each(|input| by_size.entry(input.bytes).or_default().push(input));
        let mut checksums = HashMap::new();
        let mut checksum = |input: &InputRecord| {
            let read = || Some(verify::saved_part(input.file.as_ref(), 0..input.bytes, None, task).ok()?.finalize());
            *checksums.entry(input.file.clone()).or_insert_with(read)
        };
        let mut held = Vec::new();
        for input in inputs.iter().filter(|input| !input.is_pipe()) {
            let is_same = |other: &&&InputRecord| match checksum(other) {
                Some(theirs) => checksum(input) == Some(theirs),
                None => other.modified.is_some() && other.modified == input.modified,
            };
            let copied = || by_size.get(&input.bytes)?.iter().find(is_same);
            held.extend(by_path.get(&real(input)).or_else(copied).map(|other| (input, *other)));
            task.check_cancelled()?;
        }
        let Some((input, other)) = held.first() else { return Ok(()) };
        let how = match input.file == other.file {
            false => format!(", as {}", other.file),
            true if input.bytes != other.bytes => ", though the file has changed since".into(),
            true => String::new(),
        };
        let more = if held.len() > 1 {
            format!(", and {}", counted(held.len() as u64 - 1, "more input"))
        } else {
            String::new()
        };
        let message = format!("The set already holds {}{how}{more}. Nothing was added.", input.file);
        Err(Failure::new(
            FailureCode::BadOption,
            message,
            "Give only the new files, or their documents would be there twice.",
        ))
    }
}
