"""Writes past the end of a tensor, where the caching allocator would have put the next one."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def double(values, out, count):
    index = tl.arange(0, 256)
    tl.store(out + index, 2 * tl.load(values + index, index < 128), index < count)


def doubled(values, count):
    out = torch.empty_like(values)
    neighbour = torch.zeros_like(values)
    double[(1,)](values + neighbour, out, count)
    return out.sum()


def captured(values, count):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = doubled(values, count)
    graph.replay()
    return total


values = torch.ones(128, device="cuda")
doubled(values, 128)
assert torch.cuda.memory_allocated() == values.nbytes < torch.cuda.max_memory_allocated()
torch.cuda.reset_peak_memory_stats()
assert torch.cuda.max_memory_allocated() == values.nbytes

print("in bounds:", captured(values, 128).item())
assert torch.cuda.memory_allocated() == values.nbytes
{"stream": doubled, "graph": captured}[sys.argv[1]](values, 129)
torch.cuda.synchronize()
