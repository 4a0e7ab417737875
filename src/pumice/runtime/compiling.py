"""Compiles a kernel in two steps, and keeps the result of each in the cache.

The first step runs the front end and the passes that all devices share. The second fits that program to one target.
Unless it is the checker's or the profiler's, no entry holds the name of a file, so it serves a project that has moved.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from pumice.cache import Entry, cached, fetch, store
from pumice.errors import Error, UnsupportedError, within_depth
from pumice.frontends.library import Library
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.program import Program
from pumice.ir.signature import Signature
from pumice.ir.target import Target
from pumice.passes import pipeline

if TYPE_CHECKING:
    from pumice.runtime.backend import Backend


class Compiled(NamedTuple):
    plan: LaunchPlan
    code: bytes


class KernelCompiler:
    """`signature` and `plan` are the results of the first step. The passes are imported only when the cache misses."""

    def __init__(
        self, backend: Backend, library: Library, name: str, constant_bits: Mapping[int, int], first_target: Target
    ) -> None:
        self.backend = backend
        self.library = library
        self.name = name
        self._constant_bits = constant_bits
        self._file_names = library.file_names
        # Linked files may have one name, and then a message does not say which of them it means.
        namesakes = [self._file_names.index(file) for file in self._file_names]
        self._first_target = first_target
        # Code that quotes its files is kept by their names and their text.
        files = library.files_fingerprint if first_target.quotes_source else namesakes
        self._identity = library.fingerprint, files, name, constant_bits, self._first_target
        # The result of the first step, which the first compile for a target takes over.
        self._program: Program | None = None
        self._compiled: dict[Target, Compiled] = {}
        self._facts, _ = self._cached(self._identity, self._analyse)
        self.signature = Signature.from_json(self._facts["signature"])
        self.plan = self._restored(self._facts["plan"])

    def compile(self, target: Target) -> Compiled:
        # A launch's size only decides whether the checks are hasty, and fast ones serve every size.
        twin = self._compiled.get(target._replace(is_large=not target.is_large))
        if twin and not (twin.plan.is_hasty and target.is_large):
            return twin
        if target not in self._compiled:
            facts, code = self._cached((self._identity, target, self.backend.identity()), lambda: self._fit(target))
            self._compiled[target] = Compiled(self._restored(facts), code)
        return self._compiled[target]

    def _cached(self, key: object, build: Callable[[], Entry]) -> Entry:
        def build_aloud() -> Entry:
            from pumice.progress import announced

            with announced(self.name), pipeline.without_collection(), self.library.compiling(), within_depth(self.name):
                return build()

        return cached(key, build_aloud)

    def _analyse(self) -> Entry:
        from pumice.ir.pickling import dumps
        from pumice.passes.optimize.function_constants import open_constants

        program = self._program = self._translate()
        if missing := open_constants(program):
            raise Error(f"{self.name} needs values for the constants {', '.join(missing)}")
        with suppress(RecursionError):  # a program that is nested so deeply is translated again for each target
            store((self._identity, "program"), dumps(program, self.library.files))
        return {"signature": program.signature, "plan": self._stored(program.plan)}, b""

    def _translate(self) -> Program:
        """Returns a new program in the form KERNEL, which is the same for nearly all devices."""
        from pumice.passes.pipeline.common import TO_KERNEL
        from pumice.passes.pipeline.targets import require_portable

        program = self.library.program(self.name)
        stage = program.signature.stage
        if stage != "compute":
            raise UnsupportedError(f"{self.name} is a {stage} shader: it can be compiled, but not launched")
        require_portable(program)
        program.target = self._first_target
        program.constant_bits = {**program.constant_bits, **self._constant_bits}
        pipeline.run(TO_KERNEL, program)
        return program

    def _take_program(self) -> Program:
        from pumice.ir.pickling import loads

        program = self._program
        self._program = None
        if program:
            return program
        pickled = fetch((self._identity, "program"))
        if pickled is None:
            return self._translate()
        restored: Program = loads(pickled, self.library.files)
        restored.plan = self._restored(self._facts["plan"])
        return restored

    def _fit(self, target: Target) -> Entry:
        from pumice.passes.pipeline.targets import for_target

        program = self._take_program()
        program.target = target
        pipeline.run(for_target(program), program)
        return self._stored(program.plan), self.backend.translate(program)

    def _stored(self, plan: LaunchPlan) -> dict[str, Any]:
        return _renamed(vars(plan), self._file_names, _stand_ins(self._file_names))

    def _restored(self, fields: dict[str, Any]) -> LaunchPlan:
        return LaunchPlan.from_json(_renamed(fields, _stand_ins(self._file_names), self._file_names))


def _stand_ins(names: Sequence[str]) -> list[str]:
    """No file's name holds a null character."""
    return [f"\0{number}" for number in range(len(names))]


def _renamed(plan: dict[str, Any], old_names: Sequence[str], new_names: Sequence[str]) -> dict[str, Any]:
    """Returns the fields of a plan, with other names for the files in its messages."""

    def rename(message: str) -> str:
        for old, new in zip(old_names, new_names, strict=True):
            message = message.replace(f" at {old}:", f" at {new}:")
        return message

    return plan | {"faults": [rename(message) for message in plan["faults"]]}
