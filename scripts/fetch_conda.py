"""Installs packages from conda-forge. Usage: fetch_conda.py PREFIX PACKAGE..."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, packages: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]).resolve(), sys.argv[2:]))
