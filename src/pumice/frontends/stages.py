"""The names of shader stages in files' suffixes, in options and in `#pragma shader_stage`."""

from __future__ import annotations

import os
from collections.abc import Iterable

from pumice.ir.shader import STAGES

# From a file's suffix to the IR's name of the stage.
SUFFIXES = dict(
    zip("vert tesc tese geom frag comp task mesh rgen rint rahit rchit rmiss rcall".split(), STAGES, strict=True)
)
_SPELLINGS = {
    **{stage: suffix for suffix, stage in SUFFIXES.items()},
    "tesscontrol": "tesc",
    "tesseval": "tese",
    "raygen": "rgen",
    "intersect": "rint",
    "anyhit": "rahit",
    "closest": "rchit",
}


def suffix_of(path: str | os.PathLike[str]) -> str:
    """A file's suffix with no dot, in lower case however it is written."""
    return os.path.splitext(path)[1].removeprefix(".").lower()


def without_language_suffix(name: str) -> str:
    """`a.frag.glsl` and `a.frag.hlsl` both give `a.frag`."""
    return os.path.splitext(name)[0] if suffix_of(name) in ("glsl", "hlsl") else name


def choose_stage(file: str, given: str | None, pragmas: Iterable[str] = ()) -> str:
    """The stage that an option, a pragma or else the file's name asks for. A known stage is spelt as its suffix."""
    prefix = "shader_stage("
    stated = [pragma[len(prefix) : -1] for pragma in pragmas if pragma.startswith(prefix)]
    stage = given or (stated[0] if stated else suffix_of(without_language_suffix(file)))
    return _SPELLINGS.get(stage, stage)
