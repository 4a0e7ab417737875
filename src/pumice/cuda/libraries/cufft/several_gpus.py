"""Plans whose data is spread over several GPUs: "Multiple GPU cuFFT Transforms" in the manual.

Each call waits for the GPUs, joins their slabs on the host, and deals the result out again. Real data is in place,
with padded rows, so every descriptor holds an array of the plan's complex shape.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cufft.plans import LIBRARY, Plan, Side, dense_steps, is_inverse, require_size, require_type
from pumice.cuda.libraries.cufft.transforms import is_complex, transform
from pumice.cuda.libraries.data_types import Array, real_type
from pumice.cuda.libraries.headers.cufft import cufftResult, cufftXtCopyType, cufftXtSubFormat
from pumice.cuda.libraries.operands import READ, WRITE, Operand, Use
from pumice.cuda.libraries.table import LibraryError
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported
from pumice.cuda.work import wait_for_gpu, within

_MOST_GPUS = 64  # MAX_CUDA_DESCRIPTOR_GPUS
_NATURAL = cufftXtSubFormat.CUFFT_XT_FORMAT_INPLACE
_SHUFFLED = cufftXtSubFormat.CUFFT_XT_FORMAT_INPLACE_SHUFFLED
_OUT_OF_PLACE = cufftXtSubFormat.CUFFT_XT_FORMAT_INPUT, cufftXtSubFormat.CUFFT_XT_FORMAT_OUTPUT
_FORMATS = _NATURAL, _SHUFFLED, cufftXtSubFormat.CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED, *_OUT_OF_PLACE


class _Slabs(ctypes.Structure):
    """`cudaXtDesc`, from cudalibxt.h."""

    _fields_ = [
        ("version", ctypes.c_int),
        ("count", ctypes.c_int),
        ("gpus", ctypes.c_int * _MOST_GPUS),
        ("data", ctypes.c_uint64 * _MOST_GPUS),
        ("sizes", ctypes.c_size_t * _MOST_GPUS),
        ("state", ctypes.c_void_p),
    ]


class _Descriptor(ctypes.Structure):
    """`cudaLibXtDesc`. A program may fill one in itself, as CuPy does."""

    _fields_ = [
        ("version", ctypes.c_int),
        ("slabs", ctypes.POINTER(_Slabs)),
        ("library", ctypes.c_int),
        ("format", ctypes.c_int),
        ("state", ctypes.c_void_p),
    ]


class _Spread(NamedTuple):
    """How an array is divided. The first GPUs get one more of the planes that do not divide evenly."""

    axis: int
    shapes: list[tuple[int, ...]]

    def deal(self, whole: Array, slabs: tuple[Array, ...]) -> None:
        for slab, part in zip(slabs, np.array_split(whole, len(slabs), self.axis), strict=True):
            slab[...] = part


# These are the descriptors of cufftXtMalloc, by their addresses.
_ALLOCATED: dict[int, tuple[_Descriptor, list[Allocation]]] = {}


def _complex_side(plan: Plan) -> Side:
    require(plan.gpus, Status.INVALID_HANDLE)
    return next(side for side in plan.made() if is_complex(side.dtype))


def _spread(plan: Plan, format: int) -> _Spread:
    """A batch is divided among the GPUs. One transform is divided along X, or along Y once it is shuffled.

    The shuffled order of one dimension is for cufftXtQueryPlan to tell, which is not served. Here it is natural.
    """
    shape = _complex_side(plan).shape
    batch, *lengths = shape
    source, to = plan.made()
    if format not in _FORMATS or (format in _OUT_OF_PLACE and (batch == 1 or source.dtype != to.dtype)):
        require(format in list(cufftXtSubFormat))
        raise unsupported(f"{cufftXtSubFormat(format).name} for this plan")
    if batch > 1:
        axis = 0
    elif format == _SHUFFLED and len(lengths) > 1:
        axis = 2
    else:
        axis = 1
    planes, extra = divmod(shape[axis], len(plan.gpus))
    counts = [planes + 1 if index < extra else planes for index in range(len(plan.gpus))]
    return _Spread(axis, [(*shape[:axis], count, *shape[axis + 1 :]) for count in counts])


def _descriptor(call: Call, name: str) -> _Descriptor:
    require(call[name])
    descriptor = _Descriptor.from_address(call[name])
    require(descriptor.slabs)
    return descriptor


def _operands(plan: Plan, descriptor: _Descriptor, spread: _Spread, use: Use) -> list[Operand]:
    slabs = descriptor.slabs.contents
    require(slabs.count == len(plan.gpus))
    dtype = _complex_side(plan).dtype
    return [
        Operand(f"the data on GPU {gpu}", address, dtype, shape, dense_steps(list(shape)), use)
        for gpu, address, shape in zip(plan.gpus, slabs.data, spread.shapes, strict=False)
    ]


def _run(call: Call, plan: Plan, function: Callable[..., object], *arguments: Any) -> None:
    for ordinal in plan.gpus:
        wait_for_gpu(SESSION.gpu_at(ordinal))
    call.wait_for(function, *arguments)


def _move(call: Call, plan: Plan, source: _Descriptor, to: _Descriptor, format: int, change: Any = None) -> None:
    """Join one descriptor's slabs, let `change` work on the whole in place, and deal it out in the given format."""

    def run(*slabs: Array) -> None:
        whole = np.concatenate(slabs[: len(plan.gpus)], before.axis)
        if change:
            change(whole)
        after.deal(whole, slabs[len(plan.gpus) :])

    before = _spread(plan, source.format)
    after = _spread(plan, format)
    _run(call, plan, run, *_operands(plan, source, before, READ), *_operands(plan, to, after, WRITE))
    to.format = format


