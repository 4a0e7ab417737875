"""Makes a kernel's parameters of a compute shader's descriptors and push constants.

Each binding is one parameter, in the order of sets and binding numbers, and the push constants come last. A descriptor
is an address. A buffer whose length the shader asks for also has its size, and an array of descriptors is the address
of a table that has an address and a size for each element.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from itertools import groupby
from math import prod
from typing import NamedTuple

from pumice.errors import UnsupportedError
from pumice.ir.layout import size_of
from pumice.ir.shader import HEAP, Root
from pumice.ir.signature import SIZED_BUFFER_BYTES, Parameter, element_code, handle_parameter
from pumice.ir.types import (
    I64,
    SAMPLER,
    Array,
    Image,
    Matrix,
    Reference,
    Space,
    Struct,
    Type,
    Vector,
    align_up,
    innermost,
    leaves_in,
)

ADDRESS_BYTES = 8

_DESCRIPTOR_SPACES = (Space.UNIFORM, Space.STORAGE, Space.HANDLES)
# These are the special values of `Parameter.length`.
_NOT_AN_ARRAY = 0
_ANY_LENGTH = -1
_BYTE_CODE = "B"
_PUSH_CONSTANTS = "push_constants"  # They go by this name if they have no other.

# A member has a name, an offset, an element's code, a shape and strides, as `Parameter.fields` says.
_Field = tuple[str, int, str, Sequence[int], Sequence[int]]


class _Slot(NamedTuple):
    set: int | str
    binding: int | str
    # HLSL's registers `t0` and `u0` have one binding number, but they are different resources.
    register: int | str


def bind(roots: list[Root], needing_size: Container[object], resolved: Callable[[Type], Type]) -> dict[Root, Parameter]:
    """Returns the parameter of each descriptor and of the push constants. `resolved` fixes the lengths in a type."""
    parameters: dict[Root, Parameter] = {}
    descriptors = sorted((root for root in roots if root.type.space in _DESCRIPTOR_SPACES), key=_slot_of)
    end = 0
    names = set()
    for slot, group in groupby(descriptors, _slot_of):
        views = {root: _descriptor(root, resolved(root.type.pointee), root in needing_size) for root in group}
        parameter = _merged(list(views.values()))._replace(offset=end)
        if not parameter.name or parameter.name in names:
            parameter = parameter._replace(name=f"set{slot.set}_binding{slot.binding}{slot.register}")
        names.add(parameter.name)
        parameters.update(dict.fromkeys(views, parameter))
        end += parameter.size
    for root in roots:
        if root.type.space is Space.PARAM:
            block = resolved(root.type.pointee)
            assert isinstance(block, Struct)
            pushed = _block_parameter(root, block, "bytes")
            name = pushed.name if pushed.name and pushed.name not in names else _PUSH_CONSTANTS
            parameters[root] = pushed._replace(name=name, size=size_of(block), offset=align_up(end, ADDRESS_BYTES))
    return parameters


def _slot_of(root: Root) -> _Slot:
    decoration = root.decorations.get
    return _Slot(decoration("DescriptorSet") or 0, decoration("Binding") or 0, decoration("Register") or "")


def _merged(views: list[Parameter]) -> Parameter:
    """Returns one parameter for the declarations that share a binding. A texture can serve as its sampler too."""
    first, *rest = sorted(views, key=lambda view: view.kind == "sampler")
    for view in rest:
        if view.length != first.length or (view.kind == "buffer") != (first.kind == "buffer"):
            raise UnsupportedError(f"{first.name} shares its binding with a descriptor of another kind or count")
    has_one_element = all(view.element == first.element or view.kind == "sampler" for view in rest)
    return first._replace(
        size=max(view.size for view in views),
        element=first.element if has_one_element else "",
        least_bytes=max(view.least_bytes for view in views),
        aliases=[*first.aliases, *(name for view in rest for name in (view.name, *view.aliases))],
    )


def _descriptor(root: Root, type: Type, needs_size: bool) -> Parameter:
    inner = innermost(type)
    binding = root.decorations.get("Binding")
    is_supported = isinstance(inner, Struct | Image) or inner is SAMPLER
    if HEAP in root.decorations or not isinstance(binding, int) or not is_supported:
        raise UnsupportedError(f"{root.name} is in a descriptor heap, or of a type that the devices do not have")
    length = _descriptor_count(type)
    if not isinstance(inner, Struct):
        return handle_parameter(root.name, inner, binding)._replace(length=length)
    codes = {_code(leaf) for leaf in leaves_in(inner)}
    return _block_parameter(root, inner, "buffer")._replace(
        size=SIZED_BUFFER_BYTES if needs_size and length == _NOT_AN_ARRAY else ADDRESS_BYTES,
        binding=binding,
        element=codes.pop() if len(codes) == 1 else "",
        least_bytes=size_of(inner),
        length=length,
    )


def _descriptor_count(type: Type) -> int:
    lengths = [dimension.length for dimension in _dimensions(type)]
    if not lengths:
        return _NOT_AN_ARRAY
    return prod(lengths) if all(lengths) else _ANY_LENGTH


def _dimensions(type: Type) -> list[Array]:
    """Returns the nested arrays of which a type consists, from the outermost."""
    return [type, *_dimensions(type.element)] if isinstance(type, Array) else []


def _code(leaf: Type) -> str:
    return element_code(I64 if isinstance(leaf, Reference) else leaf.scalar)


def _block_parameter(root: Root, block: Struct, kind: str) -> Parameter:
    """Returns a parameter with a block's names and fields. The caller gives it its size and its offset.

    A block goes by its instance's name or its own. A buffer that holds only an array goes by that array's name too.
    """
    members = block.members
    candidates = [root.name]
    if kind == "buffer" and len(members) == 1 and isinstance(members[0].type, Array):
        candidates.append(members[0].name)
    candidates.append(block.tag)
    name, *aliases = [candidate for candidate in candidates if candidate] or [""]
    fields = [field for at, m in enumerate(members) for field in _fields(_member_name(block, at), m.offset, m.type)]
    return Parameter(name, kind, size=0, offset=0, aliases=aliases, fields=fields)


def _member_name(struct: Struct, index: int) -> str:
    return struct.members[index].name or f"member{index}"


def _fields(name: str, offset: int, type: Type) -> list[_Field]:
    """Describes a member as NumPy would. The members of a struct become fields of their own, as in `light.colour`."""
    if isinstance(type, Struct):
        return [
            field
            for index, member in enumerate(type.members)
            for field in _fields(f"{name}.{_member_name(type, index)}", offset + member.offset, member.type)
        ]
    inner = innermost(type)
    if isinstance(inner, Struct) or not _code(inner):
        # An array of structs can only be given as bytes.
        return [(name, offset, _BYTE_CODE, [size_of(type)], [1])]
    dimensions = _dimensions(type)
    shape = [int(dimension.length) for dimension in dimensions]
    strides = [dimension.stride for dimension in dimensions]
    scalar_bytes = inner.scalar.size
    if isinstance(inner, Matrix):
        shape += [inner.length, inner.rows]
        strides += [scalar_bytes, inner.stride] if inner.row_major else [inner.stride, scalar_bytes]
    elif isinstance(inner, Vector):
        shape.append(inner.length)
        strides.append(scalar_bytes)
    return [(name, offset, _code(inner), shape, strides)]
