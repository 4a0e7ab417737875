"""The passes that every device shares: from a front end's output to the form KERNEL."""

from __future__ import annotations

from pumice.ir.forms import Form
from pumice.passes.checks.instrument import check_alignment, drop_heap_notes, separate_local_arrays
from pumice.passes.control.inline import inline
from pumice.passes.control.structurize import structurize
from pumice.passes.counting.accesses import count_accesses
from pumice.passes.counting.marks import count_marks, mark_branches, mark_lines
from pumice.passes.flatten.flatten import expand_natives, flatten
from pumice.passes.lower.atomics import drop_private_atomicity
from pumice.passes.memory.address_spaces import branch_on_address_spaces, infer_address_spaces
from pumice.passes.memory.forward_byte_copies import forward_byte_copies
from pumice.passes.memory.layout import measure_memory
from pumice.passes.memory.parameter_use import find_parameter_use
from pumice.passes.memory.promote_memory import promote_memory
from pumice.passes.memory.split_accesses import split_local_vectors
from pumice.passes.optimize.function_constants import bind_constants
from pumice.passes.optimize.hoist_invariants import hoist_unchanged_loads
from pumice.passes.optimize.promote_variables import promote_variables
from pumice.passes.optimize.simplify import simplify
from pumice.passes.pipeline import IfChanged, Steps, When, WhileChanging, in_form, shaders
from pumice.passes.threads.lane_arithmetic import simplify_lane_arithmetic
from pumice.passes.threads.thread_ids import derive_thread_ids
from pumice.passes.threads.waits import mark_polling_loads

_FROM_SHADER: Steps = [
    *shaders.OPTIMIZE,
    flatten,
    simplify,
    # Only a shader's loads may leave their loops: CUDA code is known to poll with plain loads.
    hoist_unchanged_loads,
]

_FROM_KERNEL_SOURCE: Steps = [
    structurize,
    # Promotion comes after structurizing, so that no phi ever needs repair, and before inlining, so that each function
    # is promoted once.
    promote_variables,
    When(lambda program: program.target.check, [separate_local_arrays]),
    inline,
    bind_constants,
    expand_natives,
    # This precedes the first simplification, which would remove a loop that only makes plain loads.
    mark_polling_loads,
]

_FORWARD_COPIES = WhileChanging([forward_byte_copies], [simplify])
# Forwarding comes first, since promotion would turn a large copy into as many values as it has words.
FEWER_PRIVATE_OBJECTS: Steps = [_FORWARD_COPIES, WhileChanging([promote_memory], [simplify, _FORWARD_COPIES])]

_TIDY_PRIVATE_MEMORY: Steps = [
    # Promotion knows only plain loads and stores of scalars.
    drop_private_atomicity,
    split_local_vectors,
    simplify,
    *FEWER_PRIVATE_OBJECTS,
]

_RESOLVE_SPACES: Steps = [
    When(lambda program: not program.target.check, [drop_heap_notes]),
    simplify,
    # Alignment can only be checked while vectors are still whole.
    When(lambda program: program.target.check, [check_alignment]),
    infer_address_spaces,
    # A GPU takes a vector in shared memory as one access, so this precedes the splitting.
    When(lambda program: program.target.counts_costs, [count_accesses]),
    # A pointer that is kept in a private object can be followed only once that object has been promoted.
    *_TIDY_PRIVATE_MEMORY,
    IfChanged(branch_on_address_spaces, _TIDY_PRIVATE_MEMORY),
]

TO_KERNEL: Steps = [
    # The marks go into the code as the front end gives it, before a pass moves a line or removes a branch.
    When(lambda program: program.target.counts_lines, [mark_lines]),
    When(lambda program: program.target.counts_costs, [mark_branches]),
    When(lambda program: program.is_shader, _FROM_SHADER),
    When(in_form(Form.KERNEL_SOURCE), _FROM_KERNEL_SOURCE),
    When(lambda program: program.target.counts_lines or program.target.counts_costs, [count_marks]),
    When(in_form(Form.GENERIC), _RESOLVE_SPACES),
    find_parameter_use,
    # CUDA's clients ask how much memory a kernel needs before they launch it.
    measure_memory,
]

# Both devices use these steps, once they know the block's size, in order to see what the lanes of a warp share.
THREADS_FROM_WARPS: Steps = [derive_thread_ids, simplify, simplify_lane_arithmetic, simplify]
