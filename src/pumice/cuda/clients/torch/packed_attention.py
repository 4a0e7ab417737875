"""CPU kernels for the operators beneath flash and memory-efficient attention, which also serve sequences of any length.

Tensors are (batch, position, head, feature), or have a batch's sequences packed end to end, with a tensor of the
offsets at which they start. `varlen_attn` and nested tensors use these. Each sequence is an `Attention` of its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from pumice.cuda.clients.torch.attention import LOGSUMEXP_ALIGNMENT, Attention, aligned_zeros, refuse_debug_mask
from pumice.cuda.clients.torch.door import Generator, Tensor, torch
from pumice.cuda.clients.torch.gpu_only import serves
from pumice.cuda.clients.torch.memory import CPU
from pumice.ir.types import align_up

# The values of `custom_mask_type`.
_NO_MASK = 0
_CAUSAL_FROM_TOP_LEFT = 1
_CAUSAL_FROM_BOTTOM_RIGHT = 2


def _sequences(tensor: Tensor, offsets: Tensor | None) -> list[Tensor]:
    """Returns a view of each sequence, as a batch of one with the layout that `Attention` takes."""
    if offsets is None:
        parts = tensor.unbind()
    else:
        packed = tensor[0] if tensor.dim() == 4 else tensor
        parts = [packed[start:end] for start, end in pairwise(offsets.tolist())]
    return [part.transpose(0, 1).unsqueeze(0) for part in parts]


def _shortened(sequences: list[Tensor], lengths: Tensor | None) -> list[Tensor]:
    if lengths is None:
        return sequences
    return [sequence[:, :, :length] for sequence, length in zip(sequences, lengths.tolist(), strict=True)]


def _fill_gradients(attentions: list[Attention], gradient: list[Tensor], *places: list[Tensor]) -> None:
    """`places` has the sequences of the gradients of the queries, keys, values and bias."""
    for attention, for_output, *for_inputs, for_bias in zip(attentions, gradient, *places, strict=True):
        for place, result in zip(for_inputs, attention.backward(for_output, for_bias), strict=True):
            place.copy_(result)


# Flash attention.


class _Flash(NamedTuple):
    """The fields are the operators' parameters."""

    query: Tensor
    key: Tensor
    value: Tensor
    cum_seq_q: Tensor | None
    cum_seq_k: Tensor | None
    dropout_p: float
    is_causal: bool
    scale: float | None = None
    window_size_left: int | None = None
    window_size_right: int | None = None
    seqused_k: Tensor | None = None
    alibi_slopes: Tensor | None = None
    block_table: Tensor | None = None

    @classmethod
    def of(cls, named: dict[str, Any]) -> _Flash:
        """The other parameters only help a GPU to divide the work, or save it from computing something again."""
        if named["query"].dtype not in (torch.float16, torch.bfloat16):
            raise RuntimeError("FlashAttention only support fp16 and bf16 data type")
        return cls(**{name: value for name, value in named.items() if name in cls._fields})

    def _key_sequences(self, tensor: Tensor) -> list[Tensor]:
        if self.block_table is None:
            return _shortened(_sequences(tensor, self.cum_seq_k), self.seqused_k)
        lengths = self.seqused_k
        if lengths is None and self.cum_seq_k is not None:
            lengths = self.cum_seq_k.diff()
        return _shortened(_sequences(tensor[self.block_table].flatten(1, 2), None), lengths)

    def _alibi(self, batch: int, queries: int, keys: int) -> Tensor | None:
        if self.alibi_slopes is None:
            return None
        slopes = self.alibi_slopes[batch] if self.alibi_slopes.dim() == 2 else self.alibi_slopes
        distances = torch.arange(keys - queries, keys, device=CPU)[:, None] - torch.arange(keys, device=CPU)
        return -slopes[:, None, None] * distances.abs()

    def attentions(self, seed: int) -> Iterator[Attention]:
        """A window is measured from the diagonal that ends at the last query and the last key."""
        left = self.window_size_left
        right = 0 if self.is_causal else self.window_size_right
        inputs = _sequences(self.query, self.cum_seq_q), self._key_sequences(self.key), self._key_sequences(self.value)
        for batch, (query, key, value) in enumerate(zip(*inputs, strict=True)):
            diagonal = key.size(2) - query.size(2)
            first = None if left is None or left < 0 else diagonal - left
            last = None if right is None or right < 0 else diagonal + right
            bias = self._alibi(batch, query.size(2), key.size(2))
            yield Attention(query, key, value, bias, self.dropout_p, last, self.scale, seed + batch, first)

    def forward(self, output: Tensor, seed: int) -> Tensor:
        """Fills `output`, and returns the logarithms of the denominators, with positions after heads."""
        *batches, positions, heads, _ = self.query.shape
        logsumexp = torch.zeros(*batches, heads, positions, dtype=torch.float32, device=CPU)
        places = _sequences(output, self.cum_seq_q), _sequences(logsumexp.mT.unsqueeze(-1), self.cum_seq_q)
        for attention, for_output, for_logsumexp in zip(self.attentions(seed), *places, strict=True):
            for_logsumexp[..., 0] = attention.forward(for_output, for_output.size(2))
        return logsumexp


@serves("_flash_attention_forward")
def _flash(return_debug_mask: bool, generator: Generator | None = None, **named: Any) -> tuple[Tensor, ...]:
    refuse_debug_mask(return_debug_mask)
    flash = _Flash.of(named)
    seed = generator.initial_seed() if generator else 0
    output = torch.zeros_like(flash.query)
    logsumexp = flash.forward(output, seed)
    state = torch.tensor([seed, 0], dtype=torch.uint64, device=CPU)
    return output, logsumexp, state, state[1], output.new_empty(0)


