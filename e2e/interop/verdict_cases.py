"""Writes sets of real text, healthy or spoiled, for validating with no options unless the case gives some.

usage: verdict_cases.py SAMPLES DIR FILES    FILES is JSON: the tokenizers' files, by the keys of tokenizer_facts.py.

DIR/cases.json gives each set's flags, its errors and warnings, and a pattern that its JSON report must match.
"""

import functools
import json
import os
import random
import struct
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tokenizers
from make_faults import web_texts
from tokenizer_facts import TOKENIZERS, Vocabulary

Ids = list[int]
SAMPLES, OUT = Path(sys.argv[1]), Path(sys.argv[2])
FILES = json.loads(sys.argv[3]) | {
    "small": str(SAMPLES / "tokenizers/fineweb_8192_bpe.model"),
    "polish": str(SAMPLES / "tokenizers/polish_bpe_32k.json"),
}
EOT, IGNORED = 50256, -100
WEB = [text[: 900 + 5 * n] for n, text in enumerate(text for text in web_texts() if len(text) > 2500)][:300]
PLAY = (SAMPLES / "text/en_tinyshakespeare.txt").read_text()
SCENES = [PLAY[3000 * n : 3000 * n + 900 + 5 * n] for n in range(300)]
CODE = [path.read_text()[:3000] for path in sorted(Path(os.__file__).parent.glob("[a-z]*.py"))]
OTHER_SCRIPTS = {
    "french": "À côté de l'église, un élève préférait déjà la crème brûlée.",
    "polish": "Zażółć gęślą jaźń, powiedział żołnierz, idąc wzdłuż łąki.",
    "russian": "Вечером над рекой поднялся туман, и рыбаки вернулись домой.",  # noqa: RUF001
    "chinese": "今天早上河边起了大雾，渔民们很早就回家了。",  # noqa: RUF001
    "japanese": "今朝は川に霧が出たので、漁師たちは早く家に帰りました。",
    "korean": "오늘 아침 강가에 안개가 끼어서 어부들이 일찍 돌아왔다.",
}
cases: dict[str, dict[str, object]] = {}


def case(name: str, write: Callable[[], object], codes: str = "", says: str = "", flags: Sequence[str] = ()) -> None:
    (OUT / name).mkdir()
    os.chdir(OUT / name)
    write()
    cases[name] = {"codes": sorted(codes.split()), "says": says, "flags": flags}


vocabulary = functools.cache(lambda key: Vocabulary(FILES[key]))


def encode(key: str, texts: Iterable[str] = WEB, before: Sequence[int] = (), after: Sequence[int] = ()) -> list[Ids]:
    return [[*before, *vocabulary(key).encode(text), *after] for text in texts]


def special(key: str, token: str | int) -> int:
    return vocabulary(key).ids[token] if isinstance(token, str) else token


def flat(rows: Iterable[Ids]) -> np.ndarray:
    return np.concatenate([np.array(row, "<i8") for row in rows])


def raw(rows: Iterable[Ids], dtype: str = "<u4", name: str = "train.bin") -> None:
    flat(rows).astype(dtype).tofile(name)


def megatron(rows: list[Ids], prefix: str = "a_text_document", lengths: Ids | None = None) -> None:
    sizes = np.array(lengths or [len(row) for row in rows], "<i4")
    starts = 4 * (np.cumsum(sizes, dtype="<i8") - sizes)
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 4, len(rows), len(rows) + 1)
    Path(f"{prefix}.idx").write_bytes(b"".join([header, sizes, starts, np.arange(len(rows) + 1, dtype="<i8")]))
    raw(rows, "<i4", f"{prefix}.bin")


def datatrove(rows: list[Ids], loss: list[Ids] | None = None) -> None:
    raw(rows, name="a.ds")
    np.cumsum([len(row) for row in rows], dtype="<u8").tofile("a.ds.index")
    if loss:
        raw(loss, "u1", "a.ds.loss")


def parquet(name: str = "train.parquet", **columns: object) -> None:
    pq.write_table(pa.table(columns), name, row_group_size=100)


