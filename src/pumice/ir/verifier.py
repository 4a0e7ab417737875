"""Checks the IR's own rules: visibility, types, and the program's form. A failure is a fault in Pumice."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from pumice.ir import full_grammar, grammar, ops
from pumice.ir.abi import WORKER_VALUES
from pumice.ir.attributes import Access, Atomic, Clustered, Patterned, Strided, Symbol
from pumice.ir.flow import reachable
from pumice.ir.forms import KERNELS, ON_VECTORS, SOURCES, UNPLACED, Form
from pumice.ir.nodes import Function, Instr, Region, Static, Value
from pumice.ir.program import Program
from pumice.ir.shader import DECORATED
from pumice.ir.type_rules import TYPE_RULES, fits_signature
from pumice.ir.types import Space
from pumice.source import Location

_WITH_SPACE = (Access, Atomic, Clustered, Patterned, Strided, Symbol)
# The forms in which an untyped access may name each address space. The spaces of shaders have only typed pointers.
_SPACE_FORMS = {
    Space.GENERIC: Form.KERNEL_SOURCE | Form.GENERIC,
    Space.CONSTANT: UNPLACED,
    Space.GLOBAL: KERNELS,
    Space.SHARED: KERNELS,
    Space.PRIVATE: KERNELS,
    Space.PARAM: KERNELS & ~Form.VULKAN,
    Space.FRAME: ON_VECTORS,
    Space.SLATE: KERNELS,
}
_AXES = range(3)


class InvalidIR(Exception):
    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(f"{location}: {message}" if location else message)
        self.message = message
        self.location = location


def verify(program: Program) -> None:
    for function in program.functions() if program.form in SOURCES else [program.entry]:
        _Verifier(program).check_function(function)


@cache
def _legal_ops(form: Form, is_graphics: bool) -> frozenset[ops.Op]:
    legal = frozenset(op for op in ops.OPS.values() if form in op.forms)
    return legal | ops.GRAPHICS_OPS if is_graphics else legal


@cache
def _legal_spaces(form: Form) -> frozenset[Space]:
    return frozenset(space for space, forms in _SPACE_FORMS.items() if form in forms)


def _is_instruction(name: str) -> bool:
    """DebugPrintf is the one instruction of the set NonSemantic.DebugPrintf. A source may give any number."""
    if hasattr(grammar.Opcode, name) or hasattr(grammar.Glsl, name) or name in ("DebugPrintf", *DECORATED):
        return True
    set_name, _, name = name.rpartition(".")
    return name.isdecimal() or name in full_grammar.entries(set_name or "Opcode")


def _failure(instr: Instr, message: str) -> InvalidIR:
    operands = ", ".join(str(arg.type) for arg in instr.args)
    return InvalidIR(f"{instr.op}({operands}) -> {instr.type}: {message}", instr.location)


class _Verifier:
    def __init__(self, program: Program) -> None:
        self.form = program.form
        self.legal_ops = _legal_ops(program.form, program.signature.stage != "compute")
        self.legal_spaces = _legal_spaces(program.form)
        self.visible: set[Value] = set()
        self.seen: set[Instr] = set()
        self.scopes: list[int] = []

    def check_function(self, function: Function) -> None:
        if function.flow:
            if self.form is not Form.KERNEL_SOURCE:
                raise InvalidIR(f"{function.name} has a flow graph, which is not legal in the form {self.form}")
            self.visible.update(function.region.params)
            first, *others = reachable(function.flow)
            # The first basic block runs before all else, so its values stay visible.
            self.check_body(first.region)
            for block in others:
                self.check_region(block.region)
        self.check_region(function.region)

    def is_visible(self, value: Value) -> bool:
        return value in self.visible or isinstance(value, Static)

    def check_region(self, region: Region) -> None:
        defined = self.check_body(region)
        if not all(map(self.is_visible, region.yields)):
            raise InvalidIR("a region yields a value that is not visible in it")
        self.visible.difference_update(defined)

    def check_body(self, region: Region) -> list[Value]:
        """Returns the values that the region has made visible."""
        defined = list(region.params)
        self.visible.update(defined)
        for instr in region.body:
            self.check_instr(instr)
            if instr.op is ops.SCOPE:
                self.scopes.append(instr.attr)
            for nested in instr.regions:
                self.check_region(nested)
            if instr.op is ops.SCOPE:
                self.scopes.pop()
            defined += instr.outputs
            self.visible.update(instr.outputs)
        return defined

    def check_instr(self, instr: Instr) -> None:
        op = instr.op
        if instr in self.seen:
            raise _failure(instr, "stands in two places")
        self.seen.add(instr)
        if op not in self.legal_ops:
            raise _failure(instr, f"is not legal in the form {self.form}")
        if not (self.visible.issuperset(instr.args) or all(map(self.is_visible, instr.args))):
            raise _failure(instr, "uses a value that is not visible here")
        if op.attribute or instr.attr is not None:
            self.check_attribute(instr)
        if not fits_signature(instr):
            raise _failure(instr, f"does not fit `{' '.join(op.operands)} -> {op.result}`")
        if op in TYPE_RULES and not TYPE_RULES[op](instr):
            raise _failure(instr, f"has the wrong types or regions. {op.doc}")

    def check_attribute(self, instr: Instr) -> None:
        op = instr.op
        attr = instr.attr
        is_missing_hint = attr is None and op in (ops.IF, ops.LOOP)
        if not (is_missing_hint or (op.attribute and isinstance(attr, op.attribute))):
            raise _failure(instr, f"has the attribute {attr!r}")
        if isinstance(attr, _WITH_SPACE) and attr.space not in self.legal_spaces:
            raise _failure(instr, f"names the space {attr.space}, which is not legal in the form {self.form}")
        if op in _ATTRIBUTE_RULES:
            holds, complaint = _ATTRIBUTE_RULES[op]
            if not holds(self, attr):
                raise _failure(instr, complaint)


_ATTRIBUTE_RULES: dict[ops.Op, tuple[Callable[[_Verifier, Any], bool], str]] = {
    **dict.fromkeys(
        [ops.THREAD_ID, ops.BLOCK_ID, ops.BLOCK_SIZE, ops.GRID_SIZE],
        (lambda _, axis: axis in _AXES, "has no such axis"),
    ),
    **dict.fromkeys(ops.NATIVES, (lambda _, native: _is_instruction(native.name), "names no instruction of SPIR-V")),
    ops.LEAVE: (lambda verifier, label: label in verifier.scopes, "is in no scope of that number"),
    ops.ADDRESS: (
        lambda verifier, symbol: (symbol.space is Space.FRAME) == (verifier.form in ON_VECTORS),
        "names a symbol that should have been given its offset",
    ),
    ops.LAUNCH_VALUE: (
        lambda verifier, value: verifier.form is not Form.CPU or value in WORKER_VALUES,
        "should have been placed among the arguments",
    ),
}
