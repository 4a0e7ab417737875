"""The threads that run blocks. They never enter Python; `scheduler.ll` is what they run."""

from __future__ import annotations

import ctypes
import os
import random
import time
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakSet

from pumice.cache import cached
from pumice.float_mode import FE_DEFAULT
from pumice.host import CORES, MAX_CORES
from pumice.ir import abi
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.signature import Size3
from pumice.runtime.address_space import PRIVATE_PAGES, READ_AND_WRITE, address_of, reserve
from pumice.runtime.cpu.jit import Jit
from pumice.runtime.cpu.templates import fill_in
from pumice.runtime.cpu.workspaces import HEADER_BYTES, Layout, Workspaces
from pumice.signals import signals_blocked

_BATCHES_PER_WORKER = 64  # enough to even out the load, few enough not to contend for the counter
_POLLS_BEFORE_SLEEP = 400  # a helper that yields this often stays awake between the launches of a Python loop
_CACHE_LINE_BYTES = 64
FOREIGN_FLOAT_MODE = 1  # no Failure has this address

# This many blocks of a launch make progress together. Each that waits for a later one takes a thread.
RESIDENT_BLOCKS = 1024
# A launch whose blocks spin gets more threads after this long without progress. A shorter wait would mistake a thread
# that has lost its core for a block that has no thread.
_PATIENCE_NANOSECONDS = 1_000_000
# Waking a thread takes a few microseconds, so sleepers that each wait this long per sleeper leave most of a core free.
_SLEEP_MICROSECONDS_PER_THREAD = 20
# A block that goes on waiting sleeps for one more such period each time that it has slept this often, up to a limit.
_SLEEPS_PER_STEP = 2
_LONGEST_SLEEP_FACTOR = 16
_RETRY_MICROSECONDS = 100  # for a launch that finds no room for a workspace until another ends

# A block may make this many accesses that would have stopped it on a GPU. With more, it has probably run away.
_MOST_FATAL_REPORTS = 1 << 16
# The scheduler keeps the running block's number, and its count of such reports, at these offsets from a workspace.
_BLOCK_OFFSET = -48
_FATAL_REPORTS_OFFSET = -56
# A block that may wait for an earlier one is moved only within a run of this many blocks, which all fit on threads.
_SHUFFLED_WAITING_BLOCKS = 16

_Structure = TypeVar("_Structure", bound=ctypes.Structure)


def coordinates(number: int, size: Size3) -> Size3:
    """Blocks and threads are counted along x, then y, then z."""
    width, height, _ = size
    return number % width, number // width % height, number // (width * height)


def _on_own_cache_lines(*names: str) -> list[tuple[str, Any]]:
    fields: list[tuple[str, Any]] = []
    for name in names:
        fields += [(name, ctypes.c_int32), (f"after_{name}", ctypes.c_char * (_CACHE_LINE_BYTES - 4))]
    return fields


class Pool(ctypes.Structure):
    """What the workers share. Python sets only the pipes. The scheduler uses up to 64 bits of each line."""

    _fields_ = _on_own_cache_lines(
        "first_workspace_taken",  # 1 while a launching thread has the workspace that no helper uses
        "helpers_taken",  # 1 while a launch has the helpers
        "ticket",  # counts the launches that have asked for help
        "open_job",  # the Job that helpers may still join, or null
        "working",  # counts the helpers that have joined it
        "asleep",  # counts the helpers that wait on the pipe
        "started",  # counts the helpers, and so gives each its number
        "sleep_pipe",
        "wake_pipe",
    )


class Launch(ctypes.Structure):
    """What the workers need to know of one launch. The kernel's arguments follow it.

    Kernels end when the word at `given_stop` holds a fault's number. If that is null, the job has a word of its own.
    """

    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("pool", "kernel", "given_stop", "workspaces")),
        *(
            (name, ctypes.c_uint64)
            for name in ("workspace_stride", "used_workspace_bytes", "memory_start", "memory_bytes")
        ),
        *((name, ctypes.c_uint64) for name in ("blocks", "batch", "first_extra_threads", "grid_x", "grid_y", "grid_z")),
        *((name, ctypes.c_uint64) for name in ("shared_offset", "private_offset", "frame_offset", "bytes_of_a_sum")),
        # The seed chooses the order of the blocks, among those whose numbers differ only in the shuffled bits.
        *((name, ctypes.c_uint64) for name in ("seed", "shuffled_bits", "wants_helpers")),
    ]


