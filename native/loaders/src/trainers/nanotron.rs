//! nanotron at 2411b02: `config.py`, `tokenized_bytes.py` and `nanoset.py`, over the reader of datatrove 0.10.1. It cuts
//! each `.ds` file of a folder into windows of a sequence and one more token, which do not overlap.

use formats::datatrove::NAMELESS;
use storage::SourceFile;

use super::prelude::*;
use crate::{
    blend::{Blend, BlendCursor, normalized},
    demands::is_bare,
    random::{Mersenne, Pcg, numpy_shuffle},
    sampler::Sampler,
};

pub const NANOSET: &str = "nanoset";
pub const SHUFFLE_FILES: Key = Key::own("shuffle_files", "whether a folder's files are shuffled");

pub const LOADER: Loader = Loader {
    title: "nanotron",
    versions: &[
        Version { name: "blended", about: "tokenized_bytes.py, since 2025-04-10", first_step: 1 },
        Version { name: NANOSET, about: "Nanoset, until 2025-04-10", first_step: 1 },
    ],
    usual_sizes: None,
    usual_world_size: 1,
    settings: &[SEED, WEIGHTS, SHUFFLE_FILES],
    listing: Listing::Folders,
    demands,
    plan,
};

fn windows_in(shard: &Shard, sizes: Sizes) -> u64 {
    shard.tokens() / (sizes.seq_len + 1)
}

fn demands(candidate: &Candidate, demands: &mut Demands) -> Result<()> {
    let (sizes, window) = (candidate.sizes, candidate.sizes.seq_len + 1);
    let fits = |shard: &Shard| {
        is_bare(shard)
            && shard.layout.is_some_and(|it| matches!(it.dtype, Dtype::Uint16 | Dtype::Uint32))
            && shard.path.extension().is_some_and(|extension| extension == "ds")
    };
    if let Some(index) = candidate.misfit(fits) {
        let hint = text!("Write them with {} and {}.", Command::Convert, Opt::Format.set_to("datatrove"));
        let unmet = demands.stop("nanotron reads only .ds files of bare ids.", hint);
        unmet.in_shard(index).values("a .ds file", "another layout");
    } else {
        for folder in &candidate.dataset.folders {
            let shards: Vec<_> =
                candidate.readable().filter(|(_, it)| it.path.parent() == Some(&folder.path)).collect();
            folder_demands(&shards, demands)?;
        }
    }
    let windows: u64 = candidate.train().map(|shard| windows_in(shard, sizes)).sum();
    for (index, shard) in candidate.readable().filter(|(_, shard)| fits(shard) && shard.tokens() < window) {
        let message = format!("it holds {}, so nanotron gets no sequence from it.", counted(shard.tokens(), "token"));
        let severity = if windows == 0 && !shard.is_val() { Severity::Error } else { Severity::Warning };
        let unmet = demands.add(severity, message, "Merge it into another file, or shorten the sequence.");
        unmet.in_shard(index).at_least(window, shard.tokens());
    }
    demands.epoch = Some(candidate.epoch(windows / sizes.micro_step_rows(), sizes.micro_step_rows() * window));
    let hint = "Tokenize with an eos_token if the model should see it.";
    demands.tokens = TokenDemand::EndToken { hint, rewrites_pad: false };
    Ok(())
}

/// nanotron reads the tokenizer and the width from whichever metadata file the OS lists first, so all must be valid.
fn folder_demands(shards: &[(usize, &Shard)], demands: &mut Demands) -> Result<()> {
    let Some(&(first_index, first)) = shards.first() else { return Ok(()) };
    let mut is_described = false;
    for &(index, shard) in shards {
        let is_metadata = |file: &&SourceFile| file.path.extension().is_some_and(|extension| extension == "metadata");
        let Some(metadata) = shard.contents.sidecars.iter().find(is_metadata) else { continue };
        let head = SourceFile::with_head(&metadata.path, 4096)?.1;
        let line = String::from_utf8_lossy(&head).lines().next().unwrap_or_default().to_owned();
        is_described |= line.contains('|');
        if line.matches('|').count() > 1 || line.starts_with(&format!("{NAMELESS}|")) {
            let message = format!("its metadata starts with \"{line}\", from which nanotron cannot load a tokenizer.");
            let hint = "Make that line the tokenizer's name, one \"|\", and the bytes per token.";
            demands.add(Severity::Error, message, hint).in_shard(index).values("name|width", line);
            break;
        }
        if let Some(name) = line.split('|').next().filter(|name| !tokenizer::is_pretrained_name(name)) {
            let message = format!(
                "its metadata names the tokenizer \"{name}\", and nanotron loads only a Hub model or a model's folder."
            );
            let hint = text!(
                "Tokenize with {} set to a Hub name or a model's folder, or put one in each metadata file.",
                Opt::Tokenizer
            );
            demands.add(Severity::Error, message, hint).in_shard(index).values("a Hub name or a folder", name);
            break;
        }
    }
    if !is_described {
        let message = "no metadata beside it gives nanotron the tokenizer and the width.";
        let hint = "Set tokenizer_name and token_size_in_bytes in nanotron's configuration.";
        demands.add(Severity::Warning, message, hint).in_shard(first_index);
    }
    if first.is_val() && shards.iter().any(|(_, shard)| !shard.is_val()) {
        let message = "nanotron reads every .ds file of a folder, so it would train on this validation shard.";
        let hint = "Move the validation shards to a folder of their own.";
        demands.add(Severity::Warning, message, hint).in_shard(first_index);
    }
    Ok(())
}

