//! Compares a manifest with itself, and with the other files that were written along with it.

use dataset::Folder;
use manifest::{Manifest, TOKENIZER_FILE, sources};
use storage::access;

use super::{checksum::crc_mismatch, prelude::*};

pub const CHECK: Check = Check { codes: &[MANIFEST_MISMATCH], thresholds: &[], start };

pub const MANIFEST_MISMATCH: Code = Code(&CodeInfo {
    name: "manifest-mismatch",
    severity: Severity::Error,
    title: "Manifests that disagree with their folder",
    when: "The manifest's totals are not those of its shards, or the tokenizer or the sources file beside it is not the one that was written.",
    hint: || "The folder was edited, or its files come from different runs. Copy it again, or tokenize again.".into(),
    explained_by: &[],
    needs_tokens: false,
});

fn start<'a>(context: &'a Context<'a>, report: &mut Report) -> Result<Option<Started<'a>>> {
    let mut manifests =
        context.dataset.folders.iter().filter_map(|folder| Some((folder, folder.manifest()?))).peekable();
    report.require(manifests.peek(), &[MANIFEST_MISMATCH], SkipCause::NotApplicable, "There is no manifest.");
    for (folder, manifest) in manifests {
        context.task.check_cancelled()?;
        // A wrong total would also disagree with the sources file.
        let counts = totals(manifest)
            .map_or_else(|| (sources::FILE, sources_file(folder, manifest)), |it| (manifest::FILE, Some(it)));
        let found = [counts, (TOKENIZER_FILE, tokenizer_copy(folder, manifest))];
        for (file, finding) in found.into_iter().filter_map(|(file, finding)| Some((file, finding?))) {
            report.add(finding.in_file(format!("{}{file}", folder.prefix)));
        }
    }
    Ok(None)
}

fn totals(manifest: &Manifest) -> Option<Finding> {
    let sum = |of: fn(&manifest::WrittenShard) -> u64| manifest.shards.iter().map(of).fold(0, u64::saturating_add);
    let counts =
        [("token", manifest.tokens, sum(|it| it.tokens)), ("document", manifest.documents, sum(|it| it.documents))];
    let (noun, total, listed) = counts.into_iter().find(|(_, total, listed)| total != listed)?;
    let message =
        format!("its total is {}, and the shards that it lists hold {}.", counted(total, noun), exact(listed));
    Some(Finding::of(MANIFEST_MISMATCH, message).values(exact(total), exact(listed)))
}

fn tokenizer_copy(folder: &Folder, manifest: &Manifest) -> Option<Finding> {
    let record = manifest.tokenizer.as_ref().filter(|record| folder.whole && !record.built_in)?;
    let Ok(json) = access::read(folder.path.join(TOKENIZER_FILE)) else {
        let message =
            format!("the manifest says that the tokenizer {} is in this file, which cannot be read.", record.name);
        return Some(Finding::of(MANIFEST_MISMATCH, message).values(&record.crc32, "no file"));
    };
    crc_mismatch(MANIFEST_MISMATCH, &record.crc32, &manifest::hex(crc32fast::hash(&json)))
}

/// Not every job writes one, so only a wrong one is reported.
fn sources_file(folder: &Folder, manifest: &Manifest) -> Option<Finding> {
    let bytes = access::metadata(folder.path.join(sources::FILE)).ok()?.len();
    let records = (bytes / size_of::<sources::Origin>() as u64).saturating_sub(1);
    let [expected, actual] = [manifest.documents, records].map(exact);
    let message =
        format!("it gives the sources of {}, and the manifest counts {expected}.", counted(records, "document"));
    (records != manifest.documents).then(|| Finding::of(MANIFEST_MISMATCH, message).values(expected, actual))
}
