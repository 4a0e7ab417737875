"""Users' kernels beside PyTorch's operators: Triton, torch.compile, streams and graphs."""

import os
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch._inductor.compile_worker.subproc_pool import SubprocPool
from torch.testing import assert_close


@triton.jit
def add_one(values, count, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(values + index, tl.load(values + index, index < count) + 1, index < count)


def test_autotuning():
    configurations = [triton.Config({"BLOCK": size}) for size in (64, 128)]

    def measure(call, quantiles):
        return triton.testing.do_bench(call, warmup=1, rep=1, quantiles=quantiles)

    tuned = triton.autotune(configurations, key=["count"], restore_value=["values"], do_bench=measure)(add_one)
    values = torch.arange(300.0, device="cuda")
    tuned[lambda meta: (triton.cdiv(300, meta["BLOCK"]),)](values, 300)
    assert values.tolist() == list(range(1, 301))


def test_caches_stay_apart_from_a_gpus():
    pumices_cache = Path(os.environ["PUMICE_CUDA_DIR"]).parent
    for variable in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR"):
        assert Path(os.environ[variable]).is_relative_to(pumices_cache)


def test_streams_and_events_order_operators():
    side = torch.cuda.Stream()
    values = torch.zeros(4, device="cuda")
    add_one[(1,)](values, 4, 64)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        start.record()
        torch.cuda._sleep(100_000_000)
        add_one[(1,)](values, 4, 64)
        end.record()
    torch.cuda.current_stream().wait_event(end)
    assert (values * 2).tolist() == [4] * 4
    assert start.elapsed_time(end) > 50


@triton.jit
def await_flag(flag):
    while tl.load(flag, volatile=True) == 0:
        pass


@contextmanager
def stream_held_by_the_host():
    flag = torch.zeros(1, dtype=torch.int32).pin_memory()
    await_flag[(1,)](flag)
    rescue = threading.Timer(10, flag.fill_, [1])  # an operator that waits then fails the test, and does not hang it
    rescue.start()
    try:
        yield
        assert not torch.cuda.current_stream().query()
    finally:
        rescue.cancel()
        flag[0] = 1
        torch.cuda.synchronize()


def test_operators_queue_behind_work_that_waits_for_the_host():
    weight = torch.eye(3, device="cuda", requires_grad=True)
    pageable = torch.arange(3.0)
    pinned = torch.zeros(3).pin_memory()
    with stream_held_by_the_host():
        values = pageable.cuda(non_blocking=True)
        pageable.zero_()
        noise = torch.rand(3, device="cuda")
        (values @ weight).square().sum().backward()
        add_one[(1,)](values, 3, 64)
        pinned.copy_(torch.cat([values, values])[1:4].mul_(2), non_blocking=True)
        assert pinned.tolist() == [0, 0, 0]
    assert pinned.tolist() == [4, 6, 2]
    assert weight.grad.tolist() == [[0, 0, 0], [0, 2, 4], [0, 4, 8]]
    torch.manual_seed(0)
    assert torch.equal(noise, torch.rand(3, device="cuda"))


def test_a_held_stream_holds_no_other():
    with torch.cuda.stream(torch.cuda.Stream()), stream_held_by_the_host():
        late = torch.ones(2, device="cuda") * 3
        with torch.cuda.stream(torch.cuda.Stream()):
            assert torch.ones(2, device="cuda").sum().item() == 2
    assert late.tolist() == [3, 3]


def test_a_busy_stream_changes_no_result_and_no_error():
    values = torch.tensor([0.0, 2, 0, 3], device="cuda")
    calls = [torch.nonzero, torch.unique, lambda x: x[x > 0], lambda x: x.to_sparse().to_dense(), torch.Tensor.cpu]
    calls.append(lambda x: torch.zeros(2).fill_(x.sum()))
    for call in calls:
        torch.cuda._sleep(20_000_000)
        assert_close(call(values + 0), call(values))
    torch.cuda._sleep(20_000_000)
    with pytest.raises(RuntimeError, match="must match the size"):
        values + values[:3]


def test_a_graph_runs_operators_and_kernels_at_each_replay():
    counter = torch.zeros(4, device="cuda")
    order = torch.tensor([3, 2, 1, 0], device="cuda")
    add_one[(1,)](counter, 4, 64)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        counter.mul_(2)
        add_one[(1,)](counter, 4, 64)
        result = (counter + torch.arange(4, device="cuda"))[order]
        noise = torch.rand(4, device="cuda")
    assert counter.tolist() == [1] * 4
    graph.replay()
    first_noise = noise.clone()
    graph.replay()
    assert result.tolist() == [10, 9, 8, 7]
    assert not torch.equal(noise, first_noise)


@pytest.mark.filterwarnings("ignore:The CUDA Graph is empty")
def test_a_capture_cannot_wait_for_a_value():
    values = torch.ones(4, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin()
        with pytest.raises(RuntimeError, match="captur"):
            values.nonzero()
        with pytest.raises(RuntimeError, match="capture"):
            graph.capture_end()


def test_inductors_compiling_processes_see_the_gpu():
    pool = SubprocPool(1)
    try:
        assert pool.submit(torch.cuda.is_available).result()
    finally:
        pool.shutdown()


def test_a_graph_break_compiles_nothing_of_pumices():
    graphs = []

    def record(graph, inputs):
        graphs.append(graph)
        return graph

    compiled = torch.compile(lambda values: repr(values + 1), backend=record)
    assert compiled(torch.ones(1, device="cuda")) == "tensor([2.], device='cuda:0')"
    assert len(graphs) == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_compile(mode):
    def loss(inputs, weight):
        return F.gelu(inputs @ weight).softmax(-1).square().sum()

    compiled = torch.compile(loss, mode=mode)
    weight = torch.randn(8, 8, device="cuda", requires_grad=True)
    for _ in range(4):  # a graph is warmed up, recorded, and then replayed
        inputs = torch.randn(4, 8, device="cuda")
        outcomes = []
        for function in (compiled, loss):
            result = function(inputs, weight)
            outcomes.append([result.detach().clone(), torch.autograd.grad(result, weight)[0].clone()])
        assert_close(*outcomes)
