"""The folder of libraries and tools that stand in for NVIDIA's, and the environment that leads programs to it."""

from __future__ import annotations

import os
import platform
import shlex
import shutil
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from pumice import cache
from pumice.architecture import DEFAULT, parse_architecture, parse_gpu_count
from pumice.errors import UnsupportedError

_SITE = Path(__file__).parent.parent / "site"
_KEEP_PTX = "-gencode arch=compute_80,code=compute_80"
# nvcc refuses a second architecture when it is to write the code for one.
_NVCC = """for flag do
  case $flag in -ptx | --ptx | -cubin | --cubin)
    NVCC_APPEND_FLAGS=$(printf %s "$NVCC_APPEND_FLAGS" | sed 's/{flag}//')
  esac
done
exec {nvcc} "$@"
"""
# Where these clients mean to cache machine code, they get PTX, which must stay out of the caches that a GPU sees.
_CACHING_CLIENTS = ["cupy", "triton", "pycuda", "numba"]
# The module that serves each library. The folder `python` is not on the search path: only Python clients load those.
_SERVERS = {
    "libcuda.so.1": "pumice.cuda.server",
    "libcudart.so.12": "pumice.cuda.server",
    "libcudart.so.13": "pumice.cuda.server",
    "python/libnvrtc.so.13": "pumice.cuda.clients.nvrtc",
}
_EMPTY_LIBRARIES = ["python/libnvJitLink.so.12", "python/libnvJitLink.so.13"]


def _write_script(path: Path, text: str) -> None:
    path.write_text(f"#!/bin/sh\n{text}")
    path.chmod(0o755)


def _mirror_toolkit(nvcc: Path, path: Path) -> None:
    """Builds find the toolkit from nvcc's place, so its wrapper stands in a likeness of the toolkit."""
    (path / "bin").mkdir()
    for entry in nvcc.parent.parent.iterdir():
        if entry.name != "bin":
            (path / entry.name).symlink_to(entry)
    _write_script(path / "bin/nvcc", _NVCC.format(nvcc=shlex.quote(str(nvcc)), flag=_KEEP_PTX))


def _fill(path: Path) -> None:
    from pumice.cuda.loader.stubs import build  # it imports LLVM, which a warm cache does without

    (path / "python").mkdir()
    for library, server in _SERVERS.items():
        (path / library).write_bytes(build(library, import_module(server).names_in(library), server))
    for library in _EMPTY_LIBRARIES:
        (path / library).write_bytes(build(library, [], server=""))
    (path / "libcuda.so").symlink_to("libcuda.so.1")
    command = shlex.join([sys.executable, "-I", "-S", str(_SITE.parent / "clients/ptxas.py")])
    _write_script(path / "ptxas", f'exec {command} "$@"\n')


def _presentation(base: Mapping[str, str], arch: str | None, gpus: str | None) -> dict[str, str]:
    """Return the variables that describe the GPUs. An option overrides what an outer `pumice exec` has set."""
    if arch is None:
        architecture = parse_architecture(base.get("PUMICE_ARCH") or DEFAULT.capability, "PUMICE_ARCH")
    else:
        architecture = parse_architecture(arch, "the architecture")
    if gpus is None:
        count = parse_gpu_count(base.get("PUMICE_GPUS") or "1", "PUMICE_GPUS")
    else:
        count = parse_gpu_count(gpus, "the number of GPUs")
    return {"PUMICE_ARCH": architecture.capability, "PUMICE_GPUS": str(count)}


def environment(
    base: Mapping[str, str], device: str | None, arch: str | None = None, gpus: str | None = None
) -> dict[str, str]:
    """Return the variables to set on top of `base`."""
    presentation = _presentation(base, arch, gpus)
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise UnsupportedError("standing in for CUDA's libraries needs Linux on x86-64 or ARM64")
    home = cache.cached_folder(("cuda", sys.executable), _fill)

    def first_in(variable: str, entry: Path) -> str:
        return f"{entry}{os.pathsep}{base[variable]}" if base.get(variable) else str(entry)

    if os.pathsep in f"{home}{_SITE}":
        raise UnsupportedError(f"{home} and {_SITE} go on search paths, so they cannot contain {os.pathsep!r}")
    variables = {
        **presentation,
        "PUMICE_CUDA_DIR": str(home),
        "LD_LIBRARY_PATH": first_in("LD_LIBRARY_PATH", home),
        "LIBRARY_PATH": first_in("LIBRARY_PATH", home),
        "PYTHONPATH": first_in("PYTHONPATH", _SITE),
        "CUPY_COMPILE_WITH_PTX": "1",
        "CUPY_ACCELERATORS": "",  # CuPy's accelerators have a static runtime of their own
        "TRITON_LIBCUDA_PATH": str(home),
        "TRITON_PTXAS_PATH": str(home / "ptxas"),
        **{f"{client.upper()}_CACHE_DIR": str(cache.writable_folder(home / client)) for client in _CACHING_CLIENTS},
    }
    if "PUMICE_CUDA_DIR" not in base:  # else an outer `pumice exec` has seen to nvcc
        variables["NVCC_APPEND_FLAGS"] = f"{base.get('NVCC_APPEND_FLAGS', '')} -cudart shared {_KEEP_PTX}".strip()
        if nvcc := shutil.which("nvcc", path=base.get("PATH")):
            toolkit = cache.cached_folder(("toolkit", nvcc), lambda path: _mirror_toolkit(Path(nvcc).absolute(), path))
            variables["PATH"] = first_in("PATH", toolkit / "bin")
    if device:
        variables["PUMICE_DEVICE"] = device
    return variables
