"""Translates the instructions that are not about control. Those that the IR has no operation for stay as they are."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.spirv.binary import Id, Instruction
from pumice.frontends.spirv.declarations import Scope, plain
from pumice.ir import ops
from pumice.ir.attributes import PLAIN, FloatMode, Manner, Native, Rounding
from pumice.ir.builder import Builder
from pumice.ir.full_grammar import entries
from pumice.ir.grammar import MemoryAccess
from pumice.ir.grammar import Scope as MemoryScope
from pumice.ir.nodes import Const, Value, const, undef
from pumice.ir.ops import Op
from pumice.ir.shader import Root, chain, native_op, pointer_type, reached
from pumice.ir.types import (
    F64,
    I64,
    S64,
    VOID,
    CooperativeMatrix,
    Member,
    Reference,
    Struct,
    Type,
    Vector,
    part_of,
    parts_of,
    pointer,
    struct,
)

# SPIR-V lets these mix signed and unsigned operands. In the IR each operand is first given the result's type.
_INTEGER = {
    "IAdd": ops.ADD,
    "ISub": ops.SUB,
    "IMul": ops.MUL,
    "UDiv": ops.UDIV,
    "SDiv": ops.SDIV,
    "UMod": ops.UREM,
    **{f"{kind}{name}": ops.OPS[name.lower()] for kind in ("Bitwise", "Logical") for name in ("And", "Or")},
    "BitwiseXor": ops.XOR,
    "ShiftLeftLogical": ops.SHL,
    "ShiftRightLogical": ops.LSHR,
    "ShiftRightArithmetic": ops.ASHR,
    **{name: ops.OPS[name.lower()] for name in ("UMin", "UMax", "SMin", "SMax")},
}
_FLOAT = {
    **{name: ops.OPS[name.lower()] for name in "FAdd FSub FMul FDiv FAbs Fma Sqrt Exp2 Log2 Sin Cos".split()},
    "FmaKHR": ops.FMA,
    "FNegate": ops.FNEG,
    "InverseSqrt": ops.RSQRT,
    "NMin": ops.FMIN,
    "NMax": ops.FMAX,
    "FConvert": ops.FCONVERT,
    "ConvertFToU": ops.FTOU,
    "ConvertFToS": ops.FTOS,
    "ConvertSToF": ops.STOF,
    "ConvertUToF": ops.UTOF,
}
_UNDEFINED_COMPONENT = 0xFFFFFFFF  # in OpVectorShuffle
# Ids may follow these masks, and only an instruction that has a rule of its own can tell them from numbers.
_MASKS_WITH_IDS = ("MemoryAccess", "TensorOperands")
_OF_F32 = ("Exp2", "Log2", "Sin", "Cos")
_ROUNDINGS = {"Floor": Rounding.DOWN, "Ceil": Rounding.UP, "Trunc": Rounding.ZERO, "RoundEven": Rounding.NEAREST}
# The operation, whether its operands are swapped, and whether its result is inverted.
_COMPARISONS: dict[str, tuple[Op, bool, bool]] = {
    **{f"{kind}Equal": (op, False, False) for kind, op in {"I": ops.EQ, "Logical": ops.EQ, "FOrd": ops.FEQ}.items()},
    **{f"{kind}NotEqual": (ops.NE, False, False) for kind in ("I", "Logical")},
    "FUnordNotEqual": (ops.FEQ, False, True),
}
for _kind, _less, _at_most in [("U", ops.ULT, ops.ULE), ("S", ops.SLT, ops.SLE), ("FOrd", ops.FLT, ops.FLE)]:
    for _word, _swap in (("Less", False), ("Greater", True)):
        _COMPARISONS[f"{_kind}{_word}Than"] = _less, _swap, False
        _COMPARISONS[f"{_kind}{_word}ThanEqual"] = _at_most, _swap, False
        _COMPARISONS[f"FUnord{_word}Than"] = ops.FLE, not _swap, True
        _COMPARISONS[f"FUnord{_word}ThanEqual"] = ops.FLT, not _swap, True


class Operations:
    def __init__(self, scope: Scope, builder: Builder, value: Callable[[int], Value], loose: bool) -> None:
        self.scope = scope
        self.builder = builder
        self.value = value
        self.loose = loose
        self.mode = FloatMode()

    def translate(self, i: Instruction) -> Value | None:
        decorations = self.scope.binary.decorations[i.result]
        type = plain(self.scope.type(i.type)) if i.type else VOID
        self.mode = FloatMode(fuse="NoContraction" not in decorations, loose=self.loose)
        if decorations.get("FPRoundingMode", [0]) != [0] or any(name.startswith("Saturated") for name in decorations):
            raise UnsupportedError(
                "a conversion that saturates, or rounds other than to nearest", self.builder.location
            )
        known = entries("Opcode").get(i.name)
        if not known or (i.name not in _RULES and any(kind in known.operands for kind in _MASKS_WITH_IDS)):
            raise UnsupportedError(f"SPIR-V's instruction {i.name} is not supported", self.builder.location)
        if i.name == "ExtInst":
            return self.extended(type, *i.operands)
        if i.name.endswith("PtrAccessChain"):
            return self.offset(type, i.type, *map(self.value, i.operands))
        if i.name == "CooperativeMatrixLengthKHR":  # a value stands for the type
            return self.apply(i.name, type, const(self.scope.type(i.operands[0]), 0))
        operands = [self.value(word) if isinstance(word, Id) else word for word in i.operands]
        result = self.apply(i.name, type, *operands)
        return (
            self.emit(ops.NONUNIFORM, type, result) if result and "NonUniform" in decorations and type.bits else result
        )

    def apply(self, name: str, type: Type, *operands: Any) -> Value | None:
        if name in _RULES:
            return _RULES[name](self, type, *operands)
        attr = Native.of(name, operands)._replace(precise=not self.mode.fuse)
        result = self.builder.emit(native_op(name, type is not VOID), *Native.values(operands), attr=attr, type=type)
        return None if type is VOID else result

    def extended(self, type: Type, library: int, number: int, *ids: int) -> Value | None:
        (name,) = self.scope.binary.globals[library].operands
        if name == "NonSemantic.DebugPrintf":
            return self.apply(
                "DebugPrintf", VOID, *self.scope.binary.globals[ids[0]].operands, *map(self.value, ids[1:])
            )
        if name.startswith("NonSemantic."):
            return None
        if name != "GLSL.std.450":
            raise UnsupportedError(f"the instructions of {name} are not supported", self.builder.location)
        return self.apply(self.scope.enumerant(name, number), type, *map(self.value, ids))

    def emit(self, op: Op, type: Type, *args: Value, attr: Any = None) -> Value:
        return self.builder.emit(
            op, *args, attr=self.mode if attr is None and op.attribute is FloatMode else attr, type=type
        )

    def resized(self, type: Type, value: Value, signed: bool = False) -> Value:
        old = value.type.scalar.bits
        new = type.scalar.bits
        if value.type is type:
            return value
        if old < new:
            return self.emit(ops.SEXT if signed else ops.ZEXT, type, value)
        return self.emit(ops.TRUNC if old > new else ops.BITCAST, type, value)

    def integer(self, type: Type, *args: Value, op: Op) -> Value:
        return self.emit(op, type, *(self.resized(type, arg) for arg in args))

    def real(self, type: Type, *args: Value, name: str) -> Value:
        if name in _OF_F32 and type.scalar is F64:
            raise UnsupportedError(f"Vulkan has no {name} of a double", self.builder.location)
        return self.emit(_FLOAT[name], type, *args)

    def compare(self, type: Type, a: Value, b: Value, name: str) -> Value:
        op, swapped, inverted = _COMPARISONS[name]
        b = self.resized(a.type, b)
        result = self.emit(op, type, *((b, a) if swapped else (a, b)))
        return self.invert(type, result) if inverted else result

    def invert(self, type: Type, value: Value) -> Value:
        return self.integer(type, value, const(type, -1), op=ops.XOR)

    def differ(self, type: Type, a: Value, b: Value) -> Value:
        return self.emit(ops.OR, type, self.emit(ops.FLT, type, a, b), self.emit(ops.FLT, type, b, a))

    def remainder(self, type: Type, a: Value, b: Value) -> Value:
        a = self.resized(type, a)
        b = self.resized(type, b)
        return self.emit(ops.SUB, type, a, self.emit(ops.MUL, type, self.emit(ops.SDIV, type, a, b), b))

    def construct(self, type: Type, *parts: Value) -> Value:
        if isinstance(type, CooperativeMatrix):
            return self.emit(ops.SPLAT, type, *parts)
        if isinstance(type, Vector):
            parts = tuple(x for part in parts for x in (self.elements(part) or [part]))
        return self.emit(ops.CONSTRUCT, type, *parts) if parts else undef(type)

    def elements(self, vector: Value) -> list[Value]:
        return [self.extract(VOID, vector, at) for at in range(len(parts_of(vector.type)))]

    def extract(self, type: Type, whole: Value, *indices: int) -> Value:
        for index in indices:
            if index >= len(parts_of(whole.type)) > 0:
                raise ValueError("a composite has no such part")
            whole = self.emit(ops.EXTRACT, part_of(whole.type, index), whole, attr=index)
        return whole

    def insert(self, type: Type, part: Value, whole: Value, *indices: int) -> Value:
        if not indices:
            return part
        inner = self.extract(VOID, whole, indices[0])
        return self.emit(ops.INSERT, type, whole, self.insert(inner.type, part, inner, *indices[1:]), attr=indices[0])

    def shuffle(self, type: Type, a: Value, b: Value, *picks: int) -> Value:
        order = tuple(pick if pick != _UNDEFINED_COMPONENT else 0 for pick in picks)
        return self.emit(ops.SWIZZLE, type, *([a] if max(order) < len(parts_of(a.type)) else [a, b]), attr=order)

    def path(self, type: Type, base: Value, *indices: Value) -> Value:
        start = pointer_type(base)
        own = type if isinstance(type, Reference) else pointer(plain(reached(start.pointee, indices)), start.space)
        if indices:
            return self.emit(ops.PATH, own, base, *indices)
        return self.resized(own, base) if isinstance(own, Reference) else base

    def offset(self, type: Type, type_id: int, base: Value, step: Value, *indices: Value) -> Value:
        """`OpPtrAccessChain` first steps the pointer by the stride that its type declares."""
        own = next((id for id, known in self.scope.types.items() if known is base.type), type_id)
        if not isinstance(base.type, Reference):
            raise UnsupportedError(
                "arithmetic on a pointer that is not an address is not supported", self.builder.location
            )
        distance = self.emit(
            ops.MUL, S64, self.resized(S64, step, signed=True), const(S64, self.scope.decoration(own, "ArrayStride"))
        )
        moved = self.emit(ops.ADD, S64, self.emit(ops.BITCAST, S64, base), distance)
        return self.path(type, self.emit(ops.BITCAST, base.type, moved), *indices)

    def manner(self, place: Value, mask: int = 0, *words: int) -> Manner:
        """Without Vulkan's memory model, decorations say what is coherent."""
        root, indices = chain(place)
        marks = {*root.decorations} if isinstance(root, Root) else set()
        type = pointer_type(root).pointee
        for index in indices:
            if isinstance(type, Struct) and isinstance(index, Const):
                marks.update(name for name, _ in type.members[index.bits].decorations)
            type = reached(type, [index])
        scope = MemoryScope.Device if "Coherent" in marks else 0
        if mask & (MemoryAccess.MakePointerAvailable | MemoryAccess.MakePointerVisible):
            scope_id = words[1] if mask & MemoryAccess.Aligned else words[0]
            scope = getattr(self.value(scope_id), "bits", MemoryScope.Device)
        volatile = bool(mask & MemoryAccess.Volatile) or "Volatile" in marks
        nonprivate = bool(mask & MemoryAccess.NonPrivatePointer)
        return Manner(scope, volatile, nonprivate, nontemporal=bool(mask & MemoryAccess.Nontemporal))

    def load(self, type: Type, place: Value, *words: int) -> Value:
        return self.emit(ops.READ, type, place, attr=self.manner(place, *words))

    def store(self, type: Type, place: Value, value: Value, *words: int) -> None:
        self.emit(ops.WRITE, VOID, place, self.without_layout(value), attr=self.manner(place, *words))

    def without_layout(self, value: Value) -> Value:
        """A root's type has a layout. A path with no indices gives it the type that other such pointers have."""
        return self.emit(ops.PATH, plain(value.type), value) if isinstance(value, Root) else value

    def split(self, type: Type, x: Value, place: Value, name: str) -> Value:
        """`Modf` and `Frexp` write their second result through a pointer. The IR has only their `Struct` forms."""
        both = self.apply(f"{name}Struct", struct("", Member("", type), Member("", pointer_type(place).pointee)), x)
        assert both
        self.emit(ops.WRITE, VOID, place, self.extract(VOID, both, 1), attr=PLAIN)
        return self.extract(VOID, both, 0)

    def matrix_access(self, type: Type, *operands: Any, name: str) -> Value:
        values = Native.values(operands)
        manner = map(int, self.manner(values[0], *operands[len(values) :]))
        attr = Native.of(name, [*values, *manner])
        return self.builder.emit(native_op(name, type is not VOID), *values, attr=attr, type=type)


