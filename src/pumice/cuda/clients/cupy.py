"""Keeps CuPy away from its modules that have NVIDIA's runtime linked in, whose kernels cannot run on Pumice."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pumice.float_mode import in_default_float_mode

_INCLUDE = Path(__file__).with_name("include")


def adapt_sorts(module: Any) -> None:
    from pumice.cuda.clients import thrust

    for name in ("sort", "argsort", "lexsort"):
        setattr(module, name, in_default_float_mode(getattr(thrust, name)))  # else subnormals may compare equal


def adapt_generators(module: Any) -> None:
    from pumice.cuda.libraries import cupy_generators

    cupy_generators.adapt(module)


def adapt_cub(module: Any) -> None:
    from pumice.cuda.clients import cub

    for name in ("device_reduce", "device_scan", "device_histogram"):
        setattr(module, name, in_default_float_mode(getattr(cub, name)))
    module.device_segmented_reduce = module.device_reduce


def adapt_callbacks(module: Any) -> None:
    """For a legacy callback, CuPy would link a module with cuFFT's static library. NVRTC compiles both kinds here."""
    original = module.set_cufft_callbacks

    def set_cufft_callbacks(
        cb_load: Any = None, cb_store: Any = None, *, cb_ver: str = "legacy", nvrtc_options: Any = (), **others: Any
    ) -> Any:
        if cb_ver == "legacy":
            message = 'Using the legacy callback is considered deprecated, please switch to use cb_ver="jit" instead'
            warnings.warn(message, DeprecationWarning, stacklevel=2)  # as CuPy does
            cb_load, cb_store = (f"#include <cufftXt.h>\n{code}" if code else None for code in (cb_load, cb_store))
            cb_ver = "jit"
        headers = module.find_nvidia_header_directory("cufft") or _INCLUDE
        return original(cb_load, cb_store, cb_ver=cb_ver, nvrtc_options=(*nvrtc_options, f"-I{headers}"), **others)

    module.set_cufft_callbacks = staticmethod(set_cufft_callbacks)  # CuPy makes it an attribute of a class


def adapt_compiler(module: Any) -> None:
    """CuPy asks nvcc for a cubin, and links relocatable code with libcudadevrt.a. PTX needs neither step."""
    original = module.compile_using_nvcc

    def compile_using_nvcc(
        source: str,
        options: Iterable[str] = (),
        arch: str | None = None,
        filename: str = "kern.cu",
        code_type: str = "cubin",
        separate_compilation: bool = False,
        log_stream: object = None,
    ) -> Any:
        flags = tuple("-rdc=true" if option in module._rdc_flags else option for option in options)
        return original(source, flags, arch, filename, "ptx" if code_type == "cubin" else code_type, False, log_stream)

    module.compile_using_nvcc = compile_using_nvcc
    module._is_cudadevrt_needed = lambda options: False
