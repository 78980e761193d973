//! Decodes each document of a set, and encodes it with another tokenizer.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::json;

use base::{
    failure::{Failure, FailureCode, Result},
    model::{SpecialText, Split},
    task::{Phase, Task},
    text::{Opt, Text, text},
    wording::{counted, exact},
};
use cleaning::Documents;
use dataset::{Dataset, LoadTokenizer, documents::Decoder};
use manifest::{LostText, Manifest, OptionsRecord, RetokenizingRecord, sources::Origin};
use storage::walk;
use tokenizer::{Encoder, Ids, LossCounter, Tokenizer};
use write::{
    OutputFormat,
    convert::{self, ConvertFormat, ConvertOptions, ConvertReport, ConvertRequest},
    derived::{DerivedJob, DerivedPlan, RETOKENIZE, SetWriter},
    tokenize::{self, DocumentMarks, MarkChoice},
};

use crate::{origins::Origins, source};

const USUAL_NAME: &str = "data";
const USUAL_SHARD_TOKENS: u64 = 100_000_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    undecodable: u64,
    first_undecodable: Option<u32>,
    unknown_tokens: u64,
    lost_text: LostText,
}

struct EncodedDocument {
    number: u32,
    /// In the batch's ids.
    bytes: Range<usize>,
    origin: Origin,
    is_clean: bool,
    unknown_tokens: u64,
    lost_text: LostText,
}

struct Retokenizing<'a> {
    dataset: &'a Dataset,
    documents: &'a Documents,
    origins: &'a Origins<'a>,
    decoder: Decoder<'a>,
    /// By the old tokenizer's id: whether it stands for no text of the document.
    is_opaque: Vec<bool>,
    tokenizer: &'a Tokenizer,
    special_text: SpecialText,
    has_repeats: bool,
    task: &'a Task,
}

fn refuse_options(options: &ConvertOptions) -> Result<OutputFormat> {
    let others = [(options.compress, Opt::Compress), (options.out_dtype.is_some(), Opt::OutDtype)];
    let hint = match (options.format, others.into_iter().find(|(is_given, _)| *is_given)) {
        (ConvertFormat::Shards(format), None) => return Ok(format),
        (ConvertFormat::Shards(_), Some((_, option))) => text!("Leave out {}, and convert the result.", option),
        _ => text!("Choose one with {}.", Opt::Format),
    };
    Err(Failure::new(FailureCode::BadOption, "Retokenizing writes a trainer's format, as tokenizing does.", hint))
}

/// The source's use of BOS and EOS is kept, where the new tokenizer has both.
fn marks(dataset: &Dataset, format: OutputFormat, tokenizer: &Tokenizer) -> Result<DocumentMarks> {
    let usual = MarkChoice { format, separator: None, bos: false, eos: false };
    let recorded = dataset.manifest().filter(|it| it.format == format.convention().format);
    let (bos, eos) = match recorded.and_then(|it| DocumentMarks::recorded_in(it, format)) {
        _ if dataset.paired_token().is_some() => (true, true),
        Some(DocumentMarks { on_other_side: true, .. }) => (usual.separator_trails(), !usual.separator_trails()),
        _ => (false, false),
    };
    DocumentMarks::choose(MarkChoice { bos, eos, ..usual }, tokenizer)
        .or_else(|_| DocumentMarks::choose(usual, tokenizer))
}

