//! modded-nanogpt at f411b3d: `train_gpt.py`, and the scripts of its earlier records. Today's fills a process's batch
//! with the starts of documents, each cut to a length, and never reads the rest of them.

use std::ops::Range;

use formats::tensor::LazyTensor;

use super::{build_nanogpt, prelude::*};
use crate::setup::ensure_step_fits;

pub const PACKED: &str = "packed";
pub const ALIGNED: &str = "aligned";
pub const PLAIN: &str = "plain";
pub const LATE_2024: &str = "2024-12";
pub const EARLY_2024: &str = "2024";
pub const SCHEDULE: Key = Key::own("schedule", "the stages, each as LAST_STEP:TOKENS_A_STEP:LONGEST_DOCUMENT");
pub const REPEAT_FIRST: Key = Key::own("repeat_first", "whether a script of 2024 resets after its first batch");

pub const LOADER: Loader = Loader {
    title: "modded-nanogpt",
    versions: &[
        Version { name: PACKED, about: "packed documents, since 2025-09-03", first_step: 1 },
        Version { name: ALIGNED, about: "starts at documents, of 2025-07-12", first_step: 1 },
        Version { name: PLAIN, about: "consecutive tokens, since 2025-01", first_step: 1 },
        Version { name: LATE_2024, about: "DistributedDataLoader, since 2024-12-08", first_step: 1 },
        Version { name: EARLY_2024, about: "DistributedDataLoader, until 2024-12-04", first_step: 1 },
    ],
    usual_sizes: Some([8, 2048]),
    usual_world_size: BATCHES_PER_STEP,
    settings: &[SCHEDULE, BATCH_TOKENS, GLOBAL_BATCH, REPEAT_FIRST],
    listing: Listing::Sorted,
    demands,
    plan,
};

pub const BOS: u32 = 50256;
pub const VOCABULARY: u32 = 50304;
pub const VAL_TOKENS: u64 = 10_485_760;
/// Validation tokens per batch, for one process.
pub const VAL_BATCH: u64 = 262_144;
/// A step is this many batches, whatever the number of processes.
pub const BATCHES_PER_STEP: u64 = 8;
const USUAL_STEPS: u64 = 1285;
const EXTENSION_STEPS: u64 = 15;

/// One process's batch.
#[derive(Clone, Copy)]
pub struct Shape {
    pub tokens: u64,
    /// A longer document is cut to this.
    pub max_document: u64,
}

impl Shape {
    /// How much of a document a batch takes as inputs after `filled` others, and whether that completes it. It is
    /// complete only once it has the last input's target too.
    pub fn take(self, filled: u64, document: u64) -> (u64, bool) {
        let (wanted, room) = (document.min(self.max_document), self.tokens - filled);
        (wanted.min(room), wanted > room)
    }
}

pub struct Stage {
    pub last_step: u64,
    pub step_tokens: u64,
    pub max_document: u64,
}

pub struct Schedule(pub Vec<Stage>);

impl Schedule {
    pub fn usual() -> Self {
        Self::of_steps(USUAL_STEPS)
    }

    /// Today's stages for a run of more than [`EXTENSION_STEPS`].
    fn of_steps(steps: u64) -> Self {
        let after = |thirds: f64| (thirds / 3.0 * (steps - EXTENSION_STEPS) as f64).round_ties_even() as u64;
        let stages = [(after(1.0), 131_072, 896), (after(2.0), 262_144, 2048), (steps, 393_216, 2048)];
        Self(stages.map(|(last_step, step_tokens, max_document)| Stage { last_step, step_tokens, max_document }).into())
    }

    /// Of a step from 0 that has so many batches. `None` past the end.
    pub fn shape(&self, step: u64, batches: u64) -> Option<Shape> {
        self.0.iter().find(|stage| step < stage.last_step).map(|stage| stage.shape(batches))
    }
}

impl Stage {
    pub fn shape(&self, batches: u64) -> Shape {
        Shape { tokens: self.step_tokens / batches, max_document: self.max_document }
    }
}

impl std::fmt::Display for Schedule {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let stages = self.0.iter().map(|it| format!("{}:{}:{}", it.last_step, it.step_tokens, it.max_document));
        formatter.write_str(&stages.collect::<Vec<_>>().join(","))
    }
}

impl Value for Schedule {
    const EXPECTED: &str = "stages in rising order, such as 423:131072:896,847:262144:2048";

