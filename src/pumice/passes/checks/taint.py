"""Follows undefined values until they matter.

Libraries read uninitialised memory on purpose, and drop what they get. So such a read reports nothing. Instead each
value has a taint, which is zero or names the site of the read or the shuffle that it came from. The report is made when
a tainted value reaches global memory, an address or a branch.

A copy of a struct also copies its padding, which nothing has written. Where a value is only moved, and its bytes lie
next to written ones, its taint is PADDING. That is never reported, and leaves the copy's bytes unwritten in turn.

What an illegal read gives is POISON. That has had its report, and is never stored in global memory.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce

from pumice.ir import ops
from pumice.ir.abi import ADDRESS_BITS, NO_ADDRESS
from pumice.ir.attributes import Access, Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.nodes import FALSE, Const, Instr, Region, Value
from pumice.ir.slates import WORD_BYTES, Field
from pumice.ir.terms import Term, constant, terms
from pumice.ir.types import BOOL, I16, I64, Space
from pumice.passes.checks.shadows import Shadows, thread_number
from pumice.passes.checks.sites import report_of, verify

# Where taints are combined, the greatest wins.
TAINT = I16
PADDING = 1
OF_READ = 1 << 14
OF_SHUFFLE = 1 << 15
POISON = (1 << 16) - 1
_SITE = Field(0, 14)

_SHARED = Access(Space.SHARED)
# These put a value together from parts. One good part makes the whole worth having.
_ASSEMBLING = (ops.OR, ops.JOIN, ops.CONSTRUCT, ops.INSERT)
# These only move bits, as do the shifts and masks by a constant with which compilers take bytes out of a word.
_MOVING = (*_ASSEMBLING, ops.EXTRACT, ops.BITCAST, ops.ZEXT, ops.SEXT, ops.TRUNC, ops.HIGH)
_MOVING_BY_CONSTANT = (ops.SHL, ops.LSHR, ops.AND)


def taint_from(origin: int, site: Term) -> Term:
    """`origin` is OF_READ or OF_SHUFFLE. A site whose number does not fit gives no taint."""
    return (site <= _SITE.largest).select(site.resize(TAINT) | origin, 0)


def examined_values(region: Region) -> set[Value]:
    """Returns the values whose bits may be computed with. The others are only ever moved from memory to memory."""
    origins = incoming_values(region)
    pending: list[Value] = []
    for instr in region.walk():
        if instr.regions:
            pending.append(instr.selector)
        elif instr.op is ops.STORE:
            pending.append(instr.args[0])
        elif instr.op is ops.SELECT:
            condition, *origins[instr] = instr.args
            pending.append(condition)
        elif instr.op in _MOVING or (instr.op in _MOVING_BY_CONSTANT and isinstance(instr.args[1], Const)):
            origins[instr] = instr.args
        elif instr.op is not ops.VERIFY:
            pending += instr.args
    examined = set()
    while pending:
        value = pending.pop()
        if value not in examined:
            examined.add(value)
            pending += origins.get(value, ())
    return examined


class Tainter(ABC):
    """Rebuilds a kernel with a taint for each value. The subclass says where taints come from."""

    def __init__(self, shadows: Shadows) -> None:
        self.shadows = shadows
        self.builder = Builder()
        self.clean = constant(self.builder, TAINT, 0)
        self.taints: dict[Value, Term] = {}
        # A taint passes into and out of a construct in a variable, which promotion later turns into a value.
        self.variables: dict[Value, Variable] = {}
        self.replaced: dict[Value, Value] = {}
        # A taint has no room for an address. So each thread keeps the report of its last uninitialised read here.
        self.last_reads = shadows.reserve(WORD_BYTES * shadows.target.warps * shadows.target.lanes, is_cleared=False)

    @abstractmethod
    def visit_source(self, instr: Instr) -> bool:
        """Builds an instruction that may give a taint of its own. Returns false for any other."""

    def taint_of(self, value: Value) -> Term:
        return self.taints.get(value, self.clean)

    def place_of_last_read(self) -> Term:
        return thread_number(self.builder, self.shadows.target) * WORD_BYTES + self.last_reads

    def taint_for_read(self, site: Term, address: Term) -> Term:
        self.place_of_last_read().store(report_of(site, address), _SHARED)
        return taint_from(OF_READ, site)

    def require_clean(self, taint: Term) -> None:
        if taint.known != 0:
            is_clean = taint + 1 <= PADDING + 1  # POISON wraps to 0
            with self.builder.unless(is_clean.apply(ops.EXPECT).value):
                self.shadows.outliner.call(self.builder, "taint", self.report_taint, lanes=[taint])

    def report_taint(self, taint: Term) -> None:
        site = _SITE.of(taint).resize(I64)
        last_read = self.place_of_last_read().load(I64, _SHARED)
        has_address = (last_read >> ADDRESS_BITS).eq(site) & (taint & OF_READ).ne(0)
        verify(Term(self.builder, FALSE), has_address.select(last_read, report_of(site, site.like(NO_ADDRESS))))

    def send(self, targets: Sequence[Value], values: Sequence[Value]) -> None:
        for target, value in zip(targets, values, strict=True):
            variable = self.variables.setdefault(target, Variable("taint", TAINT))
            self.builder.set(variable, self.taint_of(value).value)

    def receive(self, targets: Sequence[Value]) -> None:
        for target in targets:
            self.taints[target] = Term(self.builder, self.builder.get(self.variables[target]))

    def current(self, values: Sequence[Value]) -> list[Value]:
        return [self.replaced.get(value, value) for value in values]

    def visit(self, region: Region, owner: Instr | None = None) -> None:
        instrs = region.body
        region.body = []
        with self.builder.inside(region):
            if owner:
                self.receive(region.params)
            for instr in instrs:
                instr.args = self.current(instr.args)
                if not self.visit_source(instr):
                    self.visit_instr(instr)
            region.yields = self.current(region.yields)
            if owner and owner.op is ops.LOOP:
                self.require_clean(self.taint_of(owner.selector))
                self.send([*region.params, *owner.results], [*region.nexts, *region.exits])
            elif owner:
                self.send(owner.results, region.yields)

    def visit_instr(self, instr: Instr) -> None:
        if instr.op is ops.LOOP:
            self.send(instr.regions[0].params, instr.args)
        elif instr.regions:
            self.require_clean(self.taint_of(instr.selector))
        for nested in instr.regions:
            self.visit(nested, instr)
        self.builder.body.append(instr)
        self.receive(instr.results)
        if instr.op.pure and not self.taints.keys().isdisjoint(instr.args):
            self.taints[instr] = self.combine(instr)

    def combine(self, instr: Instr) -> Term:
        """Returns the taint of a pure instruction's result."""
        taints = [self.taint_of(arg) for arg in instr.args]
        operands = terms(self.builder, instr.args)
        if instr.op is ops.SELECT:
            of_condition, of_first, of_second = taints
            return of_condition.umax(operands[0].select(of_first, of_second))
        if instr.type is BOOL and instr.op in (ops.AND, ops.OR):
            # A clean operand that decides the result makes the other one irrelevant.
            pairs = zip(taints, operands, strict=True)
            first, second = (taint.eq(0) & (operand if instr.op is ops.OR else ~operand) for taint, operand in pairs)
            return (first | second).select(0, reduce(Term.umax, taints))
        if instr.op in _ASSEMBLING:
            return reduce(Term.umin, (self.taint_of(arg) for arg in instr.args if not isinstance(arg, Const)))
        return reduce(Term.umax, taints)