def arrow(**columns: object) -> None:
    table = pa.table(columns)
    with pa.ipc.new_stream("data-00000-of-00001.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=70)


def padded(rows: Iterable[Ids], filler: int, left: bool = False) -> list[Ids]:
    return [[filler] * (768 - len(row)) + row[:768] if left else (row + [filler] * 768)[:768] for row in rows]


def each(rows: Iterable[Ids], value: Callable[[int, int], object]) -> list[list]:
    """A value for each token, from its index in its row and its id."""
    return [[value(index, token) for index, token in enumerate(row)] for row in rows]


def labels(rows: Iterable[Ids], prompt: int = 40) -> list[Ids]:
    return each(rows, lambda index, token: IGNORED if index < prompt else token)


def packed(rows: list[Ids]) -> list[Ids]:
    ids = flat(rows)
    return ids[: len(ids) // 512 * 512].reshape(-1, 512).tolist()


def chats(key: str, start: str, turn: str) -> list[Ids]:
    turns = [[("system", "You are helpful."), ("user", text[:200]), ("assistant", text[200:])] for text in WEB]
    return encode(key, (start + "".join(turn.format(*pair) for pair in chat) for chat in turns))


GPT2, MISTRAL = encode("gpt2", after=[EOT]), encode("mistral", before=[1], after=[2])
QWEN_CHAT = chats("qwen3", "", "<|im_start|>{}\n{}<|im_end|>\n")
LLAMA_CHAT = chats("llama3", "<|begin_of_text|>", "<|start_header_id|>{}<|end_header_id|>\n\n{}<|eot_id|>")
ONES = each(GPT2, lambda *_: 1)


def recognition() -> None:
    for key, entry in TOKENIZERS.items():
        eos = [special(key, entry.eos)]
        bos = [special(key, entry.bos)] if entry.bos else []
        # cl100k's ids all belong to dolma2 too.
        best = "allenai/dolma2-tokenizer" if key == "gpt4" else entry.name
        for kind, texts in ("web", WEB[:120]), ("code", CODE):
            write = functools.partial(raw, encode(key, texts, bos, eos))
            # These have no tokens for much of the punctuation of code.
            if kind == "web" or key != "t5":
                case(f"{key}-{kind}", write, says=f'"tokenizerCandidates":\\[{{"name":"{best}"')
    for key, separator in ("small", 1), ("polish", 0):
        unknown = '"unverified":\\["[^}]*"tokenizerCandidates":\\[\\]'
        case(f"{key}-unknown", lambda k=key, s=separator: raw(encode(k, before=[s]), "<u2"), says=unknown)
        case(f"{key}-packed", lambda k=key, s=separator: parquet(input_ids=packed(encode(k, after=[s]))[1:]))
        case(f"{key}-no-separator", lambda k=key: raw(encode(k), "<u2"), "no-separators")
    for specials in range(3):
        model = tokenizers.ByteLevelBPETokenizer()
        model.train_from_iterator(WEB, 4000, show_progress=False, special_tokens=["<a>", "<b>"][:specials])
        rows = [encoding.ids for encoding in model.encode_batch(WEB)]
        case(f"{specials}-specials-no-separator", functools.partial(raw, rows, "<u2"), "no-separators")
    for key in "dolma2", "llama3", "qwen3", "gemma3", "gpt4o":
        rows = encode(key, after=[special(key, TOKENIZERS[key].eos)])
        case(f"{key}-wrapped", lambda rows=rows: raw(rows, "<u2"), "vocab-exceeds-width")
    for dtype in ">u2", ">u4":
        case(f"swapped-{dtype[1:]}", lambda dtype=dtype: raw(MISTRAL, dtype), "wrong-width", "swapped")
    mixed = [MISTRAL[:100], MISTRAL[100:200], encode("llama2", WEB[200:], [1], [2])]
    write = lambda: [megatron(rows, f"part{n}_text_document") for n, rows in enumerate(mixed)]  # noqa: E731
    case("one-shard-of-llama", write, "tokenizer-mismatch", "Llama 2")
    for name, ends in ("bos", slice(1, None)), ("eos", slice(-1)):
        parts = [MISTRAL[:100], MISTRAL[100:200], [row[ends] for row in MISTRAL[200:]]]
        write = lambda parts=parts: [raw(rows, name=f"train_{n}.bin") for n, rows in enumerate(parts)]  # noqa: E731
        case(f"one-shard-without-{name}", write, "boundary-tokens", "train_2.bin")
    for key in "neox", "roberta", "deepseek_v3":
        case(f"{key}-no-separator", functools.partial(raw, encode(key, CODE)), "no-separators")
    noise = np.random.default_rng(1).integers(0, EOT, (60, 400)).tolist()
    write = functools.partial(raw, [*GPT2[:150], *noise, *GPT2[150:]], "<u2")
    case("partly-noise", write, "tokenizer-mismatch", "a part of it")
    for dtype in "<u2", "<i4", "<i8":
        write = functools.partial(raw, labels(encode("neox", after=[0]), 3), dtype)
        case(f"labels-in-{dtype[1:]}", write, "id-out-of-range", "-100")
    case("stray-id", lambda: megatron([*MISTRAL, [1, 60_000, 2]]), "id-out-of-range")
    case("added-tokens", lambda: megatron([[*row[:9], 32_001, *row[9:]] for row in MISTRAL]))


def fine_tuning() -> None:
    for left in False, True:
        ids, attention = padded(GPT2, EOT, left), padded(ONES, 0, left)
        side, ignored = "left" if left else "right", padded(labels(GPT2), IGNORED, left)
        case(f"{side}-masked", functools.partial(parquet, input_ids=ids, attention_mask=attention, labels=ignored))
        case(f"{side}-attention-only", functools.partial(arrow, input_ids=ids, attention_mask=attention))
        case(f"{side}-labels-only", functools.partial(parquet, input_ids=ids, labels=ignored))
        case(
            f"{side}-trained", functools.partial(arrow, input_ids=ids, attention_mask=attention, labels=ids), "padding"
        )
        case(f"{side}-unmasked", functools.partial(raw, ids, "<u2"), "padding")
    case("padded-megatron", lambda: megatron(padded(encode("neox", after=[0]), 1)), "padding")
    case("padded-array", lambda: np.save("train.npy", np.array(padded(MISTRAL, 32_000))), "padding")
    for name, rows in ("qwen", QWEN_CHAT), ("llama", LLAMA_CHAT):
        tokenizer = ["--tokenizer", FILES["qwen3" if name == "qwen" else "llama3"]]
        for suffix, flags in ("", []), ("-named", tokenizer):
            mask = each(rows, lambda index, _: index > 60)
            case(f"{name}-chat{suffix}", functools.partial(parquet, input_ids=rows, assistant_masks=mask), flags=flags)
            case(f"{name}-chat-packed{suffix}", functools.partial(parquet, input_ids=packed(rows)), flags=flags)
            case(f"{name}-chat-indexed{suffix}", functools.partial(megatron, rows), flags=flags)
    for value, codes in (True, ""), (False, "loss-mask"):
        mask = each(GPT2, lambda index, _, value=value: value and index > 40)
        case(f"boolean-{value}", functools.partial(arrow, input_ids=GPT2, completion_mask=mask), codes)
        case(f"datatrove-{value}", functools.partial(datatrove, GPT2, mask), codes)

        def olmo_core(mask: list[Ids] = mask) -> None:
            raw(GPT2, name="token_ids_part_0000.npy")
            raw(mask, "u1", "labels_mask_part_0000.npy")

        def neox(prompt: int = 40 if value else 9999) -> None:
            megatron(GPT2, "a_chat_document")
            megatron(labels(GPT2, prompt), "a_chat_label_document")

        case(f"olmo-core-{value}", olmo_core, codes, '"shards":\\[{[^{]*\\]')
        case(f"neox-{value}", neox, codes, '"shards":\\[{[^{]*\\]')
    cut_off = [label if n % 3 else [IGNORED] * len(label) for n, label in enumerate(labels(GPT2))]
    case("responses-cut-off", lambda: parquet(input_ids=GPT2, labels=cut_off), "loss-mask", "no token to train on")
    sums = encode("qwen3", (f"Add 10000 to {n}00000.\n{text}" for n, text in enumerate(WEB)), after=[151_643])
    case("numbers-in-prompts", lambda: parquet(input_ids=sums, labels=labels(sums)))
    unsigned = [[label % 2**32 for label in row] for row in labels(GPT2)]
    case("unsigned-labels", lambda: parquet(input_ids=GPT2, labels=unsigned), "id-out-of-range")
    case("classes-as-labels", lambda: parquet(input_ids=GPT2, labels=[[*ones[1:], IGNORED] for ones in ONES]))
    case("labels-as-ids", lambda: parquet(input_ids=labels(GPT2, 3)), "id-out-of-range", "id -100 is negative")


def garbling() -> None:
    def spoiled(spoil: Callable[[str], str], line: str) -> None:
        texts = [f"{line} {text[: 500 + n]}" for n, text in enumerate(WEB)]
        raw(encode("gpt2", (text if n % 20 else spoil(text) for n, text in enumerate(texts)), [EOT]), "<u2")

    pages = {"french": "latin-1 cp1252 mac-roman cp437", "polish": "cp1250 cp850", "russian": "cp1251 koi8-r cp866"}
    pages |= {"chinese": "cp1252 gbk", "japanese": "cp932", "korean": "cp1252"}
    for language, line in OTHER_SCRIPTS.items():
        case(language, functools.partial(spoiled, str, line))
        for page in pages[language].split():
            write = functools.partial(spoiled, lambda text, page=page: text.encode().decode(page, "replace"), line)
            case(f"{language}-as-{page}", write, "garbled-text", "mojibake")
    for language, page in ("russian", "cp1251"), ("polish", "cp1250"):
        misread = OTHER_SCRIPTS[language].encode(page).decode("latin-1") * 3
        write = functools.partial(spoiled, lambda text, misread=misread: misread + text[-200:], "")
        case(f"{page}-as-latin-1", write, "garbled-text", "another code page")
    for name, spoil in {
        "question marks": lambda text: (OTHER_SCRIPTS["chinese"] * 9 + text[-200:]).encode("ascii", "replace").decode(),
        "bytes literals": lambda text: str(text.encode()),
        "replacement": lambda text: text.encode("cp1252", "replace").decode(errors="replace"),
        "backslash": json.dumps,
        "NULs": lambda text: text.encode("utf-16-le").decode("latin-1"),
        "lists or dicts": lambda text: str({"text": text}),
        "placeholders": lambda _: "None",
    }.items():
        case(name, functools.partial(spoiled, spoil, OTHER_SCRIPTS["french"]), "garbled-text", name)


def reported() -> None:
    """Each is rebuilt from the public report that its name gives."""
    eos_ignored = each(padded(GPT2, EOT), lambda _, token: IGNORED if token == EOT else token)
    write = functools.partial(parquet, input_ids=padded(GPT2, EOT), attention_mask=padded(ONES, 0), labels=eos_ignored)
    case("transformers-23530", write, "loss-mask", "learn to stop")
    no_eos = encode("llama2", before=[1])
    case("transformers-22794", lambda: parquet(input_ids=no_eos, labels=labels(no_eos)), says="learn to stop")
    shifted = [[*row[1:], IGNORED] for row in GPT2]
    case("InternLM-318", lambda: parquet(input_ids=GPT2, labels=shifted), "loss-mask", "already shifted")
    twice = [[row[0], *row] for row in LLAMA_CHAT]
    case("OpenRLHF-393", lambda: parquet(input_ids=twice, labels=labels(twice)), "boundary-tokens", "128000 twice")
    case("datatrove-345", lambda: datatrove(encode("llama3", after=[128_001])), says="starts every text with id 128000")
    flags = ["--trainer", "megatron", "--tokenizer", str(Path(FILES["qwen3"]).parent)]
    write = functools.partial(megatron, encode("qwen3", after=[151_643]))
    case("datatrove-489", write, "unfit-for-trainer", '"severity":"error".*pad token', flags)
    case("Megatron-LM-431", lambda: megatron(GPT2, lengths=[len(row) - 1 for row in GPT2]), "index-mismatch")
    case("Nemotron-260", lambda: [megatron(GPT2, f"shard{n}_text_document") for n in range(3)], "duplicate-shard")
    case("dolma-225", lambda: Path("part-0-00000.npy").touch(), "not-a-shard", "empty")
    case("dolma-272", lambda: np.zeros(1 << 18, "<u4").tofile("part-0-00000.npy"), "constant-run low-entropy")
    sources = encode("gpt2", WEB + SCENES, [EOT])
    case("build-nanogpt-52", lambda: raw(sources, "<u2"), says="seems to be in source order")
    case("shuffled", lambda: raw(random.Random(1).sample(sources, len(sources)), "<u2"), says="^(?!.*seems to be in)")


if __name__ == "__main__":
    for group in recognition, fine_tuning, garbling, reported:
        group()
    (OUT / "cases.json").write_text(json.dumps(cases))