    fn parse(text: &str) -> Option<Self> {
        let stage = |text: &str| {
            let numbers = text.split(':').map(|number| u64::parse(number.trim())).collect::<Option<Vec<_>>>()?;
            let [last_step, step_tokens, max_document] = numbers[..] else { return None };
            (max_document > 0).then_some(Stage { last_step, step_tokens, max_document })
        };
        let stages = text.split(',').map(stage).collect::<Option<Vec<_>>>()?;
        stages.is_sorted_by_key(|stage| stage.last_step).then_some(Self(stages))
    }
}

pub fn accumulation(world_size: u64) -> Result<u64> {
    BATCHES_PER_STEP.is_multiple_of(world_size).then(|| BATCHES_PER_STEP / world_size).ok_or_else(|| {
        let message = format!("modded-nanogpt cannot run on {world_size} processes.");
        bad_setting(message, text!("Set {} to 1, 2, 4 or 8.", Opt::WorldSize))
    })
}

/// Without alignment, the loader moves to the next file when fewer than a micro-step plus two tokens remain.
fn plain_reads(tokens: u64, micro_step_tokens: u64) -> u64 {
    tokens.saturating_sub(2) / micro_step_tokens
}

pub fn usable_val_tokens(tokens: u64, world_size: u64) -> u64 {
    plain_reads(tokens, VAL_BATCH * world_size) * VAL_BATCH * world_size
}

fn demands(candidate: &Candidate, demands: &mut Demands) -> Result<()> {
    demands.narrow_llmc(candidate, LOADER.title);
    demands.validation_shard(candidate, LOADER.title);
    let train = candidate.train().count() as u64;
    if train < 2 && candidate.is_whole() {
        let message = "modded-nanogpt loads a second train shard as it starts, so it needs two.";
        let hint = text!("Tokenize again with a lower {}.", Opt::ShardTokens);
        demands.add(Severity::Error, message, hint).at_least(2, train);
    }
    let val: Vec<_> = candidate.readable().filter(|(_, shard)| shard.is_val()).collect();
    let usable: u64 = val.iter().map(|(_, it)| usable_val_tokens(it.tokens(), candidate.sizes.world_size)).sum();
    if let Some(&(index, _)) = val.first().filter(|_| usable < VAL_TOKENS) {
        let [needed, given] = [VAL_TOKENS, usable].map(exact);
        let message = format!("modded-nanogpt validates on {needed} tokens, and can use {given} of these.");
        let hint = "Tokenize again with more documents in validation, or lower val_tokens in the trainer.";
        demands.add(Severity::Error, message, hint).in_shard(index).at_least(VAL_TOKENS, usable);
    }
    demands.tokens = TokenDemand::Packing;
    Ok(())
}

const OUT_OF_FILES: &str = "the train files run out, and modded-nanogpt makes one pass";

fn plan(setup: &mut Setup) -> Result<Plan> {
    if setup.version == PACKED {
        let (sizes, schedule) = packed_sizes(setup)?;
        return by_documents(setup, sizes, Some(schedule));
    }
    // The usual sizes are today's script's.
    let (seq_len, world_size) = (setup.need::<u64>(SEQ_LEN)?, setup.or::<u64>(WORLD_SIZE, BATCHES_PER_STEP)?);
    match setup.get::<u64>(BATCH_TOKENS)?.filter(|_| setup.version == PLAIN) {
        Some(total) => {
            setup.state(MICRO_BATCH, (total / seq_len.max(1) / world_size.max(1)).max(1), Origin::Derived, None)
        }
        None => setup.state(MICRO_BATCH, 1, Origin::Assumed, None),
    }
    let sizes = setup.sizes(|_| Ok(1))?;
    let step = sizes.micro_step_tokens();
    if setup.version == ALIGNED {
        return by_documents(setup, sizes, None);
    }
    if setup.version == PLAIN {
        // It checks the length of no file but the first before it reads from it.
        let files = setup.shards().enumerate().take_while(|(index, shard)| *index == 0 || shard.tokens() > step);
        let reads = files.map(|(index, it)| (it.start, plain_reads(it.tokens(), step).max(u64::from(index > 0))));
        let reads = Windows::new(reads, step);
        let steps = reads.count / sizes.grad_accum;
        return Ok(Plan::endless(Plain { reads, sizes }, steps).ending(steps, OUT_OF_FILES));
    }
    setup.ensure(sizes, |candidate, demands| {
        build_nanogpt::whole_step_in_each(candidate, demands);
        Ok(())
    })?;
    let repeats_first = setup.or(REPEAT_FIRST, false)?;
    let look_ahead = build_nanogpt::LOOK_AHEAD + u64::from(setup.version == LATE_2024);
    Ok(build_nanogpt::in_order(setup, sizes, look_ahead, repeats_first))
}

