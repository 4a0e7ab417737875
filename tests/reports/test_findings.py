"""How a finding reaches the user: its text, its repeats, suppressions, SARIF, and the lines of each client."""

import json
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import pumice
from pumice.findings.finding import Finding, Frame, Kind, Party
from pumice.findings.host_stacks import host_stack
from pumice.findings.reporting import report
from pumice.findings.runs import CheckedRun, Settings, summary
from pumice.findings.sarif import to_sarif
from pumice.findings.suppressions import read_suppressions, suppression_for
from pumice.findings.symbols import bare_name, demangled
from pumice.frontends import open_library
from pumice.frontends.library import Options
from pumice.ir import ops
from pumice.ir.target import Target
from pumice.passes import pipeline
from pumice.passes.pipeline.common import TO_KERNEL

KERNEL = "_ZN3lib4sortILi4EEEvPf"


def race(thread=1, line=7, folder="/project"):
    write = Frame("_Z3putPf", f"{folder}/src/put.cuh", line, "x[0] = y;"), Frame(KERNEL, f"{folder}/sort.cu", 20)
    read = (Frame(KERNEL, f"{folder}/sort.cu", 21),)
    parties = Party("the write", f"thread {thread}", write), Party("the read", "thread 0", read)
    return Finding(
        Kind.SHARED_RACE, f"a race at byte {4 * thread:,}", KERNEL, (*parties, Party("launched", "", host_stack()))
    )


@pytest.fixture
def checked_run():
    with closing(CheckedRun(Settings())) as run:
        yield run


def start(run, monkeypatch):
    for name, value in run.variables().items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    ("mangled", "plain", "bare"),
    [
        (KERNEL, "void lib::sort<4>(float*)", "lib::sort"),
        ("_ZN12_GLOBAL__N_11kEPFviE", "(anonymous namespace)::k(void (*)(int))", "k"),
        ("_ZN8__main__1kB2v1E5ArrayIfE", "__main__::k(Array<float>)", "__main__::k"),
        ("i", "i", "i"),
        ("_Zbroken", "_Zbroken", "_Zbroken"),
    ],
)
def test_names(mangled, plain, bare):
    assert (demangled(mangled), bare_name(mangled)) == (plain, bare)


def test_repeats_are_printed_once_and_counted(checked_run, monkeypatch, capfd):
    start(checked_run, monkeypatch)
    for thread in (1, 2, 3000):
        report(race(thread))
    report(race(line=8))
    first, _ = capfd.readouterr().err.split("pumice: ")[1:]
    assert first.startswith(
        "shared-race in void lib::sort<4>(float*): a race at byte 4\n"
        "  the write by thread 1\n"
        "    at /project/src/put.cuh:7 in put(float*)\n"
        "        x[0] = y;\n"
        "    at /project/sort.cu:20 in void lib::sort<4>(float*)\n"
    )
    assert "in test_repeats_are_printed_once_and_counted\n        report(race(thread))\n" in first
    assert "_pytest" not in first
    assert first.endswith(" shared-race:lib::sort\n")
    heading, *rows = summary(checked_run.tallies())
    assert heading == "pumice: the checker found 2 faults"
    assert [row.split()[:3] for row in rows] == [
        ["3", "x", "/project/src/put.cuh:7:"],
        ["1", "x", "/project/src/put.cuh:8:"],
    ]


@pytest.mark.parametrize(
    ("line", "is_silenced"),
    [
        ("shared-race:lib::sort", True),
        (f"*:{KERNEL}", True),
        (" shared-race : void lib::sort<4>(float*) ", True),
        ("shared-race:put", True),
        ("shared-race:src/*.cuh", True),
        ("shared-race:put.cuh:7", True),
        ("shared-race:test_findings.py", True),
        ("shared-race:a race at *", True),
        ("shared-race:put.cuh:70", False),
        ("shared-race:ut.cuh", False),
        ("shared-race:lib::sor", False),
        ("shared-race:p?t", False),
        ("global-race:*", False),
    ],
)
def test_suppressions(tmp_path, line, is_silenced):
    path = tmp_path / "known"
    path.write_text(f"\ufeff# déjà vu\n\n{line}\n", newline="\r\n")
    (suppression,) = read_suppressions(str(path))
    assert suppression.silences(race()) == is_silenced


