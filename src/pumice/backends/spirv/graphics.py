"""Rules for what only vertex and fragment shaders do."""

from __future__ import annotations

from pumice.backends.spirv.function import FunctionWriter, Rule
from pumice.backends.spirv.grammar import Capability, Decoration, Dim, ImageOperands, Opcode, StorageClass
from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.types import F32, I32, vector

# The first binding of each kind of descriptor, in set 0.
BINDINGS = {"vertex": {"texture": 256, "sampler": 384}, "fragment": {"texture": 0, "sampler": 128}}


def _component(w: FunctionWriter, instr: Instr, storage: int) -> tuple[int, int, str]:
    """A pointer to it, its type, and the type's name."""
    number, index = divmod(instr.attr, 4)
    slot = (w.entry.interface.inputs if storage == StorageClass.Input else w.entry.interface.outputs)[number]
    variable, type = w.entry.slot(storage, number, slot)
    if slot.length > 1:
        variable = w.emit(Opcode.AccessChain, w.module.pointer(storage, type), variable, w.number(index))
    return variable, type, slot.type


def _input(w: FunctionWriter, instr: Instr) -> int:
    pointer, type, name = _component(w, instr, StorageClass.Input)
    value = w.emit(Opcode.Load, type, pointer)
    if name == "bool":
        return w.emit(Opcode.Select, I32, value, w.number(1), w.number(0))
    return value if name == "u32" else w.emit(Opcode.Bitcast, I32, value)


def _output(w: FunctionWriter, instr: Instr) -> None:
    (pointer, type, name), value = _component(w, instr, StorageClass.Output), w.id(instr.args[0])
    w.code.add(Opcode.Store, pointer, value if name == "u32" else w.emit(Opcode.Bitcast, type, value))


def _descriptor(w: FunctionWriter, kind: str, index: Value, type: int) -> int:
    if not isinstance(index, Const):
        raise UnsupportedError(
            f"{w.entry.program.entry.name}: a {kind} that is not one of its arguments is not supported"
        )
    binding = BINDINGS[w.entry.interface.stage][kind] + index.bits
    if (kind, binding) not in w.entry.variables:
        variable = w.entry.variable((kind, binding), StorageClass.UniformConstant, type)
        w.module.decorate(variable, Decoration.DescriptorSet, 0)
        w.module.decorate(variable, Decoration.Binding, binding)
    return w.emit(Opcode.Load, type, w.entry.variables[kind, binding])


def _sample(w: FunctionWriter, instr: Instr) -> int:
    (texture, sampler, *coordinates, level), module, layered = instr.args, w.module, instr.attr
    image_type = module.shared_type(Opcode.TypeImage, module.type(F32), Dim._2D, 0, layered, 0, 1, 0)
    image = _descriptor(w, "texture", texture, image_type)
    state = _descriptor(w, "sampler", sampler, module.shared_type(Opcode.TypeSampler))
    pair = w.emit(Opcode.SampledImage, module.shared_type(Opcode.TypeSampledImage, image_type), image, state)
    place = w.emit(Opcode.CompositeConstruct, vector(F32, 2 + layered), *map(w.id, coordinates[: 2 + layered]))
    if instr.op is ops.SAMPLE_LEVEL or w.entry.interface.stage != "fragment":
        return w.emit(Opcode.ImageSampleExplicitLod, instr.type, pair, place, ImageOperands.Lod, w.id(level))
    return w.emit(Opcode.ImageSampleImplicitLod, instr.type, pair, place, ImageOperands.Bias, w.id(level))


def _discard(w: FunctionWriter, instr: Instr) -> None:
    w.module.capabilities.add(Capability.DemoteToHelperInvocation)
    w.code.add(Opcode.DemoteToHelperInvocation)


RULES: dict[Op, Rule] = {
    ops.STAGE_INPUT: _input,
    ops.STAGE_OUTPUT: _output,
    ops.SAMPLE: _sample,
    ops.SAMPLE_LEVEL: _sample,
    ops.DERIVATIVE: lambda w, i: w.emit((Opcode.DPdx, Opcode.DPdy)[i.attr], F32, *w.operands(i)),
    ops.DISCARD: _discard,
}
