"""CUDA's device runtime, at the functions that cuda_device_runtime_api.h declares.

The rules are those of "CUDA Dynamic Parallelism" in the programming guide. `library/child_launches` describes the
workspace that these functions use. The host runs requests one at a time, in the order of issue, and that satisfies
whatever streams and events can express. So a stream or an event is only a number here.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from ctypes import sizeof
from enum import IntEnum
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

from pumice.frontends.ptx.function import Translation
from pumice.frontends.ptx.linker import Linker
from pumice.frontends.ptx.syntax import Routine
from pumice.ir import ops
from pumice.ir.abi import FUNCTION_SPACING, LaunchValue
from pumice.ir.attributes import Access, Atomic, Symbol, Update
from pumice.ir.builder import Builder
from pumice.ir.terms import Operand, Term, constant, iterate, launch_value, query
from pumice.ir.types import BOOL, I32, I64, Space, Type
from pumice.library import child_launches, heap
from pumice.library.child_launches import ARGUMENTS, WORD_BYTES, Child, Header, Request, Transfer

_GLOBAL = Access(Space.GLOBAL, implicit=True)
_GENERIC = Access(Space.GENERIC, implicit=True)
_PRIVATE = Access(Space.PRIVATE)

_WARP_SIZE = 32
_MAX_GRID = ((1 << 31) - 1, 65535, 65535)
_MAX_BLOCK = (1024, 1024, 64)
_INT_BYTES = 4

# The handles that the device makes have one of these above their lower half, unlike any handle of the host's.
_STREAM_TAG = 0xD5
_EVENT_TAG = 0xDE
_TAG_SHIFT = 32

# These are from driver_types.h.
_STREAM_NON_BLOCKING = 1
_EVENT_DISABLE_TIMING = 2
_DEVICE_TO_DEVICE = 3
_DEFAULT_DIRECTION = 4
_DISABLE_CACHING_OVERRIDE = 1
# The offsets of the fields of cudaMemcpy3DParms. Each side is an array, a position and a pitched pointer.
_SOURCE_SIDE = 0
_TARGET_SIDE = 64
_SIDE_WORDS = 8
_EXTENT = 128
_KIND = 152


class _Error(IntEnum):
    SUCCESS = 0
    INVALID_VALUE = 1
    MEMORY_ALLOCATION = 2
    INVALID_CONFIGURATION = 9
    INVALID_PITCH_VALUE = 12
    INVALID_MEMCPY_DIRECTION = 21
    LAUNCH_PENDING_COUNT_EXCEEDED = 69
    INVALID_DEVICE_FUNCTION = 98
    INVALID_DEVICE = 101
    UNSUPPORTED_LIMIT = 215
    INVALID_RESOURCE_HANDLE = 400


class _Rows(NamedTuple):
    """One side of a copy or a fill."""

    start: Term
    row_pitch: Operand
    slice_pitch: Operand = 0


def _all(conditions: Sequence[Term]) -> Term:
    return reduce(and_, conditions)


def _word(record: Term, field: Any) -> Term:
    address: Term = record + field.offset
    return address.load(I64, _GLOBAL)


def _fill_in(record: Term, layout: type, **words: Operand) -> None:
    for name, word in words.items():
        (record + getattr(layout, name).offset).store(record.like(word).resize(I64), _GLOBAL)


def _is_global(pointer: Term) -> Term:
    is_shared = pointer.apply(ops.IN_SPACE, attr=Space.SHARED)
    is_private = pointer.apply(ops.IN_SPACE, attr=Space.PRIVATE)
    return pointer.ne(0) & ~is_shared & ~is_private


def _has_tag(handle: Term, tag: int) -> Term:
    return (handle >> _TAG_SHIFT).eq(tag)


def _members(structure: Term, type: Type, count: int) -> list[Term]:
    """Returns the first members of a structure that was passed by value."""
    return [(structure + index * (type.bits // 8)).load(type, _PRIVATE) for index in range(count)]


def _last_error(translation: Translation, builder: Builder) -> Term:
    if translation.last_error is None:
        translation.last_error = Symbol("last_error", Space.PRIVATE, _INT_BYTES, _INT_BYTES)
    return query(builder, ops.ADDRESS, translation.last_error)


def clear_last_error(translation: Translation, builder: Builder) -> None:
    """Emits the code that gives each thread no error, for the start of the kernel."""
    if translation.last_error:
        _last_error(translation, builder).store(constant(builder, I32, _Error.SUCCESS), _PRIVATE)


class Call:
    """One call of the device runtime. Its status is that of the first requirement that fails."""

    def __init__(self, translation: Translation, builder: Builder) -> None:
        self.builder = builder
        self.last_error = _last_error(translation, builder)
        self.workspace = launch_value(builder, LaunchValue.GRID_WORKSPACE)
        # After an error, reads go to the tables in place of what was not found. No thread writes there.
        self.harmless_address = self.workspace + sizeof(Header)
        self.status = constant(builder, I32, _Error.SUCCESS)

    @property
    def is_sound(self) -> Term:
        return self.status.eq(_Error.SUCCESS)

    def require(self, condition: Term, error: _Error = _Error.INVALID_VALUE) -> None:
        self.status = (self.is_sound & ~condition).select(int(error), self.status)

    def finish(self) -> Term:
        """Returns the status, and keeps it for cudaGetLastError if it is an error."""
        with self.builder.unless(self.is_sound.value):
            self.last_error.store(self.status, _PRIVATE)
        return self.status

    def give(self, result: Term, value: Term) -> None:
        self.require(result.ne(0))
        with self.builder.when(self.is_sound.value):
            result.store(value, _GENERIC)

    def header(self, field: Any) -> Term:
        return _word(self.workspace, field)

    def count(self, field: Any) -> Term:
        """Adds one to a counter of the header, and returns what it was before."""
        counter: Term = self.workspace + field.offset
        return counter.apply(ops.ATOMIC, 1, attr=Atomic(Space.GLOBAL, Update.ADD))

    def look_up(self, table_field: Any, index: Term) -> tuple[Term, Term]:
        """Returns whether the table has this index, and the word there. Without the index, the word means nothing."""
        table = self.workspace + self.header(table_field)
        index = index.resize(I64)
        is_listed = index < table.load(I64, _GLOBAL)
        return is_listed, (table + is_listed.select(index + 1, 0) * WORD_BYTES).load(I64, _GLOBAL)

    def child(self, kernel: Term) -> Term:
        """Returns the address of a kernel's `Child`."""
        is_listed, offset = self.look_up(Header.children, kernel // FUNCTION_SPACING)
        is_kernel = is_listed & offset.ne(0) & (kernel % FUNCTION_SPACING).eq(0)
        self.require(is_kernel, _Error.INVALID_DEVICE_FUNCTION)
        return is_kernel.select(self.workspace + offset, self.harmless_address)

    def require_stream(self, stream: Term) -> None:
        is_known = (stream <= child_launches.FIRE_AND_FORGET_STREAM) | _has_tag(stream, _STREAM_TAG)
        self.require(is_known, _Error.INVALID_RESOURCE_HANDLE)

    def take_slot(self, is_needed: Term | None = None) -> Term:
        """Returns the address of a new request, which may be written only if the call is still sound."""
        is_taken = self.is_sound if is_needed is None else self.is_sound & is_needed
        index = is_taken.choose(lambda: self.count(Header.slots_taken), lambda: self.workspace.like(0))
        self.require(index < self.header(Header.slot_count), _Error.LAUNCH_PENDING_COUNT_EXCEEDED)
        request = self.workspace + self.header(Header.slots) + index * self.header(Header.slot_bytes)
        with self.builder.when((is_taken & self.is_sound).value):
            _fill_in(request, Request, order=0)
        return request

    def issue(self, request: Term, stream: Term) -> None:
        self.require_stream(stream)
        self.issue_unchecked(request, stream)

    def issue_unchecked(self, request: Term, stream: Term) -> None:
        with self.builder.when(self.is_sound.value):
            _fill_in(request, Request, stream=stream, order=self.count(Header.requests_issued) + 1)


class Service(NamedTuple):
    """`parameter_bytes` has the size of each parameter. A structure is passed to `build` by its private address.

    If `build` returns nothing, the function's result is the call's status.
    """

    parameter_bytes: tuple[int, ...]
    build: Callable[..., Term | None]


_SERVICES: dict[str, Service] = {}
# The first version of the device runtime has the same functions, under the names that the host's have.
_NAME = re.compile(r"(?:__cudaCDP2|cuda)(\w+?)(?:_ptsz)?")
_INT = 4
_POINTER = _SIZE = _HANDLE = 8
_DIM3 = 12
_PITCHED_POINTER = 32
_EXTENT_BYTES = 24


def service_of(name: str) -> Service | None:
    found = _NAME.fullmatch(name)
    return _SERVICES.get(found[1]) if found else None


def is_parent(linker: Linker, kernel: Routine) -> bool:
    """Tells whether a kernel may call the device runtime, and so must be launched with a workspace."""
    if not linker.has_device_runtime:
        return False
    # Looking at the declarations first saves parsing a kernel that the cache already has.
    is_declared = any(service_of(name) for unit in linker.units for name in unit.symbols)
    return is_declared and any(map(service_of, linker.undefined_callees(kernel)))


def launches_kernels(linker: Linker, kernel: Routine) -> bool:
    return any("LaunchDevice" in name for name in linker.undefined_callees(kernel))


def _serves(name: str, *parameter_bytes: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(build: Callable[..., Any]) -> Callable[..., Any]:
        _SERVICES[name] = Service(parameter_bytes, build)
        return build

    return register


# Launches.


def _configure(call: Call, request: Term, kernel: Term, grid: Term, block: Term, shared_bytes: Term) -> None:
    grid_x, grid_y, grid_z = _members(grid, I32, 3)
    block_x, block_y, block_z = _members(block, I32, 3)
    with call.builder.when(call.is_sound.value):
        _fill_in(request, Request, kernel=kernel, shared_bytes=shared_bytes)
        _fill_in(request, Request, grid_x=grid_x, grid_y=grid_y, grid_z=grid_z)
        _fill_in(request, Request, block_x=block_x, block_y=block_y, block_z=block_z)


def _request_of(call: Call, buffer: Term) -> Term:
    """Returns the request that a parameter buffer is part of."""
    slots = call.workspace + call.header(Header.slots)
    slot_bytes = call.header(Header.slot_bytes)
    offset = buffer - ARGUMENTS - slots
    call.require((offset // slot_bytes < call.header(Header.slot_count)) & (offset % slot_bytes).eq(0))
    return call.is_sound.select(buffer - ARGUMENTS, call.harmless_address)


def _check_and_issue(call: Call, request: Term, stream: Term) -> None:
    request = call.is_sound.select(request, call.harmless_address)
    child = call.child(_word(request, Request.kernel))
    grid = [_word(request, field) for field in (Request.grid_x, Request.grid_y, Request.grid_z)]
    block = [_word(request, field) for field in (Request.block_x, Request.block_y, Request.block_z)]
    required = [_word(child, field) for field in (Child.required_x, Child.required_y, Child.required_z)]

    # A size of 0 wraps around, and so fails too.
    sizes_fit = [size - 1 < most for size, most in zip([*grid, *block], [*_MAX_GRID, *_MAX_BLOCK], strict=True)]
    threads_fit = block[0] * block[1] * block[2] <= _word(child, Child.max_threads)
    is_as_required = [wanted.eq(0) | wanted.eq(size) for size, wanted in zip(block, required, strict=True)]
    call.require(_all([*sizes_fit, threads_fit, *is_as_required]), _Error.INVALID_CONFIGURATION)
    call.require(_word(request, Request.shared_bytes) <= _word(child, Child.max_dynamic_shared))
    call.issue(request, stream)


@_serves("GetParameterBufferV2", _POINTER, _DIM3, _DIM3, _INT)
def _configured_buffer(call: Call, kernel: Term, grid: Term, block: Term, shared_bytes: Term) -> Term:
    """For `<<<>>>`, nvcc calls this, and goes on to store the arguments and launch only if the result is not null."""
    request = call.take_slot()
    _configure(call, request, kernel, grid, block, shared_bytes)
    return call.is_sound.select(request + ARGUMENTS, 0)


@_serves("LaunchDeviceV2", _POINTER, _HANDLE)
def _launch_configured(call: Call, buffer: Term, stream: Term) -> None:
    _check_and_issue(call, _request_of(call, buffer), stream)


@_serves("GetParameterBuffer", _SIZE, _SIZE)
def _plain_buffer(call: Call, alignment: Term, size: Term) -> Term:
    """The header says that every buffer is aligned to 64 bytes, whatever alignment is asked for."""
    call.require(size <= call.header(Header.slot_bytes) - ARGUMENTS)
    request = call.take_slot()
    return call.is_sound.select(request + ARGUMENTS, 0)


@_serves("LaunchDevice", _POINTER, _POINTER, _DIM3, _DIM3, _INT, _HANDLE)
def _launch(call: Call, kernel: Term, buffer: Term, grid: Term, block: Term, shared_bytes: Term, stream: Term) -> None:
    """The buffer may be null if the kernel has no parameters."""

    has_none = buffer.eq(0)
    buffer = has_none.select(call.take_slot(has_none) + ARGUMENTS, buffer)
    request = _request_of(call, buffer)
    _configure(call, request, kernel, grid, block, shared_bytes)
    _check_and_issue(call, request, stream)


@_serves("GraphLaunch", _HANDLE, _HANDLE)
def _launch_graph(call: Call, graph: Term, stream: Term) -> None:
    """The rules are those of "Device Graph Launch" in the programming guide. A graph launches itself only as a tail."""

    def search(index: Term, was_found: Term) -> list[Term]:
        is_listed, handle = call.look_up(Header.graphs, index)
        is_found = is_listed & handle.eq(graph)
        return [is_listed & ~is_found, index + 1, is_found]

    _, is_launchable = iterate([graph.like(0), graph.like(0, BOOL)], search)
    is_tail = stream.eq(child_launches.GRAPH_TAIL_STREAM)
    is_at_once = stream.eq(child_launches.GRAPH_FIRE_AND_FORGET_STREAM) | stream.eq(child_launches.GRAPH_SIBLING_STREAM)
    is_running = graph.eq(launch_value(call.builder, LaunchValue.CURRENT_GRAPH))
    call.require(is_launchable & (is_tail | (is_at_once & ~is_running)))
    request = call.take_slot()
    with call.builder.when(call.is_sound.value):
        _fill_in(request, Request, kernel=child_launches.GRAPH)
        (request + ARGUMENTS).store(graph, _GLOBAL)
    call.issue_unchecked(request, stream)


# Streams and events.


def _create(call: Call, result: Term, tag: int) -> None:
    call.give(result, call.count(Header.handles_made).resize(I32).resize(I64) | (tag << _TAG_SHIFT))


@_serves("StreamCreateWithFlags", _POINTER, _INT)
def _create_stream(call: Call, result: Term, flags: Term) -> None:
    call.require(flags.eq(_STREAM_NON_BLOCKING))
    _create(call, result, _STREAM_TAG)


@_serves("EventCreateWithFlags", _POINTER, _INT)
def _create_event(call: Call, result: Term, flags: Term) -> None:
    call.require(flags.eq(_EVENT_DISABLE_TIMING))
    _create(call, result, _EVENT_TAG)


@_serves("StreamDestroy", _HANDLE)
def _destroy_stream(call: Call, stream: Term) -> None:
    call.require(_has_tag(stream, _STREAM_TAG), _Error.INVALID_RESOURCE_HANDLE)


@_serves("EventDestroy", _HANDLE)
def _destroy_event(call: Call, event: Term) -> None:
    call.require(_has_tag(event, _EVENT_TAG), _Error.INVALID_RESOURCE_HANDLE)


@_serves("EventRecord", _HANDLE, _HANDLE)
@_serves("EventRecordWithFlags", _HANDLE, _HANDLE, _INT)
def _record(call: Call, event: Term, stream: Term, flags: Term | None = None) -> None:
    """The only flag is for a stream that is being captured, which no stream of the device is."""
    call.require(_has_tag(event, _EVENT_TAG), _Error.INVALID_RESOURCE_HANDLE)
    call.require_stream(stream)
    call.require(stream.ne(child_launches.TAIL_STREAM) & stream.ne(child_launches.FIRE_AND_FORGET_STREAM))
    if flags is not None:
        call.require(flags.eq(0))


@_serves("StreamWaitEvent", _HANDLE, _HANDLE, _INT)
def _wait(call: Call, stream: Term, event: Term, flags: Term) -> None:
    _record(call, event, stream, flags)


# Memory.


@_serves("Malloc", _POINTER, _SIZE)
def _allocate(call: Call, result: Term, size: Term) -> None:
    call.require(result.ne(0))
    pointer = (call.is_sound & size.ne(0)).choose(lambda: heap.malloc(size), lambda: size.like(0))
    call.give(result, pointer)
    call.require(pointer.ne(0) | size.eq(0), _Error.MEMORY_ALLOCATION)


@_serves("Free", _POINTER)
def _free(call: Call, pointer: Term) -> None:
    """Memory that the host has allocated cannot be freed here."""
    call.require(pointer.eq(0) | heap.holds(pointer))
    heap.free(pointer)


def _transfer(
    call: Call, to: _Rows, source: _Rows | None, value: Operand, extent: Sequence[Operand], stream: Term
) -> None:
    width, height, depth = (stream.like(size) for size in extent)
    is_empty = width.eq(0) | height.eq(0) | depth.eq(0)
    for side in filter(None, [to, source]):
        call.require(is_empty | _is_global(side.start))
        call.require(width <= side.row_pitch, _Error.INVALID_PITCH_VALUE)
    call.require_stream(stream)
    request = call.take_slot()
    with call.builder.when(call.is_sound.value):
        _fill_in(request, Request, kernel=child_launches.TRANSFER)
        transfer = request + ARGUMENTS
        _fill_in(transfer, Transfer, width=width, height=height, depth=depth, value=value)
        _fill_in(transfer, Transfer, to=to.start, to_row_pitch=to.row_pitch, to_slice_pitch=to.slice_pitch)
        start, row_pitch, slice_pitch = source or (0, 0, 0)
        _fill_in(transfer, Transfer, source=start, source_row_pitch=row_pitch, source_slice_pitch=slice_pitch)
    call.issue(request, stream)


def _require_direction(call: Call, kind: Term) -> None:
    call.require(kind.eq(_DEVICE_TO_DEVICE) | kind.eq(_DEFAULT_DIRECTION), _Error.INVALID_MEMCPY_DIRECTION)


@_serves("MemcpyAsync", _POINTER, _POINTER, _SIZE, _INT, _HANDLE)
def _copy(call: Call, to: Term, source: Term, size: Term, kind: Term, stream: Term) -> None:
    _require_direction(call, kind)
    _transfer(call, _Rows(to, size), _Rows(source, size), 0, (size, 1, 1), stream)


@_serves("Memcpy2DAsync", _POINTER, _SIZE, _POINTER, _SIZE, _SIZE, _SIZE, _INT, _HANDLE)
def _copy_2d(
    call: Call,
    to: Term,
    to_pitch: Term,
    source: Term,
    source_pitch: Term,
    width: Term,
    height: Term,
    kind: Term,
    stream: Term,
) -> None:
    _require_direction(call, kind)
    _transfer(call, _Rows(to, to_pitch), _Rows(source, source_pitch), 0, (width, height, 1), stream)


@_serves("Memcpy3DAsync", _POINTER, _HANDLE)
def _copy_3d(call: Call, parameters: Term, stream: Term) -> None:
    call.require(parameters.ne(0))
    parameters = call.is_sound.select(parameters, call.harmless_address)

    def words(offset: int, count: int) -> list[Term]:
        return [(parameters + offset + index * WORD_BYTES).load(I64, _GENERIC) for index in range(count)]

    def side(offset: int) -> _Rows:
        array, x, y, z, pointer, pitch, _, rows = words(offset, _SIDE_WORDS)
        call.require(array.eq(0))  # the device cannot copy to or from an array
        return _Rows(pointer + (z * rows + y) * pitch + x, pitch, pitch * rows)

    _require_direction(call, (parameters + _KIND).load(I32, _GENERIC))
    _transfer(call, side(_TARGET_SIDE), side(_SOURCE_SIDE), 0, words(_EXTENT, 3), stream)


@_serves("MemsetAsync", _POINTER, _INT, _SIZE, _HANDLE)
def _fill(call: Call, to: Term, value: Term, size: Term, stream: Term) -> None:
    _transfer(call, _Rows(to, size), None, value, (size, 1, 1), stream)


@_serves("Memset2DAsync", _POINTER, _SIZE, _INT, _SIZE, _SIZE, _HANDLE)
def _fill_2d(call: Call, to: Term, pitch: Term, value: Term, width: Term, height: Term, stream: Term) -> None:
    _transfer(call, _Rows(to, pitch), None, value, (width, height, 1), stream)


@_serves("Memset3DAsync", _PITCHED_POINTER, _INT, _EXTENT_BYTES, _HANDLE)
def _fill_3d(call: Call, pitched_pointer: Term, value: Term, extent: Term, stream: Term) -> None:
    to, pitch, _, rows = _members(pitched_pointer, I64, 4)
    _transfer(call, _Rows(to, pitch, pitch * rows), None, value, _members(extent, I64, 3), stream)


# Errors.


@_serves("PeekAtLastError")
def _peek(call: Call) -> Term:
    return call.last_error.load(I32, _PRIVATE)


@_serves("GetLastError")
def _take(call: Call) -> Term:
    error = call.last_error.load(I32, _PRIVATE)
    call.last_error.store(error.like(_Error.SUCCESS), _PRIVATE)
    return error


def _text_of(call: Call, table_field: Any, error: Term) -> Term:
    is_listed, offset = call.look_up(table_field, error)
    return call.workspace + is_listed.select(offset, call.header(Header.unknown_error))


@_serves("GetErrorName", _INT)
def _error_name(call: Call, error: Term) -> Term:
    return _text_of(call, Header.error_names, error)


@_serves("GetErrorString", _INT)
def _error_description(call: Call, error: Term) -> Term:
    return _text_of(call, Header.error_descriptions, error)


# Attributes.


def _reader_of(field: Any) -> Callable[[Call, Term], None]:
    return lambda call, result: call.give(result, call.header(field).resize(I32))


_serves("GetDevice", _POINTER)(_reader_of(Header.device))
_serves("GetDeviceCount", _POINTER)(_reader_of(Header.device_count))
_serves("RuntimeGetVersion", _POINTER)(_reader_of(Header.version))
_serves("DeviceGetCacheConfig", _POINTER)(_reader_of(Header.cache_config))
_serves("DeviceGetSharedMemConfig", _POINTER)(_reader_of(Header.shared_config))


@_serves("DeviceGetAttribute", _POINTER, _INT, _INT)
def _device_attribute(call: Call, result: Term, which: Term, device: Term) -> None:
    """A kernel may ask about any device, and they are all alike."""
    call.require(device.resize(I64) < call.header(Header.device_count), _Error.INVALID_DEVICE)
    is_listed, value = call.look_up(Header.attributes, which - 1)
    call.require(is_listed)
    call.give(result, value.resize(I32))


@_serves("DeviceGetLimit", _POINTER, _INT)
def _limit(call: Call, result: Term, which: Term) -> None:
    is_listed, value = call.look_up(Header.limits, which)
    call.require(is_listed, _Error.UNSUPPORTED_LIMIT)
    call.give(result, value)


@_serves("FuncGetAttributes", _POINTER, _POINTER)
def _function_attributes(call: Call, result: Term, kernel: Term) -> None:
    child = call.child(kernel)
    call.require(result.ne(0))
    with call.builder.when(call.is_sound.value):
        table = call.workspace + _word(child, Child.attributes)
        size = table.load(I64, _GLOBAL) * WORD_BYTES

        def copy_word(offset: Term) -> list[Term]:
            (result + offset).store((table + WORD_BYTES + offset).load(I64, _GLOBAL), _GENERIC)
            return [offset + WORD_BYTES < size, offset + WORD_BYTES]

        iterate([size.like(0)], copy_word)


@_serves("OccupancyMaxActiveBlocksPerMultiprocessor", _POINTER, _POINTER, _INT, _SIZE)
@_serves("OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", _POINTER, _POINTER, _INT, _SIZE, _INT)
def _occupancy(
    call: Call, result: Term, kernel: Term, threads: Term, shared_bytes: Term, flags: Term | None = None
) -> None:
    child = call.child(kernel)
    call.require(threads.sgt(0))
    if flags is not None:
        call.require(flags <= _DISABLE_CACHING_OVERRIDE)
    threads = threads.resize(I64)
    last_warp = ((threads - 1) // _WARP_SIZE).umin(child_launches.OCCUPANCY_STEPS - 1)
    by_threads = _word(child + last_warp * WORD_BYTES, Child.blocks_by_warps)
    by_threads = (threads <= _word(child, Child.max_threads)).select(by_threads, 0)
    by_shared = shared_bytes.like(0)
    for step in range(child_launches.OCCUPANCY_STEPS):
        by_shared += (shared_bytes < _word(child + step * WORD_BYTES, Child.too_much_shared)).resize(I64)
    call.give(result, by_threads.umin(by_shared).resize(I32))
