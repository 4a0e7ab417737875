"""Shows CUDA tensors to the host as CPU tensors, and brings the host's results to the device.

Where the host reaches the device's memory, a view is that memory itself. Elsewhere it is a copy, which `load` fills
and `store` writes back. A view never keeps its tensor alive, so a graph that holds one does not hold the memory.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.clients.torch import door
from pumice.cuda.clients.torch.door import Dtype, Tensor, torch
from pumice.cuda.session import SESSION
from pumice.runtime.address_space import host_bytes
from pumice.runtime.backend import Backend
from pumice.runtime.work import Span

CPU = torch.device("cpu")
_STRIDED = torch.strided
_BY_ROWS = (torch.sparse_csr, torch.sparse_bsr)
# PyTorch's allocator hands out the same blocks again and again, and a large model has about this many.
_REMEMBERED_STORAGES = 8192
_MOST_RUNS = 4096


def map_tensors(function: Callable[[Tensor], Any], value: Any) -> Any:
    """Applies a function to each tensor of an operator's arguments or results."""
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, list):
        return [map_tensors(function, item) for item in value]
    if isinstance(value, tuple):
        return tuple(map_tensors(function, item) for item in value)
    if isinstance(value, dict):
        return {name: map_tensors(function, item) for name, item in value.items()}
    return value


def tensors_in(*values: Any) -> list[Tensor]:
    found: list[Tensor] = []
    map_tensors(found.append, values)
    return found


def is_dense(tensor: Tensor) -> bool:
    return tensor.layout is _STRIDED and not tensor.is_nested


def is_pinned(tensor: Tensor) -> bool:
    return ALLOCATIONS.find(tensor.data_ptr()) is not None


def _spanned_bytes(tensor: Tensor) -> int:
    if tensor.is_contiguous() or not tensor.numel():
        return int(tensor.nbytes)
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.itemsize)


@cache
def backend_of(ordinal: int) -> Backend:
    return SESSION.gpus[ordinal].device.backend


def _elements(storage: Any, dtype: Dtype) -> Tensor:
    with torch.inference_mode(False), door.below_autograd():
        return torch.empty(0, dtype=dtype, device=CPU).set_(storage)


@lru_cache(maxsize=_REMEMBERED_STORAGES)
def _elements_at(address: int, size: int, dtype: Dtype) -> Tensor:
    return _elements(door.storage_at(address, CPU, size), dtype)


def _copy_bits(source: Tensor, to: Tensor) -> None:
    if source.is_conj():
        door.set_conjugate_bit(to, True)
    if source.is_neg():
        door.set_negative_bit(to, True)


def _rebuilt(tensor: Tensor, convert: Callable[[Tensor], Tensor]) -> Tensor:
    """Returns a sparse or nested tensor like this one, made of its converted dense parts."""
    if tensor.is_nested:
        return door.nested_from_buffer(convert(tensor.values()), *door.nested_layout(tensor))
    if tensor.layout is torch.sparse_coo:
        values = convert(door.coo_values(tensor))
        return torch.sparse_coo_tensor(
            convert(door.coo_indices(tensor)),
            values,
            tensor.shape,
            device=values.device,
            is_coalesced=tensor.is_coalesced(),
            check_invariants=False,
        )
    if tensor.layout in _BY_ROWS:
        indices = tensor.crow_indices(), tensor.col_indices()
    else:
        indices = tensor.ccol_indices(), tensor.row_indices()
    values = convert(tensor.values())
    return torch.sparse_compressed_tensor(
        *map(convert, indices), values, tensor.shape, layout=tensor.layout, device=values.device, check_invariants=False
    )


class _Staged(NamedTuple):
    """The part of a storage that one tensor spans, and the place of the host's copy of it."""

    backend: Backend
    address: int
    copy: memoryview


