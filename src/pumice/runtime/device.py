"""What every device offers, and the choice among them."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pumice.errors import Error, UnsupportedError
from pumice.float_mode import in_default_float_mode
from pumice.frontends import Inputs, Options, PathLike, open_library
from pumice.ir.abi import DEFAULT_STACK_BYTES
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.program import Program
from pumice.ir.signature import Size3
from pumice.ir.target import Target
from pumice.runtime.array import Array, on_host
from pumice.runtime.module import Module
from pumice.runtime.services import Services

if TYPE_CHECKING:
    from pumice.runtime.vulkan.adapter import Adapter

# A frame saves all the values that live across a call, where a GPU leaves some in registers.
_STACK_EXPANSION = 2

# Runs a compiled kernel on a grid, with these arguments. It raises ForeignFloatModeError outside the default mode.
Launcher = Callable[[Size3, bytes | bytearray], None]


def vulkan_adapters() -> list[Adapter]:
    """Real GPUs come first. Raises UnsupportedError if there is no Vulkan at all."""
    adapters: list[Adapter] = import_module("pumice.runtime.vulkan.adapter").adapters()
    return adapters


def wants_checks(check: bool | None) -> bool:
    return os.environ.get("PUMICE_CHECK", "0") not in ("", "0") if check is None else check


def _default_name() -> str:
    try:
        gpu = any(adapter.is_gpu and not adapter.shortcomings for adapter in vulkan_adapters())
    except UnsupportedError:
        gpu = False
    return "vulkan" if gpu else "cpu"


_OPEN: WeakValueDictionary[bytes, Device] = WeakValueDictionary()
_ARRIVED: dict[bytes, Device] = {}  # kept, since a worker is sent the same one again and again
_ARRIVING = threading.Lock()


def _reopened(token: bytes, name: str, exact: bool, check: bool) -> Device:
    with _ARRIVING:
        if token not in _OPEN:
            device = _OPEN[token] = _ARRIVED[token] = Device(name, exact=exact, check=check)
            device.token = token
        return _OPEN[token]


class Device:
    """`Device("cpu")`, `Device("vulkan")` or `Device("vulkan:1")`.

    With no name it is the one in PUMICE_DEVICE, else a real GPU if there is one, else the CPU. With
    `exact=False`, the device's own subnormals, division, roots and fused multiply-add are accepted. With
    `check=True`, or PUMICE_CHECK=1, the CPU reports bad accesses, races and divergent barriers.
    """

    name: str
    description: str
    target: Target
    memory_bytes: int
    epoch = 0  # changes when `target_for` may give other answers
    resident_blocks: int  # how many blocks of a launch are sure to run at the same time

    @in_default_float_mode  # it imports the device's back end
    def __new__(cls, name: str | None = None, *, exact: bool = True, check: bool | None = None) -> Self:
        name = name or os.environ.get("PUMICE_DEVICE") or ("cpu" if wants_checks(check) else _default_name())
        if not re.fullmatch(r"cpu|vulkan(:\d+)?", name):
            raise Error(f"there is no device {name!r}: the names are cpu, vulkan and vulkan:N")
        kind = name.partition(":")[0]
        if kind != "cpu" and wants_checks(check):
            raise UnsupportedError(f"only the CPU device can check kernels, and this is {name}")
        device: Self = object.__new__(getattr(import_module(f"pumice.runtime.{kind}.device"), f"{kind.title()}Device"))
        device.name = name
        return device

    def __init__(self, name: str | None = None, *, exact: bool = True, check: bool | None = None) -> None:
        self.lock = threading.RLock()
        self.services = Services(self)
        self.token = os.urandom(16)
        _OPEN[self.token] = self

    def __reduce__(self) -> tuple[object, ...]:
        """All that was pickled from one device arrives on one."""
        return _reopened, (self.token, self.name, self.target.exact, self.target.check)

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
        array = Array(self, host.shape, host.dtype)
        array.copy_from(host)
        return array

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Array:
        """Memory that holds anything at all."""
        try:
            return Array(self, np.broadcast_shapes(shape), np.dtype(dtype))
        except (TypeError, ValueError) as error:
            raise Error(f"there is no array of the shape {shape!r} and the type {dtype!r}: {error}") from None

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Array:
        array = self.empty(shape, dtype)
        array.copy_from(np.zeros(shape, dtype))
        return array

    def synchronize(self) -> None:
        """Wait for all launches. Raises LaunchError if one of them failed."""
        raise NotImplementedError

    def set_stack_size(self, size: int) -> None:
        """Gives the threads of later launches room for the calls that a stack of this size holds in CUDA."""
        stack_bytes = max(DEFAULT_STACK_BYTES, _STACK_EXPANSION * size)
        with self.lock:
            self.target = self.target._replace(stack_bytes=stack_bytes)
            self.epoch += 1

    # The rest is for Array, Module and Kernel to call, and for each kind of device to supply.

    def allocate(self, size: int, host_visible: bool) -> int:
        """The address of new memory."""
        raise NotImplementedError

    def free(self, address: int) -> None:
        """Finalizers call this, from any thread and at any time, so it only takes note."""
        raise NotImplementedError

    def write(self, address: int, data: memoryview) -> None:
        """Copy to the device, after the launches so far."""
        raise NotImplementedError

    def read(self, address: int, into: memoryview) -> None:
        """Copy from the device, after the launches so far."""
        raise NotImplementedError

    def view(self, address: int, size: int) -> memoryview | None:
        """The memory itself, if the host can use it in step with launches."""
        return None

    def copy(self, to: int, source: int, size: int) -> None:
        """Copy within the device, after the launches so far."""
        data = memoryview(bytearray(size))
        self.read(source, data)
        self.write(to, data)

    def target_for(self, grid: Size3, block: Size3, shared_bytes: int) -> Target:
        """What a launch's kernel must be compiled for."""
        raise NotImplementedError

    def identity(self) -> Any:
        """Whatever, besides the target, decides what `translate` returns."""
        raise NotImplementedError

    def translate(self, program: Program) -> bytes:
        """A finished program's code."""
        raise NotImplementedError

    def launcher(self, name: str, code: bytes, plan: LaunchPlan, target: Target) -> Launcher:
        """Make that code ready to run."""
        raise NotImplementedError
