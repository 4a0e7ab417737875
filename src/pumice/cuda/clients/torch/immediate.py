"""Runs an operator in the calling thread, once its stream has finished all earlier work.

The kernel itself then finds the shapes of its results, and its errors reach the caller.
"""

from __future__ import annotations

from typing import Any

from pumice.cuda.clients.torch import generators, memory
from pumice.cuda.clients.torch.door import Generator, Tensor
from pumice.cuda.clients.torch.memory import HostViews, is_dense, map_tensors, tensors_in
from pumice.cuda.clients.torch.operators import Operator
from pumice.cuda.session import SESSION
from pumice.cuda.work import NodeType, Stream, Work
from pumice.runtime.work import Footprint, Piece


class _Execution(Piece):
    """Runs an operator once, and keeps the outcome for the caller, who is waiting."""

    __slots__ = ("error", "host", "named", "operator", "outputs", "results", "seed", "views")

    def __init__(self, operator: Operator, named: dict[str, Any], seed: int | None) -> None:
        self.operator = operator
        self.named = named
        self.seed = seed
        self.error: Exception | None = None
        self.results: Any = None
        self.views = HostViews()
        view_of = self.views.of
        self.host = {name: map_tensors(view_of, value) for name, value in named.items()}
        # Each CUDA tensor that the operator writes, with its view and the address that the view has now.
        self.outputs: list[tuple[Tensor, Tensor, int | None]] = []
        for name in operator.written:
            for tensor, view in zip(tensors_in(named.get(name)), tensors_in(self.host.get(name)), strict=True):
                if tensor is not view:
                    self.outputs.append((tensor, view, view.data_ptr() if is_dense(view) else None))

    def detach_outputs(self) -> None:
        """Gives the outputs memory of their own, which the kernel can resize."""
        self.outputs = []
        for name in self.operator.written:
            self.host[name] = map_tensors(self._detached, self.named.get(name))

    def _detached(self, tensor: Tensor) -> Tensor:
        if not tensor.is_cuda:
            return tensor
        views = HostViews()
        view = views.of(tensor)
        views.load()
        copy = view.clone()
        self.outputs.append((tensor, copy, None))
        return copy

    def run(self) -> None:
        try:
            self.views.load()
            self.results = self.operator.compute(self.host, self.seed)
        except Exception as error:
            self.error = error

    @property
    def name(self) -> str:  # type: ignore[override]
        return str(self.operator.overload)

    def footprint(self) -> Footprint:
        return self.operator.footprint(self.named, [])

    def settle_outputs(self, stream: Stream) -> None:
        replaced = []
        for tensor, view, address in self.outputs:
            if address is None:
                replaced.append((tensor, view))
            elif view.data_ptr() != address or view.shape != tensor.shape or view.stride() != tensor.stride():
                replaced.append((tensor, view.clone()))
            else:
                self.views.store(view, memory.backend_of(tensor.get_device()))
        for tensor, result in replaced:
            memory.overwrite(tensor, result, stream.wait_unnoticed)


def _outgrows_views(tensor: Tensor) -> bool:
    """A view cannot grow. An empty output is about to, and a sparse one may."""
    return not tensor.numel() or not is_dense(tensor)


def run(
    operator: Operator,
    named: dict[str, Any],
    device: Any,
    stream: Stream,
    generator: Generator | None,
    waits_on_gpu: bool = False,
) -> Any:
    """`waits_on_gpu` says whether a GPU would wait too, so that the program may rely on the wait."""
    stream.wait_unnoticed()
    run_work = stream.run if waits_on_gpu else stream.run_unnoticed
    execution = _Execution(operator, named, generators.draw_seed(generator) if generator else None)
    if any(_outgrows_views(view) for _, view, _ in execution.outputs):
        execution.detach_outputs()
    work = Work(NodeType.KERNEL, execution)
    run_work(work)
    if execution.error and "not resizable" in str(execution.error):
        execution.error = None
        execution.detach_outputs()
        run_work(work)
    if execution.error:
        try:
            raise execution.error
        finally:
            execution.error = None  # the traceback refers to this frame
    if execution.outputs:
        execution.settle_outputs(stream)
    if operator.returned:
        return None
    results = map_tensors(lambda result: memory.to_device(result, device, stream.wait_unnoticed), execution.results)
    if SESSION.checker:
        stream.note_write(execution.name, memory.spans_of(tensors_in(results)))
    return results
