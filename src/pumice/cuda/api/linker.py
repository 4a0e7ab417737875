"""The driver's linker. What it makes is a fat binary of all its inputs, which are linked when that is loaded."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass, field

from pumice.cuda import abi
from pumice.cuda.api.code_images import device_runtime, read_file, read_image
from pumice.cuda.api.jit_options import JitOptions
from pumice.cuda.api.outlines import parse
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import require, unsupported
from pumice.frontends import fatbin
from pumice.source import Source


@dataclass(eq=False)
class Link:
    options: JitOptions
    sources: list[Source] = field(default_factory=list)
    output: ctypes.Array[ctypes.c_char] | None = None


def _link_options(count: int, options: int, values: int) -> JitOptions:
    parsed = JitOptions(count, options, values)
    if parsed.max_threads:  # the fat binary has no place for it
        raise unsupported("CU_JIT_MAX_THREADS_PER_BLOCK in a link")
    return parsed


@export("cuLinkCreate_v2", "u p p >p")
def create(count: int, options: int, values: int) -> int:
    return SESSION.add(Link(_link_options(count, options, values)))


@export("cuLinkAddData_v2", "p i p z p u p p")
def add_data(handle: int, kind: int, image: int, size: int, name: int, count: int, options: int, values: int) -> None:
    text = ctypes.string_at(name).decode(errors="replace") if name else "<input>"
    _add(handle, kind, image, size, text, _link_options(count, options, values))


@export("cuLinkAddFile_v2", "p i s u p p")
def add_file(handle: int, kind: int, path: bytes, count: int, options: int, values: int) -> None:
    image = read_file(path)
    name = path.decode(errors="replace")
    _add(handle, kind, ctypes.addressof(image), len(image), name, _link_options(count, options, values))


def _add(handle: int, kind: int, image: int, size: int, name: str, options: JitOptions) -> None:
    """The image itself tells what it is, since clients that ask NVRTC for a cubin are given PTX."""
    link = SESSION.get(handle, Link)
    require_member(kind, abi.CUjitInputType)
    require(size)
    with link.options.reporting(), options.reporting():
        if kind == abi.CU_JIT_INPUT_NVVM:
            raise unsupported("CU_JIT_INPUT_NVVM")
        if name.endswith("libcudadevrt.a"):
            link.sources.append(device_runtime())
        else:
            link.sources += read_image(name, image, size).sources()


@export("cuLinkComplete", "p >p >z")
def complete(handle: int) -> tuple[int, int]:
    link = SESSION.get(handle, Link)
    with link.options.reporting():
        parse(link.sources)  # raises the errors that loading would
    bundle = fatbin.bundle(link.sources)
    link.output = ctypes.create_string_buffer(bundle)
    return ctypes.addressof(link.output), len(bundle)


@export("cuLinkDestroy", "p", always=True)
def destroy(handle: int) -> None:
    SESSION.remove(handle, Link)
