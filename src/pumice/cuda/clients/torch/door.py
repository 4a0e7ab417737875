"""The one place that imports PyTorch, and that knows the private names of its Python modules.

Pumice is checked without PyTorch, so `torch` has the type `Any`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any, TypeAlias

from pumice.errors import UnsupportedError

TESTED_VERSION = "2.14.1"

torch: Any = import_module("torch")
Tensor: TypeAlias = Any
Dtype: TypeAlias = Any
Generator: TypeAlias = Any
Overload: TypeAlias = Any
Kernel: TypeAlias = Callable[..., Any]


@contextmanager
def fitting() -> Iterator[None]:
    """Surrounds the first use of private names, which another version may lack."""
    try:
        yield
    except (AttributeError, ImportError, TypeError) as error:
        raise UnsupportedError(
            f"PyTorch {torch.__version__} cannot use CUDA on Pumice ({error}): install torch=={TESTED_VERSION}"
        ) from error


with fitting():
    _C = torch._C
    _Key = _C.DispatchKey

    # The dispatcher.
    operators_with_kernel = _C._dispatch_get_registrations_for_dispatch_key
    has_kernel = _C._dispatch_has_kernel_for_dispatch_key
    _ONLY_CPU = _C.DispatchKeySet(_Key.CPU)
    _ABOVE_KERNELS = (
        _C.DispatchKeySet(_Key.AutogradFunctionality).add(_Key.AutogradOther).add(_Key.AutogradNestedTensor)
    ).add(_Key.ADInplaceOrView) | _C.DispatchKeySet(_Key.AutocastCPU).add(_Key.AutocastCUDA)
    # Within these two, a call goes straight to its kernel, whatever modes the calling thread is in.
    below_autograd = partial(_C._ForceDispatchKeyGuard, _C.DispatchKeySet(_Key.BackendSelect), _ABOVE_KERNELS)
    without_torch_function = _C.DisableTorchFunction

    # The fused kernel gives the output and the logarithm of each softmax's denominator. Its backward takes both.
    cpu_attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    cpu_attention_backward = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward

    # Tensors.
    storage_at = _C._construct_storage_from_data_pointer
    set_conjugate_bit = _C._set_conj
    set_negative_bit = _C._set_neg
    is_zeros_without_memory = torch.Tensor._is_zerotensor
    coo_indices = torch.Tensor._indices
    coo_values = torch.Tensor._values
    nested_from_buffer = torch._nested_view_from_buffer
    suggested_format = import_module("torch._prims_common").suggest_memory_format
    takes_numbers_as_tensors = _C._should_allow_numbers_as_tensors

    # CUDA's state.
    current_stream_handle = _C._cuda_getCurrentRawStream
    empty_on_current_gpu = _C._dynamo.guards._empty_strided_cuda
    set_cudnn_enabled = _C._set_cudnn_enabled
    sync_debug_mode = _C._cuda_get_sync_debug_mode
    _graph_task = _C._current_graph_task_id


def is_in_backward() -> bool:
    return bool(_graph_task() != -1)


def schema_of(overload: Overload) -> Any:
    return overload._schema


def function_of(overload: Overload) -> Kernel:
    """Returns the overload without its Python wrapper, which would add to the time of every operator."""
    function: Kernel = overload._op
    return function


def call_generic_kernel(overload: Overload, *args: Any, **kwargs: Any) -> Any:
    """Calls the kernel that an operator has for all devices but CUDA."""
    return overload.redispatch(_ONLY_CPU, *args, **kwargs)


def hide_from_dynamo(function: Kernel) -> None:
    """At a graph break, torch.compile would otherwise compile the function, and all that it calls."""
    frames = _C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))


def nested_layout(tensor: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return tensor._nested_tensor_size(), tensor._nested_tensor_strides(), tensor._nested_tensor_storage_offsets()


def stop_caching(on_allocation: Callable[[int], None]) -> None:
    """Has the allocator call cudaMalloc for each tensor, and then `on_allocation` with the address."""
    trace = import_module("torch.cuda._gpu_trace")

    def stop() -> None:
        _C._cuda_cudaCachingAllocator_enable(False)  # the public function does nothing while CUDA is starting
        _C._activate_gpu_trace()
        trace.register_callback_for_memory_allocation(on_allocation)

    torch.cuda._lazy_call(stop)


# The functions of `torch._C` that Pumice replaces, by their roles.
_REPLACEABLE = {
    "set_cudnn_enabled": "_set_cudnn_enabled",
    "convolution_format": "_conv_determine_backend_memory_format",
    "sleep": "_cuda_sleep",
    "broadcast": "_broadcast",
    "broadcast_out": "_broadcast_out",
    "broadcast_coalesced": "_broadcast_coalesced",
    "cuda_statistics": "_cuda_memoryStats",
    "cuda_reset_peaks": "_cuda_resetPeakMemoryStats",
    "cuda_reset_totals": "_cuda_resetAccumulatedMemoryStats",
    "accelerator_statistics": "_accelerator_getDeviceStats",
    "accelerator_reset_peaks": "_accelerator_resetPeakStats",
    "accelerator_reset_totals": "_accelerator_resetAccumulatedStats",
}


def original(role: str) -> Kernel:
    function: Kernel = getattr(_C, _REPLACEABLE[role])
    return function


def replace(role: str, function: Kernel) -> None:
    name = _REPLACEABLE[role]
    if not hasattr(_C, name):
        raise AttributeError(f"torch._C has no {name}")
    setattr(_C, name, function)


def use_gloo_for_nccl() -> None:
    """Gloo, PyTorch's other library of collectives, takes CUDA tensors too."""
    c10d = torch.distributed.distributed_c10d
    for variant in ("nccl", "nccl2", "nccl_lazy"):
        setattr(c10d, f"_create_{variant}_process_group", c10d._create_gloo_process_group)
    c10d._register_builtin_nccl_backend()
    # NCCL makes a subgroup with the help of the ranks that are left out of it, and Gloo needs none.
    c10d.ProcessGroupGloo.perform_nocolor_split = lambda group, device: None


def backend_of_group(group: Any, device: Any) -> Any:
    return group._get_backend(device)