pub fn retokenize(
    dataset: &Dataset,
    options: &ConvertOptions,
    tokenizer: &Tokenizer,
    load: LoadTokenizer,
    task: &Task,
) -> Result<ConvertReport> {
    let (format, decoder) = (refuse_options(options)?, Decoder::needed(dataset, "to decode the text")?);
    let old = decoder.tokenizer;
    source::ensure_usable(dataset, &options.out, load)?;
    if let Some(agreement) = dataset.misfit()? {
        let message =
            format!("The tokenizer {} does not fit the data, so its text would be wrong: {agreement}.", old.name);
        return Err(Failure::new(
            FailureCode::BadTokenizer,
            message,
            text!("Name the data's own with {}.", Opt::Tokenizer),
        ));
    }
    let recorded = dataset.manifest().and_then(|manifest| manifest.options.as_ref());
    let plan = DerivedPlan {
        name: recorded.map_or(USUAL_NAME, |it| &it.name).into(),
        format,
        dtype: format.dtype_for(tokenizer.vocabulary.size().into()),
        shard_tokens: options.shard_tokens.or(recorded.map(|it| it.shard_tokens)).unwrap_or(USUAL_SHARD_TOKENS),
        tokenizer_name: Some(tokenizer.record().pretrained_name()),
        tokenizer: Some(tokenizer.record()),
        marks: Some(marks(dataset, format, tokenizer)?),
        inputs: vec![source::identity(dataset)],
        recipe: None,
    };
    plan.check_output(&options.out)?;
    if !options.overwrite && !options.resume {
        plan.ensure_no_output(&options.out)?;
    }
    convert::ensure_intact(dataset, task)?;
    let documents = &Documents::find(dataset, task)?;
    let origins = &Origins::of(dataset, documents);
    let earlier = dataset.manifest().filter(|_| origins.are_the_manifests());
    let special_text = recorded.map_or(SpecialText::Plain, |it| it.special_text);
    let is_opaque = |id| {
        let is_lost = special_text == SpecialText::Plain
            || tokenizer.vocabulary.id_of(&old.vocabulary.label(id).unwrap_or_default()).is_none();
        !old.vocabulary.has(id) || old.reachable_unknown_id() == Some(id) || (old.vocabulary.is_special(id) && is_lost)
    };
    let (is_opaque, has_repeats) =
        ((0..old.vocabulary.size()).map(is_opaque).collect(), earlier.is_some_and(Manifest::has_repeats));
    let work =
        Retokenizing { dataset, documents, origins, decoder, is_opaque, tokenizer, special_text, has_repeats, task };

    let asked = ConvertOptions { dataset: 0, retokenize: Some(tokenizer.source.clone()), ..options.clone() };
    let request =
        json!({ RETOKENIZE: ConvertRequest { source: dataset.opened_as.clone(), options: asked, cleaning: None } });
    let &ConvertOptions { ref out, overwrite, resume, .. } = options;
    let job =
        DerivedJob { plan: &plan, out, request, tokenizer: Some(tokenizer), has_repeats, overwrite, resume, task };
    let mut first_undecodable = None;
    let describe = |counts: Counts, manifest| {
        first_undecodable = counts.first_undecodable;
        let parent = dataset.opened_as.paths.iter().map(|path| path.display().to_string()).collect();
        Manifest {
            options: recorded
                .filter(|_| earlier.is_some())
                .map(|it| OptionsRecord { shard_tokens: plan.shard_tokens, ..it.clone() }),
            inputs: origins.inputs.clone(),
            mix: earlier.and_then(|earlier| earlier.mix.clone()),
            retokenized: Some(
                RetokenizingRecord { parent, from: old.name.clone(), undecodable: counts.undecodable }.into(),
            ),
            unknown_tokens: counts.unknown_tokens,
            lost_text: counts.lost_text,
            ..manifest
        }
    };
    let manifest = job.run(|writer| work.write(writer), describe)?;
    work.report(&plan, options, manifest, first_undecodable)
}

