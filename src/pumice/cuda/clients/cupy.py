"""Keeps CuPy away from its modules that have NVIDIA's runtime linked in, whose kernels cannot run on Pumice."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable
from typing import Any

from pumice.cuda.clients import source_lines
from pumice.float_mode import in_default_float_mode

_INCLUDES_CUFFT = re.compile(r'#\s*include\s*[<"]cufft(Xt)?\.h[>"]')
# Each type of a transform's elements has a letter in the names of its callbacks' types, a name, and a meaning.
_CUFFT_ELEMENTS = [
    ("R", "cufftReal", "float"),
    ("D", "cufftDoubleReal", "double"),
    ("C", "cufftComplex", "cuComplex"),
    ("Z", "cufftDoubleComplex", "cuDoubleComplex"),
]


def adapt_pools(module: Any) -> None:
    if os.environ.get("PUMICE_CHECK", "0") not in ("", "0"):
        from pumice.cuda.clients import cupy_pools

        cupy_pools.install(module)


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


def _types_of_callbacks() -> str:
    """Return the part of cufftXt.h that a callback needs."""
    types = []
    for letter, name, meaning in _CUFFT_ELEMENTS:
        types.append(f"using {name} = {meaning};")
        for prefix, offset in [("cufftCallback", "size_t"), ("cufftJITCallback", "unsigned long long")]:
            types.append(f"using {prefix}Load{letter} = {name} (*)(void *, {offset}, void *, void *);")
            types.append(f"using {prefix}Store{letter} = void (*)(void *, {offset}, {name}, void *, void *);")
    return f"#include <cuComplex.h>\n{' '.join(types)}"


def adapt_callbacks(module: Any) -> None:
    """For a legacy callback, CuPy would link a module with cuFFT's static library. NVRTC compiles both kinds here."""
    original = module.set_cufft_callbacks

    def completed(code: Any, is_legacy: bool) -> Any:
        if not code or not isinstance(code, str):
            return code or None
        if is_legacy:
            code = f"#include <cufftXt.h>\n{code}"
        if module.find_nvidia_header_directory("cufft"):
            return code
        return _INCLUDES_CUFFT.sub(_types_of_callbacks(), code)

    def set_cufft_callbacks(cb_load: Any = None, cb_store: Any = None, *, cb_ver: str = "legacy", **others: Any) -> Any:
        is_legacy = cb_ver == "legacy"
        if is_legacy:
            message = 'Using the legacy callback is considered deprecated, please switch to use cb_ver="jit" instead'
            warnings.warn(message, DeprecationWarning, stacklevel=2)  # as CuPy does
        callbacks = completed(cb_load, is_legacy), completed(cb_store, is_legacy)
        return original(*callbacks, cb_ver="jit" if is_legacy else cb_ver, **others)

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
    source_lines.adapt_cupy(module)
