"""What generated code and the runtime must agree on. Both take these constants from here."""

from __future__ import annotations

from enum import StrEnum, auto

# Metal's limit on the arguments of a kernel that are in threadgroup memory.
MAX_SHARED_PARTS = 31
_HOST_RANGE_COUNT = 3
_HOST_RANGE_FIELDS = ("HOST_START", "HOST_SIZE", "HOST_SHIFT")


class LaunchValue(StrEnum):
    """A 64-bit value that the runtime passes to a kernel besides its arguments. The reflection shows these names."""

    _ignore_ = "arena axis family field part"

    # The addresses of the module's variables and of the kernel's tables of constants.
    MODULE_DATA = auto()
    CONSTANT_DATA = auto()
    # The addresses of the buffers behind printf, malloc, the clock, and volatile accesses of 16 bytes.
    LOG = auto()
    HEAP = auto()
    CLOCK = auto()
    LOCKS = auto()
    # The bytes of shared memory.
    STATIC_SHARED = auto()
    DYNAMIC_SHARED = auto()
    # A zero that no compiler can see through.
    ZERO = auto()

    # A number that differs for each launch, and the address of the grid's barrier or of its requests for launches.
    LAUNCH_NUMBER = auto()
    GRID_WORKSPACE = auto()
    # The address of the profiler's counters for this launch.
    COUNTERS = auto()
    # The handle of the graph that the launch is part of, if the device may launch that graph.
    CURRENT_GRAPH = auto()
    # The offset of each of Metal's arguments in dynamic shared memory, such as `shared_start_1`.
    for part in range(MAX_SHARED_PARTS):
        vars()[f"SHARED_START_{part}"] = auto()
    # What one launch must know of the others that make up a Metal dispatch with ragged edges.
    for family in ("EARLIER_GROUPS", "OTHER_GROUPS", "EARLIER_THREADS", "OTHER_THREADS", "MISSING_THREADS"):
        for axis in "XYZ":
            vars()[f"{family}_{axis}"] = auto()

    # On Vulkan: the address of the word that takes a fault's number, and that of the stand-in for shared memory.
    STATUS = auto()
    SCRATCH = auto()
    # On Vulkan: the whole grid, and the number of this dispatch's first block in it.
    GRID_X = auto()
    GRID_Y = auto()
    GRID_Z = auto()
    FIRST_BLOCK = auto()
    # On Vulkan: each range of addresses that are the host's, and what to add to one to get the device's.
    for arena in range(_HOST_RANGE_COUNT):
        for field in _HOST_RANGE_FIELDS:
            vars()[f"{field}_{arena}"] = auto()

    # On the CPU: the range of device memory, and the address of this worker's table of deferred sums.
    MEMORY_START = auto()
    MEMORY_SIZE = auto()
    SUMS = auto()
    # On the CPU: the lowest address whose sum may be deferred, in a kernel that might read its own counters.
    FIRST_DEFERRED = auto()
    # On the CPU: the addresses of the tables of attached ranges, for those that may be read and that may be written.
    READABLE_RANGES = auto()
    WRITABLE_RANGES = auto()
    # For the checker: the launch's slate, and the bytes of device memory that it covers. See `slates`.
    SLATE = auto()
    SLATE_SIZE = auto()
    COVERED = auto()
    # For the checker: the offset in the slate at which the releases end and the tags start.
    TAGS_START = auto()
    # For the checker: the lowest tag that belongs to this launch.
    FIRST_TAG = auto()
    # For the checker: a bit for each pointer among the arguments whose allocation the kernel may write.
    WATCHED = auto()
    # For the checker: whether the launch marks what it touches.
    LEAVES_MARKS = auto()


# The CPU's scheduler passes these as parameters of their own, in this order, and not among the arguments.
WORKER_VALUES = (LaunchValue.MEMORY_START, LaunchValue.MEMORY_SIZE, LaunchValue.SUMS)
LAUNCH_VALUE_BYTES = 8
HOST_RANGES = [[LaunchValue[f"{field}_{part}"] for field in _HOST_RANGE_FIELDS] for part in range(_HOST_RANGE_COUNT)]

# On the CPU, accesses whose addresses differ by no more than this many bytes share one test of their bounds.
NEAR = 4096
# So every range of the CPU's memory has this many accessible bytes on either side.
MARGIN = 4 * NEAR

# A worker's table of deferred sums. Each entry is a 64-bit address, and then the sum that is owed to it.
SUM_ENTRY_BYTES = 16
TABLE_BYTES = 4096 * SUM_ENTRY_BYTES

# The locks that make a volatile access of 16 bytes indivisible on Vulkan. Each is a word.
LOCK_BYTES = 16 << 10

# A block on the CPU returns 0, or the number of a fault in this many bits. The two highest numbers are reserved.
FAULT_BITS = 20
INTERRUPTED = (1 << FAULT_BITS) - 1
# The checker has stopped a launch that might never have ended, after an access that would have ended it on a GPU.
ABANDONED = (1 << FAULT_BITS) - 2
# A block makes the checker's reports by calling the function at this offset from SUMS.
REPORT_FUNCTION_OFFSET = -8
# In a seeded launch, the block's own random number is at this offset.
LUCK_OFFSET = -16
# A block that stalls calls the scheduler. The function and its first argument are at these offsets from SUMS.
STALL_FUNCTION_OFFSET = -24
STALL_CONTEXT_OFFSET = -32
# The block's 32-bit count of spins is at this offset.
SPINS_OFFSET = -40
# A routine gives its result, which is at most 64 bits for each lane, at this offset.
ROUTINE_RESULT_OFFSET = -512
# A report is an address in this many bits, below the number of the site that says what went wrong.
ADDRESS_BITS = 47
# A report that is not about an access has this in place of an address.
NO_ADDRESS = (1 << ADDRESS_BITS) - 1
# The highest bit of a report says that the fault would have stopped the kernel on a GPU.
FATAL = 1 << 63

# The bits of a byte of the checker's shadow memory.
USABLE = 1
WRITTEN = 2
# These two are only in the heap of the kernels' own `malloc`.
FREED = 4
HEAP_HEADER = 8
# Attached ranges have no shadow. What would go there goes to the last bytes of device memory, which are kept free.
SPARE_SHADOW_BYTES = 64

# The numbers that stand for functions' addresses are this far apart, since C++ uses a pointer's low bits.
FUNCTION_SPACING = 16

# A thread's call stack has this many bytes, unless the program asks for more.
DEFAULT_STACK_BYTES = 8 << 10
MAX_PRIVATE_BYTES = 512 << 10
# A block has at most this much dynamic shared memory, which is what an `sm_80` GPU allows.
MAX_SHARED_BYTES = 163 << 10
MAX_GRID = ((1 << 31) - 1, 65535, 65535)  # as on every architecture
