//! The logs of OLMo and OLMo-core. A line names the step, and each metric follows on a line of its own.

use loaders::{Trainer, settings::*, trainers::olmo_core::MAX_TARGET};

use super::{Dialect, Line, Rest};
use crate::log::statements::{Reader, place, quoted};

pub const OLD_LOSS: &str = "train/CrossEntropyLoss";
pub const CORE_LOSS: &str = "train/CE loss";

pub const OLMO: Dialect = Dialect::console(parse, settings);

fn parse(line: &str) -> Option<Line> {
    let loss = [CORE_LOSS, OLD_LOSS].iter().find_map(|name| Rest::after(line, name)?.expect("=")?.loss());
    let step = Rest::after(line, "[step=").and_then(|mut rest| Some((rest.count()?, rest.expect("/")?.count())));
    (loss.is_some() || step.is_some()).then(|| Line {
        step: step.map(|it| it.0),
        total: step.and_then(|it| it.1),
        loss,
        consumed: None,
    })
}

fn settings(reader: &mut Reader) -> Trainer {
    if reader.text.contains(OLD_LOSS) {
        reader.state(SEQ_LEN, r"\bmax_sequence_length=(\d+)");
        reader.state(GLOBAL_BATCH, r"global_train_batch_size=(\d+)");
        reader.state(MICRO_BATCH, r"device_train_microbatch_size=(\d+)");
        reader.state(GRAD_ACCUM, r"device_train_grad_accum=(\d+)");
        // The data's own seed, if it has one, comes later and so counts.
        reader.state(SEED, r"TrainConfig\(run_name=[^,]*, seed=(\d+)");
        reader.state(SEED, r"\bdata=DataConfig\(paths=\[[^\]]*\][^()]*?, seed=(\d+)");
        files(reader, r"\bdata=DataConfig\(paths=\[(.*?)\]");
        reader.obstruct_if(r"fast_forward_batches=[1-9]", "the run has fast_forward_batches, which is not replayed");
        return Trainer::Olmo;
    }
    reader.state(SEQ_LEN, r"\bsequence_length=(\d+)");
    reader.state(MAX_TARGET, r"max_target_sequence_length=(\d+)");
    reader.state(BATCH_TOKENS, r"\bglobal_batch_size=(\d+)");
    reader.state(SEED, r"\bglobal_batch_size=\d+,[^a-z]*seed=(\d+)");
    let length = reader.matches(r"\bsequence_length=(\d+)").first().and_then(|found| found[1].parse::<u64>().ok());
    for found in reader.matches(r"rank_microbatch_size=(\d+)") {
        let rows = found[1].parse::<u64>().ok().zip(length).and_then(|(tokens, length)| tokens.checked_div(length));
        reader.set(place(&found), MICRO_BATCH, rows);
    }
    files(reader, r"(?s)\bdataset=NumpyFSLDatasetConfig\(.*?\bpaths=(?:\[(.*?)\]|None)");
    reader.obstruct_if(r"\bdataset=Numpy(VSL|Packed|Padded|Interleaved)", "only NumpyFSLDataset is replayed");
    reader.obstruct_if(r"source_mixture_config=Source", "a source mixture is not replayed");
    Trainer::OlmoCore
}

fn files(reader: &mut Reader, pattern: &str) {
    for found in reader.matches(pattern) {
        reader.set(place(&found), FILES, found.get(1).map(|list| quoted(list.as_str()).join(",")));
    }
}