def _rounded(way: Rounding, o: Operations, type: Type, x: Value) -> Value:
    return o.emit(ops.FROUND, type, x, attr=o.mode._replace(rounding=way))


_RULES: dict[str, Callable[..., Value | None]] = {
    **{name: partial(Operations.integer, op=op) for name, op in _INTEGER.items()},
    **{name: partial(Operations.real, name=name) for name in _FLOAT},
    **{name: partial(Operations.compare, name=name) for name in _COMPARISONS},
    **{name: partial(_rounded, way) for name, way in _ROUNDINGS.items()},
    **{name: partial(Operations.split, name=name) for name in ("Modf", "Frexp")},
    **{
        name: partial(Operations.matrix_access, name=name)
        for name in ("CooperativeMatrixLoadKHR", "CooperativeMatrixStoreKHR")
    },
    **dict.fromkeys(["Not", "LogicalNot"], Operations.invert),
    **dict.fromkeys(["AccessChain", "InBoundsAccessChain"], Operations.path),
    **dict.fromkeys(["CopyObject", "CopyLogical"], lambda o, type, value: value),
    **dict.fromkeys(["Bitcast", "PackDouble2x32", "UnpackDouble2x32"], lambda o, type, x: o.emit(ops.BITCAST, type, x)),
    "FOrdNotEqual": Operations.differ,
    "FUnordEqual": lambda o, type, a, b: o.invert(type, o.differ(type, a, b)),
    "SNegate": lambda o, type, x: o.integer(type, const(type, 0), x, op=ops.SUB),
    "SRem": Operations.remainder,
    "UConvert": Operations.resized,
    "SConvert": partial(Operations.resized, signed=True),
    "ConvertUToPtr": lambda o, type, x: o.emit(ops.BITCAST, type, o.resized(I64, x)),
    "ConvertPtrToU": lambda o, type, x: o.resized(type, o.emit(ops.BITCAST, I64, x)),
    "Select": lambda o, type, *args: o.emit(ops.SELECT, type, *map(o.without_layout, args)),
    "CompositeConstruct": Operations.construct,
    "CompositeConstructReplicateEXT": lambda o, type, x: (
        o.emit(ops.SPLAT, type, x)
        if isinstance(type, Vector | CooperativeMatrix)
        else o.construct(type, *[x] * len(parts_of(type)))
    ),
    "CompositeExtract": Operations.extract,
    "CompositeInsert": Operations.insert,
    "VectorShuffle": Operations.shuffle,
    "Undef": lambda o, type: undef(type),
    "Load": Operations.load,
    "Store": Operations.store,
    "CopyMemory": lambda o, type, to, source, *_: o.store(
        VOID, to, o.load(plain(pointer_type(source).pointee), source)
    ),
}
