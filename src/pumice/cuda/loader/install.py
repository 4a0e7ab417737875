"""The folder of libraries and tools that stand in for NVIDIA's, and the environment that leads programs to it."""

from __future__ import annotations

import os
import platform
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from pumice import cache
from pumice.errors import UnsupportedError

_SITE = Path(__file__).parent.parent / "site"
_KEEP_PTX = "-gencode arch=compute_80,code=compute_80"
# nvcc refuses a second architecture when it is to write the code for one.
_NVCC = f"""for flag do
  case $flag in -ptx | --ptx | -cubin | --cubin)
    NVCC_APPEND_FLAGS=$(printf %s "$NVCC_APPEND_FLAGS" | sed 's/{_KEEP_PTX}//')
  esac
done
exec "$PUMICE_NVCC" "$@"
"""
_RUNTIMES = ["libcudart.so.12", "libcudart.so.13"]


def folder() -> Path:
    """Built on first use. Without a cache that can be written, it is built anew."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise UnsupportedError("standing in for CUDA's libraries needs Linux on x86-64")
    path = cache.path_for(("cuda", sys.executable))
    if not path.is_dir():
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=path.parent))
        except OSError:
            path = draft = Path(tempfile.mkdtemp(prefix="pumice-"))
        _fill(draft)
        try:
            draft.rename(path)
        except OSError:  # another process was quicker
            shutil.rmtree(draft)
    return path


def _fill(path: Path) -> None:
    build = import_module("pumice.cuda.loader.stubs").build
    libraries = {"libcuda.so.1": "pumice.cuda.server", **dict.fromkeys(_RUNTIMES, "pumice.cuda.server")}
    # Out of the search path: only Python clients are given these.
    libraries |= {"python/libnvrtc.so.13": "pumice.cuda.clients.nvrtc"}
    (path / "python").mkdir()
    (path / "bin").mkdir()
    for library, server in libraries.items():
        (path / library).write_bytes(build(library, import_module(server).names_in(library), server))
    for version in (12, 13):
        (path / f"python/libnvJitLink.so.{version}").write_bytes(build(f"libnvJitLink.so.{version}", [], "sys"))
    (path / "libcuda.so").symlink_to("libcuda.so.1")
    command = shlex.join([sys.executable, "-I", "-S", str(_SITE.parent / "clients/ptxas.py")])
    for name, script in (("ptxas", f'exec {command} "$@"\n'), ("bin/nvcc", _NVCC)):
        (path / name).write_text(f"#!/bin/sh\n{script}")
        (path / name).chmod(0o755)


def environment(base: Mapping[str, str], device: str | None) -> dict[str, str]:
    """The variables to set on top of `base`."""
    home = folder()

    def first_in(variable: str, entry: Path) -> str:
        return os.pathsep.join([str(entry), *filter(None, [base.get(variable)])])

    if os.pathsep in f"{home}{_SITE}":
        raise UnsupportedError(f"{home} and {_SITE} go on search paths, so they cannot contain {os.pathsep!r}")
    variables = {
        "PUMICE_CUDA_DIR": str(home),
        "LD_LIBRARY_PATH": first_in("LD_LIBRARY_PATH", home),
        "LIBRARY_PATH": first_in("LIBRARY_PATH", home),
        "PYTHONPATH": first_in("PYTHONPATH", _SITE),
        "CUPY_COMPILE_WITH_PTX": "1",
        "CUPY_ACCELERATORS": "",  # they have a static runtime of their own
        "TRITON_LIBCUDA_PATH": str(home),
        "TRITON_PTXAS_PATH": str(home / "ptxas"),
        # What these cache as machine code is PTX here, and must not be mixed with a GPU's.
        **{f"{client}_CACHE_DIR": str(home / client.lower()) for client in ("CUPY", "TRITON", "PYCUDA", "NUMBA")},
    }
    if "PUMICE_CUDA_DIR" not in base:
        variables["NVCC_APPEND_FLAGS"] = f"{base.get('NVCC_APPEND_FLAGS', '')} -cudart shared {_KEEP_PTX}".strip()
        if nvcc := shutil.which("nvcc", path=base.get("PATH")):
            variables |= {"PUMICE_NVCC": nvcc, "PATH": first_in("PATH", home / "bin")}
    return variables | ({"PUMICE_DEVICE": device} if device else {})
