"""One call of a library's function, as its handler sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.libraries.data_types import Array, Dtype, dtype_of
from pumice.cuda.libraries.operands import READ, BadArgumentError, Job, Operand, Scattered, Use
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported
from pumice.cuda.work import NodeType, Work, stream_of
from pumice.runtime.address_space import host_array
from pumice.runtime.device import Device
from pumice.runtime.work import Piece

_Thing = TypeVar("_Thing")
# SciPy's BLAS and LAPACK count with 32 bits.
LARGEST_COUNT = 2**31 - 1
_KERNEL_NODE = NodeType.KERNEL
_MOST_PLANS = 256


class Parameter(NamedTuple):
    type: str  # as `headers` spells it, without the stars
    dtype: Dtype | None  # None for void, whose type another parameter gives
    stars: int
    is_const: bool


class BatchForm(NamedTuple):
    """All that a batch's operand needs but its address. The first axis runs over the members."""

    name: str
    dtype: Dtype
    shape: tuple[int, ...]
    steps: tuple[int, ...]
    is_scattered: bool  # the argument is an array of pointers


@dataclass(eq=False)
class Handle:
    """A library's handle, plan or generator: whatever has a stream."""

    stream: int = 0
    settings: dict[str, int] = field(default_factory=dict)

    # Whether a matrix may be in the program's own memory, as in cuBLASXt. Such a handle's calls wait for their work.
    reaches_host: ClassVar[bool] = False

    @property
    def has_scalars_on_device(self) -> bool:
        return bool(self.settings.get("PointerMode"))


