"""The CPU device beside Intel's OpenCL: an empty launch, a first launch with an empty cache, and two cores against one.

Usage: benchmarks/with-peers python benchmarks/launches.py
"""

import multiprocessing
import os
import subprocess
import tempfile
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import kernels
import numpy as np
import workload


def empty():
    return workload.Workload(
        "empty", "", (1, 1), (32, 1), {"result": np.zeros(1, np.int32)}, {"n": np.int32(0)}, lambda: np.int32(0)
    )


def intel(work, folder):
    """Opens the device and uploads. Returns what builds the kernel into a launcher, and what reads the result."""
    import pyopencl as cl

    warnings.simplefilter("ignore", cl.CompilerWarning)
    context = cl.Context(next(p for p in cl.get_platforms() if "Intel" in p.name).get_devices())
    queue = cl.CommandQueue(context)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = {name: cl.Buffer(context, flags, hostbuf=data) for name, data in work.buffers.items()}
    size = tuple(np.multiply(work.grid, work.block).tolist())
    result = np.empty_like(work.buffers["result"])

    def build():
        kernel = cl.Kernel(cl.Program(context, work.opencl()).build(["-w"]), work.name)
        kernel.set_args(*buffers.values(), *work.scalars.values())
        return lambda: cl.enqueue_nd_range_kernel(queue, kernel, size, work.block).wait()

    def read():
        cl.enqueue_copy(queue, result, buffers["result"])
        return result

    return build, read


def from_cuda(work, folder, suffix="cu"):
    import pumice

    (folder / "k.cu").write_text(work.cuda())
    subprocess.run(["nvcc", "-w", "-ptx", "-arch=sm_80", "k.cu"], cwd=folder, check=True)
    device = pumice.Device("cpu")
    arrays = {name: device.array(data) for name, data in work.buffers.items()}
    arguments = (*arrays.values(), *work.scalars.values())

    def build():
        kernel = device.load(folder / f"k.{suffix}").kernel(work.name)
        return lambda: (kernel(work.grid, work.block, arguments), device.synchronize())

    return build, arrays["result"].numpy


def from_ptx(work, folder):
    return from_cuda(work, folder, "ptx")


def measure(runtime, make, cores, number):
    """The seconds of the build with the first launch, and of a later launch."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(PUMICE_CACHE_DIR=folder, PYOPENCL_NO_CACHE="1")
        work = make()
        build, read = runtime(work, Path(folder))
        start = time.perf_counter()
        launch = build()
        launch()
        first = time.perf_counter() - start
        assert work.is_right(read()), work.name
        return first, min(timeit.repeat(launch, number=number, repeat=15)) / number


def afresh(runtime, make, cores=2, number=1):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, runtime, make, cores, number).result()


def main():
    def row(name, *figures):
        print(f"{name:36}", *(f"{figure:8.2f}" for figure in figures), flush=True)

    print(f"{'':36}{'intel':>9}{'ptx':>9}{'cuda':>9}")
    row("empty launch and wait, µs", *(1e6 * afresh(runtime, empty, number=1000)[1] for runtime in (intel, from_ptx)))
    for make in (kernels.nbody, kernels.mandelbrot):
        times = [
            [min(afresh(runtime, make, cores)[1] for _ in range(3)) for cores in (1, 2)]
            for runtime in (intel, from_ptx)
        ]
        row(f"{make.__name__}, two cores against one", *(one / two for one, two in times))
    for make in kernels.WORKLOADS:
        row(f"{make.__name__}, first launch, ms", *(1e3 * afresh(r, make)[0] for r in (intel, from_ptx, from_cuda)))


if __name__ == "__main__":
    main()
