"""CPU kernels for the operators, and the cases of operators, that PyTorch has only for CUDA.

The parameters have the names and defaults of each operator's schema. `precision` widens halves for most of them.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pumice.cuda.clients.torch.door import Dtype, Generator, Kernel, Tensor, suggested_format, torch

KERNELS: dict[str, Kernel] = {}
_aten = torch.ops.aten


def serves(*names: str) -> Callable[[Kernel], Kernel]:
    def register(kernel: Kernel) -> Kernel:
        KERNELS.update(dict.fromkeys(names, kernel))
        return kernel

    return register


def _into(parameter: str, kernel: Kernel) -> Kernel:
    """Makes the `out` form of a kernel."""

    def run(**named: Any) -> Tensor:
        out = named.pop(parameter)
        result = kernel(**named)
        return out.resize_(result.shape).copy_(result)

    return run


# Softmax from halves to float32, which autocast uses.


def _softmax(operator: Any, self: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return operator(self.float() if half_to_float else self, dim, False)


def _softmax_backward(operator: Any, grad_output: Tensor, output: Tensor, dim: int, input_dtype: Dtype) -> Tensor:
    return operator(grad_output, output.to(grad_output.dtype), dim, grad_output.dtype).to(input_dtype)


for _name, _out in (("_softmax", "grad_input"), ("_log_softmax", "out")):
    _backward = f"{_name}_backward_data"
    KERNELS[_name] = partial(_softmax, getattr(_aten, _name))
    KERNELS[f"{_name}.out"] = _into("out", KERNELS[_name])
    KERNELS[_backward] = partial(_softmax_backward, getattr(_aten, _backward))
    KERNELS[f"{_backward}.out"] = _into(_out, KERNELS[_backward])


# Products of halves that give float32.


def _product(operator: Any, out_dtype: Dtype, **named: Any) -> Tensor:
    *_, factor = (value for value in named.values() if isinstance(value, torch.Tensor))
    if out_dtype not in (factor.dtype, torch.float32):
        raise RuntimeError("out_dtype must be the same as input dtype or fp32 for fp16/bf16 inputs")
    dtype = torch.promote_types(factor.dtype, torch.float32)
    wide = {name: value.to(dtype) if isinstance(value, torch.Tensor) else value for name, value in named.items()}
    return operator(**wide).to(out_dtype)


for _name in ("mm", "bmm", "addmm", "baddbmm"):
    KERNELS[f"{_name}.dtype"] = partial(_product, getattr(_aten, _name).default)
    KERNELS[f"{_name}.dtype_out"] = _into("out", KERNELS[f"{_name}.dtype"])


# Convolutions give the memory format that cuDNN gives.

_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


def convolution_format(input: Tensor, weight: Tensor, backend: object = None) -> Any:
    wanted = _CHANNELS_LAST.get(weight.dim())
    return wanted if wanted in (suggested_format(input), suggested_format(weight)) else torch.contiguous_format


@serves("convolution", "_convolution")
def _convolution(input: Tensor, weight: Tensor, **named: Any) -> Tensor:
    for cudnn_setting in ("benchmark", "deterministic", "cudnn_enabled", "allow_tf32"):
        named.pop(cudnn_setting, None)
    result = _aten.convolution.default(input, weight, **named)
    return result.contiguous(memory_format=convolution_format(input, weight))


@serves("convolution_backward")
def _convolution_backward(input: Tensor, weight: Tensor, **named: Any) -> tuple[Tensor | None, ...]:
    *gradients, bias_gradient = _aten.convolution_backward.default(input=input, weight=weight, **named)
    wanted = convolution_format(input, weight)
    return *(each if each is None else each.contiguous(memory_format=wanted) for each in gradients), bias_gradient


# Dropout.


@serves("native_dropout")
def _dropout(input: Tensor, p: float, train: bool | None, generator: Generator) -> tuple[Tensor, Tensor]:
    if train is False:
        return input.clone(), torch.ones_like(input, dtype=torch.bool)
    mask = torch.empty_like(input, dtype=torch.bool).bernoulli_(1 - p, generator=generator)
    return _masked_scale(input, mask, 1 / (1 - p) if p < 1 else 0.0), mask


@serves("_fused_dropout")
def _fused_dropout(self: Tensor, p: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Here `p` is the probability of keeping an element."""
    result, mask = _dropout(self, 1 - p, True, generator)
    return result, mask.to(torch.uint8)


@serves("_masked_scale")
def _masked_scale(self: Tensor, mask: Tensor, scale: float) -> Tensor:
    return self * mask * scale


# Root-mean-square normalisation.


def _last_dimensions(shape: list[int]) -> list[int]:
    return list(range(-len(shape), 0))


