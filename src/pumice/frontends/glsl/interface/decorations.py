"""Gives each root its final type and its decorations, once the whole shader has been read."""

from __future__ import annotations

from itertools import count

from pumice.frontends.glsl.interface.execution_modes import arrayed_length
from pumice.frontends.glsl.interface.locations import assign_feedback, assign_locations
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.keywords import RAY_STORAGE
from pumice.frontends.glsl.values.fields import Field
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.layout import alignment_of, laid_out, next_offset, next_relaxed_offset, size_of
from pumice.ir.shader import HEAP, Decorations
from pumice.ir.types import (
    BOOL,
    I32,
    Array,
    Block,
    Float,
    Member,
    Reference,
    Space,
    Type,
    Vector,
    align_up,
    array,
    block,
    innermost,
    pointer,
)

_DESCRIPTORS = (Space.UNIFORM, Space.STORAGE, Space.HANDLES)
_BY_TRAIT = {
    "flat": "Flat",
    "noperspective": "NoPerspective",
    "centroid": "Centroid",
    "sample": "Sample",
    "patch": "Patch",
    "invariant": "Invariant",
    "perprimitiveEXT": "PerPrimitiveEXT",
    "pervertexEXT": "PerVertexKHR",
    "mediump": "RelaxedPrecision",
    "lowp": "RelaxedPrecision",
    "readonly": "NonWritable",
    "writeonly": "NonReadable",
    "restrict": "Restrict",
    "perviewNV": "PerViewNV",
    "taskNV": "PerTaskNV",
    "__explicitInterpAMD": "ExplicitInterpAMD",
}
# These become the decoration Coherent, unless Vulkan's memory model is in use, which marks each access instead.
_COHERENT = ("coherent", "volatile", "devicecoherent", "queuefamilycoherent", "workgroupcoherent", "subgroupcoherent")
_ON_MEMBERS_ONLY = (
    "Flat NoPerspective Centroid Sample Invariant PerPrimitiveEXT PerViewNV PerTaskNV ExplicitInterpAMD".split()
)
_BY_LAYOUT = {"location": "Location", "component": "Component", "index": "Index"}
_BY_LAYOUT |= {"input_attachment_index": "InputAttachmentIndex", "xfb_offset": "Offset"}
_BY_LAYOUT |= {"xfb_buffer": "XfbBuffer", "xfb_stride": "XfbStride", "stream": "Stream"}
_BY_LAYOUT |= {"secondary_view_offset": "SecondaryViewportRelativeNV"}
_BY_PUSH_LAYOUT = {"bank": "BankNV", "member_offset": "MemberOffsetNV"}
_BY_FLAG = {"override_coverage": "OverrideCoverageNV", "viewport_relative": "ViewportRelativeNV"}
_BY_FLAG |= {"passthrough": "PassthroughNV"}


def finish_interface(unit: Unit) -> None:
    fields = [field for field in unit.interface if field.used or not field.builtin or field.members]
    for field in fields:
        unit.attempt(_size, unit, field)
    assign_locations(unit, fields)
    assign_feedback(unit, fields)
    _assign_bindings(unit, [field for field in fields if _is_descriptor(field)])
    for reference, field in unit.references.items():
        reference.pointee = laid_out_block(unit, field)
    for field in fields:
        unit.attempt(_finish_root, unit, field)
    shared = [field for field in fields if field.storage == "shared"]
    for field in shared:
        if bool(field.members) != bool(shared[0].members):
            field.token.fail("shared variables must be all in blocks, or all outside them")
        if field.members and shared[1:]:
            field.root.decorations["Aliased"] = None


def _is_descriptor(field: Field) -> bool:
    return field.root.type.space in _DESCRIPTORS and "loose" not in field.traits


def _size(unit: Unit, field: Field) -> None:
    """An array that has no size gets the stage's, or else room for the indices that were used."""
    for member in field.members:
        _size(unit, member)
    if field.members:
        old_block = innermost(field.type)
        assert isinstance(old_block, Block)
        field.type = _around(field.type, block(old_block.tag, *(Member(m.name, m.type) for m in field.members)))
    type = field.type
    if not isinstance(type, Array):
        return
    length = arrayed_length(unit, field) if field.arrayed else 0
    if length:
        may_be_shorter = unit.stage == "frag" or (field.name == "gl_in" and unit.stage != "geom")
        fits = type.length <= length if may_be_shorter else type.length in (0, length)
        if not fits or field.largest >= length:
            field.token.fail(f"`{field.name}` has {length} elements in this stage")
        field.type = array(type.element, type.length or length, 0)
    elif not type.length and "last" not in field.traits and "descriptor_heap" not in field.layout:
        if unit.es and not field.builtin and not field.arrayed:
            need(field.token, "EXT_nonuniform_qualifier", what=f"in ES, leaving out the size of `{field.name}`")
        is_sized_at_run_time = field.indexed and field.storage in ("uniform", "buffer")
        if not is_sized_at_run_time:
            field.type = array(type.element, max(field.largest + 1, 1), 0)


