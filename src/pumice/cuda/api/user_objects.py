"""User objects: the program's own resources, which live as long as it, a graph or a launch refers to them.

Graphs, executables and launches hold Python's references, and the destructor is queued when the last of them goes.
"""

from __future__ import annotations

import threading
import weakref
from functools import cache

from pumice.cuda import abi
from pumice.cuda.api.streams import call_host_function
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import export
from pumice.cuda.graph import graph_of
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.runtime.queues import Queue
from pumice.runtime.work import HostCall

_MOST_REFERENCES = (1 << 31) - 1  # in one call


class UserObject:
    pass


_BY_HANDLE: weakref.WeakValueDictionary[int, UserObject] = weakref.WeakValueDictionary()
_HELD_BY_PROGRAM: dict[object, int] = {}  # with the count of its references to each
_COUNTING = threading.Lock()


@cache
def _destructor_queue() -> Queue:
    return Queue(SESSION.device.backend)


def _object_of(handle: int) -> UserObject:
    user_object = _BY_HANDLE.get(handle)
    if user_object is None:
        raise CudaError(Status.INVALID_VALUE)
    return user_object


def _retain(counts: dict[object, int], user_object: UserObject, count: int) -> None:
    require(0 < count <= _MOST_REFERENCES)
    with _COUNTING:
        counts[user_object] = counts.get(user_object, 0) + count


def _release(counts: dict[object, int], user_object: UserObject, count: int) -> None:
    with _COUNTING:
        require(0 < count <= min(counts.get(user_object, 0), _MOST_REFERENCES))
        counts[user_object] -= count
        if not counts[user_object]:
            del counts[user_object]


@export("cuUserObjectCreate cudaUserObjectCreate", ">p p p u u")
def create(data: int, destructor: int, count: int, flags: int) -> int:
    require(destructor and flags == abi.CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
    user_object = UserObject()
    _retain(_HELD_BY_PROGRAM, user_object, count)
    destruction = HostCall(lambda: call_host_function(destructor, data))
    weakref.finalize(user_object, _destructor_queue().submit, destruction).atexit = False
    # The session's own table would keep the object alive, so it only supplies the number.
    handle = SESSION.add(user_object)
    SESSION.forget(handle)
    _BY_HANDLE[handle] = user_object
    return handle


@export("cuUserObjectRetain cudaUserObjectRetain", "p u")
def retain(handle: int, count: int) -> None:
    _retain(_HELD_BY_PROGRAM, _object_of(handle), count)


@export("cuUserObjectRelease cudaUserObjectRelease", "p u", always=True)
def release(handle: int, count: int) -> None:
    _release(_HELD_BY_PROGRAM, _object_of(handle), count)


@export("cuGraphRetainUserObject cudaGraphRetainUserObject", "p p u u")
def retain_in_graph(graph_handle: int, handle: int, count: int, flags: int) -> None:
    require_flags(flags, abi.CU_GRAPH_USER_OBJECT_MOVE)
    graph = graph_of(graph_handle)
    user_object = _object_of(handle)
    if flags:
        _release(_HELD_BY_PROGRAM, user_object, count)
    _retain(graph.user_objects, user_object, count)


@export("cuGraphReleaseUserObject cudaGraphReleaseUserObject", "p p u")
def release_from_graph(graph: int, handle: int, count: int) -> None:
    _release(graph_of(graph).user_objects, _object_of(handle), count)
