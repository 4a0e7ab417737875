"""Decides which operators get a CPU kernel in place of their CUDA kernel, and registers those."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

from pumice.cuda.clients.torch import door
from pumice.cuda.clients.torch.door import Kernel, Overload, torch
from pumice.cuda.session import SESSION

# The CUDA kernels of these operators launch nothing themselves: they allocate, make views, or describe tensors.
_NATIVE = set(
    """
    empty empty_strided empty_like resize_ set_ is_set_to record_stream _efficientzerotensor
    view view_as_complex view_as_real as_strided unfold _reshape_alias _nested_view_from_buffer
    _fused_sdp_choice _use_cudnn_ctc_loss _use_miopen_ctc_loss
    """.split()
)
_NATIVE_IF_SPARSE = _NATIVE | set(
    """
    _coalesced_ _dimI _dimV _indices _values _nnz indices values is_coalesced dense_dim sparse_dim
    crow_indices col_indices ccol_indices row_indices select select_copy permute unsqueeze _sparse_broadcast_to
    _sparse_coo_tensor_with_dims _sparse_coo_tensor_with_dims_and_tensors zeros zero_ clone copy_
    copy_sparse_to_sparse_ resize_as_sparse_ sparse_resize_ sparse_resize_and_clear_
    """.split()
)
# The other kernels for nested tensors are written in terms of dense operators.
_NESTED = re.compile(
    r"to_padded_tensor|bmm|(add|mul)_?|native_layer_norm(_backward)?|"
    r"_native_multi_head_attention|_transformer_encoder_layer_fwd"
)
# These have one kernel for all devices, which goes to CUDA's code without asking the dispatcher.
_GENERIC = {
    f"aten::{name}"
    for name in "copy_ convolution _convolution ldexp.Tensor ldexp.out ldexp_ conj_physical_ mode.values".split()
}
# For each dispatch key, this says whether an operator's kernel is replaced, given its name without the overload's.
_IS_REPLACED: dict[str, Callable[[str], object]] = {
    "CUDA": lambda name: name not in _NATIVE,
    "SparseCUDA": lambda name: name not in _NATIVE_IF_SPARSE,
    "SparseCsrCUDA": lambda name: name not in _NATIVE_IF_SPARSE,
    "NestedTensorCUDA": _NESTED.fullmatch,
}
_CPU_KEYS = ("CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")
OVERRIDING_WARNING = "(?s).*Overriding a previously registered kernel"

_LIBRARIES: list[Any] = []  # a library withdraws its kernels when it is collected


def _kernels_to_replace() -> Iterator[tuple[str, str]]:
    """Yields the operator's name and the dispatch key of each."""
    for name in _GENERIC:
        yield name, "CUDA"
    for key, is_replaced in _IS_REPLACED.items():
        for name in door.operators_with_kernel(key):
            base_name = name.partition("::")[2].partition(".")[0]
            if name not in _GENERIC and is_replaced(base_name):
                yield name, key


def _overload_named(name: str) -> Overload:
    namespace, _, rest = name.partition("::")
    base_name, _, overload_name = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), base_name), overload_name or "default")


def _refuse(name: str, /, *args: Any, **kwargs: Any) -> NoReturn:
    raise NotImplementedError(f"Pumice cannot run {name}: PyTorch has it only as NVIDIA's machine code")


def _operator_for(name: str, key: str) -> Kernel:
    from pumice.cuda.clients.torch import gpu_only, operators, packed_attention, precision, streams  # noqa: F401

    overload = _overload_named(name)
    kernel = gpu_only.KERNELS.get(name.removeprefix("aten::"))
    if kernel is None:
        if not any(door.has_kernel(name, cpu_key) for cpu_key in (key.replace("CUDA", "CPU"), *_CPU_KEYS)):
            return partial(_refuse, name)
        kernel = door.function_of(overload)
    call = partial(streams.call, operators.Operator(overload, precision.as_on_gpu(overload, kernel)))
    if not SESSION.checker:
        return call
    from pumice.cuda.checks import calls

    return calls.noted(call)


def _on_first_call(name: str, key: str) -> Kernel:
    """A program uses few of the operators, so each is prepared when it is first called."""
    operator = None

    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal operator
        if operator is None:
            operator = _operator_for(name, key)
        return operator(*args, **kwargs)

    door.hide_from_dynamo(call)
    return call


def replace_kernels(namespace: str) -> None:
    library = torch.library.Library(namespace, "IMPL")
    _LIBRARIES.append(library)
    prefix = f"{namespace}::"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", OVERRIDING_WARNING)
        for name, key in _kernels_to_replace():
            if name.startswith(prefix):
                library.impl(name.removeprefix(prefix), _on_first_call(name, key), key, allow_override=True)
