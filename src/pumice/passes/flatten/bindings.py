"""Makes a kernel's parameters of a compute shader's descriptors and push constants."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import groupby

from pumice.errors import UnsupportedError
from pumice.ir.layout import size_of
from pumice.ir.shader import HEAP, Root
from pumice.ir.signature import Parameter, element_code, handle_parameter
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

TABLE_STRIDE = 16
_DESCRIPTORS = (Space.UNIFORM, Space.STORAGE, Space.HANDLES)


def bind(roots: list[Root], measured: Container[object], resolved: Callable[[Type], Type]) -> dict[Root, Parameter]:
    """In the order of sets and bindings, with the push constants last. `measured` buffers bring their size."""
    found: dict[Root, Parameter] = {}
    descriptors = [root for root in roots if root.type.space in _DESCRIPTORS]
    descriptors.sort(key=_place)
    end = 0
    for _, group in groupby(descriptors, _place):
        views = [*group]
        parameter = _merged([_descriptor(root, resolved(root.type.pointee), root in measured) for root in views])
        found |= dict.fromkeys(views, parameter._replace(offset=end))
        end += parameter.size
    for root in roots:
        if root.type.space is Space.PARAM:
            block = resolved(root.type.pointee)
            found[root] = _named(root, block, Parameter("", "bytes", size_of(block), align_up(end, 8)))
    return found


def _place(root: Root) -> list[int | str]:
    """HLSL's registers `t0` and `u0` have one binding number, but they are different resources."""
    numbers = [root.decorations.get(key) or 0 for key in ("DescriptorSet", "Binding")]
    return [*numbers, root.decorations.get("Register") or ""]


def _merged(views: list[Parameter]) -> Parameter:
    """Several declarations may share one binding. A texture is a sampler too."""
    first, *rest = sorted(views, key=lambda view: view.kind == "sampler")
    if any(view.length != first.length or (view.kind == "buffer") != (first.kind == "buffer") for view in rest):
        raise UnsupportedError(f"{first.name} shares its binding with a descriptor of another kind or count")
    return first._replace(
        size=max(view.size for view in views),
        element=first.element if all(view.element == first.element or view.kind == "sampler" for view in rest) else "",
        least_bytes=max(view.least_bytes for view in views),
        aliases=[*first.aliases, *(name for view in rest for name in (view.name, *view.aliases))],
    )


def _descriptor(root: Root, type: Type, is_measured: bool) -> Parameter:
    inner, count = innermost(type), 0
    while isinstance(type, Array):
        count, type = max((count or 1) * (type.length or -1), -1), type.element
    binding = root.decorations.get("Binding")
    if (
        HEAP in root.decorations
        or not isinstance(binding, int)
        or not (isinstance(inner, Struct | Image) or inner is SAMPLER)
    ):
        raise UnsupportedError(f"{root.name} is in a descriptor heap, or of a type that the devices do not have")
    if not isinstance(inner, Struct):
        return handle_parameter(root.name, inner, binding)._replace(length=count)
    codes = {_code(leaf) for leaf in leaves_in(inner)}
    element = codes.pop() if len(codes) == 1 else ""
    size = 16 if is_measured and not count else 8
    return _named(root, inner, Parameter("", "buffer", size, 0, binding, element, size_of(inner), length=count))


def _code(leaf: Type) -> str:
    return element_code(I64 if isinstance(leaf, Reference) else leaf.scalar)


def _named(root: Root, block: Type, parameter: Parameter) -> Parameter:
    """A block goes by its instance's name or its own. One that holds a single array goes by that array's too."""
    assert isinstance(block, Struct)
    members = block.members
    is_wrapper = len(members) == 1 and isinstance(members[0].type, Array) and parameter.kind == "buffer"
    name, *aliases = filter(None, [root.name, members[0].name * is_wrapper, block.tag, "_"])
    fields = [field for m in members for field in _fields(m.name, m.offset, m.type)]
    return parameter._replace(name=name, aliases=aliases[:-1], fields=fields)


def _fields(name: str, offset: int, type: Type) -> list[tuple[str, int, str, list[int], list[int]]]:
    """A struct's members are `name.member`. An array of structs can only be given as bytes."""
    if isinstance(type, Struct):
        return [field for m in type.members for field in _fields(f"{name}.{m.name}", offset + m.offset, m.type)]
    shape, strides, whole = list[int](), list[int](), type
    while isinstance(type, Array):
        shape, strides, type = [*shape, int(type.length)], [*strides, type.stride], type.element
    if isinstance(type, Struct) or not _code(type):
        return [(name, offset, "B", [size_of(whole)], [1])]
    if isinstance(type, Matrix):
        shape += [type.length, type.rows]
        strides += [type.scalar.size, type.stride] if type.row_major else [type.stride, type.scalar.size]
    elif isinstance(type, Vector):
        shape, strides = [*shape, type.length], [*strides, type.scalar.size]
    return [(name, offset, _code(type), shape, strides)]
