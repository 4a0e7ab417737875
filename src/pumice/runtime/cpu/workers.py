"""The threads that run blocks, one for each core. They hold no GIL; `scheduler.ll` is what they run."""

from __future__ import annotations

import ctypes
import os
import struct
import threading
from functools import cache
from pathlib import Path

from pumice.cache import cached
from pumice.host import CORES
from pumice.ir.program import Size3
from pumice.runtime.cpu.interrupts import Interrupts
from pumice.runtime.cpu.jit import Jit
from pumice.runtime.cpu.memory import Arena, address_of, reserve

WORKSPACE_BYTES = 1200 << 20  # of addresses; only what a kernel touches takes memory

_BATCHES_PER_CORE = 64  # enough to even out the load, few enough not to contend for the counter
_REPORT_ROOM = 4096
_POOL = struct.Struct("=448x" + "Q56x" * 4)
_LAUNCH = struct.Struct("=14Q")


class Pool:
    def __init__(self) -> None:
        jit, text = Jit(), Path(__file__).with_name("scheduler.ll").read_text()
        self.code = jit.load(cached((text, jit.identity), lambda: (None, jit.compile(text)))[1], "launch", "help")
        self.launch = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p)(self.code["launch"])
        self.state = reserve(_POOL.size + 128)
        # A word that stops the launches that Ctrl-C may end, and one for the others.
        self.stops = [ctypes.c_int32.from_buffer(self.state, _POOL.size + offset) for offset in (0, 64)]
        self.interrupts = Interrupts(self.stops[0])
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))  # the helpers still run while Python shuts down
        self.start()
        os.register_at_fork(after_in_child=self.start)

    def start(self) -> None:
        self.workspaces, (sleep, wake) = reserve(CORES * WORKSPACE_BYTES + _REPORT_ROOM), os.pipe()
        os.set_blocking(wake, False)
        _POOL.pack_into(self.state, 0, address_of(self.workspaces) + _REPORT_ROOM, WORKSPACE_BYTES, sleep, wake)
        help = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64)(self.code["help"])
        for worker in range(1, CORES):
            threading.Thread(target=help, args=(address_of(self.state), worker), name="pumice", daemon=True).start()

    def plan(self, block: int, layout: tuple[int, ...], arena: Arena, grid: Size3, watched: bool) -> bytes:
        """What precedes a launch's arguments. `layout` is that of a workspace."""
        blocks, stop = grid[0] * grid[1] * grid[2], ctypes.addressof(self.stops[not watched])
        batch = blocks // (CORES * _BATCHES_PER_CORE) + 1
        return _LAUNCH.pack(address_of(self.state), block, stop, blocks, batch, arena.start, arena.used, *grid, *layout)

    def report_of(self, worker: int) -> tuple[int, ...]:
        """The checker's word, and the thread that it is about."""
        return struct.unpack_from("=QI", self.workspaces, worker * WORKSPACE_BYTES + _REPORT_ROOM - 16)


pool = cache(Pool)
