"""Turns each access to a small private array, at an index that differs by lane, into a choice among its elements.

    %x: f32 = load[private] (%array + %offset)    =>    %first: f32 = load[private] %array
                                                        %second: f32 = load[private] (%array + 4)
                                                        %x: f32 = select (%offset is 4), %second, %first

A few compares and blends are faster than a gather or a scatter. And once all its indices are constants, the array can
live in registers.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Lifetime
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type, is_op
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.terms import Term, terms
from pumice.ir.types import I32, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.uniformity import Level, Uniformity

# With more elements than this, the choices cost as much as a gather.
_MOST_ELEMENTS = 20
# This limits the choices of a whole kernel, and so the time that it takes to compile.
_MOST_CHOICES = 2000


class _Array(NamedTuple):
    start: Instr
    offset: Linear
    # These are the offsets of all the elements that an access may reach.
    offsets: range


@compiler_pass(takes=Form.KERNEL)
def choose_elements(program: Program) -> bool:
    region = program.region
    instrs = region.walk()
    accesses = [instr for instr in instrs if instr.op in (ops.LOAD, ops.STORE) and instr.attr.space is Space.PRIVATE]
    if not accesses:
        return False
    forms = LinearForms(region)
    uniformity = Uniformity(region)
    varying = (access for access in accesses if uniformity[access.args[0]] is Level.LANE)
    arrays = {access: array for access in varying if (array := _small_array(access, forms))}
    if not arrays or sum(len(array.offsets) for array in arrays.values()) > _MOST_CHOICES:
        return False

    def choose(builder: Builder, access: Instr) -> Replacement:
        return _by_choice(builder, access, arrays[access]) if access in arrays else None

    lower_once(region, {ops.LOAD, ops.STORE}, choose)
    return True


def _small_array(access: Instr, forms: LinearForms) -> _Array | None:
    form = forms[access.args[0]]
    starts = [(term, factor) for term, factor in form.terms.items() if is_op(term, ops.ADDRESS)]
    if len(starts) != 1:
        return None
    ((start, factor),) = starts
    assert isinstance(start, Instr)
    size = accessed_type(access).size
    offsets = range(0, start.attr.size - size + 1, size)
    # A stack grows with the launch, beyond the size that it declares.
    is_fixed = start.attr.lifetime is not Lifetime.STACK
    is_aligned = start.attr.alignment >= size
    is_small = 0 < len(offsets) <= _MOST_ELEMENTS
    if factor == 1 and is_fixed and is_aligned and is_small:
        return _Array(start, form.plus(Linear.of(start), -1, I32.bits), offsets)
    return None


def _by_choice(builder: Builder, access: Instr, array: _Array) -> Replacement:
    address, *stored = terms(builder, access.args)
    start = Term(builder, array.start)
    wanted = array.offset.build(builder, address.type)
    type = accessed_type(access)
    chosen = None
    for offset in array.offsets:
        place = start + offset
        element = place.load(type, access.attr)
        if stored:
            place.store(wanted.eq(offset).select(stored[0], element), access.attr)
        else:
            chosen = element if chosen is None else wanted.eq(offset).select(element, chosen)
    return () if stored else chosen
