"""Runs each PTX case on the CPU device as the SPIR-V that a GPU with subgroups of 32 gets, read back in.

Usage: python scripts/round_trip.py ../shared/corpus/ptx ../shared/corpus/traps
"""

import json
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import pumice


def module_data(device: pumice.Device, image: Any) -> pumice.Array:
    array, data = device.zeros(max(image["size"], 1), np.uint8), np.zeros(max(image["size"], 1), np.uint8)
    for at, text in image["chunks"]:
        data[at : at + len(text) // 2] = np.frombuffer(bytes.fromhex(text), np.uint8)
    for at in image["pointers"]:
        data[at : at + 8].view(np.uint64)[0] += np.uint64(array.address)
    array.copy_from(data)
    return array


def launch(device: pumice.Device, path: Path, case: Any, scratch: Path) -> list[pumice.Array]:
    """As docs/usage.md tells a Vulkan program to. Returns the buffers."""
    shader = pumice.compile(path, case["entry"], block=case["block"], shared_bytes=case.get("shared_bytes", 0))
    (entry,) = shader.reflection["entry_points"]
    buffers = [device.array(np.frombuffer(bytes.fromhex(buffer["init"]), np.uint8)) for buffer in case["buffers"]]
    held = {"module_data": module_data(device, shader.reflection["module_data"]), "status": device.zeros(1, np.int32)}
    values = {name: array.address for name, array in held.items()}
    values |= {"static_shared": entry["static_shared_bytes"], "dynamic_shared": case.get("shared_bytes", 0)}
    words = np.zeros(entry["argument_bytes"] // 8, np.uint64)
    for parameter, buffer in zip(entry["parameters"], buffers, strict=True):
        words[parameter["offset"] // 8] = buffer.address
    for name, offset in entry["launch_values"].items():
        words[offset // 8] = values.get(name) or device.services.address_of(name)
    if entry["arguments_by"] == "address":
        words = np.array([held.setdefault("arguments", device.array(words)).address], np.uint64)
    scratch.write_bytes(shader.spirv)
    kernel = device.load(scratch).kernel(entry["name"])
    kernel(case["grid"], None, [words.tobytes()] * len(kernel.signature.parameters))
    assert not held["status"].numpy()[0], "the kernel reported a fault"
    return buffers


def main() -> int:
    folders, device, passed, failed = [*map(Path, sys.argv[1:])], pumice.Device("cpu"), 0, 0
    sys.path.insert(0, str(folders[0].parent.parent / "yardstick"))
    check_buffer = import_module("conform").check_buffer
    cases = [(folder, case) for folder in folders for case in json.loads((folder / "cases.json").read_text())]
    with tempfile.NamedTemporaryFile(suffix=".spv") as scratch:
        for folder, case in cases:
            if not (case["file"].endswith((".ptx", ".cu")) and case.get("buffers")):
                continue
            try:
                buffers = launch(device, folder / case["file"], case, Path(scratch.name))
                for number, (array, buffer) in enumerate(zip(buffers, case["buffers"], strict=True)):
                    if buffer["expect"]:
                        check_buffer(str(number), array.numpy().tobytes(), buffer, case["compare"])
                passed += 1
            except Exception as error:
                print(f"{case['file']}: {type(error).__name__}: {error}", flush=True)
                failed += 1
    print(f"{passed} of {passed + failed} cases give the right values")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
