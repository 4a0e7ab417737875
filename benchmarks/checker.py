"""What the checker costs on each of the yardstick's kernels, and on the fifteen others.

Usage: python benchmarks/checker.py ../shared/yardstick
"""

import importlib
import statistics
import sys
import timeit

import pumice

sys.path.insert(0, sys.argv[1])


def launcher(work, device):
    kernel = device.load(work.cuda(), language="cuda").kernel(work.name)
    arrays = {name: device.array(data) for name, data in work.buffers.items()}
    kernel(work.grid, work.block, arguments := (*arrays.values(), *work.scalars.values()))
    assert work.is_right(arrays["result"].numpy()), work.name
    return lambda: kernel(work.grid, work.block, arguments)


def main():
    devices, ratios = [pumice.Device("cpu", check=check) for check in (False, True)], []
    for make in (make for name in ("kernels", "more_kernels") for make in importlib.import_module(name).WORKLOADS):
        work = make()
        plain, checked = (min(timeit.repeat(launcher(work, device), number=1, repeat=50)) for device in devices)
        ratios.append(checked / plain)
        print(f"{work.name:14}{1e3 * plain:7.2f} ms{1e3 * checked:8.2f} ms{ratios[-1]:6.1f}x", flush=True)
    print(f"{statistics.geometric_mean(ratios):.1f}x (geometric mean); worst {max(ratios):.1f}x")


if __name__ == "__main__":
    main()
