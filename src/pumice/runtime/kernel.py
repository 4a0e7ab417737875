"""Modules loaded on a device, and their kernels."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, count, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pumice.cache import Entry, cached
from pumice.errors import Error, LaunchError, UnsupportedError, within_depth
from pumice.frontends.library import Library
from pumice.ir.program import Interface, Program, Size3, as_size
from pumice.ir.target import Target
from pumice.ir.types import align_up
from pumice.passes import pipeline
from pumice.passes.optimize.function_constants import Constants, encode_constants, open_constants
from pumice.passes.pipeline import kernels
from pumice.runtime import ragged
from pumice.runtime.arguments import Arguments, Packed, put_values
from pumice.runtime.array import Array
from pumice.runtime.shortcuts import packer

if TYPE_CHECKING:
    from pumice.runtime.device import Device, Launcher

MAX_GRID = ((1 << 31) - 1, 65535, 65535)
MAX_SHARED_BYTES = 163 << 10  # as on sm_80

_LAUNCHES = count(1)
_FORM, _ADDRESS = repeat("form"), repeat("address")
_MOST_SHORTCUTS = 256

Size = int | Sequence[int]


class Module:
    """Its kernels share one copy of its variables."""

    def __init__(self, device: Device, library: Library) -> None:
        self.device = device
        self.library = library
        self._kernels: dict[object, Kernel] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts with its variables as the source declares them."""
        return Module, (self.device, self.library)

    @property
    def kernel_names(self) -> list[str]:
        return list(self.library.kernels)

    def kernel(self, name: str, constants: Constants | None = None) -> Kernel:
        """A C++ kernel may be named without its mangling, if that is unambiguous."""
        name = self.library.resolve(name)
        bits = encode_constants(name, self.library.interface(name), constants) if constants else {}
        key = (name, *bits.items())
        with self.device.lock:
            if key not in self._kernels:
                self._kernels[key] = Kernel(self, name, bits)
        return self._kernels[key]

    @cached_property
    def data(self) -> Array:
        image = self.library.data
        return self.initialize(Array(self.device, (image.size,), np.dtype(np.uint8), host_visible=image.managed))

    def initialize(self, array: Array) -> Array:
        size, chunks, pointers, _ = self.library.data
        image = bytearray(size)
        for offset, chunk in chunks:
            image[offset : offset + len(chunk)] = chunk
        for offset in pointers:
            address = int.from_bytes(image[offset : offset + 8], "little", signed=True) + array.address
            image[offset : offset + 8] = address.to_bytes(8, "little")
        self.device.write(array.address, memoryview(image))
        return array


class _Variant(NamedTuple):
    launch: Launcher
    tail: bytes  # what follows the parameters, with the launch values that never change filled in
    offsets: dict[str, int]


