"""CPU kernels for flash, memory-efficient and cuDNN attention, which differ here only in what they return.

Tensors are (batch, head, position, feature). Results have the shapes and strides of PyTorch's meta kernels, since
Inductor's code checks them. PyTorch's fused CPU kernel does the work where it can. For dropout, a bias's gradient and
values of another width, heads are taken one at a time, so that only one matrix of scores exists at once.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from pumice.cuda.clients.torch.door import Generator, Tensor, cpu_attention, cpu_attention_backward, torch
from pumice.cuda.clients.torch.generators import cpu_generator
from pumice.cuda.clients.torch.gpu_only import serves
from pumice.cuda.clients.torch.memory import CPU
from pumice.ir.types import align_up

_BY_POSITION = (0, 2, 1, 3)  # the memory-efficient kernels put heads inside positions
LOGSUMEXP_ALIGNMENT = 32
_BIAS_ALIGNMENT = 16


class _Head(NamedTuple):
    own_index: tuple[int, int]  # among the queries
    shared_index: tuple[int, int]  # among the keys and values, which several heads may share
    weights: Tensor  # the softmax of the scores
    logsumexp: Tensor
    kept: Tensor | float  # dropout's factor for each weight


class Attention(NamedTuple):
    query: Tensor
    key: Tensor
    value: Tensor
    bias: Tensor | None
    dropout: float
    # A query sees the keys up to this many positions after its own. None lets it see all.
    diagonal: int | None
    scale: float | None
    seed: int
    # A query sees no key that is fewer than this many positions after its own. The number is usually negative.
    first_diagonal: int | None = None

    @property
    def factor(self) -> float:
        return 1 / math.sqrt(self.query.size(-1)) if self.scale is None else self.scale

    def heads(self) -> Iterator[_Head]:
        batches, heads, queries, _ = self.query.shape
        keys = self.key.size(2)
        generator = cpu_generator(self.seed)
        hidden = self._hidden_keys()
        for index in product(range(batches), range(heads)):
            batch, head = index
            shared_index = batch, head // (heads // self.key.size(1))
            scores = self.query[index].float() @ self.key[shared_index].float().T * self.factor
            if self.bias is not None:
                scores += self.bias.expand(batches, heads, queries, keys)[index]
            if hidden is not None:
                scores.masked_fill_(hidden, -math.inf)
            logsumexp = scores.logsumexp(-1)
            is_blind = logsumexp == -math.inf  # a query that sees no key gives zeros
            weights = scores.softmax(-1).masked_fill_(is_blind.unsqueeze(-1), 0)
            yield _Head(index, shared_index, weights, logsumexp.masked_fill(is_blind, 0), self._kept(scores, generator))

    def _hidden_keys(self) -> Tensor | None:
        if self.diagonal is None and self.first_diagonal is None:
            return None
        seen = torch.ones(self.query.size(2), self.key.size(2), dtype=torch.bool, device=CPU)
        if self.diagonal is not None:
            seen.tril_(self.diagonal)
        if self.first_diagonal is not None:
            seen.triu_(self.first_diagonal)
        return ~seen

    def _kept(self, scores: Tensor, generator: Generator) -> Tensor | float:
        if self.dropout in (0, 1):
            return 1 - self.dropout
        return torch.empty_like(scores).bernoulli_(1 - self.dropout, generator=generator) / (1 - self.dropout)

    def forward(self, output: Tensor, logsumexp_length: int) -> Tensor:
        """Fills `output`, and returns the logarithm of each softmax's denominator."""
        batches, heads, queries, _ = self.query.shape
        logsumexp = torch.zeros(batches, heads, queries, dtype=torch.float32, device=CPU)
        if self._can_fuse():
            output[...], logsumexp[...] = cpu_attention(*self._fused_inputs(), **self._fused_options())
        else:
            for head in self.heads():
                output[head.own_index] = (head.weights * head.kept) @ self.value[head.shared_index].float()
                logsumexp[head.own_index] = head.logsumexp
        return torch.nn.functional.pad(logsumexp, (0, logsumexp_length - queries), value=math.inf)

    def backward(self, gradient: Tensor, bias_gradient: Tensor | None = None) -> list[Tensor]:
        if self._can_fuse() and bias_gradient is None:
            return self._fused_backward(gradient)
        inputs = self.query, self.key, self.value
        for_query, for_key, for_value = (torch.zeros_like(each, dtype=torch.float32) for each in inputs)
        for head in self.heads():
            for_output = gradient[head.own_index].float()
            for_value[head.shared_index] += (head.weights * head.kept).T @ for_output
            for_weights = for_output @ self.value[head.shared_index].float().T * head.kept
            for_scores = head.weights * (for_weights - (for_weights * head.weights).sum(-1, keepdim=True))
            for_query[head.own_index] = for_scores @ self.key[head.shared_index].float() * self.factor
            for_key[head.shared_index] += for_scores.T @ self.query[head.own_index].float() * self.factor
            if bias_gradient is not None:
                bias_gradient[head.own_index] = for_scores
        return [each.to(self.query.dtype) for each in (for_query, for_key, for_value)]

    def _can_fuse(self) -> bool:
        is_empty = not self.query.numel() or not self.key.numel()
        return not self.dropout and not is_empty and self.query.size(-1) == self.value.size(-1)

    def _fused_inputs(self) -> list[Tensor]:
        """Each query's head gets its own copy of the keys and values that it shares."""
        sharers = self.query.size(1) // self.key.size(1)
        shared = (each.repeat_interleave(sharers, dim=1) for each in (self.key, self.value))
        return [each.float().contiguous() for each in (self.query, *shared)]

    def _fused_options(self) -> dict[str, Any]:
        is_causal = self.diagonal == 0 and self.first_diagonal is None and self.bias is None
        mask = None if self.bias is None else self.bias.float().expand(*self.query.shape[:-1], self.key.size(2))
        if not is_causal and (hidden := self._hidden_keys()) is not None:
            mask = torch.where(hidden, -math.inf, 0.0 if mask is None else mask).float()
        return {"dropout_p": 0.0, "is_causal": is_causal, "attn_mask": mask, "scale": self.factor}

    def _fused_backward(self, gradient: Tensor) -> list[Tensor]:
        inputs = self._fused_inputs()
        options = self._fused_options()
        results = cpu_attention(*inputs, **options)
        for_query, *for_copies = cpu_attention_backward(gradient.float().contiguous(), *inputs, *results, **options)
        for_shared = (each.unflatten(1, (self.key.size(1), -1)).sum(2) for each in for_copies)
        pairs = zip((self.query, self.key, self.value), (for_query, *for_shared), strict=True)
        return [torch.empty_like(like, dtype=self.query.dtype).copy_(each) for like, each in pairs]


