"""`pumice.metal_kernel`, which has the interface of MLX's custom kernels."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

import pumice


def like(x, device, **more):
    launch = {"grid": (x.size, 1, 1), "threadgroup": (256, 1, 1), "stream": device}
    return {"inputs": [x], "output_shapes": [x.shape], "output_dtypes": [x.dtype], **launch, **more}


@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
def test_templates(device, dtype):
    source = """uint i = thread_position_in_grid.x;
        T grown = max(metal::exp(inp[i]), Limits<T>::min);
        out[i] = Negate ? -grown * N : grown;"""
    kernel = pumice.metal_kernel(name="grow", input_names=["inp"], output_names=["out"], source=source)
    x = np.linspace(-2, 2, 300).astype(dtype).reshape(3, 100)
    (out,) = kernel(**like(x, device, template=[("T", dtype), ("N", 2), ("Negate", True)]))
    assert out.dtype == dtype
    assert_allclose(out.astype(float), -2 * np.exp(x.astype(float)), rtol=1e-2 if dtype is bfloat16 else 1e-6)


def test_strided_inputs(cpu):
    source = """uint i = thread_position_in_grid.x;
        out[i] = inp[elem_to_loc(i, inp_shape, inp_strides, inp_ndim)] + 1000 * inp_strides[0];"""
    whole = np.arange(60, dtype=np.int32).reshape(6, 10)
    for x, is_copied, stride in [(whole[::2, 1::3], False, 20), (whole.T, True, 6), (whole[::-1], False, 10)]:
        kernel = pumice.metal_kernel("walk", ["inp"], ["out"], source, ensure_row_contiguous=is_copied)
        assert_array_equal(kernel(**like(x, cpu))[0], x + 1000 * stride)


def test_atomic_outputs_scalars_and_a_header(device):
    source = """float part = simd_sum(weighted(x[thread_position_in_grid.x], weight));
        if (thread_index_in_simdgroup == 0) atomic_fetch_add_explicit(total, part, memory_order_relaxed);"""
    header = "float weighted(complex64_t z, float weight) { return (z * z).real * weight; }"
    kernel = pumice.metal_kernel("sum", ["x", "weight"], ["total"], source, header, atomic_outputs=True)
    x = np.arange(100, dtype=np.complex64) + np.complex64(1j)
    launch = like(x, device, inputs=[x, 0.5], output_shapes=[(1,)], output_dtypes=[np.float32], init_value=7)
    assert kernel(**launch)[0] == 7 + (x * x).real.sum() / 2


def test_errors_and_reports_count_the_lines_of_the_body(cpu):
    x = np.zeros(10, np.float32)
    with pytest.raises(pumice.CompileError, match=r"<source of k>:2:10: use of undeclared identifier 'nope'\nout"):
        pumice.metal_kernel("k", ["x"], ["out"], "\nout[0] = nope;", header="\n\n\n")(**like(x, cpu))
    kernel = pumice.metal_kernel("k", ["x"], ["out"], "\n\nout[0] = x[10];")
    with pytest.raises(pumice.LaunchError, match=r"(?s)out of bounds.*at <source of k>:3"):
        kernel(**like(x, pumice.Device("cpu", check=True)))
    with pytest.raises(pumice.Error, match="the dtype of x is float64"):
        kernel(**like(x.astype(float), cpu))
    with pytest.raises(pumice.Error, match="needs 1 inputs, and got 0"):
        kernel(**like(x, cpu, inputs=[]))
    with pytest.raises(pumice.Error, match="cannot be a name"):
        pumice.metal_kernel("k", ["x y"], ["out"], "")