/// A micro-batch or a sequence length takes the place of the schedule.
fn packed_sizes(setup: &mut Setup) -> Result<(Sizes, Schedule)> {
    if [MICRO_BATCH, SEQ_LEN].iter().any(|key| setup.settings.contains_key(key.name)) {
        if setup.settings.remove(SCHEDULE.name).is_some_and(|schedule| schedule.origin == Origin::Given) {
            let hint = text!("Leave out either the schedule, or {} and {}.", Opt::MicroBatch, Opt::SeqLen);
            return Err(bad_setting("A schedule already gives the sizes.", hint));
        }
        let sizes = setup.sizes(|sizes| accumulation(sizes.world_size))?;
        let last_step = setup.get(TRAIN_ITERS)?.unwrap_or(u64::MAX);
        let stage = Stage { last_step, step_tokens: sizes.step_rows() * sizes.seq_len, max_document: sizes.seq_len };
        return Ok((sizes, Schedule(vec![stage])));
    }
    let steps = setup.get::<u64>(TRAIN_ITERS)?.filter(|&steps| steps > EXTENSION_STEPS).unwrap_or(USUAL_STEPS);
    let schedule: Schedule = setup.or(SCHEDULE, Schedule::of_steps(steps))?;
    let world_size: u64 = setup.or(WORLD_SIZE, BATCHES_PER_STEP)?;
    if setup.get::<u64>(GRAD_ACCUM)?.is_none() {
        setup.state(GRAD_ACCUM, accumulation(world_size)?, Origin::Derived, None);
    }
    let sizes = Sizes { micro_batch: 1, seq_len: 1, world_size, grad_accum: setup.need(GRAD_ACCUM)? };
    for Stage { step_tokens, .. } in &schedule.0 {
        ensure_step_fits(world_size.saturating_mul(sizes.grad_accum), *step_tokens)?;
        if !step_tokens.is_multiple_of(sizes.step_rows()) {
            let message =
                format!("A step of {} tokens does not divide into {} batches.", exact(*step_tokens), sizes.step_rows());
            return Err(bad_setting(message, text!("Check {} and {}.", SCHEDULE.mention(), Opt::WorldSize)));
        }
    }
    setup.ensure(sizes, demands).map(|()| (sizes, schedule))
}

struct Plain {
    reads: Windows,
    sizes: Sizes,
}

impl Order for Plain {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        let sizes = self.sizes;
        for (micro_step, rank) in
            walk.micro_steps(sizes).flat_map(|it| (0..sizes.world_size).map(move |rank| (it, rank)))
        {
            walk.read_micro_batch(sizes, micro_step, rank, self.reads.start(micro_step) + rank * sizes.local_tokens())?;
        }
        Ok(())
    }
}

/// Finds the BOS tokens of one shard, a block at a time.
struct DocumentStarts<'a> {
    shard: &'a Shard,
    tensor: LazyTensor,
    block: Range<u64>,
    found: Vec<u64>,
}

impl<'a> DocumentStarts<'a> {
    fn of(shard: &'a Shard) -> Result<Self> {
        Ok(Self { shard, tensor: shard.tensor()?, block: 0..0, found: vec![] })
    }

    fn first_from(&mut self, mut offset: u64) -> Result<Option<u64>> {
        const BLOCK_TOKENS: u64 = 1 << 16;
        while offset < self.shard.tokens() {
            if !self.block.contains(&offset) {
                self.block = offset..self.shard.tokens().min(offset + BLOCK_TOKENS);
                self.found.clear();
                let ids = self.tensor.ids(self.block.clone(), [0, 0])?;
                ids.tokens().find(BOS, |index| self.found.push(offset + index as u64));
            }
            match self.found.get(self.found.partition_point(|&start| start < offset)) {
                Some(&start) => return Ok(Some(start)),
                None => offset = self.block.end,
            }
        }
        Ok(None)
    }
}

