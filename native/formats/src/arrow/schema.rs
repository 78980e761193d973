//! An Arrow schema's columns, and where each one's nodes and buffers come in a record batch.

use arrow_ipc::{MetadataVersion, convert::try_fb_to_schema};
use arrow_schema::{DataType, Fields, UnionMode};

use base::model::Dtype;

use crate::container::{
    Column,
    fault::{Fault, ParseResult, catch_panic},
};

pub fn fields(schema: arrow_ipc::Schema) -> ParseResult<Fields> {
    if !schema.endianness().equals_to_target_endianness() {
        return Err(Fault::NoTokens("it is big-endian.".into(), "Write it again on a little-endian machine.".into()));
    }
    Ok(catch_panic(|| try_fb_to_schema(schema))?.fields)
}

/// How a column of lists says where its rows are.
#[derive(Debug, Clone, Copy)]
pub enum ListLayout {
    /// The width of an offset.
    Offsets(u64),
    /// The length of each row.
    Fixed(u64),
}

pub fn integer_lists(kind: &DataType) -> Option<(ListLayout, Dtype)> {
    let (lists, element) = match kind {
        DataType::List(element) => (ListLayout::Offsets(4), element),
        DataType::LargeList(element) => (ListLayout::Offsets(8), element),
        DataType::FixedSizeList(element, length) => {
            (ListLayout::Fixed(u64::try_from(*length).ok().filter(|&it| it > 0)?), element)
        }
        _ => return None,
    };
    let dtype = match element.data_type() {
        DataType::Boolean => Dtype::Uint8,
        element if element.is_integer() => Dtype::named(&element.to_string())?,
        _ => return None,
    };
    Some((lists, dtype))
}

/// Whether the elements of a list are booleans, which take one bit each.
pub fn holds_bits(kind: &DataType) -> bool {
    use DataType::{Boolean, FixedSizeList, LargeList, List};
    matches!(kind, List(element) | LargeList(element) | FixedSizeList(element, _) if *element.data_type() == Boolean)
}

/// The type's name as pyarrow prints it, without element names, which differ between writers.
fn type_name(kind: &DataType) -> String {
    match kind {
        DataType::List(element) => format!("list<{}>", type_name(element.data_type())),
        DataType::LargeList(element) => format!("large_list<{}>", type_name(element.data_type())),
        DataType::FixedSizeList(element, length) => {
            format!("fixed_size_list<{}>[{length}]", type_name(element.data_type()))
        }
        _ => kind.to_string().to_lowercase(),
    }
}

pub fn describe(fields: &Fields) -> Vec<Column> {
    let describe = |field: &arrow_schema::FieldRef| Column {
        name: field.name().clone(),
        kind: type_name(field.data_type()),
        holds_integers: integer_lists(field.data_type()).is_some(),
    };
    fields.iter().map(describe).collect()
}

/// A column's indexes in a batch's three lists: nodes, buffers, and the variadic buffer counts of view types.
#[derive(Debug, Clone, Copy, Default)]
pub struct ColumnPosition {
    pub node: usize,
    pub buffer: usize,
    pub views: usize,
}

impl ColumnPosition {
    pub fn of(fields: &Fields, column: usize, version: MetadataVersion) -> Self {
        fields[..column].iter().fold(Self::default(), |position, field| position.after(field.data_type(), version))
    }

    fn after(self, kind: &DataType, version: MetadataVersion) -> Self {
        use DataType::*;
        let (buffers, children) = match kind {
            Null => (0, vec![]),
            Utf8 | LargeUtf8 | Binary | LargeBinary => (3, vec![]),
            List(child) | LargeList(child) | Map(child, _) => (2, vec![child]),
            ListView(child) | LargeListView(child) => (3, vec![child]),
            FixedSizeList(child, _) => (1, vec![child]),
            Struct(children) => (1, children.iter().collect()),
            RunEndEncoded(ends, values) => (0, vec![ends, values]),
            Union(children, mode) => {
                let buffers = 1 + usize::from(*mode == UnionMode::Dense) + usize::from(version < MetadataVersion::V5);
                (buffers, children.iter().map(|(_, child)| child).collect())
            }
            _ => (2, vec![]),
        };
        let views = self.views + usize::from(matches!(kind, Utf8View | BinaryView));
        let own = Self { node: self.node + 1, buffer: self.buffer + buffers, views };
        children.into_iter().fold(own, |position, child| position.after(child.data_type(), version))
    }
}
