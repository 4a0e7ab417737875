"""SPIR-V's own instructions, as code on scalars. It serves the devices, and it folds constants."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from pumice.errors import UnsupportedError
from pumice.ir.attributes import Native
from pumice.ir.builder import Builder
from pumice.ir.constants import assemble, fold, scalars
from pumice.ir.nodes import Const, Value, from_bits
from pumice.ir.shader import native_operands
from pumice.ir.terms import Term
from pumice.ir.types import Extent, Type
from pumice.library.shading.use import Operand, Use, leaf_types, signless

_HOMES = ("maths", "bits", "groups", "memory", "images")


def expand(
    builder: Builder, attr: Native, type: Type, values: Sequence[Operand], homes: Sequence[str] = _HOMES
) -> list[Term]:
    """A table of `EACH` applies to each component, with scalars standing for vectors. The rest are `WHOLE`."""
    use, operands = Use(builder, attr, type), native_operands(attr, values)
    for home in (import_module(f"{__name__}.{name}") for name in homes):
        if attr.name in home.WHOLE:
            return home.WHOLE[attr.name](use, *operands) or []
        if attr.name in home.EACH:
            count = len(leaf_types(type))
            rows = ([o[at % len(o)] if isinstance(o, list) else o for o in operands] for at in range(count))
            return [home.EACH[attr.name](*row) for row in rows]
    raise UnsupportedError(f"the devices cannot run SPIR-V's Op{attr.name}", builder.location)


def fold_native(attr: Native, type: Type, args: Sequence[Value]) -> Value | None:
    if any(
        isinstance(getattr(t, "length", 0), Extent) or not leaf_types(t)[0].bits
        for t in (type, *(a.type for a in args))
    ):
        return None
    builder = Builder(evaluate=fold)
    values = [
        Operand(arg.type, [Term(builder, _retyped(leaf, signless(leaf.type))) for leaf in scalars(arg)]) for arg in args
    ]
    try:
        results = [term.value for term in expand(builder, attr, type, values, _HOMES[:2])]
    except UnsupportedError:
        return None
    if not all(isinstance(result, Const) for result in results):
        return None
    return assemble(
        type, [_retyped(leaf, own) for leaf, own in zip(results, leaf_types(type, signs=True), strict=True)]
    )


def _retyped(value: Value, type: Type) -> Value:
    assert isinstance(value, Const)
    return from_bits(type, value.bits)
