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

# The module that defines each function, by how its name starts or ends. All others are in `maths`.
_HOMES = {
    "vendors.amd": (("min3", "max3", "mid3"), ("AMD",)),
    "vendors.arm": ((), ("ARM",)),
    "vendors.qualcomm": ((), ("QCOM",)),
    "vendors.intel": (("count", "absoluteD", "addSat", "subtractSat", "average", "multiply32"), ()),
    "vendors.cooperative_vectors": (("coopVec",), ()),
    "vendors.footprints": (("textureFootprint",), ()),
    "vendors.tensor_addressing": (("createTensor", "setTensor", "sliceTensor"), ("TensorNV",)),
    "hit_objects": (("hitObject", "reorderThread"), ()),
    "counters": (("atomicCounter",), ()),
    "textures": (("texture", "texel", "sparseT"), ()),
    "images": (("image", "sparseI", "subpass"), ("ReadEXT",)),
    "memory": (("atomic", "barrier", "memoryB", "groupM", "controlB"), ()),
    "subgroups": (("subgroup", "ballot", "read", "anyI", "allI"), ()),
    "rays": (("rayQuery", "trace", "executeC", "reportI", "ignoreI", "terminateR", "fetchMicro"), ()),
    "cooperative": (("coopMat",), ()),
    # This comes before `packing`, since `interpolate` starts with `int`.
    "stages": (
        ("dFd", "fwidth", "Emit", "End", "SetMesh", "helperI", "clock", "debugP", "interpolate", "abort", "writeP"),
        ("InterlockARB",),
    ),
    "packing": (("pack", "unpack", "float", "int", "uint", "double", "half", "bfloat", "bitcast", "saturated"), ()),
}


def _home_of(name: str) -> str:
    for home, (starts, ends) in _HOMES.items():
        if name.startswith(starts) or name.endswith(ends):
            return home
    return "maths"


def is_builtin(unit: Unit, token: Token) -> bool:
    import_module(f"{__name__}.{_home_of(token.text)}")
    return any(family.is_in(unit.stage) and family.is_present(unit, token) for family in FAMILIES.get(token.text, []))


def signatures(unit: Unit, token: Token, types: Sequence[Type], optional: bool) -> list[Signature]:
    """The built-in overloads that might fit the arguments. Unless they are `optional`, it is a mistake to find none."""
    name = token.text
    import_module(f"{__name__}.{_home_of(name)}")
    known = FAMILIES.get(name, [])
    in_stage = [family for family in known if family.is_in(unit.stage)]
    usable = [family for family in in_stage if family.is_present(unit, token)]
    if not usable and not optional:
        if not known:
            token.fail(f"the function `{name}` is not declared")
        if not in_stage:
            token.fail(f"the function `{name}` is not for this stage")
        if in_stage[0].extensions:
            need(token, *in_stage[0].extensions.split())
        token.fail(f"the function `{name}` needs a later version")
    return [signature for family in usable for signature in family.signatures(unit, token, types)]
