"""CUDA C++, PTX and fat binaries, linked into one library."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from pumice.frontends import fatbin, nvrtc
from pumice.frontends.library import Options, PathLike
from pumice.frontends.ptx.module import PtxLibrary
from pumice.frontends.ptx.parser import parse_unit
from pumice.frontends.ptx.syntax import Unit


def _ptx(item: PathLike, options: Options, linking: bool) -> list[Unit]:
    return [parse_unit(options.read(item))]


def _cuda(item: PathLike, options: Options, linking: bool) -> list[Unit]:
    source = options.read(item)
    flags = [f"-D{name}={value}" for name, value in options.defines.items()]
    flags += [f"-I{os.fspath(folder)}" for folder in options.include_dirs]
    if linking:
        flags.append("-rdc=true")  # keeps the functions and variables that other files may use
    return [parse_unit(nvrtc.compile_to_ptx(source, flags), origin=source)]


def _fatbin(item: PathLike, options: Options, linking: bool) -> list[Unit]:
    return [parse_unit(source) for source in fatbin.ptx_in(os.fspath(item), Path(item).read_bytes())]


_READERS: dict[str, Callable[[PathLike, Options, bool], list[Unit]]] = {"ptx": _ptx, "cuda": _cuda, "fatbin": _fatbin}


def open_library(items: list[PathLike], languages: list[str], options: Options) -> PtxLibrary:
    linking = len(items) > 1
    units = []
    for item, language in zip(items, languages, strict=True):
        units += _READERS[language](item, options, linking)
    return PtxLibrary(units)
