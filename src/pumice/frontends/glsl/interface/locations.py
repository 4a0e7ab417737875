"""The locations of inputs and outputs, and the offsets of outputs in transform feedback."""

from __future__ import annotations

from itertools import count

from pumice.frontends.glsl.interface.execution_modes import set_once, setting
from pumice.frontends.glsl.syntax.keywords import INTERPOLATION
from pumice.frontends.glsl.values.fields import Field
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.layout import alignment_of, laid_out, size_of
from pumice.ir.types import (
    Array,
    Image,
    Matrix,
    Member,
    Struct,
    Type,
    Vector,
    align_up,
    innermost,
    part_of,
    parts_of,
    struct,
)

MAX_LOCATION = 4095
_Slot = tuple[str, int, int]  # the storage, the index for blending, and the location


def _widths(type: Type) -> list[int]:
    """How many components the type uses at each of its locations."""
    if isinstance(type, Array | Matrix):
        return _widths(type.element) * min(type.length, MAX_LOCATION + 2)
    if isinstance(type, Struct):
        return [4] * min(sum(len(_widths(part)) for part in parts_of(type)), MAX_LOCATION + 2)
    components = (type.length if isinstance(type, Vector) else 1) * (2 if type.scalar.bits == 64 else 1)
    return [4, components - 4] if components > 4 else [components]


def _own_type(field: Field) -> Type:
    """The type for one vertex or primitive, in one view."""
    type = part_of(field.type, 0) if field.arrayed else field.type
    if field.members and not isinstance(type, Array):
        return struct("", *(Member("", _own_type(member)) for member in field.members))
    return part_of(type, 0) if "perviewNV" in field.traits and not field.members else type


def assign_locations(unit: Unit, fields: list[Field]) -> None:
    used: dict[_Slot, list[tuple[range, Field]]] = {}
    varyings = [field for field in fields if field.storage in ("in", "out", "tileImageEXT") and not field.builtin]
    varyings = [field for field in varyings if "taskNV" not in field.traits]
    _assign_uniform_locations([field for field in fields if "loose" in field.traits])
    unplaced = []
    for field in varyings:
        if any("location" in member.layout for member in field.members):
            if isinstance(part_of(field.type, 0) if field.arrayed else field.type, Array):
                field.token.fail("the members of an array of blocks cannot have locations")
            location = field.layout.pop("location", 0)
            for member in field.members:
                location = member.layout.setdefault("location", location) + len(_widths(_own_type(member)))
                unit.attempt(_claim, used, member, _own_type(member))
        elif "location" in field.layout:
            unit.attempt(_claim, used, field, _own_type(field))
        else:
            unplaced.append(field)
    for field in unplaced:
        span = range(len(_widths(_own_type(field))))
        field.layout["location"] = next(n for n in count() if all((field.storage, 0, n + k) not in used for k in span))
        unit.attempt(_claim, used, field, _own_type(field))
    payloads = [
        field for field in fields if "location" in field.layout and field.storage.startswith(("ray", "call", "hitO"))
    ]
    for field in payloads:
        unit.attempt(_claim, used, field, None)


def _uniform_count(type: Type) -> int:
    """In OpenGL, each scalar, vector and matrix of a uniform that is in no block takes one location."""
    if isinstance(type, Array):
        return int(type.length) * _uniform_count(type.element)
    return sum(map(_uniform_count, parts_of(type))) if isinstance(type, Struct) else 1


def _assign_uniform_locations(fields: list[Field]) -> None:
    placed = [field for field in fields if "location" in field.layout]
    end = 0
    for field in sorted(placed, key=lambda field: field.layout["location"]) + [f for f in fields if f not in placed]:
        if field.layout.setdefault("location", end) < end:
            field.token.fail(f"the location of `{field.name}` overlaps another uniform's")
        end = field.layout["location"] + _uniform_count(field.type)