/// The two loaders whose reads depend on where documents start.
struct ByDocuments {
    sizes: Sizes,
    /// `None` for the aligned loader.
    schedule: Option<Schedule>,
    /// For each micro-step, its shard and the loader's offset in it.
    cursors: Vec<(usize, u64)>,
}

fn by_documents(setup: &mut Setup, sizes: Sizes, schedule: Option<Schedule>) -> Result<Plan> {
    let scheduled = schedule.as_ref().and_then(|it| it.0.last()).map(|stage| stage.last_step);
    let steps = [scheduled, setup.get(TRAIN_ITERS)?].into_iter().flatten().min().unwrap_or(u64::MAX);
    let wanted = steps.saturating_mul(sizes.grad_accum);
    let (mut order, mut reason) = (ByDocuments { sizes, schedule, cursors: vec![] }, OUT_OF_FILES);
    'files: for (turn, &index) in setup.files.iter().enumerate() {
        let (mut starts, mut offset) = (DocumentStarts::of(&setup.dataset.shards[index])?, 0);
        let is_aligned = order.schedule.is_none();
        while !is_aligned || offset + order.aligned_window() + 1 < starts.shard.tokens() || (turn > 0 && offset == 0) {
            let micro_step = order.cursors.len() as u64;
            if micro_step == wanted {
                reason = "its schedule ends there";
                break 'files;
            }
            setup.task.check_cancelled()?;
            ensure_table_fits(4 * micro_step, text!("Give the run's {}.", Opt::TrainIters))?;
            match order.take(micro_step, &mut starts, offset, &mut |_, _| Ok(()))? {
                Some(next) => order.cursors.push((index, std::mem::replace(&mut offset, next))),
                None if is_aligned => {
                    reason = "the next micro-step has too few starts of documents, and the loader fails on that";
                    break 'files;
                }
                None => break,
            }
        }
    }
    let steps = order.cursors.len() as u64 / sizes.grad_accum;
    Ok(Plan::endless(order, steps).ending(steps, reason))
}

/// Takes a rank and a span of the shard.
type Emit<'a> = &'a mut dyn FnMut(u64, Range<u64>) -> Result<()>;

impl ByDocuments {
    /// How far ahead the aligned loader looks for the starts of documents.
    fn aligned_window(&self) -> u64 {
        2 * self.sizes.micro_step_tokens()
    }

    /// Reads a micro-step from an offset, and gives the next offset. `None` if the documents do not suffice.
    fn take(&self, micro_step: u64, starts: &mut DocumentStarts, offset: u64, emit: Emit) -> Result<Option<u64>> {
        let Sizes { world_size, grad_accum, .. } = self.sizes;
        let mut next = starts.first_from(offset)?;
        let Some(schedule) = &self.schedule else {
            for rank in 0..world_size {
                let Some(start) = next else { return Ok(None) };
                emit(rank, start..start + self.sizes.local_tokens())?;
                next = starts.first_from(start + self.sizes.local_tokens())?;
            }
            return Ok(next.filter(|&next| next < offset + self.aligned_window()));
        };
        let Some(shape) = schedule.shape(micro_step / grad_accum, world_size * grad_accum) else { return Ok(None) };
        let (mut rank, mut filled, end) = (0, 0, starts.shard.tokens());
        while rank < world_size {
            let Some(start) = next else { return Ok(None) };
            next = starts.first_from(start + 1)?;
            let (taken, is_complete) = shape.take(filled, next.unwrap_or(end) - start);
            emit(rank, start..start + taken)?;
            (rank, filled) = if is_complete { (rank + 1, 0) } else { (rank, filled + taken) };
        }
        Ok(Some(next.unwrap_or(end)))
    }
}

impl Order for ByDocuments {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        let (dataset, sizes, mut open) = (walk.dataset, self.sizes, None);
        for micro_step in walk.micro_steps(sizes) {
            let (index, offset) = self.cursors[micro_step as usize];
            let shard = &dataset.shards[index];
            let kept = open.take().filter(|&(open, _)| open == index);
            let (_, starts) = open.insert(kept.map_or_else(|| DocumentStarts::of(shard).map(|it| (index, it)), Ok)?);
            self.take(micro_step, starts, offset, &mut |rank, span| match self.schedule {
                Some(_) => walk.read_row(sizes, micro_step, rank, 0, shard.start + span.start..shard.start + span.end),
                None => walk.read_micro_batch(sizes, micro_step, rank, shard.start + span.start),
            })?;
        }
        Ok(())
    }
}
