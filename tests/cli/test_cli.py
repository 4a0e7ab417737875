"""The `pumice` command and the examples."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_valid_spirv

from pumice import compile as compile_source
from pumice.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "saxpy.cu", tmp_path)
    np.save("x.npy", np.arange(4, dtype=np.float32))


def pumice(line):
    return main(line.split())


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_run(device):
    assert pumice(f"run saxpy.cu 3 -20e-1 x.npy x.npy:y.npy --block 4 --device {device}") == 0
    assert (np.load("x.npy").tolist(), np.load("y.npy").tolist()) == ([0, 1, 2, 3], [0, -1, -2, 3])
    assert pumice(f"run saxpy.cu -k saxpy --grid 2 --block 2 --device {device} 4 0.5 x.npy float32[2,2]:y.npy") == 0
    assert np.load("y.npy").tolist() == [[0, 0.5], [1, 1.5]]


def test_compile():
    assert pumice("compile saxpy.cu -o out.spv --block 64 --reflection out.json") == 0
    assert_valid_spirv(Path("out.spv").read_bytes())
    assert json.loads(Path("out.json").read_text())["entry_points"][0]["block"] == [64, 1, 1]


@pytest.mark.parametrize("depth", [1, 120])
def test_many_kernels_compile_on_all_cores_to_the_same_module(capsys, depth):
    nested = "".join(f"if (x[{i}] > threadIdx.x) {{ x[{i}] = x[{i + 1}] / 3;" for i in range(depth)) + "}" * depth
    bodies = [nested, *(f"x[threadIdx.x] = __shfl_xor_sync(-1, sinf(x[1]), {i});" for i in range(1, 9))]
    text = "".join(f"__global__ void k{i}(volatile float* x) {{ {body} }}\n" for i, body in enumerate(bodies))
    Path("many.cu").write_text(text)
    assert pumice("compile many.cu -o many.spv") == 0
    assert Path("many.spv").read_bytes() == compile_source("many.cu").spirv
    Path("many.cu").write_text(text + '__global__ void bad() { asm volatile("wgmma.fence.sync.aligned;"); }')
    assert pumice("compile many.cu -o many.spv") == 1
    assert "wgmma" in capsys.readouterr().err


def test_a_compile_error_shows_a_caret_and_keeps_the_old_output(capsys):
    Path("bad.cu").write_text("__global__ void k() {\n  oops();\n}")
    Path("out.spv").write_text("old")
    assert pumice("compile bad.cu -o out.spv") == 1
    assert capsys.readouterr().err == 'error: bad.cu:2:3: identifier "oops" is undefined\n  oops();\n  ^\n'
    assert Path("out.spv").read_text() == "old"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("inspect saxpy.cu", "2: saxpy_param_2: 64-bit"),
        ("inspect saxpy.cu --after structurize", "kernel @saxpy"),
        ("inspect saxpy.cu --after widen", "vector<f32, 32> = fma"),
        ("inspect saxpy.cu --after final --target vulkan --inexact", "f32 = fma"),
        ("devices", "vulkan:0"),
    ],
)
def test_reports(capsys, line, expected):
    assert pumice(line) == 0
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("run saxpy.cu 1 --block 1", "takes 4 arguments, but 1 were given"),
        ("run saxpy.cu 1 2 x.npy missing.npy --block 1", "'missing.npy' is not a number"),
        ("run saxpy.cu 1 2 x.npy saxpy.cu --block 1", "'saxpy.cu' is not a number"),
        ("run saxpy.cu 1 2 x.npy x.npy --block 2000", "2000 threads"),
        ("run saxpy.cu 1 2 x.npy x.npy:no/where.npy --block 1", "cannot write no/where.npy"),
        ("compile missing.ptx -o out", "cannot read missing.ptx"),
        ("compile x.npy -o out", "the file types are"),
        ("compile saxpy.cu -o saxpy.cu", "also an input"),
        ("inspect saxpy.cu --after nothing", "these do: structurize, promote_variables"),
    ],
)
def test_mistakes(capsys, line, complaint):
    assert pumice(line) == 1
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize(("example", "expected"), [("mandelbrot.py", "mandelbrot.png"), ("reduction.py", "499500")])
def test_examples(capsys, monkeypatch, example, expected):
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(str(EXAMPLES / example), run_name="__main__")
    assert expected in capsys.readouterr().out
