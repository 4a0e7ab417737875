"""The limits of a context: the sizes of its stack, its heap and printf's buffer."""

from __future__ import annotations

from pumice.cuda.exports import export
from pumice.cuda.status import Status, require, say
from pumice.library import heap, log
from pumice.passes.control.recursion import STACK_BYTES

# The stack, printf's buffer and the heap have fixed sizes; the other limits are hints.
_CEILINGS = {0: STACK_BYTES, 1: log.BYTES, 2: heap.BYTES}
_limits = {0: 1024, 1: 1 << 20, 2: 8 << 20, 3: 2, 4: 2048, 5: 64, 6: 0}


@export("cuCtxGetLimit cudaDeviceGetLimit", ">z i")
def get_limit(limit: int) -> int:
    require(limit in _limits, Status.UNSUPPORTED_LIMIT)
    return _limits[limit]


@export("cuCtxSetLimit cudaDeviceSetLimit", "i z")
def set_limit(limit: int, value: int) -> None:
    get_limit(limit)
    if value > _CEILINGS.get(limit, value):
        say(f"the {('stack', 'printf buffer', 'heap')[limit]} stays at {_CEILINGS[limit]:,} bytes")
    _limits[limit] = min(value, _CEILINGS.get(limit, value))
