"""Readers of the source languages, and the choice among them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pumice.errors import Error, UnsupportedError
from pumice.frontends import fatbin, nvrtc
from pumice.frontends.library import Library
from pumice.frontends.ptx.module import PtxLibrary
from pumice.frontends.ptx.parser import parse_unit
from pumice.frontends.ptx.syntax import Unit
from pumice.source import Source

PathLike = str | os.PathLike[str]
Inputs = PathLike | Sequence[PathLike]


class Options(NamedTuple):
    """With a `language`, a string is source text and not a path."""

    language: str | None = None
    defines: Mapping[str, object] = {}
    include_dirs: Sequence[PathLike] = ()


def _read(item: PathLike, options: Options) -> Source:
    return Source("<string>", item) if options.language and isinstance(item, str) else Source.read(Path(item))


def _ptx(item: PathLike, options: Options, linking: bool) -> list[Unit]:
    return [parse_unit(_read(item, options))]


def _cuda(item: PathLike, options: Options, linking: bool) -> list[Unit]:
    source = _read(item, options)
    flags = [f"-D{name}={value}" for name, value in options.defines.items()]
    flags += [f"-I{os.fspath(folder)}" for folder in options.include_dirs]
    return [parse_unit(nvrtc.compile_to_ptx(source, flags + ["-rdc=true"] * linking), origin=source)]


def _fatbin(item: PathLike, options: Options, linking: bool) -> list[Unit]:
    return [parse_unit(source) for source in fatbin.ptx_in(os.fspath(item), Path(item).read_bytes())]


_READERS: dict[str, Callable[[PathLike, Options, bool], list[Unit]]] = {"ptx": _ptx, "cuda": _cuda, "fatbin": _fatbin}
_LANGUAGES = {".ptx": "ptx", ".cu": "cuda", ".fatbin": "fatbin"}


def open_library(inputs: Inputs, options: Options) -> Library:
    """Several inputs are linked."""
    items = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not items:
        raise Error("there is nothing to load")
    units = []
    for item in items:
        language = options.language or _LANGUAGES.get(Path(item).suffix)
        if language not in _READERS:
            raise UnsupportedError(
                f"cannot read {options.language or repr(os.fspath(item)[:200])}: "
                f"the file types are {', '.join(_LANGUAGES)}; text needs language='cuda' or 'ptx'"
            )
        try:
            units += _READERS[language](item, options, len(items) > 1)
        except OSError as error:
            raise Error(f"cannot read {error.filename}: {error.strerror}") from None
    return PtxLibrary(units)
