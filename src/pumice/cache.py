"""Compiled artefacts on disk, keyed by all that went into them. Any entry may be lost at any time."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from pumice.version import __version__

Entry = tuple[Any, bytes]  # something that JSON can hold, and a blob


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _compiler_identity() -> str:
    """The version alone would not notice an edit to a checkout."""
    return digest(__version__, sorted((str(p), p.stat().st_mtime_ns) for p in Path(__file__).parent.rglob("*.py")))


def path_for(key: object) -> Path:
    folder = os.environ.get("PUMICE_CACHE_DIR") or platformdirs.user_cache_path("pumice")
    return Path(folder).absolute() / digest(_compiler_identity(), key)


def cached(key: object, build: Callable[[], Entry]) -> Entry:
    path = path_for(key)
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            facts, _, blob = stored[32:].partition(b"\n")
            return json.loads(facts), blob
    built, blob = build()
    facts = json.dumps(built).encode()
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(hashlib.sha256(facts + b"\n" + blob).digest() + facts + b"\n" + blob)
        os.replace(file.name, path)
    return json.loads(facts), blob
