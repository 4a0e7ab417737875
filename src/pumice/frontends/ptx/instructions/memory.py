"""Moves, loads, stores and copies."""

from __future__ import annotations

from pumice.frontends.ptx.forms import BITS, INTEGERS, Site, form
from pumice.frontends.ptx.function import Address
from pumice.frontends.ptx.syntax import Name, Operand
from pumice.frontends.ptx.types import B32, TYPES
from pumice.ir import ops
from pumice.ir.attributes import Access, Fence, Scope
from pumice.ir.nodes import Value
from pumice.ir.terms import Term, join, query
from pumice.ir.types import I32, I64, Space, Type, vector

# Hints to caches, which change no result.
HINTS = {
    "cop": "ca cg cs lu cv wb wt",
    "l1": "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate",
    "l2": "L2::evict_normal L2::evict_unchanged L2::evict_first L2::evict_last",
    "prefetch": "L2::64B L2::128B L2::256B",
}
_CLASSES = {
    "space": "global const local param param::entry param::func shared shared::cta",
    "vec": "v2 v4 v8",
    "type": f"b8 u8 s8 {BITS} {INTEGERS} f16 f16x2 f32 f64",
    **HINTS,
}
_MODIFIERS = "{.mmio}{.order}{.scope}{.space}{.cop}{.nc}{.l1}{.l2}{.L2::cache_hint}{.prefetch}{.vec}.type"


def scope_of(i: Site) -> Scope:
    return Scope.BLOCK if i["scope"] == "cta" else Scope.DEVICE


def fence_for(i: Site, order: str) -> None:
    """The fence before a release, or after an acquire."""
    if i["order"] in (order, "acq_rel"):
        i.builder.emit(ops.FENCE, attr=Fence(scope_of(i)))


def _lanes(i: Site) -> int:
    return int(i["vec"][1:] or 1)


@form("mov{.vec}.type d:raw, a:raw", type=f"pred b8 {BITS} {INTEGERS} f16 f16x2 bf16 bf16x2 f32 f64")
def mov(i: Site, destination: Operand, source: Operand) -> None:
    """Without .vec, a list on either side is the value in pieces."""
    state, count = i.state, _lanes(i) if i["vec"] else None
    targets, sources = state.elements(destination, count), state.elements(source, count)
    pieces = 1 if count else max(len(targets), len(sources)) * bool(targets and sources)
    if pieces not in (1, 2, 4) or (pieces > 1 and (min(len(targets), len(sources)) > 1 or i.type.bits < 8 * pieces)):
        i.fail(f"cannot be made of {pieces} pieces")
    piece = TYPES[f"b{i.type.bits // pieces}"] if pieces > 1 else i.type
    values = [state.read(part, piece if len(sources) > 1 else i.type, relaxed=pieces > 1) for part in sources]
    if pieces > 1:
        values = [join(values)] if len(sources) > 1 else values[0].split(pieces)
    for target, value in zip(targets, values, strict=True):
        state.write(target, value, piece if len(targets) > 1 else i.type, relaxed=pieces > 1)


def _access(i: Site, address: Address) -> Access:
    strong = i["order"] not in ("", "weak") or i["cop"] == "cv"
    return Access(address.space, strong and address.space not in (Space.PARAM, Space.CONSTANT), scope_of(i))


def _pieces(i: Site, address: Address) -> list[tuple[Term, Type, int]]:
    """The address, type and number of elements of each access. None has more than four."""
    count = min(_lanes(i), 4)
    type = vector(i.type.storage, count) if count > 1 else i.type.storage
    return [
        (address.at + first * i.type.size if first else address.at, type, count) for first in range(0, _lanes(i), 4)
    ]


@form(f"ld/ldu{_MODIFIERS} d:raw, [a]", order="weak volatile relaxed acquire", **_CLASSES)
@form(f"ld{_MODIFIERS} d:raw, [a], policy:b64", order="weak relaxed acquire", **_CLASSES)
def ld(i: Site, destination: Operand, address: Address, policy: Term | None = None) -> None:
    values = []
    for at, type, count in _pieces(i, address):
        loaded = at.load(type, _access(i, address))
        values += loaded.parts(count) if count > 1 else [loaded]
    fence_for(i, "acquire")
    for target, value in zip(i.state.elements(destination, len(values)), values, strict=True):
        i.state.write(target, value, i.type, relaxed=True)


