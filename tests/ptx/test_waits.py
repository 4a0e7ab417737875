"""Threads that wait for others of their block in hand-written loops, and barriers that outlive some warps."""

import numpy as np
import pytest
from helpers import cuda_kernel, ptx_kernel

from pumice.frontends import Options, open_library
from pumice.ir import ops
from pumice.ir.target import AVX512, cpu_target
from pumice.passes import pipeline
from pumice.passes.pipeline import targets

HEAD = """#define VOLATILE(x) (*(volatile int *)&(x))
#define WORK __threadfence(); VOLATILE(a[1]) += 1; __threadfence();
"""
# In each, a[0] and a[2] are for the protocol, and every thread adds one to a[1].
WAITS = {
    "a counting semaphore": """int free; do free = VOLATILE(a[0]); while (free == -1 || atomicCAS(a, free, free - 1) != free);
        WORK atomicAdd(a, 1);""",
    "a semaphore that reuses what it saw": """for (int seen = 0;;) { if (seen) { seen = VOLATILE(a[0]); continue; }
        int expected = seen; seen = atomicCAS(a, expected, expected + 1); if (seen == expected) break; } WORK atomicSub(a, 1);""",
    "a lock bit beside a version": """for (int seen = 0;;) { int even = seen & ~1; seen = atomicCAS(a, even, even + 1); if (seen == even) break; }
        WORK atomicAdd(a, 1);""",
    "readers and writers": """if (t % 3) { int n; do n = VOLATILE(a[0]); while (n < 0 || atomicCAS(a, n, n + 1) != n); atomicAdd(a + 1, 1); atomicSub(a, 1); }
        else { while (atomicCAS(a, 0, -1)); WORK atomicExch(a, 0); }""",
    "a wait around a retry": """for (;;) { int seen = VOLATILE(a[0]), was; do { was = seen; seen = atomicCAS(a, was, was | 1); } while (seen != was);
        if (!(seen & 1)) break; } WORK atomicAnd(a, 0);""",
    "one lane polls through shared memory": """__shared__ int seen; int v;
        if (t < 32) do { if (!t) seen = VOLATILE(a[0]); __syncwarp(); v = seen; __syncwarp(); } while (!v);
        if (t == 63) atomicExch(a, 1); atomicAdd(a + 1, 1);""",
    "one lane polls, and the warp counts its tries": """__shared__ int seen; int v, tries = 0;
        if (t < 32) do { if (!t) seen = atomicAdd(a, 0); __syncwarp(); v = seen; __syncwarp(); } while (!v && ++tries < 1 << 30);
        if (t == 63) atomicExch(a, 1); atomicAdd(a + 1, t >= 32 || v);""",
    "polls go through a local array": """int last[4] = {}, n = 0;
        if (t < 32) do last[n++ & 3] = VOLATILE(a[0]); while (!last[(n + a[2]) & 3]);
        if (t == 63) atomicExch(a, 1); atomicAdd(a + 1, 1);""",
    "plain loads between fences": """if (t < 32) while (!a[0]) __threadfence();
        int was_set = t >= 32 || VOLATILE(a[0]); if (t == 63) atomicExch(a, 1); atomicAdd(a + 1, was_set);""",
    "loads that bypass the cache": """int v = 1; if (t < 32) do asm volatile("ld.global.cg.s32 %0, [%1];" : "=r"(v) : "l"(a)); while (!v);
        int was_set = t >= 32 || VOLATILE(a[0]); if (t == 63) atomicExch(a, 1); atomicAdd(a + 1, was_set);""",
}


@pytest.mark.parametrize("wait", WAITS)
def test_a_hand_written_wait_ends(device, wait):
    a = np.zeros(3, np.int32)
    cuda_kernel(device, f"{HEAD}__global__ void k(int *a) {{ int t = threadIdx.x; {WAITS[wait]} }}")(1, 64, (a,))
    assert a[1] == 64


NO_WAITS = {
    "a barrier after an exit": "if (i >= n) return; x[i] = 1; __syncthreads(); x[i] += x[0];",
    "shuffles in one warp": "if (i < 32) x[i] = __shfl_xor_sync(~0u, x[i], 1); x[i] += __shfl_sync(~0u, x[i], 0);",
    "a retry": "int old = *a, was; do { was = old; old = atomicCAS(a, was, was * n); } while (old != was);",
    "a retry on floats": """float old = x[0], was; do { was = old; old = __int_as_float(atomicCAS((int *)x, __float_as_int(was),
        __float_as_int(was * n))); } while (__float_as_int(old) != __float_as_int(was));""",
    "a retry that may give up": """int old = *a; while (__int_as_float(old) < x[i]) { int was = old;
        old = atomicCAS(a, was, __float_as_int(x[i])); if (old == was) break; }""",
    "a retry that loads again": "int old; do old = VOLATILE(a[0]); while (atomicCAS(a, old, old * n) != old);",
    "the standard library's retry": """cuda::atomic_ref<int, cuda::thread_scope_device> r(*a); int old = r.load();
        while (!r.compare_exchange_weak(old, old * n, cuda::memory_order_relaxed));""",
    "a graph's edges": "for (int e = a[i]; e < a[i + 1]; e++) if (!atomicExch(a + a[e], 1)) x[atomicAdd(a, 1)] = e;",
    "the heap": "int *p = (int *)malloc(n); a[i] = p != nullptr; free(p);",
}