@pytest.mark.parametrize(
    "finding",
    [race(), Finding(Kind.LEAK, "lost"), Finding(Kind.LEAK, "lost", None, (Party("allocated", "", host_stack()),))],
)
def test_the_suggested_suppression_works(tmp_path, finding):
    (tmp_path / "known").write_text(suppression_for(finding))
    assert read_suppressions(str(tmp_path / "known"))[0].silences(finding)


@pytest.mark.parametrize(("line", "message"), [("sort", "KIND:PATTERN"), ("race:sort", "there is no kind 'race'")])
def test_a_bad_suppression_is_named(tmp_path, line, message):
    (tmp_path / "known").write_text(f"leak:*\n{line}")
    with pytest.raises(pumice.Error, match=f"known:2:1: .*{message}"):
        read_suppressions(str(tmp_path / "known"))


def test_sarif(checked_run, monkeypatch):
    start(checked_run, monkeypatch)
    report(race(folder="/my project/é"))
    report(race(folder="/my project/é"))
    report(Finding(Kind.LEAK, "lost {all} of x[0]"))
    (run,) = json.loads(to_sarif(checked_run.tallies(), Path("/my project"), "./app"))["runs"]
    raced, leaked = run["results"]
    assert run["tool"]["driver"]["rules"][raced["ruleIndex"]]["id"] == raced["ruleId"] == "shared-race"
    assert raced["occurrenceCount"] == 2
    assert raced["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "%C3%A9/src/put.cuh", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 7, "snippet": {"text": "x[0] = y;"}},
    }
    assert [place["physicalLocation"]["region"]["startLine"] for place in raced["relatedLocations"][:2]] == [7, 21]
    assert leaked["message"]["text"] == "leak: lost {{all}} of x\\[0\\]"
    assert leaked["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "app"


def test_the_stack_of_inlined_calls(tmp_path):
    """NVRTC inlines `get` and `twice`. Pumice inlines `outer`."""
    (tmp_path / "gét.cuh").write_text("__device__ inline int get(int* x) { return *(volatile int*)x; }")
    (tmp_path / "k.cu").write_text(
        '#include "gét.cuh"\n'
        "__device__ int twice(int* x) { return 2 * get(x); }\n"
        "__device__ __noinline__ int outer(int* x) { return twice(x); }\n"
        "__global__ void k(int* x, int* y) {\n"
        "    *y = outer(x);\n"
        "}"
    )
    library = open_library(tmp_path / "k.cu", Options())
    program = library.program(library.kernels[0])
    program.target = Target(check=True)
    pipeline.run(TO_KERNEL, program)
    (load,) = [instr for instr in program.region.walk() if instr.op is ops.LOAD]
    stack = [(bare_name(frame.function), Path(frame.file).name, frame.line) for frame in load.location.frames()]
    assert stack == [("get", "gét.cuh", 1), ("twice", "k.cu", 2), ("outer", "k.cu", 3), ("k", "k.cu", 5)]
    assert load.location.line == 2


def execute(folder, *arguments):
    command = [sys.executable, "-m", "pumice", "exec", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


FAULTY_TEST = """from pumice.findings.finding import *
from pumice.findings.reporting import report
import ctypes, os, pytest
@pytest.fixture
def careless():
    yield
    report(Finding(Kind.LEAK, "in a fixture"))
def test_faulty():
    report(Finding(Kind.SHARED_RACE, "in a test", "sort"))
def test_known():
    report(Finding(Kind.SHARED_RACE, "in a known place", "known"))
    assert [os.environ[f"PUMICE_{name}"] for name in ("SEED", "CHECK_LEAKS", "ALLOW_API_ERRORS")] == ["0", "1", "1"]
def test_fixture(careless):
    pass
def test_leak():
    cuda = ctypes.CDLL("libcudart.so.13")
    cuda.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(77))
"""


@pytest.mark.parametrize(("prefix", "workers"), [("--", 0), ("--pumice-", 0), ("--pumice-", 1)])
def test_findings_that_a_runner_captures_are_not_lost(tmp_path, prefix, workers):
    (tmp_path / "test_it.py").write_text(FAULTY_TEST)
    (tmp_path / "known").write_text("*:known")
    flags = [prefix + flag for flag in ("seed=0", "leaks", "allow-api-errors", "suppressions=known")]
    outer, inner = (flags, []) if prefix == "--" else ([], [*flags, f"-n{workers}"])
    done = execute(tmp_path, *outer, "--sarif", "out.sarif", "--", sys.executable, "-m", "pytest", *inner)
    assert done.returncode == 1
    assert ("1 failed, 3 passed, 1 error" if inner else "4 passed") in done.stdout
    said = done.stdout if inner else done.stderr
    assert "shared-race:sort" in said
    assert "77 bytes" in said
    assert set(re.findall(r"^ +at (\S+):\d+ in ", said, re.M)) == {"test_it.py"}
    assert "found 3 faults, besides 1 suppressed" in done.stderr
    assert len(json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]) == 3


NATIVE = """#include <cstdio>
#include <thread>
namespace app {
template <int N> __global__ void k(float* x) {
    x ? void(x[threadIdx.x] = N) : __trap();
}
}
static void run(float* x) {
    app::k<4><<<1, 65>>>(x);
}
int main(int count, char**) {
    float* x;
    std::thread([&] { if (cudaMalloc(&x, 256)) x = 0; }).join();
    run(count > 1 ? nullptr : x);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}"""


def places_in(report):
    return re.findall(r"^ +at (\S+)", report, re.MULTILINE)


def test_a_native_programs_lines_and_its_repeats_in_other_processes(tmp_path):
    (tmp_path / "k.cu").write_text(NATIVE)
    done = execute(tmp_path, "--check", "--", "sh", "-c", "nvcc -O2 k.cu && ./a.out && ./a.out")
    assert (done.returncode, done.stdout) == (1, "cudaErrorIllegalAddress\n" * 2)
    assert places_in(done.stderr) == ["k.cu:5", "k.cu:9", "k.cu:14", "k.cu:13"]
    assert "2 x k.cu:5: out-of-bounds in void app::k<4>(float*)" in done.stderr
    (tmp_path / "known").write_text("out-of-bounds:app::k")
    done = execute(tmp_path, "--suppressions", "known", "--", "./a.out")
    assert (done.returncode, done.stderr) == (0, "pumice: the checker found no faults, besides 1 suppressed\n")
    report = execute(tmp_path, "--check", "--", "./a.out", "trap").stderr
    assert report.startswith("pumice: failed-launch in void app::k<4>(float*): block (0, 0, 0): the kernel trapped at ")
    assert places_in(report) == ["k.cu:9", "k.cu:14"]


# Each program overruns at its line with `600`, and launches at its last but one.
CLIENTS = {
    "cupy": (
        "<string>:2",
        """import cupy as cp
k = cp.RawKernel('''extern "C" __global__ void k(float* x) {
    x[600] = 1;
}''', "k")
x = cp.empty(128, "f")
k((1,), (1,), (x,))
cp.cuda.runtime.deviceSynchronize()""",
    ),
    "numba": (
        "client.py:4",
        """from numba import cuda
@cuda.jit
def k(x):
    x[600] = 1
x = cuda.device_array(128, "f")
k[1, 1](x)
cuda.synchronize()""",
    ),
}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_python_clients_lines(tmp_path, client):
    """The first run leaves code without lines in the client's cache."""
    place, program = CLIENTS[client]
    (tmp_path / "client.py").write_text(program)
    assert execute(tmp_path, "--", sys.executable, "client.py").returncode == 0
    report = execute(tmp_path, "--check", "--", sys.executable, "client.py").stderr
    assert places_in(report) == [place, "client.py:6", "client.py:5"]
    assert "\n        x[600] = 1" in report


@pytest.mark.parametrize(("case", "racing"), [("faulty", {"reverse", "overlap"}), ("cured", set())])
def test_only_the_authors_races_are_found_in_triton(tmp_path, case, racing):
    program = Path(__file__).parents[1] / "clients/use_triton_in_place.py"
    done = execute(tmp_path, "--check", "--", sys.executable, program, case)
    assert set(re.findall(r"^pumice: \S+ in (\w+):", done.stderr, re.M)) == racing, done.stderr
    assert done.returncode == bool(racing), done.stderr
