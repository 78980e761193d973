//! Elements with no header. Their type, offset and shape are what the person says, or they are ids of an inferred width.

use super::{Contents, Damage, Dtype, Format, Layout, Parsed, ReadAs, ShardFormat};
use crate::{checks::Code, wording::counted};

pub(super) const FORMAT: Format = Format { id: ShardFormat::Raw, recognizes: |_| false, header_bytes: |_| None, parse };

fn parse(_: &[u8], file_bytes: u64, read_as: &ReadAs) -> Parsed {
    let Some(dtype) = read_as.dtype else {
        return Parsed::unreadable(Code::NotAShard, "nothing says what type its elements are.".into(), "Give --dtype.");
    };
    let offset = read_as.offset.unwrap_or(0);
    let Some(available) = file_bytes.checked_sub(offset).filter(|&bytes| bytes > 0) else {
        let cause = format!("the file ends after {}, before its data begins.", counted(file_bytes, "byte"));
        return Parsed::unreadable(Code::Truncated, cause, "Check --offset, or fetch the file again.");
    };
    let contents = Contents { format_evidence: "It is read without a header.".into(), ..Contents::default() };
    as_told(Layout::new(ShardFormat::Raw, dtype, offset), contents, available, read_as)
}

/// All of a file as ids, with the evidence for their type.
pub fn of_ids(dtype: Dtype, dtype_evidence: String, file_bytes: u64) -> Parsed {
    let parsed = parse(&[], file_bytes, &ReadAs { dtype: Some(dtype), ..ReadAs::default() });
    let format_evidence = "It has no known header and no index, as nanoGPT and llama2.c write them.".into();
    Parsed { contents: Contents { format_evidence, dtype_evidence, ..parsed.contents }, ..parsed }
}

/// With no shape given, all of the data is one row. A shape may cover only its start.
pub(super) fn as_told(layout: Layout, contents: Contents, available: u64, read_as: &ReadAs) -> Parsed {
    let width = layout.dtype.width() as u64;
    let shape = read_as.shape.clone().unwrap_or_else(|| vec![available / width]);
    let contents = Contents { shape, dtype_evidence: "You chose it.".into(), ..contents };
    let used = contents.promised_bytes(layout.dtype).map_or(available, |bytes| bytes.min(available));
    let mut parsed = Parsed::measured(layout, contents, used);
    if let Some(damage) = &mut parsed.damage {
        damage.hint = "Check --dtype and --shape, or fetch the file again.";
    } else if read_as.shape.is_none() && used < available {
        let cause =
            format!("the data ends {} into a {} element.", counted(available - used, "byte"), layout.dtype.name());
        let hint = "Check --dtype, or fetch the file again.";
        parsed.damage = Some(Damage { token_offset: Some(used / width), ..Damage::new(Code::Truncated, cause, hint) });
    }
    parsed
}
