"""Makes an operator into work that runs later: in a graph, or behind the other work of a busy stream.

Its results must be allocated before its inputs have been computed. So their shapes and strides come from a rehearsal,
which runs the kernel on made-up contents.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from pumice.cuda.clients.torch import door, generators, memory
from pumice.cuda.clients.torch.door import Generator, Tensor, torch
from pumice.cuda.clients.torch.memory import HostViews, is_dense, map_tensors, tensors_in
from pumice.cuda.clients.torch.operators import Operator
from pumice.cuda.session import SESSION
from pumice.cuda.work import NodeType, Work
from pumice.errors import LaunchError
from pumice.runtime.work import Footprint, Piece

_MASKS = (torch.bool, torch.uint8)
# The results of these depend on their inputs' contents, though they have no tag that says so.
_UNTAGGED = set(
    """
    nms allclose _padded_dense_to_jagged_forward _nested_tensor_from_mask_left_aligned
    _validate_compressed_sparse_indices
    """.split()
)
# A CPU kernel reports bad arguments with one of these.
KERNEL_ERRORS = (RuntimeError, IndexError, ValueError)


class _Recording:
    """Like a kernel's launch, this has the addresses of its CUDA tensors, and does not own them."""

    def __init__(self, operator: Operator, named: dict[str, Any], results: Any, generator: Generator | None) -> None:
        self.operator = operator
        self.generator = generator
        self.footprint = operator.footprint(named, tensors_in(results)) if SESSION.checker else Footprint()
        self.views = HostViews()
        self.host = map_tensors(self._view_of, named)
        self.targets = [self.views.of(result) for result in tensors_in(results)]
        tensors = tensors_in([named.get(name) for name in operator.written], results)
        views = tensors_in([self.host.get(name) for name in operator.written], self.targets)
        self.outputs = [
            (view, memory.backend_of(tensor.get_device()))
            for tensor, view in zip(tensors, views, strict=True)
            if tensor.is_cuda
        ]

    def _view_of(self, tensor: Tensor) -> Tensor:
        """A GPU takes the contents of a CPU tensor at once, except in a copy of pinned memory."""
        if tensor.is_cuda or (self.operator.is_copy and memory.is_pinned(tensor)):
            return self.views.of(tensor)
        return tensor.clone()

    def issue(self) -> Piece:
        """Each launch of a graph draws new random numbers."""
        return _Replay(self, generators.draw_seed(self.generator) if self.generator else None)

    def replay(self, seed: int | None) -> None:
        self.views.load()
        results = self.operator.compute(self.host, seed)
        if not self.operator.returned:
            for target, result in zip(self.targets, tensors_in(results), strict=True):
                if target.shape != result.shape:
                    raise RuntimeError("the shape of its result depends on the contents of its inputs")
                target.copy_(result)
        for view, backend in self.outputs:
            self.views.store(view, backend)


class _Replay(Piece):
    def __init__(self, recording: _Recording, seed: int | None) -> None:
        self.recording = recording
        self.seed = seed
        self.name = str(recording.operator.overload)

    def run(self) -> None:
        try:
            with door.without_torch_function(), door.below_autograd():
                self.recording.replay(self.seed)
        except KERNEL_ERRORS as error:
            raise LaunchError(f"{self.recording.operator.overload} failed: {error}") from None

    def footprint(self) -> Footprint:
        return self.recording.footprint


def needs_host(operator: Operator, named: dict[str, Any]) -> bool:
    """Whether a GPU would have to wait for the operator, to learn a value or the shape of a result."""
    if operator.base_name == "index":
        return any(index.dtype in _MASKS for index in tensors_in(named["indices"]))
    if operator.base_name == "repeat_interleave":
        return named.get("output_size") is None
    if operator.base_name == "fill_":
        return not named["self"].is_cuda
    if operator.is_copy:
        if all(tensor.is_cuda for tensor in tensors_in(named)):
            return False
        target = named["self"]
        return not named.get("non_blocking") or not (target.is_cuda or memory.is_pinned(target))
    if operator.base_name in _UNTAGGED:
        return True
    tags = operator.overload.tags
    return torch.Tag.dynamic_output_shape in tags or torch.Tag.data_dependent_output in tags


class Rehearsal(NamedTuple):
    arguments: dict[str, Any]
    results: Any


def rehearse(operator: Operator, named: dict[str, Any]) -> Rehearsal:
    def run_on(fill: int) -> Rehearsal:
        def stand_in(tensor: Tensor) -> Tensor:
            return memory.filled_like(tensor, fill) if tensor.is_cuda else tensor.clone()

        arguments = map_tensors(stand_in, named)
        return Rehearsal(arguments, operator.compute(arguments, 0 if operator.is_random else None))

    _require_dense(operator, named)
    try:
        rehearsal = run_on(0)
    except RuntimeError:  # zero is a valid index, but not a valid divisor or probability
        rehearsal = run_on(1)
    _require_dense(operator, rehearsal.results)
    return rehearsal


def _require_dense(operator: Operator, values: Any) -> None:
    if not all(map(is_dense, tensors_in(values))):
        raise NotImplementedError(f"Pumice cannot capture {operator.overload} on sparse or nested tensors")


def prepare(
    operator: Operator, named: dict[str, Any], rehearsal: Rehearsal, device: Any, generator: Generator | None
) -> tuple[Any, Work]:
    """Returns the operator's results, and the work that will fill them."""
    for name in operator.written:
        stand_ins = tensors_in(rehearsal.arguments.get(name))
        for tensor, stand_in in zip(tensors_in(named.get(name)), stand_ins, strict=True):
            memory.resize_like(tensor, stand_in)
    results = None
    if not operator.returned:
        results = map_tensors(lambda like: memory.allocate_like(like, device), rehearsal.results)
    return results, Work(NodeType.KERNEL, _Recording(operator, named, results, generator).issue)
