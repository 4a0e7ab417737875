"""Pumice's stand-in for nvidia-smi. It describes the GPUs that `pumice exec` presents."""

from __future__ import annotations

import argparse
import signal
import sys
import time
from collections.abc import Callable

from pumice.architecture import presented_architecture
from pumice.cuda.management.inventory import DRIVER_VERSION, Gpu, all_gpus, cuda_version
from pumice.errors import Error

# These exit statuses are in the manual of nvidia-smi, under "Return value".
_INVALID_ARGUMENT = 2
_NOT_FOUND = 6
_OTHER_ERROR = 255
_MEBIBYTE = 1 << 20
_NOT_AVAILABLE = "[N/A]"
_FORMAT_WORDS = {"csv", "noheader", "nounits"}

_FIELDS: dict[str, Callable[[Gpu], object]] = {
    "timestamp": lambda gpu: time.strftime("%Y/%m/%d %H:%M:%S.000"),
    "driver_version": lambda gpu: DRIVER_VERSION,
    "count": lambda gpu: len(all_gpus()),
    "index": lambda gpu: gpu.slot,
    "name": lambda gpu: gpu.name.replace(",", ""),  # the format has no quoting
    "uuid": lambda gpu: gpu.uuid,
    "pci.bus_id": lambda gpu: gpu.bus_id,
    "pci.domain": lambda gpu: "0x0000",
    "pci.bus": lambda gpu: f"0x{gpu.slot:02X}",
    "pci.device": lambda gpu: "0x00",
    "compute_cap": lambda gpu: presented_architecture().capability,
    "compute_mode": lambda gpu: "Default",
    "memory.total": lambda gpu: gpu.total_bytes // _MEBIBYTE,
    "memory.reserved": lambda gpu: 0,
    "memory.used": lambda gpu: gpu.used_bytes // _MEBIBYTE,
    "memory.free": lambda gpu: gpu.free_bytes // _MEBIBYTE,
    # Each process has GPUs of its own, and this one runs nothing on them.
    "utilization.gpu": lambda gpu: 0,
    "utilization.memory": lambda gpu: 0,
}
_ALIASES = {"gpu_name": "name", "gpu_uuid": "uuid", "gpu_bus_id": "pci.bus_id", "gpu_serial": "serial"}
# The first parts of the names of fields that describe hardware which is not there.
_ABSENT = """
accounting clocks clocks_event_reasons clocks_throttle_reasons display_active display_mode driver_model ecc encoder
enforced fan gom inforom mig pci pcie persistence_mode power pstate retired_pages serial temperature utilization
vbios_version
""".split()
_UNITS = {"memory": "MiB", "utilization": "%", "power": "W", "clocks": "MHz", "fan": "%"}


class _UsageError(Exception):
    def __init__(self, message: str, status: int = _INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.status = status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="nvidia-smi", description=__doc__, allow_abbrev=False)
    actions = parser.add_mutually_exclusive_group()
    actions.add_argument("-L", "--list-gpus", action="store_true", help="list the GPUs, with their UUIDs")
    actions.add_argument("--query-gpu", metavar="FIELDS", help=f"print fields of each GPU: {', '.join(_FIELDS)}")
    actions.add_argument("--query-compute-apps", metavar="FIELDS", help="list other processes: there are none")
    actions.add_argument("--version", action="store_true", help="print the versions")
    parser.add_argument("--format", default="csv", help="csv, with noheader or nounits if wanted")
    parser.add_argument("-i", "--id", help="the indices, UUIDs or bus ids of the GPUs to show")
    return parser


def _chosen_gpus(names: str | None) -> list[Gpu]:
    if names is None:
        return all_gpus()
    chosen = []
    for name in names.split(","):
        matches = [gpu for gpu in all_gpus() if name in (str(gpu.slot), gpu.uuid) or gpu.has_bus_id(name)]
        if not matches:
            raise _UsageError("No devices were found", _NOT_FOUND)
        chosen += matches
    return chosen


def _heading(field: str) -> str:
    unit = _UNITS.get(field.partition(".")[0])
    return f"{field} [{unit}]" if unit else field


def _cell(field: str, gpu: Gpu, style: set[str]) -> str:
    if field not in _FIELDS:
        return _NOT_AVAILABLE
    value = _FIELDS[field](gpu)
    unit = _UNITS.get(field.partition(".")[0])
    return f"{value} {unit}" if unit and "nounits" not in style else str(value)


def _gpu_fields(text: str) -> list[str]:
    fields = [_ALIASES.get(name.strip(), name.strip()) for name in text.split(",")]
    for field in fields:
        if field not in _FIELDS and field.partition(".")[0] not in _ABSENT:
            raise _UsageError(f'Field "{field}" is not a valid field to query.')
    return fields


def _table(fields: list[str], gpus: list[Gpu], format: str) -> list[str]:
    style = {word.strip() for word in format.split(",")}
    if "csv" not in style or not style <= _FORMAT_WORDS:
        raise _UsageError(f"--format is {format!r}, and must be csv, with noheader or nounits if wanted")
    rows = [", ".join(_cell(field, gpu, style) for field in fields) for gpu in gpus]
    return rows if "noheader" in style else [", ".join(map(_heading, fields)), *rows]


def _versions() -> str:
    """Scripts search this line for the words that NVIDIA's has."""
    major, rest = divmod(cuda_version(), 1000)
    return f"NVIDIA-SMI {DRIVER_VERSION}    Driver Version: {DRIVER_VERSION}    CUDA Version: {major}.{rest // 10}"


def _summary(gpus: list[Gpu]) -> list[str]:
    lines = [_versions(), "Pumice presents these GPUs. They are not NVIDIA's hardware.", ""]
    for gpu in gpus:
        memory = f"{gpu.used_bytes // _MEBIBYTE}MiB / {gpu.total_bytes // _MEBIBYTE}MiB"
        lines.append(f"{gpu.slot:3}  {gpu.name}  {gpu.bus_id}  sm_{presented_architecture().number}  {memory}")
    return lines


def _report(options: argparse.Namespace) -> list[str]:
    gpus = _chosen_gpus(options.id)
    if options.version:
        return [_versions()]
    if options.list_gpus:
        return [f"GPU {gpu.slot}: {gpu.name} (UUID: {gpu.uuid})" for gpu in gpus]
    if options.query_gpu is not None:
        return _table(_gpu_fields(options.query_gpu), gpus, options.format)
    if options.query_compute_apps is not None:
        return _table(options.query_compute_apps.split(","), [], options.format)
    return _summary(gpus)


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        lines = _report(_parser().parse_args())
    except _UsageError as error:
        print(error, file=sys.stderr)
        return error.status
    except Error as error:
        print(f"pumice: {error}", file=sys.stderr)
        return _OTHER_ERROR
    for line in lines:
        print(line)
    return 0
