"""The folder of libraries and tools that stand in for NVIDIA's, and the environment that leads programs to it."""

from __future__ import annotations

import os
import platform
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from pumice import cache
from pumice.architecture import DEFAULT, parse_architecture, parse_gpu_count
from pumice.cuda.libraries import NUMERICAL_LIBRARIES, OF_CUDA
from pumice.cuda.loader.toolkits import (
    bare_script,
    find_nvrtc,
    folders_for_linkers,
    link_by_plain_names,
    variables_for_nvcc,
    write_script,
    write_static_libraries,
)
from pumice.errors import UnsupportedError

_SITE = Path(__file__).parent.parent / "site"
# Where these clients mean to cache machine code, they get PTX, which must stay out of the caches that a GPU sees.
_CACHING_CLIENTS = ["cupy", "triton", "pycuda", "numba", "torchinductor"]
_RUN_SMI = (
    f"import sys; sys.path.append({str(Path(__file__).parents[3])!a}); "
    "from pumice.cuda.management.smi import main; sys.exit(main())"
)
_MAJORS = (12, 13)
# The module that serves each library. A folder of NVRTC is on the search path only if the real library was found.
_SERVERS = {
    "libcuda.so.1": "pumice.cuda.server",
    "libnvidia-ml.so.1": "pumice.cuda.management.nvml",
    **{f"libcudart.so.{major}": "pumice.cuda.server" for major in _MAJORS},
    **{f"nvrtc{major}/libnvrtc.so.{major}": "pumice.cuda.clients.nvrtc" for major in _MAJORS},
    **{f"libnvJitLink.so.{major}": "pumice.cuda.clients.nvjitlink" for major in _MAJORS},
    **dict.fromkeys(NUMERICAL_LIBRARIES, "pumice.cuda.libraries.server"),
    # The folder `python` is not on the search path: only Python clients load those.
    **{f"python/libnvJitLink.so.{major}": "pumice.cuda.clients.nvjitlink" for major in _MAJORS},
}


def _fill(path: Path) -> None:
    from pumice.cuda.loader.stubs import Interface, build  # it imports LLVM, which a warm cache does without

    interfaces = {
        library: Interface(import_module(server).names_in(library), server) for library, server in _SERVERS.items()
    }
    for library, content in build(interfaces).items():
        (path / library).parent.mkdir(exist_ok=True)
        (path / library).write_bytes(content)
    link_by_plain_names(path, map(Path, ("libcuda.so.1", "libnvidia-ml.so.1", *OF_CUDA[13])))
    write_static_libraries(path)
    (path / "bin").mkdir()
    write_script(path / "bin/nvidia-smi", sys.executable, "-P", "-c", _RUN_SMI)
    write_script(path / "ptxas", *bare_script("ptxas.py"))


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
    home = cache.cached_folder(("cuda", sys.executable, _SITE), _fill)
    # The libraries name this installation, and what the clients store does not.
    clients = cache.cached_folder("clients", lambda path: None)

    def first_in(variable: str, *entries: Path) -> str:
        return os.pathsep.join(filter(None, [*map(str, entries), base.get(variable)]))

    if os.pathsep in f"{home}{_SITE}":
        raise UnsupportedError(f"{home} and {_SITE} go on search paths, so they cannot contain {os.pathsep!r}")
    compilers = find_nvrtc(base, _MAJORS)
    for_linkers = folders_for_linkers(base, home)
    variables = {
        **{f"PUMICE_NVRTC_{major}": path for major, path in compilers.items()},
        **presentation,
        "PUMICE_CUDA_DIR": str(home),
        "LD_LIBRARY_PATH": first_in("LD_LIBRARY_PATH", home, *(home / f"nvrtc{major}" for major in compilers)),
        "LIBRARY_PATH": first_in("LIBRARY_PATH", *for_linkers),
        "CMAKE_LIBRARY_PATH": first_in("CMAKE_LIBRARY_PATH", *for_linkers),  # find_library ignores LIBRARY_PATH
        "PYTHONPATH": first_in("PYTHONPATH", _SITE),
        "CUPY_COMPILE_WITH_PTX": "1",
        "CUPY_ACCELERATORS": "",  # CuPy's accelerators have a static runtime of their own
        "TRITON_LIBCUDA_PATH": str(home),
        "TRITON_PTXAS_PATH": str(home / "ptxas"),
        "TORCH_EXTENSIONS_DIR": str(cache.writable_folder(home / "torch_extensions")),
        **{f"{client.upper()}_CACHE_DIR": str(cache.writable_folder(clients / client)) for client in _CACHING_CLIENTS},
    }
    if "PUMICE_CUDA_DIR" not in base:  # else an outer `pumice exec` has seen to nvcc
        variables |= variables_for_nvcc(base, home)
    variables["PATH"] = f"{home / 'bin'}{os.pathsep}{variables.get('PATH') or base.get('PATH', os.defpath)}"
    if device:
        variables["PUMICE_DEVICE"] = device
    return variables