class Report(ctypes.Structure):
    """One of the checker's reports, in a list."""

    _fields_ = [(name, ctypes.c_uint64) for name in ("next", "word", "detail", "block", "thread")]


class Failure(ctypes.Structure):
    """The fault that has stopped a launch, or 0, with its block. The checker's reports need not have stopped it."""

    _fields_ = [(name, ctypes.c_uint64) for name in ("fault", "block", "first_report")]

    @staticmethod
    def take(address: int) -> tuple[Failure, list[Report]]:
        """Returns what the scheduler has allocated, with the oldest report first, and frees it."""
        failure = _take(Failure, address)
        reports = []
        address = failure.first_report
        while address:
            reports.append(_take(Report, address))
            address = reports[-1].next
        return failure, reports[::-1]


def _take(structure: type[_Structure], address: int) -> _Structure:
    copy = structure.from_buffer_copy(structure.from_address(address))
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return copy


class Job(ctypes.Structure):
    """The state of a launch in progress. It lies on the launching thread's stack, and Python never sees one."""

    _fields_ = [
        *_on_own_cache_lines("next_block"),
        # Blocks read these all the time, and they change only on a failure.
        ("launch", ctypes.c_void_p),
        ("own_stop", ctypes.c_uint64),
        ("failure", Failure),
        ("after_failure", ctypes.c_char * (_CACHE_LINE_BYTES - 16 - ctypes.sizeof(Failure))),
        *((name, ctypes.c_uint64) for name in ("extra_threads", "claimed_at_last_stall", "stalled_since")),
        ("has_fatal_report", ctypes.c_uint64),
    ]


def _field_pointers(structure: type[ctypes.Structure], base: str) -> list[str]:
    names = [name for name, *_ in structure._fields_ if not name.startswith("after_")]
    return [f"%{base}.{name} = getelementptr i8, ptr %{base}, i64 {getattr(structure, name).offset}" for name in names]