@pytest.mark.parametrize("code", NO_WAITS)
def test_ordinary_kernels_avoid_the_state_machine(code):
    head = HEAD + "#include <cuda/atomic>" if "cuda::" in NO_WAITS[code] else HEAD
    text = f"{head}\n__global__ void k(float *x, int *a, int n) {{ int i = threadIdx.x; {NO_WAITS[code]} }}"
    library = open_library(text, Options("cuda"))
    program = library.program(library.kernels[0])
    program.target = cpu_target(AVX512)._replace(block=(128, 1, 1))
    scheduled = []

    def watch(finished):
        if finished.step.name == "schedule_threads":
            scheduled.append(finished.has_changed or any(i.op is ops.PAUSE for i in program.region.walk()))

    pipeline.run(targets.remaining(program), program, watch)
    assert scheduled == [False]


UNDER_A_LOCK = (
    "while (atomicCAS(a, 0, 1)); __threadfence(); int x = a[1]; a[1] = x + 1; __threadfence(); atomicExch(a, 0);"
)


def test_what_is_read_under_a_lock_steers_shuffles(device):
    text = f"""__global__ void k(int *a, int *mine, int *theirs) {{ int t = threadIdx.x, y; {UNDER_A_LOCK} __syncthreads();
        if (x % 3) {{ mine[t] = x; y = __shfl_xor_sync(~0u, x, 2); }} else {{ y = __shfl_xor_sync(~0u, -x, 2); mine[t] = -x; }}
        theirs[t] = y; }}"""
    mine, theirs = np.zeros((2, 64), np.int32)
    cuda_kernel(device, text)(1, 64, (np.zeros(2, np.int32), mine, theirs))
    assert sorted(abs(mine)) == list(range(64))
    np.testing.assert_array_equal(theirs, mine[np.arange(64) ^ 2])


def test_what_is_read_under_a_lock_steers_barriers(device):
    text = f"""__global__ void k(int *a, int *out) {{ __shared__ int s[64]; {UNDER_A_LOCK} __syncthreads();
        #define MEET(side) asm volatile("barrier.sync 0; // " side ::: "memory")
        if (x & 1) {{ s[x] = x; MEET("odd"); out[x] = s[x - 1]; }} else {{ s[x] = -x; MEET("even"); out[x] = s[x + 1] * 2; }} }}"""
    out, x = np.zeros(64, np.int32), np.arange(64)
    cuda_kernel(device, text)(1, 64, (np.zeros(2, np.int32), out))
    np.testing.assert_array_equal(out, np.where(x & 1, 1 - x, 2 * (x + 1)))


# Warp 0 has left. Warp 1 waits for the sign that warp 2 gives, and both then read it.
MEETINGS = {
    "no count": "@gone bar.arrive 2, 32; @gone exit; SIGN bar.sync 1;",
    "the block's count": "@gone exit; SIGN bar.sync 1, 96;",
    "a count and none": "@gone exit; SIGN @last bar.sync 1, 96; @!last bar.sync 1;",
    "a number in a register": "@gone bar.arrive 2, 32; @gone exit; SIGN mov.u32 v, 3; bar.sync v;",
    "an arrival and then an exit": "@gone bar.arrive 1, 96; @gone exit; SIGN bar.sync 1;",
    "several rounds": "@gone bar.arrive 1, 96; @gone exit; bar.sync 1; bar.sync 1; SIGN bar.red.popc.u32 v, 1, last; sub.u32 bias, v, 32;",
}


@pytest.mark.parametrize("meeting", MEETINGS)
def test_a_barrier_of_the_whole_block_excuses_the_warps_that_have_exited(device, meeting):
    sign = "@last bar.sync 5, 32; @last bar.sync 5, 32; @last bar.sync 5, 32; @last st.shared.u32 [sign], 7;"
    text = f""".entry k(.param .u64 out) {{ .shared .u32 sign; .reg .u32 t, v, bias; .reg .u64 p, o; .reg .pred gone, last;
        mov.u32 t, %tid.x; mov.u32 bias, 0; setp.lt.u32 gone, t, 32; setp.ge.u32 last, t, 64;
        st.shared.u32 [sign], 0; bar.sync 0;
        {MEETINGS[meeting].replace("SIGN", sign)}
        ld.shared.u32 v, [sign]; add.u32 v, v, bias;
        ld.param.u64 p, [out]; mul.wide.u32 o, t, 4; add.u64 p, p, o; st.global.u32 [p], v; }}"""
    out = np.zeros(96, np.int32)
    ptx_kernel(device, text)(1, 96, (out,))
    assert out.tolist() == [0] * 32 + [7] * 64
