"""What only shaders have: the objects and constants that they declare, and SPIR-V's own instructions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from pumice.ir import ops
from pumice.ir.attributes import Native
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Instr, Static, Value
from pumice.ir.ops import Op
from pumice.ir.types import (
    F16,
    I8,
    I16,
    S8,
    S16,
    VOID,
    CooperativeMatrix,
    Handle,
    Pointer,
    Reference,
    Space,
    Type,
    Vector,
    leaves_in,
    part_of,
    pointer,
)

Decorations = dict[str, int | str | None]

STAGES = {
    "vertex": "Vertex",
    "tess_control": "TessellationControl",
    "tess_evaluation": "TessellationEvaluation",
    "geometry": "Geometry",
    "fragment": "Fragment",
    "compute": "GLCompute",
    "task": "TaskEXT",
    "mesh": "MeshEXT",
    "ray_generation": "RayGenerationKHR",
    "intersection": "IntersectionKHR",
    "any_hit": "AnyHitKHR",
    "closest_hit": "ClosestHitKHR",
    "miss": "MissKHR",
    "callable": "CallableKHR",
}
STORAGE_CLASSES = {
    Space.GLOBAL: "PhysicalStorageBuffer",
    Space.PARAM: "PushConstant",
    Space.SHARED: "Workgroup",
    Space.PRIVATE: "Function",
    Space.INPUT: "Input",
    Space.OUTPUT: "Output",
    Space.UNIFORM: "Uniform",
    Space.STORAGE: "StorageBuffer",
    Space.HANDLES: "UniformConstant",
    Space.TEXEL: "Image",
    Space.TILE: "TileImageEXT",
    Space.TASK: "TaskPayloadWorkgroupEXT",
    Space.RECORD: "ShaderRecordBufferKHR",
    Space.HIT: "HitAttributeKHR",
    Space.PAYLOAD: "RayPayloadKHR",
    Space.PAYLOAD_IN: "IncomingRayPayloadKHR",
    Space.CALLABLE: "CallableDataKHR",
    Space.CALLABLE_IN: "IncomingCallableDataKHR",
}
ENCODINGS = {
    "bf16": "BFloat16KHR",
    "e4m3": "Float8E4M3EXT",
    "e5m2": "Float8E5M2EXT",
    "e2m1": "Float4E2M1EXT",
    "e2m3": "Float6E2M3EXT",
    "e3m2": "Float6E3M2EXT",
    "ue8m0": "Float8UnsignedE8M0EXT",
    "mxint8": "MXInt8EXT",
}
# A shader needs these in order to do more with a narrow type than load, store and convert it.
ARITHMETIC_CAPABILITIES: dict[Type, str] = {I8: "Int8", S8: "Int8", I16: "Int16", S16: "Int16", F16: "Float16"}
# This decorates an array of descriptors that is a view of a descriptor heap. Its operand is the stride, or None.
HEAP = "Heap"
# This decorates a view whose index counts bytes, and whose element is a block. Its operand names the heap's built-in.
HEAP_BLOCK = "HeapBlock"
# This decorates a member of such a block. Its operand is the bytes that each of the member's descriptors takes.
DESCRIPTOR_SIZE = "DescriptorSize"
# This decorates a root whose storage class does not follow from its space. Its operand is the class's name or number.
STORAGE_CLASS = "StorageClass"
READ_ONLY = frozenset({Space.PARAM, Space.INPUT, Space.UNIFORM, Space.HANDLES, Space.RECORD})
# A compute shader that has this execution mode leaves the size of its workgroups to the driver.
TILE_SHADING_RATE = "TileShadingRateQCOM"
# A `native` may have the name of one of these decorations. It then stands for this instruction, so decorated.
TRANSPOSING_CONVERSION = "CooperativeMatrixTransposeEXT"
SATURATING_CONVERSION = "SaturatedToLargestFloat8NormalConversionEXT"
DECORATED = {TRANSPOSING_CONVERSION: "CooperativeMatrixConvertUseEXT", SATURATING_CONVERSION: "FConvert"}
MULTIPLE_WAIT_QUEUES = 1 << 28  # This is a bit of the mask Loop Control, from SPV_QCOM_multiple_wait_queues.
# These end the invocation.
TERMINATORS = frozenset(
    "Kill TerminateInvocation IgnoreIntersectionKHR TerminateRayKHR EmitMeshTasksEXT AbortKHR".split()
)

# The start of an instruction's name says whether it is pure, has an effect, or reads what may change. The first entry
# that fits decides, and an instruction that fits none is pure. One with no result always has an effect.
_EFFECTS = {
    ops.NATIVE: (
        *("ImageSparseTexelsResident", "ImageTexelPointer", "ImageQuerySize", "ImageQueryLevels"),
        "SPV_AMD_shader_trinary_minmax",
    ),
    ops.NATIVE_EFFECT: ("Atomic", "RayQueryProceed", "ReportIntersection", "ReadClock"),
    ops.NATIVE_READ: (
        *("ImageS", "ImageF", "ImageG", "ImageD", "ImageR", "ImageQ", "DPd", "Fwidth", "InterpolateAt", "IsHelper"),
        *("Group", "Subgroup", "RayQuery", "CooperativeMatrixLoad", "CooperativeMatrixMul"),
        *("ColorAttachment", "DepthAttachment", "StencilAttachment"),
        *("ImageB", "Fragment", "FetchMicro", "HitObject", "TensorRead", "CooperativeVector", "SPV_AMD"),
        *("CooperativeMatrixReduce", "CooperativeMatrixPerElement", "CooperativeMatrixTranspose"),
        "CooperativeMatrixConvert",
    ),
}


class SpirvType(Type):
    """A type that the IR knows only as the instruction of SPIR-V that declares it, by name or by number.

    `kinds` has a letter for each operand: n is a literal, t a type, and u, s and b a constant of u32, s32 and bool.
    """

    __slots__ = ()

    def __init__(self, instruction: str, kinds: str, *operands: Type | int) -> None:
        super().__init__("spirv", 0, (instruction, kinds, *operands))


class SpirvHandle(Handle):
    """An opaque object, with the same arguments as a `SpirvType`."""

    __slots__ = ()

    def __init__(self, instruction: str, kinds: str, *operands: Type | int) -> None:
        super().__init__("spirv_handle", 0, (instruction, kinds, *operands))


class CooperativeVector(Vector):
    """A vector of SPV_NV_cooperative_vector, which is another type than the ordinary vector of its length."""

    __slots__ = ()

    def __init__(self, element: Type, length: int) -> None:
        super().__init__(element, length)
        self.name = "cooperative_vector"

    def with_scalar(self, scalar: Type) -> Type:
        return cooperative_vector(scalar, self.length)


spirv_type = cache(SpirvType)
spirv_handle = cache(SpirvHandle)
cooperative_vector = cache(CooperativeVector)
# The value of `ops.FUNCTION` has this type.
FUNCTION = spirv_handle("TypeFunction", "")


class Root(Static):
    """A pointer to an object that a shader declares. Its type may change until the front end is done."""

    __slots__ = ("decorations", "initializer", "name")
    type: Pointer

    def __init__(self, name: str, pointee: Type, space: Space, decorations: Decorations | None = None) -> None:
        self.type = pointer(pointee, space)
        self.name = name
        self.decorations = decorations or {}
        self.initializer: Value | None = None


class Aggregate(Static):
    """A composite of constants."""

    __slots__ = ("parts",)

    def __init__(self, type: Type, parts: tuple[Value, ...]) -> None:
        self.type = type
        self.parts = parts


class Specialized(Static):
    """A specialisation constant that has a `number`, or an `expression` over such constants."""

    __slots__ = ("default", "expression", "name", "number")

    def __init__(self, default: Value, name: str = "", number: int = -1, expression: Instr | None = None) -> None:
        self.type = default.type
        self.default = default
        self.name = name
        self.number = number
        self.expression = expression


class Declarations:
    """What a shader tells Vulkan, by SPIR-V's names or, where the source gives those, by numbers.

    `capabilities` has the capabilities that the code does not imply, and any such extensions.
    """

    __slots__ = ("block", "capabilities", "constants", "modes", "roots", "samplers", "semantics", "unbound")

    def __init__(self) -> None:
        self.roots: list[Root] = []
        self.constants: list[Specialized] = []
        self.modes: dict[str, Sequence[int | Value]] = {}  # A mode that recurs has a further word in its key.
        self.block: Sequence[Value] = ()
        self.samplers: dict[Root, dict[str, object]] = {}  # The source fixes the state of these samplers.
        self.capabilities: set[str] = set()
        # Only a compiler's flags need these: the roots to which the source gives no binding, and HLSL's semantics.
        self.unbound: list[Root] = []
        self.semantics: dict[Root, str] = {}


def is_long_vector(type: Type) -> bool:
    """Tells whether a type is a vector that SPIR-V's core lacks."""
    return isinstance(type, Vector) and (type.length not in (2, 3, 4) or isinstance(type, CooperativeVector))


