"""The checker's findings about streams, pools and the host's calls. Each mistake has a cured twin."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import seeds
from test_exec import CLIENTS, succeeded

from pumice.cuda.checks.ranges import between, first_common, ranges_of
from pumice.runtime.work import Span

SOURCE = Path(__file__).with_name("host_faults.cu")
MISTAKES = {
    "missing event": "a launch of copy reads memory that a launch of fill writes, and no event or wait orders them",
    "missing event, long after": "a copy reads memory that a launch of fill writes",
    "event recorded too early": "a launch of fill writes memory that a fill writes",
    "default stream and a non-blocking one": "a launch of count atomically updates memory that a fill writes",
    "pointer in memory": "a fill writes memory that a launch of fill_indirectly writes",
    "missing edge": "a copy reads memory that a fill writes",
    "freed too early": "a free gives back memory that a launch of fill writes",
    "used before its allocation": "a fill writes memory that an allocation provides",
    "result read too early": "the host uses memory that a copy writes, before it has waited for that (byte 12 of",
    "result read too early, long after": "the host uses memory that a copy writes",
    "managed memory read too early": "the host uses memory that a launch of fill writes",
    "total read too early": "the host uses memory that a launch of count writes",
    "source reused too early": "the host changes pinned memory that a copy reads",
    "half unwritten": "a copy to the host reads memory that nothing has written (from byte 512 of",
    "unwritten, by way of another copy": "a copy to the host reads memory that nothing has written",
    "ignored error": "api-error: cudaMemset returned cudaErrorInvalidValue",
}


def checked(*command, flags=("--check",)):
    line = [sys.executable, "-m", "pumice", "exec", *flags, "--", *map(str, command)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def reports_by_case(done):
    before_summary = done.stderr.partition("pumice: the checker found")[0]
    return dict(case.split("\n", 1) for case in before_summary.split("case: ")[1:])


def place_of(text):
    """Returns the first line of the source that has the text, as a report names it."""
    number = next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)
    return f"{SOURCE.name}:{number}"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("host_faults") / "program"
    succeeded(checked("nvcc", "-std=c++17", SOURCE, "-lcuda", "-o", path))
    return path


@pytest.mark.parametrize("flags", [["--check"], ["--seed", "1"]], ids=["unseeded", "seeded"])
def test_each_mistake_is_reported_and_its_cure_is_not(program, flags):
    done = checked(program, "faulty", flags=flags)
    assert (done.returncode, done.stdout) == (1, "")
    reports = reports_by_case(done)
    assert reports.keys() == MISTAKES.keys()
    for case, message in MISTAKES.items():
        assert message in reports[case], case
    assert place_of("EXPECT(pinned[3]") in reports["result read too early"]
    assert place_of("cudaMalloc(&a,") in reports["missing event"]
    assert succeeded(checked(program, "cured", flags=[*flags, "--leaks"])).stdout == ""


@pytest.mark.parametrize("flags", [["--check"], ["--seed", "1"]], ids=["unseeded", "seeded"])
def test_programs_may_share_allocations_poll_and_leave_padding(program, flags):
    assert succeeded(checked(program, "correct", flags=flags)).stdout == ""


def test_errors_can_be_allowed(program):
    assert reports_by_case(checked(program, "faulty", flags=["--allow-api-errors"]))["ignored error"] == ""


def test_a_leak_is_reported_on_request(program):
    succeeded(checked(program, "leak"))
    done = checked(program, "leak", flags=["--leaks"])
    assert "found 1 fault\n" in done.stderr
    assert "an allocation of 1,024 bytes of device memory is never freed" in done.stderr
    assert place_of("// the leak") in done.stderr


def test_a_seed_repeats_the_order_of_streams_and_another_varies_it(program):
    first, again, other = (succeeded(checked(program, "order", flags=["--seed", seed])).stdout for seed in "112")
    assert sorted(first) == sorted(other) == sorted("01" * 8)
    assert first == again != other


def test_mistakes_in_cupys_pool():
    reports = reports_by_case(checked(sys.executable, CLIENTS / "use_cupy_wrongly.py", "faulty"))
    assert "reads memory that a launch of cupy_fill writes" in reports["library_call_without_an_event"]
    assert "the pool has reused it too early" in reports["block_reused_too_early"]
    assert "byte 512 of an allocation of 512" in reports["overrun"]
    assert "neighbours = [" in reports["overrun"]
    succeeded(checked(sys.executable, CLIENTS / "use_cupy_wrongly.py", "cured", flags=["--leaks"]))


def test_programs_that_lack_one_wait_are_reported():
    done = checked(sys.executable, CLIENTS / "use_mutated_streams.py", *seeds(30))
    assert "Traceback" not in done.stderr, done.stderr
    faulty, found, false = map(int, done.stdout.splitlines()[-1].split())
    assert faulty > 30
    assert found >= 0.95 * faulty and not false, done.stdout


def test_ranges_agree_with_sets():
    choices = np.random.default_rng(0)

    def bytes_in(ranges):
        return {address for start, end in ranges for address in range(start, end)}

    for _ in range(300):
        spans = [[Span(*span) for span in choices.integers(1, [80, 6], (count, 2))] for count in (3, 7)]
        one, other = map(ranges_of, spans)
        assert bytes_in(one) == bytes_in((start, start + size) for start, size in spans[0])
        assert first_common(other, one) == min(bytes_in(one) & bytes_in(other), default=None)
        assert bytes_in(between(other, 20, 50)) == bytes_in(other) & set(range(20, 50))


def test_pytest_blames_the_test_that_has_left_faulty_work_queued(tmp_path):
    (tmp_path / "test_queued.py").write_text(
        "from driver_calls import call, create\n"
        "def test_races():\n"
        "    memory = create('cuMemAlloc_v2', 4)\n"
        "    for _ in range(2):\n"
        "        call('cuMemsetD8Async', memory, 0, 4, create('cuStreamCreate', 1))\n"
        "def test_waits():\n"
        "    call('cuCtxSynchronize')\n"
    )
    command = [sys.executable, "-m", "pytest", "--pumice-seed", "1", "-o", f"pythonpath={CLIENTS}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=tmp_path)
    assert "FAILED test_queued.py::test_races" in done.stdout
    assert "1 failed, 1 passed" in done.stdout


def test_an_overrun_of_numbas_array_is_reported_and_a_broadcast_is_not():
    program = """import numpy as np
from numba import cuda
cuda.to_device(np.broadcast_to(1.0, 10))
@cuda.jit
def fill(x): x[cuda.threadIdx.x] = 1
fill[1, 11](cuda.device_array(10))"""
    stderr = checked(sys.executable, "-c", program).stderr
    assert "byte 80 of an allocation of 80" in stderr
    assert "found 1 fault\n" in stderr