@serves("_fused_rms_norm")
def _rms_norm(input: Tensor, normalized_shape: list[int], weight: Tensor | None, eps: float | None) -> Any:
    if eps is None:
        eps = torch.finfo(input.dtype).eps
    rstd = (input.square().mean(_last_dimensions(normalized_shape), keepdim=True) + eps).rsqrt()
    result = input * rstd if weight is None else input * rstd * weight
    return result.contiguous(), rstd.contiguous()


@serves("_fused_rms_norm_backward")
def _rms_norm_backward(
    grad_out: Tensor,
    input: Tensor,
    normalized_shape: list[int],
    rstd: Tensor,
    weight: Tensor | None,
    output_mask: list[bool],
) -> tuple[Tensor | None, Tensor | None]:
    wants_input, wants_weight = output_mask
    normalized = input * rstd
    scaled = grad_out if weight is None else grad_out * weight
    along = (scaled * normalized).mean(_last_dimensions(normalized_shape), keepdim=True)
    input_gradient = ((scaled - normalized * along) * rstd).contiguous() if wants_input else None
    weight_gradient = (grad_out * normalized).sum_to_size(normalized_shape) if wants_weight else None
    return input_gradient, weight_gradient


# The cells of recurrent networks. A workspace holds what the backward pass needs, side by side.


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


@serves("_thnn_fused_lstm_cell")
def _lstm_cell(
    input_gates: Tensor, hidden_gates: Tensor, cx: Tensor, input_bias: Tensor = None, hidden_bias: Tensor = None
) -> tuple[Tensor, Tensor, Tensor]:
    gates = _biased(input_gates, input_bias) + _biased(hidden_gates, hidden_bias)
    admit, forget, candidate, emit = gates.chunk(4, 1)
    for gate in (admit, forget, emit):
        gate.sigmoid_()
    candidate.tanh_()
    cy = forget * cx + admit * candidate
    return emit * cy.tanh(), cy, gates


@serves("_thnn_fused_lstm_cell_backward_impl")
def _lstm_cell_backward(
    grad_hy: Tensor | None, grad_cy: Tensor | None, cx: Tensor, cy: Tensor, workspace: Tensor, has_bias: bool
) -> tuple[Tensor | None, ...]:
    if grad_hy is None and grad_cy is None:
        return None, None, None
    admit, forget, candidate, emit = workspace.chunk(4, 1)
    squashed = cy.tanh()
    if grad_hy is None:
        grad_hy = torch.zeros_like(cy)
    cell = _biased(grad_hy * emit * (1 - squashed.square()), grad_cy)
    parts = [
        cell * candidate * admit * (1 - admit),
        cell * cx * forget * (1 - forget),
        cell * admit * (1 - candidate.square()),
        grad_hy * squashed * emit * (1 - emit),
    ]
    gates = torch.cat(parts, 1)
    return gates, cell * forget, gates.sum(0) if has_bias else None


@serves("_thnn_fused_gru_cell")
def _gru_cell(
    input_gates: Tensor, hidden_gates: Tensor, hx: Tensor, input_bias: Tensor = None, hidden_bias: Tensor = None
) -> tuple[Tensor, Tensor]:
    input_reset, input_update, input_new = _biased(input_gates, input_bias).chunk(3, 1)
    hidden_reset, hidden_update, hidden_new = _biased(hidden_gates, hidden_bias).chunk(3, 1)
    reset = (input_reset + hidden_reset).sigmoid()
    update = (input_update + hidden_update).sigmoid()
    new = (input_new + reset * hidden_new).tanh()
    return new + update * (hx - new), torch.cat([reset, update, new, hx, hidden_new], 1)


@serves("_thnn_fused_gru_cell_backward")
def _gru_cell_backward(grad_hy: Tensor, workspace: Tensor, has_bias: bool) -> tuple[Tensor | None, ...]:
    reset, update, new, hx, hidden_new = workspace.chunk(5, 1)
    grad_update = grad_hy * (hx - new) * update * (1 - update)
    grad_new = grad_hy * (1 - update) * (1 - new.square())
    grad_reset = grad_new * hidden_new * reset * (1 - reset)
    input_gates = torch.cat([grad_reset, grad_update, grad_new], 1)
    hidden_gates = torch.cat([grad_reset, grad_update, grad_new * reset], 1)
    biases = (input_gates.sum(0), hidden_gates.sum(0)) if has_bias else (None, None)
    return input_gates, hidden_gates, grad_hy * update, *biases


# The steps of SyncBatchNorm.


def _per_channel(values: Tensor, input: Tensor) -> Tensor:
    return values.reshape(-1, *[1] * (input.dim() - 2))


def _all_but_channels(input: Tensor) -> list[int]:
    return [0, *range(2, input.dim())]


