"""Serves libcuda and libcudart: finds the handler for each name that they export."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cache

from pumice.cuda import abi, api, older_versions
from pumice.cuda.enums import require_member
from pumice.cuda.exports import EXPORTS, Export, export
from pumice.cuda.foreign_runtimes import refuse_caller
from pumice.cuda.loader.handlers import Handler
from pumice.cuda.loader.table import address_of, open_stubs, serve
from pumice.cuda.status import CudaError, Status, require, say, unsupported

__all__ = ["api", "attach", "names_in"]

# A function that uses a stream has forms for the per-thread default stream, which share its handler.
_PER_THREAD_SUFFIXES = ("_ptsz", "_ptds")
_PER_THREAD = re.compile(f"({'|'.join(_PER_THREAD_SUFFIXES)})$")
_USES_A_STREAM = re.compile(
    r"Mem(cpy|set|Prefetch)|Async|Stream|Launch|EventRecord|Graph(Upload|InstantiateWithParams)|Pool|Entry"
)
_LATEST_VERSION = 13000

older_versions.register()


class _Query(IntEnum):
    """These are the values of CUdriverProcAddressQueryResult."""

    SUCCESS = 0
    SYMBOL_NOT_FOUND = 1
    VERSION_NOT_SUFFICIENT = 2


@cache
def driver_versions() -> dict[str, list[int]]:
    """Return, for each function of the driver, the versions of CUDA that brought each of its forms."""
    pairs = (entry.split(":") for entry in abi.DRIVER)
    return {name: [int(version) for version in versions.split(",")] for name, versions in pairs}


def _form(name: str, index: int) -> str:
    return f"{name}_v{index + 1}" if index else name


def names_in(library: str) -> list[str]:
    """A library exports all of NVIDIA's names, served or not, so that every program links."""
    of_runtime = "cudart" in library
    if of_runtime:
        names = set(abi.RUNTIME)
    else:
        names = {_form(name, index) for name, versions in driver_versions().items() for index in range(len(versions))}
    names |= {name.removesuffix("@12") for name, entry in EXPORTS.items() if entry.of_runtime == of_runtime}
    names |= {name + suffix for name in names if _USES_A_STREAM.search(name) for suffix in _PER_THREAD_SUFFIXES}
    return sorted(names)


def _missing(name: str) -> Export:
    def refuse() -> None:
        raise unsupported(name)

    return Export(name, [], (), refuse)


def _resolve(library: str, exported_name: str) -> Handler:
    name = _PER_THREAD.sub("", exported_name)
    major_version = library.rpartition(".")[2]
    entry = EXPORTS.get(f"{name}@{major_version}") or EXPORTS.get(name) or _missing(name)
    return entry.as_handler(per_thread=name != exported_name)


def attach(library: str) -> None:
    serve(library, names_in(library), lambda name: _resolve(library, name))


@export("cuGetProcAddress_v2", "s >p i z >i", always=True)
@export("cudaGetDriverEntryPointByVersion", "s >p u z >i", always=True)
def entry_point(symbol: bytes, version: int = _LATEST_VERSION, flags: int = 0) -> tuple[int, int]:
    """Return the address of the newest form that the version has, or null, and the result of the query."""
    require(version <= api.devices.VERSION)
    require_member(flags, abi.CUdriverProcAddress_flags)
    name = symbol.decode(errors="replace")
    if name not in driver_versions():
        return 0, _Query.SYMBOL_NOT_FOUND
    forms = [index for index, introduced in enumerate(driver_versions()[name]) if introduced <= version]
    if not forms:
        return 0, _Query.VERSION_NOT_SUFFICIENT
    exported_name = _form(name, len(forms) - 1)
    if flags == abi.CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM and _USES_A_STREAM.search(name):
        exported_name += _PER_THREAD_SUFFIXES[0]
    return address_of(open_stubs("libcuda.so.1")[exported_name]), _Query.SUCCESS


@export("cuGetProcAddress", "s >p i z", always=True)
def entry_point_or_error(symbol: bytes, version: int, flags: int) -> int:
    address, result = entry_point(symbol, version, flags)
    require(result == _Query.SUCCESS, Status.NOT_FOUND)
    return address


@export("cudaGetDriverEntryPoint", "s >p z >i", always=True)
def latest_entry_point(symbol: bytes, flags: int) -> tuple[int, int]:
    return entry_point(symbol, flags=flags)


@export("cuGetExportTable", always=True)
def export_table() -> None:
    """NVIDIA's own runtime and libraries ask for their undocumented interfaces here."""
    if message := refuse_caller():
        say(message)
    raise CudaError(Status.NOT_SUPPORTED)
