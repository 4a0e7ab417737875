"""What the checker costs on each kernel of kernels.py and more_kernels.py.

Usage: scripts/with-tools python benchmarks/checker.py
"""

import statistics
import timeit

import kernels
import more_kernels

import pumice


def launcher(work, device):
    kernel = device.load(work.cuda(), language="cuda").kernel(work.name)
    arrays = {name: device.array(data) for name, data in work.buffers.items()}
    arguments = (*arrays.values(), *work.scalars.values())
    kernel(work.grid, work.block, arguments)
    assert work.is_right(arrays["result"].numpy()), work.name
    return lambda: kernel(work.grid, work.block, arguments)


def main():
    devices = [pumice.Device("cpu", check=check) for check in (False, True)]
    ratios = []
    for make in kernels.WORKLOADS + more_kernels.WORKLOADS:
        work = make()
        plain, checked = (min(timeit.repeat(launcher(work, device), number=1, repeat=50)) for device in devices)
        ratios.append(checked / plain)
        print(f"{work.name:14}{1e3 * plain:7.2f} ms{1e3 * checked:8.2f} ms{ratios[-1]:6.1f}x", flush=True)
    print(f"{statistics.geometric_mean(ratios):.1f}x (geometric mean); worst {max(ratios):.1f}x")


if __name__ == "__main__":
    main()
