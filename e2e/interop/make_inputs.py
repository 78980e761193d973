"""Write the interop tests' corpora and tokenizers, with the libraries that people write theirs with.

usage: make_inputs.py DIR GPT2_TOKENIZER_JSON
"""

import csv
import json
import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

MARKER = "<|endoftext|>"
SENTENCES = [
    "It's late, and they'll say we've miscounted; I'M SURE she'd DON'T.",
    "Zażółć gęślą jaźń. Źdźbło trawy rośnie w Łodzi.",
    "Größere Übungen für Fußgänger, déjà vu à l'hôtel.",
    "Съешь же ещё этих мягких французских булок.",
    "Η γάτα κοιμάται στον ΟΔΟΣ. İstanbul'da ırmak yok.",
    "数据集被切成许多分片，每个分片都有一个文件头。",
    "トークンを数えます。ﾊﾝｶｸと全角１２３。",
    "한국어 문장도 있습니다.",
    "النص العربي يُكتب من اليمين ١٢٣ וגם עברית",
    "हिन्दी में संयुक्त अक्षर होते हैं। ภาษาไทยไม่มีช่องว่าง",
    "Decomposed: e\u0301 z\u0307 a\u0328\u0301 \u1112\u1161\u11ab, compatible: \ufb01 \u212b \u00bd",
    "\U0001f469\u200d\U0001f469\u200d\U0001f467 \U0001f1f5\U0001f1f1 \u2764\ufe0f \U0001d54f",
    'fn main() {\n\tlet path = "C:\\\\data";\n        return 0x1F + 1234567.890;\n}',
    "controls \x00\x01\x1b[0m\x1c\x7f \u202eflipped\u202c \ufeff \ufffd \U0010ffff",
    "|||IP_ADDRESS||| wrote to https://example.org/a?b=c&d=%20",
]
GAPS = [" ", " ", " ", "", "  ", "\n", "\n\n", " \n ", "\r\n", "\t", " " * 30, "\u00a0", "\u3000", "\u2028", "\x85"]


def passage(rng: random.Random, pieces: int) -> str:
    """Sentences cut at any character, so that every kind of character meets every other."""
    parts = []
    for sentence in rng.choices(SENTENCES, k=pieces):
        parts += [sentence[rng.choice([0, rng.randrange(len(sentence))]) :], rng.choice(GAPS)]
    return "".join(parts)


def make_rows(rng: random.Random) -> list[str | None]:
    rows: list[str | None] = [passage(rng, rng.randint(1, 12)) for _ in range(600)]
    rows += [None, ""] * 20
    rows += rows[:10]
    rows += [" ", "\n", "x", "a" * 5000, " " * 3000 + "end", "分" * 4000, "9" * 1000]
    rows += [MARKER, f"before {MARKER} after{MARKER}{MARKER}\n", "<|endoftext", "<|padding|> [SEP] [UNK] </s> <unk>"]
    rng.shuffle(rows)
    return [None, "", *rows, None]


def write_jsonl(path: Path, rows: list[str | None], *, ascii_only: bool = False, line_end: str = "\n") -> None:
    records = ({"id": n, "meta": {"text": "not this one"}, "text": text} for n, text in enumerate(rows))
    path.write_bytes(line_end.join(json.dumps(record, ensure_ascii=ascii_only) for record in records).encode())


def write_parquet(path: Path, rows: list[str | None], kind: pa.DataType | None = None, **options: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.table({"id": range(len(rows)), "text": pa.array(rows, kind or pa.string()), "url": ["-"] * len(rows)})
    pq.write_table(table, path, **{"row_group_size": 97, **options})


def write_other_forms(out: Path, rows: list[str | None]) -> None:
    """The rows of mixed.jsonl in the forms that the reference cannot read."""
    table = pa.table({"id": range(len(rows)), "text": rows, "url": ["-"] * len(rows)})
    # This is how `datasets` writes its files.
    with pa.ipc.new_stream(out / "stream.arrow", table.schema) as stream:
        stream.write_table(table, max_chunksize=100)
    for codec in "uncompressed", "lz4", "zstd":
        feather.write_feather(table, out / f"{codec}.feather", compression=codec, chunksize=250)
    kinds = {"large": pa.large_string(), "view": pa.string_view(), "dictionary": pa.dictionary(pa.int32(), pa.string())}
    for name, kind in kinds.items():
        feather.write_feather(pa.table({"text": pa.array(rows, kind)}), out / f"{name}.arrow")
    nested = pa.table({"id": range(len(rows)), "page": [None if text is None else {"body": text} for text in rows]})
    feather.write_feather(nested, out / "nested.arrow")
    pq.write_table(nested, out / "nested.parquet")

    with pa.output_stream(out / "mixed.jsonl.zst") as packed:
        packed.write((out / "mixed.jsonl").read_bytes())
    (out / "array.json").write_text(json.dumps([{"text": text} for text in rows], indent=2))
    for name, delimiter, encoding in ("a.csv", ",", "utf-8"), ("b.csv", ";", "utf-8-sig"), ("a.tsv", "\t", "utf-16"):
        with (out / name).open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(rows)])