impl Retokenizing<'_> {
    fn write(&self, writer: &mut SetWriter<Counts>) -> Result<()> {
        let &Self { dataset, documents, tokenizer, task, .. } = self;
        let new_worker = || {
            let mut encoder = tokenizer.encoder(self.special_text, tokenizer.dtype(), 4 * dataset.tokens);
            let mut losses = LossCounter::new(tokenizer);
            move |batch: &[(u32, &[u32])]| {
                let mut ids = Ids::new(tokenizer.dtype());
                let encode =
                    |&(number, old): &(u32, &[u32])| self.encode(number, old, &mut encoder, &mut losses, &mut ids);
                batch.iter().map(encode).collect::<Result<Vec<_>>>().map(|encoded| (encoded, ids))
            }
        };
        documents.read_from(
            writer.documents() as u32,
            dataset,
            Phase::Tokenizing,
            task,
            new_worker,
            |(encoded, ids)| {
                for EncodedDocument { number, bytes, origin, is_clean, unknown_tokens, lost_text } in encoded {
                    let counts = &mut writer.counts;
                    counts.undecodable += u64::from(!is_clean);
                    counts.first_undecodable = counts.first_undecodable.or((!is_clean).then_some(number));
                    counts.unknown_tokens += unknown_tokens;
                    counts.lost_text.add(&lost_text);
                    let split = if number < documents.first_train { Split::Val } else { Split::Train };
                    writer.write(&ids.as_bytes()[bytes], ids.dtype(), split, origin)?;
                }
                Ok(())
            },
        )
    }

    fn encode(
        &self,
        number: u32,
        old: &[u32],
        encoder: &mut Encoder,
        losses: &mut Option<LossCounter>,
        ids: &mut Ids,
    ) -> Result<EncodedDocument> {
        let (bytes, start, mut lost_text) = (self.decoder.bytes(old), ids.as_bytes().len(), LostText::default());
        let text = String::from_utf8_lossy(&bytes);
        let is_clean =
            *text.as_bytes() == bytes && old.iter().all(|&id| self.is_opaque.get(id as usize) == Some(&false));
        if !text.is_empty() {
            encoder.encode(&text, ids, self.task).map_err(|failure| match failure.code {
                FailureCode::Cancelled => failure,
                code => {
                    Failure::new(code, text!("Document {}: {}", exact(number.into()), failure.message), failure.hint)
                }
            })?;
        }
        losses.iter_mut().for_each(|losses| losses.count(text.as_bytes(), &mut lost_text));
        let own = &ids.as_bytes()[start..];
        let count =
            |id: u32| own.chunks_exact(ids.dtype().width()).filter(|it| id.to_le_bytes().starts_with(it)).count();
        let origin = self.origins.of_document(number, self.documents.span(number).start)?;
        Ok(EncodedDocument {
            number,
            bytes: start..start + own.len(),
            origin: origin.marked(self.has_repeats && origin.is_repeat()),
            is_clean,
            unknown_tokens: self.tokenizer.reachable_unknown_id().map_or(0, count) as u64,
            lost_text,
        })
    }

    fn report(
        &self,
        plan: &DerivedPlan,
        options: &ConvertOptions,
        manifest: Manifest,
        first_undecodable: Option<u32>,
    ) -> Result<ConvertReport> {
        let (old, undecodable) = (&self.decoder.tokenizer.name, manifest.retokenized.as_ref().map(|it| it.undecodable));
        let unclean = undecodable.zip(first_undecodable).map(|(count, first)| {
            format!(
                "{} did not decode cleanly, the first being document {}. Broken UTF-8 and unknown ids became U+FFFD, and \
                 special tokens became their text.",
                counted(count, "document"),
                exact(first.into())
            )
        });
        let notes = [
            self.dataset
                .interpretation
                .guessed
                .then(|| format!("The ids were decoded as {old}'s, which re-encodes them alike.")),
            unclean,
            tokenize::lost_text(&manifest.lost_text, "the documents"),
            tokenize::many_unknown(manifest.unknown_tokens, manifest.tokens),
            (plan.format.convention().advice)(&manifest),
        ];
        let shard_bytes = manifest.shards.iter().map(|shard| plan.style().bytes_of(shard.tokens));
        Ok(ConvertReport {
            out: walk::absolute(&options.out)?.display().to_string(),
            format: manifest.format,
            dtype: manifest.dtype,
            compressed: false,
            documents: Some(manifest.documents),
            tokens: manifest.tokens,
            added_separators: 0,
            skipped: 0,
            undecodable,
            input_bytes: self.dataset.shards.iter().map(|shard| shard.bytes()).sum(),
            output_bytes: shard_bytes
                .chain(manifest.shards.iter().flat_map(|it| &it.sidecars).map(|it| it.bytes))
                .sum(),
            seconds: self.task.seconds(),
            notes: plan
                .warnings(Some(self.tokenizer))
                .into_iter()
                .chain(notes.into_iter().flatten().map(Text::from))
                .collect(),
            shards: manifest.shards,
        })
    }
}
