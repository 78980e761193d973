//! Decides which documents go, and writes the rest as a new set.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;
use xxhash_rust::xxh3::Xxh3Default;

use base::{
    failure::{Failure, FailureCode, Result},
    task::Task,
    text::{Opt, text},
    wording::{counted, exact},
};
use checks::benchmarks::BenchmarkReport;
use dataset::{Dataset, LoadTokenizer};
use formats::archive::Preset;
use manifest::{CleaningRecord, Manifest};
use storage::walk;
use write::{
    DocumentStart, Filter, OutputFormat,
    convert::{self, ConvertFormat, ConvertOptions, ConvertReport, RecordFiles},
};

use crate::{Flag, FlagOptions, Matches, Table, documents, drop_list, flags::Flags, records};

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DropRules {
    /// With a benchmark, `contaminated` goes too.
    pub flags: Vec<Flag>,
    /// A regular expression.
    pub pattern: Option<String>,
    pub min_tokens: Option<u64>,
    pub max_tokens: Option<u64>,
    /// A file with a document's number on each line, or JSONL with the field `document`.
    pub list: Option<PathBuf>,
    pub documents: Vec<u64>,
    /// These stay, whatever else says.
    pub except: Vec<u64>,
}

#[derive(Debug, Clone, Deserialize, TS)]
pub struct CleanOptions {
    pub dataset: u32,
    pub out: PathBuf,
    /// Null for the source's.
    pub format: Option<OutputFormat>,
    pub drop: DropRules,
    pub flagging: FlagOptions,
    pub overwrite: bool,
    pub resume: bool,
}

/// A document that goes for several reasons counts under the first.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CleanPlan {
    #[serde(flatten)]
    pub record: CleaningRecord,
    pub benchmarks: Vec<BenchmarkReport>,
}

#[derive(Debug, Serialize, TS)]
pub struct CleanReport {
    #[serde(flatten)]
    pub written: ConvertReport,
    #[serde(flatten)]
    pub plan: CleanPlan,
}

impl CleanOptions {
    /// Refuses what would otherwise fail only after the data has been read.
    pub fn check(&self, dataset: &Dataset, load: LoadTokenizer) -> Result<()> {
        documents::ensure_documents(dataset)?;
        convert::ensure_convertible(dataset, &self.out, self.format(dataset)?, load)?;
        self.drop.list.iter().try_for_each(|list| drop_list::read(list).map(drop))
    }

    /// The job may be resumed from another working folder.
    fn with_absolute_paths(&self) -> Result<Self> {
        let mut options = self.clone();
        let FlagOptions { benchmarks, against, .. } = &mut options.flagging;
        for path in benchmarks.iter_mut().chain(against).chain(&mut options.drop.list) {
            *path = walk::absolute(path)?;
        }
        Ok(options)
    }

    fn format(&self, dataset: &Dataset) -> Result<OutputFormat> {
        self.format.or_else(|| OutputFormat::of(dataset.main_layout()?.format)).ok_or_else(|| {
            let hint = text!("Choose another with {}.", Opt::Format);
            Failure::new(
                FailureCode::BadOption,
                "The data is in a format that Shardscope reads and does not write.",
                hint,
            )
        })
    }
}

pub struct Cleaning<'a> {
    pub(crate) dataset: &'a Dataset,
    pub(crate) table: &'a Table,
    options: &'a CleanOptions,
    flags: Flags,
    matches: Option<&'a Matches>,
    listed: BTreeSet<u64>,
    except: BTreeSet<u64>,
}

impl<'a> Cleaning<'a> {
    pub fn new(
        dataset: &'a Dataset,
        table: &'a Table,
        matches: Option<&'a Matches>,
        options: &'a CleanOptions,
    ) -> Result<Self> {
        let rules = &options.drop;
        let mut listed = BTreeSet::from_iter(rules.documents.iter().copied());
        if let Some(list) = &rules.list {
            listed.extend(drop_list::numbers_in(list, dataset, table)?);
        }
        if let Some(&last) = listed.last().filter(|&&last| last >= table.count().into()) {
            let held = counted(table.count().into(), "document");
            let message = format!("The list names document {}, and the data holds {held}.", exact(last));
            return Err(Failure::new(FailureCode::OutOfRange, message, "Check that it was made from this dataset."));
        }
        let contaminated = (!options.flagging.benchmarks.is_empty()).then_some(Flag::Contaminated);
        let flags = rules.flags.iter().copied().chain(contaminated).collect();
        Ok(Self { dataset, table, options, flags, matches, listed, except: rules.except.iter().copied().collect() })
    }

