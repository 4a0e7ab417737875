"""Moves checks into routines, so that each kind of check is built and compiled once.

The full checks of one access are hundreds of instructions, which widening triples. But a kernel has few kinds of
access, and those of one kind differ only in their operands and in the numbers of their sites:

    %taint: i16 = routine[0] i64 7, %a

A routine cannot see how the lanes' addresses are related, so it gathers and scatters. That is up to seven times
slower. So a small kernel keeps the checks of ordinary accesses in place. A large one is *hasty*: it calls routines for
everything, and is compiled again like a small one once it is hot. A launch of many threads will be hot at once, so
its kernel may be larger before it counts as large.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import Function, Instr, Region, Value
from pumice.ir.program import Program, Routine
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.terms import Term, terms
from pumice.ir.types import BOOL, VOID, Type
from pumice.passes.checks.aliasing import is_program_access
from pumice.passes.checks.sites import verify

# With their checks in place, these many accesses take about one second to compile, and about three.
MOST_ACCESSES_IN_PLACE = 64
_MOST_IN_A_LARGE_LAUNCH = 320

# This builds a routine's body from its arguments, and returns its result. It may use no other value, and no variable.
Body = Callable[..., Term | None]


class Outliner:
    def __init__(self, program: Program) -> None:
        self.program = program
        accesses = sum(map(is_program_access, program.region.walk()))
        most = _MOST_IN_A_LARGE_LAUNCH if program.target.is_large else MOST_ACCESSES_IN_PLACE
        program.plan.is_hasty = accesses > most and not program.target.is_hot
        # This has each kind's routine, as its number and the type of its result.
        self.routines: dict[Hashable, tuple[int, Type]] = {}
        self.is_inside = False

    def call(
        self, builder: Builder, kind: Hashable, build: Body, scalars: Sequence[Term] = (), lanes: Sequence[Term] = ()
    ) -> Term | None:
        """Calls the routine for a kind of check. The whole warp must share the `scalars`, which come first."""
        if self.is_inside:
            return build(*scalars, *lanes)
        if kind not in self.routines:
            self.routines[kind] = self.make_routine(builder, build, scalars, lanes)
        number, type = self.routines[kind]
        call = builder.emit(ops.ROUTINE, *(term.value for term in (*scalars, *lanes)), attr=number, type=type)
        return None if type is VOID else Term(builder, call)

    def call_if_hasty(self, builder: Builder, kind: Hashable, build: Callable[[], None]) -> None:
        if self.program.plan.is_hasty:
            self.call(builder, kind, build)
        else:
            build()

    def make_routine(
        self, builder: Builder, build: Body, scalars: Sequence[Term], lanes: Sequence[Term]
    ) -> tuple[int, Type]:
        scalar_types = [term.type for term in scalars]
        varying_types = [BOOL, *(term.type for term in lanes)]
        self.is_inside = True
        with builder.inside(Region()) as region:
            shared = [builder.emit(ops.ROUTINE_SCALAR, attr=n, type=type) for n, type in enumerate(scalar_types)]
            is_active, *varying = [
                builder.emit(ops.ROUTINE_LANES, attr=number, type=type)
                for number, type in enumerate(varying_types, len(scalars))
            ]

            def run() -> list[Value]:
                result = build(*terms(builder, [*shared, *varying]))
                return [] if result is None else [result.value]

            results = builder.if_(is_active, run)
            for result in results:
                builder.emit(ops.ROUTINE_RESULT, result)
        self.is_inside = False

        kernel = self.program
        number = len(kernel.routines)
        program = kernel.companion(Function(f"routine{number}", region), kernel.form)
        kernel.routines.append(Routine(program, scalar_types, varying_types))
        return number, results[0].type if results else VOID

    def finish(self) -> None:
        """In a hasty kernel, even a `verify` by itself becomes a call. None of those has a detail."""

        def replace(builder: Builder, instr: Instr) -> Replacement:
            self.call(builder, ops.VERIFY, verify, lanes=terms(builder, instr.args[:2]))
            return ()

        if self.program.plan.is_hasty:
            lower_once(self.program.region, {ops.VERIFY}, replace)
