"""The table of instructions, each declared in nearly the notation of the PTX manual:

    @form("mad.mode{.sat}.type d, a, b, c", mode="lo hi", type="s32 u32")

`{.x}` is optional. A modifier that is also a keyword, or one of `CLASSES`, stands for any of its words;
types must come in order, and other modifiers in any. Alternative mnemonics are joined by `/`.

An operand has the type `type`, unless it says `:other`: another modifier, a type, `wide` for twice `type`,
or `raw` for the handler to deal with. `[a]` is an address and `{a}` a vector. Operands named d, p and q are
destinations, and `d|p` may leave out the second. The handler takes the `Site` and the sources, and returns
the destinations' values.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn, TypeVar

from pumice.architecture import LATEST
from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.ptx.function import SPACES, FunctionState
from pumice.frontends.ptx.syntax import Group, Instruction, Operand
from pumice.frontends.ptx.types import TYPES, PtxType
from pumice.ir.attributes import FloatMode, Rounding
from pumice.ir.terms import Term
from pumice.ir.types import Space

Handler = Callable[..., Any]
_Handler = TypeVar("_Handler", bound=Handler)

SIGNED = "s16 s32 s64"
UNSIGNED = "u16 u32 u64"
BITS = "b16 b32 b64"
INTEGERS = f"{SIGNED} {UNSIGNED}"
HALVES = "f16 f16x2 bf16 bf16x2"
CLASSES = {
    "rnd": "rn rz rm rp",
    "irnd": "rni rzi rmi rpi",
    "scope": "cta gpu sys",
    "vec": "v2 v4",
    "shared": "shared shared::cta",
}
_ROUNDINGS = {"rn": Rounding.NEAREST, "rz": Rounding.ZERO, "rm": Rounding.DOWN, "rp": Rounding.UP}

# What PTX has for sm_90 and later.
LATER_MNEMONICS = [
    "clusterlaunchcontrol",
    "elect",
    "fabric",
    "getctarank",
    "griddepcontrol",
    "mapa",
    "multimem",
    "setmaxnreg",
    "stmatrix",
    "tcgen05",
    "tensormap",
    "wgmma",
]
_LATER_MODIFIER = re.compile(
    r"cluster.*|.*::cluster|bulk|async.*|tensor.*|b128|f32x2|[su]16x2|[su]8x4|e[23]m[123](x[24])?|e[45]m[23](x4)?|"
    r"ue[48]m[03].*|s2f6x2|rs|oob|(expect|complete)_tx|try_wait|sync_restrict.*|kind::.*|block_scale|b8x16|m16n16|m8n16"
)


class Slot(NamedTuple):
    """A place for a modifier in a form, and the words that may fill it."""

    name: str
    words: frozenset[str]
    optional: bool


class OperandForm(NamedTuple):
    """`shape` is "" for a scalar, "[" for an address, "{" for a vector, or "|" for a pair, which has two types."""

    is_destination: bool
    shape: str
    types: list[str]


class Form(NamedTuple):
    text: str
    types: list[Slot]
    others: list[Slot]
    operands: list[OperandForm] | None  # None leaves them all to the handler
    handler: Handler


FORMS: dict[str, list[Form]] = {}
REFUSALS: dict[Handler, str] = {}


def _operand_form(text: str) -> OperandForm:
    shape = ""
    if "|" in text:
        shape = "|"
    elif text[0] in "[{":
        shape = text[0]
    names = []
    types = []
    for part in re.sub(r"[][{}]", "", text).split("|"):
        name, _, type = part.partition(":")
        names.append(name)
        types.append(type or "type")
    return OperandForm(names[0] in ("d", "p", "q"), shape, types)


def form(text: str, **classes: str) -> Callable[[_Handler], _Handler]:
    opcode, _, operands = text.partition(" ")
    mnemonics = re.split(r"[.{]", opcode)[0].split("/")
    types = []
    others = []
    for brace, name in re.findall(r"(\{?)\.([\w:]+)", opcode):
        words = classes.get(name, CLASSES.get(name, name))
        slot = Slot(name, frozenset(words.split()), optional=bool(brace))
        if slot.words <= TYPES.keys():
            types.append(slot)
        else:
            others.append(slot)
    operand_forms = None
    if operands != "...":
        operand_forms = [_operand_form(operand) for operand in operands.split(", ") if operand]

    def register(handler: _Handler) -> _Handler:
        for mnemonic in mnemonics:
            FORMS.setdefault(mnemonic, []).append(Form(text, types, others, operand_forms, handler))
        return handler

    return register


def refuse(what: str, *texts: str, **classes: str) -> None:
    """Declare forms that are valid PTX, but that Pumice does not run."""

    def handler(site: Site, *operands: Operand) -> None:
        site.refuse(what)

    REFUSALS[handler] = what
    for text in texts:
        form(f"{text} ...", **classes)(handler)


def _fill(form: Form, words: list[str]) -> dict[str, str] | None:
    """Gives each of an opcode's modifiers a slot of the form. Returns None if they do not fit."""
    types = [word for word in words if word in TYPES]
    others = [word for word in words if word not in TYPES]
    if len(types) != len(form.types):
        return None
    modifiers = {}
    for slot, word in zip(form.types, types, strict=True):
        if word not in slot.words:
            return None
        modifiers[slot.name] = word
    for slot in form.others:
        fitting = [word for word in others if word in slot.words]
        if fitting:
            modifiers[slot.name] = fitting[0]
            others.remove(fitting[0])
        elif not slot.optional:
            return None
    return None if others else modifiers


