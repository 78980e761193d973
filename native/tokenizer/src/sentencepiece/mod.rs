//! SentencePiece `.model` files, BPE and Unigram, with the ids that the `sentencepiece` library gives.

mod bpe;
mod file;
mod normalize;
mod unigram;

use aho_corasick::{AhoCorasick, MatchKind};

use base::{failure::Result, model::SpecialText, task::Task};

use self::{
    bpe::{PieceBpe, WordEncoder},
    file::{ModelPieceKind, ModelProto},
    normalize::Normalizer,
    unigram::Unigram,
};
use crate::{
    Vocabulary, general,
    separator::DeclaredToken,
    trie::Trie,
    tuned,
    vocabulary::{MAX_IDS, fallback_byte},
};

pub use file::has_signature;

/// Loading time is quadratic in a piece's length. The trainer's own limit is 512 characters.
const MAX_PIECE_BYTES: usize = 2048;
/// Unigram holds some 20 bytes for each byte of a text.
pub const MAX_TEXT_BYTES: usize = 64 << 20;

enum Algorithm {
    Bpe(PieceBpe),
    Unigram(Unigram),
}

pub struct SentencePieceModel {
    normalizer: Normalizer,
    algorithm: Algorithm,
    /// User-defined symbols, which are neither normalized nor taken apart.
    verbatim: Trie,
    controls: AhoCorasick,
    control_ids: Vec<u32>,
    /// With byte fallback, the id of each byte.
    byte_ids: Option<Vec<u32>>,
    cuts_at_spaces: bool,
    pub unknown: u32,
}

pub fn load(bytes: &[u8]) -> std::result::Result<(super::Backend, Vocabulary, Vec<DeclaredToken>), String> {
    let damaged = "the SentencePiece model is cut short or damaged";
    let file = file::parse(bytes).filter(|file| file.pieces.iter().all(|it| it.text.len() <= MAX_PIECE_BYTES));
    let file = file.ok_or(damaged)?;
    let of_kind =
        |kind| file.pieces.iter().zip(0..).filter(move |(it, _)| it.kind() == kind).map(|(it, id)| (&it.text[..], id));
    let (_, unknown) = of_kind(ModelPieceKind::Unknown).next().ok_or(damaged)?;
    let normalizer = Normalizer::new(&file).ok_or(damaged)?;

    let (mut vocabulary, mut byte_ids) = (Vocabulary::default(), [None; 256]);
    for (piece, id) in file.pieces.iter().zip(0..) {
        let inserted = match piece.kind() {
            ModelPieceKind::Unknown | ModelPieceKind::Control => vocabulary.insert_added(id, &piece.text, true),
            ModelPieceKind::Byte => {
                let byte = fallback_byte(&piece.text).ok_or(damaged)?;
                byte_ids[usize::from(byte)] = Some(id);
                vocabulary.insert(id, [byte])
            }
            _ => vocabulary.insert(id, piece.text.replace('▁', " ").bytes()),
        };
        inserted.ok_or(format!("it has ids of {MAX_IDS} or more"))?;
    }
    let algorithm = match file.trainer.algorithm() {
        file::UNIGRAM => Algorithm::Unigram(Unigram::new(&file.pieces, unknown)),
        file::BPE if of_kind(ModelPieceKind::Unused).next().is_some() => {
            return Err("SentencePiece BPE with pieces marked as unused is not supported".into());
        }
        file::BPE => Algorithm::Bpe(PieceBpe::new(&file.pieces, normalizer.space)),
        _ => return Err("of SentencePiece's models, only BPE and Unigram are supported".into()),
    };
    let declared = [(file.trainer.bos_piece(), "start"), (file.trainer.eos_piece(), "end")].into_iter().filter_map(
        |(name, role)| {
            let (_, id) = of_kind(ModelPieceKind::Control).find(|&(text, _)| text == name)?;
            Some(DeclaredToken { id, role: format!("the SentencePiece model's {role} marker"), ends: role == "end" })
        },
    );
    let algorithm = match algorithm {
        Algorithm::Bpe(bpe) if bpe.has_every_character && only_marks_spaces(&file) => {
            let characters = tuned::Characters::new(of_kind(ModelPieceKind::Normal), byte_ids).ok_or(damaged)?;
            let controls: Vec<_> = of_kind(ModelPieceKind::Control).filter(|(text, _)| !text.is_empty()).collect();
            let mut model =
                tuned::TunedModel::of_characters(characters, bpe.pairs, &controls, file.normalizer.dummy_space())
                    .ok_or(damaged)?;
            model.unknown = Some(unknown);
            return Ok((super::Backend::Tuned(Box::new(model)), vocabulary, declared.collect()));
        }
        other => other,
    };
    let (controls, control_ids): (Vec<_>, _) = of_kind(ModelPieceKind::Control).unzip();
    let model = SentencePieceModel {
        cuts_at_spaces: cuts_at_spaces(&file, normalizer.space),
        normalizer,
        algorithm,
        verbatim: Trie::new(of_kind(ModelPieceKind::UserDefined).map(|(text, id)| (text.as_bytes(), id))),
        controls: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(controls).map_err(|_| damaged)?,
        control_ids,
        byte_ids: file
            .trainer
            .byte_fallback
            .then(|| byte_ids.into_iter().collect::<Option<_>>().ok_or(damaged))
            .transpose()?,
        unknown,
    };
    Ok((super::Backend::SentencePiece(Box::new(model)), vocabulary, declared.collect()))
}

