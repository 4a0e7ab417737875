"""Declarations of blocks, and their layout in memory."""

from __future__ import annotations

from pumice.frontends.glsl.builtins.redeclarations import redeclare_block
from pumice.frontends.glsl.check.expressions import with_sizes
from pumice.frontends.glsl.check.specifiers import declared_type, read_qualifiers, resolve
from pumice.frontends.glsl.interface.decorations import laid_out_block
from pumice.frontends.glsl.interface.globals import add_global, check_contents, check_precision, with_views
from pumice.frontends.glsl.interface.qualifiers import check_layout, forbid, merge_layout
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.keywords import MEMORY, PRECISIONS, VARYING
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.tree import Declarator, Node
from pumice.frontends.glsl.values.fields import Field, Qualifiers
from pumice.frontends.glsl.values.places import Place
from pumice.frontends.glsl.values.unit import POISON, Unit, is_reserved
from pumice.ir.nodes import const
from pumice.ir.shader import Root
from pumice.ir.types import I32, Array, Member, Reference, Space, block, leaves_in

_Members = list[tuple[list[Node], Node, list[Declarator]]]
# The other qualifiers of inputs and outputs go on members only.
_ON_BLOCKS = frozenset({"patch", "perprimitiveEXT", "pervertexEXT", "perviewNV", "taskNV"})
_HEAPS = ("resourceheap", "samplerheap")
_WHOLE_ONLY = {*"set binding push_constant std140 std430 scalar buffer_reference shaderrecordext format index".split()}


def declare_block(
    unit: Unit, name: Token, qualifiers: list[Node], members: _Members, instance: Declarator | None
) -> None:
    try:
        _declare(unit, name, qualifiers, members, instance)
    finally:
        for declarator in [instance] if instance else [d for _, _, declarators in members for d in declarators]:
            if not declarator.name.text.startswith("gl_"):
                unit.scopes[-1].setdefault(declarator.name.text, POISON)


def reference_named(unit: Unit, name: Token) -> Reference:
    """The buffer reference of this name that was declared ahead of its block, or else a new one."""
    known = unit.scopes[0].get(name.text)
    if isinstance(known, Reference) and known not in unit.references:
        return known
    unit.declared.capabilities.add("PhysicalStorageBufferAddresses")
    reference = Reference(name.text)
    unit.declare(name, reference)
    return reference


def _declare(unit: Unit, name: Token, qualifiers: list[Node], members: _Members, instance: Declarator | None) -> None:
    found = read_qualifiers(unit, qualifiers)
    storage = found.storage
    if len(unit.scopes) > 1 or storage in ("", "const", "inout", "tileImageEXT", "taskPayloadSharedEXT"):
        name.fail("a block must stand outside functions, and be `uniform`, `buffer`, `in`, `out` or the like")
    if storage == "shared":
        need(name, "EXT_shared_memory_block", what="a shared block")
    check_layout(unit, found, storage)
    forbidden = {"offset", "component", "format", "index", "descriptor_size", *PRECISIONS}
    if storage not in ("uniform", "buffer"):
        forbidden |= MEMORY - {"volatile"}
    forbid(found, forbidden | VARYING - _ON_BLOCKS, "this block")
    if storage in ("in", "out") and "location" in found.layout:
        unit.require(found.tokens["location"], 440, 0, "ARB_enhanced_layouts ARB_separate_shader_objects")
    reference = reference_named(unit, name) if "buffer_reference" in found.layout else None
    fields = _members(unit, found, members, is_builtin=name.text.startswith("gl_"))
    type = block(name.text, *(Member(field.name, field.type) for field in fields))
    field = Field(
        name,
        with_sizes(unit, name, type, instance.sizes if instance else []),
        found,
        instance.name.text if instance else "",
    )
    field.members = fields
    if name.text.startswith("gl_"):
        redeclare_block(unit, field)
        return
    if storage in ("uniform", "buffer", "shared"):
        field.layout = _packing(unit, name, found)
    if "taskNV" in found.traits:
        field.layout["std430"] = 0
    if storage in _HEAPS or "buffer_type" in found.layout:
        from pumice.frontends.glsl.check import heaps  # Few shaders need it.

        if storage in _HEAPS:
            heaps.declare_heap(unit, field, qualifiers)
        else:
            heaps.declare_buffer_type(unit, field)
        return
    if reference:
        reference.alignment = found.layout.get("buffer_reference_align", 16)
        reference.pointee = laid_out_block(unit, field)
        # As in glslang, the references in a block do not count.
        numbers = (leaf for leaf in leaves_in(reference.pointee) if not isinstance(leaf, Reference))
        widest = max((leaf.scalar.size for leaf in numbers), default=1)
        if reference.alignment < widest:
            name.fail(f"buffer_reference_align must be at least {widest}, the size of the block's largest scalar")
        unit.references[reference] = field
        if not instance:
            return
    earlier = unit.linked.get(f"{storage} {name.text}")
    if isinstance(earlier, Place) and earlier.field:
        if earlier.type is not field.type:
            name.fail(f"another file gives the block `{name.text}` other members")
        place = earlier
        fields = earlier.field.members
    else:
        if not reference:
            _reserve_name(unit, name, storage)
        place = add_global(unit, field, found)
    unit.scopes[0][f"{storage} {name.text}"] = place
    if instance:
        unit.declare(instance.name, place)
        return
    for at, member in enumerate(fields):
        unit.declare(member.token, place.part(member.type, const(I32, at), member))


