"""Dynamic parallelism: runs the launches, copies and fills that kernels ask for.

No kernel can wait for its children, so they run after their parent's threads have ended, and inside the parent's
place in its stream. A grid is complete only when its children are, so the order is depth first.
"""

from __future__ import annotations

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pumice.cuda.api.child_tables import start_of_workspace, table_of
from pumice.cuda.api.modules import Function
from pumice.cuda.api.registration import function_of
from pumice.cuda.device_graphs import Environment
from pumice.cuda.session import SESSION
from pumice.cuda.status import say
from pumice.ir.abi import MAX_GRID, LaunchValue
from pumice.ir.signature import Size3
from pumice.library import child_launches
from pumice.library.child_launches import ARGUMENTS, Header, Request, Transfer
from pumice.runtime.backend import Backend
from pumice.runtime.device import Device
from pumice.runtime.kernel import Kernel
from pumice.runtime.launches import Launch

_TRANSFER_PTX = Path(__file__).parent.parent / "transfer.ptx"
_TRANSFER_THREADS = 256
# The workspaces that no running launch has borrowed, by their back end and their size.
_SPARE_WORKSPACES: defaultdict[tuple[Backend, int], list[int]] = defaultdict(list)


class _Grid(NamedTuple):
    kernel: Kernel
    is_parent: bool
    grid: Size3
    block: Size3
    arguments: bytes
    shared_bytes: int = 0


def is_parent(function: Function) -> bool:
    return function.code.library.is_parent(function.name)


@cache
def _transfer_kernel(device: Device) -> Kernel:
    return device.load(_TRANSFER_PTX).kernel("device_side_transfer")


@contextmanager
def _borrowed_workspace(backend: Backend, size: int) -> Iterator[int]:
    size = 1 << size.bit_length()  # so that there are few sizes
    spare = _SPARE_WORKSPACES[backend, size]
    try:
        workspace = spare.pop()
    except IndexError:
        workspace = backend.allocate(size)
    try:
        yield workspace
    finally:
        spare.append(workspace)


class ParentLaunch(Launch):
    """A launch of a kernel that may call the device runtime. It ends when all its descendants have."""

    def __init__(self, function: Function, grid: Size3, block: Size3, arguments: bytes, shared_bytes: int) -> None:
        from pumice.frontends.ptx.device_runtime import launches_kernels

        super().__init__(function.kernel, grid, block, arguments, shared_bytes)
        self.stays_in_flight = False
        # Only a kernel in a graph has one, and so may launch graphs.
        self.environment: Environment | None = None
        code = function.code
        linker = code.library.parsed.linker
        self.launches_kernels = launches_kernels(linker, code.library.parsed.entries[function.name])
        functions = {linker.numbers[child]: function_of(code.function(child.name)) for child in linker.children}
        # All that depends on the current context is found here, since `run` may be called on another thread.
        self._children = {address: (child.kernel, is_parent(child)) for address, child in functions.items()}
        self._start = start_of_workspace(functions, {name for unit in linker.units for name in unit.symbols})
        self._header = Header.from_buffer_copy(self._start)
        self._device = SESSION.current.gpu.device

    @property
    def is_short(self) -> bool:
        return False

    def run(self) -> None:
        backend = self.kernel.backend
        header = self._header
        graphs = table_of(list(self.environment.launchable) if self.environment else [])
        with _borrowed_workspace(backend, header.graphs + len(graphs)) as workspace:
            backend.write(workspace, memoryview(self._start))
            backend.write(workspace + header.graphs, memoryview(graphs))
            values = {**(self.values or {}), LaunchValue.GRID_WORKSPACE: workspace}
            # The next grid to run is the last. A stack of its own lets grids nest to any depth.
            pending = [_Grid(self.kernel, True, self.grid, self.block, self.arguments, self.shared_bytes)]
            while pending:
                each = pending.pop()
                own_values = values if each.is_parent else None
                each.kernel.prepare(each.grid, each.block, each.arguments, each.shared_bytes, own_values).run()
                if each.is_parent:
                    backend.finish_launches()
                    pending += reversed(self._take_requests(workspace, each.kernel.name))
            backend.finish_launches()

    def _take_requests(self, workspace: int, parent: str) -> list[_Grid]:
        """Empties the slots, and returns their grids in the order in which they are to run."""
        backend = self.kernel.backend
        header = self._header
        counter = bytearray(child_launches.WORD_BYTES)
        backend.read(workspace + Header.slots_taken.offset, memoryview(counter))
        taken = int.from_bytes(counter, "little")
        if not taken:
            return []
        if taken > header.slot_count:
            limit = f"cudaLimitDevRuntimePendingLaunchCount, which is {header.slot_count}"
            say(f"some launches of {parent} have failed, since it made more than {limit}")
        slots = bytearray(min(taken, header.slot_count) * header.slot_bytes)
        backend.read(workspace + header.slots, memoryview(slots))
        backend.write(workspace + Header.slots_taken.offset, memoryview(bytes(len(counter))))

        requests = {start: Request.from_buffer(slots, start) for start in range(0, len(slots), header.slot_bytes)}
        issued = [start for start, request in requests.items() if request.order]
        # The tail stream waits for all the rest of its grid's work.
        issued.sort(key=lambda start: (requests[start].stream == child_launches.TAIL_STREAM, requests[start].order))
        grids = []
        for start in issued:
            request = requests[start]
            arguments = memoryview(slots)[start + ARGUMENTS :]
            if request.kernel == child_launches.GRAPH:
                assert self.environment
                self.environment.launch(
                    int.from_bytes(arguments[: child_launches.WORD_BYTES], "little"), request.stream
                )
            else:
                grids.append(self._grid_of(request, arguments))
        return [each for each in grids if 0 not in each.grid]

    def _grid_of(self, request: Request, arguments: memoryview) -> _Grid:
        if request.kernel == child_launches.TRANSFER:
            transfer = Transfer.from_buffer_copy(arguments[: ctypes.sizeof(Transfer)])
            blocks_in_row = -(-transfer.width // _TRANSFER_THREADS)
            grid = blocks_in_row, min(transfer.height * transfer.depth, MAX_GRID[1]), 1
            return _Grid(_transfer_kernel(self._device), False, grid, (_TRANSFER_THREADS, 1, 1), bytes(transfer))
        kernel, is_parent = self._children[request.kernel]
        grid = request.grid_x, request.grid_y, request.grid_z
        block = request.block_x, request.block_y, request.block_z
        declared = bytes(arguments[: kernel.signature.declared_bytes])
        return _Grid(kernel, is_parent, grid, block, declared, request.shared_bytes)
