"""Makes a kernel of a compute shader: composites become scalars, typed pointers addresses, and descriptors parameters.

It also serves kernels that only use a few of SPIR-V's instructions, as Metal's do for textures.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pumice.errors import LaunchError, UnsupportedError
from pumice.ir import constants, ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import PLAIN, Access, Fault, Symbol
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.layout import laid_out, size_of
from pumice.ir.nodes import Const, Instr, Region, Undef, Value, from_bits, undef
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.shader import Aggregate, Declarations, Root, Specialized, chain, pointer_type
from pumice.ir.terms import Term, constant, iterate, join, launch_value, query, terms
from pumice.ir.types import (
    I32,
    I64,
    Array,
    CooperativeMatrix,
    Extent,
    Handle,
    Pointer,
    Reference,
    Space,
    Struct,
    Type,
    Vector,
    align_up,
    array,
    innermost,
    parts_of,
    signed,
    vector,
)
from pumice.library import shading
from pumice.library.shading.use import Operand, leaf_types
from pumice.passes import compiler_pass
from pumice.passes.flatten.bindings import TABLE_STRIDE, bind
from pumice.passes.flatten.large_copies import loop_large_copies
from pumice.passes.flatten.typed_memory import Place, builtin_input, linear_id, threads
from pumice.passes.optimize.dead_code import remove_dead_code

Scalars = list[Term]
# SPIR-V treats an index as a signed integer, so no element beyond these could be reached.
_MOST_ELEMENTS = (1 << 31) - 1


@compiler_pass(takes=Form.SHADER, gives=Form.GENERIC)
def flatten(program: Program) -> None:
    _flatten(program)


@compiler_pass(takes=Form.GENERIC)
def expand_natives(program: Program) -> bool:
    """A compute kernel of Metal's uses SPIR-V's instructions for its textures, and the devices have none of those."""
    if program.signature.stage != "compute" or not any(instr.op in ops.NATIVES for instr in program.region.walk()):
        return False
    _flatten(program)
    return True


def _flatten(program: Program) -> None:
    loop_large_copies(program.region)
    remove_dead_code(program.region)
    _Flattener(program).run()


class _Flattener:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.values = program.constant_bits
        self.builder = Builder(evaluate=constants.fold)
        self.start = Region()  # what the roots need before all else
        self.scalars: dict[Value, Scalars] = {}
        self.places: dict[Value, Place] = {}
        self.types: dict[Type, Type] = {}
        self.shared_blocks = Symbol("blocks", Space.SHARED, 0, 16)
        self.data = bytearray.fromhex(program.signature.constant_data)
        instrs = list(program.region.walk())
        changes = (i for i in instrs if i.op is ops.WRITE or i.op in ops.NATIVES)
        self.written = {chain(arg)[0] for i in changes for arg in i.args if isinstance(arg.type, Pointer)}
        measured = {chain(i.args[0])[0] for i in instrs if i.op is ops.NATIVE and i.attr.name == "ArrayLength"}
        self.parameters = bind(program.declared.roots, measured, self.resolved)

    def run(self) -> None:
        program = self.program
        signature = program.signature
        if program.is_shader:
            x, y, z = (self.of(size)[0].known or 0 for size in program.declared.block)
            if not 0 < x * y * z <= signature.max_threads:
                raise UnsupportedError(
                    f"the workgroup {x, y, z} must have from 1 to {signature.max_threads} invocations"
                )
            by_offset = {parameter.offset: parameter for parameter in self.parameters.values()}
            signature = signature._replace(
                parameters=tuple(by_offset.values()), required_block=(x, y, z), in_order=True
            )
        body = self.region(program.region).body
        program.region.body = self.start.body + body
        program.signature = signature._replace(constant_data=self.data.hex())
        program.declared = Declarations()

    def resolved(self, type: Type) -> Type:
        """With plain numbers for its lengths."""
        if type not in self.types:
            self.types[type] = self.resolve(type)
        return self.types[type]

    def resolve(self, type: Type) -> Type:
        if isinstance(type, CooperativeMatrix):
            raise UnsupportedError("the devices have no cooperative matrices", self.builder.location)
        if isinstance(type, Struct):
            return type.with_members([member._replace(type=self.resolved(member.type)) for member in type.members])
        if not isinstance(type, Array | Vector):
            return type
        length = type.length
        if isinstance(length, Extent):
            length = signed(self.of(length.value)[0].known or 0, length.value.type.bits)
            if length < 1:
                raise LaunchError(f"the specialisation constants give an array a length of {length}")
        return (
            array(self.resolved(type.element), length, type.stride)
            if isinstance(type, Array)
            else vector(type.element, length)
        )

    def leaves(self, type: Type) -> list[Type]:
        return leaf_types(self.resolved(type))

    def of(self, value: Value) -> Scalars:
        if value not in self.scalars:
            if isinstance(value, Const | Undef):
                make = undef if isinstance(value, Undef) else lambda type: from_bits(type, value.bits)
                return terms(self.builder, [make(leaf) for leaf in self.leaves(value.type)])
            self.scalars[value] = self.static(value)
        return self.scalars[value]

    def static(self, value: Value) -> Scalars:
        if isinstance(value, Aggregate):
            return self.all_of(value.parts)
        if not isinstance(value, Specialized):
            raise UnsupportedError("a pointer that is chosen at run time is not supported", self.builder.location)
        if value.expression:
            return self.compute(value.expression)
        return self.of(
            from_bits(value.type, self.values[value.number]) if value.number in self.values else value.default
        )

    def all_of(self, values: Sequence[Value]) -> Scalars:
        return [x for value in values for x in self.of(value)]

    def fresh(self, values: Sequence[Value]) -> list[Value]:
        for value in values:
            self.scalars[value] = terms(self.builder, [Value(leaf) for leaf in self.leaves(value.type)])
        return [x.value for x in self.all_of(values)]

    def region(self, region: Region) -> Region:
        with self.builder.inside(Region(self.fresh(region.params))) as flat:
            for instr in region.body:
                self.builder.location = instr.location
                if instr.regions:
                    args = [x.value for x in self.all_of(instr.args)]
                    construct = self.builder.construct(
                        instr.op, args, [self.region(nested) for nested in instr.regions]
                    )
                    construct.results = self.fresh(instr.results)
                elif instr.op is not ops.LOCAL and (instr.op is not ops.PATH or isinstance(instr.type, Reference)):
                    self.scalars[instr] = self.compute(instr)
            flat.yields = [x.value for x in self.all_of(region.yields)]
        return flat

    def compute(self, instr: Instr) -> Scalars:
        if instr.op in _RULES:
            return _RULES[instr.op](self, instr) or []
        operands, types = [self.of(arg) for arg in instr.args], self.leaves(instr.type)
        results = [
            self.builder.emit(instr.op, *(x[at % len(x)].value for x in operands), attr=instr.attr, type=type)
            for at, type in enumerate(types or [instr.type])
        ]
        return terms(self.builder, results)

    def span(self, type: Type, index: int) -> slice:
        """Where a part lies among a composite's scalars."""
        type = self.resolved(type)
        if isinstance(type, Struct):
            *earlier, size = (len(leaf_types(part)) for part in parts_of(type)[: index + 1])
            return slice(sum(earlier), sum(earlier) + size)
        size = len(leaf_types(parts_of(type)[0]))
        start = min(index, len(parts_of(type)) - 1) * size
        return slice(start, start + size)

    def insert(self, instr: Instr) -> Scalars:
        scalars = list(self.of(instr.args[0]))
        scalars[self.span(instr.type, instr.attr)] = self.of(instr.args[1])
        return scalars

    def bitcast(self, instr: Instr) -> Scalars:
        scalars, types = self.of(instr.args[0]), self.leaves(instr.type)
        if len(scalars) < len(types):
            scalars = [part for x in scalars for part in x.split(len(types) // len(scalars))]
        step = len(scalars) // len(types)
        groups = (scalars[at * step : (at + 1) * step] for at in range(len(types)))
        return [
            (join(group) if step > 1 else group[0]).bitcast(type) for group, type in zip(groups, types, strict=True)
        ]

    def native(self, instr: Instr) -> Scalars:
        if instr.attr.name == "ArrayLength":
            return [self.array_length(instr.args[0], instr.attr.operands[1])]
        return shading.expand(self.builder, instr.attr, self.resolved(instr.type), [*map(self.operand, instr.args)])

    def operand(self, value: Value) -> Operand:
        if isinstance(value.type, Handle):
            return Operand(self.true_type(value), self.of(value))
        if not isinstance(value.type, Pointer) or value in self.scalars:
            return Operand(self.resolved(value.type), self.of(value))
        if isinstance(value.type.pointee, Handle):
            return Operand(self.true_type(value), [self.descriptor(value)[0]])
        place = self.place(value)
        return Operand(value.type, [place.address], place.space)

    def true_type(self, handle: Value) -> Type:
        """An image's root knows its format, and a function's parameter does not."""
        source = handle
        while isinstance(source, Instr) and source.op in (ops.READ, ops.NONUNIFORM, ops.PATH):
            source = source.args[0]
        return innermost(source.type.pointee) if isinstance(source, Root) else handle.type

    def descriptor(self, pointer: Value) -> tuple[Term, Callable[[], Term], list[Value]]:
        """Its address, a way to get a buffer's size, and the indices that go on into the buffer."""
        root, indices = chain(pointer)
        if not isinstance(root, Root) or root not in self.parameters:
            raise UnsupportedError(
                "the devices have neither ray queries nor descriptors that are chosen at run time",
                self.builder.location,
            )
        parameter, type = self.parameters[root], self.resolved(root.type.pointee)

        def argument(offset: int) -> Term:
            return Term(self.builder, self.builder.emit(ops.ARGUMENT, attr=parameter.offset + offset, type=I64))

        if not parameter.length:
            return argument(0), lambda: argument(8), indices
        entry = constant(self.builder, I64, 0)
        while isinstance(type, Array):
            entry, type = entry * type.length + self.of(indices.pop(0))[0].resize(I64), type.element
        entry = argument(0) + entry * TABLE_STRIDE
        return entry.load(I64, Access(Space.GLOBAL)), lambda: (entry + 8).load(I64, Access(Space.GLOBAL)), indices

    def array_length(self, pointer: Value, index: object) -> Term:
        block = self.resolved(innermost(pointer_type(chain(pointer)[0]).pointee))
        assert isinstance(block, Struct) and isinstance(index, int)
        _, elements, offset, _ = block.members[index]
        assert isinstance(elements, Array)
        size = self.descriptor(pointer)[1]()
        length = (size.umax(offset) - offset) // elements.stride
        (length <= _MOST_ELEMENTS).apply(ops.REQUIRE, attr=Fault.LONG_ARRAY)
        return length.resize(I32)

    def place(self, pointer: Value) -> Place:
        root, indices = chain(pointer)
        type = pointer_type(root)
        if isinstance(root, Root) and type.space in (Space.UNIFORM, Space.STORAGE):
            address, _, indices = self.descriptor(pointer)
            place = Place(address, Space.GLOBAL, self.resolved(innermost(type.pointee)))
        elif type.space in (Space.GLOBAL, Space.TEXEL):
            place = Place(self.of(root)[0], Space.GLOBAL, self.resolved(type.pointee))
        else:
            if root not in self.places:
                with self.builder.inside(self.start):
                    self.places[root] = self.allocate(root)
            place = self.places[root]
        for index in indices:
            place = place.part(self.of(index)[0])
        return place

    def allocate(self, root: Value) -> Place:
        builder, type, space = self.builder, self.resolved(pointer_type(root).pointee), pointer_type(root).space
        if isinstance(root, Root) and space is Space.PARAM:
            return Place(constant(builder, I32, self.parameters[root].offset), space, type)
        if not (isinstance(root, Root) or getattr(root, "op", None) is ops.LOCAL) or space not in (
            Space.PRIVATE,
            Space.SHARED,
            Space.INPUT,
        ):
            raise UnsupportedError("a pointer that is chosen at run time is not supported", builder.location)
        is_block = (
            space is Space.SHARED and isinstance(inner := innermost(type), Struct) and inner.members[0].offset >= 0
        )
        type, initializer = type if is_block else laid_out(type, "scalar"), getattr(root, "initializer", None)
        if initializer and space is Space.PRIVATE and root not in self.written:
            start = align_up(len(self.data), 8)
            self.data[len(self.data) :] = bytes(start - len(self.data))
            self.data += Place(constant(builder, I32, 0), space, type).image(self.of(initializer), size_of(type))
            return Place(launch_value(builder, LaunchValue.CONSTANT_DATA) + start, Space.GLOBAL, type)
        symbol = self.symbol(root, Space.SHARED if space is Space.SHARED else Space.PRIVATE, size_of(type), is_block)
        place = Place(query(builder, ops.ADDRESS, symbol), symbol.space, type)
        if isinstance(root, Root) and space is Space.INPUT:
            place.store(builtin_input(builder, root.decorations.get("BuiltIn")), PLAIN)
        elif initializer and space is Space.SHARED:
            _clear(place.address, symbol.size)
        elif initializer:
            place.store(self.of(initializer), PLAIN)
        return place

    def symbol(self, root: Value, space: Space, size: int, is_block: bool) -> Symbol:
        """Shared blocks all start at one address."""
        if not is_block:
            return Symbol(
                root.name if isinstance(root, Root) else getattr(root, "attr", ""), space, align_up(size or 1, 4), 8
            )
        self.shared_blocks.size = max(self.shared_blocks.size, align_up(size, 4))
        return self.shared_blocks

    def read(self, instr: Instr) -> Scalars:
        if isinstance(instr.type, Handle):
            return [self.descriptor(instr.args[0])[0]] * len(leaf_types(instr.type))
        return self.place(instr.args[0]).load(self.resolved(instr.type), instr.attr)


def _clear(start: Term, size: int) -> None:
    builder = start.builder

    def step(offset: Term) -> list[Term]:
        with builder.when((offset < size).value):
            (start + offset).store(offset.like(0), Access(Space.SHARED))
        return [offset < size, offset + threads(builder) * 4]

    iterate([linear_id(builder) * 4], step)
    builder.emit(ops.BARRIER)


_RULES: dict[Op, Callable[[_Flattener, Instr], Scalars | None]] = {
    ops.CONSTRUCT: lambda f, i: f.all_of(i.args),
    ops.EXTRACT: lambda f, i: f.of(i.args[0])[f.span(i.args[0].type, i.attr)],
    ops.INSERT: _Flattener.insert,
    ops.SPLAT: lambda f, i: f.of(i.args[0]) * len(parts_of(f.resolved(i.type))),
    ops.SWIZZLE: lambda f, i: [f.all_of(i.args)[at] for at in i.attr],
    ops.BITCAST: _Flattener.bitcast,
    ops.NONUNIFORM: lambda f, i: f.of(i.args[0]),
    ops.HANDLE: lambda f, i: f.of(i.args[0]),
    ops.PATH: lambda f, i: [f.place(i).address],
    ops.READ: _Flattener.read,
    ops.WRITE: lambda f, i: f.place(i.args[0]).store(f.of(i.args[1]), i.attr),
    **dict.fromkeys(ops.NATIVES, _Flattener.native),
}
