"""Spreads the compiling of many kernels over all cores.

Only the commands do this, since a library must not fork a program that may have threads.
"""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from math import ceil
from multiprocessing import get_context
from typing import Any, TypeVar

from pumice.host import CORES
from pumice.ir.pickling import dumps, loads
from pumice.source import Source

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCHES = 8 * CORES  # enough to even out the work
_job: list[Callable[[Any], Any]] = []  # a worker gets its function by forking, since a closure does not pickle


def _start(function: Callable[[Any], Any]) -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent alone reports Ctrl-C
    _job.append(function)


def _do(item: object) -> Any:
    return _job[0](item)


def map_on_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    with ProcessPoolExecutor(min(CORES, len(items) or 1), get_context("fork"), _start, (function,)) as pool:
        yield from pool.map(_do, items)


def map_to_programs(function: Callable[[str], Result], names: Sequence[str], files: Sequence[Source]) -> list[Result]:
    """Map a function whose results hold IR. A result that is nested too deeply to pickle is made again here.

    The results may refer to the `files`, which need not travel with them.
    """

    def packed(batch: Sequence[str]) -> bytes | None:
        try:
            return dumps([*map(function, batch)], files)
        except RecursionError:
            return None

    size = ceil(len(names) / _BATCHES)
    batches = [names[start : start + size] for start in range(0, len(names), size)]
    results: list[Result] = []
    for data, batch in zip(map_on_cores(packed, batches), batches, strict=True):
        results += map(function, batch) if data is None else loads(data, files)
    return results
