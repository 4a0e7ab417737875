"""Fuzzes a reader with atheris. Only `pumice.Error` may come out of a compile.

Usage: python scripts/fuzz.py {ptx,comp,frag,air,metallib,spv} FOLDER_OF_SEEDS [-max_total_time=300]
"""

import hashlib
import random
import re
import struct
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

atheris = import_module("atheris")
# The context is never left, since Pumice imports its front ends only when they are needed.
atheris.instrument_imports(include=["pumice.frontends"]).__enter__()
pumice = import_module("pumice")

TEXTS = ("ptx", "comp", "frag")
NUMBERS = [b" " + text for text in b"0 -1 3 64 65536 2147483647 4294967296 99999999999999999999 1e999 0.5".split()]
# These describe a `.metallib`: its header, where that keeps the offset of the bitcode, and a tag's name and length.
HEADER_BYTES = 88
BITCODE_OFFSET_FIELD = 72
TAG_BYTES = 6


def with_checksum(library: bytes) -> bytes:
    """Renews the checksum of a Metal library of one function. Mutations would otherwise never get past it."""
    (bitcode_start,) = struct.unpack_from("<Q", library.ljust(HEADER_BYTES), BITCODE_OFFSET_FIELD)
    checksum = hashlib.sha256(library[bitcode_start:]).digest()
    start = library.find(b"HASH") + TAG_BYTES
    return library[:start] + checksum + library[start + len(checksum) :]


def mutate_text(data: bytes, most: int, seed: int) -> bytes:
    """Whole tokens move, which keeps more inputs past the parser than single bytes do."""
    generator = random.Random(seed)
    tokens = re.findall(rb"\s*(?:[\w%]+|\S)", data)
    if len(tokens) < 2 or generator.random() < 0.2:
        return bytes(atheris.Mutate(data, most))
    target = generator.randrange(len(tokens))
    source = generator.randrange(len(tokens))
    # A word is replaced by a word, or punctuation by punctuation; or else a number, a copied run or nothing goes in.
    alike = [token for token in tokens if token[-1:].isalnum() == tokens[target][-1:].isalnum()]
    new = generator.choice([[generator.choice(alike)], [generator.choice(NUMBERS)], tokens[source : source + 5], []])
    replaced = generator.choice([1, 1, 1, 0, 3])
    tokens[target : target + replaced] = new
    return b"".join(tokens)[:most]


def main() -> None:
    suffix = sys.argv.pop(1)
    with tempfile.NamedTemporaryFile(suffix=f".{suffix}") as file:

        def attempt(data: bytes) -> None:
            Path(file.name).write_bytes(with_checksum(data) if suffix == "metallib" else data)
            with suppress(pumice.Error):
                assert pumice.compile(file.name, auto_map=True).reflection

        atheris.Setup(sys.argv, attempt, **({"custom_mutator": mutate_text} if suffix in TEXTS else {}))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
