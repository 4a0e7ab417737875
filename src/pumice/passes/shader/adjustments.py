"""Changes to a shader that the flags of glslc and glslang ask for. Each takes the program as its front end left it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import count

from pumice.ir import ops
from pumice.ir.attributes import LOOSE, PLAIN, Native
from pumice.ir.builder import Builder
from pumice.ir.grammar import Decoration
from pumice.ir.nodes import Instr, const
from pumice.ir.program import Program
from pumice.ir.rewrite import before
from pumice.ir.shader import Root, native, path
from pumice.ir.types import ACCELERATOR, F32, I32, SAMPLER, VOID, Array, Image, Space, Type, array, innermost, pointer

# Each shift goes by a kind of resource, or by a kind and a set.
Shifts = Mapping[str | tuple[str, int], int]

_BY_REGISTER = {"b": "ubo", "s": "sampler", "t": "texture", "u": "uav"}
_BY_IMAGE_USE = {"storage": "image", "sampled": "combined-sampler", "texture": "texture"}
_PASSING_OVER_NAN = {"FMin": "NMin", "FMax": "NMax", "FClamp": "NClamp"}
_Y = const(I32, 1)
_W = const(I32, 3)


def _instrs(program: Program) -> Iterator[Instr]:
    for function in program.functions():
        yield from function.region.walk()


def _descriptors(program: Program) -> list[Root]:
    return [root for root in program.declared.roots if "Binding" in root.decorations]


def _kinds(root: Root) -> list[str]:
    """Returns the kinds of shift that apply to a resource, from the most specific."""
    inner = innermost(root.type.pointee)
    if isinstance(inner, Image):
        kind = _BY_IMAGE_USE[inner.use] if inner.dim != "SubpassData" else "texture"
    else:
        by_type: dict[object, str] = {SAMPLER: "sampler", ACCELERATOR: "as"}
        kind = by_type.get(inner, "ssbo" if root.type.space is Space.STORAGE else "ubo")
    register = str(root.decorations.get("Register", ""))[:1]
    kinds = [_BY_REGISTER[register], kind] if register else [kind]
    return [*kinds, "texture"] if kind == "combined-sampler" else kinds


def rebind(program: Program, shifts: Shifts, places: Mapping[str, tuple[int, int]], only_set: int | None) -> None:
    """Adds its shift to each binding. A resource that has none takes the first free number from its shift on.

    `places` gives a set and a binding to resources by their names or registers, and `only_set` a set to all others.
    """
    unbound = program.declared.unbound
    taken = set()
    for root in sorted(_descriptors(program), key=lambda root: root in unbound):
        decorations = root.decorations
        place = places.get(root.name) or places.get(str(decorations.get("Register")))
        if not place:
            descriptor_set = int(decorations.get("DescriptorSet") or only_set or 0)
            keys = [key for kind in _kinds(root) for key in ((kind, descriptor_set), kind)]
            shift = next((shifts[key] for key in keys if key in shifts), 0)
            free = (number for number in count(shift) if (descriptor_set, number) not in taken)
            place = descriptor_set, next(free) if root in unbound else shift + int(decorations["Binding"] or 0)
        taken.add(place)
        decorations["DescriptorSet"], decorations["Binding"] = place


def invert_y(program: Program) -> None:
    """Negates the y of a vertex shader's position, once the shader is done."""
    builder = Builder(program.region)
    for root in program.declared.roots if program.signature.stage == "vertex" else ():
        members = getattr(root.type.pointee, "members", ())
        paths = [[const(I32, at)] for at, member in enumerate(members) if ("BuiltIn", "Position") in member.decorations]
        for indices in [[]] if root.decorations.get("BuiltIn") == "Position" else paths:
            y = path(builder, root, [*indices, _Y])
            negated = builder.emit(ops.FNEG, builder.emit(ops.READ, y, attr=PLAIN, type=F32))
            builder.emit(ops.WRITE, y, negated, attr=PLAIN, type=VOID)


def invert_w(program: Program) -> None:
    """Gives a fragment shader Direct3D's w of the position. The shader then reads a private copy of that input."""
    roots = program.declared.roots
    for index, copy in enumerate(roots):
        if copy.decorations.get("BuiltIn") != "FragCoord":
            continue
        type = copy.type.pointee
        roots[index] = Root(copy.name, type, Space.INPUT, copy.decorations)
        copy.decorations = {}
        copy.type = pointer(type, Space.PRIVATE)
        builder = Builder()
        position = builder.emit(ops.READ, roots[index], attr=PLAIN, type=type)
        w = builder.emit(
            ops.FDIV, const(F32, 1), builder.emit(ops.EXTRACT, position, attr=_W.bits, type=F32), attr=LOOSE
        )
        builder.emit(
            ops.WRITE, copy, builder.emit(ops.INSERT, position, w, attr=_W.bits, type=type), attr=PLAIN, type=VOID
        )
        program.region.body[:0] = builder.body


def rename_natives(program: Program, names: Mapping[str, str]) -> None:
    for instr in _instrs(program):
        if instr.op in ops.NATIVES and instr.attr.name in names:
            instr.attr = instr.attr._replace(name=names[instr.attr.name])


def pass_over_nan(program: Program) -> None:
    """Makes `min`, `max` and `clamp` give the operand that is a number."""
    rename_natives(program, _PASSING_OVER_NAN)


def terminate_on_discard(program: Program) -> None:
    rename_natives(program, {"Kill": "TerminateInvocation"})


def forget_formats(program: Program) -> None:
    for root in _descriptors(program):
        root.type = pointer(_with_images(root.type.pointee, format="Unknown"), root.type.space)


def _with_images(type: Type, use: str = "", format: str = "") -> Type:
    if isinstance(type, Array):
        return array(_with_images(type.element, use, format), type.length, type.stride)
    return type.but(use, format) if isinstance(type, Image) else type


def combine_samplers(program: Program) -> None:
    """Drops the samplers, and makes each texture a combined image and sampler.

    Only the roots change their types, since the SPIR-V writer takes an image's type from its root.
    """

    def rewrite(builder: Builder, instr: Instr) -> None:
        if not instr.args or not _takes_sampler(instr.args[0].type):
            return
        texture = instr.args[0]
        if instr.attr.name == "SampledImage":
            instr.args = [texture]
            instr.attr = Native.of("SampledImage", [texture])
        else:
            instr.args[0] = native(builder, "Image", texture.type, texture)

    for root in _descriptors(program):
        resource = innermost(root.type.pointee)
        if resource is SAMPLER:
            program.declared.roots.remove(root)
        elif _takes_sampler(resource):
            root.type = pointer(_with_images(root.type.pointee, use="sampled"), root.type.space)
    for function in program.functions():
        before(function.region, ops.NATIVES, rewrite)


def _takes_sampler(type: Type) -> bool:
    return isinstance(type, Image) and type.use == "texture" and type.dim not in ("Buffer", "SubpassData")


def declare_semantics(program: Program) -> None:
    """Decorates HLSL's inputs and outputs with their semantics (SPV_GOOGLE_hlsl_functionality1)."""
    for root, semantic in program.declared.semantics.items():
        root.decorations[f"{Decoration.UserSemantic} ${semantic.encode().hex()}"] = None
        program.declared.capabilities |= {"SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_decorate_string"}
