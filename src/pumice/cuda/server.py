"""Serves libcuda and libcudart: finds the handler for each name that they export."""

from __future__ import annotations

import re
from functools import cache

from pumice.cuda import abi, api
from pumice.cuda.exports import EXPORTS, Export, export
from pumice.cuda.foreign_runtimes import refuse_caller
from pumice.cuda.loader.table import address_of, keep_for_ever, open_stubs, serve
from pumice.cuda.status import CudaError, Status, require, say, unsupported

__all__ = ["api", "attach", "names_in"]

_PER_THREAD = re.compile(r"_pt(sz|ds)$")  # these differ only in which stream is the default, and all run in order
_STREAMED = re.compile(
    r"Mem(cpy|set|Prefetch)|Async|Stream|Launch|EventRecord|Graph(Upload|InstantiateWithParams)|Pool|Entry"
)


@cache
def driver_versions() -> dict[str, list[int]]:
    pairs = (entry.split(":") for entry in abi.DRIVER)
    return {name: [int(version) for version in versions.split(",")] for name, versions in pairs}


def _form(name: str, index: int) -> str:
    return f"{name}_v{index + 1}" if index else name


def names_in(library: str) -> list[str]:
    of_runtime = "cudart" in library
    driver = (_form(name, index) for name, versions in driver_versions().items() for index in range(len(versions)))
    names = set(abi.RUNTIME if of_runtime else driver)
    names |= {name.removesuffix("@12") for name, entry in EXPORTS.items() if entry.of_runtime == of_runtime}
    return sorted(names | {name + suffix for name in names if _STREAMED.search(name) for suffix in ("_ptsz", "_ptds")})


def _missing(name: str) -> Export:
    def refuse() -> None:
        raise unsupported(name)

    return Export(name, [], (), refuse)


def _resolve(library: str, name: str) -> int:
    name = _PER_THREAD.sub("", name)
    entry = EXPORTS.get(f"{name}@{library.rpartition('.')[2]}") or EXPORTS.get(name) or _missing(name)
    keep_for_ever(function := entry.as_c_function())
    return address_of(function)


def attach(library: str) -> None:
    serve(library, names_in(library), lambda name: _resolve(library, name))


@export("cuGetProcAddress_v2", "s >p i z >i", always=True)
@export("cudaGetDriverEntryPointByVersion", "s >p u z >i", always=True)
def entry_point(symbol: bytes, version: int = 13000, flags: int = 0) -> tuple[int, int]:
    """The function, and 0; or null, and why."""
    name = symbol.decode()
    forms = sum(introduced <= version for introduced in driver_versions().get(name, ()))
    if not forms:
        return 0, 2 if name in driver_versions() else 1
    return address_of(getattr(open_stubs("libcuda.so.1"), _form(name, forms - 1))), 0


@export("cuGetProcAddress", "s >p i z", always=True)
def entry_point_or_error(symbol: bytes, version: int, flags: int) -> int:
    address, failure = entry_point(symbol, version)
    require(not failure, Status.NOT_FOUND)
    return address


@export("cudaGetDriverEntryPoint", "s >p z >i", always=True)
def latest_entry_point(symbol: bytes, flags: int) -> tuple[int, int]:
    return entry_point(symbol)


@export("cuGetExportTable", always=True)
def export_table() -> None:
    """NVIDIA's own runtime and libraries ask for their undocumented interfaces here."""
    if message := refuse_caller():
        say(message)
    raise CudaError(Status.NOT_SUPPORTED)
