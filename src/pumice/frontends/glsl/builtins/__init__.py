"""Built-in functions and variables. Each table of functions is loaded when a shader first names one of them."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from pumice.frontends.glsl.builtins.table import FAMILIES
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.overloads import Signature
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.types import Type

# By what a name starts or ends with. The rest are in `maths`.
_HOMES = {
    "textures": (("texture", "texel", "sparseT"), ()),
    "images": (("image", "sparseI", "subpass"), ("ReadEXT",)),
    "memory": (("atomic", "barrier", "memoryB", "groupM", "controlB"), ()),
    "subgroups": (("subgroup", "ballot", "read", "anyI", "allI"), ()),
    "rays": (("rayQuery", "traceRay", "executeC", "reportI"), ()),
    "cooperative": (("coopMat",), ()),
    "packing": (("pack", "unpack", "float", "int", "uint", "double", "half", "bfloat", "bitcast", "saturated"), ()),
    "stages": (("dFd", "fwidth", "Emit", "End", "SetMesh", "helperI", "clock", "debugP"), ("InterlockARB",)),
}


def signatures(unit: Unit, token: Token, types: Sequence[Type], optional: bool) -> list[Signature]:
    """Those that might fit the arguments. If they are `optional`, there need be none."""
    name = token.text
    home = next(
        (home for home, (starts, ends) in _HOMES.items() if name.startswith(starts) or name.endswith(ends)), "maths"
    )
    import_module(f"{__name__}.{'stages' if name.startswith('interpolate') else home}")
    known = FAMILIES.get(name, [])
    in_stage = [family for family in known if not family.stages or unit.stage in family.stages.split()]
    usable = [family for family in in_stage if family.is_present(unit, token)]
    if not usable and not optional:
        if in_stage and in_stage[0].extensions:
            need(token, *in_stage[0].extensions.split())
        cause = "needs a later version" if in_stage else "is not for this stage" if known else "is not declared"
        token.fail(f"the function `{name}` {cause}")
    return [signature for family in usable for signature in family.signatures(unit, token, types)]
