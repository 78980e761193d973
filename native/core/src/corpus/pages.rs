//! A Parquet column chunk as runs of pages, each of which any thread can decompress. PyArrow's default puts a
//! million rows in a row group, so a whole file is often one chunk.

use parquet::{
    basic::Encoding,
    column::page::{Page, PageMetadata, PageReader},
    errors::Result,
};

#[derive(Clone, Copy, Default)]
pub struct Run {
    /// Pages before it, the dictionary's among them.
    pub skipped: usize,
    pub rows: u64,
}

/// Runs of at least `least_rows`, from the pages' headers alone. The last takes what is left of the `rows` that
/// the footer promises. The column is not a list, so a level is a row.
pub fn runs(mut pages: Box<dyn PageReader>, mut rows: u64, least_rows: u64) -> Result<Vec<Run>> {
    let (mut runs, mut run, mut passed) = (Vec::new(), Run::default(), 0);
    while let Some(page) = if rows > least_rows { pages.peek_next_page()? } else { None } {
        pages.skip_next_page()?;
        passed += 1;
        run.rows = run.rows.saturating_add(page.num_rows.or(page.num_levels).unwrap_or(0) as u64);
        if (least_rows..rows).contains(&run.rows) {
            rows -= run.rows;
            runs.push(std::mem::replace(&mut run, Run { skipped: passed, rows: 0 }));
        }
    }
    runs.push(Run { rows, ..run });
    Ok(runs)
}

/// The pages from the start of a run. Nothing is read before the first is asked for, and the dictionary only if a
/// page needs it: most of a column of documents does not.
pub struct FromRun {
    pages: Box<dyn PageReader>,
    to_skip: usize,
    /// The same chunk again, while its dictionary has been skipped.
    from_start: Option<Box<dyn PageReader>>,
    after_dictionary: Option<Page>,
}

impl FromRun {
    pub fn new(open: impl Fn() -> Result<Box<dyn PageReader>>, run: Run) -> Result<Self> {
        let from_start = (run.skipped > 0).then(&open).transpose()?;
        Ok(Self { pages: open()?, to_skip: run.skipped, from_start, after_dictionary: None })
    }

    fn pages(&mut self) -> Result<&mut dyn PageReader> {
        (0..std::mem::take(&mut self.to_skip)).try_for_each(|_| self.pages.skip_next_page())?;
        Ok(&mut *self.pages)
    }
}

impl PageReader for FromRun {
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

impl Iterator for FromRun {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
