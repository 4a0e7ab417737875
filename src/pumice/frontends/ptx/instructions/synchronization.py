"""Barriers and fences."""

from __future__ import annotations

from pumice.frontends.ptx.forms import Site, form
from pumice.frontends.ptx.function import Address, Translation
from pumice.frontends.ptx.instructions.memory import scope_of
from pumice.frontends.ptx.syntax import Number
from pumice.ir import ops
from pumice.ir.attributes import Access, Fence, Scope, Symbol
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, query
from pumice.ir.types import BOOL, I32, Space
from pumice.library import barriers

_BARRIERS = 16
_HEAD = "bar/barrier{.cta}{.aligned}"


def clear_barrier_words(translation: Translation, builder: Builder) -> None:
    """Emits the code that resets the counted barriers, for the start of a kernel that has any."""
    if translation.barrier_words:
        words = query(builder, ops.ADDRESS, translation.barrier_words)
        for index in range(_BARRIERS):
            (words + 4 * index).store(words.like(0), Access(Space.SHARED, volatile=True, scope=Scope.BLOCK))
        builder.emit(ops.BARRIER)


def _word(i: Site, number: Term) -> Term:
    translation = i.state.translation
    translation.barrier_words = translation.barrier_words or Symbol("barriers", Space.SHARED, 4 * _BARRIERS, 4)
    return query(i.builder, ops.ADDRESS, translation.barrier_words) + number % _BARRIERS * 4


def _may_have_arrivals(i: Site) -> bool:
    """`bar.sync 0` is `__syncthreads`, which must stay quick, so only an arrival that spells out 0 pairs with it."""
    arrivals = i.state.translation.linker.arrivals
    written = i.instruction.operands[1 if i["red"] else 0]
    return "0" in arrivals if isinstance(written, Number) and written.value == 0 else bool(arrivals)


def _meet(i: Site, number: Term, threads: Term | None, vote: Term | None) -> Term:
    """Wait at a barrier, and return how many threads voted."""
    if threads is None and _may_have_arrivals(i):
        x, y, z = (query(i.builder, ops.BLOCK_SIZE, axis) for axis in range(3))
        threads = x * y * z  # this barrier may pair with an arrival, which always has a count
    if threads is None:
        return query(i.builder, ops.BARRIER) if vote is None else vote.apply(ops.BARRIER_COUNT)
    word = _word(i, number)
    return barriers.wait(word, barriers.arrive(word, threads, number.like(0, BOOL) if vote is None else vote))


@form(f"{_HEAD}.sync a:u32")
@form(f"{_HEAD}.sync a:u32, b:u32")
def sync(i: Site, number: Term, threads: Term | None = None) -> None:
    _meet(i, number, threads, None)


@form(f"{_HEAD}.arrive a:u32, b:u32")
def arrive(i: Site, number: Term, threads: Term) -> None:
    barriers.arrive(_word(i, number), threads, number.like(0, BOOL))


@form(f"{_HEAD}.red.op.type d, a:u32, c:pred", op="popc", type="u32")
@form(f"{_HEAD}.red.op.type d, a:u32, b:u32, c:pred", op="popc", type="u32")
@form(f"{_HEAD}.red.op.type d, a:u32, c:pred", op="and or", type="pred")
@form(f"{_HEAD}.red.op.type d, a:u32, b:u32, c:pred", op="and or", type="pred")
def reduce(i: Site, number: Term, *rest: Term) -> Term:
    threads = rest[0] if len(rest) == 2 else None
    vote = rest[-1]
    count = _meet(i, number, threads, ~vote if i["op"] == "and" else vote)
    return {"popc": count, "and": count.eq(0), "or": count.ne(0)}[i["op"]]


@form("membar.scope", scope="cta gl sys")
@form("fence{.order}.scope", order="sc acq_rel acquire release")
def fence(i: Site) -> None:
    i.builder.emit(ops.FENCE, attr=Fence(scope_of(i), sequential=i.mnemonic == "membar" or i["order"] == "sc"))


@form("membar/fence.proxy.alias")
def proxy_fence(i: Site) -> None:
    """No address here has an alias."""


def _mbarrier(address: Address) -> Term:
    """An mbarrier is in shared memory, even if its address is generic."""
    return address.at.resize(I32)


@form("mbarrier.init{.shared}.type [a], count:u32", type="b64")
def mbarrier_init(i: Site, address: Address, count: Term) -> None:
    barriers.start_phases(_mbarrier(address), count)


@form("mbarrier.inval{.shared}.type [a]", type="b64")
def mbarrier_inval(i: Site, address: Address) -> None:
    pass


_ARRIVAL = {"kind": "arrive arrive_drop", "order": "release relaxed", "scope": "cta", "type": "b64"}


@form("mbarrier.kind{.noComplete}{.order}{.scope}{.shared}.type d, [a]", **_ARRIVAL)
@form("mbarrier.kind{.noComplete}{.order}{.scope}{.shared}.type d, [a], count:u32", **_ARRIVAL)
def mbarrier_arrive(i: Site, address: Address, count: Term | None = None) -> Term:
    barrier = _mbarrier(address)
    return barriers.arrive_in_phase(barrier, barrier.like(1) if count is None else count, i["kind"] == "arrive_drop")


@form("cp.async.mbarrier.arrive{.noinc}{.shared}.type [a]", type="b64")
def cp_async_arrive(i: Site, address: Address) -> None:
    """The copies are done. Without .noinc, the arrival only cancels the increment that announces it."""
    if i["noinc"]:
        mbarrier_arrive(i, address)


_TEST = {"test": "test_wait try_wait", "order": "acquire relaxed", "scope": "cta", "type": "b64"}


@form("mbarrier.test{.order}{.scope}{.shared}.type d:pred, [a], state", **_TEST)
@form("mbarrier.test.parity{.order}{.scope}{.shared}.type d:pred, [a], parity:u32", **_TEST)
def mbarrier_test(i: Site, address: Address, token: Term) -> Term:
    return barriers.phase_is_over(_mbarrier(address), token if i["parity"] else barriers.phase_of(token))


@form("mbarrier.pending_count.type d:u32, state", type="b64")
def mbarrier_pending(i: Site, state: Term) -> Term:
    return barriers.pending_of(state)


@form("nanosleep.type a", type="u32")
@form("pmevent{.mask} a:u32")
def no_effect(i: Site, operand: Term) -> None:
    """A sleep may be as short as nothing; the loop that it waits in lets others run."""
