"""The state of a function being written: ids of values, blocks and structured control flow."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from pumice.backends.spirv.entry_point import EntryPoint
from pumice.backends.spirv.sections import Section
from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.constants import aggregate, fold
from pumice.ir.grammar import Decoration, Opcode
from pumice.ir.nodes import TRUE, Const, Function, Instr, Region, Static, Value, from_bits
from pumice.ir.ops import Op
from pumice.ir.rewrite import copy_instr
from pumice.ir.shader import MULTIPLE_WAIT_QUEUES, TERMINATORS, Root, Specialized, is_rematerialized
from pumice.ir.types import BOOL, I32, VOID, Member, Reference, Type, innermost, struct, vector
from pumice.source import Location

_UNROLL_BITS = 0b11  # Unroll and DontUnroll, in the mask Loop Control
_COUNTER_TESTS = frozenset({ops.NE, ops.ULT, ops.ULE, ops.SLT, ops.SLE})

Rule = Callable[["FunctionWriter", Instr], int | None]
Rematerializer = Callable[["FunctionWriter", Value], tuple[int, Type]]


class FunctionWriter:
    """A pointer or a handle is rematerialised: it is written anew at each use, as SPIR-V cannot pass it around."""

    def __init__(self, entry: EntryPoint, rules: Mapping[Op, Rule], rematerialize: Rematerializer) -> None:
        self.entry = entry
        self.module = entry.module
        self.opening = Section()
        self.code = Section()
        self.rules = {**rules, ops.IF: _branch, ops.LOOP: _loop, ops.CALL: _call}
        self.rematerialize = rematerialize
        self.ids: dict[Value, int] = {}
        self.nonuniform: set[Value] = set()
        self.pointer_decorations: dict[Value, set[str]] = {}  # what uses need of each pointer's id
        self.block = 0
        self.marks_lines = self.module.debug
        self.is_shader = entry.program.is_shader
        self.specializing = False
        self.module.specialized = self.specialized

    def write(self, function: Function) -> int:
        """Writes a whole function, and returns its id. A function that has several results returns a struct."""
        module = self.module
        region = function.region
        id = module.function_ids[function]
        first = module.new_id()
        self.block = first
        self.ids |= {param: module.new_id() for param in region.params}
        self.region(region)
        returned = result_type(region.yields)
        results = [self.id(value) for value in region.yields]
        if len(results) > 1:
            results = [self.emit(Opcode.CompositeConstruct, returned, *results)]
        parameter_types = [module.type(param.type) for param in region.params]
        signature = module.shared_type(Opcode.TypeFunction, module.type(returned), *parameter_types)
        module.functions.add(Opcode.Function, module.type(returned), id, 0, signature)
        for param, type in zip(region.params, parameter_types, strict=True):
            module.functions.add(Opcode.FunctionParameter, type, self.ids[param])
            module.require(module.narrow.get(type, ()))
            if isinstance(innermost(param.type), Reference):
                module.decorate(self.ids[param], Decoration.Aliased)
        module.functions.add(Opcode.Label, first)
        module.functions += self.entry.locals + self.opening + self.code
        self.entry.locals = Section()
        module.functions.add(Opcode.ReturnValue if results else Opcode.Return, *results)
        module.functions.add(Opcode.FunctionEnd)
        return id

    def mark_line(self, location: Location) -> None:
        self.code.add(Opcode.Line, self.module.source(location.source), location.line, location.column)

    def region(self, region: Region, may_end: bool = False) -> bool:
        """Writes a region, and returns whether its last block ends the invocation.

        It `may_end` only if another arm reaches the merge block. Otherwise a terminator gets a branch of its own.
        """
        rules = self.rules
        ids = self.ids
        module = self.module
        for instr in region.body:
            if instr.op is ops.NONUNIFORM or (self.nonuniform and not self.nonuniform.isdisjoint(instr.args)):
                self.nonuniform.add(instr)
            if is_rematerialized(instr.type):
                continue
            if instr.op not in rules:
                raise UnsupportedError(f"SPIR-V output has no `{instr.op}` operation", instr.location)
            module.location = instr.location
            if self.marks_lines and instr.location:
                self.mark_line(instr.location)
            if instr.op is not ops.NATIVE_EFFECT or instr.attr.name not in TERMINATORS:
                ids[instr] = rules[instr.op](self, instr) or 0
                if self.is_shader and getattr(instr.attr, "relaxed", False):
                    module.decorate(ids[instr], Decoration.RelaxedPrecision)
            elif may_end:
                rules[instr.op](self, instr)
                return True
            else:
                _end_in_place(self, instr)
        return False

    def id(self, value: Value) -> int:
        if value in self.ids:
            return self.ids[value]
        if is_rematerialized(value.type):
            return self.rematerialize(self, value)[0]
        assert isinstance(value, Static) and not isinstance(value, Root)
        if isinstance(value, Const) and isinstance(value.type, Reference):  # SPIR-V has no such constants
            id = self.module.new_id()
            halves = self.module.static(aggregate(vector(I32, 2), [from_bits(I32, value.bits >> n) for n in (0, 32)]))
            self.opening.add(Opcode.Bitcast, self.module.type(value.type), id, halves)
        else:
            id = self.module.static(value)
        self.ids[value] = id
        return id

    def specialized(self, value: Specialized) -> int:
        """An expression over specialisation constants, written by the same rules as any other."""
        assert value.expression
        outer = self.specializing
        self.specializing = True
        id = self.rules[value.expression.op](self, value.expression)
        self.specializing = outer
        return id or 0

    def operands(self, instr: Instr) -> list[int]:
        return [self.id(arg) for arg in instr.args]

    def number(self, value: int, type: Type = I32) -> int:
        return self.module.constant(type, value)

    def emit(self, opcode: int, type: Type | int, *operands: int) -> int:
        module = self.module
        type_id = module.type(type) if isinstance(type, Type) else type
        if self.specializing:
            return module.specialize(opcode, type_id, *operands)
        id = module.new_id()
        self.code.add(opcode, type_id, id, *operands)
        return module.note_narrow_use(opcode, type_id, id, operands) if module.narrow else id

    def start(self, label: int) -> None:
        self.code.add(Opcode.Label, label)
        self.block = label

    def choose(self, condition: int, hint: int = 0) -> tuple[int, int, int]:
        """Ends the block with a branch, and returns the labels of its two arms and of its merge block."""
        first, second, merge = (self.module.new_id() for _ in range(3))
        self.code.add(Opcode.SelectionMerge, merge, hint)
        self.code.add(Opcode.BranchConditional, condition, first, second)
        return first, second, merge


def result_type(results: Sequence[Value]) -> Type:
    if len(results) > 1:
        return struct("", *(Member("", result.type) for result in results))
    return results[0].type if results else VOID


def _call(w: FunctionWriter, instr: Instr) -> None:
    id = w.emit(Opcode.FunctionCall, result_type(instr.results), w.module.function_ids[instr.attr], *w.operands(instr))
    for index, result in enumerate(instr.results):
        w.ids[result] = w.emit(Opcode.CompositeExtract, result.type, id, index) if len(instr.results) > 1 else id


def _end_in_place(w: FunctionWriter, instr: Instr) -> None:
    """A branch that is always taken keeps the code after it reachable, as far as the rules of structure go."""
    first, second, merge = w.choose(w.number(1, BOOL))
    w.start(first)
    w.rules[instr.op](w, instr)
    w.start(second)
    w.code.add(Opcode.Branch, merge)
    w.start(merge)


def _branch(w: FunctionWriter, instr: Instr) -> None:
    *labels, merge = w.choose(w.id(instr.args[0]), instr.attr.words[0] if instr.attr else 0)
    arrivals: list[list[tuple[int, int]]] = []
    for label, arm in zip(labels, instr.regions, strict=True):
        w.start(label)
        if not w.region(arm, may_end=arm is instr.regions[0] or bool(arrivals)):
            arrivals.append([(w.id(value), w.block) for value in arm.yields])
            w.code.add(Opcode.Branch, merge)
    w.start(merge)
    for result, *pairs in zip(instr.results, *arrivals, strict=True):
        w.ids[result] = w.emit(Opcode.Phi, result.type, *(word for pair in pairs for word in pair))
    if w.nonuniform and any(not w.nonuniform.isdisjoint(arm.yields) for arm in instr.regions):
        w.nonuniform.update(instr.results)


def _loop_control(w: FunctionWriter, instr: Instr) -> Sequence[int]:
    """Before version 1.4, only the hints about unrolling are kept."""
    mask, *counts = instr.attr.words if instr.attr else [0]
    if mask & MULTIPLE_WAIT_QUEUES and w.module.version >= 4:
        w.module.use("LoopControl", "MultipleWaitQueuesQCOM")
    return [mask, *counts] if w.module.version >= 4 else [mask & _UNROLL_BITS]


def _loop(w: FunctionWriter, instr: Instr) -> None:
    (body,) = instr.regions
    before = w.block
    header, top, latch, merge = (w.module.new_id() for _ in range(4))
    w.code.add(Opcode.Branch, header)
    w.start(header)
    blanks = []
    for param, start in zip(body.params, instr.args, strict=True):
        w.ids[param] = w.emit(Opcode.Phi, param.type, w.id(start), before, 0, latch)
        blanks.append(len(w.code) - 2)
    first_test = None if w.is_shader else _test_at_top(instr)
    goes_on = w.rules[first_test.op](w, first_test) if first_test else None
    w.code.add(Opcode.LoopMerge, merge, latch, *_loop_control(w, instr))
    if goes_on:
        w.code.add(Opcode.BranchConditional, goes_on, top, merge)
        w.start(top)
        w.region(body)
        w.code.add(Opcode.Branch, latch)
        exits = [body.params[body.nexts.index(value)] for value in body.exits]
    else:
        w.code.add(Opcode.Branch, top)
        w.start(top)
        w.region(body)
        # Leaving from the body, not from the continue target, is the form in which drivers find trip counts.
        w.code.add(Opcode.BranchConditional, w.id(instr.selector), latch, merge)
        exits = body.exits
    w.start(latch)
    w.code.add(Opcode.Branch, header)
    w.start(merge)
    for blank, following in zip(blanks, body.nexts, strict=True):
        w.code[blank] = w.id(following)
    w.ids.update(zip(instr.results, map(w.id, exits), strict=True))


def _test_at_top(loop: Instr) -> Instr | None:
    """Returns a counted loop's test in terms of its parameters, if that may as well come before each trip.

    Where a loop's body is in its header's block, Mesa 22 makes a counter of each sum of the counter and a constant.
    It then cannot see which accesses are neighbours.
    """
    (body,) = loop.regions
    test = loop.selector
    if not isinstance(test, Instr) or test.op not in _COUNTER_TESTS or not set(body.exits) <= set(body.nexts):
        return None
    starts = dict(zip(body.nexts, loop.args, strict=True))
    at_start = [starts.get(operand, operand) for operand in test.args]
    if not all(isinstance(operand, Const) for operand in at_start) or fold(test.op, BOOL, at_start) is not TRUE:
        return None
    return copy_instr(test, dict(zip(body.nexts, body.params, strict=True)))
