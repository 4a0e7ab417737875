"""Pumice compiles GPU code to Vulkan SPIR-V, and runs compute kernels on any Vulkan GPU or on the CPU."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from pumice.errors import CompileError, Error, LaunchError, OutOfMemoryError, UnsupportedError
from pumice.float_mode import in_default_float_mode
from pumice.version import __version__

if TYPE_CHECKING:
    from pumice.compiler import Shader, compile
    from pumice.runtime.array import Array
    from pumice.runtime.device import Device
    from pumice.runtime.kernel import Kernel
    from pumice.runtime.metal_kernel import metal_kernel
    from pumice.runtime.module import Module
    from pumice.runtime.texture import Sampler, Texture

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "Error",
    "Kernel",
    "LaunchError",
    "Module",
    "OutOfMemoryError",
    "Sampler",
    "Shader",
    "Texture",
    "UnsupportedError",
    "__version__",
    "compile",
    "metal_kernel",
]

# Loaded on first use, so that compiling a shader imports neither NumPy nor llvmlite.
_HOMES = {
    "Shader": "compiler",
    "compile": "compiler",
    "Array": "runtime.array",
    "Device": "runtime.device",
    "Kernel": "runtime.kernel",
    "metal_kernel": "runtime.metal_kernel",
    "Module": "runtime.module",
    "Sampler": "runtime.texture",
    "Texture": "runtime.texture",
}

if not TYPE_CHECKING:

    @in_default_float_mode  # importing the compiler works out float constants
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'pumice' has no attribute {name!r}")
        return getattr(import_module(f"pumice.{_HOMES[name]}"), name)