def write_corpora(out: Path, rows: list[str | None], rng: random.Random) -> None:
    write_jsonl(out / "mixed.jsonl", rows)
    write_other_forms(out, rows)
    write_jsonl(out / "escaped.jsonl", rows, ascii_only=True, line_end="\r\n")
    write_jsonl(out / "one.jsonl", [None, passage(rng, 5), ""])
    write_jsonl(out / "two.jsonl", [passage(rng, 5), passage(rng, 5)])
    write_jsonl(out / "long.jsonl", ["short", passage(rng, 60_000), "short again"])

    unmarked = [text for text in rows if text is not None and MARKER not in text]
    write_jsonl(out / "marked.jsonl", unmarked)
    (out / "marked.txt").write_bytes(MARKER.join(unmarked).encode())

    for codec in "snappy", "zstd", "gzip", "lz4", "brotli", "none":
        write_parquet(out / f"{codec}.parquet", rows, compression=codec, use_dictionary=False)
    write_parquet(out / "dictionary.parquet", rows, pa.dictionary(pa.int32(), pa.string()))
    write_parquet(out / "large_string.parquet", rows, pa.large_string())
    write_parquet(out / "pages_v2.parquet", rows, data_page_version="2.0", data_page_size=512, write_batch_size=8)
    write_parquet(out / "delta.parquet", rows, use_dictionary=False, column_encoding={"text": "DELTA_BYTE_ARRAY"})
    write_parquet(out / "null_group.parquet", [None] * 200 + rows)
    # Sorting whole paths, path components or numbers each gives these another order.
    names = ["a/part-10", "a/part-2", "a-b/part", "a", "B", "a/deep/er"]
    for index, name in enumerate(names):
        write_parquet(out / "folder" / f"{name}.parquet", rows[index :: len(names)])


def write_trained_tokenizers(out: Path, texts: list[str]) -> None:
    wordpiece = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    wordpiece.normalizer = normalizers.BertNormalizer()
    wordpiece.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    specials = ["[UNK]", "[CLS]", "[SEP]"]
    trainer = trainers.WordPieceTrainer(vocab_size=600, special_tokens=specials, show_progress=False)
    wordpiece.train_from_iterator(texts, trainer)
    wordpiece.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    wordpiece.save(str(out / "wordpiece.json"))

    unigram = Tokenizer(models.Unigram())
    unigram.normalizer = normalizers.NFKC()
    unigram.pre_tokenizer = pre_tokenizers.Metaspace()
    specials = ["<unk>", "</s>"]
    trainer = trainers.UnigramTrainer(vocab_size=600, special_tokens=specials, unk_token="<unk>", show_progress=False)
    unigram.train_from_iterator(texts, trainer)
    unigram.save(str(out / "unigram.json"))


def write_gpt2_variants(out: Path, gpt2: str) -> None:
    limited = Tokenizer.from_file(gpt2)
    limited.enable_truncation(8)
    limited.enable_padding(length=16)
    limited.save(str(out / "truncating.json"))

    spaced = Tokenizer.from_file(gpt2)
    spaced.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    spaced.save(str(out / "prefix_space.json"))

    # Only an added token lies past 16 bits, and the corpus spells it.
    wide = Tokenizer.from_file(gpt2)
    wide.add_tokens([f"<filler{n}>" for n in range(2**16 - wide.get_vocab_size())] + ["example.org"])
    wide.save(str(out / "wide.json"))


def main(out: Path, gpt2: str) -> None:
    rng = random.Random(0)
    write_corpora(out, make_rows(rng), rng)
    # Trained without the last sentences, so that the corpus has characters these tokenizers do not know.
    write_trained_tokenizers(out, SENTENCES[:-4] * 3)
    write_gpt2_variants(out, gpt2)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
