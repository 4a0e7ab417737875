"""The profiler's counts, against those that are worked out by hand, and its outputs."""

import json
import subprocess
import sys

import numpy as np
import pytest

from pumice.ir.counters import Event
from pumice.profiling import coverage, table
from pumice.profiling.log import LAUNCH, Recording
from pumice.runtime import recording


@pytest.fixture
def record(monkeypatch, tmp_path):
    """Turns recording on in this process, and gives a function that reads the log."""
    log = tmp_path / "log"

    def start(*variables):
        log.touch()
        monkeypatch.setenv(recording.LOG_VARIABLE, str(log))
        for variable in variables:
            monkeypatch.setenv(variable, "1")
        return lambda: Recording(str(log))

    return start


def costs_of(recorded):
    by_line = table.costs_by_line(list(recorded.kernels.values()))
    return {(frame.text.strip(), event): tuple(counts) for (frame, event), counts in by_line.items()}


# Each statement runs in one warp. Its requests, their cost and their least cost follow it.
GLOBAL_WRITES = {
    "g[t] = 1;": (1, 4, 4),
    "g[t + 1] = 2;": (1, 5, 4),
    "g[2 * t] = 3;": (1, 8, 4),
    "g[8 * t] = 4;": (1, 32, 4),
    "g[33 * t] = 5;": (1, 32, 4),
    "g[31 - t] = 6;": (1, 4, 4),
    "g[t / 16 * 64] = 7;": (1, 2, 2),
    "((char*)g)[t] = 8;": (1, 1, 1),
    "((double*)g)[t] = 9;": (1, 8, 8),
    "((float4*)g)[t] = make_float4(t, 1, 2, 3);": (1, 16, 16),
    "((float4*)g)[2 * t] = make_float4(t, 4, 5, 6);": (1, 32, 16),
    "if (t < 9) g[64 * t] = 10;": (1, 9, 2),
}
SHARED_WRITES = {
    "s[t] = 1;": (1, 1, 1),
    "s[2 * t] = 2;": (1, 2, 1),
    "s[3 * t] = 3;": (1, 1, 1),
    "s[12 * t] = 4;": (1, 4, 1),
    "s[32 * t] = 5;": (1, 32, 1),
    "s[33 * t] = 6;": (1, 1, 1),
    "s[7] = 7;": (1, 1, 1),
    "s[t / 8 * 32] = 8;": (1, 4, 1),
    "((char*)s)[t] = 9;": (1, 1, 1),
    "((short*)s)[64 * t] = 10;": (1, 32, 1),
    "((double*)s)[t] = 11;": (1, 2, 2),
    "((double*)s)[2 * t] = 12;": (1, 4, 2),
    # The two halves of the warp use the same banks, and that is no conflict.
    "((double*)s)[t % 16 + t / 16 * 64] = 13;": (1, 2, 2),
    "((float4*)s)[t] = v;": (1, 4, 4),
    "((float4*)s)[16 * t] = v;": (1, 32, 4),
    "((float4*)s)[9 * t] = v;": (1, 4, 4),
    "if (t < 8) ((float4*)s)[2 * t] = v;": (1, 2, 1),
}
OTHERS = {
    ("atomicAdd((int*)s + t % 2, t);", Event.SHARED_ATOMIC): (1, 16, 1),
    ("atomicAdd(g + 16 * t, 1.f);", Event.GLOBAL_ATOMIC): (1, 32, 4),
    # The lanes choose their space as they run.
    ("*(t & 1 ? g + 8 * t : s + 32 * t) = 1;", Event.GLOBAL_WRITE): (1, 16, 2),
    ("*(t & 1 ? g + 8 * t : s + 32 * t) = 1;", Event.SHARED_WRITE): (1, 16, 1),
    ("g[t] = s[t];", Event.SHARED_READ): (1, 1, 1),
}


