"""Lets a core keep its atomic additions to itself until it runs out of blocks, where no thread can observe that.

Cores that add to the same counters, as in a histogram, otherwise spend their time taking cache lines from each other.
Each worker has a direct-mapped table of addresses, with the sum that it owes to each. The scheduler pays what is left
in the table at the end of the launch.

    atomic[global, add] %address, %n    =>    %owner: i64 = load[global] %entry
                                              %owed: i32 = load[global] %owed_at
                                              ... unless %owner is %address, pay it with an atomic and take the entry
                                              store[global] %owed_at, %sum

The choice is made while the order of a thread's accesses is still plain to see. It is applied after widening, when
each addition is that of a single lane.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import SUM_ENTRY_BYTES, TABLE_BYTES, LaunchValue
from pumice.ir.attributes import Access, Update
from pumice.ir.builder import Builder
from pumice.ir.dataflow import containing, used_values
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.terms import launch_value, terms
from pumice.ir.types import I32, I64, Space
from pumice.passes import compiler_pass

_GLOBAL = Access(Space.GLOBAL)
# In an entry of the table, the sum follows the address.
_SUM_OFFSET = I64.size


@compiler_pass(takes=Form.PLACED)
def choose_deferred_sums(program: Program) -> bool:
    program.plan.defers_sums = _may_defer_sums(program.region, program.target.check)
    return False


def _is_sum(instr: Instr) -> bool:
    return instr.op is ops.ATOMIC and instr.attr.update is Update.ADD and instr.type is I32


def _may_defer_sums(region: Region, is_checked: bool) -> bool:
    """Returns whether the global atomics are all sums with unused results, and no other global access follows one."""
    instrs = region.walk()
    accesses = [instr for instr in instrs if instr.op in ops.ACCESSES and instr.attr.space is Space.GLOBAL]
    sums = {access for access in accesses if _is_sum(access)}
    if not sums or not sums.isdisjoint(used_values(region.body)):
        return False
    if any(instr.op is ops.FENCE for instr in instrs):
        return False
    if is_checked and any(access.op is ops.STORE for access in accesses):
        # The checker excuses a store of the value that is there already, so it must see the true sum.
        return False

    # In a loop that holds a sum, even an access that stands before it follows the sum of the previous trip.
    around_sums = containing(region, sums.__contains__)
    before_sums = set()
    for instr in instrs:
        if instr in sums or (instr.op is ops.LOOP and instr in around_sums):
            break
        before_sums.add(instr)
    others = (access for access in accesses if access not in sums)
    return all(
        access in before_sums and access.op in (ops.LOAD, ops.STORE) and not access.attr.volatile for access in others
    )


@compiler_pass(takes=Form.VECTOR, after=[choose_deferred_sums])
def defer_sums(program: Program) -> None:
    lower_once(program.region, {ops.ATOMIC}, _defer)


def _defer(builder: Builder, atomic: Instr) -> Replacement:
    if atomic.attr.space is not Space.GLOBAL:
        return None
    assert _is_sum(atomic), "an atomic operation has been added since `choose_deferred_sums`"
    address, addend = terms(builder, atomic.args)
    # Neighbouring counters get neighbouring entries.
    entry_offset = (address * (SUM_ENTRY_BYTES // I32.size)) & (TABLE_BYTES - SUM_ENTRY_BYTES)
    entry = launch_value(builder, LaunchValue.SUMS) + entry_offset
    owner = entry.load(I64, _GLOBAL)
    owed = (entry + _SUM_OFFSET).load(I32, _GLOBAL)
    is_hit = owner.eq(address)
    with builder.unless(is_hit.value):
        with builder.when(owner.ne(0).value):
            builder.like(atomic, owner.value, owed.value)
        entry.store(address, _GLOBAL)
    (entry + _SUM_OFFSET).store(is_hit.select(owed, 0) + addend, _GLOBAL)
    # Nothing uses the result, so any value of its type will do.
    return owed
