"""The types that take parameters, such as `coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import spelled
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.constants import number
from pumice.ir.nodes import Const, Value
from pumice.ir.shader import Specialized, SpirvType, cooperative_vector, default_of, spirv_handle, spirv_type
from pumice.ir.types import (
    BF16,
    BOOL,
    E4M3,
    E5M2,
    F16,
    F32,
    F64,
    Extent,
    Float,
    Int,
    Type,
    cooperative,
    integer,
    signed_integer,
    vector,
)

_Argument = Type | Value
_LARGEST_SIZE = 1 << 16
_MOST_DIMENSIONS = 5  # of a tensor's layout or view
_MATRIX_USES = range(3)
_CLAMP_MODES = range(5)
_TENSOR_EXTENSIONS: dict[Type, str] = {
    BF16: "ARM_tensors_bfloat16",
    E4M3: "ARM_tensors_float_e4m3",
    E5M2: "ARM_tensors_float_e5m2",
}
_NV_ELEMENTS: dict[str, list[Type]] = {
    "fcoopmatNV": [F16, F32, F64],
    "icoopmatNV": [signed_integer(bits) for bits in (8, 16, 32)],
    "ucoopmatNV": [integer(bits) for bits in (8, 16, 32)],
}


def instantiate(unit: Unit, name: Token, arguments: Sequence[_Argument]) -> Type:
    return _TEMPLATES[name.text](unit, name, arguments)


def constant_number(unit: Unit, name: Token, argument: _Argument) -> int:
    """Returns a constant as a number. A specialisation constant gives an `Extent`."""
    if not isinstance(argument, Const | Specialized) or not isinstance(argument.type, Int):
        name.fail(f"a parameter of {name.text} must be a constant integer")
    default: int = number(default_of(argument))
    return unit.specializer.extent(argument, default) if isinstance(argument, Specialized) else default


def _is_among(value: int, allowed: range) -> bool:
    return isinstance(value, Extent) or value in allowed


def _sizes(unit: Unit, name: Token, arguments: Sequence[_Argument]) -> list[int]:
    sizes = [constant_number(unit, name, argument) for argument in arguments]
    if not all(_is_among(size, range(1, _LARGEST_SIZE + 1)) for size in sizes):
        name.fail(f"the sizes of a {name.text} must be between 1 and {_LARGEST_SIZE:,}")
    return sizes


def _element(name: Token, argument: _Argument, may_be_bool: bool = False) -> Type:
    if not isinstance(argument, Type):
        name.fail(f"the first parameter of {name.text} must be a type")
    if not isinstance(argument, Int | Float | SpirvType) or (argument is BOOL and not may_be_bool):
        name.fail(f"a {name.text} cannot hold {spelled(argument)}")
    return argument


def _vector(make: Callable[[Type, int], Type], unit: Unit, name: Token, arguments: Sequence[_Argument]) -> Type:
    if len(arguments) != 2:
        name.fail(f"a {name.text} takes a type and a length")
    (length,) = _sizes(unit, name, arguments[1:])
    return make(_element(name, arguments[0], may_be_bool=name.text == "vector"), length)


def _matrix(unit: Unit, name: Token, arguments: Sequence[_Argument]) -> Type:
    if len(arguments) != 5:
        name.fail("a coopmat takes a type, a scope, rows, columns and a use")
    element, *shape, use = arguments
    use_number = constant_number(unit, name, use)
    if not _is_among(use_number, _MATRIX_USES):
        name.fail("the use of a coopmat must be gl_MatrixUseA, gl_MatrixUseB or gl_MatrixUseAccumulator")
    unit.declared.capabilities.add("VulkanMemoryModel")
    return cooperative(_element(name, element), *_sizes(unit, name, shape), use_number)


def _nv_matrix(unit: Unit, name: Token, arguments: Sequence[_Argument]) -> Type:
    if len(arguments) != 4:
        name.fail(f"a {name.text} takes a count of bits, a scope, rows and columns")
    bits, *shape = _sizes(unit, name, arguments)
    element = next((type for type in _NV_ELEMENTS[name.text] if type.bits == bits), None)
    unit.declared.capabilities.add("VulkanMemoryModel")
    return cooperative(element or name.fail(f"the elements of a {name.text} cannot have {bits} bits"), *shape)


def _dimensions(unit: Unit, name: Token, argument: _Argument) -> int:
    count = constant_number(unit, name, argument)
    if not _is_among(count, range(1, _MOST_DIMENSIONS + 1)):
        name.fail(f"a tensor's layout or view has from 1 to {_MOST_DIMENSIONS} dimensions")
    return count


def tensor_layout(unit: Unit, name: Token, arguments: Sequence[_Argument]) -> Type:
    if len(arguments) not in (1, 2):
        name.fail(f"{name.text} takes a count of dimensions, and may take a clamp mode")
    mode = constant_number(unit, name, arguments[1]) if arguments[1:] else 0
    if not _is_among(mode, _CLAMP_MODES):
        name.fail("there is no such clamp mode")
    return spirv_type("TypeTensorLayoutNV", "uu", _dimensions(unit, name, arguments[0]), mode)


def tensor_view(unit: Unit, name: Token, arguments: Sequence[_Argument]) -> Type:
    """The permutation defaults to the identity."""
    count = _dimensions(unit, name, arguments[0])
    has_dimensions, *order = [constant_number(unit, name, argument) for argument in arguments[1:]] or [0]
    order += range(len(order), count)
    if not any(isinstance(value, Extent) for value in (count, *order)) and sorted(order) != [*range(count)]:
        name.fail(f"the last parameters of {name.text} must be a permutation of its dimensions")
    return spirv_type("TypeTensorViewNV", "ub" + "u" * len(order), count, has_dimensions, *order)


def _tensor(unit: Unit, name: Token, arguments: Sequence[_Argument]) -> Type:
    if len(arguments) != 2:
        name.fail("a tensorARM takes a type and a rank")
    element = _element(name, arguments[0], may_be_bool=True)
    if element in _TENSOR_EXTENSIONS:
        need(name, _TENSOR_EXTENSIONS[element], what=f"a tensor of {spelled(element)}")
    return spirv_handle("TypeTensorARM", "tu", element, *_sizes(unit, name, arguments[1:]))


_TEMPLATES: dict[str, Callable[[Unit, Token, Sequence[_Argument]], Type]] = {
    "vector": partial(_vector, vector),
    "coopvecNV": partial(_vector, cooperative_vector),
    "coopmat": _matrix,
    **dict.fromkeys(_NV_ELEMENTS, _nv_matrix),
    "tensorLayoutNV": tensor_layout,
    "tensorViewNV": tensor_view,
    "tensorARM": _tensor,
}
