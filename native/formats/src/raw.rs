//! Elements with no header. The user gives their type, offset and shape, or they are ids of an inferred width.

use base::{
    model::{Code, Dtype},
    text::{Opt, text},
    wording::counted,
};

use crate::{
    Contents, Damage, Evidence, Format, Layout, Parsed, ReadAs, ShardFormat,
    format::{HeaderFormat, Reader},
};

pub const FORMAT: Format = Format { holds_any_tensor: true, takes_dtype: true, ..Format::new(Reader::Header(HEADER)) };

const HEADER: HeaderFormat =
    HeaderFormat { has_long_magic: |_| false, recognizes: |_| false, header_bytes: |_| None, parse };

fn parse(_: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    let Some(dtype) = read_as.dtype else {
        return Parsed::unreadable(
            Code::NOT_A_SHARD,
            "nothing says what type its elements are.".into(),
            text!("Give it with {}.", Opt::Dtype),
        );
    };
    let offset = read_as.offset.unwrap_or(0);
    let Some(available) = file_bytes.checked_sub(offset).filter(|&bytes| bytes > 0) else {
        let cause = format!("the file ends after {}, before its data begins.", counted(file_bytes, "byte"));
        return Parsed::unreadable(Code::TRUNCATED, cause, text!("Check {}, or fetch the file again.", Opt::Offset));
    };
    let contents = Contents { format_evidence: "It is read without a header.".into(), ..Contents::default() };
    with_user_shape(Layout::new(ShardFormat::Raw, dtype, offset), contents, available, read_as)
}

/// Reads a whole file as ids. `dtype_evidence` says why they have this type.
pub fn of_ids(dtype: Dtype, dtype_evidence: Evidence, file_bytes: u64) -> Parsed {
    let parsed = parse(&[], file_bytes, &ReadAs { dtype: Some(dtype), ..ReadAs::default() });
    let format_evidence = "It has no known header and no index, as nanoGPT and llama2.c write them.".into();
    Parsed { contents: Contents { format_evidence, dtype_evidence, ..parsed.contents }, ..parsed }
}

/// Applies the user's shape, which may cover only the start of the data. Without one, all the data is one row.
pub(crate) fn with_user_shape(layout: Layout, contents: Contents, available: u64, read_as: &ReadAs) -> Parsed {
    let width = layout.dtype.width() as u64;
    let shape = read_as.shape.clone().unwrap_or_else(|| vec![available / width]);
    let contents = Contents { shape, dtype_evidence: "You chose it.".into(), ..contents };
    let used = contents.promised_bytes(layout.dtype).map_or(available, |bytes| bytes.min(available));
    let mut parsed = Parsed::measured(layout, contents, used);
    if let Some(damage) = &mut parsed.damage {
        damage.hint = text!("Check {} and {}, or fetch the file again.", Opt::Dtype, Opt::Shape);
    } else if read_as.shape.is_none() && used < available {
        let cause =
            format!("the data ends {} into a {} element.", counted(available - used, "byte"), layout.dtype.name());
        let hint = text!("Check {}, or fetch the file again.", Opt::Dtype);
        parsed.damage = Some(Damage { token_offset: Some(used / width), ..Damage::new(Code::TRUNCATED, cause, hint) });
    }
    parsed
}
