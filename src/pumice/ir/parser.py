"""Reads the IR's text form, which `pumice.ir.printer` writes. `#` starts a comment.

    form kernel                                         The program's form. This line must be there.
    target cpu="avx512" block=[64, 1, 1]                The fields of `Target` that are not defaults. So too
    parameter name="x" kind="bits" size=8 offset=0      `signature`, `function_constant`, `constant_bits` and `plan`.
    symbol @tile shared, 256, 4                         Its space, size and alignment, and perhaps its lifetime.
    symbol @depot private, 48, 16 parts 0, 32           The same, with the offsets of the objects that are packed in it.
    variable @sum f32

    kernel @k {                                         The entry. Any other is a `function`.
      %t: i32 = thread_id[0]                            An attribute stands in brackets.
      %last: i32 = loop i32 0 (%i: i32) {               A region's parameters stand before it.
        %next: i32 = add %i, i32 1
        %more: bool = ult %next, %t
        yield %more, %next, %next
      }
    }

The checker's routines come last, in order, with their forms: `routine placed scalars i64 varying bool, i32 @r { ... }`.
A function may start with a flow graph, as basic blocks such as `^a { ... } branch %c, ^b, ^c` or `^b { ... } jump ^c`.
An instruction may end with its place in a `source`, as in `at @k.cu:12:5`. A shader also has these declarations:

    root @data pointer<block<B, member<x, f32, 0>>, storage>, Binding, 0        Its type and decorations.
    constant @n 3, i32 2                                Its number and default, and perhaps `= add @m, i32 1`.
    extent @length 2, @n                                A length for an array, with its default.
    reference @Node 16                                  A buffer reference with its alignment, and then its `pointee`.
    interface @data                                     The roots that Vulkan sees, and likewise `specializes`.
    workgroup i32 64, i32 1, i32 1                      So too `mode`, `capabilities` and `sampler`.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from enum import Enum
from typing import Any, get_type_hints

from pumice.ir import ops, types
from pumice.ir.attributes import Clustered, Hint, Lifetime, Native, Patterned, Symbol, Variable
from pumice.ir.flow import BasicBlock
from pumice.ir.forms import Form
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.nodes import Function, Instr, Region, Value
from pumice.ir.program import Program, Routine
from pumice.ir.shader import Root, Specialized
from pumice.ir.signature import FunctionConstant, Parameter, Signature
from pumice.ir.target import CPU_MODELS, Target
from pumice.ir.text_reader import TextReader, decorations
from pumice.ir.types import VOID, Space, Type
from pumice.source import Location, Source

_NO_FORM = Form(0)
_END_OF_OPERANDS = ("\n", "{", "(", "}", "at")


def parse_program(source: Source) -> Program:
    parser = _Parser(source)
    try:
        return parser.read()
    except (KeyError, ValueError, TypeError, IndexError, AttributeError) as error:
        parser.fail(f"cannot read this: {error}")


def _own_name(name: str) -> str:
    """Returns a declaration's name without the `@`, the quotes, or the `~N` that tells it from its namesakes."""
    name = name.removeprefix("@")
    return str(json.JSONDecoder().raw_decode(name)[0]) if name.startswith('"') else name.partition("~")[0]


