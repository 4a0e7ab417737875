"""The threads that run blocks, one for each core. They never enter Python; `scheduler.ll` is what they run."""

from __future__ import annotations

import ctypes
import os
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakSet

from pumice.cache import cached
from pumice.float_mode import FE_DEFAULT
from pumice.host import CORES, MAX_CORES
from pumice.ir.abi import FAULT_BITS, SUM_ENTRY_BYTES
from pumice.ir.signature import Size3
from pumice.runtime.address_space import address_of, reserve
from pumice.runtime.cpu.interrupts import INTERRUPTS
from pumice.runtime.cpu.jit import Jit
from pumice.runtime.cpu.memory import Arena
from pumice.runtime.cpu.templates import fill_in
from pumice.runtime.cpu.workspaces import Layout, Workspaces
from pumice.runtime.signals import signals_blocked

_BATCHES_PER_WORKER = 64  # enough to even out the load, few enough not to contend for the counter
_POLLS_BEFORE_SLEEP = 400  # a helper that yields this often stays awake between the launches of a Python loop
_CACHE_LINE_BYTES = 64
_WORKER_SHIFT = FAULT_BITS
_BLOCK_SHIFT = _WORKER_SHIFT + (MAX_CORES - 1).bit_length()
FOREIGN_FLOAT_MODE = 1 << _WORKER_SHIFT  # no failure has this outcome, since its fault would be 0


def _on_own_cache_lines(*names: str) -> list[tuple[str, Any]]:
    fields: list[tuple[str, Any]] = []
    for name in names:
        fields += [(name, ctypes.c_int32), (f"after_{name}", ctypes.c_char * (_CACHE_LINE_BYTES - 4))]
    return fields


class Pool(ctypes.Structure):
    """What the workers share. Python sets only the pipes. The scheduler uses up to 64 bits of each line."""

    _fields_ = _on_own_cache_lines(
        "taken",  # 1 while a launch has the workers
        "ticket",  # counts the launches that have asked for help
        "open_launch",  # the Launch that helpers may still join, or null
        "working",  # counts the helpers that have joined it
        "asleep",  # counts the helpers that wait on the pipe
        "started",  # counts the helpers, and so gives each its number
        "next_block",
        "outcome",  # the first failure of the launch
        "sleep_pipe",
        "wake_pipe",
        "stop",  # kernels end when this holds a fault's number. Launches that Ctrl-C may end use another word
    )


class Launch(ctypes.Structure):
    """What the workers need to know of one launch. The kernel's arguments follow it."""

    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("pool", "kernel", "stop", "workspaces")),
        *((name, ctypes.c_uint64) for name in ("workspace_bytes", "memory_start", "memory_bytes")),
        *((name, ctypes.c_uint64) for name in ("blocks", "batch", "grid_x", "grid_y", "grid_z")),
        *((name, ctypes.c_uint64) for name in ("shared_offset", "private_offset", "frame_offset", "sums_bytes")),
    ]


class Failure(NamedTuple):
    fault: int
    worker: int
    block: int  # counted along x, then y, then z

    @staticmethod
    def unpack(word: int) -> Failure:
        return Failure(word % (1 << FAULT_BITS), (word >> _WORKER_SHIFT) % MAX_CORES, word >> _BLOCK_SHIFT)


def _scheduler_text() -> str:
    """`$LOAD_LAUNCH` loads each field of `%launch` into a value of the same name."""
    loads = []
    for name, kind, *_ in Launch._fields_:
        loads.append(f"%{name}.at = getelementptr i8, ptr %launch, i64 {getattr(Launch, name).offset}")
        loads.append(f"%{name} = load {'ptr' if kind is ctypes.c_void_p else 'i64'}, ptr %{name}.at, align 1")
    return fill_in(
        Path(__file__).with_name("scheduler.ll"),
        Pool,
        LOAD_LAUNCH="\n".join(loads),
        LAUNCH_BYTES=ctypes.sizeof(Launch),
        WORKER_SHIFT=_WORKER_SHIFT,
        BLOCK_SHIFT=_BLOCK_SHIFT,
        SUM_ENTRY_BYTES=SUM_ENTRY_BYTES,
        MAX_WORKERS=MAX_CORES,
        POLLS_BEFORE_SLEEP=_POLLS_BEFORE_SLEEP,
        FOREIGN_FLOAT_MODE=FOREIGN_FLOAT_MODE,
        FE_DEFAULT=FE_DEFAULT,
    )


class Workers:
    """The thread that launches, and a helper for each further core. All CPU devices share them."""

    def __init__(self) -> None:
        jit = Jit()
        _, code = cached(("scheduler", jit.identity), lambda: (None, jit.compile(_scheduler_text())))
        self.code = jit.load(code, "launch", "help")
        self.launch = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p)(self.code["launch"])
        self.pool_pages = reserve(ctypes.sizeof(Pool))
        self.all_workspaces: WeakSet[Workspaces] = WeakSet()
        self.largest_workspaces: Workspaces | None = None
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))  # the helpers still run while Python shuts down
        self.start_helpers()
        os.register_at_fork(after_in_child=self.restart_after_fork)

    def start_helpers(self) -> None:
        """If the process may not have a thread for each core, launches make do with fewer."""
        pool = Pool.from_buffer(self.pool_pages)
        pool.sleep_pipe, pool.wake_pipe = os.pipe()
        os.set_blocking(pool.wake_pipe, False)
        create_thread = ctypes.CDLL(None).pthread_create
        create_thread.argtypes = [ctypes.c_void_p] * 4
        thread = ctypes.c_void_p()
        self.count = 1
        with signals_blocked():
            while self.count < CORES:
                if create_thread(ctypes.byref(thread), None, self.code["help"], ctypes.addressof(pool)) != 0:
                    break
                self.count += 1

    def restart_after_fork(self) -> None:
        """Another thread may have been in the midst of a launch."""
        self.pool_pages[:] = bytes(ctypes.sizeof(Pool))
        for workspaces in self.all_workspaces:
            workspaces.clear()
        self.start_helpers()

    def workspaces_for(self, layout: Layout) -> Workspaces:
        """The caller keeps the result for as long as it launches with it."""
        workspaces = self.largest_workspaces
        if workspaces is None or workspaces.stride < layout.total_bytes:
            workspaces = self.largest_workspaces = Workspaces(CORES, layout.total_bytes)
            self.all_workspaces.add(workspaces)
        return workspaces

    def describe_launch(
        self, kernel: int, grid: Size3, layout: Layout, workspaces: Workspaces, arena: Arena, is_interruptible: bool
    ) -> bytes:
        pool = address_of(self.pool_pages)
        launch = Launch(
            pool=pool,
            kernel=kernel,
            stop=ctypes.addressof(INTERRUPTS.stop) if is_interruptible else pool + Pool.stop.offset,
            workspaces=workspaces.start,
            workspace_bytes=workspaces.stride,
            memory_start=arena.start,
            memory_bytes=arena.used,
            blocks=prod(grid),
            batch=prod(grid) // (self.count * _BATCHES_PER_WORKER) + 1,
            shared_offset=layout.shared_offset,
            private_offset=layout.private_offset,
            frame_offset=layout.frame_offset,
            sums_bytes=layout.sums_bytes,
        )
        launch.grid_x, launch.grid_y, launch.grid_z = grid
        return bytes(launch)


@cache
def shared_workers() -> Workers:
    return Workers()