def _scheduler_text() -> str:
    """`$OPEN_POOL` defines a pointer such as `%pool.ticket` to each field of `%pool`.

    `$OPEN_JOB` does the same for `%job`. It also loads each field of the job's Launch into a value of the same name,
    and defines `%stop`, which points to the launch's stop word.
    """
    open_job = [*_field_pointers(Job, "job"), "%launch = load ptr, ptr %job.launch", *_field_pointers(Launch, "launch")]
    for name, kind, *_ in Launch._fields_:
        open_job.append(f"%{name} = load {'ptr' if kind is ctypes.c_void_p else 'i64'}, ptr %launch.{name}, align 1")
    open_job.append("%has.own.stop = icmp eq ptr %given_stop, null")
    open_job.append("%stop = select i1 %has.own.stop, ptr %job.own_stop, ptr %given_stop")
    return fill_in(
        Path(__file__).with_name("scheduler.ll"),
        Job,
        Failure,
        Report,
        OPEN_JOB="\n".join(open_job),
        OPEN_POOL="\n".join(_field_pointers(Pool, "pool")),
        LAUNCH_BYTES=ctypes.sizeof(Launch),
        JOB_BYTES=ctypes.sizeof(Job),
        JOB_WORDS=ctypes.sizeof(Job) // ctypes.sizeof(ctypes.c_uint64),
        FAILURE_BYTES=ctypes.sizeof(Failure),
        CACHE_LINE_BYTES=_CACHE_LINE_BYTES,
        HEADER_BYTES=HEADER_BYTES,
        SUM_ENTRY_BYTES=abi.SUM_ENTRY_BYTES,
        TABLE_BYTES=abi.TABLE_BYTES,
        REPORT_BYTES=ctypes.sizeof(Report),
        REPORT_FUNCTION_OFFSET=abi.REPORT_FUNCTION_OFFSET,
        ADDRESS_BITS=abi.ADDRESS_BITS,
        ABANDONED=abi.ABANDONED,
        MOST_FATAL_REPORTS=_MOST_FATAL_REPORTS,
        FATAL_REPORTS_OFFSET=_FATAL_REPORTS_OFFSET,
        BLOCK_OFFSET=_BLOCK_OFFSET,
        LUCK_OFFSET=abi.LUCK_OFFSET,
        STALL_FUNCTION_OFFSET=abi.STALL_FUNCTION_OFFSET,
        STALL_CONTEXT_OFFSET=abi.STALL_CONTEXT_OFFSET,
        MAX_WORKERS=MAX_CORES,
        MOST_EXTRA_THREADS=RESIDENT_BLOCKS - 1,
        POLLS_BEFORE_SLEEP=_POLLS_BEFORE_SLEEP,
        PATIENCE_NANOSECONDS=_PATIENCE_NANOSECONDS,
        SLEEP_MICROSECONDS_PER_THREAD=_SLEEP_MICROSECONDS_PER_THREAD,
        SLEEPS_PER_STEP=_SLEEPS_PER_STEP,
        LONGEST_SLEEP_FACTOR=_LONGEST_SLEEP_FACTOR,
        RETRY_MICROSECONDS=_RETRY_MICROSECONDS,
        FOREIGN_FLOAT_MODE=FOREIGN_FLOAT_MODE,
        FE_DEFAULT=FE_DEFAULT,
        CLOCK_MONOTONIC=time.CLOCK_MONOTONIC,
        READ_AND_WRITE=READ_AND_WRITE,
        PRIVATE_PAGES=PRIVATE_PAGES,
    )


class Workers:
    """The thread that launches, and a helper for each further core. All CPU devices share them."""

    def __init__(self) -> None:
        jit = Jit()
        _, code = cached(("scheduler", jit.identity), lambda: (None, jit.compile(_scheduler_text())))
        self.code = jit.load([code], "launch", "help")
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
        self,
        kernel: int,
        grid: Size3,
        layout: Layout,
        workspaces: Workspaces,
        memory: range,
        stop: int,
        plan: LaunchPlan,
        seed: int | None,
        most_blocks_alone: int,
    ) -> bytes:
        """A block that may wait must not hold up a batch of others, so such a kernel's blocks go out one by one.

        A launch with a seed goes without the helpers, so that its order can be repeated.
        """
        launch = Launch(
            pool=address_of(self.pool_pages),
            kernel=kernel,
            given_stop=stop,
            workspaces=workspaces.start,
            workspace_stride=workspaces.stride,
            used_workspace_bytes=layout.total_bytes,
            memory_start=memory.start,
            memory_bytes=len(memory),
            blocks=prod(grid),
            batch=1 if plan.may_wait else prod(grid) // (self.count * _BATCHES_PER_WORKER) + 1,
            # A kernel that synchronises its grid is sure to need a thread for each block.
            first_extra_threads=RESIDENT_BLOCKS if abi.LaunchValue.GRID_WORKSPACE in plan.launch_values else 1,
            shared_offset=layout.shared_offset,
            private_offset=layout.private_offset,
            frame_offset=layout.frame_offset,
            bytes_of_a_sum=plan.deferred_sum_bytes,
        )
        launch.grid_x, launch.grid_y, launch.grid_z = grid
        launch.wants_helpers = prod(grid) > most_blocks_alone and seed is None
        if seed is not None:
            shuffled = min(prod(grid), _SHUFFLED_WAITING_BLOCKS) if plan.may_wait else prod(grid)
            launch.seed = random.Random(seed).getrandbits(64)
            launch.shuffled_bits = (shuffled - 1).bit_length()
            launch.batch = 1
        return bytes(launch)


@cache
def shared_workers() -> Workers:
    return Workers()