@serves("batch_norm_stats")
def _batch_statistics(input: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    variance, mean = torch.var_mean(input, _all_but_channels(input), correction=0)
    return mean, (variance + eps).rsqrt()


@serves("batch_norm_gather_stats_with_counts")
def _gather_statistics(
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    """`mean` and `invstd` have a row for each process, which has seen its entry of `counts` elements."""
    total = counts.sum()
    shares = (counts / total).unsqueeze(1)
    whole_mean = (mean * shares).sum(0)
    variance = ((invstd.pow(-2) - eps + (mean - whole_mean).square()) * shares).sum(0)
    if running_mean is not None:
        running_mean.lerp_(whole_mean.to(running_mean.dtype), momentum)
    if running_var is not None:
        running_var.lerp_((variance * total / (total - 1)).to(running_var.dtype), momentum)
    return whole_mean, (variance + eps).rsqrt()


@serves("batch_norm_gather_stats")
def _gather_equal_statistics(mean: Tensor, count: int, **named: Any) -> Any:
    return _gather_statistics(mean=mean, counts=mean.new_full((len(mean),), count), **named)


@serves("batch_norm_elemt")
def _normalize(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, invstd: Tensor, eps: float
) -> Tensor:
    """`invstd` has taken `eps` into account already."""
    scale = invstd if weight is None else invstd * weight
    result = (input - _per_channel(mean, input)) * _per_channel(scale, input)
    return result if bias is None else result + _per_channel(bias, input)


KERNELS["batch_norm_elemt.out"] = _into("out", _normalize)


@serves("batch_norm_backward_reduce")
def _reduce_gradients(
    grad_out: Tensor,
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    weight: Tensor | None,
    input_g: bool,
    weight_g: bool,
    bias_g: bool,
) -> tuple[Tensor | None, ...]:
    total = grad_out.sum(_all_but_channels(input))
    centred = (grad_out * (input - _per_channel(mean, input))).sum(_all_but_channels(input))
    sums = (total, centred) if input_g else (None, None)
    return *sums, centred * invstd if weight_g else None, total if bias_g else None


@serves("batch_norm_backward_elemt")
def _input_gradient(
    grad_out: Tensor,
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    weight: Tensor | None,
    sum_dy: Tensor,
    sum_dy_xmu: Tensor,
    count: Tensor,
) -> Tensor:
    total = count.sum()
    slope = _per_channel(invstd.square() * sum_dy_xmu / total, input)
    centred = grad_out - _per_channel(sum_dy / total, input) - (input - _per_channel(mean, input)) * slope
    return centred * _per_channel(invstd if weight is None else invstd * weight, input)


# Cases that the CPU's kernels refuse.


@serves("histc")
def _histogram(self: Tensor, **named: Any) -> Tensor:
    if self.is_floating_point():
        return _aten.histc.default(self, **named)
    return _aten.histc.default(self.double(), **named).to(self.dtype)


@serves("abs.out")
def _absolute(self: Tensor, out: Tensor) -> Tensor:
    if self.dtype is torch.bool:
        return _aten.logical_or.out(self, self, out=out)
    return _aten.abs.out(self, out=out)


@serves("trace")
def _trace(self: Tensor) -> Tensor:
    return _aten.trace.default(self.long() if self.dtype is torch.bool else self)


@serves("nansum")
def _sum_without_nans(self: Tensor, dim: list[int] | None = None, **named: Any) -> Tensor:
    if self.is_complex():
        return _aten.sum.dim_IntList(self.masked_fill(self.isnan(), 0), dim, **named)
    return _aten.nansum.default(self, dim, **named)


@serves("linalg_lu_factor_ex")
def _lu_factor(A: Tensor, pivot: bool = True, check_errors: bool = False) -> Any:
    if pivot:
        return _aten.linalg_lu_factor_ex.default(A, check_errors=check_errors)
    factors = A.mT.clone(memory_format=torch.contiguous_format).mT
    steps = min(A.shape[-2:])
    first_zero = A.new_zeros(A.shape[:-2], dtype=torch.int32)
    for step in range(steps):
        diagonal = factors[..., step, step]
        first_zero.masked_fill_((diagonal == 0) & (first_zero == 0), step + 1)
        column = factors[..., step + 1 :, step]
        column /= diagonal.where(diagonal != 0, 1).unsqueeze(-1)
        factors[..., step + 1 :, step + 1 :] -= column.unsqueeze(-1) * factors[..., step, None, step + 1 :]
    if check_errors and first_zero.any():
        raise torch.linalg.LinAlgError("torch.linalg.lu_factor: a pivot is zero, so the matrix needs pivoting")
    rows = torch.arange(1, steps + 1, dtype=torch.int32, device=A.device)
    return factors, rows.expand(*A.shape[:-2], steps).contiguous(), first_zero


@serves("linalg_lu")
def _lu(A: Tensor, pivot: bool = True) -> Any:
    factors, rows, _ = _lu_factor(A, pivot)
    return tuple(torch.lu_unpack(factors, rows, unpack_pivots=pivot))


KERNELS["histc.out"] = _into("out", _histogram)