class HostViews:
    """The views that one operator uses. Tensors that share memory get views that share memory."""

    __slots__ = ("copies", "staged")

    def __init__(self) -> None:
        self.copies: dict[int, Any] = {}  # for storages out of the host's reach, by their addresses
        self.staged: dict[int, _Staged] = {}  # by the identity of the view

    def of(self, tensor: Tensor) -> Tensor:
        ordinal = tensor.get_device()
        if ordinal < 0:
            return tensor
        if tensor.layout is not _STRIDED or tensor.is_nested:
            return _rebuilt(tensor, self._loaded)
        storage = tensor.untyped_storage()
        address = storage.data_ptr()
        if not address and door.is_zeros_without_memory(tensor):
            return torch.zeros(tensor.shape, dtype=tensor.dtype, device=CPU)
        if not address or backend_of(ordinal).is_on_host(address):
            elements = _elements_at(address, storage.nbytes(), tensor.dtype)
            view = elements.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        else:
            view = self._stage(tensor, storage)
        _copy_bits(tensor, view)
        return view

    def _stage(self, tensor: Tensor, storage: Any) -> Tensor:
        """The copy has room for the whole storage, but only the pages that tensors span are ever touched."""
        if storage.data_ptr() not in self.copies:
            self.copies[storage.data_ptr()] = torch.UntypedStorage(storage.nbytes(), device=CPU)
        copy = self.copies[storage.data_ptr()]
        elements = _elements(door.storage_at(copy.data_ptr(), CPU, copy.nbytes()), tensor.dtype)
        view = elements.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        if size := _spanned_bytes(view):
            place = host_bytes(view.data_ptr(), size).data
            self.staged[id(view)] = _Staged(backend_of(tensor.get_device()), tensor.data_ptr(), place)
        return view

    def _loaded(self, tensor: Tensor) -> Tensor:
        """PyTorch may read the parts of a sparse tensor as soon as it is built."""
        view = self.of(tensor)
        if staged := self.staged.pop(id(view), None):
            staged.backend.read(staged.address, staged.copy)
        return view

    def load(self) -> None:
        for staged in self.staged.values():
            staged.backend.read(staged.address, staged.copy)

    def store(self, view: Tensor, backend: Backend) -> None:
        """Completes the host's writes to a dense view of the back end's memory."""
        if staged := self.staged.get(id(view)):
            backend.write(staged.address, staged.copy)
            backend.finish_launches()
        elif backend.target.check and view.numel():
            backend.note_written(view.data_ptr(), _spanned_bytes(view))


def allocate_like(result: Tensor, device: Any) -> Tensor:
    if result.is_quantized:
        raise NotImplementedError("Pumice does not support quantized tensors on a CUDA device")
    if len(SESSION.gpus) == 1:  # this asks the runtime for the current device half as often
        return door.empty_on_current_gpu(tuple(result.shape), result.stride(), result.dtype)
    return torch.empty_strided(result.shape, result.stride(), dtype=result.dtype, device=device)


def to_device(result: Tensor, device: Any, wait: Callable[[], None]) -> Tensor:
    """Returns a new CUDA tensor with the strides and contents of a CPU kernel's result.

    The allocator hands out memory that earlier work in the stream may still use, and `wait` waits for that work.
    """
    if result.layout is not _STRIDED or result.is_nested:
        return _rebuilt(result, lambda part: to_device(part, device, wait))
    tensor = allocate_like(result, device)
    if size := _spanned_bytes(result):
        if not result.data_ptr():  # PyTorch has tensors of zeros that take no memory
            result = torch.zeros(size, dtype=torch.uint8, device=CPU)
        wait()
        backend = backend_of(device.index)
        address = tensor.data_ptr()
        if backend.is_on_host(address):
            ctypes.memmove(address, result.data_ptr(), size)
            backend.note_written(address, size)
        else:
            backend.write(address, host_bytes(result.data_ptr(), size).data)
            backend.finish_launches()
    _copy_bits(result, tensor)
    return tensor


def resize_like(tensor: Tensor, result: Tensor) -> None:
    """Gives an `out` tensor the shape that the CPU kernel gave to its stand-in."""
    if tensor.shape != result.shape:
        tensor.resize_(result.shape)
        if _spanned_bytes(result) == result.nbytes:
            tensor.as_strided_(result.shape, result.stride())


def overwrite(tensor: Tensor, result: Tensor, wait: Callable[[], None]) -> None:
    """Makes a CUDA tensor equal to a CPU tensor that a kernel wrote in its place, whatever its shape was."""
    if is_dense(tensor):
        resize_like(tensor, result)
        if tensor.numel():
            tensor.copy_(result)
        return
    moved = to_device(result, tensor.device, wait)
    if tensor.layout is torch.sparse_coo:
        tensor.sparse_resize_and_clear_(moved.shape, moved.sparse_dim(), moved.dense_dim())
    elif not tensor.is_nested:
        tensor.resize_as_sparse_(moved)
    tensor.copy_(moved)


def filled_like(tensor: Tensor, fill: int) -> Tensor:
    """Returns a CPU tensor with a dense tensor's shape and strides, and harmless contents."""
    count = _spanned_bytes(tensor) // tensor.itemsize
    return torch.full((count,), fill, dtype=tensor.dtype, device=CPU).as_strided(tensor.shape, tensor.stride())


def spans_of(tensors: Sequence[Tensor]) -> list[Span]:
    return [span for tensor in tensors if is_dense(tensor) and tensor.numel() for span in _runs_of(tensor)]


def _runs_of(tensor: Tensor) -> list[Span]:
    """Returns a tensor's bytes without the gaps between them, or nothing if they lie in too many runs."""
    if tensor.is_contiguous():
        return [Span(tensor.data_ptr(), tensor.nbytes)]
    run_length = 1
    offsets = [0]
    for stride, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if stride == run_length:
            run_length *= size
        elif stride and len(offsets) * size > _MOST_RUNS:
            return []
        elif stride:
            offsets = [offset + index * stride for index in range(size) for offset in offsets]
    return [Span(tensor.data_ptr() + offset * tensor.itemsize, run_length * tensor.itemsize) for offset in offsets]
