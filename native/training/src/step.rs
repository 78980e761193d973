//! A step's rows beside those of ordinary steps, and whether anything stands out.

use std::ops::RangeInclusive;

use serde::Serialize;
use ts_rs::TS;

use base::{failure::Result, parallel, task::Task};
use dataset::{Dataset, documents::Decoder};
use loaders::{Row, Run, RunInfo, Slot};

use crate::{
    log::LoggedLoss,
    oddness::{CommonTokens, Figures, Measure, Measured, Meter},
    rows::RowReader,
};

/// Ordinary steps are spread over the first epoch. They are measured whole, unless that takes more tokens than these.
const BASELINE_TOKENS: RangeInclusive<u64> = 1 << 20..=1 << 25;
const BASELINE_STEPS: RangeInclusive<u64> = 20..=256;
/// In a sample of fewer steps' rows, any step has the oddest row too often for that to mean anything.
const MIN_STEPS_FOR_RECORD: usize = 15;
const MIN_COMPARED_STEPS: usize = 4;
/// A row is odd this many spreads from the median. A spread reaches to the 95th percentile.
const ODD: f32 = 3.0;
/// The least spreads, for data that hardly varies. So half a stretch of loops is odd, and any garbled text.
const MIN_SPREADS: Figures = Figures { loops: 1.0 / 6.0, rare: 0.08, garbled: 0.3, entropy: 0.6 };
const EXCERPT_TOKENS: usize = 32;

struct OrdinaryStep {
    step: u64,
    rows: usize,
    odd_rows: usize,
    max_oddness: f32,
    mean: Figures,
}

