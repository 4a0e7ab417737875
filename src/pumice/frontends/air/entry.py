"""An entry point's interface, and the code that gives its function what it asks for."""

from __future__ import annotations

from functools import cached_property
from operator import itemgetter
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.air import memory, stages
from pumice.frontends.air.builtins import BUILTINS
from pumice.frontends.air.globals import Globals
from pumice.frontends.air.intrinsics.textures import declared_image
from pumice.frontends.air.metadata import DeclaredConstant, Port, constant_format, function_constants
from pumice.frontends.air.syntax import Aggregate, Global, Module, Value
from pumice.frontends.air.syntax import Function as Source
from pumice.frontends.air.translator import Operands, Translation
from pumice.ir import ops
from pumice.ir.abi import MAX_SHARED_PARTS, LaunchValue
from pumice.ir.attributes import CONSTANT_WORD, Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Function
from pumice.ir.program import Program
from pumice.ir.shader import Declarations, Decorations, Root
from pumice.ir.signature import (
    MAX_THREADS,
    SIZED_BUFFER_BYTES,
    FunctionConstant,
    Parameter,
    Signature,
    handle_parameter,
)
from pumice.ir.terms import Term, constant, join, query
from pumice.ir.types import I8, I32, I64, SAMPLER, Space, Type

_ADDRESS_BYTES = 8
_LARGEST_VECTOR_BYTES = 16
_CONSTANT_WORDS = 8  # The largest function constant, a `long4`, has this many words of 32 bits.
_LARGEST_ABSENT_BUFFER = 1 << 16


