"""Installs packages from conda-forge."""

import argparse
import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, packages: list[str], platform: rattler.Platform) -> None:
    # Another platform's packages run under emulation, on this machine's kernel, so its virtual packages serve too.
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, platforms=[platform, "noarch"], virtual_packages=system)
    await rattler.install(records, prefix, platform=platform, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", type=rattler.Platform, default=rattler.Platform.current())
    parser.add_argument("prefix", type=Path)
    parser.add_argument("packages", nargs="+")
    options = parser.parse_args()
    asyncio.run(install(options.prefix.resolve(), options.packages, options.platform))
    # Rattler's threads may still be running, and one that calls into Python while it shuts down aborts the process.
    os._exit(os.EX_OK)
