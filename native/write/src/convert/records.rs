//! What a job that drops documents adds to the finished set.

use base::{failure::Result, text::Text};
use manifest::Manifest;

use crate::output::{AppendFile, OutputFolder};

/// Called once the shards are written, with the manifest to amend. Returns notes for the report.
pub type WriteRecords<'a> = &'a dyn Fn(&mut Manifest, &mut RecordFiles) -> Result<Vec<Text>>;

pub type Append<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

pub struct RecordFiles<'a> {
    pub(super) folder: &'a mut OutputFolder,
    pub dropped_documents: u64,
}

impl RecordFiles<'_> {
    /// Writes one of our own files, unless `fill` gives up on it by returning false.
    pub fn write(&mut self, name: &str, fill: impl FnOnce(Append) -> Result<bool>) -> Result<bool> {
        let mut file = AppendFile::create(&self.folder.partials)?;
        let is_wanted = fill(&mut |bytes| file.append(bytes))?;
        let (partial, written) = file.close_as(name.into())?;
        match is_wanted {
            true => self.folder.publish_recorded(partial, name, written.bytes)?,
            false => self.folder.partials.remove(|number| number == partial),
        }
        Ok(is_wanted)
    }
}
