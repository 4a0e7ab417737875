"""The passes that optimise a shader and keep its interface, in order."""

from __future__ import annotations

from pumice.ir.constants import fold
from pumice.ir.nodes import Region
from pumice.ir.program import Program
from pumice.passes.control.early_exits import remove_exits
from pumice.passes.control.inline import inline
from pumice.passes.optimize.promote_variables import promote
from pumice.passes.optimize.simplify import simplify
from pumice.passes.pipeline import Stages
from pumice.passes.shader import forward_copies as composites
from pumice.passes.shader.no_contraction import keep_precise
from pumice.passes.shader.piecewise_copies import join_copy_loops, split_assembled


def optimize(program: Program) -> Stages:
    region = program.region
    for function in program.functions():
        remove_exits(function)
    yield "exits"
    inline(program)
    keep_precise(region)
    yield "inline"
    promote(region)
    simplify(region, fold)
    yield "simplify"
    if composites.has_composites(region):
        _fewer_copies(region)
        while join_copy_loops(region) | split_assembled(region):
            simplify(region, fold)
            _fewer_copies(region)
    yield "composites"


def _fewer_copies(region: Region) -> None:
    composites.narrow_reads(region)
    composites.forward_copies(region)
    composites.split_small(region)
    promote(region)
    simplify(region, fold)
    if composites.narrow_reads(region):
        simplify(region, fold)
