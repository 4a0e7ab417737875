"""Describes an entry point as plain JSON data, for the Vulkan program that will use its SPIR-V."""

from __future__ import annotations

import math
from typing import Any

from pumice.backends.spirv.entry_point import FIRST_FUNCTION_CONSTANT, SPECIALIZATIONS
from pumice.ir.constants import number
from pumice.ir.layout import size_of
from pumice.ir.program import DataImage, Program
from pumice.ir.shader import HEAP, Declarations, Root, Specialized, default_of
from pumice.ir.types import (
    ACCELERATOR,
    BOOL,
    SAMPLER,
    Array,
    Image,
    Int,
    Matrix,
    Member,
    Reference,
    Space,
    Struct,
    Type,
    Vector,
    innermost,
)
from pumice.passes.optimize.function_constants import open_constants
from pumice.promises import promises_of

Facts = dict[str, Any]
_NUMBERS = {"Location": "location", "Component": "component", "Index": "index", "BuiltIn": "builtin"}
_NUMBERS |= {"DescriptorSet": "set", "Binding": "binding", "InputAttachmentIndex": "input_attachment_index"}
_NUMBERS |= {"XfbBuffer": "xfb_buffer", "XfbStride": "xfb_stride", "Offset": "xfb_offset", "Stream": "stream"}
_NUMBERS |= {"Register": "register"}
_IMAGE_KINDS = {"sampled": "combined_image_sampler", "texture": "sampled_image", "storage": "storage_image"}
_KINDS: dict[object, str] = {SAMPLER: "sampler", ACCELERATOR: "acceleration_structure"}
_KINDS |= {Space.UNIFORM: "uniform_buffer", Space.STORAGE: "storage_buffer"}


def reflect(program: Program) -> Facts:
    facts = {"name": program.entry.name, "stage": program.signature.stage}
    return facts | (_shader(program) if program.is_shader else _kernel(program)) | declarations(program)


def reflect_data(data: DataImage) -> Facts:
    return {
        "size": data.size,
        "chunks": [[at, chunk.hex()] for at, chunk in data.chunks],
        "pointers": list(data.pointers),
    }


def _kernel(program: Program) -> Facts:
    signature = program.signature
    plan = program.plan
    target = program.target
    is_compute = signature.stage == "compute"
    open_values = ["block_x", "block_y", "block_z"] if target.block is None else []
    if plan.has_dynamic_shared and target.dynamic_shared is None:
        open_values.append("dynamic_shared_bytes")
    keys = "name", "kind", "size", "offset", "binding", "element", "least_bytes"
    return {
        "parameters": [
            {**{key: getattr(parameter, key) for key in keys}, "written": index in signature.written}
            for index, parameter in enumerate(signature.parameters)
        ],
        "constant_data": signature.constant_data,
        "function_constants": {name: FIRST_FUNCTION_CONSTANT + n for name, n in open_constants(program).items()},
        "launch_values": {str(value): offset for value, offset in plan.launch_values.items()},
        "argument_bytes": plan.argument_bytes,
        "arguments_by": "address" if plan.by_address else "push_constants",
        "push_constant_offset": target.push_offset,
        "block": list(target.block) if target.block and is_compute else None,
        "specialization_constants": {name: SPECIALIZATIONS[name] for name in open_values},
        "required_subgroup_size": plan.subgroup_size or None,
        "exact": target.exact,
        "promises": promises_of(target),
        "static_shared_bytes": plan.shared_bytes,
        "faults": plan.faults,
    }


def _shader(program: Program) -> Facts:
    declared = program.declared
    pushed = [_root(root) for root in declared.roots if root.type.space is Space.PARAM]
    return {
        "block": [number(default_of(size)) for size in declared.block] or None,
        "block_constants": [size.number if isinstance(size, Specialized) else None for size in declared.block] or None,
        "constants": [
            {"name": c.name, "id": c.number, "type": _scalar(c.type), "default": _default(c)}
            for c in declared.constants
        ],
        "push_constants": pushed[0] if pushed else None,
        "modes": {name: [n for n in operands if isinstance(n, int)] for name, operands in declared.modes.items()},
    }


def _default(constant: Specialized) -> float | str:
    """JSON has neither infinities nor NaNs, so those are given as text."""
    value: float = number(constant.default)
    if constant.type is BOOL:
        return bool(value)
    return value if math.isfinite(value) else str(value)


def declarations(program: Program) -> Facts:
    def among(*spaces: Space) -> list[Root]:
        return [root for root in program.declared.roots if root.type.space in spaces]

    return {
        "inputs": [*map(_root, among(Space.INPUT))],
        "outputs": [*map(_root, among(Space.OUTPUT))],
        "descriptors": [
            _root(root) | _descriptor(root, program.declared)
            for root in among(Space.UNIFORM, Space.STORAGE, Space.HANDLES)
        ],
    }


def _root(root: Root) -> Facts:
    return {"name": root.name} | _type(root.type.pointee) | _decorations(root.decorations)


def _decorations(decorations: dict[str, Any]) -> Facts:
    facts = {_NUMBERS[name]: value for name, value in decorations.items() if name in _NUMBERS}
    return facts | {"qualifiers": [name for name in decorations if name not in _NUMBERS and name != HEAP]}


def _descriptor(root: Root, declared: Declarations) -> Facts:
    inner = innermost(root.type.pointee)
    if not isinstance(inner, Image):
        kind = _KINDS.get(inner) or _KINDS.get(root.type.space, "other")
    elif inner.dim == "Buffer":
        kind = "storage_texel_buffer" if inner.use == "storage" else "uniform_texel_buffer"
    else:
        kind = "input_attachment" if inner.dim == "SubpassData" else _IMAGE_KINDS[inner.use]
    fixed = {"state": declared.samplers[root]} if root in declared.samplers else {}
    return {"kind": kind} | fixed | ({"heap": True} if HEAP in root.decorations else {})


def _scalar(type: Type) -> str:
    """The IR's `i32` is unsigned in a shader's interface, so it is shown as `u32`."""
    if isinstance(type, Reference):
        return "address"
    is_unsigned = isinstance(type, Int) and type is not BOOL and not type.signed
    return f"u{type.bits}" if is_unsigned else type.name


def _type(type: Type) -> Facts:
    arrays = []
    while isinstance(type, Array):
        arrays.append(type)
        type = type.element
    facts: Facts = {"type": _scalar(type.scalar)}
    if arrays:
        facts["array"] = [int(array.length) for array in arrays]
        if arrays[0].stride:
            facts["array_strides"] = [array.stride for array in arrays]
    if isinstance(type, Vector):
        facts |= {"length": int(type.length)}
    elif isinstance(type, Matrix):
        facts |= {"columns": type.length, "rows": type.rows}
        if type.stride:
            facts |= {"matrix_stride": type.stride, "row_major": bool(type.row_major)}
    elif isinstance(type, Image):
        facts |= {"type": _scalar(type.element), "dim": type.dim, "format": type.format}
        facts |= {trait: bool(getattr(type, trait)) for trait in ("arrayed", "multisampled", "shadow")}
    elif isinstance(type, Struct):
        facts |= {"type": "struct", "type_name": type.tag, "members": [*map(_member, type.members)]}
        if type.members and type.members[0].offset >= 0:
            facts["size"] = size_of(type)
    return facts


def _member(member: Member) -> Facts:
    facts: Facts = {"name": member.name}
    if member.offset >= 0:
        facts["offset"] = member.offset
    return facts | _type(member.type) | _decorations(dict(member.decorations))
