//! The fields of a `.model` file that bear on encoding. It is a protocol buffer, `ModelProto`.

#[derive(Clone, Copy, PartialEq)]
pub enum ModelPieceKind {
    Normal,
    Unknown,
    Control,
    UserDefined,
    Unused,
    Byte,
}

pub struct ModelPiece<'a> {
    pub text: &'a str,
    pub score: f32,
    pub kind: ModelPieceKind,
}

pub const UNIGRAM: u64 = 1;
pub const BPE: u64 = 2;

pub struct ModelProto<'a> {
    pub pieces: Vec<ModelPiece<'a>>,
    pub algorithm: u64,
    pub byte_fallback: bool,
    pub space_is_suffix: bool,
    pub bos_piece: &'a str,
    pub eos_piece: &'a str,
    pub rules_name: &'a str,
    pub rules: &'a [u8],
    pub dummy_space: bool,
    pub squeeze_spaces: bool,
    pub escape_spaces: bool,
}

enum ProtoField<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    Float(f32),
}

fn varint(rest: &mut &[u8]) -> Option<u64> {
    let length = rest.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    Some(rest.split_off(..length)?.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7F)))
}

fn each_field<'a>(mut rest: &'a [u8], mut take: impl FnMut(u64, ProtoField<'a>) -> Option<()>) -> Option<()> {
    while !rest.is_empty() {
        let key = varint(&mut rest)?;
        let field = match key & 7 {
            0 => ProtoField::Number(varint(&mut rest)?),
            1 => ProtoField::Bytes(rest.split_off(..8)?),
            2 => {
                let length = varint(&mut rest)?.try_into().ok()?;
                ProtoField::Bytes(rest.split_off(..length)?)
            }
            5 => ProtoField::Float(f32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?)),
            _ => return None,
        };
        take(key >> 3, field)?;
    }
    Some(())
}

fn piece(message: &[u8]) -> Option<ModelPiece<'_>> {
    use ModelPieceKind::*;
    let mut piece = ModelPiece { text: "", score: 0.0, kind: Normal };
    each_field(message, |number, field| {
        match (number, field) {
            (1, ProtoField::Bytes(text)) => piece.text = str::from_utf8(text).ok()?,
            (2, ProtoField::Float(score)) => piece.score = score,
            (3, ProtoField::Number(kind)) => {
                piece.kind =
                    *[Normal, Unknown, Control, UserDefined, Unused, Byte].get(kind.checked_sub(1)? as usize)?;
            }
            _ => {}
        }
        Some(())
    })?;
    (!piece.text.is_empty() && !piece.score.is_nan()).then_some(piece)
}

/// A model starts with its first piece, which starts with its text.
pub fn has_signature(head: &[u8]) -> bool {
    matches!(head, [0x0A, outer, 0x0A, inner, ..] if outer > inner && head.get(4 + usize::from(*inner)) == Some(&0x15))
}

pub fn parse(bytes: &[u8]) -> Option<ModelProto<'_>> {
    let mut file = ModelProto {
        pieces: Vec::new(),
        algorithm: UNIGRAM,
        byte_fallback: false,
        space_is_suffix: false,
        bos_piece: "<s>",
        eos_piece: "</s>",
        rules_name: "",
        rules: &[],
        dummy_space: true,
        squeeze_spaces: true,
        escape_spaces: true,
    };
    // The normalizer comes last, so a file cut short between two fields lacks it.
    let mut has_normalizer = false;
    each_field(bytes, |part, field| {
        let ProtoField::Bytes(message) = field else { return Some(()) };
        has_normalizer |= part == 3;
        match part {
            1 => file.pieces.push(piece(message)?),
            2 | 3 => each_field(message, |number, field| {
                match (part, number, field) {
                    (2, 3, ProtoField::Number(algorithm)) => file.algorithm = algorithm,
                    (2, 24, ProtoField::Number(flag)) => file.space_is_suffix = flag != 0,
                    (2, 35, ProtoField::Number(flag)) => file.byte_fallback = flag != 0,
                    (2, 46, ProtoField::Bytes(text)) => file.bos_piece = str::from_utf8(text).ok()?,
                    (2, 47, ProtoField::Bytes(text)) => file.eos_piece = str::from_utf8(text).ok()?,
                    (3, 1, ProtoField::Bytes(text)) => file.rules_name = str::from_utf8(text).ok()?,
                    (3, 2, ProtoField::Bytes(rules)) => file.rules = rules,
                    (3, 3, ProtoField::Number(flag)) => file.dummy_space = flag != 0,
                    (3, 4, ProtoField::Number(flag)) => file.squeeze_spaces = flag != 0,
                    (3, 5, ProtoField::Number(flag)) => file.escape_spaces = flag != 0,
                    _ => {}
                }
                Some(())
            })?,
            _ => {}
        }
        Some(())
    })?;
    has_normalizer.then_some(file)
}
