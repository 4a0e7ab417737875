"""Implements GLSL's `precise`: no float operation whose result may reach a precise value is fused with another.

    %p: f32 = fmul[fuse] %a, %b            %p: f32 = fmul %a, %b
    %s: f32 = fadd[fuse] %p, %c      =>    %s: f32 = fadd %p, %c
    precise %s

The SPIR-V writer decorates such operations with NoContraction. This pass runs before variables are promoted, because
every assignment to a variable counts, wherever it stands.
"""

from __future__ import annotations

from collections import defaultdict

from pumice.ir import ops
from pumice.ir.attributes import FloatMode, Variable
from pumice.ir.dataflow import incoming_values
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.types import Float
from pumice.passes import compiler_pass
from pumice.passes.control.inline import inline
from pumice.passes.shader.objects import object_of

# SPIR-V's instructions whose names start like this multiply and add inside, so they could be fused too.
_CONTRACTIBLE_NATIVES = ("Dot", "Matrix", "VectorTimes", "OuterProduct", "FMod", "FRem")

_Node = Value | Variable


@compiler_pass(takes=Form.SHADER_SOURCE, after=[inline])
def forbid_contraction(program: Program) -> None:
    for function in program.functions():
        _follow_precise_values(function.region)


@compiler_pass(takes=Form.SHADER_SOURCE)
def forbid_all_contraction(program: Program) -> None:
    """Where calls are kept, values are not followed through them. One precise value then makes all of them precise."""
    regions = [function.region for function in program.functions()]
    instrs = [instr for region in regions for instr in region.walk()]
    if any(instr.op is ops.PRECISE for instr in instrs):
        for instr in instrs:
            _forbid_fusing(instr)
        for region in regions:
            lower(region, {ops.PRECISE}, lambda builder, instr: ())


def _follow_precise_values(region: Region) -> None:
    pending: list[_Node] = [instr.args[0] for instr in region.walk() if instr.op is ops.PRECISE]
    if not pending:
        return
    assigned = _assigned_values(region)
    seen = set()
    while pending:
        node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        pending += assigned[node]
        if isinstance(node, Instr):
            _forbid_fusing(node)
            pending += [node.attr] if node.op is ops.GET else node.args
    lower(region, {ops.PRECISE}, lambda builder, instr: ())


def _assigned_values(region: Region) -> dict[_Node, list[Value]]:
    """Returns the values that flow into each variable, each object, and each parameter or result of a construct."""
    assigned: dict[_Node, list[Value]] = defaultdict(list, incoming_values(region).items())
    for instr in region.walk():
        if instr.op is ops.SET:
            assigned[instr.attr].append(instr.args[0])
        elif instr.op is ops.WRITE:
            target, value = instr.args
            assigned[object_of(target)].append(value)
    return assigned


def _forbid_fusing(instr: Instr) -> None:
    if isinstance(instr.attr, FloatMode):
        instr.attr = instr.attr._replace(fuse=False)
    elif _is_contractible_native(instr):
        instr.attr = instr.attr._replace(precise=True)


def _is_contractible_native(instr: Instr) -> bool:
    is_float_native = instr.op is ops.NATIVE and isinstance(instr.type.scalar, Float)
    return is_float_native and instr.attr.name.startswith(_CONTRACTIBLE_NATIVES)
