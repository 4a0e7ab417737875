"""Readers of the source languages, and the choice among them. Each is imported when it is first needed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib import import_module

from pumice.errors import Error, UnsupportedError
from pumice.frontends.library import Library, Options, PathLike

__all__ = ["Inputs", "Options", "PathLike", "open_library"]

Inputs = PathLike | Sequence[PathLike]

GLSL_STAGES = "vert tesc tese geom frag comp task mesh rgen rint rahit rchit rmiss rcall".split()
# The module whose `open_library` reads each language, and the suffixes of its files.
_LANGUAGES = {
    "cuda": ("cuda", "cu"),
    "ptx": ("cuda", "ptx"),
    "fatbin": ("cuda", "fatbin"),
    "metallib": ("air.module", "metallib"),
    "air": ("air.module", "air"),
    "llvm": ("air.module", "ll"),
    "glsl": ("glsl.module", " ".join(["glsl", *GLSL_STAGES])),
    "spirv": ("spirv.module", "spv"),
    "slang": ("slang", "slang"),
    "hlsl": ("slang", "hlsl"),
}
_BY_SUFFIX = {f".{suffix}": language for language, (_, suffixes) in _LANGUAGES.items() for suffix in suffixes.split()}


def _language(item: PathLike, options: Options) -> str:
    language = options.language or _BY_SUFFIX.get(os.path.splitext(item)[1], "glsl" if options.stage else None)
    if language not in _LANGUAGES:
        raise UnsupportedError(
            f"cannot read {options.language or repr(os.fspath(item)[:200])}: the file types are "
            f"{', '.join(_BY_SUFFIX)}; text needs language='cuda', 'ptx', 'llvm', 'glsl', 'slang' or 'hlsl'"
        )
    return str(language)


def open_library(inputs: Inputs, options: Options) -> Library:
    """Several inputs are linked."""
    items = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not items:
        raise Error("there is nothing to load")
    languages = [_language(item, options) for item in items]
    homes = {_LANGUAGES[language][0] for language in languages}
    if len(items) > 1 and homes != {"cuda"}:
        raise UnsupportedError("only CUDA's files can be linked with others")
    try:
        library: Library = import_module(f"{__name__}.{homes.pop()}").open_library(items, languages, options)
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}") from None
    return library
