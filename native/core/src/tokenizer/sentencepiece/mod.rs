//! SentencePiece `.model` files, BPE and Unigram, with the ids that the `sentencepiece` library gives.

mod bpe;
mod file;
mod normalize;
mod unigram;

use aho_corasick::{AhoCorasick, MatchKind};
pub use file::has_signature;

use self::{
    bpe::{Bpe, Words},
    file::{File, PieceKind},
    normalize::Normalizer,
    unigram::Unigram,
};
use super::{
    SpecialText, Vocabulary, general,
    separator::Declared,
    trie::Trie,
    tuned,
    vocabulary::{MOST_IDS, fallback_byte},
};
use crate::{failure::Result, task::Task};

/// Loading takes time in the square of a piece's length. The trainer's own limit is 512 characters.
const LONGEST_PIECE: usize = 2048;

enum Algorithm {
    Bpe(Bpe),
    Unigram(Unigram),
}

pub struct Model {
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

pub fn load(bytes: &[u8]) -> std::result::Result<(super::Model, Vocabulary, Vec<Declared>), String> {
    let damaged = "the SentencePiece model is cut short or damaged";
    let file = file::parse(bytes).filter(|file| file.pieces.iter().all(|it| it.text.len() <= LONGEST_PIECE));
    let file = file.ok_or(damaged)?;
    let of_kind =
        |kind| file.pieces.iter().zip(0..).filter(move |(it, _)| it.kind == kind).map(|(it, id)| (it.text, id));
    let (_, unknown) = of_kind(PieceKind::Unknown).next().ok_or(damaged)?;
    let normalizer = Normalizer::new(&file).ok_or(damaged)?;

    let (mut vocabulary, mut byte_ids) = (Vocabulary::default(), [None; 256]);
    for (piece, id) in file.pieces.iter().zip(0..) {
        let inserted = match piece.kind {
            PieceKind::Unknown | PieceKind::Control => vocabulary.insert_added(id, piece.text, true),
            PieceKind::Byte => {
                let byte = fallback_byte(piece.text).ok_or(damaged)?;
                byte_ids[usize::from(byte)] = Some(id);
                vocabulary.insert(id, [byte])
            }
            _ => vocabulary.insert(id, piece.text.replace('▁', " ").bytes()),
        };
        inserted.ok_or(format!("it has ids of {MOST_IDS} or more"))?;
    }
    let algorithm = match file.algorithm {
        file::UNIGRAM => Algorithm::Unigram(Unigram::new(&file.pieces, unknown)),
        file::BPE if of_kind(PieceKind::Unused).next().is_some() => {
            return Err("SentencePiece BPE with pieces switched off is not supported".into());
        }
        file::BPE => Algorithm::Bpe(Bpe::new(&file.pieces, normalizer.space)),
        _ => return Err("of SentencePiece's models, only BPE and Unigram are supported".into()),
    };
    let declared = [(file.bos_piece, "start"), (file.eos_piece, "end")].into_iter().filter_map(|(name, role)| {
        let (_, id) = of_kind(PieceKind::Control).find(|&(text, _)| text == name)?;
        Some(Declared { id, role: format!("the SentencePiece model's {role} marker"), ends: role == "end" })
    });
    let algorithm = match algorithm {
        Algorithm::Bpe(bpe) if bpe.has_every_character && only_marks_spaces(&file) => {
            let characters = tuned::Characters::new(of_kind(PieceKind::Normal), byte_ids).ok_or(damaged)?;
            let controls: Vec<_> = of_kind(PieceKind::Control).filter(|(text, _)| !text.is_empty()).collect();
            let mut model =
                tuned::Model::of_characters(characters, bpe.pairs, &controls, file.dummy_space).ok_or(damaged)?;
            model.unknown = Some(unknown);
            return Ok((super::Model::Tuned(Box::new(model)), vocabulary, declared.collect()));
        }
        other => other,
    };
    let (controls, control_ids): (Vec<_>, _) = of_kind(PieceKind::Control).unzip();
    let model = Model {
        cuts_at_spaces: cuts_at_spaces(&file, normalizer.space),
        normalizer,
        algorithm,
        verbatim: Trie::new(of_kind(PieceKind::UserDefined).map(|(text, id)| (text.as_bytes(), id))),
        controls: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(controls).map_err(|_| damaged)?,
        control_ids,
        byte_ids: file.byte_fallback.then(|| byte_ids.into_iter().collect::<Option<_>>().ok_or(damaged)).transpose()?,
        unknown,
    };
    Ok((super::Model::SentencePiece(Box::new(model)), vocabulary, declared.collect()))
}

/// Whether a text reaches the merges as it is, but for its spaces, as with Llama 2 and Mistral.
fn only_marks_spaces(file: &File) -> bool {
    let keeps_text = file.rules.is_empty() && file.escape_spaces && !file.squeeze_spaces && !file.space_is_suffix;
    keeps_text && file.byte_fallback && file.pieces.iter().all(|piece| piece.kind != PieceKind::UserDefined)
}

/// Whether nothing but a merge could reach across a space that follows a letter or a digit.
fn cuts_at_spaces(file: &File, space: char) -> bool {
    let keeps_apart = |piece: &file::Piece| match piece.kind {
        PieceKind::UserDefined => !piece.text.trim_start_matches([' ', space]).contains([' ', space]),
        PieceKind::Control => !piece.text.contains(' ') && !piece.text.ends_with(char::is_alphanumeric),
        _ => true,
    };
    let has_space = file.pieces.iter().any(|piece| piece.kind == PieceKind::Normal && piece.text.chars().eq([space]));
    let keeps_letters = file.rules.is_empty() || matches!(file.rules_name, "nmt_nfkc" | "nfkc");
    has_space && keeps_letters && !file.space_is_suffix && file.pieces.iter().all(keeps_apart)
}

impl Model {
    /// Unigram has no cuts, since its rounding depends on all of the text before.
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

pub struct Encoder<'a> {
    model: &'a Model,
    special_text: SpecialText,
    words: Option<Words<'a>>,
}

impl<'a> Encoder<'a> {
    pub fn new(model: &'a Model, special_text: SpecialText) -> Self {
        Self { model, special_text, words: None }
    }

