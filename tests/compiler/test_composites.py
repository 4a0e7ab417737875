"""Large values that are passed by value are read where they are, unless something may change them meanwhile."""

import numpy as np
import pytest
from helpers import disassembly
from numpy.testing import assert_array_equal

import pumice

# `pick` indexes a struct of 4 KB. CHANGE stands between the copy and its use.
SOURCES = {
    "glsl": """#version 450
        layout(local_size_x = 1) in;
        struct Big { int count; int items[1023]; };
        layout(binding = 0) buffer Source { Big source[]; }; layout(binding = 1) buffer Target { int target[]; };
        Big same(Big big) { return big; }
        int pick(Big big, int at) { CHANGE; int sum = 0; for (int i = 0; i < big.count; i++) sum += big.items[at + i]; return sum; }
        void main() { int at = int(gl_GlobalInvocationID.x); target[at] = pick(same(source[at]), at); }""",
    "slang": """struct Big { int count; int items[1023]; };
        RWStructuredBuffer<Big> source; RWStructuredBuffer<int> target;
        Big same(Big big) { return big; }
        int pick(Big big, int at) { CHANGE; int sum = 0; for (int i = 0; i < big.count; i++) sum += big.items[at + i]; return sum; }
        [shader("compute")] [numthreads(1, 1, 1)]
        void main(int3 id: SV_DispatchThreadID) { target[id.x] = pick(same(source[id.x]), id.x); }""",
    "cuda": """struct __align__(16) Big { int count; int items[1023]; };
        __noinline__ __device__ int pick(Big big, int at, Big *source) {
            CHANGE; int sum = 0; for (int i = 0; i < big.count; i++) sum += big.items[at + i]; return sum;
        }
        __global__ void run(Big *source, int *target) { target[blockIdx.x] = pick(source[blockIdx.x], blockIdx.x, source); }""",
}
CHANGES = {"nothing": "", "the source": "source[at].items[at] = 0", "the copy": "big.items[at + 1] = 0"}


@pytest.mark.parametrize("language", SOURCES)
@pytest.mark.parametrize("change", CHANGES)
def test_a_struct_by_value(device, language, change):
    module = device.load(SOURCES[language], language=language, defines={"CHANGE": CHANGES[change]})
    kernel = module.kernel(module.kernel_names[0])
    source = np.arange(3 * 1024, dtype=np.int32).reshape(3, 1024)
    target = np.zeros(3, np.int32)
    source[:, 0] = 2
    # Each thread adds two items. A change to the copy zeroes the second, and a change to the source goes unseen.
    summed = 1 if change == "the copy" else 2
    expected = [source[at, at + 1 : at + 1 + summed].sum() for at in range(3)]
    kernel(3, 1, (source, target))
    assert_array_equal(target, expected)
    assert (kernel.plan.private_bytes == 0) == (change == "nothing")


@pytest.mark.parametrize("language", SOURCES)
def test_the_spirv_copies_nothing(language):
    text = disassembly(pumice.compile(SOURCES[language], language=language, stage="comp", defines={"CHANGE": ""}).spirv)
    variables = [line for line in text.splitlines() if "OpVariable" in line]
    assert not [line for line in variables if line.endswith(("Function", "Private"))]
    assert text.count("OpStore") == 1


@pytest.mark.parametrize(
    ("body", "expect", "in_place"),
    [
        ("int t[64]; for (int k = 0; k < 64; k++) t[k] = p[k + 5]; r = t[i];", lambda i: i + 5, True),
        ("int t[64]; for (int k = 0; k < 64; k++) t[k] = p[63 - k]; r = t[i];", lambda i: 63 - i, False),
        ("int t[64]; for (int k = 0; k < 64; k++) t[k] = p[2 * k]; r = t[i];", lambda i: 2 * i, False),
        (
            "int t[64]; for (int k = 0; k < 64; k++) t[k] = p[k]; __syncthreads(); p[i] = -1; r = t[63 - i];",
            lambda i: 63 - i,
            False,
        ),
        (
            "int t[64]; for (int n = 0; n < p[3]; n++) { r += n ? t[i] : 0; for (int k = 0; k < 64; k++) t[k] = p[k + n]; }",
            lambda i: 2 * i + 1,
            False,
        ),
    ],
)
def test_copies_in_loops(device, body, expect, in_place):
    text = f"__global__ void run(int *p, int *out) {{ int i = threadIdx.x, r = 0; {body} out[i] = r; }}"
    kernel = device.load(text, language="cuda").kernel("run")
    out = np.zeros(64, np.int32)
    kernel(1, 64, (np.arange(200, dtype=np.int32), out))
    assert out.tolist() == [expect(thread) for thread in range(64)]
    assert (kernel.plan.private_bytes == 0) == in_place
