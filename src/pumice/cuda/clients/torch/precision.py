"""Gives CPU kernels a GPU's dtypes, and its accumulation of halves in float32.

A kernel here takes all its arguments by the names in its operator's schema.
"""

from __future__ import annotations

import re
from typing import Any

from pumice.cuda.clients.torch import door
from pumice.cuda.clients.torch.door import Dtype, Kernel, Overload, Tensor, torch
from pumice.cuda.clients.torch.memory import CPU, map_tensors, tensors_in
from pumice.cuda.clients.torch.operators import written_parameters

_WIDER = {torch.float16: torch.float32, torch.bfloat16: torch.float32, torch.complex32: torch.complex64}
# The operators whose CPU kernels round partial results to halves, or are far slower on halves.
_ACCUMULATING = re.compile(
    r"(mm|bmm|addmm|addbmm|baddbmm|addmv|dot|vdot|_addmm_activation|_?convolution|prod|cumprod|trace|_fft_.2.|"
    r"native_(layer|group|batch)_norm|_native_batch_norm_legit|_batch_norm_with_update|batch_norm|"
    r"_?(adaptive_)?avg_pool.d|_?upsample_(bi|tri)?(linear|cubic).d(_aa)?|grid_sampler_.d|nll_loss(2d)?(_forward)?|"
    r"embedding_dense|multi(label)?_margin_loss(_forward)?|_weight_norm_interface|col2im|_thnn_fused_.*|"
    r"sparse_sampled_addmm|_fused_rms_norm|batch_norm_.*)(_backward)?_?"
)
# These take float32 parameters or statistics beside halves.
_MIXED = re.compile(r".*(batch_norm|layer_norm_backward|rms_norm_backward|weight_norm).*")
# Their results after the first are statistics, which stay in float32.
_WITH_STATISTICS = re.compile(
    r"native_(layer|batch)_norm|_native_batch_norm_legit|_batch_norm_with_update|_fused_rms_norm|_weight_norm_interface"
)
_ONLY_STATISTICS = re.compile(r"batch_norm_(stats|gather_stats.*|update_stats|backward_reduce)")
# Like LAPACK, cuSOLVER has no halves.
_FACTORISATIONS = re.compile(r"_?linalg_(?!vector_norm|cross).*|.*cholesky.*|geqrf|ormqr|triangular_solve|lu_unpack")
_LACKS_HALVES = re.compile(r"not implemented for '(Half|BFloat16|ComplexHalf)'")
# cuBLAS has no products of integers. The values are the names that PyTorch's errors give.
_ONLY_FLOATS = {
    **dict.fromkeys(["mm", "addmm", "addmm_", "addbmm", "addbmm_"], "addmm_cuda"),
    **dict.fromkeys(["bmm", "baddbmm", "baddbmm_"], "baddbmm_cuda"),
    **dict.fromkeys(["addmv", "addmv_"], "addmv_impl_cuda"),
    **dict.fromkeys(["dot", "vdot"], "dot"),
    **dict.fromkeys(["convolution", "_convolution"], "convolution_cuda"),
}
_INTEGER_NAMES = {
    torch.bool: "Bool",
    torch.uint8: "Byte",
    torch.int8: "Char",
    torch.int16: "Short",
    torch.int32: "Int",
    torch.int64: "Long",
}


def _narrow_dtypes(half: Dtype) -> dict[Dtype, Dtype]:
    real = torch.float16 if half is torch.complex32 else half
    return {torch.float32: real, torch.complex64: torch.complex32}


def _widened(tensor: Tensor) -> Tensor:
    return tensor.to(_WIDER[tensor.dtype]) if tensor.dtype in _WIDER else tensor