    /// Gives each id to `emit`, with its offset in `text` if `located`.
    pub fn encode(
        &mut self,
        text: &str,
        continues: bool,
        located: bool,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<()> {
        general::expect_within_limit(text)?;
        let (model, mut done) = (self.model, 0);
        let controls = (self.special_text == SpecialText::Parse).then(|| model.controls.find_iter(text));
        for control in controls.into_iter().flatten().map(Some).chain([None]) {
            let part = &text[done..control.map_or(text.len(), |found| found.start())];
            self.encode_plain(part, continues && done == 0, located, task, |id, at| emit(id, done + at))?;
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
        located: bool,
        task: &Task,
        mut emit: impl FnMut(u32, usize),
    ) -> Result<()> {
        let (model, mut origins) = (self.model, Vec::new());
        let normalized = model.normalizer.apply(text, continues, &model.verbatim, located.then_some(&mut origins));
        let origin = |at: usize| origins.get(at).map_or(0, |&origin| origin as usize);
        let (mut at, mut after_unknown) = (0, false);
        let take_piece = |id: u32, length: usize| {
            match &model.byte_ids {
                Some(byte_ids) if id == model.unknown => {
                    let bytes = &normalized.as_bytes()[at..at + length];
                    // The bytes of a character that normalization made have no place of their own in the text.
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
                let words = self.words.get_or_insert_with(|| Words::new(bpe));
                words.encode(&normalized, &model.verbatim, model.unknown, task, take_piece)
            }
        }
    }
}
