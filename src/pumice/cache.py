"""Compiled artefacts on disk, keyed by all that went into them. Any entry may be lost or damaged at any time.

The keys hold the content of Pumice's source and not its place, so a cache serves any installation of one version.

An entry is a file that starts with its checksum, or a folder with a list of its content. Entries hold code that will
run, so only the user's own are trusted. A new entry is written under a draft's name, and renamed when it is whole.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import resource
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from pumice.errors import Error
from pumice.float_mode import in_default_float_mode

Entry = tuple[Any, bytes]  # something that JSON can hold, and a blob

MAX_BYTES = 1 << 30
_PACKAGE = os.path.dirname(__file__)
_DRAFT = "pumice-draft-"
_OURS = re.compile(rf"[0-9a-f]{{64}}|{_DRAFT}\w+")  # the cache's folder may hold the user's files too
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_MANIFEST = "manifest.json"
_PRIVATE = 0o700
_IN_USE_SECONDS = 24 * 3600  # a folder is on the search paths of running programs
_written_since_trim: dict[Path, int] = {}  # by this process, in bytes


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _compiler_identity() -> str:
    """Returns a digest of Pumice's own source, since the version alone would not notice an edit to a checkout.

    Reading all the files takes longer than the rest of a warm start, so the digest is kept under their paths and times.
    """
    paths = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(_PACKAGE)
        for name in names
        if os.path.basename(folder) != "__pycache__"
    )
    stamps = [
        (path, status.st_mtime_ns, status.st_size) for path, status in zip(paths, map(os.stat, paths), strict=True)
    ]
    entry = _own(_home() / digest(stamps))
    identity = _read(entry)
    if identity is None:
        contents = [(path.removeprefix(_PACKAGE), hashlib.sha256(Path(path).read_bytes()).digest()) for path in paths]
        identity = digest(contents).encode()
        _try_to_write(entry, identity)
    return identity.decode()


def _home() -> Path:
    return Path(os.environ.get("PUMICE_CACHE_DIR") or platformdirs.user_cache_path("pumice")).absolute()


def _path_for(key: object, home: Path) -> Path:
    return _own(home / digest(_compiler_identity(), key))


def _own(path: Path) -> Path:
    """Return the path itself or, where users share a folder and another has taken that name, this user's own."""
    with suppress(OSError):
        if path.lstat().st_uid != os.geteuid():
            return path.with_name(digest(path.name, os.geteuid()))
    return path


def _claim(path: Path) -> bool:
    """Return whether an entry exists and is this user's own, and mark it as used."""
    try:
        is_own = path.lstat().st_uid == os.geteuid()
    except OSError:
        return False
    with suppress(OSError):
        os.utime(path, follow_symlinks=False)
    return is_own


def _checksum(path: Path, content: bytes) -> bytes:
    """It covers the name too, so an entry that has another's content is damaged."""
    return hashlib.sha256(path.name.encode() + content).digest()


def cached(key: object, build: Callable[[], Entry]) -> Entry:
    """Return the entry for a key, which is built if need be. It never depends on the host's floating-point mode."""
    content = fetch(key)
    if content is None:
        facts, blob = in_default_float_mode(build)()
        content = json.dumps(facts).encode() + b"\n" + blob
        store(key, content)
    text, _, blob = content.partition(b"\n")
    return json.loads(text), blob


def fetch(key: object) -> bytes | None:
    return _read(_path_for(key, _home()))


def store(key: object, content: bytes) -> None:
    _try_to_write(_path_for(key, _home()), content)


def _try_to_write(path: Path, content: bytes) -> None:
    with suppress(OSError):
        _write(path, _checksum(path, content) + content)


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes() if _claim(path) else b""
    except OSError:
        return None
    content = stored[_CHECKSUM_BYTES:]
    return content if stored[:_CHECKSUM_BYTES] == _checksum(path, content) else None


def _write(path: Path, data: bytes) -> None:
    limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    if limit != resource.RLIM_INFINITY and len(data) > limit:
        return  # SIGXFSZ would end a native program
    home = path.parent
    home.mkdir(mode=_PRIVATE, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=_DRAFT, dir=home)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    # A process trims at its first write, and then each time that it has written a sixteenth of the limit.
    _written_since_trim[home] = _written_since_trim.get(home, MAX_BYTES) + len(data)
    if _written_since_trim[home] > MAX_BYTES // 16:
        _written_since_trim[home] = 0
        _trim(home)