def add_to_default_block(unit: Unit, member: Field) -> None:
    """Under GL_EXT_vulkan_glsl_relaxed, the uniforms that are in no block make up one."""
    assert unit.options.default_block
    tag, descriptor_set, binding = unit.options.default_block
    if tag not in unit.builtins:
        found = Qualifiers("uniform")
        found.layout = {"std140": 0, "set": descriptor_set} | ({"binding": binding} if binding >= 0 else {})
        field = Field(member.token.but(tag), block(tag), found, "")
        field.root = Root("", field.type, Space.UNIFORM)
        unit.interface.append(field)
        unit.builtins[tag] = Place(field.type, field.root, field=field)
    whole = unit.builtins[tag]
    assert whole.field
    member.layout = {}  # A location has no meaning in a block.
    unit.declare(member.token, whole.part(member.type, const(I32, len(whole.field.members)), member))
    whole.field.members.append(member)


def _reserve_name(unit: Unit, name: Token, storage: str) -> None:
    is_taken = f"{storage} {name.text}" in unit.scopes[0]
    if is_taken or unit.scopes[0].get(name.text, POISON) is not POISON:
        name.fail(f"the name of the block `{name.text}` is already in use")


def _packing(unit: Unit, name: Token, found: Qualifiers) -> dict[str, int]:
    is_special = "push_constant" in found.layout or "shaderrecordext" in found.layout
    usual = {"std430" if is_special or found.storage != "uniform" else "std140": 0}
    layout = merge_layout(merge_layout(usual, {} if is_special else unit.defaults[found.storage].layout), found.layout)
    if "std430" in layout and found.storage == "uniform" and not is_special:
        need(name, "EXT_scalar_block_layout", what="std430 on a uniform block")
    return layout


def _unnamed_reference(unit: Unit, qualifiers: list[Node], node: Node) -> Node:
    """A heap's member may define the buffer reference that is its type. Returns a name for that type."""
    if not any(qualifier.token.text == "buffer_reference" for qualifier in qualifiers):
        node.token.fail("a block inside a heap must be a buffer_reference")
    name = node.token.but(f"Reference.{len(unit.references)}")
    _declare(unit, name, qualifiers, node.parts[0], None)
    return Node("name", name)


def _members(unit: Unit, whole: Qualifiers, declarations: _Members, is_builtin: bool) -> list[Field]:
    fields: dict[str, Field] = {}
    for qualifiers, node, declarators in declarations:
        if node.kind == "block" and whole.storage in _HEAPS:
            qualifiers, node = [], _unnamed_reference(unit, qualifiers, node)
        found = read_qualifiers(unit, qualifiers)
        if found.storage not in ("", whole.storage) or node.kind == "struct":
            node.token.fail("a block's member can neither define a struct nor have another storage than the block")
        check_layout(unit, found, whole.storage)
        is_in_heap = whole.storage in _HEAPS
        forbid(found, _WHOLE_ONLY - {"format"} if is_in_heap else _WHOLE_ONLY, "this member")
        if whole.storage not in ("in", "out"):
            forbid(found, VARYING | {"location"}, "this member")
        if whole.storage not in ("buffer", *_HEAPS) and not isinstance(resolve(unit, node), Reference):
            forbid(found, MEMORY - {"volatile"}, "this member")
        forbid(found, {"spirv_decorate_id", "spirv_instruction"}, "a member")
        forbid(found, {"nonuniformEXT"}, "a member")
        if found.layout.get("stream", whole.layout.get("stream")) != whole.layout.get(
            "stream", found.layout.get("stream")
        ):
            node.token.fail("a member must have the stream of its block")
        found.storage = whole.storage
        found.traits = found.traits | whole.traits
        base = resolve(unit, node)
        for declarator in declarators:
            name = declarator.name
            if name.text in fields:
                name.fail(f"the block has two members called `{name.text}`")
            field = fields[name.text] = Field(name, declared_type(unit, base, declarator, open_sizes=1), found)
            if is_reserved(name) and not is_builtin:
                name.fail(f"`{name.text}` cannot be declared: names that start with `gl_` are reserved")
            if "perviewNV" in found.traits:
                field.type = with_views(name, field.type)
            if not name.text.startswith("gl_"):
                if precision := check_precision(unit, name, found, field.type):
                    field.traits |= {precision}
                if not is_in_heap:
                    check_contents(unit, field, found)
    last = [*fields.values()][-1]
    may_run_on = whole.storage in ("buffer", *_HEAPS) or (
        whole.storage == "uniform" and last.token.has("EXT_uniform_buffer_unsized_array")
    )
    if may_run_on and isinstance(last.type, Array) and not last.type.length:
        last.traits |= {"last"}
    return [*fields.values()]