class EntryPoint:
    """Its node in the metadata has the function, the nodes of the results and of the arguments, then attributes."""

    def __init__(self, module: Module, stage: str, node: list[Any]) -> None:
        self.module = module
        self.stage = stage
        function, result_nodes, argument_nodes, *self.attributes = node
        self.function: Source = function
        self.constants = function_constants(module)

        # An argument's node starts with its position among the function's parameters.
        in_order = [rest for _, *rest in sorted(argument_nodes, key=itemgetter(0))]
        self.arguments = [Port(*pair) for pair in zip(in_order, self.function.signature.parameters, strict=True)]
        result = self.function.signature.result
        result_types = result.parts if result.kind == "struct" else [result] * len(result_nodes)
        self.results = [Port(*pair) for pair in zip(result_nodes, result_types, strict=True)]

        self.inputs = [port for port in self.arguments if port.kind in stages.INPUTS.get(stage, ())]
        self.handles = [port for port in self.arguments if port.kind in ("texture", "sampler")]
        in_threadgroup = [port for port in self.arguments if port.kind == "buffer" and not port.is_buffer]
        self.in_threadgroup = sorted(in_threadgroup, key=lambda port: port.index)
        # These come as addresses among the launch's arguments. In graphics, handles are descriptors instead.
        self.addressed = sorted((port for port in self.arguments if port.is_buffer), key=lambda port: port.index)
        if stage == "compute":
            self.addressed += self.handles

    def signature(self) -> Signature:
        if self.stage != "compute" and self.attributes:
            raise UnsupportedError(f"the attribute {self.attributes[0]!r} is not supported")
        if len(self.in_threadgroup) > MAX_SHARED_PARTS:
            raise UnsupportedError(f"a kernel may have at most {MAX_SHARED_PARTS} arguments in threadgroup memory")
        for port in self.arguments:
            if self.stage == "fragment" and port.has_raster_order_group:
                raise UnsupportedError(f"the raster order group of {port.name} is not supported")
        parameters = [self.parameter(port, _ADDRESS_BYTES * number) for number, port in enumerate(self.addressed)]
        constants = [FunctionConstant(c.name, c.number, constant_format(c.type_name)) for c in self.constants]
        limits = [attribute[1] for attribute in self.attributes if attribute[:1] == ["air.max_work_group_size"]]
        return Signature(
            tuple(parameters),
            self.stage,
            max_threads=min([MAX_THREADS, *limits]),
            constants=tuple(constants),
            dynamic_parts=max(len(self.in_threadgroup), 1),
        )

    def parameter(self, port: Port, offset: int) -> Parameter:
        if port.is_buffer:
            declared_size = int(port.facts.get("air.buffer_size", 0))
            return Parameter(port.name, "buffer", _ADDRESS_BYTES, offset, port.index, port.element, declared_size)
        number = stages.binding(self.stage, port.kind, port.index)
        length = len(port.type.leaves) if port.is_array else 0
        return handle_parameter(port.name, self.handle_type(port), number)._replace(offset=offset, length=length)

    def handle_type(self, port: Port) -> Type:
        is_passed_whole = self.stage == "compute" and port.type.kind == "array"
        if not (is_passed_whole if port.is_array else port.type.kind == "pointer"):
            raise UnsupportedError(f"{port.name} is an array of {port.kind}s, which is not supported in this form")
        return SAMPLER if port.kind == "sampler" else declared_image(port.type_name.removeprefix("array<"))

    @cached_property
    def roots(self) -> dict[Port, Root]:
        if self.stage == "compute":
            return {}
        found = dict(zip(self.inputs, stages.declare(self.stage, self.inputs, outputs=False), strict=True))
        found |= zip(self.results, stages.declare(self.stage, self.results, outputs=True), strict=True)
        for port in self.handles:
            place: Decorations = {"DescriptorSet": 0, "Binding": stages.binding(self.stage, port.kind, port.index)}
            found[port] = Root(port.name, self.handle_type(port), Space.HANDLES, place)
        return found

    def varyings(self) -> dict[str, Root]:
        """Returns the values that pass between the stages, by the name that both stages give each."""
        return {port.details[0]: root for port, root in self.roots.items() if port.kind in stages.VARYINGS}

    def program(self) -> Program:
        signature = self.signature()
        entry = Function(self.function.name)
        declared = Declarations()
        declared.roots = [*self.roots.values()]
        if self.stage == "fragment":
            declared.modes["OriginUpperLeft"] = ()
            if any(port.kind == "depth" for port in self.results):
                declared.modes["DepthReplacing"] = ()
        translation = Translation(Globals(self.module, self.stage, declared))
        globals = translation.globals
        body = Builder()
        for constructor in self.constructors():
            translation.call(body, constructor, [])
        values = [term for port in self.arguments for term in self.value(globals, body, port)]
        results = iter(translation.call(body, self.function, values))
        for port in self.results:
            stages.write(self.roots[port], port, [next(results) for _ in port.type.leaves])
        # Only now is it known which globals the code uses. Their initialisation goes before that code.
        self.initialize(globals, Builder(entry.region))
        entry.region.body += body.body
        return Program(entry, signature._replace(constant_data=globals.data.hex()), Form.KERNEL_SOURCE, declared)

    def constructors(self) -> list[Source]:
        """Returns the functions that compute the globals which depend on function constants."""
        values = self.module.values
        found = []
        for variable in values:
            if not isinstance(variable, Global) or variable.name != "llvm.global_ctors":
                continue
            table = values[variable.initializer or 0]
            for entry in _items(values, table):
                # An entry is a priority, the function, and perhaps some data.
                found += [item for item in _items(values, entry) if isinstance(item, Source)]
        return found

    def value(self, globals: Globals, builder: Builder, argument: Port) -> list[Term]:
        """Builds the scalars that the function gets for an argument."""
        if argument in self.inputs:
            return stages.read(builder, self.roots[argument], argument)
        if argument in self.roots:
            # In graphics, a texture or a sampler is passed around as the number of its binding.
            return [constant(builder, I64, stages.binding(self.stage, argument.kind, argument.index))]
        if self.stage == "compute" and argument.kind in BUILTINS:
            leaves = enumerate(argument.type.leaves)
            return [BUILTINS[argument.kind](builder, axis).resize(leaf.type.ir) for axis, leaf in leaves]
        if argument in self.in_threadgroup:
            return [self.threadgroup_address(builder, argument)]
        if argument in self.handles and argument.is_array:
            table = self.address(globals, builder, argument)
            entries = (table + index * SIZED_BUFFER_BYTES for index in range(len(argument.type.leaves)))
            return [entry.load(I64, Access(Space.GLOBAL)) for entry in entries]
        if argument in self.addressed:
            return [self.address(globals, builder, argument)]
        raise UnsupportedError(f"the {self.stage} argument {argument.name}, an air.{argument.kind}, is not supported")

    def threadgroup_address(self, builder: Builder, argument: Port) -> Term:
        """The arguments share the dynamic shared memory. The launch says where each one after the first starts."""
        start = query(builder, ops.ADDRESS, Symbol(argument.name, Space.SHARED, 0, _LARGEST_VECTOR_BYTES))
        position = self.in_threadgroup.index(argument)
        if position > 0:
            start += query(builder, ops.LAUNCH_VALUE, LaunchValue(f"shared_start_{position}")).resize(I32)
        return start

    def address(self, globals: Globals, builder: Builder, argument: Port) -> Term:
        offset = _ADDRESS_BYTES * self.addressed.index(argument)
        address = Term(builder, builder.emit(ops.ARGUMENT, attr=offset, type=I64))
        if not argument.condition:
            return address
        # Code may load from an absent buffer, and then drop what it got. So an absent buffer points to some zeros.
        size = min(argument.facts.get("air.arg_type_size", 0), _LARGEST_ABSENT_BUFFER) + _LARGEST_VECTOR_BYTES
        size = max(size, len(argument.type.leaves) * SIZED_BUFFER_BYTES)
        zeros = globals.append(bytes(size), _LARGEST_VECTOR_BYTES)
        is_present = globals.address(builder, argument.condition).load(I8, Access(Space.GENERIC)).ne(0)
        return is_present.select(address, globals.data_address(builder, zeros))

    def initialize(self, globals: Globals, builder: Builder) -> None:
        """Sets the globals that are in private memory. One's initializer may add another to `globals.symbols`."""
        constants = {declared.variable: declared for declared in self.constants}
        done = 0
        while done < len(globals.symbols):
            variable, symbol = list(globals.symbols.items())[done]
            done += 1
            if symbol.space is Space.SHARED:
                continue
            if variable in constants:
                scalars = _read_constant(builder, constants[variable])
            elif variable.initializer is None:
                raise UnsupportedError(f"the external variable {variable.name} is not supported")
            else:
                scalars = Operands(globals, self.module.values, builder).read(variable.initializer)
            memory.store(query(builder, ops.ADDRESS, symbol), Access(Space.PRIVATE), variable.content, 0, scalars)


def _items(values: list[Value], whole: Value) -> list[Value]:
    return [values[number] for number in whole.items] if isinstance(whole, Aggregate) else []


def _read_constant(builder: Builder, declared: DeclaredConstant) -> list[Term]:
    """Builds the scalars of a function constant from its words of 32 bits."""
    if not constant_format(declared.type_name):
        raise UnsupportedError(f"the function constant {declared.name}, a {declared.type_name}, is not supported")
    words = [
        query(builder, ops.FUNCTION_CONSTANT, declared.number + index * CONSTANT_WORD)
        for index in range(_CONSTANT_WORDS)
    ]
    data = [byte for word in words for byte in word.split(I32.size)]
    scalars = []
    for offset, leaf in declared.variable.content.leaves:
        bits = words[offset // I32.size] if leaf.size == I32.size else join(data[offset : offset + leaf.size])
        scalars.append(bits.bitcast(leaf.ir))
    return scalars
