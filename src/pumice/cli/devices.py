"""List the devices that can run kernels here, or test one against the CPU.

pumice devices
pumice devices --test vulkan:1
"""

from __future__ import annotations

import argparse

import pumice


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--test",
        nargs="?",
        const="vulkan",
        metavar="DEVICE",
        help="compare a device's results with the CPU's, and print a report (default: vulkan)",
    )


def execute(options: argparse.Namespace) -> None:
    from pumice.runtime.device import vulkan_adapters

    if options.test is not None:
        from pumice.self_test.report import report_on

        report_on(options.test)
        return
    print(f"{'cpu':10}{pumice.Device('cpu').description}")
    try:
        adapters = vulkan_adapters()
    except pumice.UnsupportedError as error:
        print(f"{'vulkan':10}unavailable: {error}")
        return
    for name in (f"vulkan:{index}" for index in range(len(adapters))):
        try:
            device = pumice.Device(name)
            print(f"{name:10}{device.description}, subgroups of {device.target.subgroup_size}")
        except pumice.Error as error:
            print(f"{name:10}unusable: {error}")
