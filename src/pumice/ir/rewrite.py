"""Walks that rebuild a region. Uses follow definitions, so one pass with a table of replacements is enough."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence

from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.ops import OPS, Op
from pumice.ir.terms import Term, terms

# What stands in for an instruction's outputs. None keeps the instruction.
Replacement = Term | Value | Sequence[Value] | None


class Rewriter:
    """Rebuilds regions in place. Subclasses override `rewrite`, which sees operands already replaced."""

    wanted: Container[Op] = frozenset(OPS.values())

    def __init__(self) -> None:
        self.builder = Builder()
        self.replaced: dict[Value, Value] = {}

    def rewrite(self, instr: Instr) -> Replacement:
        return None

    def run(self, region: Region) -> None:
        builder = self.builder
        if old := region.body:
            outer = builder.body
            region.body = builder.body = []
            self.feed(old)
            builder.body = outer
        if region.yields and not self.replaced.keys().isdisjoint(region.yields):
            region.yields = self.current(region.yields)

    def feed(self, instrs: Sequence[Instr]) -> None:
        """Rewrite instructions into the region that is being built."""
        # This is the compiler's hottest loop, so it keeps what it needs in locals.
        builder = self.builder
        replaced = self.replaced
        wanted = self.wanted
        is_current = replaced.keys().isdisjoint
        for instr in instrs:
            if not is_current(instr.args):
                instr.args = [replaced.get(arg, arg) for arg in instr.args]
            new = None
            if instr.op in wanted:
                builder.location = instr.location
                new = self.rewrite(instr)
            if new is None:
                for region in instr.regions:
                    self.run(region)
                builder.body.append(instr)
            elif isinstance(new, Value):
                # An entry for a value that stays would make each of its users rebuild its operands.
                if new is not instr:
                    replaced[instr] = new
            elif isinstance(new, Term):
                replaced[instr] = new.value
            else:
                replaced.update(zip(instr.outputs, new, strict=True))

    def splice(self, region: Region) -> list[Value]:
        """Rewrite a region's body into the region that is being built, and return its yields."""
        self.feed(region.body)
        return self.current(region.yields)

    def current(self, values: Sequence[Value]) -> list[Value]:
        """Returns the values that stand for these in the rebuilt code."""
        replaced = self.replaced
        return [replaced.get(value, value) for value in values]

    def operands(self, instr: Instr) -> list[Term]:
        return terms(self.builder, instr.args)


class _Lowering(Rewriter):
    def __init__(self, wanted: Container[Op], rule: Callable[[Builder, Instr], Replacement]) -> None:
        super().__init__()
        self.wanted = wanted
        self.rule = rule

    def rewrite(self, instr: Instr) -> Replacement:
        builder = self.builder
        outer = builder.body
        built = builder.body = []
        new = self.rule(builder, instr)
        builder.body = outer
        if new is None:
            return None
        self.feed(built)
        if isinstance(new, Term):
            new = new.value
        return self.current([new] if isinstance(new, Value) else new)


def lower(region: Region, wanted: Container[Op], rule: Callable[[Builder, Instr], Replacement]) -> None:
    """Apply a rule to the wanted operations, and again to whatever it builds, until it returns None."""
    _Lowering(wanted, rule).run(region)


def lower_once(region: Region, wanted: Container[Op], rule: Callable[[Builder, Instr], Replacement]) -> None:
    """Apply a rule to the wanted operations, but not to whatever it builds."""
    originals = {instr for instr in region.walk() if instr.op in wanted}
    if originals:
        lower(region, wanted, lambda builder, instr: rule(builder, instr) if instr in originals else None)


def before(region: Region, wanted: Container[Op], build: Callable[[Builder, Instr], None]) -> None:
    """Put code before each of the wanted operations."""

    class Inserter(Rewriter):
        def rewrite(self, instr: Instr) -> None:
            build(self.builder, instr)

    inserter = Inserter()
    inserter.wanted = wanted
    inserter.run(region)


def around(
    region: Region,
    wanted: Container[Op],
    build_before: Callable[[Builder, Instr], None],
    build_after: Callable[[Builder, Instr], None],
) -> None:
    """Put code before and after each of the wanted operations, which have no regions."""

    class Inserter(Rewriter):
        def rewrite(self, instr: Instr) -> Replacement:
            build_before(self.builder, instr)
            self.builder.body.append(instr)
            build_after(self.builder, instr)
            return instr

    inserter = Inserter()
    inserter.wanted = wanted
    inserter.run(region)


def copy_instr(instr: Instr, mapping: dict[Value, Value]) -> Instr:
    """Returns a deep copy that uses the values in `mapping`, and adds the values that it defines to `mapping`."""
    copy = Instr(instr.op, instr.type, [mapping.get(a, a) for a in instr.args], instr.attr, instr.location)
    mapping[instr] = copy
    if instr.regions:
        copy.regions = [copy_region(region, mapping) for region in instr.regions]
    if instr.results:
        copy.results = _fresh(instr.results, mapping)
    return copy


def copy_region(region: Region, mapping: dict[Value, Value]) -> Region:
    copy = Region(_fresh(region.params, mapping))
    copy.body = [copy_instr(instr, mapping) for instr in region.body]
    copy.yields = [mapping.get(value, value) for value in region.yields]
    return copy


def inline_copy(builder: Builder, region: Region, args: Sequence[Value]) -> list[Value]:
    """Build a copy of a region's body, with `args` for its parameters, and return its yields."""
    mapping = dict(zip(region.params, args, strict=True))
    builder.body += [copy_instr(instr, mapping) for instr in region.body]
    return [mapping.get(value, value) for value in region.yields]


def _fresh(values: Sequence[Value], mapping: dict[Value, Value]) -> list[Value]:
    copies = [Value(value.type) for value in values]
    mapping.update(zip(values, copies, strict=True))
    return copies


def substitute(region: Region, replacements: dict[Value, Value]) -> None:
    """Replace each use of some values, at every depth."""
    rewriter = Rewriter()
    rewriter.wanted = ()
    rewriter.replaced = replacements
    rewriter.run(region)
