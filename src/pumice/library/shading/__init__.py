"""SPIR-V's own instructions, as code on scalars. It serves the devices, and it folds constants.

Each module has two tables, by the instruction's name. A function in `EACH` takes one component of each operand, and
gives one of the result. A function in `WHOLE` takes a `Use` and all the scalars of each operand, and gives a list.
"""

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

# A module is imported only when those before it lack an instruction, to keep start-up short.
_PURE_MODULES = ("maths", "bits")
_MODULES = (*_PURE_MODULES, "groups", "memory", "images", "cooperative")


def expand(
    builder: Builder,
    attr: Native,
    type: Type,
    values: Sequence[Operand],
    modules: Sequence[str] = _MODULES,
    has_samplers: bool = False,
) -> list[Term]:
    """Builds the code for an instruction, and returns the scalars of its result."""
    operands = native_operands(attr, values)
    for name in modules:
        module = import_module(f"{__name__}.{name}")
        if attr.name in module.WHOLE:
            return module.WHOLE[attr.name](Use(builder, attr, type, has_samplers), *operands) or []
        if attr.name in module.EACH:
            function = module.EACH[attr.name]
            return [function(*_components(operands, index)) for index in range(len(leaf_types(type)))]
    # An extended instruction is named after its set.
    spelling = attr.name if "." in attr.name else f"Op{attr.name}"
    raise UnsupportedError(f"the devices cannot run SPIR-V's {spelling}", builder.location)


def _components(operands: Sequence[Operand | int | str], index: int) -> list[Term | int | str]:
    """Takes one component of each operand. A scalar or a literal serves for every component."""
    return [operand[index % len(operand)] if isinstance(operand, Operand) else operand for operand in operands]


def fold_native(attr: Native, type: Type, args: Sequence[Value]) -> Value | None:
    """Returns the result of an instruction on constants, if its code folds to a constant."""
    if not _has_known_scalars(type) or not all(_has_known_scalars(arg.type) for arg in args):
        return None
    builder = Builder(evaluate=fold)
    values = [
        Operand(arg.type, [Term(builder, _retyped(leaf, signless(leaf.type))) for leaf in scalars(arg)]) for arg in args
    ]
    try:
        results = [term.value for term in expand(builder, attr, type, values, _PURE_MODULES)]
    except UnsupportedError:
        return None
    if not all(isinstance(result, Const) for result in results):
        return None
    declared_types = leaf_types(type, signs=True)
    return assemble(type, [_retyped(leaf, declared) for leaf, declared in zip(results, declared_types, strict=True)])


def _has_known_scalars(type: Type) -> bool:
    """An opaque type has no scalars, and a specialisation constant may change how many an array has."""
    if isinstance(getattr(type, "length", None), Extent):
        return False
    return leaf_types(type)[0].bits > 0


def _retyped(value: Value, type: Type) -> Value:
    assert isinstance(value, Const)
    return from_bits(type, value.bits)
