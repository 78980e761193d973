//! nanoGPT at 3adf61e: `train.py` and `model.py`. Each process draws the starts of its rows from PyTorch's generator on
//! the CPU, after the model has drawn its weights from it, and between the draws of evaluations.

use base::parallel;
use formats::ShardFormat;
use storage::{access, walk::file_name};

use super::prelude::*;
use crate::{
    Epoch,
    random::{Mersenne, Words},
};

pub const LAYERS: Key = Key::own("n_layer", "the model's layers");
pub const WIDTH: Key = Key::own("n_embd", "the model's width");
pub const BIAS: Key = Key::own("bias", "whether the model has biases");
pub const VOCABULARY: Key = Key::own("vocab_size", "the size of the model's vocabulary");
pub const EVAL_INTERVAL: Key = Key::own("eval_interval", "the steps between evaluations");
pub const EVAL_ITERS: Key = Key::own("eval_iters", "the batches of an evaluation");
pub const RESUMED_AT: Key = Key::own("resumed_at", "the step at which the run was last resumed");
const TORCH: Key = Key::own("torch_version", "the version of PyTorch");

pub const LOADER: Loader = Loader {
    title: "nanoGPT",
    versions: &[Version { name: "3adf61e", about: "train.py at 3adf61e", first_step: 0 }],
    usual_sizes: Some([12, 1024]),
    usual_world_size: 1,
    settings: &[SEED, BATCH_TOKENS, LAYERS, WIDTH, BIAS, VOCABULARY, EVAL_INTERVAL, EVAL_ITERS, TORCH, RESUMED_AT],
    listing: Listing::Sorted,
    demands,
    plan,
};

const USUAL_VOCABULARY: u32 = 50_304;
/// Over all processes.
const USUAL_ACCUMULATION: u64 = 40;
/// From this release on, `randint` takes two words for a range of 2^28 or more. Before it, for one of 2^32 or more.
const FIRST_WIDE_TORCH: (u32, u32) = (2, 7);

/// With a `meta.pkl` beside the data, the model takes its size from there.
fn has_meta(shard: &Shard) -> bool {
    access::exists(shard.path.with_file_name("meta.pkl"))
}

fn demands(candidate: &Candidate, demands: &mut Demands) -> Result<()> {
    let sizes = candidate.sizes;
    let hint =
        "nanoGPT wants two files of bare 16-bit ids, train.bin and val.bin. Write those, or use another trainer.";
    let is_headerless = |shard: &Shard| {
        shard.layout.is_some_and(|it| (it.format, it.data_offset, it.dtype) == (ShardFormat::Raw, 0, Dtype::Uint16))
    };
    if let Some(index) = candidate.misfit(is_headerless) {
        let unmet =
            demands.stop("nanoGPT reads the whole file as 16-bit ids, so it would train on the header too.", hint);
        unmet.in_shard(index).values("bare 16-bit ids", "another layout");
    } else if let Some(index) = candidate.misfit(|it| matches!(&file_name(&it.path)[..], "train.bin" | "val.bin")) {
        let unmet = demands.add(Severity::Error, "nanoGPT would not read a file of this name.", hint);
        unmet.in_shard(index).values("train.bin or val.bin", &candidate.dataset.shards[index].file);
    }
    for (index, shard) in candidate.readable().filter(|(_, shard)| shard.tokens() <= sizes.seq_len) {
        let message = format!("it holds {} tokens, and nanoGPT needs more than one sequence.", exact(shard.tokens()));
        let unmet = demands.stop(message, "Give this split more text, or shorten the sequence.");
        unmet.in_shard(index).at_least(sizes.seq_len + 1, shard.tokens());
    }
    // nanoGPT samples windows at random, so its epoch is nominal and every token can be used.
    let micro_steps = candidate.train().map(Shard::tokens).sum::<u64>() / sizes.micro_step_tokens();
    demands.epoch = Some(Epoch { micro_steps, unused_tokens: 0 });
    if !candidate.all().any(|(_, shard)| has_meta(shard)) {
        demands.tokens = TokenDemand::IdsBelow(USUAL_VOCABULARY);
    }
    Ok(())
}

/// How many words a new model takes from the generator: one for each weight, each time that it is set.
fn model_words(setup: &mut Setup, train: &Shard, seq_len: u64) -> Result<u64> {
    const MAX_WORDS: u128 = 1 << 37;
    let from_meta = setup.dataset.tokenizer().filter(|tokenizer| tokenizer.source.ends_with("meta.pkl"));
    match from_meta.map(|tokenizer| tokenizer.vocabulary.size()) {
        Some(size) => setup.state(VOCABULARY, size, Origin::Derived, Some("meta.pkl".into())),
        None if !has_meta(train) => setup.state(VOCABULARY, USUAL_VOCABULARY, Origin::Assumed, None),
        None => {}
    }
    let [vocabulary, layers, width] =
        [setup.need::<u32>(VOCABULARY)?, setup.or(LAYERS, 12)?, setup.or(WIDTH, 768)?].map(u128::from);
    let biases = if setup.or(BIAS, false)? { 9 * width } else { 0 };
    let words = (4 * vocabulary + 2 * u128::from(seq_len)) * width + layers * (29 * width * width + biases);
    // PyTorch fills a tensor with normal values 16 at a time, and draws a last, shorter block twice.
    if !width.is_multiple_of(16) || words > MAX_WORDS {
        let message = "The order is known only for a model whose width is a multiple of 16, and that fits a GPU.";
        return Err(unknown_order(message, text!("Check {} and {}.", WIDTH.mention(), LAYERS.mention())));
    }
    Ok(words as u64)
}

