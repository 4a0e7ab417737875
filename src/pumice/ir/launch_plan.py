"""What the passes decide, and the runtime must know in order to launch the code that results."""

from __future__ import annotations

from typing import Any, NamedTuple

from pumice.ir.abi import MAX_SHARED_BYTES, LaunchValue
from pumice.ir.counters import Counter
from pumice.ir.target import Target
from pumice.ir.types import Space
from pumice.source import Frame


class Site(NamedTuple):
    """A fault that the checker may find at one place. `kind` is the value of a `findings.Kind`."""

    kind: str
    message: str
    role: str
    stack: tuple[Frame, ...]


class Input(NamedTuple):
    """The integer of this size at an offset in the arguments or, if the size is 0, the grid's size along an axis."""

    place: int
    size: int


# A sum of terms, each of which is a factor times some inputs.
Formula = list[tuple[int, tuple[Input, ...]]]


class Placement(NamedTuple):
    """The addresses that a kernel reaches through one pointer.

    Each is one of the starts, plus each index of the thread or the block times its stride, plus any number of steps.
    """

    pointer: int
    size: int  # of the widest access
    starts: list[Formula]
    strides: list[Formula]
    extents: list[Formula]
    steps: list[Formula]


class LaunchPlan:
    """Each field is filled in by the pass that its comment names. A field's default stands for "none"."""

    def __init__(self) -> None:
        # The PTX front end: whether the author wrote for whole tiles, which a compiler has dealt out among the threads.
        self.is_tiled = False
        # `measure_memory`, then `lay_out_memory`: the bytes of a block's static shared memory, which the dynamic part
        # follows, and the bytes of a thread's private memory.
        self.shared_bytes = 0
        self.has_dynamic_shared = False
        self.private_bytes = 0
        # `lay_out_memory`: the space, offset and size of each object. Dynamic shared memory has the size 0.
        self.objects: list[tuple[Space, int, int]] = []
        # `place_cpu_arguments` or `place_vulkan_arguments`: the offset of each launch value that the kernel uses, and
        # the size of the parameters and the launch values together.
        self.launch_values: dict[LaunchValue, int] = {}
        self.argument_bytes = 0
        # `number_faults`: the message for each fault's number, which counts from 1.
        self.faults: list[str] = []
        # `note_global_waits`: whether the kernel may wait for another block, another launch or the host.
        self.may_wait = False
        # `plan_accesses` or `fit_dispatch`: the sizes of dynamic shared memory that the code serves.
        self.least_dynamic_shared = 0
        self.most_dynamic_shared = MAX_SHARED_BYTES
        # `count_marks` and `count_accesses`: what each of the profiler's counters stands for.
        self.counters: list[Counter] = []

        # `choose_warp_width`: the threads that the CPU runs in lockstep.
        self.lanes = 0
        # `add_stop_points` or `allow_slices`: whether the kernel has a loop that Ctrl-C or a watchdog may have to end.
        self.may_run_long = False
        # `choose_deferred_sums`: the size of each sum that the kernel keeps in its worker's table.
        self.deferred_sum_bytes = 0
        # `choose_deferred_sums`: the offsets of the pointer to the counters, and of those that must not reach one.
        self.counter_pointer = 0
        self.data_pointers: list[int] = []
        # `measure_frame`: the bytes of the compiler's own scratch memory on the CPU.
        self.frame_bytes = 0
        # `add_checks`: the bytes that the checker keeps after the dynamic shared memory.
        self.shadow_bytes = 0
        # `add_checks`: whether the checks were compiled quickly, and would run faster for a target that is hot.
        self.is_hasty = False
        # `check_alignment` and `add_checks`: the site for each number in a report, which counts from 1.
        self.sites: list[Site] = []
        # `add_checks`: the numbers of the sites that a tag can name.
        self.racing_sites: list[int] = []
        # `add_checks`: the offsets of the pointers among the arguments, and of those that the kernel may write through.
        self.pointers: list[int] = []
        self.written_pointers: list[int] = []
        # `add_checks`: the sizes of access that have tags, and whether a launch that watches no pointer needs those.
        self.tagged_sizes: list[int] = []
        self.always_tags = False
        # `find_own_places`: the written pointers whose addresses follow a formula.
        self.placements: list[Placement] = []
        # `add_checks`: whether the kernel has fences, and so keeps its releases in the slate.
        self.keeps_releases = False

        # `choose_subgroup_size`: the size that the Vulkan pipeline must require.
        self.subgroup_size = 0
        # `use_cooperative_matrices`: whether it has taken some of the shared memory.
        self.stages_matrices = False
        # `fit_dispatch`: the bytes of global memory that stand in for each block's shared memory.
        self.scratch_bytes = 0
        # `place_vulkan_arguments`: whether the push constants hold only the address of the arguments.
        self.by_address = False

    def serves(self, dynamic_shared: int) -> bool:
        return self.least_dynamic_shared <= dynamic_shared <= self.most_dynamic_shared

    def shared_room(self, target: Target) -> int:
        """Returns the bytes that are laid out for a block's static and dynamic shared memory."""
        return self.shared_bytes + (target.most_dynamic_shared if self.has_dynamic_shared else 0)

    @staticmethod
    def from_json(fields: dict[str, Any]) -> LaunchPlan:
        """Restores a plan whose `vars` have been through JSON."""
        plan = LaunchPlan()
        if unknown := fields.keys() - vars(plan).keys():
            raise ValueError(f"a launch plan has no field {min(unknown)}")
        vars(plan).update(fields)
        plan.launch_values = {LaunchValue(name): offset for name, offset in plan.launch_values.items()}
        plan.objects = [(Space(space), offset, size) for space, offset, size in plan.objects]
        plan.placements = [Placement(*fields) for fields in plan.placements]
        plan.sites = [
            Site(kind, message, role, tuple(Frame(*frame) for frame in stack))
            for kind, message, role, stack in plan.sites
        ]
        return plan