@LIBRARY.serves("XtSetGPUs")
def set_gpus(call: Call) -> None:
    plan = call.thing("handle", Plan)
    require(plan.sides is None, Status.INVALID_HANDLE)
    require(2 <= call.nGPUs <= _MOST_GPUS)
    gpus = call.on_host("whichGPUs", call.nGPUs).tolist()
    if not all(0 <= gpu < len(SESSION.gpus) for gpu in gpus):
        raise LibraryError(cufftResult.CUFFT_INVALID_DEVICE)
    plan.gpus = gpus


@LIBRARY.serves("XtMalloc")
def allocate(call: Call) -> None:
    """Each GPU gets room for its slab both before and after a transform."""
    plan = call.thing("handle", Plan)
    require(call.descriptor)
    spreads = [_spread(plan, format) for format in (call.format, _NATURAL, _SHUFFLED)]
    slabs = _Slabs(count=len(plan.gpus))
    allocations = []
    for index, gpu in enumerate(plan.gpus):
        size = max(prod(spread.shapes[index]) for spread in spreads) * _complex_side(plan).dtype.itemsize
        with within(SESSION.gpu_at(gpu).primary):
            allocations.append(ALLOCATIONS.allocate(max(size, 1), Kind.DEVICE))
        slabs.gpus[index] = gpu
        slabs.data[index] = allocations[-1].address
        slabs.sizes[index] = size
    descriptor = _Descriptor(slabs=ctypes.pointer(slabs), format=call.format)
    _ALLOCATED[ctypes.addressof(descriptor)] = descriptor, allocations
    call.put("descriptor", ctypes.addressof(descriptor))


@LIBRARY.serves("XtFree")
def free(call: Call) -> None:
    if not call.descriptor:
        return
    require(call.descriptor in _ALLOCATED)
    _, allocations = _ALLOCATED.pop(call.descriptor)
    for allocation in allocations:
        wait_for_gpu(allocation.gpu)
        ALLOCATIONS.remove(allocation)


@LIBRARY.serves("XtMemcpy")
def copy(call: Call) -> None:
    """The host's data is in the natural order, and a descriptor keeps its format."""
    plan = call.thing("handle", Plan)
    side = _complex_side(plan)
    require(call.type != cufftXtCopyType.CUFFT_COPY_UNDEFINED)
    if call.type == cufftXtCopyType.CUFFT_COPY_DEVICE_TO_DEVICE:
        to = _descriptor(call, "dstPointer")
        _move(call, plan, _descriptor(call, "srcPointer"), to, to.format)
        return
    is_to_host = call.type == cufftXtCopyType.CUFFT_COPY_DEVICE_TO_HOST
    whole = call.on_host("dstPointer" if is_to_host else "srcPointer", prod(side.shape), side.dtype).reshape(side.shape)
    descriptor = _descriptor(call, "srcPointer" if is_to_host else "dstPointer")
    spread = _spread(plan, descriptor.format)
    slabs = _operands(plan, descriptor, spread, READ if is_to_host else WRITE)
    if is_to_host:
        _run(call, plan, lambda *parts: np.concatenate(parts, spread.axis, out=whole), *slabs)
    else:
        _run(call, plan, lambda *parts: spread.deal(whole, parts), *slabs)


@LIBRARY.serves("XtExecDescriptor(?P<kind>[CRDZ]2[CRDZ])?")
def execute(call: Call) -> None:
    """One transform leaves natural data shuffled, and shuffled data natural."""

    def viewed(whole: Array, side: Side) -> Array:
        return whole if is_complex(side.dtype) else whole.view(real_type(whole.dtype))[..., : side.shape[-1]]

    plan = call.thing("handle", Plan)
    batch, *lengths = _complex_side(plan).shape
    source, to = plan.made()
    inverse = is_inverse(call, source, to)
    require_size(batch > 1 or len(lengths) > 1 or source.dtype == to.dtype)
    first = _descriptor(call, "idata")
    last = _descriptor(call, "odata")
    format = last.format
    if batch == 1:
        require_type(first.format not in _OUT_OF_PLACE)
        format = _SHUFFLED if first.format == _NATURAL else _NATURAL
    _move(call, plan, first, last, format, lambda whole: transform(viewed(whole, source), viewed(whole, to), inverse))