def aligned_zeros(bias: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Returns the place for a bias's gradient, whose rows the memory-efficient kernels align."""
    *others, keys = shape
    return bias.new_zeros(*others, align_up(keys, _BIAS_ALIGNMENT))[..., :keys]


def _by_position(shape: tuple[int, ...], like: Tensor) -> Tensor:
    return torch.empty_permuted(shape, _BY_POSITION, dtype=like.dtype, device=CPU)


def refuse_debug_mask(is_wanted: bool) -> None:
    if is_wanted:
        raise NotImplementedError("Pumice does not support attention's return_debug_mask")


def _flash_diagonal(query: Tensor, key: Tensor, is_causal: bool) -> int | None:
    """Flash attention aligns the last query with the last key. The others align the first with the first."""
    return key.size(2) - query.size(2) if is_causal else None


@serves("_scaled_dot_product_flash_attention")
def _flash(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    generator: Generator | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    return_debug_mask: bool = False,
    scale: float | None = None,
) -> tuple[Any, ...]:
    refuse_debug_mask(return_debug_mask)
    seed = generator.initial_seed() if generator else 0
    attention = Attention(query, key, value, None, dropout_p, _flash_diagonal(query, key, is_causal), scale, seed)
    output = torch.empty_like(query)
    logsumexp = attention.forward(output, query.size(2))
    state = torch.tensor([seed, 0], dtype=torch.uint64, device=CPU)
    return output, logsumexp, None, None, query.size(2), key.size(2), state, state[1], query.new_empty(0)


@serves("_scaled_dot_product_flash_attention_backward")
def _flash_backward(
    grad_out: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float,
    is_causal: bool,
    philox_seed: Tensor,
    scale: float | None = None,
    **recomputed: Any,
) -> tuple[Tensor, ...]:
    diagonal = _flash_diagonal(query, key, is_causal)
    seed = philox_seed[0].item() if dropout_p else 0
    return tuple(Attention(query, key, value, None, dropout_p, diagonal, scale, seed).backward(grad_out))


@serves("_scaled_dot_product_efficient_attention")
def _efficient(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_bias: Tensor | None,
    compute_log_sumexp: bool,
    generator: Generator | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
) -> tuple[Tensor, ...]:
    seed = generator.initial_seed() if generator else 0
    attention = Attention(query, key, value, attn_bias, dropout_p, 0 if is_causal else None, scale, seed)
    output = _by_position((*query.shape[:-1], value.size(-1)), query)
    length = align_up(query.size(2), LOGSUMEXP_ALIGNMENT) if compute_log_sumexp else 0
    logsumexp = attention.forward(output, length)
    return output, logsumexp, torch.tensor(seed, device=CPU), torch.tensor(0, device=CPU)


@serves("_scaled_dot_product_efficient_attention_backward")
def _efficient_backward(
    grad_out_: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_bias: Tensor | None,
    philox_seed: Tensor,
    dropout_p: float,
    grad_input_mask: list[bool],
    is_causal: bool = False,
    scale: float | None = None,
    **recomputed: Any,
) -> tuple[Tensor | None, ...]:
    seed = philox_seed.item() if dropout_p else 0
    attention = Attention(query, key, value, attn_bias, dropout_p, 0 if is_causal else None, scale, seed)
    *_, wants_bias = grad_input_mask
    bias_gradient = None
    if attn_bias is not None and wants_bias:
        bias_gradient = aligned_zeros(attn_bias, (*query.shape[:-1], key.size(2)))
    gradients = attention.backward(grad_out_, bias_gradient)
    return *(_by_position(each.shape, each).copy_(each) for each in gradients), bias_gradient


@serves("_scaled_dot_product_cudnn_attention")
def _cudnn(query: Tensor, key: Tensor, return_debug_mask: bool = False, **named: Any) -> tuple[Any, ...]:
    refuse_debug_mask(return_debug_mask)
    output, logsumexp, seed, offset = _efficient(query, key, **named | {"compute_log_sumexp": True})
    if output.shape == query.shape:
        output = torch.empty_like(query).copy_(output)
    logsumexp = logsumexp[..., : query.size(2), None].contiguous()
    return output, logsumexp, None, None, query.size(2), key.size(2), seed, offset, None


@serves("_scaled_dot_product_cudnn_attention_backward")
def _cudnn_backward(
    grad_out: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    philox_seed: Tensor,
    attn_bias: Tensor | None,
    dropout_p: float,
    is_causal: bool,
    scale: float | None = None,
    **recomputed: Any,
) -> tuple[Tensor, ...]:
    seed = philox_seed.item() if dropout_p else 0
    attention = Attention(query, key, value, attn_bias, dropout_p, 0 if is_causal else None, scale, seed)
    return tuple(attention.backward(grad_out))
