//! The hashes that an MDS index may record for a file.

use std::collections::BTreeMap;

use xxhash_rust::{xxh3::Xxh3Default, xxh32::Xxh32, xxh64::Xxh64};

use base::{failure::Result, model::Code, task::Task};
use storage::{ReadMode, SourceFile};

use crate::{Audit, Damage};

/// Their names in Python, fastest first.
const ALGORITHMS: [&str; 8] = ["xxh3_64", "xxh3_128", "xxh128", "xxh64", "xxh32", "sha1", "md5", "sha256"];

#[derive(Debug)]
pub struct HashAudit {
    source: SourceFile,
    algorithm: &'static str,
    recorded: String,
}

impl HashAudit {
    /// Picks the fastest of the recorded hashes, since one is enough to detect a change.
    pub fn of(source: &SourceFile, hashes: &BTreeMap<String, String>) -> Option<Self> {
        let (algorithm, recorded) = ALGORITHMS.into_iter().find_map(|name| Some((name, hashes.get(name)?)))?;
        Some(Self { source: source.clone(), algorithm, recorded: recorded.to_lowercase() })
    }
}

impl Audit for HashAudit {
    fn run(&self, task: &Task) -> Result<Vec<Damage>> {
        let Self { source, algorithm, recorded } = self;
        let (file, mut digest) = (source.reader(ReadMode::Sequential)?, Digest::new(algorithm));
        file.for_each_block(0..source.bytes, |block| task.check_cancelled().map(|()| digest.update(block)))?;
        let actual = digest.hex();
        if actual == *recorded {
            return Ok(vec![]);
        }
        let cause = format!("its {algorithm} hash is {actual}, index.json says {recorded}.");
        let hint = "It changed after it was written. Fetch it again.";
        Ok(vec![Damage::new(Code::CHECKSUM_MISMATCH, cause, hint).values(recorded, actual)])
    }
}

enum Digest {
    Xxh3 { state: Box<Xxh3Default>, is_wide: bool },
    Xxh64(Xxh64),
    Xxh32(Xxh32),
    Sha1(sha1_smol::Sha1),
    Md5(md5::Context),
    Sha256(hmac_sha256::Hash),
}

impl Digest {
    fn new(algorithm: &str) -> Self {
        match algorithm {
            "xxh64" => Self::Xxh64(Xxh64::new(0)),
            "xxh32" => Self::Xxh32(Xxh32::new(0)),
            "sha1" => Self::Sha1(sha1_smol::Sha1::new()),
            "md5" => Self::Md5(md5::Context::new()),
            "sha256" => Self::Sha256(hmac_sha256::Hash::new()),
            xxh3 => Self::Xxh3 { state: Box::default(), is_wide: xxh3.ends_with("128") },
        }
    }

    fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Xxh3 { state, .. } => state.update(bytes),
            Self::Xxh64(state) => state.update(bytes),
            Self::Xxh32(state) => state.update(bytes),
            Self::Sha1(state) => state.update(bytes),
            Self::Md5(state) => state.consume(bytes),
            Self::Sha256(state) => state.update(bytes),
        }
    }

    fn hex(self) -> String {
        match self {
            Self::Xxh3 { state, is_wide: true } => format!("{:032x}", state.digest128()),
            Self::Xxh3 { state, .. } => format!("{:016x}", state.digest()),
            Self::Xxh64(state) => format!("{:016x}", state.digest()),
            Self::Xxh32(state) => format!("{:08x}", state.digest()),
            Self::Sha1(state) => state.digest().to_string(),
            Self::Md5(state) => format!("{:x}", state.finalize()),
            Self::Sha256(state) => state.finalize().iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }
}
