"""The checker: code that watches a kernel for faults that a GPU hides. It is vectorised with the rest."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Symbol
from pumice.ir.builder import Builder
from pumice.ir.nodes import Region
from pumice.ir.program import Program
from pumice.ir.target import Target
from pumice.passes.checks.barriers import check_divergence
from pumice.passes.checks.races import check_races
from pumice.passes.checks.shadows import Shadows
from pumice.passes.checks.taint import follow_uninitialised
from pumice.passes.optimize.promote_variables import promote


def add_checks(program: Program, target: Target, symbols: dict[Symbol, int]) -> None:
    """After `lay_out`, when addresses are plain numbers and accesses are scalars."""
    region, prologue = program.region, Region()
    own = region.walk()
    shadows = Shadows(program, target, symbols, Builder(prologue))
    follow_uninitialised(region, shadows, {instr for instr in own if instr.op in ops.ACCESSES})
    check_races(region, shadows, set(own))
    check_divergence(region, shadows, set(own))
    if program.interface.shadow_bytes:
        Builder(prologue).emit(ops.BARRIER)
    region.body[:0] = prologue.body
    promote(region)
