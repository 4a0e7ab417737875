"""Times the kernels of a module on the CPU device, from CUDA, from GLSL, and from glslang's SPIR-V of that GLSL.

Usage: scripts/with-tools python benchmarks/languages.py [MODULE]
"""

import importlib
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import pumice


def launches(work, device, folder):
    cuda, glsl, spirv = (folder / f"{work.name}.{suffix}" for suffix in ("cu", "comp", "spv"))
    cuda.write_text(work.cuda())
    glsl.write_text(work.glsl())
    subprocess.run(["glslang", "--quiet", "-V", "--target-env", "vulkan1.3", glsl, "-o", spirv], check=True)
    kernels = [device.load(cuda).kernel(work.name), *(device.load(path).kernel("main") for path in (glsl, spirv))]
    arrays = {name: device.array(data) for name, data in work.buffers.items()}
    for kernel in kernels:
        arrays["result"].copy_from(work.buffers["result"])
        arguments = (*arrays.values(), *work.scalars.values())
        kernel(work.grid, work.block, arguments)
        assert work.is_right(arrays["result"].numpy()), work.name
        yield lambda kernel=kernel, arguments=arguments: kernel(work.grid, work.block, arguments)


def main():
    module = sys.argv[1] if len(sys.argv) > 1 else "kernels"
    device = pumice.Device("cpu")
    ratios = []
    print(f"{'ms':14}{'cuda':>8}{'glsl':>8}{'spir-v':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for make in importlib.import_module(module).WORKLOADS:
            work = make()
            runs = list(launches(work, device, Path(folder)))
            rounds = [[min(timeit.repeat(run, number=1, repeat=3)) for run in runs] for _ in range(7)]
            times = [1e3 * min(column) for column in zip(*rounds, strict=True)]
            ratios.append([time / times[0] for time in times[1:]])
            print(f"{work.name:14}", *(f"{time:7.2f}" for time in times), *(f"{ratio:6.2f}x" for ratio in ratios[-1]))
    for name, column in zip(("glsl", "spir-v"), zip(*ratios, strict=True), strict=True):
        print(
            f"{name}: {statistics.geometric_mean(column):.2f}x CUDA's time (geometric mean); worst {max(column):.2f}x"
        )


if __name__ == "__main__":
    main()
