import ctypes

import ml_dtypes
import numpy as np
import pytest
from calling import GAP, RUNTIME, Host, Library, OnDevice, close, code, random

fft = Library("cufft")
INVALID_PLAN, INVALID_TYPE, INVALID_VALUE, INVALID_SIZE, INVALID_DEVICE, NOT_SUPPORTED = 1, 3, 4, 8, 11, 16
PATIENT_JIT, DISABLE_FMA = 1, 4
TO_GPUS, TO_HOST, BETWEEN_GPUS = range(3)
NATURAL = 2
LOAD_REAL, STORE_REAL = 2, 6
DEVICE_TO_HOST = 2
KINDS = {"R2C": 0x2A, "C2R": 0x2C, "C2C": 0x29, "D2Z": 0x6A, "Z2D": 0x6C, "Z2Z": 0x69}


def plan(name, *arguments):
    return fft.create(name, *arguments, dtype=np.int32)


@pytest.mark.parametrize("shape", [(7,), (4, 6), (3, 4, 5)])
@pytest.mark.parametrize("letters", ["RC", "DZ"])
def test_basic_layouts(shape, letters):
    real, complex_ = letters

    def planned(kind):
        return plan(f"Plan{len(shape)}d", *shape, KINDS[kind], *([1] if len(shape) == 1 else []))

    x = random(complex_, *shape)
    y = np.zeros_like(x)
    kind = f"{complex_}2{complex_}"
    fft[f"Exec{kind}"](planned(kind), x, y, -1)
    close(y, np.fft.fftn(x))
    fft[f"Exec{kind}"](planned(kind), x, y, 1)
    close(y, np.fft.ifftn(x, norm="forward"))
    signal = x.real.copy()
    half, back = np.zeros((*shape[:-1], shape[-1] // 2 + 1), x.dtype), np.zeros_like(signal)
    fft[f"Exec{real}2{complex_}"](planned(f"{real}2{complex_}"), signal, half)
    close(half, np.fft.rfftn(signal))
    fft[f"Exec{complex_}2{real}"](planned(f"{complex_}2{real}"), half, back)
    close(back / signal.size, signal)


def test_real_rows_are_padded_in_place():
    rows = random("S", 3, 8)
    data = OnDevice(rows.copy())
    fft.ExecR2C(plan("Plan1d", 6, KINDS["R2C"], 3), data, data)
    close(data.fetch().view(np.complex64), np.fft.rfft(rows[:, :6]))


def test_an_advanced_layout():
    source = random("Z", 2, 5, 6, 2)
    to = np.full((4, 7, 2), GAP, np.complex128)[:3, :4]
    to[...] = 0
    handle, double = plan("Create"), code(np.complex128)
    fft.XtMakePlanMany(handle, 2, Host([3, 4]), Host([5, 6]), 2, 60, double, Host([4, 7]), 2, 1, double, 2, 0, double)
    fft.XtExec(handle, source, to, -1)
    close(to.transpose(2, 0, 1), np.fft.fft2(source[:, :3, :4, 0]))


def test_bad_arguments():
    x = np.zeros(4, np.complex64)
    handle = plan("Plan1d", 4, KINDS["C2C"], 1)
    assert fft.status("Plan1d", 0, 0, KINDS["C2C"], 1) == INVALID_SIZE
    assert fft.status("ExecC2C", plan("Create"), x, x, 1) == INVALID_PLAN
    assert fft.status("ExecZ2Z", handle, x, x, 1) == INVALID_TYPE
    for arguments in [(x, x, 0), (x, None, 1), (x, x[:3].copy(), 1)]:
        assert fft.status("ExecC2C", handle, *arguments) == INVALID_VALUE
    fft.Destroy(handle)
    assert fft.status("ExecC2C", handle, x, x, 1) == INVALID_PLAN


@pytest.mark.parametrize("shape", [(50, 64), (2, 50, 32), (4096,)])
def test_a_large_real_transform_goes_by_rows(shape, monkeypatch):
    monkeypatch.setattr("pumice.cuda.libraries.cufft.transforms._CACHED_BYTES", 1 << 12)
    signal = random("D", 2, *shape)
    half, back = np.zeros((2, *shape[:-1], shape[-1] // 2 + 1), np.complex128), np.zeros_like(signal)
    forward, inverse = (
        plan("PlanMany", len(shape), Host(shape, np.int32), *[None, 1, 0] * 2, KINDS[kind], 2)
        for kind in ("D2Z", "Z2D")
    )
    fft.ExecD2Z(forward, signal, half)
    close(half, np.fft.rfftn(signal, axes=range(1, signal.ndim)))
    fft.ExecZ2D(inverse, half, back)
    close(back / signal[0].size, signal)


@pytest.mark.parametrize(("dtype", "real", "complex_"), [(np.float16, 2, 6), (ml_dtypes.bfloat16, 14, 15)])
def test_numbers_of_16_bits(dtype, real, complex_):
    def make(length, source, to):
        handle = plan("Create")
        return handle, fft.status(
            "XtMakePlanMany", handle, 1, Host([length]), None, 1, 0, source, None, 1, 0, to, 3, 0, complex_
        )

    def run(source_type, result_type, source, shape, direction):
        result = np.zeros(shape, dtype)
        fft.XtExec(make(8, source_type, result_type)[0], source, result, direction)
        return result

    def widened(pairs):
        return pairs.astype(np.float32).view(np.complex64)[..., 0]

    pairs = random("S", 3, 8, 2).astype(dtype)
    signal = pairs[..., 0].copy()
    half = run(real, complex_, signal, (3, 5, 2), -1)
    for actual, expected in [
        (widened(run(complex_, complex_, pairs, pairs.shape, 1)), np.fft.ifft(widened(pairs), norm="forward")),
        (widened(half), np.fft.rfft(signal.astype(np.float32))),
        (run(complex_, real, half, (3, 8), 1).astype(np.float32), np.fft.irfft(widened(half), norm="forward")),
    ]:
        np.testing.assert_allclose(actual, expected, rtol=0.01, atol=0.001)
    assert make(6, real, complex_)[1] == NOT_SUPPORTED
    assert make(8, real, real)[1] == INVALID_TYPE


STORE_WITH_OFFSET = b""".version 7.0
.target sm_75
.address_size 64
.visible .func cufftJITCallbackStoreReal(
    .param .b64 data, .param .b64 offset, .param .b32 element, .param .b64 info, .param .b64 shared
) {
    .reg .u64 %data, %offset;
    .reg .f32 %element, %number;
    ld.param.u64 %data, [data];
    ld.param.u64 %offset, [offset];
    ld.param.f32 %element, [element];
    cvt.rn.f32.u64 %number, %offset;
    add.f32 %element, %element, %number;
    mad.lo.u64 %data, %offset, 4, %data;
    st.f32 [%data], %element;
}"""


def test_a_callback_without_a_name():
    """nvmath-python makes its plans in this way."""
    handle, half, result = plan("Create"), random("C", 2, 3), np.zeros((2, 4), np.float32)
    ptx, real = (Host(list(STORE_WITH_OFFSET), np.uint8), len(STORE_WITH_OFFSET)), code(np.float32)
    assert fft.status("XtSetJITCallback", handle, None, *ptx, LOAD_REAL, None) == INVALID_VALUE
    fft.XtSetJITCallback(handle, None, *ptx, STORE_REAL, None)
    fft.XtMakePlanMany(handle, 1, Host([4]), None, 1, 0, code(half.dtype), None, 1, 0, real, 2, 0, real)
    fft.XtExec(handle, half, result, 1)
    close(result, np.fft.irfft(half, norm="forward") + np.arange(8).reshape(2, 4))


def test_properties():
    handle, value = plan("Create"), Host(7)
    fft.SetPlanPropertyInt64(handle, PATIENT_JIT, 1)
    fft.GetPlanPropertyInt64(handle, PATIENT_JIT, value)
    assert value.value == 1
    fft.ResetPlanProperty(handle, PATIENT_JIT)
    fft.GetPlanPropertyInt64(handle, PATIENT_JIT, value)
    assert value.value == 0
    assert fft.status("SetPlanPropertyInt64", handle, DISABLE_FMA, 1) == NOT_SUPPORTED


def at(address):
    """Passes a pointer that the library has returned."""
    pointer = Host(0)
    pointer.array = np.frombuffer((ctypes.c_char * 1).from_address(address), np.uint8)
    return pointer


def on_two_gpus(kind, shape, batch=1):
    """Returns a plan and a descriptor. A GPU may be named twice."""
    handle, sizes, descriptor = plan("Create"), Host([7, 7], np.uint64), Host(0, np.uint64)
    fft.XtSetGPUs(handle, 2, Host([0, 0], np.int32))
    fft.MakePlanMany(handle, len(shape), Host(shape, np.int32), *[None, 1, 0] * 2, KINDS[kind], batch, sizes)
    assert not sizes.array.any()
    fft.XtMalloc(handle, descriptor, NATURAL)
    return handle, at(descriptor.value)


def first_slab(descriptor, shape):
    slabs = ctypes.c_uint64.from_address(descriptor.array.ctypes.data + 8).value
    address = ctypes.c_void_p.from_address(slabs + 8 + 4 * 64)
    slab = np.zeros(shape, np.complex128)
    assert RUNTIME.cudaMemcpy(slab.ctypes, address, ctypes.c_size_t(slab.nbytes), DEVICE_TO_HOST) == 0
    return slab


@pytest.mark.parametrize(
    ("batch", "shape", "first"), [(3, (4, 5), np.s_[:2]), (1, (64,), np.s_[:, :32]), (1, (5, 7, 3), np.s_[:, :, :4])]
)
def test_several_gpus(batch, shape, first):
    signal, result = Host(random("Z", batch, *shape)), Host(np.zeros((batch, *shape), np.complex128))
    expected = np.fft.fftn(signal.array, axes=range(1, len(shape) + 1))
    handle, data = on_two_gpus("Z2Z", shape, batch)
    _, other = on_two_gpus("Z2Z", shape, batch)
    fft.XtMemcpy(handle, data, signal, TO_GPUS)
    fft.XtExecDescriptorZ2Z(handle, data, data, -1)
    close(first_slab(data, expected[first].shape), expected[first])
    fft.XtMemcpy(handle, other, data, BETWEEN_GPUS)
    fft.XtMemcpy(handle, result, other, TO_HOST)
    close(result.array, expected)
    assert fft.status("XtExecDescriptorC2C", handle, data, data, -1) == INVALID_TYPE
    assert fft.status("XtExecDescriptor", handle, data, None, -1) == INVALID_VALUE
    fft.XtFree(data)
    assert fft.status("XtSetGPUs", plan("Create"), 2, Host([0, 99], np.int32)) == INVALID_DEVICE


def test_real_data_on_several_gpus():
    rows, result = Host(random("D", 3, 4, 8)), Host(np.zeros((3, 4, 8)))
    forward, data = on_two_gpus("D2Z", (3, 4, 6))
    inverse, _ = on_two_gpus("Z2D", (3, 4, 6))
    fft.XtMemcpy(forward, data, rows, TO_GPUS)
    fft.XtExecDescriptorD2Z(forward, data, data)
    close(first_slab(data, (3, 2, 4)), np.fft.rfftn(rows.array[..., :6])[:, :2])
    fft.XtExecDescriptor(inverse, data, data, 1)
    fft.XtMemcpy(inverse, result, data, TO_HOST)
    close(result.array[..., :6], 72 * rows.array[..., :6])
