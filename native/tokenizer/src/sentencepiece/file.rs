//! The fields of a `.model` file that bear on encoding. It is a protocol buffer, `ModelProto`.

use prost::{Enumeration, Message};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Enumeration)]
pub enum ModelPieceKind {
    Normal = 1,
    Unknown = 2,
    Control = 3,
    UserDefined = 4,
    Unused = 5,
    Byte = 6,
}

#[derive(Message)]
pub struct ModelPiece {
    #[prost(string, tag = "1")]
    pub text: String,
    #[prost(float, tag = "2")]
    pub score: f32,
    #[prost(enumeration = "ModelPieceKind", optional, tag = "3")]
    kind: Option<i32>,
}

pub const UNIGRAM: i32 = 1;
pub const BPE: i32 = 2;

#[derive(Message)]
pub struct TrainerSpec {
    #[prost(int32, optional, tag = "3", default = "1")]
    algorithm: Option<i32>,
    #[prost(bool, tag = "24")]
    pub space_is_suffix: bool,
    #[prost(bool, tag = "35")]
    pub byte_fallback: bool,
    #[prost(string, optional, tag = "46", default = "<s>")]
    bos_piece: Option<String>,
    #[prost(string, optional, tag = "47", default = "</s>")]
    eos_piece: Option<String>,
}

#[derive(Message)]
pub struct NormalizerSpec {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "vec", tag = "2")]
    pub rules: Vec<u8>,
    #[prost(bool, optional, tag = "3", default = "true")]
    dummy_space: Option<bool>,
    #[prost(bool, optional, tag = "4", default = "true")]
    squeeze_spaces: Option<bool>,
    #[prost(bool, optional, tag = "5", default = "true")]
    escape_spaces: Option<bool>,
}

#[derive(Message)]
struct StoredModel {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<ModelPiece>,
    #[prost(message, optional, tag = "2")]
    trainer: Option<TrainerSpec>,
    #[prost(message, optional, tag = "3")]
    normalizer: Option<NormalizerSpec>,
}

pub struct ModelProto {
    pub pieces: Vec<ModelPiece>,
    pub trainer: TrainerSpec,
    pub normalizer: NormalizerSpec,
}

impl ModelPiece {
    fn is_valid(&self) -> bool {
        !self.text.is_empty() && !self.score.is_nan() && self.kind.is_none_or(|it| ModelPieceKind::try_from(it).is_ok())
    }
}

/// A model starts with its pieces. Two that parse are not there by chance.
pub fn has_signature(mut head: &[u8]) -> bool {
    const KEY_OF_A_PIECE: u8 = 0x0A;
    (0..2).all(|_| {
        head.split_off_first() == Some(&KEY_OF_A_PIECE)
            && ModelPiece::decode_length_delimited(&mut head).is_ok_and(|piece| piece.is_valid())
    })
}

pub fn parse(bytes: &[u8]) -> Option<ModelProto> {
    let StoredModel { pieces, trainer, normalizer } = StoredModel::decode(bytes).ok()?;
    // The normalizer comes last, so a file cut short between two fields lacks it.
    let model = ModelProto { pieces, trainer: trainer.unwrap_or_default(), normalizer: normalizer? };
    model.pieces.iter().all(ModelPiece::is_valid).then_some(model)
}