pub struct Baseline {
    common: CommonTokens,
    median: Figures,
    spread: Figures,
    steps: Vec<OrdinaryStep>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MeasuredRow {
    #[serde(flatten)]
    pub slot: Slot,
    pub tokens: u64,
    pub figures: Figures,
    /// How far its oddest figure is from that of ordinary rows. From 3 on, the row is odd.
    pub oddness: f32,
    /// The measure of that figure, if the row is odd.
    pub odd_by: Option<Measure>,
    /// Where in the dataset `excerpt` starts: in the worst stretch of an odd row, else at the row's start.
    pub position: u64,
    pub excerpt: String,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StepComparison {
    /// The mean over this step's rows.
    pub mean: Figures,
    pub odd_rows: u64,
    /// Null if the run has too few other steps.
    pub ordinary: Option<OrdinarySteps>,
    /// The measures by which the step as a whole is far from every ordinary one.
    pub shifted: Vec<Measure>,
    /// Whether it has an odd row that is a quarter odder than any of the ordinary steps'.
    pub is_unprecedented: bool,
    /// Whether it is either of those, or has more odd rows than any ordinary step and than chance explains.
    pub stands_out: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OrdinarySteps {
    /// How many were sampled.
    pub steps: u64,
    pub rows: u64,
    pub mean: Figures,
    /// How many odd rows they have in as many rows as this step's.
    pub odd_rows: f32,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StepInfo {
    pub run: RunInfo,
    pub step: u64,
    pub logged: Option<LoggedLoss>,
    pub row_count: u64,
    pub tokens: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct Batch {
    #[serde(flatten)]
    pub info: StepInfo,
    pub comparison: StepComparison,
    pub rows: Vec<MeasuredRow>,
}

/// Gives what `finish` makes of each row's ids and figures, in the order of the rows.
fn measure<T: Send>(
    dataset: &Dataset,
    common: &CommonTokens,
    rows: &[&Row],
    task: &Task,
    finish: impl Fn(&Row, &[u32], Measured) -> T + Sync,
) -> Result<Vec<T>> {
    const ITEM_TOKENS: u64 = 1 << 15;
    let new_worker = || {
        let (mut meter, mut reader, finish) = (Meter::new(dataset, common), RowReader::new(dataset), &finish);
        move |rows: &[&Row]| {
            rows.iter()
                .map(|row| reader.ids(row).map(|ids| finish(row, &ids, meter.measure(&ids))))
                .collect::<Result<Vec<_>>>()
        }
    };
    let (mut all, per_item) = (Vec::new(), ITEM_TOKENS.div_ceil(rows.first().map_or(1, |row| row.tokens())));
    parallel::in_order(task, dataset.threads, rows.chunks(per_item as usize).map(Ok), new_worker, |some| {
        all.extend(some);
        Ok(())
    })?;
    Ok(all)
}

fn mean<'a>(rows: impl Iterator<Item = &'a Figures> + Clone) -> Figures {
    Figures::from_fn(|measure| {
        rows.clone().map(|row| row.get(measure)).sum::<f32>() / rows.clone().count().max(1) as f32
    })
}

impl Baseline {
    pub fn of(dataset: &Dataset, run: &Run, task: &Task) -> Result<Self> {
        let (all, common) = (run.steps(), CommonTokens::of(dataset)?);
        let epoch = all.start..all.end.min(all.start + run.info.steps_per_epoch.max(*BASELINE_STEPS.start()));
        let first = run.rows_of(dataset, (epoch.start..epoch.end.min(epoch.start + 1), 1), task)?;
        let step_tokens = first.iter().map(Row::tokens).sum::<u64>();
        let steps = BASELINE_TOKENS.start() / step_tokens.max(1);
        let steps = steps.clamp(*BASELINE_STEPS.start(), *BASELINE_STEPS.end());
        let gap = ((epoch.end - epoch.start) / steps).max(1);
        let rows = run.rows_of(dataset, (epoch.start..epoch.end.min(epoch.start + gap * steps), gap), task)?;
        // An odd stride does not fall on the same rank every time.
        let stride = (rows.iter().map(Row::tokens).sum::<u64>() / BASELINE_TOKENS.end()) as usize | 1;
        let sampled =
            Vec::from_iter(rows.chunk_by(|a, b| a.step == b.step).flat_map(|step| step.iter().step_by(stride)));
        let measured = measure(dataset, &common, &sampled, task, |row, _, measured| (row.step, measured.figures))?;
        let quantile = |measure: Measure, share: f32| {
            let mut values = Vec::from_iter(measured.iter().map(|(_, it)| measure.direction() * it.get(measure)));
            values.sort_unstable_by(f32::total_cmp);
            values.get((share * values.len().saturating_sub(1) as f32) as usize).copied().unwrap_or(0.0)
        };
        let median = Figures::from_fn(|measure| measure.direction() * quantile(measure, 0.5));
        let spread = Figures::from_fn(|measure| {
            (quantile(measure, 0.95) - quantile(measure, 0.5)).max(MIN_SPREADS.get(measure))
        });
        let mut baseline = Self { common, median, spread, steps: vec![] };
        let ordinary = |rows: &[(u64, Figures)]| OrdinaryStep {
            step: rows[0].0,
            rows: rows.len(),
            odd_rows: rows.iter().filter(|(_, figures)| baseline.oddest(figures).1 >= ODD).count(),
            max_oddness: rows.iter().map(|(_, figures)| baseline.oddest(figures).1).fold(0.0, f32::max),
            mean: mean(rows.iter().map(|(_, figures)| figures)),
        };
        baseline.steps = measured.chunk_by(|a, b| a.0 == b.0).map(ordinary).collect();
        Ok(baseline)
    }

    fn oddest(&self, figures: &Figures) -> (Measure, f32) {
        let oddness = |it: Measure| it.direction() * (figures.get(it) - self.median.get(it)) / self.spread.get(it);
        let all = Measure::ALL.map(|measure| (measure, oddness(measure).max(0.0)));
        let (highest, oddness) = all.into_iter().fold(all[0], |best, next| if next.1 > best.1 { next } else { best });
        // A loop has little entropy too, and garbled text has rare tokens. Name the cause.
        let cause = [Measure::Loops, Measure::Garbled].into_iter().find(|&it| all[it as usize].1 >= ODD);
        (cause.unwrap_or(highest), oddness)
    }

    fn compare(&self, step: u64, rows: &[MeasuredRow]) -> StepComparison {
        let (own, odd_rows) =
            (mean(rows.iter().map(|row| &row.figures)), rows.iter().filter(|it| it.odd_by.is_some()).count());
        let others = Vec::from_iter(self.steps.iter().filter(|other| other.step != step));
        if others.len() < MIN_COMPARED_STEPS {
            return StepComparison {
                mean: own,
                odd_rows: odd_rows as u64,
                ordinary: None,
                shifted: vec![],
                is_unprecedented: false,
                stands_out: false,
            };
        }
        let (usual, sampled) = (mean(others.iter().map(|it| &it.mean)), others.iter().map(|it| it.rows).sum::<usize>());
        let expected = others.iter().map(|it| it.odd_rows).sum::<usize>() as f32 * rows.len() as f32 / sampled as f32;
        let is_shifted = |&measure: &Measure| {
            let distance = |figures: &Figures| measure.direction() * (figures.get(measure) - usual.get(measure));
            let widest = others.iter().map(|other| distance(&other.mean).abs()).fold(0.0, f32::max);
            distance(&own) > (2.0 * widest).max(MIN_SPREADS.get(measure))
        };
        let shifted = Vec::from_iter(Measure::ALL.into_iter().filter(is_shifted));
        let record = others.iter().map(|other| other.max_oddness).fold(0.0, f32::max);
        let is_unprecedented = sampled >= MIN_STEPS_FOR_RECORD * rows.len()
            && rows.iter().any(|row| row.odd_by.is_some() && row.oddness > 1.25 * record);
        // Neighbouring rows may share a document, so odd rows come in groups.
        let most = others.iter().map(|it| (it.odd_rows * rows.len()) as f32 / it.rows as f32).fold(0.0, f32::max);
        let has_many = odd_rows as f32 > most.max(expected + 3.0 * expected.sqrt());
        StepComparison {
            mean: own,
            odd_rows: odd_rows as u64,
            ordinary: Some(OrdinarySteps {
                steps: others.len() as u64,
                rows: sampled as u64,
                mean: usual,
                odd_rows: expected,
            }),
            stands_out: has_many || !shifted.is_empty() || is_unprecedented,
            is_unprecedented,
            shifted,
        }
    }

    /// `rows` are those of the step.
    pub fn batch(&self, dataset: &Dataset, info: StepInfo, rows: &[Row], task: &Task) -> Result<Batch> {
        let decoder = Decoder::of(dataset);
        let describe = |row: &Row, ids: &[u32], Measured { figures, worst }| {
            let (measure, oddness) = self.oddest(&figures);
            let odd_by = (oddness >= ODD).then_some(measure);
            let from = odd_by.map_or(0, |measure| worst[measure as usize]);
            let excerpt = cleaning::spelled(decoder.as_ref(), &ids[from..ids.len().min(from + EXCERPT_TOKENS)]);
            MeasuredRow {
                slot: row.slot,
                tokens: ids.len() as u64,
                figures,
                oddness,
                odd_by,
                position: row.position(from as u64),
                excerpt,
            }
        };
        let rows = measure(dataset, &self.common, &Vec::from_iter(rows), task, describe)?;
        Ok(Batch { comparison: self.compare(info.step, &rows), info, rows })
    }
}
