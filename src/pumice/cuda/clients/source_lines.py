"""Has each client's compiler keep the source's lines in its PTX, for the checker and the profiler.

Triton always does. The options go in where a client's own cache sees them, so that it keeps such code apart.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import wraps
from typing import Any

OPTION = "-lineinfo"
_VARIABLE = "PUMICE_LINES"
_OPTIONS_WITH_LINES = {OPTION, "--generate-line-info", "-G", "--device-debug"}


def variables(base: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment variables that ask for lines. With `-g`, the host's code has them too."""
    return {_VARIABLE: "1", "NVCC_APPEND_FLAGS": f"{base.get('NVCC_APPEND_FLAGS', '')} {OPTION} -g".strip()}


def are_wanted() -> bool:
    return bool(os.environ.get(_VARIABLE))


def missing_from(options: Iterable[str]) -> tuple[str, ...]:
    """Returns what to add to the options of nvcc or NVRTC."""
    return (OPTION,) if are_wanted() and _OPTIONS_WITH_LINES.isdisjoint(options) else ()


def with_sources(ptx: bytes, sources: Mapping[str, str]) -> bytes:
    """Returns PTX that carries the text of these sources, which are strings or files that will not last."""
    from pumice.frontends.ptx.line_info import source_comments

    return ptx + source_comments(os.fsdecode(ptx), sources).encode()


def adapt_cupy(compiler: Any) -> None:
    original = compiler._compile_module_with_cache

    @wraps(original)
    def compile_with_lines(source: str, options: tuple[str, ...] = (), **others: Any) -> Any:
        return original(source, (*options, *missing_from(options)), **others)

    if are_wanted():
        compiler._compile_module_with_cache = compile_with_lines


def adapt_numba(dispatcher: Any) -> None:
    original = dispatcher.compile_cuda

    @wraps(original)
    def compile_with_lines(*arguments: Any, **options: Any) -> Any:
        return original(*arguments, **options | {"lineinfo": options.get("lineinfo") or not options.get("debug")})

    if are_wanted():
        dispatcher.compile_cuda = compile_with_lines


def adapt_torch_extensions(extensions: Any) -> None:
    """Ninja then builds again an extension that was built without lines."""
    extensions.COMMON_NVCC_FLAGS += missing_from(extensions.COMMON_NVCC_FLAGS)
