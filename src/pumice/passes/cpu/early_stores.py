"""Moves each store to the frame up to where its value is made.

A warp may have far more values than the processor has registers, as with the sums and operands of a matrix product. If
their stores all came at the end, LLVM would first spill each value, and then copy it from one slot to the other.

    %x: vector<f32, 32> = load[shared] %a             %x: vector<f32, 32> = load[shared] %a
    ...                                        =>     store[frame] %slot, %x
    store[frame] %slot, %x                            ...
"""

from __future__ import annotations

from collections import Counter, defaultdict

from pumice.ir import ops
from pumice.ir.attributes import Symbol
from pumice.ir.dataflow import used_values
from pumice.ir.forms import Form
from pumice.ir.matching import frame_object, is_op, match
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.types import Space, Vector
from pumice.passes import compiler_pass

_START = -1


@compiler_pass(takes=Form.CPU)
def store_early(program: Program) -> None:
    root = program.region
    use_counts = Counter(used_values(root.body))
    for region in (root, *(region for instr in root.walk() for region in instr.regions)):
        if any(map(_stores_vector_to_frame, region.body)):
            _reorder(region, use_counts)


def _is_in_frame(instr: Instr) -> bool:
    return instr.op in (ops.LOAD, ops.STORE) and instr.attr.space is Space.FRAME


def _stores_vector_to_frame(instr: Instr) -> bool:
    return instr.op is ops.STORE and _is_in_frame(instr) and isinstance(instr.args[1].type, Vector)


def _extent(store: Instr) -> range | None:
    """Returns the bytes of its object that a store writes, if they are known."""
    address, data = store.args
    if is_op(address, ops.ADDRESS):
        return range(data.type.size)
    operands = match(address, ops.ADD)
    if operands and is_op(operands[0], ops.ADDRESS) and isinstance(operands[1], Const):
        return range(operands[1].bits, operands[1].bits + data.type.size)
    return None


def _may_overlap(first: Instr, second: Instr) -> bool:
    one = _extent(first)
    other = _extent(second)
    return one is None or other is None or (one.start < other.stop and other.start < one.stop)


def _reorder(region: Region, use_counts: Counter[Value]) -> None:
    """Each store goes after the last instruction that it must follow, with the arithmetic that only it needs."""
    positions = {instr: position for position, instr in enumerate(region.body)}
    # This has the position after which each value can be computed, if it moves along with a store.
    anchors: dict[Value, int] = {}
    movable: set[Instr] = set()
    # These have the last access to each object that stays in its place, and the stores to the object since then.
    last_fixed: dict[Symbol, int] = {}
    moved: dict[Symbol, dict[Instr, int]] = defaultdict(dict)
    stores_after: dict[int, list[Instr]] = defaultdict(list)
    for position, instr in enumerate(region.body):
        anchor = max((anchors.get(operand, _START) for operand in instr.args), default=_START)
        if _stores_vector_to_frame(instr):
            symbol = frame_object(instr.args[0])
            overwritten = (place for earlier, place in moved[symbol].items() if _may_overlap(earlier, instr))
            anchor = max(anchor, last_fixed.get(symbol, _START), *overwritten)
            moved[symbol][instr] = anchor
            stores_after[anchor].append(instr)
            continue
        is_free = instr.op is ops.BITCAST or not isinstance(instr.type, Vector)
        if instr.op.pure and (is_free or use_counts[instr] == 1):
            movable.add(instr)
            anchors[instr] = anchor
            continue
        anchors.update(dict.fromkeys(instr.outputs, position))
        for access in filter(_is_in_frame, instr.walk()):
            symbol = frame_object(access.args[0])
            last_fixed[symbol] = position
            moved[symbol].clear()

    placed: dict[Instr, None] = {}

    def place_stores(anchor: int) -> None:
        for store in stores_after.get(anchor, ()):
            needed = {store}
            pending = [store]
            while pending:
                operands = [arg for arg in pending.pop().args if isinstance(arg, Instr) and arg in movable]
                fresh = [operand for operand in operands if operand not in placed and operand not in needed]
                needed.update(fresh)
                pending += fresh
            placed.update(dict.fromkeys(sorted(needed, key=positions.__getitem__)))

    place_stores(_START)
    for position, instr in enumerate(region.body):
        placed.setdefault(instr)
        place_stores(position)
    region.body = list(placed)
