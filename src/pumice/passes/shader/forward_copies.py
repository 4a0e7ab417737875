"""Keeps large composites in memory without copying them, and turns small ones into variables.

Front ends pass composites by value. After inlining, a parameter or a result is a private object that holds a
copy of another, and this pass reads the original in its place wherever nothing can tell the difference.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.attributes import PLAIN, Variable
from pumice.ir.builder import Builder
from pumice.ir.constants import CONSTANTS, fold
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Region, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter, lower
from pumice.ir.shader import READ_ONLY, Root, chain, path, pointer_type
from pumice.ir.types import (
    I32,
    LARGEST_IN_REGISTERS,
    Array,
    Extent,
    Handle,
    Matrix,
    Pointer,
    Space,
    Struct,
    Type,
    part_of,
    parts_of,
    scalar_count,
)
from pumice.passes import compiler_pass
from pumice.passes.optimize.dead_code import remove_dead_code
from pumice.passes.optimize.promote_variables import promote

_MOST_ROUNDS = 32
_COMPOSITES = (Array, Struct, Matrix)


def is_private(root: Value) -> bool:
    is_object = isinstance(root, Root) or (isinstance(root, Instr) and root.op is ops.LOCAL)
    return is_object and pointer_type(root).space is Space.PRIVATE


def _is_read(value: Value) -> bool:
    return (
        isinstance(value, Instr)
        and value.op is ops.READ
        and not value.attr.volatile
        and not isinstance(value.type, Handle)
    )


def has_composites(program: Program) -> bool:
    region = program.region
    accesses = (instr for instr in region.walk() if instr.op in (ops.READ, ops.WRITE))
    return any(isinstance(i.type, Array | Struct) or pointer_type(i.args[0]).space is Space.PRIVATE for i in accesses)


@compiler_pass(takes=Form.SHADER)
def narrow_reads(program: Program) -> bool:
    """A part of a composite that was read whole is read by itself, at the same point. Returns whether any was."""
    region = program.region
    parts: dict[Value, list[Instr]] = defaultdict(list)
    narrowed: set[Value] = set()
    for instr in region.walk():
        whole = instr.args[0] if instr.op is ops.EXTRACT else None
        if whole and isinstance(whole.type, Array | Struct) and (whole in narrowed or _is_read(whole)):
            parts[whole].append(instr)
            narrowed.add(instr)
    early: dict[Value, Value] = {}

    def read_parts(builder: Builder, whole: Value, pointer: Value, read: Instr) -> None:
        for extract in parts.pop(whole, ()):
            inner = path(builder, pointer, [const(I32, extract.attr)])
            early[extract] = builder.emit(ops.READ, inner, attr=read.attr, type=extract.type)
            read_parts(builder, extract, inner, read)

    class Narrower(Rewriter):
        def rewrite(self, instr: Instr) -> Replacement:
            if instr.op is ops.READ:
                read_parts(self.builder, instr, instr.args[0], instr)
            return early.get(instr)

    if narrowed:
        Narrower().run(region)
    return bool(narrowed)


class _Accesses:
    """Every access to each root, numbered in the order of the text."""

    def __init__(self, region: Region) -> None:
        self.position: dict[Instr, int] = {}
        self.of: dict[Value, list[Instr]] = defaultdict(list)
        self.escaped: set[Value] = set()
        self.writes: dict[Value | None, list[int]] = defaultdict(list)  # None stands for all memory that is not private
        self.enclosing: dict[Instr, tuple[Instr | Region, ...]] = {}
        self.ends: dict[Instr | Region, int] = {}
        self.visit(region, ())

    def visit(self, region: Region, outer: tuple[Instr | Region, ...]) -> None:
        outer = (*outer, region)
        for instr in region.body:
            at = self.position[instr] = len(self.position)
            self.enclosing[instr] = outer
            if instr.op in (ops.READ, ops.WRITE):
                root = chain(instr.args[0])[0]
                self.of[root].append(instr)
                if instr.op is ops.WRITE:
                    self.writes[root if is_private(root) else None].append(at)
            elif instr.op is not ops.PATH:
                self.escaped.update(chain(arg)[0] for arg in instr.args if isinstance(arg.type, Pointer))
                if instr.op is ops.NATIVE_EFFECT:
                    self.writes[None].append(at)
            for nested in instr.regions:
                self.visit(nested, (*outer, instr) if instr.op is ops.LOOP else outer)
            self.ends[instr] = len(self.position)
        self.escaped.update(chain(value)[0] for value in region.yields if isinstance(value.type, Pointer))
        self.ends[region] = len(self.position)

    def reach(self, start: Instr, access: Instr) -> int:
        """The last position that may run between the two: the end of a loop that holds only the second."""
        own = self.enclosing[start]
        loop = next((item for item in self.enclosing[access] if isinstance(item, Instr) and item not in own), None)
        return self.ends[loop] - 1 if loop else self.position[access]

    def is_written(self, root: Value, start: int, end: int) -> bool:
        if pointer_type(root).space in READ_ONLY:
            return False
        writes = self.writes[root if is_private(root) else None]
        return (is_private(root) and root in self.escaped) or bisect_right(writes, start) < bisect_right(writes, end)


@compiler_pass(takes=Form.SHADER)
def forward_copies(program: Program) -> None:
    """Where a private object is only ever a copy, its accesses go to the original."""
    region = program.region
    tables: dict[Value, Root] = {}
    for _ in range(_MOST_ROUNDS):
        accesses, originals, dropped = _Accesses(region), {}, set()
        borrowed: set[Value] = set()  # these gain reads, and the next gain writes, that `accesses` does not show
        changed: set[Value] = set()
        for root, instrs in list(accesses.of.items()):
            if not is_private(root) or root in accesses.escaped or getattr(root, "initializer", None):
                continue
            if all(instr.op is ops.WRITE for instr in instrs):
                dropped.update(instrs)
            elif found := _original(accesses, root, instrs, tables):
                source, copies = found
                lender, is_written = chain(source[0])[0], len(copies) > 1
                if changed.isdisjoint((root, lender)) and borrowed.isdisjoint([root, *[lender] * is_written]):
                    borrowed.add(lender)
                    changed.update([root, *[lender] * is_written])
                    originals[root] = source
                    dropped.update(copies)
        if not dropped:
            return
        _redirect(region, originals, dropped)
        remove_dead_code(region)


def _original(
    accesses: _Accesses, root: Value, instrs: list[Instr], tables: dict[Value, Root]
) -> tuple[tuple[Value, object], list[Instr]] | None:
    """The pointer to use instead with the manner of using it, and the writes that can go."""
    copy, *rest = instrs
    if copy.op is not ops.WRITE or copy.args[0] is not root or not rest:
        return None
    value, is_constant = copy.args[1], all(instr.op is ops.READ for instr in rest)
    if is_constant and isinstance(value, CONSTANTS):
        table = tables.setdefault(value, Root("table", value.type, Space.PRIVATE))
        table.initializer = value
        return (table, PLAIN), [copy]
    if (
        not isinstance(value, Instr)
        or not _is_read(value)
        or accesses.position[rest[-1]] >= accesses.ends[accesses.enclosing[copy][-1]]
    ):
        return None
    source, start = chain(value.args[0])[0], accesses.position[value]
    end = max(accesses.reach(value, instr) for instr in rest)
    if is_constant:
        return None if accesses.is_written(source, start, end) else ((value.args[0], value.attr), [copy])
    # It may also change, if it is then copied back, and the original is left alone meanwhile.
    between = [instr for instr in accesses.of[source] if start < accesses.position[instr]][:1]
    if not is_private(source) or source in accesses.escaped or not between or rest[-1].args[0] is not root:
        return None
    (back,) = between
    is_back = back.op is ops.WRITE and back.args[1] is rest[-1] and chain(back.args[0]) == chain(value.args[0])
    together = all(accesses.enclosing[instr] == accesses.enclosing[copy] for instr in (value, back))
    return ((value.args[0], PLAIN), [copy, back]) if is_back and together else None


def _redirect(region: Region, originals: dict[Value, tuple[Value, object]], dropped: set[Instr]) -> None:
    def redirect(builder: Builder, instr: Instr) -> Replacement:
        if instr in dropped:
            return ()
        root, indices = chain(instr.args[0])
        if root not in originals:
            return None
        source, manner = originals[root]
        result = builder.emit(instr.op, path(builder, source, indices), *instr.args[1:], attr=manner, type=instr.type)
        return result if instr.op is ops.READ else ()

    lower(region, (ops.READ, ops.WRITE), redirect)


def _has_fixed_shape(type: Type) -> bool:
    if isinstance(type, Array):
        return bool(type.length) and not isinstance(type.length, Extent) and _has_fixed_shape(type.element)
    return all(map(_has_fixed_shape, parts_of(type))) if isinstance(type, Struct) else not isinstance(type, Handle)


@compiler_pass(takes=Form.SHADER)
def split_small_objects(program: Program) -> None:
    """A small private object that is only indexed by constants becomes a variable for each scalar or vector."""
    region = program.region
    accesses, start = _Accesses(region), Builder(evaluate=fold)
    variables: dict[tuple[object, ...], Variable] = {}

    def read(builder: Builder, key: tuple[object, ...], type: Type) -> Value:
        if not isinstance(type, _COMPOSITES):
            return builder.get(variables.setdefault(key, Variable("part", type)))
        return builder.emit(
            ops.CONSTRUCT, *[read(builder, (*key, at), t) for at, t in enumerate(parts_of(type))], type=type
        )

    def write(builder: Builder, key: tuple[object, ...], value: Value) -> None:
        if not isinstance(value.type, _COMPOSITES):
            builder.set(variables.setdefault(key, Variable("part", value.type)), value)
            return
        for at, type in enumerate(parts_of(value.type)):
            write(builder, (*key, at), builder.emit(ops.EXTRACT, value, attr=at, type=type))

    chosen = set()
    for root, instrs in accesses.of.items():
        type = pointer_type(root).pointee
        if is_private(root) and root not in accesses.escaped and _has_fixed_shape(type):
            small = scalar_count(type) <= LARGEST_IN_REGISTERS
            if small and all(_is_fixed(type, chain(instr.args[0])[1]) for instr in instrs):
                chosen.add(root)
                if initializer := getattr(root, "initializer", None):
                    write(start, (root,), initializer)

    def split(builder: Builder, instr: Instr) -> Replacement:
        root, indices = chain(instr.args[0])
        if root not in chosen:
            return None
        key: tuple[object, ...] = (root,)
        type = pointer_type(root).pointee
        numbers = [index.bits for index in indices if isinstance(index, Const)]
        while numbers and isinstance(type, _COMPOSITES):
            key, type = (*key, numbers[0]), part_of(type, numbers.pop(0))
        if instr.op is ops.READ:
            whole = read(builder, key, type)
            return builder.emit(ops.EXTRACT, whole, attr=numbers[0], type=instr.type) if numbers else whole
        value = instr.args[1]
        write(
            builder,
            key,
            builder.emit(ops.INSERT, read(builder, key, type), value, attr=numbers[0], type=type) if numbers else value,
        )
        return ()

    if chosen:
        lower(region, (ops.READ, ops.WRITE), split)
        region.body[:0] = start.body
        promote(region)


def _is_fixed(type: Type, indices: Sequence[Value]) -> bool:
    for index in indices:
        if not isinstance(index, Const) or (parts_of(type) and index.bits >= len(parts_of(type))):
            return False
        type = part_of(type, index.bits)
    return True
