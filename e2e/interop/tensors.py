"""Tensor files by their makers' own code, and a plain reader of streams."""

import json
import struct
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import zstandard
from safetensors.numpy import save_file

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def write(folder: Path) -> None:
    """Prints, for each file, the arguments that open it and what it holds."""
    random = np.random.default_rng(5)
    cases, named = [], {}

    def expect(array: np.ndarray, file: str, *flags: str) -> None:
        values = array.astype("f8")
        holds = {"dtype": array.dtype.name, "shape": array.shape, "min": values.min(), "max": values.max()}
        arguments = [str(folder / file), *flags]
        cases.append({"arguments": arguments, "values": values.ravel().tolist(), "mean": values.mean(), "holds": holds})

    for number, code in enumerate(TYPES):
        array = random.uniform(0 if code[0] == "u" else -100, 100, (3, 4, 5)).astype(code)
        named[code] = array
        expect(array, "all.safetensors", "--tensor", code)
        for name, variant in [("c", array), ("fortran", np.asfortranarray(array.astype(">" + code)))]:
            with (folder / f"{code}-{name}.npy").open("wb") as file:
                np.lib.format.write_array(file, variant, version=(1 + number % 3, 0))
            expect(array, f"{code}-{name}.npy")
    save_file(named, folder / "all.safetensors")

    data = named["f4"].tobytes()
    frames = [zstandard.ZstdCompressor(3, write_content_size=n == 0).compress(data[n:][:101]) for n in (0, 101, 202)]
    (folder / "bare").write_bytes(b"".join(struct.pack("<I", len(frame)) + frame for frame in frames))
    expect(named["f4"], "bare", "--dtype", "float32", "--shape", "3,4,5")
    np.save(folder / "pickle.npy", np.array([{}]), allow_pickle=True)
    np.save(folder / "large.npy", random.integers(0, 50_000, 1_500_000, dtype="u2"))
    print(json.dumps(cases))


def write_float8(folder: Path) -> None:
    """Prints the value of every byte under each 8-bit float type."""
    names = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
    arrays = {name: np.arange(256, dtype="u1").view(getattr(ml_dtypes, name)) for name in names}
    save_file(arrays, folder / "float8.safetensors")
    print(json.dumps({name: [json.dumps(value) for value in it.astype("f8").tolist()] for name, it in arrays.items()}))


def compare(stream: Path, original: Path) -> None:
    """Prints the number of chunks, if together they are the original's elements."""
    chunks = []
    with Path(stream).open("rb") as file:
        while length := file.read(4):
            chunks.append(zstandard.decompress(file.read(struct.unpack("<I", length)[0])))
    print(len(chunks) if b"".join(chunks) == np.load(original).tobytes() else "different")


if __name__ == "__main__":
    {"write": write, "float8": write_float8, "compare": compare}[sys.argv[1]](*map(Path, sys.argv[2:]))
