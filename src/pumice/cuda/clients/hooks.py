"""Prepares this process for its CUDA clients, and adapts each as it is imported."""

from __future__ import annotations

import ctypes
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import version
from types import ModuleType
from typing import Any

from pumice.cuda.clients import cupy, source_lines, torch
from pumice.cuda.libraries import NUMERICAL_LIBRARIES
from pumice.cuda.loader.table import open_stubs
from pumice.float_mode import in_default_float_mode

HARMLESS_WARNING = "libnvJitLink.* is too old"
_PYCUDA_FILE = "kernel.cu"  # in a temporary folder


def _adapt_pycuda(compiler: Any) -> None:
    """PyCUDA asks nvcc for a cubin. A fat binary for the same architecture holds the PTX too."""
    original = compiler.compile_plain

    def compile_plain(source: str, options: Any, keep: bool, nvcc: str, cache_dir: Any, target: str = "cubin") -> Any:
        if target == "cubin" and source_lines.are_wanted():
            ptx = original(source, [*options, *source_lines.missing_from(options)], keep, nvcc, cache_dir, "ptx")
            return source_lines.with_sources(ptx, {_PYCUDA_FILE: source})
        return original(source, options, keep, nvcc, cache_dir, "fatbin" if target == "cubin" else target)

    compiler.compile_plain = compile_plain


def _adapt_bindings(runtime: Any) -> None:
    """cuda.bindings has NVIDIA's runtime linked in. Its Python layer and CuPy call that through these pointers."""
    stubs = open_stubs(f"libcudart.so.{version('cuda-bindings').partition('.')[0]}")
    for name, capsule in runtime.__pyx_capi__.items():
        if stub := getattr(stubs, "cudaRuntimeGetVersion" if name == "getLocalRuntimeVersion" else name, None):
            ctypes.pythonapi.PyCapsule_SetPointer(ctypes.py_object(capsule), stub)


def _adapt_pathfinder(pathfinder: Any) -> None:
    """CuPy and nvmath-python find libraries with this. It prefers NVIDIA's wheels to all but a loaded library."""
    for library in NUMERICAL_LIBRARIES:
        open_stubs(library)


_ADAPTERS: dict[str, Callable[[ModuleType], None]] = {
    "cuda.bindings.cyruntime": _adapt_bindings,
    "cuda.pathfinder": _adapt_pathfinder,
    "cupy.cuda": cupy.adapt_pools,
    "cupy.cuda.compiler": cupy.adapt_compiler,
    "cupy.cuda.cub": cupy.adapt_cub,
    "cupy.cuda.thrust": cupy.adapt_sorts,
    "cupy.fft._callback": cupy.adapt_callbacks,
    "cupy.random._generator_api": cupy.adapt_generators,
    "numba.cuda.dispatcher": source_lines.adapt_numba,
    "pycuda.compiler": _adapt_pycuda,
    "torch": torch.adapt_torch,
    "torch.utils.cpp_extension": torch.adapt_extensions,
    "torch.version": torch.adapt_version,
    "torchvision.extension": torch.adapt_torchvision,
}


class _Finder:
    """Makes the import of a module that has an adapter run the adapter too."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in _ADAPTERS else None
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            in_default_float_mode(_ADAPTERS[name])(module)  # it may import the compiler, which has float constants

        spec.loader.exec_module = execute_and_adapt
        found: ModuleSpec = spec
        return found


@cache
def install() -> None:
    """Load the libraries of stubs, since a loaded library answers for its name wherever a client then looks for it.

    nvJitLink would make machine code. Clients find no public name in its stand-in, and use the driver's linker.
    """
    for library in ("libcuda.so.1", "libcudart.so.12", "libcudart.so.13"):
        open_stubs(library)
    for major in (12, 13):
        open_stubs(f"python/libnvJitLink.so.{major}")
    warnings.filterwarnings("ignore", HARMLESS_WARNING)
    for major in (12, 13):
        if f"PUMICE_NVRTC_{major}" in os.environ:  # without NVRTC, there is nothing to pass its calls on to
            open_stubs(f"nvrtc{major}/libnvrtc.so.{major}")
    sys.meta_path.insert(0, _Finder)
