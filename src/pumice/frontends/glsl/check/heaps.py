"""GL_EXT_structured_descriptor_heap: blocks that lie in a descriptor heap, and the types of the buffers in them.

A heap block is a root with one more dimension, whose index is the block's offset in bytes. Only the driver knows the
sizes of descriptors, so the SPIR-V writer lays out whatever holds one.
"""

from __future__ import annotations

from functools import partial

from pumice.frontends.glsl.check.expressions import evaluate
from pumice.frontends.glsl.interface.decorations import laid_out_block
from pumice.frontends.glsl.interface.globals import with_declared_format
from pumice.frontends.glsl.syntax.tree import Node
from pumice.frontends.glsl.syntax.type_names import LOCAL_HANDLES, spelled
from pumice.frontends.glsl.values.conversions import convert
from pumice.frontends.glsl.values.fields import SPACES, Field
from pumice.frontends.glsl.values.places import Operand, Place, load
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.grammar import StorageClass
from pumice.ir.layout import laid_out, next_offset
from pumice.ir.nodes import const
from pumice.ir.shader import (
    DESCRIPTOR_SIZE,
    HEAP,
    HEAP_BLOCK,
    READ_ONLY,
    STORAGE_CLASSES,
    Root,
    has_handles,
    spirv_handle,
)
from pumice.ir.types import (
    I32,
    S32,
    SAMPLER,
    Array,
    Handle,
    Image,
    Member,
    Space,
    Struct,
    Type,
    array,
    innermost,
    leaves_in,
    struct,
)
from pumice.library.specialization import FIXED


def declare_buffer_type(unit: Unit, field: Field) -> None:
    if field.name or not field.layout.keys().isdisjoint(["set", "binding"]):
        field.token.fail("a buffer_type has no instance, set or binding")
    space = SPACES[field.storage]
    field.root = Root("", laid_out_block(unit, field), space)
    storage = getattr(StorageClass, STORAGE_CLASSES[space])
    # The last operand is not written. It only tells the types of different blocks apart.
    type = spirv_handle("TypeBufferEXT", "n", storage, len(unit.buffer_types))
    unit.buffer_types[type] = field
    unit.declare(field.token, type)


def declare_heap(unit: Unit, field: Field, qualifiers: list[Node]) -> None:
    if isinstance(field.type, Array):
        field.token.fail("there are no arrays of heap blocks")
    members = [_member(unit, field, member) for member in field.members]
    if not any(has_handles(member.type) for member in members):
        members = _with_offsets(members)
    root = Root(field.name, array(struct(field.token.text, *members), 0, 0), Space.HANDLES)
    root.decorations |= {
        HEAP: None,
        HEAP_BLOCK: "SamplerHeapEXT" if field.storage == "samplerheap" else "ResourceHeapEXT",
    }
    unit.declared.roots.append(root)
    field.root = root
    offsets = [node.parts[0] for node in qualifiers if node.token.text.lower() == "heap_offset"]
    offset = _offset(unit, offsets[-1]) if offsets else const(I32, 0)

    def whole() -> Place:
        start = convert(unit, load(unit, field.token, offset), I32)
        return Place(field.type, root, frozenset(), field, (start,))

    def part(index: int, member: Field) -> Place:
        return whole().part(member.type, const(I32, index), member)

    if field.name:
        unit.declare(field.token.but(field.name), whole)
        return
    for index, member in enumerate(field.members):
        unit.declare(member.token, partial(part, index, member))


def _with_offsets(members: list[Member]) -> list[Member]:
    """A block that holds no descriptor is laid out as any other is."""
    placed: list[Member] = []
    for member in members:
        offset = member.offset if member.offset >= 0 else next_offset(placed, member.type, "std430")
        placed.append(member._replace(offset=offset))
    return placed


def _offset(unit: Unit, node: Node) -> Operand:
    offset = evaluate(unit, node)
    if isinstance(offset, Place):
        is_fixed = offset.space in READ_ONLY or "readonly" in offset.traits
        is_fixed &= isinstance(offset.base, Root) and all(isinstance(index, FIXED) for index in offset.indices)
    else:
        is_fixed = isinstance(offset, FIXED)
    if not is_fixed or offset.type not in (I32, S32):
        node.token.fail("heap_offset must be an integer that is a constant, or a global that cannot be written")
    return offset


def _member(unit: Unit, heap: Field, member: Field) -> Member:
    for leaf in leaves_in(member.type):
        is_combined = isinstance(leaf, Image) and leaf.use == "sampled"
        is_in_other_heap = isinstance(leaf, Handle) and (leaf is SAMPLER) != (heap.storage == "samplerheap")
        if is_combined or is_in_other_heap or leaf in LOCAL_HANDLES:
            member.token.fail(f"a {heap.storage} cannot hold {spelled(leaf)}")
    if getattr(innermost(member.type), "use", "") == "storage":
        member.type = with_declared_format(unit, member)
    layout = member.layout
    row_major = "row_major" in layout or ("row_major" in heap.layout and "column_major" not in layout)
    size = ((DESCRIPTOR_SIZE, layout["descriptor_size"]),) if "descriptor_size" in layout else ()
    return Member(member.name, _with_data_laid_out(member.type, row_major), layout.get("offset", -1), size)


def _with_data_laid_out(type: Type, row_major: bool) -> Type:
    if not has_handles(type):
        return laid_out(type, "std430", row_major)
    if isinstance(type, Array):
        return array(_with_data_laid_out(type.element, row_major), type.length, 0)
    if isinstance(type, Struct):
        return type.with_members([m._replace(type=_with_data_laid_out(m.type, row_major)) for m in type.members])
    return type
