"""Makes a kernel of a compute shader: composites become scalars, typed pointers addresses, and descriptors parameters.

    %p = path @data, i32 0, %i                 %data: i64 = argument[0]
    %v: vector<f32, 2> = read %p         =>    %x: f32 = load[global] (%data + 8 * %i)
    %w: vector<f32, 2> = fadd %v, %v           %y: f32 = load[global] (%data + 8 * %i + 4)
                                               (and an fadd for each)

Specialisation constants take their values here, and `library.shading` expands SPIR-V's own instructions.
"""

from __future__ import annotations

from collections.abc import Callable
from math import prod

from pumice.errors import UnsupportedError
from pumice.ir import constants, ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.shader import Declarations, Root
from pumice.ir.signature import Size3
from pumice.ir.types import Handle, Pointer, Reference, Type, innermost
from pumice.library import shading
from pumice.library.shading.use import Operand, leaf_types
from pumice.passes import compiler_pass
from pumice.passes.flatten.large_copies import loop_large_copies
from pumice.passes.flatten.objects import Objects
from pumice.passes.flatten.scalars import Scalarizer, Scalars
from pumice.passes.optimize.dead_code import remove_dead_code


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
        self.builder = Builder(evaluate=constants.fold)
        self.scalars = Scalarizer(self.builder, program.constant_bits, self.compute)
        self.rules: dict[Op, Callable[[Instr], Scalars]] = {
            ops.PATH: self.reference,
            ops.READ: self.read,
            ops.WRITE: self.write,
            **dict.fromkeys(ops.NATIVES, self.native),
        }
        # The rules come first, because the size of an object may be an expression of specialisation constants.
        self.objects = Objects(program, self.scalars)

    def run(self) -> None:
        program = self.program
        signature = program.signature
        if program.is_shader:
            # Declarations that share a binding share a parameter.
            by_offset = {parameter.offset: parameter for parameter in self.objects.parameters.values()}
            signature = signature._replace(
                parameters=tuple(by_offset.values()), required_block=self.workgroup_size(), in_order=True
            )
        flat = self.region(program.region)
        program.region.body = self.objects.prologue.body + flat.body
        program.signature = signature._replace(constant_data=self.objects.constant_data.hex())
        program.declared = Declarations()

    def workgroup_size(self) -> Size3:
        x, y, z = map(self.scalars.bits_of, self.program.declared.block)
        size = (x, y, z)
        most = self.program.signature.max_threads
        if not 0 < prod(size) <= most:
            raise UnsupportedError(f"the workgroup {size} must have from 1 to {most} invocations")
        return size

    def region(self, region: Region) -> Region:
        flat = Region(self.scalars.declare(region.params))
        with self.builder.inside(flat):
            for instr in region.body:
                self.builder.location = instr.location
                if instr.regions:
                    self.construct(instr)
                elif not _is_logical_pointer(instr):
                    self.scalars.define(instr, self.compute(instr))
            flat.yields = self.scalars.values_of(region.yields)
        return flat

    def construct(self, instr: Instr) -> None:
        args = self.scalars.values_of(instr.args)
        flat = self.builder.construct(instr.op, args, [self.region(nested) for nested in instr.regions])
        flat.results = self.scalars.declare(instr.results)

    def compute(self, instr: Instr) -> Scalars:
        """Builds the code for an instruction that has no regions, and returns the scalars of its result."""
        return self.rules.get(instr.op, self.scalars.compute)(instr)

    def reference(self, path: Instr) -> Scalars:
        return [self.objects.place(path).address]

    def read(self, instr: Instr) -> Scalars:
        (pointer,) = instr.args
        if isinstance(instr.type, Handle):
            # A combined image and sampler has two scalars, and one descriptor serves as both.
            return [self.objects.descriptor_address(pointer)] * len(leaf_types(instr.type))
        return self.objects.place(pointer).load(self.scalars.resolved(instr.type), instr.attr)

    def write(self, instr: Instr) -> Scalars:
        pointer, value = instr.args
        self.objects.place(pointer).store(self.scalars.of(value), instr.attr)
        return []

    def native(self, instr: Instr) -> Scalars:
        if instr.attr.name == "ArrayLength":
            _, member_index = instr.attr.operands
            return [self.objects.array_length(instr.args[0], member_index)]
        type = self.scalars.resolved(instr.type)
        operands = [self.operand(arg) for arg in instr.args]
        return shading.expand(self.builder, instr.attr, type, operands, has_samplers=self.program.target.has_samplers)

    def operand(self, value: Value) -> Operand:
        if isinstance(value.type, Handle):
            return Operand(_declared_type(value), self.scalars.of(value))
        if not isinstance(value.type, Pointer) or self.scalars.has(value):
            return Operand(self.scalars.resolved(value.type), self.scalars.of(value))
        if isinstance(value.type.pointee, Handle):
            return Operand(_declared_type(value), [self.objects.descriptor_address(value)])
        place = self.objects.place(value)
        return Operand(value.type, [place.address], place.space)


def _is_logical_pointer(instr: Instr) -> bool:
    """Returns whether an instruction gives a pointer that is no value. Each use works out such a pointer's address."""
    return instr.op is ops.LOCAL or (instr.op is ops.PATH and not isinstance(instr.type, Reference))


def _declared_type(handle: Value) -> Type:
    """Returns an image's type as its root declares it. A function's parameter does not know the image's format."""
    source = handle
    while isinstance(source, Instr) and source.op in (ops.READ, ops.NONUNIFORM, ops.PATH):
        source = source.args[0]
    return innermost(source.type.pointee) if isinstance(source, Root) else handle.type
