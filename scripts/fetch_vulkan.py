"""Installs lavapipe, the validation layers, SPIRV-Tools and glslang from conda-forge into the prefix given."""

import asyncio
import shutil
import sys
from pathlib import Path

import rattler

PACKAGES = ["mesa-lavapipe >=26.2", "libvulkan-loader", "vulkan-validation-layers", "spirv-tools", "glslang"]
# Only these go on the search paths, so that the rest of the environment shadows nothing of the system's.
EXPOSED = [
    "bin/spirv-val",
    "bin/spirv-dis",
    "bin/spirv-opt",
    "bin/glslang",
    "lib/libvulkan.so.1",
    "lib/libVkLayer_khronos_validation.so",
    "lib/libstdc++.so.6",
]


async def install(prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def main() -> None:
    prefix = Path(sys.argv[1]).resolve()
    asyncio.run(install(prefix))
    shutil.rmtree(prefix / "exposed", ignore_errors=True)
    (prefix / "exposed").mkdir()
    for path in map(Path, EXPOSED):
        (prefix / "exposed" / path.name).symlink_to(prefix / path)


if __name__ == "__main__":
    main()
