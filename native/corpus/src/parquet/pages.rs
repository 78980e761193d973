//! A Parquet column chunk as runs of pages, each of which any thread can decompress. PyArrow's default puts a
//! million rows in a row group, so a whole file is often one chunk.

use std::io::{self, Read};

use bytes::Bytes;
use parquet::{
    basic::Encoding,
    column::page::{Page, PageMetadata, PageReader},
    errors::{ParquetError, Result},
    file::reader::{ChunkReader, Length},
};

use storage::FileReader;

/// Adapts a [`FileReader`] to the Parquet crate.
pub struct PageSource(pub FileReader);

impl Length for PageSource {
    fn len(&self) -> u64 {
        self.0.size()
    }
}

impl ChunkReader for PageSource {
    type T = Box<dyn Read>;

    /// The crate uses this to read a page's header.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(match self.0.mapped() {
            Some(bytes) => Box::new(io::Cursor::new(bytes.slice(bytes.len().min(start as usize)..))),
            None => Box::new(io::BufReader::new(self.0.cursor(start..self.0.size()))),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.0
            .read(start, length as u64)
            .map_err(|failure| ParquetError::General(failure.cause_at(&self.0.source.path).to_string()))
    }
}

#[derive(Clone, Copy, Default)]
pub struct RowRun {
    /// How many pages come before the run, including the dictionary page.
    pub skipped: usize,
    pub rows: u64,
}

/// Groups pages into runs of at least `min_rows`, reading only their headers. The last run takes the rest of the `rows`
/// that the footer declares. The column is not a list, so each level is one row.
pub fn runs(mut pages: Box<dyn PageReader>, mut rows: u64, min_rows: u64) -> Result<Vec<RowRun>> {
    let (mut runs, mut run, mut pages_seen) = (Vec::new(), RowRun::default(), 0);
    while let Some(page) = if rows > min_rows { pages.peek_next_page()? } else { None } {
        pages.skip_next_page()?;
        pages_seen += 1;
        run.rows = run.rows.saturating_add(page.num_rows.or(page.num_levels).unwrap_or(0) as u64);
        if (min_rows..rows).contains(&run.rows) {
            rows -= run.rows;
            runs.push(std::mem::replace(&mut run, RowRun { skipped: pages_seen, rows: 0 }));
        }
    }
    runs.push(RowRun { rows, ..run });
    Ok(runs)
}

/// Reads pages from the start of a run, lazily. It reads the dictionary only if a page needs it, which most pages of
/// documents do not.
pub struct RunPageReader {
    pages: Box<dyn PageReader>,
    to_skip: usize,
    /// A second reader of the chunk, kept until the skipped dictionary is needed.
    from_start: Option<Box<dyn PageReader>>,
    after_dictionary: Option<Page>,
}

impl RunPageReader {
    pub fn new(open: impl Fn() -> Result<Box<dyn PageReader>>, run: RowRun) -> Result<Self> {
        let from_start = (run.skipped > 0).then(&open).transpose()?;
        Ok(Self { pages: open()?, to_skip: run.skipped, from_start, after_dictionary: None })
    }

    fn pages(&mut self) -> Result<&mut dyn PageReader> {
        (0..std::mem::take(&mut self.to_skip)).try_for_each(|_| self.pages.skip_next_page())?;
        Ok(&mut *self.pages)
    }
}

impl PageReader for RunPageReader {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let page = self.after_dictionary.take().map_or_else(|| self.pages()?.get_next_page(), |page| Ok(Some(page)))?;
        let uses_dictionary =
            matches!(page.as_ref().map(Page::encoding), Some(Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY));
        let Some(mut from_start) = self.from_start.take_if(|_| uses_dictionary) else { return Ok(page) };
        self.after_dictionary = page;
        from_start.get_next_page()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages()?.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages()?.skip_next_page()
    }
}

impl Iterator for RunPageReader {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
