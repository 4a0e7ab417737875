"""Under `pumice exec`, a program keeps its floating-point mode, its signals, its locale and its memory."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import HEADER

EXEC = [sys.executable, "-m", "pumice", "exec"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("host") / "program"
    subprocess.run([*EXEC, "--", "nvcc", Path(__file__).with_name("host_program.cu"), "-o", path], check=True)
    return path


def output(*command, device="cpu", env=None):
    done = subprocess.run([*EXEC, "--device", device, "--", *command], capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def interrupted(*command, flags=(), send=os.killpg, delay=0.2):
    """Press Ctrl-C once the command is ready, and return its status and the rest of its output."""
    with subprocess.Popen(
        [*EXEC, "--device", "cpu", *flags, "--", *command], stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            time.sleep(delay)
            send(process.pid, signal.SIGINT)
            return process.wait(30), process.stdout.read()
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_the_host_s_float_mode_stays_the_host_s(program, device):
    assert output(program, "float-mode", device=device) == "0 wrong, mode kept\n"


@pytest.mark.parametrize(("device", "locale"), [("cpu", "C"), ("vulkan", "C.UTF-8")])
def test_signals_and_the_locale_are_left_alone(program, device, locale):
    env = {name: value for name, value in os.environ.items() if not name.startswith("LC_")}
    env |= {"LANG": locale, "PYTHONFAULTHANDLER": "1"}
    assert output(program, "dispositions", device=device, env=env) == "locale C, LC_CTYPE unset\n"


def test_a_call_in_a_signal_handler_never_waits_for_the_call_that_it_interrupted(program):
    assert output("timeout", "30", program, "calls-in-handlers") == "done\n"


def test_a_thread_s_state_lasts_as_long_as_the_thread(program):
    forgotten, kilobytes = map(int, output(program, "threads").split())
    assert forgotten == 0
    assert kilobytes < 500


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("default", (-signal.SIGINT, "")),
        ("exit", (7, "")),
        ("exit-during-calls", (7, "")),
        ("count", (0, "status 0, done 1, presses 1\n")),
        ("ignore", (0, "status 0, done 1, presses 0\n")),
    ],
)
def test_ctrl_c_in_a_native_program(program, handler, expected):
    assert interrupted(program, handler) == expected


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_reaches_a_checked_program_once(program, send):
    assert interrupted(program, "count", flags=["--check"], send=send) == (0, "status 0, done 1, presses 1\n")
    assert interrupted(program, "default", flags=["--check"], send=send) == (-signal.SIGINT, "")


WAIT = """.entry wait(.param .u64 p) { .reg .b64 a; .reg .b32 v; .reg .pred q; ld.param.u64 a, [p];
    AGAIN: ld.volatile.global.u32 v, [a]; setp.eq.u32 q, v, 0; @q bra AGAIN; st.global.u32 [a + 4], 1; }"""
CLIENT = f"""import ctypes as c, signal, threading
cuda = c.CDLL("libcuda.so.1")
context, module, function, memory = (c.c_void_p() for _ in range(4))
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuModuleLoadData(c.byref(module), {(HEADER + WAIT).encode()!r})
cuda.cuModuleGetFunction(c.byref(function), module, b"wait")
cuda.cuMemAllocManaged(c.byref(memory), c.c_size_t(8), 1)
flags = (c.c_int * 2).from_address(memory.value)
def launch():
    cuda.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, (c.c_void_p * 1)(c.addressof(memory)), None)
    cuda.cuCtxSynchronize()
flags[0] = 1
launch()
flags[:] = 0, 0
def finish_soon():
    threading.Timer(0.7, flags.__setitem__, (0, 1)).start()
"""
CATCHING = """
try:
    print("ready", flush=True)
    {work}
    print("went on")
except KeyboardInterrupt:
    print("interrupted")
print(cuda.cuCtxSynchronize(), flags[1])"""


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("launch()", "interrupted\n719 0\n"),
        ("finish_soon(); launch()", "interrupted\n0 1\n"),
        ("while cuda.cuCtxSynchronize() == 0: pass", "interrupted\n0 0\n"),
        ("signal.signal(2, lambda *_: print('own')); finish_soon(); launch()", "own\nwent on\n0 1\n"),
    ],
)
def test_ctrl_c_in_a_python_client(work, expected):
    """A kernel either finishes, or counts as failed."""
    assert interrupted(sys.executable, "-c", CLIENT + CATCHING.format(work=work)) == (0, expected)


def test_ctrl_c_while_the_first_call_imports_pumice():
    script = """import ctypes, time
try:
    print("ready", flush=True)
    ctypes.CDLL("libcuda.so.1").cuInit(0), time.sleep(5)
except KeyboardInterrupt:
    print(ctypes.CDLL("libcuda.so.1").cuInit(0))"""
    assert interrupted(sys.executable, "-c", script, delay=0.03) == (0, "0\n")


def test_an_extension_may_hold_the_gil_while_its_threads_call_cuda(tmp_path):
    extension = tmp_path / "extension.so"
    output("nvcc", "-shared", "-Xcompiler", "-fPIC", Path(__file__).with_name("gil_holder.cu"), "-o", extension)
    script = "import ctypes, sys; print(ctypes.PyDLL(sys.argv[1]).wait_in_three_ways())"
    assert output("timeout", "100", sys.executable, "-c", script, extension) == "1023\n"