    fn drops_empty(&self) -> bool {
        self.options.drop.min_tokens > Some(0)
    }

    /// `None` for a document that stays.
    pub(crate) fn reason(&self, document: u32) -> Option<&'static str> {
        let (rules, tokens) = (&self.options.drop, self.table.documents.tokens(document));
        // Documents with no token share a position, so they can only go together.
        if tokens == 0 || self.except.contains(&document.into()) {
            return (tokens == 0 && self.drops_empty()).then_some("too-short");
        }
        let others = [
            ("match", self.matches.is_some_and(|matches| matches.has(document))),
            ("too-short", rules.min_tokens.is_some_and(|min| tokens < min)),
            ("too-long", rules.max_tokens.is_some_and(|max| tokens > max)),
            ("listed", self.listed.contains(&document.into())),
        ];
        let flag = self.table.flags(document).among(self.flags).iter().next();
        flag.map(Flag::name).or_else(|| others.into_iter().find_map(|(name, applies)| applies.then_some(name)))
    }

    pub(crate) fn removed(&self) -> impl Iterator<Item = (u32, &'static str)> {
        (0..self.table.count()).filter_map(|document| Some((document, self.reason(document)?)))
    }

    pub fn plan(&self) -> CleanPlan {
        let mut totals: BTreeMap<_, _> = self.flags.iter().map(|flag| (flag.name(), (0, 0))).collect();
        for (document, reason) in self.removed() {
            let (documents, tokens) = totals.entry(reason).or_default();
            (*documents, *tokens) = (*documents + 1, *tokens + self.table.documents.tokens(document));
        }
        let record = CleaningRecord {
            parent: self.dataset.opened_as.paths.iter().map(|path| path.display().to_string()).collect(),
            options: json!({ "drop": self.options.drop, "flagging": self.options.flagging }),
            documents_before: self.table.count().into(),
            tokens_before: self.dataset.tokens,
            removed: totals.iter().map(|(&reason, total)| (reason.into(), total.0)).collect(),
            removed_tokens: totals.iter().map(|(&reason, total)| (reason.into(), total.1)).collect(),
        };
        CleanPlan { record, benchmarks: self.table.benchmarks.clone() }
    }

    pub fn write(&self, load: LoadTokenizer, task: &Task) -> Result<CleanReport> {
        let (plan, mut choice) = (self.plan(), Xxh3Default::new());
        self.removed().for_each(|(document, _)| choice.update(&document.to_le_bytes()));
        let keeps = |start: &DocumentStart| match start.position.filter(|_| !start.is_empty) {
            Some(position) => self.reason(self.table.documents.holding(position)).is_none(),
            None => !self.drops_empty(),
        };
        let write_records = |manifest: &mut Manifest, files: &mut RecordFiles| {
            if files.dropped_documents != plan.record.removed.values().sum::<u64>() {
                return Err(Failure::internal("the documents that were dropped are not those that were chosen"));
            }
            manifest.cleaning = Some(plan.record.clone().into());
            records::write(self, manifest, files, task)
        };
        let &CleanOptions { dataset, ref out, overwrite, resume, .. } = self.options;
        let options = ConvertOptions {
            dataset,
            out: out.clone(),
            format: ConvertFormat::Shards(self.options.format(self.dataset)?),
            compress: false,
            preset: Preset::Default,
            overwrite,
            out_dtype: None,
            shard_tokens: None,
            add_separators: false,
            retokenize: None,
            resume,
        };
        let CleanOptions { format, drop, flagging, .. } = &self.options.with_absolute_paths()?;
        let request = json!({ "format": format, "drop": drop, "flagging": flagging });
        let filter = Filter { id: &format!("{:016x}", choice.digest()), request: Some(&request), keeps: &keeps };
        let written =
            convert::convert_with_records(self.dataset, &options, Some(filter), Some(&write_records), load, task)?;
        Ok(CleanReport { written, plan })
    }
}
