"""Finds NVIDIA's compilers, nvcc and NVRTC, so that stand-ins can go in front of them."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path

from pumice import cache
from pumice.architecture import ARCHITECTURES, DEFAULT
from pumice.cuda.libraries import OF_CUDA

_CLIENTS = Path(__file__).parent.parent / "clients"
_TOOLKIT_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT")
_COMPILER_VARIABLES = ("CUDACXX", "NVCC")  # CMake's, and that of many a Makefile
_USUAL_TOOLKIT = "/usr/local/cuda"
_FOR_LINKERS = "static"
_EMPTY_ARCHIVE = "!<arch>\n"
_SPLIT_BY_NVCC = re.compile(r"[^\w/.+-]")  # nvcc splits its flags at spaces and commas, and gives them to a shell
_PARTS_OF_TOOLKIT = ("libcudart.so.{0}", "nvrtc{0}/libnvrtc.so.{0}", "libnvJitLink.so.{0}")
_NVRTC_IN_WHEELS = ("cu13/lib", "cuda_nvrtc/lib")


def write_script(path: Path, *command: str) -> None:
    """Write a program that runs a command, with its own arguments added."""
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o755)


def bare_script(name: str) -> list[str]:
    """Return the command for a script of `clients` that needs no package, and so starts at once."""
    return [sys.executable, "-I", "-S", str(_CLIENTS / name)]


def _mirror_toolkit(nvcc: Path, path: Path) -> None:
    """Builds find the toolkit from nvcc's place, so its wrapper stands in a likeness of the toolkit."""
    (path / "bin").mkdir()
    for entry in nvcc.parent.parent.iterdir():
        if entry.name != "bin":
            (path / entry.name).symlink_to(entry)
    numbers = ",".join(str(architecture.number) for architecture in ARCHITECTURES.values())
    write_script(path / "bin/nvcc", *bare_script("nvcc.py"), str(nvcc), numbers, str(DEFAULT.number))


def _mirror_whole_toolkit(nvcc: Path, path: Path) -> None:
    _mirror_toolkit(nvcc, path)
    for tool in nvcc.parent.iterdir():
        if tool.name != "nvcc":
            (path / "bin" / tool.name).symlink_to(tool)


def _mirror_of(nvcc: str, with_other_tools: bool = False) -> Path:
    """A mirror for the search path has no other tools, since the real `bin` may be one like /usr/bin."""
    original = Path(nvcc).absolute()
    fill = _mirror_whole_toolkit if with_other_tools else _mirror_toolkit
    return cache.cached_folder(
        ("toolkit", original, with_other_tools, sys.executable, __file__), lambda to: fill(original, to)
    )


def _plain_name(library: Path) -> str:
    """Return the name that linkers look for, which has no version."""
    return library.stem


def link_by_plain_names(folder: Path, libraries: Iterable[Path]) -> None:
    for library in libraries:
        (folder / _plain_name(library)).symlink_to(library)


def write_static_libraries(home: Path) -> None:
    """Write linker scripts that give the shared libraries for the static ones.

    CMake links with the host's compiler, in the folders that nvcc would search. It asks for the static runtime in the
    program that finds the native architecture, and wherever a project does.
    """
    (home / _FOR_LINKERS).mkdir()
    (home / _FOR_LINKERS / "libcudart_static.a").write_text("INPUT(-lcudart)\n")
    for library in OF_CUDA[13]:
        name = library.removeprefix("lib").partition(".")[0]
        (home / f"lib{name}_static.a").write_text(f"INPUT(-l{name})\n")
    (home / "libculibos.a").write_text(_EMPTY_ARCHIVE)  # only NVIDIA's static libraries need what it has


def folders_for_linkers(base: Mapping[str, str], home: Path) -> list[Path]:
    """Return the folders in which `-lcublas` and its kin find the stand-ins for the release of the build's toolkit.

    The toolkit from PyPI has no plain name even for its runtime. Another toolkit keeps its own, since CMake looks for
    further libraries beside the runtime.
    """
    compilers = (shutil.which(name, path=base.get("PATH")) for name in (base.get("CUDACXX", "nvcc"), "nvcc"))
    roots = (Path(nvcc).resolve().parent.parent for nvcc in compilers if nvcc)
    runtime = next((path for root in roots for path in root.glob("lib*/libcudart.so.1[23]")), None)
    if runtime is None:
        return [home]
    major = int(runtime.suffix.removeprefix("."))
    libraries = [home / library for library in OF_CUDA[major]]
    parts = (home / name.format(major) for name in _PARTS_OF_TOOLKIT)
    libraries += [part for part in parts if not runtime.with_name(_plain_name(part)).exists()]
    return [cache.cached_folder(("plain names", *libraries), lambda to: link_by_plain_names(to, libraries)), home]


def variables_for_nvcc(base: Mapping[str, str], home: Path) -> dict[str, str]:
    """Return the variables that put the wrapper wherever the environment leads to nvcc."""
    flags = [base.get("NVCC_APPEND_FLAGS", ""), "-cudart shared"]
    if not _SPLIT_BY_NVCC.search(str(home)):
        flags.append(f"-L{home / _FOR_LINKERS}")
    variables = {"NVCC_APPEND_FLAGS": " ".join(flags).strip()}
    search_path = base.get("PATH", os.defpath)
    if nvcc := shutil.which("nvcc", path=search_path):
        variables["PATH"] = f"{_mirror_of(nvcc) / 'bin'}{os.pathsep}{search_path}"
    for name in _COMPILER_VARIABLES:
        if base.get(name, "").endswith("/nvcc") and shutil.which(base[name]):
            variables[name] = str(_mirror_of(base[name]) / "bin/nvcc")
    for name in _TOOLKIT_VARIABLES:
        if base.get(name) and (nvcc := shutil.which(os.path.join(base[name], "bin/nvcc"))):
            variables[name] = str(_mirror_of(nvcc, with_other_tools=True))
    return variables


def _library_folders(base: Mapping[str, str]) -> list[str]:
    """Return the folders that may hold NVRTC: those of NVIDIA's wheels, of the search path and of toolkits."""
    spec = find_spec("nvidia")
    packages = list(spec.submodule_search_locations or ()) if spec else []
    toolkits = [base[name] for name in _TOOLKIT_VARIABLES if base.get(name)]
    if nvcc := shutil.which("nvcc", path=base.get("PATH")):
        toolkits.append(str(Path(nvcc).resolve().parent.parent))
    return [
        *(os.path.join(package, folder) for package in packages for folder in _NVRTC_IN_WHEELS),
        *filter(None, base.get("LD_LIBRARY_PATH", "").split(os.pathsep)),
        *(os.path.join(toolkit, folder) for toolkit in (*toolkits, _USUAL_TOOLKIT) for folder in ("lib64", "lib")),
    ]


def find_nvrtc(base: Mapping[str, str], majors: tuple[int, ...]) -> dict[int, str]:
    """Return NVIDIA's library for each major version that is installed. An outer `pumice exec` may have found it."""
    folders = _library_folders(base)
    found = {}
    for major in majors:
        candidates = [base.get(f"PUMICE_NVRTC_{major}", ""), *(f"{folder}/libnvrtc.so.{major}" for folder in folders)]
        if path := next(filter(os.path.isfile, candidates), None):
            found[major] = os.path.abspath(path)
    return found
