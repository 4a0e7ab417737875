"""The rule for a kernel's lookups with the GPU's own samplers. The runtime's `ImageTable` makes the descriptor set."""

from __future__ import annotations

from pumice.backends.spirv.function import FunctionWriter, Rule
from pumice.backends.spirv.roots import mark_nonuniform
from pumice.ir import ops
from pumice.ir.grammar import Decoration, ImageOperands, Opcode, StorageClass
from pumice.ir.nodes import Instr
from pumice.ir.ops import Op
from pumice.ir.target import NATIVE_IMAGES, NATIVE_STATES
from pumice.ir.types import F32, SAMPLER, Type, array, image, vector

_TEXTURE = image(F32, "2D", 0, 0, 0, "texture", "Unknown")
# The arrays of descriptors, in the order of their bindings.
_BINDINGS = [array(_TEXTURE, NATIVE_IMAGES, 0), array(SAMPLER, NATIVE_STATES, 0)]


def _descriptor(w: FunctionWriter, binding: int, element: Type, index: int) -> int:
    module = w.module
    storage = StorageClass.UniformConstant
    key = ("descriptors", binding)
    if key not in w.entry.variables:
        variable = w.entry.variable(key, storage, module.type(_BINDINGS[binding]))
        module.decorate(variable, Decoration.DescriptorSet, 0)
        module.decorate(variable, Decoration.Binding, binding)
    pointer = w.emit(Opcode.AccessChain, module.pointer(storage, module.type(element)), w.entry.variables[key], index)
    return mark_nonuniform(w, w.emit(Opcode.Load, element, mark_nonuniform(w, pointer)))


def _sample_natively(w: FunctionWriter, instr: Instr) -> int:
    slot, state, x, y = w.operands(instr)
    w.module.require(["SampledImageArrayNonUniformIndexing"])
    parts = [_descriptor(w, 0, _TEXTURE, slot), _descriptor(w, 1, SAMPLER, state)]
    both = mark_nonuniform(w, w.emit(Opcode.SampledImage, _TEXTURE.but(use="sampled"), *parts))
    point = w.emit(Opcode.CompositeConstruct, vector(F32, 2), x, y)
    return w.emit(Opcode.ImageSampleExplicitLod, instr.type, both, point, ImageOperands.Lod, w.number(0, F32))


RULES: dict[Op, Rule] = {ops.SAMPLE_NATIVELY: _sample_natively}