class Kernel:
    """Call it to launch it. Its machine code is made at the first launch with each size of block."""

    def __init__(self, module: Module, name: str, constants: Mapping[int, int]) -> None:
        self.module = module
        self.device = module.device
        self.name = name
        self._constants = constants
        self._identity = module.library.fingerprint, name, constants, self.device.target.check
        self._program: Program | None = None
        self._variants: dict[Target, _Variant] = {}
        self._shortcuts: dict[object, tuple[Launcher, Size3, Callable[..., bytes], bytes]] = {}
        self.interface = Interface.from_json(self._cached(self._identity, self._analyse)[0])

    def __repr__(self) -> str:
        return f"<pumice.Kernel {self.name} on {self.device.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        part = self.module.library.only(self.name)
        module = self.module if part is self.module.library else Module(self.device, part)
        return Kernel, (module, self.name, self._constants)

    def __call__(self, grid: Size, block: Size | None, arguments: Arguments = (), shared_bytes: Size = 0) -> None:
        """The launch may still be running on return, unless a NumPy array had to be copied back."""
        key = None
        try:
            key = grid, block, shared_bytes, self.device.epoch, *map(getattr, arguments, _FORM, map(type, arguments))
            launch, size, pack, tail = self._shortcuts[key]
            data = pack(*map(getattr, arguments, _ADDRESS, arguments)) + tail
        except (KeyError, TypeError, OverflowError, struct.error):
            pass
        else:
            launch(size, data)
            return
        size, block = as_size(grid, "grid"), self._block(block)
        self._run([(size, block, {})], arguments, shared_bytes)
        if isinstance(shared_bytes, int):
            self._remember(key, size, self.device.target_for(size, block, shared_bytes), arguments)

    def _remember(self, key: object, grid: Size3, target: Target, arguments: Arguments) -> None:
        """A launch like this one needs no checks."""
        variant, pack = self._variants[target], packer(self.interface, arguments)
        if len(self._shortcuts) > _MOST_SHORTCUTS:
            self._shortcuts.clear()
        if pack and "launch_number" not in variant.offsets:
            with suppress(TypeError):  # a size was a list
                self._shortcuts[key] = variant.launch, grid, pack, variant.tail

    def dispatch_threads(self, threads: Size, block: Size, arguments: Arguments = (), shared_bytes: Size = 0) -> None:
        """Metal's launch by the count of threads: the blocks at the far edges are as small as they need be."""
        if not self.module.library.has_ragged_blocks:
            raise LaunchError(f"{self.name} is not a Metal kernel, so its blocks must all have one size")
        self._run(
            list(ragged.launches(as_size(threads, "count of threads"), self._block(block))), arguments, shared_bytes
        )

    def launch(
        self, grid: Size3, block: Size3, arguments: bytes | bytearray, shared_bytes: int, values: Mapping[str, int]
    ) -> None:
        """With sizes that have been checked, the arguments laid out as the interface says, and launch values."""
        target = self.device.target_for(grid, block, shared_bytes)
        variant = self._variants.get(target) or self._specialize(target)
        data = bytearray(arguments) + variant.tail
        if "launch_number" in variant.offsets:
            put_values(data, variant.offsets, {"launch_number": next(_LAUNCHES)})
        put_values(data, variant.offsets, values)
        variant.launch(grid, data)

    def _block(self, block: Size | None) -> Size3:
        if block is None and not self.interface.required_block:
            raise LaunchError(f"{self.name} declares no block size, so the launch must give one")
        return as_size(self.interface.required_block if block is None else block, "block")

    def _shared(self, sizes: Any) -> tuple[int, dict[str, int]]:
        """The total, and where each part starts."""
        parts = self.interface.dynamic_parts
        if parts == 1 and not isinstance(sizes, tuple | list):
            return sizes, {}
        if not isinstance(sizes, tuple | list) or len(sizes) != parts or min(sizes) < 0:
            raise LaunchError(f"shared_bytes is {sizes!r}, but {self.name} has {parts} arguments in threadgroup memory")
        *starts, total = accumulate((align_up(size, 16) for size in sizes), initial=0)
        return total, {f"shared_start_{part}": start for part, start in enumerate(starts)}

    def _run(self, launches: list[tuple[Size3, Size3, dict[str, int]]], arguments: Arguments, shared: Size) -> None:
        shared_bytes, starts = self._shared(shared)
        self.check_sizes(*launches[0][:2], shared_bytes)
        packed = Packed(self.device, self.name, self.interface, arguments)
        for grid, block, values in launches:
            self.launch(grid, block, packed.data, shared_bytes, values | starts)
        if packed.results:
            packed.copy_back(self.name)

    def check_sizes(self, grid: Size3, block: Size3, shared_bytes: int) -> None:
        self.interface.check_block(self.name, block)
        if any(map(int.__gt__, grid, MAX_GRID)):
            raise LaunchError(f"the grid {grid} is larger than {MAX_GRID}")
        if not isinstance(shared_bytes, int | np.integer) or not 0 <= shared_bytes <= MAX_SHARED_BYTES:
            raise LaunchError(f"shared_bytes is {shared_bytes!r}, and must be between 0 and {MAX_SHARED_BYTES}")

    def _cached(self, key: object, build: Callable[[], Entry]) -> Entry:
        with pipeline.without_collection(), self.module.library.compiling(), within_depth(self.name):
            return cached(key, build)

    def _lowered(self) -> Program:
        program = self.module.library.program(self.name)
        if (stage := program.interface.stage) != "compute":
            raise UnsupportedError(f"{self.name} is a {stage} shader: it can be compiled, but not launched")
        pipeline.run(kernels.common(program, self._constants, self.device.target.check), program)
        return program

    @cached_property
    def _constant_data(self) -> Array:
        return self.device.array(np.frombuffer(bytes.fromhex(self.interface.constant_data), np.uint8))

    def _analyse(self) -> Entry:
        self._program = self._lowered()
        if missing := open_constants(self._program):
            raise Error(f"{self.name} needs values for the constants {', '.join(missing)}")
        return vars(self._program.interface), b""

    def _specialize(self, target: Target) -> _Variant:
        device = self.device

        def build() -> Entry:
            program, self._program = self._program or self._lowered(), None
            pipeline.run(kernels.for_target(program, target), program)
            code = device.translate(program, target)
            return vars(program.interface), code

        with device.lock:
            facts, code = self._cached((self._identity, target, device.identity()), build)
            interface = Interface.from_json(facts)
            data = bytearray(interface.argument_bytes)
            put_values(data, interface.hidden, {n: self._launch_value(n, interface, target) for n in interface.hidden})
            launch = device.launcher(self.name, code, interface, target)
            self._variants[target] = _Variant(launch, bytes(data[interface.declared_bytes :]), interface.hidden)
        return self._variants[target]

    def _launch_value(self, name: str, interface: Interface, target: Target) -> int:
        """Zero for those that are filled in at each launch."""
        if name == "module_data":
            return self.module.data.address
        if name == "constant_data":
            return self._constant_data.address
        sizes = {"static_shared": interface.shared_bytes, "dynamic_shared": target.dynamic_shared or 0}
        return sizes[name] if name in sizes else self.device.services.address_of(name)
