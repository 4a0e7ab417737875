"""Barriers and fences."""

from __future__ import annotations

from pumice.frontends.ptx.forms import Site, form
from pumice.frontends.ptx.function import Address
from pumice.frontends.ptx.instructions.memory import scope_of
from pumice.frontends.ptx.syntax import Number
from pumice.ir import ops
from pumice.ir.attributes import Fence
from pumice.ir.terms import Term, query
from pumice.ir.types import BOOL, I32
from pumice.library import mbarriers
from pumice.library.named_barriers import NamedBarriers, block_threads

_HEAD = "bar/barrier{.cta}{.aligned}"


def _named_barriers(i: Site) -> NamedBarriers:
    translation = i.state.translation
    translation.named_barriers = translation.named_barriers or NamedBarriers()
    return translation.named_barriers


def _may_meet_counted_barrier(i: Site) -> bool:
    """`bar.sync 0` is `__syncthreads`, which must stay quick, so only a barrier that spells out 0 pairs with it."""
    counted = i.state.translation.linker.counted_barriers
    written = i.instruction.operands[1 if i["red"] else 0]
    return "0" in counted if isinstance(written, Number) and written.value == 0 else bool(counted)


def _meet(i: Site, number: Term, threads: Term | None, vote: Term | None) -> Term:
    """Waits at a barrier, and returns how many threads voted."""
    if threads is None and _may_meet_counted_barrier(i):
        threads = block_threads(i.builder)
    if threads is None:
        return query(i.builder, ops.BARRIER) if vote is None else vote.apply(ops.BARRIER_COUNT)
    return _named_barriers(i).sync(number, threads, number.like(0, BOOL) if vote is None else vote)


@form(f"{_HEAD}.sync a:u32")
@form(f"{_HEAD}.sync a:u32, b:u32")
def sync(i: Site, number: Term, threads: Term | None = None) -> None:
    _meet(i, number, threads, None)


@form(f"{_HEAD}.arrive a:u32, b:u32")
def arrive(i: Site, number: Term, threads: Term) -> None:
    _named_barriers(i).arrive(number, threads)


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
    mbarriers.start_phases(_mbarrier(address), count)


@form("mbarrier.inval{.shared}.type [a]", type="b64")
def mbarrier_inval(i: Site, address: Address) -> None:
    pass


_ARRIVAL = {"kind": "arrive arrive_drop", "order": "release relaxed", "scope": "cta", "type": "b64"}


@form("mbarrier.kind{.noComplete}{.order}{.scope}{.shared}.type d, [a]", **_ARRIVAL)
@form("mbarrier.kind{.noComplete}{.order}{.scope}{.shared}.type d, [a], count:u32", **_ARRIVAL)
def mbarrier_arrive(i: Site, address: Address, count: Term | None = None) -> Term:
    barrier = _mbarrier(address)
    return mbarriers.arrive_in_phase(barrier, barrier.like(1) if count is None else count, i["kind"] == "arrive_drop")


@form("cp.async.mbarrier.arrive{.noinc}{.shared}.type [a]", type="b64")
def cp_async_arrive(i: Site, address: Address) -> None:
    """The copies are done. Without .noinc, the arrival only cancels the increment that announces it."""
    if i["noinc"]:
        mbarrier_arrive(i, address)


_TEST = {"test": "test_wait try_wait", "order": "acquire relaxed", "scope": "cta", "type": "b64"}


@form("mbarrier.test{.order}{.scope}{.shared}.type d:pred, [a], state", **_TEST)
@form("mbarrier.test.parity{.order}{.scope}{.shared}.type d:pred, [a], parity:u32", **_TEST)
def mbarrier_test(i: Site, address: Address, token: Term) -> Term:
    return mbarriers.phase_is_over(_mbarrier(address), token if i["parity"] else mbarriers.phase_of(token))


@form("mbarrier.pending_count.type d:u32, state", type="b64")
def mbarrier_pending(i: Site, state: Term) -> Term:
    return mbarriers.pending_of(state)


@form("nanosleep.type a", type="u32")
@form("pmevent{.mask} a:u32")
def no_effect(i: Site, operand: Term) -> None:
    """A sleep may be as short as nothing; the loop that it waits in lets others run."""
