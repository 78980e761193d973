//! TensorBoard's event files: records with checksums, each of which holds a protocol buffer.

use std::{collections::BTreeMap, ops::Deref, path::Path};

use prost::Message;

use base::{failure::Result, task::Task, wording::exact};
use loaders::Trainer;
use storage::walk::file_name;

use super::{
    Reading, Record,
    dialects::{megatron::megatron_settings, olmo},
    metric::{self, MEGATRON_LOSS, NEOX_LOSS},
    statements::Reader,
};

#[derive(Message)]
struct Event {
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Value>,
}

#[derive(Message)]
struct Value {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    simple: Option<f32>,
    #[prost(message, optional, tag = "8")]
    tensor: Option<Tensor>,
}

#[derive(Message)]
struct Tensor {
    #[prost(int32, tag = "1")]
    dtype: i32,
    #[prost(bytes = "vec", tag = "4")]
    content: Vec<u8>,
    #[prost(float, repeated, tag = "5")]
    floats: Vec<f32>,
    #[prost(double, repeated, tag = "6")]
    doubles: Vec<f64>,
    #[prost(bytes = "vec", repeated, tag = "8")]
    strings: Vec<Vec<u8>>,
}

impl Value {
    fn scalar(&self) -> Option<f32> {
        self.simple.or_else(|| {
            let Tensor { dtype, content, floats, doubles, .. } = self.tensor.as_ref()?;
            match (dtype, &floats[..], &doubles[..]) {
                (_, &[only], _) => Some(only),
                (_, _, &[only]) => Some(only as f32),
                (1, ..) => content[..].try_into().ok().map(f32::from_le_bytes),
                (2, ..) => content[..].try_into().ok().map(|bytes| f64::from_le_bytes(bytes) as f32),
                _ => None,
            }
        })
    }
}

pub fn is_named(path: &Path) -> bool {
    file_name(path).contains("tfevents")
}

/// Splits off bytes that their checksum follows.
fn checked(bytes: &[u8], length: usize) -> Option<(&[u8], &[u8])> {
    let (content, rest) = bytes.split_at_checked(length)?;
    let (stored, rest) = rest.split_first_chunk()?;
    (crc32c::crc32c(content).rotate_right(15).wrapping_add(0xA282_EAD8) == u32::from_le_bytes(*stored))
        .then_some((content, rest))
}

pub fn starts(bytes: &[u8]) -> bool {
    checked(bytes, 8).is_some()
}

fn next_event(bytes: &[u8]) -> Option<(Event, &[u8])> {
    let (length, rest) = checked(bytes, 8)?;
    let (payload, rest) = checked(rest, u64::from_le_bytes(length.try_into().ok()?).try_into().ok()?)?;
    Some((Event::decode(payload).ok()?, rest))
}

pub fn read(files: &[(&Path, impl Deref<Target = [u8]>)], asked: Option<&str>, task: &Task) -> Result<Reading> {
    // Megatron writes each argument as a text. They are listed here as its console lists them.
    let (mut scalars, mut arguments, mut notes) = (BTreeMap::<String, Vec<Record>>::new(), String::new(), Vec::new());
    for (path, bytes) in files {
        let mut rest = &bytes[..];
        while let Some((Event { step, summary }, after)) = next_event(rest) {
            task.check_cancelled()?;
            rest = after;
            for value in summary.into_iter().flat_map(|summary| summary.values) {
                let text = value.tensor.as_ref().and_then(|tensor| tensor.strings.first());
                if let Some((name, text)) = value.tag.strip_suffix("/text_summary").zip(text) {
                    arguments += &format!("{name} ... {}\n", String::from_utf8_lossy(text).replace('\n', " "));
                } else if let Some((loss, step)) =
                    value.scalar().zip(u64::try_from(step).ok().filter(|&step| step < 1 << 53))
                {
                    let record =
                        Record { step, loss: Some(loss), consumed: None, at: arguments.len().saturating_sub(1) };
                    scalars.entry(value.tag).or_default().push(record);
                }
            }
        }
        if !rest.is_empty() {
            let [read, all] = [bytes.len() - rest.len(), bytes.len()].map(|bytes| exact(bytes as u64));
            notes.push(format!(
                "{} is damaged or unfinished after byte {read} of {all}. The rest is left out.",
                file_name(path)
            ));
        }
    }
    let tags = Vec::from_iter(scalars.keys().cloned());
    if tags.is_empty() {
        return Ok(Reading::default());
    }
    let tag = &tags[metric::choose(&tags, asked, "tag")?];
    let mut records = scalars[tag].clone();
    let owners =
        [(MEGATRON_LOSS, Trainer::Megatron), (NEOX_LOSS, Trainer::GptNeox), (olmo::CORE_LOSS, Trainer::OlmoCore)];
    let trainer = owners.into_iter().find(|(tag, _)| scalars.contains_key(*tag)).map(|(_, trainer)| trainer);
    let mut reader = Reader::new(&arguments);
    if trainer == Some(Trainer::Megatron) {
        megatron_settings(&mut reader);
        // Megatron writes these three together, the second with the consumed samples as its step.
        let alongside = |tag: &str| scalars.get(tag).filter(|all| all.len() + 1 >= records.len());
        if let Some((samples, batches)) = alongside(&format!("{tag} vs samples")).zip(alongside("batch-size")) {
            let batches =
                BTreeMap::from_iter(batches.iter().map(|batch| (batch.step, batch.loss.unwrap_or(0.0) as u64)));
            for (record, samples) in records.iter_mut().zip(samples) {
                record.consumed = batches.get(&record.step).map(|&batch| (samples.step, batch));
            }
        }
    }
    let evidence = format!("TensorBoard events, with the tag \"{tag}\"");
    Ok(Reading { records, trainer, evidence, statements: reader.statements, spans_steps: false, notes })
}
