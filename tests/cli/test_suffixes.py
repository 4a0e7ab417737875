"""A file's suffix means the same in upper case."""

import numpy as np
import pytest
from helpers import disassembly

import pumice
from pumice.cli import glslang, glslc

CUDA = 'extern "C" __global__ void k(int *x) { x[0] = 7; }'
PTX = """.version 8.0\n.target sm_80\n.address_size 64
.visible .entry k(.param .u64 x) { .reg .u64 a; ld.param.u64 a, [x]; st.global.u32 [a], 7; ret; }"""
GLSL = "#version 450\nlayout(binding = 0) buffer B { int x[]; }; void main() { x[0] = 7; }"
HLSL = "RWStructuredBuffer<int> x; [numthreads(1, 1, 1)] void main() { x[0] = 7; }"
FILES = {"K.CU": CUDA, "K.PTX": PTX, "K.Comp": GLSL, "K.COMP.GLSL": GLSL, "K.HLSL": HLSL, "K.SLANG": HLSL}


@pytest.mark.parametrize("name", FILES)
def test_kernels_load(cpu, tmp_path, name):
    (tmp_path / name).write_text(FILES[name])
    module = cpu.load(tmp_path / name)
    x = np.zeros(1, np.int32)
    module.kernel(module.kernel_names[0])(1, 1, (x,))
    assert x[0] == 7


def test_spirv_loads(tmp_path):
    (tmp_path / "K.SPV").write_bytes(pumice.compile(GLSL, language="glsl", stage="comp").spirv)
    assert pumice.compile(tmp_path / "K.SPV").reflection["entry_points"][0]["stage"] == "compute"


def test_the_drop_in_commands_find_the_stage_and_name_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "A.Frag.GLSL").write_text("#version 450\nvoid main() {}")
    (tmp_path / "B.FRAG.HLSL").write_text("float4 main() : SV_Target { return 1; }")
    assert glslc.main(["-c", "A.Frag.GLSL", "B.FRAG.HLSL"]) == 0
    assert glslang.main(["-V", "A.Frag.GLSL"]) == 0
    for output in ("A.Frag.spv", "B.FRAG.spv", "frag.spv"):
        assert "OpEntryPoint Fragment" in disassembly((tmp_path / output).read_bytes())
