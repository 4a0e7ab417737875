"""A kernel on a device: compiles it for each kind of launch, and launches it."""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, repeat
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pumice.errors import Error, LaunchError
from pumice.float_mode import ForeignFloatModeError, in_default_float_mode
from pumice.ir.abi import MAX_GRID, MAX_SHARED_BYTES, LaunchValue
from pumice.ir.signature import Size3, as_size
from pumice.ir.target import Target
from pumice.ir.types import align_up
from pumice.runtime import ragged
from pumice.runtime.arguments import Arguments, Packed
from pumice.runtime.array import Array
from pumice.runtime.compiling import KernelCompiler
from pumice.runtime.launch_values import LaunchValues, fixed_values, put_values
from pumice.runtime.launches import Launch, Variant
from pumice.runtime.shortcuts import packer

if TYPE_CHECKING:
    from pumice.runtime.backend import Launcher
    from pumice.runtime.device import Device
    from pumice.runtime.module import Module

# Compiling a large kernel's checks well takes about this long, so that is done once the kernel has run for as long.
HOT_SECONDS = 2.0
OTHER_VERSION = "this module or kernel was pickled by another version of Pumice: load it from its source again"

# Metal aligns each of a kernel's threadgroup arguments to this many bytes.
_SHARED_PART_ALIGNMENT = 16
_MOST_SHORTCUTS = 256
# With these, `map(getattr, ...)` reads an attribute of each argument that is an Array, without a Python call for each.
_FORM = repeat("form")
_ADDRESS = repeat("address")

Size = int | Sequence[int]


class _Shortcut(NamedTuple):
    """How to repeat a launch that has passed all the checks, with other arguments of the same types."""

    launch: Launcher
    grid: Size3
    pack: Callable[..., bytes]
    tail: bytes


