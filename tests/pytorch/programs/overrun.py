"""Writes past the end of a tensor, into bytes that the caching allocator would own."""

import torch
import triton
import triton.language as tl


@triton.jit
def double(values, out, count):
    index = tl.arange(0, 128)
    tl.store(out + index, 2 * tl.load(values + index, index < 100), index < count)


values = torch.ones(100, device="cuda") * 1
out = torch.empty_like(values)
double[(1,)](values, out, 100)
print("in bounds:", out.sum().item())
double[(1,)](values, out, 101)
torch.cuda.synchronize()
