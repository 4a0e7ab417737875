"""Gives each generic access its address space: by inference where only one is possible, and else by a branch.

    %p: i64 = to_generic[shared] %a            %low: i32 = trunc %p
    %x: i32 = load[generic] %p           =>    %x: i32 = load[shared] %low

    %q: i64 = select %c, %p, %data             %is_shared: bool = in_space[shared] %q
    store[generic] %q, %x                =>    if %is_shared { store[shared] ... } { store[global] %q, %x }

These are two passes, because promoting private objects in between lets the inference follow more pointers.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term
from pumice.ir.types import VOID, Space, Vector
from pumice.passes import compiler_pass
from pumice.passes.analysis.provenance import Provenance


@compiler_pass(takes=Form.GENERIC)
def infer_address_spaces(program: Program) -> bool:
    """An access that may reach several spaces stays generic."""
    possible = _possible_spaces(program.region)
    return _resolve(program.region, {access: spaces for access, spaces in possible.items() if len(spaces) == 1})


@compiler_pass(takes=Form.GENERIC, gives=Form.KERNEL)
def branch_on_address_spaces(program: Program) -> bool:
    return _resolve(program.region, _possible_spaces(program.region))


def _possible_spaces(region: Region) -> dict[Instr, list[Space]]:
    """Returns the spaces that each generic access may reach."""
    accesses = [instr for instr in region.walk() if instr.op in ops.ACCESSES and instr.attr.space is Space.GENERIC]
    if not accesses:
        return {}
    provenance = Provenance(region)
    possible = {}
    for access in accesses:
        spaces = provenance.spaces(access.args[0])
        if access.op is not ops.LOAD:
            # The kernel's arguments are read-only.
            spaces = [space for space in spaces if space is not Space.PARAM]
        possible[access] = spaces or [Space.GLOBAL]
    return possible


def _resolve(region: Region, possible: dict[Instr, list[Space]]) -> bool:
    def resolve(builder: Builder, access: Instr) -> Sequence[Value] | None:
        if access not in possible:
            return None
        scalars = _dispatch(builder, access, possible[access])
        if isinstance(access.type, Vector):
            return [builder.emit(ops.CONSTRUCT, *scalars, type=access.type)]
        return scalars

    if possible:
        lower(region, ops.ACCESSES, resolve)
    return bool(possible)


def _dispatch(builder: Builder, access: Instr, spaces: list[Space]) -> Sequence[Value]:
    """Builds the access for each space, behind a test of the address for all but the last.

    A loaded vector is returned as its elements, since the passes that spread a kernel over lanes know only scalars.
    """
    space, *others = spaces
    address = Term(builder, access.args[0])

    def in_this_space() -> list[Value]:
        operands = [address.resize(space.address_type).value, *access.args[1:]]
        result = builder.emit(access.op, *operands, attr=access.attr._replace(space=space), type=access.type)
        if isinstance(access.type, Vector):
            return [element.value for element in Term(builder, result).parts(access.type.length)]
        return [] if access.type is VOID else [result]

    if not others:
        return in_this_space()
    is_inside = address.apply(ops.IN_SPACE, attr=space)
    return builder.if_(is_inside.value, in_this_space, lambda: _dispatch(builder, access, others))
