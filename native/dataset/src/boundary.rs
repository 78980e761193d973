//! The BOS and EOS tokens at the two ends of a document.

use rustc_hash::FxHashMap;
use serde::Serialize;
use ts_rs::TS;

use base::failure::Result;

use crate::{Dataset, interpretation::PREFIX_TOKENS};

/// The boundary tokens at one end of a document, from the outside in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    ids: [u32; Edge::MAX_TOKENS],
    length: usize,
}

impl Edge {
    /// Enough to see a doubled token beside another one.
    pub const MAX_TOKENS: usize = 3;

    pub fn ids(&self) -> &[u32] {
        &self.ids[..self.length]
    }

    pub fn doubled_id(&self) -> Option<u32> {
        self.ids().windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
    }
}

/// What most of the first documents have before and after their text. Each token is its text, or else its id.
#[derive(Debug, Clone, Serialize, TS)]
pub struct BoundaryPattern {
    pub before: Vec<String>,
    pub after: Vec<String>,
    #[serde(skip)]
    edges: (Edge, Edge),
}

impl Dataset {
    /// `inwards` goes from one end of a document towards its other end.
    #[inline]
    pub fn edge(&self, inwards: impl Iterator<Item = u32>) -> Edge {
        let (separator, special) = (self.separator(), &self.interpretation.special);
        // Where nothing is known of the tokenizer, ids 1 and 2 are most often BOS and EOS.
        let [bos, eos] = if self.tokenizer().is_none() && special.eos.is_none() {
            [Some(1), Some(2)]
        } else {
            [special.bos, special.eos]
        };
        let mut edge = Edge::default();
        for id in inwards.take(Edge::MAX_TOKENS).take_while(|&id| [separator, bos, eos].contains(&Some(id))) {
            edge.ids[edge.length] = id;
            edge.length += 1;
        }
        edge
    }

    /// Whether the first documents have a boundary token at either end.
    pub fn has_boundary_tokens(&self) -> bool {
        self.boundary_pattern.as_ref().is_some_and(|pattern| pattern.edges != Default::default())
    }

    /// In a set whose documents have both BOS and EOS, the one that is not the separator.
    pub fn paired_token(&self) -> Option<u32> {
        let (separator, manifests) = (self.separator()?, self.folders.iter().filter_map(|folder| folder.manifest()));
        let mut with_this_separator = manifests.filter(|it| it.separator.as_ref().is_some_and(|it| it.id == separator));
        with_this_separator.find_map(|manifest| Some(manifest.paired_token.as_ref()?.id)).or_else(|| {
            let (before, after) = self.boundary_pattern.as_ref()?.edges;
            let (&[first], &[last]) = (before.ids(), after.ids()) else { return None };
            (first != last && [first, last].contains(&separator)).then_some(if first == separator {
                last
            } else {
                first
            })
        })
    }

    pub(crate) fn find_boundary_pattern(&self) -> Result<Option<BoundaryPattern>> {
        let ids =
            self.sample(0..self.shards.get(self.shard_at(0)).map_or(0, |shard| shard.end().min(PREFIX_TOKENS)))?;
        let separators: Vec<_> =
            (0..).zip(&ids).filter(|&(_, &id)| Some(id) == self.separator()).map(|(at, _)| at).collect();
        // An index may list billions of empty documents before the first token, and opening must not read them.
        let documents_in_prefix = || self.shards.get(self.shard_at(0))?.bounds().ok()??.holding(ids.len() as u64).ok();
        if documents_in_prefix().is_some_and(|count| count > 16 * PREFIX_TOKENS) {
            return Ok(None);
        }
        // An index or a mask that cannot be read must not stop the set from opening.
        let read = || -> Result<_> {
            let documents = self.documents()?.split(0..ids.len() as u64, &separators)?;
            Ok(documents.without(&self.masked(0, &ids)?.unwrap_or_default().padding, &separators))
        };
        let Some(Ok(documents)) = (!ids.is_empty()).then(read) else { return Ok(None) };
        let mut counts = FxHashMap::default();
        for document in documents.whole().filter(|document| !document.body.is_empty()) {
            let ids = ids[document.span.start as usize..document.span.end as usize].iter().copied();
            *counts.entry((self.edge(ids.clone()), self.edge(ids.rev()))).or_insert(0_u32) += 1;
        }
        let name = |&id: &u32| self.tokenizer().and_then(|it| it.vocabulary.label(id)).unwrap_or(id.to_string());
        Ok(counts.into_iter().max_by_key(|&(edges, count)| (count, edges)).map(|((before, after), _)| {
            BoundaryPattern {
                before: before.ids().iter().map(name).collect(),
                after: after.ids().iter().rev().map(name).collect(),
                edges: (before, after),
            }
        }))
    }
}
