"""Tensor-core instructions against NumPy."""

import numpy as np
import pytest
from helpers import cuda_kernel, ptx_kernel

rng = np.random.default_rng(0)
LANE = np.arange(32)[:, None]
GROUP, MEMBER = LANE >> 2, LANE & 3


def to_bfloat(x):
    return (x.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


ELEMENTS = {
    "half": lambda x: x.astype(np.float16),
    "__nv_bfloat16": to_bfloat,
    "signed char": lambda x: x.astype(np.int8),
    "precision::tf32": lambda x: x.astype(np.float32),
    "double": lambda x: x.astype(np.float64),
}


@pytest.mark.parametrize("layouts", ["row col row", "col row col"])
@pytest.mark.parametrize(
    ("shape", "element", "sum_type", "dtype"),
    [
        ((16, 16, 16), "half", "float", np.float32),
        ((32, 8, 16), "half", "half", np.float16),
        ((8, 32, 16), "__nv_bfloat16", "float", np.float32),
        ((16, 16, 16), "signed char", "int", np.int32),
        ((16, 16, 8), "precision::tf32", "float", np.float32),
        ((8, 8, 4), "double", "double", np.float64),
    ],
)
def test_wmma_product(device, shape, element, sum_type, dtype, layouts):
    (m, n, k), (of_a, of_b, of_c) = shape, layouts.split()
    stored = "float" if "tf32" in element else element
    text = f"""#include <mma.h>
    #include <cuda_bf16.h>
    using namespace nvcuda::wmma;
    __global__ void product({stored}* a, {stored}* b, {sum_type}* c) {{
        fragment<matrix_a, {m}, {n}, {k}, {element}, {of_a}_major> left;
        fragment<matrix_b, {m}, {n}, {k}, {element}, {of_b}_major> right;
        fragment<accumulator, {m}, {n}, {k}, {sum_type}> sum;
        load_matrix_sync(left, a, 32); load_matrix_sync(right, b, 32); load_matrix_sync(sum, c, 32, mem_{of_c}_major);
        mma_sync(sum, left, right, sum);
        store_matrix_sync(c, sum, 32, mem_{of_c}_major); }}"""
    a, b, c = rng.integers(-5, 6, (3, 32, 32))
    expected = c.copy()
    expected[:m, :n] += a[:m, :k] @ b[:k, :n]
    a, b, c = (
        np.ascontiguousarray(x if layout == "row" else x.T)
        for x, layout in zip((a, b, c), layouts.split(), strict=True)
    )
    result = c.astype(dtype)
    cuda_kernel(device, text)(1, 32, (ELEMENTS[element](a), ELEMENTS[element](b), result))
    np.testing.assert_array_equal(result if of_c == "row" else result.T, expected)


def run_on_fragments(device, opcode, a, b, c, result_dtype):
    """Each operand has a row for each lane."""
    d = np.zeros(c.shape, result_dtype)
    lines, lists = [], []
    for name, fragment in zip("dabc", (d, a, b, c), strict=True):
        bits = max(32, 8 * fragment.itemsize)
        count = fragment[0].nbytes * 8 // bits
        lines.append(f".reg .b{bits} {name}<{count}>; .reg .b64 at_{name}; ld.param.u64 at_{name}, [{name}_];")
        lines.append(f"mad.wide.u32 at_{name}, %tid.x, {fragment[0].nbytes}, at_{name};")
        lines += [f"ld.b{bits} {name}{n}, [at_{name}+{n * bits // 8}];" for n in range(count)]
        lists.append([f"{name}{n}" for n in range(count)])
    lines.append(f"{opcode} {', '.join('{' + ', '.join(names) + '}' for names in lists)};")
    size = max(4, d.itemsize)
    lines += [f"st.b{8 * size} [at_d+{n * size}], {name};" for n, name in enumerate(lists[0])]
    params = ", ".join(f".param .u64 {name}_" for name in "dabc")
    ptx_kernel(device, f".entry k({params}) {{ {' '.join(lines)} }}")(1, 32, (d, a, b, c))
    return d


@pytest.mark.parametrize(
    ("shape", "types", "encode", "dtype"),
    [
        ((16, 8), "f32.f16.f16.f32", ELEMENTS["half"], np.float32),
        ((16, 16), "f16.f16.f16.f16", ELEMENTS["half"], np.float16),
        ((16, 16), "f32.bf16.bf16.f32", to_bfloat, np.float32),
        ((16, 8), "f32.tf32.tf32.f32", ELEMENTS["precision::tf32"], np.float32),
        ((8, 4), "f64.f64.f64.f64", ELEMENTS["double"], np.float64),
        ((8, 16), "s32.s8.s8.s32", ELEMENTS["signed char"], np.int32),
        ((16, 32), "satfinite.s32.s8.s8.s32", ELEMENTS["signed char"], np.int32),
    ],
)
def test_mma_fragments(device, shape, types, encode, dtype):
    m, k = shape
    a, b, c = (rng.integers(-5, 6, size) for size in ((m, k), (k, 8), (m, 8)))
    packed = max(1, 4 // encode(a).itemsize)
    register, within = np.divmod(np.arange(m * k // 32), packed)
    of_a = a[GROUP + register % (m // 8) * 8, (MEMBER + register // (m // 8) * 4) * packed + within]
    register, within = np.divmod(np.arange(k // 4), packed)
    of_b = b[(MEMBER + register * 4) * packed + within, GROUP]
    place = GROUP + np.arange(m // 4) // 2 * 8, MEMBER * 2 + np.arange(m // 4) % 2
    opcode = f"mma.sync.aligned.m{m}n8k{k}.row.col.{types}"
    d = run_on_fragments(device, opcode, encode(of_a), encode(of_b), c[place].astype(dtype), dtype)
    np.testing.assert_array_equal(d, (a @ b + c)[place])


@pytest.mark.parametrize(("layouts", "of_d", "of_c"), [("row.col", 16, 16), ("col.row", 32, 32), ("row.row", 32, 16)])
def test_mma_of_four_quad_pairs(device, layouts, of_d, of_c):
    a, b, c = (rng.integers(-5, 6, (4, *size)) for size in ((8, 4), (4, 8), (8, 8)))
    pair, high, i, j = GROUP % 4, LANE // 16 * 4, np.arange(4), np.arange(8)
    of_a = a[pair, MEMBER + high, i] if layouts[:3] == "row" else a[pair, i + high, MEMBER]
    of_b = b[pair, MEMBER, i + high] if layouts[4:] == "row" else b[pair, i, MEMBER + high]
    places = {16: (pair, MEMBER + high, j), 32: (pair, (LANE & 1) + (j & 2) + high, (j & 4) + (LANE & 2) + (j & 1))}
    fragments = of_a.astype(np.float16), of_b.astype(np.float16), c[places[of_c]].astype(f"f{of_c // 8}")
    d = run_on_fragments(
        device, f"mma.sync.aligned.m8n8k4.{layouts}.f{of_d}.f16.f16.f{of_c}", *fragments, f"f{of_d // 8}"
    )
    np.testing.assert_array_equal(d, (a @ b + c)[places[of_d]])


@pytest.mark.parametrize("transposed", [False, True])
def test_ldmatrix(device, transposed):
    kernel = ptx_kernel(
        device,
        f""".entry k(.param .u64 data) {{ .reg .b64 a; .reg .b32 row, r<4>; .shared .align 16 .b8 tile[512];
            ld.param.u64 a, [data]; mad.wide.u32 a, %tid.x, 16, a; ld.v4.b32 {{r0, r1, r2, r3}}, [a];
            xor.b32 row, %tid.x, 13; mad.lo.u32 row, row, 16, tile; st.shared.v4.b32 [row], {{r0, r1, r2, r3}};
            ldmatrix.sync.aligned.m8n8.x4{".trans" * transposed}.shared.b16 {{r0, r1, r2, r3}}, [row];
            st.v4.b32 [a], {{r0, r1, r2, r3}}; }}""",
    )
    data = np.arange(256, dtype=np.uint16).reshape(4, 8, 8)
    expected = (data.swapaxes(1, 2) if transposed else data).reshape(4, 32, 2).swapaxes(0, 1).copy()
    kernel(1, 32, (data,))
    np.testing.assert_array_equal(data.reshape(32, 4, 2), expected)