fn plan(setup: &mut Setup) -> Result<Plan> {
    /// What `Nanoset` leaves datatrove's reader to shuffle its files with.
    const READER_SEED: u64 = 42;
    let (sizes, seed) = (setup.sizes(|_| Ok(1))?, setup.or::<u32>(SEED, 42)?);
    let is_nanoset = setup.version == NANOSET;
    let file_seed =
        if is_nanoset { Some(READER_SEED) } else { setup.or::<bool>(SHUFFLE_FILES, false)?.then_some(seed.into()) };
    let (mut folders, mut names) = (Vec::new(), Vec::new());
    for files in setup.shards().collect::<Vec<_>>().chunk_by_mut(|a, b| a.path.parent() == b.path.parent()) {
        names.push(files[0].path.parent().map(storage::walk::file_name).unwrap_or_default());
        file_seed.into_iter().try_for_each(|seed| numpy_shuffle(files, &mut Pcg::new(seed), setup.task))?;
        folders.push(Windows::new(files.iter().map(|it| (it.start, windows_in(it, sizes))), sizes.seq_len + 1));
    }
    let lengths: Vec<_> = folders.iter().map(|folder| folder.count).collect();
    if let Some(empty) = lengths.iter().position(|&length| length == 0) {
        let message = format!("No file of the folder \"{}\" fills a sequence.", names[empty]);
        return Err(bad_setting(message, text!("Check {}, or leave the folder out.", Opt::SeqLen)));
    }
    let total: u64 = lengths.iter().sum();
    let usual = || lengths.iter().map(|&length| if is_nanoset { length as f64 } else { 1.0 }).collect();
    let weights = normalized(&setup.weights(folders.len(), "folder")?.unwrap_or_else(usual));
    setup.note("The run is taken to have one data stage.");
    if is_nanoset {
        ensure_table_fits(2 * total, text!("Check {}.", Opt::SeqLen))?;
        let mut blend = BlendCursor::new(&weights);
        let samples = (0..total).map(|_| blend.take());
        let mut starts: Vec<_> = samples.map(|(it, sample)| folders[it].start(sample % lengths[it])).collect();
        numpy_shuffle(&mut starts, &mut Mersenne::new(seed), setup.task)?;
        return Ok(Plan::endless(Nanoset { starts, sizes }, total.div_ceil(sizes.step_rows())));
    }
    let wanted = setup.get::<u64>(TRAIN_ITERS)?.map_or(u64::MAX, |steps| steps.saturating_mul(sizes.step_rows()));
    let blend = Blend::new(weights, wanted, &lengths, setup.task)?;
    let (sampler, emptied) = (Sampler::new(sizes, blend.size, &[])?, &names[blend.exhausted.unwrap_or(0)]);
    let reason = format!("the folder \"{emptied}\" runs out, and what nanotron reads after that is not confirmed");
    let steps = sampler.steps();
    Ok(Plan::endless(Blended { folders, blend, sampler, sizes }, total / sizes.step_rows()).ending(steps, reason))
}

struct Blended {
    folders: Vec<Windows>,
    blend: Blend,
    sampler: Sampler,
    sizes: Sizes,
}

impl Order for Blended {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        let mut cursor = self.blend.cursor();
        self.sampler.visit(walk, |walk, step, slot, item| {
            let (folder, sample) = self.blend.at(item, &mut cursor);
            let at = self.folders[folder].start(sample);
            walk.read(step, slot, at..at + self.sizes.seq_len)
        })
    }
}

struct Nanoset {
    /// The windows of one epoch. Every epoch repeats them.
    starts: Vec<u64>,
    sizes: Sizes,
}

impl Order for Nanoset {
    fn visit(&self, walk: &mut Walk) -> Result<()> {
        let sizes = self.sizes;
        for micro_step in walk.micro_steps(sizes) {
            for index in 0..sizes.micro_step_rows() {
                let at =
                    self.starts[((micro_step * sizes.micro_step_rows() + index) % self.starts.len() as u64) as usize];
                let (rank, row) = (index % sizes.world_size, index / sizes.world_size);
                walk.read_row(sizes, micro_step, rank, row, at..at + sizes.seq_len)?;
            }
        }
        Ok(())
    }
}