def _claim(used: dict[_Slot, list[tuple[range, Field]]], field: Field, type: Type | None) -> None:
    layout = field.layout
    widths = _widths(type) if type else [4]
    first = layout.get("component", 0)
    if "component" in layout:
        inner = innermost(field.type)
        if not inner.bits or first + widths[0] > 4 or inner.bits > 128 or (inner.scalar.bits == 64 and first % 2):
            field.token.fail(f"`{field.name}` cannot start at component {first}")
    if layout["location"] + len(widths) > MAX_LOCATION or layout.get("index", 0) > 1:
        field.token.fail(f"the location or the index of `{field.name}` is too large")
    for location, width in enumerate(widths, layout["location"]):
        components = range(first, first + width)
        storage = "out" if field.storage == "tileImageEXT" else field.storage.replace("InEXT", "EXT")
        others = used.setdefault((storage, layout.get("index", 0), location), [])
        for taken, other in others:
            if (field.storage == "tileImageEXT") == (other.storage == "tileImageEXT") and {*taken} & {*components}:
                field.token.fail(f"`{field.name}` overlaps `{other.name}` at location {location}")
            if _interpolation(field) != _interpolation(other):
                field.token.fail(
                    f"`{field.name}` shares a location with `{other.name}`, but not its type or interpolation"
                )
        others.append((components, field))


def _interpolation(field: Field) -> object:
    """What two variables must agree in, to share a location."""
    inner = innermost(field.type)
    scalar = inner.element if isinstance(inner, Image) else inner.scalar
    unsigned_name = scalar.name.replace("s", "i")
    return unsigned_name, field.traits & {*INTERPOLATION, "centroid", "sample", "patch"} - {"smooth"}


def assign_feedback(unit: Unit, fields: list[Field]) -> None:
    outputs = [field for field in fields if field.storage == "out"]
    parts = [part for field in outputs for part in (field, *field.members)]
    if any(part.layout.get("stream") for part in parts):
        unit.declared.capabilities.add("GeometryStreams")
    has_streams = "GeometryStreams" in unit.declared.capabilities
    for part in parts:
        if not has_streams or not hasattr(part, "root"):
            part.layout.pop("stream", None)
    if not any(key.startswith("xfb") for key in [*unit.settings, *(key for part in parts for key in part.layout)]):
        return
    unit.declared.modes["Xfb"] = []
    captured: dict[int, list[range]] = {}
    for field in outputs:
        unit.attempt(_capture, unit, field, captured.setdefault(field.layout.setdefault("xfb_buffer", 0), []))
    for field in outputs:
        spans = captured[field.layout["xfb_buffer"]]
        least = max((align_up(span.stop, max(s.step for s in spans)) for span in spans), default=0)
        field.layout["xfb_stride"] = stride = setting(unit, f"xfb_stride {field.layout['xfb_buffer']}", least)
        if stride < max((span.stop for span in spans), default=0):
            field.token.fail(f"the xfb_stride {stride} is too small for what the buffer holds")
        if stride % max((span.step for span in spans), default=1):
            field.token.fail(f"the xfb_stride {stride} is not a multiple of the largest scalar in the buffer")


def _capture(unit: Unit, field: Field, spans: list[range]) -> None:
    """Adds the bytes that an output takes in its feedback buffer to `spans`. Each span's step is its alignment."""
    buffer = field.layout["xfb_buffer"]
    next_offset = field.layout.pop("xfb_offset", None) if field.members else None
    for part in (field, *field.members):
        if "xfb_stride" in part.layout:
            set_once(unit, f"xfb_stride {buffer}", part.layout.pop("xfb_stride"), part.token)
    # Built-in members are captured in the order in which they were written.
    members = sorted(field.members, key=lambda member: (member.token.location.line, member.token.column))
    for part in members or [field]:
        if part is not field and part.layout.pop("xfb_buffer", buffer) != buffer:
            part.token.fail("a member must have the xfb_buffer of its block")
        type = laid_out(part.type, "scalar")
        alignment = alignment_of(type, "scalar")
        if next_offset is not None:
            part.layout.setdefault("xfb_offset", align_up(next_offset, alignment))
            next_offset = part.layout["xfb_offset"] + size_of(type)
        if "xfb_offset" in part.layout:
            start = part.layout["xfb_offset"]
            end = start + size_of(type)
            if start % alignment or any(span.start < end and start < span.stop for span in spans):
                part.token.fail(f"the xfb_offset of `{part.name}` is misaligned, or overlaps another")
            spans.append(range(start, end, alignment))