class Call:
    """The arguments are attributes, with the names that the header gives them. Pointers are integers.

    Each function has a subclass, which sets the attributes that are declared here.
    """

    function: str
    parameters: dict[str, Parameter]
    parts: dict[str, str]  # the named groups of the handler's pattern, as they matched the function's name
    type_parameters: dict[str, str]  # for a pointer to void, the parameter that gives its cudaDataType
    numbers_in: Callable[[dict[str, Any]], object]  # picks the arguments that are neither pointers nor the handle
    plans: dict[object, Any]  # see `remembered`
    batchCount = 1

    owner: Handle  # the object behind the parameter `handle`

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __getitem__(self, name: str) -> Any:
        return self.__dict__[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.__dict__.get(name, default)

    def with_arguments(self, arguments: Mapping[str, Any]) -> Call:
        """Return a call of the same function, in which these arguments differ."""
        call = type(self)()
        call.__dict__ = {**self.__dict__, **arguments}
        return call

    def remembered(self, plan: Callable[[Call], _Thing]) -> _Thing:
        """Return the result of `plan`, which may depend on no pointer and no handle. A function has one such plan."""
        key = self.numbers_in(self.__dict__)
        result: _Thing | None = self.plans.get(key)
        if result is None:
            if len(self.plans) > _MOST_PLANS:
                self.plans.clear()
            result = self.plans[key] = plan(self)
        return result

    def dtype(self, name: str) -> Dtype:
        dtype = self.parameters[name].dtype
        return dtype_of(self.__dict__[self.type_parameters[name]]) if dtype is None else dtype

    def thing(self, name: str, kind: type[_Thing]) -> _Thing:
        return SESSION.get(self[name], kind, Status.INVALID_VALUE)

    # The program's own memory

    def on_host(self, name: str, count: int = 1, dtype: Dtype | None = None) -> Array:
        address = self.__dict__[name]
        require(address and count >= 0)
        return host_array(address, dtype or self.dtype(name), (count,), None)

    def put(self, name: str, value: Any, dtype: Dtype | None = None) -> None:
        self.on_host(name, 1, dtype)[0] = value

    # Operands

    def array(self, name: str, count: int, use: Use = READ, dtype: Dtype | None = None) -> Operand:
        return Operand(name, self[name], dtype or self.dtype(name), (count,), (1,), use)

    def scalar(self, name: str, use: Use = READ, dtype: Dtype | None = None, count: int = 1) -> Operand | Array:
        """The handle's pointer mode says where a scalar is. One on the host is read before the call returns."""
        dtype = dtype or self.dtype(name)
        if self.owner.has_scalars_on_device:
            return self.array(name, count, use, dtype)
        address = self.__dict__[name]
        require(address)
        if (allocation := ALLOCATIONS.find(address)) and not allocation.host_pointer(address):
            raise BadArgumentError(f"{name} is in the device's memory, and the pointer mode is the host's")
        if use is not READ:
            return self.result_on_host(name, count, use, dtype)
        return host_array(address, dtype, (count,), None).copy()

    def result_on_host(self, name: str, count: int, use: Use, dtype: Dtype) -> Operand:
        require(self[name])
        return Operand(name, self[name], dtype, (count,), (1,), use, is_pageable=True)

    def vector(self, name: str, count: int, use: Use = READ) -> Operand:
        """As in BLAS, a negative increment puts the first element at the highest address."""
        step = self[f"inc{name}"]
        dtype = self.dtype(name)
        require_count(count)
        first = self[name] + max(0, (1 - count) * step) * dtype.itemsize
        return Operand(name, first, dtype, (count,), (step,), use)

    def matrix(self, name: str, rows: int, columns: int, use: Use = READ, dtype: Dtype | None = None) -> Operand:
        steps = 1, self.leading_dimension(name, rows, columns)
        is_pageable = self.owner.reaches_host and not ALLOCATIONS.find(self[name])
        return Operand(name, self[name], dtype or self.dtype(name), (rows, columns), steps, use, is_pageable)

    def matrices(self, name: str, rows: int, columns: int, use: Use = READ, dtype: Dtype | None = None) -> Operand:
        return self.locate(self.describe_matrices(name, rows, columns, dtype), use)

    def batch(
        self, name: str, shape: Sequence[int], steps: Sequence[int], use: Use = READ, dtype: Dtype | None = None
    ) -> Operand:
        """Return an operand that opens as a sequence of arrays, which has one member unless the routine is batched."""
        return self.locate(self._describe_batch(name, shape, steps, dtype), use)

    def describe_matrices(self, name: str, rows: int, columns: int, dtype: Dtype | None = None) -> BatchForm:
        return self._describe_batch(name, (rows, columns), (1, self.leading_dimension(name, rows, columns)), dtype)

    def _describe_batch(self, name: str, shape: Sequence[int], steps: Sequence[int], dtype: Dtype | None) -> BatchForm:
        is_scattered = self.parameters[name].stars == 2 and 0 not in shape
        stride = self.get(f"stride{name}", shape[-1] * steps[-1])
        return BatchForm(name, dtype or self.dtype(name), (self.batchCount, *shape), (stride, *steps), is_scattered)

    def locate(self, form: BatchForm, use: Use = READ) -> Operand:
        name, dtype, shape, steps, is_scattered = form
        address = self.__dict__[name]
        if is_scattered:
            return Scattered(name, address, shape[0], dtype, shape[1:], steps[1:], use)
        is_pageable = self.owner.reaches_host and not ALLOCATIONS.find(address)
        return Operand(name, address, dtype, shape, steps, use, is_pageable)

    def leading_dimension(self, name: str, rows: int, columns: int) -> int:
        step: int = self.__dict__[f"ld{name.lower()}"]
        require(step >= rows and (step > 0 or not rows * columns))
        require_count(max(step, columns))
        return step

    def submit(self, function: Callable[..., object], *arguments: Any) -> None:
        """Have the handle's stream call the function. The call waits for it if it uses the program's own memory."""
        self.submit_job(Job(self.function, function, arguments))

    def submit_job(self, job: Job, as_kernels: Callable[[Device, Job], Piece | None] | None = None) -> None:
        """`as_kernels` may offer the same work in a form that keeps the operands on the device."""
        stream = stream_of(self.owner.stream)
        piece = as_kernels(stream.context.device, job) if as_kernels and not job.is_short else None
        work = Work(_KERNEL_NODE, piece or job)
        if job.is_pageable or self.owner.reaches_host:
            stream.run(work)
        else:
            stream.submit(work)

    def wait_for(self, function: Callable[..., object], *arguments: Any) -> None:
        """Have the handle's stream call the function, and return when it has."""
        stream_of(self.owner.stream).run(Work(_KERNEL_NODE, Job(self.function, function, arguments)))


def require_count(count: int) -> None:
    if count > LARGEST_COUNT:
        raise unsupported(f"a dimension of more than {LARGEST_COUNT:,} in a library's routine")


def one(value: Any, dtype: Dtype) -> Array:
    """Return a scalar in the form that a routine gets one."""
    return np.full(1, value, dtype)
