"""The state of a function being written: ids of values, blocks and structured control flow."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from pumice.backends.spirv.entry_point import EntryPoint
from pumice.backends.spirv.grammar import Opcode
from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.nodes import Const, Instr, Region, Undef, Value
from pumice.ir.ops import Op
from pumice.ir.types import I32, VOID, Type

Rule = Callable[["FunctionWriter", Instr], int | None]


class FunctionWriter:
    def __init__(self, entry: EntryPoint, rules: Mapping[Op, Rule]) -> None:
        self.entry = entry
        self.module = entry.module
        self.code = entry.module.functions
        self.rules = {**rules, ops.IF: _branch, ops.LOOP: _loop}
        self.ids: dict[Value, int] = {}
        self.block = 0

    def write(self, region: Region) -> int:
        void = self.module.type(VOID)
        function = self.emit(Opcode.Function, VOID, 0, self.module.shared_type(Opcode.TypeFunction, void))
        self.start(self.module.new_id())
        self.region(region)
        self.code.add(Opcode.Return)
        self.code.add(Opcode.FunctionEnd)
        return function

    def region(self, region: Region) -> None:
        for instr in region.body:
            if instr.op not in self.rules:
                raise UnsupportedError(f"SPIR-V output has no `{instr.op}` operation", instr.location)
            self.ids[instr] = self.rules[instr.op](self, instr) or 0

    def id(self, value: Value) -> int:
        if value not in self.ids:
            # A driver may make anything of a branch on its own undefined values.
            assert isinstance(value, Const | Undef)
            self.ids[value] = self.module.constant(value.type, value.bits if isinstance(value, Const) else 0)
        return self.ids[value]

    def operands(self, instr: Instr) -> list[int]:
        return [self.id(arg) for arg in instr.args]

    def number(self, value: int, type: Type = I32) -> int:
        return self.module.constant(type, value)

    def emit(self, opcode: int, type: Type | int, *operands: int) -> int:
        id = self.module.new_id()
        self.code.add(opcode, self.module.type(type) if isinstance(type, Type) else type, id, *operands)
        return id

    def start(self, label: int) -> None:
        self.code.add(Opcode.Label, label)
        self.block = label


def _branch(w: FunctionWriter, instr: Instr) -> None:
    first, second, merge = (w.module.new_id() for _ in range(3))
    w.code.add(Opcode.SelectionMerge, merge, 0)
    w.code.add(Opcode.BranchConditional, w.id(instr.args[0]), first, second)
    arrivals = []
    for label, arm in zip((first, second), instr.regions, strict=True):
        w.start(label)
        w.region(arm)
        arrivals.append([(w.id(value), w.block) for value in arm.yields])
        w.code.add(Opcode.Branch, merge)
    w.start(merge)
    for result, one, other in zip(instr.results, *arrivals, strict=True):
        w.ids[result] = w.emit(Opcode.Phi, result.type, *one, *other)


def _loop(w: FunctionWriter, instr: Instr) -> None:
    (body,), before = instr.regions, w.block
    header, top, latch, merge = (w.module.new_id() for _ in range(4))
    w.code.add(Opcode.Branch, header)
    w.start(header)
    blanks = []
    for param, start in zip(body.params, instr.args, strict=True):
        w.ids[param] = w.emit(Opcode.Phi, param.type, w.id(start), before, 0, latch)
        blanks.append(len(w.code) - 2)
    w.code.add(Opcode.LoopMerge, merge, latch, 0)
    w.code.add(Opcode.Branch, top)
    w.start(top)
    w.region(body)
    # Leaving from the body, not from the continue target, is the form in which drivers find trip counts.
    w.code.add(Opcode.BranchConditional, w.id(body.yields[0]), latch, merge)
    w.start(latch)
    w.code.add(Opcode.Branch, header)
    w.start(merge)
    for blank, following in zip(blanks, body.nexts, strict=True):
        w.code[blank] = w.id(following)
    w.ids.update(zip(instr.results, map(w.id, body.exits), strict=True))
