"""Keeps float operations from fusing where their results may reach what is marked precise."""

from __future__ import annotations

from collections import defaultdict

from pumice.ir import ops
from pumice.ir.attributes import FloatMode
from pumice.ir.dataflow import incoming_values
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.shader import chain
from pumice.ir.types import Float
from pumice.passes import compiler_pass
from pumice.passes.control.inline import inline

_CONTRACTIBLE = ("Dot", "Matrix", "VectorTimes", "OuterProduct", "FMod", "FRem")


@compiler_pass(takes=Form.SHADER_SOURCE, after=[inline])
def forbid_contraction(program: Program) -> None:
    """Runs before promotion: a variable's every assignment counts, wherever it stands."""
    region = program.region
    instrs = list(region.walk())
    pending: list[object] = [instr.args[0] for instr in instrs if instr.op is ops.PRECISE]
    if not pending:
        return
    feeds: dict[object, list[Value]] = defaultdict(list, incoming_values(region).items())
    for instr in instrs:
        if instr.op in (ops.SET, ops.WRITE):
            feeds[instr.attr if instr.op is ops.SET else chain(instr.args[0])[0]].append(instr.args[-1])
    seen = set()
    while pending:
        if (item := pending.pop()) not in seen:
            seen.add(item)
            pending += feeds[item]
            if isinstance(item, Instr):
                pending += [item.attr] if item.op is ops.GET else item.args
                _unfuse(item)
    lower(region, {ops.PRECISE}, lambda *_: ())


def _unfuse(instr: Instr) -> None:
    if isinstance(instr.attr, FloatMode):
        instr.attr = instr.attr._replace(fuse=False)
    elif instr.op is ops.NATIVE and instr.attr.name.startswith(_CONTRACTIBLE) and isinstance(instr.type.scalar, Float):
        instr.attr = instr.attr._replace(precise=True)
