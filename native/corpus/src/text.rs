//! Plain text. A document is kept exactly as it is, including its line ends.

use std::ops::Range;

use memchr::memmem::Finder;

use base::{failure::Result, model::TextSplit};

use crate::{
    BadRecordCause, Batching, Content, Cutter, FilePart, Input, ReadOptions, Visit,
    chunker::{TextChunk, TextChunker},
    record::Lines,
};

/// A document larger than this many batches gets its own chunk, and is cut into fragments if possible.
const HUGE_DOCUMENT_BATCHES: usize = 4;

/// Finds a place, at or after an offset, where a document can be cut without changing its ids.
pub type SafeCut<'a> = &'a (dyn Fn(&[u8], usize) -> Option<usize> + Sync);

#[derive(Clone)]
struct DocumentSplitter<'a> {
    split: TextSplit,
    marker: Finder<'a>,
}

/// The line that starts at `from`, without its line end, and where the next starts. `None` if it has no end.
fn whole_line(bytes: &[u8], from: usize) -> Option<(Range<usize>, usize)> {
    let end = from + memchr::memchr(b'\n', &bytes[from..])?;
    Some((from..end - usize::from(bytes[from..end].ends_with(b"\r")), end + 1))
}

/// The first line start at or after `from`, not counting offset 0.
pub fn line_start_from(bytes: &[u8], from: usize) -> Option<usize> {
    whole_line(bytes, from.saturating_sub(1)).map(|(_, next)| next)
}

/// An offset near `from` where a document begins, found without scanning from the start.
pub fn document_start_from(bytes: &[u8], from: usize, options: ReadOptions) -> Option<usize> {
    match options.split {
        TextSplit::File => None,
        TextSplit::Line => line_start_from(bytes, from),
        TextSplit::BlankLine => {
            let first = whole_line(bytes, line_start_from(bytes, from)?);
            let mut lines = std::iter::successors(first, |&(_, next)| whole_line(bytes, next));
            lines.find(|(text, _)| bytes[text.clone()].trim_ascii_start().is_empty()).map(|(_, next)| next)
        }
        TextSplit::Marker => {
            let (marker, length) = (Finder::new(options.marker), options.marker.len());
            let find = |from: usize| marker.find(&bytes[from..]).map(|found| from + found);
            // When markers overlap, as in `-----`, only the first is certain to be read as a marker.
            let mut markers = std::iter::successors(find(from.saturating_sub(length)), |&at| find(at + 1));
            markers.find(|&at| find(at.saturating_sub(length - 1)) == Some(at)).map(|at| at + length)
        }
    }
}

impl DocumentSplitter<'_> {
    /// The next document, and the offset after its delimiter. With `is_end`, the end of the bytes also ends a document.
    fn next(&self, bytes: &[u8], from: usize, is_end: bool) -> Option<(Range<usize>, Option<usize>)> {
        let rest = is_end.then_some((from..bytes.len(), None));
        let line = |from: usize| {
            let unended = || (is_end && from < bytes.len()).then_some((from..bytes.len(), bytes.len()));
            whole_line(bytes, from).or_else(unended)
        };
        match self.split {
            TextSplit::File => rest,
            // Search from the document's start: a marker such as `---` can overlap itself, and only the leftmost match
            // is right.
            TextSplit::Marker => match self.marker.find(&bytes[from..]) {
                Some(length) => Some((from..from + length, Some(from + length + self.marker.needle().len()))),
                None => rest,
            },
            TextSplit::Line => line(from).map(|(text, next)| (text, Some(next))),
            TextSplit::BlankLine => {
                let (mut paragraph, mut at) = (None::<Range<usize>>, from);
                while let Some((text, next)) = line(at) {
                    if !bytes[text.clone()].trim_ascii_start().is_empty() {
                        paragraph.get_or_insert(text.clone()).end = text.end;
                    } else if let Some(paragraph) = paragraph {
                        return Some((paragraph, Some(next)));
                    }
                    at = next;
                }
                paragraph.filter(|_| is_end).map(|paragraph| (paragraph, None))
            }
        }
    }

    /// Finds a cut by scanning from the start. It is used when a huge document spans `min_bytes` and needs its own
    /// chunk.
    fn cut(&self, bytes: &[u8], min_bytes: usize) -> Option<usize> {
        let mut end = 0;
        while end < min_bytes {
            let next = self.next(bytes, end, false).and_then(|(_, next)| next);
            if end > 0 && next.unwrap_or(bytes.len()) - end > HUGE_DOCUMENT_BATCHES * min_bytes {
                break;
            }
            end = next?;
        }
        Some(end)
    }

    fn read(&self, chunk: &TextChunk, takes_bytes: bool, visit: Visit) -> Result<u64> {
        let (mut lines, mut from) = (chunk.lines(), Some(0));
        while let Some((range, next)) = from.and_then(|from| self.next(&chunk.bytes, from, chunk.last)) {
            let bytes = &chunk.bytes[range.clone()];
            // A marker usually has its line to itself, and the document's text starts on the next.
            let mut offset = range.start + bytes.iter().position(|byte| !matches!(byte, b'\r' | b'\n')).unwrap_or(0);
            let content = match simdutf8::compat::from_utf8(bytes) {
                Ok(text) => Content::Text(text),
                Err(_) if takes_bytes => Content::Bytes { bytes, document: bytes, begins: true, ends: true },
                Err(error) if chunk.cut_short && error.error_len().is_none() => {
                    Content::Bytes { bytes: &bytes[..error.valid_up_to()], document: bytes, begins: true, ends: true }
                }
                Err(error) => {
                    offset = range.start + error.valid_up_to();
                    Content::Bad(BadRecordCause::not_utf8(chunk.offset + offset as u64))
                }
            };
            visit(lines.at(offset), content)?;
            from = next;
        }
        Ok(lines.total())
    }
}

