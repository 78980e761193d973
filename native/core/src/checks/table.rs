//! Every check, in the order that reports list them. People script against the codes: never rename one.

use serde::Serialize;

use super::Severity;

pub struct Check {
    pub severity: Severity,
    /// What holds when it passes.
    pub title: &'static str,
    pub when: &'static str,
    /// The next step, unless a finding knows a better one.
    pub hint: &'static str,
    /// A shard that has one of these gets no finding of this code, which would only repeat the cause.
    pub explained_by: &'static [Code],
}

macro_rules! checks {
    ($($code:ident, $severity:ident, $title:literal, $when:literal, $hint:literal $(, unless $($cause:ident)|+)?;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Code {
            $($code),+
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code),+];

            pub fn check(self) -> Check {
                match self {
                    $(Self::$code => Check {
                        severity: Severity::$severity,
                        title: $title,
                        when: $when,
                        hint: $hint,
                        explained_by: &[$($(Self::$cause),+)?],
                    }),+
                }
            }
        }
    };
}

checks! {
    Unreadable, Error, "Every file can be opened",
        "A file of the set cannot be opened.",
        "Check its permissions, and where its link leads.";
    NotAShard, Error, "Every file is a shard",
        "The file is empty, or is an LFS pointer, an HTML page, an archive or text. The finding says which.",
        "Fetch the real file.";
    BadHeader, Error, "Headers are valid",
        "The magic number, the version or the token count is not one that the format allows.",
        "Write or fetch the shard again.";
    Truncated, Error, "No shard is shorter than its header says",
        "The file holds fewer tokens than its header promises. What is left can still be read.",
        "Fetch the shard again.";
    TrailingBytes, Error, "No shard is longer than its header says",
        "Bytes follow the tokens that the header promises.",
        "Fetch the shard again.";
    IndexMismatch, Error, "Indexes agree with their data",
        "An index or another sidecar is missing, contradicts itself, counts other tokens than the file holds, or puts documents where the separators do not.",
        "The files may come from different runs, or one is damaged. Fetch or write them again together.";
    CorruptFrame, Error, "No compressed frame is damaged",
        "A stream's frame, an MDS sample, a Parquet page or an Arrow batch does not decode, fails its checksum, or claims an absurd size.",
        "Fetch or write the stream again.";
    NullValues, Error, "No row or id is null",
        "A Parquet or Arrow column of ids has a null row, or a null inside a row.",
        "A trainer would fail on it. Filter out those rows, and write the shard again.";
    UnevenColumns, Error, "Masks are as long as their ids",
        "In a row group or a record batch, a column such as `attention_mask` has more or fewer values than the ids.",
        "A step probably cut or padded one column and not the other. Write the shard again.";
    WrongWidth, Error, "Ids have the width that the header gives",
        "The ids are wider than the header says, so at least every second value is nearly 0; or they are narrower.",
        "The writer's array had another type than its header. Mend the writer, and write the shard again.";
    VocabExceedsWidth, Error, "The vocabulary fits the width",
        "The tokenizer has ids of 65,536 or more and the shard is 16-bit, so those ids were wrapped.",
        "The wrapped ids cannot be recovered. Tokenize again into 32-bit shards, or check --tokenizer.",
        unless WrongWidth;
    IdOutOfRange, Error, "Every id is in the vocabulary",
        "An id that the tokenizer does not have. Only a warning when the tokenizer is a guess.",
        "The shard is damaged, or another tokenizer made it. Check --tokenizer, then write the shard again.",
        unless WrongWidth;
    MissingShard, Error, "No shard is missing",
        "A gap in the numbering, a shard that the manifest lists and the folder lacks, or an index without its data.",
        "A copy or download probably skipped it. Fetch it again.";
    DuplicateShard, Error, "No two shards are equal",
        "Two shards hold the same tokens.",
        "A copy was saved under the wrong name, or two workers did the same part. Replace or remove one.";
    MixedFormats, Error, "All shards have one format",
        "A shard's format, width, chunk size, columns or named tokenizer differ from that of most of the set.",
        "Two runs probably wrote to one folder. Keep the shards of one of them.";
    ChecksumMismatch, Error, "Shards match their manifest",
        "A shard differs from its manifest or from its hash in an MDS index, or is not in the manifest. Without either, a changed but legal id cannot be seen.",
        "It changed after it was written. Copy it again, or tokenize again.",
        unless Truncated | TrailingBytes | IndexMismatch | CorruptFrame;
    Unfinished, Error, "The job that wrote the shards finished",
        "A job began in the folder and wrote no manifest.",
        "If it is no longer running, run it again with --resume.";
    UnfitForTrainer, Error, "The trainer can read the shards",
        "The loader of the `--trainer` would refuse the data or fail on it.",
        "Write the shards again as the trainer needs them.",
        unless WrongWidth;
    BadManifest, Warning, "The manifest can be read",
        "`shardscope.json` is damaged, or comes from a newer Shardscope.",
        "Copy it again from where the shards were made, or update Shardscope.";
    LowEntropy, Warning, "No shard is nearly all one id",
        "One id is most of a shard, or the shard's entropy is very low. Judged from 256 tokens up.",
        "A tokenizer that does not know the text gives its unknown token for all of it. Read the shard, and check how it was made.",
        unless WrongWidth;
    ConstantRun, Warning, "No id runs on and on",
        "One id comes thousands of times in a row.",
        "A writer that sizes its file first leaves such a run when it is stopped. Write the shard again.",
        unless WrongWidth;
    Repetition, Warning, "Little of the text is a loop",
        "A period of 1 to 13 tokens is repeated 32 times or more, in too much of a shard. Whitespace alone is a note, as is a run of one id when no tokenizer is known.",
        "Loops can make the loss spike. Filter the documents that hold them.",
        unless WrongWidth;
    TokenizerMismatch, Warning, "The tokenizer fits the data",
        "Too few adjacent ids come back when samples are decoded and encoded again. Judged from 100 pairs up.",
        "Another tokenizer probably made the data. Check --tokenizer against the one that you train with.",
        unless WrongWidth | VocabExceedsWidth | LowEntropy;
    SpelledOutSeparator, Warning, "The separator is written as its id",
        "The separator's text was encoded as prose, in place of its id.",
        "The writer joined documents as text, with special tokens switched off. Add the separator's id instead.",
        unless WrongWidth | VocabExceedsWidth | TokenizerMismatch;
    NoSeparators, Warning, "Documents are separated",
        "The set has no separator at all, or a shard has none where the others would give it 30. A format with an index needs none.",
        "The model cannot tell where documents end. Tokenize again with a separator, or name yours with --separator.",
        unless WrongWidth | VocabExceedsWidth | LowEntropy | TokenizerMismatch | SpelledOutSeparator;
    EmptyDocuments, Warning, "Few documents are empty",
        "Too many separators follow another at once, or too many documents of an index have no tokens.",
        "The writer probably adds a separator that the text or the tokenizer already has. Add only one.",
        unless WrongWidth | IndexMismatch | TokenizerMismatch | ConstantRun | LowEntropy;
    LengthSpike, Warning, "Documents vary in length",
        "Too many documents have one and the same length. Packed samples are not documents.",
        "The tokenizer probably cut them there. Switch off its truncation and padding, and tokenize again.",
        unless WrongWidth | IndexMismatch | TokenizerMismatch | LowEntropy;
    DuplicateDocuments, Warning, "Few documents are copies",
        "Too many documents are exact copies of an earlier one in the same split.",
        "Check that no input was given twice, and deduplicate the corpus.",
        unless WrongWidth | IndexMismatch | LowEntropy | TokenizerMismatch | DuplicateShard;
    ValLeak, Warning, "Validation is apart from train",
        "Too many validation documents occur in train. Shared spans of 64 tokens or more are always a note, since licence headers and boilerplate make them common.",
        "The validation loss will flatter the model. Deduplicate the corpus before you split it.",
        unless WrongWidth;
    OutlierShard, Note, "No shard is unlike the others",
        "A shard's distribution is far from that of the rest, and twice as far as the median shard's.",
        "Read some of it. If the corpus is sorted by source, shuffle it.",
        unless WrongWidth | LowEntropy | ConstantRun | Repetition | TokenizerMismatch;
    Drift, Note, "No stretch is unlike the whole",
        "A stretch's distribution is far from that of the whole, and twice as far as the median stretch's.",
        "Read some of it. If the corpus is sorted by source, shuffle it.",
        unless WrongWidth | LowEntropy | ConstantRun | Repetition | TokenizerMismatch | OutlierShard;
}
