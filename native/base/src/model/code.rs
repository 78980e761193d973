//! Finding codes. Those raised while opening a dataset are here; each check of the tokens defines its own. Users'
//! scripts depend on the names, so never change one.

use std::{
    fmt,
    hash::{Hash, Hasher},
};

use serde::{Serialize, Serializer};

use super::Severity;
use crate::text::{Opt, Text, text};

#[derive(Clone, Copy)]
pub struct Code(pub &'static CodeInfo);

pub struct CodeInfo {
    pub name: &'static str,
    pub severity: Severity,
    /// Names the problem that is looked for.
    pub title: &'static str,
    /// When the code is raised, as the manual describes it.
    pub when: &'static str,
    /// The default hint. A finding may give a more specific one.
    pub hint: fn() -> Text,
    /// If a shard already has one of these codes, this one is suppressed, since it would report the same cause.
    pub explained_by: &'static [Code],
    /// Whether the check is skipped for a tensor of floats.
    pub needs_tokens: bool,
}

impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for Code {}

impl Hash for Code {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.name.hash(hasher);
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0.name)
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name)
    }
}

impl Code {
    pub fn hint(self) -> Text {
        (self.0.hint)()
    }

    /// The codes about one file, in the order that reports list them.
    pub const OF_FILES: &[Code] = &[
        Code::UNREADABLE,
        Code::NOT_A_SHARD,
        Code::BAD_HEADER,
        Code::TRUNCATED,
        Code::TRAILING_BYTES,
        Code::INDEX_MISMATCH,
        Code::CORRUPT_FRAME,
        Code::NULL_VALUES,
        Code::UNEVEN_COLUMNS,
    ];
    /// The codes about a whole dataset that opening can raise, in the same order.
    pub const OF_SETS: &[Code] =
        &[Code::NO_TOKENS, Code::MISSING_SHARD, Code::MIXED_FORMATS, Code::UNFINISHED, Code::BAD_MANIFEST];

    pub const UNREADABLE: Code = Code(&CodeInfo {
        name: "unreadable",
        severity: Severity::Error,
        title: "Unreadable files",
        when: "A file of the set cannot be opened.",
        hint: || "Check its permissions, and where its link leads.".into(),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const NOT_A_SHARD: Code = Code(&CodeInfo {
        name: "not-a-shard",
        severity: Severity::Error,
        title: "Files that are not shards",
        when: "The file is empty, or is an LFS pointer, an HTML page, an archive or text. The finding says which.",
        hint: || "Fetch the real file.".into(),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const BAD_HEADER: Code = Code(&CodeInfo {
        name: "bad-header",
        severity: Severity::Error,
        title: "Bad headers",
        when: "The magic number, the version or the token count is not one that the format allows.",
        hint: || "Write or fetch the shard again.".into(),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const TRUNCATED: Code = Code(&CodeInfo {
        name: "truncated",
        severity: Severity::Error,
        title: "Truncated shards",
        when: "The file holds fewer tokens than its header promises. What is left can still be read.",
        hint: || "Fetch the shard again.".into(),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const TRAILING_BYTES: Code = Code(&CodeInfo {
        name: "trailing-bytes",
        severity: Severity::Error,
        title: "Trailing bytes",
        when: "Bytes follow the tokens that the header promises.",
        hint: || "Fetch the shard again.".into(),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const INDEX_MISMATCH: Code = Code(&CodeInfo {
        name: "index-mismatch",
        severity: Severity::Error,
        title: "Index mismatches",
        when: "An index or another sidecar is missing, contradicts itself, counts other tokens than the file holds, or puts documents where the separators do not.",
        hint: || {
            "The files may come from different runs, or one is damaged. Fetch or write them again together.".into()
        },
        explained_by: &[],
        needs_tokens: true,
    });

    pub const CORRUPT_FRAME: Code = Code(&CodeInfo {
        name: "corrupt-frame",
        severity: Severity::Error,
        title: "Corrupt frames",
        when: "An archive's frame, an MDS sample, a Parquet page or an Arrow batch does not decode, fails its checksum, or claims an absurd size.",
        hint: || "Fetch or write the file again.".into(),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const NULL_VALUES: Code = Code(&CodeInfo {
        name: "null-values",
        severity: Severity::Error,
        title: "Null rows and ids",
        when: "A Parquet or Arrow column of ids has a null row, or a null inside a row.",
        hint: || "A trainer would fail on it. Filter out those rows, and write the shard again.".into(),
        explained_by: &[],
        needs_tokens: true,
    });

    pub const UNEVEN_COLUMNS: Code = Code(&CodeInfo {
        name: "uneven-columns",
        severity: Severity::Error,
        title: "Uneven columns",
        when: "In a row group or a record batch, a column such as `attention_mask` has more or fewer values than the ids.",
        hint: || "A step probably cut or padded one column and not the other. Write the shard again.".into(),
        explained_by: &[],
        needs_tokens: true,
    });

    pub const NO_TOKENS: Code = Code(&CodeInfo {
        name: "no-tokens",
        severity: Severity::Error,
        title: "Empty sets",
        when: "The files are well formed, and hold no token at all.",
        hint: || {
            "The writer probably read no records, or the wrong field of them. Check its input, and run it again.".into()
        },
        explained_by: &[],
        needs_tokens: false,
    });

    pub const MISSING_SHARD: Code = Code(&CodeInfo {
        name: "missing-shard",
        severity: Severity::Error,
        title: "Missing shards",
        when: "A gap in the numbering, a shard that the manifest lists and the folder lacks, or an index without its data.",
        hint: || "A copy or download probably skipped it. Fetch it again.".into(),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const MIXED_FORMATS: Code = Code(&CodeInfo {
        name: "mixed-formats",
        severity: Severity::Error,
        title: "Mixed formats",
        when: "A shard's format, width, chunk size, columns or named tokenizer differ from that of most of the set, or two folders' manifests name different tokenizers.",
        hint: || "Two runs probably wrote to one folder. Keep the shards of one of them.".into(),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const CHECKSUM_MISMATCH: Code = Code(&CodeInfo {
        name: "checksum-mismatch",
        severity: Severity::Error,
        title: "Checksum mismatches",
        when: "A shard differs from its manifest or from its hash in an MDS index, or is not in the manifest. Without either, a changed but legal id cannot be seen.",
        hint: || "It changed after it was written. Copy it again, or tokenize again.".into(),
        explained_by: &[Code::TRUNCATED, Code::TRAILING_BYTES, Code::INDEX_MISMATCH, Code::CORRUPT_FRAME],
        needs_tokens: false,
    });

    pub const UNFINISHED: Code = Code(&CodeInfo {
        name: "unfinished",
        severity: Severity::Error,
        title: "Unfinished jobs",
        when: "A job began in the folder and wrote no manifest.",
        hint: || text!("If it is no longer running, run it again with {}.", Opt::Resume),
        explained_by: &[],
        needs_tokens: false,
    });

    pub const BAD_MANIFEST: Code = Code(&CodeInfo {
        name: "bad-manifest",
        severity: Severity::Warning,
        title: "Damaged manifests",
        when: "`shardscope.json` is damaged, or comes from a newer Shardscope.",
        hint: || "Copy it again from where the shards were made, or update Shardscope.".into(),
        explained_by: &[],
        needs_tokens: false,
    });
}