class _InFloat32:
    """Runs a kernel on float32 copies of its halves, and rounds each result once."""

    def __init__(self, overload: Overload, kernel: Kernel) -> None:
        self.name: str = door.schema_of(overload).name.partition("::")[2]
        self.kernel = kernel
        self.written = written_parameters(overload)
        self.allows_mixture = bool(_MIXED.fullmatch(self.name))

    def half_of(self, named: dict[str, Any]) -> Dtype | None:
        """Returns None unless the call computes in halves. The kernel itself refuses a wrong mixture of dtypes."""
        dtypes = [tensor.dtype for tensor in tensors_in(named) if tensor.is_floating_point() or tensor.is_complex()]
        if named.get("dtype"):
            dtypes.append(named["dtype"])
        if not dtypes or dtypes[0] not in _WIDER:
            return None
        allowed = {dtypes[0], *_narrow_dtypes(dtypes[0]).values()}
        return dtypes[0] if self.allows_mixture or allowed.issuperset(dtypes) else None

    def accumulate(self, /, **named: Any) -> Any:
        half = self.half_of(named)
        return self._run(named, half) if half else self.kernel(**named)

    def retry(self, /, **named: Any) -> Any:
        try:
            return self.kernel(**named)
        except RuntimeError as error:
            halves = [tensor.dtype for tensor in tensors_in(named) if tensor.dtype in _WIDER]
            if not halves or not _LACKS_HALVES.search(str(error)):
                raise
        return self._run(named, halves[0])

    def _run(self, named: dict[str, Any], half: Dtype) -> Any:
        wide = map_tensors(_widened, named)
        if wide.get("dtype") in _WIDER:
            wide["dtype"] = _WIDER[wide["dtype"]]
        results = self.kernel(**wide)
        for name in self.written:
            for tensor, copy in zip(tensors_in(named.get(name)), tensors_in(wide.get(name)), strict=True):
                if copy is not tensor:
                    if tensor.shape != copy.shape:
                        tensor.resize_(copy.shape)
                    tensor.copy_(copy)
        return self._narrowed(results, named, half)

    def _narrowed(self, results: Any, named: dict[str, Any], half: Dtype) -> Any:
        dtypes = _narrow_dtypes(half)

        def narrow(tensor: Tensor) -> Tensor:
            return tensor.to(dtypes.get(tensor.dtype, tensor.dtype))

        if _ONLY_STATISTICS.fullmatch(self.name):
            return results
        has_wide_weight = any(weight.dtype not in _WIDER for weight in tensors_in(named.get("weight")))
        if isinstance(results, tuple) and (has_wide_weight or _WITH_STATISTICS.fullmatch(self.name)):
            first, *others = results
            return map_tensors(narrow, first), *others
        return map_tensors(narrow, results)


def _refusing_integers(kernel: Kernel, label: str) -> Kernel:
    def refuse_or_run(**named: Any) -> Any:
        tensors = tensors_in([value for name, value in named.items() if name != "out"])
        dtype = tensors[0].dtype
        if dtype in _INTEGER_NAMES and all(tensor.dtype is dtype and tensor.numel() for tensor in tensors):
            raise NotImplementedError(f"\"{label}\" not implemented for '{_INTEGER_NAMES[dtype]}'")
        return kernel(**named)

    return refuse_or_run


def _wrapping_numbers(kernel: Kernel, parameters: list[str]) -> Kernel:
    """PyTorch hands a tensor that it made from a Python number to Python as that number, and may not take it back."""

    def wrap_and_run(**named: Any) -> Any:
        for name in parameters:
            number = named.get(name)
            if isinstance(number, int | float | complex):
                others = [named[other] for other in parameters if other != "condition" and other != name]
                dtype = torch.result_type(others[0], number) if others else None
                named[name] = torch.scalar_tensor(number, dtype=dtype, device=CPU)
        return kernel(**named)

    return wrap_and_run


def as_on_gpu(overload: Overload, kernel: Kernel) -> Kernel:
    schema = door.schema_of(overload)
    name = schema.name.partition("::")[2]
    if _ACCUMULATING.fullmatch(name) and "dtype" not in schema.overload_name.split("_"):
        kernel = _InFloat32(overload, kernel).accumulate
    elif not _FACTORISATIONS.fullmatch(name):
        kernel = _InFloat32(overload, kernel).retry
    if name in _ONLY_FLOATS:
        kernel = _refusing_integers(kernel, _ONLY_FLOATS[name])
    if not door.takes_numbers_as_tensors(name):
        inputs = [each.name for each in schema.arguments if str(each.type) == "Tensor" and not each.kwarg_only]
        kernel = _wrapping_numbers(kernel, inputs)
    return kernel
