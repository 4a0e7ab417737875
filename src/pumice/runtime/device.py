"""The user's face of a device, and the choice among the back ends."""

from __future__ import annotations

import operator
import os
import re
import threading
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pumice.errors import Error, UnsupportedError
from pumice.float_mode import in_default_float_mode
from pumice.frontends import Inputs, Options, PathLike, open_library
from pumice.ir.target import Target
from pumice.runtime.array import Array, on_host
from pumice.runtime.backend import Backend
from pumice.runtime.module import Module
from pumice.runtime.services import Services
from pumice.runtime.transfers import Fill, Place

if TYPE_CHECKING:
    from pumice.runtime.vulkan.adapter import Adapter


def vulkan_adapters() -> list[Adapter]:
    """Real GPUs come first. Raises UnsupportedError if there is no Vulkan at all."""
    adapters: list[Adapter] = import_module("pumice.runtime.vulkan.adapter").adapters()
    return adapters


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")


def wants_checks(check: bool | None) -> bool:
    return _is_set("PUMICE_CHECK") if check is None else check


def _seed_of_environment() -> int | None:
    text = os.environ.get("PUMICE_SEED")
    try:
        return int(text) if text else None
    except ValueError:
        raise Error(f"PUMICE_SEED must be a whole number, and is {text!r}") from None


def _default_name() -> str:
    try:
        gpu = any(adapter.is_gpu and not adapter.shortcomings for adapter in vulkan_adapters())
    except UnsupportedError:
        gpu = False
    return "vulkan" if gpu else "cpu"


_OPEN: WeakValueDictionary[bytes, Device] = WeakValueDictionary()
_ARRIVED: dict[bytes, Device] = {}  # kept, since a worker is sent the same one again and again
_ARRIVING = threading.Lock()


def _reopened(token: bytes, name: str, exact: bool, check: bool, seed: int | None = None) -> Device:
    with _ARRIVING:
        if token not in _OPEN:
            device = _OPEN[token] = _ARRIVED[token] = Device(name, exact=exact, check=check, seed=seed)
            device.token = token
        return _OPEN[token]


def open_family(count: int, name: str | None = None) -> list[Device]:
    """Returns devices that stand for the GPUs of one machine. Each has its own memory, and all reach the host's."""
    devices = [Device(name) for _ in range(count)]
    family = [device.backend for device in devices]
    for backend in family:
        backend.family = family
    return devices


class Device:
    """`Device("cpu")`, `Device("vulkan")` or `Device("vulkan:1")`.

    With no name it is the one in PUMICE_DEVICE, else a real GPU if there is one, else the CPU. With
    `exact=False`, or PUMICE_INEXACT=1, the device's own subnormals, division, roots and fused multiply-add are
    accepted. With `check=True`, or PUMICE_CHECK=1, the CPU reports bad accesses, races and divergent barriers.
    With a `seed`, or PUMICE_SEED, it runs blocks and warps in an order that follows from that number.
    """

    @in_default_float_mode  # it imports the back end, and a driver's threads start with this thread's mode
    def __init__(
        self, name: str | None = None, *, exact: bool | None = None, check: bool | None = None, seed: int | None = None
    ) -> None:
        seed = _seed_of_environment() if seed is None else operator.index(seed)
        if exact is None:
            exact = not _is_set("PUMICE_INEXACT")
        needs_cpu = wants_checks(check) or seed is not None
        name = name or os.environ.get("PUMICE_DEVICE") or ("cpu" if needs_cpu else _default_name())
        if not re.fullmatch(r"cpu|vulkan(:\d+)?", name):
            raise Error(f"there is no device {name!r}: the names are cpu, vulkan and vulkan:N")
        kind = name.partition(":")[0]
        if kind != "cpu" and wants_checks(check):
            raise UnsupportedError(f"only the CPU device can check kernels, and this is {name}")
        self.backend: Backend = import_module(f"pumice.runtime.{kind}.backend").open_backend(
            name, exact, wants_checks(check)
        )
        self.backend.raises_findings = bool(check)
        if seed is not None:
            self.backend.set_seed(seed)
        self.name = name
        self.description = self.backend.description
        self.memory_bytes = self.backend.memory_bytes
        # This many blocks of a launch are sure to make progress together.
        self.resident_blocks = self.backend.resident_blocks
        self.services: Services = self.backend.services
        # One thread at a time compiles for the device.
        self.compiling = threading.RLock()
        self.token = os.urandom(16)
        _OPEN[self.token] = self
        # The kernels that examine a driver are not the program's, so a profile leaves them out.
        self.is_open = False
        if kind == "vulkan":
            import_module("pumice.runtime.vulkan.quirks").examine(self)
        self.is_open = True

    @property
    def target(self) -> Target:
        return self.backend.target

    def __reduce__(self) -> tuple[object, ...]:
        """All that was pickled from one device arrives on one."""
        return _reopened, (self.token, self.name, self.target.exact, self.target.check, self.backend.seed)

    def __repr__(self) -> str:
        return f"<pumice.Device {self.name}: {self.description}>"

    @in_default_float_mode
    def load(
        self,
        source: Inputs,
        *,
        language: str | None = None,
        defines: Mapping[str, object] | None = None,
        include_dirs: Sequence[PathLike] = (),
        auto_map: bool = False,
        matrix_layout: str | None = None,
        enable_16bit_types: bool = False,
    ) -> Module:
        """`source` is a path or, if `language` is given, the text itself. A list of them is linked."""
        options = Options(language, defines or {}, include_dirs, "comp" if language == "glsl" else None, auto_map)
        options = options._replace(matrix_layout=matrix_layout, enable_16bit_types=enable_16bit_types)
        return Module(self, open_library(source, options))

    def array(self, data: ArrayLike) -> Array:
        """A copy of the data in device memory. It may be anything that speaks NumPy's protocols or DLPack."""
        host = on_host(data)
        array = Array(self, host.shape, host.dtype, is_packed=True)
        array.copy_from(host)
        return array

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Array:
        """Memory that holds anything at all."""
        try:
            return Array(self, np.broadcast_shapes(shape), np.dtype(dtype), is_packed=True)
        except (TypeError, ValueError) as error:
            raise Error(f"there is no array of the shape {shape!r} and the type {dtype!r}: {error}") from None

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Array:
        array = self.empty(shape, dtype)
        Fill(Place(self.backend, array.address), bytes(1), (array.nbytes, 1, 1)).run()
        return array

    def synchronize(self) -> None:
        """Wait for all launches. Raises LaunchError if one of them failed."""
        if self.backend.may_have_unfinished_work:
            self.backend.synchronize()

    def set_stack_size(self, size: int) -> None:
        """Gives the threads of later launches room for the calls that a stack of this size holds in CUDA."""
        self.backend.set_stack_size(size)