@form(f"st{_MODIFIERS} [a], b:raw", order="weak volatile relaxed release", **_CLASSES)
@form(f"st{_MODIFIERS} [a], b:raw, policy:b64", order="weak relaxed release", **_CLASSES)
def st(i: Site, address: Address, source: Operand, policy: Term | None = None) -> None:
    if address.space in (Space.CONSTANT, Space.PARAM):
        i.fail("writes to read-only memory")
    values = [
        i.state.read(part, i.type, relaxed=True).bitcast(i.type.storage) for part in i.state.elements(source, _lanes(i))
    ]
    fence_for(i, "release")
    for at, type, count in _pieces(i, address):
        (first, *others), values = values[:count], values[count:]
        at.store(first.apply(ops.CONSTRUCT, *others, type=type) if others else first, _access(i, address))


def _module_data(i: Site) -> Term:
    return query(i.builder, ops.LAUNCH_VALUE, "module_data")


@form("cvta{.to}.space.type d, a", space=_CLASSES["space"], type="u32 u64")
def cvta(i: Site, a: Term) -> Term:
    space = Space.PRIVATE if i.space is Space.PARAM and not i.state.routine.is_kernel else i.space
    if space is Space.GLOBAL:
        return a
    if i["to"]:
        return (a.resize(I64) - _module_data(i) if space is Space.CONSTANT else a).resize(I32).resize(a.type)
    offset = a.resize(I32)
    generic = (
        _module_data(i) + offset.resize(I64) if space is Space.CONSTANT else offset.apply(ops.TO_GENERIC, attr=space)
    )
    return generic.resize(a.type)


@form("isspacep.space d:pred, a:b64", space=_CLASSES["space"])
def isspacep(i: Site, a: Term) -> Term:
    if i.space is Space.CONSTANT:
        return a - _module_data(i) < i.state.translation.linker.constant_bytes
    if i.space is Space.GLOBAL:
        return ~(a.apply(ops.IN_SPACE, attr=Space.SHARED) | a.apply(ops.IN_SPACE, attr=Space.PRIVATE))
    return a.apply(ops.IN_SPACE, attr=i.space)


@form("prefetch/prefetchu{.space}{.level}{.l2} [a]", space="global local const param", level="L1 L2", **HINTS)
@form("applypriority{.space}.l2 [a], size:u32", space="global", **HINTS)
@form("discard{.space}.L2 [a], size:u32", space="global")
def cache_hint(i: Site, *operands: object) -> None:
    pass


@form("createpolicy.kind{.global}{.L2}{.l2}{.l2}.type ...", kind="fractional range cvt", type="b64", **HINTS)
def createpolicy(i: Site, *operands: Operand) -> None:
    """A policy is opaque, and nothing reads it."""
    if not operands:
        i.fail("needs a destination")
    i.state.write(operands[0], _module_data(i).like(0), i.type)


@form("cp.async.cop.shared.global{.L2::cache_hint}{.prefetch} ...", **HINTS)
def cp_async(i: Site, *operands: Operand) -> None:
    """The copy is made at once. What is not taken from the source is zero."""
    state, extra = i.state, operands[3 : len(operands) - bool(i["L2::cache_hint"])]
    size = state.read(operands[2], B32).known if len(operands) >= 3 else None
    if size not in (4, 8, 16) or len(extra) > 1:
        i.fail("takes two addresses, a size of 4, 8 or 16, and perhaps the source's size")
    to, source = state.address(operands[0], Space.SHARED), state.address(operands[1], Space.GLOBAL)
    taken = to.at.like(size, I32)
    if extra:
        ignores = isinstance(extra[0], Name) and getattr(state.lookup(extra[0]), "type", None) == TYPES["pred"]
        taken = state.read(extra[0], TYPES["pred"]).select(0, taken) if ignores else state.read(extra[0], B32)

    def words(count: Term) -> list[Value]:
        return [_leading_bytes(source.at + at, count - at, source.space).value for at in range(0, size, 4)]

    copied = i.builder.if_(taken.eq(size).value, lambda: words(taken.like(size)), lambda: words(taken))
    for index, word in enumerate(copied):
        (to.at + 4 * index).store(Term(i.builder, word), Access(to.space))


def _leading_bytes(address: Term, count: Term, space: Space) -> Term:
    """A word of which only the first `count` bytes come from memory."""
    kept = count.slt(4).select((count.like(1) << count * 8) - 1, -1)
    return count.sgt(0).choose(lambda: address.load(I32, Access(space)) & kept, lambda: count.like(0))


@form("cp.async.step", step="commit_group wait_all")
@form("cp.async.wait_group n:u32")
def cp_async_wait(i: Site, *operands: Term) -> None:
    pass
