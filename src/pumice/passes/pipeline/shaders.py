"""The passes that optimise a shader and keep its interface: from the form SHADER_SOURCE to SHADER."""

from __future__ import annotations

from pumice.ir.forms import Form
from pumice.ir.program import Program
from pumice.passes import compiler_pass
from pumice.passes.control.early_exits import remove_early_exits
from pumice.passes.control.inline import inline
from pumice.passes.optimize.promote_variables import promote_variables
from pumice.passes.optimize.simplify import simplify
from pumice.passes.pipeline import IfChanged, Steps, When, WhileChanging, in_form, run
from pumice.passes.shader.chosen_pointers import has_chosen_pointers, resolve_chosen_pointers
from pumice.passes.shader.forward_copies import forward_copies
from pumice.passes.shader.functions import inline_where_needed, share_globals
from pumice.passes.shader.narrow_reads import narrow_reads
from pumice.passes.shader.narrow_storage import avoid_narrow_arithmetic
from pumice.passes.shader.no_contraction import forbid_all_contraction, forbid_contraction
from pumice.passes.shader.objects import has_composites
from pumice.passes.shader.piecewise_copies import join_copy_loops, split_assembled_structs
from pumice.passes.shader.split_small_objects import split_small_objects

TO_SSA: Steps = [
    remove_early_exits,
    inline,
    # `precise` follows a value into the functions that it calls, and through every assignment to a variable.
    forbid_contraction,
    share_globals,
    promote_variables,
    simplify,
]

_FEWER_COPIES: Steps = [
    # A copy whose parts are read one by one no longer has to exist as a whole.
    narrow_reads,
    forward_copies,
    # This comes after forwarding, which would otherwise find a run of scalars in place of each copy.
    split_small_objects,
    simplify,
    IfChanged(narrow_reads, [simplify]),
]

OPTIMIZE: Steps = [
    When(in_form(Form.SHADER_SOURCE), TO_SSA),
    When(
        has_composites,
        [*_FEWER_COPIES, WhileChanging([join_copy_loops, split_assembled_structs], [simplify, *_FEWER_COPIES])],
    ),
    When(has_chosen_pointers, [resolve_chosen_pointers, simplify]),
]


@compiler_pass(takes=Form.SHADER)
def optimize_callbacks(program: Program) -> None:
    """The other passes see only the entry point. Each function that is an instruction's operand gets them here."""
    for function in program.functions()[1:]:
        run([simplify, *OPTIMIZE], Program(function, program.signature, Form.SHADER))


# The output keeps the source's functions and variables, for a debugger.
_AS_WRITTEN: Steps = [remove_early_exits, forbid_all_contraction, inline_where_needed, share_globals, promote_variables]

FOR_FILE: Steps = [
    When(lambda program: not program.target.optimize and program.form is Form.SHADER_SOURCE, _AS_WRITTEN),
    When(lambda program: program.target.optimize, [*OPTIMIZE, optimize_callbacks]),
    # Simplifying would fold the widened constants again, so nothing may follow this.
    avoid_narrow_arithmetic,
]