def _around(arrays: Type, element: Type) -> Type:
    """The same arrays, of another element."""
    return array(_around(arrays.element, element), arrays.length, 0) if isinstance(arrays, Array) else element


def _assign_bindings(unit: Unit, fields: list[Field]) -> None:
    taken = {(field.layout.get("set", 0), field.layout.get("binding")) for field in fields}
    for field in fields:
        layout = field.layout
        if "descriptor_heap" not in layout and "binding" not in layout:
            layout["binding"] = next(n for n in count() if (layout.get("set", 0), n) not in taken)
            unit.declared.unbound.append(field.root)
            taken.add((layout.get("set", 0), layout["binding"]))


def _decorations(unit: Unit, field: Field) -> Decorations:
    traits = field.traits
    if isinstance(innermost(field.type), Reference) and hasattr(field, "root"):
        traits -= {"readonly", "writeonly", "restrict", *_COHERENT}
    found: Decorations = {name: None for trait, name in _BY_TRAIT.items() if trait in traits}
    if field.storage == "out" and "STDGLinvariant(all)" in unit.pragmas:
        found["Invariant"] = None
    if "VulkanMemoryModel" not in unit.declared.capabilities:
        if "volatile" in traits:
            found["Volatile"] = None
        if field.storage in ("uniform", "buffer") and not traits.isdisjoint(_COHERENT):
            found["Coherent"] = None
    if field.storage in ("in", "out", "tileImageEXT") or "input_attachment_index" in field.layout:
        found |= {name: field.layout[key] for key, name in _BY_LAYOUT.items() if key in field.layout}
    # An instruction of SPV_NV_ray_tracing finds its payload by the location.
    is_nv_payload = "RayTracingNV" in unit.declared.capabilities and field.storage in RAY_STORAGE
    if "location" in field.layout and (is_nv_payload or "loose" in field.traits or field.storage.startswith("spirv")):
        found["Location"] = field.layout["location"]
    found |= {name: field.layout[key] for key, name in _BY_PUSH_LAYOUT.items() if key in field.layout}
    found |= {name: None for key, name in _BY_FLAG.items() if key in field.layout}
    found |= field.decorations
    if field.builtin:
        found["BuiltIn"] = field.builtin
        scalar = innermost(field.type).scalar
        if (field.storage, unit.stage) == ("in", "frag") and scalar is not BOOL and not isinstance(scalar, Float):
            found["Flat"] = None
    return found


def laid_out_block(unit: Unit, field: Field) -> Block:
    rules = next((name for name in ("std140", "std430", "scalar") if name in field.layout), "")
    members: list[Member] = []
    has_offsets = any("offset" in member.layout for member in field.members)
    for member in field.members:
        type = member.type
        offset = -1
        layout = member.layout
        if rules:
            row_major = "row_major" in layout or ("row_major" in field.layout and "column_major" not in layout)
            type = laid_out(type, rules, row_major)
            is_relaxed = unit.options.hlsl_offsets and isinstance(type, Vector) and type.scalar.size <= I32.size
            offset = layout.get("offset", (next_relaxed_offset if is_relaxed else next_offset)(members, type, rules))
            alignment = alignment_of(type.scalar if is_relaxed else type, rules)
            if offset % alignment:
                member.token.fail(f"the offset of `{member.name}` must be a multiple of {alignment}")
            offset = align_up(offset, layout.get("align", field.layout.get("align", 1)))
            if has_offsets:
                _check_overlap(member, offset, type, members)
        members.append(Member(member.name, type, offset, tuple(_decorations(unit, member).items())))
    return block(field.token.text, *members)


def _check_overlap(field: Field, offset: int, type: Type, earlier: list[Member]) -> None:
    for other in earlier:
        if other.offset < offset + max(size_of(type), 1) and offset < other.offset + size_of(other.type):
            field.token.fail(f"`{field.name}` overlaps `{other.name}`")


def _finish_root(unit: Unit, field: Field) -> None:
    root = field.root
    space = field.root.type.space
    root.decorations = _decorations(unit, field)
    if field.members:
        root.decorations = {k: v for k, v in root.decorations.items() if k not in (*_ON_MEMBERS_ONLY, "BuiltIn")}
    root.type = pointer(_around(field.type, laid_out_block(unit, field)) if field.members else field.type, space)
    if "descriptor_heap" in field.layout:
        root.decorations[HEAP] = field.layout.get("descriptor_stride")
    elif _is_descriptor(field):
        root.decorations |= {"DescriptorSet": field.layout.get("set", 0), "Binding": field.layout["binding"]}
    if space is not Space.PRIVATE:
        unit.declared.roots.append(root)
