"""What a front end makes of its input: kernels that can be translated one at a time."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import NamedTuple

from pumice.errors import Error, UnsupportedError
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature
from pumice.source import Source

PathLike = str | os.PathLike[str]
Defines = Mapping[str, object]
# What is added to the numbers of HLSL's registers: by their class, as "t", or by class and space, as ("t", 1).
RegisterShifts = Mapping[str | tuple[str, int], int]
MATRIX_LAYOUTS = ("row_major", "column_major")
_MOST_SHOWN = 12  # names in one message


class Options(NamedTuple):
    """With a `language`, a string is source text and not a path. The options from `stage` on are for shaders."""

    language: str | None = None
    defines: Defines = {}
    include_dirs: Sequence[PathLike] = ()
    stage: str | None = None
    map_bindings: bool = False
    map_locations: bool = False
    version: str = ""  # of GLSL, in place of the shader's own
    spirv_version: int = 6  # the target's minor version
    matrix_layout: str | None = None  # of Slang's and HLSL's matrices, where the source does not say
    enable_16bit_types: bool = False  # whether HLSL's `half` has 16 bits
    register_shifts: RegisterShifts = {}
    entry: str | None = None  # the only entry point that will be asked for, which spares Slang a search for others
    preamble: str = ""  # text that is read before a shader's file, but after any `#version`
    opengl: bool = False  # whether GLSL is for OpenGL's SPIR-V, and not Vulkan's
    hlsl_offsets: bool = False  # whether GLSL's blocks pack vectors as HLSL's do
    # GLSL may have uniforms outside blocks if this gives the name, the set and the binding of a block for them.
    default_block: tuple[str, int, int] | None = None
    keep_variables: bool = False  # whether every variable is kept in memory, where a debugger can see it

    def read(self, item: PathLike) -> Source:
        return Source("<string>", item) if self.language and isinstance(item, str) else Source.read(item)


class Library(ABC):
    """A loaded file. A library pickles with all its content, so that another process needs no file to use it."""

    name: str
    fingerprint: str  # changes whenever a kernel might
    kernels: list[str]  # and shaders
    data: DataImage
    variables: Mapping[str, tuple[int, int]] = {}  # the offset in the data, and the size
    constant_bytes = 0
    has_ragged_blocks = False
    warnings: Sequence[str] = ()
    includes: Sequence[str] = ()  # the other files that were read
    stage = ""  # of a shader, spelt as a file's suffix

    @property
    def files(self) -> Sequence[Source]:
        """The files that locations may name, and whose names the fingerprint leaves out."""
        return ()

    @property
    def file_names(self) -> Sequence[str]:
        return [file.name for file in self.files]

    @cached_property
    def files_fingerprint(self) -> str:
        import hashlib

        return hashlib.sha256(ascii([(file.name, file.text) for file in self.files]).encode()).hexdigest()

    @abstractmethod
    def signature(self, kernel: str) -> Signature:
        """What a kernel declares, without translating it."""

    @abstractmethod
    def program(self, kernel: str) -> Program:
        """A new translation of a kernel, and of all that it calls."""

    @abstractmethod
    def check(self) -> None:
        """Translate everything, for the sake of the errors."""

    def compiling(self) -> AbstractContextManager[None]:
        """A context for the passes to run in, since damage in a binary format may show only there."""
        return nullcontext()

    def only(self, kernel: str) -> Library:
        """The least part of the library that must be pickled with this kernel."""
        return self

    def preprocessed(self) -> bytes:
        raise UnsupportedError(f"only GLSL and HLSL can be preprocessed by themselves, and {self.name} is neither")

    def link(self, program: Program, names: Sequence[str]) -> None:  # noqa: B027
        """Fit a stage's inputs to the other stages' outputs. `names` are the entry points that are compiled with it."""

    def matching(self, pattern: str | None) -> list[str]:
        """The kernels that fit a shell's pattern, or else the one of that name."""
        if not pattern:
            return self.kernels
        from fnmatch import filter as fitting

        return fitting(self.kernels, pattern) or [self.resolve(pattern)]

    def resolve(self, name: str) -> str:
        """The kernel that has this name, with or without C++'s mangling."""
        matches = [name] if name in self.kernels else [k for k in self.kernels if name in plain_names(k)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise Error(f"{name!r} fits several kernels of {self.name}: {some_of(matches)}")
        raise Error(f"{self.name} has no kernel {name!r}; it has {some_of(self.kernels)}")


def some_of(names: list[str]) -> str:
    """A list for a message, cut short if it is long."""
    shown = names if len(names) <= _MOST_SHOWN else [*names[:_MOST_SHOWN], "..."]
    return ", ".join(shown) or "none"


def plain_names(mangled: str) -> list[str]:
    """A function's name with and without its namespaces, if C++ has mangled it (Itanium ABI).

    `_Z3fooi` is `foo`, and `_ZN1a3fooEi` is `a::foo`: each part follows its length.
    """
    head = re.match(r"_Z(N?)L?", mangled)
    if not head:
        return []
    is_nested = bool(head[1])
    rest = mangled[head.end() :]
    parts: list[str] = []
    while (is_nested or not parts) and (length := re.match(r"\d+", rest)):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return ["::".join(parts), parts[-1]] if parts else []
