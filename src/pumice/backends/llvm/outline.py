"""Cuts a very long kernel into several functions, since LLVM's time grows with the square of a function's size.

Each piece is a run of instructions from one region. It takes the kernel's own parameters and the values that it needs,
and gives its results through memory. It returns 0, or else the fault with which the block ends.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pumice.backends.llvm import control
from pumice.backends.llvm.emitter import Emitter, Rule, llvm_type
from pumice.ir.dataflow import free_values, used_values
from pumice.ir.nodes import Instr, Region, Static, Value
from pumice.ir.ops import Op

# A kernel with up to this many branches and loops stays whole.
MOST_CONSTRUCTS = 600
# A piece has at most this many instructions. A run of less than a quarter of that is not worth a call.
_LONGEST_PIECE = 3000
_SHORTEST_PIECE = _LONGEST_PIECE // 4
_RESULTS = "%results"


def _runs(body: Sequence[Instr]) -> Iterator[tuple[list[Instr], int]]:
    """Yields runs that each fit in a piece, with their sizes. A larger construct is a run by itself."""
    run: list[Instr] = []
    size = 0
    for instr in body:
        own_size = len(instr.walk())
        if size + own_size > _LONGEST_PIECE:
            yield run, size
            run = []
            size = 0
        run.append(instr)
        size += own_size
    yield run, size


class OutliningEmitter(Emitter):
    # The pieces share the objects of the frame, so none of those can be on one function's stack.
    stack_bytes = 0

    def __init__(self, rules: Mapping[Op, Rule], root: Region, parameters: Sequence[str], attributes: str) -> None:
        """`parameters` has the type and the name of each value that any instruction may use unasked."""
        super().__init__(rules)
        self.parameters = parameters
        self.attributes = attributes
        self.use_counts = Counter(used_values(root.body))
        self.is_in_piece = False

    def write_region(self, region: Region) -> None:
        if self.is_in_piece:
            self.write_instrs(region.body)
            return
        for run, size in _runs(region.body):
            if _SHORTEST_PIECE <= size <= _LONGEST_PIECE:
                self.outline(run)
            else:
                self.write_instrs(run)

    def outline(self, run: list[Instr]) -> None:
        piece = Region()
        piece.body = run
        own_uses = Counter(used_values(run))
        outputs = [value for instr in run for value in instr.outputs if self.use_counts[value] > own_uses[value]]
        inputs = [value for value in free_values(piece) if not isinstance(value, Static)]
        arguments = self.arguments_for(inputs)
        # Each function knows only the names of its own values.
        outer_names = self.names
        self.names = {value: outer_names[value] for value in inputs}
        name = self.write_piece(run, arguments, outputs)
        outer_names.update((value, self.names[value]) for value in outputs)
        self.names = outer_names

        record = _record_type(outputs)
        results = self.fresh_name()
        self.prologue.append(f"{results} = alloca {record}, align 64")
        status = self.define(f"call i32 {name}({', '.join([f'ptr {results}', *arguments])})")
        control.return_unless_zero(self, status)
        for index, value in enumerate(outputs):
            if self.needs_passing(value):
                field = self.define(f"getelementptr {record}, ptr {results}, i32 0, i32 {index}")
                self.names[value] = self.define(f"load {llvm_type(value.type)}, ptr {field}")

    def needs_passing(self, value: Value) -> bool:
        """A constant is spelled out wherever it is used."""
        return self.name(value).startswith("%")

    def arguments_for(self, inputs: Sequence[Value]) -> list[str]:
        """The piece's parameters have the names that the caller's values have, so no use needs renaming."""
        by_name = {parameter.split()[-1]: parameter for parameter in self.parameters}
        for value in filter(self.needs_passing, inputs):
            by_name.setdefault(self.name(value), self.typed(value))
        return list(by_name.values())

    def write_piece(self, run: list[Instr], arguments: Sequence[str], outputs: Sequence[Value]) -> str:
        """Returns the new function's name."""
        name = f"@piece{len(self.functions)}"
        header = f"define internal i32 {name}({', '.join([f'ptr {_RESULTS}', *arguments])}) noinline {self.attributes}"
        record = _record_type(outputs)
        self.is_in_piece = True
        with self.function(header):
            self.write_instrs(run)
            for index, value in enumerate(outputs):
                if self.needs_passing(value):
                    field = self.define(f"getelementptr {record}, ptr {_RESULTS}, i32 0, i32 {index}")
                    self.statement(f"store {self.typed(value)}, ptr {field}")
        self.is_in_piece = False
        return name


def _record_type(values: Sequence[Value]) -> str:
    return "{" + ", ".join(llvm_type(value.type) for value in values) + "}"
