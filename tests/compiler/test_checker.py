"""Each kind of fault is found, with its place; code that is right passes."""

import random
import re
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
from helpers import cuda_kernel, open_device, seeds
from metal.test_air import mapped

import pumice
from pumice.passes.checks import outlining

WIDE_VOLATILE_STORE = 'asm volatile("st.volatile.global.v2.u64 [%0], {{%1, %1}};" :: "l"({}), "l"(t + 1ull));'


@pytest.fixture
def checker():
    return open_device("checking-cpu")


def launch(device, tmp_path, body, *more, block=64, shared_bytes=0):
    """The body is line 3. x has 100 numbers, y has 128 zeros, and n is 1."""
    path = tmp_path / "k.cu"
    path.write_text(
        f"__global__ void k(int* x, int* y, int n{', int* z' * len(more)}) {{\n"
        f"  __shared__ int s[64], u[64]; extern __shared__ int d[]; int t = threadIdx.x, i = blockIdx.x * 64 + t;\n{body}\n}}"
    )
    x, y = device.array(np.arange(100, dtype=np.int32)), device.zeros(128, np.int32)
    device.load(path).kernel("k")(2, block, (x, y, 1, *more), shared_bytes)
    return x, y


@pytest.mark.parametrize(
    ("body", "thread", "message"),
    [
        ("y[i] = x[i];", 36, "4-byte read is out of bounds.*byte 400 of an allocation of 400 "),
        ("y[i - n] = 0;", 0, "write is out of bounds.*byte -4 of "),
        (WIDE_VOLATILE_STORE.format("y + 4 * t"), 32, "16-byte write is out of bounds"),
        ("atomicAdd(x + (t == 9) * 100, 1);", 9, "atomic update is out of bounds"),
        ("y[i] = *(int*)(8ull * n);", 0, "out of bounds, at address 0x8$"),
        ("s[t + n] = t; u[t] = t; __syncthreads(); y[i] = s[n] + u[n];", 63, "write in shared memory is out of bounds"),
        ("d[t] = t; __syncthreads(); y[i] = d[n];", 32, "write in shared memory is out of bounds"),
        ("int a[8]; for (int k = 0; k < 8; k++) a[k] = x[k]; y[i] = a[t * n];", 8, "read in local memory is out of"),
        ("y[i] = *(int*)((char*)x + (t == 5));", 5, "4-byte read is misaligned"),
        ("((int4*)(y + n))[0] = {t, t, t, t};", 0, "16-byte write is misaligned"),
        ("s[t] = t; __syncthreads(); y[i] = *(long long*)(s + n) >> 9;", 0, "read in shared memory is misaligned"),
        ("if (t != 7) s[t] = t; __syncthreads(); y[i] = s[63 - t] + 1;", 56, "shared memory finds uninitialised"),
        (
            "int a[9]; for (int k = 0; k < 8 * n; k++) a[k] = x[k]; if (a[t % 9] > 3) y[i] = 1;",
            8,
            "local memory finds uninit",
        ),
        (
            "if (t) s[t] = 0; __syncthreads(); atomicAdd(s + t, 1); __syncthreads(); y[i] = s[n];",
            0,
            "update in shared memory finds",
        ),
        ("s[t] = t; y[i] = s[63 - t];", None, "shared memory (races|finds uninit)"),
        ("s[t] = 0; __syncthreads(); s[t] = t + 1; y[i] = s[t ^ 32];", 32, "races"),
        ("s[t] = 0; __syncthreads(); s[t] = t + 1; y[i] = s[t ^ n];", 0, "read in shared memory races"),
        (
            "s[t] = t; __syncthreads(); int v = s[t ^ n]; s[t] = v; __syncthreads(); y[i] = s[n];",
            0,
            "write in shared memory races",
        ),
        (
            "s[t] = 0; __syncthreads(); if (t < 32) s[t] = n; else y[i] = s[t - 32]; __syncthreads(); y[i] += s[n];",
            32,
            "read in shared memory races",
        ),
        (
            "long long* w = (long long*)d; if (t < 16) w[t] = n; __syncthreads(); if (t == 3 * n) w[2] = 7; if (t == 40) y[i] = d[4 + n];",
            40,
            "4-byte read in shared memory races",
        ),
        (
            "long long* w = (long long*)d; if (t < 16) w[t] = n; __syncthreads(); if (t == 3 * n) w[2] = 7; if (t == 40) *(long long*)y = w[1 + n];",
            40,
            "8-byte read in shared memory races",
        ),
        ("s[n] = t; __syncthreads(); y[i] = s[n];", 0, "write in shared memory races"),
        ("s[t] = 1; __syncthreads(); atomicAdd(s, 1); y[i] = s[n - 1];", None, "races"),
        ("for (int k = 0; k < 3 * n; k++) { s[t] = k; __syncthreads(); y[i] += s[63 - t]; }", None, "races"),
        ("if (t < 40) __syncthreads(); y[i] = t;", 40, "barrier is divergent"),
        ("for (int k = 0; k <= t / 50 * n; k++) __syncthreads(); y[i] = t;", None, "barrier is divergent"),
        ("if (t < 40) { y[i] = 1; __syncthreads(); x[t] = 2; } __syncthreads(); y[i]++;", None, "barrier is divergent"),
    ],
)
@pytest.mark.parametrize("is_outlined", [False, True], ids=["in place", "in routines"])
def test_a_fault_is_reported_with_its_place(checker, tmp_path, monkeypatch, is_outlined, body, thread, message):
    if is_outlined:
        monkeypatch.setattr(outlining, "MOST_ACCESSES_IN_PLACE", 0)
        monkeypatch.setenv("PUMICE_CACHE_DIR", str(tmp_path / "cache"))
    with pytest.raises(pumice.LaunchError) as caught:
        launch(checker, tmp_path, body, shared_bytes=128)
    finding = next(finding for finding in caught.value.findings if re.search(message, finding.message))
    culprit = finding.parties[0]
    assert re.fullmatch(
        rf"block \([01], 0, 0\), thread \({'[0-9]+' if thread is None else thread}, 0, 0\)", culprit.who
    )
    assert (culprit.stack[-1].file, culprit.stack[-1].line) == (str(tmp_path / "k.cu"), 3)
    assert ("address 0x" in finding.message) != ("barrier" in message)


