"""Runs an operator's CPU kernel as a piece of work in the current stream, or records it in a graph.

Only the kernel knows the shapes of its results, and its errors belong to the caller. So outside a capture the caller
waits for the stream, and then runs the piece itself.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from pumice.cuda.clients.torch import door, generators, memory
from pumice.cuda.clients.torch.door import Generator, Kernel, Overload, Tensor, torch
from pumice.cuda.clients.torch.memory import HostViews, is_dense, map_tensors, tensors_in
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError
from pumice.cuda.work import NodeType, Stream, Work, stream_of
from pumice.errors import LaunchError
from pumice.runtime.work import Footprint, Piece

# These operators take whole tensors from the CPU beside CUDA tensors, for these parameters.
_HOST_PARAMETERS = {
    "fill_": {"self"},
    "index": {"indices"},
    "_index_put_impl_": {"indices"},
    "_ctc_loss": {"input_lengths", "target_lengths"},
    "_ctc_loss_backward": {"input_lengths", "target_lengths"},
    "_nested_from_padded": {"cpu_nested_shape_example"},
}
# These update their running statistics, though their schemas do not say so.
_UPDATE_STATISTICS = (
    "native_batch_norm batch_norm_update_stats batch_norm_gather_stats batch_norm_gather_stats_with_counts"
).split()
_STATISTICS = ("running_mean", "running_var")
# These are random, but have no parameter for a generator. Pumice's kernels for them do have one.
_IMPLICITLY_RANDOM = (
    "native_dropout _scaled_dot_product_flash_attention _scaled_dot_product_efficient_attention "
    "_scaled_dot_product_cudnn_attention"
).split()
_MASKS = (torch.bool, torch.uint8)


@cache
def _stream(ordinal: int, handle: int) -> Stream:
    SESSION.push(SESSION.gpus[ordinal].primary)
    try:
        return stream_of(handle)
    finally:
        SESSION.pop()


def current_stream(ordinal: int) -> Stream:
    return _stream(ordinal, door.current_stream_handle(ordinal))


def as_torch_error(error: CudaError) -> Exception:
    exception: Exception = torch.AcceleratorError(f"CUDA error: {torch.cuda.CudaError(int(error.status))}")
    return exception


class Operator:
    """One overload of an operator. Its `kernel` takes and returns CPU tensors."""

    def __init__(self, overload: Overload, kernel: Kernel) -> None:
        schema = door.schema_of(overload)
        self.overload = overload
        self.kernel = kernel
        self.base_name: str = schema.name.partition("::")[2]
        self.parameters: list[str] = [parameter.name for parameter in schema.arguments]
        self.host_parameters = _HOST_PARAMETERS.get(self.base_name, set())
        self.written = written_parameters(overload)
        self.is_random = "generator" in self.parameters or self.base_name in _IMPLICITLY_RANDOM
        self.takes_device = "device" in self.parameters
        self.is_copy = self.base_name == "copy_"
        # The parameters that the operator returns, as in-place and `out` forms do.
        self.returned = [
            parameter.name
            for result in schema.returns
            for parameter in schema.arguments
            if result.alias_info and parameter.alias_info
            if result.alias_info.before_set == parameter.alias_info.before_set
        ]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        named = dict(zip(self.parameters, args, strict=False))
        named.update(kwargs)
        try:
            with door.without_torch_function(), door.below_autograd():
                device = self._device_of(named)
                if device is not None:
                    return self._serve(named, device)
        except CudaError as error:
            raise as_torch_error(error) from None
        return door.call_generic_kernel(self.overload, *args, **kwargs)

    def _serve(self, named: dict[str, Any], device: Any) -> Any:
        stream = current_stream(device.index)
        generator = None
        if self.is_random and ("dropout_p" not in self.parameters or named.get("dropout_p")):
            generator = generators.cuda_generator(named.get("generator"), device.index)
        if stream.capture:
            results = _record(self, named, device, stream, generator)
        else:
            results = _run(self, named, device, stream, generator)
        if not self.returned:
            return results
        if len(self.returned) == 1:
            return named[self.returned[0]]
        return tuple(named[name] for name in self.returned)

    def compute(self, host: dict[str, Any], seed: int | None) -> Any:
        if seed is not None:
            host = host | {"generator": generators.cpu_generator(seed)}
        if self.takes_device:
            host = host | {"device": memory.CPU}
        return self.kernel(**host)

    def _device_of(self, named: dict[str, Any]) -> Any:
        """Returns the GPU that runs the operator, or None for a `_foreach` that must take its tensors one by one."""
        if self.is_copy:
            return named["src"].device if getattr(named["src"], "is_cuda", False) else named["self"].device
        device = None
        stranger = None
        for name, value in named.items():
            if isinstance(value, torch.Tensor):
                tensors: Any = (value,)
            elif isinstance(value, list):
                tensors = [item for item in value if isinstance(item, torch.Tensor)]
            else:
                continue
            for tensor in tensors:
                if not tensor.is_cuda:
                    if name not in self.host_parameters and (tensor.dim() or name in self.written):
                        stranger = tensor.device
                elif device is None:
                    device = tensor.device
                elif tensor.device != device:
                    stranger = tensor.device
        if device is None:
            device = named["device"]
            return device if device.index is not None else torch.device("cuda", torch.cuda.current_device())
        if stranger is None:
            return device
        if self.base_name.startswith("_foreach_"):
            return None
        raise RuntimeError(
            f"Expected all tensors to be on the same device, but found at least two devices, {device} and {stranger}! "
            f"(when checking the arguments of {self.overload})"
        )


def written_parameters(overload: Overload) -> list[str]:
    schema = door.schema_of(overload)
    updates_statistics = schema.name.partition("::")[2] in _UPDATE_STATISTICS
    return [
        parameter.name
        for parameter in schema.arguments
        if (parameter.alias_info and parameter.alias_info.is_write)
        or (updates_statistics and parameter.name in _STATISTICS)
    ]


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

    def footprint(self) -> Footprint:
        return _footprint(self.operator, self.named, [])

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
            memory.overwrite(tensor, result, stream.wait)


def _footprint(operator: Operator, named: dict[str, Any], results: list[Tensor]) -> Footprint:
    written = tensors_in([named.get(name) for name in operator.written], results)
    return Footprint(memory.spans_of(tensors_in(named)), memory.spans_of(written))


def _outgrows_views(tensor: Tensor) -> bool:
    """A view cannot grow. An empty output is about to, and a sparse one may."""
    return not tensor.numel() or not is_dense(tensor)


def _run(operator: Operator, named: dict[str, Any], device: Any, stream: Stream, generator: Generator | None) -> Any:
    stream.wait()
    if operator.is_copy and named["self"].is_cuda and named["self"].device != device:
        current_stream(named["self"].get_device()).wait()
    execution = _Execution(operator, named, generators.draw_seed(generator) if generator else None)
    if any(_outgrows_views(view) for _, view, _ in execution.outputs):
        execution.detach_outputs()
    work = Work(NodeType.KERNEL, execution)
    stream.run(work)
    if execution.error and "not resizable" in str(execution.error):
        execution.error = None
        execution.detach_outputs()
        stream.run(work)
    if execution.error:
        try:
            raise execution.error
        finally:
            execution.error = None  # the traceback refers to this frame
    if execution.outputs:
        execution.settle_outputs(stream)
    if operator.returned:
        return None
    return map_tensors(lambda result: memory.to_device(result, device, stream.wait), execution.results)


class _Recording:
    """An operator in a graph. Like a kernel's node, it has the addresses of its tensors, and does not own them."""

    def __init__(self, operator: Operator, named: dict[str, Any], results: Any, generator: Generator | None) -> None:
        self.operator = operator
        self.generator = generator
        self.footprint = _footprint(operator, named, tensors_in(results))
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
        """A CPU tensor with no dimensions is a number, which a GPU's kernel would have been given by value."""
        return self.views.of(tensor) if tensor.is_cuda or self.operator.is_copy else tensor.clone()

    def issue(self) -> Piece:
        """Each launch of the graph draws new random numbers."""
        return _Replay(self, generators.draw_seed(self.generator) if self.generator else None)

    def replay(self, seed: int | None) -> None:
        self.views.load()
        results = self.operator.compute(self.host, seed)
        if not self.operator.returned:
            for target, result in zip(self.targets, tensors_in(results), strict=True):
                if target.shape != result.shape:
                    raise RuntimeError("the shape of its result has changed since the capture")
                target.copy_(result)
        for view, backend in self.outputs:
            self.views.store(view, backend)


