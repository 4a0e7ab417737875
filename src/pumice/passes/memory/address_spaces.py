"""Gives each generic access its space, by inference where possible and else by a branch on the address."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term
from pumice.ir.types import VOID, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.provenance import Provenance


@compiler_pass(takes=Form.GENERIC)
def infer_address_spaces(program: Program) -> bool:
    return _resolve(program, branch=False)


@compiler_pass(takes=Form.GENERIC, gives=Form.KERNEL)
def branch_on_address_spaces(program: Program) -> bool:
    return _resolve(program, branch=True)


def _resolve(program: Program, branch: bool) -> bool:
    """With `branch` false, accesses that may reach several spaces stay generic. Returns whether there were any."""
    if not any(i.op in ops.ACCESSES and i.attr.space is Space.GENERIC for i in program.region.walk()):
        return False
    provenance = Provenance(program.region)
    choices = {
        instr: provenance.spaces(instr.args[0])
        for instr in program.region.walk()
        if instr.op in ops.ACCESSES and instr.attr.space is Space.GENERIC
    }

    def resolve(builder: Builder, instr: Instr) -> Sequence[Value] | None:
        if instr not in choices:
            return None
        spaces = [s for s in choices[instr] if s is not Space.PARAM or instr.op is ops.LOAD] or [Space.GLOBAL]
        return _dispatch(builder, instr, spaces) if branch or len(spaces) == 1 else None

    lower(program.region, ops.ACCESSES, resolve)
    return True


def _dispatch(builder: Builder, instr: Instr, spaces: list[Space]) -> Sequence[Value]:
    space, *others = spaces
    address = Term(builder, instr.args[0])

    def access() -> list[Value]:
        narrow = address.resize(space.address_type).value
        result = builder.emit(instr.op, narrow, *instr.args[1:], attr=instr.attr._replace(space=space), type=instr.type)
        return [] if instr.type is VOID else [result]

    if not others:
        return access()
    inside = address.apply(ops.IN_SPACE, attr=space).value
    return builder.if_(inside, access, lambda: _dispatch(builder, instr, others))
