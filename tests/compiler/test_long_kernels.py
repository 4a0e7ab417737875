"""A kernel that the CPU cuts into several functions. The limits are lowered, so that it compiles quickly."""

import numpy as np
import pytest
from helpers import open_device
from numpy.testing import assert_array_equal

import pumice
from pumice.backends.llvm import outline, writer

STEPS = 80
HEAD = """.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 p, .param .u32 bad) {
  .reg .u64 a; .reg .u32 t, x, y, s, n, first; .reg .pred q; .shared .align 4 .u32 near[64];
  ld.param.u64 a, [p]; ld.param.u32 n, [bad]; mov.u32 t, %tid.x; mad.wide.u32 a, t, 4, a; ld.global.u32 x, [a];
  mov.u32 s, near; mad.lo.u32 s, t, 4, s; mul.lo.u32 first, x, x;
"""
STEP = """and.b32 y, x, {bit}; setp.ne.u32 q, y, 0; @q bra skip{step}; ld.global.u32 y, [a + {offset}]; add.u32 x, x, y;
  skip{step}: mad.lo.u32 x, x, 5, 1;"""
SWAP = "st.shared.u32 [s], x; bar.sync 0; xor.b32 y, s, 132; ld.shared.u32 x, [y]; bar.sync 0;"


@pytest.mark.parametrize("name", ["cpu", "narrow-cpu"])
def test_values_and_faults_pass_between_the_pieces(name, monkeypatch):
    monkeypatch.setattr(writer, "MOST_CONSTRUCTS", 10)
    monkeypatch.setattr(outline, "_LONGEST_PIECE", 100)
    monkeypatch.setattr(outline, "_SHORTEST_PIECE", 1)
    data = np.random.default_rng(0).integers(1 << 32, size=4096, dtype=np.uint32)
    x = data[:64].copy()
    lines = [HEAD]
    for step in range(STEPS):
        bit = 1 << step % 7
        index = step * step % 4000
        lines.append(STEP.format(bit=bit, step=step, offset=4 * index))
        x = np.where(x & bit, x, x + data[index : index + 64]) * 5 + 1
        if step == STEPS // 4:
            lines.append("setp.eq.u32 q, t, n; @q trap;")
        if step == STEPS // 2:
            lines.append(SWAP)
            x = x[np.arange(64) ^ 33]
    lines.append("bar.sync 0; add.u32 x, x, first; st.global.u32 [a], x; }")
    expected = x + data[:64] ** 2
    kernel = open_device(name).load("\n".join(lines), language="ptx").kernel("k")
    kernel(1, 64, (data, 99))
    assert_array_equal(data[:64], expected)
    with pytest.raises(pumice.LaunchError, match="trapped"):
        kernel(1, 64, (data, 40))