class _Replay(Piece):
    def __init__(self, recording: _Recording, seed: int | None) -> None:
        self.recording = recording
        self.seed = seed

    def run(self) -> None:
        try:
            with door.without_torch_function(), door.below_autograd():
                self.recording.replay(self.seed)
        except (RuntimeError, IndexError, ValueError) as error:
            raise LaunchError(f"{self.recording.operator.overload} failed in a graph: {error}") from None

    def footprint(self) -> Footprint:
        return self.recording.footprint


def _needs_host(operator: Operator, named: dict[str, Any]) -> bool:
    """Whether a GPU would have to wait for the operator, to learn a value or the shape of a result."""
    if operator.base_name == "index":
        return any(index.dtype in _MASKS for index in tensors_in(named["indices"]))
    if operator.base_name == "repeat_interleave":
        return named.get("output_size") is None
    if operator.is_copy:
        has_host_side = not all(tensor.is_cuda for tensor in tensors_in(named))
        return has_host_side and not named.get("non_blocking")
    tags = operator.overload.tags
    return torch.Tag.dynamic_output_shape in tags or torch.Tag.data_dependent_output in tags


def _rehearse(operator: Operator, named: dict[str, Any], fill: int) -> tuple[dict[str, Any], Any]:
    """Nothing has been computed during a capture, so the shapes of results come from a run on made-up contents."""
    host = map_tensors(lambda tensor: memory.filled_like(tensor, fill) if tensor.is_cuda else tensor.clone(), named)
    return host, operator.compute(host, 0 if operator.is_random else None)


def _record(operator: Operator, named: dict[str, Any], device: Any, stream: Stream, generator: Generator | None) -> Any:
    if _needs_host(operator, named):
        stream.refuse_capture()
    try:
        host, rehearsed = _rehearse(operator, named, fill=0)
    except RuntimeError:  # zero is a valid index, but not a valid divisor or probability
        host, rehearsed = _rehearse(operator, named, fill=1)
    if not all(map(is_dense, tensors_in(named, rehearsed))):
        raise NotImplementedError(f"Pumice cannot capture {operator.overload} on sparse or nested tensors")
    for name in operator.written:
        for tensor, stand_in in zip(tensors_in(named.get(name)), tensors_in(host.get(name)), strict=True):
            memory.resize_like(tensor, stand_in)
    results = None if operator.returned else map_tensors(lambda like: memory.allocate_like(like, device), rehearsed)
    stream.submit(Work(NodeType.KERNEL, _Recording(operator, named, results, generator).issue))
    return results
