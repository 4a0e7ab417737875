"""Readers of the source languages, and the choice among them. Each is imported when it is first needed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from pumice.errors import Error, UnsupportedError
from pumice.frontends.library import Library, Options, PathLike
from pumice.frontends.stages import SUFFIXES, suffix_of

__all__ = ["Inputs", "Options", "PathLike", "open_library"]

Inputs = PathLike | Sequence[PathLike]


class _Language(NamedTuple):
    module: str  # whose `open_library` reads the language
    suffixes: Sequence[str]


_LANGUAGES = {
    "cuda": _Language("cuda", ["cu"]),
    "ptx": _Language("cuda", ["ptx"]),
    "fatbin": _Language("cuda", ["fatbin"]),
    "metal": _Language("metal.module", ["metal"]),
    "metallib": _Language("air.module", ["metallib"]),
    "air": _Language("air.module", ["air"]),
    "llvm": _Language("air.module", ["ll"]),
    "glsl": _Language("glsl.module", ["glsl", *SUFFIXES]),
    "spirv": _Language("spirv.module", ["spv"]),
    "ir": _Language("ir_text", ["ir"]),
    "slang": _Language("slang", ["slang"]),
    "hlsl": _Language("hlsl.module", ["hlsl"]),
}
_BY_SUFFIX = {suffix: name for name, language in _LANGUAGES.items() for suffix in language.suffixes}
# The options that only some languages have, and those languages.
_SPECIAL_OPTIONS = {
    "matrix_layout": ("slang", "hlsl"),
    "enable_16bit_types": ("slang", "hlsl"),
    "register_shifts": ("hlsl",),
}


def _language(item: PathLike, options: Options) -> str:
    language = options.language or _BY_SUFFIX.get(suffix_of(item), "glsl" if options.stage else "")
    if language not in _LANGUAGES:
        suffixes = ", ".join(f".{suffix}" for suffix in _BY_SUFFIX)
        raise UnsupportedError(
            f"cannot read {options.language or repr(os.fspath(item)[:200])}: the file types are "
            f"{suffixes}; text needs language='cuda', 'ptx', 'metal', 'llvm', 'glsl', 'slang' or 'hlsl'"
        )
    for option, languages in _SPECIAL_OPTIONS.items():
        if getattr(options, option) and language not in languages:
            raise UnsupportedError(f"the option {option} is for {' and '.join(languages)}, and this is {language}")
    return language


def open_library(inputs: Inputs, options: Options) -> Library:
    """Several inputs are linked into one library."""
    items = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not items:
        raise Error("there is nothing to load")
    languages = [_language(item, options) for item in items]
    modules = {_LANGUAGES[language].module for language in languages}
    if len(items) > 1 and modules not in ({"cuda"}, {"metal.module"}):
        raise UnsupportedError("only CUDA's files can be linked with each other, or files of Metal source")
    try:
        library: Library = import_module(f"{__name__}.{modules.pop()}").open_library(items, languages, options)
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}") from None
    return library
