//! tiktoken's encodings. A `.tiktoken` file holds only ranks, so the splitting rule and special tokens are looked up by
//! the encoding's name.

use std::{collections::BTreeMap, ops::Range};

use crate::{separator::END_OF_TEXT, tuned::Rule};

/// A published file of ranks.
pub struct Ranks {
    pub name: &'static str,
    pub sha256: &'static str,
    /// Its name in tiktoken's cache: the SHA-1 of its URL.
    pub cache_name: &'static str,
    rule: Rule,
}

pub struct Encoding {
    pub name: &'static str,
    pub ranks: &'static Ranks,
    specials: &'static [(&'static str, u32)],
    /// Ids that are `<|reserved_N|>` unless `specials` names them.
    reserved: Range<u32>,
}

const R50K: &Ranks = &Ranks {
    name: "r50k_base",
    sha256: "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    cache_name: "0ea1e91bbb3a60f729a8dc8f777fd2fc07cd8df4",
    rule: Rule::Gpt2,
};
const P50K: &Ranks = &Ranks {
    name: "p50k_base",
    sha256: "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
    cache_name: "ec7223a39ce59f226a68acc30dc1af2788490e15",
    rule: Rule::Gpt2,
};
const CL100K: &Ranks = &Ranks {
    name: "cl100k_base",
    sha256: "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    cache_name: "9b5ad71b2ce5302211f9c61530b329a4922fc6a4",
    rule: Rule::Cl100k,
};
const O200K: &Ranks = &Ranks {
    name: "o200k_base",
    sha256: "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    cache_name: "fb374d419588a4632f3f557e76b4b70aebbca790",
    rule: Rule::O200k,
};

#[rustfmt::skip]
pub const ENCODINGS: &[Encoding] = &[
    Encoding { name: "r50k_base", ranks: R50K, reserved: 0..0, specials: &[(END_OF_TEXT, 50256)] },
    Encoding { name: "p50k_base", ranks: P50K, reserved: 0..0, specials: &[(END_OF_TEXT, 50256)] },
    Encoding { name: "p50k_edit", ranks: P50K, reserved: 0..0, specials: &[
        (END_OF_TEXT, 50256), ("<|fim_prefix|>", 50281), ("<|fim_middle|>", 50282), ("<|fim_suffix|>", 50283),
    ] },
    Encoding { name: "cl100k_base", ranks: CL100K, reserved: 0..0, specials: &[
        (END_OF_TEXT, 100257), ("<|fim_prefix|>", 100258), ("<|fim_middle|>", 100259), ("<|fim_suffix|>", 100260),
        ("<|endofprompt|>", 100276),
    ] },
    Encoding { name: "o200k_base", ranks: O200K, reserved: 0..0, specials: &[
        (END_OF_TEXT, 199999), ("<|endofprompt|>", 200018),
    ] },
    Encoding { name: "o200k_harmony", ranks: O200K, reserved: 200000..201088, specials: &[
        ("<|startoftext|>", 199998), (END_OF_TEXT, 199999), ("<|return|>", 200002), ("<|constrain|>", 200003),
        ("<|channel|>", 200005), ("<|start|>", 200006), ("<|end|>", 200007), ("<|message|>", 200008),
        ("<|call|>", 200012), ("<|endofprompt|>", 200018),
    ] },
];

/// Llama 3's `tokenizer.model` is a file of ranks, recognised by how many it has.
const LLAMA3_RANKS: u32 = 128_000;
#[rustfmt::skip]
const LLAMA3: Encoding = Encoding { name: "llama3", ranks: CL100K, reserved: 128000..128256, specials: &[
    ("<|begin_of_text|>", 128000), ("<|end_of_text|>", 128001), ("<|start_header_id|>", 128006),
    ("<|end_header_id|>", 128007), ("<|eot_id|>", 128009),
] };

const RULE_NAMES: [(&str, Rule); 6] = [
    ("gpt2", Rule::Gpt2),
    ("r50k", Rule::Gpt2),
    ("p50k", Rule::Gpt2),
    ("cl100k", Rule::Cl100k),
    ("o200k", Rule::O200k),
    ("qwen", Rule::Qwen),
];

/// The splitting rule, and the special tokens by id.
pub type Description = (Rule, BTreeMap<u32, String>);

impl Encoding {
    pub fn named(name: &str) -> Option<&'static Self> {
        ENCODINGS.iter().find(|encoding| encoding.name == name)
    }

    pub fn describe(&self) -> Description {
        let reserved = self.reserved.clone().map(|id| (id, format!("<|reserved_{id}|>")));
        (self.ranks.rule, reserved.chain(self.specials.iter().map(|&(text, id)| (id, text.into()))).collect())
    }
}

pub fn sha256(file: &[u8]) -> String {
    hmac_sha256::Hash::hash(file).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn entry(line: &str) -> Option<(Vec<u8>, u32)> {
    let (token, rank) = line.split_once(' ')?;
    Some((base64::decode(token).ok()?, rank.parse().ok()?))
}

/// The first lines of a file of ranks are single bytes.
pub fn has_signature(head: &[u8]) -> bool {
    let mut lines = head.utf8_chunks().next().map_or("", |run| run.valid()).lines();
    (0..3).all(|_| lines.next().is_some_and(|line| line.contains("= ") && entry(line).is_some()))
}

pub fn ranks(file: &[u8]) -> Result<Vec<(Vec<u8>, u32)>, String> {
    let text = String::from_utf8_lossy(file);
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.is_empty());
    lines
        .map(|(line, number)| entry(line).ok_or_else(|| format!("line {number} is not a token and its rank")))
        .collect()
}

/// Identifies a ranks file that was given by path: by its hash, its number of ranks, or its name.
pub fn describe(file: &[u8], file_name: &str) -> Result<Description, String> {
    let hash = sha256(file);
    if let Some(published) = ENCODINGS.iter().find(|encoding| encoding.ranks.sha256 == hash) {
        return Ok(published.describe());
    }
    let count = ranks(file)?.iter().map(|(_, rank)| rank.saturating_add(1)).max().unwrap_or(0);
    match RULE_NAMES.iter().find(|(name, _)| file_name.to_lowercase().contains(name)) {
        _ if count == LLAMA3_RANKS => Ok(LLAMA3.describe()),
        Some(&(_, rule)) => Ok((rule, [(count, END_OF_TEXT.into())].into())),
        None => {
            Err("tiktoken's ranks do not say how text is split, so put gpt2, cl100k, o200k or qwen in the file's name"
                .into())
        }
    }
}
