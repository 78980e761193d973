//! What a merge makes anew: validation shards of the usual size, the sources, the bad records and the manifest.

use std::{io, path::Path};

use super::{
    merge::Move,
    piece::{Assembly, END_FILE, Piece, Share},
    record::{Array, read_json},
};
use crate::{
    access,
    corpus::Position,
    dataset::Split,
    failure::{Failure, FailureCode, Result},
    pack::{
        OnBadRecord, OutputFolder, UNFINISHED_MARKER, disk,
        folder::names_in,
        ledger,
        manifest::{self, Manifest, OptionsRecord},
        plan::Plan,
        shuffle::Permutation,
        sources::Origin,
    },
    task::{Phase, Task},
    wording::counted,
};

/// Fills the folder `own`, and returns the renames that make the dataset, all but the manifest's.
pub fn gather(array: &Array, own: &Path, task: &Task) -> Result<Vec<Move>> {
    let (plan, shares) = (&array.record.plan, shares(array)?);
    let manifest = totals(plan, &shares)?;
    let [val, mut train] =
        [Split::Val, Split::Train].map(|split| shares.iter().flat_map(|it| it.pieces(split)).collect::<Vec<_>>());
    val.iter().chain(&train).try_for_each(Piece::expect_present)?;
    if let Some(seed) = plan.options.shuffle.filter(|_| shares.len() > 1) {
        let order = Permutation::new(train.len() as u64, seed);
        train = (0..train.len() as u64).map(|place| train[order.at(place) as usize]).collect();
    }
    let origin_bytes = |piece: &Piece| piece.shard.documents * size_of::<Origin>() as u64;
    task.start_over(Phase::Merging, val.iter().map(Piece::bytes).chain(train.iter().map(origin_bytes)).sum());

    let name = |split, number, is_sole: bool| {
        let sole_name = plan.format.sole_name(split).filter(|_| is_sole);
        sole_name.unwrap_or_else(|| plan.format.shard_name(&plan.options.name, split, number))
    };
    let (mut assembly, mut moves) = (Assembly::new(OutputFolder::lock(own)?, plan.style())?, Vec::new());
    // Each task has a small validation shard, and llm.c refuses a shard that is smaller than a batch.
    assembly.join(&val, plan.options.shard_tokens, &|number, is_sole| name(Split::Val, number, is_sole), task)?;
    for (number, piece) in train.iter().enumerate() {
        task.proceed()?;
        let renames = assembly.keep(*piece, name(Split::Train, number, train.len() == 1))?;
        // Sidecars go first, so that a loader that finds the tokens finds all.
        moves.extend(renames.into_iter().rev().map(|(from, to)| Move { task: Some(piece.share.index), from, to }));
        task.advance(origin_bytes(piece), 0, 0);
    }
    if manifest.bad_records > 0 {
        join_bad_records(&shares, &mut assembly.folder)?;
    }
    assembly.finish(manifest)?;

    let is_made = |name: &String| !name.starts_with('.') && ![manifest::FILE, UNFINISHED_MARKER].contains(&&name[..]);
    let unchanged = |task, name: String| Move { task, from: name.clone(), to: name };
    moves.extend(names_in(own).filter(is_made).map(|name| unchanged(None, name)));
    moves.extend((!plan.tokenizer.built_in).then(|| unchanged(Some(0), manifest::TOKENIZER_FILE.into())));
    Ok(moves)
}

fn shares(array: &Array) -> Result<Vec<Share>> {
    let (plan, mut shares, mut start) = (&array.record.plan, Vec::new(), Position::default());
    for index in 0..array.tasks() {
        let share = Share { start, ..Share::read(array, index, array.done(index))? };
        let end: Position =
            read_json(&share.folder.join(END_FILE)).ok().flatten().ok_or_else(|| share.spoiled(END_FILE))?;
        let expected = plan.inputs.iter().skip(start.input).take(share.manifest.inputs.len());
        if !expected.map(|input| &input.file).eq(share.manifest.inputs.iter().map(|input| &input.file)) {
            return Err(share.spoiled(manifest::FILE));
        }
        if index == 0 && !plan.tokenizer.built_in && !access::exists(share.folder.join(manifest::TOKENIZER_FILE)) {
            return Err(share.spoiled(manifest::TOKENIZER_FILE));
        }
        let line = end.line + if end.input == 0 { start.line } else { 0 };
        start = Position { input: start.input + end.input, line, ..end };
        shares.push(share);
    }
    Ok(shares)
}

/// The manifest, but for its shards.
fn totals(plan: &Plan, shares: &[Share]) -> Result<Manifest> {
    let sum = |of: fn(&Manifest) -> u64| shares.iter().map(|share| of(&share.manifest)).sum();
    let (documents, skipped, bad_records) = (sum(|it| it.documents), sum(|it| it.skipped), sum(|it| it.bad_records));
    if documents == 0 {
        let message = format!("The corpus holds no text: {} skipped.", counted(skipped, "record"));
        return Err(Failure::new(FailureCode::EmptyInput, message, "Check the input files and --text-field."));
    }
    let on_bad_record = if bad_records > 0 { OnBadRecord::Skip } else { plan.options.on_bad_record };
    Ok(Manifest {
        options: Some(OptionsRecord { on_bad_record, ..plan.options.clone() }),
        inputs: plan.inputs.clone(),
        documents,
        tokens: sum(|it| it.tokens),
        skipped,
        bad_records,
        mended_records: sum(|it| it.mended_records),
        spelled_specials: sum(|it| it.spelled_specials),
        unknown_tokens: sum(|it| it.unknown_tokens),
        ..shares[0].manifest.clone()
    })
}

fn join_bad_records(shares: &[Share], folder: &mut OutputFolder) -> Result<()> {
    let mut all = folder.create_partial()?;
    for share in shares.iter().filter(|share| share.manifest.bad_records > 0) {
        let mut list = access::open(share.folder.join(ledger::FILE)).map_err(|_| share.spoiled(ledger::FILE))?;
        disk::change(&folder.path, || io::copy(&mut list, &mut all.file))?;
    }
    folder.publish(all, ledger::FILE.into())
}