def test_the_cost_of_each_pattern(cpu, record):
    read = record(recording.COUNT_COSTS_VARIABLE)
    expected = {(line, Event.GLOBAL_WRITE): counts for line, counts in GLOBAL_WRITES.items()}
    expected |= {(line, Event.SHARED_WRITE): counts for line, counts in SHARED_WRITES.items()} | OTHERS
    body = "\n__syncthreads();\n".join(dict.fromkeys(line for line, _ in expected))
    head = "__global__ void k(float* g) { float4 v = *(float4*)g; __shared__ __align__(16) float s[2048]; unsigned t = threadIdx.x;"
    cpu.load(f"{head}\n{body}\n}}", language="cuda").kernel("k")(1, 32, (cpu.empty(2048, "f4"),))
    costs = costs_of(read())
    assert {key: costs[key] for key in expected} == expected


TRANSPOSE = """template <int PAD> __global__ void transpose(float* out, const float* in, int n) {
    __shared__ float tile[32][32 + PAD];
    int x = blockIdx.x * 32, y = blockIdx.y * 32;
    tile[threadIdx.y][threadIdx.x] = in[(y + threadIdx.y) * n + x + threadIdx.x];
    __syncthreads();
    out[(x + threadIdx.y) * n + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
"""


@pytest.mark.parametrize(("padding", "wavefronts"), [(0, 32), (1, 1), (2, 2)])
def test_a_transpose_is_counted_once_and_then_timed(cpu, record, padding, wavefronts):
    read = record(recording.COUNT_COSTS_VARIABLE)
    text = f"{TRANSPOSE}template __global__ void transpose<{padding}>(float*, const float*, int);"
    kernel = cpu.load(text, language="cuda").kernel("transpose")
    matrix = np.arange(64 * 64, dtype="f4").reshape(64, 64)
    arguments = cpu.empty((64, 64), "f4"), cpu.array(matrix), np.int32(64)
    for _ in range(3):
        kernel((2, 2), (32, 32), arguments)
        np.testing.assert_array_equal(arguments[0].numpy(), matrix.T)
    recorded = read()
    assert [span.is_counting for span in recorded.spans if span.activity == LAUNCH] == [True, False, False]
    assert {event: counts for (_, event), counts in costs_of(recorded).items()} == {
        Event.GLOBAL_READ: (128, 512, 512),
        Event.SHARED_WRITE: (128, 128, 128),
        Event.SHARED_READ: (128, 128 * wavefronts, 128),
        Event.GLOBAL_WRITE: (128, 512, 512),
    }
    assert ("bank conflicts in a read" in "\n".join(table.profile(recorded, has_costs=True))) == (wavefronts > 1)


# Each of these has the same branch on line 4, and the same store on line 5.
LANGUAGES = {
    "k.cu": "__global__ void k(float4* x) {\n\nint t = threadIdx.x;\nif (t < 40)\nx[2 * t] = make_float4(t, t, t, t);\nif (t > 99)\nx[1].x = 0;\n}",
    "k.comp": "#version 450\nlayout(local_size_x = 96) in; layout(binding = 0) buffer B { vec4 x[]; };\n"
    "void main() { uint t = gl_LocalInvocationID.x;\nif (t < 40)\nx[2 * t] = vec4(t);\nif (t > 99)\nx[1].x = 0;\n}",
    "k.metal": "kernel void k(device float4* x, uint t [[thread_index_in_threadgroup]]) {\n\n\nif (t < 40)\nx[2 * t] = float4(t);\nif (t > 99)\nx[1].x = 0;\n}",
}


@pytest.mark.parametrize("file", LANGUAGES)
def test_every_language_is_counted(cpu, record, tmp_path, file):
    read = record(recording.COUNT_COSTS_VARIABLE, recording.COUNT_LINES_VARIABLE)
    path = tmp_path / f"é {file}"
    path.write_text("\ufeff" + LANGUAGES[file], newline="\r\n")
    module = cpu.load(path)
    module.kernel(module.kernel_names[0])(1, 96, (cpu.empty(1024, "f4"),))
    recorded = read()
    costs = {
        (frame.line, event): tuple(counts)
        for (frame, event), counts in table.costs_by_line(list(recorded.kernels.values())).items()
    }
    assert costs[4, Event.BRANCH] == (3, 1, 0)
    assert costs[5, Event.GLOBAL_WRITE] == (2, 40, 20)
    lines = coverage.coverage_of(recorded)[str(path)]
    assert (lines[4], lines[5]) == (96, 40)
    assert 7 in lines and lines[7] == 0