/// How many words `randint` takes for one start.
fn words_per_draw(setup: &Setup, range: u64) -> Result<u64> {
    if !(1 << 28..1 << 32).contains(&range) {
        return Ok(1 + u64::from(range >= 1 << 32));
    }
    let version: String = setup.need(TORCH)?;
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
    let release = numbers.next().flatten().zip(numbers.next().flatten());
    let malformed = || bad_setting(format!("\"{version:.60}\" is no version of PyTorch."), "Write it like 2.9.");
    Ok(1 + u64::from(release.ok_or_else(malformed)? >= FIRST_WIDE_TORCH))
}

struct Draws {
    /// By rank, after the model has been made.
    generators: Vec<Mersenne>,
    sizes: Sizes,
    start: u64,
    /// How many starts the train file has.
    range: u64,
    words_per_draw: u64,
    eval_interval: u64,
    eval_words: u64,
    /// A resumed run seeds again, and so repeats the draws of the first steps.
    resumed_at: u64,
}

fn plan(setup: &mut Setup) -> Result<Plan> {
    let sizes = setup.sizes(|&Sizes { world_size, .. }| {
        USUAL_ACCUMULATION.is_multiple_of(world_size).then_some(USUAL_ACCUMULATION / world_size).ok_or_else(|| {
            let message = format!("nanoGPT cannot share its usual 40 micro-steps among {world_size} processes.");
            bad_setting(message, text!("Give the micro-steps of one process with {}.", Opt::GradAccum))
        })
    })?;
    let Ok([train]) = <[_; 1]>::try_from(setup.shards().collect::<Vec<_>>()) else {
        let message = format!("nanoGPT trains on one file, and there are {}.", setup.files.len());
        return Err(bad_setting(message, text!("Open one folder of it, or name the file with {}.", Opt::Files)));
    };
    let range = train.tokens() - sizes.seq_len;
    let val_bytes = access::metadata(train.path.with_file_name("val.bin")).map(|it| it.len()).ok();
    if val_bytes.is_none() {
        setup.note("There is no val.bin here. The run's is taken to have fewer than 2^28 tokens.");
    }
    let val_words = words_per_draw(setup, (val_bytes.unwrap_or(0) / 2).saturating_sub(sizes.seq_len))?;
    let words_per_draw = words_per_draw(setup, range)?;
    let eval_words = u64::from(setup.or::<u32>(EVAL_ITERS, 200)?) * sizes.micro_batch * (words_per_draw + val_words);
    let eval_interval = setup.or::<u64>(EVAL_INTERVAL, 2000)?.max(1);
    let (model_words, seed) = (model_words(setup, train, sizes.seq_len)?, setup.or::<u32>(SEED, 1337)?);
    let resumed_at = setup.get(RESUMED_AT)?.unwrap_or(0);
    setup.note("The model is taken to be nanoGPT's own, trained from scratch, with no dropout on a CPU. Anything else changes every draw.");
    let (mut generators, task) = (Vec::new(), setup.task);
    let after_model = |rank: u64| {
        let mut generator = Mersenne::new(seed.wrapping_add(rank as u32));
        generator.skip(model_words, task).map(|()| generator)
    };
    parallel::in_order(
        task,
        setup.dataset.threads,
        (0..sizes.world_size).map(Ok),
        || after_model,
        |generator| {
            generators.push(generator);
            Ok(())
        },
    )?;
    let draws =
        Draws { generators, sizes, start: train.start, range, words_per_draw, eval_interval, eval_words, resumed_at };
    Ok(Plan { extra_steps: 1, ..Plan::endless(draws, train.tokens() / (sizes.step_rows() * sizes.seq_len)) })
}

impl Draws {
    /// How many words a process has drawn for data since it was seeded, before a micro-step's batch.
    fn words_before(&self, micro_step: u64, rank: u64) -> u64 {
        let Sizes { micro_batch, grad_accum, .. } = self.sizes;
        let first_step = if micro_step / grad_accum >= self.resumed_at { self.resumed_at } else { 0 };
        let earlier = micro_step - first_step * grad_accum;
        // A batch is fetched during the micro-step before it. Only rank 0 evaluates.
        let evaluations = match rank == 0 && earlier > 0 {
            true => (micro_step - 1) / grad_accum / self.eval_interval + 1 - first_step.div_ceil(self.eval_interval),
            false => 0,
        };
        earlier * micro_batch * self.words_per_draw + evaluations.saturating_mul(self.eval_words)
    }
}

impl Order for Draws {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        let sizes = self.sizes;
        for (seeded, rank) in self.generators.iter().zip(0..) {
            let (mut words, mut drawn) = (seeded.clone(), 0);
            for micro_step in walk.micro_steps(sizes) {
                let before = self.words_before(micro_step, rank);
                if before < drawn {
                    (words, drawn) = (seeded.clone(), 0);
                }
                words.skip(before - drawn, walk.task)?;
                for row in 0..sizes.micro_batch {
                    let draw = (0..self.words_per_draw).fold(0, |high, _| high << 32 | u64::from(words.word()));
                    let at = self.start + draw % self.range;
                    walk.read_row(sizes, micro_step, rank, row, at..at + sizes.seq_len)?;
                }
                drawn = before + sizes.micro_batch * self.words_per_draw;
            }
        }
        Ok(())
    }
}
