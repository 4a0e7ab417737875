"""Checks each access's bounds, and follows what was read from uninitialised memory until it matters.

Libraries read such memory on purpose, and drop what they get. So a read reports nothing. Instead each value has a
taint, which is zero or the report of the read that it came from. The report is made when a tainted value reaches
global memory, an address or a branch.

A copy of a struct also copies its padding, which nothing has written. Where a value is only moved, and its bytes lie
next to written ones, its taint is `_PADDING`. That is never reported, and leaves the copy's bytes unwritten in turn.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from pumice.ir import ops
from pumice.ir.abi import USABLE, WRITTEN
from pumice.ir.attributes import Access, Update, Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.terms import Term, constant, terms
from pumice.ir.types import BOOL, I64, Space
from pumice.passes.checks.shadows import WIDEST_SHADOW, Shadows, in_each_byte
from pumice.passes.checks.sites import described, report

# This is less than any report, so where taints are combined a real one wins.
_PADDING = 1
# These put a value together from parts. One good part makes the whole worth having.
_ASSEMBLING = (ops.OR, ops.JOIN, ops.CONSTRUCT, ops.INSERT)
# These only move bits, as do the shifts and masks by a constant with which compilers take bytes out of a word.
_MOVING = (*_ASSEMBLING, ops.EXTRACT, ops.BITCAST, ops.ZEXT, ops.SEXT, ops.TRUNC, ops.HIGH)
_MOVING_BY_CONSTANT = (ops.SHL, ops.LSHR, ops.AND)


def check_accesses(region: Region, shadows: Shadows, watched: set[Instr]) -> None:
    _Tainter(shadows, watched, _examined_values(region)).visit(region)


def _examined_values(region: Region) -> set[Value]:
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


class _Tainter:
    def __init__(self, shadows: Shadows, watched: set[Instr], examined: set[Value]) -> None:
        self.shadows = shadows
        self.watched = watched
        self.examined = examined
        self.builder = Builder()
        self.clean = constant(self.builder, I64, 0)
        self.taints: dict[Value, Term] = {}
        # A taint passes into and out of a construct in a variable, which promotion later turns into a value.
        self.variables: dict[Value, Variable] = {}

    def taint_of(self, value: Value) -> Term:
        return self.taints.get(value, self.clean)

    def require_clean(self, value: Value) -> None:
        taint = self.taint_of(value)
        if taint.known != 0:
            (taint <= _PADDING).apply(ops.VERIFY, taint)

    def send(self, targets: Sequence[Value], values: Sequence[Value]) -> None:
        for target, value in zip(targets, values, strict=True):
            variable = self.variables.setdefault(target, Variable("taint", I64))
            self.builder.set(variable, self.taint_of(value).value)

    def receive(self, targets: Sequence[Value]) -> None:
        for target in targets:
            self.taints[target] = Term(self.builder, self.builder.get(self.variables[target]))

    def visit(self, region: Region, owner: Instr | None = None) -> None:
        instrs = region.body
        region.body = []
        with self.builder.inside(region):
            if owner:
                self.receive(region.params)
            for instr in instrs:
                self.visit_instr(instr)
            if owner and owner.op is ops.LOOP:
                self.require_clean(owner.selector)
                self.send([*region.params, *owner.results], [*region.nexts, *region.exits])
            elif owner:
                self.send(owner.results, region.yields)

    def visit_instr(self, instr: Instr) -> None:
        if instr.op is ops.LOOP:
            self.send(instr.regions[0].params, instr.args)
        elif instr.regions:
            self.require_clean(instr.selector)
        elif instr.op in ops.ACCESSES and instr in self.watched:
            taint = self.shadows.outliner.apart(self.builder, lambda: self.check_access(instr))
            if taint is not None:
                self.taints[instr] = taint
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

    def check_access(self, access: Instr) -> Term | None:
        """Returns the taint of what the access reads, if it may have any."""
        address, *operands = access.args
        self.require_clean(address)
        place, shadow = self.shadows.look_up(self.builder, access)
        # A volatile read may poll a place that another thread has yet to write.
        is_poll = access.op is ops.LOAD and access.attr.volatile
        if access.op is not ops.STORE and not is_poll:
            self.taints[access] = self.taint_of_read(access, shadow)
        if access.op is ops.LOAD:
            return self.taints.get(access)

        is_global = access.attr.space is Space.GLOBAL
        if is_global:
            for operand in operands:
                self.require_clean(operand)
        uses_old_value = access.op is ops.CAS or (access.op is ops.ATOMIC and access.attr.update is not Update.EXCHANGE)
        if uses_old_value:
            self.require_clean(access)
        # Global memory that has just been found written is left alone, or the cores would fight over its shadow.
        if not (uses_old_value and is_global):
            self.note_write(access, place, shadow, self.taint_of(operands[-1]))
        return self.taints.get(access)

    def taint_of_read(self, access: Instr, shadow: Term) -> Term:
        address = Term(self.builder, access.args[0])
        space = access.attr.space
        fault = report(self.shadows.plan, access, f"{described(access)} finds uninitialised memory", address)
        width = min(accessed_type(access).size, WIDEST_SHADOW)
        is_written = (shadow & in_each_byte(WRITTEN, width)).ne(0)
        if access in self.examined or access.op is not ops.LOAD:
            return is_written.select(0, fault)

        def unwritten() -> Term:
            return self.shadows.may_be_padding(address, space).select(_PADDING, fault)

        return is_written.choose(lambda: self.clean, unwritten)

    def note_write(self, access: Instr, place: Term, shadow: Term, taint: Term) -> None:
        """Marks the bytes as written if what is stored is clean, and as unwritten if it is not."""
        size = accessed_type(access).size
        width = min(size, WIDEST_SHADOW)
        state = taint.eq(0).select(in_each_byte(USABLE | WRITTEN, width), in_each_byte(USABLE, width), shadow.type)
        for offset in range(0, size, WIDEST_SHADOW):
            (place + offset).store(state, Access(access.attr.space))
