"""Computes on whole records where a thread does the same to each field, so that no transposes are needed.

    %x: f32 = extract[0] %r
    %y: f32 = extract[1] %r
    %a: f32 = fmul %x, %k                       %ks: vector<f32, 2> = splat %k
    %b: f32 = fmul %y, %k              =>       %s: vector<f32, 2> = fmul %r, %ks
    %s: vector<f32, 2> = construct %a, %b

A warp holds its records as they lie in memory, so each `extract` and `construct` costs permutes. This is bottom-up SLP
vectorisation (Larsen and Amarasinghe, 2000), which starts from each `construct`.
"""

from __future__ import annotations

from collections import Counter
from enum import Enum, auto

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import used_values
from pumice.ir.forms import Form
from pumice.ir.matching import is_op
from pumice.ir.nodes import Instr, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.types import BOOL, I64, length_of, vector
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import LinearForms
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.lower.floats import lower_floats
from pumice.passes.lower.integers import ALWAYS_LOWERED

# A pack has one value for each field of a record.
Pack = tuple[Value, ...]

_ELEMENTWISE = frozenset(
    op for op in ops.OPS.values() if op.pure and op.operands and set(op.operands) <= {"I", "F", "B", "T"}
) - {*ALWAYS_LOWERED, *ops.GRAPHICS_OPS, ops.ROW_FIRST}
# This bounds the recursion, and the work for one record.
_MOST_PACKS = 200


class _Kind(Enum):
    RECORD = auto()  # the fields of one record, in order
    OPERATION = auto()  # the results of one operation on other packs
    RAMP = auto()  # one value, plus a constant for each field
    LOOSE = auto()  # anything else, which is put together field by field


@compiler_pass(takes=Form.PLACED, after=[lower_floats])
def pack_records(program: Program) -> None:
    region = program.region
    use_counts = Counter(used_values(region.body))
    forms = LinearForms(region)
    uniformity = Uniformity(region)
    seeds = [instr for instr in region.walk() if instr.op is ops.CONSTRUCT and uniformity[instr] is Level.LANE]
    trees = {seed: _Tree(tuple(seed.args), use_counts, forms, uniformity) for seed in seeds}
    chosen = {seed: tree for seed, tree in trees.items() if tree.saves_permutes()}

    def pack(builder: Builder, seed: Instr) -> Replacement:
        return chosen[seed].build(builder, chosen[seed].root) if seed in chosen else None

    if chosen:
        lower_once(region, {ops.CONSTRUCT}, pack)


def _is_record(pack: Pack) -> bool:
    fields = [field for field in pack if isinstance(field, Instr) and field.op is ops.EXTRACT]
    if len(fields) < len(pack) or length_of(fields[0].args[0].type) != len(pack):
        return False
    return all(field.args == fields[0].args and field.attr == index for index, field in enumerate(fields))


def _operands(pack: Pack) -> list[Pack] | None:
    """Returns the packs of the operands, if all the fields come from the same operation."""
    fields = [field for field in pack if isinstance(field, Instr)]
    if len(set(fields)) < len(pack) or fields[0].op not in _ELEMENTWISE:
        return None
    shapes = {(field.op, field.attr, field.type, *(operand.type for operand in field.args)) for field in fields}
    is_narrow = all(value.type.bits <= I64.bits and length_of(value.type) == 1 for value in (pack[0], *fields[0].args))
    return list(zip(*(field.args for field in fields), strict=True)) if len(shapes) == 1 and is_narrow else None


class _Tree:
    """The packs from which a record is computed."""

    def __init__(self, root: Pack, use_counts: Counter[Value], forms: LinearForms, uniformity: Uniformity) -> None:
        self.root = root
        self.use_counts = use_counts
        self.forms = forms
        self.uniformity = uniformity
        self.kinds: dict[Pack, _Kind] = {}
        self.built: dict[Pack, Value] = {}
        # What other code needs too is left as scalars, or it would be computed twice.
        self.needed_elsewhere: set[Pack] = set()
        while True:
            self.kinds.clear()
            self.explore(root)
            shared = [pack for pack in self.packs_of(_Kind.OPERATION) if self.is_shared(pack) and not _is_cheap(pack)]
            if not shared:
                break
            self.needed_elsewhere.update(shared)

    def explore(self, pack: Pack) -> None:
        if pack in self.kinds:
            return
        self.kinds[pack] = self.classify(pack)
        if self.kinds[pack] is _Kind.OPERATION:
            for operands in _operands(pack) or ():
                self.explore(operands)

    def classify(self, pack: Pack) -> _Kind:
        if _is_record(pack):
            return _Kind.RECORD
        first = pack[0]
        if self.uniformity.widest(pack) <= Level.WARP:
            return _Kind.LOOSE
        if all(self.forms[field].terms == self.forms[first].terms for field in pack):
            return _Kind.RAMP
        may_grow = pack not in self.needed_elsewhere and len(self.kinds) < _MOST_PACKS
        return _Kind.OPERATION if may_grow and _operands(pack) else _Kind.LOOSE

    def packs_of(self, kind: _Kind) -> list[Pack]:
        return [pack for pack, own_kind in self.kinds.items() if own_kind is kind]

    def is_shared(self, pack: Pack) -> bool:
        """Returns whether code outside the tree uses a pack's fields."""
        users = [operands for user in self.packs_of(_Kind.OPERATION) for operands in _operands(user) or ()]
        own_uses = [self.root, *users].count(pack)
        return any(self.use_counts[field] > own_uses for field in pack)

    def saves_permutes(self) -> bool:
        """Putting the root together costs one transpose, and so does each record that nothing else takes apart."""
        if self.kinds[self.root] is not _Kind.OPERATION:
            return False
        saved = 1 + sum(1 for pack in self.packs_of(_Kind.RECORD) if not self.is_shared(pack))
        loose = [pack for pack in self.packs_of(_Kind.LOOSE) if self.uniformity.widest(pack) > Level.WARP]
        # LLVM permutes a mask by way of bytes, which costs about twice as much.
        return sum(2 if pack[0].type is BOOL else 1 for pack in loose) < saved

    def build(self, builder: Builder, pack: Pack) -> Value:
        if pack not in self.built:
            self.built[pack] = self.compute(builder, pack)
        return self.built[pack]

    def compute(self, builder: Builder, pack: Pack) -> Value:
        first = pack[0]
        type = vector(first.type, len(pack))
        kind = self.kinds[pack]
        if len(set(pack)) == 1:
            return builder.emit(ops.SPLAT, first, type=type)
        if kind is _Kind.LOOSE:
            return builder.emit(ops.CONSTRUCT, *pack, type=type)
        if kind is _Kind.RAMP:
            repeated = builder.emit(ops.SPLAT, first, type=type)
            steps = [const(first.type, self.forms[field].constant - self.forms[first].constant) for field in pack]
            return builder.emit(ops.ADD, repeated, builder.emit(ops.CONSTRUCT, *steps, type=type))
        assert isinstance(first, Instr)
        if kind is _Kind.RECORD:
            return first.args[0]
        operands = [self.build(builder, operand) for operand in _operands(pack) or ()]
        return builder.emit(first.op, *operands, attr=first.attr, type=type)


def _is_cheap(pack: Pack) -> bool:
    """A test of an index or a cast may as well be done twice."""
    return pack[0].type is BOOL or is_op(pack[0], ops.BITCAST)