@lru_cache(maxsize=4096)
def _candidates(opcode: str) -> list[tuple[Form, dict[str, str]]]:
    mnemonic, *words = opcode.split(".")
    return [(form, filled) for form in FORMS.get(mnemonic, ()) if (filled := _fill(form, words)) is not None]


def _refuse(instruction: Instruction) -> NoReturn:
    opcode = instruction.opcode
    location = instruction.location
    mnemonic, *words = opcode.split(".")
    if fitting := _candidates(opcode):
        counts = " or ".join(sorted({str(len(form.operands or ())) for form, _ in fitting}))
        raise CompileError(f"{opcode} takes {counts} operands, not {len(instruction.operands)}", location)
    if mnemonic in LATER_MNEMONICS or (mnemonic in FORMS and any(map(_LATER_MODIFIER.fullmatch, words))):
        raise UnsupportedError(f"{opcode} needs a GPU later than sm_{LATEST.number}", location)
    if mnemonic not in FORMS:
        raise CompileError(f"there is no instruction {mnemonic}", location)
    raise CompileError(f"{mnemonic} has no form {opcode}", location)


class Site:
    """One instruction being translated. `site["mode"]` is the word in that place, or "" if it was left out."""

    def __init__(self, state: FunctionState, instruction: Instruction, modifiers: dict[str, str]) -> None:
        self.state = state
        self.builder = state.builder
        self.instruction = instruction
        self.modifiers = modifiers
        self.mnemonic = instruction.mnemonic

    def __getitem__(self, slot: str) -> str:
        return self.modifiers.get(slot, "")

    def type_of(self, name: str) -> PtxType:
        if name == "wide":
            return TYPES[f"{self.type.kind}{2 * self.type.bits}"]
        return TYPES[self.modifiers.get(name, name)]

    @property
    def type(self) -> PtxType:
        return TYPES[self.modifiers["type"]]

    @property
    def space(self) -> Space:
        return SPACES[(self["space"] or self["shared"]).partition("::")[0]]

    @property
    def mode(self) -> FloatMode:
        rounding = (self["rnd"] or self["irnd"])[:2]
        return FloatMode(_ROUNDINGS.get(rounding, Rounding.NEAREST), flush=bool(self["ftz"]), fuse=not rounding)

    def fail(self, message: str) -> NoReturn:
        raise CompileError(f"{self.instruction.opcode} {message}", self.instruction.location)

    def refuse(self, what: str) -> NoReturn:
        raise UnsupportedError(f"{self.instruction.opcode}: {what} are not supported", self.instruction.location)

    def source(self, spec: OperandForm, operand: Operand) -> Any:
        state = self.state
        if spec.types == ["raw"]:
            return operand
        if spec.shape == "[":
            return state.address(operand, self.space)
        type = self.type_of(spec.types[0])
        relaxed = self.mnemonic == "cvt"
        if spec.shape == "{":
            return [state.read(element, type) for element in state.elements(operand)]
        return state.read(operand, type, relaxed)

    def assign(self, spec: OperandForm, operand: Operand, result: Any) -> None:
        targets = [operand]
        types = spec.types
        results: list[Term] = list(result) if spec.shape else [result]
        if spec.shape == "{":
            targets = list(self.state.elements(operand, len(results)))
            types = types * len(results)
        elif spec.shape == "|" and isinstance(operand, Group) and operand.opener == "|":
            targets = operand.items
        # A pair's second destination may be left out, and its result is then dropped.
        for target, term, type in zip(targets, results, types, strict=False):
            self.state.write(target, term, self.type_of(type), relaxed=self.mnemonic == "cvt")


def _choose_form(instruction: Instruction) -> tuple[Form, dict[str, str]]:
    for form, modifiers in _candidates(instruction.opcode):
        if form.operands is None or len(form.operands) == len(instruction.operands):
            return form, modifiers
    _refuse(instruction)


def translate_instruction(state: FunctionState, instruction: Instruction) -> None:
    form, modifiers = _choose_form(instruction)
    site = Site(state, instruction, modifiers)
    if form.operands is None:
        form.handler(site, *instruction.operands)
        return
    sources = list(zip(form.operands, instruction.operands, strict=True))
    destination = None
    if sources and form.operands[0].is_destination and form.operands[0].types != ["raw"]:
        destination = sources.pop(0)
    result = form.handler(site, *(site.source(spec, operand) for spec, operand in sources))
    if destination:
        site.assign(*destination, result)
