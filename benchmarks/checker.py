"""What the checker costs on each kernel of the three sets, in time and in memory.

Usage: scripts/with-tools python benchmarks/checker.py
"""

import resource
import statistics
import timeit
from pathlib import Path

import everyday_kernels
import kernels
import more_kernels

import pumice

ROUNDS = 4
LAUNCHES_IN_A_ROUND = 10


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def launcher(work, check):
    """Returns a launch, and the memory that a new device takes for it once the kernel is compiled."""

    def prepare():
        device = pumice.Device("cpu", check=check)
        kernel = device.load(work.cuda(), language="cuda").kernel(work.name)
        arrays = {name: device.array(data) for name, data in work.buffers.items()}
        arguments = (*arrays.values(), *work.scalars.values())
        kernel(work.grid, work.block, arguments)
        return arrays["result"], lambda: kernel(work.grid, work.block, arguments)

    result, launch = prepare()
    assert work.is_right(result.numpy()), work.name
    before = resident_bytes()
    second = prepare()
    taken = resident_bytes() - before
    del second
    return launch, taken


def main():
    ratios = []
    print(f"{'':14}{'plain':>10}{'checked':>11}{'':7}{'plain':>10}{'checked':>10}")
    for make in kernels.WORKLOADS + more_kernels.WORKLOADS + everyday_kernels.WORKLOADS:
        work = make()
        launches, memory = zip(*(launcher(work, check) for check in (False, True)), strict=True)
        # The two take turns, so that both meet the same noise.
        rounds = [
            [min(timeit.repeat(launch, number=1, repeat=LAUNCHES_IN_A_ROUND)) for launch in launches]
            for _ in range(ROUNDS)
        ]
        plain, checked = map(min, zip(*rounds, strict=True))
        ratios.append(checked / plain)
        times = f"{1e3 * plain:7.2f} ms{1e3 * checked:8.2f} ms{ratios[-1]:6.1f}x"
        print(f"{work.name:14}{times}" + "".join(f"{taken / 1e6:7.0f} MB" for taken in memory), flush=True)
    print(f"{statistics.geometric_mean(ratios):.1f}x (geometric mean); worst {max(ratios):.1f}x")


if __name__ == "__main__":
    main()
