"""Prepares this process for its CUDA clients, and adapts each as it is imported."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from pumice.cuda.loader.table import open_stubs
from pumice.errors import UnsupportedError
from pumice.frontends.nvrtc import installation


def _adapt_pycuda(compiler: Any) -> None:
    """It asks nvcc for a cubin. A fat binary for the same architecture holds the PTX too."""
    original = compiler.compile_plain

    def compile_plain(source: str, options: Any, keep: bool, nvcc: str, cache_dir: Any, target: str = "cubin") -> Any:
        return original(source, options, keep, nvcc, cache_dir, "fatbin" if target == "cubin" else target)

    compiler.compile_plain = compile_plain


def _in_cupy_module(name: str) -> Callable[[ModuleType], None]:
    return lambda module: getattr(import_module("pumice.cuda.clients.cupy"), name)(module)


_ADAPTERS: dict[str, Callable[[ModuleType], None]] = {
    "cupy_backends.cuda.api.runtime": _in_cupy_module("replace_runtime"),
    "cupy.cuda.thrust": _in_cupy_module("replace_thrust"),
    "pycuda.compiler": _adapt_pycuda,
}


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in _ADAPTERS else None
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            _ADAPTERS[name](module)

        spec.loader.exec_module = execute_and_adapt
        found: ModuleSpec = spec
        return found


@cache
def install() -> None:
    """A library that is loaded answers for its name, wherever a client then looks for it.

    nvJitLink would make machine code. Finding it empty, clients fall back on the driver's linker.
    """
    for library in ("libcuda.so.1", "libcudart.so.12", "libcudart.so.13"):
        open_stubs(library)
    for version in (12, 13):
        open_stubs(f"python/libnvJitLink.so.{version}")
    with suppress(UnsupportedError):
        installation()
        open_stubs("python/libnvrtc.so.13")
    sys.meta_path.insert(0, _Finder)
