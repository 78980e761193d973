//! Masks and labels that leave too little to train on, or train on the wrong thing.

use dataset::{
    documents::{DocumentPart, Joiner},
    masks::{LabelCounts, tokens_within},
};

use super::{id_range::ID_OUT_OF_RANGE, prelude::*, width::WRONG_WIDTH};

pub const CHECK: Check = Check { codes: &[LOSS_MASK], thresholds: &[TRAINED_LIMIT, UNTRAINED_DOCUMENTS_LIMIT], start };

pub const LOSS_MASK: Code = Code(&CodeInfo {
    name: "loss-mask",
    severity: Severity::Warning,
    title: "Faulty masks and labels",
    when: "Almost no token of a shard is trained on, too many documents have none that is, or their end token never is; or the labels are already shifted by one token.",
    hint: || {
        "The code that makes the labels probably does not find the response, or truncation cuts it off. Read a row with its mask.".into()
    },
    explained_by: &[WRONG_WIDTH],
    needs_tokens: true,
});

const TRAINED_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "loss-mask",
    default: 0.01,
    range: 0.0..=1.0,
    meaning: "The lowest share of tokens, padding apart, that must be trained on",
};

const UNTRAINED_DOCUMENTS_LIMIT: ThresholdInfo = ThresholdInfo {
    name: "untrained-documents",
    default: 0.1,
    range: 0.0..=1.0,
    meaning: "The greatest share of documents that may have no token to train on (`loss-mask`)",
};

const MIN_DOCUMENTS: u64 = 20;
/// A cause in the labelling code masks the end token of nearly every document.
const MAX_UNTRAINED_ENDS: f64 = 0.9;

struct LossMask<'a>(&'a Context<'a>);

#[derive(Default)]
pub struct SegmentMask {
    labels: LabelCounts,
    trained: u64,
    /// Each with its trained tokens.
    parts: Vec<(DocumentPart, u64)>,
    /// Of the documents that end with trained text and then a special token: those where that token is masked.
    untrained_ends: Share,
}

#[derive(Default)]
pub struct MaskState {
    joiner: Joiner<u64>,
    labels: LabelCounts,
    trained: u64,
    untrained_documents: Share,
    untrained_ends: Share,
}

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let contents = || context.dataset.shards.iter().map(|shard| &shard.contents);
    let unread = contents().find_map(|it| it.unread_masks.first());
    let unread = unread
        .map(|name| format!("The column \"{name}\" was not read: it is not one integer or boolean for each token."));
    match (contents().any(|it| !it.masks.is_empty()), unread) {
        (true, unread) => {
            unread.into_iter().for_each(|reason| report.limit(LOSS_MASK, reason));
            return LossMask(context).started();
        }
        (false, Some(reason)) => report.skip(LOSS_MASK, SkipCause::CannotCheck, reason),
        (false, None) => report.skip(LOSS_MASK, SkipCause::NotApplicable, "The data has no mask."),
    }
    Ok(None)
}