def cached_folder(key: object, fill: Callable[[Path], None]) -> Path:
    """Return a folder that holds what `fill` puts in one. Others may add files to it.

    Programs need the folder on disk, so if the cache cannot take it, it goes with the temporary files.
    """
    try:
        return _folder_in(_home(), key, fill)
    except OSError as error:
        reason = f"cannot write to the cache in {_home()} ({error.strerror})"
    try:
        return _folder_in(_spare_home(), key, fill)
    except OSError as error:
        raise Error(
            f"{reason}, nor to a temporary folder ({error.strerror}): make room, or set PUMICE_CACHE_DIR"
        ) from None


def writable_folder(preferred: Path) -> Path:
    """Return a folder of the cache or, if no file can be written there, its counterpart among the temporary files."""
    try:
        preferred.mkdir(exist_ok=True)
        with tempfile.TemporaryFile(dir=preferred, buffering=0) as probe:
            probe.write(b"\0")
    except OSError:
        with suppress(OSError):
            spare = _spare_home() / digest(preferred)
            spare.mkdir(exist_ok=True)
            return spare
    return preferred


def _spare_home() -> Path:
    home = Path(tempfile.gettempdir(), f"pumice-{os.geteuid()}")
    home.mkdir(mode=_PRIVATE, exist_ok=True)
    return home if _claim(home) else Path(tempfile.mkdtemp(prefix="pumice-"))


def _folder_in(home: Path, key: object, fill: Callable[[Path], None]) -> Path:
    path = _path_for(key, home)
    if _is_intact(path):
        return path
    home.mkdir(mode=_PRIVATE, parents=True, exist_ok=True)
    with _locked(home), tempfile.TemporaryDirectory(prefix=_DRAFT, dir=home, ignore_cleanup_errors=True) as drafts:
        if not _is_intact(path):  # another process may have been quicker
            new = Path(drafts, "new")
            new.mkdir(mode=_PRIVATE)
            fill(new)
            (new / _MANIFEST).write_text(json.dumps(_describe_all(new)))
            if os.path.lexists(path):
                path.rename(Path(drafts, "damaged"))
            new.rename(path)
    with suppress(OSError):
        _trim(home)
    return path


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _describe(path: Path) -> str:
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    if path.is_dir():
        return "folder"
    kind = "program" if path.stat().st_mode & stat.S_IXUSR else "file"
    return f"{kind} {hashlib.sha256(path.read_bytes()).hexdigest()}"


def _describe_all(top: Path) -> dict[str, str]:
    paths = [Path(folder, name) for folder, subfolders, files in os.walk(top) for name in (*subfolders, *files)]
    return {str(path.relative_to(top)): _describe(path) for path in paths}


def _is_intact(folder: Path) -> bool:
    if not _claim(folder):
        return False
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        return isinstance(manifest, dict) and all(_describe(folder / name) == text for name, text in manifest.items())
    except (OSError, ValueError):
        return False


class _Usage(NamedTuple):
    last_used: float
    size: int
    path: str


def _trim(home: Path) -> None:
    """Drop what was used longest ago, and with it whatever a killed process left half written."""
    usages = []
    for entry in os.scandir(home):
        with suppress(OSError):
            if _OURS.fullmatch(entry.name):
                status = entry.stat(follow_symlinks=False)
                is_folder = stat.S_ISDIR(status.st_mode)
                size = sum(part.lstat().st_size for part in Path(entry).rglob("*")) if is_folder else status.st_size
                usages.append(_Usage(status.st_mtime, size, entry.path))
    total = 0
    for usage in sorted(usages, reverse=True):
        total += usage.size
        if total > MAX_BYTES * 7 // 8:  # the rest is room for what is written before the next trim
            with suppress(OSError):
                if not os.path.isdir(usage.path):
                    os.unlink(usage.path)
                elif time.time() - usage.last_used > _IN_USE_SECONDS:
                    shutil.rmtree(usage.path)
