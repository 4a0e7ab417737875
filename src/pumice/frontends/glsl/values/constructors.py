"""Constructors, which are calls of types (GLSL 4.60, section 5.4)."""

from __future__ import annotations

from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import require_arithmetic, spelled
from pumice.frontends.glsl.values.conversions import convert, implicitly
from pumice.frontends.glsl.values.places import extract
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import microscaling, ops
from pumice.ir.nodes import Value, const
from pumice.ir.shader import CooperativeVector, is_nv_matrix
from pumice.ir.types import (
    ACCELERATOR,
    I32,
    I64,
    SAMPLER,
    Array,
    CooperativeMatrix,
    Extent,
    Float,
    Handle,
    Image,
    Int,
    Matrix,
    Reference,
    Struct,
    Type,
    Vector,
    array,
    leaves_in,
    parts_of,
    scalar_count,
    vector,
)
from pumice.library.specialization import FIXED

_PAIR = vector(I32, 2)
_MAINTENANCE = "EXT_cooperative_matrix_maintenance1"
_ACCUMULATOR = 2  # as the use of a cooperative matrix


def construct(unit: Unit, token: Token, type: Type, values: list[Value]) -> Value:
    if not values:
        token.fail(f"the constructor of {spelled(type)} has no arguments")
    first = values[0]
    if isinstance(type, Array | Struct):
        require_arithmetic(token, type)
        return construct_composite(unit, token, type, values)
    if isinstance(type, Image) and type.use == "sampled":
        if [value.type for value in values] != [type.but(use="texture", shadow=0), SAMPLER]:
            token.fail(f"{spelled(type)} is made of a {spelled(type.but(use='texture', shadow=0))} and a sampler")
        return unit.native("SampledImage", type, *values)
    if isinstance(type, Reference) or isinstance(first.type, Reference) or type is ACCELERATOR:
        return _address(unit, token, type, values)
    if isinstance(type, CooperativeMatrix) and len(values) == 1 and first.type.with_scalar(type.scalar) is type:
        return convert(unit, first, type.scalar)
    if len(values) == 1 and _changes_use(first.type, type):
        return _with_other_use(unit, token, type, first)
    for part in (type, *(value.type for value in values)):
        is_cooperative = isinstance(part, CooperativeMatrix) and (
            part is not type or values[1:] or parts_of(first.type)
        )
        if not isinstance(part.scalar, Int | Float) or is_cooperative:
            token.fail(f"{spelled(type)} cannot be made of {', '.join(spelled(value.type) for value in values)}")
    if type.scalar in microscaling.FORMATS:
        _require_constant(token, type, values)
    return _numeric(unit, token, type, values)


def _changes_use(source: Type, target: Type) -> bool:
    if not isinstance(source, CooperativeMatrix) or not isinstance(target, CooperativeMatrix) or is_nv_matrix(target):
        return False
    return source.shape[:-1] == target.shape[:-1]


def _with_other_use(unit: Unit, token: Token, type: Type, matrix: Value) -> Value:
    """NVIDIA's extension converts only accumulators, and the later one converts to them too."""
    assert isinstance(matrix.type, CooperativeMatrix) and isinstance(type, CooperativeMatrix)
    need(token, "NV_cooperative_matrix2", _MAINTENANCE, what="a change of a matrix's use")
    is_nv = token.has("NV_cooperative_matrix2") and matrix.type.shape[-1] == _ACCUMULATOR
    if not is_nv and not (token.has(_MAINTENANCE) and _ACCUMULATOR in (matrix.type.shape[-1], type.shape[-1])):
        token.fail(f"{spelled(type)} cannot be made of {spelled(matrix.type)}")
    converted = convert(unit, matrix, type.scalar)
    return unit.native("CooperativeMatrixConvertNV" if is_nv else "CooperativeMatrixConvertUseEXT", type, converted)


def _require_constant(token: Token, type: Type, values: list[Value]) -> None:
    if not all(isinstance(value, FIXED) or value.type.scalar is type.scalar for value in values):
        token.fail(f"only constants can be converted to {spelled(type)}")


def _address(unit: Unit, token: Token, type: Type, values: list[Value]) -> Value:
    others = {type, values[0].type}
    if values[1:] or not all(isinstance(t, Reference) or t in (I64, _PAIR) or t is type is ACCELERATOR for t in others):
        token.fail(f"{spelled(type)} cannot be made of {', '.join(spelled(value.type) for value in values)}")
    if type is ACCELERATOR:
        return unit.native("ConvertUToAccelerationStructureKHR", type, *values)
    if _PAIR in others:
        need(token, "EXT_buffer_reference_uvec2", what="this conversion")
    return unit.emit(ops.BITCAST, type, *values)


