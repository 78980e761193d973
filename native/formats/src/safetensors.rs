//! safetensors: a `u64` length, a JSON object of named tensors, then their data with no gap.

use std::collections::HashSet;

use jiter::Jiter;
use serde::Deserialize;

use base::{
    model::{Code, Dtype},
    text::{Opt, text},
    wording::counted,
};

use crate::{
    Contents, Damage, Format, Layout, Parsed, ReadAs, ShardFormat,
    format::{HeaderFormat, Reader},
    layout::FETCH_AGAIN,
};

pub const FORMAT: Format =
    Format { tensor_extensions: &["safetensors"], holds_any_tensor: true, ..Format::new(Reader::Header(HEADER)) };

const HEADER: HeaderFormat = HeaderFormat {
    has_long_magic: |_| false,
    recognizes: |head| head.get(4..8) == Some(&[0; 4]) && super::json_header::opens_object(&head[8..]),
    header_bytes,
    parse,
};

#[derive(Deserialize)]
struct TensorEntry {
    dtype: String,
    shape: Vec<u64>,
    data_offsets: [u64; 2],
}

fn header_bytes(head: &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(*head.first_chunk()?).saturating_add(8))
}

/// The tensors, in the order of their data. It parses key by key, since a map would hide a duplicate name.
fn entries(json: &[u8]) -> Result<Vec<(String, TensorEntry)>, String> {
    let (mut parser, mut entries, mut names) = (Jiter::new(json), Vec::new(), HashSet::new());
    let invalid = |error: jiter::JiterError| format!("the header is not valid JSON ({error}).");
    let mut key = parser.next_object().map_err(invalid)?.map(str::to_owned);
    while let Some(name) = key {
        let start = parser.peek().map(|_| parser.current_index()).map_err(invalid)?;
        parser.next_skip().map_err(invalid)?;
        if !names.insert(name.clone()) {
            return Err(format!("the header lists \"{name}\" twice."));
        }
        if name != "__metadata__" {
            let entry = serde_json::from_slice::<TensorEntry>(&json[start..parser.current_index()]);
            let entry = entry.map_err(|error| format!("the entry of \"{name}\" is not valid ({error})."))?;
            entries.push((name, entry));
        }
        key = parser.next_key().map_err(invalid)?.map(str::to_owned);
    }
    parser.finish().map_err(invalid)?;
    entries.sort_by_key(|(_, entry)| entry.data_offsets);
    let mut covered = 0;
    for (name, TensorEntry { data_offsets: [start, end], .. }) in &entries {
        if std::mem::replace(&mut covered, *end) != *start || end < start {
            return Err(format!("the data of \"{name}\" does not begin where the tensor before it ends."));
        }
    }
    Ok(entries)
}

fn parse(head: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    let Some(json) = header_bytes(head).and_then(|end| head.get(8..end as usize)) else {
        return Parsed::truncated_header(header_bytes(head), file_bytes);
    };
    let entries = match entries(json) {
        Ok(entries) => entries,
        Err(cause) => return Parsed::bad_header(cause),
    };
    let names: Vec<_> = entries.iter().map(|(name, _)| name.clone()).collect();
    let unusable = |cause| {
        let parsed =
            Parsed::unreadable(Code::NOT_A_SHARD, cause, text!("Choose one of its tensors with {}.", Opt::Tensor));
        Parsed { contents: Contents { names: names.clone(), ..Contents::default() }, ..parsed }
    };
    let chosen = entries.iter().find(|(name, _)| read_as.tensor.as_ref().is_none_or(|asked| asked == name));
    let Some((name, entry @ TensorEntry { data_offsets: [start, end], .. })) = chosen else {
        return unusable(
            read_as.tensor.as_ref().map_or("it holds no tensor.".into(), |it| format!("it lacks \"{it}\".")),
        );
    };
    let Some(dtype) = Dtype::named(&entry.dtype) else {
        return unusable(format!("\"{name}\" is of type {:.20}, which cannot be read.", entry.dtype));
    };
    let evidence = "The file starts with a 64-bit length and safetensors' JSON header.";
    let contents = Contents::declared(entry.shape.clone(), &entry.dtype, evidence);
    if contents.promised_bytes(dtype) != Some(end - start) {
        return Parsed::bad_header(format!(
            "the shape of \"{name}\" does not fit its {}.",
            counted(end - start, "byte")
        ));
    }
    let data = 8 + json.len() as u64;
    let (held, promised) = (file_bytes.saturating_sub(data), entries.last().map_or(0, |it| it.1.data_offsets[1]));
    let layout = Layout::new(ShardFormat::Safetensors, dtype, data + held.min(*start));
    let available = held.saturating_sub(*start).min(end - start) + held.saturating_sub(promised);
    let mut parsed = Parsed::measured(layout, Contents { name: Some(name.clone()), names, ..contents }, available);
    if held < promised && parsed.damage.is_none() {
        let cause = format!("this tensor is whole, but the file lacks its last {}.", counted(promised - held, "byte"));
        parsed.damage = Some(Damage::new(Code::TRUNCATED, cause, FETCH_AGAIN));
    }
    parsed
}
