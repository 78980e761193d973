//! The files that a merge creates: full-size validation shards, the sources, the bad records and the manifest.

use std::{io, path::Path};

use base::{
    failure::Result,
    model::{OnBadRecord, Split},
    task::{Phase, Task},
    wording::counted,
};
use corpus::CorpusPosition;
use manifest::{Manifest, OptionsRecord, UNFINISHED_MARKER, sources::Origin};
use storage::access;

use super::{
    assembly::{Assembly, END_FILE, TaskOutput, TaskShard},
    merge::Move,
    record::{TaskArray, read_json},
};
use crate::{
    output::{OutputFolder, disk, folder::names_in},
    pipeline::Permutation,
    tokenize::{TokenizePlan, report},
};

/// Writes the new files in `own`, and returns the renames that assemble the dataset, except the manifest's.
pub fn gather(array: &TaskArray, own: &Path, task: &Task) -> Result<Vec<Move>> {
    let (plan, outputs) = (&array.record.plan, read_outputs(array)?);
    let manifest = totals(plan, &outputs)?;
    let [val, mut train] =
        [Split::Val, Split::Train].map(|split| outputs.iter().flat_map(|it| it.task_shards(split)).collect::<Vec<_>>());
    val.iter().chain(&train).try_for_each(TaskShard::ensure_present)?;
    if let Some(seed) = plan.options.shuffle.filter(|_| outputs.len() > 1) {
        let order = Permutation::new(train.len() as u64, seed);
        train = (0..train.len() as u64).map(|place| train[order.at(place) as usize]).collect();
    }
    let origin_bytes = |task_shard: &TaskShard| task_shard.shard.documents * size_of::<Origin>() as u64;
    task.start_new_pass(Phase::Merging, val.iter().map(TaskShard::bytes).chain(train.iter().map(origin_bytes)).sum());

    let name = |split, number, is_only| plan.format.final_name(&plan.options.name, split, number, is_only);
    let (mut assembly, mut moves) = (Assembly::new(OutputFolder::lock(own)?, plan.style())?, Vec::new());
    // Each task has a small validation shard, and llm.c refuses a shard that is smaller than a batch.
    assembly.join(&val, plan.options.shard_tokens, &|number, is_sole| name(Split::Val, number, is_sole), task)?;
    for (number, task_shard) in train.iter().enumerate() {
        task.check_cancelled()?;
        let renames = assembly.keep(*task_shard, name(Split::Train, number, train.len() == 1))?;
        // Sidecars move first, so that a shard never appears without them.
        moves.extend(renames.into_iter().rev().map(|(from, to)| Move {
            task: Some(task_shard.output.index),
            from,
            to,
        }));
        task.advance(origin_bytes(task_shard), 0, 0);
    }
    if manifest.bad_records > 0 {
        join_bad_records(&outputs, &mut assembly.folder)?;
    }
    assembly.finish(manifest)?;

    let is_made = |name: &String| !name.starts_with('.') && ![manifest::FILE, UNFINISHED_MARKER].contains(&&name[..]);
    let unchanged = |task, name: String| Move { task, from: name.clone(), to: name };
    moves.extend(names_in(own).filter(is_made).map(|name| unchanged(None, name)));
    moves.extend((!plan.tokenizer.built_in).then(|| unchanged(Some(0), manifest::TOKENIZER_FILE.into())));
    Ok(moves)
}

fn read_outputs(array: &TaskArray) -> Result<Vec<TaskOutput>> {
    let (plan, mut outputs, mut start) = (&array.record.plan, Vec::new(), CorpusPosition::default());
    for index in 0..array.tasks() {
        let output = TaskOutput { start, ..TaskOutput::read(array, index, array.done(index))? };
        let end: CorpusPosition =
            read_json(&output.folder.join(END_FILE)).ok().flatten().ok_or_else(|| output.damaged_output(END_FILE))?;
        let expected = plan.inputs.iter().skip(start.input).take(output.manifest.inputs.len());
        if !expected.map(|input| &input.file).eq(output.manifest.inputs.iter().map(|input| &input.file)) {
            return Err(output.damaged_output(manifest::FILE));
        }
        if index == 0 && !plan.tokenizer.built_in && !access::exists(output.folder.join(manifest::TOKENIZER_FILE)) {
            return Err(output.damaged_output(manifest::TOKENIZER_FILE));
        }
        let line = end.line + if end.input == 0 { start.line } else { 0 };
        start = CorpusPosition { input: start.input + end.input, line, ..end };
        outputs.push(output);
    }
    Ok(outputs)
}

/// The merged manifest. The caller fills in its shards.
fn totals(plan: &TokenizePlan, outputs: &[TaskOutput]) -> Result<Manifest> {
    let mut all = outputs[0].manifest.clone();
    outputs[1..].iter().for_each(|output| all.add_counts(&output.manifest));
    if all.documents == 0 {
        let message = format!("The corpus holds no text: {} skipped.", counted(all.skipped, "record"));
        return Err(report::no_text(message));
    }
    let on_bad_record = if all.bad_records > 0 { OnBadRecord::Skip } else { plan.options.on_bad_record };
    Ok(Manifest {
        options: Some(OptionsRecord { on_bad_record, ..plan.options.clone() }),
        inputs: plan.inputs.clone(),
        ..all
    })
}

fn join_bad_records(outputs: &[TaskOutput], folder: &mut OutputFolder) -> Result<()> {
    let mut all = folder.partials.create()?;
    for output in outputs.iter().filter(|output| output.manifest.bad_records > 0) {
        let mut list = access::open(output.folder.join(manifest::SKIPPED_FILE))
            .map_err(|_| output.damaged_output(manifest::SKIPPED_FILE))?;
        disk::change(&folder.path, || io::copy(&mut list, &mut all.file))?;
    }
    folder.publish(all, manifest::SKIPPED_FILE.into())
}