impl Probe for LossMask<'_> {
    type SegmentResult = SegmentMask;
    type State = MaskState;

    fn scan_segment(&self, &ScannedSegment { segment, documents, masked, .. }: &ScannedSegment) -> SegmentMask {
        let Some(masked) = masked else { return SegmentMask::default() };
        let trained = |range: std::ops::Range<u64>| range.end - range.start - tokens_within(&masked.untrained, range);
        let dataset = self.0.dataset;
        let is_special = |at: u64| {
            let id = segment.slice(at..at + 1).get(0);
            id == dataset.separator() || id.is_some_and(|id| dataset.interpretation.special.contains(id))
        };
        let mut found =
            SegmentMask { trained: trained(segment.span()), labels: masked.labels, ..SegmentMask::default() };
        for part in documents.into_iter().flat_map(|documents| documents.parts()) {
            let end = part.span.end;
            if part.ends
                && end >= part.span.start + 2
                && is_special(end - 1)
                && !is_special(end - 2)
                && trained(end - 2..end - 1) == 1
            {
                found.untrained_ends.total += 1;
                if trained(end - 1..end) == 0 {
                    found.untrained_ends.record(1, Example { at: end - 1, tokens: 1, other: None });
                }
            }
            found.parts.push((part.clone(), trained(part.span)));
        }
        found
    }

    fn merge(&self, state: &mut MaskState, found: SegmentMask) {
        state.trained += found.trained;
        state.labels.add(found.labels);
        state.untrained_ends.add(found.untrained_ends);
        for (part, trained) in found.parts {
            let whole = state.joiner.add_with(&part, |sum| *sum += trained);
            let Some((document, trained)) = whole.filter(|(document, _)| !document.body.is_empty()) else { continue };
            state.untrained_documents.total += 1;
            if trained == 0 {
                let tokens = document.span.end - document.span.start;
                state.untrained_documents.record(1, Example { at: document.span.start, tokens, other: None });
            }
        }
    }

    fn shard(&self, state: &mut MaskState, scanned: &ScannedShard, report: &mut Report) {
        let (trained, documents, ends) = (state.trained, state.untrained_documents, state.untrained_ends);
        let labels = state.labels;
        *state = MaskState { joiner: std::mem::take(&mut state.joiner), ..MaskState::default() };
        let (share, least) = (trained as f64 / scanned.content.tokens.max(1) as f64, self.0.limit(&TRAINED_LIMIT));
        let over = |share: Share, limit, predicate| {
            let check = ShareCheck {
                context: self.0,
                code: LOSS_MASK,
                limit,
                min_total: MIN_DOCUMENTS,
                noun: "documents",
                predicate,
            };
            check.finding(share, "shard").filter(|_| check.is_over(share))
        };
        let too_few = (share < least && !scanned.shard.contents.masks.is_empty()).then(|| {
            let (count, total) =
                (if trained == 0 { "none".into() } else { format!("only {}", exact(trained)) }, scanned.counts.tokens);
            let finding = scanned
                .finding(LOSS_MASK, format!("its masks leave {count} of its {} to train on.", counted(total, "token")));
            finding.at(0, total.min(256)).values(format!("at least {}", percent(least)), percent(share))
        });
        if labels.impossible > 0 {
            let hint =
                "-100 becomes 4294967196 in an unsigned type. Keep the labels signed, and write the shard again.";
            let finding = scanned.finding(ID_OUT_OF_RANGE, "some of its labels are past any vocabulary.");
            return report.add(finding.with_hint(hint).values("an id, or -100", "a larger value"));
        }
        let shifted = (labels.next_id * 2 > labels.total).then(|| {
            let share = percent(labels.next_id as f64 / labels.total as f64);
            let message = format!("its labels are already shifted: {share} are the id of the next token.");
            let hint = "Transformers and GPT-NeoX shift them again, and would learn to skip a token. Unless your trainer does not, make the labels equal to the ids.";
            scanned.finding(LOSS_MASK, message).with_hint(hint).at(0, scanned.counts.tokens.min(256)).values("each token's own id", "the next token's")
        });
        // Labels that are not the tokens are classes, and an end token has none.
        let ends = if labels.own_id * 2 >= labels.total { ends } else { Share::default() };
        let never_ends = || {
            let hint = "The model will not learn to stop. This happens when padding is masked by its id, and that id is also EOS. Mask by position, or use another pad token.";
            Some(
                over(ends, MAX_UNTRAINED_ENDS, "have their end token masked, though the text before it is trained on")?
                    .with_hint(hint),
            )
        };
        let finding = too_few
            .or(shifted)
            .or_else(|| over(documents, self.0.limit(&UNTRAINED_DOCUMENTS_LIMIT), "have no token to train on"));
        finding.or_else(never_ends).into_iter().for_each(|finding| report.add(finding));
    }

    fn finish(&self, _: &mut MaskState, _: &Scan, report: &mut Report) -> Result<()> {
        report.merge_if_in_all(LOSS_MASK, self.0.readable_shards());
        Ok(())
    }
}
