"""Readers of the source languages, and the choice among them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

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
_METAL_READERS: dict[str, Callable[[Any, PathLike, Options], Library]] = {
    "metallib": lambda air, item, options: air.open_metallib(Path(item)),
    "air": lambda air, item, options: air.open_bitcode(os.fspath(item), Path(item).read_bytes()),
    "llvm": lambda air, item, options: air.open_text(_read(item, options)),
}
_LANGUAGES = {".ptx": "ptx", ".cu": "cuda", ".fatbin": "fatbin", ".metallib": "metallib", ".air": "air", ".ll": "llvm"}


def _language(item: PathLike, options: Options) -> str:
    language = options.language or _LANGUAGES.get(Path(item).suffix)
    if language not in _LANGUAGES.values():
        raise UnsupportedError(
            f"cannot read {options.language or repr(os.fspath(item)[:200])}: "
            f"the file types are {', '.join(_LANGUAGES)}; text needs language='cuda', 'ptx' or 'llvm'"
        )
    return str(language)


def open_library(inputs: Inputs, options: Options) -> Library:
    """Several inputs are linked."""
    items = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not items:
        raise Error("there is nothing to load")
    languages, linking = [_language(item, options) for item in items], len(items) > 1
    if linking and _METAL_READERS.keys() & languages:
        raise UnsupportedError("Metal code cannot be linked with other files")
    try:
        if languages[0] in _METAL_READERS:
            return _METAL_READERS[languages[0]](import_module("pumice.frontends.air.module"), items[0], options)
        pairs = zip(items, languages, strict=True)
        return PtxLibrary([unit for item, language in pairs for unit in _READERS[language](item, options, linking)])
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}") from None
