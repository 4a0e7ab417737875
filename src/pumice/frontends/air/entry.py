"""An entry point's interface, and the code that gives its function what it asks for."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.air import memory, stages
from pumice.frontends.air.builtins import BUILTINS
from pumice.frontends.air.globals import Globals
from pumice.frontends.air.intrinsics.textures import declared_image
from pumice.frontends.air.metadata import Port, constant_format
from pumice.frontends.air.syntax import Aggregate, Global, Module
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
from pumice.ir.signature import MAX_THREADS, FunctionConstant, Parameter, Signature, handle_parameter
from pumice.ir.terms import Term, constant, join, query
from pumice.ir.types import I8, I32, I64, SAMPLER, Space, Type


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
        self.handles = [port for port in self.arguments if port.kind in ("texture", "sampler")]
        self.bound = self.buffers + self.handles * (stage == "compute")
        self.local = sorted(
            (p for p in self.arguments if p.kind == "buffer" and not p.is_buffer), key=lambda p: p.index
        )
        self.hints = node[3:]
        self.constants: list[list[Any]] = module.metadata.get("air.function_constants", [])

    def signature(self) -> Signature:
        if self.stage != "compute" and self.hints:
            raise UnsupportedError(f"the attribute {self.hints[0]!r} is not supported")
        if len(self.local) > MAX_SHARED_PARTS:
            raise UnsupportedError(f"a kernel may have at most {MAX_SHARED_PARTS} arguments in threadgroup memory")
        parameters = [self.parameter(port, 8 * number) for number, port in enumerate(self.bound)]
        constants = [
            FunctionConstant(str(name), int(index), constant_format(type))
            for _, type, name, index, *_ in self.constants
        ]
        limits = [hint[1] for hint in self.hints if hint[:1] == ["air.max_work_group_size"]]
        return Signature(
            tuple(parameters),
            self.stage,
            max_threads=min([MAX_THREADS, *limits]),
            constants=tuple(constants),
            dynamic_parts=max(len(self.local), 1),
        )

    def parameter(self, port: Port, offset: int) -> Parameter:
        if port.is_buffer:
            return Parameter(
                port.name, "buffer", 8, offset, port.index, port.element, int(port.facts.get("air.buffer_size", 0))
            )
        number = stages.binding(self.stage, port.kind, port.index)
        return handle_parameter(port.name, self.handle_type(port), number)._replace(offset=offset)

    @staticmethod
    def handle_type(port: Port) -> Type:
        if port.type.kind != "pointer" or port.type_name.startswith("array"):
            raise UnsupportedError(f"{port.name} is an array of {port.kind}s, which is not supported")
        return SAMPLER if port.kind == "sampler" else declared_image(port.type_name)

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
        """By the name that both stages know each by."""
        return {port.details[0]: root for port, root in self.roots.items() if port.kind in stages.VARYINGS}

    def program(self) -> Program:
        signature, entry, declared = self.signature(), Function(self.function.name), Declarations()
        declared.roots = [*self.roots.values()]
        if self.stage == "fragment":
            writes_depth = any(port.kind == "depth" for port in self.results)
            declared.modes = dict.fromkeys(["OriginUpperLeft", *["DepthReplacing"] * writes_depth], ())
        translation = Translation(Globals(self.module, self.stage, declared))
        globals, body = translation.globals, Builder()
        for constructor in self.constructors():
            translation.call(body, constructor, [])
        values = [term for port in self.arguments for term in self.value(globals, body, port)]
        results = iter(translation.call(body, self.function, values))
        for port in self.results:
            stages.write(self.roots[port], port, [next(results) for _ in port.type.leaves])
        self.initialize(globals, Builder(entry.region))
        entry.region.body += body.body
        return Program(entry, signature._replace(constant_data=globals.data.hex()), Form.KERNEL_SOURCE, declared)

    def constructors(self) -> list[Source]:
        values = self.module.values
        lists = [values[v.initializer or 0] for v in values if isinstance(v, Global) and v.name == "llvm.global_ctors"]
        entries = [values[item] for table in lists if isinstance(table, Aggregate) for item in table.items]
        functions = [values[entry.items[1]] for entry in entries if isinstance(entry, Aggregate)]
        return [function for function in functions if isinstance(function, Source)]

    def value(self, globals: Globals, builder: Builder, argument: Port) -> list[Term]:
        """In graphics, a texture or a sampler is its binding."""
        if argument in self.inputs:
            return stages.read(builder, self.roots[argument], argument)
        if argument in self.roots:
            return [constant(builder, I64, stages.binding(self.stage, argument.kind, argument.index))]
        if self.stage == "compute" and argument.kind in BUILTINS:
            leaves = enumerate(argument.type.leaves)
            return [BUILTINS[argument.kind](builder, axis).resize(leaf.type.ir) for axis, leaf in leaves]
        if argument in self.local:
            start, part = (
                query(builder, ops.ADDRESS, Symbol(argument.name, Space.SHARED, 0, 16)),
                self.local.index(argument),
            )
            if part:
                start += query(builder, ops.LAUNCH_VALUE, LaunchValue(f"shared_start_{part}")).resize(I32)
            return [start]
        if argument not in self.bound:
            raise UnsupportedError(
                f"the {self.stage} argument {argument.name}, an air.{argument.kind}, is not supported"
            )
        address = Term(builder, builder.emit(ops.ARGUMENT, attr=8 * self.bound.index(argument), type=I64))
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
                if not constant_format(type):
                    raise UnsupportedError(f"the function constant {name}, a {type}, is not supported")
                words = [query(builder, ops.FUNCTION_CONSTANT, index + at * CONSTANT_WORD) for at in range(8)]
                data = [byte for word in words for byte in word.split(4)]
                leaves = [(at, leaf.size, leaf.ir) for at, leaf in variable.content.leaves]
                scalars = [
                    (words[at // 4] if size == 4 else join(data[at : at + size])).bitcast(type)
                    for at, size, type in leaves
                ]
            elif variable.initializer is None:
                raise UnsupportedError(f"the external variable {variable.name} is not supported")
            else:
                scalars = Operands(globals, self.module.values, builder).read(variable.initializer)
            memory.store(query(builder, ops.ADDRESS, symbol), Access(Space.PRIVATE), variable.content, 0, scalars)
