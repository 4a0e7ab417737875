"""The layouts and views of tensors, and the loads and stores through them (GL_NV_cooperative_matrix2)."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.frontends.glsl.builtins.cooperative import callback, element_address, is_buffer, offset_types
from pumice.frontends.glsl.builtins.table import by, compute
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import spelled
from pumice.frontends.glsl.values.overloads import CONSTANT, IN, INOUT, PLACE, Call, Signature
from pumice.frontends.glsl.values.places import Place, writable
from pumice.frontends.glsl.values.routines import Overloads
from pumice.frontends.glsl.values.templates import tensor_layout, tensor_view
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Value
from pumice.ir.shader import FUNCTION, is_declared_by
from pumice.ir.types import I32, VOID, CooperativeMatrix, Extent, Reference, Type, array, vector

_EXTENSION = "NV_cooperative_matrix2"
_LAYOUT = "TypeTensorLayoutNV"
_VIEW = "TypeTensorViewNV"
# These are the bits of the mask Tensor Addressing Operands.
_HAS_VIEW = 1
_HAS_DECODER = 2
_HAS_VECTOR_DECODER = 4
_DECODED_LENGTHS = (2, 4, 8)
# Each function has an instruction, a count of operands for each dimension, and a count of further ones.
_SETTERS = {
    "setTensorLayoutBlockSizeNV": ("TensorLayoutSetBlockSizeNV", 1, 0),
    "setTensorLayoutDimensionNV": ("TensorLayoutSetDimensionNV", 1, 0),
    "setTensorLayoutStrideNV": ("TensorLayoutSetStrideNV", 1, 0),
    "sliceTensorLayoutNV": ("TensorLayoutSliceNV", 2, 0),
    "setTensorLayoutClampValueNV": ("TensorLayoutSetClampValueNV", 0, 1),
    "setTensorViewDimensionsNV": ("TensorViewSetDimensionNV", 1, 0),
    "setTensorViewStrideNV": ("TensorViewSetStrideNV", 1, 0),
    "setTensorViewClipNV": ("TensorViewSetClipNV", 0, 4),
}


def _dimensions(type: Type) -> int:
    _, _, count, *_ = type.arguments
    assert isinstance(count, int)
    return count


def _create(call: Call, *parameters: Value) -> Value:
    """The arguments are the parameters of the result's type."""
    make = tensor_layout if "Layout" in call.token.text else tensor_view
    return call.unit.native(f"C{call.token.text[1:]}", make(call.unit, call.token, parameters))


def _creators(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    return [Signature([CONSTANT] * len(given), given, VOID, _create)] if given else []


def _setters(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    instruction, for_each_dimension, further = _SETTERS[token.text]
    if not given or not is_declared_by(given[0], _LAYOUT if "Layout" in token.text else _VIEW):
        return []
    dimensions = _dimensions(given[0])
    count = len(given) - 1 if isinstance(dimensions, Extent) else for_each_dimension * dimensions + further
    return [Signature([IN] * (1 + count), [given[0], *[I32] * count], given[0], by(instruction))]


def _decoder(call: Call, name: Value, layout: Value, results: list[Type]) -> Value:
    coordinates = array(I32, _dimensions(layout.type), 0)

    def fits(signature: Signature) -> bool:
        block, *rest = signature.types or [VOID]
        return isinstance(block, Reference) and rest == [coordinates, coordinates] and signature.result in results

    for routine in name.routines if isinstance(name, Overloads) else ():
        if fits(routine.signature) and not all("const" in traits for traits in routine.traits):
            call.token.fail(f"every parameter of {routine.name.text} must be `const in`")
    returned = " or ".join(map(spelled, results))
    return callback(
        call, name, fits, f"take a buffer reference and two of {spelled(coordinates)}, and return {returned}"
    )


def _access(call: Call, matrix: Value, buffer: Place, offset: Value, layout: Value, *options: Value) -> None:
    unit = call.unit
    start = element_address(call, buffer, offset)
    operands = [option for option in options if option.type is not FUNCTION]
    mask = _HAS_VIEW if operands else 0
    element = matrix.type.scalar
    decoded: dict[int, list[Type]] = {
        _HAS_DECODER: [element],
        _HAS_VECTOR_DECODER: [vector(element, n) for n in _DECODED_LENGTHS],
    }
    for name, (bit, results) in zip(options[len(operands) :], decoded.items(), strict=False):
        operands.append(_decoder(call, name, layout, results))
        mask |= bit
    if mask & _HAS_VECTOR_DECODER:
        need(call.token, "NV_cooperative_matrix_decode_vector", what="a second function for decoding")
        unit.declared.capabilities.add("CooperativeMatrixDecodeVectorNV")
    if mask & _HAS_DECODER:
        unit.declared.capabilities.add("CooperativeMatrixBlockLoadsNV")
    words: list[Value | int] = [start, matrix, layout, *map(int, buffer.manner()), mask, *operands]
    target = call.operands[0]
    if "Load" in call.token.text and isinstance(target, Place):
        call.give(target, unit.native("CooperativeMatrixLoadTensorNV", matrix.type, *words))
    else:
        writable(unit, call.token, buffer)
        call.native("CooperativeMatrixStoreTensorNV", *words)


def _accesses(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    if len(given) < 4:
        return []
    matrix, buffer, _, layout, *options = given
    is_load = "Load" in token.text
    decoders = options[1:] if options and is_declared_by(options[0], _VIEW) else options
    fits = isinstance(matrix, CooperativeMatrix) and is_buffer(buffer) and is_declared_by(layout, _LAYOUT)
    if not fits or decoders not in ([[], [FUNCTION], [FUNCTION, FUNCTION]] if is_load else [[]]):
        return []
    modes = [INOUT if is_load else IN, PLACE, *[IN] * (len(given) - 2)]
    return [Signature(modes, [matrix, buffer, type, layout, *options], VOID, _access) for type in offset_types(token)]


compute("createTensorLayoutNV createTensorViewNV", _creators, _EXTENSION)
compute(" ".join(_SETTERS), _setters, _EXTENSION)
compute("coopMatLoadTensorNV coopMatStoreTensorNV", _accesses, _EXTENSION)
