"""Runs each PTX case on the CPU device as the SPIR-V that a GPU with subgroups of 32 gets, read back in.

Usage: python scripts/round_trip.py [--gpu PROFILE] FOLDER...

With one of the GPUs of `gpu_profiles`, the SPIR-V must be valid and need nothing that the GPU lacks. The case also runs
on lavapipe, posing as that GPU. The CPU cannot read back what is meant for subgroups of 64, nor cooperative matrices.

Each folder has a `cases.json`. A case names its `file`, `entry`, `grid` and `block`, and gives each of its `buffers`
in hexadecimal, before (`init`) and after (`expect`, which may be a prefix). `compare` is `bits`, `float` or `approx`.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from gpu_profiles import PROFILES, check_module, lavapipe_as

import pumice
from pumice.backends.spirv.sections import capabilities_of
from pumice.compiler import compile_entries
from pumice.frontends import Options, open_library
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.grammar import Capability
from pumice.ir.target import Target

TOLERANCE = 1e-5


def module_data(device: pumice.Device, image: Any) -> pumice.Array:
    array = device.zeros(max(image["size"], 1), np.uint8)
    data = np.zeros(max(image["size"], 1), np.uint8)
    for at, text in image["chunks"]:
        data[at : at + len(text) // 2] = np.frombuffer(bytes.fromhex(text), np.uint8)
    for at in image["pointers"]:
        data[at : at + 8].view(np.uint64)[0] += np.uint64(array.address)
    array.copy_from(data)
    return array


def upload(device: pumice.Device, case: Any) -> list[pumice.Array]:
    return [device.array(np.frombuffer(bytes.fromhex(buffer["init"]), np.uint8)) for buffer in case["buffers"]]


def compile_for(target: Target, path: Path, case: Any) -> pumice.Shader:
    library = open_library(path, Options())
    # With no limit, the shared memory needs no buffer to stand in for it.
    target = target._replace(dynamic_shared=case.get("shared_bytes", 0), shared_limit=None)
    return compile_entries(library, [library.resolve(case["entry"])], target, block=case["block"])


def launch(device: pumice.Device, shader: pumice.Shader, case: Any, scratch: Path) -> list[pumice.Array]:
    """Launches a case as docs/usage.md tells a Vulkan program to, and returns its buffers."""
    (entry,) = shader.reflection["entry_points"]
    buffers = upload(device, case)
    held = {"module_data": module_data(device, shader.reflection["module_data"]), "status": device.zeros(1, np.int32)}
    values = {name: array.address for name, array in held.items()}
    values |= {"static_shared": entry["static_shared_bytes"], "dynamic_shared": case.get("shared_bytes", 0)}
    words = np.zeros(entry["argument_bytes"] // 8, np.uint64)
    for parameter, buffer in zip(entry["parameters"], buffers, strict=True):
        words[parameter["offset"] // 8] = buffer.address
    for name, offset in entry["launch_values"].items():
        words[offset // 8] = values.get(name) or device.services.address_of(name)
    if entry["arguments_by"] == "address":
        held["arguments"] = device.array(words)
        words = np.array([held["arguments"].address], np.uint64)
    scratch.write_bytes(shader.spirv)
    kernel = device.load(scratch).kernel(entry["name"])
    kernel(case["grid"], None, [words.tobytes()] * len(kernel.signature.parameters))
    assert not held["status"].numpy()[0], "the kernel reported a fault"
    return buffers


def check_buffer(array: pumice.Array, buffer: Any, compare: str) -> None:
    expected = np.frombuffer(bytes.fromhex(buffer["expect"]), buffer["dtype"])
    actual = array.numpy()[: expected.nbytes].view(expected.dtype)
    if compare == "bits" or expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual.view(np.uint8), expected.view(np.uint8))
    elif compare == "float":
        np.testing.assert_array_equal(actual, expected)  # The zeros are equal, and so are all NaNs.
    else:
        tolerance = max(TOLERANCE, 2 * float(np.finfo(expected.dtype).eps))
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def check_buffers(arrays: list[pumice.Array], case: Any) -> None:
    for array, buffer in zip(arrays, case["buffers"], strict=True):
        if buffer["expect"]:
            check_buffer(array, buffer, case["compare"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--gpu", choices=PROFILES)
    options = parser.parse_args()
    folders = options.folders
    profile = PROFILES.get(options.gpu)
    target = profile.target if profile else Target()
    device = pumice.Device("cpu")
    posing = lavapipe_as(profile) if profile else None
    passed = 0
    failed = 0
    cases = [(folder, case) for folder in folders for case in json.loads((folder / "cases.json").read_text())]
    with tempfile.NamedTemporaryFile(suffix=".spv") as scratch:
        for folder, case in cases:
            if not (case["file"].endswith((".ptx", ".cu")) and case.get("buffers")):
                continue
            try:
                path = folder / case["file"]
                shader = compile_for(target, path, case)
                if target.subgroup_size == WARP_SIZE and Capability.CooperativeMatrixKHR not in capabilities_of(
                    shader.spirv
                ):
                    check_buffers(launch(device, shader, case, Path(scratch.name)), case)
                if profile and posing:
                    check_module(shader.spirv, profile)
                    arrays = upload(posing, case)
                    kernel = posing.load(path).kernel(case["entry"])
                    kernel(case["grid"], case["block"], arrays, case.get("shared_bytes", 0))
                    check_buffers(arrays, case)
                passed += 1
            except Exception as error:
                print(f"{case['file']}: {type(error).__name__}: {error}", flush=True)
                failed += 1
    print(f"{passed} of {passed + failed} cases give the right values")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