@pytest.mark.parametrize(
    "body",
    [
        "if (i >= 100) return; s[t] = x[i]; __syncthreads(); y[i] = s[t / 2];",
        "for (int k = 0; k < n + (t > 99); k++) __syncthreads(); y[i] = 1; __syncthreads(); y[i]++;",
        "s[t] = t; __syncwarp(); y[i] = s[t ^ n];",
        "if (i < 32) " + WIDE_VOLATILE_STORE.format("y + 4 * t"),
        "s[0] = 1; __syncthreads(); y[i] = s[n - 1];",
        "if (!t) s[0] = 0; __syncthreads(); atomicAdd(s, t); __syncthreads(); y[i] = s[0];",
        "if (t < 9) s[t] = t; __syncthreads(); int v = ((volatile int*)s)[t] + s[t * n]; u[t] = v; __syncthreads(); if (t < 9) y[i] = u[8 - t];",
        "((char*)s)[t] = t; __syncthreads(); y[i] = s[t / 4];",
        "s[t] = t; __syncthreads(); for (int k = 32 * n; k; k /= 2) { if (t < k) s[t] += s[t + k]; __syncthreads(); } y[i] = s[0];",
    ],
)
def test_what_is_right_passes(checker, cpu, tmp_path, body):
    assert (launch(checker, tmp_path, body)[1].numpy() == launch(cpu, tmp_path, body)[1].numpy()).all()


HEAP = "int* p = (int*)malloc(20); for (int k = 0; k < 5 * n; k++) p[k] = k;"
ARRAYS = "int a[8], b[8]; for (int k = 0; k < 8 * n; k++) a[k] = b[k] = k;"
SUM = "int v = x[t]; for (int k = 4; k; k /= 2) v += __shfl_down_sync(~0u, v, k); if (!t) y[i] = v;"
# Each has a kernel with a gap, what makes it faulty, what cures it, and the kind of fault.
TWINS = [
    ("if (t < 16) y[i] = __shfl_down_sync(0xffff, t, 8@);", "", ", 16", "warp-mask"),
    ("if (t >= @) return; " + SUM, "7", "8", "warp-mask"),
    ("if (t < 16) y[i] = __ballot_sync(@, t & n);", "0xff", "0xffff", "warp-mask"),
    ("if (t < 16) y[i] = __any_sync(t < 8 ? 0xff * n : @, t & n);", "0xff01", "0xff00", "warp-mask"),
    (HEAP + "p[@ * n] = 1; free(p);", "5", "4", "out-of-bounds"),
    (HEAP + "y[i] = p[t % 2 - @];", "n", "0", "out-of-bounds"),
    (HEAP + "__syncthreads(); @ y[i] = p[n];", "free(p);", "", "use-after-free"),
    (HEAP + "free(p + @);", "4 * n", "0", "invalid-free"),
    (HEAP + "if (!i) { free(p); free(@); }", "p + n - 1", "(int*)(n - 1ll)", "invalid-free"),
    ("int* p = (int*)malloc(20); p[0] = 1; y[i] = p[@] + 1;", "n", "n - 1", "uninitialised"),
    (ARRAYS + "a[t % @] = 1; y[i] = a[n] + b[n];", "9", "8", "out-of-bounds"),
    (ARRAYS + "b[t % @] = 1; y[i] = a[n] + b[n];", "9", "8", "out-of-bounds"),
]


