"""An entry point's interface, and the code that gives its function what it asks for."""

from __future__ import annotations

from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.air import memory, stages
from pumice.frontends.air.builtins import BUILTINS
from pumice.frontends.air.globals import Globals
from pumice.frontends.air.metadata import ELEMENTS, Port
from pumice.frontends.air.syntax import Aggregate, Global, Module
from pumice.frontends.air.syntax import Function as Source
from pumice.frontends.air.translator import Operands, Translation
from pumice.ir import ops
from pumice.ir.attributes import Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.nodes import Function
from pumice.ir.program import Descriptor, FunctionConstant, Interface, Parameter, Program
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I8, I64, Space

_DESCRIPTORS = ("texture", "sampler")


class EntryPoint:
    def __init__(self, module: Module, stage: str, node: list[Any]) -> None:
        self.module, self.stage = module, stage
        self.function: Source = node[0]
        result, *types = self.function.signature.parts
        arguments = sorted(node[2], key=lambda argument: argument[0])
        self.arguments = [Port(argument[1:], type) for argument, type in zip(arguments, types, strict=True)]
        parts = result.parts if result.kind == "struct" else [result] * len(node[1])
        self.results = [Port(*pair) for pair in zip(node[1], parts, strict=True)]
        self.buffers = sorted((port for port in self.arguments if port.is_buffer), key=lambda port: port.index)
        self.inputs = [port for port in self.arguments if port.kind in stages.INPUTS.get(stage, ())]
        self.hints = node[3:]
        self.constants: list[list[Any]] = module.metadata.get("air.function_constants", [])

    def interface(self) -> Interface:
        interface = Interface(stage=self.stage)
        for number, port in enumerate(self.buffers):
            size = int(port.facts.get("air.buffer_size", 0))
            interface.parameters.append(Parameter(port.name, "buffer", 8, 8 * number, port.index, port.element, size))
        for _, type, name, index, *_ in self.constants:
            interface.constants.append(FunctionConstant(str(name), int(index), ELEMENTS.get(type, "")))
        if self.stage == "compute":
            limits = [hint[1] for hint in self.hints if hint[:1] == ["air.max_work_group_size"]]
            interface.max_threads = min([interface.max_threads, *limits])
        elif self.hints:
            raise UnsupportedError(f"the attribute {self.hints[0]!r} is not supported")
        else:
            interface.inputs = stages.slots(self.stage, self.inputs, outputs=False)
            interface.outputs = stages.slots(self.stage, self.results, outputs=True)
            interface.descriptors = [
                Descriptor(p.name, p.kind, p.index) for p in self.arguments if p.kind in _DESCRIPTORS
            ]
        return interface

    def program(self) -> Program:
        if sum(port.kind == "buffer" and not port.is_buffer for port in self.arguments) > 1:
            raise UnsupportedError("more than one argument in threadgroup memory is not supported")
        interface, entry, translation = (
            self.interface(),
            Function(self.function.name),
            Translation(Globals(self.module)),
        )
        globals, body = translation.globals, Builder()
        for constructor in self.constructors():
            translation.call(body, constructor, [])
        values = [term for port in self.arguments for term in self.value(globals, body, port)]
        results = iter(translation.call(body, self.function, values))
        for number, port in enumerate(self.results):
            stages.write(number, port, [next(results) for _ in port.type.leaves])
        self.initialize(globals, Builder(entry.region))
        entry.region.body += body.body
        interface.constant_data = globals.data.hex()
        return Program(entry, interface)

    def constructors(self) -> list[Source]:
        values = self.module.values
        lists = [values[v.initializer or 0] for v in values if isinstance(v, Global) and v.name == "llvm.global_ctors"]
        entries = [values[item] for table in lists if isinstance(table, Aggregate) for item in table.items]
        functions = [values[entry.items[1]] for entry in entries if isinstance(entry, Aggregate)]
        return [function for function in functions if isinstance(function, Source)]

    def value(self, globals: Globals, builder: Builder, argument: Port) -> list[Term]:
        """A texture or a sampler is its index."""
        if argument in self.inputs:
            return stages.read(builder, self.inputs.index(argument), argument)
        if self.stage == "compute" and argument.kind in BUILTINS:
            leaves = enumerate(argument.type.leaves)
            return [BUILTINS[argument.kind](builder, axis).resize(leaf.type.ir) for axis, leaf in leaves]
        if self.stage != "compute" and argument.kind in _DESCRIPTORS and argument.type.kind == "pointer":
            return [constant(builder, argument.type.ir, argument.index)]
        if argument.kind != "buffer":
            raise UnsupportedError(
                f"the {self.stage} argument {argument.name}, an air.{argument.kind}, is not supported"
            )
        if not argument.is_buffer:
            return [query(builder, ops.ADDRESS, Symbol(argument.name, Space.SHARED, 0, 16))]
        address = Term(builder, builder.emit(ops.ARGUMENT, attr=8 * self.buffers.index(argument), type=I64))
        if not argument.condition:
            return [address]
        # Code may load from an absent buffer, and then drop what it got.
        zeros = globals.append(bytes(min(argument.facts.get("air.arg_type_size", 0), 1 << 16) + 16), 16)
        present = globals.address(builder, argument.condition).load(I8, Access(Space.GENERIC)).ne(0)
        return [present.select(address, globals.data_address(builder, zeros))]

    def initialize(self, globals: Globals, builder: Builder) -> None:
        """Sets the globals that are in private memory. One's initializer may bring in another."""
        constants, done = {node[0]: node for node in self.constants}, 0
        while done < len(globals.symbols):
            variable, symbol = list(globals.symbols.items())[done]
            done += 1
            if symbol.space is Space.SHARED:
                continue
            if variable in constants:
                _, type, name, index, *_ = constants[variable]
                if type not in ELEMENTS or variable.content.size > 4:
                    raise UnsupportedError(f"the function constant {name}, a {type}, is not supported")
                bits = query(builder, ops.FUNCTION_CONSTANT, index).split(4 // variable.content.size)[0]
                scalars = [bits.bitcast(variable.content.ir)]
            elif variable.initializer is None:
                raise UnsupportedError(f"the external variable {variable.name} is not supported")
            else:
                scalars = Operands(globals, self.module.values, builder).read(variable.initializer)
            memory.store(query(builder, ops.ADDRESS, symbol), Access(Space.PRIVATE), variable.content, 0, scalars)
