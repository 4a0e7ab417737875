"""The workspace through which a kernel asks the host for more work: dynamic parallelism.

A kernel that calls CUDA's device runtime is launched with a workspace, which starts with a `Header`. Tables of all
that the kernel may ask about follow it, and then come the slots. Each launch, copy or fill takes a slot, which holds
a `Request` and then the arguments. The host runs the requests once the kernel has ended.

Every field is a 64-bit word. A field that locates something is an offset from the start of the workspace.
"""

from __future__ import annotations

from ctypes import Structure, c_uint64

WORD_BYTES = 8
# The programming guide promises this alignment for a parameter buffer, and limits a child's arguments to 4 KB.
ARGUMENT_ALIGNMENT = 64
MAX_ARGUMENT_BYTES = 4096

# The streams that cuda_device_runtime_api.h names. The lower handles are the default streams.
TAIL_STREAM = 3
FIRE_AND_FORGET_STREAM = 4
GRAPH_TAIL_STREAM = 1 << 56
GRAPH_FIRE_AND_FORGET_STREAM = 2 << 56
GRAPH_SIBLING_STREAM = 3 << 56
# A request with this in place of a kernel's address is a copy or a fill, and its arguments are a `Transfer`.
TRANSFER = 0
# A request with this in place of a kernel's address launches a graph, and its argument is the graph's handle.
GRAPH = 1
# Neither a block's warps nor a multiprocessor's blocks can be more than this.
OCCUPANCY_STEPS = 32


def _words(names: str) -> list[tuple[str, type[c_uint64]]]:
    return [(name, c_uint64) for name in names.split()]


class Header(Structure):
    """The kernel changes only the first three fields."""

    _fields_ = [
        # The slots that threads have asked for, which may be more than there are.
        ("slots_taken", c_uint64),
        ("requests_issued", c_uint64),
        ("handles_made", c_uint64),
        *_words("slots slot_count slot_bytes"),
        *_words("device device_count version cache_config shared_config"),
        # Each of these locates a table: a count, and then that many words.
        *_words("attributes limits error_names error_descriptions"),
        # This table locates a `Child` for each address that a kernel has, and holds 0 for the others.
        ("children", c_uint64),
        ("unknown_error", c_uint64),
        # This locates a table of the handles of the graphs that the kernel may launch. It follows the slots.
        ("graphs", c_uint64),
    ]


class Child(Structure):
    """Describes a kernel that the device may launch."""

    _fields_ = [
        *_words("max_threads max_dynamic_shared"),
        # The block that the kernel requires, or zeros.
        *_words("required_x required_y required_z"),
        # This locates a table of the words of cudaFuncAttributes.
        ("attributes", c_uint64),
        # How many blocks of 1, 2, 3... warps a multiprocessor holds.
        ("blocks_by_warps", c_uint64 * OCCUPANCY_STEPS),
        # The least dynamic shared memory with which 1, 2, 3... blocks no longer fit on a multiprocessor.
        ("too_much_shared", c_uint64 * OCCUPANCY_STEPS),
    ]


class Request(Structure):
    _fields_ = [
        # The request's place in the order of issue, from 1. It is 0 for a slot that was taken but never issued.
        ("order", c_uint64),
        *_words("stream kernel shared_bytes grid_x grid_y grid_z block_x block_y block_z"),
    ]


class Transfer(Structure):
    """A fill has no source, and stores `value` in each byte."""

    _fields_ = [
        *_words("to to_row_pitch to_slice_pitch"),
        *_words("source source_row_pitch source_slice_pitch"),
        *_words("width height depth value"),
    ]


# Where a slot's arguments start.
ARGUMENTS = 2 * ARGUMENT_ALIGNMENT