@pytest.mark.parametrize(("body", "mistake", "cure", "kind"), TWINS)
def test_masks_heap_blocks_and_local_arrays(checker, tmp_path, body, mistake, cure, kind):
    with pytest.raises(pumice.LaunchError) as caught:
        launch(checker, tmp_path, body.replace("@", mistake))
    assert {finding.kind.value for finding in caught.value.findings} == {kind}
    launch(checker, tmp_path, body.replace("@", cure))


def test_a_launch_goes_on_and_skips_its_faulty_accesses(checker):
    text = """__global__ void k(int* x, int* wild, int* fresh, int n) { int t = threadIdx.x;
        wild[t] = 1;
        x[t] = wild[t + 64] + 5;
        *(int2*)(x + 64 + n) = {8, 8};
        x[70 + t] = fresh[t] * 0.f < 1;
        atomicAdd(x + 99 + t, 1); }"""
    x = checker.array(np.full(100, -1, np.int32))
    with pytest.raises(pumice.LaunchError) as caught:
        cuda_kernel(checker, text)(1, 4, (x, 1 << 40, checker.empty(4, np.int32), 1))
    found = [(finding.kind.value, finding.parties[0].stack[0].line) for finding in caught.value.findings]
    kinds = ["out-of-bounds", "out-of-bounds", "misaligned", "uninitialised", "out-of-bounds"]
    assert found == list(zip(kinds, range(2, 7), strict=True))
    assert np.flatnonzero(x.numpy() != -1).tolist() == [70, 71, 72, 73, 99]


@pytest.mark.parametrize(
    "body",
    [
        "int k = 0; while (x[k] != -n) k++; y[i] = k;",
        "if (!i) *(volatile int*)(y + 128 * n) = 1; else while (!*(volatile int*)(y + n));",
    ],
)
def test_a_launch_that_a_fault_would_keep_running_ends(checker, tmp_path, body):
    with pytest.raises(pumice.LaunchError, match="out of bounds"):
        launch(checker, tmp_path, body)


PLACES = ["t", "t", "t", "t", "t ^ 1", "t ^ 32", "63 - t", "(t + 16) % 64", "t * n", "t ^ n"]
GUARDS = ["1", "1", "t < 32", "t >= 32", "t % 2 == 0", "t % 2 == 1", "t == 5", "t < 16 * n"]


@pytest.mark.parametrize("seed", seeds(25))
def test_a_race_is_reported_just_when_there_is_one(checker, seed):
    """The steps run twice, so the last phase runs on into the first."""
    rng = random.Random(seed)
    steps = [(rng.choice(["ld", "st", "bar", "bar"]), rng.choice(GUARDS), rng.choice(PLACES)) for _ in range(7)]
    seen, races = [], False
    for kind, guard, place in steps * 2:
        names = [{"t": t, "n": 1} for t in range(64)]
        touched = [(eval(place, at), at["t"], kind) for at in names if eval(guard, at)]
        races |= kind != "bar" and any(a == b and t != u and "st" in (k, m) for a, t, k in touched for b, u, m in seen)
        seen = [] if kind == "bar" else seen + touched
    at = '"r"((int)__cvta_generic_to_shared(s + ({1})))'
    code = {  # as assembly, so that nvcc keeps each access
        "bar": "__syncthreads();",
        "ld": f'if ({{0}}) {{{{ asm volatile("ld.shared.b32 %0, [%1];" : "=r"(v) : {at} : "memory"); y[t] += v; }}}}',
        "st": f'if ({{0}}) asm volatile("st.shared.b32 [%0], %1;" :: {at}, "r"(fresh + __LINE__ * 64) : "memory");',
    }
    body = "\n".join(code[kind].format(guard, place) for kind, guard, place in steps)
    text = f"""__global__ void k(int* y, int n) {{ __shared__ int s[64]; int t = threadIdx.x, v;
        s[t] = -1; __syncthreads();
        #pragma unroll 1
        for (int fresh = t; fresh < n << 13; fresh += 4096) {{\n{body}\n}} __syncthreads(); y[t] += s[t]; }}"""
    with pytest.raises(pumice.LaunchError, match="races") if races else nullcontext():
        cuda_kernel(checker, text)(1, 64, (np.zeros(64, np.int32), 1))


def test_memory_that_is_freed_or_never_written(checker, tmp_path):
    fresh = checker.empty(64, np.int32)
    with pytest.raises(pumice.LaunchError, match="read finds uninitialised"):
        launch(checker, tmp_path, "y[i] = z[t] * 2;", fresh)
    launch(checker, tmp_path, "if (i < 64) { z[t] = t; y[i] = z[t * n]; }", fresh)
    address = fresh.address
    del fresh
    with pytest.raises(pumice.LaunchError, match="has been freed"):
        launch(checker, tmp_path, "y[i] = z[t];", address)