/// A chunk that is one huge document, being handed out in fragments.
struct Fragments {
    chunk: TextChunk,
    document: Range<usize>,
    done: usize,
}

impl Fragments {
    fn of(chunk: TextChunk, splitter: &DocumentSplitter, batching: Batching) -> std::result::Result<Self, TextChunk> {
        let is_huge = batching.safe_cut.is_some() && chunk.bytes.len() > (HUGE_DOCUMENT_BATCHES + 1) * batching.bytes;
        let only = is_huge.then(|| splitter.next(&chunk.bytes, 0, chunk.last)).flatten();
        let only =
            only.filter(|(document, next)| !document.is_empty() && next.is_none_or(|next| next == chunk.bytes.len()));
        // Validate the whole document first, because it can only be skipped before any of it is written.
        match only.filter(|(document, _)| {
            batching.takes_bytes || simdutf8::basic::from_utf8(&chunk.bytes[document.clone()]).is_ok()
        }) {
            Some((document, _)) => Ok(Self { chunk, document, done: 0 }),
            None => Err(chunk),
        }
    }

    fn next<'a>(&mut self, batching: Batching, file_start: u64) -> FilePart<'a> {
        let (document, chunk) = (&self.document, &self.chunk);
        let (begins, start) = (self.done == 0, self.done.max(document.start));
        let text = &chunk.bytes[document.clone()];
        let mut offsets = (start - document.start + batching.bytes..text.len()).step_by(batching.bytes);
        let cut = batching.safe_cut.and_then(|safe_cut| offsets.find_map(|from| safe_cut(text, from)));
        let cut = cut.filter(|&cut| cut < text.len()).map(|cut| document.start + cut);

        // The first and last fragments also cover the delimiters around the document, so that every line is counted.
        let covered = chunk.bytes.slice(self.done..cut.unwrap_or(chunk.bytes.len()));
        let whole = chunk.bytes.slice(document.clone());
        let own = start - self.done..cut.unwrap_or(document.end) - self.done;
        self.done += covered.len();
        let (ends, share) = (cut.is_none(), self.done as f64 / chunk.bytes.len() as f64);
        FilePart {
            read: Box::new(move |visit| {
                let mut lines = Lines::new(&covered, 0);
                visit(lines.at(own.start), Content::Bytes { bytes: &covered[own], document: &whole, begins, ends })?;
                Ok(lines.total())
            }),
            end: ends.then_some(chunk.offset + chunk.bytes.len() as u64),
            file_position: file_start + (chunk.file_position.saturating_sub(file_start) as f64 * share) as u64,
            last: ends && chunk.last,
        }
    }
}

pub(super) fn cutter<'a>(
    input: &'a Input,
    options: ReadOptions<'a>,
    batching: Batching<'a>,
    from: u64,
) -> Result<Cutter<'a>> {
    let mut chunker = TextChunker::open(input, batching, from)?;
    let splitter = DocumentSplitter { split: options.split, marker: Finder::new(options.marker) };
    let (mut huge, mut file_position) = (None, 0);
    Ok(Box::new(move || {
        let cut = |bytes: &[u8], min_bytes: usize| {
            let near = &bytes[..bytes.len().min(HUGE_DOCUMENT_BATCHES * min_bytes)];
            let start = (near.len() > min_bytes).then(|| document_start_from(near, min_bytes, options)).flatten();
            start.or_else(|| splitter.cut(bytes, min_bytes))
        };
        let mut fragments = match huge.take() {
            Some(fragments) => fragments,
            None => match Fragments::of(chunker.next(cut)?, &splitter, batching) {
                Ok(fragments) => fragments,
                Err(chunk) => {
                    let splitter = splitter.clone();
                    file_position = chunk.file_position;
                    return Ok(chunk.read_by(move |chunk, visit| splitter.read(chunk, batching.takes_bytes, visit)));
                }
            },
        };
        let cut = fragments.next(batching, file_position);
        match cut.end {
            Some(_) => file_position = fragments.chunk.file_position,
            None => huge = Some(fragments),
        }
        Ok(cut)
    }))
}
