//! Reads the lines of journals of versions 1 and 2, which had no checksums and other entries for each kind of job.
//! Version 2 added conversions, and the format of the shards.

use serde::Deserialize;
use serde_json::{Value, json};

use super::journal::{Checkpoint, ClosedShard, JournalEntry, JournalHeader};
use crate::{convert::ConvertPlan, plan::Plan, tokenize::TokenizePlan};

/// `earlier` are the entries before this line.
pub fn upgrade(line: &[u8], earlier: &[JournalEntry]) -> Option<JournalEntry> {
    let line: Value = serde_json::from_slice(line).ok()?;
    if line == "cleared" {
        return Some(JournalEntry::Cleared {});
    }
    let (key, old) = line.as_object().filter(|line| line.len() == 1)?.iter().next()?;
    let begin = |kind: &str, plan, request| {
        let (format_version, replaces) =
            (u32::deserialize(&old["formatVersion"]).ok()?, Vec::deserialize(&old["replaces"]).ok()?);
        Some(JournalEntry::Begin(JournalHeader { format_version, kind: kind.into(), plan, request, replaces }))
    };
    match (&key[..], earlier) {
        ("job", []) => begin(
            TokenizePlan::KIND,
            old["plan"].clone(),
            json!({ "paths": old["paths"], "tokenizerSource": old["tokenizerSource"] }),
        ),
        ("conversion", []) => begin(ConvertPlan::KIND, conversion_plan(&old["plan"]), Value::Null),
        ("checkpoint", [JournalEntry::Begin(header), ..]) => {
            tokenizing_checkpoint(old, header).map(JournalEntry::Checkpoint)
        }
        ("converted", [_, later @ ..]) => converted_shard(old, later.last()).map(JournalEntry::Checkpoint),
        _ => None,
    }
}

fn conversion_plan(old: &Value) -> Value {
    json!({
        "format": old["--format"],
        "outDtype": old["--out-dtype"],
        "shardTokens": old["--shard-tokens"],
        "addSeparators": old["--add-separators"],
        "compress": old["--compress"],
        "preset": old["--preset"],
        "separator": old["--separator"],
        "tokenizerCrc32": old["the tokenizer"],
        "inputCrc32": old["the input"],
    })
}

fn closed_shard(old: &Value, bytes: u64) -> Option<ClosedShard> {
    let mut closed = old.as_object()?.clone();
    closed.insert("bytes".into(), bytes.into());
    serde_json::from_value(closed.into()).ok()
}

fn tokenizing_checkpoint(old: &Value, header: &JournalHeader) -> Option<Checkpoint> {
    let style = TokenizePlan::deserialize(&header.plan).ok()?.style();
    let with_size = |closed: &Value| closed_shard(closed, style.bytes_of(closed["shard"]["tokens"].as_u64()?));
    let pipeline = json!({ "sink": old["packer"], "spool": old["spool"] });
    Some(Checkpoint {
        closed: old["closed"].as_array()?.iter().map(with_size).collect::<Option<_>>()?,
        partials: usize::deserialize(&old["partials"]).ok()?,
        state: json!({ "position": old["position"], "records": old["ledger"], "pipeline": pipeline, "done": old["done"] }),
    })
}

/// An old line had one shard's own counts, whereas a checkpoint has running totals.
fn converted_shard(old: &Value, previous: Option<&JournalEntry>) -> Option<Checkpoint> {
    let (partials, before) = match previous {
        Some(JournalEntry::Checkpoint(previous)) => (previous.partials, &previous.state),
        _ => (0, &Value::Null),
    };
    let plus = |total: &Value, more: u64| total.as_u64().unwrap_or(0).saturating_add(more);
    let closed = closed_shard(&old["closed"], old["bytes"].as_u64()?)?;
    let counts =
        json!({ "innerSeparators": plus(&before["counts"]["innerSeparators"], old["innerSeparators"].as_u64()?) });
    Some(Checkpoint {
        partials: closed.files().map(|(partial, _)| partial).fold(partials, usize::max),
        state: json!({ "done": plus(&before["done"], 1), "counts": counts, "sourceCrc32": old["sourceCrc32"] }),
        closed: vec![closed],
    })
}
