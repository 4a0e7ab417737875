"""Runs the same kernels on Pumice and on its peers, in turn, and prints the ratios. Wrong results do not count.

    race.py cpu      Pumice's CPU device, from CUDA, against the fastest CPU peer for each kernel
    race.py vulkan   Pumice's Vulkan device, from CUDA, against glslang and spirv-opt; PUMICE_INEXACT=1 applies
    race.py glsl     Pumice's SPIR-V for the GLSL, against glslang and spirv-opt
    race.py peers    the peers alone

Usage: benchmarks/with-peers python benchmarks/race.py cpu
"""

import argparse
import dataclasses
import functools
import importlib
import math
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from workload import Workload

SETTLING_SECONDS = 0.02  # lets the threads of the previous entrant stop spinning
SCRATCH = tempfile.TemporaryDirectory()
Clock = Callable[[], float]


class Runner(NamedTuple):
    launch_and_wait: Callable[[], object]
    read_result: Callable[[], np.ndarray]


Prepare = Callable[[Workload], Runner]


def write_source(name: str, text: str) -> Path:
    path = Path(SCRATCH.name, name)
    path.write_text(text)
    return path


def opencl(vendor: str, work: Workload) -> Runner:
    import pyopencl as cl

    warnings.simplefilter("ignore", cl.CompilerWarning)
    platform = next(platform for platform in cl.get_platforms() if vendor in platform.name)
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, work.opencl()).build(["-w"]), work.name)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = {name: cl.Buffer(context, flags, hostbuf=data) for name, data in work.buffers.items()}
    kernel.set_args(*buffers.values(), *work.scalars.values())
    size = tuple(blocks * threads for blocks, threads in zip(work.grid, work.block, strict=True))

    def read() -> np.ndarray:
        result = np.empty_like(work.buffers["result"])
        cl.enqueue_copy(queue, result, buffers["result"])
        return result

    return Runner(lambda: cl.enqueue_nd_range_kernel(queue, kernel, size, work.block).wait(), read)


@functools.cache
def vulkan_client():
    from vulkan_client import Client

    return Client()


def glsl(compiler: str, work: Workload) -> Runner:
    source = write_source(f"{work.name}.comp", work.glsl())
    output = source.with_suffix(".spv")
    if compiler == "pumice":
        subprocess.run(["pumice", "compile", source, "-o", output], check=True)
    else:
        subprocess.run(["glslang", "--quiet", "-V", "--target-env", "vulkan1.3", source, "-o", output], check=True)
        subprocess.run(["spirv-opt", "-O", output, "-o", output], check=True)
    push_constants = b"".join(scalar.tobytes() for scalar in work.scalars.values())
    run, views = vulkan_client().record(output.read_bytes(), [*work.buffers.values()], push_constants, work.grid)
    return Runner(run, lambda: views[list(work.buffers).index("result")])


def cuda(device_name: str, work: Workload) -> Runner:
    import pumice

    source = write_source(f"{work.name}.cu", work.cuda())
    ptx = source.with_suffix(".ptx")
    subprocess.run(["nvcc", "-w", "-ptx", "-arch=sm_80", source, "-o", ptx], check=True)
    device = pumice.Device(device_name)
    kernel = device.load(ptx).kernel(work.name)
    arrays = {name: device.array(data) for name, data in work.buffers.items()}
    arguments = (*arrays.values(), *work.scalars.values())

    def run() -> None:
        kernel(work.grid, work.block, arguments)
        device.synchronize()

    return Runner(run, arrays["result"].numpy)


def entrants_for(mode: str) -> dict[str, Prepare]:
    entrants: dict[str, Prepare] = {"glslang+vulkan": functools.partial(glsl, "glslang")}
    if mode in ("cpu", "peers"):
        entrants["pocl"] = functools.partial(opencl, "Portable")
        entrants["intel-opencl"] = functools.partial(opencl, "Intel")
    if mode == "glsl":
        entrants["pumice"] = functools.partial(glsl, "pumice")
    elif mode != "peers":
        entrants["pumice"] = functools.partial(cuda, mode)
    return entrants


# Each entrant has a process to itself, since the peers' drivers crash when they are loaded together.
# The next two functions run in that process.


def first_launch(prepare: Prepare, work: Workload) -> np.ndarray:
    global runner
    runner = prepare(work)
    runner.launch_and_wait()
    return runner.read_result()


def time_launch(clock: Clock) -> float:
    return 1e3 * min(timeit.repeat(runner.launch_and_wait, timer=clock, number=1, repeat=3))


def race(
    work: Workload, entrants: dict[str, Prepare], processes: dict[str, ProcessPoolExecutor], rounds: int, clock: Clock
) -> dict[str, float]:
    """Returns the best time, in milliseconds, of each entrant whose result is right."""
    work.expected = functools.cache(work.expected)
    picklable = dataclasses.replace(work, expected=None)
    best = {}
    for name, prepare in entrants.items():
        if work.is_right(processes[name].submit(first_launch, prepare, picklable).result()):
            best[name] = math.inf
    for _ in range(rounds):
        for name in best:
            time.sleep(SETTLING_SECONDS)
            best[name] = min(best[name], processes[name].submit(time_launch, clock).result())
    return best


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=["cpu", "vulkan", "glsl", "peers"])
    parser.add_argument("--kernels", default="kernels", help="the module that lists WORKLOADS")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="measure processor time, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter

    entrants = entrants_for(options.mode)
    processes = {name: ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) for name in entrants}
    speedups = {}
    print(f"{'ms':14}", *(f"{name:>15}" for name in entrants))
    for make in importlib.import_module(options.kernels).WORKLOADS:
        work = make()
        times = race(work, entrants, processes, options.rounds, clock)
        cells = [f"{times[name]:15.2f}" if name in times else f"{'WRONG':>15}" for name in entrants]
        if "pumice" in entrants:
            ours = times.pop("pumice", math.inf)
            speedups[work.name] = min(times.values()) / ours
            cells.append(f"{speedups[work.name]:6.2f}x")
        print(f"{work.name:14}", *cells, flush=True)
    if not speedups:
        return 0
    worst = min(speedups, key=speedups.__getitem__)
    if speedups[worst] == 0:
        print(f"Pumice's result for {worst} is wrong")
        return 1
    mean = statistics.geometric_mean(speedups.values())
    print(f"{mean:.2f}x the fastest peer (geometric mean); worst {worst} {speedups[worst]:.2f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())