@serves("_flash_attention_forward_no_dropout_inplace")
def _flash_into(out: Tensor, return_debug_mask: bool, **named: Any) -> Tensor:
    refuse_debug_mask(return_debug_mask)
    if named["dropout_p"]:
        raise RuntimeError("_flash_attention_forward_no_dropout_inplace does not support dropout")
    return _Flash.of(named).forward(out, seed=0)


@serves("_flash_attention_backward")
def _flash_backward(grad_out: Tensor, rng_state: Tensor, **named: Any) -> tuple[Tensor, ...]:
    flash = _Flash.of(named)
    attentions = list(flash.attentions(rng_state[0].item() if flash.dropout_p else 0))
    for_query, for_key, for_value = map(torch.zeros_like, (flash.query, flash.key, flash.value))
    _fill_gradients(
        attentions,
        _sequences(grad_out, flash.cum_seq_q),
        _sequences(for_query, flash.cum_seq_q),
        _sequences(for_key, flash.cum_seq_k),
        _sequences(for_value, flash.cum_seq_k),
        [None] * len(attentions),
    )
    return for_query, for_key, for_value


# Memory-efficient attention.


class _Efficient(NamedTuple):
    """The fields are the operators' parameters."""

    query: Tensor
    key: Tensor
    value: Tensor
    bias: Tensor | None
    cu_seqlens_q: Tensor | None
    cu_seqlens_k: Tensor | None
    max_seqlen_q: int | None
    max_seqlen_k: int | None
    dropout_p: float
    custom_mask_type: int
    scale: float | None = None
    seqlen_k: Tensor | None = None
    window_size: int | None = None

    @classmethod
    def of(cls, named: dict[str, Any]) -> _Efficient:
        """The other parameters only help a GPU to divide the work, or save it from computing something again."""
        if named["bias"] is not None and named["cu_seqlens_q"] is not None:
            raise NotImplementedError("Pumice does not support memory-efficient attention with a bias and cu_seqlens_q")
        if named["custom_mask_type"] not in (_NO_MASK, _CAUSAL_FROM_TOP_LEFT, _CAUSAL_FROM_BOTTOM_RIGHT):
            raise RuntimeError("invalid value for `custom_mask_type`")
        return cls(**{name: value for name, value in named.items() if name in cls._fields})

    def attentions(self, seed: int) -> Iterator[Attention]:
        queries = _sequences(self.query, self.cu_seqlens_q)
        keys = _shortened(_sequences(self.key, self.cu_seqlens_k), self.seqlen_k)
        values = _shortened(_sequences(self.value, self.cu_seqlens_k), self.seqlen_k)
        for batch, (query, key, value) in enumerate(zip(queries, keys, values, strict=True)):
            diagonal = key.size(2) - query.size(2) if self.custom_mask_type == _CAUSAL_FROM_BOTTOM_RIGHT else 0
            first = diagonal - self.window_size + 1 if self.window_size else None
            last = None if self.custom_mask_type == _NO_MASK else diagonal
            bias = None if self.bias is None else self.bias[batch, ..., : key.size(2)]
            yield Attention(query, key, value, bias, self.dropout_p, last, self.scale, seed + batch, first)


@serves("_efficient_attention_forward")
def _efficient(compute_log_sumexp: bool = False, generator: Generator | None = None, **named: Any) -> tuple[Any, ...]:
    efficient = _Efficient.of(named)
    query = efficient.query
    longest_query = query.size(1)
    longest_key = efficient.key.size(1)
    if efficient.cu_seqlens_q is not None:
        if efficient.max_seqlen_q is None:
            raise RuntimeError("max_seqlen_q is needed with cu_seqlens_q")
        longest_query = efficient.max_seqlen_q
        longest_key = efficient.max_seqlen_k or longest_key
    seed = generator.initial_seed() if generator else 0
    output = query.new_zeros(*query.shape[:-1], efficient.value.size(-1))
    places = _sequences(output, efficient.cu_seqlens_q)
    length = align_up(longest_query, LOGSUMEXP_ALIGNMENT) if compute_log_sumexp else 0
    logsumexp = torch.empty(len(places), query.size(2), length, dtype=torch.float32, device=CPU)
    for batch, attention in enumerate(efficient.attentions(seed)):
        logsumexp[batch] = attention.forward(places[batch], length)[0]
    return output, logsumexp, torch.tensor(seed, device=CPU), torch.tensor(0, device=CPU), longest_query, longest_key


@serves("_efficient_attention_backward")
def _efficient_backward(
    grad_out_: Tensor, philox_seed: Tensor, bias_requires_grad: bool, shared_storage_dqdkdv: bool = False, **named: Any
) -> tuple[Tensor | None, ...]:
    if shared_storage_dqdkdv:
        raise NotImplementedError("Pumice does not support memory-efficient attention's shared_storage_dqdkdv")
    efficient = _Efficient.of(named)
    attentions = list(efficient.attentions(philox_seed.item() if efficient.dropout_p else 0))
    inputs = efficient.query, efficient.key, efficient.value
    for_query, for_key, for_value = (each.new_zeros(each.shape) for each in inputs)
    for_bias = None
    if efficient.bias is not None and bias_requires_grad:
        for_bias = aligned_zeros(efficient.bias, efficient.bias.shape)
    _fill_gradients(
        attentions,
        _sequences(grad_out_, efficient.cu_seqlens_q),
        _sequences(for_query, efficient.cu_seqlens_q),
        _sequences(for_key, efficient.cu_seqlens_k),
        _sequences(for_value, efficient.cu_seqlens_k),
        [None] * len(attentions) if for_bias is None else for_bias.split(1),
    )
    return for_query, for_key, for_value, for_bias
