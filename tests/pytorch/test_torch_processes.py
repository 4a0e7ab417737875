"""What needs a process of its own: other devices, the checker, several GPUs and extensions."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def execute(*arguments, options=()):
    line = [sys.executable, "-m", "pumice", "exec", *options, "--", sys.executable, *arguments]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def assert_succeeds_quietly(done):
    assert done.returncode == 0, done.stdout + done.stderr
    assert "pumice:" not in done.stderr


@pytest.mark.parametrize(
    ("device", "order"), [("cpu", "torch triton numba.cuda cupy"), ("vulkan", "cupy numba.cuda triton torch")]
)
def test_cupy_and_numba_share_tensors_after_any_order_of_imports(device, order):
    assert_succeeds_quietly(execute(HERE / "programs/sharing.py", *order.split(), options=["--device", device]))


def test_the_vulkan_device():
    assert_succeeds_quietly(execute(HERE / "programs/staged.py", options=["--device", "vulkan"]))


@pytest.mark.parametrize("place", ["stream", "graph"])
def test_the_checker_sees_an_overrun_of_a_tensor(place):
    program = HERE / "programs/overrun.py"
    line = next(number for number, text in enumerate(program.read_text().splitlines(), 1) if "tl.store" in text)
    done = execute(program, place, options=["--check"])
    assert done.returncode == 1
    assert "in bounds: 256.0" in done.stdout, done.stderr
    assert f"overrun.py:{line}" in done.stderr
    assert "byte 512 of an allocation of 512" in done.stderr


def test_the_checker_sees_races_between_streams():
    done = execute(HERE / "programs/races.py", "faulty", options=["--check"])
    cases = done.stderr.split("case: ")[1:]
    expected = ["no event or wait orders", "the pool has reused it", "the host uses memory", "(byte 12 of"]
    assert all(text in case.splitlines()[1] for text, case in zip(expected, cases, strict=True)), done.stderr
    assert_succeeds_quietly(execute(HERE / "programs/races.py", "cured", options=["--leaks"]))


def test_data_parallel_and_distributed_data_parallel(tmp_path):
    assert_succeeds_quietly(execute(HERE / "programs/parallel.py", tmp_path / "store", options=["--gpus", "2"]))


def test_the_example():
    assert "2 passed" in execute("-m", "pytest", HERE.parents[1] / "examples/test_softmax.py").stdout


def test_an_extension():
    assert_succeeds_quietly(execute(HERE / "programs/extension.py"))
