"""Mixes operators, a kernel and a graph, on a device whose memory the host may not reach."""

import torch
import triton
import triton.language as tl


@triton.jit
def double(values):
    index = tl.arange(0, 8)
    tl.store(values + index, 2 * tl.load(values + index))


values = torch.arange(8.0, device="cuda")
values[1::2] += values[::2]
double[(1,)](values)
assert values.tolist() == [0, 2, 4, 10, 8, 18, 12, 26]
assert torch.equal(values.to_sparse().to_dense(), values)

norm = torch.nn.BatchNorm1d(1, momentum=1).cuda()
norm(values[:, None]).sum().backward()
assert (norm.running_mean.item(), norm.bias.grad.item()) == (10, 8)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    double[(1,)](values)
    total = values.sum()
graph.replay()
graph.replay()
assert total.item() == 320

torch.cuda._sleep(100_000_000)
values[:4] += 1
double[(1,)](values)
late = values[:4].flip(0)
assert not torch.cuda.current_stream().query()
assert late.tolist() == [82, 34, 18, 2]
