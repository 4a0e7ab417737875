import functools
import os
import platform
import subprocess
from unittest import mock

import pumice

HEADER = ".version 8.8\n.target sm_80\n.address_size 64\n"


# The same compiler, told that the processor has no more than AVX2, or than its architecture's baseline.
NARROW_CPU = "x86-64-v3" if platform.machine() == "x86_64" else "generic"


@functools.cache
def open_device(name):
    if name == "narrow-cpu":
        with mock.patch.dict(os.environ, PUMICE_CPU=NARROW_CPU):
            return pumice.Device("cpu")
    return pumice.Device("cpu", check=True) if name == "checking-cpu" else pumice.Device(name)


def ptx_kernel(device, text, name=None):
    module = device.load(HEADER + text, language="ptx")
    return module.kernel(name or module.kernel_names[0])


def cuda_kernel(device, text, name=None, **options):
    module = device.load(text, language="cuda", **options)
    return module.kernel(name or module.kernel_names[0])


def assert_valid_spirv(spirv, environment="vulkan1.3"):
    command = ["spirv-val", "--target-env", environment, "-"]
    done = subprocess.run(command, input=spirv, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


def glslang(path, *flags):
    """The reference compiler's SPIR-V."""
    output = path.with_suffix(".reference.spv")
    subprocess.run(["glslang", "--quiet", "-V", "--target-env", "vulkan1.3", *flags, path, "-o", output], check=True)
    return output


def disassembly(spirv):
    return subprocess.run(["spirv-dis", "-"], input=spirv, capture_output=True, check=True).stdout.decode()


def seeds(count):
    """`PUMICE_TEST_SEEDS` is another count, or `FIRST:END`."""
    return range(*map(int, os.environ.get("PUMICE_TEST_SEEDS", str(count)).split(":")))


def glsl_kernel(device, body, head="", **options):
    text = f"#version 460\n{head}\nvoid main() {{\n{body}\n}}\n"
    return device.load(text, language="glsl").kernel("main", **options)
