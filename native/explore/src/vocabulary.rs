//! The vocabulary with its counts, a page or a token at a time.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use base::{MAX_REPLY_ITEMS, failure::Result};
use dataset::Dataset;
use scan::{Counts, Scan};

use crate::kind::TokenKind;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum VocabularySort {
    Id,
    Count,
    Text,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct VocabularyOptions {
    pub dataset: u32,
    /// Keeps the tokens that hold this text, in any case and also as tables draw it, and the one with this id.
    pub filter: String,
    pub kind: Option<TokenKind>,
    /// The first and the last id to keep.
    pub ids: Option<(u32, u32)>,
    /// Keeps only the ids that occur, or only those that never do.
    pub occurs: Option<bool>,
    pub sort: VocabularySort,
    pub descending: bool,
    pub offset: usize,
    /// At most 65,536.
    pub limit: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct VocabularyRow {
    pub id: i64,
    /// Null when the tokenizer lacks the id, or none is known.
    pub text: Option<String>,
    /// In hex, such as `20 74 68 65`.
    pub bytes: Option<String>,
    pub kind: Option<TokenKind>,
    pub count: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct VocabularyPage {
    /// The rows that pass the filters, on all pages.
    pub total: usize,
    /// The tokens that the counts cover.
    pub tokens: u64,
    pub partial: bool,
    pub rows: Vec<VocabularyRow>,
}

fn row(dataset: &Dataset, id: u32, count: u64) -> VocabularyRow {
    let vocabulary = dataset.tokenizer().map(|tokenizer| &tokenizer.vocabulary);
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" ");
    VocabularyRow {
        id: dataset.value_of(id),
        text: vocabulary.and_then(|vocabulary| vocabulary.label(id)),
        bytes: vocabulary.and_then(|vocabulary| vocabulary.bytes_of(id)).map(hex),
        kind: vocabulary.map(|vocabulary| TokenKind::of(vocabulary, id)),
        count,
    }
}

/// In lower case, with the symbols that `tokenLabel` in `main/presentation/wording.ts` draws for unseen characters.
fn drawn(text: &str) -> String {
    let mut drawn = String::new();
    for character in text.chars() {
        match character {
            ' ' => drawn.push('·'),
            '\n' => drawn.push('↵'),
            '\t' => drawn.push('→'),
            '\x7F' => drawn.push('␡'),
            ..' ' => drawn.extend(char::from_u32(0x2400 + u32::from(character))),
            '\u{80}'..='\u{9F}'
            | '\u{61C}'
            | '\u{200E}'
            | '\u{200F}'
            | '\u{2028}'..='\u{202E}'
            | '\u{2066}'..='\u{2069}'
            | '\u{FEFF}' => drawn += &format!("⟨u+{:04x}⟩", u32::from(character)),
            _ => drawn.extend(character.to_lowercase()),
        }
    }
    drawn
}

/// Covers every id of the tokenizer, and any other that occurs.
pub fn vocabulary_page(dataset: &Dataset, scan: &Scan, options: &VocabularyOptions) -> VocabularyPage {
    let vocabulary = dataset.tokenizer().map(|tokenizer| &tokenizer.vocabulary);
    let known = vocabulary.into_iter().flat_map(|it| (0..it.size()).filter(|&id| it.has(id)));
    let known = Counts { ids: known.map(|id| (id, 0)).collect(), tokens: 0 };

    let text = drawn(&options.filter);
    // Tokenizer files write a space and a newline as these.
    let spellings = [drawn(&options.filter.replace(['Ġ', '▁'], " ").replace('Ċ', "\n")), text.clone()];
    let wanted_id = options.filter.trim().trim_start_matches('#').replace([',', '_'], "").parse().ok();
    let holds_text = |id| {
        let label = vocabulary.and_then(|it| it.label(id)).map(|label| drawn(&label));
        label.is_some_and(|label| spellings.iter().any(|spelling| label.contains(spelling)))
    };
    let mut kept: Vec<_> = (scan.counts.zip_by_id(&known).map(|(id, count, _)| (id, count)))
        .filter(|&(id, count)| {
            options.occurs.is_none_or(|occurs| occurs == (count > 0))
                && options.ids.is_none_or(|(first, last)| (first..=last).contains(&id))
                && options.kind.is_none_or(|kind| vocabulary.is_some_and(|it| TokenKind::of(it, id) == kind))
                && (text.is_empty() || wanted_id == Some(dataset.value_of(id)) || holds_text(id))
        })
        .collect();
    match options.sort {
        VocabularySort::Id => {}
        VocabularySort::Count => kept.sort_unstable_by_key(|&(id, count)| (count, Reverse(id))),
        VocabularySort::Text => kept.sort_by_key(|&(id, _)| vocabulary.and_then(|it| it.bytes_of(id))),
    }
    if options.descending {
        kept.reverse();
    }
    let page = kept.iter().skip(options.offset).take(options.limit.min(MAX_REPLY_ITEMS as usize));
    let rows = page.map(|&(id, count)| row(dataset, id, count)).collect();
    VocabularyPage { total: kept.len(), tokens: scan.counts.tokens, partial: !scan.complete, rows }
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenFacts {
    pub token: VocabularyRow,
    pub shard: usize,
    pub token_offset: u64,
    /// Null in a container, where a token has no bytes of its own.
    pub byte_offset: Option<u64>,
    /// The tokens that its count covers: 0 before any scan.
    pub counted_tokens: u64,
}

pub fn token_facts(dataset: &Dataset, scan: &Scan, at: u64) -> Result<TokenFacts> {
    dataset.ensure_position(at)?;
    let (id, index) = (dataset.ids(at..at + 1)?[0], dataset.shard_at(at));
    let shard = &dataset.shards[index];
    Ok(TokenFacts {
        token: row(dataset, id, scan.counts.of(id)),
        shard: index,
        token_offset: at - shard.start,
        byte_offset: shard
            .layout
            .filter(|_| shard.contents.container.is_none())
            .map(|it| it.byte_offset(at - shard.start)),
        counted_tokens: scan.counts.tokens,
    })
}
