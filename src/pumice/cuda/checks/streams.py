"""A stream that tells the checker of its work and its waits."""

from __future__ import annotations

from pumice.cuda.checks.accesses import Outline, outline_of, usage_of
from pumice.cuda.checks.checker import checker
from pumice.cuda.checks.failures import note_origin
from pumice.cuda.checks.lock import LOCK
from pumice.cuda.checks.order import Clock, Operation, Origin, joined
from pumice.cuda.checks.turns import Turn
from pumice.cuda.device_graphs import EnvironmentRun
from pumice.cuda.event import EventRecord, EventWait
from pumice.cuda.graph_runs import ConditionalRun, GraphRun
from pumice.cuda.session import Context
from pumice.cuda.work import NOTHING, Stream, Work
from pumice.errors import LaunchError
from pumice.findings.finding import Party
from pumice.findings.host_stacks import host_stack
from pumice.runtime.cpu import footprints
from pumice.runtime.queues import Fence, wait_for_all
from pumice.runtime.transfers import Copy
from pumice.runtime.work import Footprint, Piece, Span

# With a seed, a program that issues work without ever waiting is held up for at most this long at a time.
_BACKLOG_SECONDS = 10.0


class _Observed(Piece):
    """Runs one operation, and gives the checker the memory that it has used."""

    def __init__(self, piece: Piece, operation: Operation, outline: Outline) -> None:
        self.piece = piece
        self.operation = operation
        self.outline = outline
        self.survives_failure = piece.survives_failure

    @property
    def is_short(self) -> bool:
        return self.piece.is_short

    def run(self) -> None:
        checker().begin(self.operation, self.outline)
        launched = Party("launched", "", self.operation.origin.stack)
        with footprints.recording(launched) as launches:
            try:
                self.piece.run()
            except LaunchError as error:
                note_origin(error, self.outline.kernel, launched)
                raise
            finally:
                usage = usage_of(self.outline, launches)
                checker().end(self.operation, self.outline, usage)
        if isinstance(self.piece, Copy):
            checker().check_copy(self.operation, usage)


class _InTurn(Piece):
    survives_failure = True

    def __init__(self, piece: Piece, turn: Turn, context: Context) -> None:
        self.piece = piece
        self.turn = turn
        self.context = context

    @property
    def is_short(self) -> bool:
        return not self.turn.gate and self.piece.is_short

    def run(self) -> None:
        turns = checker().turns
        try:
            turns.await_gate(self.turn)
            if self.piece.survives_failure or not self.context.sticky:
                self.piece.run()
        finally:
            with LOCK:
                turns.finish(self.turn)


class _Use(Piece):
    """Does nothing, in the name of something that counts as writing some memory."""

    is_short = True

    def __init__(self, name: str, spans: list[Span]) -> None:
        self.name = name
        self.spans = spans

    def run(self) -> None:
        pass

    def footprint(self) -> Footprint:
        return Footprint(writes=self.spans)


class _Issue:
    """Gives each operation of one piece of work its place in the order. The caller holds the lock."""

    def __init__(self, turn: Turn, origin: Origin) -> None:
        self.turn = turn
        self.origin = origin
        self.order = checker().order

    def observe(self, piece: Piece, after: Clock) -> tuple[Piece, Clock]:
        """Returns what to run in the piece's place, and the clock at its end. A graph's run is changed in place."""
        match piece:
            case GraphRun():
                return piece, self._observe_graph(piece, after)
            case ConditionalRun():
                for body in piece.bodies:
                    after = self._observe_graph(body, after)
            case EnvironmentRun():
                piece.first, after = self.observe(piece.first, after)
            case EventRecord():
                self.order.fences[piece.fence] = after
            case EventWait():
                self.turn.may_wait |= not piece.fence.is_done
                after = joined(after, checker().clock_of(piece.fence))
            case _ if piece is not NOTHING:
                return self._observe_operation(piece, after)
        return piece, after

    def _observe_operation(self, piece: Piece, after: Clock) -> tuple[Piece, Clock]:
        outline = outline_of(piece)
        operation = self.order.add(outline.name, outline.kernel, self.origin, after)
        self.turn.operations.append(operation)
        self.turn.may_wait |= outline.may_wait
        self.turn.is_seen_by_host |= checker().is_seen_by_host(outline)
        return _Observed(piece, operation, outline), operation.clock

    def _observe_graph(self, run: GraphRun, after: Clock) -> Clock:
        tasks = []
        ends: list[Clock] = []
        for task in run.tasks:
            piece, end = self.observe(task.piece, joined(after, *(ends[place] for place in task.dependencies)))
            tasks.append(task._replace(piece=piece))
            ends.append(end)
        run.tasks = tasks
        if random := checker().turns.random:
            run.shuffle(random)
        return joined(after, *ends)


class CheckedStream(Stream):
    @property
    def _end(self) -> Clock:
        with LOCK:
            return checker().order.end_of(self)

    def _issue(self, piece: Piece, is_awaited: bool) -> tuple[Piece, Clock]:
        origin = Origin("the default stream" if self.is_legacy else f"stream {self.id}", host_stack())
        turn = Turn(self.id)
        with LOCK:
            piece, turn.end = _Issue(turn, origin).observe(piece, self._end)
            checker().order.advance(self, turn.end)
            if not turn.operations:
                return piece, turn.end
            if turn.is_seen_by_host and isinstance(piece, _Observed) and not is_awaited:
                checker().watch(turn, piece.outline)
            checker().turns.add(turn)
        return _InTurn(piece, turn, self.context), turn.end

    def enqueue(self, piece: Piece) -> None:
        super().enqueue(self._issue(piece, is_awaited=False)[0])
        turns = checker().turns
        with LOCK:
            if not turns.has_too_many:
                return
            turns.want_all()
            is_repeatable = turns.random and not any(turn.may_wait for turn in turns.unfinished)
        if is_repeatable:
            wait_for_all(_BACKLOG_SECONDS)

    def note_write(self, name: str, spans: list[Span]) -> None:
        self.enqueue(_Use(name, spans))

    def run(self, work: Work) -> None:
        checker().after_wait(self._run(work))

    def run_unnoticed(self, work: Work) -> None:
        self._run(work)

    def _run(self, work: Work) -> Clock:
        self.refuse_capture()
        piece, end = self._issue(work.issue(), is_awaited=True)
        checker().before_wait(end)
        self._run_piece(piece)
        return end

    def fence(self) -> Fence:
        with LOCK:
            end = self._end
            checker().order.advance(self, end)
        fence = super().fence()
        with LOCK:
            checker().order.fences[fence] = end
        return fence

    def wait_for(self, fence: Fence) -> None:
        with LOCK:
            checker().order.advance(self, joined(self._end, checker().clock_of(fence)))
        super().wait_for(fence)

    def query(self) -> bool:
        end = self._end
        checker().before_query(end)
        is_idle = super().query()
        if is_idle:
            checker().after_wait(end)
        return is_idle

    def wait(self) -> None:
        end = self._end
        checker().before_wait(end)
        super().wait()
        checker().after_wait(end)

    def wait_unnoticed(self) -> None:
        checker().before_wait(self._end)
        super().wait()