def _numeric(unit: Unit, token: Token, type: Type, values: list[Value]) -> Value:
    first = values[0]
    scalar = type.scalar
    if len(values) == 1 and first.type.with_scalar(scalar) is type:
        return convert(unit, first, scalar)
    require_arithmetic(token, type)
    if len(values) == 1 and first.type is first.type.scalar:
        value = convert(unit, first, scalar)
        return _resized(unit, type, value) if isinstance(type, Matrix) else unit.emit(ops.SPLAT, type, value)
    if isinstance(type, Matrix) and any(isinstance(value.type, Matrix) for value in values):
        if values[1:]:
            token.fail("a matrix that is made of a matrix can have no other arguments")
        return _resized(unit, type, convert(unit, first, scalar))
    if isinstance(type, CooperativeVector) and isinstance(type.length, Extent) and first.type is first.type.scalar:
        # Whoever specialises the shader must give the vector this many components.
        parts = [convert(unit, part, scalar) for value in values for part in _components(unit, value)]
        return unit.native("CompositeConstruct", type, *parts)
    if any(isinstance(getattr(part, "length", 0), Extent) for part in (type, *(value.type for value in values))):
        token.fail("a vector whose length is a specialisation constant takes one scalar, or a vector of its length")
    wanted = scalar_count(type)
    counts = [scalar_count(value.type) for value in values]
    if not sum(counts[:-1]) < wanted <= sum(counts):
        token.fail(f"{spelled(type)} has {wanted} components, but the arguments have {sum(counts)}")
    if isinstance(type, Matrix) and all(value.type is type.element for value in values):
        return unit.emit(ops.CONSTRUCT, type, *values)
    parts = [convert(unit, part, scalar) for part in [p for value in values for p in _components(unit, value)][:wanted]]
    if isinstance(type, Matrix):
        starts = range(0, wanted, type.rows)
        parts = [unit.emit(ops.CONSTRUCT, type.element, *parts[start : start + type.rows]) for start in starts]
    return parts[0] if type is scalar else unit.emit(ops.CONSTRUCT, type, *parts)


def _components(unit: Unit, value: Value) -> list[Value]:
    if not isinstance(value.type, Vector | Matrix):
        return [value]
    return [part for at in range(value.type.length) for part in _components(unit, extract(unit, value, at))]


def _resized(unit: Unit, type: Matrix, source: Value) -> Value:
    """The identity fills what a matrix lacks. A scalar goes on the diagonal."""

    def entry(column: int, row: int) -> Value:
        if isinstance(source.type, Matrix) and column < source.type.length and row < source.type.rows:
            return extract(unit, extract(unit, source, column), row)
        return source if column == row and source.type is type.scalar else const(type.scalar, column == row)

    columns = [[entry(column, row) for row in range(type.rows)] for column in range(type.length)]
    return unit.emit(ops.CONSTRUCT, type, *[unit.emit(ops.CONSTRUCT, type.element, *column) for column in columns])


def sized_like(type: Type, model: Type) -> Type:
    """The type, with the sizes that it leaves out taken from another."""
    if isinstance(type, Array) and isinstance(model, Array):
        return array(sized_like(type.element, model.element), type.length or model.length, 0)
    return type


def construct_composite(unit: Unit, token: Token, type: Type, values: list[Value]) -> Value:
    if isinstance(type, Array):
        type = array(sized_like(type.element, values[0].type), type.length or len(values), 0)
    if any(isinstance(leaf, Handle) for leaf in leaves_in(type)):
        token.fail(f"{spelled(type)} is opaque, and has no constructor")
    parts = parts_of(type)
    if isinstance(getattr(type, "length", 0), Extent):
        if len(values) > 1 or not token.has("EXT_spec_constant_composites"):
            token.fail("an array whose size is a specialisation constant has no constructor")
        return unit.emit(ops.SPLAT, type, implicitly(unit, token, values[0], parts[0]))
    if len(parts) != len(values):
        token.fail(f"{spelled(type)} has {len(parts)} parts, but {len(values)} are given")
    return unit.emit(ops.CONSTRUCT, type, *[implicitly(unit, token, *pair) for pair in zip(values, parts, strict=True)])