def test_counting_keeps_waits_and_warp_operations_working(cpu, record):
    read = record(recording.COUNT_COSTS_VARIABLE, recording.COUNT_LINES_VARIABLE)
    text = """__device__ __noinline__ int sum(int n) { return n < 2 ? n : sum(n - 1) + sum(n - 2); }
    __global__ void k(volatile int* x) {
        if (threadIdx.x >= 40) return;
        while (atomicCAS((int*)x, 0, 1)) {}
        x[1] = x[1] + sum(threadIdx.x % 5);
        __threadfence();
        atomicExch((int*)x, 0);
        __syncthreads();
        if (threadIdx.x < 32) x[2 + threadIdx.x] = __shfl_xor_sync(~0u, threadIdx.x, 1);
    }"""
    cells = np.zeros(34, "i4")
    cpu.load(text, language="cuda").kernel("k")(2, 64, (cells,))
    assert cells.tolist() == [0, 2 * 8 * (0 + 1 + 1 + 2 + 3), *(lane ^ 1 for lane in range(32))]
    assert read().kernels


PROGRAM = """#include "add.cuh"
__global__ void k(int* x, int n) {
    if (n == 1)
        add(x, 1);
    if (n == 2)
        add(x + 1, 2);
    if (n == 3)
        x[8 * threadIdx.x] = 0;
}
int main(int n, char**) {
    int* x;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&x, 1024);
    cudaMemset(x, 0, 1024);
    k<<<1, 32, 0, stream>>>(x, n);
    k<<<1, 32, 0, stream>>>(x, n);
    return cudaDeviceSynchronize();
}
"""


def execute(folder, *arguments):
    command = [sys.executable, "-m", "pumice", "exec", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_command(tmp_path):
    (tmp_path / "k.cu").write_text(PROGRAM)
    (tmp_path / "add.cuh").write_text("__device__ inline void add(int* x, int y) {\n    atomicAdd(x, y);\n}")
    (tmp_path / "unused.cu").write_text("__global__ void unused(int* x) {\n    *x = 1;\n}")
    done = execute(tmp_path, "--coverage", "k.info", "--", "sh", "-c", "nvcc k.cu unused.cu && ./a.out && ./a.out 2")
    assert done.returncode == 0, done.stderr
    files = [record.split() for record in (tmp_path / "k.info").read_text().split("end_of_record\n")[:-1]]
    header, main, unused = files
    assert [file[1] for file in files] == [f"SF:{tmp_path / name}" for name in ("add.cuh", "k.cu", "unused.cu")]
    assert header[2:] == ["DA:2,128", "LF:1", "LH:1"]
    assert {"DA:4,64", "DA:6,64", "DA:8,0"} < set(main)
    assert "DA:2,0" in unused and "LH:0" in unused

    done = execute(tmp_path, "--profile", "--timeline", "trace.json", "--", "./a.out", "2", "3")
    row = next(line for line in done.stderr.splitlines() if line.endswith("k(int*, int)")).split()
    assert row[:2] == ["2", "1"]
    assert (
        "k.cu:8: x[8 * threadIdx.x] = 0;\n      uncoalesced write: 32.0 sectors for each of 1 requests, where 4.0 would do"
        in done.stderr
    )
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"].split()[0] for event in events if event["ph"] == "M"}
    assert {(tracks[event["tid"]], event["name"]) for event in events if event["ph"] == "X"} == {
        ("default", "a fill"),
        ("stream", "k(int*, int)"),
        ("stream", "k(int*, int) (counting)"),
        ("compiles", "compile k(int*, int)"),
        ("compiles", "compile k(int*, int) (counting)"),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--profile --check", "--profile needs a run without --check"),
        ("--coverage c.info --device vulkan", "--coverage needs the cpu device"),
        ("--timeline missing/trace.json", "missing does not exist"),
        ("--timeline same --coverage same", "a file of their own"),
        ("--sarif .", "it is a directory"),
    ],
)
def test_a_bad_option_is_refused_before_the_command_runs(tmp_path, options, message):
    done = execute(tmp_path, *options.split(), "--", "touch", "ran")
    assert done.returncode == 1
    assert message in done.stderr
    assert not list(tmp_path.iterdir())