/// Whether normalization changes nothing but spaces, as in Llama 2 and Mistral.
fn only_marks_spaces(file: &ModelProto) -> bool {
    let keeps_text = file.normalizer.rules.is_empty()
        && file.normalizer.escape_spaces()
        && !file.normalizer.squeeze_spaces()
        && !file.trainer.space_is_suffix;
    keeps_text
        && file.trainer.byte_fallback
        && file.pieces.iter().all(|piece| piece.kind() != ModelPieceKind::UserDefined)
}

/// Whether only a merge could span a space that follows a letter or a digit.
fn cuts_at_spaces(file: &ModelProto, space: char) -> bool {
    let keeps_apart = |piece: &file::ModelPiece| match piece.kind() {
        ModelPieceKind::UserDefined => !piece.text.trim_start_matches([' ', space]).contains([' ', space]),
        ModelPieceKind::Control => !piece.text.contains(' ') && !piece.text.ends_with(char::is_alphanumeric),
        _ => true,
    };
    let has_space =
        file.pieces.iter().any(|piece| piece.kind() == ModelPieceKind::Normal && piece.text.chars().eq([space]));
    let keeps_letters = file.normalizer.rules.is_empty() || matches!(&file.normalizer.name[..], "nmt_nfkc" | "nfkc");
    has_space && keeps_letters && !file.trainer.space_is_suffix && file.pieces.iter().all(keeps_apart)
}

impl SentencePieceModel {
    /// Unigram has no safe cuts, since its rounding depends on all the text before.
    pub fn has_cuts(&self) -> bool {
        self.cuts_at_spaces && matches!(self.algorithm, Algorithm::Bpe(_))
    }

    pub fn allows_cut(&self, text: &[u8], at: usize) -> bool {
        let Algorithm::Bpe(bpe) = &self.algorithm else { return false };
        let before = text[at - 1];
        self.cuts_at_spaces
            && text[at] == b' '
            && before.is_ascii_alphanumeric()
            && !bpe.before_space.contains(&before.into())
    }
}

pub struct SentencePieceEncoder<'a> {
    model: &'a SentencePieceModel,
    special_text: SpecialText,
    words: Option<WordEncoder<'a>>,
}

impl<'a> SentencePieceEncoder<'a> {
    pub fn new(model: &'a SentencePieceModel, special_text: SpecialText) -> Self {
        Self { model, special_text, words: None }
    }

    /// Gives each id to `emit`, with its offset in `text` if `with_offsets`.
    pub fn encode(
        &mut self,
        text: &str,
        continues: bool,
        with_offsets: bool,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<()> {
        general::ensure_within_limit(text, MAX_TEXT_BYTES)?;
        let (model, mut done) = (self.model, 0);
        let controls = (self.special_text == SpecialText::Parse).then(|| model.controls.find_iter(text));
        for control in controls.into_iter().flatten().map(Some).chain([None]) {
            let part = &text[done..control.map_or(text.len(), |found| found.start())];
            self.encode_plain(part, continues && done == 0, with_offsets, task, |id, at| emit(id, done + at))?;
            if let Some(found) = control {
                emit(model.control_ids[found.pattern().as_usize()], found.start());
                done = found.end();
            }
        }
        Ok(())
    }

    fn encode_plain(
        &mut self,
        text: &str,
        continues: bool,
        with_offsets: bool,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<()> {
        let (model, mut origins) = (self.model, Vec::new());
        let normalized = model.normalizer.apply(text, continues, &model.verbatim, with_offsets.then_some(&mut origins));
        let origin = |at: usize| origins.get(at).map_or(0, |&origin| origin as usize);
        let (mut at, mut after_unknown) = (0, false);
        let take_piece = |id: u32, length: usize| {
            match &model.byte_ids {
                Some(byte_ids) if id == model.unknown => {
                    let bytes = &normalized.as_bytes()[at..at + length];
                    // The bytes of a character that normalization produced all get the same offset.
                    let step = usize::from(text.as_bytes()[origin(at)..].starts_with(bytes));
                    bytes
                        .iter()
                        .zip(0..)
                        .for_each(|(&it, index)| emit(byte_ids[usize::from(it)], origin(at) + index * step));
                }
                // A run of unknown characters is one token.
                _ if id == model.unknown && after_unknown => {}
                _ => emit(id, origin(at)),
            }
            (at, after_unknown) = (at + length, id == model.unknown);
        };
        match &model.algorithm {
            Algorithm::Unigram(unigram) => unigram.encode(&normalized, task, take_piece),
            Algorithm::Bpe(bpe) => {
                let words = self.words.get_or_insert_with(|| WordEncoder::new(bpe));
                words.encode(&normalized, &model.verbatim, model.unknown, task, take_piece)
            }
        }
    }
}
