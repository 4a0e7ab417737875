"""Races in global memory are found by the memory model's rules, and what a launch has touched is known to the byte."""

import numpy as np
import pytest
from helpers import cuda_kernel, open_device

import pumice
from pumice.findings.finding import Kind
from pumice.passes.checks import outlining
from pumice.runtime.cpu.footprints import recording

HEAD = """#define V(p) (*(volatile int*)(p))
__global__ void k(int* x, int* y, int* flag, int n) { int t = threadIdx.x, b = blockIdx.x, i = b * 64 + t;
"""
ACQUIRE = 'int f = 0; while (!f) asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(f) : "l"(flag) : "memory");'


def launch(body, blocks=2):
    """The body starts at line 3. x counts from 1000, y and the flags are zeros, and n is 1."""
    device = open_device("checking-cpu")
    x, y, flag = device.array(1000 + np.arange(512, dtype=np.int32)), *(device.zeros(512, np.int32) for _ in "ab")
    cuda_kernel(device, HEAD + body + "}")(blocks, 64, (x, y, flag, 1))


def message(send, receive):
    return f"if (i == 0) {{ x[5] = 7; {send} }} if (i == 64) {{ {receive} y[0] = x[4 + n]; }}"


# Each has a kernel with a gap, what makes it race, and what cures it.
TWINS = {
    "a count": ("@", "x[t % 4]++;", "atomicAdd(x + t % 4, 1);"),
    "the lanes of one store": ("if (i < 32) y[t / 2] = @;", "t", "t / 2"),
    "blocks that forget their index": ("y[@] = i;", "t", "i"),
    "a neighbour in the block": ("x[i] = t; @ y[i] = x[i ^ 32 * n];", "__syncwarp();", "__syncthreads();"),
    "a neighbour in the warp": ("x[i] = t; @ y[i] = x[i ^ n];", "", "__syncwarp();"),
    "a neighbour in another block": ("x[i] = t; __syncthreads(); y[i] = x[i ^ @ * n];", "64", "32"),
    "a write after two reads": ("if (t < 32) { int v = x[i] + x[i ^ n]; @ x[i] = v; }", "", "__syncwarp();"),
    "bytes": ("((char*)y)[i / @] = i + 1;", "(2 * n)", "n"),
    "rows that overlap": ("y[b * (@ * n) + t] = i + 1;", "63", "64"),
    "a stride of the grid": ("for (int k = i; k < 500 * n; k += @ * n) y[k] = i;", "127", "128"),
    "two loops with their own strides": (
        "for (int k = i; k < 256 * n; k += 128) y[k] = i; for (int k = i; k < 256 * n; k += @) x[256 + k] = y[k];",
        "64",
        "128",
    ),
    "a branch that chooses the start": ("int k = i; if (x[t] & 1) { k += @; *flag = 1; } y[k] = i + 1;", "1", "128"),
    "a sum that another block clears": ("if (i == 64) y[@] = 0; atomicAdd(y, 1);", "0", "1"),
    "a printf, which orders nothing": ('if (i == 64) { printf(" "); y[@] = 0; } atomicAdd(y, 1);', "0", "1"),
    "the scope of an atomic": ("atomicAdd@(x, n);", "_block", "_system"),
    "an atomic within the block": ("atomicAdd_block(x + @, n);", "0", "b"),
    "a sum that is read too soon": ("atomicAdd(x + b, n); @ y[i] = x[b * n];", "", "__syncthreads();"),
    "the writer's fence": (message("@ V(flag) = 1;", "while (!V(flag)); __threadfence();"), "", "__threadfence();"),
    "the reader's fence": (message("__threadfence(); V(flag) = 1;", "while (!V(flag)); @"), "", "__threadfence();"),
    "the scope of a fence": (message("__threadfence@(); V(flag) = 1;", ACQUIRE), "_block", ""),
    "a release": (
        message('asm volatile("st.@.gpu.b32 [%0], 1;" :: "l"(flag) : "memory");', ACQUIRE),
        "relaxed",
        "release",
    ),
    "a write after the fence": (message("__threadfence(); V(flag + 9) = 1; @ V(flag) = 1;", ACQUIRE), "x[5] = 8;", ""),
    "a flag in shared memory": (
        """__shared__ int s; if (!t) s = 0; __syncthreads();
        if (t == 40) { x[b] = 7; @ V(&s) = 1; } if (!t) { while (!V(&s)); __threadfence_block(); y[b] = x[b * n]; }""",
        "",
        "__threadfence_block();",
    ),
    "a lock": (
        "if (t % 16 == 0) { while (atomicCAS(flag, 0, 1)); __threadfence(); x[0] += n; @ atomicExch(flag, 0); }",
        "",
        "__threadfence();",
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_race_is_found_and_its_cure_passes(name):
    text, mistake, cure = TWINS[name]
    with pytest.raises(pumice.LaunchError) as caught:
        launch(text.replace("@", mistake))
    assert {finding.kind for finding in caught.value.findings} == {Kind.GLOBAL_RACE}
    launch(text.replace("@", cure))


@pytest.mark.parametrize(
    "body",
    [
        "y[0] = n; y[1 + t] = x[t];",
        "if (!t && atomicAdd(flag, 1) == 1) *flag = 0;",
        "int old = *x, assumed; do { assumed = old; old = atomicCAS(x, assumed, 3 * assumed + n); } while (old != assumed);",
        "if (i > *y) atomicMax(y, i);",
        "for (int k = 0; k < 9000 * n; k++) { int v = x[i ^ 32]; __syncthreads(); x[i] = v + 1; __syncthreads(); }",
        "for (int k = 0; k < 200 * n; k++) { int v = x[i ^ n]; __syncwarp(); x[i] = v + 1; __syncwarp(); }",
    ],
)
def test_common_idioms_pass(body):
    launch(body)


@pytest.mark.parametrize("is_outlined", [False, True], ids=["in place", "in routines"])
@pytest.mark.parametrize(
    ("body", "reader", "writer"),
    [
        (
            "if (i == 3) y[0] = x[8 * n];\n if (i == 70) x[8] = 1;",
            "block (0, 0, 0), thread (3",
            "block (1, 0, 0), thread (6",
        ),
        (
            "__shared__ int s[64]; s[t] = 0; __syncthreads(); if (i == 3 || i == 40) y[i] = s[n];\n if (i == 40) s[1] = 5;",
            "block (0, 0, 0), thread (3",
            "block (0, 0, 0), thread (40",
        ),
    ],
)
def test_a_race_names_both_threads_and_both_lines(monkeypatch, tmp_path, is_outlined, body, reader, writer):
    if is_outlined:
        monkeypatch.setattr(outlining, "MOST_ACCESSES_IN_PLACE", 0)
        monkeypatch.setenv("PUMICE_CACHE_DIR", str(tmp_path))
    device = pumice.Device("cpu", check=True)
    x, y = device.zeros(64, np.int32), device.zeros(128, np.int32)
    with pytest.raises(pumice.LaunchError) as caught:
        cuda_kernel(device, HEAD + body + "}")(2, 64, (x, y, y, 1))
    (finding,) = caught.value.findings
    parties = {party.role: (party.who, party.stack[0].line) for party in finding.parties[:2]}
    assert parties == {"the read": (reader + ", 0, 0)", 3), "the write": (writer + ", 0, 0)", 4)}


def test_arguments_that_share_an_allocation_are_watched():
    device = open_device("checking-cpu")
    copy = cuda_kernel(device, "__global__ void k(int* to, int* from) { to[threadIdx.x] = from[threadIdx.x] + 1; }")
    x = device.zeros(128, np.int32)
    for shift in (0, 64):
        copy(1, 64, (x.address, x.address + 4 * shift))
    with pytest.raises(pumice.LaunchError, match="races"):
        copy(1, 64, (x.address, x.address + 4))


def test_a_footprint_has_just_the_bytes_that_were_touched():
    device = open_device("checking-cpu")
    text = """__global__ void k(char** table, int* counts) { int i = blockIdx.x * 64 + threadIdx.x;
        table[1][2 * i] = table[0][i + 5]; atomicAdd(counts + 1, *(volatile int*)(counts + 3)); if (!i) free(malloc(9)); }"""
    source, target, counts = device.zeros(9000, np.int8), device.zeros(20000, np.int8), device.zeros(4, np.int32)
    table = device.array(np.array([source.address, target.address], np.uint64))
    kernel = cuda_kernel(device, text)
    for blocks in (128, 1):
        with recording() as footprints:
            kernel(blocks, 64, (table, counts))
        (footprint,) = footprints
        reads = [[source.address + 5, source.address + 5 + 64 * blocks], [table.address, table.address + 16]]
        assert footprint.read.tolist() == sorted(reads)
        assert (footprint.written - target.address).tolist() == [[2 * i, 2 * i + 1] for i in range(64 * blocks)]
        assert (footprint.updated - counts.address).tolist() == [[4, 8]]
        assert (footprint.polled - counts.address).tolist() == [[12, 16]]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ('if (!i) printf("%s", (char*)(x + 512 * n));', Kind.OUT_OF_BOUNDS),
        ('__shared__ int s[64]; if (!i) { s[0] = 1; printf("%d", s[40 * n] + 1); }', Kind.UNINITIALISED),
    ],
)
def test_what_printf_reads_is_checked(body, kind):
    with pytest.raises(pumice.LaunchError) as caught:
        launch(body)
    assert {finding.kind for finding in caught.value.findings} == {kind}
