"""Tests a Triton kernel against PyTorch, with no GPU. Usage: pumice exec -- pytest test_softmax.py"""

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def softmax_rows(scores, out, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * width + columns
    row = tl.load(scores + offsets, columns < width, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(out + offsets, powers / tl.sum(powers), columns < width)


def softmax(scores):
    height, width = scores.shape
    out = torch.empty_like(scores)
    softmax_rows[(height,)](scores, out, width, triton.next_power_of_2(width))
    return out


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_softmax(dtype):
    scores = torch.randn(37, 781, device="cuda", dtype=dtype)
    torch.testing.assert_close(softmax(scores), scores.softmax(-1))
