"""Moves, loads, stores and copies."""

from __future__ import annotations

from pumice.frontends.ptx.forms import BITS, INTEGERS, Site, form
from pumice.frontends.ptx.function import Address
from pumice.frontends.ptx.names import Register
from pumice.frontends.ptx.syntax import Name, Operand
from pumice.frontends.ptx.types import B32, PRED, TYPES
from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Access, Fence, Scope
from pumice.ir.terms import Term, iterate, join, query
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
_LONGEST_VECTOR = 4  # elements of one access; a .v8 is made of two
_MODIFIERS = "{.mmio}{.order}{.scope}{.space}{.cop}{.nc}{.l1}{.l2}{.L2::cache_hint}{.prefetch}{.vec}.type"


def scope_of(i: Site) -> Scope:
    return Scope.BLOCK if i["scope"] == "cta" else Scope.DEVICE


def fence_for(i: Site, order: str) -> None:
    """Emits the fence before a release or after an acquire, if the instruction has that order."""
    if i["order"] in (order, "acq_rel"):
        i.builder.emit(ops.FENCE, attr=Fence(scope_of(i)))


def _lanes(i: Site) -> int:
    return int(i["vec"][1:] or 1)


@form("mov{.vec}.type d:raw, a:raw", type=f"pred b8 {BITS} {INTEGERS} f16 f16x2 bf16 bf16x2 f32 f64")
def mov(i: Site, destination: Operand, source: Operand) -> None:
    """Without .vec, a list on either side is one value in pieces, which are packed or unpacked."""
    state = i.state
    count = _lanes(i) if i["vec"] else None
    targets = state.elements(destination, count)
    sources = state.elements(source, count)
    if len(targets) == len(sources) == (count or 1):
        values = [state.read(part, i.type) for part in sources]
        for target, value in zip(targets, values, strict=True):
            state.write(target, value, i.type)
        return
    wholes, pieces = sorted([len(targets), len(sources)])
    if wholes != 1 or pieces not in (2, 4) or i.type.size < pieces:
        i.fail(f"cannot be made of {pieces if wholes else 0} pieces")
    piece = TYPES[f"b{i.type.bits // pieces}"]
    if len(targets) == 1:
        packed = join([state.read(part, piece, relaxed=True) for part in sources])
        state.write(targets[0], packed, i.type, relaxed=True)
    else:
        packed = state.read(sources[0], i.type, relaxed=True)
        for target, value in zip(targets, packed.split(pieces), strict=True):
            state.write(target, value, piece, relaxed=True)


def _access(i: Site, address: Address) -> Access:
    strong = i["order"] not in ("", "weak") or i["cop"] == "cv"
    volatile = strong and address.space not in (Space.PARAM, Space.CONSTANT)
    return Access(address.space, volatile, scope_of(i), read_only=bool(i["nc"]))


def _pieces(i: Site, address: Address) -> list[tuple[Term, Type, int]]:
    """Returns the address, type and number of elements of each access that a load or store is made of."""
    count = min(_lanes(i), _LONGEST_VECTOR)
    type = vector(i.type.storage, count) if count > 1 else i.type.storage
    offsets = range(0, _lanes(i) * i.type.size, count * i.type.size)
    return [(address.at + offset if offset else address.at, type, count) for offset in offsets]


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
    parts = i.state.elements(source, _lanes(i))
    values = [i.state.read(part, i.type, relaxed=True).bitcast(i.type.storage) for part in parts]
    fence_for(i, "release")
    for index, (at, type, count) in enumerate(_pieces(i, address)):
        first, *others = values[index * count : (index + 1) * count]
        data = first.apply(ops.CONSTRUCT, *others, type=type) if others else first
        at.store(data, _access(i, address))


def _module_data(i: Site) -> Term:
    return query(i.builder, ops.LAUNCH_VALUE, LaunchValue.MODULE_DATA)


@form("cvta{.to}.space.type d, a", space=_CLASSES["space"], type="u32 u64")
def cvta(i: Site, a: Term) -> Term:
    """A constant's address is its offset in the module's data, and a function's .param is in private memory."""
    space = Space.PRIVATE if i.space is Space.PARAM and not i.state.routine.is_kernel else i.space
    if space is Space.GLOBAL:
        return a
    if i["to"]:
        offset = a.resize(I64) - _module_data(i) if space is Space.CONSTANT else a
        return offset.resize(I32).resize(a.type)
    offset = a.resize(I32)
    if space is Space.CONSTANT:
        return (_module_data(i) + offset.resize(I64)).resize(a.type)
    return offset.apply(ops.TO_GENERIC, attr=space).resize(a.type)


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


def _source_size(i: Site, operand: Operand, whole: Term) -> Term:
    """The fourth operand of `cp.async` is either the source's size, or a predicate that says to ignore the source."""
    meaning = i.state.lookup(operand) if isinstance(operand, Name) else None
    if isinstance(meaning, Register) and meaning.type == PRED:
        return i.state.read(operand, PRED).select(0, whole)
    return i.state.read(operand, B32)


@form("cp.async.cop.shared.global{.L2::cache_hint}{.prefetch} ...", **HINTS)
def cp_async(i: Site, *operands: Operand) -> None:
    """The copy is made at once. What is not taken from the source is zero."""
    state = i.state
    optional = operands[3:-1] if i["L2::cache_hint"] else operands[3:]
    size = state.read(operands[2], B32).known if len(operands) >= 3 else None
    if size not in (4, 8, 16) or len(optional) > 1:
        i.fail("takes two addresses, a size of 4, 8 or 16, and perhaps the source's size")
    to = state.address(operands[0], Space.SHARED)
    source = state.address(operands[1], Space.GLOBAL)
    whole = to.at.like(size, I32)
    taken = _source_size(i, optional[0], whole) if optional else whole

    piece = vector(I32, size // I32.size) if size > I32.size else I32

    def copy_whole() -> None:
        to.at.store(source.at.load(piece, Access(source.space)), Access(to.space))

    def copy_word(offset: Term) -> list[Term]:
        word = _leading_bytes(source.at + offset.resize(source.at.type), taken - offset, source.space)
        (to.at + offset).store(word, Access(to.space))
        following = offset + I32.size
        return [following.ne(size), following]

    def copy_part() -> None:
        iterate([taken.like(0)], copy_word)

    def copy_less() -> None:
        i.builder.if_(taken.eq(0).value, lambda: to.at.store(taken.like(0, piece), Access(to.space)), copy_part)

    # The size is nearly always all or nothing, so the arm for any other tends to fold away.
    i.builder.if_(taken.eq(size).value, copy_whole, copy_less)


def _leading_bytes(address: Term, count: Term, space: Space) -> Term:
    """Returns a word of which only the first `count` bytes come from memory."""
    kept = count.slt(4).select((count.like(1) << count * 8) - 1, -1)
    return count.sgt(0).choose(lambda: address.load(I32, Access(space)) & kept, lambda: count.like(0))


@form("cp.async.step", step="commit_group wait_all")
@form("cp.async.wait_group n:u32")
def cp_async_wait(i: Site, *operands: Term) -> None:
    pass
