"""Translates a function. Its merge instructions become scopes, so that threads meet again where its author said."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from graphlib import TopologicalSorter

from pumice.frontends.spirv.binary import Body, Id, Instruction
from pumice.frontends.spirv.declarations import Scope, plain
from pumice.frontends.spirv.operations import Operations
from pumice.ir import ops
from pumice.ir.attributes import PLAIN, Hint, Variable
from pumice.ir.builder import Builder
from pumice.ir.constants import fold
from pumice.ir.nodes import TRUE, Function, Region, Value, const, from_bits
from pumice.ir.shader import TERMINATORS, is_rematerialized, pointer_type
from pumice.ir.types import I32, LARGEST_IN_REGISTERS, VOID, Pointer, Space, Type, pointer, scalar_count

_Exit = Callable[[], object]  # builds the jump to a block that ends a construct
_VENDORS_LOOP_CONTROLS = 1 << 9  # the bits of the mask from here on are not in the core specification
_RETURN = 0  # stands for the block after the function


class Translation:
    """What the functions of one entry point share."""

    def __init__(self, scope: Scope, loose: bool) -> None:
        self.scope = scope
        self.loose = loose
        self.functions: dict[int, Function] = {}
        self.open: set[int] = set()  # the functions that are being translated

    def function(self, id: int) -> Function:
        if id in self.open:
            raise ValueError("a function calls itself")
        if id not in self.functions:
            self.open.add(id)
            self.functions[id] = _Function(self, self.scope.binary.bodies[id]).run(
                self.scope.binary.names.get(id, "function")
            )
            self.open.remove(id)
        return self.functions[id]


class _Function:
    """A value that other blocks use reaches them through a variable, its carrier.

    A pointer or a handle cannot be kept in a variable, so each block that uses one computes it again.
    """

    def __init__(self, translation: Translation, body: Body) -> None:
        self.translation = translation
        self.scope = translation.scope
        self.body = body
        self.locals = Builder()
        self.builder = Builder(evaluate=fold)
        self.operations = Operations(self.scope, self.builder, self.value, translation.loose)
        self.everywhere: dict[int, Value] = {}  # the parameters and the local variables
        self.here: dict[int, Value] = {}  # the values that the current block has
        self.carriers: dict[object, Variable | Value] = {}
        self.exits: dict[int, _Exit] = {}
        self.visited: set[int] = set()
        self.labels = 0
        homes = {i.result: label for label, block in body.blocks.items() for i in block if i.result}
        self.definitions = {i.result: i for block in body.blocks.values() for i in block if i.result}
        self.carried = {
            operand
            for label, block in body.blocks.items()
            for i in block
            for operand in i.operands
            if isinstance(operand, Id) and operand in homes and (homes[operand] != label or self.may_move(i))
        }

    def type_of(self, i: Instruction) -> Type:
        return plain(self.scope.type(i.type)) if i.type else VOID

    def may_move(self, i: Instruction) -> bool:
        return i.name == "Phi" or is_rematerialized(self.type_of(i))

    def run(self, name: str) -> Function:
        region = Region([Value(self.type_of(i)) for i in self.body.parameters])
        result = self.type_of(self.body.head)
        self.everywhere = {i.result: value for i, value in zip(self.body.parameters, region.params, strict=True)}
        with self.builder.inside(region):
            with self.ending(_RETURN):
                self.sequence(next(iter(self.body.blocks)), _RETURN)
            region.yields = [self.fetch("result", result)] if result is not VOID else []
        region.body[:0] = self.locals.body
        return Function(name, region)

    def carrier(self, key: object, type: Type) -> Variable | Value:
        if key not in self.carriers:
            is_large = scalar_count(type) > LARGEST_IN_REGISTERS
            self.carriers[key] = self.local("value", type) if is_large else Variable("value", type)
        return self.carriers[key]

    def local(self, name: str, type: Type) -> Value:
        return self.locals.emit(ops.LOCAL, attr=name, type=pointer(type, Space.PRIVATE))

    def keep(self, key: object, value: Value) -> None:
        value = self.operations.without_layout(value)
        carrier = self.carrier(key, value.type)
        if isinstance(carrier, Variable):
            self.builder.set(carrier, value)
        else:
            self.builder.emit(ops.WRITE, carrier, value, attr=PLAIN, type=VOID)

    def fetch(self, key: object, type: Type) -> Value:
        carrier = self.carrier(key, type)
        if isinstance(carrier, Variable):
            return self.builder.get(carrier)
        return self.builder.emit(ops.READ, carrier, attr=PLAIN, type=type)

    def is_remade(self, i: Instruction) -> bool:
        """A pointer or a handle that is chosen at run time goes through a carrier, like any other value."""
        if not is_rematerialized(self.type_of(i)) or i.name in ("Phi", "FunctionCall", "Select"):
            return False
        return i.name != "Load" or pointer_type(self.value(i.operands[0])).space is not Space.PRIVATE

    def value(self, id: int) -> Value:
        if known := self.here.get(id) or self.everywhere.get(id):
            return known
        if id not in self.definitions:
            return self.scope.value(id)
        i = self.definitions[id]
        value = self.operations.translate(i) if self.is_remade(i) else self.fetch(id, self.type_of(i))
        assert value
        self.here[id] = value
        return value

    @contextmanager
    def ending(self, label: int) -> Iterator[None]:
        """A scope that a jump to the block leaves."""
        self.labels += 1
        number = self.labels
        outer = self.exits
        self.exits = outer | {label: lambda: self.builder.emit(ops.LEAVE, attr=number)}
        with self.builder.scope(number):
            yield
        self.exits = outer

    def sequence(self, label: int | None, until: int) -> None:
        """Translates blocks and whole constructs, from `label` to just before `until`."""
        while label is not None and label != until:
            if label in self.exits:
                self.exits[label]()
                return
            block = self.body.blocks[label]
            if len(block) > 1 and block[-2].name == "LoopMerge":
                label = self.loop(label, *block[-2].operands)
            else:
                label = self.block(label, until)

    def loop(self, header: int, merge: int, latch: int, *hint: int) -> int:
        with self.ending(merge):
            loop = self.builder.construct(ops.LOOP, [], [Region(yields=[TRUE])])
            loop.attr = Hint(hint) if 0 < hint[0] < _VENDORS_LOOP_CONTROLS else None
            with self.builder.inside(loop.regions[0]):
                with self.ending(latch):
                    self.sequence(self.block(header, latch), latch)
                with self.ending(header):
                    self.sequence(latch, header)
        return merge

    def block(self, label: int, until: int) -> int | None:
        """Translates a block and any selection that it heads, and returns the block at which to go on."""
        if label in self.visited:
            raise ValueError("its control flow is not structured")
        self.visited.add(label)
        *instructions, last = self.body.blocks[label]
        self.here = {}
        merge = None
        for i in instructions:
            if i.name == "SelectionMerge":
                merge = i.operands[0]
            elif i.name != "LoopMerge":
                self.instruction(i)
        if last.name in ("Branch", "BranchConditional", "Switch"):
            return self.branch(label, last, merge, until)
        if last.name == "ReturnValue":
            self.keep("result", self.value(last.operands[0]))
        elif last.name in TERMINATORS:
            self.instruction(last)
        elif last.name not in ("Return", "Unreachable"):
            raise ValueError("a block does not end in a branch")
        return _RETURN if last.name.startswith("Return") else None

    def instruction(self, i: Instruction) -> None:
        if i.line and (file := self.scope.binary.globals.get(i.line[0])):
            self.builder.location = self.scope.locate(file.operands[0], *i.line[1:])
        type = self.type_of(i)
        value: Value | None
        if i.name == "Variable" and isinstance(type, Pointer):
            self.everywhere[i.result] = self.local(self.scope.binary.names.get(i.result, "local"), type.pointee)
            if i.operands[1:]:
                self.operations.store(VOID, self.everywhere[i.result], self.value(i.operands[1]))
            return
        if i.name == "Phi":
            value = self.fetch(("phi", i.result), type)
        elif i.name == "FunctionCall":
            callee = self.translation.function(i.operands[0])
            arguments = [*map(self.value, i.operands[1:])]
            results = self.builder.call(callee, arguments, [] if type is VOID else [type])
            value = results[0] if results else None
        else:
            value = self.operations.translate(i)
        if value and type is not VOID:
            self.here[i.result] = value
            if i.result in self.carried and not self.is_remade(i):
                self.keep(i.result, value)

    def set_phis(self, label: int, targets: list[int]) -> None:
        """Sets the phis of every target. That is harmless, since the edge that enters a block sets its phis last."""
        for target in dict.fromkeys(targets):
            for phi in self.body.blocks[target]:
                if phi.name == "Phi":
                    by_predecessor = dict(zip(phi.operands[1::2], phi.operands[::2], strict=True))
                    self.keep(("phi", phi.result), self.value(by_predecessor[label]))

    def branch(self, label: int, i: Instruction, merge: int | None, until: int) -> int | None:
        """Translates the branch that ends the block `label`, and returns the block at which to go on."""
        if i.name == "Branch":
            (target,) = i.operands
            self.set_phis(label, [target])
            return int(target)
        selector = self.value(i.operands[0])
        cases = _cases(i, selector.type) if i.name == "Switch" else []
        targets: list[int] = [word for word in i.operands[1:] if isinstance(word, Id)]
        targets += [target for _, target in cases]
        self.set_phis(label, targets)
        if merge:
            with self.ending(merge):
                if i.name == "Switch":
                    self.switch(selector, targets[0], cases, merge)
                else:
                    self.choose(selector, targets, merge)
            return merge
        if len(set(targets)) == 1:
            return targets[0]
        # With no merge of its own, the branch is a conditional `break` or `continue`.
        leaving = [at for at, target in enumerate(targets) if target in self.exits]
        if not leaving or i.name == "Switch":
            self.choose(selector, targets, until)
            return until
        side = min(leaving, key=lambda at: targets[at] == until)  # reaching `until` needs no jump
        with self.builder.when(selector) if side == 0 else self.builder.unless(selector):
            self.exits[targets[side]]()
        return targets[1 - side]

    def choose(self, condition: Value, targets: list[int], until: int) -> None:
        branch = self.builder.construct(ops.IF, [condition], [Region(), Region()])
        for arm, target in zip(branch.regions, targets, strict=True):
            with self.builder.inside(arm):
                self.sequence(target, until)

    def switch(self, selector: Value, default: int, cases: list[tuple[int, int]], merge: int) -> None:
        """Each case becomes an `if` on the variable `chosen`. A case falls through by setting it to a later case."""
        builder = self.builder
        chosen = Variable("case", I32)
        choice: Value = const(I32, default)
        for bits, target in cases:
            choice = builder.emit(
                ops.SELECT, builder.emit(ops.EQ, selector, from_bits(selector.type, bits)), const(I32, target), choice
            )
        builder.set(chosen, choice)
        earlier: dict[int, list[int]] = {
            target: [] for target in [*(target for _, target in cases), default] if target != merge
        }
        arms = {}
        for target in earlier:
            with builder.inside(Region()) as arms[target], self.ending(-1):
                leave = self.exits[-1]

                def fall(following: int, start: int = target, leave: _Exit = leave) -> None:
                    earlier[following].append(start)
                    builder.set(chosen, const(I32, following))
                    leave()

                self.exits |= {
                    other: partial(fall, other) for other in earlier if other != target and other not in self.exits
                }
                self.sequence(target, merge)
        for target in TopologicalSorter(earlier).static_order():
            if not cases:  # it is only there to be left
                builder.body += arms[target].body
                continue
            is_chosen = builder.emit(ops.EQ, builder.get(chosen), const(I32, target))
            builder.construct(ops.IF, [is_chosen], [arms[target], Region()])


def _cases(i: Instruction, type: Type) -> list[tuple[int, int]]:
    """The value and the target of each case of an `OpSwitch`. A value of 64 bits takes two words."""
    words = i.operands[2:]
    if type.bits > 32:
        return [(words[at] | words[at + 1] << 32, words[at + 2]) for at in range(0, len(words), 3)]
    return [(words[at], words[at + 1]) for at in range(0, len(words), 2)]
