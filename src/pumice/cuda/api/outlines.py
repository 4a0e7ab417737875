"""A program's code as a library that a warm start neither unpacks nor parses.

The cache keeps an outline of each image: all that CUDA's functions ask about it. The PTX is read only when a kernel has
to be compiled.
"""

from __future__ import annotations

import pickle
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pumice.cache import Entry, cached
from pumice.cuda.api.code_images import Image
from pumice.frontends.library import Library
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature
from pumice.source import Source

if TYPE_CHECKING:
    from pumice.frontends.ptx.module import PtxLibrary

_TARGET = re.compile(r"^\s*\.target\s+sm_(\d+)", re.MULTILINE)


def parse(sources: Sequence[Source]) -> PtxLibrary:
    """A warm start does without the front end, which takes a fifth of its time to import."""
    from pumice.frontends.ptx.module import PtxLibrary
    from pumice.frontends.ptx.parser import parse_unit

    return PtxLibrary([parse_unit(source) for source in sources])


class Variable(NamedTuple):
    name: str
    offset: int
    size: int
    is_managed: bool


class Outline(NamedTuple):
    fingerprint: str
    # None stands for the image's own name.
    file_names: list[str | None]
    # Each kernel's name, and whether it declares the most threads that its blocks have.
    kernels: dict[str, bool]
    variables: list[Variable]
    data: DataImage
    constant_bytes: int
    # The virtual architecture that the PTX was made for, if it says.
    architecture: int | None
    has_device_runtime: bool


class OutlinedLibrary(Library):
    def __init__(self, image: Image) -> None:
        self.image = image
        self.name = image.name
        _, pickled = cached(("outline", image.digest()), self._draw_outline)
        self.outline: Outline = pickle.loads(pickled)
        self.fingerprint = self.outline.fingerprint
        self.kernels = list(self.outline.kernels)
        self.data = self.outline.data
        self.variables = {variable.name: (variable.offset, variable.size) for variable in self.outline.variables}
        self.constant_bytes = self.outline.constant_bytes

    @cached_property
    def parsed(self) -> PtxLibrary:
        return parse(self.image.sources())

    @property
    def files(self) -> Sequence[Source]:
        return self.parsed.files

    @property
    def file_names(self) -> Sequence[str]:
        return [self.name if name is None else name for name in self.outline.file_names]

    @cached_property
    def files_fingerprint(self) -> str:
        """Any text that the files have is in the PTX."""
        return ascii(self.file_names)

    def signature(self, kernel: str) -> Signature:
        return self.parsed.signature(kernel)

    def program(self, kernel: str) -> Program:
        return self.parsed.program(kernel)

    def check(self) -> None:
        self.parsed.check()

    def is_parent(self, kernel: str) -> bool:
        """Tells whether a kernel may call the device runtime, and so must be launched with a workspace."""

        def look() -> Entry:
            from pumice.frontends.ptx.device_runtime import is_parent

            return is_parent(self.parsed.linker, self.parsed.entries[kernel]), b""

        if not self.outline.has_device_runtime:
            return False
        answer, _ = cached(("is parent", self.fingerprint, kernel), look)
        return bool(answer)

    def _draw_outline(self) -> Entry:
        parsed = self.parsed
        targets = (_TARGET.search(source.text) for source, _ in parsed.sources)
        target = next(targets, None)
        offsets = parsed.linker.offsets
        outline = Outline(
            fingerprint=parsed.fingerprint,
            file_names=[None if name == self.name else name for name in parsed.file_names],
            kernels={name: ".maxntid" in routine.directives for name, routine in parsed.entries.items()},
            variables=[Variable(each.name, offset, each.size, each.managed) for each, offset in offsets.items()],
            data=parsed.data,
            constant_bytes=parsed.constant_bytes,
            architecture=int(target[1]) if target else None,
            has_device_runtime=parsed.linker.has_device_runtime,
        )
        return None, pickle.dumps(outline)