@pytest.mark.parametrize(
    ("language", "text", "line"),
    [
        (
            "glsl",
            "#version 450\nlayout(binding = 0) buffer B { int x[]; };\nvoid main() { x[gl_WorkGroupID.x] = 1; }",
            ":3",
        ),
        (
            "slang",
            'RWStructuredBuffer<int> x;\n[shader("compute")] [numthreads(1, 1, 1)] void main(uint3 i: SV_GroupID) {\nx[i.x] = 1; }',
            ":3",
        ),
        ("llvm", mapped("%r = add i32 %a, 1"), ""),
    ],
)
def test_every_language(checker, language, text, line):
    module, x = checker.load(text, language=language), np.zeros(4, np.int32)
    with pytest.raises(pumice.LaunchError, match=rf"out of bounds.*\n.*block \(4, 0, 0\).*\n.*{line}"):
        module.kernel(module.kernel_names[0])(5, 1, (x, x) if language == "llvm" else (x,))


CARELESS = "__global__ void k(int* x) {\n  x[threadIdx.x] = 1;\n}\n"


def test_commands_fail(tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        return (done.returncode, "out of bounds" in done.stderr + done.stdout and "k.cu:2" in done.stderr + done.stdout)

    (tmp_path / "k.cu").write_text(CARELESS)
    assert run("pumice", "run", "k.cu", "int32[8]", "--block", "9", "--check") == (1, True)
    assert run("pumice", "run", "k.cu", "int32[8]", "--block", "8", "--check") == (0, False)
    (tmp_path / "k.cu").write_text(
        CARELESS + "int main(int n, char**) { int* x; cudaMalloc(&x, 32); k<<<1, 7 + n>>>(x); }"
    )
    assert run("pumice", "exec", "--check", "--", "sh", "-c", "nvcc k.cu && ./a.out") == (0, False)
    assert run("pumice", "exec", "--check", "--", "./a.out", "one more") == (1, True)
    (tmp_path / "test_it.py").write_text("import os\ndef test_it():\n    os.system('./a.out 1')")
    assert run(sys.executable, "-m", "pytest", "--pumice-check") == (1, True)


def test_only_the_cpu_checks():
    with pytest.raises(pumice.UnsupportedError, match="only the CPU"):
        pumice.Device("vulkan", check=True)


PADDED = {
    "a gap between members": "struct Q { int a; double b; };",
    "a byte and a gap": "struct Q { char a; long long b; };",
    "a tail": "struct alignas(16) Q { short a, b; };",
}
COPIES = {
    "memcpy": "memcpy(to + t, from + 63 - t, sizeof(Q));",
    "a loop over bytes": "for (int i = 0; i < n * sizeof(Q); i++) ((char *)(to + t))[i] = ((char *)(from + 63 - t))[i];",
    "words, by the whole block": "for (int i = t; i < 16 * sizeof(Q); i += 64) ((int *)to)[i] = ((int *)from)[i];",
    "through shared memory": "__shared__ Q s[64]; memcpy(s + t, from + t, sizeof(Q)); __syncthreads(); memcpy(to + t, s + (t ^ n), sizeof(Q));",
}


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize("struct", PADDED)
def test_padding_may_be_copied_but_unwritten_structs_may_not(checker, struct, copy):
    text = f"""{PADDED[struct]}
        __global__ void fill(Q *q) {{ q[threadIdx.x].a = 1; q[threadIdx.x].b = 2; }}
        __global__ void copy(Q *from, Q *to, int n) {{ int t = threadIdx.x; {COPIES[copy]} }}
        __global__ void use(Q *q, int *sum) {{ atomicAdd(sum, q[threadIdx.x].a + q[threadIdx.x].b); }}
        __global__ void peek(unsigned char *bytes, int *sum) {{ *sum = bytes[7] + 1; }}"""
    module, total = checker.load(text, language="cuda"), np.zeros(1, np.int32)
    first, second, third, unwritten = (checker.empty(1024, np.uint8) for _ in range(4))
    module.kernel("fill")(1, 64, (first,))
    module.kernel("copy")(1, 64, (first, second, 1))
    module.kernel("copy")(1, 64, (second, third, 1))
    module.kernel("use")(1, 64, (third, total))
    assert total[0] == 3 * 64
    with pytest.raises(pumice.LaunchError, match="uninitialised"):
        module.kernel("copy")(1, 64, (unwritten, third, 1))
    if copy == "a loop over bytes":
        with pytest.raises(pumice.LaunchError, match="uninitialised"):
            module.kernel("peek")(1, 1, (second, total))