class _Parser(TextReader):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.program = Program(Function(""), Signature(), _NO_FORM)
        self.interface = self.program.declared
        self.has_entry = False
        self.has_sources = False

    def read(self) -> Program:
        while self.peek():
            keyword = self.take()
            if keyword in _DECLARATIONS:
                _DECLARATIONS[keyword](self)
            elif keyword in _NAMED_DECLARATIONS:
                name = self.take()
                self.named[name] = _NAMED_DECLARATIONS[keyword](self, _own_name(name))
            elif keyword != "\n":
                self.fail("expected a declaration")
        if self.program.form is _NO_FORM:
            self.fail("the text does not give its form, as in `form kernel`")
        return self.program if self.has_entry else self.fail("there is no kernel")

    def form(self) -> None:
        self.program.form = Form[self.take().upper()]

    def target(self) -> None:
        target = self.record(Target)
        self.program.target = target._replace(cpu=CPU_MODELS[str(target.cpu)]) if target.cpu else target

    def signature(self) -> None:
        earlier = self.program.signature
        self.program.signature = self.record(Signature)._replace(
            parameters=earlier.parameters, constants=earlier.constants
        )

    def parameter(self) -> None:
        signature = self.program.signature
        self.program.signature = signature._replace(parameters=(*signature.parameters, self.record(Parameter)))

    def function_constant(self) -> None:
        signature = self.program.signature
        self.program.signature = signature._replace(constants=(*signature.constants, self.record(FunctionConstant)))

    def constant_bits(self) -> None:
        self.program.constant_bits = {int(number): bits for number, bits in self.fields().items()}

    def plan(self) -> None:
        self.program.plan = LaunchPlan.from_json(self.fields())

    def interface_roots(self) -> None:
        self.interface.roots = self.listed(lambda: self.declared(Root))

    def specializes(self) -> None:
        self.interface.constants = self.listed(lambda: self.declared(Specialized))

    def workgroup(self) -> None:
        self.interface.block = self.listed(self.use)

    def mode(self) -> None:
        name = self.word()
        self.interface.modes[name] = self.more(lambda: self.integer() if self.peek().isdigit() else self.use())

    def sampler(self) -> None:
        root = self.declared(Root)
        self.interface.samplers[root] = self.fields()

    def pointee(self) -> None:
        reference = self.declared(types.Reference)
        reference.pointee = self.type()

    def symbol(self, name: str) -> Symbol:
        space = Space(self.take())
        size, alignment, *lifetime = self.more(self.take)
        symbol = Symbol(name, space, int(size), int(alignment), *map(Lifetime, lifetime))
        if self.accept("parts"):
            symbol.parts = {self.integer(), *self.more(self.integer)}
        return symbol

    def root(self, name: str) -> Root:
        pointer = self.argument()
        root = Root(name, pointer.pointee, pointer.space, decorations(self.more(self.argument)))
        if self.accept("="):
            root.initializer = self.use()
        return root

    def constant(self, name: str) -> Specialized:
        number = self.integer()
        self.expect(",")
        constant = Specialized(self.use(), name, number)
        if self.accept("="):
            constant.expression = self.instr()
            constant.expression.type = constant.type
        return constant

    def extent(self, name: str) -> types.Extent:
        extent = types.Extent(self.integer())
        (extent.value,) = self.more(self.use)
        return extent

    def source(self, name: str) -> Source:
        self.has_sources = True
        shift = self.integer()
        (text,) = self.more(self.word)
        return Source(name, text, shift)

    def callee(self, name: str) -> Function:
        """Returns the function of a name, which may be defined later."""
        function: Function = self.named.setdefault(name, Function(_own_name(name)))
        return function

    def function(self) -> Function:
        function = self.callee(self.take())
        self.values = {}
        function.region = self.region(function)
        return function

    def kernel(self) -> None:
        self.program.entry = self.function()
        self.has_entry = True

    def routine(self) -> None:
        form = Form[self.take().upper()]
        scalars = self.listed(self.type) if self.accept("scalars") else []
        self.expect("varying")
        varying = self.listed(self.type)
        self.program.routines.append(Routine(self.program.companion(self.function(), form), scalars, varying))

    def region(self, function: Function | None = None) -> Region:
        """`function` is given for a function's own region, which may hold basic blocks."""
        region = Region()
        if self.accept("("):
            region.params = [self.define(name, Value(type)) for name, type in self.listed(self.definition)]
            self.expect(")")
        self.expect("{")
        blocks: dict[str, BasicBlock] = {}
        while not self.accept("}"):
            if not self.peek():
                self.fail("the text ends too early")
            if self.accept("yield"):
                region.yields = self.listed(self.use)
            elif function and self.peek().startswith("^"):
                block = self.basic_block(blocks)
                function.flow = function.flow or block
            elif not self.accept("\n"):
                region.body.append(self.instr())
        return region

    def basic_block(self, blocks: dict[str, BasicBlock]) -> BasicBlock:
        def labelled() -> BasicBlock:
            return blocks.setdefault(self.take(), BasicBlock())

        block = labelled()
        block.region = self.region()
        if self.accept("jump"):
            block.jump(labelled())
        elif self.accept("branch"):
            block.branch(self.use(), self.more(labelled))
        return block

    def instr(self) -> Instr:
        # Where the text has no sources, an instruction's place is its place in the text itself.
        location = None if self.has_sources else self.locations[self.position]
        outputs = []
        if self.peek().startswith("%"):
            outputs = self.listed(self.definition)
            self.expect("=")
        name = self.take()
        op = ops.OPS.get(name) or self.fail(f"there is no operation {name!r}")
        words = []
        if self.accept("["):
            words = self.listed(self.take)
            self.expect("]")
        args = [] if self.peek() in _END_OF_OPERANDS else self.listed(self.use)
        if self.accept("at"):
            location = self.location()
        instr = Instr(op, VOID, args, self.attribute(op.attribute, words), location)
        while self.peek() in ("{", "("):
            instr.regions = [*instr.regions, self.region()]
        if instr.regions or op in ops.WITH_RESULT_LISTS:
            instr.results = [self.define(name, Value(type)) for name, type in outputs]
        elif outputs:
            ((name, instr.type),) = outputs
            self.define(name, instr)
        return instr

    def location(self) -> Location:
        source = self.declared(Source)
        self.expect(":")
        line = self.integer()
        self.expect(":")
        return Location(source, line, self.integer())

    def attribute(self, kind: Any, words: list[str]) -> Any:
        if kind is None or (kind is Hint and not words):
            return self.fail("this operation takes no attribute") if words else None
        if kind is Hint:
            return Hint(tuple(int(word) for word in words if word != "lock_free"), "lock_free" in words)
        if kind is Native:
            flags = {flag: flag in words for flag in Native._field_defaults}
            operands = tuple(None if word == "_" else json.loads(word) for word in words[1:] if word not in flags)
            return Native(words[0], operands, **flags)
        if kind is tuple:
            return tuple(map(int, words))
        if kind is Patterned:
            return Patterned(Space(words[0]), tuple(map(int, words[1:])))
        if kind is Clustered:
            space, *numbers = words
            lanes = len(numbers) // 2
            return Clustered(Space(space), tuple(map(int, numbers[:lanes])), tuple(map(int, numbers[lanes:])))
        if issubclass(kind, tuple):
            return self.flags_and_values(kind, words)
        (word,) = words
        if kind is Function:
            return self.callee(word)
        if kind in (Symbol, Variable):
            return self.named.get(word) or self.fail(f"{word} is not declared")
        if issubclass(kind, Enum):
            return kind.__members__.get(word.upper()) or self.fail(f"there is no {kind.__name__} {word!r}")
        return json.loads(word) if word.startswith('"') else kind(word)

    def flags_and_values(self, kind: Any, words: list[str]) -> Any:
        """Each word sets the first free field of a NamedTuple that it fits: a flag by name, and any other by value."""
        fields: dict[str, Any] = {}
        for word in words:
            for field, hint in get_type_hints(kind).items():
                if field in fields:
                    continue
                if hint is bool and word == field:
                    fields[field] = True
                elif hint is int and word.lstrip("-").isdigit():
                    fields[field] = int(word)
                elif issubclass(hint, Enum) and word.upper() in hint.__members__:
                    fields[field] = hint[word.upper()]
                if field in fields:
                    break
        if len(fields) != len(words):
            self.fail(f"these do not make a {kind.__name__}: {', '.join(words)}")
        return kind(**fields)

    def definition(self) -> tuple[str, Type]:
        name = self.take()
        self.expect(":")
        return name, self.type()

    def define(self, name: str, value: Value) -> Value:
        self.values[name] = value
        return value


_DECLARATIONS: dict[str, Callable[[_Parser], object]] = {
    "form": _Parser.form,
    "target": _Parser.target,
    "signature": _Parser.signature,
    "parameter": _Parser.parameter,
    "function_constant": _Parser.function_constant,
    "constant_bits": _Parser.constant_bits,
    "plan": _Parser.plan,
    "pointee": _Parser.pointee,
    "interface": _Parser.interface_roots,
    "specializes": _Parser.specializes,
    "workgroup": _Parser.workgroup,
    "mode": _Parser.mode,
    "capabilities": lambda parser: parser.interface.capabilities.update(parser.listed(parser.take)),
    "sampler": _Parser.sampler,
    "kernel": _Parser.kernel,
    "function": _Parser.function,
    "routine": _Parser.routine,
}
# Each of these makes something that later lines mention by its name.
_NAMED_DECLARATIONS: dict[str, Callable[[_Parser, str], object]] = {
    "symbol": _Parser.symbol,
    "variable": lambda parser, name: Variable(name, parser.type()),
    "root": _Parser.root,
    "constant": _Parser.constant,
    "extent": _Parser.extent,
    "reference": lambda parser, name: types.Reference(name, parser.integer()),
    "source": _Parser.source,
}
