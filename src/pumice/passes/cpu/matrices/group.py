"""Merges the small products that a warp makes of its tiles into large ones, which load each sum only once.

    %c1 = matrix_product %c0, %a0, %b0
    %d1 = matrix_product %d0, %a0, %b1      =>    %c2, %d2 = matrix_product %c0, %d0,  %a0, %a1,  %b0, %b2, %b1, %b3
    %c2 = matrix_product %c1, %a1, %b2
    %d2 = matrix_product %d1, %a1, %b3

Products touch no memory, so they can move. Each one waits until a result is needed or a barrier comes. Then it takes
along the later ones whose operands are ready.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product as combinations
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import SUMS_PER_TILE, Product
from pumice.ir.builder import Builder
from pumice.ir.dataflow import used_values
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import substitute
from pumice.ir.terms import Term, terms
from pumice.library.matrices import Operands, multiply_add
from pumice.passes import compiler_pass
from pumice.passes.analysis.motion import Motion
from pumice.passes.threads.barriers import converge_barriers

Values = tuple[Value, ...]


class _Chain(NamedTuple):
    """What a run of products does to one tile of sums. `kind` is any of those products, without its sizes."""

    kind: Product
    first_sums: Values
    a: Values
    b: Values
    last_sums: Values


@compiler_pass(takes=Form.PLACED, after=[converge_barriers])
def group_products(program: Program) -> bool:
    instrs = program.region.walk()
    if all(instr.op is not ops.MATRIX_PRODUCT for instr in instrs):
        return False
    use_counts = Counter(used_values(program.region.body))
    replacements: dict[Value, Value] = {}
    for region in (program.region, *(region for instr in instrs for region in instr.regions)):
        if any(instr.op is ops.MATRIX_PRODUCT for instr in region.body):
            _Grouper(region, use_counts, replacements).run()
    substitute(program.region, replacements)
    return True


class _Grouper:
    def __init__(self, region: Region, use_counts: Counter[Value], replacements: dict[Value, Value]) -> None:
        self.region = region
        self.use_counts = use_counts
        self.replacements = replacements
        self.motion = Motion(region)
        self.builder = Builder()
        # These are the products that have not been taken yet, in their order.
        self.remaining = dict.fromkeys(instr for instr in region.body if instr.op is ops.MATRIX_PRODUCT)
        # These are the chains that wait to be built, each under its last sums.
        self.chains: dict[Values, _Chain] = {}
        self.awaited: set[Value] = set()

    def run(self) -> None:
        for position, instr in enumerate(self.region.body):
            if instr in self.remaining:
                if not self.can_join(instr):
                    self.build_waiting(position, takes_later=False)
                self.take(instr, instr.args)
            elif instr.op is not ops.MATRIX_PRODUCT:
                if self.chains and self.must_follow_products(instr):
                    self.build_waiting(position, takes_later=True)
                self.builder.body.append(instr)
        self.build_waiting(len(self.region.body), takes_later=False)
        self.region.body = self.builder.body

    def must_follow_products(self, instr: Instr) -> bool:
        """Operands that waited across a barrier or a loop would have to be saved."""
        if any(inner.op in ops.BARRIERS or inner.op is ops.LOOP for inner in instr.walk()):
            return True
        return not self.awaited.isdisjoint(used_values([instr]))

    def steps(self, product: Instr, operands: list[Value]) -> list[_Chain]:
        """Returns a product as a chain of one step for each tile of its sums."""
        kind = product.attr._replace(depth=0, a_tiles=0, b_tiles=0)
        sums, a, b = Operands.of(product.attr, terms(self.builder, operands))
        steps = []
        for index, (row, column) in enumerate(combinations(a, b)):
            tile = slice(index * SUMS_PER_TILE, (index + 1) * SUMS_PER_TILE)
            steps.append(_Chain(kind, _values(sums[tile]), _values(row), _values(column), tuple(product.results[tile])))
        return steps

    def can_join(self, product: Instr) -> bool:
        """A product may need a waiting result only as the sole user of a chain's sums."""
        for step in self.steps(product, product.args):
            if not self.awaited.isdisjoint((*step.a, *step.b)):
                return False
            if self.awaited.isdisjoint(step.first_sums):
                continue
            chain = self.chains.get(step.first_sums)
            if not chain or chain.kind != step.kind or any(self.use_counts[total] > 1 for total in step.first_sums):
                return False
        return True

    def take(self, product: Instr, operands: list[Value]) -> None:
        del self.remaining[product]
        self.builder.location = product.location
        self.awaited.update(product.results)
        for step in self.steps(product, operands):
            if earlier := self.chains.pop(step.first_sums, None):
                step = step._replace(first_sums=earlier.first_sums, a=earlier.a + step.a, b=earlier.b + step.b)
            self.chains[step.last_sums] = step

    def take_later_products(self, position: int) -> None:
        """Takes the products that come next, for as long as their operands can be computed at a position."""
        copies: dict[Value, Value] = {}
        for product in list(self.remaining):
            needed = [operand for operand in product.args if operand not in self.awaited and operand not in copies]
            if not (self.can_join(product) and self.is_ready(needed, position)):
                return
            copies.update(zip(needed, self.motion.compute_before(self.builder, needed, position), strict=True))
            self.take(product, [copies.get(operand, operand) for operand in product.args])

    def is_ready(self, values: list[Value], position: int) -> bool:
        """A value that is computed from a waiting result is not ready, though that result's product came earlier."""
        if not self.motion.can_precede(values, position):
            return False
        trial = Builder()
        self.motion.compute_before(trial, values, position)
        return self.awaited.isdisjoint(used_values(trial.body))

    def build_waiting(self, position: int, takes_later: bool) -> None:
        """Builds one product for each set of tiles of A that meet the same tiles of B."""
        if takes_later:
            self.take_later_products(position)
        rows: dict[tuple[Product, Values], list[_Chain]] = defaultdict(list)
        for chain in self.chains.values():
            rows[chain.kind, chain.a].append(chain)
        blocks: dict[tuple[Product, tuple[Values, ...]], list[list[_Chain]]] = defaultdict(list)
        # Code may go through the columns in another order in each row.
        column_numbers: dict[Values, int] = {}
        for (kind, _), row in rows.items():
            row.sort(key=lambda chain: column_numbers.setdefault(chain.b, len(column_numbers)))
            blocks[kind, tuple(chain.b for chain in row)].append(row)
        for block in blocks.values():
            self.build(block)
        self.chains = {}
        self.awaited = set()

    def build(self, rows: list[list[_Chain]]) -> None:
        chains = [chain for row in rows for chain in row]
        operands = Operands(
            sums=terms(self.builder, [total for chain in chains for total in chain.first_sums]),
            a=[terms(self.builder, row[0].a) for row in rows],
            b=[terms(self.builder, chain.b) for chain in rows[0]],
        )
        kind = chains[0].kind
        results = multiply_add(operands, kind.a, kind.b, kind.layout, kind.rounding)
        old_results = [total for chain in chains for total in chain.last_sums]
        self.replacements.update(zip(old_results, _values(results), strict=True))


def _values(operands: Sequence[Term]) -> Values:
    return tuple(operand.value for operand in operands)
