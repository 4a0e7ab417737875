"""Fuzzes a reader with atheris. Only `pumice.Error` may come out of a compile.

Usage: python scripts/fuzz.py {ptx,comp,frag,air,metallib,spv} FOLDER_OF_SEEDS [-max_total_time=300]
"""

import hashlib
import random
import re
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

atheris = import_module("atheris")
atheris.instrument_imports(include=["pumice.frontends"]).__enter__()  # and never left, as Pumice imports lazily
pumice = import_module("pumice")

TEXTS = ("ptx", "comp", "frag")
NUMBERS = [b" " + text for text in b"0 -1 3 64 65536 2147483647 4294967296 99999999999999999999 1e999 0.5".split()]


def with_checksum(library: bytes) -> bytes:
    """Mutations would otherwise never get past it."""
    start, at = int.from_bytes(library[72:80], "little"), library.find(b"HASH") + 6
    return library[:at] + hashlib.sha256(library[start:]).digest() + library[at + 32 :]


def mutate_text(data: bytes, most: int, seed: int) -> bytes:
    """Whole tokens move, which keeps more inputs past the parser than single bytes do."""
    generator, tokens = random.Random(seed), re.findall(rb"\s*(?:[\w%]+|\S)", data)
    if len(tokens) < 2 or generator.random() < 0.2:
        return bytes(atheris.Mutate(data, most))
    to, start = (generator.randrange(len(tokens)) for _ in range(2))
    alike = [token for token in tokens if token[-1:].isalnum() == tokens[to][-1:].isalnum()]
    new = generator.choice([[generator.choice(alike)], [generator.choice(NUMBERS)], tokens[start : start + 5], []])
    tokens[to : to + generator.choice([1, 1, 1, 0, 3])] = new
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
