"""Counts the lines that threads run, and the branches that split a warp.

The marks go into a front end's output, where the lines and branches are still the source's own. They become counters
once calls have been inlined, and shaders have become kernels.

    mark_line at 7                   atomic[global, add] (the counter of lines 7 and 8), 1
    %x: i32 = add %a, %b             %x: i32 = add %a, %b
    mark_line at 8           =>
    mark_branch %c                   (the first lane counts the warp, and whether its lanes differ in %c)
    if %c { ... } { }                if %c { ... } { }
"""

from __future__ import annotations

from collections.abc import Iterator

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.counters import Event
from pumice.ir.flow import reachable
from pumice.ir.forms import SHADERS, Form
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import before
from pumice.ir.terms import Term, query
from pumice.ir.types import VOID
from pumice.library.warps import shuffle
from pumice.passes import compiler_pass
from pumice.passes.counting.counters import count_thread, count_warp, new_counter, with_inner_regions
from pumice.source import Location

# A thread that reaches one of these may never reach the next instruction.
_MAY_STOP = {ops.FAULT, ops.REQUIRE}


def _outer_regions(program: Program) -> Iterator[Region]:
    for function in program.functions():
        if function.flow:
            yield from (block.region for block in reachable(function.flow))
        yield function.region


@compiler_pass(takes=ops.MARK_LINE.forms)
def mark_lines(program: Program) -> None:
    for outer in _outer_regions(program):
        for region in with_inner_regions(outer):
            region.body = list(_with_lines_marked(region.body))


def _with_lines_marked(instrs: list[Instr]) -> Iterator[Instr]:
    marked = None
    for instr in instrs:
        if instr.location and instr.location.stack() != marked:
            marked = instr.location.stack()
            yield Instr(ops.MARK_LINE, VOID, [], None, instr.location)
        yield instr


def marked_lines(program: Program) -> list[Location]:
    instrs = [instr for region in _outer_regions(program) for instr in region.walk()]
    return [instr.location for instr in instrs if instr.op is ops.MARK_LINE and instr.location]


@compiler_pass(takes=ops.MARK_BRANCH.forms)
def mark_branches(program: Program) -> None:
    """Where the source has jumps, any other branch is part of what the front end has made of one instruction."""
    for function in program.functions():
        if program.form in SHADERS:
            _mark_constructs(function.region)
        elif function.flow:
            for block in reachable(function.flow):
                if block.selector and block.region.body:
                    _mark_branch(Builder(block.region), block.selector, block.region.body[-1].location)


def _mark_constructs(region: Region) -> None:
    for loop in region.walk():
        if loop.op is ops.LOOP:
            _mark_branch(Builder(loop.regions[0]), loop.selector, loop.location)
    before(region, {ops.IF, ops.SWITCH}, lambda builder, instr: _mark_branch(builder, instr.selector, instr.location))


def _mark_branch(builder: Builder, selector: Value, location: Location | None) -> None:
    if not isinstance(selector, Const):
        builder.location = (selector.location if isinstance(selector, Instr) else None) or location
        builder.emit(ops.MARK_BRANCH, selector)


@compiler_pass(takes=Form.GENERIC)
def count_marks(program: Program) -> None:
    for region in with_inner_regions(program.region):
        builder = Builder()
        for run in _straight_runs(region.body):
            _count_run(builder, program.plan, run)
        region.body = builder.body


def _straight_runs(instrs: list[Instr]) -> Iterator[list[Instr]]:
    """A thread that starts a run gets to its last instruction, so one counter serves all its lines."""
    run = []
    for instr in instrs:
        run.append(instr)
        if instr.regions or instr.op in _MAY_STOP:
            yield run
            run = []
    yield run


def _count_run(builder: Builder, plan: LaunchPlan, run: list[Instr]) -> None:
    # The counters' own accesses have no location, and so are not taken for the source's.
    if lines := [instr.location for instr in run if instr.op is ops.MARK_LINE]:
        count_thread(new_counter(builder, plan, Event.LINES, lines))
    for instr in run:
        if instr.op is ops.MARK_BRANCH:
            _count_branch(new_counter(builder, plan, Event.BRANCH, [instr.location]), Term(builder, instr.args[0]))
        elif instr.op is not ops.MARK_LINE:
            builder.body.append(instr)


def _count_branch(counter: Term, selector: Term) -> None:
    active = query(counter.builder, ops.ACTIVE_LANES)
    dissenters = selector.ne(shuffle(selector, active.lowest_bit(), active)).apply(ops.BALLOT, active)
    count_warp(counter, active, dissenters.ne(0))