def has_handles(type: Type) -> bool:
    return any(isinstance(leaf, Handle) for leaf in leaves_in(type))


def is_declared_by(type: Type, instruction: str) -> bool:
    return isinstance(type, SpirvType | SpirvHandle) and type.arguments[0] == instruction


def is_nv_matrix(type: Type) -> bool:
    """A matrix of SPV_NV_cooperative_matrix has only a scope, rows and columns in its shape, and no use."""
    return isinstance(type, CooperativeMatrix) and len(type.shape) == 3


def is_rematerialized(type: Type) -> bool:
    """Tells whether values of a type must be computed again at each use, as SPIR-V cannot keep them in variables."""
    return isinstance(type, Pointer | Handle) and not isinstance(type, Reference)


def default_of(value: Value) -> Value:
    return value.default if isinstance(value, Specialized) else value


@cache
def native_op(name: str, has_result: bool) -> Op:
    """An instruction that the source gives by its number may do anything."""
    if not has_result or name.rpartition(".")[2].isdecimal():
        return ops.NATIVE_EFFECT
    return next((op for op, starts in _EFFECTS.items() if name.startswith(starts)), ops.NATIVE)


def native(builder: Builder, name: str, type: Type, *operands: Value | int | str) -> Value:
    """Emits an instruction of SPIR-V. Its operands are values and literals, in SPIR-V's order.

    `name` may be a number. Outside the core and GLSL.std.450, it starts with the name of its set and a full stop.
    """
    op = native_op(name, has_result=type is not VOID)
    return builder.emit(op, *Native.values(operands), attr=Native.of(name, operands), type=type)


def native_operands(attr: Native, values: Sequence[Any]) -> list[Any]:
    """Returns an instruction's operands in SPIR-V's order: its literals, with `values` in the gaps between them."""
    rest = iter(values)
    return [next(rest) if operand is None else operand for operand in attr.operands]


def pointer_type(value: Value) -> Pointer:
    assert isinstance(value.type, Pointer)
    return value.type


def reached(type: Type, indices: Sequence[Value]) -> Type:
    """Returns the type of the part that some indices select. An index into a struct is always constant."""
    for index in indices:
        type = part_of(type, index.bits if isinstance(index, Const) else 0)
    return type


def chain(pointer: Value) -> tuple[Value, list[Value]]:
    """Follows a pointer back through each `path`. Returns where it starts, and all the indices from there."""
    indices: list[Value] = []
    while isinstance(pointer, Instr) and pointer.op is ops.PATH:
        pointer, *earlier = pointer.args
        indices = earlier + indices
    return pointer, indices


def path(builder: Builder, base: Value, indices: Sequence[Value]) -> Value:
    if not indices:
        return base
    start = pointer_type(base)
    return builder.emit(ops.PATH, base, *indices, type=pointer(reached(start.pointee, indices), start.space))
