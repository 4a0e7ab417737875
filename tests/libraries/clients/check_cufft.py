import numpy as np
import pytest
from calling import GAP, Host, Library, OnDevice, close, code, random

fft = Library("cufft")
INVALID_PLAN, INVALID_TYPE, INVALID_VALUE, INVALID_SIZE = 1, 3, 4, 8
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
