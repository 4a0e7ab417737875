"""A kernel's metadata, and the entry that gives its function what it asks for."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.air import memory
from pumice.frontends.air.globals import Globals
from pumice.frontends.air.syntax import Aggregate, Global, Module
from pumice.frontends.air.syntax import Function as Source
from pumice.frontends.air.translator import Operands, Translation
from pumice.frontends.air.types import Type
from pumice.ir import ops
from pumice.ir.attributes import Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.nodes import Function
from pumice.ir.program import FunctionConstant, Interface, Parameter, Program
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I8, I32, I64, Space

_ELEMENTS = {"bool": "?", "char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I"}
_ELEMENTS |= {"long": "q", "ulong": "Q", "half": "e", "float": "f"}
_THREADGROUP = 3


def _along(op: ops.Op) -> Callable[[Builder, int], Term]:
    return lambda builder, axis: query(builder, op, axis)


_thread, _group, _size, _groups = map(_along, (ops.THREAD_ID, ops.BLOCK_ID, ops.BLOCK_SIZE, ops.GRID_SIZE))


def _index(builder: Builder) -> Term:
    return _thread(builder, 0) + _size(builder, 0) * (_thread(builder, 1) + _size(builder, 1) * _thread(builder, 2))


def _count(size: Callable[[Builder, int], Term], width: int, builder: Builder, axis: int) -> Term:
    return (size(builder, 0) * size(builder, 1) * size(builder, 2) + (width - 1)) // width


def _shifted(name: str, plain: Callable[[Builder, int], Term]) -> Callable[[Builder, int], Term]:
    """A dispatch with ragged edges is several launches. Each adds a launch value to what it sees by itself."""
    return lambda builder, axis: (
        plain(builder, axis) + query(builder, ops.LAUNCH_VALUE, f"{name}_{'xyz'[axis]}").resize(I32)
    )


_full_size = _shifted("missing_threads", _size)
_BUILTINS: dict[str, Callable[[Builder, int], Term]] = {
    "thread_position_in_threadgroup": _thread,
    "threads_per_threadgroup": _size,
    "dispatch_threads_per_threadgroup": _full_size,
    "threadgroup_position_in_grid": _shifted("earlier_groups", _group),
    "threadgroups_per_grid": _shifted("other_groups", _groups),
    "thread_position_in_grid": _shifted(
        "earlier_threads", lambda b, axis: _group(b, axis) * _size(b, axis) + _thread(b, axis)
    ),
    "threads_per_grid": _shifted("other_threads", lambda b, axis: _groups(b, axis) * _size(b, axis)),
    "thread_index_in_threadgroup": lambda builder, _: _index(builder),
    "thread_index_in_simdgroup": lambda builder, _: query(builder, ops.LANE_ID),
    "simdgroup_index_in_threadgroup": lambda builder, _: query(builder, ops.WARP_ID),
    "thread_index_in_quadgroup": lambda builder, _: _index(builder) & 3,
    "quadgroup_index_in_threadgroup": lambda builder, _: _index(builder) >> 2,
    **dict.fromkeys(["threads_per_simdgroup", "thread_execution_width"], lambda builder, _: constant(builder, I32, 32)),
    "simdgroups_per_threadgroup": partial(_count, _size, 32),
    "quadgroups_per_threadgroup": partial(_count, _size, 4),
    "dispatch_simdgroups_per_threadgroup": partial(_count, _full_size, 32),
    "dispatch_quadgroups_per_threadgroup": partial(_count, _full_size, 4),
}


class _Argument:
    """Its node is its number, perhaps a condition, its kind, then keys with their values."""

    def __init__(self, node: list[Any]) -> None:
        self.facts = {key: value for key, value in pairwise(node) if isinstance(key, str)}
        self.condition: Global | None = self.facts.get("air.function_constant", [None])[0]
        self.kind: str = node[3 if self.condition else 1].removeprefix("air.")
        self.name = str(self.facts.get("air.arg_name", node[0]))
        self.is_buffer = self.kind == "buffer" and self.facts.get("air.address_space") != _THREADGROUP

    @property
    def element(self) -> str:
        return _ELEMENTS.get(re.sub(r"^packed_|[234]$", "", self.facts.get("air.arg_type_name", "")), "")


class Kernel:
    def __init__(self, module: Module, node: list[Any]) -> None:
        self.module = module
        self.function: Source = node[0]
        self.arguments = [_Argument(argument) for argument in sorted(node[2], key=lambda argument: argument[0])]
        self.buffers = sorted((a for a in self.arguments if a.is_buffer), key=lambda a: a.facts["air.location_index"])
        self.limits = {hint[0]: hint[1] for hint in node[3:] if len(hint) > 1}
        self.constants: list[list[Any]] = module.metadata.get("air.function_constants", [])

    def interface(self) -> Interface:
        parameters = [
            Parameter(
                a.name,
                "buffer",
                8,
                8 * index,
                int(a.facts["air.location_index"]),
                a.element,
                int(a.facts.get("air.buffer_size", 0)),
            )
            for index, a in enumerate(self.buffers)
        ]
        constants = [
            FunctionConstant(str(name), int(index), _ELEMENTS.get(type, ""))
            for _, type, name, index, *_ in self.constants
        ]
        return Interface(
            parameters, max_threads=min(1024, self.limits.get("air.max_work_group_size", 1024)), constants=constants
        )

    def program(self) -> Program:
        if sum(a.kind == "buffer" and not a.is_buffer for a in self.arguments) > 1:
            raise UnsupportedError("more than one argument in threadgroup memory is not supported")
        entry, translation = Function(self.function.name), Translation(Globals(self.module))
        globals, builder, rest = translation.globals, Builder(entry.region), Builder()
        for constructor in self.constructors():
            translation.call(rest, constructor, [])
        types = self.function.signature.parts[1:]
        values = [self.value(globals, rest, *pair) for pair in zip(self.arguments, types, strict=True)]
        translation.call(rest, self.function, [term for scalars in values for term in scalars])
        self.initialize(globals, builder)
        entry.region.body += rest.body
        interface = self.interface()
        interface.constant_data = globals.data.hex()
        return Program(entry, interface)

    def constructors(self) -> list[Source]:
        values = self.module.values
        lists = [values[v.initializer or 0] for v in values if isinstance(v, Global) and v.name == "llvm.global_ctors"]
        entries = [values[item] for table in lists if isinstance(table, Aggregate) for item in table.items]
        functions = [values[entry.items[1]] for entry in entries if isinstance(entry, Aggregate)]
        return [function for function in functions if isinstance(function, Source)]

    def value(self, globals: Globals, builder: Builder, argument: _Argument, type: Type) -> list[Term]:
        if argument.kind in _BUILTINS:
            return [
                _BUILTINS[argument.kind](builder, axis).resize(leaf.type.ir) for axis, leaf in enumerate(type.leaves)
            ]
        if argument.kind != "buffer":
            raise UnsupportedError(f"the argument {argument.name}, of the kind air.{argument.kind}, is not supported")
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
                if type not in _ELEMENTS or variable.content.size > 4:
                    raise UnsupportedError(f"the function constant {name}, a {type}, is not supported")
                bits = query(builder, ops.FUNCTION_CONSTANT, index).split(4 // variable.content.size)[0]
                scalars = [bits.bitcast(variable.content.ir)]
            elif variable.initializer is None:
                raise UnsupportedError(f"the external variable {variable.name} is not supported")
            else:
                scalars = Operands(globals, self.module.values, builder).read(variable.initializer)
            memory.store(query(builder, ops.ADDRESS, symbol), Access(Space.PRIVATE), variable.content, 0, scalars)
