"""Lets a core keep its atomic additions to itself until it runs out of blocks, where nothing can tell.

Cores that add to the same counters otherwise spend their time taking cache lines from each other. Each has a
table of addresses and what it owes them, which `scheduler.ll` settles.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import SUM_ENTRY_BYTES, TABLE_BYTES, LaunchValue
from pumice.ir.attributes import Access, Update
from pumice.ir.builder import Builder
from pumice.ir.dataflow import containing
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import launch_value, terms
from pumice.ir.types import I32, I64, Space
from pumice.passes import compiler_pass

_GLOBAL = Access(Space.GLOBAL)


@compiler_pass(takes=Form.PLACED)
def choose_deferred_sums(program: Program) -> bool:
    program.plan.defers_sums = not program.target.check and _may_defer_sums(program.region)
    return False


def _may_defer_sums(region: Region) -> bool:
    """Whether the atomics are all additions whose results go unused, and no thread looks at memory after one."""
    instrs = list(region.walk())
    accesses = [i for i in instrs if i.op in ops.ACCESSES and i.attr.space is Space.GLOBAL]
    sums = {i for i in accesses if i.op is ops.ATOMIC and i.attr.update is Update.ADD and i.type is I32}
    used = (value for i in instrs for value in (*i.args, *(y for nested in i.regions for y in nested.yields)))
    if not sums or not sums.isdisjoint(used) or any(instr.op is ops.FENCE for instr in instrs):
        return False
    around = containing(region, sums.__contains__)
    first = next(at for at, instr in enumerate(instrs) if instr in sums or (instr in around and instr.op is ops.LOOP))
    earlier = set(instrs[:first])
    return all(i in sums or (i in earlier and i.op in (ops.LOAD, ops.STORE) and not i.attr.volatile) for i in accesses)


@compiler_pass(takes=Form.VECTOR, after=[choose_deferred_sums])
def defer_sums(program: Program) -> None:
    """After widening, when each addition is a scalar's."""
    region = program.region
    original = {i for i in region.walk() if i.op is ops.ATOMIC and i.attr.space is Space.GLOBAL}

    def defer(builder: Builder, instr: Instr) -> Replacement:
        if instr not in original:
            return None
        assert instr.attr.update is Update.ADD and instr.type is I32, "an atomic has been added since the choice"
        address, addend = terms(builder, instr.args)
        entry = launch_value(builder, LaunchValue.SUMS) + (address * 4 & TABLE_BYTES - SUM_ENTRY_BYTES)
        owner, owed = entry.load(I64, _GLOBAL), (entry + 8).load(I32, _GLOBAL)
        is_own = owner.eq(address)
        with builder.unless(is_own.value):
            with builder.when(owner.ne(0).value):
                builder.like(instr, owner.value, owed.value)
            entry.store(address, _GLOBAL)
        (entry + 8).store(is_own.select(owed, 0) + addend, _GLOBAL)
        return owed

    lower(region, {ops.ATOMIC}, defer)
