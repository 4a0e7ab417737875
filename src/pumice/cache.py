"""Compiled artefacts on disk, keyed by all that went into them. Any entry may be lost at any time."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from pumice.version import __version__

Entry = tuple[Any, bytes]  # something that JSON can hold, and a blob

MAX_BYTES = 1 << 30
DRAFT = "pumice-draft-"
_OURS = re.compile(rf"[0-9a-f]{{64}}|{DRAFT}\w+")  # the folder may hold the user's files too
_IN_USE_SECONDS = 24 * 3600  # a folder is on the search paths of running programs
_unswept: dict[Path, int] = {}  # the bytes that this process has written since it last trimmed


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _compiler_identity() -> str:
    """The version alone would not notice an edit to a checkout."""
    return digest(__version__, sorted((str(p), p.stat().st_mtime_ns) for p in Path(__file__).parent.rglob("*.py")))


def path_for(key: object) -> Path:
    folder = os.environ.get("PUMICE_CACHE_DIR") or platformdirs.user_cache_path("pumice")
    return Path(folder).absolute() / digest(_compiler_identity(), os.getuid(), key)


def claim(path: Path) -> bool:
    """Whether an entry exists and is this user's own: it holds code that will run. Marks it as used."""
    try:
        is_own = path.lstat().st_uid == os.geteuid()
    except OSError:
        return False
    with suppress(OSError):
        os.utime(path, follow_symlinks=False)
    return is_own


def cached(key: object, build: Callable[[], Entry]) -> Entry:
    path = path_for(key)
    with suppress(OSError):
        stored = path.read_bytes() if claim(path) else b""
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            facts, _, blob = stored[32:].partition(b"\n")
            return json.loads(facts), blob
    built, blob = build()
    facts = json.dumps(built).encode()
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(prefix=DRAFT, dir=path.parent, delete=False) as file:
            size = file.write(hashlib.sha256(facts + b"\n" + blob).digest() + facts + b"\n" + blob)
        os.replace(file.name, path)
        _unswept[path.parent] = _unswept.get(path.parent, MAX_BYTES) + size
        if _unswept[path.parent] > MAX_BYTES // 16:
            _unswept[path.parent] = 0
            _trim(path.parent)
    return json.loads(facts), blob


def _trim(folder: Path) -> None:
    """Drops what was used longest ago, and with it whatever a killed process left half written."""
    entries = []
    for entry in os.scandir(folder):
        with suppress(OSError):
            if _OURS.fullmatch(entry.name):
                parts = Path(entry).rglob("*") if entry.is_dir(follow_symlinks=False) else [Path(entry)]
                entries.append((entry.stat().st_mtime, sum(part.lstat().st_size for part in parts), entry.path))
    total = 0
    for used, size, path in sorted(entries, reverse=True):
        total += size
        if total > MAX_BYTES * 7 // 8:
            with suppress(OSError):
                if not os.path.isdir(path):
                    os.unlink(path)
                elif time.time() - used > _IN_USE_SECONDS:
                    shutil.rmtree(path)
