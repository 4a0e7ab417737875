"""Lets a core keep its atomic additions to itself until it runs out of blocks, where no thread can observe that.

Cores that add to the same counters, as in a histogram, otherwise spend their time taking cache lines from each other.
Each worker has a direct-mapped table of addresses, with the sum that it owes to each. The scheduler pays what is left
in the table at the end of the launch.

    atomic[global, add] %address, %n    =>    %owner: i64 = load[global] %entry
                                              %owed: i32 = load[global] %owed_at
                                              ... unless %owner is %address, pay it with an atomic and take the entry
                                              store[global] %owed_at, %sum

A thread that loads or stores after an addition, as in a loop over its share of the input, might see its own counter.
Then the sums are deferred only in a launch whose counters have an allocation to themselves.

The choice is made while the order of a thread's accesses is still plain to see. It is applied after widening, when
each addition is that of a single lane.
"""

from __future__ import annotations

from collections.abc import Collection
from itertools import takewhile

from pumice.ir import ops
from pumice.ir.abi import SUM_ENTRY_BYTES, TABLE_BYTES, LaunchValue
from pumice.ir.attributes import Access, Update
from pumice.ir.builder import Builder
from pumice.ir.dataflow import containing, used_values
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.terms import Term, launch_value, terms
from pumice.ir.types import I32, I64, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.provenance import Provenance

_GLOBAL = Access(Space.GLOBAL)
# In an entry of the table, the sum follows the address.
_SUM_OFFSET = I64.size


@compiler_pass(takes=Form.PLACED)
def choose_deferred_sums(program: Program) -> bool:
    region = program.region
    instrs = region.walk()
    accesses = [instr for instr in instrs if instr.op in ops.ACCESSES and instr.attr.space is Space.GLOBAL]
    sums = {access for access in accesses if _is_sum(access)}
    others = [access for access in accesses if access not in sums]
    sizes = {each.type.size for each in sums}
    if len(sizes) != 1 or not sums.isdisjoint(used_values(region.body)):
        return False
    if any(instr.op is ops.FENCE for instr in instrs) or not all(map(_is_plain, others)):
        return False
    earlier = _before_sums(region, sums)
    later = [access for access in others if access not in earlier and not access.attr.read_only]
    if program.target.check and (later or any(access.op is ops.STORE for access in others)):
        # The checker excuses a store of the value that is there already, so it must see the true sum.
        return False
    if later:
        provenance = Provenance(region)
        counters = _pointers(provenance, sums)
        data = _pointers(provenance, later)
        if not counters or not data or len(counters) > 1 or counters <= data:
            return False
        (program.plan.counter_pointer,) = counters
        program.plan.data_pointers = sorted(data)
    (program.plan.deferred_sum_bytes,) = sizes
    return False


def _is_sum(instr: Instr) -> bool:
    return instr.op is ops.ATOMIC and instr.attr.update is Update.ADD and instr.type in (I32, I64)


def _is_plain(access: Instr) -> bool:
    return access.op in (ops.LOAD, ops.STORE) and not access.attr.volatile


def _before_sums(region: Region, sums: set[Instr]) -> set[Instr]:
    """In a loop that holds a sum, even an instruction that stands before it follows the sum of the previous trip."""
    around_sums = containing(region, sums.__contains__)

    def is_earlier(instr: Instr) -> bool:
        return instr not in sums and not (instr.op is ops.LOOP and instr in around_sums)

    return set(takewhile(is_earlier, region.walk()))


def _pointers(provenance: Provenance, accesses: Collection[Instr]) -> set[int] | None:
    """Returns the offsets of the arguments from which the addresses come, if they all come from arguments."""
    addresses = [access.args[0] for access in accesses]
    origins = {origin for address in addresses for origin in provenance.of(address)}
    pointers = {origin for origin in origins if isinstance(origin, int)}
    return pointers if pointers == origins and all(map(provenance.is_traced, addresses)) else None


@compiler_pass(takes=Form.VECTOR, after=[choose_deferred_sums])
def defer_sums(program: Program) -> None:
    def replace(builder: Builder, atomic: Instr) -> Replacement:
        if atomic.attr.space is not Space.GLOBAL:
            return None
        assert _is_sum(atomic), "an atomic operation has been added since `choose_deferred_sums`"
        if not program.plan.data_pointers:
            return _defer(builder, atomic)
        is_deferred = Term(builder, atomic.args[0]) >= launch_value(builder, LaunchValue.FIRST_DEFERRED)
        return is_deferred.choose(
            lambda: _defer(builder, atomic), lambda: Term(builder, builder.like(atomic, *atomic.args))
        )

    lower_once(program.region, {ops.ATOMIC}, replace)


def _defer(builder: Builder, atomic: Instr) -> Term:
    address, addend = terms(builder, atomic.args)
    # Neighbouring counters get neighbouring entries.
    entry_offset = (address * (SUM_ENTRY_BYTES // addend.type.size)) & (TABLE_BYTES - SUM_ENTRY_BYTES)
    entry = launch_value(builder, LaunchValue.SUMS) + entry_offset
    owner = entry.load(I64, _GLOBAL)
    owed = (entry + _SUM_OFFSET).load(addend.type, _GLOBAL)
    is_hit = owner.eq(address)
    with builder.unless(is_hit.value):
        with builder.when(owner.ne(0).value):
            builder.like(atomic, owner.value, owed.value)
        entry.store(address, _GLOBAL)
    (entry + _SUM_OFFSET).store(is_hit.select(owed, 0) + addend, _GLOBAL)
    # Nothing uses the result, so any value of its type will do.
    return owed