class Kernel:
    """Call a kernel to launch it. The first launch with each size of block compiles it.

    `signature` says how to pass its arguments. `plan` has what is known of its needs before a launch is: the sizes of
    its shared and private memory.
    """

    def __init__(self, module: Module, name: str, constant_bits: Mapping[int, int]) -> None:
        self.module: Module = module
        self.device: Device = module.device
        self.backend = module.device.backend
        self.name = name
        self._constant_bits = constant_bits
        self._compiler = KernelCompiler(self.backend, module.library, name, constant_bits, self._first_target())
        self.signature = self._compiler.signature
        self.plan = self._compiler.plan
        # The loaded code, by its target and its room for dynamic shared memory.
        self._launchers: dict[tuple[Target, int], Launcher] = {}
        self._variants: dict[tuple[Target, int], Variant] = {}
        # The same variants by the sizes of a launch and the back end's epoch, which are quicker to look up.
        self._variants_by_size: dict[object, Variant] = {}
        # The time that launches have spent in code that was compiled in haste.
        self._hasty_seconds = 0.0
        # The device's copies of the NumPy arrays of the last launch, unless another launch has taken them.
        self._spares: deque[list[Array]] = deque(maxlen=1)
        self._shortcuts: dict[object, _Shortcut] = {}

    def _first_target(self) -> Target:
        """The first step of compiling depends on no more of the device than this."""
        return Target(check=self.backend.target.check, has_samplers=self.backend.target.has_samplers)

    def __repr__(self) -> str:
        return f"<pumice.Kernel {self.name} on {self.device.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Kernel, (self.module.only(self.name), self.name, self._constant_bits)

    def __call__(self, grid: Size, block: Size | None, arguments: Arguments = (), shared_bytes: Size = 0) -> None:
        """The launch may still be running on return, unless a NumPy array had to be copied back."""
        key = None
        if isinstance(arguments, (tuple, list)):
            try:
                forms = map(getattr, arguments, _FORM, map(type, arguments))
                key = grid, block, shared_bytes, self.backend.epoch, *forms
                launch, size, pack, tail = self._shortcuts[key]
                data = pack(*map(getattr, arguments, _ADDRESS, arguments)) + tail
            except (KeyError, TypeError, OverflowError, struct.error):
                # The launch is new, or one of its numbers is out of range. The checks below say which.
                pass
            else:
                try:
                    launch(size, data)
                    return
                except ForeignFloatModeError:
                    pass  # the arguments are packed again below, in the default mode
        size = as_size(grid, "grid")
        block = self._block(block)
        self._run([ragged.Launch(size, block, {})], arguments, shared_bytes)
        if key and isinstance(shared_bytes, int) and np.ndarray not in key:
            self._remember(key, size, self.variant_for(size, block, shared_bytes), arguments)

    def dispatch_threads(self, threads: Size, block: Size, arguments: Arguments = (), shared_bytes: Size = 0) -> None:
        """Metal's launch by the count of threads: the blocks at the far edges are as small as they need be."""
        if not self.module.library.has_ragged_blocks:
            raise LaunchError(f"{self.name} is not a Metal kernel, so its blocks must all have one size")
        launches = ragged.launches(as_size(threads, "count of threads"), self._block(block))
        self._run(list(launches), arguments, shared_bytes)

    def prepare(
        self,
        grid: Size3,
        block: Size3,
        arguments: bytes | bytearray,
        shared_bytes: int = 0,
        values: LaunchValues | None = None,
    ) -> Launch:
        """Compiles the kernel if need be, and returns the launch as work for a queue.

        The sizes have passed `check_sizes`, and the arguments are laid out as the signature says.
        """
        return Launch(self, grid, block, arguments, shared_bytes, values)

    def variant_for(self, grid: Size3, block: Size3, shared_bytes: int) -> Variant:
        key = grid, block, shared_bytes, self.backend.epoch
        variant = self._variants_by_size.get(key)
        if variant is None:
            if len(self._variants_by_size) > _MOST_SHORTCUTS:
                self._variants_by_size.clear()
            target = self.backend.target_for(grid, block)
            wanted = target._replace(is_hot=True) if self._hasty_seconds > HOT_SECONDS else target, int(shared_bytes)
            variant = self._variants.get(wanted) or self._variants.setdefault(wanted, self._make_variant(*wanted))
            self._variants_by_size[key] = variant
        return variant

    def check_sizes(self, grid: Size3, block: Size3, shared_bytes: int) -> None:
        self.signature.check_block(self.name, block)
        if any(map(int.__gt__, grid, MAX_GRID)):
            raise LaunchError(f"the grid {grid} is larger than {MAX_GRID}")
        if not isinstance(shared_bytes, int | np.integer) or not 0 <= shared_bytes <= MAX_SHARED_BYTES:
            raise LaunchError(f"shared_bytes is {shared_bytes!r}, and must be between 0 and {MAX_SHARED_BYTES}")

    @cached_property
    def constant_data(self) -> Array:
        return self.device.array(np.frombuffer(bytes.fromhex(self.signature.constant_data), np.uint8))

    def _block(self, block: Size | None) -> Size3:
        if block is None and not self.signature.required_block:
            raise LaunchError(f"{self.name} declares no block size, so the launch must give one")
        return as_size(self.signature.required_block if block is None else block, "block")

    def _divide_shared(self, sizes: Any) -> tuple[int, dict[LaunchValue, int]]:
        """Returns the bytes of dynamic shared memory, and the launch values that say where each part starts."""
        parts = self.signature.dynamic_parts
        if parts == 1 and not isinstance(sizes, tuple | list):
            return sizes, {}
        if not isinstance(sizes, tuple | list) or len(sizes) != parts or min(sizes) < 0:
            raise LaunchError(f"shared_bytes is {sizes!r}, but {self.name} has {parts} arguments in threadgroup memory")
        *starts, total = accumulate((align_up(size, _SHARED_PART_ALIGNMENT) for size in sizes), initial=0)
        return total, {LaunchValue(f"shared_start_{part}"): start for part, start in enumerate(starts)}

    @in_default_float_mode
    def _run(self, launches: list[ragged.Launch], arguments: Arguments, shared_sizes: Size) -> None:
        shared_bytes, starts = self._divide_shared(shared_sizes)
        largest = launches[0]
        self.check_sizes(largest.grid, largest.block, shared_bytes)
        try:
            spares = self._spares.pop()
        except IndexError:
            spares = []
        packed = Packed(self.device, self.name, self.signature, arguments, spares)
        for grid, block, values in launches:
            self.prepare(grid, block, packed.data, shared_bytes, values | starts).run()
        if packed.results:
            packed.copy_back(self.name)
        self._spares.append(packed.host_arrays.left_over())

    def _remember(self, key: object, grid: Size3, variant: Variant, arguments: Arguments) -> None:
        """Keeps a shortcut, so that a launch like this one needs no checks."""
        pack = packer(self.signature, arguments)
        if len(self._shortcuts) > _MOST_SHORTCUTS:
            self._shortcuts.clear()
        if pack and not variant.is_numbered:
            # A size that was given as a list cannot be part of a key.
            with suppress(TypeError):
                self._shortcuts[key] = _Shortcut(variant.launch, grid, pack, variant.tail)

    @in_default_float_mode
    def _make_variant(self, target: Target, shared_bytes: int) -> Variant:
        backend = self.backend
        with self.device.compiling:
            plan, code = self._compiler.compile(target)
            if plan.stages_matrices and not plan.serves(shared_bytes):
                # The launch's own shared memory comes first.
                target = target._replace(matrix_shapes=())
                plan, code = self._compiler.compile(target)
            if not plan.serves(shared_bytes):
                target = target._replace(any_dynamic_shared=True)
                plan, code = self._compiler.compile(target)
            arguments = bytearray(plan.argument_bytes)
            put_values(arguments, plan, fixed_values(self, plan, shared_bytes))
            tail = bytes(arguments[self.signature.declared_bytes :])
            room = backend.shared_room_for(plan, shared_bytes)
            if (target, room) not in self._launchers:
                self._launchers[target, room] = backend.launcher(self.name, code, plan, target, room)
            launch = self._launchers[target, room]
            return Variant(self._timed(launch) if plan.is_hasty else launch, plan, tail, backend.is_asynchronous)

    def _timed(self, launch: Launcher) -> Launcher:
        def launch_and_time(grid: Size3, arguments: bytes | bytearray) -> None:
            start = perf_counter()
            launch(grid, arguments)
            self._hasty_seconds += perf_counter() - start
            if self._hasty_seconds > HOT_SECONDS:
                self.backend.epoch += 1  # so every launch chooses its code again

        return launch_and_time


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The pickles of modules from before they carried a version look for their class here."""
        raise Error(OTHER_VERSION) if name == "Module" else AttributeError(name)
