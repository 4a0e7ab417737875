"""Counts what each access to global or shared memory would cost a GPU, against the least that it could.

The rules are those of the CUDA C++ Programming Guide, and the words are Nsight Compute's.

- Global memory serves a warp's request in *sectors* of 32 bytes, and fetches each sector that any lane touches.
- Shared memory has 32 banks, which successive words take in turn. In one *wavefront* a bank serves one word, to all
  the lanes that want it. A wavefront carries at most 128 bytes, so 8-byte accesses go by half-warps, and 16-byte ones
  by quarters. Lanes conflict only within such a group.

Both are counted by serving the lanes in rounds, as the hardware does.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.builder import Builder
from pumice.ir.counters import Event
from pumice.ir.forms import Form
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import before
from pumice.ir.terms import Term, iterate, query
from pumice.ir.types import I32, Space
from pumice.library.warps import shuffle
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import LinearForms
from pumice.passes.counting.counters import count_warp, new_counter, with_inner_regions
from pumice.passes.memory.address_spaces import infer_address_spaces

_SECTOR_BYTES = 32
_BANKS = 32
_BANK_BYTES = 4
_WIDEST_ACCESS = 16
_TAGGED_SPACES = (Space.SHARED, Space.PRIVATE, Space.PARAM)
_EVENTS = {
    Space.GLOBAL: {ops.LOAD: Event.GLOBAL_READ, ops.STORE: Event.GLOBAL_WRITE},
    Space.SHARED: {ops.LOAD: Event.SHARED_READ, ops.STORE: Event.SHARED_WRITE},
}
_ATOMIC_EVENTS = {Space.GLOBAL: Event.GLOBAL_ATOMIC, Space.SHARED: Event.SHARED_ATOMIC}


@compiler_pass(takes=Form.GENERIC, after=[infer_address_spaces])
def count_accesses(program: Program) -> None:
    sizes = {access: accessed_type(access).size for access in program.region.walk() if _is_counted(access)}
    if not program.has_whole_vectors:
        _join_elements(program.region, sizes)

    def count(builder: Builder, access: Instr) -> None:
        if access not in sizes:
            return
        address = Term(builder, access.args[0])
        if access.attr.space is not Space.GENERIC:
            _count_access(program.plan, access, access.attr.space, address, sizes[access])
            return
        shared, private, parameter = (address.apply(ops.IN_SPACE, attr=space) for space in _TAGGED_SPACES)
        for space, is_inside in [(Space.SHARED, shared), (Space.GLOBAL, ~(shared | private | parameter))]:
            with builder.when(is_inside.value):
                _count_access(program.plan, access, space, address, sizes[access])

    before(program.region, ops.ACCESSES, count)


def _is_counted(instr: Instr) -> bool:
    if instr.op not in ops.ACCESSES or not instr.location or instr.attr.space not in (*_EVENTS, Space.GENERIC):
        return False
    return not instr.attr.implicit


def _join_elements(whole: Region, sizes: dict[Instr, int]) -> None:
    """A vector's elements come from one place in the source, and adjoin. Its first element is left to stand for it."""
    forms = LinearForms(whole)
    for region in with_inner_regions(whole):
        # The first access of each vector so far, by what its next element would look like.
        vectors: dict[object, Instr] = {}
        for access in region.body:
            if access in sizes and access.op in (ops.LOAD, ops.STORE):
                offset, terms = forms[access.args[0]]
                size = sizes[access]
                alike = access.op, access.location, frozenset(terms.items())
                first = vectors.pop((alike, offset), access)
                if first is not access and sizes[first] + size <= _WIDEST_ACCESS:
                    sizes[first] += sizes.pop(access)
                else:
                    first = access
                vectors[alike, offset + size] = first


def _count_access(plan: LaunchPlan, access: Instr, space: Space, address: Term, size: int) -> None:
    # A vector of three elements counts as one of four.
    size = min(1 << (size - 1).bit_length(), _WIDEST_ACCESS)
    event = _EVENTS[space].get(access.op, _ATOMIC_EVENTS[space])
    active = query(address.builder, ops.ACTIVE_LANES)
    if space is Space.GLOBAL:
        costs = _sectors(address, size, active)
    else:
        costs = _wavefronts(address.resize(I32), size, active, broadcasts=event is not Event.SHARED_ATOMIC)
    count_warp(new_counter(address.builder, plan, event, [access.location]), active, *costs)


def _sectors(address: Term, size: int, active: Term) -> tuple[Term, Term]:
    """The least is what these lanes would need for neighbouring elements, unless they share and need even fewer."""
    sectors = _rounds(address // _SECTOR_BYTES, active, rivals=active, group_size=WARP_SIZE)
    packed = (active.popcount() * size + _SECTOR_BYTES - 1) // _SECTOR_BYTES
    return sectors, sectors.umin(packed)


def _wavefronts(address: Term, size: int, active: Term, broadcasts: bool) -> tuple[Term, Term]:
    """A wide access covers a run of banks, which can be taken for one wide bank. Atomic updates take turns."""
    width = max(size, _BANK_BYTES)
    banks = group_size = _BANKS * _BANK_BYTES // width
    word = address // width
    lane = query(address.builder, ops.LANE_ID)
    rivals = lane.like((1 << group_size) - 1) << (lane & -group_size)
    for bit in range(banks.bit_length() - 1):
        ones = word.bit(bit).apply(ops.BALLOT, active)
        rivals &= word.bit(bit).select(ones, ~ones)
    return _rounds(word if broadcasts else lane, active, rivals, group_size), _busy_groups(active, group_size)


def _rounds(wanted: Term, active: Term, rivals: Term, group_size: int) -> Term:
    """Returns the rounds that it takes to serve the lanes, summed over their groups.

    A round serves the first waiting lane among each set of rivals, and those of its rivals that want the same.
    """
    lane = query(wanted.builder, ops.LANE_ID)

    def serve(waiting: Term, rounds: Term) -> list[Term]:
        first = (waiting & rivals).lowest_bit()
        served = shuffle(wanted, waiting.bit(lane).select(first, lane), active)
        left = waiting & ~wanted.eq(served).apply(ops.BALLOT, active)
        return [left.ne(0), left, rounds + _busy_groups(waiting, group_size)]

    _, rounds = iterate([active, active.like(0)], serve)
    return rounds


def _busy_groups(lanes: Term, group_size: int) -> Term:
    """Returns how many of the warp's groups hold any of these lanes."""
    masks = [((1 << group_size) - 1) << start for start in range(0, WARP_SIZE, group_size)]
    return sum(((lanes & mask).ne(0).resize(I32) for mask in masks), lanes.like(0))
